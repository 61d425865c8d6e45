// Calibrate measures how often perfvet compare is right, and how long it takes.
// It gives the figures in docs/compare.md. It takes many minutes, so it is not
// part of the tests. Run it from this module.
//
// Usage:
//
//	calibrate [flags] rise PERCENT [COMPARE-FLAGS]   21 benchmarks, each dearer by a multiple of 2.5%; 0 is a harmless edit
//	calibrate [flags] five PERCENT [COMPARE-FLAGS]   likewise for five: JSON, regexp, sort, map and RunParallel
//	calibrate [flags] hidden [COMPARE-FLAGS]         a longer sleep, a shared lock and a worse stride, which add no instructions
//	calibrate [flags] tree DIR COMPARE-ARGS          a working tree of your own, again and again
//	calibrate [flags] replay DIR COMMITS PACKAGES    each of the latest commits of a clone, against its parent
//	calibrate [flags] confirm DIR COMMIT BENCH PKG   a long timing of one commit by go test alone, for a quiet machine
//
// If interrupted, it counts the comparisons that had ended.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/perfvet/perfvet/internal/run/scratch"
)

var (
	runs      = flag.Int("runs", 1, "how many comparisons to make, except in a replay")
	busy      = flag.Int("busy", 2, "how many busy loops to run during each comparison")
	count     = flag.Int("count", 0, "also run go test -bench so many times a side, and judge that as benchstat does")
	benchtime = flag.Duration("benchtime", time.Second, "the length of each run of go test -bench")
	perfvet   = flag.String("perfvet", "", "the absolute `path` of the program to calibrate (default: build this module's)")
	keep      = flag.String("keep", "", "write what each comparison printed to a numbered file in `dir`")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, flag.Args())
	if stop(); err != nil {
		log.Fatal("calibrate: ", err)
	}
}

// A calibration is one call of the command.
type calibration struct {
	dir     string // for temporary files
	perfvet string
	tally
}

func run(ctx context.Context, args []string) error {
	folder, err := scratch.New("")
	if err != nil {
		return err
	}
	defer folder.Remove()
	c := &calibration{dir: folder.Path, perfvet: cmp.Or(*perfvet, filepath.Join(folder.Path, "perfvet.exe"))}
	try, err := c.choose(args)
	if err != nil {
		return err
	}
	if *perfvet == "" {
		if _, err := repo("").exec(ctx, "go", "build", "-o", c.perfvet, "github.com/perfvet/perfvet/cmd/perfvet"); err != nil {
			return err
		}
	}
	for range *runs {
		if err = try(ctx); err != nil {
			break
		}
	}
	if c.walls != nil {
		fmt.Print(c.summary())
	}
	if ctx.Err() != nil {
		return nil // an interrupt is the way to end early
	}
	return err
}

// The benchmarks that each experiment selects.
const (
	all  = "Sort|JSON|Regexp|Map|Parallel"
	five = "JSON/structs|Regexp/email|Sort/ints|Map/lookup|Parallel"
)

// choose returns the experiment that args name.
func (c *calibration) choose(args []string) (func(context.Context) error, error) {
	switch {
	case len(args) >= 2 && (args[0] == "rise" || args[0] == "five"):
		percent, err := strconv.ParseFloat(args[1], 64)
		rounds := baseline.rounds * (100 + percent) / 100
		if err != nil || percent < 0 || rounds != math.Trunc(rounds) {
			return nil, errors.New("the rise must be 0 or a multiple of 2.5")
		}
		change, pattern := baseline, map[string]string{"rise": all, "five": five}[args[0]]
		change.rounds = rounds
		return func(ctx context.Context) error { return c.plant(ctx, change, pattern, args[2:]) }, nil
	case len(args) >= 1 && args[0] == "hidden":
		change := settings{rounds: baseline.rounds, nap: 3, stride: 1031, locks: 1}
		return func(ctx context.Context) error { return c.plant(ctx, change, "Nap|Walk|Lock", args[1:]) }, nil
	case len(args) >= 3 && args[0] == "tree":
		return func(ctx context.Context) error { return c.compare(ctx, repo(args[1]), args[2:]...) }, nil
	case len(args) == 5 && args[0] == "confirm" && *runs == 1:
		return func(ctx context.Context) error { return c.confirm(ctx, args[1], args[2], args[3], args[4]) }, nil
	case len(args) >= 4 && args[0] == "replay" && *runs == 1:
		return func(ctx context.Context) error { return c.replay(ctx, args[1], args[2], args[3:]) }, nil
	}
	return nil, errors.New("name an experiment; go doc ./internal/compare/calibrate lists them")
}

// plant makes a change to the suite, and has it judged.
func (c *calibration) plant(ctx context.Context, change settings, pattern string, flags []string) error {
	r := repo(filepath.Join(c.dir, "suite"))
	defer os.RemoveAll(string(r))
	if err := r.create(ctx); err != nil {
		return err
	}
	if err := r.edit(change); err != nil {
		return err
	}
	if err := c.compare(ctx, r, slices.Concat([]string{"-bench", pattern}, flags, []string{"HEAD"})...); err != nil {
		return err
	}
	return c.benchstat(ctx, r, "HEAD", pattern, []string{"."})
}

// load keeps processors busy until stop is called.
func load(ctx context.Context) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	for range *busy {
		go func() {
			for runtime.LockOSThread(); ctx.Err() == nil; { //nolint:revive // the loop is the load
			}
		}()
	}
	return stop
}
