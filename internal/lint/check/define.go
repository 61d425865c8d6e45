package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/model"
)

// Enclosing returns the nodes of the package that hold pos, innermost first.
func (p *Pass) Enclosing(pos token.Pos) []ast.Node {
	for _, file := range p.Files {
		if Within(pos, file) {
			path, _ := astutil.PathEnclosingInterval(file, pos, pos)
			return path
		}
	}
	return nil
}

// declaring returns the statement that declares the local v, or nil.
func (p *Pass) declaring(v *types.Var) ast.Stmt {
	if v == nil || v.Kind() != types.LocalVar {
		return nil
	}
	for _, n := range p.Enclosing(v.Pos()) {
		if stmt, ok := n.(ast.Stmt); ok {
			return stmt
		}
	}
	return nil
}

// Variable returns the variable that e names, if e is an identifier.
func (p *Pass) Variable(e ast.Expr) *types.Var {
	id, _ := ast.Unparen(e).(*ast.Ident)
	v, _ := p.TypesInfo.ObjectOf(id).(*types.Var)
	return v
}

// Writes returns the statements in root that assign v itself after its
// declaration, and the expressions that take its address.
func (p *Pass) Writes(root ast.Node, v *types.Var) []ast.Node {
	var writes []ast.Node
	for n := range ast.Preorder(root) {
		var places []ast.Expr
		switch n := n.(type) {
		case *ast.AssignStmt, *ast.IncDecStmt:
			places = effect.Places(p.TypesInfo, n)
		case *ast.UnaryExpr:
			if n.Op == token.AND {
				places = []ast.Expr{n.X}
			}
		}
		if slices.ContainsFunc(places, func(e ast.Expr) bool { return p.Variable(e) == v }) {
			writes = append(writes, n)
		}
	}
	return writes
}

// Definition is [model.Model.Resolve], and also follows x to the call in
// x, err := call.
func (p *Pass) Definition(e ast.Expr, f *model.Frame) (ast.Expr, *model.Frame) {
	e, f = p.Resolve(e, f)
	v := p.Variable(e)
	if assign, ok := p.declaring(v).(*ast.AssignStmt); ok && len(assign.Rhs) == 1 && p.Variable(assign.Lhs[0]) == v {
		path := p.Enclosing(v.Pos())
		if len(p.Writes(path[len(path)-2], v)) == 0 {
			return assign.Rhs[0], f
		}
	}
	return e, f
}

// Ranged returns the collection whose elements v takes in turn, or nil.
func (p *Pass) Ranged(v *types.Var) ast.Expr {
	if loop, ok := p.declaring(v).(*ast.RangeStmt); ok && loop.Value != nil && p.Variable(loop.Value) == v {
		return loop.X
	}
	return nil
}

// Rows returns what e stands for in each row of a table, if it is the value of
// a range over a literal, or a field of that. Otherwise it returns e, resolved.
func (p *Pass) Rows(e ast.Expr, f *model.Frame) []ast.Expr {
	e, f = p.Resolve(e, f)
	row, field := e, -1
	if sel, ok := e.(*ast.SelectorExpr); ok {
		if s := p.TypesInfo.Selections[sel]; s != nil && s.Kind() == types.FieldVal && len(s.Index()) == 1 {
			row, f = p.Resolve(sel.X, f)
			field = s.Index()[0]
		}
	}
	table := p.Ranged(p.Variable(row))
	if table == nil {
		return []ast.Expr{e}
	}
	table, _ = p.Resolve(table, f)
	lit, ok := table.(*ast.CompositeLit)
	if !ok {
		return []ast.Expr{e}
	}
	var rows []ast.Expr
	for _, elt := range lit.Elts {
		if kv, ok := elt.(*ast.KeyValueExpr); ok {
			elt = kv.Value
		}
		if field >= 0 {
			elt = fieldOf(elt, field, e.(*ast.SelectorExpr).Sel.Name)
		}
		if elt != nil {
			rows = append(rows, elt)
		}
	}
	return rows
}

// fieldOf returns the value that a struct literal gives its field, or nil.
func fieldOf(row ast.Expr, index int, name string) ast.Expr {
	lit, ok := row.(*ast.CompositeLit)
	if !ok {
		return nil
	}
	for i, elt := range lit.Elts {
		if kv, keyed := elt.(*ast.KeyValueExpr); keyed && types.ExprString(kv.Key) == name {
			return kv.Value
		} else if !keyed && i == index {
			return elt
		}
	}
	return nil
}

// Mentions reports whether root uses any of vars.
func (p *Pass) Mentions(root ast.Node, vars ...*types.Var) bool {
	for n := range ast.Preorder(root) {
		if id, ok := n.(*ast.Ident); ok {
			if v, ok := p.TypesInfo.Uses[id].(*types.Var); ok && slices.Contains(vars, v) {
				return true
			}
		}
	}
	return false
}
