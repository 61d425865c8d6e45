package gemm

import (
	"fmt"
	"runtime"
	"time"
)

// PeakFLOPS measures the most float32 operations a second that the given number
// of threads can do with the instructions of the micro-kernel in use, by timing
// multiply-adds that touch no memory. It takes about 0.2 s.
func PeakFLOPS(threads int) float64 {
	checkThreads(threads)
	const rounds = 100_000
	shortest := fastest(threads, func(int) { runtime.KeepAlive(best.spin(rounds, 1)) })
	return float64(threads*rounds*spinChains*best.lanes*2) / shortest.Seconds()
}

// Bandwidth measures the most bytes a second that the given number of threads
// can read from a working set of size bytes, which it allocates. Caches serve
// as much of the set as they can hold, so pass the size of the data that the
// code to be judged reads again and again. It takes 0.2 s, or five passes over
// the set if that is longer, and panics if the set is under 4 KiB a thread.
func Bandwidth(size, threads int) float64 {
	checkThreads(threads)
	if size/threads < 4<<10 {
		panic(fmt.Sprintf("gemm: %d bytes are too few to measure on %d threads, want 4 KiB for each", size, threads))
	}
	share := size / threads / wordSize / (streams * lineWords) * (streams * lineWords)
	words := make([]uint64, threads*share)
	for i := range words {
		words[i] = uint64(i) // pages that were never written share one frame
	}
	passes := ceilDiv(16<<20, share*wordSize) // enough for the clock to resolve
	shortest := fastest(threads, func(thread int) {
		for range passes {
			runtime.KeepAlive(touch(words[thread*share:][:share]))
		}
	})
	return float64(passes*len(words)*wordSize) / shortest.Seconds()
}

const (
	wordSize  = 8
	lineWords = 8
	streams   = 4
)

// touch returns the sum of the first word of each cache line. That moves the
// whole line with the fewest instructions, and reading several streams at once
// keeps more misses in flight than one would.
func touch(words []uint64) (sum uint64) {
	n := len(words) / streams
	a, b, c, d := words[:n], words[n:][:n], words[2*n:][:n], words[3*n:][:n]
	for i := 0; i < n; i += lineWords {
		sum += a[i] + b[i] + c[i] + d[i]
	}
	return sum
}

// fastest returns the shortest time in which all the threads ran f. Other work
// on the machine can only lengthen a trial, so the shortest is the truest.
func fastest(threads int, f func(thread int)) time.Duration {
	const budget, minTrials = 200 * time.Millisecond, 5
	var shortest time.Duration
	for trial, begin := 0, time.Now(); trial < minTrials || shortest == 0 || time.Since(begin) < budget; trial++ {
		start := time.Now()
		split(threads, 1, threads, func(thread, _ int) { f(thread) })
		if d := time.Since(start); d > 0 && (shortest == 0 || d < shortest) {
			shortest = d
		}
	}
	return shortest
}
