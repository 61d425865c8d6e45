package timer

import (
	_ "embed"
	"go/ast"
	"go/types"
	"slices"

	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/note"
)

//go:embed doc.go
var doc string

// Analyzer reports benchmarks whose timer does not cover the work, or covers more.
var Analyzer = check.Analyzer("timer", doc, judge)

func judge(p *check.Pass, b *model.Benchmark) {
	switch {
	case len(b.Subs) > 0: // package testing reports only the sub-benchmarks
	case b.Opaque && len(b.Loops) > 0:
		note.GaveUp(p.Pass, b.Name, "its *testing.B goes to code that may work the timer")
	case b.Opaque:
	case len(b.Testing("ReportMetric")) > 0:
		note.Excused(p.Pass, b.Name, "it reports figures of its own, and may have no use for the timer")
	default:
		check.Flag(p, b, b, borrowed, inWorker, neverTimed, resetLast, heavySetup, heavyTeardown, timedInputs, unawaited)
		check.FlagLoops(p, b, resetInLoop, resetPerCase, neverRestarted, neverStopped, subjectUntimed, toggled, rebuilt, unflushed, abandoned)
	}
}

var timerMethods = []string{"ResetTimer", "StartTimer", "StopTimer"}

// calls returns those of all that are of the named methods of testing.B, and not deferred.
func calls(all []*model.Call, methods ...string) []*model.Call {
	return slices.DeleteFunc(slices.Clone(all), func(c *model.Call) bool { return !slices.Contains(methods, c.Testing()) || c.Deferred })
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
	borrows := func(c *model.Call) bool { return p.Borrows(b, c) }
	wrong := slices.DeleteFunc(b.Testing(timerMethods...), func(c *model.Call) bool { return !borrows(c) })
	if len(wrong) == 0 {
		return nil
	}
	if slices.ContainsFunc(b.Testing("RunParallel"), borrows) || slices.ContainsFunc(b.Loops, func(l *model.Loop) bool { return l.Borrowed }) {
		return check.Excusef("it takes its count from the enclosing benchmark too, which is the same slip; loopcount reports it")
	}
	c := wrong[0]
	f := check.Faultf(c.Expr, "%s works the timer of the enclosing benchmark, which does nothing to the sub-benchmark's; use the sub-benchmark's own *testing.B", types.ExprString(c.Expr.Fun))
	// Mending one of a pair would be worse than none.
	if own := p.Own(b, c.Operands[0].Pos()); own != "" && len(wrong) == 1 && c.Testing() == "ResetTimer" && c.Loop == nil {
		f.Fix("Call "+own+".ResetTimer", c.Operands[0].Pos(), c.Operands[0].End(), own)
	}
	return f
}

func inWorker(_ *check.Pass, b *model.Benchmark) *check.Fault {
	for _, c := range b.Testing(timerMethods...) {
		// What is called back, as by a sync.Once, may run in one worker only.
		if c.Worker != nil && !c.Frame.Callback {
			return check.Faultf(c.Expr, "the RunParallel workers share one timer, so %s in one of them races with the rest and upsets their time too; call it outside RunParallel", c.Testing())
		}
	}
	return nil
}

// neverTimed matches a benchmark whose loop the timer misses altogether.
func neverTimed(p *check.Pass, b *model.Benchmark) *check.Fault {
	timers, stops := calls(b.Calls, timerMethods...), calls(b.Calls, "StopTimer")
	unsure := slices.ContainsFunc(timers, func(c *model.Call) bool { return c.Conditional })
	if len(b.Loops) == 0 || len(stops) == 0 || unsure || slices.ContainsFunc(b.Loops, func(l *model.Loop) bool { return l.Timed }) {
		return nil
	}
	// The loop may only prepare for b.N operations of another shape, or check them.
	l := b.Loops[len(b.Loops)-1]
	elsewhere := slices.ContainsFunc(b.Steps, func(s *model.Step) bool { return s.Timed && p.IsN(s.Node()) }) ||
		slices.ContainsFunc(b.Steps[l.Order:], func(s *model.Step) bool { return s.Timed && isWork(b, s) })
	if l.Running || elsewhere {
		return nil
	}
	f := check.Faultf(l.Stmt, "the timer is stopped when the loop runs, so none of it is measured; call StartTimer before it").
		Because(stops[len(stops)-1].Expr.Pos(), "it is stopped here")
	if last := timers[len(timers)-1]; last.Testing() == "ResetTimer" {
		f.Because(last.Expr.Pos(), "ResetTimer does not start it")
	}
	return f
}

// isWork reports whether s does something itself, other than to count or to call package testing.
func isWork(b *model.Benchmark, s *model.Step) bool {
	switch s.Node().(type) {
	case *ast.BlockStmt, *ast.ExprStmt, *ast.SelectorExpr, *ast.DeferStmt:
		return false
	}
	c := b.CallAt(s)
	counts := s.Loop != nil && s.Frame == s.Loop.Frame && s.Node().Pos() < s.Loop.Body.Pos()
	return !counts && (c == nil || c.IsWork())
}

func resetLast(_ *check.Pass, b *model.Benchmark) *check.Fault {
	for _, c := range b.Testing("ResetTimer") {
		last := c.Loop == nil && c.Repeat == nil && !slices.ContainsFunc(b.Steps[c.Order:], func(s *model.Step) bool { return isWork(b, s) })
		if len(b.Loops) > 0 && !c.Conditional && (c.Deferred && c.Frame == b.Frame || last) {
			return check.Faultf(c.Expr, "ResetTimer after the loop throws the whole measurement away; call it before the loop")
		}
	}
	return nil
}

func resetInLoop(_ *check.Pass, l *model.Loop) *check.Fault {
	// In a worker, it is inWorker's.
	if reset := always(l, "ResetTimer"); reset != nil && l.Worker == nil {
		return check.Faultf(reset.Expr, "ResetTimer in the loop throws away all but the last iteration, yet the time is divided by b.N; use StopTimer and StartTimer")
	}
	return nil
}

// resetPerCase matches a table of cases that share one benchmark:
//
//	for _, c := range cases {
//		b.ResetTimer()
//		for range b.N { ... }
//	}
func resetPerCase(p *check.Pass, l *model.Loop) *check.Fault {
	if l.Repeat == nil || l.Outer != nil || p.Size(p.Bound(l.Repeat.Node()), l.Repeat.Frame).Fixed < 2 {
		return nil
	}
	// A loop that passes cases over, or ends early, may be a search for just one.
	for leave := range l.Repeat.Cursor.Preorder((*ast.BranchStmt)(nil), (*ast.ReturnStmt)(nil)) {
		if !l.Cursor.Contains(leave) {
			return nil
		}
	}
	for _, reset := range calls(l.Benchmark.Calls, "ResetTimer") {
		if reset.Repeat == l.Repeat && !reset.Conditional {
			return check.Faultf(reset.Expr, "each case resets the timer, so only the last one is measured; give each its own b.Run")
		}
	}
	return nil
}

func neverRestarted(p *check.Pass, l *model.Loop) *check.Fault {
	if len(calls(l.Calls, "StartTimer")) > 0 || l.Worker != nil {
		return nil
	}
	for _, stop := range calls(l.Calls, "StopTimer") {
		if stop.Loop == l && goesOn(p, stop) {
			return check.Faultf(stop.Expr, "the loop stops the timer and never starts it again, so later iterations are not measured; call StartTimer before the work")
		}
	}
	return nil
}

// goesOn reports whether more iterations follow c: it is in no branch that
// fails, leaves the loop, or tests for the last iteration.
func goesOn(p *check.Pass, c *model.Call) bool {
	for _, test := range c.Tests {
		isLast := slices.ContainsFunc(test.On, func(e ast.Expr) bool {
			_, derived := p.Count(e, test.Frame)
			return derived
		})
		if isLast || p.Fails(test.Branch) || check.Leaves(test.Branch) {
			return false
		}
	}
	return true
}

func neverStopped(_ *check.Pass, l *model.Loop) *check.Fault {
	start := always(l, "StartTimer")
	mayStop := func(c *model.Call) bool { return c.Testing() == "StopTimer" || c.Callee == nil && c.Into == nil }
	if start == nil || l.Worker != nil || slices.ContainsFunc(l.Calls, mayStop) {
		return nil
	}
	if !slices.ContainsFunc(l.Steps, func(s *model.Step) bool { return s.Order < start.Order && isWork(l.Benchmark, s) }) {
		return nil // nothing comes before it
	}
	return check.Faultf(start.Expr, "the loop starts the timer but never stops it, so the setup before this call is timed too; call StopTimer before the setup")
}

// toggle returns the StopTimer of a loop that stops and starts the timer in each
// iteration, or nil, and the work that it does with the timer on.
func toggle(l *model.Loop) (stop *model.Call, timed []*model.Step) {
	if always(l, "StartTimer") == nil || l.Worker != nil {
		return nil, nil
	}
	return always(l, "StopTimer"), slices.DeleteFunc(slices.Clone(l.Steps), func(s *model.Step) bool { return !s.Timed || !isWork(l.Benchmark, s) })
}

// subjectUntimed matches StopTimer and StartTimer the wrong way round.
func subjectUntimed(p *check.Pass, l *model.Loop) *check.Fault {
	stop, timed := toggle(l)
	if stop == nil || slices.ContainsFunc(l.Calls, func(c *model.Call) bool { return c.Timed && check.NamedFor(l.Benchmark, c) }) {
		return nil
	}
	if len(timed) == 0 {
		return check.Faultf(stop.Expr, "the whole iteration runs with the timer stopped; start it before the work")
	}
	for _, c := range l.Calls {
		if p.Production(c.Callee) && l.Benchmark.Name == "Benchmark"+c.Callee.Name() {
			return check.Faultf(c.Expr, "%s, which the benchmark is named for, runs only with the timer stopped; swap StopTimer and StartTimer", p.Callee(c)).
				Because(stop.Expr.Pos(), "it is stopped here")
		}
	}
	return nil
}

// toggled matches StopTimer and StartTimer round work that takes a few dozen nanoseconds at most.
func toggled(p *check.Pass, l *model.Loop) *check.Fault {
	stop, timed := toggle(l)
	if stop == nil || !tiny(p, l.Benchmark, timed) {
		return nil
	}
	return check.Faultf(stop.Expr, "the timer is stopped and started round a few nanoseconds of work, and each pair adds far more than that to the result; prepare a batch of inputs at once, or time the setup too")
}

// tiny reports whether steps hold no loop, wait for nothing, handle nothing of
// unknown size, and call only a little code of the same kind.
func tiny(p *check.Pass, b *model.Benchmark, steps []*model.Step) bool {
	total := 0
	for _, s := range steps {
		cost := 1
		switch n := s.Node().(type) {
		case *ast.ForStmt, *ast.RangeStmt, *ast.GoStmt, *ast.BranchStmt:
			return false
		case *ast.CallExpr:
			if c := b.CallAt(s); c != nil {
				cost = p.Effect(c).Steps
			} else if !effect.IsBasic(p.TypesInfo.TypeOf(n), types.IsNumeric) || p.Builtin(n) == "copy" {
				return false
			}
		}
		if cost == 0 || p.Waits(s) {
			return false
		}
		total += cost
	}
	return total < effect.Few
}
