package summary

import "slices"

// An Index finds declarations in a set of packages. It may lie over another
// Index, as the tests of one package lie over a module's production code.
// It is not changed after it is made.
type Index struct {
	Packages []*Package // its own, without those underneath

	under    *Index
	funcs    map[ID]*Func
	inits    map[ID]*Func
	types    map[ID]*Type
	assigned map[ID]bool
}

// NewIndex returns the index of pkgs, lying over under, which may be nil.
func NewIndex(under *Index, pkgs ...*Package) *Index {
	x := &Index{
		Packages: pkgs, under: under,
		funcs: map[ID]*Func{}, inits: map[ID]*Func{}, types: map[ID]*Type{}, assigned: map[ID]bool{},
	}
	for _, p := range pkgs {
		for _, f := range p.Funcs {
			x.funcs[f.ID] = f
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

func find[T comparable](x *Index, get func(*Index) T) T {
	var found, nothing T
	for ; x != nil && found == nothing; x = x.under {
		found = get(x)
	}
	return found
}
