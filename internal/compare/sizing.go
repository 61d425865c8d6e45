package compare

import (
	"math"
	"time"

	"github.com/perfvet/perfvet/internal/compare/bench"
	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/run/valgrind"
)

const (
	// longestRun is go test's own default. No run is stretched beyond it.
	longestRun = time.Second

	mostIterations = 1_000_000_000 // as in package testing
)

// A probe is what one run of a benchmark cost.
type probe struct {
	iterations  int
	timed, wall time.Duration // inside the timer, and of the whole process
	used        time.Duration // the process's CPU time
	stated      bool          // its ns/op is not the timer's, so timed is the process's CPU time
}

func newProbe(run *bench.Transcript, result bench.Result) probe {
	p := probe{iterations: result.Iterations, wall: run.Wall, used: run.Used}
	each, ok := result.Value(results.Warm)
	p.timed = time.Duration(each * float64(result.Iterations))
	if p.stated = !ok || p.timed > run.Wall; p.stated {
		p.timed = run.Used // a busy machine delays the start of a process by more than a short run lasts
	}
	return p
}

// A cost predicts a run's cost from its number of iterations, in nanoseconds.
type cost struct {
	fixed, each       float64 // inside the timer
	overhead, allEach float64 // outside it, and both inside and outside

	usedFirst, usedEach float64 // CPU time: of a run of one iteration, and of each further one
}

// findCost runs a benchmark with more and more iterations, until their cost
// stands clear of what every run pays.
func findCost(run func(iterations int) (probe, error)) (cost, error) {
	first, err := run(1)
	last, goal := first, first.timed+20*time.Millisecond
	for err == nil && last.iterations < mostIterations &&
		last.timed-first.timed < goal && last.timed < longestRun && last.wall-first.wall < longestRun {
		known := max(last.timed-first.timed, last.timed/10, 1)
		if last == first {
			known = max(first.timed, 1)
		}
		growth := min(1.25*float64(goal)/float64(known), float64(longestRun)/float64(max(last.wall-first.wall, 1)), 1000)
		last, err = run(int(min(float64(last.iterations)*max(growth, 2), mostIterations)))
	}
	if err != nil {
		return cost{}, err
	}
	// On a busy machine most of the wall time is a wait, which a longer run would have more of.
	c := cost{each: max(float64(last.timed), 1) / float64(last.iterations), overhead: float64(min(first.wall-first.timed, first.used))}
	if more := float64(last.iterations - 1); more > 0 && last.timed > first.timed {
		c.each = float64(last.timed-first.timed) / more
		c.fixed = max(0, float64(first.timed)-c.each)
		c.allEach = float64(last.wall-first.wall) / more
	}
	c.allEach = max(c.allEach, c.each)
	c.usedFirst, c.usedEach = float64(first.used), c.each
	if more := float64(last.iterations - 1); more > 0 {
		// A sleeping benchmark uses little, but sleeps under Valgrind too.
		c.usedEach = max(float64(last.used-first.used)/more, c.each/valgrind.Slowdown)
	}
	if last.stated { // what looks like timed setup is the start of the process
		c.fixed, c.overhead = 0, c.fixed
	}
	return c, nil
}

// chooseIterations returns one number of iterations for both sides, since what
// an iteration costs or allocates may depend on how many there are.
func chooseIterations(costs both[cost], benchtime time.Duration) int {
	longest := float64(max(longestRun, 2*benchtime))
	wanted, allowed := 1.0, float64(mostIterations)
	for _, c := range costs {
		// Setup inside the timer is to be a small part of the figure, as it is
		// under go test. Setup outside it is to be paid seldom.
		wanted = max(wanted, max(float64(benchtime), 20*c.fixed, c.overhead)/c.each)
		allowed = min(allowed, longest/c.allEach)
	}
	return int(max(1, math.Round(min(wanted, allowed))))
}

// outlast runs a benchmark for twice the iterations of a measured run.
func outlast(run func(iterations int) (probe, error), benchtime time.Duration) error {
	c, err := findCost(run)
	// A stall of the machine makes iterations look dear, which would cut the run
	// short. So each run checks the cost that sized it.
	for done := 0; err == nil && c.each < float64(longestRun); { // a longer operation has been run whole
		wanted := min(2*chooseIterations(both[cost]{c, c}, benchtime), mostIterations)
		if wanted < 2*done {
			break
		}
		var p probe
		p, err = run(wanted)
		done = wanted
		c.each, c.allEach = min(c.each, float64(p.timed+1)/float64(done)), min(c.allEach, float64(p.wall+1)/float64(done))
	}
	return err
}
