package stalepath

import (
	_ "embed"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/suite"
	"github.com/perfvet/perfvet/internal/lint/trace"
)

//go:embed doc.go
var doc string

// Analyzer reports benchmarks of code that production does not run.
var Analyzer = &analysis.Analyzer{
	Name:     "stalepath",
	Doc:      check.Doc(doc, "stalepath"),
	Requires: append(trace.Requires(), model.Analyzer),
	Run: func(pass *analysis.Pass) (any, error) {
		trace.Judge(pass, catalogue{}.firstFault)
		p := check.New(pass)
		judgeBypasses(p)
		judgeSlips(p)
		return nil, nil
	},
}

func (k catalogue) firstFault(s *suite.Suite, r *trace.Region) *trace.Suspicion {
	if len(r.Calls) == 0 && r.Scenario || s.Production.Package(s.Path) == nil || s.Production.Graph(s.Path).Empty() {
		return nil // nothing is timed, or there is no production to compare it with
	}
	for _, rule := range []trace.Rule{deadSubject, deadArm, unsetField, deadEntry, deadImplementation, barredSize, starvedCache, oldPipeline, k.driftedCopy} {
		if found := rule(s, r); found != nil {
			found.Intents = append(found.Intents, fault.Reference)
			return found
		}
	}
	return nil
}

// twinExcuse says why f, which production does not run, is meant for comparison, or returns "".
func twinExcuse(s *suite.Suite, f *facts.Func) string {
	if fault.IsReference(f.ID.Short()) {
		return f.ID.Short() + " is named as a reference"
	}
	isTwin := func(g *facts.Func) bool {
		return g != f && !g.ID.IsLiteral() && !g.Init && s.Production.Live(g.ID) && (g.Alike(f) || sharesWord(g.ID.Name(), f.ID.Name()))
	}
	test := findTest(s, func(uses []*facts.Func) bool { return slices.Contains(uses, f) && slices.ContainsFunc(uses, isTwin) })
	if test == nil {
		return ""
	}
	return test.ID.Name() + " compares it with live code"
}

// findTest returns a test that uses, itself or through helpers and tables, functions that match.
func findTest(s *suite.Suite, match func(uses []*facts.Func) bool) *facts.Func {
	for f := range s.Entries("Test", "Fuzz") {
		if match(s.Uses(f, suite.IsTest)) && !s.RunsScenario(f) {
			return f
		}
	}
	return nil
}

// callees returns f and the functions that it names itself.
func callees(s *suite.Suite, f *facts.Func) []*facts.Func {
	return s.Uses(f, func(*facts.Func) bool { return false })
}

func sharesWord(a, b string) bool {
	return slices.ContainsFunc(fault.Words(a), func(w string) bool { return len(w) > 2 && w != "benchmark" && w != "new" && fault.Says(b, w) })
}

// isNamedFor reports whether r's name holds the name of the function id.
func isNamedFor(r *trace.Region, id facts.ID) bool {
	return fault.Says(r.Label, strings.Join(fault.Words(id.Declared().Name()), " "))
}

// feeds reports whether a result of one call goes into another.
func feeds(from, to *trace.Call) bool {
	return slices.ContainsFunc(to.Operands(), func(arg *trace.Value) bool {
		// The receiver of a method that is called through an interface is what the result holds.
		return arg.From(from) || arg.Object() != nil && slices.Contains(arg.Object().Makers(), from)
	})
}
