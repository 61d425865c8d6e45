package compare

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/perfvet/perfvet/internal/compare/bench"
	"github.com/perfvet/perfvet/internal/compare/judge"
	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/run/testname"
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
	share float64

	iterations int  // 0 for a perftest benchmark, which is given a time
	duet       bool // the sides run at once on one processor

	judge   *judge.Benchmark
	layouts [][]judge.Pair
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
	t.judge, t.duet = t.newJudge(), t.suite.corrected && !t.suite.Serial
	var costs both[cost]
	for _, s := range []side{head, base} {
		var last bench.Result
		var err error
		if costs[s], last, err = t.size(ctx, s); err != nil {
			t.suite.fail(t.Outcome, s, err)
			return
		}
		t.duet = t.duet && t.suite.binaries[s].IsSolo(ctx, t.names[s], last, t.suite.patience())
	}
	if !t.isPerftest() {
		t.iterations = chooseIterations(costs, t.suite.Benchtime)
	}
	t.Spent = time.Since(start)
}

// size returns what a side's runs cost, and the result of the longest that it made.
func (t *trial) size(ctx context.Context, s side) (c cost, last bench.Result, err error) {
	if t.isPerftest() { // it sizes its own runs
		last, err = t.run(ctx, s, bench.Job{}).Result(t.names[s])
		return cost{}, last, err
	}
	stated := false // its ns/op is not the timer's
	c, err = findCost(func(iterations int) (probe, error) {
		run := t.run(ctx, s, bench.Job{Iterations: iterations})
		last, err = run.Result(t.names[s])
		each, ok := last.Value(results.Warm)
		if timed := time.Duration(each * float64(iterations)); ok && timed <= run.Wall {
			return probe{iterations, timed, run.Wall}, err
		}
		stated = true
		return probe{iterations, run.Wall, run.Wall}, err
	})
	if stated { // what looks like timed setup is the start of the process
		c.fixed, c.overhead = 0, c.fixed
	}
	return c, last, err
}

func (t *trial) newJudge() *judge.Benchmark {
	return judge.New(judge.Pair{Base: t.first[base], Head: t.first[head]}, float64(t.suite.Threshold), t.share)
}

func (t *trial) run(ctx context.Context, s side, job bench.Job) *bench.Transcript {
	job.Pattern, job.Patience = testname.Pattern(t.names[s]), t.suite.patience()
	job.Length = t.suite.Benchtime
	return t.suite.binaries[s].Run(ctx, job)
}

// runPair runs a job on each side.
func (t *trial) runPair(ctx context.Context, job func(side) bench.Job) (judge.Pair, *failure) {
	each := inTurn[*bench.Transcript]
	var parts both[*bench.Part]
	if t.duet {
		var err error
		if parts, err = bench.NewDuet(); err != nil {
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
// benchmark's share of the cost.
func (t *trial) sample(ctx context.Context, linking time.Duration) {
	start := time.Now()
	var layout []judge.Pair
	// Layouts differ about as much as runs do, so a new one is worth more than
	// another pair unless it is dear.
	for len(layout) == 0 || len(layout) < mostPairs && time.Since(start) < linking/2 {
		// With a fixed number, one side could always end just after a
		// collection and the other just before.
		iterations := min(t.iterations+rand.IntN(t.iterations/4+1), mostIterations)
		pair, failed := t.runPair(ctx, func(side) bench.Job { return bench.Job{Iterations: iterations} })
		switch {
		case failed == nil:
			layout = append(layout, pair)
		case t.duet:
			// It may need a port or a lock to itself, or several processors.
			t.duet, t.judge, t.layouts, layout, start = false, t.newJudge(), nil, nil, time.Now()
		default:
			t.suite.fail(t.Outcome, failed.side, failed.err)
			return
		}
	}
	t.add(layout, linking+time.Since(start))
}

// add takes a layout's pairs, which cost so long, and ends the trial if it is
// settled or cannot afford another.
func (t *trial) add(layout []judge.Pair, took time.Duration) {
	t.layouts = append(t.layouts, layout)
	t.judge.Add(layout)
	t.Layouts, t.Figures, t.Spent = t.judge.Layouts(), t.judge.Figures(), t.Spent+took

	needed := t.Spent + took
	if t.judge.Suspect() {
		needed /= overtime
	}
	switch verdict := t.judge.Verdict(); {
	case verdict == results.Fail:
		t.Status = Regressed
	case verdict == results.Pass:
		t.Status = Passed
	case needed > t.suite.Budget:
		t.Status = Inconclusive
	}
	if t.done() && t.Status != Passed {
		t.Rerun = t.suite.rerun(t.Outcome)
	}
}
