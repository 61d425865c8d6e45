package facts

import (
	"go/types"
	"maps"
	"slices"
)

func kindOf(t types.Type) Kind {
	if _, ok := types.Unalias(t).(*types.TypeParam); ok {
		return Other
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return basicKind(u)
	case *types.Struct, *types.Array:
		return Struct
	case *types.Pointer:
		return Pointer
	case *types.Slice:
		return List
	case *types.Map:
		return Map
	case *types.Signature:
		return Callable
	case *types.Interface:
		if types.Unalias(t) == errorType {
			return Error
		}
		return Interface
	}
	return Other
}

var errorType = types.Universe.Lookup("error").Type()

func basicKind(t *types.Basic) Kind {
	switch info := t.Info(); {
	case info&types.IsBoolean != 0:
		return Bool
	case info&types.IsInteger != 0:
		return Int
	case info&types.IsNumeric != 0:
		return Float
	case info&types.IsString != 0:
		return String
	}
	return Other
}

// structOf returns the struct that t is or points to, or nil.
func structOf(t types.Type) *types.Struct {
	st, _ := deref(t).Underlying().(*types.Struct)
	return st
}

// heldStruct returns the struct type that a value of type t holds by value.
func heldStruct(t types.Type) ID {
	switch u := t.Underlying().(type) {
	case *types.Struct:
		return typeID(t)
	case *types.Array:
		return heldStruct(u.Elem())
	}
	return ""
}

// heldElement is [heldStruct] for the elements of a slice, map or channel.
func heldElement(t types.Type) ID {
	if collection, ok := t.Underlying().(interface{ Elem() types.Type }); ok {
		return heldStruct(collection.Elem())
	}
	return ""
}

// arrayLength returns the length of the array that t points to, or -1.
func arrayLength(t types.Type) int64 {
	if array, ok := deref(t).Underlying().(*types.Array); ok {
		return array.Len()
	}
	return -1
}

// fieldOf describes field i of the struct that t is or points to.
func (s *summariser) fieldOf(t types.Type, i int) Field {
	st := structOf(t)
	if st == nil {
		return Field{} // t is a type parameter
	}
	v := st.Field(i)
	key := member{deref(t), v}
	if _, ok := s.fields[key]; !ok {
		s.fields[key] = Field{memberID(t, v.Name()), kindOf(v.Type()), heldStruct(v.Type()), st.Tag(i) != ""}
	}
	return s.fields[key]
}

type member struct {
	owner types.Type
	field *types.Var
}

// declarations records the package's types and variables, and what its API exposes.
func (s *summariser) declarations() {
	api, initialised := map[ID]bool{}, map[types.Object]bool{}
	for _, init := range s.Info.InitOrder {
		for _, v := range init.Lhs {
			initialised[v] = true
		}
	}
	scope := s.Types.Scope()
	for _, name := range scope.Names() {
		obj := scope.Lookup(name)
		if !s.includes(obj.Pos()) {
			continue
		}
		if obj.Exported() {
			mentionedTypes(obj.Type(), api)
		}
		if name, ok := obj.(*types.TypeName); ok && !name.IsAlias() {
			s.pkg.Types = append(s.pkg.Types, s.describe(name.Type()))
		}
		if _, ok := obj.(*types.Var); ok && !initialised[obj] {
			s.pkg.Vars = append(s.pkg.Vars, Field{ID: s.id(obj), Kind: kindOf(obj.Type()), Struct: heldStruct(obj.Type())})
		}
	}
	s.pkg.API = slices.Sorted(maps.Keys(api))
}

func (s *summariser) describe(t types.Type) *Type {
	desc, parts := &Type{ID: typeID(t)}, map[ID]bool{}
	mentionedTypes(t.Underlying(), parts)
	if st, ok := t.Underlying().(*types.Struct); ok {
		for i := range st.NumFields() {
			desc.Fields = append(desc.Fields, s.fieldOf(t, i))
		}
	}
	for sel := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		method, owner := Method{Func: s.id(sel.Obj())}, t
		for _, i := range sel.Index()[:len(sel.Index())-1] {
			method.Path = append(method.Path, s.fieldOf(owner, i))
			owner = structOf(owner).Field(i).Type()
		}
		desc.Methods = append(desc.Methods, method)
		if sel.Obj().Exported() {
			mentionedTypes(sel.Type(), parts)
		}
	}
	desc.Parts = slices.Sorted(maps.Keys(parts))
	return desc
}

// mentionedTypes adds the named types that another package can get at, given a t.
func mentionedTypes(t types.Type, into map[ID]bool) {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		into[typeID(t)] = true
		for arg := range t.TypeArgs().Types() {
			mentionedTypes(arg, into)
		}
	case *types.Map:
		mentionedTypes(t.Key(), into)
		mentionedTypes(t.Elem(), into)
	case interface{ Elem() types.Type }:
		mentionedTypes(t.Elem(), into)
	case *types.Struct:
		for f := range t.Fields() {
			if f.Exported() || f.Embedded() {
				mentionedTypes(f.Type(), into)
			}
		}
	case *types.Interface:
		for m := range t.ExplicitMethods() {
			mentionedTypes(m.Type(), into)
		}
	case *types.Signature:
		for _, tuple := range []*types.Tuple{t.Params(), t.Results()} {
			for v := range tuple.Variables() {
				mentionedTypes(v.Type(), into)
			}
		}
	}
}
