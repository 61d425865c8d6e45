package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/lint/lintcase"
)

const casesDir = "../../testdata/cases"

// findings runs a command of perfvet on the module in dir, and returns what it reports.
func findings(t *testing.T, dir string, app bool, args ...string) []finding.Finding {
	t.Helper()
	if app {
		args = append(args, "-app")
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "perfvet", append(args, "-json", "./...")...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	require.Contains(t, []int{exitClean, exitFound}, cmd.ProcessState.ExitCode(), "%v: %s", err, &stderr)
	var all []finding.Finding
	for dec := json.NewDecoder(bytes.NewReader(out)); dec.More(); {
		var f finding.Finding
		require.NoError(t, dec.Decode(&f))
		all = append(all, f)
	}
	return all
}

// storedBaseline returns a baseline that the linter of release 0bbaaec wrote for
// the cases, and those of them that it holds. Never write the file again.
func storedBaseline(t *testing.T) (name string, holds func(*lintcase.Case) bool) {
	name, err := filepath.Abs("testdata/baseline-0bbaaec.json")
	require.NoError(t, err)
	text, err := os.ReadFile(name)
	require.NoError(t, err)
	return name, func(c *lintcase.Case) bool { return strings.Contains(string(text), "cases/bad/"+c.Name) }
}

func TestLinterAcceptsStoredBaseline(t *testing.T) {
	if testing.Short() {
		t.Skip("lints all the cases")
	}
	t.Parallel()
	baseline, holds := storedBaseline(t)
	cases := slices.DeleteFunc(lintcase.Read(t, casesDir), func(c *lintcase.Case) bool { return !holds(c) })
	require.NotEmpty(t, cases)
	lintcase.Examine(t, cases, func(dir string, app bool) []finding.Finding {
		return findings(t, dir, app, "lint", "-baseline", baseline)
	})
	for _, c := range cases {
		assert.Empty(t, c.Bad, c.Name)
	}
}

// TestAuditCases runs the cases that the audit must find. The stored baseline
// must accept those that have passed from the linter, even after
// the linter has updated it.
func TestAuditCases(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a test binary for each side of each case")
	}
	t.Parallel()
	stored, holds := storedBaseline(t)
	cases := slices.DeleteFunc(lintcase.Read(t, casesDir), func(c *lintcase.Case) bool { return !c.MustBeFoundBy(finding.Audit) })
	require.NotEmpty(t, cases)
	lintcase.Examine(t, cases, func(dir string, app bool) []finding.Finding {
		var passed []string
		linted := findings(t, dir, app, "lint")
		for _, c := range cases {
			kept := slices.ContainsFunc(linted, func(f finding.Finding) bool { return f.Package == "cases/bad/"+c.Name })
			if _, err := os.Stat(filepath.Join(dir, "bad", c.Name)); err == nil && holds(c) && !kept {
				passed = append(passed, c.Fault())
			}
		}
		if len(passed) > 0 {
			text, err := os.ReadFile(stored)
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(filepath.Join(dir, "baseline.json"), text, 0o666))
			findings(t, dir, app, "lint", "-baseline", "baseline.json", "-update-baseline")
			assert.Empty(t, findings(t, dir, app, "audit", "-baseline", "baseline.json", "-bench", "^("+strings.Join(passed, "|")+")$"))
		}
		return findings(t, dir, app, "audit")
	})
	for _, c := range cases {
		assert.True(t, c.Caught(), "%s: missed a fault of the kind %s: %v", c.Name, c.Kind, c.Bad)
		assert.Empty(t, c.Good, "%s: false alarm", c.Name)
	}
}
