package rehearse

import (
	"fmt"
	"hash/maphash"
)

// A fingerprint sums up the memory that a value reaches.
type fingerprint struct {
	ordered, unordered uint64
	size               int  // in values, with a string or a standard buffer counted by its length
	buffered           int  // bytes in standard buffers
	partial            bool // some of it is unknown
}

func (p fingerprint) compare(after fingerprint) Change {
	switch {
	case p == after && p.partial:
		return Unobserved
	case p == after:
		return Unchanged
	case p.unordered == after.unordered:
		return Reordered
	}
	return Rewritten
}

var seed = maphash.MakeSeed()

func (m *machine) fingerprints(values []value) []fingerprint {
	prints := make([]fingerprint, len(values))
	for i, v := range values {
		prints[i] = m.fingerprint(v)
	}
	return prints
}

func (m *machine) fingerprint(root value) fingerprint {
	var p fingerprint
	start := m.steps
	seen := map[value]bool{}
	count := 0
	var visit func(v value)
	visitAll := func(values []value) {
		for _, v := range values {
			visit(v)
		}
	}
	visit = func(v value) {
		if count++; count%bulk == 0 {
			m.spend(1)
		}
		switch v := v.(type) {
		case unknown:
			p.partial = true
		case tuple:
			visitAll(v)
		case []value:
			// A slice can hold itself, with no pointer between.
			if key := [2]value{firstCell(v), len(v)}; !seen[key] {
				seen[key] = true
				visitAll(v)
			}
		case aggregate:
			visitAll(v)
		case boxed:
			visit(v.val)
		case *value:
			if v != nil && !seen[v] {
				seen[v] = true
				visitAll([]value{*v, m.hidden[v]})
			}
		case *table:
			if v != nil && !seen[v] {
				seen[v] = true
				for _, s := range v.live() {
					visitAll([]value{s.key, s.val})
				}
			}
		case native:
			if sized, ok := v.Interface().(interface{ Len() int }); ok {
				p.size, p.buffered = p.size+sized.Len(), p.buffered+sized.Len()
			}
			visit(state(v))
		case bool, int64, float64, string:
			if s, ok := v.(string); ok {
				p.size += len(s)
			}
			h := maphash.Comparable[value](seed, v)
			p.ordered, p.unordered = p.ordered*31+h, p.unordered+h
		}
	}
	visit(root)
	p.size += count
	if !m.bench.stopped {
		m.untimed += m.steps - start
	}
	return p
}

func firstCell(s []value) *value {
	if len(s) == 0 {
		return nil
	}
	return &s[0]
}

// state returns what can be seen of a native that changes as it is used.
func state(n native) value {
	switch x := n.Interface().(type) {
	case interface{ Len() int }:
		return int64(x.Len())
	case error:
		return nil
	case fmt.Stringer:
		return x.String()
	}
	return unknown{}
}
