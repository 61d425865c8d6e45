package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/analyzers"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/finding/fix"
	"github.com/perfvet/perfvet/internal/lint/driver"
)

func init() {
	register(&command{
		name:    "lint",
		args:    "[flags] [PACKAGES]",
		summary: "find faulty benchmarks by reading the whole module (the default)",
		doc: `
Lint reads the benchmarks of the packages, which default to the one in the
current directory, and reports those that do not measure what they claim to.
It reads the whole module to learn what production runs, and runs none of it.

Production is whatever main, init and the exported API of importable packages
reach. With -app, only main packages count.

Run 'perfvet help' for the checks and the other commands.`,
		setup: func(fs *flag.FlagSet) action {
			flags := newFindingFlags(fs, finding.Lint)
			applyFixes := fs.Bool("fix", false, "apply the fixes that are offered, and report what is left")
			verbose := fs.Bool("v", false, "list every benchmark, with what was excused and where a check gave up")
			showVersion := fs.Bool("version", false, "print the version and exit")
			return func(ctx context.Context, out streams, patterns []string) error {
				if *showVersion {
					return printVersion(ctx, out, nil)
				}
				return lint(ctx, out, flags, *applyFixes, *verbose, patterns)
			}
		},
	})
}

func lint(ctx context.Context, out streams, flags *findingFlags, applyFixes, verbose bool, patterns []string) error {
	rep, err := flags.open()
	if err != nil {
		return err
	}
	go paceCollector(ctx)
	config := driver.Config{
		Patterns:  patterns,
		Tags:      flags.tags,
		App:       flags.app,
		Analyzers: slices.DeleteFunc(analyzers.All(), func(a *analysis.Analyzer) bool { return !flags.enabled(a.Name) }),
	}
	run, err := driver.Run(ctx, config)
	if err != nil {
		return withCommandHint(err, patterns)
	}
	if applyFixes {
		fixed, err := fixAll(rep, run.Run)
		if err != nil {
			return err
		}
		for _, f := range fixed {
			fmt.Fprintf(out.stderr, "perfvet: fixed %s in %s: %s\n", f.Name(), f.Package, f.Fixes[0].Message)
		}
		// Lines have moved, and a fix may have brought another fault to light.
		if len(fixed) > 0 {
			if run, err = driver.Run(ctx, config); err != nil {
				return err
			}
		}
	}
	if verbose {
		if err := listBenchmarks(out, rep, run); err != nil {
			return err
		}
	}
	err = rep.report(ctx, out, run.Run)
	if err == nil || errors.Is(err, errFound) {
		return cmp.Or(run.Err(), err) // what could not be judged outranks what was found
	}
	return err
}

// fixAll edits only the test files of the run's packages, and leaves alone
// what a directive or the baseline accepts.
func fixAll(rep *reporter, run finding.Run) ([]finding.Finding, error) {
	_, fresh, err := standing(rep, run)
	if err != nil {
		return nil, err
	}
	return fix.Apply(fresh, func(file string) bool {
		return slices.ContainsFunc(run.Packages, func(p finding.Package) bool { return slices.Contains(p.TestFiles, file) })
	})
}

// standing returns the findings that no directive excuses, and those of them
// that the baseline does not accept either.
func standing(rep *reporter, run finding.Run) (unignored, fresh []finding.Finding, err error) {
	run, _, err = rep.sift(run)
	if err != nil || rep.accepted == nil {
		return run.Findings, run.Findings, err
	}
	fresh, _, err = rep.accepted.Filter(run, rep.enabled)
	return run.Findings, fresh, err
}

// withCommandHint explains a failure to load a pattern that was probably meant as a command.
func withCommandHint(err error, patterns []string) error {
	if len(patterns) == 0 || strings.ContainsAny(patterns[0], `./\`) || !strings.Contains(err.Error(), "package "+patterns[0]+" is not in std") {
		return err
	}
	word := patterns[0]
	if commands[word] != nil {
		return usagef("the command %s must come before its flags: perfvet %[1]s [flags] ...", word)
	}
	return usagef("%q is neither a command nor a package; the commands are %s, and a directory is written ./%[1]s",
		word, strings.Join(slices.Sorted(maps.Keys(commands)), ", "))
}
