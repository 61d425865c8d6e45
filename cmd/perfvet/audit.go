package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"runtime"
	"time"

	"github.com/perfvet/perfvet/internal/audit"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/text/progress"
)

const auditDoc = `Audit runs each benchmark and sub-benchmark of the packages in a fresh process,
with a counter in every block of code, and reports what the counts prove:
work that later iterations skip (warmonly, carryover), work that ignores the
count or grows with it (loopcount, carryover, timer), iterations that all end
in an error (errorpath), and, given a CPU profile of production, code that
production does not spend time in (stalepath). No file is edited.

Audit runs your code, as go test -bench does: package initialisation, TestMain
and the benchmarks. Use it only on code that you would run.

A benchmark that fails, panics or hangs is named, the rest go on, and the exit
status is 2.`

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
	fs.StringVar(&c.Bench, "bench", "", "audit only the benchmarks that match `regexp`, as in go test")
	fs.StringVar(&c.Profile, "profile", "", "compare with this CPU profile `file` of production (default: each main package's default.pgo)")
	fs.DurationVar(&c.Timeout, "timeout", 5*time.Minute, "give up on a benchmark after this `duration`; 0 means never")
	fs.IntVar(&c.Parallel, "p", runtime.GOMAXPROCS(0), "run `n` benchmarks at once")
	fs.Var(&c.Shard, "shard", "audit only part `I/N` of the benchmarks")
	verbose := fs.Bool("v", false, "list every benchmark with its counts, sound ones too")

	return func(ctx context.Context, out streams, args []string) error {
		switch {
		case c.Parallel < 1:
			return usagef("-p must be at least 1")
		case c.Timeout < 0:
			return usagef("-timeout must not be negative")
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

		notes := out.stdout
		if flags.json {
			notes = out.stderr // standard output holds findings alone
		}
		if *verbose {
			if err := report.WriteList(notes); err != nil {
				return err
			}
		}
		verdict := rep.report(ctx, out, report.Run)
		if verdict != nil && !errors.Is(verdict, errFound) {
			return verdict
		}
		if report.Coverage != nil {
			if err := report.Coverage.Write(notes); err != nil {
				return err
			}
		}
		if err := report.WriteSummary(out.stderr); err != nil {
			return err
		}
		switch skipped := report.Count(audit.Skipped); {
		case report.Count(audit.Failed) > 0:
			return fmt.Errorf("could not audit %d of the benchmarks", report.Count(audit.Failed))
		case skipped > 0 && skipped == len(report.Results):
			return errors.New("every benchmark was skipped, so nothing was audited")
		}
		return verdict
	}
}
