package carryover

import (
	_ "embed"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/model"
)

//go:embed doc.go
var doc string

// Analyzer reports benchmarks in which one iteration changes the input of the next.
var Analyzer = check.Analyzer("carryover", doc, judge)

func judge(p *check.Pass, b *model.Benchmark) {
	for _, l := range b.Loops {
		for _, c := range check.Always(l) {
			for i, operand := range c.Operands {
				// Workers that share the operand make one slip, which parallel reports.
				if v := p.Object(operand, c.Frame); v != nil && l.Worker != nil && !model.Within(v.Pos(), l.Worker.Node) && p.Races(c, i) != nil {
					continue
				}
				if v := lasting(p, l, operand, c.Frame); v != nil {
					check.Flag(p, b, use{c, i, v}, drained, closed, emptied, sorted, unreset, extended, multiplied, lengthened)
				} else if v := lasting(p, l, cycled(p, l, operand, c.Frame), c.Frame); v != nil && !fedElsewhere(p, l) {
					check.Flag(p, b, use{c, i, v}, sorted)
				}
			}
		}
	}
	check.FlagLoops(p, b, exhausted)
}

// A use is an operand of a timed call that outlives the iteration.
type use struct {
	*model.Call
	index  int // among the operands
	object *types.Var
}

func (u use) operand() ast.Expr { return u.Operands[u.index] }

func (u use) name() string { return strings.TrimPrefix(types.ExprString(u.operand()), "&") }

func (u use) isReceiver() bool { return u.index == 0 && u.HasReceiver() }

// lasting returns the object of which every iteration of l gets the same part in e, or nil.
func lasting(p *check.Pass, l *model.Loop, e ast.Expr, f *model.Frame) *types.Var {
	v := p.Object(e, f)
	if v == nil || l.Declares(v) {
		return nil
	}
	e, f = p.Resolve(e, f)
	varies := func(e ast.Expr) bool { return e != nil && !l.Invariant(e, f) }
	for n := range ast.Preorder(e) {
		index, _ := n.(*ast.IndexExpr)
		slice, _ := n.(*ast.SliceExpr)
		if index != nil && varies(index.Index) || slice != nil && (varies(slice.Low) || varies(slice.High)) {
			return nil
		}
	}
	return v
}

// cycled returns the list that the iterations go through again and again, if e
// is inputs[i%n], or x in an inner for _, x := range inputs.
func cycled(p *check.Pass, l *model.Loop, e ast.Expr, f *model.Frame) ast.Expr {
	e, f = p.Resolve(e, f)
	if v := p.Variable(e); v != nil && l.Declares(v) {
		return p.Ranged(v)
	}
	if element, ok := e.(*ast.IndexExpr); ok {
		index, _ := p.Resolve(element.Index, f)
		if wraps, ok := index.(*ast.BinaryExpr); ok && (wraps.Op == token.REM || wraps.Op == token.AND) {
			return element.X
		}
	}
	return nil
}

// restored reports whether an iteration of l may put objects back as they were:
// it assigns to them or to what was made from them, or gives one to a call that
// changes things and that harmless does not accept.
func restored(p *check.Pass, l *model.Loop, harmless func(c *model.Call, operand int) bool, objects ...*types.Var) bool {
	objects = holders(p, l, objects)
	for _, c := range l.Calls {
		if c.Callee == nil && c.Into == nil {
			return true // an unknown function value may have captured anything
		}
		for i, operand := range c.Operands {
			if c.IsWork() && slices.Contains(objects, p.Object(operand, c.Frame)) && !harmless(c, i) && !p.Effect(c).ReadOnly() {
				return true
			}
		}
	}
	return len(assignments(p, l, objects...)) > 0
}

// alone reports whether nothing in the iteration changes u's object but u itself.
func (u use) alone(p *check.Pass) bool {
	return !restored(p, u.Loop, func(c *model.Call, _ int) bool { return c == u.Call }, u.object)
}

// assignments returns the steps of l that write to any of objects.
func assignments(p *check.Pass, l *model.Loop, objects ...*types.Var) []*model.Step {
	return slices.DeleteFunc(slices.Clone(l.Steps), func(s *model.Step) bool {
		return !slices.ContainsFunc(p.Places(s.Node()), func(e ast.Expr) bool {
			v := p.Object(e, s.Frame)
			if v != nil && check.Refers(v.Type()) && p.Ranged(v) != nil {
				return slices.Contains(objects, v) || slices.Contains(objects, p.Object(p.Ranged(v), s.Frame)) // it points into what it ranges over
			}
			return slices.Contains(objects, p.Root(e)) || slices.Contains(objects, v)
		})
	})
}

// holders adds to objects the variables that the setup made from them, such as
// an encoder from a buffer.
func holders(p *check.Pass, l *model.Loop, objects []*types.Var) []*types.Var {
	for assign, s := range model.Find[*ast.AssignStmt](setup(l)) {
		v := p.Object(assign.Lhs[0], s.Frame)
		if v != nil && !effect.Is[*types.Basic](v.Type()) && p.Mentions(assign.Rhs[0], objects...) {
			objects = append(slices.Clip(objects), v)
		}
	}
	return objects
}

// setup returns the steps that come before l, with those of the enclosing benchmarks.
func setup(l *model.Loop) []*model.Step {
	steps := l.Benchmark.Steps[:l.Order]
	for b := l.Benchmark.Parent; b != nil; b = b.Parent {
		steps = slices.Concat(b.Steps, steps)
	}
	return steps
}

// givenTo reports whether the setup makes a call with v as an operand, for which match holds.
func givenTo(p *check.Pass, l *model.Loop, v *types.Var, match func(c *model.Call, operand int) bool) bool {
	for b := l.Benchmark; b != nil; b = b.Parent {
		for _, c := range b.Calls {
			for i, operand := range c.Operands {
				if (b != l.Benchmark || c.Order < l.Order) && p.Object(operand, c.Frame) == v && match(c, i) {
					return true
				}
			}
		}
	}
	return false
}

// fedElsewhere reports whether the input may last: b.N sizes it, or another goroutine runs.
func fedElsewhere(p *check.Pass, l *model.Loop) bool {
	return slices.ContainsFunc(l.Benchmark.Steps, func(s *model.Step) bool {
		_, concurrent := s.Node().(*ast.GoStmt)
		return concurrent || p.IsN(s.Node()) && s.Order < l.Order
	})
}
