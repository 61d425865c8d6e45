package svgd

import (
	"encoding/binary"
	"math"
)

// A shape is all that a compiled update holds constant.
type shape struct {
	n, dim, leafCount int
	capacity          Signature
	accumulation      Accumulation
}

func shapeOf(p *Partition) shape {
	return shape{len(p.order), p.sorted.Dim, len(p.leaves), p.Signature(), p.config.Accumulation}
}

const (
	floatSize = 8
	indexSize = 4
)

// A layout gives the address of each array in a compiled update's memory.
//
// Floats are stored an axis at a time, so that one load fetches two particles.
// Each axis has N+1 values: prefix sums need the last, and elsewhere it is a
// zero for the second lane to read.
type layout struct {
	shape
	x, scores, xSums, scoreSums, phi []int // by axis
	starts, rows                     int   // by leaf, and one more
	near, directed, far              listLayout
	size                             int
}

// A listLayout has an array of indices for each field of a list's entries, and
// the live mask as an array of bytes.
type listLayout struct {
	fields []int
	live   int
}

func newLayout(s shape) *layout {
	l := &layout{shape: s}
	array := func(size int) int {
		at := l.size
		l.size += (size + 15) &^ 15
		return at
	}
	arrays := func(count, size int) []int {
		at := make([]int, count)
		for i := range at {
			at[i] = array(size)
		}
		return at
	}
	floats := func() []int { return arrays(s.dim, (s.n+1)*floatSize) }
	entries := func(fields, capacity int) listLayout {
		return listLayout{arrays(fields, capacity*indexSize), array(capacity)}
	}
	l.x, l.scores, l.xSums, l.scoreSums, l.phi = floats(), floats(), floats(), floats(), floats()
	l.starts, l.rows = array((s.leafCount+1)*indexSize), array((s.leafCount+1)*indexSize)
	l.near, l.directed, l.far = entries(2, s.capacity.Near), entries(2, s.capacity.Directed), entries(3, s.capacity.Far)
	return l
}

// store writes an update's inputs, and zeroes its sums.
func (l *layout) store(memory []byte, p *Partition, scores []float64) {
	clear(memory[:l.starts])
	scores = toSlots(scores, p.order, l.dim)
	storeAxes(memory, l.x, p.sorted.X)
	storeAxes(memory, l.scores, scores)
	storeAxes(memory, l.xSums, prefixSums(p.sorted.X, l.dim))
	storeAxes(memory, l.scoreSums, prefixSums(scores, l.dim))

	for i, leaf := range p.leaves {
		storeIndex(memory, l.starts, i, leaf.lo)
	}
	storeIndex(memory, l.starts, l.leafCount, int32(l.n))
	for i, offset := range p.rows {
		storeIndex(memory, l.rows, i, offset)
	}
	for i, e := range p.near.entries {
		l.near.store(memory, i, p.near.live[i], e.a, e.b)
	}
	for i, e := range p.directed.entries {
		l.directed.store(memory, i, p.directed.live[i], e.a, e.b)
	}
	for i, e := range p.far.entries {
		l.far.store(memory, i, p.far.live[i], e.target, e.source.lo, e.source.hi)
	}
}

// loadSums returns the sums that an update left, in slot order.
func (l *layout) loadSums(memory []byte) []float64 {
	sums := make([]float64, l.n*l.dim)
	for a, at := range l.phi {
		for slot := range l.n {
			sums[slot*l.dim+a] = math.Float64frombits(binary.LittleEndian.Uint64(memory[at+slot*floatSize:]))
		}
	}
	return sums
}

func (l *listLayout) store(memory []byte, i int, live bool, fields ...int32) {
	for f, v := range fields {
		storeIndex(memory, l.fields[f], i, v)
	}
	memory[l.live+i] = 0
	if live {
		memory[l.live+i] = 1
	}
}

func storeIndex(memory []byte, array, i int, v int32) {
	binary.LittleEndian.PutUint32(memory[array+i*indexSize:], uint32(v))
}

func storeAxes(memory []byte, axes []int, rows []float64) {
	for a, at := range axes {
		for slot := range len(rows) / len(axes) {
			binary.LittleEndian.PutUint64(memory[at+slot*floatSize:], math.Float64bits(rows[slot*len(axes)+a]))
		}
	}
}
