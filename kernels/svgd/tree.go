package svgd

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
)

const (
	radiusMargin  = 1.2  // a node's radius over its box's half-diagonal
	minHalfExtent = 1e-6 // gives a single point a radius
)

// A span is the run of slots from lo up to hi.
type span struct{ lo, hi int32 }

func (s span) len() int { return int(s.hi - s.lo) }

// A tree is a complete binary k-d tree. Node v has children 2v+1 and 2v+2,
// so the leaves come last.
type tree struct {
	dim    int
	order  []int32 // the particle in each slot
	slots  []span  // by node
	centre []float64
	radius []float64
}

// leafCount returns the least power of two that keeps leaves to the given size,
// or else the greatest that leaves none empty.
func leafCount(n, leafSize int) int {
	return 1 << min(bits.Len(uint((n-1)/leafSize)), bits.Len(uint(n))-1)
}

func newTree(p Particles, leafSize int) *tree {
	n := p.len()
	nodes := 2*leafCount(n, leafSize) - 1
	t := &tree{
		dim:    p.Dim,
		order:  make([]int32, n),
		slots:  make([]span, nodes),
		centre: make([]float64, nodes*p.Dim),
		radius: make([]float64, nodes),
	}
	for i := range t.order {
		t.order[i] = int32(i)
	}
	t.slots[0] = span{0, int32(n)}
	scratch := make([]sortKey, n)
	for v := range int32(nodes) {
		s := t.slots[v]
		axis := t.bound(v, p)
		if !t.isLeaf(v) {
			sortAlong(t.order[s.lo:s.hi], p, axis, scratch)
			mid := s.hi - int32(s.len()/2)
			t.slots[2*v+1], t.slots[2*v+2] = span{s.lo, mid}, span{mid, s.hi}
		}
	}
	return t
}

func (t *tree) firstLeaf() int32    { return int32(len(t.slots) / 2) }
func (t *tree) isLeaf(v int32) bool { return v >= t.firstLeaf() }

// bound sets the centre and radius of node v, and returns its widest axis.
func (t *tree) bound(v int32, p Particles) (widest int) {
	var width, squares float64
	for a := range p.Dim {
		lo, hi := math.Inf(1), math.Inf(-1)
		for _, id := range t.order[t.slots[v].lo:t.slots[v].hi] {
			x := p.X[int(id)*p.Dim+a]
			lo, hi = min(lo, x), max(hi, x)
		}
		if hi-lo > width {
			widest, width = a, hi-lo
		}
		row(t.centre, v, p.Dim)[a] = (lo + hi) / 2
		half := max((hi-lo)/2, minHalfExtent)
		squares += float64(half * half) // never fused, as in squaredDistance
	}
	t.radius[v] = radiusMargin * math.Sqrt(squares)
	return widest
}

type sortKey struct {
	x       float64
	was, id int32
}

// sortAlong stably sorts ids by one coordinate. Breaking ties by position
// lets it use the unstable sort, which is the faster.
func sortAlong(ids []int32, p Particles, axis int, scratch []sortKey) {
	keys := scratch[:len(ids)]
	for i, id := range ids {
		keys[i] = sortKey{p.X[int(id)*p.Dim+axis], int32(i), id}
	}
	slices.SortFunc(keys, func(a, b sortKey) int {
		if a.x != b.x {
			return cmp.Compare(a.x, b.x)
		}
		return cmp.Compare(a.was, b.was)
	})
	for i, key := range keys {
		ids[i] = key.id
	}
}

// A pair holds two nodes, or two leaves numbered from 0.
type pair struct{ a, b int32 }

// A traversal sorts all pairs of nodes into near and far.
type traversal struct {
	*tree
	theta  float64
	limit  int    // on the length of each list
	near   []pair // of leaves
	far    []pair // of nodes
	counts Signature
}

// traverse gives up as soon as a list would have more than limit entries.
func (t *tree) traverse(theta float64, limit int) (*traversal, error) {
	w := &traversal{tree: t, theta: theta, limit: limit}
	w.visit(0, 0)
	if w.overLimit() {
		return nil, fmt.Errorf("svgd: a list has more than %d entries; use larger leaves or fewer particles", limit)
	}
	return w, nil
}

func (w *traversal) overLimit() bool { return max(w.counts.Directed, w.counts.Far) > w.limit }

func (w *traversal) visit(a, b int32) {
	a, b = min(a, b), max(a, b)
	switch {
	case w.overLimit():
	case a == b:
		if !w.isLeaf(a) {
			w.visit(2*a+1, 2*a+1)
			w.visit(2*a+1, 2*a+2)
			w.visit(2*a+2, 2*a+2)
		}
	case w.areFar(a, b):
		w.far = append(w.far, pair{a, b})
		w.counts.Far += w.slots[a].len() + w.slots[b].len()
	case w.isLeaf(a): // and so is b, which comes later
		w.near = append(w.near, pair{a - w.firstLeaf(), b - w.firstLeaf()})
		w.counts.Near++
		w.counts.Directed += 2
	case w.isLeaf(b) || w.radius[a] >= w.radius[b]:
		w.visit(2*a+1, b)
		w.visit(2*a+2, b)
	default:
		w.visit(a, 2*b+1)
		w.visit(a, 2*b+2)
	}
}

func (w *traversal) areFar(a, b int32) bool {
	d2 := squaredDistance(row(w.centre, a, w.dim), row(w.centre, b, w.dim))
	reach := w.radius[a] + w.radius[b]
	return d2 > 0 && reach*reach <= w.theta*w.theta*d2
}
