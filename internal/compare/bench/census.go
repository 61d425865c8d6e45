package bench

import (
	"context"
	"math"
	"os"

	"github.com/perfvet/perfvet/internal/measure/profile"
	"github.com/perfvet/perfvet/internal/measure/results"
)

// A Census says how a benchmark uses the machine.
type Census struct {
	Trace

	// Solo says that it keeps one goroutine busy and no other, and so loses
	// nothing by having one processor. It goes by processor time, so it does not
	// depend on the machine's load.
	Solo bool

	// Stated says that its ns/op is its own figure, and not the timer's.
	Stated bool

	// Profile holds the CPU samples of the run, setup included, or is nil.
	Profile *profile.Profile
}

// IsPerftest reports whether the line is that of a perftest benchmark, which
// does its work in other processes.
func (r Result) IsPerftest() bool {
	_, ok := r.Value(results.Cold)
	return ok
}

// TakeCensus runs the job, which selects the named benchmark, to see what it
// does. If the run fails, the census holds only its trace.
func (b Binary) TakeCensus(ctx context.Context, name string, job Job, profiled bool) (c Census, err error) {
	file, err := b.tempFile()
	if err != nil {
		return c, err
	}
	defer os.Remove(file)
	// The collector's threads do not count: on one processor they take turns with it.
	job.Env = []string{"PERFVET_CENSUS=1", "GOGC=off", "GOMEMLIMIT=1GiB"}
	if profiled {
		job.Flags = []string{"-test.cpuprofile=" + file}
	}
	run, trace, err := b.Witness(ctx, job)
	if err != nil {
		return c, err
	}
	c.Trace = trace
	r, err := run.Result(name)
	if err != nil {
		return c, err
	}
	each, _ := r.Value(results.Warm)
	timer, _ := r.Value("perfvet-timer")
	c.Solo, c.Stated = isSolo(r, trace), math.Abs(each*float64(r.Iterations)-timer) > timer/100
	c.Profile, _ = profile.Read(file) // it is empty unless profiled
	return c, nil
}

func isSolo(r Result, trace Trace) bool {
	const least, most = 0.25, 1.25 // the runtime's monitor thread takes up to a tenth
	each, _ := r.Value(results.Warm)
	if r.IsPerftest() {
		cpu, _ := r.Value(results.CPU)
		return least*each <= cpu && cpu <= most*each
	}
	if trace.Started != nil {
		return false // a program that it starts would see one processor only
	}
	own, _ := r.Value("perfvet-own")
	all, _ := r.Value("perfvet-all")
	return own > 0 && least*each*float64(r.Iterations) <= own && all <= most*own
}
