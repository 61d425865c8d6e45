package gemm_test

import (
	"testing"

	"github.com/perfvet/perfvet/kernels/internal/ceiling"
	"github.com/perfvet/perfvet/perftest"
)

// bytes returns the least memory traffic of a product: each element once.
func (s shape) bytes() int { return 4 * (s.m*s.k + s.k*s.n + s.m*s.n) }

// scenario runs the product a few times, so that an episode outlasts the noise of one.
func (s shape) scenario(ps *perftest.S) {
	var c, a, b []float32
	ps.Setup(func() { c, a, b = s.operands() })
	for range ps.Steps(4) {
		ps.Phase("product", func() {
			ours(s, c, a, b)
			ps.Add("flops", s.flops())
			ps.Add("bytes", float64(s.bytes()))
		})
	}
}

// BenchmarkRoofline applies 128 MiB of weights to more and more rows, which
// takes the product from memory bound to compute bound.
func BenchmarkRoofline(b *testing.B) {
	const n, k = 8192, 4096
	peak, bandwidth := ceiling.Measure(4 * n * k)
	type point struct{ M int }
	perftest.Sweep(b, []point{{1}, {12}, {48}, {192}}, func(tb testing.TB, p point) {
		perftest.Run(tb, shape{p.M, n, k, true}.scenario, perftest.Roofline(peak, bandwidth).Warm().AtLeast(0.3))
	})
}

// BenchmarkCubes holds the time of a square product to its 2n³ operations, from
// a size that fits the level 2 cache to one that is many times larger.
func BenchmarkCubes(b *testing.B) {
	cube := func(n int) shape { return shape{n, n, n, false} }
	perftest.Scale(b, []int{256, 512, 768, 1024},
		func(n int) perftest.Scenario { return cube(n).scenario },
		perftest.Predict(perftest.Time().Warm(), func(n int) float64 { return cube(n).flops() }).Fitted().Within(1.5))
}
