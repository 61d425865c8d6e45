package trace

import (
	"slices"

	"github.com/perfvet/perfvet/internal/lint/production"
)

// An Object is a variable, a collection, or whatever else is made and dropped as one.
type Object struct {
	top    *Place
	born   int
	made   *production.Site // its allocation, if the trace saw that
	zeroed bool             // it was made full of zeros
	in     *Place           // where the trace found it, otherwise
	param  bool             // it is an argument of the root
	makers []*Call          // the calls that made it and returned it, innermost first

	holders   []*Object // the objects in which it was stored
	installed *Point    // where it was last assigned to a field or a package-level variable
	leaked    bool      // code that the trace did not follow may keep it
}

// Makers returns the calls that made o and returned it, innermost first.
func (o *Object) Makers() []*Call { return o.makers }

// BornIn reports whether o came to be within s.
func (o *Object) BornIn(s *Span) bool { return s.holds(o.born) }

// Allocated reports whether the trace saw o being made, as opposed to getting it
// from a call that it did not follow.
func (o *Object) Allocated() bool { return o.made != nil }

// Param reports whether o is itself an argument of the root.
func (o *Object) Param() bool { return o.param }

// Global reports whether o is, or lies in, a package-level variable.
func (o *Object) Global() bool { return o.born < 0 }

// Original returns the struct that o is a copy of, or else o, which may be nil.
func (o *Object) Original() *Object {
	for before := open; o != nil && len(o.top.writes) == 1; {
		w := o.top.writes[0]
		if w.time >= before || w.value == nil || w.value.asOf == nil || w.value.place.parent != nil {
			break
		}
		o, before = w.value.place.Object, w.time
	}
	return o
}

// Within reports whether o is outer or was found in it.
func (o *Object) Within(outer *Object) bool {
	return o == outer || o.in != nil && o.in.Within(outer)
}

// Holds reports whether inner was stored in o.
func (o *Object) Holds(inner *Object) bool { return slices.Contains(inner.holders, o) }

func (o *Object) hold(v *Value) {
	if inner := v.Object(); inner != nil && inner != o && !o.Holds(inner) {
		inner.holders = append(inner.holders, o)
	}
}

// Replaces reports whether o took the place of an earlier one in a field, on
// every way through loop to use.
func (o *Object) Replaces(loop *Span, use Point) bool {
	return !o.leaked && o.installed != nil && loop.Contains(*o.installed) && o.installed.arm.encloses(use.arm)
}

// Outlives reports whether o may still be in use when s has ended.
func (o *Object) Outlives(s *Span) bool { return o.outlives(s, map[*Object]bool{}) }

// Stored reports whether o is put in something that may still be in use when s has ended.
func (o *Object) Stored(s *Span) bool {
	return o != nil && slices.ContainsFunc(o.holders, func(h *Object) bool { return h.Outlives(s) })
}

func (o *Object) outlives(s *Span, seen map[*Object]bool) bool {
	if seen[o] {
		return false
	}
	seen[o] = true
	isStranger := o.made == nil && o.in == nil && len(o.makers) == 0
	return o.leaked || isStranger || !o.BornIn(s) || o.in != nil && o.in.outlives(s, seen) ||
		slices.ContainsFunc(o.holders, func(h *Object) bool { return h.outlives(s, seen) })
}

// age makes what v refers to, and what that holds, as old as born. What is built
// on demand is as old as its owner, from the second use on.
func age(v *Value, born, since int) {
	if v == nil || v.Object() == nil || v.place.born <= max(born, since) {
		return
	}
	v.place.born = born
	for w := range v.place.top.overlapping() {
		age(w.value, born, since)
	}
}
