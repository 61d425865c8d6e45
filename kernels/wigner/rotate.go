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
	s, width := rowSize(r.lMax), len(r.columns)
	half := atoms.Rows * s
	stack, product := make([]float64, 2*half), make([]float64, out.Rows*width)
	for e, edge := range r.edges {
		copy(stack[:half], atoms.Data[edge.I*half:])
		copy(stack[half:], atoms.Data[edge.J*half:])

		weights := r.edgeWeights(e)
		for row := 0; row < out.Rows; row += 2 {
			x, y := stack[row*s:], stack[(row+1)*s:]
			for k, c := range r.columns {
				product[row*width+k], product[(row+1)*width+k] = c.dots(weights, x, y)
			}
		}

		for k, c := range r.columns {
			if cells, kept := r.cellsOf(out, e, c); kept {
				for row := range out.Rows {
					cells[row*r.cells()] = product[row*width+k]
				}
			}
		}
	}
}

// rotateFused reads the atoms' rows in place, and writes each product to its cell.
func (r *Rotation) rotateFused(out Rotated, atoms Features) {
	s := rowSize(r.lMax)
	for e, edge := range r.edges {
		weights := r.edgeWeights(e)
		x, y := atoms.Data[edge.I*atoms.Rows*s:], atoms.Data[edge.J*atoms.Rows*s:]
		for _, c := range r.columns {
			cells, _ := r.cellsOf(out, e, c)
			for row := range atoms.Rows {
				cells[row*r.cells()], cells[(atoms.Rows+row)*r.cells()] = c.dots(weights, x[row*s:], y[row*s:])
			}
		}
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
		weights, rows := r.edgeWeights(e), out.Data[e*in.Rows*s:]
		for _, c := range r.columns {
			if cells, kept := r.cellsOf(in, e, c); kept {
				for row := range in.Rows {
					c.addScaled(rows[row*s:], weights, cells[row*r.cells()])
				}
			}
		}
	}
	return out, nil
}

// dots returns the column's dot product with two feature rows. Taking them
// together loads each weight once, and keeps two sums in flight.
func (c column) dots(weights, x, y []float64) (dotX, dotY float64) {
	x, y = x[c.feature:][:c.n], y[c.feature:][:c.n]
	for i, w := range weights[c.weight:][:c.n] {
		dotX += x[i] * w
		dotY += y[i] * w
	}
	return dotX, dotY
}

// addScaled adds scale times the column to a feature row.
func (c column) addScaled(row, weights []float64, scale float64) {
	row = row[c.feature:][:c.n]
	for i, w := range weights[c.weight:][:c.n] {
		row[i] += scale * w
	}
}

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
