package check

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/perfvet/perfvet/internal/lint/model"
)

// Results returns the variables that receive c's results.
func (p *Pass) Results(c *model.Call) []*types.Var {
	var vars []*types.Var
	for n := range ast.Preorder(c.Frame.Body) {
		if assign, ok := n.(*ast.AssignStmt); ok && assign.Rhs[0] == c.Expr {
			for _, lhs := range assign.Lhs {
				if v := p.Root(lhs); v != nil {
					vars = append(vars, v)
				}
			}
		}
	}
	return vars
}

// Tested reports whether the benchmark may fail over a result of c: the result
// decides a branch that fails the test, or is handed to code that might.
func (p *Pass) Tested(c *model.Call) bool {
	results := p.Results(c)
	mentions := func(root ast.Node) bool {
		// A test that comes earlier was of another call's result.
		stale := root.End() < c.Expr.Pos() && (c.Loop == nil || !Within(root.Pos(), c.Loop.Stmt))
		return Within(c.Expr.Pos(), root) || !stale && p.Mentions(root, results...)
	}
	for n := range ast.Preorder(c.Frame.Body) {
		switch n := n.(type) {
		case *ast.IfStmt:
			if mentions(n.Cond) && p.Fails(n) {
				return true
			}
		case *ast.SwitchStmt:
			if mentions(n) && p.Fails(n) {
				return true
			}
		case *ast.ReturnStmt:
			if mentions(n) {
				return true
			}
		case *ast.CallExpr:
			if slices.ContainsFunc(n.Args, p.isTB) && mentions(n) {
				return true
			}
		}
	}
	return false
}

func (p *Pass) isTB(e ast.Expr) bool { return HasMethod(p.TypesInfo.TypeOf(e), "FailNow") }

// Fails reports whether root holds a call that can fail a test.
func (p *Pass) Fails(root ast.Node) bool {
	for n := range ast.Preorder(root) {
		call, ok := n.(*ast.CallExpr)
		if !ok {
			continue
		}
		callee := typeutil.Callee(p.TypesInfo, call)
		failure := func(prefix string) bool { return callee != nil && strings.HasPrefix(callee.Name(), prefix) }
		if slices.ContainsFunc([]string{"Error", "Fail", "Fatal", "Panic", "panic"}, failure) || slices.ContainsFunc(call.Args, p.isTB) {
			return true
		}
	}
	return false
}
