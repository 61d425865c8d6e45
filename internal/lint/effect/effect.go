// Package effect answers questions about what a function does with its inputs,
// by reading its body and those of its callees.
//
// An input is numbered as in [source.Func.Inputs]. Every answer is "no" unless
// the source, or a table of standard functions, shows otherwise.
package effect

import (
	"go/ast"
	"go/types"
	"iter"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/perfvet/perfvet/internal/lint/source"
)

// maxDepth bounds how far calls are followed, recursive ones included.
const maxDepth = 4

// input returns fn's source and its input i, unless fn gives that a new value.
func input(x *source.Index, fn *types.Func, i int) (*source.Func, *types.Var) {
	src := x.Func(fn)
	if src == nil || i >= len(src.Inputs()) {
		return nil, nil
	}
	v := src.Inputs()[i]
	for n := range ast.Preorder(src.Decl.Body) {
		if assign, ok := n.(*ast.AssignStmt); ok {
			for _, lhs := range assign.Lhs {
				if variable(src.Info, lhs) == v {
					return nil, nil
				}
			}
		}
	}
	return src, v
}

// variable returns the variable or field that e names, or nil.
func variable(info *types.Info, e ast.Expr) *types.Var {
	var obj types.Object
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		obj = info.ObjectOf(e)
	case *ast.SelectorExpr:
		obj = info.Uses[e.Sel]
	}
	if v, ok := obj.(*types.Var); ok {
		return v.Origin()
	}
	return nil
}

// root returns the variable that e is reached from, and whether the way passes
// through a pointer, slice or map, so that a store to e is seen by the caller.
func root(info *types.Info, e ast.Expr) (v *types.Var, indirect bool) {
	for {
		switch x := ast.Unparen(e).(type) {
		case *ast.SelectorExpr:
			sel := info.Selections[x]
			if sel == nil {
				return variable(info, x), indirect
			}
			e, indirect = x.X, indirect || sel.Indirect()
		case *ast.IndexExpr:
			_, array := info.TypeOf(x.X).Underlying().(*types.Array)
			e, indirect = x.X, indirect || !array
		case *ast.StarExpr:
			e, indirect = x.X, true
		case *ast.SliceExpr:
			e = x.X
		case *ast.UnaryExpr:
			e = x.X
		case *ast.CallExpr:
			if !info.Types[x.Fun].IsType() {
				return nil, false
			}
			if basic, ok := info.TypeOf(x.Args[0]).Underlying().(*types.Basic); ok && basic.Info()&types.IsString != 0 {
				return nil, false // a copy
			}
			e = x.Args[0]
		default:
			return variable(info, x), indirect
		}
	}
}

// A handover is a call that passes on something that an input reaches.
type handover struct {
	call   *ast.CallExpr
	callee *types.Func
	input  int
}

// handovers yields the calls among nodes that take a part of v.
func handovers(info *types.Info, nodes iter.Seq[ast.Node], v *types.Var) iter.Seq[handover] {
	return func(yield func(handover) bool) {
		for n := range nodes {
			call, ok := n.(*ast.CallExpr)
			if !ok {
				continue
			}
			callee, _ := typeutil.Callee(info, call).(*types.Func)
			for i, operand := range source.Operands(info, call) {
				if r, _ := root(info, operand); r == v && callee != nil && !yield(handover{call, callee.Origin(), i}) {
					return
				}
			}
		}
	}
}

// always yields the nodes of a body that lie under no if, switch or select, and
// in no function literal.
func always(body *ast.BlockStmt) iter.Seq[ast.Node] {
	return func(yield func(ast.Node) bool) {
		more := true
		var visit func(n ast.Node) bool
		visit = func(n ast.Node) bool {
			switch n := n.(type) {
			case nil, *ast.FuncLit, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
				return false
			case *ast.IfStmt:
				if n.Init != nil {
					ast.Inspect(n.Init, visit)
				}
				ast.Inspect(n.Cond, visit)
				return false
			}
			more = more && yield(n)
			return more
		}
		ast.Inspect(body, visit)
	}
}

// builtin returns the name of the built-in function that n calls, and the call.
func builtin(info *types.Info, n ast.Node) (string, *ast.CallExpr) {
	if call, ok := n.(*ast.CallExpr); ok {
		if b, ok := typeutil.Callee(info, call).(*types.Builtin); ok {
			return b.Name(), call
		}
	}
	return "", nil
}

// reachable yields fn and the functions with source that it names, each once.
func reachable(x *source.Index, fn *types.Func) iter.Seq[*source.Func] {
	return func(yield func(*source.Func) bool) {
		seen := map[*source.Func]bool{nil: true}
		for queue := []*source.Func{x.Func(fn)}; len(queue) > 0; queue = queue[1:] {
			src := queue[0]
			if seen[src] {
				continue
			}
			if seen[src] = true; !yield(src) {
				return
			}
			for n := range ast.Preorder(src.Decl.Body) {
				if id, ok := n.(*ast.Ident); ok {
					if callee, ok := src.Info.Uses[id].(*types.Func); ok {
						queue = append(queue, x.Func(callee))
					}
				}
			}
		}
	}
}
