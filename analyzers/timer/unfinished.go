package timer

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/model"
)

// unawaited matches a loop that starts goroutines in a benchmark that waits for
// nothing, or not until the timer has stopped.
func unawaited(p *check.Pass, b *model.Benchmark) *check.Fault {
	i := slices.IndexFunc(b.Steps, func(s *model.Step) bool {
		_, starts := s.Node().(*ast.GoStmt)
		return (starts || waitGroup(b.CallAt(s)) == "Go") && s.Timed && s.Loop != nil && !s.Conditional
	})
	if i < 0 || slices.ContainsFunc(b.Steps, p.Waits) {
		return nil
	}
	start, works := b.Steps[i], false
	if c := b.CallAt(start); c != nil {
		fn, _ := p.Resolve(c.Expr.Args[0], c.Frame)
		_, isLiteral := fn.(*ast.FuncLit)
		works = !isLiteral // wg.Go(work); a literal's calls are among the benchmark's
	}
	var late *model.Call
	for _, c := range b.Calls {
		started := model.Within(c.Expr.Pos(), start.Node()) || model.Within(statement(c.Step, start).Node().Pos(), start.Loop.Stmt) && c.Deferred
		switch method := waitGroup(c); {
		case method == "Wait" && !c.Timed && !c.Deferred:
			late = c
		case method != "" && method != "Wait", !c.IsWork():
		case started:
			works = true
		case (c.Order > start.Loop.Order || c.Deferred) && !p.Effect(c).ReadOnly():
			return nil // it may be what waits
		}
	}
	f := check.Faultf(start.Node(), "nothing waits for these goroutines, so only starting them is timed; wait for them, or use RunParallel")
	if late != nil {
		f = check.Faultf(start.Node(), "the benchmark waits for these goroutines only once the timer has stopped, so only starting them is sure to be timed; wait with the timer on, or use RunParallel").
			Because(late.Expr.Pos(), "it waits here")
	}
	if !works {
		return check.Excusef("nothing waits for its goroutines, but they do nothing, so starting them is the subject")
	}
	return f.Unless("", fault.Launch)
}

// waitGroup returns the name of the method of sync.WaitGroup that c calls, or "".
func waitGroup(c *model.Call) string {
	if c == nil || c.Callee == nil || !strings.HasPrefix(c.Callee.FullName(), "(*sync.WaitGroup).") {
		return ""
	}
	return c.Callee.Name()
}

// unflushed matches a writer that each iteration makes, writes to and drops,
// although closing it is part of the work.
func unflushed(p *check.Pass, l *model.Loop) *check.Fault {
	for _, create := range l.Calls {
		results := p.Results(create)
		if !create.Timed || len(results) == 0 || !l.Declares(results[0]) {
			continue
		}
		if rest := p.Effect(create).Anywhere(effect.Buffers); rest != nil && onlyWritten(p, create, results[0]) {
			return check.Faultf(create.Expr, "%s is never closed or flushed, so the work that it puts off until then is not timed; finish it in each iteration", results[0].Name()).
				See(rest.At, "the rest of the work is done here")
		}
	}
	return nil
}

// abandoned matches a compressor that each iteration resets and writes to, but never finishes.
func abandoned(p *check.Pass, l *model.Loop) *check.Fault {
	resets := []string{"(*compress/flate.Writer).Reset", "(*compress/gzip.Writer).Reset", "(*compress/zlib.Writer).Reset"}
	for _, reset := range check.Always(l) {
		if !slices.Contains(resets, reset.Callee.FullName()) || check.NamedFor(l.Benchmark, reset) {
			continue
		}
		if w := p.Object(reset.Operands[0], reset.Frame); w != nil && onlyWritten(p, reset, w) {
			return check.Faultf(reset.Expr, "%s is reset without being closed or flushed, so the work that it puts off until then is not timed; finish it in each iteration", w.Name())
		}
	}
	return nil
}

// onlyWritten reports whether the iteration, apart from its call start, writes
// to w and does nothing else with it.
func onlyWritten(p *check.Pass, start *model.Call, w *types.Var) (written bool) {
	l, writes := start.Loop, map[ast.Node]bool{}
	for _, c := range l.Calls {
		for i, operand := range c.Operands {
			// What the loop's function defers runs after b.Loop has stopped the timer.
			tooLate := c.Deferred && c.Frame == l.Frame && l.Kind == model.BLoop
			writes[operand] = tooLate || p.Object(operand, c.Frame) == w && feedsWriter(p, c, i)
		}
	}
	code := start.Frame.Cursor
	if start.Frame == l.Frame {
		code = l.Cursor
	}
	for c := range code.Preorder((*ast.Ident)(nil)) {
		id := c.Node().(*ast.Ident)
		if p.TypesInfo.Uses[id] == nil || p.Object(id, start.Frame) != w || model.Within(id.Pos(), start.Expr) || p.Renames(c) {
			continue
		}
		if !writes[id] {
			return false
		}
		written = true
	}
	return written
}

// feedsWriter reports whether c hands data to its operand i, and cannot finish it.
func feedsWriter(p *check.Pass, c *model.Call, i int) bool {
	if t := p.InputType(c, i); t != nil || c.Callee == nil {
		return effect.Is[*types.Interface](t) && effect.HasMethod(t, "Write") && !effect.HasMethod(t, "Close", "Flush")
	}
	if p.Effect(c).Always(effect.Elsewhere, effect.Flushes) != nil {
		return false
	}
	// Adding to a batch is a subject of its own, if the benchmark is named for it.
	adds := p.Effect(c).Find(i, effect.Appends) != nil && p.Effect(c).Anywhere(effect.Outputs) == nil
	return slices.Contains([]string{"Write", "WriteByte", "WriteRune", "WriteString"}, c.Callee.Name()) || adds && !check.NamedFor(c.Loop.Benchmark, c)
}
