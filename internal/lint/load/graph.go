// Package load lists packages and type-checks them from source, on demand.
//
// It compiles nothing and runs no cgo. Of a package that is only imported it
// checks and keeps just the declarations, so that a large module fits in memory.
package load

import (
	"context"
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/perfvet/perfvet/internal/run/gocmd"
)

// A Graph holds the packages that patterns match, and the production code round them.
type Graph struct {
	Go      *gocmd.Go
	Fset    *token.FileSet
	Sizes   types.Sizes
	Targets []*Target

	// Production holds the targets and the packages of their Modules, or of the
	// standard library if a target is in it.
	Production []*Package
	// Modules holds the main modules, and any that holds one of them in its
	// folder and is required from there, as a library is by its perf module.
	Modules []*gocmd.Module

	packages map[string]*Package // by ID
	cpu      *semaphore.Weighted
	digests  sync.Map // file name to func() digest
	edited   atomic.Bool
}

// A Target is a package that the patterns match.
type Target struct {
	*Package
	// Variants holds the package with its test files, if it has any, and then
	// its external test package, if it has one.
	Variants []*Package
}

// TestFiles returns the target's test files, external ones included.
func (t *Target) TestFiles() []string {
	var names []string
	for _, p := range t.Variants {
		names = append(names, p.GoFiles...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, "_test.go") })
}

// List returns the graph for the patterns, as go vet takes them. It is an error
// if one names no package. A package that is there but cannot be read has an Err.
func List(ctx context.Context, tool *gocmd.Go, patterns []string) (*Graph, error) {
	g := &Graph{
		Go:       tool,
		Fset:     token.NewFileSet(),
		Sizes:    types.SizesFor("gc", tool.GOARCH),
		packages: map[string]*Package{},
		cpu:      semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0))),
	}
	if len(patterns) == 0 {
		patterns = []string{"."}
	}
	matched, err := g.list(ctx, tool, []string{"-test"}, patterns...)
	if err != nil {
		return nil, err
	}
	if err := checkPatterns(ctx, tool, patterns, matched); err != nil {
		return nil, err
	}
	g.addTargets(matched)
	if err := g.addProduction(ctx); err != nil {
		return nil, err
	}
	for _, id := range slices.Sorted(maps.Keys(g.packages)) {
		g.link(g.packages[id], map[*Package]bool{})
	}
	return g, nil
}

// list adds the packages that patterns match, with all that they import, and returns the former.
func (g *Graph) list(ctx context.Context, tool *gocmd.Go, flags []string, patterns ...string) ([]*Package, error) {
	listed, err := gocmd.List[listing](ctx, tool, append(flags, "-deps", "-pgo=off", "-json="+listFields), patterns)
	if err != nil {
		return nil, err
	}
	var matched []*Package
	for _, l := range listed {
		if l.Name == "main" && strings.HasSuffix(l.ImportPath, ".test") && len(l.Match) == 0 {
			continue // the main package that go test generates
		}
		if g.packages[l.ImportPath] == nil {
			g.packages[l.ImportPath] = g.newPackage(l)
		}
		if !l.DepOnly {
			matched = append(matched, g.packages[l.ImportPath])
		}
	}
	return matched, nil
}

// checkPatterns returns an error for a pattern that names nothing to lint.
func checkPatterns(ctx context.Context, tool *gocmd.Go, patterns []string, matched []*Package) error {
	used := map[string]bool{}
	for _, p := range matched {
		if p.Err != nil && p.ForTest == "" && len(p.GoFiles)+len(p.listed.TestGoFiles)+len(p.listed.XTestGoFiles) == 0 {
			return p.Err
		}
		for _, pattern := range p.listed.Match {
			used[pattern] = true
		}
	}
	// The go command only warns of a pattern that matches nothing, and it respells the others.
	for _, pattern := range patterns {
		if used[pattern] || strings.HasSuffix(pattern, ".go") {
			continue
		}
		alone, err := gocmd.List[struct{}](ctx, tool, []string{"-find", "-json=ImportPath"}, []string{pattern})
		if err != nil {
			return err
		}
		if len(alone) == 0 {
			return fmt.Errorf("pattern %s matches no packages", pattern)
		}
	}
	return nil
}

func (g *Graph) addTargets(matched []*Package) {
	for _, p := range matched {
		if p.ForTest != "" {
			continue
		}
		t := &Target{Package: p}
		for _, path := range []string{p.Path, p.Path + "_test"} {
			if variant := g.packages[path+" ["+p.Path+".test]"]; variant != nil {
				t.Variants = append(t.Variants, variant)
			}
		}
		g.Targets = append(g.Targets, t)
	}
}

func (g *Graph) addProduction(ctx context.Context) error {
	production := map[*Package]bool{}
	scopes := map[[2]string]bool{} // a folder, and the pattern to list there
	for _, t := range g.Targets {
		production[t.Package] = true
		switch {
		case t.Standard:
			scopes[[2]string{g.Go.Dir, "std"}] = true
		case t.Module != nil && t.Module.Main:
			scopes[[2]string{g.Go.Dir, "work"}] = true
			for _, parent := range g.parents(t.Module) {
				scopes[[2]string{parent.Dir, "work"}] = true
			}
		}
	}
	for _, scope := range slices.SortedFunc(maps.Keys(scopes), func(a, b [2]string) int { return slices.Compare(b[:], a[:]) }) {
		matched, err := g.list(ctx, g.Go.At(scope[0]), nil, scope[1])
		if err != nil {
			return err
		}
		for _, p := range matched {
			if p.Module != nil && p.Module.Dir == "" {
				continue // the pattern work also matches vendored packages
			}
			production[p] = true
			if p.Module != nil && !slices.ContainsFunc(g.Modules, func(m *gocmd.Module) bool { return m.Dir == p.Module.Dir }) {
				g.Modules = append(g.Modules, p.Module)
			}
		}
	}
	g.Production = slices.SortedFunc(maps.Keys(production), func(p, q *Package) int { return strings.Compare(p.Path, q.Path) })
	return nil
}

// parents returns the imported modules whose folders hold that of the main module m.
func (g *Graph) parents(m *gocmd.Module) []*gocmd.Module {
	var parents []*gocmd.Module
	for _, p := range g.packages {
		if p.Module != nil && !p.Module.Main && p.Module.Dir != "" && strings.HasPrefix(m.Dir, p.Module.Dir+string(filepath.Separator)) {
			parents = append(parents, p.Module)
		}
	}
	return parents
}

// link fills in the imports of p. active holds the packages on the way to it.
func (g *Graph) link(p *Package, active map[*Package]bool) {
	if p.Imports != nil {
		return
	}
	p.Imports, active[p] = map[string]*Package{}, true
	defer delete(active, p)
	written := map[string]string{} // the path in the source, by ID
	for path, id := range p.listed.ImportMap {
		written[id] = path
	}
	for _, id := range p.listed.Imports {
		imported := g.packages[id]
		// The go command has given one package of a cycle an error, which the rest inherit.
		if imported == nil || active[imported] {
			continue
		}
		g.link(imported, active)
		if path, ok := written[id]; ok {
			id = path
		}
		p.Imports[id] = imported
	}
}

// All returns every listed package that is not built for a test.
func (g *Graph) All() []*Package {
	return slices.DeleteFunc(slices.Collect(maps.Values(g.packages)), func(p *Package) bool { return p.ForTest != "" })
}
