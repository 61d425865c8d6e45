package carryover

import (
	"go/types"
	"slices"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/rehearse"
)

// ordered holds the words by which a name says that the input is to be in order.
var ordered = []string{"sorted", "presorted", "ordered", "already", "ascending", "best case", "equal", "same"}

const copyIt = "copy it from an untouched original in each iteration"

// sorted matches a sort of a slice that nothing shuffles again.
func sorted(p *check.Pass, u use) *check.Fault {
	pos, ok := effect.Sorts(p.Source, u.Callee, u.index)
	if !ok || fault.Says(u.loop.Benchmark.Name, ordered...) || fault.Says(u.name(), ordered...) {
		return nil
	}
	harmless := func(c *model.Call, _ int) bool {
		return c == u.Call || c.Callee != nil && fault.Says(c.Callee.Name(), "is sorted", "are sorted")
	}
	if restored(p, u.loop, holders(p, u.loop, u.object, p.Object(u.operand, u.Frame)), harmless) || presorted(p, u) {
		return nil
	}
	series := u.series()
	inOrder := func(s *rehearse.Series) bool {
		return s.First[0].ChangeTo(u.index) == rehearse.Unchanged || fault.Says(s.Benchmark, ordered...)
	}
	if len(series) > 0 && !slices.ContainsFunc(series, func(s *rehearse.Series) bool { return !inOrder(s) }) {
		return nil
	}
	return check.Faultf(u.Expr, "%s sorts %s in place, so every iteration but the first times sorted input; %s", p.Callee(u.Call), u.name(), copyIt).
		Because(pos, "it is sorted here")
}

// presorted reports whether the setup sorts the object, which shows that sorted input is meant.
func presorted(p *check.Pass, u use) bool {
	for b := u.loop.Benchmark; b != nil; b = b.Parent {
		for _, c := range b.Calls {
			for i, operand := range p.Operands(c) {
				if c.Loop == nil && p.Object(operand, c.Frame) == u.object {
					if _, ok := effect.Sorts(p.Source, c.Callee, i); ok {
						return true
					}
				}
			}
		}
	}
	return false
}

// settled matches a call that, in rehearsal, rewrites its input once and has far
// less to do from then on. A cache does that too, but it is not a list that the
// benchmark passes in, and filling it is no reordering.
func settled(p *check.Pass, u use) *check.Fault {
	const (
		leastSteps = 200 // of the first call
		leastRatio = 1.5 // of the first call to the next
	)
	_, isList := p.TypesInfo.TypeOf(u.operand).Underlying().(*types.Slice)
	if !isList && !u.isReceiver(p) {
		return nil
	}
	for _, s := range u.series() {
		if len(s.First) < 2 || fault.Says(s.Benchmark, ordered...) || fault.Says(s.Benchmark, "warm", "cached", "hit", "reuse") {
			continue
		}
		first, next := s.First[0], s.First[1]
		change := first.ChangeTo(u.index)
		rewrote := change == rehearse.Reordered || change == rehearse.Rewritten && isList
		if rewrote && next.Change() == rehearse.Unchanged && next.Follows(first) && first.Steps >= leastSteps && float64(first.Steps) >= leastRatio*float64(next.Steps) {
			return check.Faultf(u.Expr, "%s rewrites %s in place, and the first iteration does about %.1f times the work of the rest; %s",
				p.Callee(u.Call), u.name(), float64(first.Steps)/float64(next.Steps), copyIt).
				Because(u.object.Pos(), "%s is made once, outside the loop", u.object.Name())
		}
	}
	return nil
}
