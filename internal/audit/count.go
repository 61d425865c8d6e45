package audit

import (
	"fmt"
	"math"

	"github.com/perfvet/perfvet/internal/audit/probe"
	"github.com/perfvet/perfvet/internal/text/human"
)

// This file holds the rules about how work depends on the count.

func (t *trace) assignedCount() (flaw, bool) {
	for _, c := range t.Calls {
		if c.FinalN != c.N {
			return flaw{check: loopcount, at: t.benchmark.position,
				message: fmt.Sprintf("assigns b.N: it was given %d and left %d", c.N, c.FinalN)}, true
		}
	}
	return flaw{}, false
}

// ignoredCount finds a benchmark that times no more work when asked for more
// iterations.
func (t *trace) ignoredCount() (flaw, bool) {
	if len(t.Calls) < 3 || t.benchmark.ownCount {
		return flaw{}, false
	}
	few, many := t.Calls[1], t.Calls[2]
	if many.CutShort || many.N < 100*few.N || many.Timed > few.Timed+few.Timed/10 || t.long != nil && total(tail(t.long)) > 0 {
		return flaw{}, false
	}
	f := flaw{check: loopcount, at: t.benchmark.position, message: "does no work per iteration"}
	switch {
	case many.Resets >= many.N:
		f.check, f.message = timer, "resets the timer on every iteration, so that only the last is timed"
	case many.Untimed-few.Untimed >= many.N-few.N && many.Timed < few.N:
		f.check, f.message = timer, "runs its iterations with the timer stopped"
	}
	f.message += fmt.Sprintf("\n%s timed at b.N = %d, and %s at b.N = %s",
		human.Plural(few.Timed, "statement"), few.N, number(many.Timed), number(many.N))
	return f, true
}

// sizedByCount finds a benchmark whose operation costs more the larger b.N is,
// from the first iteration on.
func (t *trace) sizedByCount() (flaw, bool) {
	if len(t.Calls) < 3 {
		return flaw{}, false
	}
	a, b, c := t.Calls[0], t.Calls[1], t.Calls[2]
	var small, large, factor float64
	if few, many := t.loopOf(b), t.loopOf(c); few != nil && many != nil {
		// A search in a structure of b.N items is an honest benchmark, so the
		// cost must grow faster than any logarithm.
		_, peak := typical(few.Windows)
		start := many.Windows[:min(len(many.Windows), len(few.Windows))]
		small, factor = float64(peak), max(4, math.Sqrt(float64(c.N)/float64(b.N)))
		large, _ = typical(start[min(1, len(start)-1):])
	} else if t.cold == nil && 2*b.Timed >= 3*a.Timed {
		// With no loop, b.N is the size of one operation, which must be linear.
		small, large, factor = float64(b.Timed)/float64(b.N), float64(c.Timed)/float64(c.N), 2
	}
	if small == 0 || large < factor*small {
		return flaw{}, false
	}
	least := ""
	if c.CutShort && t.cold == nil {
		least = "over "
	}
	return flaw{check: loopcount, at: t.loopSite(), message: fmt.Sprintf(
		"the cost of an operation grows with b.N\n%s statements each at b.N = %d, and %s%s at b.N = %s",
		number(small), b.N, least, number(large), number(c.N))}, true
}

// A measure is one kind of cost of a window.
type measure struct {
	what, unit string
	of         func(probe.Window) int
	floor      float64 // per iteration; growth below it is not worth a finding
}

var (
	work   = measure{"work", "statements", func(w probe.Window) int { return w.Work }, 100}
	memory = measure{"memory", "bytes allocated", func(w probe.Window) int { return w.Bytes }, 4096}
)

// A step is the mean cost of the iterations from one number up to its double.
type step struct {
	first int
	cost  float64
}

// steps returns the cost of an iteration over each doubling of its number that
// l completed. Growth that is amortised comes out level.
func steps(l *probe.Loop, m measure) (steps []step) {
	first, sum := 1, 0
	for _, w := range l.Windows[1:] {
		sum += m.of(w)
		if w.First+w.Len == 2*first {
			steps = append(steps, step{first, float64(sum) / float64(first)})
			first, sum = 2*first, 0
		}
	}
	return steps
}

// climbs reports whether each of the last n steps costs at least factor times
// as much as the one before.
func climbs(steps []step, n int, factor float64) bool {
	if len(steps) <= n {
		return false
	}
	for i := len(steps) - n; i < len(steps); i++ {
		if steps[i-1].cost == 0 || steps[i].cost < factor*steps[i-1].cost {
			return false
		}
	}
	return true
}

// measures returns the costs that the trace can lay at the timed code's door.
func (t *trace) measures() []measure {
	switch {
	case t.long == nil:
		return nil
	case t.Calls[0].Toggled:
		return []measure{work} // the bytes include those of untimed code
	}
	return []measure{work, memory}
}

// rising reports whether iterations seem to grow, so that a longer run is due.
func (t *trace) rising() bool {
	for _, m := range t.measures() {
		if s := steps(t.long, m); climbs(s, 2, 1.3) && s[len(s)-1].cost >= m.floor/4 {
			return true
		}
	}
	return false
}

// growth finds a benchmark in which each iteration costs more than the last,
// in proportion to its number or faster.
func (t *trace) growth() (flaw, bool) {
	_, source, _ := t.sourceLoop()
	for _, m := range t.measures() {
		s := steps(t.long, m)
		if source.wraps || !climbs(s, 3, 1.6) || s[len(s)-1].cost < m.floor {
			continue
		}
		from, to := s[len(s)-4], s[len(s)-1]
		f := flaw{check: carryover, at: t.loopSite(), message: "each iteration leaves more for the next: " + m.what + " per iteration grows with the count"}
		if source.usesIndex {
			f.check, f.message = loopcount, m.what+" per iteration grows with the count"
		}
		f.message += fmt.Sprintf("\n%s %s around iteration %s, and %s around iteration %s",
			number(from.cost), m.unit, number(1.5*float64(from.first)), number(to.cost), number(1.5*float64(to.first)))
		return f, true
	}
	return flaw{}, false
}
