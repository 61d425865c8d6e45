package compare

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/perfvet/perfvet/internal/compare/bench"
	"github.com/perfvet/perfvet/internal/compare/judge"
	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/run/clock"
	"github.com/perfvet/perfvet/internal/run/host"
	"github.com/perfvet/perfvet/internal/run/testname"
	"github.com/perfvet/perfvet/internal/run/valgrind"
	"github.com/perfvet/perfvet/internal/text/human"
)

const (
	mostPairs = 8 // with one layout

	// overtime is how many budgets a benchmark gets while it is past the threshold
	// in every sample. Slow links or runs would otherwise let a plain regression through.
	overtime = 3
)

// A trial measures one benchmark that works on both sides.
type trial struct {
	*Outcome
	suite *suite
	names both[string]
	first both[bench.Result] // of a single iteration
	terms judge.Terms
	tried both[*bench.Transcript] // the runs that gave first, if they ran nothing else

	costs      both[cost]
	census     both[bench.Census]
	iterations int  // 0 for a perftest benchmark, which is given a time
	duet       bool // the sides run at once on one processor
	exclusive  bool // they must never run at once

	judge   *judge.Benchmark
	layouts [][]judge.Pair

	ahead     *judge.Pair // of the current layout, if one has been run ahead of its turn
	aheadTook time.Duration

	uncounted error                  // why its instructions are not counted
	counts    []both[valgrind.Lines] // of one operation, a repeat each
}

// A failure is that of one side's run.
type failure struct {
	side side
	err  error
}

func (t *trial) done() bool { return t.Status != "" }

func (t *trial) isPerftest() bool { return t.first[base].IsPerftest() || t.first[head].IsPerftest() }

// begin decides how the benchmark is to be run.
func (t *trial) begin(ctx context.Context) {
	start := time.Now()
	t.terms.Resolution = clock.Resolution()
	t.judge = t.newJudge()
	if failed := t.size(ctx); failed != nil {
		t.suite.fail(t.Outcome, failed.side, failed.err)
		return
	}
	// A census that fails is empty, which rules out both a duet and counting.
	_ = t.prepare(func(s side) (err error) {
		job := t.job(s, bench.Job{Iterations: (t.iterations + 1) / 2})
		t.census[s], err = t.suite.binaries[s].TakeCensus(ctx, t.names[s], job, t.suite.valgrind != "")
		return err
	})
	t.duet = t.suite.timer.Plain == nil && !t.exclusive && t.first[base].IsPerftest() == t.first[head].IsPerftest() &&
		t.census[base].Solo && t.census[head].Solo
	if read := t.suite.changes.DataAmong(t.census[head].Opened); read != nil {
		t.Notes = append(t.Notes, fmt.Sprintf("%s differs too, and each side read its own", human.List(read, 3)))
	}
	t.uncounted = t.checkCountable()
	t.Spent = time.Since(start)
}

// size finds what each side's runs cost, and chooses their iterations.
func (t *trial) size(ctx context.Context) *failure {
	if t.isPerftest() {
		return nil // it sizes its own runs
	}
	failed := t.prepare(func(s side) (err error) {
		t.costs[s], err = findCost(func(iterations int) (probe, error) {
			run := t.tried[s]
			if run == nil || iterations > 1 {
				run = t.run(ctx, s, bench.Job{Iterations: iterations})
			}
			result, err := run.Result(t.names[s])
			return newProbe(run, result), err
		})
		return err
	})
	if failed == nil {
		t.iterations = chooseIterations(t.costs, t.suite.Benchtime)
	}
	return failed
}

// prepare takes a step whose times judge nothing, on both sides at once if it
// can. If that fails, the benchmark may need a port or a lock to itself.
func (t *trial) prepare(step func(side) error) *failure {
	each := together[error]
	if t.exclusive {
		each = inTurn
	}
	errs := each(step)
	for _, s := range []side{head, base} {
		switch {
		case errs[s] == nil:
		case t.exclusive, errors.Is(errs[s], bench.ErrHung): // a second try would take as long
			return &failure{s, errs[s]}
		default:
			t.exclusive = true
			return t.prepare(step)
		}
	}
	return nil
}

func (t *trial) newJudge() *judge.Benchmark {
	return judge.New(judge.Pair{Base: t.first[base], Head: t.first[head]}, t.terms)
}

// job completes a job that runs this benchmark on a side.
func (t *trial) job(s side, job bench.Job) bench.Job {
	job.Pattern, job.Patience, job.Length = testname.Pattern(t.names[s]), t.suite.patience(), t.suite.Benchtime
	return job
}

func (t *trial) run(ctx context.Context, s side, job bench.Job) *bench.Transcript {
	return t.suite.binaries[s].Run(ctx, t.job(s, job))
}

// timePair runs a pair that is to be judged.
func (t *trial) timePair(ctx context.Context, processor int) (judge.Pair, *failure) {
	// With a fixed number, one side could always end just after a
	// collection and the other just before.
	iterations := min(t.iterations+rand.IntN(t.iterations/4+1), mostIterations)
	return t.runPair(ctx, processor, func(side) bench.Job { return bench.Job{Iterations: iterations} })
}

// runPair runs a job on each side. The processor is for a duet.
func (t *trial) runPair(ctx context.Context, processor int, job func(side) bench.Job) (judge.Pair, *failure) {
	each := inTurn[*bench.Transcript]
	var parts both[*bench.Part]
	if t.duet {
		var err error
		if parts, err = (bench.Duet{Processor: processor, Children: t.isPerftest(), Narrow: t.suite.narrow}).Parts(); err != nil {
			return judge.Pair{}, &failure{head, err}
		}
		each = together
	}
	runs := each(func(s side) *bench.Transcript {
		j := job(s)
		j.Part = parts[s]
		return t.run(ctx, s, j)
	})
	var lines both[bench.Result]
	for _, s := range []side{head, base} {
		var err error
		if lines[s], err = runs[s].Result(t.names[s]); err != nil {
			return judge.Pair{}, &failure{s, err}
		}
	}
	return judge.Pair{Base: lines[base], Head: lines[head]}, nil
}

// sample measures with the current layout, for which linking is this
// benchmark's share of the cost, and settles the trial if it can.
func (t *trial) sample(ctx context.Context, linking time.Duration) {
	start := time.Now()
	var layout []judge.Pair
	if t.ahead != nil {
		layout, start, t.ahead = append(layout, *t.ahead), start.Add(-t.aheadTook), nil
	}
	// Layouts differ about as much as runs do, so a new one is worth more than
	// another pair unless it is dear. To a count, all layouts are alike.
	patience := linking / 2
	if t.judge.WantsPairs() {
		patience = max(4*linking, time.Second)
	}
	for len(layout) == 0 || len(layout) < mostPairs && time.Since(start) < patience {
		pair, failed := t.timePair(ctx, host.Processor())
		switch {
		case failed == nil:
			layout = append(layout, pair)
		case t.duet:
			// It may need a port or a lock to itself.
			t.duet, t.exclusive = false, true
			t.judge, t.layouts, t.counts, layout, start = t.newJudge(), nil, nil, nil, time.Now()
		default:
			t.suite.fail(t.Outcome, failed.side, failed.err)
			return
		}
	}
	if why, stop := t.add(layout, linking+time.Since(start)); stop {
		t.close(ctx, why)
	}
}

// add takes a layout's pairs, which cost so long. It reports whether the trial
// is to stop, and why if that is not because it has a verdict.
func (t *trial) add(layout []judge.Pair, took time.Duration) (why string, stop bool) {
	t.layouts = append(t.layouts, layout)
	t.judge.Add(layout)
	t.Spent += took
	needed := t.Spent + took
	if t.judge.Suspect() {
		needed /= overtime
	}
	switch verdict, _ := t.judge.Verdict(); {
	case verdict != results.Inconclusive:
		return "", true
	case t.judge.Figures() == nil:
		return "it reports no figure that can be judged", true
	case t.judge.Unresolved():
		return "its timer ran for too few steps of the clock to tell; does it loop on b.Loop or up to b.N?", true
	case needed > t.suite.Budget && !t.judge.Alarming():
		return fmt.Sprintf("the budget of %v is spent", t.suite.Budget), true
	}
	return "", false
}

// close settles the trial on the evidence that it has. why says what cut it short, if anything.
func (t *trial) close(ctx context.Context, why string) {
	if verdict, _ := t.judge.Verdict(); verdict == results.Inconclusive {
		t.judge.Close()
	}
	verdict, basis := t.judge.Verdict()
	status, cause := statusOf(verdict), ""
	t.Layouts, t.Figures, t.DecidedBy = t.judge.Layouts(), t.judge.Figures(), basis
	shared := t.suite.sharedFiles(t.census[head].Trace)
	switch {
	case status == Regressed:
		t.suite.Progress("%s: profiling %s", t.Package, t.Name)
		t.explain(ctx)
	case shared != "":
		status, cause, t.DecidedBy, t.Unchecked = Inconclusive, shared, "", true
	case status == Inconclusive:
		cause = why
		if t.uncounted != nil && !errors.Is(t.uncounted, valgrind.ErrUnsupported) {
			cause += "\ncounting its instructions would help, but " + t.suite.original(t.uncounted).Error()
		}
	default:
		t.Improved = t.judge.Improved()
		if t.judge.Overruled() {
			t.Notes = append(t.Notes, "its instructions rose past the threshold, but the clock shows that its time did not")
		}
		if t.judge.Placed() {
			t.Notes = append(t.Notes, "its time leans past the threshold and its instructions do not; where data lies in memory can move a time by up to 5%")
		}
	}
	if status != Passed {
		t.Rerun = t.suite.rerun(t.Outcome, status)
	}
	t.suite.settle(t.Outcome, status, cause)
}
