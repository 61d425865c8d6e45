package judge

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"time"

	"github.com/perfvet/perfvet/internal/audit/collect"
	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
	"github.com/perfvet/perfvet/internal/text/human"
)

// untimedLoop finds a benchmark whose iterations do not count towards its result.
func (j *judge) untimedLoop() *flaw {
	first, last := j.Calls[0], j.Calls[len(j.Calls)-1]
	// A reset after some iterations of warming up comes as often in each call.
	resetsGrow := len(j.Calls) == 1 || last.Resets > j.Calls[len(j.Calls)-2].Resets
	neverStarted := j.Loop == nil && last.Stopped && last.Timed <= first.Timed+first.Timed/10 && last.Timed < last.Untimed
	neverRestarted := j.Loop != nil && j.Later.Statements == 0 && j.Paused.Statements > 0
	var message string
	switch {
	case j.Reports:
		return nil // it may keep its own time
	case resetsGrow && last.Resets >= last.N && (len(j.Calls) > 1 || last.LoopResets >= last.N):
		message = "resets the timer on every iteration, so that only the last is timed"
	case resetsGrow && last.LoopResets > 2:
		message = "keeps resetting the timer inside its loop, so that only the last few iterations are timed"
	case neverStarted && !j.handsOverCount(), neverRestarted:
		message = "runs its iterations with the timer stopped"
	default:
		return nil
	}
	return &flaw{check: timer, at: j.Benchmark.Position, message: fmt.Sprintf("%s\n%s timed and %s not, at b.N = %s",
		message, statements(last.Timed), number(last.Untimed), number(last.N))}
}

// Stopping and starting the timer stops the world twice, and adds some hundreds
// of nanoseconds to the result. That swamps an iteration of fewStatements.
const (
	fewStatements = 100
	fewTime       = 2 * time.Microsecond // under counters; more shows work that has none
)

// timesUncounted reports whether the module's code in later iterations calls, with the timer on,
// a function that has no counters, such as one in assembly. A method is never in assembly.
func (j *judge) timesUncounted() bool {
	graph := j.Later.Graph()
	for _, b := range j.Later.Blocks() {
		if !b.File().Own {
			continue
		}
		found, stopped := false, false
		for _, call := range callsIn(b) {
			sel, selected := call.Fun.(*ast.SelectorExpr)
			isMethod := selected && b.File().Imports(sel.X) == ""
			switch name := block.LastName(call.Fun); {
			case name == "StopTimer":
				stopped = true
			case name == "StartTimer":
				found, stopped = found && stopped, false // if an earlier block stopped it, nothing here was timed
			case !stopped && !isMethod && token.IsIdentifier(name) && types.Universe.Lookup(name) == nil:
				found = found || isUncounted(b, call, graph)
			}
		}
		if found {
			return true
		}
	}
	return false
}

// toggledTimer finds a benchmark that stops the timer in each iteration, round very little.
func (j *judge) toggledTimer() *flaw {
	l := j.Loop
	if l == nil || l.Stops < l.Trips-1 || len(l.Windows) < 5 || j.Later.Statements > fewStatements || j.timesUncounted() {
		return nil
	}
	// The quickest window is the one that the machine's load has spared.
	if !slices.ContainsFunc(l.Windows, func(w collect.Window) bool { return w.Time < fewTime*time.Duration(w.Len) }) {
		return nil
	}
	return &flaw{check: timer, at: j.stopSite(), message: "stops and starts the timer in each iteration, which adds more to the result than the " +
		statements(j.Later.Statements) + " that it times\nprepare the inputs before the loop, or for a batch of iterations at a time"}
}

// stopSite returns the position of the loop's call of StopTimer.
func (j *judge) stopSite() finding.Position {
	for _, b := range j.Later.Blocks() {
		if inTestFile(b) && slices.ContainsFunc(callsIn(b), func(call *ast.CallExpr) bool { return block.LastName(call.Fun) == "StopTimer" }) {
			return lineOf(b.File(), b.EndLine)
		}
	}
	return j.loopSite()
}

// builtInLoop finds a benchmark that is named for a method, and spends its time
// making the object, which production makes once.
//
//	for b.Loop() { NewIndex(words).Find(word) }
func (j *judge) builtInLoop() *flaw {
	const mostly = 0.9
	if len(j.calls) == 0 || j.calls[0].Statements < mostly*j.Later.Statements || j.Later.Statements < 10*fewStatements {
		return nil
	}
	build := j.calls[0]
	// The method may be too cheap to have a sample.
	used := j.calledByTests(j.Later)
	i := slices.IndexFunc(used, func(use *block.Func) bool { return use.Method() && makes(build.Func, use) && j.namedFor(use) })
	if i < 0 || !build.Func.File.Production() || j.namedFor(build.Func) || changesReceiver(used[i], j.Later) {
		return nil
	}
	if _, cold := j.name.Declares(fault.Cold); cold || j.shape().varies {
		return nil
	}
	witness := j.pkg.Source.BuildsOnce(build.Func)
	if witness == nil {
		return nil
	}
	return &flaw{check: timer, at: j.callSite(build.Frames), related: []finding.Related{*witness}, message: fmt.Sprintf(
		"%s builds the same thing in each iteration, and costs far more than %s\n%s of an iteration's %s are under it",
		build.Func, used[i], human.Percent(min(1, build.Statements/j.Later.Statements)), statements(j.Later.Statements))}
}

// calledByTests returns the functions outside test files that the test files call by name in c.
func (j *judge) calledByTests(c work.Counts) (funcs []*block.Func) {
	graph := c.Graph()
	for _, b := range c.Blocks() {
		if !b.File().Test {
			continue
		}
		for _, fn := range graph.Callees(b) {
			if !fn.File.Test && !slices.Contains(funcs, fn) {
				funcs = append(funcs, fn)
			}
		}
	}
	return funcs
}

// namedFor reports whether the benchmark's name holds the first word of fn's own.
func (j *judge) namedFor(fn *block.Func) bool {
	words := fault.Words(fn.Base())
	return len(words) > 0 && fault.Says(strings.TrimPrefix(j.Name, "Benchmark"), words[0])
}

// changesReceiver reports whether the blocks of a method that ran write to a
// field, so that each iteration may need a new object.
func changesReceiver(fn *block.Func, c work.Counts) (found bool) {
	for _, b := range fn.Blocks {
		if !c.Ran(b) {
			continue
		}
		found = found || b.Stores > 0
		b.Inspect(func(n ast.Node) bool {
			var targets []ast.Expr
			switch n := n.(type) {
			case *ast.AssignStmt:
				targets = n.Lhs
			case *ast.IncDecStmt:
				targets = []ast.Expr{n.X}
			}
			found = found || slices.ContainsFunc(targets, func(e ast.Expr) bool { _, local := e.(*ast.Ident); return !local })
			return true
		})
	}
	return found
}

// makes reports whether build returns the type of use's receiver or first parameter.
func makes(build, use *block.Func) bool {
	_, params := use.Params()
	made := results(build)
	if len(params) == 0 || len(made) == 0 || build.File.Package != use.File.Package || build == use {
		return false
	}
	name := block.LastName(made[0])
	if methods := interfaceIn(build.File, name); methods != nil {
		return use.Method() && hasMethod(methods, use.Base())
	}
	return ast.IsExported(name) && name == block.LastName(params[0]) || name != "" && name == use.Receiver()
}

// interfaceIn returns the interface that file declares with the given name, or nil.
func interfaceIn(file *block.File, name string) *ast.InterfaceType {
	for n := range ast.Preorder(file.Syntax()) {
		if spec, ok := n.(*ast.TypeSpec); ok && spec.Name.Name == name {
			methods, _ := spec.Type.(*ast.InterfaceType)
			return methods
		}
	}
	return nil
}

func hasMethod(t *ast.InterfaceType, name string) bool {
	return slices.ContainsFunc(t.Methods.List, func(m *ast.Field) bool { return len(m.Names) > 0 && m.Names[0].Name == name })
}
