package instrument

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/perfvet/perfvet/internal/run/gocmd"
)

// A pkg is a package as "go list" describes it.
type pkg struct {
	ImportPath    string // in a Test, without the " [p.test]" of a recompiled package
	Name, Dir     string
	Standard      bool
	DepOnly       bool
	ForTest       string
	Module        *gocmd.Module
	ImportMap     map[string]string
	Imports, Deps []string
	Error         *struct{ Pos, Err string }

	GoFiles, CgoFiles, CFiles, HFiles, SFiles, EmbedFiles []string
}

const listFields = "ImportPath,Name,Dir,Standard,DepOnly,ForTest,Module,ImportMap,Imports,Deps,Error," +
	"GoFiles,CgoFiles,CFiles,HFiles,SFiles,EmbedFiles"

// sources returns the paths of the Go files that p is compiled from.
func (p *pkg) sources() []string {
	files := slices.Concat(p.GoFiles, p.CgoFiles)
	for i, f := range files {
		files[i] = filepath.Join(p.Dir, f)
	}
	return files
}

// imports reports whether p depends on q, however indirectly.
func (p *pkg) imports(q *pkg) bool {
	return slices.ContainsFunc(p.Deps, func(id string) bool { return plainPath(id) == q.ImportPath })
}

func (p *pkg) err() error {
	switch {
	case p.Error == nil:
		return nil
	case p.Error.Pos != "":
		return fmt.Errorf("%s: %s", p.Error.Pos, p.Error.Err)
	}
	return errors.New(p.Error.Err)
}

// A Test describes the test binary of one package.
type Test struct {
	Package string // import path of the package under test
	Dir     string // its folder
	Err     error  // why it cannot be built, if that is already known

	tool   *gocmd.Go
	splits *splits         // shared by the tests of one listing
	name   string          // the name in its package clause
	linked map[string]*pkg // by import path; the package under test includes its test files

	mu    sync.Mutex
	decls map[*pkg]*decls // parsed on demand
}

// list describes the test binaries of the packages that patterns match.
// Packages without test files are left out, unless they are in error.
func list(ctx context.Context, tool *gocmd.Go, patterns ...string) ([]*Test, error) {
	listed, err := gocmd.List[pkg](ctx, tool, []string{"-test", "-deps", "-pgo=off", "-json=" + listFields}, patterns)
	if err != nil {
		return nil, err
	}
	all, shared := map[string]*pkg{}, new(splits)
	var roots []*pkg
	for _, p := range listed {
		all[p.ImportPath] = p
		p.ImportPath = plainPath(p.ImportPath)
		if !p.DepOnly && p.ForTest == "" {
			roots = append(roots, p)
		}
	}
	if len(roots) == 0 {
		return nil, fmt.Errorf("no packages match %s", strings.Join(patterns, " "))
	}

	var tests []*Test
	for _, p := range roots {
		main := all[p.ImportPath+".test"]
		if main == nil && (p.Error == nil || strings.HasSuffix(p.ImportPath, ".test")) {
			continue
		}
		test := &Test{Package: p.ImportPath, Dir: p.Dir, Err: p.err(), tool: tool, splits: shared, name: p.Name,
			linked: map[string]*pkg{p.ImportPath: p}, decls: map[*pkg]*decls{}}
		if main != nil {
			test.link(main, all)
		}
		tests = append(tests, test)
	}
	slices.SortFunc(tests, func(a, b *Test) int { return strings.Compare(a.Package, b.Package) })
	return tests, nil
}

// link records the packages that main, the generated main package, depends on.
func (t *Test) link(main *pkg, all map[string]*pkg) {
	if t.Err == nil {
		t.Err = main.err()
	}
	for _, id := range main.Deps {
		p := all[id]
		if p == nil {
			continue
		}
		if old := t.linked[p.ImportPath]; old == nil || old.ForTest == "" {
			t.linked[p.ImportPath] = p
		}
		if t.Err == nil {
			t.Err = p.err()
		}
	}
}

// plainPath drops the suffix that marks a package recompiled for a test.
func plainPath(id string) string {
	path, _, _ := strings.Cut(id, " [")
	return path
}

// paths returns the sorted import paths of the linked packages.
func (t *Test) paths() []string { return slices.Sorted(maps.Keys(t.linked)) }

// underTest reports whether p is the package under test or its external tests.
func (t *Test) underTest(p *pkg) bool {
	return p.ImportPath == t.Package || p.ImportPath == t.Package+"_test"
}

// inRuntime reports whether p is part of the runtime, which may not call out
// to a counter, or is a package that the counters are themselves made of.
func (t *Test) inRuntime(p *pkg) bool {
	switch path := p.ImportPath; path {
	case "runtime", "runtime/cgo", "runtime/msan", "runtime/asan", "sync/atomic", "unsafe":
		return true
	default:
		return strings.HasPrefix(path, "internal/runtime/") || strings.HasPrefix(path, "runtime/race") ||
			t.linked["runtime"].imports(p)
	}
}
