package carryover

import (
	_ "embed"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/rehearse"
)

//go:embed doc.go
var doc string

// Analyzer reports benchmarks in which one iteration changes the input of the next.
var Analyzer = &analysis.Analyzer{
	Name:     "carryover",
	Doc:      check.Doc(doc, "carryover"),
	Requires: check.Requires(rehearse.Analyzer),
	Run:      run,
}

func run(pass *analysis.Pass) (any, error) {
	p := check.New(pass)
	stage := pass.ResultOf[rehearse.Analyzer].(*rehearse.Stage)
	for l := range p.TimedLoops() {
		for _, u := range usesIn(p, stage, l) {
			check.Flag(p, l.Benchmark, u, drained, closed, sorted, unreset, extended, multiplied, lengthened, usedUp, emptied, dwindling, settled, swelling)
		}
		for _, u := range cycledIn(p, stage, l) {
			check.Flag(p, l.Benchmark, u, sorted)
		}
	}
	return nil, nil
}

// A use is an operand of a timed call that outlives the iteration.
type use struct {
	*model.Call
	loop    *model.Loop
	stage   *rehearse.Stage
	index   int // among the operands
	operand ast.Expr
	object  *types.Var
}

func usesIn(p *check.Pass, stage *rehearse.Stage, l *model.Loop) []use {
	var uses []use
	for _, c := range l.Calls {
		if !always(l, c) {
			continue
		}
		for i, operand := range p.Operands(c) {
			if v := p.Object(operand, c.Frame); v != nil && !check.Fresh(l, v) && !picked(p, l, operand, c.Frame) {
				uses = append(uses, use{c, l, stage, i, operand, v})
			}
		}
	}
	return uses
}

// always reports whether every iteration of l times c.
func always(l *model.Loop, c *model.Call) bool {
	return c.Timed && !c.Conditional && check.IsWork(c) && c.Callee != nil && c.Loop == l
}

// cycledIn returns the uses of a list of inputs that the iterations go through
// again and again: inputs[i%n], or x in an inner for _, x := range inputs.
func cycledIn(p *check.Pass, stage *rehearse.Stage, l *model.Loop) []use {
	var uses []use
	for _, c := range l.Calls {
		for i, operand := range p.Operands(c) {
			def, f := p.Resolve(operand, c.Frame)
			var list ast.Expr
			if v := p.Variable(def); v != nil && check.Fresh(l, v) {
				list = p.Ranged(v)
			} else if element, ok := def.(*ast.IndexExpr); ok {
				if index, ok := element.Index.(*ast.BinaryExpr); ok && (index.Op == token.REM || index.Op == token.AND) {
					list = element.X
				}
			}
			if list == nil || !always(l, c) || fedElsewhere(p, l) {
				continue
			}
			if v := p.Object(list, f); v != nil && !check.Fresh(l, v) && !picked(p, l, list, f) {
				uses = append(uses, use{c, l, stage, i, operand, v})
			}
		}
	}
	return uses
}

// picked reports whether e is a part of its object that changes from one
// iteration to the next, as inputs[i] does.
func picked(p *check.Pass, l *model.Loop, e ast.Expr, f *model.Frame) bool {
	e, f = p.Resolve(e, f)
	for n := range ast.Preorder(e) {
		var by []ast.Expr
		switch n := n.(type) {
		case *ast.IndexExpr:
			by = []ast.Expr{n.Index}
		case *ast.SliceExpr:
			by = []ast.Expr{n.Low, n.High}
		}
		if slices.ContainsFunc(by, func(e ast.Expr) bool { return e != nil && !l.Invariant(e, f) }) {
			return true
		}
	}
	return false
}

func (u use) name() string { return strings.TrimPrefix(types.ExprString(u.operand), "&") }

func (u use) isReceiver(p *check.Pass) bool { return p.IsReceiver(u.Call, u.index) }

// series returns what the call did in rehearsal, in each benchmark that runs it.
func (u use) series() []*rehearse.Series {
	return slices.DeleteFunc(u.stage.Series(u.loop), func(s *rehearse.Series) bool { return s.First[0].Expr != u.Expr })
}

// assigned reports whether the iteration's own code writes to any of objects.
func assigned(p *check.Pass, l *model.Loop, objects ...*types.Var) bool {
	for n, f := range check.Iteration(l) {
		for _, place := range effect.Places(p.TypesInfo, n) {
			if slices.Contains(objects, p.Object(place, f)) {
				return true
			}
		}
	}
	return false
}

// restored reports whether the iteration may put objects back as they were: it
// assigns to them, or gives them to a call other than those that harmless accepts.
func restored(p *check.Pass, l *model.Loop, objects []*types.Var, harmless func(c *model.Call, operand int) bool) bool {
	for _, c := range l.Calls {
		if c.Callee == nil && c.Into == nil {
			return true // an unknown function value may have captured anything
		}
		for i, operand := range p.Operands(c) {
			if check.IsWork(c) && slices.Contains(objects, p.Object(operand, c.Frame)) && !harmless(c, i) {
				return true
			}
		}
	}
	return assigned(p, l, objects...)
}

// alone reports whether nothing in the iteration touches u's object but u itself.
func (u use) alone(p *check.Pass) bool {
	return !restored(p, u.loop, holders(p, u.loop, u.object), func(c *model.Call, _ int) bool { return c == u.Call })
}

// holders returns the objects and the variables that were made from them before
// the loop, such as an encoder from a buffer.
func holders(p *check.Pass, l *model.Loop, objects ...*types.Var) []*types.Var {
	for b := l.Benchmark; b != nil && b.Frame != nil; b = b.Parent {
		for n, f := range check.Whole(b) {
			assign, ok := n.(*ast.AssignStmt)
			if !ok || check.Within(n.Pos(), l.Body) {
				continue
			}
			if v := p.Object(assign.Lhs[0], f); v != nil && !slices.Contains(objects, v) && mayHold(v.Type()) && p.Mentions(assign.Rhs[0], objects...) {
				objects = append(objects, v)
			}
		}
	}
	return objects
}

func mayHold(t types.Type) bool {
	_, basic := t.Underlying().(*types.Basic)
	return !basic
}
