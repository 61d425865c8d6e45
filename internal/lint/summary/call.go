package summary

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

func (l *lowerer) call(e *ast.CallExpr) *Node {
	fun := ast.Unparen(e.Fun)
	if tv := l.Info.Types[fun]; tv.IsType() && len(e.Args) == 1 {
		return l.conversion(e, tv.Type)
	}
	if builtin, ok := typeutil.Callee(l.Info, e).(*types.Builtin); ok {
		return l.builtin(e, builtin.Name())
	}
	n, callee := l.node(Dynamic, e), l.expr(fun)
	n.Kids = []*Node{callee}
	if fn, ok := typeutil.Callee(l.Info, e).(*types.Func); ok && callee.Op == FuncRef {
		n.Op, n.ID, n.Kids = Call, callee.ID, callee.Kids
		if recv := fn.Signature().Recv(); recv != nil && types.IsInterface(recv.Type()) {
			n.Op = Invoke
		}
	}
	sig, _ := l.underlying(fun).(*types.Signature)
	n.Kids = append(n.Kids, l.arguments(e, sig)...)
	return n
}

// arguments returns one node for each parameter of sig, which may be nil.
func (l *lowerer) arguments(e *ast.CallExpr, sig *types.Signature) []*Node {
	if sig == nil {
		return l.values(nil, e.Args)
	}
	params, count := sig.Params(), len(e.Args)
	if count == 1 {
		if tuple, ok := l.Info.TypeOf(e.Args[0]).(*types.Tuple); ok {
			count = tuple.Len()
		}
	}
	packs := sig.Variadic() && !e.Ellipsis.IsValid()
	targets := make([]types.Type, count)
	for i := range targets {
		if last := params.Len() - 1; packs && i >= last {
			if slice, ok := params.At(last).Type().Underlying().(*types.Slice); ok {
				targets[i] = slice.Elem()
			}
		} else if i <= last {
			targets[i] = params.At(i).Type()
		}
	}
	args := l.values(targets, e.Args)
	for len(args) < count {
		args = append(args, &Node{Op: Unknown})
	}
	if fixed := params.Len() - 1; packs && fixed <= len(args) {
		rest := &Node{Op: List, Kind: KindSlice, Pos: l.pos(e), Int: int64(len(args) - fixed), Kids: slices.Clone(args[fixed:])}
		if rest.Int == 0 {
			rest.Op = Zero
		}
		args = append(args[:fixed], rest)
	}
	return args
}

func (l *lowerer) conversion(e *ast.CallExpr, target types.Type) *Node {
	from := l.Info.TypeOf(e.Args[0])
	n := l.node(Convert, e, l.to(target, e.Args[0]))
	if from != nil && !types.IsInterface(target) && typeID(from) != typeID(target) && (structOf(from) != nil || structOf(target) != nil) {
		n.ID, n.Kids = typeID(target), append(n.Kids, &Node{Op: Unknown, ID: typeID(from)})
	}
	return n
}

func (l *lowerer) builtin(e *ast.CallExpr, name string) *Node {
	n := l.node(Builtin, e)
	n.ID = ID(name)
	if len(e.Args) > 0 && l.Info.Types[e.Args[0]].IsType() {
		t := l.Info.TypeOf(e.Args[0])
		if elem, ok := t.Underlying().(interface{ Elem() types.Type }); ok && name == "make" {
			t = elem.Elem()
		}
		n.Kids = append([]*Node{zero(t)}, l.values(nil, e.Args[1:])...)
		return n
	}
	sig, _ := l.underlying(e.Fun).(*types.Signature)
	if name != "append" && name != "panic" {
		sig = nil
	}
	n.Kids = l.arguments(e, sig)
	return n
}
