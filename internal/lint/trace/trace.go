// Package trace runs summaries symbolically, to see what a benchmark or a piece
// of production code does: which calls it makes, which objects it makes them
// on, which caches it tests, and which branches its constants decide.
//
// A run is one pass. It enters calls, takes both arms of a branch that it cannot
// decide, and runs the body of a loop once, leaving a record of what each value
// was computed from. That record then tells whether a value is the same on the
// next iteration. A run is bounded, and treats a call that it has no room for
// as able to change whatever it is given.
package trace

import (
	"iter"
	"math"

	"github.com/perfvet/perfvet/internal/lint/program"
	"github.com/perfvet/perfvet/internal/lint/summary"
)

// A Trace is the record of one run. Its lists are in order of execution.
type Trace struct {
	Root     *summary.Func
	Calls    []*Call
	Regions  []*Region
	Memos    []*Memo
	Branches []*Branch
	Lookups  []*Lookup

	// Period is the loop that stands for repeated calls of a production Root.
	// It is nil for a benchmark, and for a function that runs once a process.
	Period *Scope
	Whole  *Scope // the whole run
}

// A Site is a node of a function.
type Site struct {
	Func *summary.Func
	Node *summary.Node
}

// A Region is a timed loop of a benchmark, or the steps or a phase of a scenario.
type Region struct {
	*Scope
	Name     string // the benchmark's, with * for what is not constant
	Label    string // Name, with whatever text went into the rest, and the phase
	Scenario bool
	Trace    *Trace
	Calls    []*Call // the timed calls that lie in no inner Region
	Literals []Site  // likewise, the function literals that test code calls
}

// A Call is a call of a declared function, or of a function literal that
// production code has returned.
type Call struct {
	Site
	ID      summary.ID
	Callee  *summary.Func // nil if there is no summary
	Args    []*Value      // the receiver leading
	Results []*Value
	Scope   *Scope // where it is made
	Cost    summary.Cost
	Timed   bool
	Dynamic bool // made through an interface or a function value

	start, end int
}

// A Branch is an If of production code that the run decided.
type Branch struct {
	Site
	Outcome bool
	Cond    *Value
	Scope   *Scope
}

// A Lookup is production code picking an implementation from a table.
type Lookup struct {
	Site
	Key   *Value
	Scope *Scope
}

// A Scope is a stretch of a run: a call, a loop, or the arm of a branch.
type Scope struct {
	Site
	Parent   *Scope
	Call     *Call   // the innermost call that it lies in
	Region   *Region // the innermost Region that it lies in
	Loop     *Scope  // the innermost loop that it lies in, or is
	Unlikely bool    // it runs only if an iteration changes what the first one saw

	start, end int
	uncertain  *Scope // the innermost scope that may not run, or may run again
	cond       *Value // what decides whether or how often it runs
}

const open = math.MaxInt

func (s *Scope) holds(time int) bool { return s.start <= time && time < s.end }

// Contains reports whether inner is s or lies in s.
func (s *Scope) Contains(inner *Scope) bool { return s.holds(inner.start) }

// Loops yields the loops that s lies in, innermost first.
func (s *Scope) Loops() iter.Seq[*Scope] {
	return func(yield func(*Scope) bool) {
		for l := s.Loop; l != nil && yield(l); {
			l = l.Parent.Loop
		}
	}
}

// Stack returns the calls of production code that s lies in, starting with the
// one that test code made.
func (s *Scope) Stack() []*Call {
	if c := s.Call; c != nil && !c.Callee.Test {
		return append(c.Scope.Stack(), c)
	}
	return nil
}

// InProduction reports whether s lies in a call of production code.
func (s *Scope) InProduction() bool {
	return s.Call != nil && (!s.Call.Callee.Test || s.Call.Scope.InProduction())
}

// Contains reports whether s lies within the call.
func (c *Call) Contains(s *Scope) bool { return c.start <= s.start && s.start < c.end }

// Production reports whether the callee is production code in view.
func (c *Call) Production() bool { return c.Callee != nil && !c.Callee.Test }

// Production runs the production function f, spending its effort on the calls of
// the functions in focus. Arguments are unknown unless args has them.
func Production(p *program.Program, f *summary.Func, focus []summary.ID, args map[int]*Value) *Trace {
	t := newTracer(p, f, callerFuel)
	t.focus = focus
	params := make([]*Value, f.Params)
	for i := range params {
		params[i] = t.unknown(summary.KindOther)
		params[i].obj.param = true
		if given := args[i]; given != nil {
			params[i] = t.constantPart(given)
		}
	}
	if !runsOnce(f) {
		t.Period = t.pushLoop(nil, nil)
	}
	t.run(f, params)
	return t.Trace
}

// runsOnce reports whether f is main or initialises a package.
func runsOnce(f *summary.Func) bool {
	return f.Recv == "" && (f.ID.Name() == "main" || f.ID.Name() == "init")
}
