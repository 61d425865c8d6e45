package ignore

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/testutil/seeded"
)

var checks = []string{"timer", "warmonly", "carryover", "errorpath"}

func allOn(string) bool { return true }

// runOn returns a run over one file, with a finding of BenchmarkA for each call
// of a function that is named after a check.
func runOn(t *testing.T, tool finding.Tool, src string) finding.Run {
	name := filepath.Join(t.TempDir(), "a_test.go")
	require.NoError(t, os.WriteFile(name, []byte(src), 0o666))
	run := finding.Run{Tool: tool, Packages: []finding.Package{{Path: "p", TestFiles: []string{name}}}}
	run.Linted = func() ([]finding.Finding, error) { return nil, nil }
	for i, line := range strings.Split(src, "\n") {
		if call := regexp.MustCompile(`(timer|warmonly|carryover|errorpath)\(\)`).FindStringSubmatch(line); call != nil {
			run.Findings = append(run.Findings, finding.Finding{
				Check: call[1], Package: "p", Benchmark: "BenchmarkA", Message: call[1],
				Position: finding.Position{File: name, Line: i + 1},
			})
		}
	}
	return run
}

func apply(t *testing.T, run finding.Run, on func(string) bool) []string {
	kept, err := Apply(run, checks, on)
	require.NoError(t, err)
	var lines []string
	for _, f := range kept {
		message, _, _ := strings.Cut(f.Message, ";")
		lines = append(lines, fmt.Sprintf("%d %s", f.Line, strings.TrimPrefix(message, "//perfvet:ignore ")))
	}
	return lines
}

func TestWhatIsCovered(t *testing.T) {
	for name, c := range map[string]struct {
		src  string
		want []string
	}{
		"its line":           {"func f() {\ntimer() @\ntimer()\n}", []string{"4 timer"}},
		"the next statement": {"func f() {\n@\n// more\n\nfor {\ntimer()\n}\ntimer()\n}", []string{"9 timer"}},
		"a block it opens":   {"func f() {\nfor { @\ntimer()\n}\ntimer()\n}", []string{"6 timer"}},
		"a block it closes":  {"func f() {\nfor {\ntimer()\n} @\ntimer()\n}", []string{"6 timer"}},
		"a function":         {"// f is.\n//\n@\nfunc f() {\ntimer()\n}\nfunc g() { timer() }", []string{"8 timer"}},
		"helpers":            {"func BenchmarkA() { @\n}\nfunc g() { timer() }", nil},
		"no other benchmark": {"@\nfunc BenchmarkB() {}\nfunc g() { timer() }", []string{"2 timer is unused", "4 timer"}},
		"no other check":     {"func f() {\nwarmonly() @\n}", []string{"3 warmonly", "3 timer is unused"}},
		"not past its block": {"func f() {\nfor {\n@\n}\ntimer()\n}", []string{"4 timer is unused", "6 timer"}},
		"not from a string":  {"func f() {\n_ = `@`\ntimer()\n}", []string{"4 timer"}},
	} {
		t.Run(name, func(t *testing.T) {
			src := "package p\n" + strings.ReplaceAll(c.src, "@", "//perfvet:ignore timer it is meant")
			assert.Equal(t, c.want, apply(t, runOn(t, finding.Lint, src), allOn))
			windows := "\ufeff" + strings.ReplaceAll(src, "\n", "\r\n")
			assert.Equal(t, c.want, apply(t, runOn(t, finding.Lint, windows), allOn))
		})
	}
	t.Run("the file", func(t *testing.T) {
		src := "//perfvet:ignore timer generated\npackage p\nfunc f() { timer() }\nfunc g() { timer() }"
		assert.Empty(t, apply(t, runOn(t, finding.Lint, src), allOn))
	})
}

func TestSpelling(t *testing.T) {
	for comment, problem := range map[string]string{
		"//perfvet:ignore timer why":           "",
		"// perfvet:ignore\tTimer: why":        "",
		"//PerfVet: Ignore timer // why":       "",
		"//perfvet:ignore timer , timer 理由":    "",
		"//perfvet:ignore":                     "names no check",
		"//perfvet:ignore timer":               "timer needs a reason",
		"//perfvet:ignore timer --":            "timer needs a reason",
		"//perfvet:ignore timr why":            `names the unknown check "timr"`,
		"//perfvet:ignore timer,ignore why":    `names the unknown check "ignore"`,
		"//perfvet:ignore it is meant to be":   `names the unknown check "it"`,
		"//perfvet:ignored timer why":          "unknown directive //perfvet:ignored",
		"//perfvet:disable timer for a reason": "unknown directive //perfvet:disable",
	} {
		got := apply(t, runOn(t, finding.Lint, "package p\n"+comment+"\nfunc f() { timer() }"), allOn)
		if problem == "" {
			assert.Empty(t, got, comment)
		} else {
			assert.Equal(t, []string{"2 " + problem, "3 timer"}, got, comment)
		}
	}
	assert.Empty(t, parseComment("// perfvet: a linter", checks), "prose")
}

func TestEachToolJudgesItsOwn(t *testing.T) {
	const unused = `package p
//perfvet:ignore timer why
//perfvet:ignore audit:warmonly why
func BenchmarkA() {}`
	assert.Equal(t, []string{"2 timer is unused"}, apply(t, runOn(t, finding.Lint, unused), allOn))
	assert.Equal(t, []string{"3 audit:warmonly is unused"}, apply(t, runOn(t, finding.Audit, unused), allOn))

	assert.Empty(t, apply(t, runOn(t, finding.Lint, unused), func(check string) bool { return check != "timer" }))
	skipped := runOn(t, finding.Audit, unused)
	skipped.Skipped = func(_, benchmark string) bool { return benchmark == "BenchmarkA" }
	assert.Empty(t, apply(t, skipped, allOn))

	used := strings.Replace(unused, "{}", "{\ntimer()\nwarmonly()\n}", 1)
	assert.Equal(t, []string{"6 warmonly"}, apply(t, runOn(t, finding.Lint, used), allOn))
	assert.Empty(t, apply(t, runOn(t, finding.Audit, used), allOn))
}

func TestNamesakes(t *testing.T) {
	run := runOn(t, finding.Lint, "package p\nfunc BenchmarkA() { warmonly() }")
	external := runOn(t, finding.Lint, "package p_test\n//perfvet:ignore warmonly why\nfunc BenchmarkA() {}")
	run.Packages = append(run.Packages, external.Packages...)
	assert.ElementsMatch(t, []string{"2 warmonly", "2 warmonly is unused"}, apply(t, run, allOn))
}

func TestDirectiveFollowsItsFindingToTheAudit(t *testing.T) {
	const sub = "b.Run(name, func(b *testing.B) {\n"
	for name, c := range map[string]struct {
		src  string
		want []string
	}{
		"another line":  {"func BenchmarkA() {\ncarryover()\nf() @\n}", nil},
		"another check": {"func BenchmarkA() {\nerrorpath()\nf() @\n}", nil},
		"in a helper":   {"func BenchmarkA() {\ncarryover(); step()\n}\nfunc step() {\nf() @\n}", nil},
		"its sub":       {"func BenchmarkA() {\n" + sub + "errorpath()\nf() @\n})\n}", nil},
		"no other sub":  {"func BenchmarkA() {\n" + sub + "errorpath()\n})\n" + sub + "f() @\n})\n}", []string{"4 errorpath", "7 carryover is unused"}},
		"no other kind": {"func BenchmarkA() {\ntimer()\nf() @\n}", []string{"3 timer", "4 carryover is unused"}},
		"no other func": {"func BenchmarkA() { carryover() }\nfunc BenchmarkB() { f() } @", []string{"2 carryover", "3 carryover is unused"}},
		"one fault":     {"func BenchmarkA() {\nerrorpath()\ncarryover() @\n}", []string{"3 errorpath"}},
	} {
		t.Run(name, func(t *testing.T) {
			src := "package p\n" + strings.ReplaceAll(c.src, "@", "//perfvet:ignore carryover it is meant")
			assert.Equal(t, c.want, apply(t, runOn(t, finding.Audit, src), allOn))
			lint := runOn(t, finding.Lint, src)
			lint.Findings = nil
			assert.Empty(t, apply(t, lint, allOn), "the linter cannot tell that it is unused")
		})
	}
	t.Run("not while the linter uses it", func(t *testing.T) {
		run := runOn(t, finding.Audit, "package p\nfunc BenchmarkA() {\nerrorpath()\ncarryover() //perfvet:ignore carryover why\n}")
		linted := run.Findings[1:]
		run.Findings, run.Linted = run.Findings[:1], func() ([]finding.Finding, error) { return linted, nil }
		assert.Equal(t, []string{"3 errorpath"}, apply(t, run, allOn))
	})
}

func TestEveryDirectiveIsObeyedOrReported(t *testing.T) {
	word := rapid.SampledFrom([]string{"timer", "audit:", "WARMONLY", ",", " ", "\t", ":", "why", "-", "é"})
	seeded.Check(t, func(t *rapid.T) {
		parsed := parseComment("//perfvet:ignore "+strings.Join(rapid.SliceOf(word).Draw(t, "words"), ""), checks)
		require.NotEmpty(t, parsed)
		for _, d := range parsed {
			if d.problem == "" {
				assert.Contains(t, checks, d.check)
			} else {
				assert.Len(t, parsed, 1, "a faulty directive excuses nothing")
			}
		}
	})
}
