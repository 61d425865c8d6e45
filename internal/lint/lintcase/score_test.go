package lintcase

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/analyzers"
	"github.com/perfvet/perfvet/internal/finding"
)

const casesDir = "../../../testdata/cases"

// TestScore runs all the checks on the cases in testdata/cases. With -v it prints the score.
func TestScore(t *testing.T) {
	var faults, caught int
	for _, c := range Lint(t, casesDir, analyzers.All()...) {
		assert.Empty(t, c.Good, "%s: false alarm", c.Name)
		if c.Kind == "quiet" {
			continue
		}
		require.NotEmpty(t, c.Fault(), "%s marks no fault", c.Name)
		faults++
		if c.Caught() {
			caught++
		}
		if c.MustBeFoundBy(finding.Lint) {
			assert.True(t, c.Caught(), "%s: missed a fault of the kind %s", c.Name, c.Kind)
		}
	}
	t.Logf("caught %d of %d", caught, faults)
}
