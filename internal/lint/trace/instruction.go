package trace

import (
	"cmp"
	"go/token"

	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/known"
)

// value returns the value of an operand, or of an instruction that has run.
func (t *tracer) value(ref facts.Ref) *Value {
	f := t.frame
	if v := f.values[ref]; v != nil {
		return v
	}
	switch in := &f.Code[ref]; {
	case in.Op == facts.Const:
		return t.constant(in)
	case in.Op == facts.Param && int(in.Int) < len(f.args):
		v := f.args[in.Int]
		v.kind = cmp.Or(v.kind, in.Kind)
		return v
	case in.Op == facts.Param:
		// A library calls it, with whatever it likes.
		f.values[ref] = t.unknown(in.Kind)
		f.values[ref].volatile = true
		return f.values[ref]
	case in.Op == facts.Free && int(in.Int) < len(f.free):
		return f.free[in.Int]
	case in.Op == facts.Global:
		return &Value{Known: known.NonNil, instr: in, kind: facts.Pointer, place: t.global(in.Name), time: longAgo}
	case in.Op == facts.Function:
		return t.function(in, nil)
	default:
		return t.unknown(in.Kind)
	}
}

func (t *tracer) values(refs []facts.Ref) []*Value {
	values := make([]*Value, len(refs))
	for i, ref := range refs {
		values[i] = t.value(ref)
	}
	return values
}

func (t *tracer) constant(in *facts.Instr) *Value {
	v := t.derive(in)
	v.Known = known.Fold(nil, in, nil)
	v.source = t.testSite()
	if in.Kind == facts.Struct {
		v.place, v.asOf = t.allocate(true), new(t.now())
	}
	return v
}

// function returns the value of a function, a bound method, or a literal with what it captures.
func (t *tracer) function(in *facts.Instr, bound []*Value) *Value {
	v := t.derive(in, bound...)
	v.Known, v.closure, v.place = known.NonNil, &closure{id: in.Name, bound: bound}, t.allocate(false)
	for _, captured := range bound {
		v.place.hold(captured)
	}
	if in.Name.IsLiteral() && in.Name.Declared() == t.Root.ID {
		t.closures = append(t.closures, v.closure)
	}
	return v
}

// instruction runs in, and returns its value if it has one.
func (t *tracer) instruction(in *facts.Instr) *Value {
	if in.Op == facts.Alloc {
		v := t.fold(in, nil)
		v.kind, v.typ, v.place = facts.Pointer, in.Name, t.allocate(true)
		v.place.reassigned = in.Token() == token.VAR
		return v
	}
	args := t.values(in.Args)
	switch in.Op {
	case facts.Call, facts.Invoke, facts.Dynamic:
		return t.callInstruction(in, args)
	case facts.Extract:
		return t.nth(args[0].args, int(in.Int), in.Kind)
	case facts.Closure:
		return t.function(in, args)
	case facts.Select:
		return t.field(args[0], in.Name)
	case facts.Index:
		if !t.frame.Test && t.frame.IsDispatch(in) {
			t.Dispatches = append(t.Dispatches, &Choice{t.now(), args[1]})
		}
		return t.element(args[0], args[1])
	case facts.Load:
		return t.load(args[0], in.Kind)
	case facts.Store:
		t.store(args[0], args[1])
	case facts.Next:
		return t.next(in, args[0])
	case facts.Builtin:
		return t.builtin(in, args)
	case facts.If:
		t.branch(args[0])
	case facts.Return:
		t.frame.returns = append(t.frame.returns, exit{args, t.at.arm})
	default:
		return t.operation(in, args)
	}
	return nil
}

func (t *tracer) nth(values []*Value, i int, kind facts.Kind) *Value {
	if i >= len(values) {
		return t.unknown(kind)
	}
	values[i].kind = cmp.Or(values[i].kind, kind)
	return values[i]
}

// fold returns a value that is computed from args, with whatever their constants say of it.
func (t *tracer) fold(in *facts.Instr, args []*Value) *Value {
	v := t.derive(in, args...)
	v.Known = known.Fold(t.frame.Func, in, func(i int) known.Set { return args[i].Known })
	for _, arg := range args {
		if !arg.Known.IsAnything() {
			v.soft, v.source, v.stub = v.soft || arg.soft, cmp.Or(v.source, arg.source), cmp.Or(v.stub, arg.stub)
		}
	}
	if in.Op == facts.Alloc || in.Op == facts.Slice && in.Int >= 0 {
		v.source = cmp.Or(v.source, t.testSite())
	}
	return v
}

func (t *tracer) operation(in *facts.Instr, args []*Value) *Value {
	v := t.fold(in, args)
	switch in.Op {
	case facts.Make:
		v.place = t.allocate(in.Kind == facts.List)
	case facts.Slice, facts.Assert:
		v.refersLike(args[0])
	case facts.Box:
		v.refersLike(args[0])
		v.typ, v.soft = in.Name, false
	case facts.Convert:
		switch {
		case in.Kind == facts.List:
			v.place = t.allocate(false)
		case !in.Kind.Scalar():
			v.refersLike(args[0])
		case args[0].kind == facts.List:
			v.args = append(v.args, t.contents(args[0]))
		}
	case facts.Has:
		if row := args[0].found; row != nil {
			v.Known = row
		}
	case facts.Binary:
		v.literal = [2]bool{t.frame.Arg(in, 0).Op == facts.Const, t.frame.Arg(in, 1).Op == facts.Const}
	case facts.Unary:
		v.volatile = in.Token() == token.ARROW
	}
	return v
}

// next returns the next key of a map or string.
func (t *tracer) next(in *facts.Instr, collection *Value) *Value {
	row, isTable := t.frame.rows[in.Args[0]]
	if !isTable {
		key := t.derive(in, collection, t.contents(collection))
		key.loop = t.at.Loop
		return key
	}
	t.frame.rows[in.Args[0]]++
	rows := collection.rows()
	key := *t.unknown(in.Kind)
	if row < len(rows) {
		key = *rows[row].key
	}
	key.found = known.Bool(row < len(rows))
	return &key
}

func (t *tracer) builtin(in *facts.Instr, args []*Value) *Value {
	v := t.fold(in, args)
	switch in.Name {
	case "len":
		if args[0].kind == facts.Map {
			v.args = append(v.args, t.contents(args[0]))
		}
	case "append":
		if v.refersLike(args[0]); args[0].Known.IsZero() || args[0].place == nil {
			v.place = t.allocate(true) // it holds only what is appended
		}
		t.insert(v, args[len(args)-1])
	case "copy":
		t.insert(args[0], args[1])
	case "clear", "delete":
		t.remove(args[0])
	case "send":
		for _, sent := range args {
			t.placeOf(sent).leaked = true
		}
	case "ssa:wrapnilchk":
		return args[0]
	}
	return v
}
