package judge

import (
	"math"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/measure/stats"
)

// fewestLayouts guards against a few samples that agree by chance: layouts
// tend to fall into a fast and a slow group, which the interval does not expect.
const fewestLayouts = 6

// overrun is how many times its alpha a [stats.Ratio] may err in one direction.
const overrun = 1.5

// A timeGauge takes each layout as one sample, since the order of functions in
// a binary moves its times by more than many a real change.
type timeGauge struct {
	unit  string
	limit float64
	ratio stats.Ratio
	base  []float64
	over  int // layouts past the limit
}

func (g *timeGauge) add(layout []Pair) {
	var block []stats.Pair
	var excess float64
	for _, p := range layout {
		base, _ := p.Base.Value(g.unit)
		head, _ := p.Head.Value(g.unit)
		if base > 0 && head > 0 {
			block = append(block, stats.Pair{Num: []float64{head}, Den: []float64{base}})
			g.base, excess = append(g.base, base), excess+head-base*g.limit
		}
	}
	if len(block) > 0 {
		g.ratio.Add(block)
	}
	if excess > 0 {
		g.over++
	}
}

func (g *timeGauge) alwaysOver() bool { return g.over > 0 && g.over == g.ratio.Blocks() }

func (g *timeGauge) judge(risk float64) Figure {
	f := Figure{Unit: g.unit, Verdict: results.Inconclusive, High: math.Inf(1)}
	if len(g.base) == 0 {
		return f
	}
	// A suite passes wrongly only if each of its regressions does, so the risk
	// of a wrong pass need not be divided.
	verdict, interval := g.ratio.Judge(g.limit, risk/overrun)
	if verdict != results.Fail {
		if v, i := g.ratio.Judge(g.limit, Risk/overrun); v == results.Pass {
			verdict, interval = v, i
		}
	}
	// The machine's speed drifts, so the head's time is told through the ratio.
	f.Base = stats.Median(g.base)
	f.Head = f.Base * interval.Estimate
	if g.ratio.Blocks() >= fewestLayouts {
		f.Verdict, f.Low, f.High = verdict, interval.Low, interval.High
	}
	return f
}
