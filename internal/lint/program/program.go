// Package program gives a check its view of the code round the benchmarks: the
// summaries of the package's tests and of production, and what production reaches.
//
// Under the module-wide driver, production is the whole module. Under go vet it
// is the package and the module's packages that it imports directly, and their
// whole exported API counts as reached, because their callers cannot be seen.
package program

import (
	"go/token"
	"sync"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/internal/lint/reach"
	"github.com/perfvet/perfvet/internal/lint/summary"
)

// Production is the production code in view.
type Production struct {
	*summary.Index
	// Reach says what production runs. It is computed on first use.
	Reach func() *reach.Graph
}

// NewProduction returns the production code made up of pkgs. The exported API of
// those for which isPublic holds counts as reached.
func NewProduction(pkgs []*summary.Package, isPublic func(*summary.Package) bool) *Production {
	index := summary.NewIndex(nil, pkgs...)
	return &Production{index, sync.OnceValue(func() *reach.Graph { return reach.New(index, isPublic) })}
}

// A Program is the tests of one package, internal and external, lying over
// production. Its Packages are those of the tests.
type Program struct {
	*summary.Index
	Production *Production
	Path       string // of the package under test

	// Partial says that the package has benchmarks that are not in view, so
	// nothing follows from the absence of one.
	Partial bool
}

// New returns the program for the tests of the package at path.
func New(production *Production, path string, tests ...*summary.Package) *Program {
	return &Program{Index: summary.NewIndex(production.Index, tests...), Production: production, Path: path}
}

// Reach says what production runs.
func (p *Program) Reach() *reach.Graph { return p.Production.Reach() }

// Pos returns the position in pass of a place in f, which may be in a file
// that pass does not hold.
func Pos(pass *analysis.Pass, f *summary.Func, at summary.Pos) token.Pos {
	want := f.Position(at)
	for _, syntax := range pass.Files {
		if file := pass.Fset.File(syntax.FileStart); file.Name() == want.Filename && 0 < want.Line && want.Line <= file.LineCount() {
			return file.LineStart(want.Line) + token.Pos(want.Column-1)
		}
	}
	file := pass.Fset.AddFile(want.Filename, -1, 1)
	file.AddLineColumnInfo(0, want.Filename, want.Line, want.Column)
	return file.Pos(0)
}
