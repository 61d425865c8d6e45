package suite

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/production"
)

// Analyzer computes the [*Suite] of one package from facts about its imports.
// The module-wide driver does not run it, and supplies a wider result instead.
var Analyzer = &analysis.Analyzer{
	Name:       "benchsuite",
	Doc:        "gather facts about the functions that benchmarks may call",
	ResultType: reflect.TypeFor[*Suite](),
	FactTypes:  []analysis.Fact{new(summaries)},
	Run:        run,
}

// summaries is the fact about a package of the main module.
type summaries struct{ Production, Tests *facts.Package }

func (*summaries) AFact() {}

func (*summaries) String() string { return "summaries" }

func run(pass *analysis.Pass) (any, error) {
	testFile := slices.IndexFunc(pass.Files, func(f *ast.File) bool { return strings.HasSuffix(pass.Fset.File(f.Pos()).Name(), "_test.go") })
	inMainModule := pass.Module != nil && pass.Module.Path != "" && pass.Module.Version == ""
	path, isExternal := pass.Pkg.Path(), testFile >= 0 && strings.HasSuffix(pass.Pkg.Name(), "_test")
	if isExternal {
		path = strings.TrimSuffix(path, "_test")
	}
	if testFile < 0 && !inMainModule {
		return New(production.New(production.Packages{}, production.AllPackages), path), nil
	}

	mentions, err := facts.Mentions(slices.Concat(pass.IgnoredFiles, pass.OtherFiles))
	if err != nil {
		return nil, err
	}
	src := facts.Source{Fset: pass.Fset, Files: pass.Files, Types: pass.Pkg, Info: pass.TypesInfo, Mentions: mentions}
	own := &summaries{facts.Production(src), facts.Tests(src)}
	if inMainModule {
		pass.ExportPackageFact(own)
	}
	pkgs, tests := production.Packages{own.Production}, []*facts.Package{own.Tests}
	for _, imported := range pass.Pkg.Imports() {
		var fact summaries
		if !pass.ImportPackageFact(imported, &fact) {
			continue
		}
		if pkgs = append(pkgs, fact.Production); imported.Path() == path {
			tests = append(tests, fact.Tests)
		}
	}
	if testFile >= 0 && !isExternal {
		external, err := externalTests(pass, filepath.Dir(pass.Fset.File(pass.Files[testFile].Pos()).Name()))
		if err != nil {
			return nil, err
		}
		tests = append(tests, external)
	}
	return New(production.New(pkgs, production.AllPackages), path, tests...), nil
}

// externalTests returns the facts about the _test package in dir. It is no part
// of pass, yet a benchmark there may excuse one here. Only what pass imports can
// be imported, so of a function that uses anything else, only its names are known.
func externalTests(pass *analysis.Pass, dir string) (*facts.Package, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	src := facts.Source{Fset: pass.Fset, Info: facts.NewInfo()}
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		if !strings.HasSuffix(name, "_test.go") || slices.Contains(pass.IgnoredFiles, name) {
			continue
		}
		if builds, _ := build.Default.MatchFile(dir, entry.Name()); !builds {
			continue
		}
		// A file that does not parse is reported when its own package is vetted.
		file, err := parser.ParseFile(pass.Fset, name, nil, parser.SkipObjectResolution)
		if err == nil && file.Name.Name == pass.Pkg.Name()+"_test" {
			src.Files = append(src.Files, file)
		}
	}
	config := types.Config{Importer: importer{pass.Pkg}, Sizes: pass.TypesSizes, Error: func(error) {}}
	src.Types, _ = config.Check(pass.Pkg.Path()+"_test", pass.Fset, src.Files, src.Info)
	return facts.Tests(src), nil
}

// An importer supplies a package and those that it imports.
type importer struct{ *types.Package }

func (p importer) Import(path string) (*types.Package, error) {
	for _, pkg := range append(slices.Clip(p.Imports()), p.Package) {
		if pkg.Path() == path {
			return pkg, nil
		}
	}
	return nil, fmt.Errorf("%s is out of view", path)
}
