package judge

import (
	"math"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/measure/stats"
)

// fewestLayouts guards against a few samples that agree by chance: layouts
// tend to fall into a fast and a slow group, which the interval does not expect.
const fewestLayouts = 6

// fewestTicks is the shortest time that the clock can tell, in steps of its resolution.
const fewestTicks = 20

// placement is the most by which an edit that only moves data has been seen to
// change a time in every layout, with a margin. Layouts shuffle code alone.
const placement = 1.05

// A timeGauge takes each layout as one sample, since the order of functions in
// a binary moves its times by more than many a real change.
type timeGauge struct {
	Figure
	risk  float64
	ratio stats.Paired
	base  []float64
}

func (g *timeGauge) add(layout []Pair, terms Terms) {
	var baseSum, headSum float64
	for _, p := range layout {
		base, _ := p.Base.Value(g.Unit)
		head, _ := p.Head.Value(g.Unit)
		least := fewestTicks * float64(max(terms.Resolution, 1))
		if g.Unit == results.Warm { // the other times are those of single episodes
			least /= float64(p.Head.Iterations)
		}
		// Of a shorter time we know only that it is shorter, which is enough if the other is far longer.
		if max(base, head) < 2*(1+terms.Threshold)*least {
			continue
		}
		base, head = max(base, least), max(head, least)
		g.base, baseSum, headSum = append(g.base, base), baseSum+base, headSum+head
	}
	if baseSum > 0 {
		g.ratio.Add(headSum / baseSum)
	}
}

// share returns the part of the samples that are above limit.
func (g *timeGauge) share(limit float64) float64 {
	return float64(g.ratio.Over(limit)) / float64(max(g.ratio.Len(), 1))
}

func (g *timeGauge) weigh(limit float64, instructions results.Verdict, last bool) {
	if g.ratio.Len() == 0 {
		return
	}
	if instructions == results.Pass {
		limit = max(limit, placement)
	}
	look := g.ratio.Look()
	if g.ratio.Len() >= fewestLayouts {
		// A suite passes wrongly only if each of its regressions does, so the risk
		// of a wrong pass need not be divided.
		look.Verdict = g.ratio.Judge(limit, g.risk, Risk)
	}
	// The machine's speed drifts, so the head's time is told through the ratio.
	g.Base = stats.Median(g.base)
	g.Head = g.Base * look.Estimate
	g.Verdict, g.Basis = stats.Weigh(limit, instructions, look, last)
}

// bounded returns the figure with its interval, which is dear to compute.
func (g *timeGauge) bounded() Figure {
	f, interval := g.Figure, g.ratio.Interval(g.risk, Risk)
	switch {
	case g.ratio.Len() >= fewestLayouts && interval.Low > 0 && !math.IsInf(interval.High, 0):
	case g.open():
		return f
	default:
		interval = g.ratio.Range()
	}
	f.Low, f.High = interval.Low, interval.High
	return f
}
