package ignore

import (
	"bytes"
	"go/parser"
	"go/token"
	"os"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/finding/outline"
)

// Apply returns the run's findings without those that a directive excuses, and
// with one for each directive that is faulty, or unused although its check was
// on. Checks holds the names of all checks.
func Apply(run finding.Run, checks []string, on func(check string) bool) ([]finding.Finding, error) {
	sites, err := load(run, checks)
	if err != nil {
		return nil, err
	}
	index := outline.New(run.Packages)
	kept := slices.DeleteFunc(slices.Clone(run.Findings), func(f finding.Finding) bool {
		return excuse(sites[f.Package], index, run.Tool, f)
	})
	if run.Tool == finding.Audit {
		if kept, err = takeOver(run, sites, index, kept); err != nil {
			return nil, err
		}
	}
	covers := run.Covers()
	for pkg, sites := range sites {
		for _, s := range sites {
			f := finding.Finding{Check: Check, Package: pkg, Position: s.position, Message: s.problem}
			if strings.HasPrefix(s.function, "Benchmark") {
				f.Benchmark = s.function
			}
			// A helper's directive may serve a benchmark that the run skipped.
			examined := f.Benchmark != "" && covers(pkg, f.Benchmark) || run.Skipped == nil
			if s.problem == "" && !s.used && !s.shared && examined && s.judgedBy(run.Tool, index, pkg, on) {
				f.Message = s.unused()
			}
			if f.Message != "" {
				kept = append(kept, f)
			}
		}
	}
	return finding.Sort(kept), nil
}

// judgedBy reports whether tool can tell that s is unused.
func (s *site) judgedBy(tool finding.Tool, index *outline.Index, pkg string, on func(string) bool) bool {
	switch {
	case !on(s.check):
		return false
	case !s.mayPass(index, pkg):
		return tool == s.judge
	}
	// The fault may have been found under a check that is off.
	off := func(check string) bool { return !on(check) }
	return tool == finding.Audit && !slices.ContainsFunc(finding.PassedAs(s.check), off)
}

// mayPass reports whether s may be meant for a fault that the linter leaves to the audit.
func (s *site) mayPass(index *outline.Index, pkg string) bool {
	if s.problem != "" || s.judge != finding.Lint || !finding.Passed(s.check) {
		return false
	}
	// What the timer check leaves to the audit is the weighing of one call against another.
	return s.check != "timer" || !index.OneCall(pkg, s.function, s.position.File)
}

// takeOver returns the audit's findings without those that are excused by a
// directive that the linter has no use for. Such a directive was placed for the
// linter, and the audit may point at another line, and name another check.
func takeOver(run finding.Run, sites map[string][]*site, index *outline.Index, findings []finding.Finding) ([]finding.Finding, error) {
	for pkg, sites := range sites {
		idle := slices.DeleteFunc(slices.Clone(sites), func(s *site) bool { return s.used || !s.mayPass(index, pkg) })
		if len(idle) == 0 {
			continue
		}
		linted, err := run.Linted()
		if err != nil {
			return nil, err
		}
		for _, f := range linted {
			if f.Package == pkg {
				excuse(idle, index, finding.Lint, f)
			}
		}
		idle = slices.DeleteFunc(idle, func(s *site) bool { return s.used })
		findings = slices.DeleteFunc(findings, func(f finding.Finding) (excused bool) {
			for _, s := range idle {
				if f.Package == pkg && slices.Contains(finding.PassedAs(s.check), f.Check) && index.Near(s.span(), f) {
					s.used, excused = true, true
				}
			}
			return excused
		})
	}
	return findings, nil
}

// load returns, by package, the directives in its test files and in any other
// file that one of its findings lies in.
func load(run finding.Run, checks []string) (map[string][]*site, error) {
	files := map[string][]string{}
	for _, p := range run.Packages {
		files[p.Path] = append(files[p.Path], p.TestFiles...)
	}
	for _, f := range run.Findings {
		files[f.Package] = append(files[f.Package], f.File)
	}
	sites := map[string][]*site{}
	for pkg, names := range files {
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			inFile, err := loadFile(name, checks)
			if err != nil {
				return nil, err
			}
			sites[pkg] = append(sites[pkg], inFile...)
		}
	}
	return sites, nil
}

func loadFile(name string, checks []string) ([]*site, error) {
	if !strings.HasSuffix(name, ".go") {
		return nil, nil // the target of a //line directive
	}
	text, err := os.ReadFile(name)
	if os.IsNotExist(err) {
		return nil, nil // likewise
	}
	if err != nil || !bytes.Contains(bytes.ToLower(text), []byte("perfvet:")) {
		return nil, err
	}
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, name, text, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	return sitesIn(fset, file, checks), nil
}
