package wigner

import (
	"fmt"
	"math"
)

// A Graph is atoms and the directed edges between them.
type Graph struct {
	Positions [][3]float64
	Edges     []Edge
}

// An Edge points from atom I to atom J.
type Edge struct{ I, J int }

// A frame is an edge's right-handed axes. Its z is the edge's direction.
type frame struct{ x, y, z vec }

func (g Graph) frames() ([]frame, error) {
	frames := make([]frame, len(g.Edges))
	for e, edge := range g.Edges {
		if min(edge.I, edge.J) < 0 || max(edge.I, edge.J) >= len(g.Positions) {
			return nil, fmt.Errorf("wigner: edge %d joins atoms %d and %d, but there are %d atoms", e, edge.I, edge.J, len(g.Positions))
		}
		v := vecOf(g.Positions[edge.J]).plus(-1, vecOf(g.Positions[edge.I]))
		longest := max(math.Abs(v.x), math.Abs(v.y), math.Abs(v.z))
		if longest == 0 || math.IsInf(longest, 0) || math.IsNaN(longest) {
			return nil, fmt.Errorf("wigner: edge %d from atom %d to atom %d has length %v, so it has no direction", e, edge.I, edge.J, longest)
		}
		// Scaling by a power of two is exact, and keeps the squares in range.
		_, exp := math.Frexp(longest)
		frames[e] = frameAlong(vec{math.Ldexp(v.x, -exp), math.Ldexp(v.y, -exp), math.Ldexp(v.z, -exp)}.unit())
	}
	return frames, nil
}

// frameAlong returns the frame whose z is the unit vector r.
func frameAlong(r vec) frame {
	a := vec{x: 1}
	if math.Abs(r.x) >= 0.9 { // too little of a would be left to normalise
		a = vec{y: 1}
	}
	x := a.plus(-a.dot(r), r).unit()
	return frame{x, r.cross(x), r}
}

// degreeOne returns D¹: the frame's axes as columns, with rows and columns both
// in the order of the harmonics, y, z, x.
func (f frame) degreeOne() [3][3]float64 {
	return [3][3]float64{
		{f.y.y, f.z.y, f.x.y},
		{f.y.z, f.z.z, f.x.z},
		{f.y.x, f.z.x, f.x.x},
	}
}

type vec struct{ x, y, z float64 }

func vecOf(p [3]float64) vec { return vec{p[0], p[1], p[2]} }

// plus returns v + c u.
func (v vec) plus(c float64, u vec) vec { return vec{v.x + c*u.x, v.y + c*u.y, v.z + c*u.z} }
func (v vec) dot(u vec) float64         { return v.x*u.x + v.y*u.y + v.z*u.z }
func (v vec) cross(u vec) vec           { return vec{v.y*u.z - v.z*u.y, v.z*u.x - v.x*u.z, v.x*u.y - v.y*u.x} }

func (v vec) unit() vec {
	length := math.Sqrt(v.dot(v))
	return vec{v.x / length, v.y / length, v.z / length}
}
