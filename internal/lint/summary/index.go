package summary

import (
	"slices"
	"sync"
)

// An Index finds declarations in a set of packages. It may lie over another
// Index, as the tests of one package lie over a module's production code.
// It is safe for concurrent use.
type Index struct {
	Packages []*Package // its own, without those underneath

	under    *Index
	funcs    map[ID]*Func
	inits    map[ID]*Func
	types    map[ID]*Type
	assigned map[ID]bool
	methods  map[ID][]ID // by package and name, the types that declare one
	byPath   map[string]*Package
	costs    sync.Map // costKey to Cost
}

// NewIndex returns the index of pkgs, lying over under, which may be nil.
func NewIndex(under *Index, pkgs ...*Package) *Index {
	x := &Index{
		Packages: pkgs, under: under,
		funcs: map[ID]*Func{}, inits: map[ID]*Func{}, types: map[ID]*Type{}, assigned: map[ID]bool{},
		methods: map[ID][]ID{}, byPath: map[string]*Package{},
	}
	for _, p := range pkgs {
		x.byPath[p.Path] = p
		for _, f := range p.Funcs {
			x.funcs[f.ID] = f
			if f.Recv != "" && !f.Test {
				name := Qualify(p.Path, f.ID.Name())
				x.methods[name] = append(x.methods[name], f.Recv)
			}
		}
		for _, f := range p.Inits {
			x.inits[f.Var] = f
		}
		for _, t := range p.Types {
			x.types[t.ID] = t
		}
		for _, id := range slices.Concat(p.Assigned, p.Linked) {
			x.assigned[id] = true
		}
	}
	return x
}

// Func returns the function or method id, or nil.
func (x *Index) Func(id ID) *Func { return find(x, func(x *Index) *Func { return x.funcs[id] }) }

// Initialiser returns the function that initialises the variable id alone, or nil.
func (x *Index) Initialiser(id ID) *Func {
	return find(x, func(x *Index) *Func { return x.inits[id] })
}

// Type returns the type id, or nil.
func (x *Index) Type(id ID) *Type { return find(x, func(x *Index) *Type { return x.types[id] }) }

// Assigned reports whether the field or variable id changes after it is initialised.
func (x *Index) Assigned(id ID) bool { return find(x, func(x *Index) bool { return x.assigned[id] }) }

// Method returns the method of type t that has the given name.
func (x *Index) Method(t ID, name string) (Method, bool) {
	if desc := x.Type(t); desc != nil {
		for _, m := range desc.Methods {
			if m.Func.Name() == name {
				return m, true
			}
		}
	}
	// Test files may add methods to a production type.
	f := x.Func(t + "." + ID(name))
	if f == nil {
		return Method{}, false
	}
	return Method{Func: f.ID}, true
}

// SoleImplementation returns the only type of an interface's package that has
// the interface's method id, or "".
func (x *Index) SoleImplementation(id ID) ID {
	return find(x, func(x *Index) ID {
		if owners := x.methods[Qualify(id.Package(), id.Name())]; len(owners) == 1 {
			return owners[0]
		}
		return ""
	})
}

// Standard reports whether the package at path is in the index and in the standard library.
func (x *Index) Standard(path string) bool { return x.byPath[path] != nil && x.byPath[path].Standard }

// Package returns the index's own package at path, or nil.
func (x *Index) Package(path string) *Package { return x.byPath[path] }

func find[T comparable](x *Index, get func(*Index) T) T {
	var found, nothing T
	for ; x != nil && found == nothing; x = x.under {
		found = get(x)
	}
	return found
}
