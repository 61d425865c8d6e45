package llm

import (
	"math"

	"github.com/perfvet/perfvet/kernels/gemm"
)

//go:generate go run -C ../gemm/asmgen . -pkg llm -out ../../llm/asm_amd64.s -stubs ../../llm/asm_amd64.go

// normalize sets each row of y to that of x over its root mean square.
func normalize(y *gemm.Matrix, x gemm.Matrix, eps float64) {
	resize(y, x.Rows, x.Cols)
	for t := range x.Rows {
		squares := row(*y, t)[:1] // borrowed: a variable would escape to the heap
		gemm.MulVec(squares, view(x, t, 0, 1, x.Cols), row(x, t), 1)
		scale(row(*y, t), row(x, t), float32(1/math.Sqrt(float64(squares[0])/float64(x.Cols)+eps)))
	}
}

// setAngles gives each row, for the positions from start, the cosines and then
// the sines of the angles that turn a head's pairs.
func setAngles(angles gemm.Matrix, start int, theta float64) {
	half := angles.Cols / 2
	for i := range half {
		frequency := math.Pow(theta, -float64(i)/float64(half))
		for t := range angles.Rows {
			sin, cos := math.Sincos(float64(start+t) * frequency)
			row(angles, t)[i], row(angles, t)[half+i] = float32(cos), float32(sin)
		}
	}
}

// rotate turns the pairs (i, i + d/2) of every head of x, and scales them.
func rotate(x, angles gemm.Matrix, factor float32) {
	d, half := angles.Cols, angles.Cols/2
	for t := range x.Rows {
		cos, sin := row(angles, t)[:half], row(angles, t)[half:][:half]
		for at := 0; at < x.Cols; at += d {
			first, second := row(x, t)[at:][:half], row(x, t)[at+half:][:half]
			for i := range half {
				a, b := first[i]*factor, second[i]*factor
				first[i], second[i] = a*cos[i]-b*sin[i], b*cos[i]+a*sin[i]
			}
		}
	}
}

func scale(y, x []float32, factor float32) {
	y = y[:len(x)]
	for i, v := range x {
		y[i] = v * factor
	}
}

func add(y, x []float32) {
	y = y[:len(x)]
	for i, v := range x {
		y[i] += v
	}
}

// largestPortable returns the largest value in x, which is not empty.
func largestPortable(x []float32) float32 { return x[Greedy(x)] }

// expsPortable replaces each v in x with exp(v - top), and returns their sum.
// No v exceeds top.
func expsPortable(x []float32, top float32) (sum float32) {
	for i, v := range x {
		x[i] = float32(math.Exp(float64(v - top)))
		sum += x[i]
	}
	return sum
}

// gatePortable sets t[i] = silu(t[i]) * up[i].
func gatePortable(t, up []float32) {
	for i, v := range t {
		t[i] = v / float32(1+math.Exp(float64(-v))) * up[i]
	}
}
