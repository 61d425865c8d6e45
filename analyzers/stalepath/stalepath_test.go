package stalepath_test

import (
	"testing"

	"github.com/perfvet/perfvet/analyzers/stalepath"
	"github.com/perfvet/perfvet/internal/lint/lintcase"
)

func TestModule(t *testing.T) { lintcase.TestModule(t, "testdata", stalepath.Analyzer) }

func TestPackages(t *testing.T) { lintcase.TestPackages(t, "testdata", stalepath.Analyzer) }
