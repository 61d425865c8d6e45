// Package audit runs existing benchmarks under counters, and proves from the
// counts that some of them mislead.
//
// The linter's model says where each benchmark's loop is. Package instrument
// builds the test binary with a counter in every block, and package probe
// records one benchmark in each process. The rules here judge those records,
// with package guard to say why work was skipped.
package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/run/instrument"
	"github.com/perfvet/perfvet/internal/run/shard"
	"github.com/perfvet/perfvet/internal/run/testname"
	"github.com/perfvet/perfvet/internal/text/human"
)

// A Config says what to audit.
type Config struct {
	Dir      string   // where to run the go command; "" is the current directory
	Patterns []string // as for go test; none means "."
	Tags     string   // build tags, separated by commas
	App      bool     // only main packages count as production
	Bench    string   // as go test's -bench; "" selects all
	Shard    shard.Shard
	Profile  string        // a CPU profile of production; "" means any default.pgo
	Timeout  time.Duration // for one benchmark; 0 means none
	Parallel int           // processes at once; at least 1

	// Progress, if not nil, is told what is being done. Calls may overlap.
	Progress func(status string)
}

// A Status says how the audit of a benchmark went.
type Status int

// The statuses. Only the first two are verdicts.
const (
	Sound    Status = iota // the counts show no fault
	Faulty                 // it has a finding
	Scenario               // it runs a perftest scenario, which checks itself
	Skipped                // it skipped itself
	Failed                 // it could not be built, or it failed, panicked or hung
)

// A Result is the audit of one benchmark that has no sub-benchmarks.
type Result struct {
	Package string
	Name    string // as go test prints it
	Status  Status
	Detail  string // the counts, or why there are none

	findings []finding.Finding
}

// A Report is the outcome of an audit.
type Report struct {
	finding.Run
	Results  []Result  // by package and name
	Coverage *Coverage // nil without a profile
}

// An auditor holds what the packages of one audit share.
type auditor struct {
	Config
	filter    testname.Filter
	profile   *production // nil without one
	library   *library
	processes *semaphore.Weighted
	// Builds take turns. The go command is parallel itself, and the first build
	// compiles much that the others need.
	building sync.Mutex

	mu       sync.Mutex
	results  []Result
	covered  map[string]bool // the functions that some benchmark times
	finished int             // top-level benchmarks
	total    int
}

// Run audits the benchmarks that c selects. It runs their code. A benchmark
// that cannot be audited is no error, and has a Result that says so.
func Run(ctx context.Context, c Config) (*Report, error) {
	a := &auditor{Config: c, processes: semaphore.NewWeighted(int64(c.Parallel)), covered: map[string]bool{}}
	if len(a.Patterns) == 0 {
		a.Patterns = []string{"."}
	}
	if a.Progress == nil {
		a.Progress = func(string) {}
	}
	var err error
	if err = a.filter.Set(c.Bench); err != nil {
		return nil, fmt.Errorf("-bench: %w", err)
	}
	a.library = &library{dir: c.Dir, flags: a.flags()}

	a.Progress("reading the source")
	run, suites, err := survey(ctx, a.Config)
	if err != nil {
		return nil, err
	}
	if a.profile, err = loadProduction(c.Profile, suites); err != nil {
		return nil, err
	}
	if err := a.auditAll(ctx, suites); err != nil {
		return nil, err
	}
	if len(a.results) == 0 && c.Bench != "" && c.Shard.Whole() {
		return nil, fmt.Errorf("-bench %q matches no benchmark", c.Bench)
	}
	return a.report(run), nil
}

func (a *auditor) flags() []string {
	if a.Tags == "" {
		return nil
	}
	return []string{"-tags=" + a.Tags}
}

// selected reports whether a top-level benchmark is to be run.
func (a *auditor) selected(pkg, name string) bool {
	return a.filter.Selects(name) && a.Shard.Has(pkg+"."+name)
}

func (a *auditor) auditAll(ctx context.Context, suites []*suite) error {
	todo := map[*suite][]*benchmark{}
	for _, s := range suites {
		for _, b := range s.benchmarks {
			switch {
			case !a.selected(s.path, b.name):
			case b.scenario:
				a.add(Result{Package: s.path, Name: b.name, Status: Scenario})
			default:
				todo[s] = append(todo[s], b)
				a.total++
			}
		}
	}
	if len(todo) == 0 {
		return nil
	}
	tests, err := instrument.List(ctx, a.Dir, a.flags(), a.Patterns)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(a.Parallel + 1) // one package builds while others run
	for _, s := range suites {
		if len(todo[s]) > 0 {
			group.Go(func() error {
				a.auditSuite(ctx, s, todo[s], tests)
				return context.Cause(ctx)
			})
		}
	}
	return group.Wait()
}

func (a *auditor) auditSuite(ctx context.Context, s *suite, benchmarks []*benchmark, tests []*instrument.Test) {
	var r *runner
	err := errors.New("the go command lists no test binary for it")
	if i := slices.IndexFunc(tests, func(t *instrument.Test) bool { return t.Package == s.path }); i >= 0 {
		a.building.Lock()
		a.progress("building " + s.path)
		r, err = a.newRunner(ctx, s, tests[i])
		a.building.Unlock()
	}
	if err != nil {
		for _, b := range benchmarks {
			a.finish(Result{Package: s.path, Name: b.name, Status: Failed, Detail: "cannot build: " + err.Error()})
		}
		return
	}
	defer r.binary.Release()
	var group errgroup.Group
	group.SetLimit(a.Parallel)
	for _, b := range benchmarks {
		group.Go(func() error {
			a.finish(r.audit(ctx, b)...)
			return nil
		})
	}
	_ = group.Wait() // failures are results
}

func (a *auditor) add(results ...Result) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.results = append(a.results, results...)
}

// finish adds the results of one top-level benchmark.
func (a *auditor) finish(results ...Result) {
	a.add(results...)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.finished++
}

func (a *auditor) cover(funcs map[string]bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for name := range funcs {
		a.covered[name] = true
	}
}

func (a *auditor) progress(status string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.Progress(fmt.Sprintf("[%d/%d] %s", a.finished, a.total, status))
}

func (a *auditor) report(run finding.Run) *Report {
	slices.SortFunc(a.results, func(x, y Result) int {
		return cmp.Or(cmp.Compare(x.Package, y.Package), cmp.Compare(x.Name, y.Name))
	})
	partial := map[[2]string]bool{}
	for _, r := range a.results {
		if r.Status == Skipped || r.Status == Failed {
			partial[[2]string{r.Package, testname.Top(r.Name)}] = true
		}
	}
	run.Tool, run.Findings = finding.Audit, merge(a.results)
	run.Skipped = func(pkg, name string) bool {
		return !a.selected(pkg, name) || !a.filter.SelectsWhole(name) || partial[[2]string{pkg, name}]
	}
	report := &Report{Run: run, Results: a.results}
	if a.profile != nil {
		report.Coverage = a.profile.coverage(a.covered)
	}
	return report
}

// merge returns the findings of results. Where the sub-benchmarks of one
// benchmark share a fault, the first stands for them all.
func merge(results []Result) []finding.Finding {
	type key struct {
		check, pkg, benchmark string
		at                    finding.Position
	}
	var findings []finding.Finding
	index, others := map[key]int{}, map[int]int{}
	for _, r := range results {
		for _, f := range r.findings {
			k := key{f.Check, f.Package, f.Benchmark, f.Position}
			if i, ok := index[k]; ok {
				others[i]++
				continue
			}
			index[k] = len(findings)
			findings = append(findings, f)
		}
	}
	for i, n := range others {
		findings[i].Message += "\nlikewise " + human.Plural(n, "other sub-benchmark")
	}
	return finding.Sort(findings)
}
