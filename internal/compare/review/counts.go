package review

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/perfvet/perfvet/internal/audit/collect"
	"github.com/perfvet/perfvet/internal/lint/suite"
	"github.com/perfvet/perfvet/internal/lint/usage"
)

// A counter counts the benchmarks of one side. It builds and runs only what it is asked for, and that once.
type counter struct {
	review *Review
	site   Site
	path   func(*Package) string

	listed   map[string]*collect.Package // by import path; nil until the first question
	binaries map[*Package]*collect.Binary
	traces   map[*collect.Benchmark][]*collect.Trace
	err      error // the last failure to list or build
}

func basePath(p *Package) string { return p.BasePath }
func headPath(p *Package) string { return p.Path }

func (r *Review) newCounter(site Site, path func(*Package) string) *counter {
	return &counter{review: r, site: site, path: path, binaries: map[*Package]*collect.Binary{}, traces: map[*collect.Benchmark][]*collect.Trace{}}
}

func (c *counter) release() {
	for _, b := range c.binaries {
		if b != nil {
			b.Release()
		}
	}
}

// binary returns p's test binary with counters, or nil if it cannot be built.
func (c *counter) binary(ctx context.Context, p *Package) *collect.Binary {
	if b, tried := c.binaries[p]; tried {
		return b
	}
	if c.listed == nil {
		var listed []*collect.Package
		listed, c.err = collect.List(ctx, collect.Config{Go: c.review.goAt(c.site), Env: c.site.RunEnv, Patterns: c.site.Patterns, Timeout: c.review.Patience})
		c.listed = map[string]*collect.Package{}
		for _, l := range listed {
			c.listed[l.Path] = l
		}
	}
	c.binaries[p] = nil
	if listed := c.listed[c.path(p)]; listed != nil {
		listed.OwnOnly = !p.deep
		c.binaries[p], c.err = listed.Build(ctx)
	}
	return c.binaries[p]
}

// functions returns the benchmark functions of p, or nil with a warning if it cannot be built.
func (c *counter) functions(ctx context.Context, p *Package) []*collect.Benchmark {
	c.review.Progress("%s: counting statements", p.Path)
	_, tried := c.binaries[p]
	if c.binary(ctx, p) != nil {
		return c.listed[c.path(p)].Benchmarks
	}
	if !tried && c.err != nil {
		c.review.warn("%s was not checked for misleading benchmarks: %v", p.Path, c.err)
	}
	return nil
}

func (c *counter) run(ctx context.Context, p *Package, fn *collect.Benchmark) []*collect.Trace {
	if _, done := c.traces[fn]; !done {
		c.traces[fn] = c.binaries[p].Run(ctx, fn, collect.Options{Skip: c.review.Skip})
	}
	return c.traces[fn]
}

func (c *counter) function(ctx context.Context, p *Package, name string) *collect.Benchmark {
	top, _, _ := strings.Cut(name, "/")
	for _, fn := range c.functions(ctx, p) {
		if fn.Name == top {
			return fn
		}
	}
	return nil
}

// trace returns the counts of a benchmark that ran after its siblings, or nil if there are none.
func (c *counter) trace(ctx context.Context, p *Package, name string) *collect.Trace {
	if fn := c.function(ctx, p, name); fn != nil {
		return counted(c.run(ctx, p, fn), name)
	}
	return nil
}

// alone is like trace for a process in which no sibling has warmed anything.
func (c *counter) alone(ctx context.Context, p *Package, name string, long bool) *collect.Trace {
	fn := c.function(ctx, p, name)
	if fn != nil && (long || fn.Name != name) {
		if t := counted(c.binaries[p].Run(ctx, fn, collect.Options{Only: name, Long: long}), name); t != nil {
			return t
		}
	}
	return c.trace(ctx, p, name)
}

func counted(traces []*collect.Trace, name string) *collect.Trace {
	for _, t := range traces {
		if t.Name == name && t.Status == collect.Counted {
			return t
		}
	}
	return nil
}

// gather counts what it takes to read b. It returns nil if there is nothing to read.
func (r *Review) gather(ctx context.Context, p *Package, b *Benchmark) (*evidence, error) {
	if !b.mayGain() && len(r.edits.production()) == 0 {
		return nil, nil // no gain to explain, and no code to have grown
	}
	if b.mayGain() {
		var both sync.WaitGroup
		both.Go(func() { r.base.prepare(ctx, p) })
		r.head.functions(ctx, p)
		both.Wait()
	}
	e := &evidence{Benchmark: b, edits: r.edits, head: r.head.trace(ctx, p, b.Name), surveyor: r.surveyor}
	if e.head == nil {
		return nil, nil
	}
	e.siblings = r.siblings(ctx, p, e.head)
	if b.BaseName == "" {
		if e.edits.ran(e.head.Later, false) != nil && e.hasGap() {
			e.head = r.head.alone(ctx, p, b.Name, false)
		}
		return e, nil
	}
	if !b.mayGain() && !e.mayBeCold() {
		return nil, nil
	}
	if b.mayGain() || e.hasGap() {
		e.head, e.base = r.head.alone(ctx, p, b.Name, false), r.base.alone(ctx, p, b.BaseName, false)
	} else {
		e.base = r.base.trace(ctx, p, b.BaseName)
	}
	if e.base == nil {
		return nil, nil
	}
	if e.mayCycle() {
		e.head = r.head.alone(ctx, p, b.Name, true)
	}
	files, data := r.ownFiles(p, b)
	if e.edited = e.editedParts(data); e.gained() && e.edited != nil && e.codeChanged() {
		var err error
		if e.crossed, err = r.cross(ctx, p, b, files); err != nil {
			return nil, err
		}
	}
	return e, nil
}

// prepare builds p, and leaves a failure for the first question to meet again and report.
func (c *counter) prepare(ctx context.Context, p *Package) {
	if _, tried := c.binaries[p]; !tried && c.binary(ctx, p) == nil {
		delete(c.binaries, p)
	}
}

// surveyor returns what says how production uses the package at path, or nil.
func (r *Review) surveyor(path string) *usage.Surveyor {
	m, err := r.headCode()
	if err != nil {
		r.warn("how production uses the code is not known: %v", err)
		return nil
	}
	return usage.NewSurveyor(suite.New(m.Code, path))
}

// ownFiles returns the names in the copies of the files that differ and belong
// to b and not to the code under test. Data are those that b is seen to read.
func (r *Review) ownFiles(p *Package, b *Benchmark) (files, data []string) {
	var read []string
	for _, path := range b.Opened {
		base, _ := r.Trees.Base.Name(path)
		head, _ := r.Trees.Head.Name(path)
		read = append(read, base, head)
	}
	for _, name := range r.Changes.Names() {
		path := r.Trees.Head.Path(name)
		isFixture := strings.HasPrefix(path, filepath.Join(p.Dir, "testdata")+string(filepath.Separator))
		switch {
		case isFolder(path) || isFolder(r.Trees.Base.Path(name)):
		case slices.Contains(read, name), isFixture && p.embeds(path):
			files, data = append(files, name), append(data, filepath.Base(name))
		case isFixture, strings.HasSuffix(name, "_test.go") && filepath.Dir(path) == p.Dir:
			files = append(files, name)
		}
	}
	return files, data
}

func (p *Package) embeds(path string) bool {
	for _, part := range p.Build.Parts {
		if slices.Contains(part.OtherFiles, path) {
			return true
		}
	}
	return false
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// cross counts the base's benchmark on the head's code, by exchanging its files
// between the copies for a while. It returns nil if that does not build or run.
func (r *Review) cross(ctx context.Context, p *Package, b *Benchmark, files []string) (t *collect.Trace, err error) {
	for _, name := range files {
		if err := r.exchange(name); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, r.exchange(name)) }()
	}
	if r.crossed[p] == nil {
		site := r.Head
		site.Patterns = []string{p.Path}
		r.crossed[p] = r.newCounter(site, headPath)
	}
	if r.crossed[p].binary(ctx, p) == nil {
		return nil, nil
	}
	return r.crossed[p].alone(ctx, p, b.BaseName, false), nil
}

// exchange swaps a file of the two copies, either of which may lack it.
func (r *Review) exchange(name string) error {
	base, head, aside := r.Trees.Base.Path(name), r.Trees.Head.Path(name), r.Trees.Head.Path("aside")
	for _, move := range [][2]string{{head, aside}, {base, head}, {aside, base}} {
		if err := os.MkdirAll(filepath.Dir(move[1]), 0o777); err != nil {
			return err
		}
		if err := os.Rename(move[0], move[1]); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return nil
}
