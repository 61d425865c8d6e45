package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/perfvet/perfvet/internal/compare"
	"github.com/perfvet/perfvet/internal/text/human"
	"github.com/perfvet/perfvet/internal/text/progress"
)

func init() {
	register(&command{
		name:    "compare",
		args:    "[flags] REF [PACKAGES]",
		summary: "tell whether the working tree is slower than a git revision",
		doc: `Compare builds the git revision REF and the working tree, uncommitted changes
included, in temporary copies. It runs each benchmark of PACKAGES (default: the
current folder's) on both, over several link layouts, until it is shown to be
within the threshold or past it, or its budget is spent. Times, allocations and
perftest's counts are judged. The chance of any false regression in the whole
suite is held to 1%.

The exit status is 1 for a regression, and 2 if a benchmark is broken in the
working tree or there is nothing to compare.`,
		setup: setupCompare,
	})
}

func setupCompare(fs *flag.FlagSet) action {
	cfg := compare.Config{Threshold: compare.DefaultThreshold}
	fs.Var(&cfg.Threshold, "threshold", "the largest `rise` that passes, such as 10%")
	fs.Var(&cfg.Bench, "bench", "compare only the benchmarks that match `regexp`, as in go test")
	fs.DurationVar(&cfg.Budget, "budget", compare.DefaultBudget, "the most `time` to spend on each benchmark; tripled for one that is past the threshold in every sample")
	fs.DurationVar(&cfg.Benchtime, "benchtime", compare.DefaultBenchtime, "the least `time` for one run of a benchmark")
	fs.BoolVar(&cfg.Serial, "serial", false, "never run the two sides at once or confine them to one processor")
	fs.Var(&cfg.Shard, "shard", "compare only part `I/N` of the benchmarks")
	fs.StringVar(&cfg.Tags, "tags", "", "a comma-separated `list` of build tags, as in go build")
	fs.StringVar(&cfg.Out, "o", "", "keep results and profiles in `dir`, for benchstat and perfvet report")
	strict := fs.Bool("strict", false, "fail if a benchmark is inconclusive")
	asJSON := fs.Bool("json", false, "print one JSON object a benchmark")
	asMarkdown := fs.Bool("markdown", false, "print a pull-request comment")

	return func(ctx context.Context, out streams, args []string) (err error) {
		write := (*compare.Report).WriteText
		switch {
		case len(args) == 0 || args[0] == "":
			return usagef("name the git revision to compare with, such as main or HEAD")
		case cfg.Budget <= 0 || cfg.Benchtime <= 0:
			return usagef("-budget and -benchtime must be positive")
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
		line := progress.New(out.stderr)
		cfg.Progress = line.Set
		report, err := compare.Run(ctx, cfg)
		if line.Clear(); err != nil {
			return err
		}
		if err := write(report, out.stdout); err != nil {
			return err
		}
		return compareStatus(report, *strict)
	}
}

// compareStatus returns the error that gives a report's exit status.
func compareStatus(r *compare.Report, strict bool) error {
	switch broken := r.Count(compare.Broken); {
	case r.Count(compare.Regressed) > 0:
		return errFound
	case broken > 0:
		return fmt.Errorf("%s broken in the working tree", human.Plural(broken, "benchmark"))
	case strict && r.Count(compare.Inconclusive) > 0:
		return errFound
	case r.Count(compare.Passed, compare.Inconclusive, compare.Identical) > 0:
		return nil
	case r.Count(compare.BrokenAtBase) > 0 && !strict:
		return nil // the change may be what mends them
	case r.Shard.Whole():
		return errors.New("nothing to compare: no benchmark that was selected gave a result on both sides; " +
			"check -bench, or compare with a revision at which they run")
	}
	return nil
}
