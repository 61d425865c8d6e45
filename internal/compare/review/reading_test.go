package review

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/audit/collect"
	"github.com/perfvet/perfvet/internal/compare/change"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/measure/work"
)

// costs returns the trace of a benchmark whose setup, first iteration and later ones take so many statements.
func costs(setup, first, later float64) *collect.Trace {
	return &collect.Trace{
		Name: "BenchmarkX", Benchmark: &collect.Benchmark{Name: "BenchmarkX"}, Loop: &collect.Loop{},
		Setup: work.Counts{Statements: setup}, First: work.Counts{Statements: first}, Later: work.Counts{Statements: later},
	}
}

func TestRead(t *testing.T) {
	for name, c := range map[string]struct {
		head      *collect.Trace
		ratio     float64
		note      string
		breakEven int
	}{
		"unchanged":              {head: costs(1000, 1000, 1000), ratio: 1},
		"noise of the clock":     {head: costs(1000, 1000, 1000), ratio: 0.8},
		"against the clock":      {head: costs(1000, 500, 500), ratio: 1.1},
		"setup a little dearer":  {head: costs(1500, 1000, 1000), ratio: 1},
		"dearer throughout":      {head: costs(1000, 9000, 9000), ratio: 9},
		"setup much dearer":      {head: costs(9000, 1000, 1000), ratio: 1, note: "cold start is dearer"},
		"first call much dearer": {head: costs(1000, 9000, 1000), ratio: 1, note: "cold start is dearer"},
		"cheaper":                {head: costs(1000, 700, 700), ratio: 0.7, note: "first and later calls alike"},
		"moved":                  {head: costs(1910, 100, 100), ratio: 0.1, note: "into setup", breakEven: 1},
		"moved and grown":        {head: costs(9000, 100, 100), ratio: 0.1, note: "into setup", breakEven: 9},
		"moved to the first":     {head: costs(1000, 2800, 100), ratio: 0.1, note: "into the first call", breakEven: 3},
	} {
		t.Run(name, func(t *testing.T) {
			e := evidence{Benchmark: &Benchmark{Ratio: c.ratio}, edits: &edits{}, base: costs(1000, 1000, 1000), head: c.head}
			got := e.read()
			assert.Empty(t, got.Findings)
			assert.Equal(t, c.breakEven, got.BreakEven)
			if c.note == "" {
				assert.Empty(t, got.Notes)
				return
			}
			require.Len(t, got.Notes, 1)
			assert.Contains(t, got.Notes[0], c.note)
		})
	}
}

func TestFindingsGoOnChangedLines(t *testing.T) {
	span := func(text string, lines int) change.Span {
		name := filepath.Join(t.TempDir(), "lib.go")
		require.NoError(t, os.WriteFile(name, []byte(text), 0o666))
		return change.Span{File: name, Start: 1, End: lines}
	}
	base := span("func F() {\n\ta()\n\tb()\n}\n", 4)
	head := span("func F() {\r\n    a()\r\n\t// Why.\r\n\tb()\r\n\tc()\r\n}\r\n", 6)
	e := readEdits([]change.Decl{{Func: change.Func{Base: base, Head: head}, IsFunc: true}})
	want := finding.Position{File: head.File, Line: 5}
	assert.Equal(t, want, e.place(finding.Position{File: head.File, Line: 2}))
	assert.Equal(t, want, e.place(finding.Position{File: "unchanged.go", Line: 9}))
}

func TestLikestSiblingIsCountedFirst(t *testing.T) {
	other, cold := &collect.Benchmark{Name: "BenchmarkFormat"}, &collect.Benchmark{Name: "BenchmarkParseCold"}
	assert.Equal(t, []*collect.Benchmark{cold, other}, likestFirst([]*collect.Benchmark{other, cold}, "BenchmarkParse"))
}
