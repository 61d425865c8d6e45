// Package driver runs the checks with the whole module in view.
//
// It compiles nothing. A first pass type-checks each production package from
// source, summarises it and drops its syntax. A second pass checks the tests of
// each wanted package, and runs the analyzers on them over those summaries.
package driver

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/packages"

	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/finding/ignore"
	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/program"
	"github.com/perfvet/perfvet/internal/lint/reach"
	"github.com/perfvet/perfvet/internal/lint/source"
	"github.com/perfvet/perfvet/internal/lint/summary"
)

// A Config says what to analyse.
type Config struct {
	Dir      string   // where to run the go command; "" is the current directory
	Patterns []string // as for go vet; none means "."
	Tags     string   // build tags, separated by commas
	App      bool     // only main packages count as production

	// Analyzers run on the test variants of the packages that Patterns match.
	// They may require [program.Analyzer], but may have no facts of their own.
	// Runs on different packages overlap.
	Analyzers []*analysis.Analyzer
}

// Run returns the sorted findings of the analyzers. Production is every package
// of the main module or workspace, whatever the patterns. It is an error if one
// of those does not load, or if a pattern matches nothing.
func Run(ctx context.Context, c Config) (finding.Run, error) {
	run := finding.Run{Tool: finding.Lint}
	listed, err := list(ctx, c)
	if err != nil {
		return run, err
	}
	isMain := func(p *packages.Package) bool { return p.Name == "main" }
	if c.App && !slices.ContainsFunc(listed.production, isMain) {
		return run, errors.New("-app: there is no main package, so nothing would count as production")
	}
	l := newLoader(listed)
	pkgs, err := l.summarise(ctx, listed.production)
	if err != nil {
		return run, err
	}
	nested, err := nestedModules(listed.production)
	if err != nil {
		return run, err
	}
	outsiders, err := summary.Outsiders(l.importingBack(listed.production))
	if err != nil {
		return run, err
	}
	production := program.NewProduction(slices.Concat(pkgs, nested, outsiders), func(p *summary.Package) bool { return !c.App && reach.Importable(p) })

	found := make([][]finding.Finding, len(listed.targets))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, t := range listed.targets {
		run.Packages = append(run.Packages, finding.Package{Path: t.plain.PkgPath, TestFiles: t.testFiles()})
		group.Go(func() (err error) {
			found[i], err = l.lint(ctx, t, production, c.Analyzers)
			return err
		})
	}
	err = group.Wait()
	run.Findings = finding.Sort(slices.Concat(found...))
	return run, err
}

// nestedModules summarises the modules that lie inside the main ones without
// being loaded. They may use its internal packages.
func nestedModules(production []*packages.Package) ([]*summary.Package, error) {
	var modules []*packages.Module
	loaded := map[string]bool{}
	for _, p := range production {
		if m := p.Module; m != nil && m.Main && !loaded[m.Dir] {
			modules, loaded[m.Dir] = append(modules, m), true
		}
	}
	var all []*summary.Package
	for _, m := range modules {
		nested, err := summary.NestedModules(m.Dir, m.Path, loaded)
		if err != nil {
			return nil, err
		}
		all = append(all, nested...)
	}
	return all, nil
}

// importingBack returns the files of the dependencies that import a package of a main module.
func (l *loader) importingBack(production []*packages.Package) []string {
	var files []string
	for p := range packages.Postorder(production) {
		for _, imported := range p.Imports {
			if !l.production[p] && l.production[imported] && imported.Module != nil && imported.Module.Main {
				files = append(files, p.GoFiles...)
				break
			}
		}
	}
	return files
}

func (t *target) variants() []*packages.Package {
	return slices.DeleteFunc([]*packages.Package{t.internal, t.external}, func(p *packages.Package) bool { return p == nil })
}

func (t *target) testFiles() []string {
	var names []string
	for _, p := range t.variants() {
		names = append(names, p.GoFiles...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, "_test.go") })
}

// summarise is the first pass.
func (l *loader) summarise(ctx context.Context, production []*packages.Package) ([]*summary.Package, error) {
	var group errgroup.Group
	errs := make([]error, len(production))
	for i, p := range production {
		group.Go(func() error {
			_, errs[i] = l.typesOf(ctx, p)
			return errs[i]
		})
	}
	if group.Wait() != nil {
		// A package fails with the error of its import, so most are repeats.
		slices.SortFunc(errs, func(a, b error) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		return nil, errors.Join(slices.Compact(errs)...)
	}
	var pkgs []*summary.Package
	for _, p := range production {
		if s, ok := l.summaries.Load(p); ok {
			pkgs = append(pkgs, s.(*summary.Package))
		}
	}
	return pkgs, nil
}

// lint is the second pass, for one package.
func (l *loader) lint(ctx context.Context, t *target, production *program.Production, analyzers []*analysis.Analyzer) ([]finding.Finding, error) {
	var sources []source.Package // an external test sees the source of the package that it tests
	if plain, ok := l.kept.LoadAndDelete(t.plain); ok {
		sources = append(sources, plain.(source.Package))
	}
	var runs []*runner
	var tests []*summary.Package
	variants := scope{}
	for _, p := range t.variants() {
		u, err := l.variant(ctx, p, variants, true)
		if err != nil {
			return nil, err
		}
		m := model.New(u.Source.Fset, u.Files, u.Info)
		runs = append(runs, &runner{unit: u, sizes: l.sizes, model: m, path: t.plain.PkgPath})
	}
	if !slices.ContainsFunc(runs, func(r *runner) bool { return len(r.model.Benchmarks)+len(r.model.Scenarios) > 0 }) {
		return nil, nil
	}
	for _, r := range runs {
		tests = append(tests, summary.Tests(r.Source, r.model))
	}
	prog := program.New(production, t.plain.PkgPath, tests...)
	var findings []finding.Finding
	for _, r := range runs {
		sources = append(sources, source.Package{Files: r.Files, Info: r.Info})
		r.results = map[*analysis.Analyzer]any{
			model.Analyzer: r.model, program.Analyzer: prog, source.Analyzer: source.New(sources...), ignore.ByDriver: true,
		}
		for _, a := range analyzers {
			if err := r.run(a); err != nil {
				return nil, err
			}
		}
		findings = append(findings, r.findings...)
	}
	return findings, nil
}
