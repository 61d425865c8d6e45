package gemm_test

import (
	"fmt"

	"github.com/perfvet/perfvet/kernels/gemm"
)

func Example() {
	a := gemm.Matrix{Rows: 2, Cols: 3, Data: []float32{1, 2, 3, 4, 5, 6}}
	c := gemm.Matrix{Rows: 2, Cols: 2, Data: make([]float32, 4)}

	gemm.MulT(c, a, a, 1)
	fmt.Println(c.Data)

	left := gemm.Matrix{Rows: 2, Cols: 2, Stride: 3, Data: a.Data}
	gemm.Mul(c, left, left, 1)
	fmt.Println(c.Data)

	y := make([]float32, 2)
	gemm.MulVec(y, a, []float32{1, 0, -1}, 1)
	fmt.Println(y)
	// Output:
	// [14 32 32 77]
	// [9 12 24 33]
	// [-2 -2]
}
