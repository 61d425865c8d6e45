package stalepath_test

import (
	"testing"

	"github.com/perfvet/perfvet/analyzers/stalepath"
	"github.com/perfvet/perfvet/internal/lint/lintcase"
	"github.com/perfvet/perfvet/internal/testutil/slow"
)

func TestModule(t *testing.T) { lintcase.TestModule(t, "testdata", stalepath.Analyzer) }

func TestPackages(t *testing.T) {
	slow.Skip(t)
	lintcase.TestPackages(t, "testdata", stalepath.Analyzer)
}
