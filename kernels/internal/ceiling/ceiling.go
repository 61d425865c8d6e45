// Package ceiling gives the kernels' roofline benchmarks this machine's limits.
package ceiling

import (
	"github.com/perfvet/perfvet/kernels/gemm"
	"github.com/perfvet/perfvet/perftest"
)

// Measure returns one thread's peak FLOP/s, and the bytes a second that it can
// read from a working set of size bytes. In perftest's child processes, which
// rerun the benchmark but use neither figure, it returns zeros at once.
func Measure(size int) (peak, bandwidth float64) {
	if perftest.InChild() {
		return 0, 0
	}
	// A ceiling measured in a slow moment would fail sound code for passing it.
	for range 3 {
		peak, bandwidth = max(peak, gemm.PeakFLOPS(1)), max(bandwidth, gemm.Bandwidth(size, 1))
	}
	return peak, bandwidth
}
