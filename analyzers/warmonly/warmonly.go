package warmonly

import (
	_ "embed"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/note"
	"github.com/perfvet/perfvet/internal/lint/suite"
	"github.com/perfvet/perfvet/internal/lint/trace"
	"github.com/perfvet/perfvet/internal/lint/usage"
)

//go:embed doc.go
var doc string

// Analyzer reports benchmarks that skip a build or cache miss that production pays.
var Analyzer = &analysis.Analyzer{
	Name:     "warmonly",
	Doc:      check.Doc(doc, "warmonly"),
	Requires: trace.Requires(),
	Run: func(pass *analysis.Pass) (any, error) {
		c := checker{pass, usage.NewSurveyor(pass.ResultOf[suite.Analyzer].(*suite.Suite))}
		trace.Judge(pass, c.warmCache, c.hoistedBuild)
		return nil, nil
	},
}

type checker struct {
	pass       *analysis.Pass
	production *usage.Surveyor
}

var warm = []fault.Intent{fault.Warm}

// explain says why a survey has cleared r of a fault.
func (c checker) explain(r *trace.Region, suspected string, v usage.Verdict) {
	switch {
	case v.Keeper != nil:
		note.Excused(c.pass, r.Name, "%s; yet %s also gets many uses from one", suspected, v.Keeper.ID.Short())
	case v.TooMany:
		note.GaveUp(c.pass, r.Name, "%s; production has too many callers to follow", suspected)
	default:
		note.Excused(c.pass, r.Name, "%s; yet nothing shows that production pays more often", suspected)
	}
}
