package ignore

import (
	"bytes"
	"go/parser"
	"go/token"
	"os"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/finding"
)

// Apply returns the run's findings without those that a directive excuses, and
// with one for each directive that is faulty, or unused although its check was
// on. Checks holds the names of all checks.
func Apply(run finding.Run, checks []string, on func(check string) bool) ([]finding.Finding, error) {
	sites, err := load(run, checks)
	if err != nil {
		return nil, err
	}
	var kept []finding.Finding
	for _, f := range run.Findings {
		if !excuse(sites[f.Package], run.Tool, f) {
			kept = append(kept, f)
		}
	}
	covers := run.Covers()
	for pkg, sites := range sites {
		for _, s := range sites {
			f := finding.Finding{Check: Check, Package: pkg, Position: s.position, Message: s.problem}
			if strings.HasPrefix(s.function, "Benchmark") {
				f.Benchmark = s.function
			}
			// A helper's directive may serve a benchmark that the audit skipped.
			judged := s.judge == run.Tool && !s.shared && on(s.check) &&
				(f.Benchmark != "" && covers(pkg, f.Benchmark) || run.Skipped == nil)
			if judged && !s.used {
				f.Message = s.unused()
			}
			if f.Message != "" {
				kept = append(kept, f)
			}
		}
	}
	return finding.Sort(kept), nil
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
