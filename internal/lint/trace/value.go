package trace

import (
	"cmp"
	"go/token"
	"slices"

	"github.com/perfvet/perfvet/internal/lint/summary"
)

// A Value is what a run knows about the value of an expression.
type Value struct {
	constant
	kind   summary.Kind
	obj    *Object    // what it is or refers to, unless it is a scalar or nil
	length *Value     // of a slice, if that is known apart from its contents
	typ    summary.ID // the dynamic type of an interface
	fn     *closure
	ref    *cell // what it points to, if that is not a struct
	probe  *probe
	maker  *Call // the last call that returned it

	at     int
	origin origin
	op     token.Token // if an operator made it from deps
	deps   []*Value
	loaded *load  // if it was read from a cell
	step   *Scope // if it is the key or element of that loop
}

// A constant is a value that is known exactly.
type constant struct {
	known   bool
	soft    bool // a later iteration may see something else
	nonNull bool
	num     int64
	text    string
	source  *Site         // the test code that chose it
	stub    *summary.Func // the test function that returned it to production code
}

// An origin says how a Value relates to its deps.
type origin uint8

const (
	computed origin = iota
	coarse          // it takes far fewer values than they do
	picked          // the element of deps[0] at deps[1]
	cycled          // likewise, of a short table
	measured        // the length of deps[0]
	sliced          // a part of deps[0]
	resized         // deps[0] with some elements more or fewer
	volatile        // a call that may return something else next time
	fresh           // likewise, and surely does: a clock or a random number
	streamed        // likewise: a record of input
)

// A load records the reading of a cell.
type load struct {
	cell   *cell
	stored *Value
	base   *Value // the struct or collection that holds the cell
}

// A probe says which piece of state a Value tells about.
type probe struct {
	cell  *cell      // the field or variable; for a collection, the one that holds it, if any
	owner *Value     // the struct with that field, or the collection
	key   *Value     // for an element of a collection
	name  summary.ID // what to call the state, if cell has no name
}

// holder returns the name of the field or variable that p, which may be nil, tells about.
func (p *probe) holder() summary.ID {
	if p == nil || p.cell == nil {
		return ""
	}
	return p.cell.name
}

// A closure is a function value.
type closure struct {
	id     summary.ID // a declared function,
	recv   *Value     // bound to this receiver if any
	node   *summary.Node
	env    *environment
	once   *Object // the state of a sync.OnceFunc, which wraps node or id
	called bool
}

// Object returns what v is or refers to, or nil.
func (v *Value) Object() *Object { return v.obj }

// Source returns the test code that chose the constant v, or the constant length of v.
func (v *Value) Source() *Site {
	if !v.known && v.length != nil {
		return v.length.source
	}
	return v.source
}

// IsData reports whether v is a number, string or struct that is neither
// constant nor rounded, as opposed to a type or an object.
func (v *Value) IsData() bool {
	return !v.known && v.origin != coarse && (v.kind.Scalar() || v.kind == summary.KindStruct || v.kind == summary.KindArray)
}

// Constant returns v as a node, or nil if v is not constant.
func (v *Value) Constant() *summary.Node {
	if !v.known || v.soft {
		return nil
	}
	return &summary.Node{Op: summary.Const, Kind: v.kind, Int: v.num, ID: summary.ID(v.text)}
}

// narrow gives v a kind if it has none, as a parameter or one of several results has not.
func (v *Value) narrow(kind summary.Kind) {
	if v.kind != summary.KindOther {
		return
	}
	if v.kind = kind; kind.Scalar() {
		v.obj = nil
	}
}

func (v *Value) isZero() bool { return v.known && v.num == 0 && v.text == "" }

// like makes v refer to whatever other does.
func (v *Value) like(other *Value) *Value {
	v.obj, v.typ, v.fn, v.ref = other.obj, other.typ, other.fn, other.ref
	return v
}

func (t *tracer) derive(kind summary.Kind, deps ...*Value) *Value {
	return &Value{kind: kind, at: t.tick(), deps: deps}
}

// unknown returns a value computed from deps, referring to an object that
// anything else may refer to as well.
func (t *tracer) unknown(kind summary.Kind, deps ...*Value) *Value {
	v := t.derive(kind, deps...)
	if !kind.Scalar() {
		v.obj = t.newObject()
	}
	return v
}

// allocate returns a new object whose fields and elements are zero.
func (t *tracer) allocate(kind summary.Kind, n *summary.Node, deps ...*Value) *Value {
	v := t.derive(kind, deps...)
	v.obj, v.nonNull = t.newObject(), true
	v.obj.made = &Site{t.frame.fn, n}
	return v
}

func (t *tracer) literal(kind summary.Kind, num int64, text string, at *Site) *Value {
	v := t.derive(kind)
	v.constant = constant{known: true, num: num, text: text}
	if at != nil && at.Func.Test {
		v.source = at
	}
	return v
}

func (t *tracer) boolean(b bool, from ...*Value) *Value {
	v := t.derive(summary.KindBool, from...)
	if v.inherit(from...); b {
		v.num = 1
	}
	return v
}

// inherit makes v a constant that is computed from others.
func (v *Value) inherit(from ...*Value) {
	v.known = true
	for _, x := range from {
		v.soft = v.soft || x.soft
		v.source, v.stub = cmp.Or(v.source, x.source), cmp.Or(v.stub, x.stub)
	}
}

// constantPart returns what is constant about a value of another run.
func (t *tracer) constantPart(other *Value) *Value {
	v := t.unknown(other.kind)
	v.known, v.num, v.text, v.source = other.known, other.num, other.text, other.source
	if other.length != nil {
		v.length = t.constantPart(other.length)
	}
	return v
}

// join returns a value that is either a or b, as control decides.
func (t *tracer) join(a, b *Value, control []*Value) *Value {
	if a == b || a.known && b.known && a.num == b.num && a.text == b.text {
		return a
	}
	if a.kind == summary.KindPointer && (a.isZero() || b.isZero()) {
		control = nil // whenever it can be used, it is the same pointer
	}
	v := t.derive(cmp.Or(a.kind, b.kind), slices.Concat([]*Value{a, b}, control)...)
	if (a.known || a.origin == coarse) && (b.known || b.origin == coarse) {
		v.origin = coarse
	}
	switch {
	case a.obj == nil:
		v.like(b)
	case b.obj == nil:
		v.like(a)
	case a.obj == b.obj:
		v.like(b)
	default:
		v.obj = t.newObject()
		v.obj.born = max(a.obj.born, b.obj.born)
		a.obj.holders, b.obj.holders = append(a.obj.holders, v.obj), append(b.obj.holders, v.obj)
	}
	return v
}

func (t *tracer) lengthOf(x *Value) *Value {
	v := t.derive(summary.KindInt, x)
	v.origin = measured
	switch {
	case x.known:
		v.inherit(x)
		v.num = int64(len(x.text))
	case x.length != nil && x.length.known:
		v.inherit(x.length, x)
		v.num = x.length.num
	}
	return v
}

func (t *tracer) operate(op token.Token, kind summary.Kind, x, y *Value) *Value {
	v := t.derive(kind, x, y)
	switch {
	case op == token.EQL || op == token.NEQ:
		if x.known && y.known {
			v = t.boolean((x.num == y.num && x.text == y.text) == (op == token.EQL), x, y)
		} else if x.nonNull && y.known || x.known && y.nonNull {
			v = t.boolean(op == token.NEQ, x, y)
		}
	case !x.known || !y.known:
	case x.kind == summary.KindString:
		if op == token.ADD {
			v.inherit(x, y)
			v.text = x.text + y.text
		}
	case op == token.LSS, op == token.GEQ:
		v = t.boolean((x.num < y.num) == (op == token.LSS), x, y)
	case op == token.GTR, op == token.LEQ:
		v = t.boolean((x.num > y.num) == (op == token.GTR), x, y)
	default:
		if n, ok := summary.Arithmetic(op, x.num, y.num); ok {
			v.inherit(x, y)
			v.num = n
		}
	}
	v.op = op
	rounds := slices.Contains([]token.Token{token.QUO, token.REM, token.AND, token.AND_NOT, token.SHL, token.SHR}, op)
	if kind == summary.KindInt && rounds {
		v.origin = coarse
	}
	return v
}

// words returns the constant text that went into the string v.
func (v *Value) words(depth int) string {
	if v.known || depth == 0 {
		return v.text
	}
	var text string
	for _, dep := range v.deps {
		text += " " + dep.words(depth-1)
	}
	return text
}
