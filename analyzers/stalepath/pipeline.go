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
	subjects := slices.DeleteFunc(slices.Clone(s.Production.Package(s.Path).Package.Funcs), func(f *facts.Func) bool {
		return f.ID.IsLiteral() || !isNamedFor(r, f.ID) || !s.Production.Live(f.ID)
	})
	firstSkipped := func(f *facts.Func) int {
		reached := s.Uses(f, func(g *facts.Func) bool { return g.Package == f.Package })
		return slices.IndexFunc(stages, func(c *trace.Call) bool { return !slices.Contains(reached, c.Callee) })
	}
	// Methods of several types may share the name, and the benchmark stands for the one that it matches.
	if slices.ContainsFunc(subjects, func(f *facts.Func) bool { return firstSkipped(f) < 0 }) {
		return nil
	}
	for _, f := range subjects {
		isMeant := len(subjects) == 1 || f.Recv == "" || isNamedFor(r, f.Recv)
		if !isMeant || !spans(f, first.Callee, last.Callee) || r.Times(f.ID) {
			continue
		}
		var names []string
		for _, c := range stages {
			names = append(names, c.ID.Short())
		}
		return &trace.Suspicion{
			Call:      first,
			Fault:     fmt.Sprintf("%s are chained by hand, but production's %s does not go through %s", strings.Join(names, ", "), f.ID.Short(), names[firstSkipped(f)]),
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
