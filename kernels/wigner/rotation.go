package wigner

import (
	"fmt"
	"slices"

	"github.com/perfvet/perfvet/perftest/mark"
)

// maxValues bounds any one array at 2 GiB.
const maxValues = 1 << 28

// applied is hit once by each rotation or unrotation that takes the path.
var applied = [...]*mark.Mark{
	Full:     mark.New("wigner.full"),
	Slice:    mark.New("wigner.slice"),
	Analytic: mark.New("wigner.analytic"),
	Fused:    mark.New("wigner.fused"),
}

// A Rotation holds the change of frame for each edge of a graph.
// It is safe for concurrent use.
type Rotation struct {
	path       Path
	lMax, mMax int
	atoms      int
	edges      []Edge
	columns    []column
	stride     int       // weights per edge
	weights    []float64 // by edge
}

// A column yields one order of one degree: the dot product of n features with
// n of an edge's weights.
type column struct {
	l, m            int
	feature, weight int // where each starts
	n               int
}

// newRotation returns a rotation whose weights are zero, and the frames to
// compute them from.
func (m *Model) newRotation(g Graph, path Path) (*Rotation, []frame, error) {
	r := &Rotation{path: path, lMax: m.lMax, mMax: m.mMax, atoms: len(g.Positions), edges: slices.Clone(g.Edges)}
	s, limit := rowSize(m.lMax), m.mMax
	if path == Full {
		limit = m.lMax
	}
	for l := range m.lMax + 1 {
		for order := -min(l, limit); order <= min(l, limit); order++ {
			var c column
			switch path {
			case Full, Slice: // the whole of a column, zeros included
				c = column{l, order, 0, len(r.columns) * s, s}
				r.stride += s
			case Analytic: // one degree of the order's weight vector
				c = column{l, order, l * l, (order+m.mMax)*s + l*l, 2*l + 1}
				r.stride = (2*m.mMax + 1) * s
			case Fused: // one degree of a column of the full block
				c = column{l, order, l * l, position(l, order)*s + l*l, 2*l + 1}
				r.stride = s * s
			}
			r.columns = append(r.columns, c)
		}
	}
	if err := r.checkSize(r.stride); err != nil {
		return nil, nil, err
	}
	frames, err := g.frames()
	if err != nil {
		return nil, nil, err
	}
	r.weights = make([]float64, len(frames)*r.stride)
	return r, frames, nil
}

func (r *Rotation) checkSize(perEdge int) error {
	if len(r.edges) > maxValues/perEdge {
		return fmt.Errorf("wigner: %d edges of %d values each exceed the limit of 2 GiB; split the graph", len(r.edges), perEdge)
	}
	return nil
}

func (r *Rotation) buildFull(frames []frame) {
	blocks := make([]float64, blocksSize(r.lMax, r.lMax))
	for e, f := range frames {
		recurseFull(blocks, f, r.lMax)
		assembleFull(r.edgeWeights(e), blocks, r.lMax)
	}
}

func (r *Rotation) buildSlice(frames []frame) {
	blocks := make([]float64, blocksSize(r.lMax, r.mMax))
	for e, f := range frames {
		recurse(blocks, f, r.lMax, r.mMax)
		assemble(r.edgeWeights(e), blocks, r.lMax, r.mMax)
	}
}

func (r *Rotation) buildAnalytic(frames []frame) {
	for e, f := range frames {
		closedForms(r.edgeWeights(e), f, r.lMax, r.mMax)
	}
}

// The full block's stages have functions of their own, so that profiles and
// path checks can tell them from the slice's.

func recurseFull(blocks []float64, f frame, lMax int) { recurse(blocks, f, lMax, lMax) }
func assembleFull(matrix, blocks []float64, lMax int) { assemble(matrix, blocks, lMax, lMax) }

func (r *Rotation) edgeWeights(e int) []float64 { return r.weights[e*r.stride:][:r.stride] }
