// Package judge decides, from pairs of runs and counts of instructions, whether a
// benchmark has become dearer. It reads no clock, and its verdicts hold however
// often they are asked for.
package judge

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/perfvet/perfvet/internal/compare/bench"
	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/measure/stats"
)

// Risk bounds the chance that the clock and the allocations of a whole suite
// show any false regression, and the chance that they show one figure to be
// within the threshold though it is past it.
const Risk = 0.01

// timeShare is the part of a benchmark's risk that goes to its times. Counts
// vary little, so they need less.
const timeShare = 0.8

// A Pair is one run of each side, made together and with the same layout.
type Pair struct{ Base, Head bench.Result }

// Terms are what a benchmark is held to.
type Terms struct {
	Threshold  float64            // the largest rise that passes, as a fraction
	Allowances map[string]float64 // by unit, what a count may rise by besides
	Share      float64            // the part of the suite's Risk that it may use
	Resolution time.Duration      // of the clock
}

// A Figure is the judgement of one unit.
type Figure struct {
	Unit       string
	Verdict    results.Verdict
	Basis      stats.Basis // empty while it is inconclusive
	Base, Head float64

	// Low and High bound Head/Base, for a time and for instructions. They are 0
	// and +Inf if not yet bounded, and for other counts. For a time that passed
	// on a short look they are its least and greatest samples.
	Low, High float64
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

func (f Figure) open() bool { return f.Verdict == results.Inconclusive }

func unjudged(unit string) Figure {
	return Figure{Unit: unit, Verdict: results.Inconclusive, High: math.Inf(1)}
}

// A perftest phase is not judged: work may move between phases at no cost.
func isTime(unit string) bool {
	return unit == results.Warm || unit == results.Cold || unit == results.Steady
}

func isCalls(unit string) bool { return strings.HasSuffix(unit, results.CallsSuffix) }

// A Benchmark gathers the evidence on all the figures of one benchmark.
type Benchmark struct {
	terms        Terms
	layouts      int
	times        []*timeGauge
	instructions instructionGauge
	counts       []*countGauge
}

// New returns a judge of the figures that both results have, and of the calls
// that either has.
func New(example Pair, terms Terms) *Benchmark {
	var times, counts []string
	for _, v := range slices.Concat(example.Head.Values, example.Base.Values) {
		_, atBase := example.Base.Value(v.Unit)
		_, atHead := example.Head.Value(v.Unit)
		switch both := atBase && atHead; {
		case slices.Contains(times, v.Unit), slices.Contains(counts, v.Unit):
		case both && isTime(v.Unit):
			times = append(times, v.Unit)
		case both && (v.Unit == results.Allocs || v.Unit == results.Bytes):
			counts = append(counts, v.Unit)
		case isCalls(v.Unit) && example.Base.IsPerftest() == example.Head.IsPerftest():
			counts = append(counts, v.Unit) // a mark that is never hit is not on the line
		}
	}
	b := &Benchmark{terms: terms, instructions: instructionGauge{Figure: unjudged(results.Instructions)}}
	for _, unit := range times {
		b.times = append(b.times, &timeGauge{Figure: unjudged(unit), risk: Risk * terms.Share * timeShare / float64(len(times))})
	}
	for _, unit := range counts {
		b.counts = append(b.counts, &countGauge{Figure: unjudged(unit), risk: Risk * terms.Share * (1 - timeShare) / float64(len(counts))})
	}
	return b
}

func (b *Benchmark) limit() float64 { return 1 + b.terms.Threshold }

// Add adds the pairs of a new layout. A figure that is settled stays as it is.
func (b *Benchmark) Add(layout []Pair) {
	b.layouts++
	for _, g := range b.times {
		if g.open() {
			g.add(layout, b.terms)
		}
	}
	for _, g := range b.counts {
		if g.open() {
			g.add(layout, b.terms)
		}
	}
	b.weigh(false)
}

// AddInstructions adds a count of one operation on each side.
func (b *Benchmark) AddInstructions(base, head float64) {
	b.instructions.add(base, head, b.limit())
	b.weigh(false)
}

// DistrustInstructions keeps the instructions from deciding anything.
func (b *Benchmark) DistrustInstructions() {
	b.instructions = instructionGauge{Figure: unjudged(results.Instructions), useless: true}
}

// Close says that no more evidence will come.
func (b *Benchmark) Close() { b.weigh(true) }

// weigh applies [stats.Weigh] to each time that is still open.
func (b *Benchmark) weigh(last bool) {
	for _, g := range b.times {
		if !g.open() {
			continue
		}
		instructions := b.instructions.Verdict
		// They are those of a warm operation, so they cannot fail another time,
		// and a cold one, which is the noisiest, gets a longer look.
		if g.Unit != results.Warm && (instructions == results.Fail || g.ratio.Len() < fewestLayouts && !last) {
			instructions = results.Inconclusive
		}
		g.weigh(b.limit(), instructions, last)
	}
}

// Layouts returns how many layouts have been added.
func (b *Benchmark) Layouts() int { return b.layouts }

// Figures returns the judgement of each unit: times, instructions, then other counts.
func (b *Benchmark) Figures() []Figure {
	figures := b.figures()
	for i, g := range b.times {
		figures[i] = g.bounded()
	}
	return figures
}

func (b *Benchmark) figures() (figures []Figure) {
	for _, g := range b.times {
		figures = append(figures, g.Figure)
	}
	if f := b.instructions.Figure; b.instructions.steady {
		// Instructions speak through ns/op, and fail only if it does.
		switch warm := b.warm(); {
		case warm == nil || warm.open():
			f.Verdict, f.Basis = results.Inconclusive, ""
		case warm.Verdict == results.Pass:
			f.Verdict, f.Basis = results.Pass, warm.Basis
		}
		figures = append(figures, f)
	}
	for _, g := range b.counts {
		figures = append(figures, g.Figure)
	}
	return figures
}

func (b *Benchmark) warm() *timeGauge {
	if i := slices.IndexFunc(b.times, func(g *timeGauge) bool { return g.Unit == results.Warm }); i >= 0 {
		return b.times[i]
	}
	return nil
}

// Verdict fails the benchmark if any figure fails, and passes it if all pass.
// The basis is that of the first figure with that verdict.
func (b *Benchmark) Verdict() (results.Verdict, stats.Basis) {
	figures := b.figures()
	for _, v := range []results.Verdict{results.Fail, results.Inconclusive, results.Pass} {
		if i := slices.IndexFunc(figures, func(f Figure) bool { return f.Verdict == v }); i >= 0 {
			return v, figures[i].Basis
		}
	}
	return results.Inconclusive, "" // it has no figures
}

// Improved reports whether an operation is faster by more than the threshold:
// the clock shows it to be faster, or it runs that much fewer instructions and
// the clock agrees.
func (b *Benchmark) Improved() bool {
	warm := b.warm()
	if warm == nil || warm.ratio.Len() == 0 {
		return false
	}
	gain, estimate := 1/b.limit(), warm.Head/warm.Base
	if b.instructions.steady && b.instructions.High < gain {
		return estimate < 1
	}
	return warm.ratio.Interval(Risk, Risk).High < 1 && estimate < gain
}

// Overruled reports whether instructions are past the threshold, and the clock has shown that time is not.
func (b *Benchmark) Overruled() bool {
	return b.instructions.Verdict == results.Fail && b.warm() != nil && b.warm().Verdict == results.Pass
}

// Placed reports whether the time is past a threshold of under 5%, and passed
// because instructions are not and the place of data in memory can explain it.
func (b *Benchmark) Placed() bool {
	warm := b.warm()
	return b.limit() < placement && b.instructions.Verdict == results.Pass && warm != nil && warm.Verdict == results.Pass && warm.Head > warm.Base*b.limit()
}
