package rehearse

import (
	"go/types"
	"io"
	"math/rand"
	"reflect"
	"slices"
	"strings"
)

// foreign calls a function that has no source here.
func (f *frame) foreign(fn *function, args []value) value {
	name, ok := f.names[fn.obj]
	if !ok {
		name = fn.obj.Origin().FullName()
		f.names[fn.obj] = name
	}
	if result, ok := f.emulate(name, fn, args); ok {
		return result
	}
	if len(fn.recv) > 0 {
		if recv := reflect.ValueOf(realValue(args[0])); recv.IsValid() {
			return f.callGo(fn.obj.Name(), recv.MethodByName(fn.obj.Name()), args[1:])
		}
	} else if actual := f.nativeFunc(name); actual.IsValid() {
		return f.callGo(fn.obj.Name(), actual, args)
	}
	// What it returns is unknown, but it can change nothing here unless it is
	// handed a reference, or is assembly in a package of ours.
	if slices.ContainsFunc(args, isReference) || !fn.obj.Exported() {
		stop("call of " + name)
	}
	if f.iteration != nil {
		f.iteration.Blind = true
	}
	return pack(slices.Repeat([]value{unknown{}}, fn.obj.Signature().Results().Len()))
}

func isReference(v value) bool {
	switch v := v.(type) {
	case nil, unknown, bool, int64, float64, string:
		return false
	case boxed:
		return isReference(v.val)
	case aggregate:
		return slices.ContainsFunc(v, isReference)
	case []value:
		return v != nil
	}
	return true
}

// realValue returns the Go value that v is or points to, or nil.
func realValue(v value) any {
	if cell, ok := v.(*value); ok && cell != nil {
		v = *cell
	}
	if n, ok := v.(native); ok {
		if n.Elem().Kind() == reflect.Interface {
			return n.Elem().Interface()
		}
		return n.Interface()
	}
	return nil
}

// callGo calls a real function, and copies what it wrote back into the arguments.
func (m *machine) callGo(name string, fn reflect.Value, args []value) value {
	m.spend(10 + worstCase(name, args)/bulk)
	in := make([]reflect.Value, len(args))
	for i, arg := range args {
		in[i] = m.toGo(arg, fn.Type().In(i))
	}
	call := fn.Call
	if fn.Type().IsVariadic() {
		call = fn.CallSlice
	}
	out := call(in)
	for i, arg := range args {
		switch arg := arg.(type) {
		case []value:
			if in[i].Type().Elem().Kind() == reflect.Uint8 {
				for j, b := range in[i].Bytes() {
					arg[j] = int64(b)
				}
			}
		case *value:
			if arg != nil && realValue(arg) == nil {
				*arg = m.fromGo(in[i].Elem())
			}
		}
	}
	results := make([]value, len(out))
	for i, v := range out {
		results[i] = m.fromGo(v)
	}
	return pack(results)
}

// worstCase bounds the size of what a function builds, for those that can build
// far more than they are given.
func worstCase(name string, args []value) int {
	multiplies := slices.ContainsFunc([]string{"Repeat", "Replace", "Join", "Grow", "Perm", "Buffer"}, func(prefix string) bool {
		return strings.HasPrefix(name, prefix)
	})
	size := 1
	for _, arg := range args {
		n := 1
		switch arg := arg.(type) {
		case string:
			n = len(arg)
		case []value:
			n = len(arg)
		case int64:
			if multiplies {
				n = int(min(arg, maxSteps*bulk+1))
			}
		}
		if !multiplies {
			size += n
		} else if size *= max(n, 1); size > maxSteps*bulk {
			break
		}
	}
	return size
}

// toGo returns v as a real value of type t.
func (m *machine) toGo(v value, t reflect.Type) reflect.Value {
	switch v := v.(type) {
	case nil:
		return reflect.Zero(t)
	case bool, int64, float64, string:
		return reflect.ValueOf(v).Convert(t)
	case []value:
		if v == nil {
			return reflect.Zero(t)
		}
		m.spend(len(v) / bulk)
		s := reflect.MakeSlice(t, len(v), len(v))
		for i, elem := range v {
			if b, ok := elem.(int64); ok && t.Elem().Kind() == reflect.Uint8 {
				s.Index(i).SetUint(uint64(b))
			} else {
				s.Index(i).Set(m.toGo(elem, t.Elem()))
			}
		}
		return s
	case native:
		return v.Elem()
	case *value:
		if actual := realValue(v); actual != nil {
			return reflect.ValueOf(actual)
		}
		ptr := reflect.New(t.Elem())
		ptr.Elem().Set(m.toGo(*v, t.Elem()))
		return ptr
	case boxed:
		return m.unbox(v, t)
	case *function:
		return reflect.MakeFunc(t, func(in []reflect.Value) []reflect.Value { return m.callBack(v, t, in) })
	}
	panic("no real form")
}

// unbox returns what an interface holds, as a real value that implements t.
func (m *machine) unbox(box boxed, t reflect.Type) reflect.Value {
	actual := realValue(box.val)
	if _, endless := actual.(*rand.Rand); actual != nil && !endless {
		return reflect.ValueOf(actual)
	}
	switch t {
	case reflect.TypeFor[io.Reader](), reflect.TypeFor[io.Writer]():
		name := t.Method(0).Name
		want, _, _ := types.LookupFieldOrMethod(box.typ, true, nil, name)
		fn := (&frame{machine: m}).method(&box.val, box.typ, want.(*types.Func))
		return m.toGo(fn, reflect.TypeFor[stream]())
	}
	// A type with methods may format itself.
	if types.NewMethodSet(box.typ).Len() == 0 {
		if actual, ok := plainTypes[typeName(box.typ.Underlying())]; ok {
			return m.toGo(box.val, actual)
		}
	}
	panic("no real form")
}

// A stream lets real code read from or write to a value of the rehearsal.
type stream func(p []byte) (int, error)

func (s stream) Read(p []byte) (int, error)  { return s(p) }
func (s stream) Write(p []byte) (int, error) { return s(p) }

// callBack calls fn, of type t, for real code.
func (m *machine) callBack(fn *function, t reflect.Type, in []reflect.Value) []reflect.Value {
	args := make([]value, len(in))
	for i, v := range in {
		args[i] = m.fromGo(v)
	}
	result, _ := m.invoke(fn, args)
	for i, v := range in {
		if v.Kind() == reflect.Slice {
			reflect.Copy(v, m.toGo(args[i], v.Type()))
		}
	}
	results, ok := result.(tuple)
	if !ok {
		results = tuple{result}
	}
	out := make([]reflect.Value, t.NumOut())
	for i := range out {
		out[i] = m.toGo(results[i], t.Out(i)).Convert(t.Out(i))
	}
	return out
}

// fromGo returns a copy of a real value.
func (m *machine) fromGo(v reflect.Value) value {
	switch kind := v.Kind(); {
	case v.CanInt():
		return v.Int()
	case v.CanUint():
		return int64(v.Uint())
	case v.CanFloat():
		return v.Float()
	case kind == reflect.Bool:
		return v.Bool()
	case kind == reflect.String:
		m.spend(v.Len() / bulk)
		return v.String()
	case kind == reflect.Slice && v.IsNil():
		return []value(nil)
	case kind == reflect.Slice, kind == reflect.Array:
		m.spend(v.Len() / bulk)
		elems := make([]value, v.Len())
		for i := range elems {
			elems[i] = m.fromGo(v.Index(i))
		}
		if kind == reflect.Array {
			return aggregate(elems)
		}
		return elems
	case kind == reflect.Func:
		return &function{host: func(args []value) value { return m.callGo("", v, args) }}
	case kind == reflect.Pointer && v.IsNil():
		return (*value)(nil)
	case kind == reflect.Pointer:
		return new(value(native{v}))
	case kind == reflect.Interface && v.IsNil():
		return nil
	case kind == reflect.Interface && v.NumMethod() > 0:
		return boxed{val: hold(v)}
	case kind == reflect.Struct:
		return hold(v)
	}
	return unknown{}
}

func hold(v reflect.Value) native {
	ptr := reflect.New(v.Type())
	ptr.Elem().Set(v)
	return native{ptr}
}

func (m *machine) foreignVar(v *types.Var) value {
	if v.Pkg() != nil {
		if ptr, ok := nativeVars[v.Pkg().Path()+"."+v.Name()]; ok {
			return m.fromGo(reflect.ValueOf(ptr).Elem())
		}
	}
	return unknown{}
}
