// Package lintcase runs checks on archives of faulty benchmarks, for tests.
//
// An archive is a txtar file that holds the packages under the import path
// cases/NAME. Its first line starts with the kind of fault and a colon.
// Each bad_test.go holds faulty benchmarks and each good_test.go their repairs.
// The two are analysed apart, since a repair would excuse its fault, and both
// with all the other files. An archive with a main package is an application.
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
	Files      []txtar.File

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
	cases := read(t, dir)
	// Cases share a module, so that the standard library is loaded once.
	for _, app := range []bool{false, true} {
		batch := slices.DeleteFunc(slices.Clone(cases), func(c *Case) bool { return c.isApp() != app })
		if len(batch) == 0 {
			continue
		}
		run, err := driver.Run(t.Context(), driver.Config{Dir: unpack(t, batch), Patterns: []string{"./..."}, App: app, Analyzers: analyzers})
		require.NoError(t, err)
		require.NoError(t, run.Err())
		for _, f := range run.Findings {
			parts := strings.Split(f.Package, "/")
			c := batch[slices.IndexFunc(batch, func(c *Case) bool { return c.Name == parts[2] })]
			if parts[1] == bad {
				c.Bad = append(c.Bad, f)
			} else {
				c.Good = append(c.Good, f)
			}
		}
	}
	return cases
}

func read(t testing.TB, dir string) []*Case {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(dir, "*.txtar"))
	require.NoError(t, err)
	require.NotEmpty(t, names, "no archives in %s", dir)
	var cases []*Case
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		require.NoError(t, err)
		kind, _, _ := strings.Cut(string(archive.Comment), ":")
		cases = append(cases, &Case{Name: strings.TrimSuffix(filepath.Base(name), ".txtar"), Kind: kind, Files: archive.Files})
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
