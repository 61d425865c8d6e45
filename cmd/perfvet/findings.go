package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/analyzers"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/finding/baseline"
	"github.com/perfvet/perfvet/internal/finding/checkdoc"
	"github.com/perfvet/perfvet/internal/finding/ignore"
	"github.com/perfvet/perfvet/internal/finding/sarif"
	"github.com/perfvet/perfvet/internal/lint/driver"
	"github.com/perfvet/perfvet/internal/text/atomicfile"
)

// findingFlags are the flags that lint and audit share.
type findingFlags struct {
	app  bool   // only main packages count as production
	tags string // build tags, as go takes them

	tool     finding.Tool
	json     bool
	sarif    string
	baseline string
	update   bool
	switches
}

func newFindingFlags(fs *flag.FlagSet, tool finding.Tool) *findingFlags {
	f := &findingFlags{tool: tool, switches: newSwitches(fs, ignore.Names(analyzers.All()))}
	fs.BoolVar(&f.app, "app", false, "the module is an application: only what its main packages reach is production code")
	fs.StringVar(&f.tags, "tags", "", "a comma-separated `list` of build tags, as in go build")
	fs.BoolVar(&f.json, "json", false, "print one JSON object a finding")
	fs.StringVar(&f.sarif, "sarif", "", "also write the findings to `file`, as SARIF 2.1.0")
	fs.StringVar(&f.baseline, "baseline", "", "report only the findings that `file` does not hold")
	fs.BoolVar(&f.update, "update-baseline", false, "write the findings to the -baseline file instead of reporting them")
	return f
}

// switches holds the settings of the checks that the command line names.
type switches map[string]bool

// newSwitches adds a flag for each check.
func newSwitches(fs *flag.FlagSet, checks []string) switches {
	s := switches{}
	for _, check := range checks {
		fs.BoolFunc(check, "run only the named checks; with =false, run all but those", func(value string) (err error) {
			if s[check], err = strconv.ParseBool(value); err != nil {
				return errors.New("want true or false")
			}
			return nil
		})
	}
	return s
}

// enabled reports whether the command line leaves the named check on. As in go
// vet, switching any check on switches off those that are not named.
func (s switches) enabled(check string) bool {
	if on, named := s[check]; named {
		return on
	}
	return !slices.Contains(slices.Collect(maps.Values(s)), true)
}

// A reporter takes a run's findings to the outputs that the flags ask for.
type reporter struct {
	*findingFlags
	accepted *baseline.Baseline // nil if there is none
}

// open checks the flags and reads the baseline. Call it before the long work.
func (f *findingFlags) open() (*reporter, error) {
	r := &reporter{findingFlags: f}
	switch {
	case !slices.ContainsFunc(ignore.Names(analyzers.All()), f.enabled):
		return nil, usagef("every check is switched off")
	case f.update && f.baseline == "":
		return nil, usagef("-update-baseline needs -baseline FILE")
	case f.sarif != "" && f.baseline != "" && sameFile(f.sarif, f.baseline):
		return nil, usagef("-sarif would overwrite %s; it takes the name of the file to write", f.sarif)
	case strings.HasSuffix(f.baseline, "..."):
		return nil, usagef("-baseline takes the name of a file, not %s", f.baseline)
	}
	if err := f.checkOutputs(); err != nil {
		return nil, err
	}
	if f.baseline == "" {
		return r, nil
	}
	var err error
	r.accepted, err = baseline.Read(f.baseline)
	if errors.Is(err, baseline.ErrNone) {
		if f.update {
			return r, nil
		}
		return nil, fmt.Errorf("%w; add -update-baseline to write it", err)
	}
	return r, err
}

// checkOutputs fails if a file that the flags ask for cannot be written.
func (f *findingFlags) checkOutputs() error {
	if err := checkSARIF(f.sarif); err != nil {
		return err
	}
	if f.update {
		if err := atomicfile.Check(f.baseline); err != nil {
			return fmt.Errorf("-update-baseline: %w", err)
		}
	}
	return nil
}

// checkSARIF fails if the value of -sarif is no file to write. It may be "".
func checkSARIF(name string) error {
	switch {
	case name == "":
		return nil
	case strings.HasSuffix(name, ".go"):
		return usagef("-sarif would overwrite %s; it takes the name of the file to write", name)
	case strings.HasSuffix(name, "..."):
		return usagef("-sarif takes the name of the file to write, not %s", name)
	}
	if err := atomicfile.Check(name); err != nil {
		return fmt.Errorf("-sarif: %w", err)
	}
	return nil
}

// sameFile reports whether two names, which need not exist, are of one file.
func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(infoA, infoB)
	}
	absA, errA := filepath.Abs(a)
	absB, errB := filepath.Abs(b)
	return errA == nil && errB == nil && absA == absB
}

// sift returns the run without the findings that are switched off or ignored,
// and apart from it the findings about directives, which no baseline excuses.
func (r *reporter) sift(run finding.Run) (_ finding.Run, directives []finding.Finding, _ error) {
	run.Findings = slices.DeleteFunc(slices.Clone(run.Findings), func(f finding.Finding) bool { return !r.enabled(f.Check) })
	kept, err := ignore.Apply(run, ignore.Names(analyzers.All()), r.enabled)
	run.Findings = nil
	for _, f := range kept {
		if f.Check == ignore.Check {
			directives = append(directives, f)
		} else {
			run.Findings = append(run.Findings, f)
		}
	}
	return run, directives, err
}

// report prints the findings that are not switched off, ignored or in the
// baseline, and returns errFound if there are any.
func (r *reporter) report(ctx context.Context, out streams, run finding.Run) error {
	if run.Tool == finding.Audit {
		packages := run.Packages
		run.Linted = sync.OnceValues(func() ([]finding.Finding, error) { return r.lintPassed(ctx, packages) })
	}
	run, found, err := r.sift(run)
	if err != nil {
		return err
	}
	fresh, err := r.applyBaseline(out, run)
	if err != nil {
		return err
	}
	found = finding.Sort(append(found, finding.WithoutMoot(fresh)...))
	if err := r.print(out, found, run.Packages); err != nil {
		return err
	}
	if len(found) > 0 {
		return errFound
	}
	return nil
}

// lintPassed runs the checks that pass some faults to the audit.
func (r *reporter) lintPassed(ctx context.Context, packages []finding.Package) ([]finding.Finding, error) {
	config := driver.Config{
		Tags:      r.tags,
		App:       r.app,
		Analyzers: slices.DeleteFunc(analyzers.All(), func(a *analysis.Analyzer) bool { return !finding.Passed(a.Name) }),
	}
	for _, p := range packages {
		if p.Path == "command-line-arguments" && len(p.TestFiles) > 0 {
			p.Path = filepath.Dir(p.TestFiles[0]) // the user named files
		}
		config.Patterns = append(config.Patterns, p.Path)
	}
	run, err := driver.Run(ctx, config)
	if err != nil {
		return nil, err
	}
	return run.Findings, nil // the audit names the packages that do not load
}

// applyBaseline returns the findings that are new.
func (r *reporter) applyBaseline(out streams, run finding.Run) ([]finding.Finding, error) {
	if r.update {
		change, err := baseline.Update(r.baseline, run, r.enabled)
		if err == nil {
			fmt.Fprintf(out.stderr, "perfvet: %s holds %s: %d added, %d removed\n", r.baseline, english.Plural(change.Total, "finding", ""), change.Added, change.Removed)
		}
		return nil, err
	}
	if r.accepted == nil {
		return run.Findings, nil
	}
	fresh, stale, err := r.accepted.Filter(run, r.enabled)
	if stale > 0 {
		fmt.Fprintf(out.stderr, "perfvet: %s holds %s no longer found; -update-baseline removes them\n", r.baseline, english.Plural(stale, "finding that is", "findings that are"))
	}
	return fresh, err
}

func (r *reporter) print(out streams, found []finding.Finding, packages []finding.Package) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	if r.json {
		err = finding.WriteJSON(out.stdout, found)
	} else {
		err = finding.WriteText(out.stdout, found, dir)
	}
	if err != nil {
		return err
	}
	return writeSARIF(r.sarif, sarif.Log{Tool: r.tool, Root: sarif.Root(dir), Findings: found, Packages: packages})
}

// writeSARIF completes log and writes it to the named file, unless that is "".
func writeSARIF(name string, log sarif.Log) error {
	if name == "" {
		return nil
	}
	log.Version = version()
	for _, check := range withDirectiveCheck() {
		log.Rules = append(log.Rules, sarif.Rule{Name: check.Name, Summary: checkdoc.Summary(check.Doc), Help: check.Doc, Markdown: checkdoc.Markdown(check.Doc)})
	}
	var buf bytes.Buffer
	if err := log.Write(&buf); err != nil {
		return err
	}
	return atomicfile.Write(name, buf.Bytes())
}
