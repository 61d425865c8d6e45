package facts

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// noteStore records that the field or package-level variable at an address is
// assigned, unless that only initialises it.
func (l *lowerer) noteStore(address ssa.Value) {
	switch address := address.(type) {
	case *ssa.Global:
		if id := l.id(address.Object()); id != l.fn.ID {
			l.assigned[id] = true
		}
	case *ssa.FieldAddr:
		root := address.X
		for inner, ok := root.(*ssa.FieldAddr); ok; inner, ok = root.(*ssa.FieldAddr) {
			root = inner.X
		}
		if alloc, ok := root.(*ssa.Alloc); !ok || alloc.Comment != "complit" {
			l.assigned[l.fieldOf(address.X.Type(), address.Field).ID] = true
		}
	}
}

// stores counts the assignments to a variable, those in function literals included.
func stores(variable ssa.Value) (n int) {
	for _, use := range *variable.Referrers() {
		switch use := use.(type) {
		case *ssa.UnOp, *ssa.FieldAddr, *ssa.IndexAddr, *ssa.Slice:
		case *ssa.MakeClosure:
			// Each call of the literal may store again.
			n += 2 * stores(use.Fn.(*ssa.Function).FreeVars[slices.Index(use.Bindings, variable)])
		case *ssa.Store:
			n++
		default:
			n += 2 // its address is passed on
		}
	}
	return n
}

// presets returns the addresses in a new struct that are stored to before
// anything can read them: its own, or those of fields.
//
//	e := &Engine{Workers: 4}
//	e.Fast = true
//	return e
func (l *lowerer) presets(alloc *ssa.Alloc) []ssa.Value {
	if structOf(alloc.Type()) == nil {
		return nil
	}
	return l.presetsOf(alloc, nil)
}

// presetsOf is [lowerer.presets] for one address, given the readers of what lies round it.
func (l *lowerer) presetsOf(address ssa.Value, outer []ssa.Instruction) (set []ssa.Value) {
	readers := slices.Clone(outer)
	var writers []*ssa.Store
	var fields []*ssa.FieldAddr
	for _, use := range *address.Referrers() {
		if store, ok := use.(*ssa.Store); ok && store.Addr == address {
			writers = append(writers, store)
		} else if field, ok := use.(*ssa.FieldAddr); ok {
			fields = append(fields, field)
		} else {
			readers = append(readers, use)
		}
	}
	for _, store := range writers {
		escapes := func(reader ssa.Instruction) bool { return !l.precedes(store, reader) }
		if !slices.ContainsFunc(readers, escapes) && !slices.ContainsFunc(fields, func(f *ssa.FieldAddr) bool { return escapes(f) }) {
			return []ssa.Value{address}
		}
	}
	for _, field := range fields {
		// Each mention of a field has an address of its own.
		all := slices.Clip(readers)
		for _, other := range fields {
			if other != field && other.Field == field.Field && !onlyStored(other) {
				all = append(all, other)
			}
		}
		set = append(set, l.presetsOf(field, all)...)
	}
	return set
}

// onlyStored reports whether nothing is read through an address.
func onlyStored(address ssa.Value) bool {
	return !slices.ContainsFunc(*address.Referrers(), func(use ssa.Instruction) bool {
		if field, ok := use.(*ssa.FieldAddr); ok {
			return !onlyStored(field)
		}
		store, ok := use.(*ssa.Store)
		return !ok || store.Addr != address
	})
}

// precedes reports whether a has always run by the time that b does.
func (l *lowerer) precedes(a, b ssa.Instruction) bool {
	if a.Block() != b.Block() {
		return a.Block().Dominates(b.Block())
	}
	return l.order[a] < l.order[b]
}
