package ignore

import (
	"go/ast"
	"go/token"
	"strings"

	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/finding/outline"
)

// A site is a directive as one package sees it.
type site struct {
	directive
	position finding.Position
	shared   bool // it is not in a test file, so other packages may need it
	used     bool
}

func sitesIn(fset *token.FileSet, file *ast.File, checks []string) []*site {
	var sites []*site
	for _, d := range directives(fset, file, checks) {
		position := finding.At(fset.PositionFor(d.pos, false))
		sites = append(sites, &site{directive: d, position: position, shared: !strings.HasSuffix(position.File, "_test.go")})
	}
	return sites
}

// span returns the lines that s covers.
func (s *site) span() outline.Span {
	return outline.Span{File: s.position.File, First: s.first, Last: s.last}
}

// reaches reports whether f lies in the lines that s covers, or belongs to the
// benchmark that s covers whole.
func (s *site) reaches(index *outline.Index, f finding.Finding) bool {
	if s.position.File == f.File && s.covers(f.Line) {
		return true
	}
	if !s.whole || s.function != f.Benchmark {
		return false
	}
	return !index.HasNamesake(f.Package, f.Benchmark) || index.External(f.Package, s.position.File) == index.External(f.Package, f.File)
}

// excuse reports whether any of sites excuses f, and marks those that do as used.
func excuse(sites []*site, index *outline.Index, tool finding.Tool, f finding.Finding) (excused bool) {
	for _, s := range sites {
		if s.excuses(tool, f.Check) && s.reaches(index, f) {
			s.used, excused = true, true
		}
	}
	return excused
}
