package stalepath

import (
	"fmt"
	"go/token"
	"slices"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/production"
	"github.com/perfvet/perfvet/internal/lint/suite"
	"github.com/perfvet/perfvet/internal/lint/trace"
)

// deadArm finds a branch that r's constants always decide one way, and
// production's the other:
//
//	for b.Loop() {
//		fold(s, false) // production only ever calls fold(s, true)
//	}
func deadArm(s *suite.Suite, r *trace.Region) *trace.Suspicion {
	for _, b := range r.Trace.Branches {
		outcome, decided := b.Value.Known.Decides()
		if b.Region != r || !decided || b.Unlikely() || b.Value.Source() == nil {
			continue
		}
		always, fixed := s.Production.Graph(b.Func.Package).Always(b.Instr)
		entry := r.Entry(b.Point)
		if !fixed || always == outcome || entry == nil || varies(b, r) || !matters(s, b, outcome) || isSlight(s, entry, b) {
			continue
		}
		if slices.ContainsFunc(r.Trace.Caches, func(c *trace.Cache) bool { return c.Region == r && c.InMiss(b.Point) && !c.MayMiss(r.Span) }) {
			continue // at most the first iteration gets there
		}
		return &trace.Suspicion{
			Call: entry,
			Fault: fmt.Sprintf("%s is timed in a mode that production does not use: in %s, %s here and never in production",
				entry.ID.Short(), b.Func.ID.Short(), says(b.Instr, "is", outcome)),
			Remedy: "pass what production passes",
			Witnesses: []trace.Witness{
				trace.At(b.Site, "in production, %s", says(b.Instr, "is always", always)),
				trace.At(*b.Value.Source(), "the benchmark chooses otherwise here"),
			},
			ExcusedBy: func(other *trace.Region) bool { return takesOtherArm(other, b, outcome) },
		}
	}
	return nil
}

// isSlight reports whether b runs once in entry, and both its arms are lost in the rest of that call.
func isSlight(s *suite.Suite, entry *trace.Call, b *trace.Choice) bool {
	const leastShare = 32
	blocks := slices.Concat(b.Func.Only(b.Block, true), b.Func.Only(b.Block, false))
	cost := max(s.Production.Cost(b.Func, blocks...), production.CostCall)
	return b.Loop == entry.Loop && cost < production.CostCompile && leastShare*cost < entry.Cost
}

// varies reports whether b may come out differently as the loops of r go on.
func varies(b *trace.Choice, r *trace.Region) bool {
	for loop := range b.Loops() {
		if (loop == r.Span || r.Contains(loop.Point)) && b.Value.Varies(loop) {
			return true
		}
	}
	return false
}

// matters reports whether b chooses between ways of doing the work. Checks of
// arguments, defaults, and shortcuts for trivial sizes do not.
func matters(s *suite.Suite, b *trace.Choice, outcome bool) bool {
	f := b.Func
	if _, checks := f.Checks(b.Block); checks || f.Blocks[b.Block].Turns {
		return false
	}
	isReached := func(block int32) bool { return s.Production.Graph(f.Package).Reaches(f, block) }
	taken := f.Only(b.Block, outcome)
	other := slices.DeleteFunc(slices.Clone(f.Only(b.Block, !outcome)), func(block int32) bool { return !isReached(block) })
	if isSwitch(f, f.Arg(b.Instr, 0)) {
		// Production may get to the same work by another way, as in: if cached && !force { return }.
		isOwn := len(taken) > 0 && !isReached(taken[0])
		return isOwn && works(s, f, taken) || works(s, f, other)
	}
	// With a size or a pointer, each side must have its own work, unless the benchmark leaves early.
	leavesEarly := slices.ContainsFunc(taken, func(block int32) bool { return len(f.Blocks[block].Succs) == 0 })
	return works(s, f, other) && (works(s, f, taken) || leavesEarly)
}

// isSwitch reports whether cond tests a flag or an enumeration, and not a size or a pointer.
func isSwitch(f *facts.Func, cond *facts.Instr) bool {
	if cond.Op != facts.Binary {
		return true
	}
	x, y := f.Arg(cond, 0), f.Arg(cond, 1)
	isEquality := cond.Token() == token.EQL || cond.Token() == token.NEQ
	return isEquality && x.Kind.Scalar() && y.Kind.Scalar() && x.Op != facts.Builtin && y.Op != facts.Builtin
}

// works reports whether some blocks of f call, loop or change a collection.
func works(s *suite.Suite, f *facts.Func, blocks []int32) bool {
	for _, b := range blocks {
		for _, in := range f.Instrs(b) {
			changes := in.Op == facts.Make || in.Op == facts.Builtin && slices.Contains([]facts.ID{"append", "clear", "copy", "delete"}, in.Name)
			if !f.Blocks[b].Fails && (changes || in.Op == facts.Call && in.Name.Package() == s.Path) {
				return true
			}
		}
	}
	return len(blocks) > 0 && s.Production.Cost(f, blocks...) > 0
}

// takesOtherArm reports whether r may go the way that b did not.
func takesOtherArm(r *trace.Region, b *trace.Choice, outcome bool) bool {
	for _, other := range r.Trace.Branches {
		if other.Instr == b.Instr && other.Region == r && (other.Value.Known.May(!outcome) || varies(other, r)) {
			return true
		}
	}
	taken, other := b.Func.Calls(b.Func.Only(b.Block, outcome)), b.Func.Calls(b.Func.Only(b.Block, !outcome))
	if slices.ContainsFunc(r.Subjects(), func(c *trace.Call) bool { return slices.Contains(other, c.ID) && !slices.Contains(taken, c.ID) }) {
		return true
	}
	// It gets there in a way that was not followed.
	return r.Times(b.Func.ID) && !slices.ContainsFunc(r.Trace.Branches, func(other *trace.Choice) bool { return other.Instr == b.Instr && other.Region == r })
}

// deadEntry finds an implementation that r picks from a table, by a key that
// production never uses.
func deadEntry(s *suite.Suite, r *trace.Region) *trace.Suspicion {
	avoided := func(d *trace.Choice) bool {
		return d.Value.Known.IsExact() && s.Production.Graph(d.Func.Package).Avoids(d.Instr, d.Value.Known)
	}
	for _, d := range r.Trace.Dispatches {
		entry := r.Entry(d.Point)
		if entry == nil || d.Region != r || d.Value.Source() == nil || !avoided(d) || varies(d, r) {
			continue
		}
		return &trace.Suspicion{
			Call:   entry,
			Fault:  fmt.Sprintf("%s is timed with %s[%s], which production never picks", entry.ID.Short(), d.Func.Holder(d.Instr).Name(), d.Value.Known),
			Remedy: "pass what production passes",
			Witnesses: []trace.Witness{
				trace.At(d.Site, "production always has another key here"),
				trace.At(*d.Value.Source(), "the benchmark chooses otherwise here"),
			},
			ExcusedBy: func(other *trace.Region) bool {
				return slices.ContainsFunc(other.Trace.Dispatches, func(o *trace.Choice) bool { return o.Instr == d.Instr && o.Region == other && !avoided(o) })
			},
		}
	}
	return nil
}

// barredSize finds a direct call with a constant or a size that every caller in
// production sends elsewhere:
//
//	for b.Loop() {
//		insertionSort(make([]int, 4096)) // production has: if len(x) <= 12 { insertionSort(x) }
//	}
func barredSize(s *suite.Suite, r *trace.Region) *trace.Suspicion {
	for _, c := range r.Subjects() {
		gate := barrier(s, r, c)
		if gate == nil {
			continue
		}
		outcome, _ := gate.Value.Known.Decides()
		name, caller := c.ID.Short(), gate.Func.ID.Short()
		return &trace.Suspicion{
			Call:      c,
			Fault:     fmt.Sprintf("%s is timed on input that production never gives it: %s would find that %s, and go the other way", name, caller, says(gate.Instr, "is", outcome)),
			Remedy:    fmt.Sprintf("time %s, or use input that reaches %s", caller, name),
			Witnesses: []trace.Witness{trace.At(gate.Site, "production keeps such input from %s here", name)},
			// Timing both sides of a threshold is how one is tuned.
			ExcusedBy: func(other *trace.Region) bool {
				return slices.ContainsFunc(other.Subjects(), func(o *trace.Call) bool {
					if o.ID == c.ID {
						return barrier(s, other, o) == nil
					}
					return o.Cost > 0 && slices.Contains(callees(s, gate.Func), o.Callee)
				})
			},
		}
	}
	return nil
}

// maxCallers is the most callers that barrier will trace.
const maxCallers = 4

// barrier returns the branch that would keep production from making the call c, or nil.
func barrier(s *suite.Suite, r *trace.Region, c *trace.Call) (gate *trace.Choice) {
	if c.Cost < production.CostLoop || s.Production.Entry(c.ID) {
		return nil
	}
	callers := s.Production.Callers(c.ID)
	if len(callers) > maxCallers {
		return nil
	}
	for _, site := range callers {
		// The constants that the caller would have been given, since it passes them on.
		given := map[int]*trace.Value{}
		for i, arg := range c.Args[:min(len(c.Args), len(site.Instr.Args))] {
			if param := site.Func.Arg(site.Instr, i); param.Op == facts.Param && arg.Source() != nil && !arg.Varies(r.Span) {
				given[int(param.Int)] = arg
			}
		}
		if len(given) == 0 {
			return nil
		}
		t := trace.Production(s, site.Func, nil, given)
		if slices.ContainsFunc(t.Calls, func(made *trace.Call) bool { return made.Instr == site.Instr }) {
			return nil
		}
		i := slices.IndexFunc(t.Branches, func(b *trace.Choice) bool {
			outcome, decided := b.Value.Known.Decides()
			return b.Func == site.Func && decided && b.Value.Source() != nil && matters(s, b, outcome)
		})
		if i < 0 {
			return nil
		}
		gate = t.Branches[i]
	}
	return gate
}

// starvedCache finds a cache that never fills because of what a stub returns:
//
//	if id := sink.Record(parts); id != 0 { // the benchmark's sink returns 0
//		p.ids[name] = id
//	}
func starvedCache(_ *suite.Suite, r *trace.Region) *trace.Suspicion {
	for _, cache := range r.Trace.Caches {
		entry := r.Entry(cache.Point)
		if cache.Stub == nil || entry == nil || cache.Region != r {
			continue
		}
		return &trace.Suspicion{
			Call: entry,
			Fault: fmt.Sprintf("%s is timed only on misses: the constant that %s returns keeps %s from filling, as it does in production",
				entry.ID.Short(), cache.Stub.ID.Short(), cache.Name().Short()),
			Remedy:    "return what production's implementation returns",
			Witnesses: []trace.Witness{trace.At(cache.Site, "production goes on to hit here"), trace.Declaration(cache.Stub, "the stub is declared here")},
			Intents:   []fault.Intent{fault.Cold},
			ExcusedBy: func(other *trace.Region) bool {
				return slices.ContainsFunc(other.Trace.Caches, func(o *trace.Cache) bool { return o.Same(cache) && o.Stub == nil && other.Entry(o.Point) != nil })
			},
		}
	}
	return nil
}
