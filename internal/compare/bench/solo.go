package bench

import (
	"context"
	"time"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/run/testname"
)

// IsPerftest reports whether the line is that of a perftest benchmark, which
// does its work in other processes.
func (r Result) IsPerftest() bool {
	_, ok := r.Value(results.Cold)
	return ok
}

// IsSolo reports whether the named benchmark keeps one goroutine busy and no
// other, and so loses nothing by having one processor. It repeats the run that
// gave the result like, and needs [CorrectTimers]. It goes by processor time,
// so the answer does not depend on the machine's load.
func (b Binary) IsSolo(ctx context.Context, name string, like Result, patience time.Duration) bool {
	// The collector's threads do not count: on one processor they take turns with it.
	env := []string{"PERFVET_CENSUS=1", "GOGC=off", "GOMEMLIMIT=1GiB"}
	r, err := b.Run(ctx, Job{Pattern: testname.Pattern(name), Iterations: like.Iterations, Patience: patience, Env: env}).Result(name)
	if err != nil {
		return false
	}
	const least, most = 0.25, 1.25 // the runtime's monitor thread takes up to a tenth
	each, _ := r.Value(results.Warm)
	if r.IsPerftest() {
		cpu, _ := r.Value(results.CPU)
		return least*each <= cpu && cpu <= most*each
	}
	own, _ := r.Value("perfvet-own")
	all, _ := r.Value("perfvet-all")
	return own > 0 && least*each*float64(r.Iterations) <= own && all <= most*own
}
