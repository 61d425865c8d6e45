package trace

import (
	"slices"

	"github.com/perfvet/perfvet/internal/lint/program"
	"github.com/perfvet/perfvet/internal/lint/summary"
)

// The bounds of a run. Fuel is counted in nodes.
const (
	benchmarkFuel = 80_000  // for the production code in the run of a benchmark
	callerFuel    = 20_000  // for the run of a production function, calls in focus apart
	lastFuel      = 200_000 // for anything at all
	timedFuel     = 6_000   // for each call that timed test code makes, or that is in focus
	setupFuel     = 1_500   // for any other call that the root or test code makes
	maxDepth      = 10      // calls
	maxUnroll     = 16      // elements of a table
	maxCycle      = 256     // elements of a table that a benchmark soon has seen all of
)

// A tracer is the state of a run.
type tracer struct {
	*Trace
	prog    *program.Program
	focus   []summary.ID
	globals *Object

	scope *Scope
	frame *frame
	clock int
	cost  summary.Cost
	fuel  int
	spent int
	limit int     // of spent, past which only test code and calls in focus are entered
	tests []*Memo // cache tests whose miss may be running

	name, label string
	timing      bool
	scenario    bool

	reassigned map[*summary.Func][]bool
}

// A frame is one activation of a function or a function literal.
type frame struct {
	*environment
	caller  *frame
	scope   *Scope
	body    *summary.Node
	depth   int
	exits   []*Scope // the loop bodies being run, which continue leaves
	returns [][]*Value
	control []*Value // the conditions that chose between returns
	defers  []*summary.Node
	lookup  *Value // the first keyed lookup that it tested
}

// An environment holds the variables of a function and of its literals.
type environment struct {
	fn       *summary.Func
	cells    []*cell
	closures []*closure
}

func newTracer(p *program.Program, root *summary.Func, limit int) *tracer {
	t := &tracer{Trace: &Trace{Root: root}, prog: p, limit: limit, timing: true, reassigned: map[*summary.Func][]bool{}}
	t.Whole = &Scope{end: open}
	t.scope = t.Whole
	t.globals = t.newObject()
	t.globals.leaked = true
	t.frame = &frame{environment: &environment{fn: root}}
	return t
}

func (t *tracer) run(f *summary.Func, args []*Value) {
	env := newEnvironment(f)
	results := t.activate(env, f.Body, nil, func() { t.bind(env, args) })
	for _, v := range results {
		if v.obj != nil {
			v.obj.leaked = true
		}
	}
	// A function literal that the root keeps or returns is called later, and often.
	for i := 0; i < len(env.closures) && !f.Test; i++ {
		if c := env.closures[i]; !c.called {
			t.callBack(&Value{fn: c}, nil)
		}
	}
	t.popTo(t.Whole)
}

func newEnvironment(f *summary.Func) *environment {
	return &environment{fn: f, cells: make([]*cell, len(f.Locals))}
}

func (t *tracer) bind(env *environment, args []*Value) {
	for i := range env.fn.Params {
		t.define(env, int64(i), t.nth(args, i))
	}
}

func (t *tracer) nth(values []*Value, i int) *Value {
	if i < len(values) {
		return values[i]
	}
	return t.unknown(summary.KindOther)
}

// activate runs a function body, and returns its results.
func (t *tracer) activate(env *environment, body *summary.Node, call *Call, bind func()) []*Value {
	outer := t.scope
	f := &frame{environment: env, caller: t.frame, body: body, depth: t.frame.depth + 1}
	t.frame = f
	if f.scope = t.push(body); call != nil {
		f.scope.Call = call
	}
	bind()
	t.stmt(body)
	t.popTo(f.scope)
	for _, deferred := range slices.Backward(f.defers) {
		t.expr(deferred)
	}
	results := t.results(f)
	t.popTo(outer)
	t.frame = f.caller
	return results
}

// results merges what the returns of f gave.
func (t *tracer) results(f *frame) []*Value {
	if len(f.returns) == 0 {
		return nil
	}
	results := slices.Clone(slices.MaxFunc(f.returns, func(a, b []*Value) int { return len(a) - len(b) }))
	for i, v := range results {
		absent := false
		for _, ret := range f.returns {
			other := t.nth(ret, i)
			v, absent = t.join(v, other, f.control), absent || other.isZero()
		}
		if v.kind == summary.KindError {
			v = t.derive(v.kind, v) // failing returns are not run
		} else if absent && !v.known && f.lookup != nil {
			v = t.derive(v.kind, v).like(v)
			v.probe = f.lookup.probe // a wrapper round a lookup
		}
		results[i] = v
	}
	return results
}

func (t *tracer) tick() int {
	t.clock++
	return t.clock
}

func (t *tracer) push(n *summary.Node) *Scope {
	s := *t.scope
	s.Site, s.Parent, s.start, s.end, s.cond = Site{t.frame.fn, n}, t.scope, t.tick(), open, nil
	t.scope = &s
	return &s
}

// pushArm enters a scope that runs only if cond allows.
func (t *tracer) pushArm(n *summary.Node, cond *Value) *Scope {
	s := t.push(n)
	s.uncertain, s.cond = s, cond
	return s
}

func (t *tracer) pushLoop(n *summary.Node, cond *Value) *Scope {
	s := t.pushArm(n, cond)
	s.Loop = s
	return s
}

// popTo leaves scopes until s is the current one.
func (t *tracer) popTo(s *Scope) {
	for ; t.scope != s; t.scope = t.scope.Parent {
		t.scope.end = t.tick()
		t.closeTests(t.scope)
	}
}

// region makes the current scope a Region.
func (t *tracer) region(phase string) {
	t.scope.Region = &Region{Scope: t.scope, Name: t.name, Label: t.label + " " + phase, Scenario: t.scenario, Trace: t.Trace}
	t.Regions = append(t.Regions, t.scope.Region)
}

// isReassigned reports whether a local of f is assigned after its declaration.
func (t *tracer) isReassigned(f *summary.Func, slot int64) bool {
	if t.reassigned[f] == nil {
		t.reassigned[f] = f.Reassigned()
	}
	return t.reassigned[f][slot]
}
