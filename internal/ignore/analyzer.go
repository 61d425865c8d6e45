package ignore

import (
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/internal/finding"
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

A directive with no reason, or with an unknown check, excuses nothing.`

// Honour returns copies of the checks that obey directives by themselves, as
// they must under go vet, followed by an analyzer that reports faulty
// directives.
//
// The copy of a check reports its own unused directives, unless partial says
// that it finds less in one package than it does in a whole module.
func Honour(checks []*analysis.Analyzer, partial func(*analysis.Analyzer) bool) []*analysis.Analyzer {
	var names []string
	for _, check := range checks {
		names = append(names, check.Name)
	}
	var honouring []*analysis.Analyzer
	for _, check := range checks {
		c := *check
		c.Run = func(pass *analysis.Pass) (any, error) { return runHonouring(pass, check, names, !partial(check)) }
		honouring = append(honouring, &c)
	}
	return append(honouring, &analysis.Analyzer{
		Name: Check,
		Doc:  Doc,
		Run: func(pass *analysis.Pass) (any, error) {
			for _, s := range sitesOf(pass, names) {
				if s.problem != "" {
					pass.Report(analysis.Diagnostic{Pos: s.pos, Message: s.problem})
				}
			}
			return nil, nil
		},
	})
}

func runHonouring(pass *analysis.Pass, check *analysis.Analyzer, names []string, reportUnused bool) (any, error) {
	sites := sitesOf(pass, names)
	filtered := *pass
	filtered.Report = func(d analysis.Diagnostic) {
		f := finding.Finding{Check: check.Name, Benchmark: benchmarkOf(d), Position: finding.At(pass.Fset.Position(d.Pos))}
		if !excuse(sites, finding.Lint, f) {
			pass.Report(d)
		}
	}
	result, err := check.Run(&filtered)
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
