package gemm

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"
)

// PeakFLOPS measures the most float32 operations a second that the given number
// of threads can do with the instructions of the micro-kernel in use, by timing
// multiply-adds that touch no memory. It takes about 0.2 s.
func PeakFLOPS(threads int) float64 {
	checkThreads(threads)
	const rounds = 100_000
	shortest := fastest(1, threads, func(int, int) { runtime.KeepAlive(best.spin(rounds, 1)) })
	return float64(threads) * float64(rounds*spinChains*best.lanes*2) / shortest.Seconds()
}

// Bandwidth measures the most bytes a second that the given number of threads
// can read from a working set of about size bytes, which it allocates. Caches
// serve as much of the set as they can hold, so pass the size of the data that
// the code to be judged reads again and again. It takes 0.2 s, or five passes
// over the set if that is longer, and panics if the set is under 4 KiB a thread.
func Bandwidth(size, threads int) float64 {
	checkThreads(threads)
	if size/threads < 4<<10 {
		panic(fmt.Sprintf("gemm: %d bytes are too few to measure on %d threads, want 4 KiB for each", size, threads))
	}
	// In a step each thread reads this much: one piece of a large set, or all
	// its share of a small one many times.
	const stepBytes = 8 << 20
	steps := ceilDiv(size/threads, stepBytes)
	// An odd number of lines to a stream keeps the streams in different cache sets.
	piece := ((size/threads/steps/wordSize/lineWords/streams - 1) | 1) * lineWords * streams
	repeats := max(1, stepBytes/wordSize/piece)

	words := make([]uint64, steps*threads*piece)
	for i := range words {
		words[i] = uint64(i) // pages that were never written share one frame
	}
	shortest := fastest(steps, threads, func(step, thread int) {
		for range repeats {
			runtime.KeepAlive(touch(words[(step*threads+thread)*piece:][:piece]))
		}
	})
	return float64(repeats) * float64(len(words)*wordSize) / shortest.Seconds()
}

const (
	wordSize  = 8
	lineWords = 8
	streams   = 8
)

// touch returns the sum of the first word of each cache line. That moves the
// whole line with the fewest instructions, and reading several streams at once
// keeps more misses in flight than one would.
func touch(words []uint64) (sum uint64) {
	n := len(words) / streams
	for i := 0; i < n; i += lineWords {
		sum += words[i] + words[i+n] + words[i+2*n] + words[i+3*n] +
			words[i+4*n] + words[i+5*n] + words[i+6*n] + words[i+7*n]
	}
	return sum
}

// fastest returns how long the threads need to run the steps in order. Other
// work on the machine can only lengthen a step, so each counts at its shortest.
func fastest(steps, threads int, f func(step, thread int)) (total time.Duration) {
	const budget, minPasses = 200 * time.Millisecond, 5
	shortest := slices.Repeat([]time.Duration{math.MaxInt64}, steps)
	for pass, begin := 0, time.Now(); pass < minPasses || time.Since(begin) < budget; pass++ {
		for step := range steps {
			shortest[step] = min(shortest[step], timed(threads, func(thread int) { f(step, thread) }))
		}
	}
	for _, d := range shortest {
		total += d
	}
	return total
}

// timed returns the time in which all the threads run f.
func timed(threads int, f func(thread int)) time.Duration {
	start := time.Now()
	for runs := time.Duration(1); ; runs++ {
		if threads == 1 {
			f(0) // here, since another goroutine might wake on a core with cold caches
		} else {
			split(threads, 1, threads, func(thread, _ int) { f(thread) })
		}
		if d := time.Since(start); d > 0 { // some clocks tick more slowly than f runs
			return d / runs
		}
	}
}
