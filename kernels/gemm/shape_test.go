package gemm_test

import (
	"fmt"
	"math/rand/v2"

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

func ours(s shape, c, a, b []float32) {
	mul, bm := gemm.Mul, gemm.Matrix{Rows: s.k, Cols: s.n, Data: b}
	if s.transposed {
		mul, bm = gemm.MulT, gemm.Matrix{Rows: s.n, Cols: s.k, Data: b}
	}
	mul(gemm.Matrix{Rows: s.m, Cols: s.n, Data: c}, gemm.Matrix{Rows: s.m, Cols: s.k, Data: a}, bm, 1)
}
