// Package effect says what a function does with its inputs, and roughly what it costs.
//
// The facts are plain data, computed from go/ssa one function at a time out of
// the facts of its callees. A function whose source is not in view is known
// from a table of standard functions, or else by its signature.
//
// A function's inputs are its receiver, its parameters and then its free
// variables. Its usual path is the code that every call runs unless it fails, or
// is given next to nothing to work on.
package effect

import (
	"go/token"
	"slices"
)

// A Func holds the facts about one function.
type Func struct {
	Uses   []Use
	Work   []Term  // the cost of the usual path, as a sum
	Steps  int     // the most instructions that a call runs, if that is only a few; else 0
	Guards []Guard // the early ways out
	Inline *Inline // set if the compiler can inline it and then remove its work
	Lazy   bool    // it only returns a function, such as an iterator
}

// A Place is memory that a function reaches through an input.
type Place struct {
	Input int    // or Elsewhere
	Field string // the last field on the way, if any; "[]" follows it for an element
}

// Elsewhere is the input of a place that cannot be traced to one.
const Elsewhere = -1

// A Use is something that a function may do to a place.
type Use struct {
	Kind Kind
	Place
	Always bool           // it is on the usual path
	At     token.Position // zero if the source is not in view
}

// A Kind is a way to use a place.
type Kind uint8

// The kinds of use.
const (
	Writes Kind = iota // changes it in any way

	// Of a reader or writer.
	Drains
	Outputs
	Rewinds

	// Of a slice, or a map.
	Sorts
	Appends
	Shrinks  // cuts elements off it
	Replaces // assigns it in some other way
	Fills    // stores new elements in it
	Moves    // stores its own elements elsewhere in it
	Compares // orders its elements
	Extends  // returns it with more appended
	Sizes    // gives the list Field, of any object, the length Input

	// Of a store of entries.
	Deletes
	Caps   // compares its size with a limit
	Evicts // drops an old entry to make room for a new one

	// Of no particular place.
	Synchronises // uses a lock, a channel or an atomic variable
	Locks
	Unlocks
	Buffers // returns a writer that keeps work for Close or Flush
	Flushes // has such a writer do that work
)

// A Term is Units of work for each combination of the elements of Of, whose
// places are lists or numbers. A unit is about a nanosecond, at the least.
type Term struct {
	Units float64
	Of    []Place
	At    token.Position
}

// A Degree says how work grows with a size.
type Degree int

// The degrees. Work that grows more slowly than linearly counts as constant.
const (
	Constant Degree = iota
	Linear
	Superlinear
)

// Find returns a use of f's input i that is of one of kinds, or nil.
func (f *Func) Find(i int, kinds ...Kind) *Use {
	return f.find(func(u Use) bool { return u.Input == i && slices.Contains(kinds, u.Kind) })
}

// Always is [Func.Find] for the usual path alone.
func (f *Func) Always(i int, kinds ...Kind) *Use {
	return f.find(func(u Use) bool { return u.Always && u.Input == i && slices.Contains(kinds, u.Kind) })
}

// Anywhere is [Func.Find] for any place.
func (f *Func) Anywhere(kinds ...Kind) *Use {
	return f.find(func(u Use) bool { return slices.Contains(kinds, u.Kind) })
}

func (f *Func) find(match func(Use) bool) *Use {
	if i := slices.IndexFunc(f.Uses, match); i >= 0 {
		return &f.Uses[i]
	}
	return nil
}

// ReadOnly reports whether f certainly changes nothing that outlives the call.
func (f *Func) ReadOnly() bool { return f.Anywhere(Writes) == nil }

// Growth returns how f's work grows with the size of a place, and where.
func (f *Func) Growth(of Place) (degree Degree, at token.Position) {
	if u := f.Always(of.Input, Sorts); u != nil && u.Place == of {
		return Superlinear, u.At
	}
	for _, t := range f.Work {
		others := slices.DeleteFunc(slices.Clone(t.Of), func(p Place) bool { return p == of })
		if d := min(Degree(len(t.Of)-len(others)), Superlinear); d > degree {
			degree, at = d, t.At
		}
	}
	return degree, at
}

// Effort returns a lower bound on the units of work in a call of f. The size
// of an input is its value or its length, or 0 if that is unknown.
func (f *Func) Effort(size func(input int) float64) (total float64) {
	for _, t := range f.Work {
		for _, p := range t.Of {
			if p.Field != "" {
				t.Units = 0
			}
			t.Units *= size(p.Input)
		}
		total += t.Units
	}
	return total
}
