package audit

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/perfvet/perfvet/internal/audit/collect"
	"github.com/perfvet/perfvet/internal/audit/judge"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/text/human"
)

// A packageAudit is the audit of one package.
type packageAudit struct {
	*auditor
	pkg    *collect.Package
	binary *collect.Binary

	evidence  *judge.Package
	confirmed map[suspicion]bool
}

// A suspicion is a finding without its figures.
type suspicion struct {
	slip
	claim string
}

func suspicionOf(f *finding.Finding) suspicion {
	claim, _, _ := strings.Cut(f.Message, "\n")
	return suspicion{slipOf(f), claim}
}

// auditPackage returns the results for the selected benchmarks of p.
func (a *auditor) auditPackage(ctx context.Context, p *collect.Package) (results []Result) {
	selected := a.selected(p)
	if p.Err != nil && len(p.Benchmarks) == 0 {
		return []Result{{Package: p.Path, Status: Failed, Detail: "cannot load: " + p.Err.Error()}}
	}
	if len(selected) == 0 || ctx.Err() != nil {
		return nil
	}
	a.progress("building " + p.Path)
	binary, err := p.Build(ctx)
	if err != nil {
		for _, b := range selected {
			results = append(results, Result{Package: p.Path, Name: b.Name, Status: Failed, Detail: "cannot build: " + err.Error()})
		}
		return results
	}
	defer binary.Release()
	pa := &packageAudit{auditor: a, pkg: p, binary: binary}
	traces := pa.run(ctx, selected)
	results = pa.judge(ctx, traces, traces)

	// A sibling that excuses a finding may lie in another shard.
	others := slices.DeleteFunc(slices.Clone(p.Benchmarks), func(b *collect.Benchmark) bool { return !a.wanted(b.Name) || slices.Contains(selected, b) })
	if len(others) > 0 && slices.ContainsFunc(results, func(r Result) bool { return r.Status == Faulty }) {
		results = pa.judge(ctx, traces, slices.Concat(traces, pa.run(ctx, others)))
	}
	return results
}

// run returns the traces of benchmarks, in order.
func (pa *packageAudit) run(ctx context.Context, benchmarks []*collect.Benchmark) []*collect.Trace {
	traces := make([][]*collect.Trace, len(benchmarks))
	var group errgroup.Group
	group.SetLimit(pa.Parallel)
	for i, b := range benchmarks {
		group.Go(func() error {
			pa.progress(pa.pkg.Path + " " + b.Name)
			traces[i] = pa.binary.Run(ctx, b, collect.Options{Bench: pa.Bench, Skip: pa.Skip})
			pa.ran(traces[i])
			return nil
		})
	}
	_ = group.Wait() // failures are traces
	return slices.Concat(traces...)
}

// judge returns a result for each of traces, in the light of all.
func (pa *packageAudit) judge(ctx context.Context, traces, all []*collect.Trace) []Result {
	pa.evidence = &judge.Package{Path: pa.pkg.Path, Traces: all, Workload: pa.workload, Source: pa.source}
	pa.confirmed = map[suspicion]bool{}
	for _, b := range pa.pkg.Benchmarks {
		pa.evidence.Names = append(pa.evidence.Names, b.Name)
	}
	results := make([]Result, len(traces))
	for i, t := range traces {
		results[i] = pa.result(ctx, t)
	}
	return results
}

func (pa *packageAudit) result(ctx context.Context, t *collect.Trace) Result {
	r := Result{Package: pa.pkg.Path, Name: t.Name, Detail: t.Reason, namesake: t.Benchmark.Namesakes > 0}
	switch t.Status {
	case collect.Failed:
		r.Status = Failed
	case collect.Skipped:
		r.Status = Skipped
	case collect.Scenario:
		r.Status, r.Detail = Scenario, "not an ordinary benchmark: its scenario carries its own checks"
	case collect.Alike:
		r.Detail = fmt.Sprintf("judged on its first %s, which are those that a smaller row repeats", statements(t.First.Statements))
	case collect.Counted:
		pa.weigh(ctx, t, &r)
	}
	return r
}

// weigh fills in the result for a trace that has counts.
func (pa *packageAudit) weigh(ctx context.Context, t *collect.Trace, r *Result) {
	v := pa.evidence.Judge(t)
	// Once one row of a table has shown a fault again, the rest need not.
	if v.Doubt && (v.Finding == nil || !pa.confirmed[suspicionOf(v.Finding)]) {
		pa.progress(pa.pkg.Path + " " + t.Name + ", for longer")
		long := pa.runLonger(ctx, t)
		if long.Status != collect.Counted {
			r.Status, r.Detail = Failed, "in a longer run: "+long.Reason
			return
		}
		suspected := v.Finding
		t, v = long, pa.evidence.Judge(long)
		if suspected != nil && v.Finding != nil && suspicionOf(v.Finding) == suspicionOf(suspected) {
			pa.confirmed[suspicionOf(suspected)] = true
		}
	}
	r.Detail, r.Excuses, r.finding, r.unused = counts(t), v.Excuses, v.Finding, v.Unused
	if r.finding != nil {
		r.Status = Faulty
	} else if o, ok := judge.LeftOut(t); ok {
		r.omission = &o
	}
}

// runLonger runs a benchmark again, alone if it can do without its siblings.
func (pa *packageAudit) runLonger(ctx context.Context, t *collect.Trace) *collect.Trace {
	alone := pa.binary.Run(ctx, t.Benchmark, collect.Options{Only: t.Name, Long: true})[0]
	if alone.Status == collect.Counted || t.Name == t.Benchmark.Name {
		return alone
	}
	for _, again := range pa.binary.Run(ctx, t.Benchmark, collect.Options{Bench: pa.Bench, Skip: pa.Skip, Long: true}) {
		if again.Name == t.Name {
			return again
		}
	}
	return alone
}

// counts describes the work of a benchmark.
func counts(t *collect.Trace) string {
	if t.Loop == nil {
		last := t.Calls[len(t.Calls)-1]
		return fmt.Sprintf("no loop seen; %s timed at b.N = %s", human.Plural(last.Timed, "statement"), human.Number(float64(last.N)))
	}
	return fmt.Sprintf("setup %s, %s, over %s", human.Number(t.Setup.Statements), judge.Contrast(t), human.Plural(t.Loop.Iterations(), "iteration"))
}

func statements(n float64) string { return human.Plural(int(math.Round(n)), "statement") }
