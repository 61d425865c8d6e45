package svgd

import (
	"cmp"
	"errors"
	"slices"
)

// A Partition is a snapshot of a cloud, split so that every ordered pair of
// particles is in one leaf, one pair of near leaves or one far entry.
// It is safe for concurrent use.
type Partition struct {
	config Config
	sorted Particles // in slot order
	order  []int32   // the particle in each slot
	leaves []span
	counts Signature

	near     list[pair]
	directed list[pair] // (target, source), sorted by target
	rows     []int32    // leaf l is the target of directed entries rows[l] up to rows[l+1]
	far      list[farEntry]
}

// A farEntry applies a whole node, as one term, to the particle in slot target.
type farEntry struct {
	target int32
	source span
}

// A list is padded to its capacity with valid entries that are not live.
type list[E pair | farEntry] struct {
	entries []E
	live    []bool
}

func padded[E pair | farEntry](entries []E, capacity int, padding E) list[E] {
	l := list[E]{slices.Grow(entries, capacity-len(entries))[:capacity], make([]bool, capacity)}
	for i := range l.entries {
		if l.live[i] = i < len(entries); !l.live[i] {
			l.entries[i] = padding
		}
	}
	return l
}

// NewPartition builds a tree over p and lists its interactions.
// A list may have up to 2²⁶ entries.
func NewPartition(p Particles, config Config) (*Partition, error) {
	config.Policy = cmp.Or(config.Policy, Exact)
	if err := errors.Join(p.check(), config.check()); err != nil {
		return nil, err
	}
	t := newTree(p, config.LeafSize)
	w, err := t.traverse(config.Theta, maxEntries)
	if err != nil {
		return nil, err
	}
	capacity, err := config.Policy.pad(w.counts)
	if err != nil {
		return nil, err
	}

	leaves := t.slots[t.firstLeaf():]
	last := int32(len(leaves) - 1)
	directed, rows := bothWays(w.near, len(leaves))
	return &Partition{
		config:   config,
		sorted:   Particles{p.Dim, toSlots(p.X, t.order, p.Dim)},
		order:    t.order,
		leaves:   leaves,
		counts:   w.counts,
		near:     padded(w.near, capacity.Near, pair{0, 0}),
		directed: padded(directed, capacity.Directed, pair{last, last}),
		rows:     rows,
		far:      padded(w.farEntries(capacity.Far), capacity.Far, farEntry{0, span{0, 1}}),
	}, nil
}

// Counts returns the number of live entries in each list.
func (p *Partition) Counts() Signature { return p.counts }

// Signature returns the capacity of each list.
func (p *Partition) Signature() Signature {
	return Signature{len(p.near.entries), len(p.directed.entries), len(p.far.entries)}
}

// bothWays returns each pair in both directions, sorted by its first leaf,
// and the offset at which each leaf's entries start.
func bothWays(near []pair, leaves int) (directed []pair, rows []int32) {
	rows = make([]int32, leaves+1)
	for _, e := range near {
		rows[e.a+1]++
		rows[e.b+1]++
	}
	for l := range leaves {
		rows[l+1] += rows[l]
	}
	directed = make([]pair, 2*len(near))
	next := slices.Clone(rows)
	for _, e := range near {
		directed[next[e.a]], directed[next[e.b]] = e, pair{e.b, e.a}
		next[e.a]++
		next[e.b]++
	}
	return directed, rows
}

// farEntries expands each direction of each far pair to one entry per target.
func (w *traversal) farEntries(capacity int) []farEntry {
	entries := make([]farEntry, 0, capacity)
	add := func(targets, source span) {
		for slot := targets.lo; slot < targets.hi; slot++ {
			entries = append(entries, farEntry{slot, source})
		}
	}
	for _, e := range w.far {
		add(w.slots[e.a], w.slots[e.b])
		add(w.slots[e.b], w.slots[e.a])
	}
	return entries
}

// toSlots returns rows, which are in particle order, in slot order.
func toSlots(rows []float64, order []int32, dim int) []float64 {
	sorted := make([]float64, 0, len(rows))
	for _, id := range order {
		sorted = append(sorted, row(rows, id, dim)...)
	}
	return sorted
}
