package collect

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/audit/probe"
	"github.com/perfvet/perfvet/internal/run/block"
	"github.com/perfvet/perfvet/internal/run/testname"
)

// Options say what to run of a benchmark. The zero value runs all of it.
type Options struct {
	Bench, Skip testname.Filter // as go test's -bench and -skip
	// Only, if not "", is the full name of the one sub-benchmark to run. Its
	// first iteration then finds nothing that its siblings have warmed.
	Only string
	// Long says to allow each benchmark 16 times the usual work.
	Long bool
}

// Run runs a top-level benchmark, and returns a trace for it or for each of
// its sub-benchmarks, in order. They share a fresh process, as under go test. A
// benchmark that cannot be counted is no error, and has a trace that says why.
func (b *Binary) Run(ctx context.Context, bench *Benchmark, o Options) []*Trace {
	r := &runner{Binary: b, bench: bench, Options: o, plan: b.plan}
	r.plan.Namesakes, r.plan.Only, r.plan.Effort = bench.Namesakes, o.Only, 1
	if o.Long {
		r.plan.Effort = 16
	}
	traces := r.all(ctx)
	// A loop whose bound does not show its origin is known by running b.N times.
	known := len(r.plan.Loops)
	for _, t := range traces {
		if t.hidden != nil {
			r.plan.Loops = append(slices.Clip(r.plan.Loops), slices.Index(b.probed.Blocks, t.hidden))
		}
	}
	if len(r.plan.Loops) > known {
		traces = r.all(ctx)
	}
	if o.Only != "" && len(traces) == 0 {
		return []*Trace{r.failed(o.Only, "did not run: its name differs from run to run")}
	}
	return traces
}

// A runner runs one top-level benchmark.
type runner struct {
	*Binary
	Options
	bench *Benchmark
	plan  probe.Plan
}

func (r *runner) failed(name, reason string) *Trace {
	return &Trace{Name: name, Benchmark: r.bench, Status: Failed, Reason: reason}
}

// all runs processes until every sub-benchmark has a trace. One is enough
// unless a sub-benchmark crashes it, or is cut short and leaves it unusable.
func (r *runner) all(ctx context.Context) (traces []*Trace) {
	plan, share := r.plan, 1
	for over := false; !over && ctx.Err() == nil; {
		out := r.process(ctx, plan, share)
		got, finished := r.read(out)
		failed := slices.IndexFunc(got, func(t *Trace) bool { return t.Status == Failed })
		spoilt := slices.IndexFunc(got, func(t *Trace) bool { return t.cut })
		switch {
		case failed < 0:
			over = finished
		case 0 <= spoilt && spoilt < failed:
			got = got[:failed] // it may have met what an unfinished iteration left
		case !plan.Collect && !errors.Is(out.err, errTimeout):
			// go test never runs two benchmarks at once, so they may share a port or a file.
			// And it collects between calls, so they may leave that to a finalizer to close.
			got, share, plan.Collect = got[:failed], r.pkg.shared.Parallel, true
		default:
			// A process that dies outside a sub-benchmark would die there again.
			over = finished || got[len(got)-1].parent
		}
		for _, t := range got {
			plan.Done = append(plan.Done, t.Name)
			plan.Repeated = append(plan.Repeated, t.repeated...)
		}
		traces = append(traces, got...)
	}
	return traces
}

// read turns what a process left into traces, and reports whether it got to the
// end of the top-level benchmark. If not, the last trace has failed.
func (r *runner) read(out outcome) (traces []*Trace, finished bool) {
	running, inParent := r.bench.Name, true
	var inherited *Trace
	for _, rec := range out.records {
		switch rec.Outcome {
		case probe.Began:
			running, inParent = rec.Name, false
		case probe.Branched:
			inParent = true
		case probe.Over:
			finished = true
		default:
			t := r.trace(rec, inherited)
			if t.Status == Failed && crashLine.MatchString(out.output) && rec == out.records[len(out.records)-1] {
				t.Reason = failure(out.output, "")
				return append(traces, t), rec.Name == r.bench.Name
			}
			if t.Status == Counted {
				inherited = t
			}
			traces, finished = append(traces, t), rec.Name == r.bench.Name
			running, inParent = rec.Name[:max(len(r.bench.Name), strings.LastIndex(rec.Name, "/"))], true
		}
	}
	if finished {
		return traces, true
	}
	last := r.failed(running, "did not run: the process ended first")
	switch last.parent = inParent; {
	case errors.Is(out.err, errTimeout):
		last.Reason = out.err.Error()
	case out.err != nil:
		last.Reason = failure(out.output, out.err.Error()+lastWords(out.output))
	}
	return append(traces, last), running == r.bench.Name && !inParent
}

// hiddenLoop returns the body of a loop in test code that ran b.N times in every call, or nil.
func (r *runner) hiddenLoop(calls []probe.Call) *block.Block {
	whole := slices.DeleteFunc(slices.Clone(calls), func(c probe.Call) bool { return c.CutShort })
	if len(whole) == 0 {
		return nil
	}
	for _, count := range whole[0].Rest.Counts {
		body := r.probed.Blocks[count.Block]
		other := func(c probe.Call) bool {
			return !slices.Contains(c.Rest.Counts, probe.Count{Block: count.Block, N: c.N})
		}
		if body.Kind == block.LoopBody && body.File().Test && !body.OverN && !slices.ContainsFunc(whole, other) {
			return body
		}
	}
	return nil
}
