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
	"sync"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/internal/model"
	"github.com/perfvet/perfvet/internal/source"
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
}

// A Trial is one run of a timed loop. Like package testing, a rehearsal runs a
// benchmark with a small b.N and then, if that can show more, with a larger.
type Trial struct {
	Name       string // of the benchmark, with the names that b.Run was really given
	N          int
	Repeat     bool        // the benchmark has run before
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
	Miss    *Miss     // set if it looked for an argument in a map, and found it nowhere
	Hit     bool      // it found an argument in a map
	Change  Change    // what it did to its operands; set in a trial's first iterations only

	inputs []value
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
	Unobserved Change = iota
	Unchanged
	Reordered // the same values in other places
	Rewritten
)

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

// Series returns the trial's calls grouped by their expression, in order of first appearance.
func (t *Trial) Series() [][]*Call {
	var series [][]*Call
	place := map[*ast.CallExpr]int{}
	for _, it := range t.Iterations {
		for _, c := range it.Calls {
			i, ok := place[c.Expr]
			if !ok {
				i, place[c.Expr], series = len(series), len(series), append(series, nil)
			}
			series[i] = append(series[i], c)
		}
	}
	return series
}
