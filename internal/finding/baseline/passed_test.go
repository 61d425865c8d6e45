package baseline

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/perfvet/perfvet/internal/finding"
)

const twoSubs = `package p
func BenchmarkA(b *testing.B) {
	b.Run("x", func(b *testing.B) {
		for b.Loop() {
			q.Remove(key)
		}
	})
	b.Run("y", func(b *testing.B) {
		for b.Loop() {
			q.Get(key)
		}
	})
}`

func TestEntryFollowsItsFindingToTheAudit(t *testing.T) {
	file := write(t, filepath.Join(t.TempDir(), "a_test.go"), twoSubs)
	at := func(line int, check string) finding.Finding {
		return finding.Finding{Check: check, Package: "p", Benchmark: "BenchmarkA", Position: finding.Position{File: file, Line: line}, Message: check}
	}
	stored := func() *Baseline {
		return &Baseline{[]entry{{key: key{finding.Lint, "carryover", "p", "BenchmarkA", ""}, File: "a_test.go", Code: "q.Remove(key)"}}}
	}
	lint := finding.Run{Tool: finding.Lint, Packages: []finding.Package{{Path: "p", TestFiles: []string{file}}}}
	audit := func(findings ...finding.Finding) finding.Run {
		linted := func() ([]finding.Finding, error) { return lint.Findings, nil }
		return finding.Run{Tool: finding.Audit, Packages: lint.Packages, Findings: findings, Linted: linted}
	}
	moved, otherSub, otherKind := at(4, "errorpath"), at(10, "carryover"), at(5, "stalepath")

	b := stored()
	assert.Equal(t, Change{Total: 1}, update(t, b, lint), "the linter keeps it")
	fresh, stale := filter(t, b, audit(moved, otherSub, otherKind))
	assert.Equal(t, []finding.Finding{otherSub, otherKind}, fresh)
	assert.Zero(t, stale)
	assert.Equal(t, Change{Total: 1}, update(t, b, audit(moved)))
	assert.Equal(t, finding.Audit, b.entries[0].Tool)

	assert.Equal(t, Change{Removed: 1}, update(t, stored(), audit()), "neither tool finds it")
	partial := audit()
	partial.Skipped = func(_, _ string) bool { return true }
	assert.Equal(t, Change{Total: 1}, update(t, stored(), partial), "the audit did not look")

	lint.Findings = []finding.Finding{at(5, "carryover")}
	fresh, _ = filter(t, stored(), audit(moved, at(5, "carryover")))
	assert.Equal(t, []finding.Finding{moved}, fresh, "an entry that the linter uses stands for no other fault")
	assert.Equal(t, Change{Total: 1}, update(t, stored(), audit()), "and stays")

	lint.Findings = nil
	write(t, file, strings.Replace(twoSubs, "q.Remove(key)", "q.Cycle(key)", 1))
	assert.Equal(t, Change{Removed: 1}, update(t, stored(), lint), "its line is gone")
}
