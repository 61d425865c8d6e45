package rehearse

import (
	"go/ast"
	"go/types"
	"reflect"
)

// typeOf returns the type of e in this activation of a generic function.
func (f *frame) typeOf(e ast.Expr) types.Type { return f.concrete(f.info.TypeOf(e)) }

// concrete replaces the type parameters in t with their arguments.
func (f *frame) concrete(t types.Type) types.Type {
	if len(f.typeArgs) == 0 {
		return t
	}
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		if arg := f.typeArgs[t]; arg != nil {
			return arg
		}
		stop("unbound type parameter")
	case *types.Pointer:
		return types.NewPointer(f.concrete(t.Elem()))
	case *types.Slice:
		return types.NewSlice(f.concrete(t.Elem()))
	case *types.Array:
		return types.NewArray(f.concrete(t.Elem()), t.Len())
	case *types.Map:
		return types.NewMap(f.concrete(t.Key()), f.concrete(t.Elem()))
	case *types.Named:
		if args := f.concreteList(t.TypeArgs()); len(args) > 0 {
			f.spend(10)
			instance, _ := types.Instantiate(nil, t.Origin(), args, false) // fails only if it validates
			return instance
		}
	}
	return t
}

func (f *frame) concreteList(list *types.TypeList) []types.Type {
	var args []types.Type
	for arg := range list.Types() {
		args = append(args, f.concrete(arg))
	}
	return args
}

func (f *frame) zero(t types.Type) value {
	t = f.concrete(t)
	if actual, ok := nativeType(t); ok {
		return native{reflect.New(actual)}
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		switch {
		case t.Info()&types.IsBoolean != 0:
			return false
		case t.Info()&types.IsInteger != 0:
			return int64(0)
		case t.Info()&types.IsFloat != 0:
			return 0.0
		case t.Info()&types.IsString != 0:
			return ""
		}
	case *types.Pointer:
		return (*value)(nil)
	case *types.Slice:
		return []value(nil)
	case *types.Map:
		return (*table)(nil)
	case *types.Signature:
		return (*function)(nil)
	case *types.Interface:
		return nil
	case *types.Array:
		return aggregate(f.zeros(t.Elem(), int(t.Len())))
	case *types.Struct:
		f.spend(1)
		fields := make(aggregate, t.NumFields())
		for i := range fields {
			fields[i] = f.zero(t.Field(i).Type())
		}
		return fields
	}
	return unknown{}
}

func (f *frame) zeros(elem types.Type, n int) []value {
	if n > maxElements {
		stop("too large")
	}
	f.spend(1 + n/bulk)
	elems := make([]value, n)
	zero := f.zero(elem)
	for i := range elems {
		elems[i] = f.clone(zero)
	}
	return elems
}

// evalAs evaluates e for storing in a variable of type t.
func (f *frame) evalAs(e ast.Expr, t types.Type) value {
	tv := f.info.Types[e]
	if tv.IsNil() {
		return f.zero(t)
	}
	return f.assignable(f.eval(e), f.info.TypeOf(e), t)
}

// assignable returns a copy of v, a value of type from, to store as type to.
func (f *frame) assignable(v value, from, to types.Type) value {
	v = f.clone(v)
	if v == (unknown{}) || !types.IsInterface(to) {
		return v
	}
	if from = f.concrete(from); types.IsInterface(f.concrete(to)) && !types.IsInterface(from) {
		return boxed{types.Default(from), v}
	}
	return v
}

// convert carries out T(e).
func (f *frame) convert(e ast.Expr, to types.Type) value {
	v, from := f.evalAs(e, to), f.typeOf(e)
	if types.IsInterface(to) || f.info.Types[e].IsNil() {
		return v
	}
	switch x := v.(type) {
	case int64:
		switch {
		case is(to, types.IsString):
			return string(rune(x))
		case is(to, types.IsFloat) && is(from, types.IsUnsigned):
			return round(float64(uint64(x)), to)
		case is(to, types.IsFloat):
			return round(float64(x), to)
		}
		return f.wrap(x, to)
	case float64:
		if is(to, types.IsFloat) {
			return round(x, to)
		}
		return f.wrap(int64(x), to)
	case string:
		if is(to, types.IsString) {
			return x
		}
		if isBytes(to) {
			return f.fromGo(reflect.ValueOf([]byte(x)))
		}
		return f.fromGo(reflect.ValueOf([]rune(x)))
	case []value:
		switch _, slice := to.Underlying().(*types.Slice); {
		case slice:
			return x
		case !is(to, types.IsString):
			return f.clone(aggregate(x[:to.Underlying().(*types.Array).Len()]))
		case isBytes(from):
			return string(f.toGo(x, reflect.TypeFor[[]byte]()).Bytes())
		}
		return f.toGo(x, reflect.TypeFor[[]rune]()).Convert(reflect.TypeFor[string]()).String()
	case *value:
		if _, ok := to.Underlying().(*types.Pointer); !ok {
			stop("unsafe pointer")
		}
	}
	return v
}

func is(t types.Type, info types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&info != 0
}

func isBytes(t types.Type) bool {
	return is(t.Underlying().(*types.Slice).Elem(), types.IsUnsigned)
}

// wrap cuts x to the width of the integer type t.
func (f *frame) wrap(x int64, t types.Type) value {
	basic := types.Default(t).Underlying().(*types.Basic)
	spare := 64 - 8*f.sizes.Sizeof(basic)
	if basic.Info()&types.IsUnsigned != 0 {
		return int64(uint64(x) << spare >> spare)
	}
	return x << spare >> spare
}

func round(x float64, t types.Type) value {
	if t.Underlying().(*types.Basic).Kind() == types.Float32 {
		return float64(float32(x))
	}
	return x
}

// assert carries out v.(t), and reports whether that succeeded.
func (f *frame) assert(v value, t types.Type) (value, bool) {
	if isNil(v) {
		return f.zero(t), false
	}
	box := v.(boxed)
	if box.typ == nil {
		stop("type assertion on a value from the standard library")
	}
	if iface, ok := t.Underlying().(*types.Interface); ok {
		if f.spend(10); types.Implements(box.typ, iface) {
			return box, true
		}
	} else if types.Identical(box.typ, t) {
		return box.val, true
	}
	return f.zero(t), false
}

func deref(t types.Type) (elem types.Type, isPointer bool) {
	if ptr, ok := t.Underlying().(*types.Pointer); ok {
		return ptr.Elem(), true
	}
	return t, false
}
