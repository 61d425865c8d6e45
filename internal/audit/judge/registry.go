package judge

import (
	"go/ast"
	"slices"

	"github.com/perfvet/perfvet/internal/audit/cause"
	"github.com/perfvet/perfvet/internal/run/block"
)

// updatesEntry reports whether later iterations look up the entry of g in order
// to change it. What a cache finds is handed on, and only read.
//
//	requests.With(route).Inc()
func (j *judge) updatesEntry(g gap) bool {
	for _, b := range j.Later.Blocks() {
		onTheWay := slices.ContainsFunc(g.Steps, func(s cause.Step) bool { return s.Func == b.Func })
		if !b.File().Test && (!onTheWay || len(results(b.Func)) > 0) {
			continue
		}
		for _, call := range callsIn(b) {
			if method, ok := call.Fun.(*ast.SelectorExpr); ok && isEntry(g, b.Func, method.X) && j.isUpdate(method.Sel.Name) {
				return true
			}
		}
	}
	return false
}

// isUpdate reports whether later iterations run a method of this name that takes one value at most, returns none, and goes round no loop.
func (j *judge) isUpdate(name string) bool {
	return slices.ContainsFunc(j.Later.Funcs(), func(fn *block.Func) bool {
		if !fn.Method() || fn.Base() != name {
			return false
		}
		params, _ := fn.Params()
		loops := slices.ContainsFunc(fn.Blocks, func(b *block.Block) bool { return b.Kind == block.LoopBody && j.Later.Rate(b, fn.Entry()) > 1 })
		return len(results(fn)) == 0 && len(params) <= 2 && !loops
	})
}

// isEntry reports whether e, in fn, is what the lookup of g finds, or a part of that.
func isEntry(g gap, fn *block.Func, e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.SelectorExpr:
		return isEntry(g, fn, e.X)
	case *ast.TypeAssertExpr:
		return isEntry(g, fn, e.X)
	case *ast.CallExpr:
		return slices.ContainsFunc(g.Steps, func(s cause.Step) bool { return s.Func.Base() == block.LastName(e.Fun) })
	case *ast.Ident:
		_, _, body := fn.Syntax()
		for n := range ast.Preorder(body) {
			assign, ok := n.(*ast.AssignStmt)
			if !ok || block.LastName(assign.Lhs[0]) != e.Name {
				continue
			}
			// Where the lookup is made, its second result says whether it found anything.
			call, isCall := assign.Rhs[0].(*ast.CallExpr)
			if isCall && isEntry(g, fn, call) || fn == g.Func && len(assign.Lhs) == 2 && len(assign.Rhs) == 1 {
				return true
			}
		}
	}
	return false
}
