package stalepath

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/suite"
	"github.com/perfvet/perfvet/internal/lint/trace"
)

// oldPipeline finds live stages that r chains by hand, where production has one
// function for the job that does not go through them:
//
//	func BenchmarkFrequencies(b *testing.B) {
//		for b.Loop() {
//			Tally(Tokenize(text)) // Frequencies(text) calls neither
func oldPipeline(s *suite.Suite, r *trace.Region) *trace.Suspicion {
	stages := chain(r)
	if len(stages) < 2 || slices.ContainsFunc(stages, func(c *trace.Call) bool { return isNamedFor(r, c.ID) }) {
		return nil
	}
	first, last := stages[0], stages[len(stages)-1]
	for _, f := range s.Production.Package(s.Path).Package.Funcs {
		if f.ID.IsLiteral() || !spans(f, first.Callee, last.Callee) || !isNamedFor(r, f.ID) || r.Times(f.ID) || !s.Production.Live(f.ID) {
			continue
		}
		reached := s.Uses(f, func(g *facts.Func) bool { return g.Package == f.Package })
		skipped := slices.IndexFunc(stages, func(c *trace.Call) bool { return !slices.Contains(reached, c.Callee) })
		if skipped < 0 {
			continue
		}
		var names []string
		for _, c := range stages {
			names = append(names, c.ID.Short())
		}
		return &trace.Suspicion{
			Call:      first,
			Fault:     fmt.Sprintf("%s are chained by hand, but production's %s does not go through %s", strings.Join(names, ", "), f.ID.Short(), names[skipped]),
			Remedy:    "time " + f.ID.Short(),
			Witnesses: []trace.Witness{trace.Declaration(f, "production does the job here")},
			ExcusedBy: func(other *trace.Region) bool { return other.Times(f.ID) },
		}
	}
	return nil
}

// chain returns r's costly subjects, if each one feeds the next.
func chain(r *trace.Region) []*trace.Call {
	stages := slices.DeleteFunc(r.Subjects(), func(c *trace.Call) bool { return c.Cost == 0 })
	if len(stages) > 1 && stages[0].Constructs() && stages[1].Callee.Recv != "" {
		stages = stages[1:] // an object and its method are one stage
	}
	for i := 1; i < len(stages); i++ {
		if !feeds(stages[i-1], stages[i]) {
			return nil
		}
	}
	return stages
}

// spans reports whether f takes something that first takes, and returns what last returns.
func spans(f, first, last *facts.Func) bool {
	takes := slices.ContainsFunc(first.Params, func(t string) bool { return slices.Contains(f.Params, t) })
	return takes && len(f.Results) > 0 && len(last.Results) > 0 && f.Results[0] == last.Results[0]
}
