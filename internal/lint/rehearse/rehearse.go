// Package rehearse plays a benchmark through on paper, to see what its
// iterations do with its own fixture.
//
// It interprets the source at hand. Nothing is compiled, and no code of the
// user's runs or reaches a file, the clock or the network; the only real calls
// are to a table of standard functions that work on memory alone. A rehearsal
// stops at the first thing that it cannot follow, such as a goroutine or a
// branch on an unknown value, and after a fixed number of steps. So it says
// nothing about many benchmarks, but what it does say happened.
package rehearse

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"sync"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/source"
)

// Analyzer provides the [*Stage] of a package. It reports nothing.
var Analyzer = &analysis.Analyzer{
	Name:       "benchrehearsal",
	Doc:        "interpret benchmarks on their own fixtures",
	Requires:   []*analysis.Analyzer{model.Analyzer, source.Analyzer},
	ResultType: reflect.TypeFor[*Stage](),
	Run: func(pass *analysis.Pass) (any, error) {
		index := pass.ResultOf[source.Analyzer].(*source.Index)
		s := &Stage{
			model:      pass.ResultOf[model.Analyzer].(*model.Model),
			index:      index,
			sizes:      pass.TypesSizes,
			unsettled:  sync.OnceValue(func() map[*types.Var]bool { return unsettled(index) }),
			timedLoops: map[ast.Stmt]bool{},
			names:      map[*types.Func]string{},
			rehearsed:  map[*ast.FuncDecl][]*Trial{},
		}
		for l := range s.model.TimedLoops() {
			s.timedLoops[l.Stmt] = true
		}
		return s, nil
	},
}

// A Stage rehearses the benchmarks of one package, each once and on demand.
// It is safe for concurrent use.
type Stage struct {
	model      *model.Model
	index      *source.Index
	sizes      types.Sizes
	unsettled  func() map[*types.Var]bool
	timedLoops map[ast.Stmt]bool

	mu        sync.Mutex
	rehearsed map[*ast.FuncDecl][]*Trial
	names     map[*types.Func]string // full names, which are slow to spell
}

// A Trial is one run of a timed loop. Like package testing, a rehearsal runs a
// benchmark with a small b.N and then, if that can show more, with a larger.
type Trial struct {
	Name       string      // of the benchmark, with the names that b.Run was really given
	Iterations []Iteration // those that finished, in order; at least two

	loop ast.Stmt
	run  *ast.CallExpr
}

// An Iteration is what one pass of a loop did with the timer on.
type Iteration struct {
	Steps int     // a measure of work: about one for each expression evaluated
	Blind bool    // it made a call whose work is not in Steps
	Calls []*Call // the first few
}

// A Call is a call from test code to other code, or from the loop to a helper.
type Call struct {
	Expr   *ast.CallExpr
	Callee *types.Func
	Steps  int

	Outcome Outcome
	Error   string    // the error's text, if it failed and that is known
	Exit    token.Pos // the callee's return statement, if it has source and took one
	Guard   token.Pos // an if statement that kept it from the rest of its work, if it had done next to none
	Miss    *Miss     // set if it looked for an argument in a map, and found it nowhere
	Hit     bool      // it found an argument in a map
	Empty   bool      // it returned just a nil pointer, or false without a position

	inputs        []value
	before, after []fingerprint // of each operand; set in a trial's first iterations only
	result        fingerprint   // likewise
	started       int           // steps
}

// An Outcome is what a call's last result says.
type Outcome int

// The outcomes.
const (
	Silent    Outcome = iota // neither an error nor a bool, or not known
	Succeeded                // a nil error or true
	Failed                   // an error
	Refused                  // false
)

// A Miss is a fruitless lookup in a map.
type Miss struct {
	Lookup token.Pos
	Filled token.Pos // the last call by which test code put a key there, if any
	Keys   int       // the size of the map
}

// A Change says how a call left the memory that its operands reach.
type Change int

// The changes.
const (
	Unchanged  Change = iota
	Unobserved        // unknown values were in the way, or it was not one of a trial's first iterations
	Reordered         // the same values in other places
	Rewritten
)

// ChangeTo returns what c did to its operand i, where a receiver comes first.
func (c *Call) ChangeTo(i int) Change {
	if i >= len(c.after) {
		return Unobserved
	}
	return c.before[i].compare(c.after[i])
}

// Change returns the most that c did to any operand.
func (c *Call) Change() Change {
	if c.after == nil {
		return Unobserved
	}
	change := Unchanged
	for i := range c.after {
		change = max(change, c.ChangeTo(i))
	}
	return change
}

// Growth returns how many values c added to what its operand i reaches, or 0 if
// that was not observed. It is negative if c took some away.
func (c *Call) Growth(i int) int {
	if i >= len(c.after) {
		return 0
	}
	return c.after[i].size - c.before[i].size
}

// Buffers reports whether c was seen to add to a standard buffer that its operand i reaches.
func (c *Call) Buffers(i int) bool {
	return i < len(c.after) && c.after[i].buffered > c.before[i].buffered
}

// Differs reports whether c and other were seen to return different results.
func (c *Call) Differs(other *Call) bool {
	return c.after != nil && other.after != nil && !c.result.partial && !other.result.partial && c.result != other.result
}

// Follows reports whether c got its operands as earlier left them, as far as that could be seen.
func (c *Call) Follows(earlier *Call) bool {
	return c.before != nil && slices.Equal(c.before, earlier.after)
}

// Trials returns the runs of l, which are none if the rehearsal did not get there.
func (s *Stage) Trials(l *model.Loop) []*Trial {
	s.mu.Lock()
	defer s.mu.Unlock()
	top := l.Benchmark.Decl
	all, ok := s.rehearsed[top]
	if !ok {
		all = s.rehearse(top)
		s.rehearsed[top] = all
	}
	var trials []*Trial
	for _, t := range all {
		if t.loop == l.Stmt && t.run == l.Benchmark.Run && len(t.Iterations) >= 2 {
			trials = append(trials, t)
		}
	}
	return trials
}

// A Series is what one call expression of a loop did in one benchmark.
type Series struct {
	Benchmark   string  // as in [Trial.Name]
	First, Last []*Call // in the first trial and in the last, which may be the same
	Iterations  int     // of the last trial
}

// Series returns a series for each call of l, in each benchmark that runs it.
func (s *Stage) Series(l *model.Loop) []*Series {
	type key struct {
		benchmark string
		expr      *ast.CallExpr
	}
	var all []*Series
	byKey := map[key]*Series{}
	for _, t := range s.Trials(l) {
		calls := map[key][]*Call{}
		for _, it := range t.Iterations {
			for _, c := range it.Calls {
				k := key{t.Name, c.Expr}
				if calls[k] = append(calls[k], c); byKey[k] == nil {
					byKey[k] = &Series{Benchmark: t.Name}
					all = append(all, byKey[k])
				}
			}
		}
		for k, calls := range calls {
			series := byKey[k]
			if series.Last, series.Iterations = calls, len(t.Iterations); series.First == nil {
				series.First = calls
			}
		}
	}
	return all
}

// Fruitless reports whether c failed, was refused or missed.
func (c *Call) Fruitless() bool { return c.Outcome == Failed || c.Outcome == Refused || c.Miss != nil }

// Mostly returns the last call for which holds is true, if that is so of three
// in four of the last trial's calls.
func (s *Series) Mostly(holds func(*Call) bool) *Call {
	var last *Call
	count := 0
	for _, c := range s.Last {
		if holds(c) {
			last, count = c, count+1
		}
	}
	if 4*count < 3*len(s.Last) {
		return nil
	}
	return last
}

// Repeats reports whether the first calls had the same operands, as far as
// those could be seen, and left them as they were. Later calls will do likewise.
func (s *Series) Repeats() bool {
	for i, c := range s.First[1:] {
		if c.before != nil && (!c.Follows(s.First[i]) || !c.Follows(c)) {
			return false
		}
	}
	return len(s.First) > 1 && s.First[1].after != nil
}

// Keeps reports whether each of the first calls grew its operand i, if sign is
// 1, or shrank it, if sign is -1, and nothing undid that in between.
func (s *Series) Keeps(i, sign int) bool {
	if len(s.First) < watched {
		return false
	}
	for j, c := range s.First[:watched] {
		if c.Growth(i)*sign <= 0 || j > 0 && c.before[i].size != s.First[j-1].after[i].size {
			return false
		}
	}
	return true
}

// UsedUp reports whether the first call bore fruit and changed its operands,
// and then the calls stopped bearing fruit for good.
func (s *Series) UsedUp() bool {
	first := s.First[0]
	if first.Fruitless() || first.Change() == Unchanged || s.Mostly((*Call).Fruitless) == nil {
		return false
	}
	spent := slices.IndexFunc(s.Last, (*Call).Fruitless)
	return !slices.ContainsFunc(s.Last[spent:], func(c *Call) bool { return !c.Fruitless() })
}
