package warmonly_test

import (
	"testing"

	"github.com/perfvet/perfvet/analyzers/warmonly"
	"github.com/perfvet/perfvet/internal/lint/lintcase"
	"github.com/perfvet/perfvet/internal/testutil/slow"
)

func TestModule(t *testing.T) { lintcase.TestModule(t, "testdata", warmonly.Analyzer) }

func TestPackages(t *testing.T) {
	slow.Skip(t)
	lintcase.TestPackages(t, "testdata", warmonly.Analyzer)
}
