package wigner

import (
	"math"
	"sync"
)

// norms holds aₗ Nₗₖ: the harmonics' normalisation, scaled by aₗ = √(4π/(2l+1)).
var norms = sync.OnceValue(func() *[maxDegree + 1][maxDegree + 1]float64 {
	var table [maxDegree + 1][maxDegree + 1]float64
	for l := range table {
		table[l][0] = 1
		square := 2.0 // 2 (l-k)!/(l+k)!
		for k := 1; k <= l; k++ {
			square /= float64((l + k) * (l - k + 1))
			table[l][k] = math.Sqrt(square)
		}
	}
	return &table
})

// legendre holds Qₗₖ(z), the kth derivative of the Legendre polynomial of
// degree l. It is zero for k > l.
type legendre [maxDegree + 1][maxDegree + 2]float64

func (q *legendre) evaluate(z float64, lMax int) {
	diagonal := 1.0
	for k := range lMax + 1 {
		q[k][k] = diagonal
		diagonal *= float64(2*k + 1)
		var twoBelow float64
		for l := k + 1; l <= lMax; l++ {
			q[l][k] = (float64(2*l-1)*z*q[l-1][k] - float64(l+k-1)*twoBelow) / float64(l-k)
			twoBelow = q[l-1][k]
		}
	}
}

// closedForms writes the kept columns as weight vectors of length S, for the
// orders from -mMax to mMax, where mMax is 0 or 1. With Y the harmonics along
// the edge, G their gradient and bₗ = aₗ √(2/(l(l+1))):
//
//	Dˡ[·,-1] = bₗ Gₗ·f.y    Dˡ[·,0] = aₗ Yₗ    Dˡ[·,+1] = bₗ Gₗ·f.x
func closedForms(weights []float64, f frame, lMax, mMax int) {
	var q legendre
	q.evaluate(f.z.z, lMax)
	powers := [maxDegree + 1]complex128{1} // of x + iy
	for k := range lMax {
		powers[k+1] = powers[k] * complex(f.z.x, f.z.y)
	}

	s, norm := rowSize(lMax), norms()
	for l := range lMax + 1 {
		for k := range l + 1 {
			// Order +k is the real part and order -k the imaginary, which is 0 for k = 0.
			store := func(order int, scale float64, v complex128) {
				vector := weights[(order+mMax)*s:]
				vector[position(l, -k)] = scale * imag(v)
				vector[position(l, k)] = scale * real(v)
			}
			store(0, norm[l][k]*q[l][k], powers[k])
			if mMax == 0 || l == 0 {
				continue
			}
			slope := func(e vec) complex128 {
				d := complex(q[l][k+1]*e.z, 0) * powers[k]
				if k > 0 {
					d += complex(float64(k)*q[l][k], 0) * powers[k-1] * complex(e.x, e.y)
				}
				return d
			}
			scale := norm[l][k] * math.Sqrt(2/float64(l*(l+1)))
			store(-1, scale, slope(f.y))
			store(+1, scale, slope(f.x))
		}
	}
}
