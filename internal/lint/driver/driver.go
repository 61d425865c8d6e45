// Package driver runs the checks with the whole module in view.
//
// It type-checks the tests of each wanted package and runs the analyzers on
// them. They see the rest of the module as summaries, which are made when asked
// for. Summaries and results are cached by content.
package driver

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/load"
	"github.com/perfvet/perfvet/internal/lint/note"
	"github.com/perfvet/perfvet/internal/lint/suite"
)

// A Config says what to analyse.
type Config struct {
	Dir      string   // where to run the go command; "" is the current directory
	Env      []string // added to its environment
	Patterns []string // as for go vet; none means "."
	Tags     string   // build tags, separated by commas
	App      bool     // only main packages count as production

	// Analyzers run on the test variants of the packages that Patterns match.
	// They may require [suite.Analyzer], but may have no facts of their own.
	// Runs on different packages overlap.
	Analyzers []*analysis.Analyzer
}

// A Result is what the linter found, saw and could not see.
type Result struct {
	finding.Run             // of the packages that were judged
	Benchmarks  []Benchmark // theirs, in order
	Unjudged    []string    // the import paths of the others
	Problems    []string    // why those, or production packages that a check asked for, did not load
}

// A Benchmark is a top-level benchmark that the checks saw.
type Benchmark struct {
	Package, Name string
	finding.Position
	Notes []note.Note
}

// Err returns an error that names what could not be judged, or nil if nothing.
func (r *Result) Err() error {
	if len(r.Problems) == 0 {
		return nil
	}
	// One missing file, such as a generated mock, can break most packages of a module.
	const mostShown = 5
	text := strings.Join(r.Problems[:min(len(r.Problems), mostShown)], "\n")
	if more := len(r.Problems) - mostShown; more > 0 {
		text += fmt.Sprintf("\nand %d more; go vet shows them all", more)
	}
	if len(r.Unjudged) > 0 {
		text += "\nnot judged: " + strings.Join(r.Unjudged, ", ")
	}
	return errors.New(text)
}

// A verdict is the result for one target.
type verdict struct {
	Findings   []finding.Finding
	Benchmarks []Benchmark
}

// Run runs the analyzers. Production is every package of the main module or
// workspace, whatever the patterns. A package that does not load is no error
// here, and is in [Result.Err].
func Run(ctx context.Context, c Config) (*Result, error) {
	m, err := Load(ctx, c)
	if err != nil {
		return nil, err
	}
	defer m.store.Trim() //nolint:errcheck // the next run tries again
	l := &linter{Module: m, analyzers: c.Analyzers}
	key := []string{m.key()}
	for _, a := range c.Analyzers {
		key = append(key, a.Name)
	}

	verdicts := make([]*verdict, len(m.graph.Targets))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, t := range m.graph.Targets {
		group.Go(func() error {
			verdicts[i] = l.judge(ctx, t, key)
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	r := &Result{Run: finding.Run{Tool: finding.Lint}, Problems: m.Problems()}
	for i, t := range m.graph.Targets {
		if verdicts[i] == nil {
			r.Unjudged = append(r.Unjudged, t.Path)
			continue
		}
		r.Packages = append(r.Packages, finding.Package{Path: t.Path, TestFiles: t.TestFiles()})
		r.Findings = append(r.Findings, verdicts[i].Findings...)
		r.Benchmarks = append(r.Benchmarks, verdicts[i].Benchmarks...)
	}
	r.Findings = finding.Sort(r.Findings)
	slices.Sort(r.Unjudged)
	slices.SortStableFunc(r.Benchmarks, func(a, b Benchmark) int { return strings.Compare(a.Package, b.Package) })
	if len(r.Problems) > 0 {
		// A witness may be out of sight, so no directive or baseline entry is known to be out of date.
		r.Skipped = func(string, string) bool { return true }
	}
	return r, nil
}

type linter struct {
	*Module
	analyzers []*analysis.Analyzer
}

// errPartial keeps a verdict out of the cache.
var errPartial = errors.New("some of production did not load")

// judge returns the verdict on t, or nil after recording why there is none.
func (l *linter) judge(ctx context.Context, t *load.Target, key []string) *verdict {
	key = append(slices.Clip(key), t.Key())
	for _, p := range t.Variants {
		key = append(key, p.Key())
	}
	v, err := remember(l.store, key, func() (*verdict, error) {
		v, err := l.lint(ctx, t)
		if err == nil && len(l.Problems()) > 0 {
			err = errPartial
		}
		return v, err
	})
	if err != nil && !errors.Is(err, errPartial) {
		l.problem(err)
		return nil
	}
	return v
}

func (l *linter) lint(ctx context.Context, t *load.Target) (_ *verdict, err error) {
	defer reportBug(&err, "%s: perfvet has a bug in reading its tests", t.Path)
	units, err := l.graph.CheckTests(ctx, t)
	if err != nil {
		return nil, err
	}
	if len(units) == 0 || units[0].Path != t.Path {
		// No variant holds the package's own code, which must load too.
		if _, err := l.graph.Check(ctx, t.Package); err != nil {
			return nil, err
		}
	}
	v := new(verdict)
	var runs []*runner
	for _, u := range units {
		runs = append(runs, newRunner(l.graph, u, t.Path))
	}
	if !slices.ContainsFunc(runs, func(r *runner) bool { return len(r.model.Benchmarks)+len(r.model.Scenarios) > 0 }) {
		return v, nil
	}

	var tests []*facts.Package
	for _, r := range runs {
		src, err := sourceOf(r.Unit)
		if err != nil {
			return nil, err
		}
		tests = append(tests, facts.Tests(src))
	}
	all := suite.New(l.Code, t.Path, tests...)
	for _, r := range runs {
		r.results[suite.Analyzer] = all
		for _, a := range l.analyzers {
			if err := r.run(a); err != nil {
				return nil, err
			}
		}
		v.Findings = append(v.Findings, r.findings...)
		v.Benchmarks = append(v.Benchmarks, r.benchmarks()...)
	}
	return v, nil
}
