package timer

import (
	"go/ast"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/model"
)

// heavy is the effort from which setup is 1% or more of a one-second run, even
// if its calls are as quick as those of math/rand, a quarter of what they are taken for.
const heavy = 4e7

// firstHeavy returns the statement by which the timed work before b's one b.N
// loop, or else after it, becomes heavy. It returns nil if it never does.
func firstHeavy(p *check.Pass, b *model.Benchmark, before bool) ast.Node {
	// b.Loop leaves out both by itself.
	if len(b.Loops) != 1 || b.Loops[0].Kind == model.BLoop || !b.Loops[0].Running || !b.Loops[0].Timed {
		return nil
	}
	l, effort := b.Loops[0], 0.0
	for _, s := range b.Steps {
		if !s.Timed || s.Loop != nil || s.Order < l.Order != before || model.Within(l.Stmt.Pos(), s.Node()) {
			continue
		}
		if effort += p.Effort(b, s); effort >= heavy {
			return statement(s, l.Step).Node()
		}
	}
	return nil
}

// statement returns the statement that leads to s, at the top of the innermost
// function that leads to other too.
func statement(s, other *model.Step) inspector.Cursor {
	pos, f := s.Node().Pos(), s.Frame
	for !leadsTo(f, other.Frame) {
		pos, f = f.Call.Pos(), f.Caller
	}
	for stmt := range f.Cursor.Children() {
		if model.Within(pos, stmt.Node()) {
			return stmt
		}
	}
	return s.Cursor
}

func leadsTo(f, other *model.Frame) bool {
	return other != nil && (other == f || leadsTo(f, other.Caller))
}

func heavySetup(p *check.Pass, b *model.Benchmark) *check.Fault {
	stmt := firstHeavy(p, b, true)
	if stmt == nil {
		return nil
	}
	f := check.Faultf(stmt, "this setup is heavy and runs with the timer on, so a share of it is added to each operation; call ResetTimer after it, or use b.Loop").
		Because(b.Loops[0].Stmt.Pos(), "the loop that is meant to be timed")
	return offerReset(p, b.Loops[0], stmt, f)
}

func heavyTeardown(p *check.Pass, b *model.Benchmark) *check.Fault {
	stmt := firstHeavy(p, b, false)
	if stmt == nil {
		return nil
	}
	return check.Faultf(stmt, "this teardown is heavy and runs with the timer on, so a share of it is added to each operation; call StopTimer before it, or use b.Loop").
		Because(b.Loops[0].Stmt.Pos(), "the loop that is meant to be timed")
}

// offerReset offers to reset the timer between setup and the statement that
// leads to l, if both are in the benchmark's own function.
func offerReset(p *check.Pass, l *model.Loop, setup ast.Node, f *check.Fault) *check.Fault {
	b := l.Benchmark
	pos := statement(l.Step, b.Steps[0]).Node().Pos()
	if own := p.Own(b, pos); own != "" && model.Within(setup.Pos(), b.Frame.Body) && setup.End() <= pos {
		indent := strings.Repeat("\t", p.Fset.Position(pos).Column-1)
		f.Fix("Call "+own+".ResetTimer before the loop", pos, pos, own+".ResetTimer()\n"+indent)
	}
	return f
}

// timedInputs matches a timed b.N loop that only prepares for the next one.
// That never amortises, since it grows with b.N too.
func timedInputs(p *check.Pass, b *model.Benchmark) *check.Fault {
	if len(b.Loops) != 2 {
		return nil
	}
	fill, l := b.Loops[0], b.Loops[1]
	// Loops in branches may be alternatives, and one in a goroutine or a handler runs beside the other.
	if !fill.Timed || !l.Timed || l.Outer != nil || fill.Worker != nil || fill.Conditional || fill.Repeat != nil || fill.Deferred {
		return nil
	}
	for f := fill.Frame; f != nil && f != l.Frame; f = f.Caller {
		if f.Callback {
			return nil
		}
	}
	isWork := func(c *model.Call) bool { return c.IsWork() && c.Timed }
	isProduction := func(c *model.Call) bool { return c.Timed && p.Production(c.Callee) }
	isSubject := func(c *model.Call) bool { return isProduction(c) && check.NamedFor(b, c) }
	makesInputs := slices.ContainsFunc(fill.Calls, isWork) && !slices.ContainsFunc(fill.Calls, isProduction) &&
		slices.ContainsFunc(l.Calls, isProduction) && feeds(p, fill, l)
	fillsFixture := slices.ContainsFunc(fill.Calls, isProduction) && !slices.ContainsFunc(fill.Calls, isSubject) &&
		slices.ContainsFunc(l.Calls, func(c *model.Call) bool { return isSubject(c) && strings.HasSuffix(b.Name, c.Callee.Name()) })
	if !makesInputs && !fillsFixture || slices.ContainsFunc(fill.Calls, func(c *model.Call) bool { return c.Deferred }) {
		return nil
	}
	f := check.Faultf(fill.Stmt, "this loop prepares b.N inputs with the timer on, so each operation is charged for one; call ResetTimer after it").
		Because(l.Stmt.Pos(), "the loop that is meant to be timed")
	if !makesInputs {
		return f // the pair may be meant, under a poor name
	}
	return offerReset(p, l, fill.Stmt, f)
}

// feeds reports whether the loop from assigns to a list that the loop to mentions.
func feeds(p *check.Pass, from, to *model.Loop) bool {
	for c := range to.Cursor.Preorder((*ast.Ident)(nil)) {
		id := c.Node().(*ast.Ident)
		made, _ := p.Value(id, to.Frame)
		changes := func(s *model.Step) bool {
			return slices.ContainsFunc(p.Places(s.Node()), func(e ast.Expr) bool {
				given, _ := p.Given(p.Root(e), s.Frame)
				return p.Root(e) == p.Variable(id) || given == made
			})
		}
		if v := p.Variable(id); v != nil && check.Refers(v.Type()) && slices.ContainsFunc(from.Steps, changes) {
			return true
		}
	}
	return false
}

// rebuilt matches a loop that spends its time making the same fixture, for a
// tiny operation that leaves it as it was:
//
//	for b.Loop() { First(evens(1000)) }
func rebuilt(p *check.Pass, l *model.Loop) *check.Fault {
	const leastEffort = 1000
	for _, build := range l.Calls {
		varies := func(e ast.Expr) bool { return !l.Invariant(e, build.Frame) }
		// Whether production's own constructor belongs in the loop is for production to say.
		if build.Into == nil || !build.Timed || build.Conditional || check.NamedFor(l.Benchmark, build) || slices.ContainsFunc(build.Operands, varies) {
			continue
		}
		results := p.Results(build)
		takes := func(e ast.Expr) bool { return e == build.Expr || slices.Contains(results, p.Root(e)) }
		users := slices.DeleteFunc(slices.Clone(l.Calls), func(c *model.Call) bool { return !slices.ContainsFunc(c.Operands, takes) })
		if len(users) != 1 || !p.Production(users[0].Callee) || !p.Effect(users[0]).ReadOnly() || p.Effect(users[0]).Steps == 0 {
			continue
		}
		if p.CallEffort(build) >= leastEffort {
			return check.Faultf(build.Expr, "%s builds the same thing on each iteration and costs far more than %s, which leaves it unchanged; move it out of the loop", p.Callee(build), p.Callee(users[0])).
				Unless(p.Callee(users[0]), fault.Cold)
		}
	}
	return nil
}
