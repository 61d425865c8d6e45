// Package gemm multiplies float32 matrices.
//
// It packs its operands into cache-sized blocks and runs an AVX-512, AVX2 or
// portable micro-kernel over them, whichever is the best that the processor
// has. GODEBUG=cpu.avx512f=off or cpu.avx2=off rules one out, and the build
// tag purego leaves out all assembly.
//
// A product uses at most the given number of threads, and fewer if it is too
// small to gain from them; the result is the same to the bit for any number.
// Products may run concurrently. A result must not overlap an operand.
// Mismatched shapes, slices that are too short, and threads < 1 cause a panic.
package gemm

import "fmt"

// A Matrix is a row-major view of a slice: the element in row i and column j
// is Data[i*Stride+j].
type Matrix struct {
	Rows, Cols int
	Stride     int // at least Cols; zero means Cols
	Data       []float32
}

// Mul sets c = a b, where a is m x k, b is k x n and c is m x n.
func Mul(c, a, b Matrix, threads int) {
	best.mul(c, a, b, false, threads)
}

// MulT sets c = a bᵀ, where a is m x k, b is n x k and c is m x n.
// It applies weights stored [out][in] to each row of a.
func MulT(c, a, b Matrix, threads int) {
	best.mul(c, a, b, true, threads)
}

// MulVec sets y = a x, where a is len(y) x len(x).
func MulVec(y []float32, a Matrix, x []float32, threads int) {
	best.mulVec(y, a, x, threads)
}

// Kernel names the micro-kernel in use: "avx512", "avx2" or "portable".
func Kernel() string { return best.name }

// checked returns m with its stride filled in. The assembly checks no bounds,
// so every operand passes through here.
func (m Matrix) checked(name string) Matrix {
	if m.Stride == 0 {
		m.Stride = m.Cols
	}
	switch {
	case m.Rows < 0 || m.Cols < 0:
		panic(fmt.Sprintf("gemm: %s has the negative size %d x %d", name, m.Rows, m.Cols))
	case m.Stride < m.Cols:
		panic(fmt.Sprintf("gemm: %s has stride %d, less than its %d columns", name, m.Stride, m.Cols))
	case m.Rows == 0 || m.Cols == 0:
		m.Stride = 0 // no row holds anything, so all may start at Data[0:]
	case len(m.Data) < m.Cols || (len(m.Data)-m.Cols)/m.Stride < m.Rows-1: // a product could overflow
		panic(fmt.Sprintf("gemm: %s has %d elements, too few for %d x %d with stride %d",
			name, len(m.Data), m.Rows, m.Cols, m.Stride))
	}
	return m
}

// view returns the block of the given size that starts at row i and column j.
func (m Matrix) view(i, j, rows, cols int) Matrix {
	return Matrix{rows, cols, m.Stride, m.Data[i*m.Stride+j:]}
}

func (m Matrix) row(i int) []float32 { return m.Data[i*m.Stride:][:m.Cols] }
