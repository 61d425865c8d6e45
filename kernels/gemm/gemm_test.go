package gemm

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/testutil/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

// A guarded matrix lies among NaNs, with more between its rows. A stray read
// spoils the result, and a stray write changes the guard's bits.
type guarded struct {
	Matrix
	all []float32
}

const guardBits = 0x7fc0dead

// newGuarded returns a matrix that is itself all guard cells, with gap more
// after each row. The gap also varies its alignment.
func newGuarded(rows, cols, gap int) guarded {
	margin, size := 2*maxNR+gap, 0
	if rows > 0 && cols > 0 {
		size = (rows-1)*(cols+gap) + cols
	}
	all := slices.Repeat([]float32{math.Float32frombits(guardBits)}, margin+size+margin)
	return guarded{Matrix{rows, cols, cols + gap, all[margin : margin+size : margin+size]}, all}
}

func (g guarded) fill(value func() float32) guarded {
	for i := range g.Rows {
		for j := range g.Cols {
			g.Data[i*g.Stride+j] = value()
		}
	}
	return g
}

// intact reports whether every guard cell is as it was. It overwrites the matrix.
func (g guarded) intact() bool {
	g.fill(func() float32 { return math.Float32frombits(guardBits) })
	return !slices.ContainsFunc(g.all, func(v float32) bool { return math.Float32bits(v) != guardBits })
}

// integers yields values so small that float32 sums of their products are exact
// in any order, which leaves a wrong index no tolerance to hide in.
func integers(seed uint64) func() float32 {
	r := rand.New(rand.NewPCG(seed, 0))
	return func() float32 { return float32(r.IntN(17) - 8) }
}

func reals(seed uint64) func() float32 {
	r := rand.New(rand.NewPCG(seed, 0))
	return func() float32 { return 2*r.Float32() - 1 }
}

// A product is one call to check.
type product struct {
	m, n, k, gap, threads int
	transposed            bool
}

func (p product) operands(value func() float32) (c, a, b guarded) {
	b = newGuarded(p.k, p.n, p.gap)
	if p.transposed {
		b = newGuarded(p.n, p.k, p.gap)
	}
	return newGuarded(p.m, p.n, p.gap), newGuarded(p.m, p.k, p.gap).fill(value), b.fill(value)
}

// check compares the kernel's product with the definition, in float64.
func (p product) check(t require.TestingT, kn *kernel, value func() float32, tolerance float64) {
	c, a, b := p.operands(value)
	kn.mul(c.Matrix, a.Matrix, b.Matrix, p.transposed, p.threads)
	down, across := b.Stride, 1
	if p.transposed {
		down, across = across, down
	}
	for i := range p.m {
		for j := range p.n {
			var want float64
			for q := range p.k {
				want += float64(a.Data[i*a.Stride+q]) * float64(b.Data[q*down+j*across])
			}
			if got := float64(c.Data[i*c.Stride+j]); !(math.Abs(got-want) <= tolerance) {
				require.Failf(t, "wrong product", "%+v: c[%d][%d] = %v, want %v", p, i, j, got, want)
			}
		}
	}
	require.True(t, c.intact() && a.intact() && b.intact(), "%+v: wrote outside the matrices", p)
}

func eachKernel(t *testing.T, f func(t *testing.T, kn *kernel)) {
	for _, kn := range kernels {
		t.Run(kn.name, func(t *testing.T) { f(t, kn) })
	}
}

func TestRaggedSizes(t *testing.T) {
	eachKernel(t, func(t *testing.T, kn *kernel) {
		rapid.Check(t, func(t *rapid.T) {
			p := product{
				m:          rapid.IntRange(0, 3*maxMR).Draw(t, "m"),
				n:          rapid.IntRange(0, 3*maxNR).Draw(t, "n"),
				k:          rapid.IntRange(0, 150).Draw(t, "k"),
				gap:        rapid.IntRange(0, 9).Draw(t, "gap"),
				threads:    rapid.IntRange(1, 4).Draw(t, "threads"),
				transposed: rapid.Bool().Draw(t, "transposed"),
			}
			seed := rapid.Uint64().Draw(t, "seed")
			p.check(t, kn, integers(seed), 0)
			p.check(t, kn, reals(seed), 1e-6*float64(p.k))
		})
	})
}

func TestEveryEdgeOfATile(t *testing.T) {
	eachKernel(t, func(t *testing.T, kn *kernel) {
		for m := 1; m <= kn.mr+1; m++ {
			for n := 1; n <= kn.nr+1; n++ {
				for _, transposed := range []bool{false, true} {
					product{m, n, 1 + (m+n)%19, 1, 1, transposed}.check(t, kn, integers(1), 0)
				}
			}
		}
	})
}

// large holds products that span several blocks, and are worth several threads.
var large = map[string]product{
	"deep":   {m: 25, n: 67, k: 10*maxDepth + 3},
	"wide":   {m: 13, n: 2*maxBlockSize/maxDepth + 900, k: maxDepth},
	"tall":   {m: 1001, n: 37, k: 131},
	"vector": {m: 1, n: 4111, k: 781},
}

func TestLargeProducts(t *testing.T) {
	eachKernel(t, func(t *testing.T, kn *kernel) {
		for _, p := range large {
			p.gap, p.threads = 3, 3
			for _, p.transposed = range []bool{false, true} {
				p.check(t, kn, integers(1), 0)
			}
		}
	})
}

func TestThreadsChangeNoBit(t *testing.T) {
	eachKernel(t, func(t *testing.T, kn *kernel) {
		for name, p := range large {
			p.transposed = true
			one, a, b := p.operands(reals(1))
			kn.mul(one.Matrix, a.Matrix, b.Matrix, true, 1)
			for _, threads := range []int{2, 3, 1000} {
				many := newGuarded(p.m, p.n, 0)
				kn.mul(many.Matrix, a.Matrix, b.Matrix, true, threads)
				assert.True(t, slices.Equal(one.Data, many.Data), "%s on %d threads", name, threads)
			}
		}
	})
}

func TestMulVecOnEveryTail(t *testing.T) {
	eachKernel(t, func(t *testing.T, kn *kernel) {
		for n := range 10 {
			for k := range 5*kn.lanes + 5 {
				product{1, n, k, 2, 1, true}.check(t, kn, integers(2), 0)
			}
		}
	})
}

func TestInfinityStaysInItsRowAndColumn(t *testing.T) {
	eachKernel(t, func(t *testing.T, kn *kernel) {
		c, a, b := product{m: 7, n: 19, k: 9}.operands(func() float32 { return 1 })
		inf := float32(math.Inf(1))
		a.row(6)[8], b.row(8)[18] = inf, inf
		kn.mul(c.Matrix, a.Matrix, b.Matrix, false, 1)
		for i := range 6 {
			assert.Equal(t, append(slices.Repeat([]float32{9}, 18), inf), c.row(i))
		}
		assert.Equal(t, slices.Repeat([]float32{inf}, 19), c.row(6))
	})
}

func TestConcurrentProducts(t *testing.T) {
	p := product{m: 50, n: 70, k: 90}
	want, a, b := p.operands(reals(1))
	Mul(want.Matrix, a.Matrix, b.Matrix, 1)
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			for range 20 {
				got := newGuarded(p.m, p.n, 0)
				Mul(got.Matrix, a.Matrix, b.Matrix, 1)
				assert.True(t, slices.Equal(want.Data, got.Data))
			}
		})
	}
	wg.Wait()
}

func TestMisuse(t *testing.T) {
	m := func(rows, cols int) Matrix { return Matrix{Rows: rows, Cols: cols, Data: make([]float32, rows*cols)} }
	six := make([]float32, 6)
	for want, call := range map[string]func(){
		"2 x 3 times 4 x 5 does not give 2 x 5":                              func() { Mul(m(2, 5), m(2, 3), m(4, 5), 1) },
		"2 x 3 times 3 x 4 does not give 2 x 3":                              func() { MulT(m(2, 3), m(2, 3), m(4, 3), 1) },
		"2 x 3 times a vector of 6 does not give one of 2":                   func() { MulVec(six[:2], m(2, 3), six, 1) },
		"a has the negative size -1 x 3":                                     func() { Mul(m(2, 2), Matrix{-1, 3, 0, six}, m(3, 2), 1) },
		"b has stride 1, less than its 2 columns":                            func() { Mul(m(2, 2), m(2, 3), Matrix{3, 2, 1, six}, 1) },
		"c has 6 elements, too few for 2 x 3 with stride 4":                  func() { Mul(Matrix{2, 3, 4, six}, m(2, 2), m(2, 3), 1) },
		"a has 0 elements, too few for 1 x 6 with stride 6":                  func() { MulVec(six[:1], Matrix{1, 6, 0, nil}, six, 1) },
		"0 threads, want at least 1":                                         func() { Mul(m(1, 1), m(1, 1), m(1, 1), 0) },
		"-1 threads, want at least 1":                                        func() { PeakFLOPS(-1) },
		"100 bytes are too few to measure on 1 threads, want 4 KiB for each": func() { Bandwidth(100, 1) },
	} {
		assert.PanicsWithValue(t, "gemm: "+want, call)
	}
	assert.Panics(t, func() { MulVec(six[:5], Matrix{5, 1, math.MaxInt/2 + 1, six}, six[:1], 1) }, "4 strides wrap round to 0")
}
