// Package review reads a change beside its benchmarks, and says where it has made
// one misleading. The change itself is the witness, so only what it introduces is reported.
//
//	review.go   the steps, and what they take and give
//	counts.go   count what each side's benchmarks run (package collect)
//	siblings.go the other benchmarks, which may excuse one
//	edits.go    the declarations and lines that differ
//	reading.go  weigh one benchmark's first and later iterations, on both sides
//	cache.go    a gain that only repeats get
//	hoist.go    work that has left the timer
//	stale.go    timed code that production has left (package moved)
//	untimed.go  changed code that nothing times
//
// All but the first three judge plain values, and run nothing.
package review

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/perfvet/perfvet/internal/audit/workload"
	"github.com/perfvet/perfvet/internal/compare/bench"
	"github.com/perfvet/perfvet/internal/compare/change"
	"github.com/perfvet/perfvet/internal/compare/review/moved"
	"github.com/perfvet/perfvet/internal/compare/tree"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/finding/ignore"
	"github.com/perfvet/perfvet/internal/lint/driver"
	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/run/gocmd"
	"github.com/perfvet/perfvet/internal/run/testname"
)

// The checks.
const (
	Warmonly  = "warmonly"
	Stalepath = "stalepath"
	Untimed   = "untimed"
)

// Checks lists them.
var Checks = []string{Warmonly, Stalepath, Untimed}

// Options are the user's choices.
type Options struct {
	Enabled  func(check string) bool // nil enables none
	Profiles []string                // of production, to rank untimed code by
	Known    []string                // the names that an ignore directive may give
}

func (o Options) off(check string) bool { return o.Enabled == nil || !o.Enabled(check) }

// A Config says what to review.
type Config struct {
	Options
	Trees       *tree.Pair
	Changes     *change.Trees
	Base, Head  Site
	Tags        string
	Bench, Skip testname.Filter
	Partial     bool          // some benchmarks are left to another run
	Patience    time.Duration // for one benchmark
	Progress    func(format string, args ...any)
}

// A Site is where one side is built and run.
type Site struct {
	Dir         string
	Env, RunEnv []string // of the go command, and of benchmarks
	Patterns    []string
}

func (c *Config) goAt(s Site) gocmd.Config {
	return gocmd.Config{Dir: s.Dir, Env: s.Env, Flags: gocmd.Tags(c.Tags)}
}

// A Package is a package whose benchmarks have been compared.
type Package struct {
	Path, BasePath string // BasePath is "" if it is new
	Dir            string // in the head's copy
	Build          *bench.Build
	Benchmarks     []*Benchmark

	// deep says that libraries are counted too. That takes a build of its own of
	// them all, which is worth it only where there may be a finding.
	deep bool
}

// A Benchmark is a benchmark or sub-benchmark of the head.
type Benchmark struct {
	Name, BaseName string   // BaseName is "" if the base has none that runs
	Touched        bool     // the change may affect it
	Ratio          float64  // its cost at the head over that at the base; 1 if not measured
	Faster         bool     // by more than its threshold
	Opened         []string // the files that it read, on either side

	Reading // which the review fills in
}

// mayGain reports whether b has become faster, or seems to have.
func (b *Benchmark) mayGain() bool { return b.Faster || b.Ratio < cheaper }

// A Reading is what the review has to say of one benchmark.
type Reading struct {
	Findings []finding.Finding
	Notes    []string

	// BreakEven is the number of operations that repay the work that left the timer, or 0.
	BreakEven int
	// Caveat says in a few words why its gain is less than it seems, or is "".
	Caveat string
	// Hollow says that its gain is not one of the code's.
	Hollow bool
}

// A Result is what the review has to say of the whole change.
type Result struct {
	Untimed  []Function
	Warnings []string
}

// A Review is one in progress.
type Review struct {
	Config
	edits    *edits
	workload *workload.Workload

	baseCode, headCode func() (*driver.Module, error)
	departures         func() (map[facts.ID]*moved.Departure, error)

	base, head *counter
	crossed    map[*Package]*counter // the base's benchmarks on the head's code
	packages   []*Package
	result     Result
}

// Start begins a review. It reads the source in the background, until ctx is
// done, so that the benchmarks can be measured meanwhile. Call [Review.Wait] before the copies go.
func Start(ctx context.Context, c Config) (*Review, error) {
	r := &Review{Config: c, edits: readEdits(c.Changes.Decls())}
	load := func(s Site) func() (*driver.Module, error) {
		return sync.OnceValues(func() (*driver.Module, error) {
			return driver.Load(ctx, driver.Config{Dir: s.Dir, Env: s.Env, Patterns: s.Patterns, Tags: c.Tags})
		})
	}
	r.baseCode, r.headCode, r.departures = load(c.Base), load(c.Head), sync.OnceValues(r.findDepartures)
	if err := r.readProfiles(ctx); err != nil {
		return nil, err
	}
	go r.Wait()
	return r, nil
}

// Wait returns once nothing runs in the background.
func (r *Review) Wait() { _, _ = r.departures() } // Finish reports the error

func (r *Review) findDepartures() (map[facts.ID]*moved.Departure, error) {
	changed := r.edits.production()
	if r.off(Stalepath) || len(changed) == 0 {
		return nil, nil
	}
	base, errBase := r.baseCode()
	head, errHead := r.headCode()
	if errBase != nil || errHead != nil {
		return nil, errHead // a base that does not load had no callers to move
	}
	var paths []string
	for _, d := range changed {
		was, _ := base.Holding(d.Base.File)
		is, _ := head.Holding(d.Head.File)
		paths = append(paths, was.Path, is.Path)
	}
	slices.Sort(paths)
	found := moved.Find(moved.Module{Code: base.Code, Paths: base.Paths()}, moved.Module{Code: head.Code, Paths: head.Paths()}, slices.Compact(paths))
	if problems := head.Problems(); problems != nil {
		return found, errors.New(problems[0])
	}
	return found, nil
}

// Finish fills in the readings of the benchmarks. Its paths are those of the working tree.
func (r *Review) Finish(ctx context.Context, packages []*Package) (Result, error) {
	r.packages = packages
	r.base, r.head = r.newCounter(r.Base, basePath), r.newCounter(r.Head, headPath)
	r.crossed = map[*Package]*counter{}
	defer func() {
		for _, c := range append(slices.Collect(maps.Values(r.crossed)), r.base, r.head) {
			c.release()
		}
	}()
	departures, err := r.departures()
	if err != nil {
		r.warn("callers that moved may have been missed: %v", err)
	}
	for _, p := range packages {
		p.deep = p.linksAny(departures) || !r.off(Warmonly) && slices.ContainsFunc(p.Benchmarks, (*Benchmark).mayGain)
	}
	for _, p := range packages {
		if err := r.readPackage(ctx, p); err != nil {
			return Result{}, err
		}
		r.findStale(ctx, p, departures)
	}
	r.findUntimed(ctx)
	for _, p := range packages {
		if err := r.excuse(p); err != nil {
			return Result{}, err
		}
	}
	return r.result, ctx.Err()
}

func (r *Review) warn(format string, args ...any) {
	text, _, _ := strings.Cut(r.original(fmt.Sprintf(format, args...)), "\n")
	if !slices.Contains(r.result.Warnings, text) {
		r.result.Warnings = append(r.result.Warnings, text)
	}
}

func (r *Review) original(text string) string {
	return r.Trees.Base.Original(r.Trees.Head.Original(text))
}

// readPackage reads each benchmark that was measured.
func (r *Review) readPackage(ctx context.Context, p *Package) error {
	for _, b := range p.Benchmarks {
		if r.off(Warmonly) || !b.Touched {
			continue
		}
		e, err := r.gather(ctx, p, b)
		if err != nil {
			return err
		}
		if e != nil {
			b.Reading = e.read()
		}
	}
	return nil
}

// findStale looks for benchmarks of p that time what production has left.
func (r *Review) findStale(ctx context.Context, p *Package, departures map[facts.ID]*moved.Departure) {
	linked := p.linksAny(departures)
	for _, b := range p.Benchmarks {
		if !linked || b.BaseName == "" {
			continue
		}
		if t := r.head.trace(ctx, p, b.Name); t != nil {
			s := staleness{Trace: t, departures: departures, edits: r.edits, siblings: r.siblings(ctx, p, t)}
			s.judge(&b.Reading)
		}
	}
}

func (p *Package) linksAny(departures map[facts.ID]*moved.Departure) bool {
	for id := range departures {
		if p.links(id.Package()) {
			return true
		}
	}
	return false
}

func (p *Package) links(path string) bool {
	return p.Build != nil && slices.ContainsFunc(p.Build.Parts, func(s bench.Source) bool { return s.ImportPath == path })
}

// excuse drops the findings that a directive excuses, and completes the rest.
func (r *Review) excuse(p *Package) error {
	for _, b := range p.Benchmarks {
		var kept []finding.Finding
		for _, f := range b.Findings {
			f.Package = p.Path
			f.Benchmark, f.Sub, _ = strings.Cut(b.Name, "/")
			// A directive may be on the changed line, on the benchmark, or on the timed call, which is the last witness.
			timed := f
			timed.Position = f.Related[len(f.Related)-1].Position
			run := finding.Run{
				Tool: finding.Compare, Findings: []finding.Finding{f, timed},
				Packages: []finding.Package{{Path: p.Path, TestFiles: r.head.listed[p.Path].TestFiles}},
			}
			left, err := ignore.Apply(run, r.Known, func(string) bool { return false })
			if err != nil {
				return err
			}
			isLeft := func(at finding.Position) bool {
				return slices.ContainsFunc(left, func(g finding.Finding) bool { return g.Check == f.Check && g.Position == at })
			}
			if !isLeft(f.Position) || !isLeft(timed.Position) {
				b.Notes = append(b.Notes, excused(f, "a //perfvet:ignore directive says so"))
				continue
			}
			f.File = r.original(f.File)
			for i := range f.Related {
				f.Related[i].File = r.original(f.Related[i].File)
			}
			kept = append(kept, f)
			b.Hollow = b.Hollow || f.Check == Warmonly
		}
		b.Findings = kept
	}
	return nil
}

// excused words a finding as a note.
func excused(f finding.Finding, why string) string {
	claim, _, _ := strings.Cut(f.Message, "\n")
	return claim + "; that is no fault, since " + why
}
