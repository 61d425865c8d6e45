package perftest

import (
	"fmt"
	"math"
	"time"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/measure/stats"
	"github.com/perfvet/perfvet/internal/run/valgrind"
)

const (
	// affordable is how long one process may take to count for a check on time.
	affordable = 10 * time.Second
	// longCount is how many warm episodes it counts to find a cost that comes only now and then.
	longCount = 32
)

// settle has instructions decide the ratios of two arms' times that the clock could not.
func (m *measurement) settle(t *timedCheck) {
	if _, err := valgrind.Find(); err != nil || !t.metric.comparesTimes() {
		return
	}
	for _, g := range t.gates {
		if g.Verdict != results.Inconclusive || t.decisive().Verdict != results.Inconclusive {
			continue
		}
		// The check asked for time, so trouble with Valgrind leaves it as the clock did.
		if err := m.settleGate(g, t.metric); err != nil {
			m.notes = append(m.notes, fmt.Sprintf("instructions could not settle %s: %v", t.check, err))
		}
	}
}

func (m *measurement) settleGate(g *gate, of metric) error {
	episodes := m.affordableEpisodes(g, of)
	if episodes == 0 {
		return nil
	}
	ratio, s := countRatio{g.num.arm, g.den.arm, g.Limit}, of.scope()
	if _, err := m.repeatCounts([]countRatio{ratio}, s, stats.FewestCounts); err != nil {
		return err
	}
	verdict, counted := ratio.judge(s)

	// One episode says nothing of a cost that comes in every tenth. The clock's
	// totals hint at one, unless they are too few to have met it.
	pooled := g.Ratio.Pooled()
	hinted := pooled.Estimate > math.Sqrt(counted.Estimate*g.Limit) || g.Ratio.Pairs() < g.Ratio.Exposure(g.Limit)
	if verdict == results.Pass && of.warm && hinted && episodes > 1 {
		s.warm = episodes
		if _, err := m.repeatCounts([]countRatio{ratio}, s, stats.FewestCounts); err != nil {
			return err
		}
		verdict, counted = ratio.judge(s)
	}
	if g.weigh(verdict, counted) {
		g.counted = &s
	}
	return nil
}

// weigh gives the gate the verdict on its instructions, and reports whether the clock lets it stand.
func (g *gate) weigh(instructions results.Verdict, counted stats.Interval) bool {
	verdict, basis := stats.Weigh(g.Limit, instructions, g.Ratio.Look(g.Limit, g.Alpha), true)
	if basis != stats.ByInstructions {
		return false
	}
	// The totals of time are clearly on the other side, as cache misses may put them.
	if byTotals := g.Ratio.Pooled().Judge(g.Limit); byTotals != results.Inconclusive && byTotals != verdict {
		return false
	}
	g.Verdict = verdict
	g.grounds = fmt.Sprintf("the clock left it undecided, and it was settled by instructions, which give %s", g.format(g.value(counted.Estimate)))
	return true
}

// affordableEpisodes returns how many warm episodes a process can count for a
// gate, or 0 if instructions would take too long or cannot stand for its times.
func (m *measurement) affordableEpisodes(g *gate, of metric) int {
	var longest float64
	for _, side := range []*span{g.num, g.den} {
		e := side.arm.samples.typical(of.warm)
		parts := e.In(side.phase)
		waits := parts.CPU() < 0.9*parts.Time()
		// Overhead's cost has the work of every thread, as instructions do.
		overlaps := of.kind != costKind && parts.CPU() > 1.25*parts.Time()
		if waits || overlaps {
			return 0
		}
		longest = max(longest, whole(e).CPU()+float64(side.arm.samples.cold[0].SetupTime+side.arm.counts.cold.Lingered))
	}
	allowed := min(affordable, m.timeLeft()/(4*stats.MostCounts)) - startUp
	return min(int(max(float64(allowed), 0)/(valgrind.Slowdown*max(longest, 1))), longCount)
}
