package main

import (
	"context"
	"flag"

	"github.com/perfvet/perfvet/internal/finding"
)

func init() {
	register(&command{
		name:    "lint",
		args:    "[flags] [PACKAGES]",
		summary: "find faulty benchmarks by reading the whole module",
		setup: func(fs *flag.FlagSet) action {
			flags := newFindingFlags(fs, finding.Lint)
			return func(_ context.Context, out streams, _ []string) error {
				rep, err := flags.open()
				if err != nil {
					return err
				}
				return rep.report(out, finding.Run{Tool: finding.Lint})
			}
		},
	})
}
