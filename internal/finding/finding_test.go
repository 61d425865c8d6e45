package finding_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/finding"
)

func TestWriteText(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "a_test.go")
	require.NoError(t, os.WriteFile(file, []byte("package a\r\n\t\tf(x,  y)\r\n"), 0o666))
	var out strings.Builder
	require.NoError(t, finding.WriteText(&out, []finding.Finding{{
		Check: "timer", Benchmark: "BenchmarkA", Sub: "\x1b[2J",
		Position: finding.Position{File: file, Line: 2, Column: 3},
		Message:  "f is not timed\nrerun: go test",
		Related:  []finding.Related{{Position: finding.Position{File: file, Line: 1}, Message: "stopped here"}},
		Fixes:    []finding.Fix{{Message: "Start the timer"}},
	}, {
		Check: "ignore", Position: finding.Position{File: filepath.Join(dir, "gone.go"), Line: 9}, Message: "unused",
	}}, dir))

	assert.Equal(t, `a_test.go:2:3: BenchmarkA/\x1b[2J: f is not timed (timer)
	2 | f(x, y)
	rerun: go test
	a_test.go:1: stopped here
	fix: Start the timer
gone.go:9: unused (ignore)
`, out.String())
}

func TestNameStaysOnItsLine(t *testing.T) {
	f := finding.Finding{Benchmark: "BenchmarkA", Sub: "a\nb\r\t\u2028\u202eé", Message: "is slow"}
	const name = `BenchmarkA/a\nb\r\t\u2028\u202eé`
	assert.Equal(t, name+": is slow", f.Sentence())
	f.Message = "BenchmarkA/" + f.Sub + " is slow"
	assert.Equal(t, name+" is slow", f.Sentence())
}

func TestWriteJSON(t *testing.T) {
	f := finding.Finding{Check: "timer", Package: "p", Benchmark: "BenchmarkA", Position: finding.Position{File: "a.go", Line: 2}, Message: "a\nb"}
	var out strings.Builder
	require.NoError(t, finding.WriteJSON(&out, []finding.Finding{f, f}))

	lines := strings.Split(out.String(), "\n")
	require.Len(t, lines, 3)
	assert.JSONEq(t, `{"check":"timer","package":"p","benchmark":"BenchmarkA","file":"a.go","line":2,"message":"a\nb"}`, lines[0])
}

func TestSortDropsOnlyRepeats(t *testing.T) {
	at := func(line int, benchmark string) finding.Finding {
		return finding.Finding{Benchmark: benchmark, Position: finding.Position{Line: line}}
	}
	assert.Equal(t,
		[]finding.Finding{at(2, "A"), at(10, "A"), at(10, "B")},
		finding.Sort([]finding.Finding{at(10, "B"), at(10, "A"), at(2, "A"), at(10, "B")}))
}

func TestWithoutMoot(t *testing.T) {
	at := finding.Position{File: "a_test.go", Line: 4, Column: 3}
	found := func(check, sub string) finding.Finding {
		return finding.Finding{Check: check, Benchmark: "BenchmarkA", Sub: sub, Position: at}
	}
	stale, beside := found("stalepath", "old"), found("carryover", "older")
	assert.Equal(t, []finding.Finding{stale, beside},
		finding.WithoutMoot([]finding.Finding{stale, found("carryover", "old"), found("warmonly", "old/large"), beside}),
		"rows that share a helper share its positions")
}
