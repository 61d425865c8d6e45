package judge

import (
	"math"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/measure/stats"
)

// A countGauge is a sign test: is the head over the limit in most pairs, or in
// few? Counts do not depend on layout, are often zero, and are too nearly
// constant for an interval that assumes a bell curve.
type countGauge struct {
	unit        string
	limit       float64
	over, under int
	base, head  []float64
}

// strays is what the runtime may allocate for itself in the course of a run.
var strays = map[string]float64{results.Allocs: 16, results.Bytes: 16 << 10}

func (g *countGauge) add(layout []Pair) {
	for _, p := range layout {
		base, okBase := p.Base.Value(g.unit)
		head, okHead := p.Head.Value(g.unit)
		if !okBase || !okHead {
			continue
		}
		g.base, g.head = append(g.base, base), append(g.head, head)
		if head > base*g.limit+strays[g.unit]/float64(p.Head.Iterations) {
			g.over++
		} else {
			g.under++
		}
	}
}

func (g *countGauge) alwaysOver() bool { return g.over > 0 && g.under == 0 }

func (g *countGauge) judge(risk float64) Figure {
	f := Figure{Unit: g.unit, Verdict: results.Inconclusive, High: math.Inf(1)}
	if len(g.base) > 0 {
		f.Base, f.Head = stats.Median(g.base), stats.Median(g.head)
	}
	switch {
	case winnings(g.over, g.under) >= 1/risk:
		f.Verdict = results.Fail
	case winnings(g.under, g.over) >= 1/Risk:
		f.Verdict = results.Pass
	}
	return f
}

// winnings returns what one unit has become, bet at even odds on each toss of
// a coin: half of it all or nothing, and the rest half at a time. Unless the
// coin favours the bettor, it ever reaches 1/p with chance at most p (Ville).
func winnings(won, lost int) float64 {
	sum := math.Exp(float64(won)*math.Log(1.5) + float64(lost)*math.Log(0.5))
	if lost == 0 {
		sum += math.Exp2(float64(won))
	}
	return sum / 2
}
