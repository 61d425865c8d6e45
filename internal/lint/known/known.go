// Package known works out what is known about a value from the constants that
// go into it: its range, its text, its length, and whether it is nil.
package known

import (
	"go/token"
	"math"
	"slices"
	"strconv"

	"github.com/perfvet/perfvet/internal/lint/facts"
)

// A Set holds the values that an expression may have. The empty Set means that
// none has been seen yet. Sets are never modified.
type Set []atom

// An atom is a class of values.
type atom struct {
	class  class
	lo, hi int64 // the bounds of a number, or of the length of the others
	text   facts.ID
}

type class uint8

const (
	anything class = iota
	number         // an integer, or a boolean as 0 or 1
	text
	null
	nonNull
)

// maxAtoms is the size past which a Set becomes Anything.
const maxAtoms = 8

// The sets that say least.
var (
	Anything = Set{{class: anything, hi: math.MaxInt64}}
	NonNil   = Set{{class: nonNull, hi: math.MaxInt64}}
)

// Between returns the integers from lo to hi.
func Between(lo, hi int64) Set { return Set{{class: number, lo: lo, hi: hi}} }

// Bool returns the Set of one truth value.
func Bool(b bool) Set { return either(b, !b) }

func either(yes, no bool) (s Set) {
	if no {
		s = Between(0, 0)
	}
	if yes {
		s = s.Union(Between(1, 1))
	}
	return s
}

// Zero returns the Set of the zero value of a kind.
func Zero(kind facts.Kind) Set { return constant(&facts.Instr{Kind: kind}) }

func constant(in *facts.Instr) Set {
	switch in.Kind {
	case facts.Bool, facts.Int:
		return Between(in.Int, in.Int)
	case facts.String:
		return Set{{class: text, lo: in.Int, hi: in.Int, text: in.Name}}
	case facts.Float, facts.Struct, facts.Other:
		return Anything
	}
	return Set{{class: null}}
}

// IsAnything reports whether nothing is known.
func (s Set) IsAnything() bool { return len(s) == 1 && s[0].class == anything }

// IsExact reports whether s is one number, one text, or nil.
func (s Set) IsExact() bool {
	return len(s) == 1 && s[0].lo == s[0].hi && s[0].class != anything && s[0].class != nonNull
}

// IsZero reports whether s is only 0, false, "" or nil.
func (s Set) IsZero() bool { return s.IsExact() && s[0].lo == 0 }

// Int returns the one number in s.
func (s Set) Int() (n int64, ok bool) {
	if !s.IsExact() || s[0].class != number {
		return 0, false
	}
	return s[0].lo, true
}

// Text returns the one text in s.
func (s Set) Text() (string, bool) {
	if !s.IsExact() || s[0].class != text {
		return "", false
	}
	return string(s[0].text), true
}

// May reports whether a condition with the values s may have the given outcome.
func (s Set) May(outcome bool) bool {
	return slices.ContainsFunc(s, func(a atom) bool { return a.class != number || outcome && a.hi != 0 || !outcome && a.lo == 0 })
}

// Decides reports whether a condition with the values s has one outcome, and which.
func (s Set) Decides() (outcome, ok bool) { return s.May(true), s.May(true) != s.May(false) }

// MayEqual reports whether s and t may have a value in common.
func (s Set) MayEqual(t Set) bool { return binary(token.EQL, s, t).May(true) }

// Union returns the values that are in s or t.
func (s Set) Union(t Set) Set {
	if len(s) == 0 {
		return t
	}
	for _, a := range t {
		switch {
		case s.IsAnything() || slices.Contains(s, a):
		case a.class == anything || len(s) == maxAtoms:
			return Anything
		default:
			s = append(slices.Clip(s), a)
		}
	}
	return s
}

// each returns the union of f over the atoms of s.
func (s Set) each(f func(atom) Set) (out Set) {
	for _, a := range s {
		out = out.Union(f(a))
	}
	return out
}

// Lengths returns the lengths of the slices or strings in s.
func (s Set) Lengths() Set { return s.each(func(a atom) Set { return Between(a.lo, a.hi) }) }

// Slices returns the slices whose length is in s.
func (s Set) Slices() Set {
	return s.each(func(a atom) Set {
		a = a.bounds()
		return Set{{class: nonNull, lo: max(a.lo, 0), hi: a.hi}}
	})
}

// Chunks returns the pieces of a slice that is cut up by a size in s.
func (s Set) Chunks() Set {
	return s.each(func(a atom) Set { return Between(1, a.bounds().hi) }).Slices()
}

// bounds returns a as a range of integers.
func (a atom) bounds() atom {
	if a.class != number {
		return atom{class: number, lo: math.MinInt64, hi: math.MaxInt64}
	}
	return a
}

// String returns the one number or text in s as Go would write it, or else "...".
func (s Set) String() string {
	if n, ok := s.Int(); ok {
		return strconv.FormatInt(n, 10)
	}
	if text, ok := s.Text(); ok {
		return strconv.Quote(text)
	}
	return "..."
}
