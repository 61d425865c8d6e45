package llm

import (
	"github.com/perfvet/perfvet/kernels/gemm"
)

const floatSize = 4

func newMatrix(rows, cols int) gemm.Matrix {
	var m gemm.Matrix
	resize(&m, rows, cols)
	return m
}

// resize gives m a new shape and unspecified contents, in its own memory if
// that is large enough.
func resize(m *gemm.Matrix, rows, cols int) {
	if cap(m.Data) < rows*cols {
		// Not slices.Grow, which would touch pages that may never be used.
		m.Data = make([]float32, rows*cols)
	}
	*m = gemm.Matrix{Rows: rows, Cols: cols, Stride: cols, Data: m.Data[:rows*cols]}
}

// view returns the block of the given size that starts at row i and column j.
func view(m gemm.Matrix, i, j, rows, cols int) gemm.Matrix {
	return gemm.Matrix{Rows: rows, Cols: cols, Stride: m.Stride, Data: m.Data[i*m.Stride+j:]}
}

func row(m gemm.Matrix, i int) []float32 { return m.Data[i*m.Stride:][:m.Cols] }

func sizeInBytes(m gemm.Matrix) int64 { return floatSize * int64(m.Rows) * int64(m.Cols) }
