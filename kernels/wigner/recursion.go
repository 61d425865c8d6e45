package wigner

import (
	"math"
	"sync"
)

// The Ivanic-Ruedenberg recursion gives column n of Dˡ from D¹ and column n of
// Dˡ⁻¹, or its two outer columns if |n| = l. So the orders up to any limit can
// be computed alone, by the same arithmetic that computes them all.
//
// An edge's blocks are stored a degree at a time, and within it a column at a
// time: 2l+1 values for each order from -min(l, limit) to min(l, limit).

// A term is weight times P(i, a), in the notation of the recursion.
type term struct {
	i, a   int
	weight float64
}

// A step holds the recursion's coefficients for one degree. Each of u, v and w
// is a factor for its row times a factor for its column.
type step struct {
	rows    [][]term
	columns []float64
}

var steps = sync.OnceValue(func() *[maxDegree + 1]step {
	var table [maxDegree + 1]step
	for l := 2; l <= maxDegree; l++ {
		for m := -l; m <= l; m++ {
			q := (l + m) * (l - m)
			if abs(m) == l {
				q = 2 * l * (2*l - 1)
			}
			table[l].rows = append(table[l].rows, rowTerms(l, m))
			table[l].columns = append(table[l].columns, 1/sqrt(q))
		}
	}
	return &table
})

// rowTerms returns u P(0, m) + v V + w W, leaving out the column's 1/√q.
func rowTerms(l, m int) []term {
	k := abs(m)
	var terms []term
	if k < l {
		terms = append(terms, term{0, m, sqrt((l + m) * (l - m))})
	}
	v := sqrt((l+k-1)*(l+k)) / 2
	switch {
	case m == 0:
		terms = append(terms, term{1, 1, -math.Sqrt2 * v}, term{-1, -1, -math.Sqrt2 * v})
	case k == 1:
		terms = append(terms, term{m, 0, math.Sqrt2 * v})
	case m > 0:
		terms = append(terms, term{1, m - 1, v}, term{-1, 1 - m, -v})
	default:
		terms = append(terms, term{1, m + 1, v}, term{-1, -m - 1, v})
	}
	if k == 0 || k >= l-1 {
		return terms
	}
	w := -sqrt((l-k-1)*(l-k)) / 2
	if m > 0 {
		return append(terms, term{1, m + 1, w}, term{-1, -m - 1, w})
	}
	return append(terms, term{1, m - 1, w}, term{-1, 1 - m, -w})
}

func sqrt(n int) float64 { return math.Sqrt(float64(n)) }

// blockSize returns the number of values stored for degree l.
func blockSize(l, limit int) int { return (2*l + 1) * (2*min(l, limit) + 1) }

// blocksSize returns the number of values stored for an edge.
func blocksSize(lMax, limit int) int {
	var size int
	for l := range lMax + 1 {
		size += blockSize(l, limit)
	}
	return size
}

// blockColumn returns the column of order n in a block of degree l.
func blockColumn(block []float64, l, limit, n int) []float64 {
	return block[(n+min(l, limit))*(2*l+1):][:2*l+1]
}

// recurse fills blocks with the orders up to limit of D⁰ to D^lMax.
func recurse(blocks []float64, f frame, lMax, limit int) {
	blocks[0] = 1
	if lMax == 0 {
		return
	}
	d1 := f.degreeOne()
	block := blocks[1:]
	for n := -min(1, limit); n <= min(1, limit); n++ {
		copy(blockColumn(block, 1, limit, n), []float64{d1[0][n+1], d1[1][n+1], d1[2][n+1]})
	}

	table := steps()
	var p [3][2*maxDegree - 1]float64 // P(i, a) is p[i+1][a+l-1]
	for l := 2; l <= lMax; l++ {
		below := block
		block = block[blockSize(l-1, limit):]
		for n := -min(l, limit); n <= min(l, limit); n++ {
			if abs(n) < l {
				for a, x := range blockColumn(below, l-1, limit, n) {
					p[0][a], p[1][a], p[2][a] = d1[0][1]*x, d1[1][1]*x, d1[2][1]*x
				}
			} else {
				sign := n / l
				opposite := blockColumn(below, l-1, limit, sign-n)
				for a, x := range blockColumn(below, l-1, limit, n-sign) {
					y := float64(sign) * opposite[a]
					for i := range p {
						p[i][a] = d1[i][2]*x - d1[i][0]*y
					}
				}
			}
			column := blockColumn(block, l, limit, n)
			for m, terms := range table[l].rows {
				var sum float64
				for _, t := range terms {
					sum += t.weight * p[t.i+1][t.a+l-1]
				}
				column[m] = sum * table[l].columns[n+l]
			}
		}
	}
}

// assemble places blocks on the diagonal of a zeroed matrix, which has S rows
// and is stored a column at a time.
func assemble(matrix, blocks []float64, lMax, limit int) {
	for l := range lMax + 1 {
		for range 2*min(l, limit) + 1 {
			copy(matrix[l*l:], blocks[:2*l+1])
			matrix, blocks = matrix[rowSize(lMax):], blocks[2*l+1:]
		}
	}
}
