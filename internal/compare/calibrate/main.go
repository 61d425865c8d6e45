// Calibrate measures how often perfvet compare is right, on changes of known
// cost to real work, beside ten runs a side judged as benchstat judges them.
// It takes many minutes, so it is not part of the tests.
//
// Usage:
//
//	go run ./internal/compare/calibrate [flags] CHANGE...
//
// A CHANGE is 0 for a harmless one that alters the binary, or a rise in percent
// that is a multiple of 10.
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
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfvet/perfvet/internal/compare"
	"github.com/perfvet/perfvet/internal/human"
	"github.com/perfvet/perfvet/internal/stats"
	"github.com/perfvet/perfvet/internal/testname"
)

var (
	runs      = flag.Int("runs", 1, "how many times to compare the suite of 18 benchmarks")
	alone     = flag.Int("alone", 0, "compare this many single benchmarks instead, and time the whole command")
	busy      = flag.Int("busy", 1, "how many busy loops to run meanwhile")
	budget    = flag.Duration("budget", compare.DefaultBudget, "compare's budget for a benchmark")
	benchtime = flag.Duration("benchtime", time.Second, "the length of each run for benchstat; 0 to leave benchstat out")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, flag.Args())
	if stop(); err != nil {
		log.Fatal("calibrate: ", err)
	}
}

func run(ctx context.Context, args []string) error {
	var rises []int
	for _, arg := range args {
		rise, err := strconv.Atoi(arg)
		if err != nil || rise < 0 || rise%10 != 0 {
			return fmt.Errorf("the change %q is not 0 or a multiple of 10", arg)
		}
		rises = append(rises, rise)
	}
	if rises == nil || *runs < 1 {
		return errors.New("name the changes to try, such as 0 10 50, and at least one run")
	}
	r, err := newRepo(ctx)
	if err != nil {
		return err
	}
	defer os.RemoveAll(string(r))
	for range *busy {
		go func() {
			for runtime.LockOSThread(); ctx.Err() == nil; { //nolint:revive // the loop is the load
			}
		}()
	}
	for _, rise := range rises {
		t, err := try(ctx, r, rise)
		if err != nil {
			return err
		}
		t.print(rise)
	}
	return nil
}

// A tally holds what came of one change.
type tally struct {
	compare.Report
	seconds, layouts, estimates []float64
	benchstat                   []benchstatRow
	loads                       []float64
}

func try(ctx context.Context, r repo, rise int) (*tally, error) {
	patterns := slices.Repeat([]string{"."}, *runs)
	if *alone > 0 {
		patterns = nil
		names := []string{"Sort/ints", "JSON/structs", "Regexp/email", "Sort/reflect", "JSON/encode", "Regexp/date"}
		for i := range *alone {
			patterns = append(patterns, testname.Pattern("Benchmark"+names[i%len(names)]))
		}
	}
	t := new(tally)
	for _, pattern := range patterns {
		if err := r.change(rise); err != nil {
			return nil, err
		}
		if err := t.addComparison(ctx, r, pattern); err != nil {
			return nil, err
		}
		if *benchtime > 0 {
			rows, err := r.benchstat(ctx, pattern, *benchtime)
			if err != nil {
				return nil, err
			}
			t.benchstat = append(t.benchstat, rows...)
		}
	}
	return t, nil
}

func (t *tally) addComparison(ctx context.Context, r repo, pattern string) error {
	cfg := compare.Config{
		Dir: string(r), Ref: "HEAD", Patterns: []string{"."},
		Threshold: compare.DefaultThreshold, Budget: *budget, Benchtime: compare.DefaultBenchtime,
		Out: r.path(".git", "results"), Progress: func(string, ...any) {},
	}
	if err := cfg.Bench.Set(pattern); err != nil {
		return err
	}
	start := time.Now()
	report, err := compare.Run(ctx, cfg)
	if err != nil {
		return err
	}
	for _, o := range report.Outcomes {
		if o.Figures == nil {
			return fmt.Errorf("%s was not measured: %s %s", o.Name, o.Status, o.Cause)
		}
		spent := o.Spent
		if *alone > 0 {
			spent = time.Since(start)
		}
		rise := o.Figures[0].Change()
		log.Printf("%-26s %-12s %+6.1f%% %3d layouts %5.1f s", o.Name, o.Status, 100*rise, o.Layouts, spent.Seconds())
		t.seconds, t.layouts, t.estimates = append(t.seconds, spent.Seconds()), append(t.layouts, float64(o.Layouts)), append(t.estimates, 100*rise)
	}
	t.Outcomes = append(t.Outcomes, report.Outcomes...)
	text, _ := os.ReadFile("/proc/loadavg")
	first, _, _ := strings.Cut(string(text), " ")
	if load, err := strconv.ParseFloat(first, 64); err == nil {
		t.loads = append(t.loads, load)
	}
	return nil
}

func (t *tally) print(rise int) {
	fmt.Printf("true change +%d%%, %s on %s", rise, human.Plural(*busy, "busy loop"), human.Plural(runtime.NumCPU(), "processor"))
	if t.loads != nil {
		fmt.Printf(", load average %s", spread(t.loads))
	}
	fmt.Printf("\n  compare:   of %d, %d regressions, %d passed, %d inconclusive\n", len(t.Outcomes),
		t.Count(compare.Regressed), t.Count(compare.Passed), t.Count(compare.Inconclusive))
	fmt.Printf("             seconds %s; layouts %s; estimate in percent %s\n", spread(t.seconds), spread(t.layouts), spread(t.estimates))
	if t.benchstat == nil {
		return
	}
	var slower, over int
	for _, row := range t.benchstat {
		if row.significant && row.change > 0 {
			slower++
		}
		if row.significant && row.change > compare.DefaultThreshold {
			over++
		}
	}
	fmt.Printf("  benchstat: of %d, %d significantly slower, %d of them by over 5%%\n", len(t.benchstat), slower, over)
}

func spread(xs []float64) string {
	return fmt.Sprintf("%.1f (%.1f to %.1f)", stats.Median(xs), slices.Min(xs), slices.Max(xs))
}
