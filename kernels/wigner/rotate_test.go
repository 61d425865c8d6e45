package wigner

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/kernels/internal/reference"
	"github.com/perfvet/perfvet/perftest/mark"
)

func identity(n int) []float64 {
	m := make([]float64, n*n)
	for i := range n {
		m[i*n+i] = 1
	}
	return m
}

func checkBlocks(t require.TestingT, v [3]float64) {
	g := along(v)
	r := fullBlock(t, maxDegree, maxDegree, g)
	for l := range maxDegree + 1 {
		var gram []float64
		for m := -l; m <= l; m++ {
			for n := -l; n <= l; n++ {
				var dot float64
				for k := -l; k <= l; k++ {
					dot += entry(r, 0, l, m, k) * entry(r, 0, l, n, k)
				}
				gram = append(gram, dot)
			}
		}
		reference.Close(t, identity(2*l+1), gram, tolerance, fmt.Sprint("D Dᵀ of degree ", l))
	}

	frames, err := g.frames()
	require.NoError(t, err)
	pole := make([]float64, rowSize(maxDegree))
	for l := range maxDegree + 1 {
		pole[position(l, 0)] = onAxis(l)
	}
	cos, sin := regrouped(slices.Repeat(pole, 2), maxDegree, maxDegree)
	got := rotate(t, r, Features{1, slices.Repeat(harmonics(frames[0], maxDegree), 2)})
	reference.Close(t, slices.Concat(cos, sin), slices.Concat(got.Cos, got.Sin), tolerance, "rotated Y")
}

func TestBlocksAreOrthogonalAndTurnTheEdgeToThePole(t *testing.T) {
	for _, v := range directions {
		t.Run(fmt.Sprint(v), func(t *testing.T) { checkBlocks(t, v) })
	}
	rapid.Check(t, func(t *rapid.T) {
		g, _ := molecule(rapid.Uint64().Draw(t, "seed"), 1, 0, 0, 0)
		checkBlocks(t, g.Positions[0])
	})
}

func TestZAxisGivesTheIdentity(t *testing.T) {
	r := fullBlock(t, maxDegree, maxDegree, along([3]float64{0, 0, 1}))
	reference.Close(t, identity(rowSize(maxDegree)), r.weights, tolerance, "D")
}

func TestFrameSwitchesAtNineTenths(t *testing.T) {
	// A frame's y is at right angles to the axis that its x was made from.
	assert.InDelta(t, 0, frameAlong(vecOf(withX(0.9-1e-9))).y.x, tolerance)
	assert.InDelta(t, 0, frameAlong(vecOf(withX(0.9))).y.y, tolerance)
	assert.InDelta(t, 0, frameAlong(vecOf(withX(-0.9))).y.y, tolerance)
}

func TestEdgeLengthDoesNotMatter(t *testing.T) {
	want := fullBlock(t, 3, 3, along([3]float64{1, -2, 3}))
	for _, scale := range []float64{1e-300, 1e300} {
		got := fullBlock(t, 3, 3, along([3]float64{scale, -2 * scale, 3 * scale}))
		reference.Close(t, want.weights, got.weights, tolerance, fmt.Sprint("D at scale ", scale))
	}
}

func TestSliceIsExactlyTheKeptColumns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lMax, mMax, g, _ := drawMolecule(t)
		full, s := fullBlock(t, lMax, mMax, g), rowSize(lMax)
		var want []float64
		for e := range g.Edges {
			for l := range lMax + 1 {
				k := min(l, mMax)
				want = append(want, full.edgeWeights(e)[position(l, -k)*s:position(l, k+1)*s]...)
			}
		}
		reference.Close(t, want, build(t, newModel(t, lMax, mMax, Slice), g).weights, 0, "slice")
	})
}

func TestPathsAgree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lMax, mMax, g, atoms := drawMolecule(t)
		all := rotations(t, lMax, mMax, g)
		want := rotate(t, all[0], atoms)
		back := unrotate(t, all[0], want)
		for _, r := range all[1:] {
			got := rotate(t, r, atoms)
			reference.Close(t, want.Cos, got.Cos, tolerance, r.path.String()+" cos")
			reference.Close(t, want.Sin, got.Sin, tolerance, r.path.String()+" sin")
			reference.Close(t, back.Data, unrotate(t, r, want).Data, tolerance, r.path.String()+" unrotated")
		}
	})
}

func TestUnrotateUndoesOrProjects(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lMax, mMax, g, atoms := drawMolecule(t)
		g.Positions, g.Edges, atoms.Data = g.Positions[:2], g.Edges[:1], atoms.Data[:2*atoms.Rows*rowSize(lMax)]
		// With one edge from atom 0 to atom 1, the edge's rows are the atoms'.
		roundTrip := func(r *Rotation, data []float64) []float64 {
			return unrotate(t, r, rotate(t, r, Features{atoms.Rows, data})).Data
		}
		for _, r := range rotations(t, lMax, lMax, g) {
			reference.Close(t, atoms.Data, roundTrip(r, atoms.Data), tolerance, r.path.String()+" round trip")
		}
		for _, r := range rotations(t, lMax, mMax, g) {
			once := roundTrip(r, atoms.Data)
			reference.Close(t, once, roundTrip(r, once), tolerance, r.path.String()+" projected twice")
			kept := rotate(t, r, Features{atoms.Rows, once})
			reference.Close(t, rotate(t, r, atoms).Cos, kept.Cos, tolerance, r.path.String()+" kept orders")
		}
	})
}

// turned returns a molecule rotated so that the z axis goes to v.
func turned(t require.TestingT, g Graph, atoms Features, lMax int, v [3]float64) (Graph, Features) {
	f, d := frameAlong(vecOf(v).unit()), fullBlock(t, lMax, lMax, along(v))
	var positions [][3]float64
	for _, p := range g.Positions {
		q := vec{}.plus(p[0], f.x).plus(p[1], f.y).plus(p[2], f.z)
		positions = append(positions, [3]float64{q.x, q.y, q.z})
	}
	cos, sin := regrouped(atoms.Data, lMax, lMax)
	rows := unrotate(t, d, Rotated{len(g.Positions) * atoms.Rows, cos, sin})
	return Graph{positions, g.Edges}, Features{atoms.Rows, rows.Data}
}

func TestTurningTheMoleculeKeepsEachOrdersSize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lMax, mMax, g, atoms := drawMolecule(t)
		invariants := func(x Rotated) []float64 {
			for i, sin := range x.Sin {
				if i%(mMax+1) > 0 {
					x.Cos[i] = x.Cos[i]*x.Cos[i] + sin*sin
				}
			}
			return x.Cos
		}
		want := invariants(rotate(t, fullBlock(t, lMax, mMax, g), atoms))
		g, atoms = turned(t, g, atoms, lMax, g.Positions[3])
		for _, r := range rotations(t, lMax, mMax, g) {
			reference.Close(t, want, invariants(rotate(t, r, atoms)), tolerance, r.path.String())
		}
	})
}

func TestCountedWork(t *testing.T) {
	defer mark.TallyShapes(mark.TallyShapes(true))
	rapid.Check(t, func(t *rapid.T) {
		lMax, mMax, g, atoms := drawMolecule(t)
		s, kept, inBlocks := rowSize(lMax), 0, 0
		for l := range lMax + 1 {
			kept += 2*min(l, mMax) + 1
			inBlocks += (2*min(l, mMax) + 1) * (2*l + 1)
		}
		perRow := map[Path]int{Full: s * s, Slice: s * kept, Analytic: inBlocks, Fused: inBlocks}
		if mMax <= 1 {
			require.LessOrEqual(t, perRow[Analytic], 3*s)
		}
		for _, r := range rotations(t, lMax, mMax, g) {
			mark.TakeShapes()
			rotate(t, r, atoms)
			var mulAdds int
			for _, shape := range mark.TakeShapes() {
				mulAdds += int(shape.FLOPs / 2)
			}
			require.Equal(t, len(g.Edges)*2*atoms.Rows*perRow[r.path], mulAdds, r.path.String())
		}
	})
}
