package carryover

import (
	"go/ast"
	"go/constant"
	"go/token"
	"slices"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/model"
)

// sorted matches a sort of a slice that nothing shuffles again.
func sorted(p *check.Pass, u use) *check.Fault {
	sorts := p.Effect(u.Call).Always(u.index, effect.Sorts)
	if sorts == nil || restored(p, u.Loop, func(c *model.Call, _ int) bool { return c == u.Call }, u.object, p.Object(u.operand(), u.Frame)) {
		return nil
	}
	presorts := func(c *model.Call, i int) bool { return p.Effect(c).Always(i, effect.Sorts) != nil }
	if givenTo(p, u.Loop, u.object, presorts) || inOrder(p, u) {
		return check.Excusef("%s is sorted in place, but is in order to begin with", u.name())
	}
	return check.Faultf(u.Expr, "%s sorts %s in place, so every iteration but the first times sorted input; copy it from an untouched original in each iteration", p.Callee(u.Call), u.name()).
		See(sorts.At, "it is sorted here").
		Unless(p.Callee(u.Call), fault.Settled)
}

// inOrder reports whether u's operand is a literal in rising order, or is made
// and given no elements but those of xs[i] = i.
func inOrder(p *check.Pass, u use) bool {
	def, f := p.Value(u.operand(), u.Frame)
	if lit, ok := def.(*ast.CompositeLit); ok {
		for i := 1; i < len(lit.Elts); i++ {
			x, y := p.Constant(lit.Elts[i-1], f), p.Constant(lit.Elts[i], f)
			if x == nil || y == nil || constant.Compare(x, token.GTR, y) {
				return false
			}
		}
		return true
	}
	if p.Builtin(def) != "make" {
		return false
	}
	isList := func(e ast.Expr, f *model.Frame) bool {
		if element, ok := e.(*ast.IndexExpr); ok {
			e = element.X
		}
		made, _ := p.Value(e, f)
		return made == def
	}
	for _, s := range setup(u.Loop) {
		call, _ := s.Node().(*ast.CallExpr)
		if call != nil && p.Builtin(call) != "len" && slices.ContainsFunc(call.Args, func(e ast.Expr) bool { return isList(e, s.Frame) }) {
			return false // the call may fill it
		}
		for i, place := range p.Places(s.Node()) {
			element, _ := place.(*ast.IndexExpr)
			assign, _ := s.Node().(*ast.AssignStmt)
			if p.Root(place) == u.object && element == nil {
				return false
			}
			if element != nil && isList(element, s.Frame) && (assign == nil || len(assign.Rhs) <= i || !p.Size(assign.Rhs[i], s.Frame, p.Variable(element.Index)).Scales) {
				return false
			}
		}
	}
	return true
}
