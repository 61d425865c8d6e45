package gemm

import (
	"fmt"
	"sync"
)

// The fewest multiply-adds worth waking a thread for: some 50 µs of work.
const (
	minMulShare = 2 << 20
	minVecShare = 256 << 10
)

// worthwhile returns how many of the threads can each have minShare of the work.
func worthwhile(threads, work, minShare int) int {
	checkThreads(threads)
	return max(1, min(threads, work/minShare))
}

func checkThreads(threads int) {
	if threads < 1 {
		panic(fmt.Sprintf("gemm: %d threads, want at least 1", threads))
	}
}

// split cuts [0, n) at multiples of unit into no more spans than threads, and
// calls f on them concurrently.
func split(n, unit, threads int, f func(start, size int)) {
	size := ceilDiv(ceilDiv(n, threads), unit) * unit
	var wg sync.WaitGroup
	// The caller takes no span: a goroutine started by one that keeps running
	// waits in its queue for some time before another thread may steal it.
	for start := 0; start < n; start += size {
		wg.Go(func() { f(start, min(size, n-start)) })
	}
	wg.Wait()
}
