package baseline

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/testutil/seeded"
)

func allOn(string) bool { return true }

func write(t *testing.T, name, text string) string {
	require.NoError(t, os.WriteFile(name, []byte(text), 0o666))
	return name
}

// lintOf writes a file, and returns a run with a finding on each line that is not blank.
func lintOf(t *testing.T, name, text string) finding.Run {
	run := finding.Run{Tool: finding.Lint, Packages: []finding.Package{{Path: "p", TestFiles: []string{write(t, name, text)}}}}
	for i, line := range strings.Split(text, "\n") {
		if line != "" {
			run.Findings = append(run.Findings, finding.Finding{
				Check: "timer", Package: "p", Benchmark: "BenchmarkA", Position: finding.Position{File: name, Line: i + 1},
			})
		}
	}
	return run
}

func TestFilter(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "a_test.go")
	var b Baseline
	b.update(lintOf(t, file, "f(x)\ng(x)"), allOn)

	for name, c := range map[string]struct {
		file, text string
		fresh      []int
		stale      int
	}{
		"moved down":     {file, "\n\n\tg(x)\n\n\tf(x)", nil, 0},
		"moved away":     {filepath.Join(dir, "b_test.go"), "f(x)\ng(x)", nil, 0},
		"reworded":       {file, "f(y)\ng(x)", nil, 0},
		"one more above": {file, "h(x)\nf(x)\ng(x)", []int{1}, 0},
		"one repaired":   {file, "g(x)", nil, 1},
	} {
		fresh, stale := b.Filter(lintOf(t, c.file, c.text), allOn)
		var lines []int
		for _, f := range fresh {
			lines = append(lines, f.Line)
		}
		assert.Equal(t, c.fresh, lines, name)
		assert.Equal(t, c.stale, stale, name)
	}
}

func TestUpdateKeepsWhatTheRunDidNotSee(t *testing.T) {
	dir := t.TempDir()
	before := lintOf(t, filepath.Join(dir, "a_test.go"), "f(x)")
	tagged := []finding.Package{{Path: "p", TestFiles: []string{write(t, filepath.Join(dir, "b_test.go"), "")}}}

	for name, c := range map[string]struct {
		run  finding.Run
		off  string
		want Change
	}{
		"repaired":      {run: finding.Run{Tool: finding.Lint, Packages: before.Packages}, want: Change{Removed: 1}},
		"other tool":    {run: finding.Run{Tool: finding.Audit, Packages: before.Packages}, want: Change{Total: 1}},
		"other package": {run: finding.Run{Tool: finding.Lint, Packages: []finding.Package{{Path: "q"}}}, want: Change{Total: 1}},
		"other tags":    {run: finding.Run{Tool: finding.Lint, Packages: tagged}, want: Change{Total: 1}},
		"check off":     {run: finding.Run{Tool: finding.Lint, Packages: before.Packages}, off: "timer", want: Change{Total: 1}},
		"skipped": {
			run:  finding.Run{Tool: finding.Lint, Packages: before.Packages, Skipped: func(_, _ string) bool { return true }},
			want: Change{Total: 1},
		},
	} {
		var b Baseline
		require.Equal(t, Change{Added: 1, Total: 1}, b.update(before, allOn))
		assert.Equal(t, c.want, b.update(c.run, func(check string) bool { return check != c.off }), name)
	}
}

func TestUpdatesSideBySideLoseNothing(t *testing.T) {
	name := filepath.Join(t.TempDir(), "baseline.json")
	var g errgroup.Group
	for i := range 8 {
		g.Go(func() error {
			run := finding.Run{Tool: finding.Audit, Findings: []finding.Finding{{Check: "timer", Package: fmt.Sprint("p", i)}}}
			_, err := Update(name, run, allOn)
			return err
		})
	}
	require.NoError(t, g.Wait())
	b, err := Read(name)
	require.NoError(t, err)
	assert.Len(t, b.entries, 8)
}

func TestStoredRunIsAcceptedInAnyOrder(t *testing.T) {
	findings := rapid.SliceOf(rapid.Custom(func(t *rapid.T) finding.Finding {
		return finding.Finding{
			Check:     rapid.SampledFrom([]string{"timer", "parallel"}).Draw(t, "check"),
			Package:   "p",
			Benchmark: rapid.SampledFrom([]string{"BenchmarkA", "BenchmarkB"}).Draw(t, "benchmark"),
			Sub:       rapid.StringN(0, 2, -1).Draw(t, "sub"),
		}
	}))
	seeded.Check(t, func(t *rapid.T) {
		run := finding.Run{Tool: finding.Lint, Packages: []finding.Package{{Path: "p"}}, Findings: findings.Draw(t, "findings")}
		b := new(Baseline)
		b.update(run, allOn)
		text, err := b.encode()
		require.NoError(t, err)
		b, err = decode(text)
		require.NoError(t, err)

		run.Findings = rapid.Permutation(run.Findings).Draw(t, "order")
		fresh, stale := b.Filter(run, allOn)
		assert.Empty(t, fresh)
		assert.Zero(t, stale)
		assert.Equal(t, Change{Total: len(run.Findings)}, b.update(run, allOn))
		again, err := b.encode()
		require.NoError(t, err)
		assert.Equal(t, string(text), string(again))
	})
}

func TestReadAsSavedOnWindows(t *testing.T) {
	text := "\ufeff{\r\n\"version\": 1,\r\n\r\n\"findings\": [{\"tool\":\"Lint\",\"check\":\"TIMER \",\"package\":\"p\"}]}\r\n"
	b, err := Read(write(t, filepath.Join(t.TempDir(), "baseline.json"), text))
	require.NoError(t, err)
	assert.Equal(t, []entry{{key: key{Tool: finding.Lint, Check: "timer", Package: "p"}}}, b.entries)
}

func TestBadBaselineIsNamedAndKept(t *testing.T) {
	for text, want := range map[string]string{
		"{\n<<<<<<< HEAD\n}":                         "line 2: not valid JSON",
		`{"version": 1, "findings": [`:               "line 1: not valid JSON",
		`[]`:                                         "unexpected array at the top level",
		`{"findings": []}`:                           `it has no "version"`,
		`{"version": 1}`:                             `it has no "findings"`,
		`{"version": 2, "findings": 0}`:              "has version 2, but this perfvet reads version 1",
		`{"version": "2.1.0"}`:                       "unexpected string at version",
		`{"version":1,"findings":[{"tool":"vet"}]}`:  `finding 1: "tool" is "vet"`,
		`{"version":1,"findings":[{"tool":"lint"}]}`: `finding 1: want both a "check" and a "package"`,
		strings.Repeat("[", 1e5):                     "exceeded max depth",
	} {
		name := write(t, filepath.Join(t.TempDir(), "baseline.json"), text)
		_, err := Update(name, finding.Run{Tool: finding.Lint}, allOn)
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, name)
		kept, err := os.ReadFile(name)
		require.NoError(t, err)
		assert.Equal(t, text, string(kept))
	}
}
