package main

import (
	"fmt"
	"slices"
	"sync"

	"github.com/perfvet/perfvet/internal/compare"
	"github.com/perfvet/perfvet/internal/measure/stats"
)

// A tally holds what came of one change.
type tally struct {
	mu      sync.Mutex
	report  compare.Report
	seconds []float64

	judged, slower, over int // by benchstat
}

func (t *tally) addOutcomes(outcomes []*compare.Outcome) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, o := range outcomes {
		t.report.Outcomes, t.seconds = append(t.report.Outcomes, o), append(t.seconds, o.Spent.Seconds())
	}
}

func (t *tally) addBenchstat(rows []benchstatRow) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, row := range rows {
		t.judged++
		if row.significant && row.change > 0 {
			t.slower++
		}
		if row.significant && row.change > compare.DefaultThreshold {
			t.over++
		}
	}
}

// row returns the tally as a row of a Markdown table.
func (t *tally) row(rise int) string {
	suite, benchstat := "18", "not run | not run"
	if *alone {
		suite = "1"
	}
	if t.judged > 0 {
		benchstat = fmt.Sprintf("%d of %d | %d of %[2]d", t.slower, t.judged, t.over)
	}
	return fmt.Sprintf("| +%d%% | %s | %.0f s | %d of %d | %d | %.0f s | %.0f s | %s |", rise, suite, budget.Seconds(),
		t.report.Count(compare.Regressed), len(t.seconds), t.report.Count(compare.Inconclusive),
		stats.Median(t.seconds), slices.Max(t.seconds), benchstat)
}
