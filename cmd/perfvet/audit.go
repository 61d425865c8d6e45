package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/perfvet/perfvet/internal/audit"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/text/progress"
)

const auditDoc = `Audit runs the benchmarks of the packages with a counter in every block of code,
and reports what the counts prove. No file is edited. It compares the timed
iterations of each benchmark with:

  its first iteration and its setup  a cache that stays warm (warmonly), or an
                                     input that is used up (carryover)
  the count that it was given        work that ignores b.N or grows with it
                                     (loopcount, carryover, timer)
  its siblings                       two names for one piece of work, or calls
                                     that fail or do nothing (stalepath, errorpath)
  production, given -profile         code that it does not run (stalepath), or
                                     a cache that it misses (warmonly)

Audit runs your code, as go test -bench does: package initialisation, TestMain
and the benchmarks. Use it only on code that you would run.

A benchmark that fails, panics or hangs is named as not judged, the rest go on,
and the exit status is 2. Leave it out with -skip. An interrupted audit prints the
findings of the packages that it has finished, and exits 2.`

func init() {
	register(&command{
		name:    "audit",
		args:    "[flags] [PACKAGES]",
		summary: "run existing benchmarks under counters and prove faults",
		doc:     auditDoc,
		setup:   setupAudit,
	})
}

func setupAudit(fs *flag.FlagSet) action {
	flags := newFindingFlags(fs, finding.Audit)
	var c audit.Config
	bench := fs.String("bench", "", "audit only the benchmarks that match `regexp`, as in go test")
	skip := fs.String("skip", "", "leave out the benchmarks that match `regexp`, as in go test")
	fs.Func("profile", "compare with production as recorded at `path`: a GOCOVERDIR folder, a cover profile or a CPU profile; "+
		"may be repeated (default: each main package's default.pgo)", func(path string) error {
		c.Profiles = append(c.Profiles, path)
		return nil
	})
	fs.DurationVar(&c.Timeout, "timeout", 5*time.Minute, "give up on a benchmark after this `duration`; 0 means never")
	fs.IntVar(&c.Parallel, "p", runtime.GOMAXPROCS(0), "run `n` benchmarks at once")
	fs.Var(&c.Shard, "shard", "audit only part `I/N` of the benchmarks")
	verbose := fs.Bool("v", false, "list every benchmark with its counts, what was excused and what it leaves out")

	return func(ctx context.Context, out streams, args []string) error {
		switch {
		case c.Parallel < 1:
			return usagef("-p must be at least 1")
		case c.Timeout < 0:
			return usagef("-timeout must not be negative")
		}
		if err := c.Bench.Set(*bench); err != nil {
			return usagef("-bench: %v", err)
		}
		if err := c.Skip.Set(*skip); err != nil {
			return usagef("-skip: %v", err)
		}
		rep, err := flags.open()
		if err != nil {
			return err
		}
		status := progress.New(out.stderr)
		c.Patterns, c.Tags, c.App = args, flags.tags, flags.app
		c.Progress = func(text string) { status.Set("%s", text) }
		report, err := audit.Run(ctx, c)
		status.Clear()
		if err != nil {
			return err
		}
		if ctx.Err() != nil && flags.update {
			return ctx.Err() // an interrupt leaves the baseline as it was
		}

		notes := out.stdout
		if flags.json {
			notes = out.stderr // standard output holds findings alone
		}
		if *verbose {
			if err := report.WriteList(notes); err != nil {
				return err
			}
		}
		verdict := rep.report(context.WithoutCancel(ctx), out, report.Run)
		if verdict != nil && !errors.Is(verdict, errFound) {
			return verdict
		}
		if err := errors.Join(report.WriteUnused(notes), report.WriteCoverage(notes)); err != nil {
			return err
		}
		if len(report.Findings) == 0 && !*verbose {
			if err := report.WriteOmissions(notes); err != nil {
				return err
			}
		}
		if err := report.WriteSummary(out.stderr); err != nil {
			return err
		}
		switch skipped := report.Count(audit.Skipped); {
		case len(report.Unfinished) > 0:
			return ctx.Err()
		case report.Count(audit.Failed) > 0:
			return fmt.Errorf("could not judge %d of the benchmarks; -skip leaves one out", report.Count(audit.Failed))
		case len(report.Problems) > 0:
			return fmt.Errorf("could not read the production code that some verdicts depend on:\n%s", strings.Join(report.Problems, "\n"))
		case skipped > 0 && skipped == len(report.Results):
			return errors.New("every benchmark was skipped, so nothing was judged")
		}
		return verdict
	}
}
