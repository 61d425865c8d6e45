package timer

import (
	_ "embed"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/program"
	"github.com/perfvet/perfvet/internal/lint/rehearse"
)

//go:embed doc.go
var doc string

// Analyzer reports benchmarks whose timer does not cover the work, or covers more.
var Analyzer = &analysis.Analyzer{
	Name:     "timer",
	Doc:      check.Doc(doc, "timer"),
	Requires: check.Requires(rehearse.Analyzer, program.Analyzer),
	Run:      run,
}

func run(pass *analysis.Pass) (any, error) {
	p := check.New(pass)
	for b := range p.All() {
		// A benchmark with metrics of its own may have no use for the timer.
		if b.Frame == nil || b.Opaque || check.Calls(b, "ReportMetric") {
			continue
		}
		check.Flag(p, b, b, borrowed, inWorker, neverTimed, resetLast, heavySetup, heavyTeardown, timedInputs, unawaited)
		for _, l := range b.Loops {
			if l.Timed {
				check.Flag(p, b, l, resetInLoop, resetPerCase, neverRestarted, neverStopped, subjectUntimed, toggled, rebuilt, unflushed, abandoned)
			}
		}
	}
	return nil, nil
}

func isTimer(c *model.Call) bool { return strings.HasSuffix(c.Testing(), "Timer") }

// calls returns those that are of the named method of testing.B, and not deferred.
func calls(all []*model.Call, method string) []*model.Call {
	return slices.DeleteFunc(slices.Clone(all), func(c *model.Call) bool { return c.Testing() != method || c.Deferred })
}

// always returns the first call of the named method that each iteration makes, or nil.
func always(l *model.Loop, method string) *model.Call {
	for _, c := range calls(l.Calls, method) {
		if !c.Conditional && c.Loop == l {
			return c
		}
	}
	return nil
}

// borrowed matches outer.ResetTimer() in a sub-benchmark.
func borrowed(p *check.Pass, b *model.Benchmark) *check.Fault {
	var f *check.Fault
	for _, c := range b.Calls {
		sel, ok := c.Expr.Fun.(*ast.SelectorExpr)
		if !ok || !isTimer(c) {
			continue
		}
		if owner := p.Owner(sel.X, c.Frame); owner == nil || owner == b {
			continue
		}
		if f != nil {
			f.SuggestedFixes = nil // mending one of a pair would be worse than none
			break
		}
		f = check.Faultf(c.Expr, "%s works the timer of the enclosing benchmark, which does nothing to the sub-benchmark's; use the sub-benchmark's own *testing.B", types.ExprString(sel))
		if own := p.Param(b, sel.Pos()); own != "" && c.Testing() == "ResetTimer" && c.Loop == nil {
			f.Fix("Call "+own+".ResetTimer", sel.X.Pos(), sel.X.End(), own)
		}
	}
	return f
}

func inWorker(_ *check.Pass, b *model.Benchmark) *check.Fault {
	for _, c := range b.Calls {
		for f := c.Frame; f != nil && isTimer(c); f = f.Caller {
			if slices.ContainsFunc(b.Loops, func(l *model.Loop) bool { return l.Worker == f }) {
				return check.Faultf(c.Expr, "the RunParallel workers share one timer, so %s in one of them races with the rest and upsets their time too; call it outside RunParallel", c.Testing())
			}
		}
	}
	return nil
}

// neverTimed matches a benchmark whose loop the timer misses altogether.
func neverTimed(p *check.Pass, b *model.Benchmark) *check.Fault {
	if len(b.Loops) == 0 || slices.ContainsFunc(b.Loops, func(l *model.Loop) bool { return l.Timed }) {
		return nil
	}
	l := b.Loops[len(b.Loops)-1]
	timers := slices.DeleteFunc(slices.Clone(b.Calls), func(c *model.Call) bool { return !isTimer(c) || c.Deferred })
	if len(timers) == 0 || slices.ContainsFunc(timers, func(c *model.Call) bool { return c.Conditional }) {
		return nil
	}
	if stops := calls(timers, "StopTimer"); !l.Running && len(stops) > 0 {
		// The loop may only check what b.N operations of another shape have done.
		for n := range check.Whole(b) {
			if p.IsN(n) && n.Pos() < stops[len(stops)-1].Expr.Pos() && len(b.Loops) == 1 && !check.Within(n.Pos(), l.Stmt) && !check.Calls(b, "ResetTimer") {
				return nil
			}
		}
		// Or it may prepare for them.
		if starts := calls(timers, "StartTimer"); len(starts) > 0 {
			if start := starts[len(starts)-1]; slices.Index(b.Calls, start) > firstOf(b, l) && !ends(b, start) {
				return nil
			}
		}
		f := check.Faultf(l.Stmt, "the timer is stopped when the loop runs, so none of it is measured; call StartTimer before it").
			Because(stops[len(stops)-1].Expr.Pos(), "it is stopped here")
		if last := timers[len(timers)-1]; last.Testing() == "ResetTimer" {
			f.Because(last.Expr.Pos(), "ResetTimer does not start it")
		}
		return f
	}
	return nil
}

// ends reports whether c is the last statement of b.
func ends(b *model.Benchmark, c *model.Call) bool {
	body := b.Frame.Body.List
	return isCall(body[len(body)-1], c)
}

func resetLast(_ *check.Pass, b *model.Benchmark) *check.Fault {
	for _, c := range b.Calls {
		if c.Testing() == "ResetTimer" && len(b.Loops) > 0 && !c.Conditional && (c.Deferred && c.Frame == b.Frame || ends(b, c)) {
			return check.Faultf(c.Expr, "ResetTimer after the loop throws the whole measurement away; call it before the loop")
		}
	}
	return nil
}

// firstOf returns the index among b's calls at which l begins, as near as that is known.
func firstOf(b *model.Benchmark, l *model.Loop) int {
	if len(l.Calls) == 0 {
		return -1
	}
	return slices.Index(b.Calls, l.Calls[0])
}

func isCall(stmt ast.Stmt, c *model.Call) bool {
	expr, ok := stmt.(*ast.ExprStmt)
	return ok && c != nil && expr.X == c.Expr
}

func resetInLoop(_ *check.Pass, l *model.Loop) *check.Fault {
	if reset := always(l, "ResetTimer"); reset != nil && l.Worker == nil {
		return check.Faultf(reset.Expr, "ResetTimer in the loop throws away all but the last iteration, yet the time is divided by b.N; use StopTimer and StartTimer")
	}
	return nil
}

// resetPerCase matches a table of cases that share one benchmark, each resetting the timer.
func resetPerCase(p *check.Pass, l *model.Loop) *check.Fault {
	for _, stmt := range l.Frame.Body.List {
		table, ok := stmt.(*ast.RangeStmt)
		if !ok || l.Outer != nil || !slices.Contains(table.Body.List, l.Stmt) {
			continue
		}
		rows, _ := p.Resolve(table.X, l.Frame)
		if lit, ok := rows.(*ast.CompositeLit); !ok || len(lit.Elts) < 2 {
			continue
		}
		for _, reset := range calls(l.Benchmark.Calls, "ResetTimer") {
			if slices.ContainsFunc(table.Body.List, func(s ast.Stmt) bool { return isCall(s, reset) }) {
				return check.Faultf(reset.Expr, "each case resets the timer, so only the last one is measured; give each its own b.Run")
			}
		}
	}
	return nil
}

func neverRestarted(p *check.Pass, l *model.Loop) *check.Fault {
	if len(calls(l.Calls, "StartTimer")) > 0 {
		return nil
	}
	for _, stop := range calls(l.Calls, "StopTimer") {
		if stop.Loop == l && (!stop.Conditional || stop.Frame == l.Frame && goesOn(p, l, stop)) {
			return check.Faultf(stop.Expr, "the loop stops the timer and never starts it again, so later iterations are not measured; call StartTimer before the work")
		}
	}
	return nil
}

// goesOn reports whether more iterations follow the branch that holds c: it
// does not fail, leave the loop, or test for the last iteration.
func goesOn(p *check.Pass, l *model.Loop, c *model.Call) bool {
	path := p.Enclosing(c.Expr.Pos())
	i := slices.IndexFunc(path, func(n ast.Node) bool { _, ok := n.(*ast.IfStmt); return ok })
	if i < 0 || !check.Within(path[i].Pos(), l.Body) || p.Fails(path[i]) {
		return false
	}
	for n := range ast.Preorder(path[i]) {
		switch n.(type) {
		case *ast.BranchStmt, *ast.ReturnStmt:
			return false
		}
	}
	_, last := p.Count(path[i].(*ast.IfStmt).Cond, l.Frame)
	return !last
}

func neverStopped(_ *check.Pass, l *model.Loop) *check.Fault {
	start := always(l, "StartTimer")
	if start == nil || slices.ContainsFunc(l.Calls, func(c *model.Call) bool { return c.Testing() == "StopTimer" }) {
		return nil
	}
	if isCall(l.Body.List[0], start) || slices.ContainsFunc(l.Calls, func(c *model.Call) bool { return c.Callee == nil && c.Into == nil }) {
		return nil // nothing comes before it, or something unknown may stop the timer
	}
	return check.Faultf(start.Expr, "the loop starts the timer but never stops it, so the setup before this call is timed too; call StopTimer before the setup")
}

// timedPart returns the statements of a loop that toggles the timer at its top
// level, which run with it on.
func timedPart(l *model.Loop) (timed []ast.Stmt, ok bool) {
	stop, start := always(l, "StopTimer"), always(l, "StartTimer")
	i := slices.IndexFunc(l.Body.List, func(s ast.Stmt) bool { return isCall(s, stop) })
	j := slices.IndexFunc(l.Body.List, func(s ast.Stmt) bool { return isCall(s, start) })
	switch {
	case i < 0 || j < 0 || len(calls(l.Calls, "StopTimer"))+len(calls(l.Calls, "StartTimer")) > 2:
		return nil, false
	case j < i:
		return l.Body.List[j+1 : i], true
	}
	return slices.Concat(l.Body.List[:i], l.Body.List[j+1:]), true
}

// subjectUntimed matches StopTimer and StartTimer the wrong way round.
func subjectUntimed(p *check.Pass, l *model.Loop) *check.Fault {
	timed, ok := timedPart(l)
	if !ok {
		return nil
	}
	stop := always(l, "StopTimer")
	if len(timed) == 0 {
		return check.Faultf(stop.Expr, "the whole iteration runs with the timer stopped; start it before the work")
	}
	var subject *model.Call
	for _, c := range l.Calls {
		isTimed := slices.ContainsFunc(timed, func(s ast.Stmt) bool { return check.Within(check.Origin(c, l.Frame).Pos(), s) })
		if isTimed && check.NamedFor(l.Benchmark, c.Callee) {
			return nil
		}
		if !isTimed && p.Production(c.Callee) && l.Benchmark.Name == "Benchmark"+c.Callee.Name() {
			subject = c
		}
	}
	if subject == nil {
		return nil
	}
	return check.Faultf(subject.Expr, "%s, which the benchmark is named for, runs only with the timer stopped; swap StopTimer and StartTimer", p.Callee(subject)).
		Because(stop.Expr.Pos(), "it is stopped here")
}

func toggled(p *check.Pass, l *model.Loop) *check.Fault {
	stop := always(l, "StopTimer")
	if stop == nil || always(l, "StartTimer") == nil {
		return nil
	}
	timed, ok := timedPart(l)
	tiny := ok && effect.Tiny(p.Source, p.TypesInfo, &ast.BlockStmt{List: timed})
	if !tiny && !rehearsedTiny(p, l) {
		return nil
	}
	return check.Faultf(stop.Expr, "the timer is stopped and started round a few nanoseconds of work, and each pair adds far more than that to the result; prepare a batch of inputs at once, or time the setup too")
}

// rehearsedTiny reports whether every iteration did next to nothing in rehearsal.
func rehearsedTiny(p *check.Pass, l *model.Loop) bool {
	const mostSteps, mostEffort = 100, 200
	trials := p.ResultOf[rehearse.Analyzer].(*rehearse.Stage).Trials(l)
	for _, t := range trials {
		if slices.ContainsFunc(t.Iterations, func(it rehearse.Iteration) bool { return it.Blind || it.Steps > mostSteps }) {
			return false
		}
	}
	// A standard function counts as a few steps, however dear it is.
	return len(trials) > 0 && !slices.ContainsFunc(l.Calls, func(c *model.Call) bool {
		return c.Timed && check.IsWork(c) && effect.Effort(p.Source, p.TypesInfo, c.Expr, nil) > mostEffort
	})
}
