package effect

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// maxDepth bounds how far a value is traced to its source.
const maxDepth = 12

var elsewhere = Place{Input: Elsewhere}

// An origin is what a value is, or points into.
type origin struct {
	Place
	local bool // it is the function's own memory, which holds a copy of Place
}

// origin traces v back to an input.
func (b *body) origin(v ssa.Value) origin { return b.trace(v, nil) }

func (b *body) trace(v ssa.Value, path []ssa.Value) origin {
	if len(path) > maxDepth || slices.Contains(path, v) {
		return origin{Place: elsewhere}
	}
	from := func(x ssa.Value) origin { return b.trace(x, append(path, v)) }
	switch v := v.(type) {
	case *ssa.Parameter:
		return origin{Place: Place{Input: slices.Index(b.fn.Params, v)}}
	case *ssa.FreeVar:
		return origin{Place: Place{Input: len(b.fn.Params) + slices.Index(b.fn.FreeVars, v)}}
	case *ssa.FieldAddr:
		return from(v.X).field(v.X.Type(), v.Field)
	case *ssa.Field:
		return from(v.X).field(v.X.Type(), v.Field)
	case *ssa.IndexAddr, *ssa.Index, *ssa.Lookup, *ssa.Next:
		o := from(first(v))
		o.Field += "[]"
		return o
	case *ssa.Slice, *ssa.ChangeType, *ssa.ChangeInterface, *ssa.MakeInterface, *ssa.TypeAssert, *ssa.Extract, *ssa.Range:
		return from(first(v))
	case *ssa.UnOp:
		if v.Op == token.MUL {
			return origin{Place: from(v.X).Place} // a copy of a pointer shares what it points to
		}
	case *ssa.Alloc:
		// A parameter whose address is taken, or that a closure uses, lives in one.
		if _, ok := b.variables[v]; !ok {
			b.variables[v] = elsewhere
			if stores := stores(v); len(stores) == 1 && stores[0].Addr == v {
				b.variables[v] = from(stores[0].Val).Place
			}
		}
		return origin{b.variables[v], true}
	case *ssa.MakeSlice, *ssa.MakeMap, *ssa.Const:
		return origin{elsewhere, true}
	case *ssa.Phi:
		// A variable that a loop advances, as in p = p[n:], stays what it began as.
		if v.Block().Dominates(v.Block().Preds[len(v.Edges)-1]) {
			return from(v.Edges[0])
		}
	case *ssa.Call:
		if name, args := Builtin(v); name == "append" {
			return from(args[0])
		}
	}
	return origin{Place: elsewhere}
}

// first returns the first operand of v, which is an instruction.
func first(v ssa.Value) ssa.Value { return *v.(ssa.Instruction).Operands(nil)[0] }

// field returns the origin of field i of the struct at o, whose type is t or *t.
func (o origin) field(t types.Type, i int) origin {
	if ptr, ok := t.Underlying().(*types.Pointer); ok {
		t = ptr.Elem()
	}
	o.Field = "?" // t is a type parameter
	if st, ok := t.Underlying().(*types.Struct); ok {
		o.Field = st.Field(i).Name()
	}
	return o
}

// stores returns the stores to an address and to the fields under it.
func stores(addr ssa.Value) (all []*ssa.Store) {
	for _, user := range *addr.Referrers() {
		switch user := user.(type) {
		case *ssa.Store:
			if user.Addr == addr {
				all = append(all, user)
			}
		case *ssa.FieldAddr:
			all = append(all, stores(user)...)
		}
	}
	return all
}

// stream traces a reader or writer through the wrappers round it, as from
// bufio.NewScanner(r) or &lexer{in: r} to r.
func (b *body) stream(v ssa.Value) origin {
	for range maxDepth {
		if o := b.origin(v); o.Input != Elsewhere {
			return origin{Place: o.Place}
		}
		var parts []ssa.Value
		switch v := v.(type) {
		case *ssa.Call:
			parts = v.Call.Args
		case *ssa.Alloc:
			for _, store := range stores(v) {
				parts = append(parts, store.Val)
			}
		case *ssa.Extract, *ssa.MakeInterface, *ssa.ChangeInterface:
			parts = []ssa.Value{first(v)}
		}
		i := slices.IndexFunc(parts, func(part ssa.Value) bool {
			_, several := part.Type().(*types.Tuple)
			return several || HasMethod(part.Type(), "Read", "Write")
		})
		if i < 0 {
			break
		}
		v = parts[i]
	}
	return origin{Place: elsewhere}
}

// under returns what the place p of a callee is to its caller, who passes o.
func (o origin) under(p Place) Place {
	switch {
	case o.Input == Elsewhere || o.local:
		return elsewhere
	case p.Field == "" || p.Field[0] == '[':
		return Place{o.Input, o.Field + p.Field}
	}
	return Place{o.Input, p.Field}
}

// HasMethod reports whether a variable of type t has any of the named exported methods.
func HasMethod(t types.Type, names ...string) bool { return Method(t, names...) != nil }

// Method returns the first of the named exported methods that a variable of type t has, or nil.
func Method(t types.Type, names ...string) *types.Func {
	if t == nil {
		return nil
	}
	for _, name := range names {
		obj, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
		if method, ok := obj.(*types.Func); ok {
			return method
		}
	}
	return nil
}

// TypeName returns the import path and name of t, or of what t points to, as in
// "math/rand.Rand". It returns "" for a type with no name.
func TypeName(t types.Type) string {
	if ptr, ok := types.Unalias(t).(*types.Pointer); ok {
		t = ptr.Elem()
	}
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return ""
	}
	return named.Obj().Pkg().Path() + "." + named.Obj().Name()
}

// Is reports whether t's underlying type is a T.
func Is[T types.Type](t types.Type) bool {
	if t == nil {
		return false
	}
	_, ok := t.Underlying().(T)
	return ok
}

// IsBasic reports whether t's underlying type is basic, and has any of the properties.
func IsBasic(t types.Type, properties types.BasicInfo) bool {
	return Is[*types.Basic](t) && t.Underlying().(*types.Basic).Info()&properties != 0
}

// IsError reports whether t is the type error.
func IsError(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }
