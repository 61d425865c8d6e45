package ignore

import (
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/finding/outline"
)

// Doc is the help text on directives.
const Doc = `report faulty and unused //perfvet:ignore directives

A directive excuses a finding, and must say why:

	//perfvet:ignore warmonly the hit is what this benchmark is about
	func BenchmarkLookup(b *testing.B) {

It covers the statement or declaration that starts on its line or, if it has
the line to itself, the next one. On a benchmark function it also covers
findings in that benchmark's helpers. Above the package clause it covers the
file. To name several checks, separate them with commas.

A directive applies to both perfvet and perfvet audit, and perfvet reports it
once it excuses nothing. For a finding that only the audit makes, write
audit:CHECK. That form applies to the audit alone, and the audit reports it
once it is unused.

Some faults of the checks carryover, errorpath and timer show only when the
benchmark runs. A directive for one of these that the linter has no use for is
left to the audit: it excuses that fault anywhere in its sub-benchmark, and the
audit reports it once it is unused.

A directive with no reason, or with an unknown check, excuses nothing.`

// ByDriver says whether the driver applies directives itself, with [Apply].
// Such a driver does not run it, and supplies true as its result.
var ByDriver = &analysis.Analyzer{
	Name:       "benchignore",
	Doc:        "say whether the driver applies //perfvet:ignore directives",
	ResultType: reflect.TypeFor[bool](),
	Run:        func(*analysis.Pass) (any, error) { return false, nil },
}

// Honour returns copies of the checks that obey directives under any driver.
// Each also reports its own unused directives, unless it is one of partial:
// those that find less in one package than they do in a whole module.
func Honour(checks, partial []*analysis.Analyzer) []*analysis.Analyzer {
	names := Names(checks)
	var honouring []*analysis.Analyzer
	for _, check := range checks {
		c := *check
		c.Requires = append(slices.Clip(c.Requires), ByDriver)
		c.Run = func(pass *analysis.Pass) (any, error) {
			if pass.ResultOf[ByDriver].(bool) {
				return check.Run(pass)
			}
			return runHonouring(pass, check, names, !slices.Contains(partial, check))
		}
		honouring = append(honouring, &c)
	}
	return honouring
}

// Faulty returns an analyzer that reports the directives that excuse nothing
// because they lack a reason, or name none of checks.
func Faulty(checks []*analysis.Analyzer) *analysis.Analyzer {
	return &analysis.Analyzer{
		Name: Check,
		Doc:  Doc,
		Run: func(pass *analysis.Pass) (any, error) {
			for _, s := range sitesOf(pass, Names(checks)) {
				if s.problem != "" {
					pass.Report(analysis.Diagnostic{Pos: s.pos, Message: s.problem})
				}
			}
			return nil, nil
		},
	}
}

// Names returns the names by which directives know the checks.
func Names(checks []*analysis.Analyzer) []string {
	names := make([]string, len(checks))
	for i, check := range checks {
		names[i] = check.Name
	}
	return names
}

func runHonouring(pass *analysis.Pass, check *analysis.Analyzer, names []string, reportUnused bool) (any, error) {
	sites := sitesOf(pass, names)
	index := outline.New(nil) // one package has no namesakes
	filtered := *pass
	filtered.Report = func(d analysis.Diagnostic) {
		f := finding.Finding{Check: check.Name, Benchmark: benchmarkOf(d), Position: finding.At(pass.Fset.PositionFor(d.Pos, false))}
		if !excuse(sites, index, finding.Lint, f) {
			pass.Report(d)
		}
	}
	result, err := check.Run(&filtered)
	// An external test package is analysed without the code that it tests, and
	// the audit may need a directive that the linter does not.
	reportUnused = reportUnused && !strings.HasSuffix(pass.Pkg.Path(), "_test") && !finding.Passed(check.Name)
	for _, s := range sites {
		if err == nil && reportUnused && !s.used && !s.shared && s.excuses(finding.Lint, check.Name) {
			pass.Report(analysis.Diagnostic{Pos: s.pos, Message: s.unused()})
		}
	}
	return result, err
}

func sitesOf(pass *analysis.Pass, checks []string) []*site {
	var sites []*site
	for _, file := range pass.Files {
		sites = append(sites, sitesIn(pass.Fset, file, checks)...)
	}
	return sites
}

func benchmarkOf(d analysis.Diagnostic) string {
	name, _, _ := strings.Cut(d.Category, "/")
	return name
}
