package stalepath

import (
	"fmt"
	"slices"

	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/production"
	"github.com/perfvet/perfvet/internal/lint/suite"
	"github.com/perfvet/perfvet/internal/lint/trace"
)

// unsetField finds a branch that r decides by a field which its fixture leaves
// unset, and which production sets wherever it makes such a struct:
//
//	s := &Store{dir: dir} // Open also sets pool
//	for b.Loop() {
//		s.Get(key) // if s.pool == nil { reopen the file }
//	}
func unsetField(s *suite.Suite, r *trace.Region) *trace.Suspicion {
	for _, b := range r.Trace.Branches {
		outcome, decided := b.Value.Known.Decides()
		if b.Region != r || !decided || b.Value.Unset() == "" {
			continue
		}
		field, entry := b.Value.Unset(), r.Entry(b.Point)
		if entry == nil || b.Unlikely() || varies(b, r) || !isDetour(s, entry, b, outcome) || isSlight(s, entry, b) {
			continue
		}
		maker, always := alwaysSet(s, field)
		if !always || startsEmpty(maker, b) {
			continue
		}
		name, constructor := field.Short(), maker.Func.ID.Short()
		return &trace.Suspicion{
			Call: entry,
			Fault: fmt.Sprintf("%s is timed with %s unset, which production always sets: in %s, %s here",
				entry.ID.Short(), name, b.Func.ID.Short(), says(b.Instr, "is", outcome)),
			Remedy: "make the fixture as " + constructor + " does",
			Witnesses: []trace.Witness{
				trace.At(maker, "production sets %s here", name),
				trace.At(b.Site, "the timed code branches on it here"),
				trace.At(*b.Value.Source(), "the benchmark leaves it unset here"),
			},
			ExcusedBy: func(other *trace.Region) bool { return takesOtherArm(other, b, outcome) },
		}
	}
	return nil
}

// startsEmpty reports whether b tests the length of a list or a map to which
// the store only gives room. Production may then find it empty too.
func startsEmpty(store production.Site, b *trace.Choice) bool {
	cond := b.Func.Arg(b.Instr, 0)
	isRoom := slices.Contains([]facts.Op{facts.Make, facts.Slice}, store.Func.Arg(store.Instr, 1).Op)
	return isRoom && cond.Op == facts.Binary && b.Func.Arg(cond, 0).Kind == facts.Int
}

// isDetour reports whether b sends the work of entry another way, or leaves out
// as much as it does. A call that does nothing at all is for errorpath, one that
// fills the field is for warmonly, and a callee that does nothing is a feature that is off.
func isDetour(s *suite.Suite, entry *trace.Call, b *trace.Choice, outcome bool) bool {
	f := b.Func
	taken, skipped := f.Only(b.Block, outcome), f.Only(b.Block, !outcome)
	leaves := slices.ContainsFunc(taken, func(block int32) bool { return len(f.Blocks[block].Succs) == 0 })
	isGuard := leaves && (len(b.Stack()) > 1 || b.Caller.Cost == 0) && !works(s, f, taken)
	if _, checks := f.Checks(b.Block); checks || isGuard || b.Value.TestsCache() {
		return false
	}
	return matters(s, b, outcome) || len(skipped) > 0 && !f.Blocks[b.Block].Turns && s.Production.Cost(f, skipped...) > entry.Cost
}

// alwaysSet reports whether production makes the struct that has field, and
// gives the field something other than zero each time. It returns one such store.
func alwaysSet(s *suite.Suite, field facts.ID) (store production.Site, always bool) {
	owner := field[:len(field)-len(field.Name())-1]
	if field.Exported() && owner.Exported() && s.Production.Exposes(owner.Package()) {
		return store, false // it is an option, which a library's users may leave unset too
	}
	for _, f := range makers(s, owner) {
		for i := range f.Code {
			in := &f.Code[i]
			isZeroed := in.Op == facts.Const && in.Kind == facts.Struct || in.Op == facts.Make || in.Op == facts.Alloc
			if !isZeroed || !s.Production.Contains(in.Name, owner) {
				continue
			}
			if _, isCopy := f.Preset(in); in.Op == facts.Alloc && isCopy {
				continue
			}
			set := setter(f, in, field)
			if set == nil {
				return store, false
			}
			store = production.Site{Func: f, Instr: set}
		}
	}
	return store, store.Func != nil
}

// makers returns the live functions that may make a struct of the type owner, and speak for its users.
func makers(s *suite.Suite, owner facts.ID) (funcs []*facts.Func) {
	code := s.Production
	for _, x := range code.Users(owner) {
		for _, f := range x.Package.Funcs {
			// One of a library's own commands is just a sample.
			isSample := x.Name == "main" && code.Exposes(owner.Package())
			if !isSample && code.Live(f.ID) {
				funcs = append(funcs, f)
			}
		}
	}
	return funcs
}

// setter returns the store that gives a field of the new variable alloc a value
// that is not zero, before anything can read it. It returns nil if there is none.
func setter(f *facts.Func, alloc *facts.Instr, field facts.ID) *facts.Instr {
	for i := range f.Code {
		in := &f.Code[i]
		if in.Op == facts.Store && slices.Contains(alloc.Args, in.Args[0]) && f.Arg(in, 0).Name == field && isMade(f, f.Arg(in, 1)) {
			return in
		}
	}
	return nil
}

// isMade reports whether a value is one that f has made or chosen, as opposed to zero, or whatever it was given.
func isMade(f *facts.Func, v *facts.Instr) bool {
	if v.Kind == facts.Error {
		return false // it is nil when all goes well
	}
	switch v.Op {
	case facts.Const:
		return v.Int != 0
	case facts.Call, facts.Extract, facts.Invoke:
		return !v.Kind.Scalar()
	case facts.Phi:
		// if pool == nil { pool = newPool() }
		isDefault := func(ref facts.Ref) bool { return f.Code[ref].Op != facts.Phi && isMade(f, &f.Code[ref]) }
		return !slices.ContainsFunc(v.Args, f.IsZero) && slices.ContainsFunc(v.Args, isDefault)
	}
	return slices.Contains([]facts.Op{facts.Alloc, facts.Make, facts.Slice, facts.Closure, facts.Function, facts.Box}, v.Op)
}
