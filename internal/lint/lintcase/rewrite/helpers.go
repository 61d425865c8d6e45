package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// captured returns the local variables that n uses and does not declare.
func (m *module) captured(n ast.Node) []*types.Var {
	var vars []*types.Var
	for id := range all[*ast.Ident](n) {
		if v, ok := m.Uses[id].(*types.Var); ok && !v.IsField() && isOutside(v, n) && !slices.Contains(vars, v) {
			vars = append(vars, v)
		}
	}
	return vars
}

// isOutside reports whether obj is local to a function, but not to n.
func isOutside(obj types.Object, n ast.Node) bool {
	local := obj.Pkg() != nil && obj.Parent() != nil && obj.Parent() != obj.Pkg().Scope() && !is[*types.PkgName](obj)
	return local && (obj.Pos() < n.Pos() || n.End() <= obj.Pos())
}

// helperFor returns the parameters and the arguments of a function that holds n.
// It fails if a copy of a variable would not do for n, or a type cannot be named in f.
func (m *module) helperFor(f *file, n ast.Node) (params, args string, ok bool) {
	for id := range all[*ast.Ident](n) {
		if obj := m.Uses[id]; obj != nil && isOutside(obj, n) && !is[*types.Var](obj) {
			return "", "", false // a local constant or type
		}
	}
	ok = true
	qualify := func(pkg *types.Package) string {
		if pkg.Path() == f.path {
			return ""
		}
		ok = ok && slices.ContainsFunc(f.Imports, func(spec *ast.ImportSpec) bool { return spec.Path.Value == `"`+pkg.Path()+`"` })
		return pkg.Name()
	}
	var paramList, argList []string
	for _, v := range m.captured(n) {
		typ, arg := v.Type(), v.Name()
		switch {
		case m.assigns(n, v):
			return "", "", false
		case is[*types.Struct](typ.Underlying()) || is[*types.Array](typ.Underlying()):
			if !m.onlySelected(n, v) {
				return "", "", false
			}
			typ, arg = types.NewPointer(typ), "&"+arg
		}
		paramList, argList = append(paramList, v.Name()+" "+types.TypeString(typ, qualify)), append(argList, arg)
	}
	return strings.Join(paramList, ", "), strings.Join(argList, ", "), ok
}

// assigns reports whether n assigns v itself, or takes its address.
func (m *module) assigns(n ast.Node, v *types.Var) bool {
	for n := range ast.Preorder(n) {
		var places []ast.Expr
		switch n := n.(type) {
		case *ast.AssignStmt:
			places = n.Lhs
		case *ast.IncDecStmt:
			places = []ast.Expr{n.X}
		case *ast.UnaryExpr:
			if n.Op == token.AND {
				places = []ast.Expr{n.X}
			}
		}
		if slices.ContainsFunc(places, func(e ast.Expr) bool { return m.names(e, v) }) {
			return true
		}
	}
	return false
}

func (m *module) names(e ast.Expr, v *types.Var) bool {
	id, ok := e.(*ast.Ident)
	return ok && m.Uses[id] == v
}

// onlySelected reports whether n uses v only as in v.x, for which a pointer does as well.
func (m *module) onlySelected(n ast.Node, v *types.Var) bool {
	bare := 0
	for e := range all[ast.Expr](n) {
		if m.names(e, v) {
			bare++
		}
		if sel, ok := e.(*ast.SelectorExpr); ok && m.names(sel.X, v) {
			bare--
		}
	}
	return bare == 0
}

// extractBlocks moves the body of each outermost loop or if that allows it into a function.
func extractBlocks(m *module) {
	for f, fn := range m.funcs() {
		ast.Inspect(fn.Body, func(n ast.Node) bool {
			var body *ast.BlockStmt
			switch n := n.(type) {
			case *ast.ForStmt:
				body = n.Body
			case *ast.RangeStmt:
				body = n.Body
			case *ast.IfStmt:
				body = n.Body
			}
			if body == nil || has[*ast.ReturnStmt](body) || has[*ast.BranchStmt](body) || has[*ast.DeferStmt](body) {
				return true
			}
			if loop, ok := n.(*ast.ForStmt); ok && loop.Cond != nil && strings.HasSuffix(m.text(loop.Cond), ".Loop()") && m.dropsResult(body) {
				return true // b.Loop keeps a result alive only in its own body
			}
			params, args, ok := m.helperFor(f, body)
			if ok {
				name := m.fresh(m.pick(verbs...))
				m.replace(body.Pos(), body.End(), "{\n%s(%s)\n}", name, args)
				m.declare(f, "func %s(%s) %s", name, params, m.text(body))
			}
			return !ok
		})
	}
}

// dropsResult reports whether body calls a function of numbers alone, which the
// compiler might remove, and uses none of its results.
func (m *module) dropsResult(body *ast.BlockStmt) bool {
	for stmt := range all[*ast.ExprStmt](body) {
		call, ok := stmt.X.(*ast.CallExpr)
		if ok && m.Types[call].IsValue() && is[*types.Basic](m.TypeOf(call)) {
			return true
		}
	}
	return false
}

// extractPredicates turns production's if m.max < m.full into if test(m).
func extractPredicates(m *module) {
	for f, fn := range m.funcs() {
		for s := range all[*ast.IfStmt](fn.Body) {
			if f.test || !is[*ast.BinaryExpr](s.Cond) || has[*ast.FuncLit](s.Cond) {
				continue
			}
			if params, args, ok := m.helperFor(f, s.Cond); ok {
				name := m.fresh(m.pick("needs", "wants", "holds", "test"))
				m.replace(s.Cond.Pos(), s.Cond.End(), "%s(%s)", name, args)
				m.declare(f, "func %s(%s) bool { return %s }", name, params, m.text(s.Cond))
			}
		}
	}
}

// wrapFunctions moves the body of each function, benchmarks included, into a helper that it calls.
func wrapFunctions(m *module) {
	for _, fn := range m.funcs() {
		sig := m.Defs[fn.Name].(*types.Func).Signature()
		operands := m.operands(fn)
		if len(operands) != sig.Params().Len()+fn.Recv.NumFields() || fn.Type.TypeParams != nil {
			continue // it has an operand without a name
		}
		name := m.fresh(m.pick(verbs...))
		callee, receiver := name, ""
		if fn.Recv != nil {
			callee, receiver, operands = operands[0].Name()+"."+name, m.text(fn.Recv), operands[1:]
		}
		var args []string
		for _, v := range operands {
			args = append(args, v.Name())
		}
		call := callee + "(" + strings.Join(args, ", ")
		if sig.Variadic() {
			call += "..."
		}
		if sig.Results().Len() > 0 {
			call = "return " + call
		}
		// A comment after the brace, which may mark a fault, stays with the function.
		at := fn.Body.Lbrace + 1
		if line, _, _ := strings.Cut(m.between(at, fn.End()), "\n"); strings.HasPrefix(line, " //") {
			at += token.Pos(len(line))
		}
		m.insert(at, "\n%s)\n}\n\nfunc %s %s%s {", call, receiver, name, m.between(fn.Type.Params.Pos(), fn.Type.End()))
	}
}
