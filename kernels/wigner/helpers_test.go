package wigner

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/testutil/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

const tolerance = 1e-12

// newModel returns a model with the switch for path on, if it has one.
func newModel(t require.TestingT, lMax, mMax int, path Path) *Model {
	m, err := New(lMax, mMax)
	require.NoError(t, err)
	require.NoError(t, m.SetAnalytic(path == Analytic))
	require.NoError(t, m.SetFused(path == Fused))
	return m
}

// rotations returns the full block, and then each other path that the degrees allow.
func rotations(t require.TestingT, lMax, mMax int, g Graph) []*Rotation {
	all := []*Rotation{fullBlock(t, lMax, mMax, g)}
	for _, path := range []Path{Slice, Analytic, Fused} {
		if path != Analytic || mMax <= 1 {
			all = append(all, build(t, newModel(t, lMax, mMax, path), g))
		}
	}
	return all
}

// fullBlock takes the full path even where a model would not.
func fullBlock(t require.TestingT, lMax, mMax int, g Graph) *Rotation {
	r, frames, err := newModel(t, lMax, mMax, Full).newRotation(g, Full)
	require.NoError(t, err)
	r.buildFull(frames)
	return r
}

func build(t require.TestingT, m *Model, g Graph) *Rotation {
	r, err := m.Build(g, Forces)
	require.NoError(t, err)
	return r
}

func rotate(t require.TestingT, r *Rotation, atoms Features) Rotated {
	out, err := r.Rotate(atoms)
	require.NoError(t, err)
	return out
}

func unrotate(t require.TestingT, r *Rotation, in Rotated) Features {
	out, err := r.Unrotate(in)
	require.NoError(t, err)
	return out
}

// along returns a graph of one edge.
func along(v [3]float64) Graph { return Graph{[][3]float64{{}, v}, []Edge{{0, 1}}} }

// molecule returns random atoms, random edges among them, and their features.
func molecule(seed uint64, atoms, edges, rows, lMax int) (Graph, Features) {
	r := rand.New(rand.NewPCG(seed, 0))
	var g Graph
	for range atoms {
		g.Positions = append(g.Positions, [3]float64{r.NormFloat64(), r.NormFloat64(), r.NormFloat64()})
	}
	for range edges {
		i := r.IntN(atoms)
		g.Edges = append(g.Edges, Edge{i, (i + 1 + r.IntN(atoms-1)) % atoms})
	}
	f := Features{rows, make([]float64, atoms*rows*rowSize(lMax))}
	for i := range f.Data {
		f.Data[i] = r.NormFloat64()
	}
	return g, f
}

// directions has the six axes and both sides of the frame's switch.
var directions = [][3]float64{
	{1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1},
	withX(0.9 - 1e-9), withX(0.9 + 1e-9), withX(-0.9 + 1e-9), withX(-0.9 - 1e-9),
}

func withX(x float64) [3]float64 {
	rest := math.Sqrt(1 - x*x)
	return [3]float64{x, 0.6 * rest, 0.8 * rest}
}

// drawMolecule returns degrees, and a molecule whose first edge has one of the directions.
func drawMolecule(t *rapid.T) (lMax, mMax int, g Graph, f Features) {
	lMax = rapid.IntRange(0, maxDegree).Draw(t, "l_max")
	mMax = rapid.IntRange(0, lMax).Draw(t, "m_max")
	g, f = molecule(rapid.Uint64().Draw(t, "seed"), 4, rapid.IntRange(1, 4).Draw(t, "edges"), rapid.IntRange(1, 3).Draw(t, "rows"), lMax)
	g.Positions[0], g.Positions[1], g.Edges[0] = [3]float64{}, rapid.SampledFrom(directions).Draw(t, "direction"), Edge{0, 1}
	return lMax, mMax, g, f
}

// entry returns row m and column n of Dˡ for edge e of a full block.
func entry(r *Rotation, e, l, m, n int) float64 {
	return r.edgeWeights(e)[position(l, n)*rowSize(r.lMax)+position(l, m)]
}

// harmonics returns Y along f.
func harmonics(f frame, lMax int) []float64 {
	y := make([]float64, rowSize(lMax))
	closedForms(y, f, lMax, 0)
	for l := range lMax + 1 {
		for m := -l; m <= l; m++ {
			y[position(l, m)] *= onAxis(l)
		}
	}
	return y
}

// onAxis returns Y of degree l and order 0 along z.
func onAxis(l int) float64 { return math.Sqrt(float64(2*l+1) / (4 * math.Pi)) }

// regrouped returns rows of S values in the layout of Cos and Sin.
func regrouped(rows []float64, lMax, mMax int) (cos, sin []float64) {
	for ; len(rows) > 0; rows = rows[rowSize(lMax):] {
		for l := range lMax + 1 {
			for m := range mMax + 1 {
				var c, s float64
				if m <= l {
					c = rows[position(l, m)]
				}
				if 0 < m && m <= l {
					s = rows[position(l, -m)]
				}
				cos, sin = append(cos, c), append(sin, s)
			}
		}
	}
	return cos, sin
}
