package trace

import (
	"go/token"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/lint/facts"
)

// An aspect is a value, or only its length.
type aspect struct {
	*Value
	length bool
}

// An input is something that an aspect depends on, and how.
type input struct {
	aspect
	role role
}

type role uint8

const (
	copied     role = iota // it is the same, or one of several that may be
	stepped                // the result differs as often as it does
	rounded                // the result takes far fewer values than it does
	located                // it says where the result is read from
	indexed                // it says which element the result is
	picked                 // the result is one of its elements
	controlled             // it decides how often something is added to the result
)

func as(r role, length bool, values ...*Value) []input {
	inputs := make([]input, len(values))
	for i, v := range values {
		hasLength := v.kind == facts.List || v.kind == facts.String || v.kind == facts.Other
		inputs[i] = input{aspect{v, length && hasLength}, r}
	}
	return inputs
}

// inputs returns what a depends on within one turn of any loop round it.
func (a aspect) inputs() []input {
	switch in, args := a.instr, a.args; in.Op {
	case facts.Load:
		return a.loaded()
	case facts.Select:
		return as(located, false, args...)
	case facts.Index, facts.Next:
		return append(as(located, false, args[0]), as(indexed, false, args[1])...)
	case facts.Phi:
		return a.chosen()
	case facts.Box, facts.Assert, facts.Convert, facts.Make:
		return as(copied, a.length, args...)
	case facts.Slice:
		return a.sliced()
	case facts.Has:
		return as(rounded, false, args...)
	case facts.Binary:
		if in.Kind == facts.Int && slices.Contains([]token.Token{token.QUO, token.REM, token.AND, token.AND_NOT, token.SHL, token.SHR}, in.Token()) {
			return as(rounded, false, args...)
		}
	case facts.Builtin, facts.Call:
		switch pkg := in.Name.Package(); {
		case in.Name == "len", in.Name == "cap":
			return as(copied, true, args...)
		case in.Name == "bytes.Clone", in.Name == "slices.Clone":
			return as(copied, a.length, args...)
		case pkg == "math/bits", pkg == "reflect", slices.Contains(rounders, in.Name):
			return as(rounded, false, args...)
		}
	}
	return as(stepped, a.length, a.args...)
}

var rounders = []facts.ID{"min", "max", "math.Ceil", "math.Floor", "math.Round", "time.Time.Truncate", "time.Time.Round", "time.Time.Unix"}

func (a aspect) loaded() []input {
	address, contents := a.args[0], a.args[1:]
	if a.asOf != nil && len(contents) == 0 {
		for w := range a.place.overlapping() {
			if w.value != nil && w.time < a.asOf.time {
				contents = append(slices.Clip(contents), w.value)
			}
		}
	}
	if address.key != nil && !address.key.Known.IsExact() {
		return append(as(located, false, address), as(picked, a.length, contents...)...)
	}
	return append(as(located, false, address), as(copied, a.length, contents...)...)
}

func (a aspect) chosen() []input {
	var options []*Value
	for _, o := range a.options {
		options = append(options, o.Value)
	}
	conds := a.args
	if a.loop != nil {
		options, conds = a.args, a.loop.tests
	}
	if slices.ContainsFunc(options, (*Value).adds) {
		return append(as(copied, a.length, options...), as(controlled, false, conds...)...)
	}
	return append(as(copied, a.length, options...), as(rounded, false, conds...)...)
}

// adds reports whether v is, or may be, another value and one more.
func (v *Value) adds() bool {
	if v.instr.Op == facts.Binary && v.instr.Token() == token.ADD {
		n, ok := v.args[1].Known.Int()
		return v.kind == facts.String || ok && n == 1
	}
	return v.instr.Name == "append" || v.mayAdd
}

func (a aspect) sliced() []input {
	whole, low, high := a.args[0], a.args[1], a.args[2]
	hasLow, hasHigh := a.instr.Args[1] != facts.None, a.instr.Args[2] != facts.None
	switch {
	case !a.length:
		return as(rounded, false, a.args...) // pieces of input may well repeat
	case hasLow && hasHigh && !low.Known.IsExact():
		return as(rounded, false, low, high) // probably a window of one size
	case hasHigh:
		return as(copied, false, high)
	case hasLow:
		return append(as(stepped, true, whole), as(stepped, false, low)...)
	}
	return as(copied, true, whole)
}

// search reports whether match holds for v or for anything that went into it.
func (v *Value) search(match func(*Value) bool) bool {
	seen := map[*Value]bool{v: true}
	for queue := []*Value{v}; len(queue) > 0; queue = queue[1:] {
		if match(queue[0]) {
			return true
		}
		for _, in := range (aspect{Value: queue[0]}).inputs() {
			if !seen[in.Value] {
				queue, seen[in.Value] = append(queue, in.Value), true
			}
		}
	}
	return false
}

// Uses reports whether v is computed from other, or from what lies in it.
func (v *Value) Uses(other *Value) bool {
	return v.search(func(part *Value) bool { return part == other })
}

// From reports whether v is computed from a result of c.
func (v *Value) From(c *Call) bool {
	return v.time > c.time && v.search(func(part *Value) bool { return part.time > c.time && slices.Contains(c.Results, part) })
}

// A walk goes back through what a value was computed from, within one loop.
type walk struct {
	loop *Span
	seen map[visit]bool
}

type visit struct {
	aspect
	flag bool
}

func newWalk(loop *Span) *walk { return &walk{loop, map[visit]bool{}} }

// skips reports whether a is older than the loop, or has been visited in the same way.
func (w *walk) skips(a aspect, flag bool) bool {
	if a.time < w.loop.time || w.seen[visit{a, flag}] {
		return true
	}
	w.seen[visit{a, flag}] = true
	return false
}

// carried returns the writes of one turn that the next sees when it loads v.
func (w *walk) carried(v *Value) (writes []*write) {
	if v.instr.Op != facts.Load || w.loop.holds(v.args[0].place.born) {
		return nil
	}
	for later := range v.args[0].place.overlapping() {
		// A fill happens once, unless it is this very loop that does the filling.
		once := later.fills != nil && (later.fills.Loop != w.loop || !later.fills.Func.Blocks[later.fills.Block].Turns)
		if later.time > v.time && w.loop.holds(later.time) && !once {
			writes = append(writes, later)
		}
	}
	return writes
}

// Varies reports whether v may differ from one turn of loop to the next.
func (v *Value) Varies(loop *Span) bool { return newWalk(loop).varies(aspect{Value: v}, false) }

// varies is [Value.Varies]. If cycling, going round and round a fixture does not count.
func (w *walk) varies(a aspect, cycling bool) bool {
	switch {
	case w.skips(a, cycling):
		return false
	case a.loop == w.loop, a.volatile, len(w.carried(a.Value)) > 0:
		return true
	case a.instr.Op == facts.Load && !a.args[0].place.BornIn(w.loop) && a.args[0].place.touched(w.loop.Contains) && (a.Known.IsAnything() || a.soft):
		return true
	case a.Known.IsExact() && !a.soft:
		return false
	}
	return slices.ContainsFunc(a.inputs(), func(in input) bool {
		goesRound := cycling && in.role == indexed && a.args[0].isFixture()
		return !goesRound && w.varies(in.aspect, cycling)
	})
}

// maxCycle is the length of the longest table that a benchmark soon has seen all of.
const maxCycle = 1 << 16

// isFixture reports whether the collection v is far shorter than a benchmark's run.
func (v *Value) isFixture() bool {
	if length, ok := v.Known.Lengths().Int(); ok {
		return length <= maxCycle
	}
	return !v.search(func(part *Value) bool {
		size, _ := part.Known.Int()
		return part.isN() || size > maxCycle
	})
}

// Changes reports whether the code shows that v keeps taking new values in loop:
// it counts, accumulates, reads the clock, or is the length of a record of input.
// A value that is picked from a collection, cut from input, or rounded, may well repeat.
func (v *Value) Changes(loop *Span) bool {
	return v.isNewPointer(loop) || newWalk(loop).changes(aspect{Value: v}, false)
}

// IsNextElement reports whether v is, or points to, an element of a list that loop goes through once.
func (v *Value) IsNextElement(loop *Span) bool {
	if v.instr == loading {
		v = v.args[0]
	}
	return v.instr == indexing && v.args[0].kind == facts.List && v.args[1].Changes(loop)
}

func (v *Value) isNewPointer(loop *Span) bool {
	return v.bare().kind == facts.Pointer && v.place != nil && v.place.Allocated() && v.place.BornIn(loop)
}

// changes is [Value.Changes]. If a decides how much is added to something, then
// even the elements of a collection count.
func (w *walk) changes(a aspect, decides bool) bool {
	if w.skips(a, decides) {
		return false
	}
	isElement := a.instr.Op == facts.Load && a.args[0].key != nil
	if (decides || !isElement) && w.accumulates(a) {
		return true
	}
	if name := a.instr.Name; a.volatile && name.Package() != "time" && !resizes(name) {
		return isUnique(name) || a.length && readsRecord(name)
	} else if name == "time.Now" {
		return true
	}
	return slices.ContainsFunc(a.inputs(), func(in input) bool {
		switch in.role {
		case copied, stepped:
			return w.changes(in.aspect, decides)
		case picked:
			return decides && w.changes(in.aspect, true)
		case controlled:
			return w.changes(in.aspect, true)
		}
		return false
	})
}

func isUnique(id facts.ID) bool {
	return id == "crypto/rand.Text" || id.Package() == "sync/atomic" && strings.HasPrefix(id.Name(), "Add")
}

func readsRecord(id facts.ID) bool {
	fromStream := id.Package() == "bufio" && slices.Contains([]string{"Text", "Bytes", "ReadString", "ReadBytes", "ReadLine"}, id.Name())
	return fromStream || id == "io.ReadAll" || id == "os.ReadFile"
}

func resizes(id facts.ID) bool {
	return id.Package() == "slices" && slices.Contains([]string{"Delete", "DeleteFunc", "Compact", "CompactFunc", "Insert"}, id.Name())
}

// accumulates reports whether each turn computes the next a from the last, and never starts afresh.
func (w *walk) accumulates(a aspect) bool {
	var nexts []*Value
	if a.loop == w.loop && a.instr.Op == facts.Phi {
		nexts = a.args[1:]
	}
	for _, later := range w.carried(a.Value) {
		nexts = append(nexts, later.value)
	}
	if a.instr.Op == facts.Load && slices.ContainsFunc(a.args[0].place.writes, func(other *write) bool { return w.loop.Contains(other.Point) && other.value.resets() }) {
		return false
	}
	hasLength := a.kind == facts.List || a.kind == facts.String
	return slices.ContainsFunc(nexts, func(next *Value) bool {
		if next.resets() || hasLength && !a.length && !next.adds() {
			return false // a cursor into input does not count, since the pieces of input may repeat
		}
		return newWalk(w.loop).follows(aspect{next, hasLength}, a.Value, hasLength, false)
	})
}

// resets reports whether v, which may be nil, is or may be a constant or an empty slice.
func (v *Value) resets() bool {
	return v == nil || v.mayReset || !v.soft && (v.Known.IsExact() || v.kind == facts.List && v.Known.Lengths().IsZero())
}

// follows reports whether a is a step on from last. A length may also follow from last's elements.
func (w *walk) follows(a aspect, last *Value, length, moved bool) bool {
	if a.Value == last || a.instr.Op == facts.Load && last.instr.Op == facts.Load && a.args[0].place == last.args[0].place {
		return moved
	}
	if w.skips(a, moved) || a.volatile && !resizes(a.instr.Name) {
		return false
	}
	return slices.ContainsFunc(a.inputs(), func(in input) bool {
		if in.role == rounded || in.role > rounded && !length {
			return false
		}
		return w.follows(in.aspect, last, length, moved || in.role != copied)
	})
}

// IsData reports whether v is a number, string or struct that is neither
// constant nor rounded, as opposed to a type or an object.
func (v *Value) IsData() bool {
	v = v.bare()
	isRounded := v.instr.Op != facts.Slice && slices.ContainsFunc(aspect{Value: v}.inputs(), func(in input) bool { return in.role == rounded })
	return !v.Known.IsExact() && v.instr.Op != facts.Const && !isRounded && (v.kind.Scalar() || v.kind == facts.Struct)
}
