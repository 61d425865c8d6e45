package wigner

import (
	"errors"
	"fmt"

	"github.com/perfvet/perfvet/perftest/mark"
)

// maxRows bounds an edge's rows, and so the scratch space for them.
const maxRows = 1 << 16

// Features holds the same number of rows, each of S values, for every atom
// or for every edge.
type Features struct {
	Rows int
	Data []float64 // [atom or edge][row][S]
}

// Rotated holds features in their edges' frames, grouped by order.
// Both arrays are [edge][row][l][m], for m from 0 to mMax. An edge has the rows
// of atom I and then those of atom J. Entries with m > l are zero.
type Rotated struct {
	Rows int       // per edge: twice an atom's
	Cos  []float64 // order +m
	Sin  []float64 // order -m; zero for m = 0
}

// Rotate turns the features of each edge's two atoms into the edge's frame.
// An atom may have up to 32,768 rows.
func (r *Rotation) Rotate(atoms Features) (Rotated, error) {
	s := rowSize(r.lMax)
	if err := errors.Join(checkRows(atoms.Rows, maxRows/2), checkLength("features", atoms.Data, r.atoms, atoms.Rows, s)); err != nil {
		return Rotated{}, err
	}
	rows := 2 * atoms.Rows
	if err := r.checkSize(rows * r.cells()); err != nil {
		return Rotated{}, err
	}
	size := len(r.edges) * rows * r.cells()
	out := Rotated{rows, make([]float64, size), make([]float64, size)}
	r.record(rows)
	if r.path == Fused {
		r.rotateFused(out, atoms)
	} else {
		r.rotateStacked(out, atoms)
	}
	return out, nil
}

// rotateStacked gathers an edge's rows, multiplies them and regroups the product.
func (r *Rotation) rotateStacked(out Rotated, atoms Features) {
	s, rows, cells := rowSize(r.lMax), out.Rows, r.cells()
	half := atoms.Rows * s
	stack := make([]float64, 2*half)
	product := make([]float64, len(r.columns)*rows) // a column at a time
	for e, edge := range r.edges {
		copy(stack[:half], atoms.Data[edge.I*half:])
		copy(stack[half:], atoms.Data[edge.J*half:])

		for k, c := range r.columns {
			multiply(product[k*rows:], 1, stack[c.feature:half], stack[half+c.feature:], s, r.columnWeights(e, c))
		}

		for k, c := range r.columns {
			if dst, kept := r.cellsOf(out, e, c); kept {
				for row, v := range product[k*rows:][:rows] {
					dst[row*cells] = v
				}
			}
		}
	}
}

// rotateFused reads the atoms' rows in place, and writes each product to its cell.
func (r *Rotation) rotateFused(out Rotated, atoms Features) {
	s := rowSize(r.lMax)
	half := atoms.Rows * s
	for e, edge := range r.edges {
		x, y := atoms.Data[edge.I*half:][:half], atoms.Data[edge.J*half:][:half]
		for _, c := range r.columns {
			dst, _ := r.cellsOf(out, e, c)
			multiply(dst, r.cells(), x[c.feature:], y[c.feature:], s, r.columnWeights(e, c))
		}
	}
}

// multiply writes the dot product of weights with the start of each row of x,
// and then of y, to every step-th element of dst. Rows start s values apart.
// Taking two together loads each weight once, and keeps two sums in flight.
func multiply(dst []float64, step int, x, y []float64, s int, weights []float64) {
	rows := (len(x) + s - 1) / s
	for row := range rows {
		var dotX, dotY float64
		x, y := x[row*s:][:len(weights)], y[row*s:][:len(weights)]
		for i, w := range weights {
			dotX += x[i] * w
			dotY += y[i] * w
		}
		dst[row*step], dst[(rows+row)*step] = dotX, dotY
	}
}

// Unrotate turns each edge's rows back, taking the dropped orders to be zero,
// and ignoring the entries that [Rotation.Rotate] leaves zero.
func (r *Rotation) Unrotate(in Rotated) (Features, error) {
	s := rowSize(r.lMax)
	if err := errors.Join(
		checkRows(in.Rows, maxRows),
		checkLength("Cos", in.Cos, len(r.edges), in.Rows, r.cells()),
		checkLength("Sin", in.Sin, len(r.edges), in.Rows, r.cells()),
	); err != nil {
		return Features{}, err
	}
	if err := r.checkSize(in.Rows * s); err != nil {
		return Features{}, err
	}
	out := Features{in.Rows, make([]float64, len(r.edges)*in.Rows*s)}
	r.record(in.Rows)
	for e := range r.edges {
		for _, c := range r.columns {
			if src, kept := r.cellsOf(in, e, c); kept {
				weights := r.columnWeights(e, c)
				for row := range in.Rows {
					addScaled(out.Data[(e*in.Rows+row)*s+c.feature:], src[row*r.cells()], weights)
				}
			}
		}
	}
	return out, nil
}

func addScaled(dst []float64, scale float64, x []float64) {
	dst = dst[:len(x)]
	for i, v := range x {
		dst[i] += scale * v
	}
}

func (r *Rotation) columnWeights(e int, c column) []float64 { return r.edgeWeights(e)[c.weight:][:c.n] }

// cells returns the length of one row of Cos or Sin.
func (r *Rotation) cells() int { return (r.lMax + 1) * (r.mMax + 1) }

// cellsOf returns Cos or Sin from where edge e's first row holds the column's order.
func (r *Rotation) cellsOf(x Rotated, e int, c column) (cells []float64, kept bool) {
	if abs(c.m) > r.mMax {
		return nil, false
	}
	at := e*x.Rows*r.cells() + c.l*(r.mMax+1) + abs(c.m)
	if c.m < 0 {
		return x.Sin[at:], true
	}
	return x.Cos[at:], true
}

// record reports the path, and the products that it is about to run.
func (r *Rotation) record(rows int) {
	applied[r.path].Hit()
	for _, c := range r.columns {
		mark.Tally(mark.Shape{Kind: applied[r.path].String(), M: rows, N: 1, K: c.n}, len(r.edges))
	}
}

func checkRows(rows, limit int) error {
	if rows < 1 || rows > limit {
		return fmt.Errorf("wigner: the number of rows is %d, want 1 to %d", rows, limit)
	}
	return nil
}

// checkLength checks that values is a count×rows×width array.
func checkLength(what string, values []float64, count, rows, width int) error {
	if len(values) != count*rows*width {
		return fmt.Errorf("wigner: got %d values for %s, want %d×%d×%d", len(values), what, count, rows, width)
	}
	return nil
}
