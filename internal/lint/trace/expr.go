package trace

import (
	"go/token"
	"slices"

	"github.com/perfvet/perfvet/internal/lint/summary"
)

func (t *tracer) expr(n *summary.Node) *Value {
	t.fuel--
	t.spent++
	switch n.Op {
	case summary.Const, summary.Zero:
		return t.constant(n)
	case summary.Local:
		return t.local(n)
	case summary.Global, summary.Select:
		return t.load(t.cellOf(n))
	case summary.Addr:
		return t.address(n.Kids[0])
	case summary.Binary:
		return t.binary(n)
	case summary.Closure:
		v := t.allocate(n.Kind, n)
		v.fn = &closure{node: n, env: t.frame.environment}
		t.frame.closures = append(t.frame.closures, v.fn)
		return v
	case summary.Call, summary.Invoke, summary.Dynamic:
		if results := t.call(n); len(results) > 0 {
			return results[0]
		}
		return t.unknown(n.Kind)
	}
	kids := make([]*Value, len(n.Kids))
	for i, kid := range n.Kids {
		kids[i] = t.expr(kid)
	}
	return t.operation(n, kids)
}

// operation applies n to the values of its kids.
func (t *tracer) operation(n *summary.Node, kids []*Value) *Value {
	switch n.Op {
	case summary.Pair:
		return kids[0]
	case summary.Struct:
		return t.structure(n, kids)
	case summary.List, summary.MapLit:
		v := t.allocate(n.Kind, n, kids...)
		if v.obj.items = kids; n.Op == summary.List {
			v.length = t.literal(summary.KindInt, n.Int, "", v.obj.made)
		}
		for _, item := range kids {
			t.hold(v.obj, item)
		}
		return v
	case summary.FuncRef:
		v := t.derive(n.Kind, kids...)
		if v.fn, v.nonNull = (&closure{id: n.ID}), true; len(kids) > 0 {
			v.fn.recv, v.obj = kids[0], kids[0].obj
		}
		return v
	case summary.Elem:
		if key := kids[1]; n.IsDispatch() && !t.frame.fn.Test {
			t.Lookups = append(t.Lookups, &Lookup{Site{t.frame.fn, n}, key, t.scope})
		}
		return t.element(n.Kind, kids[0], kids[1])
	case summary.Slice:
		return t.slice(n, kids)
	case summary.Deref:
		if kids[0].ref != nil {
			return t.load(kids[0].ref, kids[0])
		} else if n.Kind == summary.KindStruct || n.Kind == summary.KindArray {
			return kids[0]
		}
		return t.load(t.elements(t.objectOf(kids[0])), kids[0])
	case summary.Copy:
		return t.clone(kids[0])
	case summary.Box, summary.Assert, summary.Convert:
		return t.convert(n, kids[0])
	case summary.Unary:
		return t.unary(n, kids[0])
	case summary.Builtin:
		return t.builtin(n, kids)
	}
	return t.unknown(n.Kind, kids...)
}

// testSite returns the site of n if it is test code, or else nil.
func (t *tracer) testSite(n *summary.Node) *Site {
	if !t.frame.fn.Test {
		return nil
	}
	return &Site{t.frame.fn, n}
}

func (t *tracer) constant(n *summary.Node) *Value {
	at := t.testSite(n)
	switch n.Kind {
	case summary.KindString:
		return t.literal(n.Kind, 0, string(n.ID), at)
	case summary.KindFloat:
		return t.derive(n.Kind)
	case summary.KindStruct, summary.KindArray:
		return t.allocate(n.Kind, n)
	}
	return t.literal(n.Kind, n.Int, "", at)
}

func (t *tracer) local(n *summary.Node) *Value {
	c, _ := t.cellOf(n)
	c.value.narrow(n.Kind)
	captured := c.born < t.frame.scope.start
	if !captured && !t.carries(c) || !t.isReassigned(t.frame.fn, n.Int) {
		return t.settle(c)
	}
	v := t.load(c, nil)
	if t.carries(c) {
		v.constant, v.length = constant{}, nil
	}
	if captured && !t.frame.fn.Test {
		v.probe = &probe{cell: c}
	}
	return v
}

// cellOf returns the cell that a variable or field denotes, and the struct that holds it.
func (t *tracer) cellOf(n *summary.Node) (*cell, *Value) {
	switch n.Op {
	case summary.Local:
		if t.frame.cells[n.Int] == nil {
			t.define(t.frame.environment, n.Int, t.unknown(n.Kind))
		}
		return t.frame.cells[n.Int], nil
	case summary.Global:
		return t.global(n), nil
	case summary.Select:
		base := t.expr(n.Kids[0])
		return t.field(t.objectOf(base), n.ID, n.Kind), base
	}
	return nil, nil
}

// global returns the cell of a package-level variable. On first use it runs the
// initialiser, if nothing else assigns the variable, leaving no events behind.
func (t *tracer) global(n *summary.Node) *cell {
	known := len(t.globals.fields)
	c := t.field(t.globals, n.ID, n.Kind)
	init := t.prog.Initialiser(n.ID)
	if len(t.globals.fields) == known || init == nil || t.prog.Assigned(n.ID) {
		return c
	}
	value := init.Body.Kids[1]
	if mutable := value.Op == summary.Zero || !init.Test && value.Op == summary.MapLit; mutable {
		return c
	}
	saved := *t
	t.Trace, t.scope, t.tests, t.fuel = &Trace{Root: t.Root, Whole: t.Whole}, t.Whole, nil, setupFuel
	t.frame = &frame{environment: newEnvironment(init), scope: t.Whole, depth: maxDepth / 2}
	c.value = t.expr(value)
	c.value.at = globalsBorn
	c.value.age(globalsBorn)
	t.hold(t.globals, c.value)
	saved.clock, saved.spent = t.clock, t.spent
	*t = saved
	return c
}

func (t *tracer) address(place *summary.Node) *Value {
	c, base := t.cellOf(place)
	var x *Value
	if c == nil {
		x = t.expr(place)
	} else {
		x = t.load(c, base)
	}
	v := t.derive(summary.KindPointer, x)
	v.nonNull, v.source, v.probe, v.maker = true, t.testSite(place), x.probe, x.maker
	if v.obj = t.objectOf(x); place.Kind != summary.KindStruct && place.Kind != summary.KindArray {
		v.ref = c
	}
	return v
}

func (t *tracer) structure(n *summary.Node, values []*Value) *Value {
	v := t.allocate(n.Kind, n, values...)
	for i, pair := range n.Kids {
		v.obj.fields = append(v.obj.fields, &cell{name: pair.ID, owner: v.obj, born: v.obj.born, value: values[i]})
		t.hold(v.obj, values[i])
	}
	return v
}

func (t *tracer) element(kind summary.Kind, collection, key *Value) *Value {
	o := t.objectOf(collection)
	whole := collection.length != nil && collection.length.known && collection.length.num == int64(len(o.items))
	if whole && key.known && !key.soft && 0 <= key.num && key.num < int64(len(o.items)) {
		return o.items[key.num]
	}
	if collection.kind == summary.KindMap && key.known && !key.soft {
		for i := 0; i+1 < len(o.items); i += 2 {
			if k := o.items[i]; k.known && k.num == key.num && k.text == key.text && o.items[i+1].fn != nil {
				return o.items[i+1]
			}
		}
	}
	all := t.load(t.elements(o), nil)
	v := t.derive(kind, collection, key, all)
	if v.origin = picked; collection.length != nil && collection.length.known && !collection.length.soft && collection.length.num <= maxCycle {
		v.origin = cycled
	}
	if !kind.Scalar() {
		v.obj = all.obj
	}
	v.probe = &probe{owner: collection, key: key}
	if p := collection.probe; p != nil && p.key == nil {
		v.probe.cell = p.cell
	}
	return v
}

func (t *tracer) slice(n *summary.Node, kids []*Value) *Value {
	x, low, high := kids[0], kids[1], kids[2]
	v := t.derive(n.Kind, kids...)
	if v.obj, v.origin = x.obj, sliced; n.Kids[2].Op == summary.None {
		high = t.lengthOf(x)
	}
	if v.length = high; n.Kids[1].Op != summary.None {
		if v.length = t.operate(token.SUB, summary.KindInt, high, low); !low.known && n.Kids[2].Op != summary.None {
			v.length.origin = coarse // probably a window of one size
		}
	}
	return v
}

func (t *tracer) convert(n *summary.Node, x *Value) *Value {
	from := n.Kids[0].Kind
	if n.Op == summary.Convert && n.Kind != from && (n.Kind.Scalar() || from.Scalar()) {
		v := t.unknown(n.Kind, t.withContents(x)...)
		if from == summary.KindString || from == summary.KindSlice {
			v.length = t.lengthOf(x)
		}
		return v
	}
	v := *x
	if n.Op == summary.Box {
		if v.typ = n.ID; v.known {
			v.deps, v.constant = []*Value{x}, constant{}
		}
		v.nonNull = true
	}
	if n.Op == summary.Assert {
		v.kind, v.constant = n.Kind, constant{}
	}
	return &v
}

// withContents returns values, and what each of them holds.
func (t *tracer) withContents(values ...*Value) []*Value {
	all := slices.Clone(values)
	for _, v := range values {
		if contents := t.contents(v); contents != nil {
			all = append(all, contents)
		}
	}
	return all
}

func (t *tracer) unary(n *summary.Node, x *Value) *Value {
	v := t.unknown(n.Kind, x)
	if n.Token() == token.NOT && x.known {
		v = t.boolean(x.num == 0, x)
	}
	if v.op = n.Token(); v.op == token.ARROW {
		v.origin = volatile
	}
	return v
}

func (t *tracer) binary(n *summary.Node) *Value {
	op, x := n.Token(), t.expr(n.Kids[0])
	if op != token.LAND && op != token.LOR {
		return t.operate(op, n.Kind, x, t.expr(n.Kids[1]))
	}
	decides := func(v *Value) bool { return v.known && (v.num != 0) == (op == token.LOR) }
	if decides(x) && !x.soft {
		return x
	}
	y := t.expr(n.Kids[1])
	v := t.derive(summary.KindBool, x, y)
	v.op = op
	switch {
	case decides(x):
		v.constant = x.constant
	case decides(y):
		v.constant = y.constant
	case x.known && y.known:
		v.inherit(x, y)
		v.num = y.num
	}
	return v
}

func (t *tracer) builtin(n *summary.Node, args []*Value) *Value {
	switch n.ID {
	case "len":
		if n.Kids[0].Kind == summary.KindMap {
			v := t.derive(n.Kind, t.withContents(args[0])...)
			v.origin = measured
			return v
		}
		return t.lengthOf(args[0])
	case "new":
		v := t.allocate(n.Kind, n)
		if n.Kids[0].Op != summary.Zero {
			v.obj = t.objectOf(args[0])
		}
		return v
	case "make":
		v := t.allocate(n.Kind, n, args[1:]...)
		if n.Kind == summary.KindSlice {
			v.length = args[1]
		}
		return v
	case "append":
		v := t.allocate(n.Kind, n, args...)
		v.length = t.operate(token.ADD, summary.KindInt, t.lengthOf(args[0]), t.lengthOf(args[1]))
		if args[0].obj != nil {
			v.obj = args[0].obj
		}
		t.change(v, t.derive(n.Kind, t.withContents(args[1])...).like(args[1]), n)
		return v
	case "copy":
		t.change(args[0], t.derive(n.Kind, t.withContents(args[1])...), n)
	case "clear", "delete":
		t.change(args[0], nil, n)
	case "send":
		t.objectOf(args[1]).leaked = true
	case "min", "max":
		v := t.derive(n.Kind, args...)
		v.origin = coarse
		return v
	}
	return t.unknown(n.Kind, args...)
}
