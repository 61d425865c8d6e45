package trace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/summary"
)

func (t *tracer) call(n *summary.Node) []*Value {
	args := make([]*Value, len(n.Kids))
	for i, kid := range n.Kids {
		args[i] = t.expr(kid)
	}
	if n.Op == summary.Dynamic {
		return t.apply(args[0], args[1:], n)
	}
	return t.named(n.ID, args, n, n.Op == summary.Invoke)
}

// apply calls the function value fn.
func (t *tracer) apply(fn *Value, args []*Value, n *summary.Node) []*Value {
	c := fn.fn
	switch {
	case c == nil:
		return t.named("", args, n, true)
	case c.once != nil:
		inner := *c
		inner.once = nil
		return t.once(&Value{obj: c.once, probe: fn.probe}, &Value{fn: &inner}, n)
	case c.node == nil && c.recv != nil:
		return t.named(c.id, append([]*Value{c.recv}, args...), n, true)
	case c.node == nil:
		return t.named(c.id, args, n, true)
	}
	c.called = true
	if f := c.env.fn; !f.Test && fn.maker != nil {
		call := &Call{ID: f.ID.Literal(), Callee: f, Args: append([]*Value{fn}, args...), Dynamic: true}
		return t.invoke(call, n, func() []*Value { return t.enterLiteral(c, call, args, n) })
	}
	if r := t.scope.Region; r != nil && t.timing && c.env.fn.Test && !t.scope.InProduction() {
		r.Literals = append(r.Literals, Site{c.env.fn, c.node})
	}
	return t.enterLiteral(c, nil, args, n)
}

func (t *tracer) enterLiteral(c *closure, call *Call, args []*Value, n *summary.Node) []*Value {
	if !t.hasRoom(c.env.fn, c.node.Kids[1]) {
		return t.skip(args, n)
	}
	return t.activate(c.env, c.node.Kids[1], call, func() {
		for i, param := range c.node.Kids[0].Kids {
			t.define(c.env, param.Int, t.nth(args, i))
		}
	})
}

// callBack calls fn as code that the run does not follow might: any number of times.
func (t *tracer) callBack(fn *Value, n *summary.Node) {
	outer := t.scope
	t.pushLoop(n, nil)
	t.apply(fn, nil, cmp.Or(n, fn.fn.node))
	t.popTo(outer)
}

// named calls a declared function or an interface's method.
func (t *tracer) named(id summary.ID, args []*Value, n *summary.Node, dynamic bool) []*Value {
	if dynamic && id != "" && len(args) > 0 && t.prog.Func(id) == nil {
		id, args = t.dispatch(id, args)
	}
	c := &Call{ID: id, Callee: t.prog.Func(id), Args: args, Dynamic: dynamic}
	if t.isLibrary(c.Callee) {
		c.Callee = nil
	}
	return t.invoke(c, n, func() []*Value { return t.enter(c) })
}

// invoke records the call c, which n makes and run carries out.
func (t *tracer) invoke(c *Call, n *summary.Node, run func() []*Value) []*Value {
	c.Site, c.Scope, c.Timed, c.start = Site{t.frame.fn, n}, t.scope, t.timing && t.scope.Region != nil, t.tick()
	if t.Calls = append(t.Calls, c); c.Timed {
		t.scope.Region.Calls = append(t.scope.Region.Calls, c)
	}
	cost, fuel := t.cost, t.fuel
	inFocus := slices.Contains(t.focus, c.ID)
	refuels := t.frame.fn.Test && !t.scope.InProduction() || t.frame.fn == t.Root || inFocus
	if refuels {
		switch {
		case inFocus:
			t.fuel = timedFuel
		case c.Timed:
			t.fuel = min(timedFuel, t.limit-t.spent)
		default:
			t.fuel = min(setupFuel, t.limit-t.spent)
		}
	}
	results := run()
	if refuels {
		t.fuel = fuel
	}
	c.Cost, c.end = t.cost-cost, t.tick()
	for _, r := range results {
		v := *r
		if c.Callee == nil || !c.Callee.Test {
			v.maker = c
		} else if c.Dynamic && !c.Func.Test {
			v.stub = c.Callee
		}
		if v.obj != nil && v.obj.born > c.start {
			v.obj.makers = append(slices.Clip(v.obj.makers), c)
		}
		c.Results = append(c.Results, &v)
	}
	return c.Results
}

func (t *tracer) enter(c *Call) []*Value {
	f := c.Callee
	switch {
	case f == nil || f.Body == nil:
		t.cost += summary.LibraryCost(c.ID)
		return t.library(c)
	case !t.hasRoom(f, f.Body):
		t.cost += t.prog.Cost(c.Node)
		return t.skip(c.Args, c.Node)
	}
	env := newEnvironment(f)
	return t.activate(env, f.Body, c, func() { t.bind(env, c.Args) })
}

// isLibrary reports whether f is better treated as a library function even
// though it has a summary: it is perftest's, or is in the standard library and
// outside the package under test.
func (t *tracer) isLibrary(f *summary.Func) bool {
	if f == nil || f.Test {
		return false
	}
	if f.Package == model.Perftest || f.Package == "testing" {
		return true
	}
	return f.Package != t.prog.Path && t.prog.Production.Standard(f.Package) && !strings.Contains(f.Package, "internal") ||
		f.Package == "sync" && t.prog.Path != "sync"
}

func (t *tracer) hasRoom(f *summary.Func, body *summary.Node) bool {
	depth := 0
	for up := t.frame; up != nil; up = up.caller {
		if up.body == body {
			return false
		}
		if !up.fn.Test {
			depth++
		}
	}
	return t.spent < lastFuel && (f.Test || f == t.Root || t.fuel > 0 && depth < maxDepth)
}

// dispatch finds the method that an interface call runs, and its receiver.
func (t *tracer) dispatch(id summary.ID, args []*Value) (summary.ID, []*Value) {
	for range maxDepth {
		recv := args[0]
		m, ok := t.prog.Method(cmp.Or(recv.typ, t.prog.SoleImplementation(id)), id.Name())
		if !ok {
			break
		}
		for _, embedded := range m.Path {
			recv = t.load(t.field(t.objectOf(recv), embedded, summary.KindOther), recv)
		}
		if id, args = m.Func, append([]*Value{recv}, args[1:]...); t.prog.Func(id) != nil || m.Path == nil {
			break
		}
	}
	return id, args
}

// skip stands in for a call that the run does not follow, which may change and
// keep its arguments.
func (t *tracer) skip(args []*Value, n *summary.Node) []*Value {
	v := t.unknown(n.Kind, t.withContents(args...)...)
	v.origin = volatile
	for i, arg := range args {
		if arg.ref != nil {
			t.store(arg.ref, t.unknown(arg.ref.value.kind, v), n)
		}
		if arg.obj != nil {
			arg.obj.leaked = arg.obj.leaked || i > 0 || !isMethod(n.ID) // a method seldom keeps its receiver
			t.change(&Value{obj: arg.obj}, t.derive(summary.KindOther, v), n)
		}
	}
	for _, arg := range args {
		t.touch(arg, 3)
	}
	return []*Value{v}
}
