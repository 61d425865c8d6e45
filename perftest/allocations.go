package perftest

import (
	"slices"
	"time"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

// allocations returns the parts that a metric covers, from an episode that knows what they allocated.
func (m *measurement) allocations(a *arm, of metric) (episode.Selection, error) {
	if !a.counts.at(of.warm).Tells(of.phase) {
		c, err := m.count(a, nil, true)
		if err != nil {
			return nil, err
		}
		a.counts = c
	}
	return a.counts.at(of.warm).In(of.phase), nil
}

// allocated returns an arm's allocations or bytes: the least of the processes
// that have counted them, since the runtime's own can only add to a count.
func (m *measurement) allocated(a *arm, of metric) (float64, error) {
	figure := episode.Selection.Allocs
	if of.kind == bytesKind {
		figure = episode.Selection.Bytes
	}
	parts, err := m.allocations(a, of)
	least := figure(parts)
	for _, c := range a.recounts {
		if e := c.at(of.warm); e.Tells(of.phase) {
			least = min(least, figure(e.In(of.phase)))
		}
	}
	return least, err
}

// judgeAllocations is judgeCounts, on more processes if it finds a failure. The
// runtime allocates when it starts a thread, which it does now and then.
func (l limit) judgeAllocations(m *measurement) ([]outcome, error) {
	const mostRecounts, quick = 3, 2 * time.Second
	failed := func(o outcome) bool { return o.Verdict == results.Fail }
	for {
		outcomes, err := l.judgeCounts(m)
		if err != nil || !slices.ContainsFunc(outcomes, failed) || len(m.arms[0].recounts) == mostRecounts ||
			slices.ContainsFunc(m.arms, func(a *arm) bool { return a.counts.took > quick }) {
			return outcomes, err
		}
		for _, a := range m.arms {
			c, err := m.count(a, nil, !a.counts.cold.Lumped && !a.counts.cold.WithSetup)
			if err != nil {
				return nil, err
			}
			a.recounts = append(a.recounts, c)
		}
	}
}
