package guard

import (
	"slices"

	"github.com/perfvet/perfvet/internal/lint/summary"
)

// A body answers questions about the variables of one function, without regard
// to the order of its statements.
type body struct{ fn *summary.Func }

func contains(n *summary.Node, match func(*summary.Node) bool) bool {
	for k := range n.All() {
		if match(k) {
			return true
		}
	}
	return false
}

// strip returns n without what leaves it the same object.
func strip(n *summary.Node) *summary.Node {
	for slices.Contains([]summary.Op{summary.Addr, summary.Deref, summary.Copy, summary.Convert, summary.Box}, n.Op) {
		n = n.Kids[0]
	}
	return n
}

func isZero(n *summary.Node) bool {
	return n.Op == summary.Zero || n.Op == summary.Const && n.Int == 0 && (n.Kind != summary.KindString || n.ID == "")
}

// isState reports whether n is a field or a package's variable.
func isState(n *summary.Node) bool { return n.Op == summary.Select || n.Op == summary.Global }

// same reports whether a and b are the same variable, or the same field of
// any object.
func same(a, b *summary.Node) bool {
	return a.Op == b.Op && (isState(a) && a.ID == b.ID || a.Op == summary.Local && a.Int == b.Int)
}

func (b body) isParam(n *summary.Node) bool {
	return n.Op == summary.Local && n.Int < int64(b.fn.Params)
}

// assigned returns what n itself gives to place, or nil. A range variable is
// given its Range.
func assigned(n, place *summary.Node) *summary.Node {
	switch n.Op {
	case summary.Assign:
		places, values := n.Kids[:n.Int], n.Kids[n.Int:]
		if i := slices.IndexFunc(places, func(p *summary.Node) bool { return same(strip(p), place) }); i >= 0 && len(values) > 0 {
			return values[min(i, len(values)-1)]
		}
	case summary.Range:
		if same(n.Kids[2], place) || same(n.Kids[3], place) {
			return &summary.Node{Op: summary.Range, Kids: n.Kids[:1]}
		}
	}
	return nil
}

// values returns all that the function assigns to place.
func (b body) values(place *summary.Node) (values []*summary.Node) {
	for n := range b.fn.Body.All() {
		if v := assigned(n, place); v != nil {
			values = append(values, v)
		}
	}
	return values
}

// assigns reports whether the function assigns to place.
func (b body) assigns(place *summary.Node) bool { return len(b.values(place)) > 0 }

// stores reports whether the function assigns to an element of holder, or to a
// field of one.
func (b body) stores(holder *summary.Node) bool {
	return contains(b.fn.Body, func(n *summary.Node) bool {
		return n.Op == summary.Assign && slices.ContainsFunc(n.Kids[:n.Int], func(place *summary.Node) bool {
			if place.Op == summary.Select {
				place = b.resolve(place.Kids[0])
			}
			return place.Op == summary.Elem && same(b.resolve(place.Kids[0]), holder)
		})
	})
}

// resolve follows a local variable to the value that it is first given, if
// that is a field, a variable, an element or a length.
func (b body) resolve(n *summary.Node) *summary.Node {
	n = strip(n)
	for range maxDepth {
		if n.Op != summary.Local || b.isParam(n) {
			break
		}
		values := b.values(n)
		if len(values) == 0 {
			break
		}
		v := strip(values[0])
		if !isState(v) && v.Op != summary.Local && v.Op != summary.Elem && (v.Op != summary.Builtin || v.ID != "len") {
			break
		}
		n = v
	}
	return n
}

// root returns the variable or value that n is a part of.
func (b body) root(n *summary.Node) *summary.Node {
	n = b.resolve(n)
	for i := 0; i < 2*maxDepth && (n.Op == summary.Select || n.Op == summary.Elem); i++ {
		n = b.resolve(n.Kids[0])
	}
	return n
}

// mentions reports whether e, or anything that its variables are given, has a
// part that matches.
func (b body) mentions(e *summary.Node, match func(*summary.Node) bool) bool {
	seen := map[int64]bool{}
	var visit func(*summary.Node) bool
	visit = func(e *summary.Node) bool {
		return contains(e, func(n *summary.Node) bool {
			if match(n) {
				return true
			}
			if n.Op != summary.Local || seen[n.Int] {
				return false
			}
			seen[n.Int] = true
			return slices.ContainsFunc(b.values(n), visit)
		})
	}
	return visit(e)
}

// params returns the slots of the parameters that e is computed from, those of
// function literals included.
func (b body) params(e *summary.Node) (slots []int) {
	b.mentions(e, func(n *summary.Node) bool {
		if n.Op == summary.Local && (b.isParam(n) || !b.assigns(n)) && !slices.Contains(slots, int(n.Int)) {
			slots = append(slots, int(n.Int))
		}
		return false
	})
	return slots
}

// repeats reports whether what lies in n may run many times for one run of n.
func repeats(n *summary.Node) bool {
	return n.Op == summary.For || n.Op == summary.Range || n.Op == summary.Closure
}

// repeater returns the innermost loop or function literal round target, or nil.
func (b body) repeater(target *summary.Node) (innermost *summary.Node) {
	for n := range b.fn.Body.All() {
		if repeats(n) && contains(n.Kids[1], func(k *summary.Node) bool { return k == target }) {
			innermost = n
		}
	}
	return innermost
}
