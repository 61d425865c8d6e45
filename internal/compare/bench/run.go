package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/perfvet/perfvet/internal/run/proc"
)

// A Binary is a test binary and where it runs.
type Binary struct {
	Path string
	Site
}

// A Job is one run of a binary.
type Job struct {
	Pattern    string        // as for -bench
	Iterations int           // of each benchmark; 0 to run for Length
	Length     time.Duration // as for -benchtime
	Patience   time.Duration // the longest that the run may go without starting a benchmark
	Part       *Part         // its part in a duet, which the run uses up; or nil
	Under      []string      // a command line to run the binary under; or nil
	Flags      []string      // more of the binary's flags
	Env        []string
}

// Run runs the job. What goes wrong in the binary is told by the transcript.
func (b Binary) Run(ctx context.Context, job Job) *Transcript {
	benchtime := job.Length.String()
	if job.Iterations > 0 {
		benchtime = strconv.Itoa(job.Iterations) + "x"
	}
	// Only this form of -test.v tells of skips, and marks the lines of
	// package testing apart from those of the benchmark.
	flags := []string{"-test.run=^$", "-test.v=test2json", "-test.benchmem", "-test.bench=" + job.Pattern, "-test.benchtime=" + benchtime}
	argv := slices.Concat(job.Under, []string{b.Path}, flags, job.Flags)
	env := slices.Concat(b.Env, []string{"PERFTEST_OUT=", "PERFTEST_PROFILE=", "PERFTEST_INSTRUCTIONS="}, job.Env)

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(job.Patience, func() { cancel(fmt.Errorf("%w after %v", ErrHung, job.Patience)) })
	defer watchdog.Stop()
	cmd := proc.Command(ctx, b.Dir, env, argv[0], argv[1:]...)
	out := &reader{started: func() { watchdog.Reset(job.Patience) }}
	cmd.Stdout, cmd.Stderr = out, out

	start := time.Now()
	var err error
	if job.Part != nil {
		err = job.Part.start(cmd)
	} else {
		err = cmd.Start()
	}
	if err == nil {
		err = cmd.Wait()
	}
	t := out.finish(err)
	t.Wall, t.Killed = time.Since(start), ctx.Err() != nil
	if state := cmd.ProcessState; state != nil {
		t.Used = state.UserTime() + state.SystemTime()
	}
	return t
}

// ErrHung is the failure of a benchmark that outlasted a job's Patience.
var ErrHung = errors.New("still running")
