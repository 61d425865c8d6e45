// Package judge decides, from pairs of runs, whether a benchmark has become
// dearer. It reads no clock, and its verdicts hold however often they are asked for.
package judge

import (
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/compare/bench"
	"github.com/perfvet/perfvet/internal/measure/results"
)

// Risk bounds the chance that a whole suite draws any false regression, and
// the chance that one figure passes though it is over the threshold.
const Risk = 0.01

// timeShare is the part of a benchmark's risk that goes to its times. Counts
// vary little, so they need less.
const timeShare = 0.8

// A Pair is one run of each side, made together and with the same layout.
type Pair struct{ Base, Head bench.Result }

// A Figure is the judgement of one unit.
type Figure struct {
	Unit       string
	Verdict    results.Verdict
	Base, Head float64
	Low, High  float64 // of Head/Base, for a time; 0 and +Inf if not yet bounded, and for a count
}

// IsTime reports whether the figure is in nanoseconds.
func (f Figure) IsTime() bool { return isTime(f.Unit) }

// Change returns Head/Base - 1, which is +Inf for a rise from zero.
func (f Figure) Change() float64 {
	if f.Head == f.Base {
		return 0
	}
	return f.Head/f.Base - 1
}

// A perftest phase is not judged: work may move between phases at no cost.
func isTime(unit string) bool {
	return unit == results.Warm || unit == results.Cold || unit == results.Steady
}

func isCount(unit string) bool {
	return unit == results.Allocs || unit == results.Bytes || strings.HasSuffix(unit, results.CallsSuffix)
}

// A gauge gathers the evidence on one figure.
type gauge interface {
	add(layout []Pair)
	judge(risk float64) Figure
	alwaysOver() bool // no sample has been within the limit
}

// A Benchmark gathers the evidence on all the figures of one benchmark.
type Benchmark struct {
	layouts int
	entries []entry
}

type entry struct {
	gauge
	risk   float64
	figure Figure
}

// New returns a judge of the figures that both results have. threshold is the
// largest rise that passes, as a fraction, and share is the part of the suite's
// [Risk] that this benchmark may use.
func New(example Pair, threshold, share float64) *Benchmark {
	var times, counts []string
	for _, v := range example.Head.Values {
		base, both := example.Base.Value(v.Unit)
		switch {
		case both && isTime(v.Unit) && base > 0 && v.Value > 0:
			times = append(times, v.Unit)
		case both && isCount(v.Unit):
			counts = append(counts, v.Unit)
		}
	}
	b, limit := &Benchmark{}, 1+threshold
	add := func(g gauge, risk float64) {
		b.entries = append(b.entries, entry{g, risk, g.judge(risk)})
	}
	for _, unit := range times {
		add(&timeGauge{unit: unit, limit: limit}, Risk*share*timeShare/float64(len(times)))
	}
	for _, unit := range counts {
		add(&countGauge{unit: unit, limit: limit}, Risk*share*(1-timeShare)/float64(len(counts)))
	}
	return b
}

// Add adds the pairs of a new layout. A figure that is settled stays as it is.
func (b *Benchmark) Add(layout []Pair) {
	b.layouts++
	for i := range b.entries {
		if e := &b.entries[i]; e.figure.Verdict == results.Inconclusive {
			e.add(layout)
			e.figure = e.judge(e.risk)
		}
	}
}

// Layouts returns how many layouts have been added.
func (b *Benchmark) Layouts() int { return b.layouts }

// Figures returns the judgement of each unit, times first.
func (b *Benchmark) Figures() []Figure {
	figures := make([]Figure, len(b.entries))
	for i, e := range b.entries {
		figures[i] = e.figure
	}
	return figures
}

// Suspect reports whether a figure that is not settled has been past the
// threshold in every sample.
func (b *Benchmark) Suspect() bool {
	return slices.ContainsFunc(b.entries, func(e entry) bool { return e.figure.Verdict == results.Inconclusive && e.alwaysOver() })
}

// Verdict fails the benchmark if any figure fails, and passes it if all pass.
func (b *Benchmark) Verdict() results.Verdict {
	for _, v := range []results.Verdict{results.Fail, results.Inconclusive} {
		if slices.ContainsFunc(b.entries, func(e entry) bool { return e.figure.Verdict == v }) {
			return v
		}
	}
	return results.Pass
}
