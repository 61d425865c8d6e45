package usage

import (
	"slices"

	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/trace"
)

// Uses bounds how often production calls a function on one object.
type Uses struct {
	Most    int
	Witness trace.Witness

	// Shorthand says that the only witnesses are exported functions that build, use
	// and drop the object, in a library whose users may keep one instead.
	Shorthand bool
}

// Count returns the most calls of the function use that production makes on one
// object, which is its given operand, and is made by build unless that is "".
// It reports false if there is no such call, or one whose object may live on.
func (s *Surveyor) Count(build, use facts.ID, operand int) (uses Uses, ok bool) {
	code, callers := s.suite.Production, s.callers(use)
	if len(callers) > maxCallers {
		return uses, false
	}
	uses.Shorthand = code.Public(use)
	for _, caller := range callers {
		n, first, bounded := countIn(trace.Production(s.suite, caller, []facts.ID{use}, nil), build, use, operand)
		if !bounded {
			// The caller may have been handed the object by one that drops it.
			e := s.Rebuilds(build, use, operand).Evidence()
			if e == nil {
				return uses, false
			}
			return Uses{Most: max(uses.Most, 1), Witness: e.Witness}, true
		}
		if n > uses.Most {
			uses.Most, uses.Witness = n, trace.At(first.Site, "%s makes the object, calls %s on it here, and drops it", caller.ID.Short(), use.Short())
		}
		uses.Shorthand = uses.Shorthand && caller.Recv == "" && code.Public(caller.ID) && len(code.Callers(caller.ID)) == 0
	}
	return uses, uses.Most > 0
}

// countIn is [Surveyor.Count] for one caller. It also returns a call on the object that gets most.
func countIn(t *trace.Trace, build, use facts.ID, operand int) (most int, at *trace.Call, ok bool) {
	counts := map[*trace.Object]int{}
	for _, c := range t.Calls {
		if c.ID != use || operand >= len(c.Operands()) {
			continue
		}
		o := c.Operands()[operand].Object().Original()
		if o == nil {
			return 0, nil, false
		}
		isNew := o.Allocated()
		if build != "" {
			isNew = slices.ContainsFunc(o.Makers(), func(maker *trace.Call) bool { return maker.ID == build })
		}
		n, bounded := repeats(t, c, o)
		if !isNew || !bounded {
			return 0, nil, false
		}
		if counts[o] += n; counts[o] > most {
			most, at = counts[o], c
		}
	}
	return most, at, at != nil
}

// repeats returns how often the call c can be made in the life of o.
func repeats(t *trace.Trace, c *trace.Call, o *trace.Object) (n int, ok bool) {
	n = 1
	for loop := range c.Loops() {
		if o.BornIn(loop) {
			return n, !o.Outlives(loop)
		}
		turns, known := turnsOf(loop)
		if !known {
			return 0, false
		}
		n *= turns
	}
	return n, !o.Global() && !o.Outlives(t.Whole)
}

// turnsOf returns the turns of a loop of one of the forms
//
//	for i := 0; i < 3; i++
//	for range []T{a, b, c}
func turnsOf(loop *trace.Span) (turns int, ok bool) {
	const most = 1 << 12 // so that nested loops do not overflow
	if loop.Shape == nil {
		return 0, false
	}
	switch bound := &loop.Func.Code[loop.Shape.Bound]; {
	case bound.Op == facts.Const && bound.Kind == facts.Int, bound.Op == facts.Slice:
		return int(bound.Int), 0 < bound.Int && bound.Int <= most
	}
	return 0, false
}
