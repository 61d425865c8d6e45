package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/perfvet/perfvet/analyzers"
	"github.com/perfvet/perfvet/internal/compare"
	"github.com/perfvet/perfvet/internal/compare/review"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/finding/ignore"
	"github.com/perfvet/perfvet/internal/finding/sarif"
	"github.com/perfvet/perfvet/internal/text/progress"
)

func init() {
	register(&command{
		name:    "compare",
		args:    "[flags] REF [PACKAGES]",
		summary: "tell whether the working tree is slower than a git revision",
		doc: `Compare builds the git revision REF and the working tree, uncommitted changes
included, in temporary copies. Of the benchmarks of PACKAGES (default: the
current folder's), it measures those that the change can touch, on both sides.

If valgrind is on PATH, a count of instructions decides most of them in seconds,
and the clock looks for what counts cannot see. Otherwise the clock decides.
Allocations and perftest's counts are judged too.

It also finds the benchmarks that the change has made misleading: warmonly, for a
gain that only repeated calls get, and stalepath, for timed code whose callers
have left. untimed lists the changed functions that no benchmark times.

A comment "//perfvet:threshold 15% reason" gives a benchmark its own threshold.
A line "Perfvet-Accept: BenchmarkName 20% reason" in the message of a commit
since REF accepts a regression of up to that size.

The exit status is 1 for a regression, or for a warmonly or stalepath finding. It
is 2 if a benchmark is broken or newly skips in the working tree, if nothing was
decided, or if there is nothing to compare.`,
		setup: setupCompare,
	})
}

func setupCompare(fs *flag.FlagSet) action {
	cfg := compare.Config{Threshold: compare.DefaultThreshold}
	fs.Var(&cfg.Threshold, "threshold", "the largest `rise` that passes, such as 10%")
	fs.Var(&cfg.Bench, "bench", "compare only the benchmarks that match `regexp`, as in go test")
	fs.Var(&cfg.Skip, "skip", "leave out the benchmarks that match `regexp`, as in go test")
	fs.DurationVar(&cfg.Budget, "budget", compare.DefaultBudget, "the most `time` to spend on each benchmark, unless it keeps coming out past the threshold")
	fs.DurationVar(&cfg.Total, "total", 0, "the most `time` to spend on the whole run, likewise (default: a quarter of -budget for each benchmark, and three more budgets)")
	fs.DurationVar(&cfg.Benchtime, "benchtime", compare.DefaultBenchtime, "the least `time` for one run of a benchmark")
	fs.BoolVar(&cfg.Serial, "serial", false, "never run the two sides at once or confine them to one processor")
	fs.Var(&cfg.Shard, "shard", "compare only part `I/N` of the benchmarks")
	fs.StringVar(&cfg.Tags, "tags", "", "a comma-separated `list` of build tags, as in go build")
	fs.StringVar(&cfg.Out, "o", "", "keep results and profiles in `dir`, for benchstat and perfvet report")
	fs.StringVar(&cfg.Generate, "generate", "", "a shell `command` that makes, at REF, the generated files that git ignores; none to share the working tree's")
	fs.Func("omit", "leave `path` out of the copies; may be repeated", func(path string) error {
		cfg.Omit = append(cfg.Omit, path)
		return nil
	})
	sarifFile := fs.String("sarif", "", "also write the findings to `file`, as SARIF 2.1.0")
	fs.Func("profile", "rank untimed code by the CPU profile, cover profile or GOCOVERDIR folder at `path`; may be repeated", func(path string) error {
		cfg.Review.Profiles = append(cfg.Review.Profiles, path)
		return nil
	})
	checks := newSwitches(fs, review.Checks)
	strict := fs.Bool("strict", false, "fail if a benchmark is inconclusive")
	asJSON := fs.Bool("json", false, "print one JSON object a benchmark")
	asMarkdown := fs.Bool("markdown", false, "print a pull-request comment")

	return func(ctx context.Context, out streams, args []string) (err error) {
		write := (*compare.Report).WriteText
		switch {
		case len(args) == 0 || args[0] == "":
			return usagef("name the git revision to compare with, such as main or HEAD")
		case cfg.Budget <= 0 || cfg.Benchtime <= 0 || cfg.Total < 0:
			return usagef("-budget, -total and -benchtime must be positive")
		case *asJSON && *asMarkdown:
			return usagef("choose one of -json and -markdown")
		case *asJSON:
			write = (*compare.Report).WriteJSON
		case *asMarkdown:
			write = (*compare.Report).WriteMarkdown
		}
		if cfg.Ref, cfg.Patterns = args[0], args[1:]; len(cfg.Patterns) == 0 {
			cfg.Patterns = []string{"."}
		}
		if cfg.Dir, err = os.Getwd(); err != nil {
			return err
		}
		if err := checkSARIF(*sarifFile); err != nil {
			return err
		}
		cfg.Review.Enabled, cfg.Review.Known = checks.enabled, ignore.Names(analyzers.All())
		line := progress.New(out.stderr)
		log := out.stdout
		if *asJSON || *asMarkdown {
			log = out.stderr // another program reads the report
		}
		cfg.Progress = line.Set
		cfg.Settled = func(text string) {
			line.Clear()
			fmt.Fprintln(log, text)
		}
		report, err := compare.Run(ctx, cfg)
		if line.Clear(); err != nil {
			return err
		}
		if err := write(report, out.stdout); err != nil {
			return err
		}
		if *asJSON { // which has no place for them
			for _, warning := range report.Warnings {
				fmt.Fprintln(out.stderr, "warning:", warning)
			}
		}
		if err := writeSARIF(*sarifFile, sarif.Log{Tool: finding.Compare, Root: sarif.Root(cfg.Dir), Findings: report.Findings()}); err != nil {
			return err
		}
		return compareStatus(report, *strict)
	}
}

// compareStatus returns the error that gives a report's exit status.
func compareStatus(r *compare.Report, strict bool) error {
	err := r.Err()
	switch {
	case err != nil && !errors.Is(err, compare.ErrUndecided):
		return err
	case r.Count(compare.Regressed) > 0, r.Findings() != nil, strict && r.Count(compare.Inconclusive) > 0:
		return errFound
	}
	return err
}
