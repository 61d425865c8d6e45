package rehearse

import (
	"go/ast"
	"go/constant"
	"go/types"
	"maps"
)

// A frame is one activation of a function.
type frame struct {
	*machine
	info     *types.Info
	typeArgs map[*types.TypeParam]types.Type
	vars     map[*types.Var]*value
	inTest   bool

	results  []*value
	sig      *types.Signature
	body     *ast.BlockStmt
	deferred []func()
	label    string // of the break or continue that is under way
	exit     ast.Stmt
}

func (f *frame) eval(e ast.Expr) value {
	f.spend(1)
	if tv := f.info.Types[e]; tv.Value != nil {
		return fromConstant(tv.Value, f.concrete(tv.Type))
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return f.eval(e.X)
	case *ast.Ident:
		return f.name(e)
	case *ast.SelectorExpr:
		return f.selector(e)
	case *ast.StarExpr:
		return *f.address(e)
	case *ast.UnaryExpr:
		return f.unary(e)
	case *ast.BinaryExpr:
		return f.binary(e)
	case *ast.CallExpr:
		return f.call(e)
	case *ast.CompositeLit:
		return f.literal(e, f.typeOf(e))
	case *ast.IndexExpr:
		return f.element(e)
	case *ast.IndexListExpr:
		return f.eval(e.X)
	case *ast.SliceExpr:
		return f.slice(e)
	case *ast.FuncLit:
		f.spend(len(f.vars))
		outer := *f
		outer.vars = maps.Clone(f.vars)
		return &function{lit: e, outer: &outer}
	case *ast.TypeAssertExpr:
		v, ok := f.assert(f.eval(e.X), f.typeOf(e.Type))
		if f.commaOK(e) {
			return tuple{v, ok}
		}
		if ok {
			return v
		}
	}
	return stop("expression")
}

func (f *frame) commaOK(e ast.Expr) bool {
	_, ok := f.info.TypeOf(e).(*types.Tuple)
	return ok
}

func (f *frame) int(e ast.Expr) int { return int(f.eval(e).(int64)) }

func fromConstant(c constant.Value, t types.Type) value {
	switch {
	case c.Kind() == constant.Bool:
		return constant.BoolVal(c)
	case c.Kind() == constant.String:
		return constant.StringVal(c)
	case is(t, types.IsFloat):
		x, _ := constant.Float64Val(c)
		return round(x, t)
	case is(t, types.IsUnsigned):
		x, _ := constant.Uint64Val(constant.ToInt(c))
		return int64(x)
	case is(t, types.IsInteger):
		x, _ := constant.Int64Val(constant.ToInt(c))
		return x
	}
	return unknown{}
}

func (f *frame) name(id *ast.Ident) value {
	if fn, ok := f.info.Uses[id].(*types.Func); ok {
		return &function{obj: fn, typeArgs: f.concreteList(f.info.Instances[id].TypeArgs)}
	}
	if _, ok := f.info.ObjectOf(id).(*types.Var); !ok {
		return stop("not a variable") // address would ask for its value in turn
	}
	return *f.address(id)
}

func (f *frame) selector(e *ast.SelectorExpr) value {
	switch sel := f.info.Selections[e]; {
	case sel == nil:
		return f.name(e.Sel)
	case sel.Kind() == types.MethodVal:
		return f.method(f.address(e.X), f.typeOf(e.X), sel.Obj().(*types.Func))
	case sel.Kind() == types.FieldVal:
		return *f.address(e)
	}
	return stop("method expression")
}

// address returns the variable that e denotes, or a new one that holds its value.
func (f *frame) address(e ast.Expr) *value {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if v, ok := f.info.ObjectOf(e).(*types.Var); ok {
			if cell := f.vars[v]; cell != nil {
				return cell
			}
			return f.global(v)
		}
	case *ast.StarExpr:
		return f.eval(e.X).(*value)
	case *ast.SelectorExpr:
		switch sel := f.info.Selections[e]; {
		case sel == nil:
			return f.address(e.Sel)
		case sel.Kind() == types.FieldVal:
			cell, _ := f.field(f.address(e.X), f.typeOf(e.X), sel.Index())
			return cell
		}
	case *ast.IndexExpr:
		switch f.typeOf(e.X).Underlying().(type) {
		case *types.Slice, *types.Array, *types.Pointer:
			return &elements(f.eval(e.X))[f.int(e.Index)]
		}
	}
	return new(f.eval(e))
}

// field follows a path of struct fields from a variable of type t.
func (f *frame) field(cell *value, t types.Type, path []int) (*value, types.Type) {
	for _, i := range path {
		elem, isPointer := deref(t)
		if isPointer {
			cell = (*cell).(*value)
		}
		field := elem.Underlying().(*types.Struct).Field(i)
		if b, ok := (*cell).(*bench); ok && field.Name() == "N" {
			return new(value(int64(b.n))), field.Type()
		}
		cell, t = &(*cell).(aggregate)[i], f.concrete(field.Type())
	}
	return cell, t
}

// elements returns those of a slice, an array or a pointer to an array.
func elements(v value) []value {
	switch v := v.(type) {
	case aggregate:
		return v
	case *value:
		return (*v).(aggregate)
	}
	return v.([]value)
}

func (f *frame) element(e *ast.IndexExpr) value {
	switch t := f.typeOf(e.X).Underlying().(type) {
	case *types.Signature:
		return f.eval(e.X)
	case *types.Basic:
		return int64(f.eval(e.X).(string)[f.int(e.Index)])
	case *types.Map:
		s := f.lookup(e, f.eval(e.X).(*table), f.evalAs(e.Index, t.Key()))
		found := s != nil
		if !found {
			s = &slot{val: f.zero(t.Elem())}
		}
		if f.commaOK(e) {
			return tuple{s.val, found}
		}
		return s.val
	case *types.Slice, *types.Array, *types.Pointer:
		return *f.address(e)
	}
	return stop("index")
}

func (f *frame) slice(e *ast.SliceExpr) value {
	bound := func(e ast.Expr, otherwise int) int {
		if e == nil {
			return otherwise
		}
		return f.int(e)
	}
	x := f.eval(e.X)
	if s, ok := x.(string); ok {
		return s[bound(e.Low, 0):bound(e.High, len(s))]
	}
	s := elements(x)
	return s[bound(e.Low, 0):bound(e.High, len(s)):bound(e.Max, cap(s))]
}

func (f *frame) literal(e *ast.CompositeLit, t types.Type) value {
	switch u := t.Underlying().(type) {
	case *types.Pointer: // &T is left out of an element
		return new(f.literal(e, u.Elem()))
	case *types.Map:
		m := newTable()
		for _, elt := range e.Elts {
			kv := elt.(*ast.KeyValueExpr)
			m.set(f.evalAs(kv.Key, u.Key()), f.evalAs(kv.Value, u.Elem()))
		}
		return m
	case *types.Struct:
		v := f.zero(t)
		for i, elt := range e.Elts {
			if kv, ok := elt.(*ast.KeyValueExpr); ok {
				field := f.info.Uses[kv.Key.(*ast.Ident)]
				_, path, _ := types.LookupFieldOrMethod(u, false, field.Pkg(), field.Name())
				i, elt = path[0], kv.Value
			}
			v.(aggregate)[i] = f.evalAs(elt, u.Field(i).Type())
		}
		return v
	case *types.Array:
		return aggregate(f.sequence(e, u.Elem(), f.zeros(u.Elem(), int(u.Len()))))
	}
	elems := f.sequence(e, t.Underlying().(*types.Slice).Elem(), []value{})
	return elems[:len(elems):len(elems)]
}

// sequence stores the elements of an array or slice literal in elems, which grows to fit.
func (f *frame) sequence(e *ast.CompositeLit, elem types.Type, elems []value) []value {
	i := 0
	for _, elt := range e.Elts {
		if kv, ok := elt.(*ast.KeyValueExpr); ok {
			i, elt = f.int(kv.Key), kv.Value
		}
		if i >= len(elems) {
			elems = append(elems, f.zeros(elem, i+1-len(elems))...)
		}
		elems[i] = f.evalAs(elt, elem)
		i++
	}
	return elems
}
