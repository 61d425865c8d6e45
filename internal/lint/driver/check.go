package driver

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
	"golang.org/x/tools/go/packages"

	"github.com/perfvet/perfvet/internal/lint/source"
	"github.com/perfvet/perfvet/internal/lint/summary"
)

// A loader type-checks packages from source. It summarises production packages
// as it goes, and keeps only their types and summaries. Of any other package it
// checks only the declarations.
type loader struct {
	fset       *token.FileSet
	sizes      types.Sizes
	cpu        *semaphore.Weighted
	production map[*packages.Package]bool

	types     sync.Map // *packages.Package to func() (*types.Package, error)
	summaries sync.Map // *packages.Package to *summary.Package

	// A package whose tests are all external has no test variant, so its own
	// syntax is kept until its benchmarks have been read.
	keep map[*packages.Package]bool
	kept sync.Map // *packages.Package to source.Package
}

// A unit is a package with its syntax and full type information.
type unit struct {
	*packages.Package
	summary.Source
}

func newLoader(listed *listing) *loader {
	l := &loader{
		fset:       token.NewFileSet(),
		sizes:      listed.sizes,
		cpu:        semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0))),
		production: map[*packages.Package]bool{},
		keep:       map[*packages.Package]bool{},
	}
	for _, p := range listed.production {
		l.production[p] = true
	}
	for _, t := range listed.targets {
		l.keep[t.plain] = t.internal == nil && slices.ContainsFunc(t.testFiles(), mayHoldBenchmark)
	}
	return l
}

func mayHoldBenchmark(file string) bool {
	text, err := os.ReadFile(file)
	return err == nil && bytes.Contains(text, []byte("Benchmark")) // the parser reports an error
}

// A scope holds the test variants of one package's imports, and is dropped with it.
type scope map[*packages.Package]*types.Package

// typesOf returns the types of a package that is not a test variant.
func (l *loader) typesOf(ctx context.Context, p *packages.Package) (*types.Package, error) {
	if p.PkgPath == "unsafe" {
		return types.Unsafe, nil
	}
	load, _ := l.types.LoadOrStore(p, sync.OnceValues(func() (*types.Package, error) {
		var pkg *types.Package
		err := l.withImports(ctx, p, nil, func(imports scope) error {
			u, err := l.check(p, imports, l.production[p])
			if err == nil && l.production[p] {
				l.summaries.Store(p, summary.Production(u.Source))
			}
			if err == nil && l.keep[p] {
				markUntyped(u)
				l.kept.Store(p, source.Package{Files: u.Files, Info: u.Info})
			}
			pkg = u.Source.Types
			return err
		})
		return pkg, err
	}))
	return load.(func() (*types.Package, error))()
}

// withImports loads the imports of p, then calls work with a CPU to itself.
func (l *loader) withImports(ctx context.Context, p *packages.Package, variants scope, work func(imports scope) error) error {
	if err := loadErrors(p); err != nil {
		return err
	}
	var deps []*packages.Package
	for _, path := range slices.Sorted(maps.Keys(p.Imports)) {
		deps = append(deps, p.Imports[path])
	}
	var group errgroup.Group
	loaded := make([]*types.Package, len(deps))
	for i, dep := range deps {
		if dep.ForTest == "" {
			group.Go(func() (err error) {
				loaded[i], err = l.typesOf(ctx, dep)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	imports := scope{}
	for i, dep := range deps {
		if dep.ForTest != "" && variants[dep] == nil {
			if _, err := l.variant(ctx, dep, variants, false); err != nil {
				return err
			}
		}
		imports[dep] = cmp.Or(loaded[i], variants[dep])
	}
	if err := l.cpu.Acquire(ctx, 1); err != nil {
		return err
	}
	defer l.cpu.Release(1)
	return work(imports)
}

// variant checks a package that is built for a test, and adds it to variants.
func (l *loader) variant(ctx context.Context, p *packages.Package, variants scope, bodies bool) (u unit, err error) {
	err = l.withImports(ctx, p, variants, func(imports scope) error {
		u, err = l.check(p, imports, bodies)
		if variants[p] = u.Source.Types; err == nil && bodies {
			markUntyped(u)
		}
		return err
	})
	return u, err
}

func (l *loader) check(p *packages.Package, imports scope, bodies bool) (unit, error) {
	u := unit{p, summary.Source{Fset: l.fset, Standard: p.Module == nil && p.PkgPath != filesPackage}}
	mode := parser.SkipObjectResolution
	if bodies {
		mode |= parser.ParseComments
		u.Info = newInfo()
	}
	var errs []error
	usesCgo := false
	for _, name := range p.GoFiles {
		file, err := parser.ParseFile(l.fset, name, nil, mode)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		u.Files = append(u.Files, file)
		usesCgo = usesCgo || slices.ContainsFunc(file.Imports, func(s *ast.ImportSpec) bool { return s.Path.Value == `"C"` })
	}
	if len(errs) > 0 {
		return u, packageError(p, errs)
	}
	cfg := &types.Config{
		IgnoreFuncBodies: !bodies,
		FakeImportC:      true,
		Sizes:            l.sizes,
		Error:            func(err error) { errs = append(errs, err) },
		Importer: importer(func(path string) (*types.Package, error) {
			if pkg := imports[p.Imports[path]]; pkg != nil {
				return pkg, nil
			}
			return nil, errors.New("the go command did not list it")
		}),
	}
	if p.Module != nil && p.Module.GoVersion != "" {
		cfg.GoVersion = "go" + p.Module.GoVersion
	}
	u.Source.Types, _ = cfg.Check(p.PkgPath, l.fset, u.Files, u.Info) // errs has every error
	if usesCgo {
		errs = nil // without cgo's output, sound code has errors too
	}
	if len(errs) > 0 || !bodies {
		return u, packageError(p, errs)
	}
	var err error
	if u.Mentions, err = summary.Mentions(slices.Concat(p.IgnoredFiles, p.OtherFiles)); err != nil {
		return u, fmt.Errorf("cannot load %s: %w", p.PkgPath, err)
	}
	return u, nil
}

// markUntyped gives the invalid type to the expressions that depend on C, which
// the type checker leaves with none. The checks take every expression to have one.
func markUntyped(u unit) {
	for _, file := range u.Files {
		for n := range ast.Preorder(file) {
			switch e := n.(type) {
			case *ast.KeyValueExpr:
			case *ast.Ident:
				if _, defined := u.Info.Defs[e]; !defined && e.Name != "_" && u.Info.TypeOf(e) == nil {
					u.Info.Types[e] = types.TypeAndValue{Type: types.Typ[types.Invalid]}
				}
			case ast.Expr:
				if u.Info.TypeOf(e) == nil {
					u.Info.Types[e] = types.TypeAndValue{Type: types.Typ[types.Invalid]}
				}
			}
		}
	}
}

func newInfo() *types.Info {
	return &types.Info{
		Types:        map[ast.Expr]types.TypeAndValue{},
		Instances:    map[*ast.Ident]types.Instance{},
		Defs:         map[*ast.Ident]types.Object{},
		Uses:         map[*ast.Ident]types.Object{},
		Implicits:    map[ast.Node]types.Object{},
		Selections:   map[*ast.SelectorExpr]*types.Selection{},
		Scopes:       map[ast.Node]*types.Scope{},
		FileVersions: map[*ast.File]string{},
	}
}

type importer func(path string) (*types.Package, error)

func (f importer) Import(path string) (*types.Package, error) { return f(path) }
