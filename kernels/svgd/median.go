package svgd

import (
	"errors"
	"math"
)

// MedianBandwidth returns h = sqrt(med / 2 ln(N+1)), where med is the median of
// all N² squared distances, the N zeros included. It takes O(N²) time and
// constant memory. A median of zero, as one particle has, is an error.
func MedianBandwidth(p Particles) (float64, error) {
	if err := p.check(); err != nil {
		return 0, err
	}
	n := p.len()
	median := (rankedDistance(p, (n*n-1)/2) + rankedDistance(p, n*n/2)) / 2
	if median == 0 {
		return 0, errors.New("svgd: the median distance between particles is 0, so choose a bandwidth another way")
	}
	h := math.Sqrt(median / (2 * math.Log(float64(n+1))))
	if err := checkBandwidth(h); err != nil {
		return 0, err
	}
	return h, nil
}

// rankedDistance returns the squared distance that has the given rank, from 0,
// among all N². Non-negative floats sort as their bits do, so each pass over the
// pairs settles the next digit of the answer, and no distance is stored.
func rankedDistance(p Particles, rank int) float64 {
	n := p.len()
	if rank < n {
		return 0
	}
	rank = (rank - n) / 2 // each distinct pair comes twice

	const digitBits = 13
	var prefix uint64
	for shift := 4 * digitBits; shift >= 0; shift -= digitBits {
		var counts [1 << digitBits]int
		for i := range n {
			xi := row(p.X, i, p.Dim)
			for j := range i {
				bits := math.Float64bits(squaredDistance(xi, row(p.X, j, p.Dim))) >> shift
				if bits>>digitBits == prefix {
					counts[bits%(1<<digitBits)]++
				}
			}
		}
		var digit uint64
		for ; rank >= counts[digit]; digit++ {
			rank -= counts[digit]
		}
		prefix = prefix<<digitBits | digit
	}
	return math.Float64frombits(prefix)
}
