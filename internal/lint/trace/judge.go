package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/program"
	"github.com/perfvet/perfvet/internal/lint/summary"
)

// A Suspicion is a fault of a Region, unless another Region makes up for it.
type Suspicion struct {
	Call      *Call // the timed call at fault, or nil for the Region as a whole
	Message   string
	Witnesses []Witness

	// ExcusedBy is asked about every Region of the package, this one included.
	ExcusedBy func(*Region) bool
}

// A Witness is a place that bears a Suspicion out.
type Witness struct {
	Func    *summary.Func
	Pos     summary.Pos
	Message string
}

// Witness returns s as a witness.
func (s Site) Witness(format string, args ...any) Witness {
	return Witness{s.Func, cmp.Or(s.Node.Pos, s.Func.Pos), fmt.Sprintf(format, args...)}
}

// Declaration returns the declaration of f as a witness.
func Declaration(f *summary.Func, format string, args ...any) Witness {
	return Witness{f, f.Pos, fmt.Sprintf(format, args...)}
}

// A Rule looks for one kind of fault. It returns nil if it finds none.
type Rule func(*program.Program, *Region) *Suspicion

// Requires lists the analyzers that [Judge] needs.
func Requires() []*analysis.Analyzer {
	return []*analysis.Analyzer{model.Analyzer, program.Analyzer, Analyzer}
}

// An accusation is a Suspicion, with what is needed to report it.
type accusation struct {
	*Suspicion
	benchmark model.Benchmark
	at        Site
}

// Judge applies the rules to every Region of the pass's benchmarks and
// scenarios, and reports what no Region of the package excuses. Regions of one
// benchmark that share the faulty line get one finding between them.
func Judge(pass *analysis.Pass, rules ...Rule) {
	m, p := pass.ResultOf[model.Analyzer].(*model.Model), pass.ResultOf[program.Analyzer].(*program.Program)
	if p.Partial {
		return // what excuses a benchmark may be out of view
	}
	traces := pass.ResultOf[Analyzer].(*cache)
	var accused []accusation
	for _, b := range slices.Concat(m.Benchmarks, m.Scenarios) {
		root := p.Func(summary.Qualify(pass.Pkg.Path(), b.Name))
		if root == nil {
			continue
		}
		for _, r := range traces.benchmark(root).Regions {
			for _, rule := range rules {
				if s := rule(p, r); s != nil {
					accused = append(accused, accusation{s, model.Benchmark{Name: r.Name}, r.written(s.Call)})
				}
			}
		}
	}
	for _, tests := range p.Packages {
		for _, id := range slices.Concat(tests.Benchmarks, tests.Scenarios) {
			if len(accused) == 0 {
				return
			}
			regions := traces.benchmark(p.Func(id)).Regions
			accused = slices.DeleteFunc(accused, func(a accusation) bool { return slices.ContainsFunc(regions, a.ExcusedBy) })
		}
	}
	for len(accused) > 0 {
		first := accused[0]
		top, _, _ := strings.Cut(first.benchmark.Name, "/")
		accused = slices.DeleteFunc(accused, func(a accusation) bool {
			same := a.at == first.at && strings.HasPrefix(a.benchmark.Name+"/", top+"/")
			if same && a.benchmark.Name != first.benchmark.Name {
				first.benchmark.Name = top
			}
			return same
		})
		first.report(pass)
	}
}

func (a accusation) report(pass *analysis.Pass) {
	d := analysis.Diagnostic{Pos: program.Pos(pass, a.at.Func, a.at.Node.Pos), Message: a.Message}
	for _, w := range a.Witnesses {
		d.Related = append(d.Related, analysis.RelatedInformation{Pos: program.Pos(pass, w.Func, w.Pos), Message: w.Message})
	}
	a.benchmark.Report(pass, d)
}

// written returns the call, written in r itself, that leads to c.
func (r *Region) written(c *Call) Site {
	if c == nil {
		return r.Site
	}
	for up := c.Scope.Call; up != nil && up.start > r.start; up = c.Scope.Call {
		c = up
	}
	return c.Site
}

// Subjects returns the timed calls of production code that r's test code makes.
func (r *Region) Subjects() []*Call {
	return slices.DeleteFunc(slices.Clone(r.Calls), func(c *Call) bool { return !c.Production() || !c.Func.Test || c.Scope.InProduction() })
}

// Times reports whether r makes a timed call of the function id, at any depth.
func (r *Region) Times(id summary.ID) bool {
	return slices.ContainsFunc(r.Calls, func(c *Call) bool { return c.ID == id })
}

// Entry returns the timed call of production code, made in r, that s lies in, or nil.
func (r *Region) Entry(s *Scope) *Call {
	if stack := s.Stack(); len(stack) > 0 && stack[0].Timed && r.Contains(stack[0].Scope) {
		return stack[0]
	}
	return nil
}
