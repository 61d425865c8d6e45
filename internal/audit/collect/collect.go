// Package collect runs benchmarks under counters, and returns what their setup,
// their first iteration and their later ones ran. It judges nothing, and needs
// no type checking.
//
// Package instrument builds each test binary with a counter in every block, and
// package probe records one top-level benchmark in each process.
package collect

import (
	"context"
	"go/ast"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/sync/semaphore"

	"github.com/perfvet/perfvet/internal/audit/probe"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/run/block"
	"github.com/perfvet/perfvet/internal/run/gocmd"
	"github.com/perfvet/perfvet/internal/run/instrument"
)

// A Config says which packages to look at, and how to run them.
type Config struct {
	Go       gocmd.Config
	Patterns []string      // as for go test; none means "."
	Env      []string      // added to the environment of the benchmarks
	Timeout  time.Duration // for one benchmark or sub-benchmark; 0 means none
	Parallel int           // processes at once; 0 means 1
}

// A Package is a package that has test files, or that is in error.
type Package struct {
	Path       string
	TestFiles  []string     // absolute
	Benchmarks []*Benchmark // in the order that go test runs them
	Err        error        // why its benchmarks cannot be listed or built, if that is known

	// OwnOnly, if set before Build, leaves libraries without counters. The build
	// is then much quicker, and their work shows only by what it allocates.
	OwnOnly bool

	test   *instrument.Test
	shared *shared
}

// shared is what the packages of one listing have in common.
type shared struct {
	Config
	processes *semaphore.Weighted
	// Builds take turns. The go command is parallel itself, and the first build
	// compiles much that the others need.
	building sync.Mutex
}

// A Benchmark is a top-level benchmark.
type Benchmark struct {
	Name     string
	Position finding.Position // of its name
	File     *block.File
	// Namesakes is 1 for a benchmark of the external test package that has the
	// name of one in the package itself, and otherwise 0.
	Namesakes int
}

// List finds the benchmarks of the packages that c names, in order of import
// path. It runs none of their code.
func List(ctx context.Context, c Config) ([]*Package, error) {
	if len(c.Patterns) == 0 {
		c.Patterns = []string{"."}
	}
	c.Parallel = max(c.Parallel, 1)
	tests, err := instrument.List(ctx, c.Go, c.Patterns)
	if err != nil {
		return nil, err
	}
	s := &shared{Config: c, processes: semaphore.NewWeighted(int64(c.Parallel))}
	pkgs := make([]*Package, len(tests))
	for i, test := range tests {
		pkgs[i] = &Package{Path: test.Package, Err: test.Err, test: test, shared: s}
		files, err := test.TestFiles()
		if err != nil {
			pkgs[i].Err = err
		}
		for _, f := range files {
			pkgs[i].add(f)
		}
	}
	return pkgs, nil
}

func (p *Package) add(f *block.File) {
	p.TestFiles = append(p.TestFiles, f.Path)
	if !strings.Contains(string(f.Text), "Benchmark") {
		return // it need not be parsed again
	}
	for _, decl := range f.Syntax().Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || fn.Recv != nil || !isBenchmark(fn.Name.Name) {
			continue
		}
		b := &Benchmark{Name: fn.Name.Name, Position: finding.At(f.Position(fn.Name.Pos())), File: f}
		if slices.ContainsFunc(p.Benchmarks, func(other *Benchmark) bool { return other.Name == b.Name }) {
			b.Namesakes = 1
		}
		p.Benchmarks = append(p.Benchmarks, b)
	}
}

// isBenchmark applies go test's rule. A function with such a name and another signature does not build.
func isBenchmark(name string) bool {
	rest, ok := strings.CutPrefix(name, "Benchmark")
	first, _ := utf8.DecodeRuneInString(rest)
	return ok && !unicode.IsLower(first)
}

// Module lists the packages of the main module or workspace that p is built in.
func (p *Package) Module(ctx context.Context) ([]*instrument.Package, error) {
	return p.test.Module(ctx)
}

// A Binary is a package's test binary, with counters. Its methods may be called concurrently.
type Binary struct {
	pkg    *Package
	probed *instrument.Probed
	plan   probe.Plan // the part that all benchmarks share
}

const perftest = "github.com/perfvet/perfvet/perftest"

// Build builds p with counters. The caller must release the result.
func (p *Package) Build(ctx context.Context) (*Binary, error) {
	if p.Err != nil {
		return nil, p.Err
	}
	p.shared.building.Lock()
	defer p.shared.building.Unlock()
	probed, err := p.test.CountBlocks(ctx, probe.Hook, p.OwnOnly)
	if err != nil {
		return nil, err
	}
	b := &Binary{pkg: p, probed: probed, plan: probe.Plan{Counters: len(probed.Blocks)}}
	for key, id := range probed.Bases {
		b.plan.Bases = append(b.plan.Bases, probe.Base{Key: key, ID: id})
	}
	for id, blk := range probed.Blocks {
		switch {
		case blk.OverN:
			b.plan.Loops = append(b.plan.Loops, id)
		case blk.Kind == block.Entry && blk.File().Package == perftest && slices.Contains([]string{"Run", "Compare", "Scale"}, blk.Func.Name):
			b.plan.Foreign = append(b.plan.Foreign, id)
		}
	}
	return b, nil
}

// Release says that the binary is no longer needed.
func (b *Binary) Release() { b.probed.Release() }
