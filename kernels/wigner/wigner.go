// Package wigner turns per-atom features into frames whose z axis lies along
// each edge, and back, as an SO(2)-style equivariant model does.
//
// A feature row holds real spherical harmonic coefficients up to degree lMax:
// S = (lMax+1)² values, with degree l and order m at l² + l + m. The harmonics
// are orthonormal, with z polar and no Condon-Shortley sign. To rotate is to
// multiply a row by the edge's Wigner D matrix, keeping the K columns with
// |m| ≤ mMax.
//
// A [Model] does so by one of four paths, which agree up to rounding, and
// [Model.Breakdown] times the stages of whichever path it takes.
package wigner

import (
	"errors"
	"fmt"
)

const maxDegree = 12

// A Path is a way to rotate.
type Path int

// The paths, with their multiply-adds per feature row.
const (
	Full     Path = iota // a dense S×S matrix per edge: S²
	Slice                // only its kept columns: S K
	Analytic             // closed forms for mMax ≤ 1, with no matrix: at most 3S
	Fused                // gather, rotate and regroup in one pass over the full block: at most S K
)

// String returns the path's name in lower case.
func (p Path) String() string {
	if p < Full || p > Fused {
		return fmt.Sprintf("Path(%d)", int(p))
	}
	return [...]string{"full", "slice", "analytic", "fused"}[p]
}

// A Use is what a rotation is wanted for. The package computes no derivatives
// itself; it refuses a path that could not serve them.
type Use int

// Each use's value is the number of derivatives that it takes.
const (
	Energies Use = iota
	Forces
	TrainingOnForces
)

// A Model holds the degrees and switches that choose a path. It is safe for
// concurrent use while no switch is being set.
type Model struct {
	lMax, mMax      int
	analytic, fused bool
}

// New returns a model with both switches off. It needs 0 ≤ mMax ≤ lMax ≤ 12.
func New(lMax, mMax int) (*Model, error) {
	if mMax < 0 || mMax > lMax || lMax > maxDegree {
		return nil, fmt.Errorf("wigner: l_max is %d and m_max is %d, want 0 <= m_max <= l_max <= %d", lMax, mMax, maxDegree)
	}
	return &Model{lMax: lMax, mMax: mMax}, nil
}

var errExclusive = errors.New("wigner: the analytic and fused paths exclude one another; switch the other off first")

// SetAnalytic switches the analytic path on or off. It fails, changing nothing,
// if mMax is above 1 or the fused path is on.
func (m *Model) SetAnalytic(on bool) error {
	switch {
	case on && m.mMax > 1:
		return fmt.Errorf("wigner: the analytic path needs m_max <= 1, but m_max is %d", m.mMax)
	case on && m.fused:
		return errExclusive
	}
	m.analytic = on
	return nil
}

// SetFused switches the fused path on or off. It fails, changing nothing,
// if the analytic path is on.
func (m *Model) SetFused(on bool) error {
	if on && m.analytic {
		return errExclusive
	}
	m.fused = on
	return nil
}

// Path returns the path that [Model.Build] takes.
func (m *Model) Path() Path {
	switch {
	case m.fused:
		return Fused
	case m.analytic:
		return Analytic
	case m.mMax < m.lMax:
		return Slice
	}
	return Full
}

// Build returns the rotations of g's edges, which may take up to 2 GiB.
// An edge of zero or non-finite length is an error, and so is
// [TrainingOnForces] on the analytic path.
func (m *Model) Build(g Graph, use Use) (*Rotation, error) {
	path := m.Path()
	switch {
	case use < Energies || use > TrainingOnForces:
		return nil, fmt.Errorf("wigner: unknown use %d", use)
	case use == TrainingOnForces && path == Analytic:
		return nil, errors.New("wigner: the analytic path serves energies and forces, but not training on forces; switch it off")
	}
	r, frames, err := m.newRotation(g, path)
	if err != nil {
		return nil, err
	}
	switch path {
	case Full, Fused:
		r.buildFull(frames)
	case Slice:
		r.buildSlice(frames)
	case Analytic:
		r.buildAnalytic(frames)
	}
	return r, nil
}

// rowSize returns S.
func rowSize(lMax int) int { return (lMax + 1) * (lMax + 1) }

// position returns the index of degree l and order m in a feature row.
func position(l, m int) int { return l*l + l + m }

func abs(n int) int { return max(n, -n) }
