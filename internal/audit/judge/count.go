package judge

import (
	"fmt"
	"go/ast"
	"math"
	"slices"

	"github.com/perfvet/perfvet/internal/audit/collect"
	"github.com/perfvet/perfvet/internal/fault"
)

// This file holds the rules about how work depends on the count.

func (j *judge) assignedCount() *flaw {
	for _, c := range j.Calls {
		if c.FinalN != c.N {
			return &flaw{check: loopcount, at: j.Benchmark.Position,
				message: fmt.Sprintf("assigns b.N: it was given %d and left %d", c.N, c.FinalN)}
		}
	}
	return nil
}

// ignoredCount finds a benchmark that times no more work when asked for more iterations.
func (j *judge) ignoredCount() *flaw {
	if len(j.Calls) < 3 || j.Reports {
		return nil
	}
	few, many := j.Calls[1], j.Calls[2]
	// Timed setup may hide the growth of a cheap loop, and a loop may take many operations on each trip.
	fixed := j.Loop == nil && many.N >= 100*few.N ||
		few.Loop != nil && many.Loop != nil && few.Loop.Trips == many.Loop.Trips && (few.Loop.Trips > 1 || many.N >= 100*few.N)
	if !fixed || many.CutShort || many.Timed > few.Timed+few.Timed/10 || j.handsOverCount() || j.readsMemory() || j.declares(fault.Overhead) {
		return nil
	}
	return &flaw{check: loopcount, at: j.Benchmark.Position, message: "does no work per iteration\n" + timedAt(few, many)}
}

func timedAt(few, many collect.Call) string {
	return fmt.Sprintf("%s timed at b.N = %d, and %s at b.N = %s", statements(few.Timed), few.N, number(many.Timed), number(many.N))
}

// handsOverCount reports whether the benchmark passes b.N to a function, which
// may spend it where there are no counters.
//
//	hash.Write(make([]byte, b.N))
func (j *judge) handsOverCount() (found bool) {
	isCount := func(arg ast.Expr) bool { return mentions(arg, func(name string) bool { return name == "N" }) }
	takesCount := func(call *ast.CallExpr) bool { return slices.ContainsFunc(call.Args, isCount) }
	runs := j.Later.Runs
	if j.Loop == nil {
		runs = j.Later.Plus(j.Setup).Runs // setup may make one input of that size
	}
	for b := range runs {
		found = found || b.File().Test && slices.ContainsFunc(callsIn(b), takesCount)
	}
	return found
}

// readsMemory reports whether the benchmark asks for the size of the heap, and so has a figure of its own.
func (j *judge) readsMemory() bool {
	return mentions(declAt(j.Benchmark.File, j.Benchmark.Position.Line), func(name string) bool { return name == "ReadMemStats" })
}

// sizedByCount finds a benchmark whose operation costs more the larger b.N is,
// from the first iteration on.
func (j *judge) sizedByCount() *flaw {
	if len(j.Calls) < 3 {
		return nil
	}
	a, b, c := j.Calls[0], j.Calls[1], j.Calls[2]
	var small, large, factor float64
	switch {
	case b.Loop != nil && c.Loop != nil && b.Loop.Trips >= b.N:
		// A search in a structure of b.N items is an honest benchmark, so the
		// cost must grow faster than any logarithm.
		_, peak := collect.Typical(b.Loop.Windows)
		start := c.Loop.Windows[:min(len(c.Loop.Windows), len(b.Loop.Windows))]
		small, factor = float64(peak), max(4, math.Sqrt(float64(c.N)/float64(b.N)))
		large, _ = collect.Typical(start[min(1, len(start)-1):])
	case j.Loop == nil && 2*b.Timed >= 3*a.Timed:
		// With no loop, b.N is the size of one operation, which must be linear.
		small, large, factor = float64(b.Timed)/float64(b.N), float64(c.Timed)/float64(c.N), 2
	}
	if small == 0 || large < factor*small {
		return nil
	}
	least := ""
	if c.CutShort && j.Loop == nil {
		least = "over "
	}
	return &flaw{check: loopcount, at: j.loopSite(), message: fmt.Sprintf(
		"the cost of an operation grows with b.N\n%s each at b.N = %d, and %s%s at b.N = %s",
		statements(small), b.N, least, number(large), number(c.N))}
}

// A measure is one kind of cost of a window.
type measure struct {
	what, unit string
	of         func(collect.Window) int
	floor      float64 // per iteration; growth below it is not worth a finding
}

var measures = []measure{
	{"work", "statements", func(w collect.Window) int { return w.Statements }, 100},
	{"memory", "bytes allocated", func(w collect.Window) int { return w.Bytes }, 4096},
}

// A step is the mean cost of the iterations from one number up to its double.
type step struct {
	first int
	cost  float64
}

// steps returns the cost of an iteration over each doubling of its number that
// l completed. Growth that is amortised comes out level.
func steps(l *collect.Loop, m measure) (steps []step) {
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

// rising reports whether iterations seem to grow, so that a longer run is due.
func (j *judge) rising() bool {
	return j.Loop != nil && slices.ContainsFunc(measures, func(m measure) bool {
		s := steps(j.Loop, m)
		return climbs(s, 2, 1.3) && s[len(s)-1].cost >= m.floor/4
	})
}

// growth finds a benchmark in which each iteration costs more than the last,
// in proportion to its number or faster.
func (j *judge) growth() *flaw {
	if j.Loop == nil {
		return nil
	}
	for _, m := range measures {
		s := steps(j.Loop, m)
		if !climbs(s, 3, 1.6) || s[len(s)-1].cost < m.floor {
			continue
		}
		shape := j.shape()
		if shape.wraps || j.declares(fault.Growth) {
			return nil // an input that cycles grows only until it wraps
		}
		from, to := s[len(s)-4], s[len(s)-1]
		f := &flaw{check: carryover, at: j.loopSite(), message: "each iteration leaves more for the next: " + m.what + " per iteration grows with the count"}
		if shape.usesIndex {
			f.check, f.message = loopcount, m.what+" per iteration grows with the count"
		}
		f.message += fmt.Sprintf("\n%s %s around iteration %s, and %s around iteration %s",
			number(from.cost), m.unit, number(1.5*float64(from.first)), number(to.cost), number(1.5*float64(to.first)))
		return f
	}
	return nil
}
