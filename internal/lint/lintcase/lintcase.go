// Package lintcase runs checks on archives of faulty benchmarks, for tests.
//
// An archive is a txtar file that holds the packages under the import path
// cases/NAME. Its first line starts with the kind of fault and a colon.
// Each bad_test.go holds faulty benchmarks and each good_test.go their repairs.
// The two are analysed apart, since a repair would excuse its fault, and both
// with all the other files. An archive with a main package is an application.
//
// In testdata/cases the comment "// FAULT" marks the faulty benchmark. A line
// under the first says which tools must find it: "found by: audit" or
// "found by: both". Without one, the linter must. No tool may report a repair.
package lintcase

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/txtar"

	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/lint/driver"
)

// A Case is one archive.
type Case struct {
	Name, Kind string
	FoundBy    []finding.Tool
	Files      []txtar.File

	goodOnly bool // the faulty side is not to be examined

	// What the checks report with the faulty benchmarks, and with their repairs.
	Bad, Good []finding.Finding
}

// The sides of a Case.
const (
	bad  = "bad"
	good = "good"
)

// Lint runs the module-wide driver on the archives in dir.
func Lint(t *testing.T, dir string, analyzers ...*analysis.Analyzer) []*Case {
	t.Helper()
	cases := Read(t, dir)
	lint(t, cases, analyzers)
	return cases
}

func lint(t *testing.T, cases []*Case, analyzers []*analysis.Analyzer) {
	t.Helper()
	Examine(t, cases, func(dir string, app bool) []finding.Finding {
		run, err := driver.Run(t.Context(), driver.Config{Dir: dir, Patterns: []string{"./..."}, App: app, Analyzers: analyzers})
		require.NoError(t, err)
		require.NoError(t, run.Err())
		return run.Findings
	})
}

// Examine sets the cases' Bad and Good to what find reports. It gives find one
// module of the libraries and one of the applications, so that the standard
// library is not loaded for each case.
func Examine(t *testing.T, cases []*Case, find func(dir string, app bool) []finding.Finding) {
	t.Helper()
	for _, app := range []bool{false, true} {
		batch := slices.DeleteFunc(slices.Clone(cases), func(c *Case) bool { return c.isApp() != app })
		if len(batch) == 0 {
			continue
		}
		for _, f := range find(unpack(t, batch), app) {
			parts := strings.Split(f.Package, "/")
			c := batch[slices.IndexFunc(batch, func(c *Case) bool { return c.Name == parts[2] })]
			if parts[1] == bad {
				c.Bad = append(c.Bad, f)
			} else {
				c.Good = append(c.Good, f)
			}
		}
	}
}

var (
	foundBy   = regexp.MustCompile(`(?m)^found by: (audit|both)$`)
	faultMark = regexp.MustCompile(`func (Benchmark\w*).*// FAULT`)
)

var tools = map[string][]finding.Tool{"audit": {finding.Audit}, "both": {finding.Lint, finding.Audit}}

// MustBeFoundBy reports whether c has a fault that tool is held to.
func (c *Case) MustBeFoundBy(tool finding.Tool) bool {
	return c.Fault() != "" && slices.Contains(c.FoundBy, tool)
}

// accepted lists the checks that may report the two main kinds. For the rest, any will do.
var accepted = map[string][]string{"warmonly": {"warmonly", "carryover"}, "stalepath": {"stalepath"}}

// Fault returns the name of the benchmark that is marked as faulty, or "".
func (c *Case) Fault() string {
	if mark := faultMark.FindSubmatch(txtar.Format(&txtar.Archive{Files: c.Files})); mark != nil {
		return string(mark[1])
	}
	return ""
}

// Caught reports whether Bad holds the marked fault.
func (c *Case) Caught() bool {
	return slices.ContainsFunc(c.Bad, func(f finding.Finding) bool {
		return f.Benchmark == c.Fault() && (accepted[c.Kind] == nil || slices.Contains(accepted[c.Kind], f.Check))
	})
}

// copyAs returns c under another name, without its findings.
func (c *Case) copyAs(name string) *Case {
	dup := &Case{Name: name, Kind: c.Kind, FoundBy: c.FoundBy}
	for _, f := range c.Files {
		text := strings.ReplaceAll(string(f.Data), `"cases/`+c.Name, `"cases/`+name)
		dup.Files = append(dup.Files, txtar.File{Name: f.Name, Data: []byte(text)})
	}
	return dup
}

// Read returns the archives in dir.
func Read(t testing.TB, dir string) []*Case {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(dir, "*.txtar"))
	require.NoError(t, err)
	require.NotEmpty(t, names, "no archives in %s", dir)
	var cases []*Case
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		require.NoError(t, err)
		kind, _, _ := strings.Cut(string(archive.Comment), ":")
		c := &Case{Name: strings.TrimSuffix(filepath.Base(name), ".txtar"), Kind: kind, FoundBy: []finding.Tool{finding.Lint}, Files: archive.Files}
		if line := foundBy.FindSubmatch(archive.Comment); line != nil {
			c.FoundBy = tools[string(line[1])]
		}
		cases = append(cases, c)
	}
	return cases
}

var mainClause = regexp.MustCompile(`(?m)^package main$`)

func (c *Case) isApp() bool {
	return slices.ContainsFunc(c.Files, func(f txtar.File) bool { return mainClause.Match(f.Data) })
}

// The module of the cases has its own perftest, which declares what they use.
const module = `
-- go.mod --
module cases

go 1.26

require github.com/perfvet/perfvet v0.0.0

replace github.com/perfvet/perfvet => ./stub
-- stub/go.mod --
module github.com/perfvet/perfvet

go 1.26
-- stub/perftest/perftest.go --
package perftest

import (
	"iter"
	"testing"
)

type S struct{ testing.TB }

type Scenario func(*S)

func Run(testing.TB, Scenario)                        {}
func Compare(_ testing.TB, base, variant Scenario)    {}
func Scale(testing.TB, []int, func(int) Scenario)     {}
func Sweep[P any](testing.TB, []P, func(testing.TB, P)) {}
func Keep[T any](T)                                   {}
func (*S) Setup(func())                               {}
func (*S) Steps(int) iter.Seq[int]                    { return nil }
func (*S) Phase(string, func())                       {}
func (*S) Steady(string, func())                      {}
func (*S) Reference(string, func())                   {}
`

// unpack writes a module that holds each case twice, as cases/SIDE/NAME.
func unpack(t testing.TB, cases []*Case) (dir string) {
	t.Helper()
	all := txtar.Parse([]byte(module))
	for side, other := range map[string]string{bad: good, good: bad} {
		for _, c := range cases {
			if side == bad && c.goodOnly {
				continue
			}
			for _, f := range c.Files {
				if f.Name != "go.mod" && path.Base(f.Name) != other+"_test.go" {
					text := strings.ReplaceAll(string(f.Data), `"cases/`, `"cases/`+side+"/")
					all.Files = append(all.Files, txtar.File{Name: path.Join(side, c.Name, f.Name), Data: []byte(text)})
				}
			}
		}
	}
	files, err := txtar.FS(all)
	require.NoError(t, err)
	dir = t.TempDir()
	require.NoError(t, os.CopyFS(dir, files))
	return dir
}
