package fold

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
)

// maxStack is the size of the largest allocation that may stay on the stack.
const maxStack = 64 << 10

// values returns the results of e, which may be a call.
func (s *scope) values(e ast.Expr) []*node {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok && s.info.Types[e].Value == nil {
		return s.call(call)
	}
	return []*node{s.expr(e)}
}

func (s *scope) expr(e ast.Expr) *node {
	if tv := s.info.Types[e]; tv.Value != nil {
		return literal(tv.Value)
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return s.expr(e.X)
	case *ast.Ident:
		return s.variable(e)
	case *ast.SelectorExpr:
		return s.selector(e)
	case *ast.StarExpr:
		return s.op(s.expr(e.X))
	case *ast.UnaryExpr:
		return s.unary(e)
	case *ast.BinaryExpr:
		return s.binary(e)
	case *ast.IndexExpr:
		return s.element(e)
	case *ast.SliceExpr:
		return s.slice(e)
	case *ast.CompositeLit:
		return s.composite(e)
	case *ast.CallExpr:
		return s.call(e)[0]
	}
	return s.opaque(e)
}

func (s *scope) variable(id *ast.Ident) *node {
	v, ok := s.info.Uses[id].(*types.Var)
	switch {
	case ok && v.Kind() == types.PackageVar && s.owner != nil:
		return s.op()
	case ok && s.vars[v] != nil:
		return s.vars[v]
	}
	return either()
}

func (s *scope) selector(e *ast.SelectorExpr) *node {
	sel := s.info.Selections[e]
	if sel == nil {
		return s.variable(e.Sel)
	}
	if sel.Kind() != types.FieldVal {
		return s.opaque(e)
	}
	x := s.expr(e.X)
	if field := x.fields[sel.Obj().(*types.Var)]; field != nil {
		return field
	}
	return s.op(x)
}

func (s *scope) unary(e *ast.UnaryExpr) *node {
	switch e.Op {
	case token.ARROW:
		return s.opaque(e)
	case token.AND:
		if lit, ok := ast.Unparen(e.X).(*ast.CompositeLit); ok {
			return s.allocate(s.info.TypeOf(lit), 1, s.composite(lit))
		}
		return s.address(e.X)
	}
	x, t := s.expr(e.X), s.info.TypeOf(e)
	if x.constant == nil || !is(t, types.IsConstType) {
		return s.op(x)
	}
	return s.folded(s.wrap(constant.UnaryOp(e.Op, x.constant, 0), t))
}

// address takes the address of e. The variable then lives in memory, where
// every store to it stays.
func (s *scope) address(e ast.Expr) *node {
	if id := holder(s.info, e); id != nil {
		if v, ok := s.info.Uses[id].(*types.Var); ok && v.Kind() != types.PackageVar {
			s.need(s.vars[v])
			s.vars[v] = either()
			s.addressed[v] = true
		}
		if id == e {
			return either()
		}
	}
	return either(s.expr(e))
}

// allocate returns a pointer to n new values of type t.
func (s *scope) allocate(t types.Type, n int64, contents ...*node) *node {
	memory := s.op(contents...)
	if size, ok := s.sizeof(t); !ok || n > maxStack || size*n > maxStack {
		s.need(memory)
	}
	return &node{memory: memory}
}

func (s *scope) binary(e *ast.BinaryExpr) *node {
	switch e.Op {
	case token.LAND, token.LOR:
		return s.logical(e.Op, s.expr(e.X), func() *node { return s.expr(e.Y) })
	case token.EQL, token.NEQ:
		if s.info.Types[e.X].IsNil() || s.info.Types[e.Y].IsNil() {
			return s.op(s.expr(e.X), s.expr(e.Y))
		}
		return s.operate(e.Op, s.comparand(e.X), s.comparand(e.Y), s.info.TypeOf(e.X), s.info.TypeOf(e))
	}
	return s.operate(e.Op, s.expr(e.X), s.expr(e.Y), s.info.TypeOf(e.X), s.info.TypeOf(e))
}

// comparand looks through string(b), which copies nothing when it is only compared.
func (s *scope) comparand(e ast.Expr) *node {
	if call, ok := e.(*ast.CallExpr); ok && s.info.Types[call.Fun].IsType() && is(s.info.TypeOf(e), types.IsString) {
		if from, ok := s.info.TypeOf(call.Args[0]).Underlying().(*types.Slice); ok && is(from.Elem(), types.IsUnsigned) {
			return s.expr(call.Args[0])
		}
	}
	return s.expr(e)
}

func (s *scope) logical(op token.Token, x *node, y func() *node) *node {
	if x.constant != nil {
		if constant.BoolVal(x.constant) == (op == token.LOR) {
			return x
		}
		return y()
	}
	before := s.control
	s.control = either(before, x)
	defer func() { s.control = before }()
	return either(x, y())
}

// operate applies op to operands of type t.
func (s *scope) operate(op token.Token, x, y *node, t, result types.Type) *node {
	t, result = cmp.Or(s.typeArgs[t], t), cmp.Or(s.typeArgs[result], result)
	switch {
	case is(t, types.IsString):
		return s.strings(op, x, y)
	case !is(t, types.IsConstType):
		if _, pointer := t.Underlying().(*types.Pointer); !pointer {
			return s.kept(x, y) // may call a function
		}
	case op == token.QUO || op == token.REM:
		if is(t, types.IsComplex) {
			return s.kept(x, y)
		}
		if y.constant == nil || constant.Sign(y.constant) == 0 {
			s.need(y) // is checked for zero
			return s.op(x, y)
		}
	}
	if x.constant == nil || y.constant == nil {
		return s.op(x, y)
	}
	switch op {
	case token.EQL, token.NEQ, token.LSS, token.LEQ, token.GTR, token.GEQ:
		return s.folded(constant.MakeBool(constant.Compare(x.constant, op, y.constant)))
	case token.SHL, token.SHR:
		by, _ := constant.Uint64Val(constant.ToInt(y.constant))
		return s.folded(s.wrap(constant.Shift(constant.ToInt(x.constant), op, uint(min(by, 64))), result))
	case token.QUO:
		if is(t, types.IsInteger) {
			op = token.QUO_ASSIGN // go/constant's integer division
		}
	}
	return s.folded(s.wrap(constant.BinaryOp(x.constant, op, y.constant), result))
}

// strings folds only what needs no look at the bytes: lengths that differ or
// are zero, and a constant against itself.
func (s *scope) strings(op token.Token, x, y *node) *node {
	if op != token.EQL && op != token.NEQ || x.length == nil || y.length == nil {
		return s.kept(x, y)
	}
	equal := constant.Compare(x.length, token.EQL, y.length)
	same := x.constant != nil && y.constant != nil && constant.Compare(x.constant, token.EQL, y.constant)
	if equal && !same && constant.Sign(x.length) != 0 {
		return s.kept(x, y)
	}
	return s.folded(constant.MakeBool(equal == (op == token.EQL)))
}

func (s *scope) element(e *ast.IndexExpr) *node {
	switch s.info.TypeOf(e.X).Underlying().(type) {
	case *types.Slice, *types.Array, *types.Pointer, *types.Basic:
	default:
		return s.opaque(e)
	}
	x, index := s.expr(e.X), s.expr(e.Index)
	if x.constant != nil && inRange(index.constant, x.length) {
		i, _ := constant.Int64Val(constant.ToInt(index.constant))
		return s.folded(constant.MakeInt64(int64(constant.StringVal(x.constant)[i])))
	}
	s.need(index) // is checked against the length
	return s.op(x, index)
}

func (s *scope) slice(e *ast.SliceExpr) *node {
	var x *node
	if array, ok := s.info.TypeOf(e.X).Underlying().(*types.Array); ok {
		x = s.address(e.X)
		x.length, x.capacity = constant.MakeInt64(array.Len()), constant.MakeInt64(array.Len())
	} else {
		x = s.expr(e.X)
	}
	low, high := literal(constant.MakeInt64(0)), &node{constant: x.length}
	if e.Low != nil {
		low = s.expr(e.Low)
	}
	if e.High != nil {
		high = s.expr(e.High)
	}
	if e.Max != nil || low.constant == nil || high.constant == nil {
		s.need(low, high) // are checked
		if e.Max != nil {
			s.need(s.expr(e.Max))
		}
		return s.op(x)
	}
	result := &node{inputs: []*node{x}, memory: x.memory, length: constant.BinaryOp(high.constant, token.SUB, low.constant)}
	if x.capacity != nil {
		result.capacity = constant.BinaryOp(x.capacity, token.SUB, low.constant)
	}
	return result
}

func (s *scope) composite(e *ast.CompositeLit) *node {
	t := s.info.TypeOf(e).Underlying()
	strukt, isStruct := t.(*types.Struct)
	result, keyed := &node{fields: map[*types.Var]*node{}}, false
	for i, elt := range e.Elts {
		var field *types.Var
		if kv, ok := elt.(*ast.KeyValueExpr); ok {
			if elt, keyed = kv.Value, true; isStruct {
				field, _ = s.info.Uses[kv.Key.(*ast.Ident)].(*types.Var)
			}
		} else if isStruct {
			field = strukt.Field(i)
		}
		value := s.expr(elt)
		if field != nil {
			value = s.convert(value, s.info.TypeOf(elt), field.Type())
			// A larger struct lives in memory, where constants are lost.
			if strukt.NumFields() <= 4 {
				result.fields[field] = value
			}
		}
		result.inputs = append(result.inputs, value)
	}
	switch t := t.(type) {
	case *types.Struct, *types.Array:
		return result
	case *types.Slice:
		if !keyed {
			n := int64(len(e.Elts))
			slice := s.allocate(t.Elem(), n, result)
			slice.length, slice.capacity = constant.MakeInt64(n), constant.MakeInt64(n)
			return slice
		}
	}
	return s.kept(result, s.opaque(e))
}

// convert returns x, of type from, as a value of type to.
func (s *scope) convert(x *node, from, to types.Type) *node {
	switch {
	case from == nil || to == nil || types.Identical(from.Underlying(), to.Underlying()) || is(from, types.IsUntyped) && !types.IsInterface(to):
		return x
	case types.Identical(from, types.Typ[types.UntypedNil]):
		return either()
	case is(from, types.IsNumeric) && is(to, types.IsNumeric):
		if x.constant != nil && (is(from, types.IsInteger) || !is(to, types.IsInteger)) {
			return literal(s.wrap(x.constant, to))
		}
		return either(x)
	}
	return s.kept(x) // may copy or allocate
}
