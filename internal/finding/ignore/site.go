package ignore

import (
	"go/ast"
	"go/token"
	"strings"

	"github.com/perfvet/perfvet/internal/finding"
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

// excuse reports whether any of sites excuses f, and marks those that do as used.
func excuse(sites []*site, tool finding.Tool, f finding.Finding) (excused bool) {
	for _, s := range sites {
		reaches := s.position.File == f.File && s.covers(f.Line) || s.whole && s.function == f.Benchmark
		if reaches && s.excuses(tool, f.Check) {
			s.used, excused = true, true
		}
	}
	return excused
}
