// Package audit runs existing benchmarks under counters, and proves from the
// counts that some of them mislead.
//
// It joins three steps. Package collect runs the benchmarks, and package
// workload reads what production ran. Package judge compares those counts. The
// files here confirm what it suspects, and print the result.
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

	"github.com/perfvet/perfvet/internal/audit/collect"
	"github.com/perfvet/perfvet/internal/audit/judge"
	"github.com/perfvet/perfvet/internal/audit/workload"
	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/run/gocmd"
	"github.com/perfvet/perfvet/internal/run/shard"
	"github.com/perfvet/perfvet/internal/run/testname"
	"github.com/perfvet/perfvet/internal/text/human"
)

// A Config says what to audit.
type Config struct {
	Dir         string          // where to run the go command; "" is the current directory
	Patterns    []string        // as for go test; none means "."
	Tags        string          // build tags, separated by commas
	App         bool            // only main packages count as production
	Bench, Skip testname.Filter // as go test's -bench and -skip
	Shard       shard.Shard
	Profiles    []string      // of production; none means any default.pgo
	Timeout     time.Duration // for one benchmark; 0 means none
	Parallel    int           // processes at once; at least 1

	// Progress, if not nil, is told what is being done.
	Progress func(status string)
}

// A Status says how the audit of a benchmark went.
type Status int

// The statuses. Only the first two are verdicts.
const (
	NoFault  Status = iota // the counts show no fault
	Faulty                 // it has a finding
	Scenario               // it runs a perftest scenario, which checks itself
	Skipped                // it skipped itself
	Failed                 // it could not be built, or it failed, panicked or hung
)

// A Result is the audit of one benchmark that has no sub-benchmarks.
type Result struct {
	Package string
	Name    string // as go test prints it; for a package that does not load, ""
	Status  Status
	Detail  string   // the counts, or why there are none
	Excuses []string // why differences that were seen are no fault

	namesake bool // it is in the external test package, and has the name of one in the package
	finding  *finding.Finding
	omission *judge.Omission
	unused   string // as in [judge.Verdict]
}

// A Report is the outcome of an audit.
type Report struct {
	finding.Run
	Results    []Result           // by package and name
	Unfinished []string           // the packages that an interrupt left without results
	Problems   []string           // why production code that a verdict depends on could not be read
	Coverage   *workload.Coverage // nil without a profile that gives weights, and after an interrupt
}

// An auditor holds what the packages of one audit share.
type auditor struct {
	Config
	workload *workload.Workload // nil without one
	source   *source

	mu       sync.Mutex
	results  map[*collect.Package][]Result
	timed    map[string]bool // the functions that some benchmark times, by ID
	finished int             // top-level benchmarks
	total    int
}

// Run audits the benchmarks that c selects. It runs their code. A benchmark
// that cannot be judged is no error, and has a Result that says so. Nor is it
// one if ctx ends while they run: the report then has the packages that were finished.
func Run(ctx context.Context, c Config) (*Report, error) {
	a := &auditor{Config: c, results: map[*collect.Package][]Result{}, timed: map[string]bool{}, source: newSource(ctx, c)}
	tool := gocmd.Config{Dir: c.Dir, Flags: gocmd.Tags(c.Tags)}
	a.progress("reading the source")
	pkgs, err := collect.List(ctx, collect.Config{Go: tool, Patterns: c.Patterns, Timeout: c.Timeout, Parallel: c.Parallel})
	if err != nil {
		return nil, err
	}
	if a.workload, err = a.readWorkload(ctx, tool, pkgs); err != nil {
		return nil, err
	}
	var group errgroup.Group
	group.SetLimit(a.Parallel + 1) // one package builds while others run
	for _, p := range pkgs {
		a.total += len(a.selected(p))
	}
	for _, p := range pkgs {
		group.Go(func() error {
			// Half a package has no verdicts, since a sibling that did not run may excuse a finding.
			if results := a.auditPackage(ctx, p); ctx.Err() == nil {
				a.add(p, results)
			}
			return nil
		})
	}
	_ = group.Wait() // failures are results
	report := a.report(pkgs)
	if len(report.Results)+len(report.Unfinished) == 0 && c.Bench.String() != "" && c.Skip.String() == "" && c.Shard.Whole() {
		return nil, fmt.Errorf("-bench %q matches no benchmark", c.Bench.String())
	}
	return report, nil
}

func (a *auditor) readWorkload(ctx context.Context, tool gocmd.Config, pkgs []*collect.Package) (*workload.Workload, error) {
	i := slices.IndexFunc(pkgs, func(p *collect.Package) bool { return len(p.Benchmarks) > 0 })
	switch {
	case i < 0 && len(a.Profiles) > 0:
		return nil, fmt.Errorf("-profile: there are no benchmarks to compare %s with", a.Profiles[0])
	case i < 0:
		return nil, nil
	}
	listed, err := pkgs[i].Module(ctx)
	if err != nil {
		return nil, err
	}
	module := make([]workload.Package, len(listed))
	for i, p := range listed {
		module[i] = workload.Package{Path: p.Path, Name: p.Name, Dir: p.Dir, Files: p.Files}
	}
	if a.App && !slices.ContainsFunc(module, func(p workload.Package) bool { return fault.Package{Name: p.Name}.IsCommand() }) {
		return nil, errors.New("-app: there is no main package, so nothing would count as production")
	}
	return workload.Load(ctx, tool, a.Profiles, module)
}

// wanted reports whether -bench and -skip leave some of a top-level benchmark.
func (a *auditor) wanted(name string) bool { return a.Bench.Selects(name) && !a.Skip.Skips(name) }

// selected returns the top-level benchmarks of p that are to be judged.
func (a *auditor) selected(p *collect.Package) []*collect.Benchmark {
	return slices.DeleteFunc(slices.Clone(p.Benchmarks), func(b *collect.Benchmark) bool {
		return !a.wanted(b.Name) || !a.Shard.Has(p.Path+"."+b.Name)
	})
}

func (a *auditor) add(p *collect.Package, results []Result) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.results[p] = results
}

// ran notes that a top-level benchmark has been run.
func (a *auditor) ran(traces []*collect.Trace) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.finished++
	for _, t := range traces {
		for b := range t.Later.Runs {
			if a.workload != nil && b.File().Production() {
				a.timed[b.Func.ID()] = true
			}
		}
	}
}

func (a *auditor) progress(status string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.Progress != nil {
		a.Progress(fmt.Sprintf("[%d/%d] %s", min(a.finished, a.total), a.total, status))
	}
}

func (a *auditor) report(pkgs []*collect.Package) *Report {
	r := &Report{Run: finding.Run{Tool: finding.Audit}}
	for _, p := range pkgs {
		results, finished := a.results[p]
		r.Results = append(r.Results, results...)
		switch {
		case !finished && (p.Err != nil || len(a.selected(p)) > 0):
			r.Unfinished = append(r.Unfinished, p.Path)
		case p.Err == nil:
			r.Packages = append(r.Packages, finding.Package{Path: p.Path, TestFiles: p.TestFiles})
		}
	}
	slices.SortStableFunc(r.Results, func(x, y Result) int {
		return cmp.Or(cmp.Compare(x.Package, y.Package), cmp.Compare(x.Name, y.Name))
	})
	r.Findings = merge(r.Results)
	partial := map[[2]string]bool{}
	for _, result := range r.Results {
		if result.Status == Skipped || result.Status == Failed {
			partial[[2]string{result.Package, testname.Top(result.Name)}] = true
		}
	}
	r.Skipped = func(pkg, name string) bool {
		// A pattern for -skip may leave out a sub-benchmark.
		inPart := !a.Bench.SelectsWhole(name) || a.Skip.String() != "" && a.Skip.Selects(name)
		return inPart || !a.Shard.Has(pkg+"."+name) || partial[[2]string{pkg, name}]
	}
	r.Problems = a.source.problems()
	if a.workload != nil && len(r.Unfinished) == 0 {
		r.Coverage = a.workload.Coverage(a.timed)
	}
	return r
}

// A slip is what the findings of one mistake have in common.
type slip struct {
	check, pkg, benchmark string
	at                    finding.Position
}

func slipOf(f *finding.Finding) slip { return slip{f.Check, f.Package, f.Benchmark, f.Position} }

// merge returns the findings of results. Where the sub-benchmarks of one
// benchmark share a fault, the first stands for them all.
func merge(results []Result) []finding.Finding {
	var findings []finding.Finding
	index, others := map[slip]int{}, map[int]int{}
	for _, r := range results {
		if r.finding == nil {
			continue
		}
		if i, ok := index[slipOf(r.finding)]; ok {
			others[i]++
			continue
		}
		index[slipOf(r.finding)] = len(findings)
		findings = append(findings, *r.finding)
	}
	for i, n := range others {
		findings[i].Message += "\nlikewise " + human.Plural(n, "other sub-benchmark")
	}
	return finding.Sort(findings)
}
