package judge

import (
	"math"
	"slices"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/measure/stats"
)

// This file tells the caller what evidence is worth gathering.

// WantsInstructions reports whether another count of them could settle the benchmark.
func (b *Benchmark) WantsInstructions() bool {
	return b.warm() != nil && b.warm().open() && b.instructions.wantsMore()
}

// Unsteady reports whether the instructions were counted, and varied too much to be used.
func (b *Benchmark) Unsteady() bool {
	return len(b.instructions.base) >= stats.FewestCounts && !b.instructions.steady
}

// Unresolved reports whether a time has been too near the clock's resolution in every run.
func (b *Benchmark) Unresolved() bool {
	return b.layouts > 0 && slices.ContainsFunc(b.times, func(g *timeGauge) bool { return g.open() && g.ratio.Len() == 0 })
}

// WantsPairs reports whether a count is in doubt, for which more pairs of one
// layout are as good as new layouts.
func (b *Benchmark) WantsPairs() bool {
	return slices.ContainsFunc(b.counts, func(g *countGauge) bool { return g.open() && g.over > 0 })
}

// Suspect reports whether a figure that is not settled has been past the
// threshold in every sample.
func (b *Benchmark) Suspect() bool {
	return slices.ContainsFunc(b.times, func(g *timeGauge) bool { return g.open() && g.share(b.limit()) == 1 }) ||
		slices.ContainsFunc(b.counts, func(g *countGauge) bool { return g.open() && g.over > 0 && g.under == 0 })
}

// Alarming reports whether a figure that is not settled has been far past the
// threshold in all samples but a few. More of them are sure to settle it.
func (b *Benchmark) Alarming() bool {
	const most = 0.75
	return slices.ContainsFunc(b.times, func(g *timeGauge) bool { return g.open() && g.share(b.limit()*stats.Far) >= most }) ||
		slices.ContainsFunc(b.counts, func(g *countGauge) bool { return g.open() && g.far > 0 && float64(g.far) >= most*float64(len(g.base)) })
}

// Doubt returns, from 0 to 1, about how likely the benchmark is to turn out a
// regression. It only ranks benchmarks for their turn.
func (b *Benchmark) Doubt() (doubt float64) {
	for _, g := range b.times {
		switch {
		case !g.open():
		case g.ratio.Len() < stats.ShortLook, b.instructions.Verdict == results.Fail:
			return 1
		default:
			look := g.ratio.Look()
			errors := math.Log(look.Estimate/b.limit()) / max(look.Error, 0.005)
			doubt = max(doubt, (1+math.Erf(errors/math.Sqrt2))/2)
		}
	}
	for _, g := range b.counts {
		if g.open() {
			doubt = max(doubt, float64(g.over)/float64(1+g.over+g.under))
		}
	}
	return doubt
}
