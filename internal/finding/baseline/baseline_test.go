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

func update(t require.TestingT, b *Baseline, run finding.Run) Change {
	change, err := b.update(run, allOn)
	require.NoError(t, err)
	return change
}

func filter(t require.TestingT, b *Baseline, run finding.Run) (fresh []finding.Finding, stale int) {
	fresh, stale, err := b.Filter(run, allOn)
	require.NoError(t, err)
	return fresh, stale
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
	update(t, &b, lintOf(t, file, "f(x)\ng(x)"))

	for name, c := range map[string]struct {
		file, text string
		fresh      []int
		stale      int
	}{
		"moved down":     {file, "\n\n\tg(x)\n\n\tf(x)", nil, 0},
		"moved away":     {filepath.Join(dir, "b_test.go"), "f(x)\ng(x)", nil, 0},
		"reworded":       {file, "f(y)\ng(x)", nil, 0},
		"one more above": {file, "h(x)\nf(x)\ng(x)", []int{1}, 0},
		"another fault":  {file, "h(x)\ng(x)", []int{1}, 1},
		"one repaired":   {file, "g(x)", nil, 1},
	} {
		fresh, stale := filter(t, &b, lintOf(t, c.file, c.text))
		var lines []int
		for _, f := range fresh {
			lines = append(lines, f.Line)
		}
		assert.Equal(t, c.fresh, lines, name)
		assert.Equal(t, c.stale, stale, name)
	}
}

func TestSameFault(t *testing.T) {
	const (
		sorts  = "sort.Ints sorts xs in place, so every iteration but the first times sorted input; copy it"
		drains = "sort.Ints uses up xs, so later iterations time a call that has nothing to do; restore it"
	)
	for _, c := range []struct {
		code, message, nowCode, nowMessage string
		want                               bool
		why                                string
	}{
		{"sort.Ints(xs)", sorts, "if ok { sort.Ints(xs) }", sorts, true, "the line is rewritten"},
		{"sort.Ints(xs)", sorts, "sort.Ints(data)", strings.ReplaceAll(sorts, "xs", "data"), true, "a variable is renamed"},
		{"f()", "runs 1,200 statements", "g(f)", "runs 13.5 statements", true, "the counts have moved"},
		{"sort.Ints(xs)", sorts, "sort.Ints(xs)", drains, false, "another fault on the same line"},
		{"sort.Ints(xs)", sorts, "slices.Sort(xs)", strings.ReplaceAll(sorts, "sort.Ints", "slices.Sort"), false, "a like fault of another call"},
		{"b.N = 100", "", "b.N = 200 // enough", "b.N is assigned", true, "no message: a literal and a comment"},
		{"func BenchmarkA(b *testing.B) { f() }", "", "func BenchmarkA(b *testing.B) {", "no loop", true, "no message: reformatted"},
		{"b.N = 100", "", "func BenchmarkA(b *testing.B) {", "no loop", false, "no message: another line"},
		{"b.StopTimer()", "", "b.ResetTimer()", "in the loop", false, "no message: another call"},
		{"f(x)", "", "", "", false, "no message: a blank line"},
		{"", "", "f(x)", "anything", true, "an entry that records neither"},
	} {
		assert.Equal(t, c.want, sameFault(entry{Code: c.code, Message: c.message}, entry{Code: c.nowCode, Message: c.nowMessage}), c.why)
	}
}

func TestSubBenchmarks(t *testing.T) {
	of := func(sub, message string) entry { return entry{key: key{Sub: sub}, Code: "f(x)", Message: message} }
	assert.True(t, sameFault(of("a", ""), of("a#01", "slow")))
	assert.True(t, sameFault(of("", ""), of("a", "slow")))
	assert.False(t, sameFault(of("a", ""), of("b", "slow")))
	assert.False(t, sameFault(of("a", "slow"), of("a#01", "slow")))
}

func TestNamesakes(t *testing.T) {
	dir := t.TempDir()
	runs := map[string]finding.Run{}
	packages := []finding.Package{{Path: "p"}}
	for _, pkg := range []string{"p", "p_test"} {
		file := write(t, filepath.Join(dir, pkg+"_test.go"), "package "+pkg+"\nfunc BenchmarkA() { f() }")
		packages[0].TestFiles = append(packages[0].TestFiles, file)
		runs[pkg] = finding.Run{Tool: finding.Lint, Packages: packages, Findings: []finding.Finding{{
			Check: "timer", Package: "p", Benchmark: "BenchmarkA", Position: finding.Position{File: file, Line: 2}, Message: "untimed",
		}}}
	}
	for recorded := range runs {
		var b Baseline
		update(t, &b, runs[recorded])
		bare := Baseline{[]entry{{key: b.entries[0].key, File: b.entries[0].File, Code: b.entries[0].Code}}}
		for found, run := range runs {
			for _, b := range []*Baseline{&b, &bare} {
				fresh, _ := filter(t, b, run)
				assert.Equal(t, found == recorded, len(fresh) == 0, "%+v and a finding in %s", b.entries, found)
			}
		}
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
		require.Equal(t, Change{Added: 1, Total: 1}, update(t, &b, before))
		change, err := b.update(c.run, func(check string) bool { return check != c.off })
		require.NoError(t, err)
		assert.Equal(t, c.want, change, name)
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
		update(t, b, run)
		text, err := b.encode()
		require.NoError(t, err)
		b, err = decode(text)
		require.NoError(t, err)

		run.Findings = rapid.Permutation(run.Findings).Draw(t, "order")
		fresh, stale := filter(t, b, run)
		assert.Empty(t, fresh)
		assert.Zero(t, stale)
		assert.Equal(t, Change{Total: len(run.Findings)}, update(t, b, run))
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
