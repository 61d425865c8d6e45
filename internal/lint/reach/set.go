package reach

import (
	"go/token"
	"math"
	"slices"

	"github.com/perfvet/perfvet/internal/lint/summary"
)

// A set holds the values that an expression may have. The empty set means that
// none has been seen yet. Sets are never modified.
type set []atom

// An atom is a class of values.
type atom struct {
	class  class
	lo, hi int64 // the bounds of a number, or of the length of the others
	text   string
}

type class uint8

const (
	anything class = iota
	number         // an integer, or a boolean as 0 or 1
	text
	null
	nonNull
)

// maxAtoms is the size past which a set becomes top.
const maxAtoms = 8

var (
	top       = set{{class: anything, hi: math.MaxInt64}}
	something = set{{class: nonNull, hi: math.MaxInt64}}
)

func between(lo, hi int64) set { return set{{class: number, lo: lo, hi: hi}} }

func (s set) isTop() bool { return len(s) == 1 && s[0].class == anything }

func (s set) union(t set) set {
	for _, a := range t {
		switch {
		case s.isTop() || slices.Contains(s, a):
		case a.class == anything || len(s) == maxAtoms:
			return top
		default:
			s = append(slices.Clip(s), a)
		}
	}
	return s
}

// each returns the union of f over the atoms of s.
func (s set) each(f func(atom) set) set {
	var out set
	for _, a := range s {
		out = out.union(f(a))
	}
	return out
}

func constant(n *summary.Node) set {
	switch n.Kind {
	case summary.KindBool, summary.KindInt:
		return between(n.Int, n.Int)
	case summary.KindString:
		return set{{class: text, lo: int64(len(n.ID)), hi: int64(len(n.ID)), text: string(n.ID)}}
	case summary.KindFloat, summary.KindStruct, summary.KindArray:
		return top
	}
	return set{{class: null}}
}

func (s set) outcomes() (o outcomes) {
	for _, a := range s {
		o.yes = o.yes || a.class != number || a.hi != 0
		o.no = o.no || a.class != number || a.lo == 0
	}
	return o
}

func (o outcomes) set() set {
	var s set
	if o.no {
		s = between(0, 0)
	}
	if o.yes {
		s = s.union(between(1, 1))
	}
	return s
}

func (s set) lengths() set { return s.each(func(a atom) set { return between(a.lo, a.hi) }) }

// withLength returns the slices whose length is in s.
func (s set) withLength() set {
	return s.each(func(a atom) set {
		a = a.bounds()
		return set{{class: nonNull, lo: max(a.lo, 0), hi: a.hi}}
	})
}

// bounds returns a as a range of integers.
func (a atom) bounds() atom {
	if a.class != number {
		return atom{class: number, lo: math.MinInt64, hi: math.MaxInt64}
	}
	return a
}

func combine(x, y set, f func(a, b atom) set) set {
	return x.each(func(a atom) set { return y.each(func(b atom) set { return f(a, b) }) })
}

func binary(op token.Token, x, y set) set {
	return combine(x, y, func(a, b atom) set {
		switch op {
		case token.EQL, token.NEQ:
			o := equal(a, b)
			if op == token.NEQ {
				o.yes, o.no = o.no, o.yes
			}
			return o.set()
		case token.LSS, token.GEQ, token.GTR, token.LEQ:
			if a.class != number || b.class != number {
				return top
			}
			if op == token.GTR || op == token.LEQ {
				a, b = b, a
			}
			o := outcomes{yes: a.lo < b.hi, no: a.hi >= b.lo}
			if op == token.GEQ || op == token.LEQ {
				o.yes, o.no = o.no, o.yes
			}
			return o.set()
		}
		if a.class == number && b.class == number && a.lo == a.hi && b.lo == b.hi {
			if n, ok := summary.Arithmetic(op, a.lo, b.lo); ok {
				return between(n, n)
			}
		}
		return top
	})
}

func equal(a, b atom) outcomes {
	switch {
	case a.class == number && b.class == number:
		return outcomes{yes: a.lo <= b.hi && b.lo <= a.hi, no: a.lo != a.hi || a != b}
	case a.class == text && b.class == text, a.class == null && b.class >= null, b.class == null && a.class >= null:
		return outcomes{yes: a == b, no: a != b}
	}
	return outcomes{yes: true, no: true}
}

// extreme returns the built-in min or max of x and y.
func extreme(name summary.ID, x, y set) set {
	return combine(x, y, func(a, b atom) set {
		if a, b = a.bounds(), b.bounds(); name == "min" {
			return between(min(a.lo, b.lo), min(a.hi, b.hi))
		}
		return between(max(a.lo, b.lo), max(a.hi, b.hi))
	})
}
