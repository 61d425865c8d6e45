package summary

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"slices"
)

const (
	maxElements = 32  // a longer list of constants keeps only its length
	maxString   = 256 // a longer string is not kept
)

func intNode(n int64) *Node { return &Node{Op: Const, Kind: KindInt, Int: n} }

func zero(t types.Type) *Node {
	if t == nil {
		return &Node{Op: Unknown}
	}
	if _, generic := types.Unalias(t).(*types.TypeParam); generic {
		return &Node{Op: Unknown}
	}
	n := &Node{Op: Zero, Kind: kindOf(t), ID: heldStruct(t)}
	if array, ok := t.Underlying().(*types.Array); ok {
		n.Int = array.Len()
	}
	return n
}

// underlying returns the underlying type of e, or nil if it has none.
func (l *lowerer) underlying(e ast.Expr) types.Type {
	if t := l.Info.TypeOf(e); t != nil {
		return t.Underlying()
	}
	return nil
}

// to lowers e as a value that goes to a place of the target type, which may be nil.
func (l *lowerer) to(target types.Type, e ast.Expr) *Node {
	if l.Info.Types[e].IsNil() && target != nil {
		return l.located(zero(target), e)
	}
	return box(target, l.Info.TypeOf(e), copied(l.expr(e)))
}

func copied(n *Node) *Node {
	if n.Kind == KindStruct && slices.Contains([]Op{Local, Global, Select, Elem, Deref}, n.Op) {
		return &Node{Op: Copy, Kind: KindStruct, Kids: []*Node{n}}
	}
	return n
}

// box wraps n, of type from, if going to the target type makes it an interface.
func box(target, from types.Type, n *Node) *Node {
	if target == nil || from == nil || types.IsInterface(from) {
		return n
	}
	iface, ok := target.Underlying().(*types.Interface)
	if !ok {
		return n
	}
	boxed := &Node{Op: Box, Kind: kindOf(target), ID: typeID(from), Int: int64(iface.NumMethods()), Kids: []*Node{n}}
	if named, ok := types.Unalias(deref(from)).(*types.Named); !ok || isLocal(named.Obj()) {
		// No Type describes it, but it may embed or hold types that have one.
		parts := map[ID]bool{}
		mentionedTypes(deref(from).Underlying(), parts)
		for _, part := range slices.Sorted(maps.Keys(parts)) {
			boxed.Kids = append(boxed.Kids, &Node{Op: Box, ID: part, Kids: []*Node{none}})
		}
	}
	return boxed
}

func isLocal(obj types.Object) bool { return obj.Pkg() != nil && obj.Parent() != obj.Pkg().Scope() }

func (l *lowerer) binary(at ast.Node, op token.Token, kind Kind, x, y *Node) *Node {
	n := l.node(Binary, at, x, y)
	n.Tok, n.Kind = uint8(op), kind
	return n
}

func (l *lowerer) expr(e ast.Expr) *Node {
	if e == nil {
		return none
	}
	tv := l.Info.Types[e]
	var n *Node
	if tv.Value != nil {
		n = l.constant(e, tv.Value)
	} else {
		n = l.operation(ast.Unparen(e))
	}
	if n != none && tv.Type != nil {
		n.Kind = kindOf(tv.Type)
	}
	return l.located(n, e)
}

// located gives n the position of at, if it has none.
func (l *lowerer) located(n *Node, at ast.Node) *Node {
	if n != none && n.Pos == 0 {
		n.Pos = l.pos(at)
	}
	return n
}

func (l *lowerer) constant(e ast.Expr, v constant.Value) *Node {
	_, computed := ast.Unparen(e).(*ast.BinaryExpr)
	if computed && v.Kind() == constant.Bool {
		return &Node{Op: Unknown} // such comparisons test the platform
	}
	n := &Node{Op: Const}
	for part := range ast.Preorder(e) {
		id, _ := part.(*ast.Ident)
		c, ok := l.Info.Uses[id].(*types.Const)
		if !ok || c.Pkg() == nil {
			continue
		}
		if l.pkg.Mentioned(c.Name()) || c.Pkg().Path() == "runtime" && c.Exported() || v.Kind() == constant.Bool && !l.switches[c] {
			return &Node{Op: Unknown} // it may differ in another build
		}
		if !computed {
			n.ID = l.id(c)
		}
	}
	exact := false
	switch kindOf(l.Info.TypeOf(e)) {
	case KindBool:
		if exact = true; constant.BoolVal(v) {
			n.Int = 1
		}
	case KindInt:
		n.Int, exact = constant.Int64Val(constant.ToInt(v))
	case KindString:
		n.ID = ID(constant.StringVal(v))
		exact = len(n.ID) <= maxString
	}
	if !exact {
		return &Node{Op: Unknown}
	}
	return n
}

func (l *lowerer) operation(e ast.Expr) *Node {
	switch e := e.(type) {
	case *ast.Ident:
		return l.name(e)
	case *ast.SelectorExpr:
		return l.selector(e)
	case *ast.FuncLit:
		sig, ok := l.Info.TypeOf(e).(*types.Signature)
		if !ok {
			break
		}
		params := l.node(Block, e)
		for p := range sig.Params().Variables() {
			params.Kids = append(params.Kids, l.local(p))
		}
		return l.node(Closure, e, params, l.body(sig, e.Body))
	case *ast.CompositeLit:
		return l.literal(e)
	case *ast.CallExpr:
		return l.call(e)
	case *ast.IndexListExpr:
		return l.expr(e.X)
	case *ast.IndexExpr:
		if l.Info.Types[e.Index].IsType() {
			return l.expr(e.X)
		}
		var key types.Type
		if m, ok := l.underlying(e.X).(*types.Map); ok {
			key = m.Key()
		}
		return l.node(Elem, e, l.expr(e.X), l.to(key, e.Index))
	case *ast.SliceExpr:
		high := l.expr(e.High)
		if t := l.underlying(e.X); t != nil && e.High == nil {
			if array, ok := deref(t).Underlying().(*types.Array); ok {
				high = intNode(array.Len())
			}
		}
		return l.node(Slice, e, l.expr(e.X), l.expr(e.Low), high)
	case *ast.TypeAssertExpr:
		return l.node(Assert, e, l.expr(e.X))
	case *ast.StarExpr:
		return l.node(Deref, e, l.expr(e.X))
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return l.address(l.expr(e.X))
		}
		n := l.node(Unary, e, l.expr(e.X))
		n.Tok = uint8(e.Op)
		return n
	case *ast.BinaryExpr:
		return l.binary(e, e.Op, KindOther, l.expr(e.X), l.expr(e.Y))
	}
	return l.node(Unknown, e)
}

func (l *lowerer) address(n *Node) *Node {
	if n.Kind != KindStruct {
		l.noteAssigned(n)
	}
	return &Node{Op: Addr, Kind: KindPointer, Kids: []*Node{n}}
}

func (l *lowerer) name(id *ast.Ident) *Node {
	switch obj := l.Info.ObjectOf(id).(type) {
	case *types.Var:
		if id.Name == "_" {
			return none
		}
		if obj.Kind() != types.PackageVar {
			n := l.local(obj)
			if l.Info.Defs[id] != nil {
				n.Tok = uint8(token.DEFINE)
			}
			return n
		}
		return &Node{Op: Global, Kind: kindOf(obj.Type()), ID: l.id(obj)}
	case *types.Func:
		n := l.node(FuncRef, id)
		n.ID = l.id(obj)
		l.noteTypeArguments(l.Info.Instances[id].TypeArgs)
		return n
	case *types.Nil:
		return &Node{Op: Zero}
	}
	if id.Name == "_" {
		return none
	}
	return &Node{Op: Unknown}
}

func (l *lowerer) noteTypeArguments(args *types.TypeList) {
	for t := range args.Types() {
		if id := typeID(t); id != "" && !slices.Contains(l.fn.TypeArgs, id) {
			l.fn.TypeArgs = append(l.fn.TypeArgs, id)
		}
	}
}

func (l *lowerer) selector(e *ast.SelectorExpr) *Node {
	sel := l.Info.Selections[e]
	switch {
	case sel == nil:
		return l.name(e.Sel)
	case sel.Kind() == types.FieldVal:
		n, _ := l.fields(e, sel.Index())
		return n
	}
	n := l.node(FuncRef, e)
	if n.ID = l.id(sel.Obj()); sel.Kind() == types.MethodVal {
		n.Kids = []*Node{l.receiver(e, sel)}
	}
	return n
}

// fields lowers the selection of a path of fields from e.X.
func (l *lowerer) fields(e *ast.SelectorExpr, path []int) (*Node, types.Type) {
	n, t := l.expr(e.X), l.Info.TypeOf(e.X)
	for _, i := range path {
		f := structOf(t).Field(i)
		n = &Node{Op: Select, Kind: kindOf(f.Type()), ID: l.member(t, f.Name()), Kids: []*Node{n}}
		t = f.Type()
	}
	return n, t
}

func (l *lowerer) receiver(e *ast.SelectorExpr, sel *types.Selection) *Node {
	n, t := l.fields(e, sel.Index()[:len(sel.Index())-1])
	if named, ok := types.Unalias(deref(t)).(*types.Named); ok {
		l.noteTypeArguments(named.TypeArgs())
	}
	recv := sel.Obj().(*types.Func).Signature().Recv().Type()
	wantsPointer, isPointer := deref(recv) != recv, deref(t) != t
	switch {
	case wantsPointer && !isPointer:
		return l.address(n)
	case isPointer && !wantsPointer:
		n = &Node{Op: Deref, Kind: kindOf(recv), Kids: []*Node{n}}
	}
	return copied(n)
}

func (l *lowerer) literal(e *ast.CompositeLit) *Node {
	t := l.Info.TypeOf(e)
	if t == nil {
		return l.node(Unknown, e)
	}
	n := l.node(Unknown, e)
	var key, elem types.Type
	switch u := deref(t).Underlying().(type) {
	case *types.Struct:
		return l.structLiteral(e, t, u)
	case *types.Map:
		n.Op, key, elem = MapLit, u.Key(), u.Elem()
	case *types.Slice:
		n.Op, n.Int, elem = List, int64(len(e.Elts)), u.Elem()
	case *types.Array:
		n.Op, n.Int, elem = List, u.Len(), u.Elem()
	}
	for _, elt := range e.Elts {
		if kv, ok := elt.(*ast.KeyValueExpr); ok {
			if elt = kv.Value; n.Op == MapLit {
				n.Kids = append(n.Kids, l.to(key, kv.Key))
			} else {
				n.Op = Unknown
			}
		}
		n.Kids = append(n.Kids, l.to(elem, elt))
	}
	if len(n.Kids) > maxElements {
		n.Kids = slices.Clone(slices.DeleteFunc(n.Kids, func(kid *Node) bool { return kid.Kind.Scalar() && len(kid.Kids) == 0 && kid.Op <= Const }))
		if n.Op == MapLit {
			n.Op = Unknown
		}
	}
	if n.Op != MapLit && int64(len(e.Elts)) != n.Int && elem != nil && heldStruct(elem) != "" {
		n.Op, n.Kids = Unknown, append(n.Kids, zero(elem))
	}
	return n
}

func (l *lowerer) structLiteral(e *ast.CompositeLit, t types.Type, st *types.Struct) *Node {
	n := l.node(Struct, e)
	n.ID = typeID(t)
	if named, ok := types.Unalias(deref(t)).(*types.Named); ok {
		l.noteTypeArguments(named.TypeArgs())
	}
	for i, elt := range e.Elts {
		var field types.Object
		if kv, ok := elt.(*ast.KeyValueExpr); ok {
			key, _ := kv.Key.(*ast.Ident)
			field, elt = l.Info.Uses[key], kv.Value
		} else if i < st.NumFields() {
			field = st.Field(i)
		}
		if field != nil {
			n.Kids = append(n.Kids, &Node{Op: Pair, ID: l.member(t, field.Name()), Kids: []*Node{l.to(field.Type(), elt)}})
		}
	}
	return n
}
