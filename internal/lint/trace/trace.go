// Package trace follows a benchmark, or a piece of production code, through the
// facts about the functions that it calls. It shows which calls are made, on
// which objects, which caches they test, and which branches constants decide.
//
// A trace is one pass. It enters calls, takes both arms of a branch that it
// cannot decide, and takes one turn of a loop, leaving a record of what each
// value was computed from. That record tells whether a value is the same on the
// next turn. A trace is bounded, and takes a call that it has no room for to
// change whatever it is given.
package trace

import (
	"iter"
	"math"
	"slices"

	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/production"
	"github.com/perfvet/perfvet/internal/lint/suite"
)

// A Trace is the record of one pass. Its lists are in order of execution.
type Trace struct {
	Root       *facts.Func
	Params     []*Value // Root's
	Calls      []*Call
	Regions    []*Region
	Caches     []*Cache
	Branches   []*Choice // the Ifs of production code
	Dispatches []*Choice // where production code picks an implementation from a table

	// Period is the loop that stands for repeated calls of a production Root.
	// It is nil for a benchmark, and for a function that runs once a process.
	Period *Span
	Whole  *Span

	// Gaps has the names of the benchmarks of which a part could not be followed, and why.
	Gaps map[string]string

	spent int // instructions
}

// A Point is a moment of a trace, and the instruction that runs then.
type Point struct {
	production.Site
	Block  int32
	Caller *Call   // the innermost call that it lies in
	Loop   *Span   // the innermost loop
	Region *Region // the innermost Region

	arm  *arm
	time int
}

func (p *Point) point() Point { return *p }

// A Span is a stretch of a trace: a call, a loop, or a phase of a scenario.
type Span struct {
	Point             // where it starts
	Shape *facts.Loop // if it is a loop written in Func
	end   int
	tests []*Value // the conditions that end a loop
}

const open = math.MaxInt

func (s *Span) holds(time int) bool { return s.time < time && time < s.end }

// Contains reports whether p lies in s.
func (s *Span) Contains(p Point) bool { return s.holds(p.time) }

// A Region is a timed loop of a benchmark, or the steps or a phase of a scenario.
type Region struct {
	*Span
	Name     string // the benchmark's, with * for what is not constant
	Label    string // Name, with whatever text went into the rest, and the phase
	Scenario bool
	Repeats  bool // it is a loop
	Trace    *Trace
	Calls    []*Call // the timed calls that lie in no inner Region
}

// A Call is a call of a function or a function literal.
type Call struct {
	Span
	ID      facts.ID
	Callee  *facts.Func // nil if it is a library's
	Closure *Value      // the value of a literal
	Args    []*Value    // the receiver leading
	Results []*Value
	Cost    production.Cost
	Timed   bool
	Dynamic bool // made through an interface or a function value

	costs []production.Cost // by block of Callee
	root  bool              // it stands for the root or an initialiser, and no code makes it
}

// A Choice is an If and its condition, or a dispatch and its key.
type Choice struct {
	Point
	Value *Value
}

// An arm is the part of a trace that runs only if a branch goes one way.
type arm struct {
	parent  *arm
	depth   int
	cond    *Value // nil if several branches lead here, or a library decides
	outcome bool
	turns   bool     // the branch is a loop's
	doubts  []*Value // the conditions that must find an error, or differ from the first turn's, for it to run

	frame *frame // it ends at block join of this frame
	join  int32
}

// encloses reports whether a has run, or will, whenever inner does.
func (a *arm) encloses(inner *arm) bool {
	for inner.depth > a.depth {
		inner = inner.parent
	}
	return inner == a
}

// common returns the innermost arm that encloses both a and b.
func (a *arm) common(b *arm) *arm {
	for a != b {
		if a.depth < b.depth {
			a, b = b, a
		}
		a = a.parent
	}
	return a
}

// Unlikely reports whether p is reached only on an error, or if a turn changes
// what the first one saw, other than by filling a cache.
func (p Point) Unlikely() bool {
	return slices.ContainsFunc(p.arm.doubts, func(cond *Value) bool { return !cond.testsCache })
}

// Loops yields the loops that p lies in, innermost first.
func (p Point) Loops() iter.Seq[*Span] {
	return func(yield func(*Span) bool) {
		for l := p.Loop; l != nil; l = l.Loop {
			if !yield(l) {
				return
			}
		}
	}
}

// Stack returns the calls of production code that p lies in, starting with the
// one that test code made.
func (p Point) Stack() []*Call {
	if c := p.Caller; c != nil && !c.root && !c.Callee.Test {
		return append(c.Stack(), c)
	}
	return nil
}

// InProduction reports whether p lies in a call of production code.
func (p Point) InProduction() bool {
	return p.Caller != nil && (!p.Caller.Callee.Test || p.Caller.InProduction())
}

// Production reports whether the callee is production code in view.
func (c *Call) Production() bool { return c.Callee != nil && !c.Callee.Test }

// Operands returns the arguments of c, after the literal's own value if it calls one.
func (c *Call) Operands() []*Value {
	if c.Closure == nil {
		return c.Args
	}
	return append([]*Value{c.Closure}, c.Args...)
}

// Constructs reports whether c returns an object that it made.
func (c *Call) Constructs() bool {
	if len(c.Results) == 0 || c.Callee == nil || c.Callee.Recv != "" {
		return false
	}
	result := c.Results[0]
	return result.IsObject() && result.Object().Original().BornIn(&c.Span) && result.Object().Original().Allocated()
}

// Turns returns r if it is a loop, or else the loop round it, or nil.
func (r *Region) Turns() *Span {
	if r.Repeats {
		return r.Span
	}
	return r.Loop
}

// Subjects returns the timed calls of production code that r's test code makes.
func (r *Region) Subjects() []*Call {
	return slices.DeleteFunc(slices.Clone(r.Calls), func(c *Call) bool { return !c.Production() || c.InProduction() })
}

// Times reports whether r makes a timed call of the function id, at any depth.
func (r *Region) Times(id facts.ID) bool {
	return slices.ContainsFunc(r.Calls, func(c *Call) bool { return c.ID == id })
}

// Entry returns the timed call of production code, made in r, that p lies in, or nil.
func (r *Region) Entry(p Point) *Call {
	if stack := p.Stack(); len(stack) > 0 && stack[0].Timed && r.Contains(stack[0].Point) {
		return stack[0]
	}
	return nil
}

// Benchmark traces a benchmark, or a test that holds a scenario.
func Benchmark(s *suite.Suite, f *facts.Func) *Trace {
	t := newTracer(s, f, benchmarkFuel)
	t.name, t.label = f.ID.Name(), f.ID.Name()
	return t.run([]*Value{t.tester()})
}

// Production traces the production function f, spending its effort on the calls of
// the functions in focus. Of its arguments only the constants in args are known.
func Production(s *suite.Suite, f *facts.Func, focus []facts.ID, args map[int]*Value) *Trace {
	t := newTracer(s, f, callerFuel)
	t.focus = focus
	params := make([]*Value, f.Arity())
	for i := range params {
		params[i] = t.unknown(facts.Other)
		params[i].Object().param = true
		if given := args[i]; given != nil {
			params[i].Known, params[i].source = given.Known, given.source
		}
	}
	if !f.RunsOnce() {
		t.Period = t.startLoop(nil)
	}
	return t.run(params)
}
