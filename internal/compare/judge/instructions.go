package judge

import (
	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/measure/stats"
)

// An instructionGauge holds repeated counts of one operation.
type instructionGauge struct {
	Figure
	base, head []float64
	steady     bool
	useless    bool
}

func (g *instructionGauge) add(base, head, limit float64) {
	g.base, g.head = append(g.base, base), append(g.head, head)
	var ratio stats.Interval
	ratio, g.steady = stats.CountRatio(g.head, g.base)
	if once := stats.CountRatioOnce(head, base); len(g.base) == 1 && once.High <= limit {
		ratio, g.steady = once, true
	}
	g.Base = stats.Median(g.base)
	g.Head, g.Low, g.High = g.Base*ratio.Estimate, ratio.Low, ratio.High
	g.Verdict, g.Basis = ratio.Judge(limit), ""
	if g.Verdict != results.Inconclusive {
		g.Basis = stats.ByInstructions
	}
}

func (g *instructionGauge) wantsMore() bool {
	repeats := len(g.base)
	return !g.useless && g.open() && repeats < stats.MostCounts && (g.steady || repeats < stats.FewestCounts)
}
