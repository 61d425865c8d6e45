package perftest

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/measure/stats"
	"github.com/perfvet/perfvet/internal/run/valgrind"
	"github.com/perfvet/perfvet/internal/text/human"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

const (
	// affordable is how long one process may take to count for a check on time,
	// and how long the clock may go on against the counts.
	affordable = 10 * time.Second
	// regionCost is about how long Valgrind takes to write out one stretch of an episode.
	regionCost = 5 * time.Millisecond
	// longCount is the most warm episodes that it counts to find a cost that comes only now and then.
	longCount = 32
	// mostWaiting is the longest [wait] at which instructions can stand for time.
	mostWaiting = 1.1
)

// errLeaning is an objection to a pass that a few wild samples may have raised.
var errLeaning = errors.New("the clock leans the other way")

// settle has instructions decide the ratios of two arms' times that the clock
// could not. It returns how much longer the clock ran.
func (m *measurement) settle(t *timedCheck) (spent time.Duration) {
	if _, err := valgrind.Find(); err != nil || !t.metric.comparesTimes() {
		return 0
	}
	for _, g := range t.gates {
		if g.Verdict != results.Inconclusive || t.decisive().Verdict != results.Inconclusive {
			continue
		}
		err := m.settleGate(g, t.metric, func() (bool, error) {
			left := min(affordable-spent, m.timeLeft()/4)
			if left <= 0 {
				return false, nil
			}
			took, err := m.sampleAgain(t, g, left)
			spent += took
			return true, err
		})
		// The check asked for time, so trouble with Valgrind leaves it as the clock did.
		if err != nil {
			m.notes = append(m.notes, fmt.Sprintf("instructions could not settle %s: %v", t.check, err))
		}
	}
	return spent
}

// settleGate gives the gate a verdict, or says why it has none. While the clock
// leans against a pass, it calls another for a round, until that has none to give.
func (m *measurement) settleGate(g *gate, of metric, another func() (bool, error)) error {
	episodes, err := m.affordableEpisodes(g, of)
	if err != nil {
		return err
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
	for g.Verdict == results.Inconclusive {
		objection := m.weigh(g, verdict, counted, s)
		if verdict != results.Pass || !errors.Is(objection, errLeaning) {
			return objection
		}
		if ran, err := another(); !ran || err != nil {
			return cmp.Or(err, objection)
		}
	}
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
func (m *measurement) weigh(g *gate, instructions results.Verdict, counted stats.Interval, s scope) error {
	count, warm := g.format(g.value(counted.Estimate)), s.warm > 0
	if instructions == results.Inconclusive {
		return fmt.Errorf("they give %s, and vary too much to tell that from the limit", count)
	}
	num, den := m.waiting(g.num, warm), m.waiting(g.den, warm)
	verdict, basis := stats.Weigh(g.Limit, instructions, g.Ratio.Look(g.Limit, g.Alpha), true)
	byTotals := g.Ratio.Pooled().Judge(g.Limit)
	passes := instructions == results.Pass
	rare := !passes && s.warm > 1
	switch {
	// A short sleep adds no instructions, but may be all that the limit has to spare.
	case passes && counted.Estimate*num.usual/den.usual > g.Limit:
		return fmt.Errorf("they give %s, but an arm sleeps or blocks for long enough to be past the limit", count)
	case passes && counted.Estimate*num.overall/den.overall > g.Limit, !passes && max(num.overall, den.overall) > mostWaiting:
		return fmt.Errorf("they give %s, but an arm sleeps or blocks now and then, so %w", count, errLeaning)
	// Cache misses may put the totals of time clearly on the other side. That is
	// no evidence against a rare cost, which they may not have met.
	case basis != stats.ByInstructions, byTotals != results.Inconclusive && byTotals != verdict && !rare:
		return fmt.Errorf("they give %s, but %w", count, errLeaning)
	}
	g.Verdict, g.counted = verdict, &s
	g.grounds = "the clock left it undecided, and it was settled by instructions, which give " + count
	if rare {
		g.grounds += fmt.Sprintf(" over %d episodes, through a cost that comes only now and then", s.warm)
	}
	return nil
}

// A wait is the factor by which sleeping and blocking lengthen a span.
type wait struct {
	usual   float64 // in the median episode, which load does not move
	overall float64 // in all together, for a wait that comes only now and then
}

func (m *measurement) waiting(s *span, warm bool) wait {
	factor := func(e *episode.Episode) float64 {
		parts := e.In(s.phase)
		return max(parts.Time()/max(parts.CPU(), 1), 1)
	}
	var factors []float64
	for _, r := range m.rounds {
		for _, turn := range r.turnsOf(warm) {
			factors = append(factors, factor(turn[s.arm.index]))
		}
	}
	return wait{stats.Median(factors), factor(s.arm.samples.typical(warm))}
}

// affordableEpisodes returns how many warm episodes a process can count for a
// gate. It is an error if instructions would take too long or cannot stand for its times.
func (m *measurement) affordableEpisodes(g *gate, of metric) (int, error) {
	var longest float64
	for _, side := range []*span{g.num, g.den} {
		e := side.arm.samples.typical(of.warm)
		parts := e.In(side.phase)
		if factor := m.waiting(side, of.warm).usual; factor > mostWaiting {
			return 0, fmt.Errorf("an arm sleeps or blocks for %s of its time", human.Percent(1-1/factor))
		}
		// Overhead's cost has the work of every thread, as instructions do.
		if of.kind != costKind && parts.CPU() > 1.25*parts.Time() {
			return 0, errors.New("an arm runs on several threads at once")
		}
		counted := side.arm.counts.cold
		work := whole(e).CPU() + float64(side.arm.samples.cold[0].SetupTime+counted.Lingered)
		longest = max(longest, valgrind.Slowdown*work+float64(regionCost)*float64(counted.Regions(side.phase)))
	}
	allowed := min(affordable, m.timeLeft()/(4*stats.MostCounts)) - startUp
	episodes := int(float64(allowed) / max(longest, 1))
	if episodes < 1 {
		return 0, fmt.Errorf("an episode would take about %s under Valgrind", human.Time(longest))
	}
	return min(episodes, longCount), nil
}
