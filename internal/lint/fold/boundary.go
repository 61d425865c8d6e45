package fold

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/perfvet/perfvet/internal/lint/model"
)

// enterLoop learns the variables of the loop's function that are defined before
// it and never change. The compiler knows no others: a parameter or a captured
// variable is loaded at run time.
func (s *scope) enterLoop() {
	changed := assigned(s.info, s.body)
	setup := *s
	setup.graph = &graph{Compiler: s.Compiler, loop: s.loop, addressed: s.addressed}
	ast.Inspect(s.body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.ValueSpec:
			if n.End() < s.loop.Stmt.Pos() {
				setup.stmt(&ast.DeclStmt{Decl: &ast.GenDecl{Tok: token.VAR, Specs: []ast.Spec{n}}})
			}
		case *ast.AssignStmt:
			if n.End() < s.loop.Stmt.Pos() && n.Tok == token.DEFINE {
				setup.stmt(n)
			}
		}
		for v := range changed {
			delete(s.vars, v)
		}
		return true
	})
	// Setup's own operations are not the loop's, but what it has let escape has escaped.
	s.roots = setup.roots
}

// leaveLoop marks the variables that are needed outside the loop.
func (s *scope) leaveLoop() {
	used := map[*types.Var]bool{}
	ast.Inspect(s.body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.AssignStmt:
			if _, plain := n.Rhs[0].(*ast.Ident); plain && len(n.Rhs) == 1 && isBlank(n.Lhs[0]) {
				return false // _ = v quiets the type checker, and needs nothing
			}
		case *ast.Ident:
			if v, ok := s.info.Uses[n].(*types.Var); ok {
				used[v] = true
			}
		}
		return n != s.loop.Body
	})
	for v, value := range s.vars {
		if used[v] || !within(v, s.body) {
			s.need(value)
		}
	}
}

func isBlank(e ast.Expr) bool {
	id, ok := e.(*ast.Ident)
	return ok && id.Name == "_"
}

func within(v *types.Var, n ast.Node) bool { return n.Pos() <= v.Pos() && v.Pos() < n.End() }

// assigned returns the variables that may change in root after their definition.
func assigned(info *types.Info, root ast.Node) map[*types.Var]bool {
	vars := map[*types.Var]bool{}
	note := func(places ...ast.Expr) {
		for _, e := range places {
			if id := holder(info, e); id != nil {
				if v, ok := info.Uses[id].(*types.Var); ok {
					vars[v] = true
				}
			}
		}
	}
	for n := range ast.Preorder(root) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			note(n.Lhs...)
		case *ast.IncDecStmt:
			note(n.X)
		case *ast.RangeStmt:
			note(n.Key, n.Value)
		case *ast.UnaryExpr:
			if n.Op == token.AND {
				note(n.X)
			}
		case *ast.SelectorExpr:
			if takesAddress(info, n) {
				note(n.X)
			}
		}
	}
	return vars
}

// holder returns the variable whose own storage holds e, as x holds x.f[2] if f
// is an array. It returns nil if a pointer, slice or map lies between.
func holder(info *types.Info, e ast.Expr) *ast.Ident {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return e
	case *ast.SelectorExpr:
		if sel := info.Selections[e]; sel != nil && !sel.Indirect() {
			return holder(info, e.X)
		}
	case *ast.IndexExpr:
		if _, ok := info.TypeOf(e.X).Underlying().(*types.Array); ok {
			return holder(info, e.X)
		}
	}
	return nil
}

// takesAddress reports whether e selects a pointer method of a variable.
func takesAddress(info *types.Info, e *ast.SelectorExpr) bool {
	sel := info.Selections[e]
	if sel == nil || sel.Kind() != types.MethodVal {
		return false
	}
	_, wants := sel.Obj().(*types.Func).Signature().Recv().Type().(*types.Pointer)
	_, has := sel.Recv().Underlying().(*types.Pointer)
	return wants && !has
}

// helper returns the one function of the test code that call can reach, or nil.
func (s *scope) helper(call *ast.CallExpr) *model.Frame {
	calls := slices.DeleteFunc(slices.Clone(s.loop.Calls), func(c *model.Call) bool { return c.Expr != call })
	if len(calls) != 1 {
		return nil
	}
	return calls[0].Into
}
