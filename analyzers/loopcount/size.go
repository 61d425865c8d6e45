package loopcount

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/model"
	"golang.org/x/tools/go/ast/inspector"
)

const fixTheSize = "the cost of an operation grows with b.N; use a fixed size, and sub-benchmarks for several"

// counters returns the variables that count l's iterations and are never wound back.
func counters(p *check.Pass, l *model.Loop) (all []*types.Var) {
	inBody := func(write inspector.Cursor) bool { return model.Within(write.Node().Pos(), l.Body) }
	if l.Index != nil && !slices.ContainsFunc(p.Writes(l.Index), inBody) {
		all = append(all, l.Index)
	}
	for step, s := range model.Find[*ast.IncDecStmt](l.Steps) {
		v := p.Variable(step.X)
		if step.Tok == token.INC && !s.Conditional && v != nil && !v.IsField() && !l.Declares(v) && len(p.Writes(v)) == 1 && p.IsWide(v.Type()) {
			all = append(all, v)
		}
	}
	return all
}

// sizedWork matches an inner loop or an allocation that the counter sizes.
func sizedWork(p *check.Pass, l *model.Loop) *check.Fault {
	if !full(p, l) {
		return nil
	}
	counters := counters(p, l)
	for _, s := range l.Steps {
		size := p.Bound(s.Node())
		if assign, ok := s.Node().(*ast.AssignStmt); ok && p.Builtin(assign.Rhs[0]) == "make" {
			size = assign.Rhs[0]
		}
		// An inner b.N loop is nested's, and a helper's is sizedCall's.
		isLoop := slices.ContainsFunc(l.Benchmark.Loops, func(inner *model.Loop) bool { return inner.Step == s })
		if size != nil && s.Timed && !s.Conditional && s.Frame == l.Frame && !isLoop && p.Size(size, s.Frame, counters...).Scales {
			return check.Faultf(s.Node(), "the size of this work is %s, so %s", types.ExprString(size), fixTheSize)
		}
	}
	return nil
}

// sizedCall matches f(b.N) and f(i) in the loop, where f's work grows with its argument.
func sizedCall(p *check.Pass, l *model.Loop) *check.Fault {
	if !full(p, l) {
		return nil
	}
	counters := counters(p, l)
	for _, c := range l.Calls {
		if f := sizedBy(p, c, counters, effect.Linear); f != nil && !c.Conditional {
			return f
		}
	}
	return nil
}

// oneBigCall matches f(b.N) in place of a loop, where f takes more than linear time.
func oneBigCall(p *check.Pass, b *model.Benchmark) *check.Fault {
	// A helper's loop that only makes the input is not the benchmark's loop.
	measures := func(l *model.Loop) bool {
		return l.Timed && (l.Frame == b.Frame || !p.Size(l.Frame.Call, l.Frame.Caller).Scales)
	}
	if slices.ContainsFunc(b.Loops, measures) || len(b.Testing("ReportMetric")) > 0 {
		return nil
	}
	for _, c := range b.Calls {
		if f := sizedBy(p, c, nil, effect.Superlinear); f != nil {
			return f
		}
	}
	return nil
}

func sizedBy(p *check.Pass, c *model.Call, counters []*types.Var, least effect.Degree) *check.Fault {
	for i, operand := range p.Inputs(c) {
		if !c.Timed || c.Deferred || !p.Size(operand, c.Frame, counters...).Scales {
			continue
		}
		if degree, at := p.Effect(c).Growth(effect.Place{Input: i}); degree >= least {
			return check.Faultf(c.Expr, "%s is the size of %s's problem, so %s", types.ExprString(operand), p.Callee(c), fixTheSize).
				See(at, "this work grows with it")
		}
	}
	return nil
}

// sizedFixture matches a search through a list that the setup filled with b.N entries.
func sizedFixture(p *check.Pass, l *model.Loop) *check.Fault {
	for _, fill := range l.Benchmark.Calls {
		if fill.Order > l.Order {
			break
		}
		object, list := filled(p, fill)
		for _, c := range check.Always(l) {
			if object == nil || len(c.Operands) == 0 || p.Object(c.Operands[0], c.Frame) != object {
				continue
			}
			degree, at := p.Effect(c).Growth(effect.Place{Field: list})
			if degree > effect.Constant && p.Effect(c).Find(0, effect.Shrinks, effect.Replaces) == nil {
				return check.Faultf(c.Expr, "%s goes through the b.N entries of %s, so %s", p.Callee(c), object.Name(), fixTheSize).
					Because(fill.Expr.Pos(), "they are added here").
					See(at, "they are all read here")
			}
		}
	}
	return nil
}

// filled returns the object, and its list, to which c gives b.N entries: c adds
// one in a b.N loop, or makes the object and is given the number.
func filled(p *check.Pass, c *model.Call) (object *types.Var, list string) {
	if c.Conditional {
		return nil, ""
	}
	for i, operand := range p.Inputs(c) {
		if c.Loop != nil && i == 0 && full(p, c.Loop) {
			if u := p.Effect(c).Always(0, effect.Appends); u != nil && p.Effect(c).Find(0, effect.Shrinks, effect.Replaces) == nil {
				return p.Object(operand, c.Frame), u.Field
			}
		}
		if results := p.Results(c); len(results) > 0 && p.Size(operand, c.Frame).Scales {
			if u := p.Effect(c).Always(i, effect.Sizes); u != nil {
				return results[0], u.Field
			}
		}
	}
	return nil, ""
}
