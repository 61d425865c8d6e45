package load

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"go/version"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/perfvet/perfvet/internal/lint/facts"
)

// A Unit is a package with its syntax and full type information.
type Unit struct {
	*Package
	Fset   *token.FileSet
	Syntax []*ast.File
	Types  *types.Package
	Info   *types.Info
}

// A scope holds the packages that are built for one target's tests, and is dropped with it.
type scope map[*Package]*types.Package

// Check type-checks a package that is not built for a test.
func (g *Graph) Check(ctx context.Context, p *Package) (*Unit, error) {
	return g.check(ctx, p, nil, true)
}

// CheckTests type-checks the variants of a target.
func (g *Graph) CheckTests(ctx context.Context, t *Target) ([]*Unit, error) {
	var units []*Unit
	variants := scope{}
	for _, p := range t.Variants {
		u, err := g.check(ctx, p, variants, true)
		if err != nil {
			return nil, err
		}
		units, variants[p] = append(units, u), u.Types
	}
	return units, nil
}

// declarations returns the types of an imported package.
func (g *Graph) declarations(ctx context.Context, p *Package, variants scope) (*types.Package, error) {
	switch {
	case p.Path == "unsafe":
		return types.Unsafe, nil
	case variants[p] != nil:
		return variants[p], nil
	case p.ForTest != "":
		u, err := g.check(ctx, p, variants, false)
		if err != nil {
			return nil, err
		}
		variants[p] = u.Types
		return u.Types, nil
	}
	p.types.once.Do(func() {
		var u *Unit
		if u, p.types.err = g.check(ctx, p, nil, false); p.types.err == nil {
			p.types.pkg = u.Types
		}
	})
	return p.types.pkg, p.types.err
}

// imports returns the types of what p imports, by the paths in its source.
func (g *Graph) imports(ctx context.Context, p *Package, variants scope) (map[string]*types.Package, error) {
	// The shared ones can be checked side by side. The loop below reports their errors.
	var shared sync.WaitGroup
	for _, imported := range p.Imports {
		if imported.ForTest == "" {
			shared.Go(func() { _, _ = g.declarations(ctx, imported, nil) })
		}
	}
	shared.Wait()
	imports := map[string]*types.Package{}
	for _, path := range slices.Sorted(maps.Keys(p.Imports)) {
		pkg, err := g.declarations(ctx, p.Imports[path], variants)
		if err != nil {
			return nil, err
		}
		imports[path] = pkg
	}
	return imports, nil
}

// check type-checks p, with the bodies of its functions or without.
func (g *Graph) check(ctx context.Context, p *Package, variants scope, bodies bool) (*Unit, error) {
	if p.Err != nil {
		return nil, p.Err
	}
	imports, err := g.imports(ctx, p, variants)
	if err != nil {
		return nil, err
	}
	if err := g.cpu.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer g.cpu.Release(1)

	u := &Unit{Package: p, Fset: g.Fset}
	mode := parser.SkipObjectResolution
	if bodies {
		mode |= parser.ParseComments
		u.Info = facts.NewInfo()
	}
	var errs []error
	for _, name := range p.GoFiles {
		file, err := g.parse(name, mode)
		if err != nil {
			errs = append(errs, err)
		}
		u.Syntax = append(u.Syntax, file)
	}
	if len(errs) > 0 {
		return nil, g.explain(p, errs)
	}
	config := &types.Config{
		IgnoreFuncBodies: !bodies,
		FakeImportC:      true,
		GoVersion:        p.goVersion(),
		Sizes:            g.Sizes,
		Error:            func(err error) { errs = append(errs, err) },
		Importer: importer(func(path string) (*types.Package, error) {
			if imports[path] == nil {
				return nil, errors.New("import cycle not allowed") // the graph lacks no other import
			}
			return imports[path], nil
		}),
	}
	u.Types, _ = config.Check(p.Path, g.Fset, u.Syntax, u.Info) // errs has every error
	if faults := slices.DeleteFunc(slices.Clone(errs), p.owesToC); len(faults) > 0 {
		return nil, g.explain(p, faults)
	}
	if bodies {
		markUntyped(u, errs)
	}
	return u, nil
}

func (g *Graph) parse(name string, mode parser.Mode) (*ast.File, error) {
	text, err := g.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return parser.ParseFile(g.Fset, name, text, mode)
}

func (p *Package) goVersion() string {
	if p.Module == nil || p.Module.GoVersion == "" {
		return ""
	}
	return "go" + p.Module.GoVersion
}

// explain returns the errors in p's source as one. perfvet reads Go with the
// parser and type checker of the release that built it, so newer code that the
// go command accepts is perfvet's fault, and the error says how to mend that.
func (g *Graph) explain(p *Package, errs []error) error {
	built, written := language(runtime.Version()), p.goVersion()
	if p.Standard {
		written = g.Go.GOVERSION
	}
	if needed := language(written); built != "" && version.Compare(needed, built) > 0 {
		return fmt.Errorf("this perfvet was built with %s, and cannot read code for %s: "+
			"rebuild it with that release, as in GOTOOLCHAIN=%s go install ./cmd/perfvet", built, needed, g.Go.GOVERSION)
	}
	return p.failure(errs...)
}

// language returns "go1.26" for "go1.26.8 X:someexperiment", and "" for a development build.
func language(release string) string {
	release, _, _ = strings.Cut(release, " ")
	return version.Lang(release)
}

type importer func(path string) (*types.Package, error)

func (f importer) Import(path string) (*types.Package, error) { return f(path) }
