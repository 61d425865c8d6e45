//go:build linux || darwin

package gemm_test

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/perfvet/perfvet/kernels/llm"
	"github.com/perfvet/perfvet/perftest/mark"
)

type multiply func(s shape, c, a, b []float32)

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
// short turns on the same operands. Each round gives a ratio, and the median
// is reported, so a change in the machine's speed affects all alike.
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
		our := turn(b, func() { ours(s, c, x, w) })
		times = append(times, our)
		for i, mul := range theirs {
			ratios[i] = append(ratios[i], turn(b, func() { mul(s, c, x, w) })/our)
		}
	}
	b.ReportMetric(median(times), "ns/op")
	b.ReportMetric(s.flops()/median(times), "GFLOP/s")
	for i, r := range rivals {
		b.ReportMetric(median(ratios[i]), "x-"+r.name)
	}
}

func median(x []float64) float64 { return slices.Sorted(slices.Values(x))[len(x)/2] }

// turn calls f for a while, and returns the CPU time of a call in nanoseconds.
// Unlike wall time, that leaves out the waits of a busy machine.
func turn(b *testing.B, f func()) float64 {
	cpuTime := func() int64 {
		var now unix.Timespec
		require.NoError(b, unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now))
		return now.Nano()
	}
	start, calls := cpuTime(), 0
	for begin := time.Now(); calls == 0 || time.Since(begin) < 20*time.Millisecond; calls++ {
		f()
	}
	return float64(cpuTime()-start) / float64(calls)
}

// decoderShapes returns every shape in the log of the sweep's decoder, with its
// longest prompt, which gives the sweep's top shapes, and one decoded token.
func decoderShapes(b *testing.B) (shapes []shape) {
	const prompt = 4094
	config, err := llm.ReadConfig("../llm/testdata/small.json")
	require.NoError(b, err)
	model, err := llm.New(config, 1)
	require.NoError(b, err)
	session, err := model.NewSession(prompt+1, 1)
	require.NoError(b, err)

	defer mark.TallyShapes(mark.TallyShapes(true))
	for _, tokens := range []int{prompt, 1} {
		_, err := session.Forward(make([]int, tokens)...)
		require.NoError(b, err)
	}
	for _, s := range mark.TakeShapes() {
		shapes = append(shapes, shape{s.M, s.N, s.K, true})
	}
	return shapes
}
