package perftest

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/perfvet/perfvet/internal/measure/stats"
	"github.com/perfvet/perfvet/internal/run/clock"
	"github.com/perfvet/perfvet/internal/text/human"
	"github.com/perfvet/perfvet/perftest/internal/child"
)

// decide gives the timed checks their outcomes.
func (m *measurement) decide(checks []*timedCheck) error {
	spent, err := m.sample(checks)
	if err != nil {
		return err
	}
	for _, t := range checks {
		o, err := t.outcome(spent + m.settle(t))
		if err != nil {
			return err
		}
		m.outcomes = append(m.outcomes, o)
		m.keepEstimate(t)
	}
	return nil
}

// keepEstimate notes the value of a comparison or a growth, so that nothing shows another.
func (m *measurement) keepEstimate(t *timedCheck) {
	if !t.metric.paired() && !t.metric.growth {
		return
	}
	e := estimate{of: t.metric, value: math.Inf(-1)}
	for _, g := range t.gates {
		e.value = max(e.value, g.estimate())
	}
	m.estimates = append(m.estimates, e)
}

// sample takes rounds until every check has a verdict or the budget is spent,
// closes their gates, and returns the time that it took.
func (m *measurement) sample(checks []*timedCheck) (time.Duration, error) {
	done, err := child.TakeTurn()
	if err != nil {
		return 0, err
	}
	defer done()
	for _, t := range checks {
		for _, g := range t.gates {
			g.Alpha, g.Aging = stats.Alpha/float64(len(t.gates)), t.metric.warm
		}
	}

	start := time.Now()
	last := start.Add(m.timeLeft() / 2) // the other half is for profiles, and for other tests
	deadline := start.Add(min(m.plan.budget, last.Sub(start)))
	shown := start
	var shortest time.Duration // of the rounds so far
	cutShort := false
	for open := checks; len(open) > 0; {
		if shortest > 0 && time.Until(deadline) <= shortest {
			// The default budget is a guess, which must not let a plain failure pass for a doubt.
			if m.plan.budgeted || !slices.ContainsFunc(open, (*timedCheck).alarming) {
				break
			}
			if cutShort = time.Until(last) <= shortest; cutShort {
				break
			}
		}
		began := time.Now()
		plan := m.planRound(open)
		plan.until = deadline.Add(-shortest / 2)
		r, err := m.round(plan)
		if err != nil {
			return 0, err
		}
		if took := max(time.Since(began), 1); shortest == 0 || took < shortest {
			shortest = took
		}
		for _, t := range open {
			t.add(r, m.coldGroup())
		}
		open = slices.DeleteFunc(slices.Clone(open), func(t *timedCheck) bool { return t.decisive() != nil })
		if testing.Verbose() && len(open) > 0 && time.Since(shown) > 2*time.Second {
			shown = time.Now()
			m.showProgress(open, time.Since(start))
		}
	}

	if err := m.repay(checks, last); err != nil {
		return 0, err
	}
	for _, t := range checks {
		t.close(cutShort, clock.Resolution())
	}
	return time.Since(start), nil
}

// repay gives the passes that the budget cut short the warm episodes that they were
// waiting for, unless those alone are more than a budget. On a busy machine
// no process may yet have lived long enough to meet a cost that comes now and then.
func (m *measurement) repay(checks []*timedCheck, last time.Time) error {
	open := slices.DeleteFunc(slices.Clone(checks), func(t *timedCheck) bool { return t.decisive() != nil || t.owed() == 0 })
	if len(open) == 0 {
		return nil
	}
	plan := m.planRound(open)
	for _, t := range open {
		plan.warm, plan.until = max(plan.warm, t.owed()), last
	}
	if time.Duration(plan.warm)*m.turnTime(1) > m.plan.budget {
		return nil
	}
	r, err := m.round(plan)
	if err != nil {
		return err
	}
	for _, t := range open {
		t.add(r, m.coldGroup())
	}
	return nil
}

// sampleAgain gives one more round to a gate that was closed as inconclusive,
// and returns the time that it took.
func (m *measurement) sampleAgain(t *timedCheck, g *gate, left time.Duration) (time.Duration, error) {
	done, err := child.TakeTurn()
	if err != nil {
		return 0, err
	}
	defer done()
	start := time.Now()
	g.Verdict = ""
	defer func() {
		g.Close()
		g.blur(clock.Resolution(), t.metric.warm)
	}()
	plan := m.planRound([]*timedCheck{t})
	plan.until = start.Add(left)
	r, err := m.round(plan)
	if err != nil {
		return 0, err
	}
	g.add(r.pairs(g.pair, t.metric.warm), t.group(m.coldGroup()))
	return time.Since(start), nil
}

// owed returns the most warm pairs that a gate which is about to pass is waiting for.
func (t *timedCheck) owed() (pairs int) {
	for _, g := range t.gates {
		if t.metric.warm && g.Verdict == "" {
			pairs = max(pairs, g.Owed())
		}
	}
	return pairs
}

// planRound asks for what the open checks need. Rounds are short, since each is
// one sample, except the one that gives a pass the episodes it is waiting for.
// They are shortest on the way to a failure, which waits for samples alone.
func (m *measurement) planRound(open []*timedCheck) roundPlan {
	var plan roundPlan
	owed, waiting, failing := 0, true, true
	for _, t := range open {
		plan.steady = plan.steady || t.metric.kind == hiddenKind
		owed = max(owed, t.owed())
		for _, g := range t.gates {
			if t.metric.warm && g.Verdict == "" {
				plan.warm, waiting = 5, waiting && g.Owed() > 0
				failing = failing && g.Interval.Estimate > g.Limit
			}
		}
	}
	if plan.warm == 0 || len(m.rounds) == 0 {
		if m.arms[0].counts.took > 200*time.Millisecond {
			plan.warm = min(plan.warm, 1)
		}
		return plan
	}
	if failing {
		plan.warm = 3
	}
	switch turn := m.turnTime(1); {
	case waiting:
		plan.warm = max(plan.warm, owed)
	case turn > 40*time.Millisecond:
		plan.warm = 1
	case turn > 10*time.Millisecond:
		plan.warm = 3
	default: // as long as starting the processes takes
		plan.warm = min(max(plan.warm, int(10*time.Millisecond/turn)), 50)
	}
	return plan
}

// coldGroup returns how many cold turns make a block. Three have a median,
// which tames their outliers, where they are quick enough to afford.
func (m *measurement) coldGroup() int {
	if m.turnTime(0) < 20*time.Millisecond && m.plan.budget >= time.Second {
		return 3
	}
	return 1
}

// turnTime returns the measured time of one turn of the first round.
func (m *measurement) turnTime(turn int) time.Duration {
	d := time.Duration(1)
	for _, e := range m.rounds[0].turns[turn] {
		d += time.Duration(e.In("").Time())
	}
	return d
}

// group returns how many of a check's pairs make a block.
func (t *timedCheck) group(cold int) int {
	if t.metric.warm {
		return 1
	}
	return cold
}

func (t *timedCheck) add(r *round, coldGroup int) {
	for _, g := range t.gates {
		g.add(r.pairs(g.pair, t.metric.warm), t.group(coldGroup))
	}
}

// alarming reports whether the check has looked like a failure in every round,
// and more rounds could prove it.
func (t *timedCheck) alarming() bool {
	if t.anyGate && slices.ContainsFunc(t.gates, func(g *gate) bool { return g.Verdict == "" && !g.alarming() }) {
		return false
	}
	return slices.ContainsFunc(t.gates, func(g *gate) bool { return g.alarming() && g.rounds < enoughRounds })
}

func (t *timedCheck) close(cutShort bool, tick time.Duration) {
	for _, g := range t.gates {
		g.close(cutShort)
		g.blur(tick, t.metric.warm)
	}
}

func (m *measurement) showProgress(open []*timedCheck, spent time.Duration) {
	for _, t := range open {
		if i := slices.IndexFunc(t.gates, func(g *gate) bool { return g.Verdict == "" && g.Ratio.Blocks() > 0 }); i >= 0 {
			fmt.Fprintf(m.tb.Output(), "sampling, %s of %s: %s\n", human.Time(float64(spent)), human.Time(float64(m.plan.budget)), t.gates[i].describe())
		}
	}
}
