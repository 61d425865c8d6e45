package audit

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/perfvet/perfvet/internal/audit/probe"
	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/run/instrument"
)

// confirmEffort is how many times longer a benchmark is run to confirm a fault.
const confirmEffort = 16

// A sub-benchmark whose first iteration has over maxSibling statements is left
// out if another runs the same loop. The largest size of a sweep would take
// longer than all the rest, to show the same.
const maxSibling = 100_000_000

// maxIteration is the like limit on any benchmark, unless -bench selects it. It
// takes seconds to reach, and unlike a timeout does not depend on the load.
const maxIteration = 1_000_000_000

// A runner audits the benchmarks of one test binary.
type runner struct {
	*auditor
	suite  *suite
	dir    string
	binary *instrument.Probed
	plan   probe.Plan // the part that all benchmarks share
}

func (a *auditor) newRunner(ctx context.Context, s *suite, test *instrument.Test) (*runner, error) {
	binary, err := test.CountBlocks(ctx, instrument.Probe{Source: probe.Source, Testing: probe.Testing, Prologues: probe.Prologues})
	if err != nil {
		return nil, err
	}
	r := &runner{auditor: a, suite: s, dir: test.Dir, binary: binary, plan: probe.Plan{Counters: binary.Count, Effort: 1}}
	for _, f := range binary.Files {
		r.plan.Bases = append(r.plan.Bases, probe.Base{Key: f.Key, ID: f.Base})
		if f.Package != model.Perftest {
			continue
		}
		// The model does not follow a benchmark into another package's helper.
		for i, b := range f.Blocks {
			if b.Kind == instrument.Entry && slices.Contains([]string{".Run", ".Compare", ".Scale"}, strings.TrimPrefix(b.Func, f.Package)) {
				r.plan.Foreign = append(r.plan.Foreign, f.Base+i)
			}
		}
	}
	return r, nil
}

// A leaf is the audit of a benchmark without sub-benchmarks, before it is
// weighed against its siblings.
type leaf struct {
	Result
	faults  []flaw
	steady  map[int]bool // the blocks that its later iterations run
	loop    probe.Frame  // where its timed loop is, if one was seen
	tooLong bool         // it ran into Plan.MaxFirst
}

// audit returns the results for b and all its sub-benchmarks.
func (r *runner) audit(ctx context.Context, b *benchmark) []Result {
	plan := r.plan
	plan.Target, plan.Leave = b.name, !b.tearsDown
	if r.Bench == "" {
		plan.MaxFirst = maxIteration
	}
	for _, f := range r.binary.Files {
		if !f.Test {
			continue
		}
		for i, block := range f.Blocks {
			if block.Kind == instrument.LoopBody && b.loops[line{f.Path, block.Guard}].overN && !slices.Contains(plan.Loops, f.Base+i) {
				plan.Loops = append(plan.Loops, f.Base+i)
			}
		}
	}
	leaves := r.explore(ctx, b, plan)
	slices.SortFunc(leaves, func(x, y leaf) int { return strings.Compare(x.Name, y.Name) })
	tried := map[probe.Frame]bool{}
	for _, l := range leaves {
		tried[l.loop] = tried[l.loop] || !l.tooLong || l.Name == b.name
	}
	for i, l := range leaves {
		if !tried[l.loop] { // each loop is tried at one size at least
			plan.Target, tried[l.loop] = l.Name, true
			if alone := r.explore(ctx, b, plan); len(alone) == 1 {
				leaves[i] = alone[0]
			}
		}
	}
	results := make([]Result, len(leaves))
	for i, l := range leaves {
		for _, f := range l.faults {
			// A warm benchmark beside a cold one is half of a comparison.
			paid := f.check == warmonly && !fault.Says(l.Name, coldWords...) &&
				slices.ContainsFunc(leaves, func(other leaf) bool { return other.steady[f.skipped] && other.Name != l.Name })
			if !paid && (f.check != errorpath || !mixedTable(l, leaves)) {
				l.Status, l.findings = Faulty, append(l.findings, f.finding(r.suite.path, l.Name))
			}
		}
		results[i] = l.Result
	}
	return results
}

// explore audits the plan's benchmark or, if it has sub-benchmarks, each of them.
func (r *runner) explore(ctx context.Context, b *benchmark, plan probe.Plan) []leaf {
	t, result := r.trace(ctx, b, plan)
	switch {
	case t == nil:
		return []leaf{{Result: result}}
	case len(t.Subs) == 0 && !r.filter.SelectsWhole(plan.Target):
		return nil
	case t.Outcome == probe.TooLong:
		loops := t.Calls[0].Loops
		return []leaf{{loop: loops[len(loops)-1].At, tooLong: true, Result: Result{
			Package: r.suite.path, Name: t.name, Status: Skipped,
			Detail: "an iteration has over " + number(plan.MaxFirst) + " statements; to audit it, select it alone with -bench",
		}}}
	case len(t.Subs) == 0:
		return []leaf{r.judge(ctx, t, plan)}
	}
	var mu sync.Mutex
	var leaves []leaf
	var group errgroup.Group
	group.SetLimit(r.Parallel)
	for _, name := range t.Subs {
		if r.filter.Selects(name) {
			sub := plan
			sub.Target, sub.MaxFirst = name, maxSibling
			group.Go(func() error {
				found := r.explore(ctx, b, sub)
				mu.Lock()
				defer mu.Unlock()
				leaves = append(leaves, found...)
				return nil
			})
		}
	}
	_ = group.Wait() // failures are results
	return leaves
}

// judge audits a benchmark without sub-benchmarks, given a first trace of it.
func (r *runner) judge(ctx context.Context, t *trace, plan probe.Plan) leaf {
	plan.MaxFirst = 0
	if body, ok := t.unseenLoop(); ok {
		plan.Loops = append(slices.Clip(plan.Loops), body)
		again, result := r.trace(ctx, t.benchmark, plan)
		if again == nil {
			return leaf{Result: result}
		}
		t = again
	}
	l := leaf{Result: Result{Package: r.suite.path, Name: t.name, Detail: t.counts()}, steady: t.steady()}
	if t.cold != nil {
		l.loop = t.cold.At
	}
	r.cover(t.timedFuncs())

	// A fault must show again in a new process and a longer run, which rules out
	// chance and work that recurs only rarely.
	suspected := t.faults(ctx)
	if len(suspected) > 0 || t.rising() {
		plan.Effort = confirmEffort
		long, result := r.trace(ctx, t.benchmark, plan)
		if long == nil {
			result.Detail = "in a longer run: " + result.Detail
			return leaf{Result: result}
		}
		l.faults = slices.DeleteFunc(long.faults(ctx), func(f flaw) bool {
			return !slices.ContainsFunc(suspected, func(g flaw) bool { return g.check == f.check })
		})
		if f, ok := long.growth(); ok && len(l.faults) == 0 {
			l.faults = append(l.faults, f)
		}
	}
	if f, ok := r.profile.stale(t); ok {
		l.faults = append(l.faults, f)
	}
	return l
}

// trace records the plan's benchmark. If that gives no counts to judge, it
// returns a nil trace and the benchmark's result.
func (r *runner) trace(ctx context.Context, b *benchmark, plan probe.Plan) (*trace, Result) {
	r.progress(r.suite.path + " " + plan.Target)
	rec, output, err := r.run(ctx, plan, 1)
	if r.Parallel > 1 && !errors.Is(err, errTimeout) && (err != nil || rec.Outcome == probe.Failed) {
		// go test never runs two benchmarks at once, so they may share a port or a file.
		rec, output, err = r.run(ctx, plan, r.Parallel)
	}
	result := Result{Package: r.suite.path, Name: plan.Target, Status: Failed}
	switch {
	case err != nil:
		result.Detail = err.Error()
	case rec.Outcome == probe.Failed:
		result.Detail = failure(output, "it gave no reason")
	case rec.Outcome == probe.Skipped:
		result.Status, result.Detail = Skipped, lastLog(output, "")
	case rec.Outcome == probe.Foreign:
		result.Status = Scenario
	case len(rec.Subs) == 0 && rec.Calls[0].Timed+rec.Calls[0].Untimed == 0:
		result.Status, result.Detail = Skipped, "it is part of the runtime, which has no counters"
	default:
		return newTrace(r, b, plan.Target, rec), Result{}
	}
	return nil, result
}

// run runs one process, which takes up the given share of those allowed.
func (r *runner) run(ctx context.Context, plan probe.Plan, share int) (*probe.Record, string, error) {
	if err := r.processes.Acquire(ctx, int64(share)); err != nil {
		return nil, "", err
	}
	defer r.processes.Release(int64(share))
	return record(ctx, r.binary.Path, r.dir, plan, r.Timeout)
}
