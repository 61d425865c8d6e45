package gemm_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/perfvet/perfvet/kernels/gemm"
)

// A shape is an m x k by k x n product, with b stored n x k if transposed.
type shape struct {
	m, n, k    int
	transposed bool
}

func (s shape) String() string {
	op := "Mul"
	if s.transposed {
		op = "MulT"
	}
	return fmt.Sprintf("op=%s/M=%d/N=%d/K=%d", op, s.m, s.n, s.k)
}

func (s shape) flops() float64 { return 2 * float64(s.m) * float64(s.n) * float64(s.k) }

func (s shape) operands() (c, a, b []float32) {
	r := rand.New(rand.NewPCG(1, 2))
	random := func(n int) []float32 {
		v := make([]float32, n)
		for i := range v {
			v[i] = 2*r.Float32() - 1
		}
		return v
	}
	return make([]float32, s.m*s.n), random(s.m * s.k), random(s.k * s.n)
}

type multiply func(s shape, c, a, b []float32)

func ours(s shape, c, a, b []float32) {
	mul, bm := gemm.Mul, gemm.Matrix{Rows: s.k, Cols: s.n, Data: b}
	if s.transposed {
		mul, bm = gemm.MulT, gemm.Matrix{Rows: s.n, Cols: s.k, Data: b}
	}
	mul(gemm.Matrix{Rows: s.m, Cols: s.n, Data: c}, gemm.Matrix{Rows: s.m, Cols: s.k, Data: a}, bm, 1)
}

// A rival is another library's product, on one thread.
type rival struct {
	name string
	load func(*testing.B) multiply
}

var rivals = []rival{{"gonum", loadGonum}}

func loadGonum(b *testing.B) multiply {
	// Sgemm starts as many workers as GOMAXPROCS allows.
	procs := runtime.GOMAXPROCS(1)
	b.Cleanup(func() { runtime.GOMAXPROCS(procs) })
	var impl gonum.Implementation
	return func(s shape, c, a, b []float32) {
		switch {
		case !s.transposed:
			impl.Sgemm(blas.NoTrans, blas.NoTrans, s.m, s.n, s.k, 1, a, s.k, b, s.n, 0, c, s.n)
		case s.m == 1:
			impl.Sgemv(blas.NoTrans, s.n, s.k, 1, b, s.k, a, 1, 0, c, 1)
		default:
			impl.Sgemm(blas.NoTrans, blas.Trans, s.m, s.n, s.k, 1, a, s.k, b, s.k, 0, c, s.n)
		}
	}
}

// BenchmarkRivals reports our speed as a multiple of each rival's. They take
// short turns on the same operands. A round compares the fastest call of each
// turn, and the median round is reported, so a busy machine slows all alike.
func BenchmarkRivals(b *testing.B) {
	for _, s := range append([]shape{{512, 512, 512, false}, {512, 512, 512, true}}, decoderShapes(b)...) {
		b.Run(s.String(), func(b *testing.B) { race(b, s) })
	}
}

func race(b *testing.B, s shape) {
	want, x, w := s.operands()
	ours(s, want, x, w)
	c := make([]float32, len(want))
	var theirs []multiply
	for _, r := range rivals {
		mul := r.load(b)
		clear(c)
		mul(s, c, x, w)
		require.InDeltaSlice(b, want, c, 1e-6*float64(s.k), r.name)
		theirs = append(theirs, mul)
	}

	var times []float64
	ratios := make([][]float64, len(rivals))
	for b.Loop() {
		our := turn(func() { ours(s, c, x, w) })
		times = append(times, our)
		for i, mul := range theirs {
			ratios[i] = append(ratios[i], turn(func() { mul(s, c, x, w) })/our)
		}
	}
	b.ReportMetric(slices.Min(times), "ns/op")
	b.ReportMetric(s.flops()/slices.Min(times), "GFLOP/s")
	for i, r := range rivals {
		slices.Sort(ratios[i])
		b.ReportMetric(ratios[i][len(times)/2], "x-"+r.name)
	}
}

// turn calls f for a while, and returns its shortest time in nanoseconds.
func turn(f func()) float64 {
	shortest := math.Inf(1)
	for begin := time.Now(); time.Since(begin) < 20*time.Millisecond; {
		start := time.Now()
		f()
		shortest = min(shortest, float64(time.Since(start)))
	}
	return shortest
}

func decoderShapes(*testing.B) []shape {
	return []shape{{768, 1408, 512, true}, {768, 512, 1408, true}, {768, 128, 512, true}, {1, 1408, 512, true}, {1, 512, 1408, true}, {1, 8192, 512, true}, {1, 128, 512, true}}
}
