package compare

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/compare/bench"
	"github.com/perfvet/perfvet/internal/compare/judge"
	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/run/symtab"
	"github.com/perfvet/perfvet/internal/run/valgrind"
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
		{"a slow regression gets overtime", results.Warm, []float64{110}, 20 * s, Regressed, 6},
		{"in a count too", results.Allocs, []float64{110}, 15 * s, Regressed, 10},
		{"one sample within the threshold ends overtime", results.Warm, []float64{110, 110, 110, 100}, 20 * s, Inconclusive, 4},
		{"overtime is bounded", results.Warm, []float64{110}, 60 * s, Inconclusive, 3},
		{"but no budget ends what is far past the threshold", results.Warm, []float64{300}, time.Hour, Regressed, 6},
		{"nor does one wild sample", results.Warm, []float64{300, 310, 290, 50, 300, 300, 300, 300, 300, 300, 300, 300}, time.Hour, Regressed, 11},
		{"in a count either", results.Allocs, []float64{300}, time.Hour, Regressed, 10},
	} {
		result := func(x float64) bench.Result {
			return bench.Result{Iterations: 1000, Values: []results.Value{{Value: x, Unit: tt.unit}}}
		}
		c := &comparison{Config: Config{Budget: time.Minute}}
		tr := &trial{Outcome: &Outcome{}, suite: &suite{comparison: c}, first: both[bench.Result]{result(1), result(1)}}
		tr.terms = judge.Terms{Threshold: DefaultThreshold, Share: 1}
		tr.judge = tr.newJudge()
		for stop := false; !stop; {
			_, stop = tr.add([]judge.Pair{{Base: result(100), Head: result(tt.heads[len(tr.layouts)%len(tt.heads)])}}, tt.took)
		}
		verdict, _ := tr.judge.Verdict()
		assert.Equal(t, tt.want, statusOf(verdict), tt.why)
		assert.Len(t, tr.layouts, tt.layouts, tt.why)
	}
}

func TestSamePath(t *testing.T) {
	generic, fast := symtab.Place{Function: "sha.blockGeneric", File: "a.go", Line: 1}, symtab.Place{Function: "sha.blockSHANI", File: "a.s", Line: 1}
	collector := symtab.Place{Function: "runtime.gcDrain", File: "mgc.go", Line: 1}
	ran := valgrind.Lines{generic: 1}
	require.NoError(t, samePath(valgrind.Lines{generic: 9, fast: 1, collector: 9}.Profile(1), ran))
	require.ErrorContains(t, samePath(valgrind.Lines{generic: 5, fast: 5}.Profile(1), ran), "sha.blockSHANI")
}

func TestCulpritsAreMatchedByTextAndTheChangedComeFirst(t *testing.T) {
	at := func(function string, line int) symtab.Place {
		return symtab.Place{Function: function, File: "a.go", Line: line}
	}
	lines := both[valgrind.Lines]{{at("edited", 1): 100, at("callee", 9): 100}, {at("edited", 1): 30, at("edited", 2): 100, at("callee", 10): 600}}
	sources := both[map[symtab.Place]source]{
		{at("edited", 1): {"edited", true, "old"}, at("callee", 9): {"callee", false, "work"}},
		{at("edited", 1): {"edited", true, "new"}, at("edited", 2): {"edited", true, "old"}, at("callee", 10): {"callee", false, "work"}},
	}
	functions, grown := grownInstructions(lines, sources)
	assert.Equal(t, []Growth{{Function: "edited", Changed: true, Base: 100, Head: 130}, {Function: "callee", Base: 100, Head: 600}}, functions)
	assert.Equal(t, []Growth{{"edited", true, 0, 30, "a.go", 1, "new"}, {"callee", false, 100, 600, "a.go", 10, "work"}}, grown)
}
