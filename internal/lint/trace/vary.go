package trace

import (
	"go/token"
	"slices"

	"github.com/perfvet/perfvet/internal/lint/summary"
)

// A search walks back through what a value was computed from, within one loop.
type search struct {
	loop    *Scope
	cycling bool
	seen    map[visit]bool
}

// A visit is a value, or only its length.
type visit struct {
	value *Value
	shape bool
}

func newSearch(loop *Scope, cycling bool) *search {
	return &search{loop, cycling, map[visit]bool{}}
}

func (s *search) skips(v *Value, shape bool) bool {
	if v == nil || v.at < s.loop.start || s.seen[visit{v, shape}] {
		return true
	}
	s.seen[visit{v, shape}] = true
	return false
}

// carried returns the writes by which one iteration decides what the next loads as v.
func (s *search) carried(v *Value) []*write {
	c := v.loaded.cell
	if s.loop.holds(c.born) {
		return nil
	}
	isElems := c.owner != nil && c.owner.elems == c
	return slices.DeleteFunc(slices.Clone(c.writes), func(w *write) bool {
		fills := w.fills && !slices.Contains(w.within, s.loop.Node)
		return w.at < v.at || !s.loop.holds(w.at) || fills || w.kind != assigns && !isElems
	})
}

// isDisturbed reports whether the loaded value v is a constant that the loop goes
// on to replace in a way that carried leaves out.
func (s *search) isDisturbed(v *Value) bool {
	c := v.loaded.cell
	written := slices.ContainsFunc(c.writes, func(w *write) bool { return s.loop.holds(w.at) && w.kind == assigns })
	return v.known && v.soft && !s.loop.holds(c.born) && (written || c.owner.touched(s.loop.holds))
}

// Varies reports whether v may differ from one iteration of loop to the next.
func (v *Value) Varies(loop *Scope) bool { return newSearch(loop, false).varies(v, false) }

func (s *search) varies(v *Value, shape bool) bool {
	switch {
	case s.skips(v, shape):
		return false
	case v.loaded != nil:
		return len(s.carried(v)) > 0 || s.isDisturbed(v) || s.varies(v.loaded.stored, shape) || s.varies(v.loaded.base, false)
	case v.step == s.loop, v.origin >= volatile:
		return true
	case shape && v.length != nil:
		return s.varies(v.length, false)
	case v.origin == cycled && s.cycling:
		return s.varies(v.deps[0], false) || s.varies(v.deps[2], false)
	}
	return slices.ContainsFunc(v.deps, func(dep *Value) bool { return s.varies(dep, v.origin == measured && len(v.deps) == 1) })
}

// Changes reports whether the code shows that v keeps taking new values in loop:
// it counts, accumulates, reads the clock, or is the length of a record of input.
// A value that is picked from a collection, cut from input, or rounded, may well repeat.
func (v *Value) Changes(loop *Scope) bool {
	return v.isNewPointer(loop) || newSearch(loop, false).changes(v, false)
}

func (v *Value) isNewPointer(loop *Scope) bool {
	return v.kind == summary.KindPointer && v.obj != nil && v.obj.made != nil && v.obj.BornIn(loop)
}

func (s *search) changes(v *Value, shape bool) bool {
	switch {
	case s.skips(v, shape):
		return false
	case v.loaded != nil:
		return slices.ContainsFunc(s.carried(v), func(w *write) bool { return s.accumulates(w.value, v, shape) }) || s.changes(v.loaded.stored, shape)
	case shape && v.length != nil:
		return s.changes(v.length, false)
	case v.origin == picked, v.origin == cycled:
		return shape && len(v.deps) > 2 && s.changes(v.deps[2], true)
	case v.origin == coarse, v.origin == sliced && !shape:
		return false
	case v.origin == streamed:
		return shape
	case v.step == s.loop, v.origin == fresh:
		return true
	case v.origin == volatile:
		// A call that was not followed may do anything with its arguments, but
		// a reading of the clock stays one.
		return v.maker != nil && v.maker.ID.Package() == "time" && v.maker.ID.Name() != "Truncate" && s.changes(v.deps[0], false)
	}
	return slices.ContainsFunc(v.deps, func(dep *Value) bool { return s.changes(dep, shape || v.origin == measured) })
}

// accumulates reports whether storing next, which may be nil, where the loop loads v keeps v
// changing. A cursor into input does not count, since the pieces of input may repeat.
func (s *search) accumulates(next, v *Value, shape bool) bool {
	switch c := v.loaded.cell; {
	case next == nil || next.origin == coarse || s.isReset(c):
		return false
	case v.kind == summary.KindSlice:
		grows := next.length != nil && next.length.op == token.ADD
		return (shape || grows) && newSearch(s.loop, false).resizes(next, c, false)
	default:
		return (v.kind != summary.KindString || next.op == token.ADD) && next.reads(c)
	}
}

// resizes reports whether the length of v differs from that of the slice in c:
// by a step, or as its elements decide. It need not if it is merely derived from it.
func (s *search) resizes(v *Value, c *cell, stepped bool) bool {
	switch {
	case s.skips(v, stepped), v.origin == coarse, v.origin >= volatile:
		return false
	case v.loaded != nil && v.loaded.cell == c:
		return stepped
	case v.loaded != nil:
		return s.resizes(v.loaded.stored, c, stepped) || v.loaded.base != nil && v.loaded.base.origin == picked && s.resizes(v.loaded.base, c, stepped)
	case v.origin == picked, v.origin == resized:
		return s.resizes(v.deps[0], c, true)
	case v.length != nil:
		return s.resizes(v.length, c, stepped)
	}
	stepped = stepped || v.op == token.ADD || v.op == token.SUB
	return slices.ContainsFunc(v.deps, func(dep *Value) bool { return s.resizes(dep, c, stepped) })
}

// isReset reports whether the loop also starts c afresh, as it does a batch that is full.
func (s *search) isReset(c *cell) bool {
	return slices.ContainsFunc(c.writes, func(w *write) bool {
		v := w.value
		return s.loop.holds(w.at) && w.kind == assigns && (v.known && !v.soft || v.length != nil && v.length.isZero() && !v.length.soft)
	})
}

// reads reports whether v is computed in a few steps from what c held.
func (v *Value) reads(c *cell) bool { return v.readsWithin(c, 4) }

func (v *Value) readsWithin(c *cell, steps int) bool {
	switch {
	case steps == 0 || v.origin >= volatile:
		return false
	case v.loaded != nil:
		return v.loaded.cell == c || v.loaded.stored.readsWithin(c, steps-1)
	}
	return slices.ContainsFunc(v.deps, func(dep *Value) bool { return dep.readsWithin(c, steps-1) })
}

// same reports whether v and other are surely equal.
func (v *Value) same(other *Value) bool {
	for v.loaded != nil {
		v = v.loaded.stored
	}
	for other.loaded != nil {
		other = other.loaded.stored
	}
	if v.known && other.known {
		return v.num == other.num && v.text == other.text
	}
	alike := v.origin == other.origin && v.op == other.op && (v.origin == measured || v.op != 0)
	return v == other || v.at == other.at && v.obj == other.obj || v.obj != nil && v.obj.proto != nil && v.obj.proto == other.obj ||
		alike && slices.EqualFunc(v.deps, other.deps, (*Value).same)
}

// From reports whether v is computed from a result of c.
func (v *Value) From(c *Call) bool { return v.from(c, map[*Value]bool{}) }

func (v *Value) from(c *Call, seen map[*Value]bool) bool {
	if v == nil || seen[v] || v.at < c.start {
		return false
	}
	seen[v] = true
	if v.loaded != nil && (v.loaded.stored.from(c, seen) || v.loaded.base.from(c, seen)) {
		return true
	}
	return v.maker == c || slices.ContainsFunc(v.deps, func(dep *Value) bool { return dep.from(c, seen) })
}
