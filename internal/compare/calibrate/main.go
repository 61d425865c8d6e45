// Calibrate measures how often perfvet compare is right, on changes of known
// cost to real work, beside ten runs a side judged as benchstat judges them.
// It takes many minutes, so it is not part of the tests.
//
// Usage:
//
//	go run ./internal/compare/calibrate [flags] RISE
//
// RISE is a multiple of 10, in percent; 0 is a harmless change that alters the
// binary. The output is a row of the table in docs/compare.md. If interrupted,
// it counts the comparisons that had ended.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/perfvet/perfvet/internal/compare"
	"github.com/perfvet/perfvet/internal/run/testname"
)

var (
	runs      = flag.Int("runs", 1, "how many comparisons to make")
	alone     = flag.Bool("alone", false, "compare one benchmark at a time, not the suite of 18, and time the whole command")
	parallel  = flag.Int("p", 1, "how many comparisons to make at once")
	busy      = flag.Int("busy", 1, "how many busy loops to run meanwhile")
	budget    = flag.Duration("budget", compare.DefaultBudget, "compare's budget for a benchmark")
	benchtime = flag.Duration("benchtime", 100*time.Millisecond, "the length of each run for benchstat; 0 to leave benchstat out")
)

// singles are the benchmarks that -alone takes in turn.
var singles = []string{"Sort/ints", "JSON/structs", "Regexp/email", "Sort/reflect", "JSON/encode", "Regexp/date"}

func main() {
	log.SetFlags(0)
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	if stop(); err != nil {
		log.Fatal("calibrate: ", err)
	}
}

func run(ctx context.Context) error {
	rise, err := strconv.Atoi(flag.Arg(0))
	switch {
	case flag.NArg() != 1 || err != nil || rise < 0 || rise%10 != 0:
		return errors.New("name one rise in percent: 0 or a multiple of 10")
	case *runs < 1 || *parallel < 1:
		return errors.New("-runs and -p must be at least 1")
	}
	for range *busy {
		go func() {
			for runtime.LockOSThread(); ctx.Err() == nil; { //nolint:revive // the loop is the load
			}
		}()
	}
	var t tally
	var group errgroup.Group
	group.SetLimit(*parallel)
	for i := range *runs {
		pattern := "."
		if *alone {
			pattern = testname.Pattern("Benchmark" + singles[i%len(singles)])
		}
		group.Go(func() error { return try(ctx, rise, pattern, &t) })
	}
	if err := group.Wait(); err != nil && (ctx.Err() == nil || t.seconds == nil) {
		return err
	}
	fmt.Println(t.row(rise))
	return nil
}

// try makes the change in a new repository, and has both methods judge it.
func try(ctx context.Context, rise int, pattern string, t *tally) error {
	r, err := newRepo(ctx)
	if err != nil {
		return err
	}
	defer os.RemoveAll(string(r))
	if err := r.change(rise); err != nil {
		return err
	}
	outcomes, err := r.compare(ctx, pattern)
	if err != nil {
		return err
	}
	if t.addOutcomes(outcomes); *benchtime == 0 {
		return nil
	}
	rows, err := r.benchstat(ctx, pattern, *benchtime)
	t.addBenchstat(rows)
	return err
}

// compare runs perfvet compare with its usual settings.
func (r repo) compare(ctx context.Context, pattern string) ([]*compare.Outcome, error) {
	cfg := compare.Config{
		Dir: string(r), Ref: "HEAD", Patterns: []string{"."},
		Threshold: compare.DefaultThreshold, Budget: *budget, Benchtime: compare.DefaultBenchtime,
		Out: r.path(".git", "results"), Progress: func(string, ...any) {}, Settled: func(string) {},
	}
	if err := cfg.Bench.Set(pattern); err != nil {
		return nil, err
	}
	start := time.Now()
	report, err := compare.Run(ctx, cfg)
	if err != nil {
		return nil, err
	}
	for _, o := range report.Outcomes {
		if o.Figures == nil {
			return nil, fmt.Errorf("%s was not measured: %s %s", o.Name, o.Status, o.Cause)
		}
		if *alone {
			o.Spent = time.Since(start)
		}
		log.Printf("%-26s %-12s %+6.1f%% %3d layouts %5.1f s", o.Name, o.Status, 100*o.Figures[0].Change(), o.Layouts, o.Spent.Seconds())
	}
	return report.Outcomes, nil
}
