package compare

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/perfvet/perfvet/internal/compare/bench"
	"github.com/perfvet/perfvet/internal/compare/judge"
	"github.com/perfvet/perfvet/internal/measure/results"
)

func TestWhenATrialEnds(t *testing.T) {
	const s = time.Second
	for _, tt := range []struct {
		why     string
		unit    string
		heads   []float64 // in turn, against 100
		took    time.Duration
		want    Status
		layouts int
	}{
		{"a clear pass stops early", results.Warm, []float64{100}, s, Passed, 6},
		{"and so does a clear regression", results.Warm, []float64{150}, s, Regressed, 6},
		{"one at the threshold keeps to its budget", results.Warm, []float64{110, 100}, s, Inconclusive, 60},
		{"so does a slow one", results.Warm, []float64{100}, 20 * s, Inconclusive, 3},
		{"a slow regression gets overtime", results.Warm, []float64{150}, 20 * s, Regressed, 6},
		{"in a count too", results.Allocs, []float64{150}, 15 * s, Regressed, 10},
		{"one sample within the threshold ends overtime", results.Warm, []float64{150, 150, 150, 100}, 20 * s, Inconclusive, 4},
		{"overtime is bounded", results.Warm, []float64{150}, 60 * s, Inconclusive, 3},
	} {
		result := func(x float64) bench.Result {
			return bench.Result{Iterations: 1000, Values: []results.Value{{Value: x, Unit: tt.unit}}}
		}
		c := &comparison{Config: Config{Threshold: DefaultThreshold, Budget: time.Minute}}
		tr := &trial{Outcome: &Outcome{Name: "BenchmarkA"}, suite: &suite{comparison: c}, first: both[bench.Result]{result(1), result(1)}, share: 1}
		for tr.judge = tr.newJudge(); !tr.done(); {
			tr.add([]judge.Pair{{Base: result(100), Head: result(tt.heads[tr.Layouts%len(tt.heads)])}}, tt.took)
		}
		assert.Equal(t, tt.want, tr.Status, tt.why)
		assert.Equal(t, tt.layouts, tr.Layouts, tt.why)
		assert.Equal(t, tt.want != Passed, tr.Rerun != "", tt.why)
	}
}
