package carryover

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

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
	if strings.HasSuffix(sorts.Field, "[]") {
		return check.Excusef("lists within %s are sorted in place, but they may be too short for their order to matter", u.name())
	}
	presorts := func(c *model.Call, i int) bool { return p.Effect(c).Always(i, effect.Sorts) != nil }
	if givenTo(p, u.Loop, u.object, presorts) || inOrder(p, u) {
		return check.Excusef("%s is sorted in place, but is in order to begin with", u.name())
	}
	return check.Faultf(u.Expr, "%s sorts %s in place, so every iteration but the first times sorted input; copy it from an untouched original in each iteration", p.Callee(u.Call), u.name()).
		See(sorts.At, "it is sorted here").
		Unless(p.Callee(u.Call), fault.Settled)
}

// inOrder reports whether u's operand starts as a literal in rising order, or
// empty, and is given no elements but ones that rise with a loop's counter.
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
	isList := func(e ast.Expr, f *model.Frame) bool {
		if element, ok := e.(*ast.IndexExpr); ok {
			e = element.X
		}
		made, _ := p.Value(e, f)
		return made == def || p.Variable(e) == u.object
	}
	filled := p.Builtin(def) == "make"
	for _, s := range setup(u.Loop) {
		call, _ := s.Node().(*ast.CallExpr)
		if name := p.Builtin(s.Node()); call != nil && name != "len" && name != "append" && slices.ContainsFunc(call.Args, func(e ast.Expr) bool { return isList(e, s.Frame) }) {
			return false // the call may fill it
		}
		for i, place := range p.Places(s.Node()) {
			if !isList(place, s.Frame) {
				continue
			}
			if !addsRising(p, s, place, i) {
				return false
			}
			filled = true
		}
	}
	return filled
}

// addsRising matches a step whose assignment i, to place, is one of
//
//	xs[i] = i
//	xs = append(xs, Item{ID: i})
func addsRising(p *check.Pass, s *model.Step, place ast.Expr, i int) bool {
	assign, _ := s.Node().(*ast.AssignStmt)
	if assign == nil || len(assign.Rhs) <= i || s.Repeat == nil {
		return false
	}
	if element, ok := place.(*ast.IndexExpr); ok {
		return rises(p, assign.Rhs[i], s.Frame, p.Variable(element.Index))
	}
	call, _ := assign.Rhs[i].(*ast.CallExpr)
	if p.Builtin(assign.Rhs[i]) != "append" || len(call.Args) != 2 {
		return false
	}
	var counter ast.Expr
	switch loop := s.Repeat.Node().(type) {
	case *ast.RangeStmt:
		counter = loop.Key
	case *ast.ForStmt:
		if post, ok := loop.Post.(*ast.IncDecStmt); ok && post.Tok == token.INC {
			counter = post.X
		}
	}
	return p.Variable(counter) != nil && rises(p, call.Args[1], s.Frame, p.Variable(counter))
}

// rises reports whether e grows with counter, or is a struct made from such numbers and constants.
func rises(p *check.Pass, e ast.Expr, f *model.Frame, counter *types.Var) bool {
	var parts []ast.Expr
	switch e := ast.Unparen(e).(type) {
	case *ast.CallExpr:
		parts = e.Args
	case *ast.CompositeLit:
		parts = e.Elts
	case *ast.KeyValueExpr:
		return rises(p, e.Value, f, counter)
	}
	if !effect.Is[*types.Struct](p.TypesInfo.TypeOf(e)) {
		return p.Size(e, f, counter).Scales
	}
	parts = slices.DeleteFunc(slices.Clone(parts), func(part ast.Expr) bool { return p.Constant(part, f) != nil })
	return len(parts) > 0 && !slices.ContainsFunc(parts, func(part ast.Expr) bool { return !rises(p, part, f, counter) })
}
