package instrument

import (
	"context"
	"fmt"
	"go/ast"
	"io/fs"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/perfvet/perfvet/internal/run/cache"
	"github.com/perfvet/perfvet/internal/run/gocmd"
)

// ProbePath is the import path that a [Probe] has in a build.
const ProbePath = "perfvethooks/probe"

// A Probe is the code that the blocks of a binary report to.
type Probe struct {
	// Source holds the files of a package that imports nothing but runtime,
	// sync and sync/atomic, and that declares
	//
	//	type ID
	//	func Register(key string, base *ID) bool // called once a file, whose counters start at *base
	//	func Tick(block ID, statements int)
	//	func Returned(failure ID, last any) // deferred by a function that has a Failure block
	Source fs.FS
	// Testing is a file to add to package testing.
	Testing []byte
	// Prologues holds, by Func.Name, statements to run on entry to functions of
	// package testing.
	Prologues map[string]string
}

// List describes the test binaries of the packages that patterns match in dir,
// as built by the go command on PATH with the given build flags. Packages with
// no test files are left out.
func List(ctx context.Context, dir string, flags, patterns []string) ([]*Test, error) {
	// A probe finds a block from the path in a stack frame, and is not race free.
	tool, err := gocmd.Find(ctx, gocmd.Config{Dir: dir, Flags: append(slices.Clip(flags), "-trimpath=false", "-race=false")})
	if err != nil {
		return nil, err
	}
	return list(ctx, tool, patterns...)
}

// A Probed is a test binary that reports each block it enters to a probe.
type Probed struct {
	Path  string
	Files []*File // in order of Base
	Count int     // of counters

	byPath map[string]*File // by the path that stack frames give
}

// Block returns the block with the given counter, and its file.
func (p *Probed) Block(id int) (*File, *Block) {
	f := p.Files[sort.Search(len(p.Files), func(i int) bool { return p.Files[i].Base > id })-1]
	return f, &f.Blocks[id-f.Base]
}

// File returns the file that a stack frame of the binary names, or nil if it
// has no counters.
func (p *Probed) File(path string) *File { return p.byPath[filepath.FromSlash(path)] }

// Release says that the binary is no longer needed, so that it can be trimmed
// from the cache as soon as there is no room for it.
func (p *Probed) Release() { cache.Release(filepath.Dir(p.Path)) }

// CountBlocks builds t with a counter in every block of every package, save
// for the few on which the runtime, the probe or package testing rests.
func (t *Test) CountBlocks(ctx context.Context, probe Probe) (*Probed, error) {
	if t.Err != nil {
		return nil, t.Err
	}
	files, err := t.install(probe)
	if err != nil {
		return nil, err
	}
	b := &Probed{byPath: map[string]*File{}}
	for _, importPath := range t.paths() {
		p := t.linked[importPath]
		if t.inRuntime(p) || t.inSync(p) {
			continue
		}
		for _, path := range p.sources() {
			if p.Standard && unprobed(importPath) && !strings.HasSuffix(path, "_test.go") {
				continue
			}
			split, err := t.splits.get(t.tool, p, path)
			if err != nil && t.underTest(p) {
				return nil, err
			}
			if err != nil || len(split.Blocks) == 0 {
				continue // a dependency may use syntax that only a newer compiler knows
			}
			f := split.File
			f.Base, f.Own = b.Count, t.underTest(p) || p.Module != nil && p.Module.Main
			b.Count += len(f.Blocks)
			b.Files = append(b.Files, &f)
			files[path] = split.text
		}
	}
	var mirrors gocmd.Mirrors
	if b.Path, mirrors, err = t.build(ctx, files); err != nil {
		return nil, err
	}
	for _, f := range b.Files {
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

// install returns the overlay that adds probe to GOROOT and to package testing.
func (t *Test) install(probe Probe) (gocmd.Overlay, error) {
	testing := t.linked["testing"]
	files := gocmd.Overlay{filepath.Join(testing.Dir, "perfvet.go"): probe.Testing}
	names, err := fs.Glob(probe.Source, "*.go")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if files[filepath.Join(t.tool.GOROOT, "src", ProbePath, name)], err = fs.ReadFile(probe.Source, name); err != nil {
			return nil, err
		}
	}
	d, err := t.declsOf(testing)
	if err != nil {
		return nil, err
	}
	edits := map[*source][]insertion{}
	for name, text := range probe.Prologues {
		fn := d.byName[strings.TrimPrefix(Dotted(name), "testing.")]
		if fn == nil {
			return nil, fmt.Errorf("%s has no %s", t.tool.GOVERSION, name)
		}
		edits[fn.src] = append(edits[fn.src], insertion{fn.syntax.Body.Lbrace + 1, text + ";"})
	}
	for src, edits := range edits {
		files[src.path] = src.edited(edits)
	}
	return files, nil
}

// splits remembers the files that have been split into blocks, most of which
// every test binary links.
type splits struct{ files sync.Map }

type splitFile struct {
	File
	text []byte
}

func (s *splits) get(tool *gocmd.Go, p *pkg, path string) (*splitFile, error) {
	get, _ := s.files.LoadOrStore(path, sync.OnceValues(func() (*splitFile, error) {
		src, err := parse(tool, p, path)
		if err != nil {
			return nil, err
		}
		blocks, edits := src.split()
		test := src.isTest() || slices.ContainsFunc(src.syntax.Imports, func(spec *ast.ImportSpec) bool {
			return spec.Path.Value == `"testing"`
		})
		file := File{Path: path, Package: p.ImportPath, Std: p.Standard, Test: test, Key: src.key(), Blocks: blocks}
		return &splitFile{file, src.rewrite(ProbePath, edits)}, nil
	}))
	return get.(func() (*splitFile, error))()
}
