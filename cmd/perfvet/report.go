package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/perfvet/perfvet/internal/report"
)

func init() {
	register(&command{
		name:    "report",
		args:    "-o OUT [flags] INPUT...",
		summary: "make tables, plots and a snapshot from kept results",
		doc: `An INPUT is a file of Go benchmark results, a folder of such files, or - for
standard input. It may be what PERFTEST_OUT kept, or what go test -bench
printed, with or without -json. Runs of one benchmark in different files, such
as old.txt and new.txt, are shown side by side and never pooled.

OUT gets index.html, snapshot.md, README.md, data/*.csv and plots/*.png. Files
there that perfvet did not write are never replaced. The exit status is 0
whatever the verdicts are, and 2 if there are no results at all.`,
		setup: func(fs *flag.FlagSet) action {
			opts := report.Options{Stdin: os.Stdin}
			fs.StringVar(&opts.Out, "o", "", "write the report in `dir`")
			fs.StringVar(&opts.Title, "title", "", "head the page with this `text` instead of the package's name")
			return func(ctx context.Context, out streams, args []string) error {
				if opts.Out == "" {
					return usagef("-o must name the folder to write")
				}
				if len(args) == 0 {
					return usagef("no input: name a file or a folder of results")
				}
				if os.Getenv("GOGC") == "" {
					debug.SetGCPercent(report.GCPercent)
				}
				opts.Inputs = args
				opts.Warn = func(line string) { fmt.Fprintln(out.stderr, "perfvet report:", line) }
				summary, err := report.Generate(ctx, opts)
				if err != nil {
					return err
				}
				_, err = fmt.Fprintf(out.stdout, "%s: %s\n", filepath.Join(opts.Out, report.Index), summary)
				return err
			}
		},
	})
}
