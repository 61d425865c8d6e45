package compare

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/compare/judge"
	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/measure/stats"
	"github.com/perfvet/perfvet/internal/testutil/seeded"
)

func report(outcomes ...*Outcome) *Report {
	return &Report{Ref: "main", Commit: "0123456789abcdef", Threshold: DefaultThreshold, Outcomes: outcomes}
}

func written(t require.TestingT, write func(io.Writer) error) string {
	var b strings.Builder
	require.NoError(t, write(&b))
	return b.String()
}

func regression() *Outcome {
	return &Outcome{
		Package: "example.com/lib", Name: "BenchmarkSort/big", File: "sort_test.go", Line: 7, Status: Regressed, Layouts: 9,
		Threshold: DefaultThreshold, DecidedBy: stats.ByTime,
		Figures: []judge.Figure{
			{Unit: results.Warm, Verdict: results.Fail, Base: 2000, Head: 3000, Low: 1.25, High: 1.75},
			{Unit: results.Bytes, Verdict: results.Pass, High: math.Inf(1)},
			{Unit: results.Allocs, Verdict: results.Inconclusive, Head: 2, High: math.Inf(1)},
		},
		Explanation: &Explanation{
			Unit: results.Warm, BaseProfile: "my base.pprof", HeadProfile: "head.pprof",
			Grown: []Growth{{Function: "example.com/lib.less", Base: 500, Head: 1500}},
		},
	}
}

func TestText(t *testing.T) {
	assert.Equal(t, `example.com/lib
    benchmark        unit   base   head   change       interval   verdict
    Sort/big        ns/op   2 µs   3 µs     +50%   +25% to +75%   regression
                allocs/op      0      2   from 0
    BenchmarkSort/big: ns/op went from 2 µs to 3 µs, +50% (+25% to +75%); want at most +5% (decided by time)
        functions that grew     base     head   ns/op
        lib.less              500 ns   1.5 µs   +1 µs
        profiles: go tool pprof -diff_base 'my base.pprof' head.pprof
1 regression, against main (0123456789ab) at a threshold of 5%
`, written(t, report(regression()).WriteText))
}

func TestJSON(t *testing.T) {
	var line map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(written(t, report(regression()).WriteJSON)), &line))
	assert.Contains(t, string(line["message"]), "ns/op went from 2 µs to 3 µs")
	delete(line, "message")
	rest, err := json.Marshal(line)
	require.NoError(t, err)
	assert.JSONEq(t, `{
		"check": "compare", "package": "example.com/lib", "benchmark": "BenchmarkSort", "sub": "big", "file": "sort_test.go", "line": 7,
		"verdict": "regression", "decided_by": "time", "layouts": 9,
		"figures": [
			{"unit": "ns/op", "verdict": "regression", "base": 2000, "head": 3000, "change": 0.5, "low": 0.25, "high": 0.75},
			{"unit": "B/op", "verdict": "pass", "base": 0, "head": 0, "change": 0},
			{"unit": "allocs/op", "verdict": "inconclusive", "base": 0, "head": 2}
		],
		"base_profile": "my base.pprof", "head_profile": "head.pprof",
		"grown": [{"function": "example.com/lib.less", "unit": "ns/op", "base": 500, "head": 1500}]
	}`, string(rest))
}

func TestALongCommentLosesPassesFirst(t *testing.T) {
	r := report()
	for i := range 3000 {
		r.Outcomes = append(r.Outcomes, &Outcome{
			Package: "example.com/a", Name: fmt.Sprint("Benchmark", i), Status: Passed,
			Figures: []judge.Figure{{Unit: results.Warm, Verdict: results.Pass, Base: 1, Head: 1, Low: 1, High: 1}},
		})
	}
	r.Outcomes = append(r.Outcomes, regression())
	text := written(t, r.WriteMarkdown)
	assert.Less(t, len(text), 65_536)
	assert.Regexp(t, `(?s)1 regression, 3000 passed.*\*\*regression\*\*.*lib\.less.*<details>.*</details>\n\nThe rest is left out`, text)
}

func TestUsersTextStaysText(t *testing.T) {
	r := report(&Outcome{Package: "p", Name: "BenchmarkA/`|<b>", Status: BrokenAtBase, Cause: "```\n@team \x1b[2J"})
	r.Ref = "@team/<i>"
	text := written(t, r.WriteMarkdown)
	assert.Contains(t, text, "`` BenchmarkA/`|<b> ``: broken at `@team/<i>` only")
	assert.Regexp(t, "\n``````\n```\n@team .*\n``````\n", text)
	assert.NotContains(t, written(t, r.WriteText), "\x1b")
}

func TestACodeSpanOutlastsItsText(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching("[a` \n]+").Draw(t, "text")
		span := code(text)
		quote := ticks.FindString(span)
		assert.NotContains(t, text, quote)
		assert.NotContains(t, span, "\n")
		assert.True(t, strings.HasSuffix(span, quote))
	})
}

func TestNames(t *testing.T) {
	for name, want := range map[string]string{"BenchmarkSort/big": "Sort/big", "Benchmark_expr": "Benchmark_expr", "Benchmark/a": "Benchmark/a", "Benchmark1K": "Benchmark1K"} {
		assert.Equal(t, want, shortName(name))
	}
}

func TestWhenAComparisonProvesNothing(t *testing.T) {
	for _, tt := range []struct {
		statuses []Status
		want     string
	}{
		{[]Status{Passed, Inconclusive, BrokenAtBase}, ""},
		{[]Status{Identical, Added, Skipped}, ""},
		{[]Status{Regressed, Broken}, ""},
		{[]Status{Passed, Broken}, "1 benchmark broken"},
		{[]Status{Identical, Inconclusive}, "nothing was decided"},
		{[]Status{BrokenAtBase}, "nothing was decided"},
		{[]Status{Skipped}, "nothing to compare"},
	} {
		r := report()
		for _, s := range tt.statuses {
			r.Outcomes = append(r.Outcomes, &Outcome{Status: s})
		}
		if tt.want == "" {
			assert.NoError(t, r.Err(), tt.statuses)
		} else {
			assert.ErrorContains(t, r.Err(), tt.want, tt.statuses)
		}
	}
}
