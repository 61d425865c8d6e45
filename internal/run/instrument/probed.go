package instrument

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/run/block"
	"github.com/perfvet/perfvet/internal/run/cache"
	"github.com/perfvet/perfvet/internal/run/gocmd"
	"github.com/perfvet/perfvet/internal/run/hook"
)

// ProbePath is the import path of the package that a [Probed] binary reports
// to. It may import nothing that sync does not, and declares the functions of
// [block.Counting] and
//
//	type ID
//	func Register(key string, base *ID) bool // called once a file, whose counters start at *base
const ProbePath = "perfvethooks/probe"

// List describes the test binaries of the packages that patterns match, as the
// go command of c builds them. Packages with no test files are left out.
func List(ctx context.Context, c gocmd.Config, patterns []string) ([]*Test, error) {
	// A probe finds a block from the path in a stack frame, and is not race free.
	c.Flags = append(slices.Clip(c.Flags), "-trimpath=false", "-race=false")
	tool, err := gocmd.Find(ctx, c)
	if err != nil {
		return nil, err
	}
	tests, err := list(ctx, tool, patterns...)
	for _, t := range tests {
		t.splits.named.Store(t.Package, true)
	}
	return tests, err
}

// A Probed is a test binary that reports each block it enters to a probe.
type Probed struct {
	Path   string
	Env    []string       // to run it with
	Blocks []*block.Block // by counter
	Bases  map[string]int // the first counter of each file, by the key that it registers

	byPath map[string]*block.File // by the path that stack frames give
}

// File returns the file that a stack frame of the binary names, or nil if it
// has no counters.
func (p *Probed) File(path string) *block.File { return p.byPath[filepath.FromSlash(path)] }

// Release says that the binary is no longer needed, so that it can be trimmed
// from the cache as soon as there is no room for it.
func (p *Probed) Release() { cache.Release(filepath.Dir(p.Path)) }

// CountBlocks builds t with a counter in every block of every package, save
// for the few on which the runtime, the probe or package testing rests. The
// hook must add the package at [ProbePath]. With ownOnly, other modules and the
// standard library have no counters, and so need not be compiled again.
func (t *Test) CountBlocks(ctx context.Context, probe hook.Hook, ownOnly bool) (*Probed, error) {
	if t.Err != nil {
		return nil, t.Err
	}
	overlay, err := probe.Overlay(t.tool)
	if err != nil {
		return nil, err
	}
	b := &Probed{Env: []string{t.tool.TestPath()}, Bases: map[string]int{}, byPath: map[string]*block.File{}}
	var files []*block.File
	for _, importPath := range t.paths() {
		p := t.linked[importPath]
		if t.inRuntime(p) || t.inSync(p) || ownOnly && !t.splits.isOwn(p) {
			continue
		}
		for _, path := range p.sources() {
			if p.Standard && unprobed(importPath) && !strings.HasSuffix(path, "_test.go") {
				continue
			}
			split, err := t.splits.get(t.tool, p, path)
			if err != nil {
				return nil, fmt.Errorf("%w\nif go build accepts that, build perfvet with %s", err, t.tool.GOVERSION)
			}
			if len(split.Blocks) > 0 {
				b.Bases[split.key] = len(b.Blocks)
				b.Blocks, files = append(b.Blocks, split.Blocks...), append(files, split.File)
				overlay[path] = split.counted
			}
		}
	}
	var mirrors gocmd.Mirrors
	if b.Path, mirrors, err = t.build(ctx, overlay); err != nil {
		return nil, err
	}
	for _, f := range files {
		b.byPath[mirrors.Path(f.Path)] = f
	}
	return b, nil
}

// inSync reports whether p is sync or a package that it imports.
func (t *Test) inSync(p *pkg) bool {
	return p.ImportPath == "sync" || t.linked["sync"].imports(p)
}

// unprobed reports whether a standard package runs where a probe must not: on
// the scheduler's stack, after a fork, or as the harness itself.
func unprobed(path string) bool {
	return path == "time" || path == "syscall" || path == "testing" || strings.HasPrefix(path, "internal/syscall/")
}

// TestFiles returns the _test.go files of t, those of the package itself first.
func (t *Test) TestFiles() (files []*block.File, err error) {
	for _, p := range []*pkg{t.linked[t.Package], t.linked[t.Package+"_test"]} {
		if p == nil {
			continue
		}
		for _, path := range p.sources() {
			if strings.HasSuffix(path, "_test.go") {
				split, err := t.splits.get(t.tool, p, path)
				if err != nil {
					return nil, err
				}
				files = append(files, split.File)
			}
		}
	}
	return files, nil
}

// A Package is a package of a main module, without its tests.
type Package struct {
	Path, Name, Dir string

	test *Test
	pkg  *pkg
}

// Module lists the packages of the main module or workspace that t is built in.
func (t *Test) Module(ctx context.Context) ([]*Package, error) {
	listed, err := gocmd.List[pkg](ctx, t.tool, []string{"-find", "-json=ImportPath,Name,Dir,Standard,Module,GoFiles,CgoFiles"}, []string{"work"})
	pkgs := make([]*Package, len(listed))
	for i, p := range listed {
		pkgs[i] = &Package{p.ImportPath, p.Name, p.Dir, t, p}
	}
	return pkgs, err
}

// Files returns p's source. Its blocks are those of any binary from the same [List].
func (p *Package) Files() ([]*block.File, error) {
	var files []*block.File
	for _, path := range p.pkg.sources() {
		split, err := p.test.splits.get(p.test.tool, p.pkg, path)
		if err != nil {
			return nil, err
		}
		files = append(files, split.File)
	}
	return files, nil
}
