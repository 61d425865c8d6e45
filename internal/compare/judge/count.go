package judge

import (
	"math"
	"slices"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/measure/stats"
)

// A countGauge is a sign test: is the head over the limit in most pairs, or in
// few? Counts do not depend on layout, are often zero, and are too nearly
// constant for an interval that assumes a bell curve.
type countGauge struct {
	Figure
	risk             float64
	over, under, far int
	base, head       []float64
	room             []float64 // from the head up to the most that passes
}

// strays is what the runtime may allocate for itself in the course of a run.
var strays = map[string]float64{results.Allocs: 16, results.Bytes: 16 << 10}

// manyPairs is how many it takes for a count that varies to pass on its medians.
const manyPairs = 12

func (g *countGauge) add(layout []Pair, terms Terms) {
	most := func(base float64) float64 {
		return base*(1+terms.Threshold) + terms.Allowances[g.Unit] + strays[g.Unit]/float64(layout[0].Head.Iterations)
	}
	for _, p := range layout {
		base, _ := p.Base.Value(g.Unit)
		head, _ := p.Head.Value(g.Unit)
		g.base, g.head, g.room = append(g.base, base), append(g.head, head), append(g.room, most(base)-head)
		if head <= most(base) {
			g.under++
			continue
		}
		g.over++
		if head > most(base)*stats.Far {
			g.far++
		}
	}
	g.Base, g.Head = stats.Median(g.base), stats.Median(g.head)
	switch pairs := len(g.base); {
	case winnings(g.over, g.under) >= 1/g.risk:
		g.Verdict = results.Fail
	case winnings(g.under, g.over) >= 1/Risk:
		g.Verdict = results.Pass
	case pairs >= stats.ShortLook && slices.Min(g.room) >= slices.Max(g.room)-slices.Min(g.room):
		g.Verdict = results.Pass // it varies by less than the room that it has, as most counts do not vary at all
	case pairs >= manyPairs && g.under >= g.over && g.Head <= most(g.Base):
		g.Verdict = results.Pass // it is over as often as under, as when the collector empties a pool
	default:
		return
	}
	g.Basis = stats.ByAllocations
	if isCalls(g.Unit) {
		g.Basis = stats.ByCalls
	}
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
