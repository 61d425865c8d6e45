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
	// regionCost is about how long Valgrind takes to write out one stretch of an episode.
	regionCost = 5 * time.Millisecond
	// longCount is the most warm episodes that it counts to find a cost that comes only now and then.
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
	if _, err := m.repeatCounts([]countRatio{ratio}, s, stats.FewestCounts, stats.MostCounts); err != nil {
		return err
	}
	verdict, counted := ratio.judge(s)
	if verdict == results.Pass && of.warm && episodes > 1 {
		// One episode says nothing of a cost that comes in every tenth.
		each, processes := share(g.episodesOwed(counted), episodes)
		long := scope{s.phase, each}
		if err := m.countInstructions([]*arm{ratio.num}, long, processes); err != nil {
			return err
		}
		// Such a cost in the other arm could only help a pass, so it is sought only for a failure.
		if verdict, counted = judgeTotals(ratio.num.totals(long), ratio.den.totals(s), g.Limit); verdict != results.Pass {
			if err := m.countInstructions([]*arm{ratio.den}, long, stats.FewestCounts); err != nil {
				return err
			}
			s = long
			verdict, counted = ratio.judge(s)
		}
	}
	g.weigh(verdict, counted, s)
	return nil
}

// share divides episodes among processes that can each afford so many.
func share(episodes, most int) (each, processes int) {
	processes = min(max((episodes+most-1)/most, stats.FewestCounts), stats.MostCounts)
	return min((episodes+processes-1)/processes, most), processes
}

// episodesOwed returns how many warm episodes should be counted before
// instructions give a pass. Those that the clock saw are taken off, unless their
// totals hint at a cost that the count has missed.
func (g *gate) episodesOwed(counted stats.Interval) int {
	owed := g.Ratio.Exposure(g.Limit)
	if g.Ratio.Pooled().Estimate <= math.Sqrt(counted.Estimate*g.Limit) {
		owed -= g.Ratio.Pairs()
	}
	// The clock's processes are short-lived, so some are owed however many it saw.
	return max(owed, longCount)
}

// weigh gives the gate the verdict on its instructions in s, if the clock lets it stand.
func (g *gate) weigh(instructions results.Verdict, counted stats.Interval, s scope) {
	verdict, basis := stats.Weigh(g.Limit, instructions, g.Ratio.Look(g.Limit, g.Alpha), true)
	if basis != stats.ByInstructions {
		return
	}
	// A short sleep adds no instructions, but may be all that the limit has to spare.
	if warm := s.warm > 0; verdict == results.Pass && counted.Estimate*g.num.waiting(warm)/g.den.waiting(warm) > g.Limit {
		return
	}
	// The totals of time are clearly on the other side, as cache misses may put
	// them. That is no evidence against a rare cost, which they may not have met.
	rare := verdict == results.Fail && s.warm > 1
	if byTotals := g.Ratio.Pooled().Judge(g.Limit); byTotals != results.Inconclusive && byTotals != verdict && !rare {
		return
	}
	g.Verdict, g.counted = verdict, &s
	g.grounds = "the clock left it undecided, and it was settled by instructions, which give " + g.format(g.value(counted.Estimate))
	if rare {
		g.grounds += fmt.Sprintf(" over %d episodes, through a cost that comes only now and then", s.warm)
	}
}

// waiting returns the factor by which sleeping and blocking lengthen a span.
func (s *span) waiting(warm bool) float64 {
	parts := s.arm.samples.typical(warm).In(s.phase)
	return max(parts.Time()/max(parts.CPU(), 1), 1)
}

// affordableEpisodes returns how many warm episodes a process can count for a
// gate, or 0 if instructions would take too long or cannot stand for its times.
func (m *measurement) affordableEpisodes(g *gate, of metric) int {
	var longest float64
	for _, side := range []*span{g.num, g.den} {
		e := side.arm.samples.typical(of.warm)
		parts := e.In(side.phase)
		waits := side.waiting(of.warm) > 1.1
		// Overhead's cost has the work of every thread, as instructions do.
		overlaps := of.kind != costKind && parts.CPU() > 1.25*parts.Time()
		if waits || overlaps {
			return 0
		}
		counted := side.arm.counts.cold
		work := whole(e).CPU() + float64(side.arm.samples.cold[0].SetupTime+counted.Lingered)
		longest = max(longest, valgrind.Slowdown*work+float64(regionCost)*float64(counted.Regions(side.phase)))
	}
	allowed := min(affordable, m.timeLeft()/(4*stats.MostCounts)) - startUp
	return min(int(max(float64(allowed), 0)/max(longest, 1)), longCount)
}
