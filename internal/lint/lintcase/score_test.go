package lintcase_test

import (
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/perfvet/perfvet/analyzers"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/lint/lintcase"
)

// accepted lists the checks that may report the two main kinds. For the rest, any will do.
var accepted = map[string][]string{"warmonly": {"warmonly", "carryover"}, "stalepath": {"stalepath"}}

var faultMark = regexp.MustCompile(`func (Benchmark\w*).*// FAULT`)

// TestScore runs all the checks on the cases in testdata/cases. With -v it prints the score.
func TestScore(t *testing.T) {
	var faults, caught int
	for _, c := range lintcase.Lint(t, "../../../testdata/cases", analyzers.All()...) {
		assert.Empty(t, c.Good, "%s: false alarm", c.Name)
		if c.Kind == "quiet" {
			continue
		}
		mark := faultMark.FindSubmatch(txtar.Format(&txtar.Archive{Files: c.Files}))
		require.NotNil(t, mark, "%s marks no fault", c.Name)
		faults++
		found := slices.ContainsFunc(c.Bad, func(f finding.Finding) bool {
			return f.Benchmark == string(mark[1]) && (accepted[c.Kind] == nil || slices.Contains(accepted[c.Kind], f.Check))
		})
		if assert.True(t, found, "%s: missed a fault of the kind %s", c.Name, c.Kind) {
			caught++
		}
	}
	t.Logf("caught %d of %d", caught, faults)
}
