package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
)

// hold puts e in a temporary, ahead of stmt.
func (m *module) hold(stmt ast.Stmt, e ast.Expr) {
	name := m.fresh(m.pick(nouns...))
	m.insert(stmt.Pos(), "%s := %s\n", name, m.text(e))
	m.replace(e.Pos(), e.End(), "%s", name)
}

// head returns the part of stmt that is evaluated first, and once, or nil.
func head(stmt ast.Stmt) ast.Node {
	switch stmt := stmt.(type) {
	case *ast.AssignStmt, *ast.ExprStmt, *ast.IncDecStmt, *ast.ReturnStmt:
		return stmt
	case *ast.IfStmt:
		if stmt.Init != nil {
			return stmt.Init
		}
		return stmt.Cond
	}
	return nil
}

// first returns the first node of type N that stmt's head is sure to evaluate, and that ok accepts.
func first[N ast.Node](stmt ast.Stmt, ok func(N) bool) (found N, _ bool) {
	root := head(stmt)
	if root == nil || has[*ast.FuncLit](root) {
		return found, false // a literal's statements get edits of their own
	}
	limit := root.End()
	for n := range ast.Preorder(root) {
		if and, is := n.(*ast.BinaryExpr); is && (and.Op == token.LAND || and.Op == token.LOR) {
			limit = min(limit, and.OpPos)
		}
		if n, is := n.(N); is && n.End() <= limit && ok(n) {
			return n, true
		}
	}
	return found, false
}

// holdable reports whether a variable that is declared from e has e's type.
func (m *module) holdable(e ast.Expr) bool {
	tv := m.Types[e]
	if _, several := tv.Type.(*types.Tuple); several || !tv.IsValue() || tv.IsNil() {
		return false
	}
	if tv.Value == nil {
		return true
	}
	return tv.Type == types.Typ[types.String] || tv.Type == types.Typ[types.Bool] || tv.Type == types.Typ[types.Int] && !has[*ast.BinaryExpr](e)
}

// calls reports whether e calls anything but len.
func calls(e ast.Expr) bool {
	for call := range all[*ast.CallExpr](e) {
		if types.ExprString(call.Fun) != "len" {
			return true
		}
	}
	return false
}

// holdIndexes turns plans[len(pairs)] into
//
//	tmp := len(pairs)
//	plans[tmp]
func holdIndexes(m *module) {
	for stmt := range m.statements() {
		e, ok := first(stmt, func(e *ast.IndexExpr) bool { return m.holdable(e.Index) && !calls(e.Index) })
		if ok {
			m.hold(stmt, e.Index)
		}
	}
}

// holdArguments turns s.Update(x, y) into
//
//	tmp := x
//	s.Update(tmp, y)
func holdArguments(m *module) {
	for stmt := range m.statements() {
		call, ok := first(stmt, func(*ast.CallExpr) bool { return true })
		if !ok || len(call.Args) == 0 || calls(call.Fun) || !m.Types[call.Fun].IsValue() {
			continue // an earlier call, a conversion or a built-in
		}
		// A later argument can go ahead of the others if none of them calls anything.
		arg := call.Args[0]
		if other := call.Args[m.random.IntN(len(call.Args))]; !calls(&ast.CompositeLit{Elts: call.Args}) {
			arg = other
		}
		if m.holdable(arg) {
			m.hold(stmt, arg)
		}
	}
}

// holdConditions turns if p.arc == nil into
//
//	tmp := p.arc == nil
//	if tmp
func holdConditions(m *module) {
	for stmt := range m.statements() {
		if s, ok := stmt.(*ast.IfStmt); ok && s.Init == nil && !has[*ast.FuncLit](s.Cond) {
			m.hold(s, s.Cond)
		}
	}
}
