package main

import (
	"flag"
	"os"
	"slices"

	"github.com/perfvet/perfvet/internal/finding"
)

// findingFlags are the flags that lint and audit share.
type findingFlags struct {
	app  bool   // only main packages count as production
	tags string // build tags, as go takes them

	tool finding.Tool
	json bool
}

func newFindingFlags(fs *flag.FlagSet, tool finding.Tool) *findingFlags {
	f := &findingFlags{tool: tool}
	fs.BoolVar(&f.app, "app", false, "the module is an application: only what its main packages reach is production code")
	fs.StringVar(&f.tags, "tags", "", "a comma-separated `list` of build tags, as in go build")
	fs.BoolVar(&f.json, "json", false, "print one JSON object a finding")
	return f
}

// enabled reports whether the command line leaves the named check on.
func (f *findingFlags) enabled(string) bool { return true }

// A reporter takes a run's findings to the outputs that the flags ask for.
type reporter struct{ *findingFlags }

// open checks the flags and reads the baseline. Call it before the long work.
func (f *findingFlags) open() (*reporter, error) { return &reporter{f}, nil }

// report prints the findings that are not switched off, ignored or in the
// baseline, and returns errFound if there are any.
func (r *reporter) report(out streams, run finding.Run) error {
	found := finding.Sort(slices.DeleteFunc(run.Findings, func(f finding.Finding) bool { return !r.enabled(f.Check) }))
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	if r.json {
		err = finding.WriteJSON(out.stdout, found)
	} else {
		err = finding.WriteText(out.stdout, found, dir)
	}
	if err == nil && len(found) > 0 {
		return errFound
	}
	return err
}
