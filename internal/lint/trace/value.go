package trace

import (
	"cmp"
	"go/token"
	"slices"

	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/known"
	"github.com/perfvet/perfvet/internal/lint/production"
)

// A Value is what a trace knows about the value of an instruction.
type Value struct {
	Known  known.Set
	soft   bool             // a later turn of a loop may see something else
	source *production.Site // the test code that chose what is known
	stub   *facts.Func      // the test function that returned it to production code
	unset  facts.ID         // the field whose zero value it is, if test code has left that unset
	found  known.Set        // for the key of a table, whether there was one left

	// How it came about.
	instr            *facts.Instr
	kind             facts.Kind
	time             int
	args             []*Value
	literal          [2]bool  // which operands of a comparison are written as constants
	options          []option // for a Phi, what it may be
	mayAdd, mayReset bool     // for a Phi, whether an option adds or resets
	loop             *Span    // the loop whose turns change it: args has its first value, then its next
	testsCache       bool     // it is the condition of a Cache
	volatile         bool     // it may be something else next time, whatever its args

	// What it refers to.
	place   *Place
	asOf    *Point // for a struct, when it was copied from place
	key     *Value // for an address, of the element that it lies in
	holder  *Place // where it was loaded from
	blurred bool   // it may refer to another place instead
	tester  bool   // it is a *testing.B
	typ     facts.ID
	closure *closure
}

// An option is a value, and the arm that supplies it.
type option struct {
	*Value
	arm *arm
}

// A closure is a function value.
type closure struct {
	id     facts.ID
	bound  []*Value // a method's receiver, or what a literal captures
	once   bool     // it is wrapped in a sync.OnceFunc
	called bool
}

// Instructions for the values that no function has one for.
var (
	opaque   = &facts.Instr{}
	loading  = &facts.Instr{Op: facts.Load}
	choosing = &facts.Instr{Op: facts.Phi}
	indexing = &facts.Instr{Op: facts.Index, Kind: facts.Pointer}
	finding  = &facts.Instr{Op: facts.Has, Kind: facts.Bool}
	picking  = &facts.Instr{Op: facts.Select, Kind: facts.Pointer}
)

// Object returns the object that v is or refers to, or nil.
func (v *Value) Object() *Object {
	if v.place == nil || v.kind.Scalar() {
		return nil
	}
	return v.place.Object
}

// IsObject reports whether v is a struct, or a pointer, interface or function,
// as opposed to a number, a text or a bare collection.
func (v *Value) IsObject() bool {
	return v.Object() != nil && v.kind != facts.List && v.kind != facts.Map && v.kind != facts.Error
}

// IsNumber reports whether v is a number or a truth value.
func (v *Value) IsNumber() bool { return v.kind.Scalar() && v.kind != facts.String }

// Source returns the test code that chose what is known about v, or nil.
func (v *Value) Source() *production.Site {
	if v.Known.IsAnything() {
		return nil
	}
	return v.source
}

// Unset returns the field that the condition v tests, if test code has left that unset, or "".
func (v *Value) Unset() facts.ID {
	v = v.bare()
	switch {
	case v.instr.Op == facts.Unary, v.instr.Name == "len", v.literal[1]:
		return v.args[0].Unset()
	case v.unset.IsMember():
		return v.unset
	}
	return ""
}

// findsError reports whether the condition v, with the given outcome, says err != nil.
func (v *Value) findsError(outcome bool) bool {
	return v.instr.Op == facts.Binary && v.literal[1] && v.args[0].kind == facts.Error && (v.instr.Token() == token.NEQ) == outcome
}

// TestsCache reports whether v is the condition of a [Cache].
func (v *Value) TestsCache() bool { return v.testsCache }

func (t *tracer) derive(in *facts.Instr, args ...*Value) *Value {
	return &Value{Known: known.Anything, instr: in, kind: in.Kind, time: t.tick(), args: args}
}

// unknown returns a value computed from args, which refers to an object that
// anything else may refer to as well.
func (t *tracer) unknown(kind facts.Kind, args ...*Value) *Value {
	v := t.derive(opaque, args...)
	if v.kind = kind; !kind.Scalar() {
		v.place = newPlace(&Object{born: t.tick()})
	}
	return v
}

// testSite returns the running instruction if it is test code, or else nil.
func (t *tracer) testSite() *production.Site {
	if !t.at.Func.Test {
		return nil
	}
	return new(t.at.Site)
}

func (v *Value) refersLike(other *Value) {
	v.place, v.asOf, v.key, v.holder = other.place, other.asOf, other.key, other.holder
	v.blurred, v.typ, v.closure = other.blurred, other.typ, other.closure
}

// choose returns a value that is one of the options.
func (t *tracer) choose(options []option) *Value {
	if len(options) == 0 {
		return t.unknown(facts.Other) // the function does not return
	}
	if !slices.ContainsFunc(options, func(o option) bool { return o.Value != options[0].Value }) {
		return options[0].Value
	}
	v := t.derive(choosing)
	v.Known, v.options = nil, options
	for _, o := range options {
		v.Known, v.kind, v.soft = v.Known.Union(o.Known), cmp.Or(v.kind, o.kind), v.soft || o.soft
		v.source, v.stub = cmp.Or(v.source, o.source), cmp.Or(v.stub, o.stub)
		v.mayAdd, v.mayReset = v.mayAdd || o.adds(), v.mayReset || o.arm != nil && o.resets()
		v.mayReferLike(o.Value)
		for a := o.arm; a != nil && !a.encloses(t.at.arm); a = a.parent {
			if a.cond != nil && !slices.Contains(v.args, a.cond) {
				v.args = append(v.args, a.cond)
			}
		}
	}
	return v
}

// mayReferLike adds what other refers to. Of several objects v stands for the
// newest, which is then taken to live as long as the others, and they as it.
func (v *Value) mayReferLike(other *Value) {
	switch {
	case other.place == nil || other.Known.IsZero():
	case v.place == nil:
		v.refersLike(other)
	case v.place != other.place:
		v.place.hold(other)
		other.place.hold(v)
		typ, fn := v.typ, v.closure
		if other.place.born > v.place.born {
			v.refersLike(other)
		}
		if v.blurred = true; typ != other.typ {
			v.typ = ""
		}
		if fn == nil || other.closure == nil || fn.id != other.closure.id {
			v.closure = nil
		}
	default:
		v.blurred = v.blurred || other.blurred || v.key != other.key || v.asOf != other.asOf
	}
}

// carry returns the value of a variable that starts as first and that loop assigns.
func (t *tracer) carry(first *Value, kind facts.Kind, loop *Span) *Value {
	v := t.derive(choosing, first)
	if v.kind, v.loop = kind, loop; !first.Known.IsZero() {
		v.refersLike(first)
	}
	v.blurred, v.closure, v.typ = true, nil, ""
	return v
}

// becomes gives the carried value v its value on the next turn.
func (v *Value) becomes(next *Value) {
	v.args = append(v.args, next)
	v.mayReferLike(next)
	v.blurred = true
}

// bare returns what v is a plain copy of.
func (v *Value) bare() *Value {
	for {
		switch op := v.instr.Op; {
		case op == facts.Load && v.asOf == nil:
			v = v.args[1]
		case op == facts.Box, op == facts.Assert, op == facts.Convert:
			v = v.args[0]
		default:
			return v
		}
	}
}

// same reports whether v and other are surely equal.
func (v *Value) same(other *Value) bool { return v.sameWithin(other, maxDepth/2) }

func (v *Value) sameWithin(other *Value, depth int) bool {
	if v.rereads(other) {
		return true
	}
	v, other = v.bare(), other.bare()
	switch {
	case v == other:
		return true
	case depth == 0:
		return false
	case v.Known.IsExact() && other.Known.IsExact():
		return v.Known.MayEqual(other.Known)
	case v.asOf != nil && other.asOf != nil:
		return v.Object().Original() == other.Object().Original()
	}
	a, b := v.instr, other.instr
	isPure := a.Op == facts.Binary || a.Op == facts.Builtin || a.Op == facts.Const || a.Op == facts.Call && !v.volatile
	isAlike := isPure && a.Op == b.Op && a.Tok == b.Tok && a.Name == b.Name && a.Int == b.Int
	return isAlike && slices.EqualFunc(v.args, other.args, func(x, y *Value) bool { return x.sameWithin(y, depth-1) })
}

// rereads reports whether v and other are loads of one place, with no write between.
func (v *Value) rereads(other *Value) bool {
	if v.holder == nil || v.holder != other.holder || v.instr != loading || other.instr != loading || v.args[0].key != other.args[0].key {
		return false
	}
	return !slices.ContainsFunc(v.holder.history(), func(w *write) bool { return min(v.time, other.time) < w.time && w.time < max(v.time, other.time) })
}

// words returns the constant text that went into the string v.
func (v *Value) words() string {
	var words string
	v.search(func(part *Value) bool {
		if text, ok := part.Known.Text(); ok && part.instr.Op == facts.Const {
			words += " " + text
		}
		return false
	})
	return words
}
