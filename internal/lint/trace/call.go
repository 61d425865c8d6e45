package trace

import (
	"cmp"
	"go/token"
	"slices"

	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/production"
)

// callInstruction makes a call, and returns its one result, or a value with its results for args.
func (t *tracer) callInstruction(in *facts.Instr, args []*Value) *Value {
	call := func() []*Value {
		if in.Op == facts.Dynamic {
			return t.apply(args[0], args[1:]...)
		}
		return t.named(&Call{ID: in.Name, Args: args, Dynamic: in.Op == facts.Invoke})
	}
	if in.Token() == token.DEFER {
		at := t.at
		t.frame.deferred = append(t.frame.deferred, func() {
			t.resume(at)
			call()
		})
		return nil
	}
	results := call()
	if in.Int == 1 {
		return t.nth(results, 0, in.Kind)
	}
	return t.derive(opaque, results...)
}

// apply calls the function value fn.
func (t *tracer) apply(fn *Value, args ...*Value) []*Value {
	c := fn.closure
	switch {
	case c == nil && fn.instr.Name == stepsID && len(args) == 1:
		t.steps(args[0])
		return nil
	case c == nil:
		return t.named(&Call{Args: args, Dynamic: true})
	case c.once:
		return t.once(fn, fn.holder, &Value{closure: &closure{id: c.id, bound: c.bound}})
	case c.id.IsLiteral():
		c.called = true
		return t.named(&Call{ID: c.id, Closure: fn, Args: args, Dynamic: true})
	}
	return t.named(&Call{ID: c.id, Args: slices.Concat(c.bound, args), Dynamic: true})
}

// callBack calls fn as code that the trace does not follow might: any number of times.
func (t *tracer) callBack(fn *Value) {
	from := t.at
	t.perhaps()
	t.at.arm.turns = true
	loop := t.startLoop(nil)
	t.apply(fn)
	loop.end = t.tick()
	t.resume(from)
}

// named makes the call c, of which the ID and the arguments are known.
func (t *tracer) named(c *Call) []*Value {
	c.Callee = t.suite.Func(c.ID)
	if c.Callee == nil && c.Dynamic && c.ID != "" && len(c.Args) > 0 {
		t.dispatch(c)
	}
	c.Span, c.Timed = Span{Point: t.now(), end: open}, t.timing && t.at.Region != nil
	if t.Calls = append(t.Calls, c); c.Timed {
		c.Region.Calls = append(c.Region.Calls, c)
	}
	cost, fuel := t.cost, t.fuel
	refuelled := t.refuel(c)
	results := t.enter(c)
	if refuelled {
		t.fuel = fuel
	}
	c.Cost, c.end = t.cost-cost, t.tick()
	for _, v := range results {
		if c.Callee != nil && c.Callee.Test && c.Dynamic && !c.Func.Test {
			stubbed := *v
			stubbed.stub, v = c.Callee, &stubbed
		}
		if o := v.Object().Original(); o != nil && o.BornIn(&c.Span) {
			o.makers = append(o.makers, c)
		}
		c.Results = append(c.Results, v)
	}
	return c.Results
}

// refuel gives c fuel of its own, if the root or test code makes it or it is in focus.
func (t *tracer) refuel(c *Call) bool {
	switch {
	case slices.Contains(t.focus, c.ID):
		t.fuel = timedFuel
	case c.Func.ID.Declared() != t.Root.ID && (!c.Func.Test || c.InProduction()):
		return false
	case c.Timed:
		t.fuel = min(timedFuel, t.limit-t.spent)
	default:
		t.fuel = min(setupFuel, t.limit-t.spent)
	}
	return true
}

func (t *tracer) enter(c *Call) []*Value {
	f := c.Callee
	switch {
	case f == nil || len(f.Blocks) == 0:
		t.cost += production.LibraryCost(c.ID)
		return t.library(c)
	case !t.hasRoom(f):
		if t.cost += t.suite.Production.Cost(f); c.Func.Test && !c.InProduction() && t.spent >= t.limit {
			t.gap("it runs more code than can be followed")
		}
		return t.skip(c)
	case c.Closure != nil:
		return t.activate(f, c, c.Args, c.Closure.closure.bound)
	}
	return t.activate(f, c, c.Args, nil)
}

func (t *tracer) hasRoom(f *facts.Func) bool {
	depth := 0
	for up := t.frame; up != nil; up = up.caller {
		if up.Func == f {
			return false
		}
		if !up.Test {
			depth++
		}
	}
	return t.spent < lastFuel && (f.Test || f.ID.Declared() == t.Root.ID || t.fuel > 0 && depth < maxDepth)
}

// dispatch finds the method that an interface call runs, and its receiver.
func (t *tracer) dispatch(c *Call) {
	for range maxDepth { // an embedded interface is dispatched in turn
		recv := c.Args[0]
		m, ok := t.suite.Method(cmp.Or(recv.typ, t.suite.SoleImplementation(c.ID)), c.ID.Name())
		if !ok {
			return
		}
		for _, embedded := range m.Path {
			if recv = t.field(recv, embedded.ID); embedded.Kind != facts.Struct {
				recv = t.load(recv, embedded.Kind)
			}
		}
		c.ID, c.Callee = m.Func, t.suite.Func(m.Func)
		if c.Callee != nil && c.Callee.ByValue && recv.asOf == nil && recv.bare().kind == facts.Pointer {
			recv = t.load(recv, facts.Struct)
		} else if recv.instr.Op == facts.Box {
			recv = recv.args[0]
		}
		if c.Args = append([]*Value{recv}, c.Args[1:]...); c.Callee != nil || m.Path == nil {
			return
		}
	}
}

// skip stands in for a call that the trace does not follow, which may change and
// keep its arguments.
func (t *tracer) skip(c *Call) []*Value {
	results := t.results(c)
	for _, v := range results {
		v.volatile = true
	}
	at := new(t.now())
	for i, arg := range c.Operands() {
		// A method seldom keeps its receiver, nor any function the address of a field.
		if o := arg.Object(); o != nil && arg.place.parent == nil && (i > 0 || !c.ID.IsMember()) {
			o.leaked = true
		}
		touch(arg, at, 3)
	}
	if c.Closure != nil {
		for _, captured := range c.Closure.closure.bound {
			touch(captured, at, 3)
		}
	}
	return results
}

// results returns unknown results for c, which depend on all that it is given.
func (t *tracer) results(c *Call) []*Value {
	inputs := slices.Clone(c.Args)
	for _, arg := range c.Args {
		if arg.Object() != nil && arg.asOf == nil {
			inputs = append(inputs, t.contents(arg))
		}
	}
	results := make([]*Value, max(1, c.Instr.Int))
	for i := range results {
		results[i] = t.unknown(facts.Other, inputs...)
		results[i].instr = &facts.Instr{Op: facts.Call, Name: c.ID, Int: int64(i)}
	}
	if c.Instr.IsCall() && c.Instr.Int == 1 {
		results[0].kind = c.Instr.Kind
	}
	return results
}

func (t *tracer) gap(why string) {
	if t.Gaps == nil {
		t.Gaps = map[string]string{}
	}
	t.Gaps[t.name] = why
}
