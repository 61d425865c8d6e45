package program

import (
	"bytes"
	"go/ast"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/summary"
)

// Analyzer computes the [*Program] of one package from facts about its imports.
// The module-wide driver does not run it, and supplies a wider result instead.
var Analyzer = &analysis.Analyzer{
	Name:       "benchprogram",
	Doc:        "summarise the functions that benchmarks may call",
	Requires:   []*analysis.Analyzer{model.Analyzer},
	ResultType: reflect.TypeFor[*Program](),
	FactTypes:  []analysis.Fact{new(summaries)},
	Run:        run,
}

// summaries is the fact about a package of the main module.
type summaries struct{ Production, Tests *summary.Package }

func (*summaries) AFact() {}

func (*summaries) String() string { return "summaries" }

func run(pass *analysis.Pass) (any, error) {
	m := pass.ResultOf[model.Analyzer].(*model.Model)
	hasTests := slices.ContainsFunc(pass.Files, func(f *ast.File) bool { return m.InTest(f.Pos()) })
	inMainModule := pass.Module != nil && pass.Module.Path != "" && pass.Module.Version == ""
	path := pass.Pkg.Path()
	if hasTests && strings.HasSuffix(pass.Pkg.Name(), "_test") {
		path = strings.TrimSuffix(path, "_test")
	}
	if !hasTests && !inMainModule {
		return New(NewProduction(nil, nil), path), nil
	}

	var production, tests []*summary.Package
	for _, imp := range pass.Pkg.Imports() {
		var fact summaries
		if pass.ImportPackageFact(imp, &fact) {
			if production = append(production, fact.Production); imp.Path() == path {
				tests = append(tests, fact.Tests)
			}
		}
	}
	mentions, err := summary.Mentions(slices.Concat(pass.IgnoredFiles, pass.OtherFiles))
	if err != nil {
		return nil, err
	}
	src := summary.Source{Fset: pass.Fset, Files: pass.Files, Types: pass.Pkg, Info: pass.TypesInfo, Mentions: mentions}
	own := &summaries{summary.Production(src), summary.Tests(src, m)}
	if inMainModule {
		pass.ExportPackageFact(own)
	}

	everyAPI := func(*summary.Package) bool { return true }
	p := New(NewProduction(append(production, own.Production), everyAPI), path, append(tests, own.Tests)...)
	if len(m.Benchmarks)+len(m.Scenarios) > 0 {
		p.Partial, err = hasUnseenBenchmarks(pass, p)
	}
	return p, err
}

// hasUnseenBenchmarks reports whether the package's directory has benchmarks
// that p lacks, as when the external tests are not in view.
func hasUnseenBenchmarks(pass *analysis.Pass, p *Program) (bool, error) {
	seen, dir := map[string]bool{}, ""
	for _, name := range pass.IgnoredFiles {
		seen[filepath.Base(name)] = true
	}
	for _, t := range p.Packages {
		for _, f := range t.Funcs {
			seen[filepath.Base(f.File)], dir = true, filepath.Dir(f.File)
		}
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return false, err
	}
	for _, entry := range entries {
		if seen[entry.Name()] || !strings.HasSuffix(entry.Name(), "_test.go") {
			continue
		}
		src, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return false, err
		}
		if bytes.Contains(src, []byte("\nfunc Benchmark")) {
			return true, nil
		}
	}
	return false, nil
}
