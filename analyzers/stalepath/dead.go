package stalepath

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/program"
	"github.com/perfvet/perfvet/internal/lint/summary"
	"github.com/perfvet/perfvet/internal/lint/trace"
)

// deadSubject finds a function that r is about and production cannot reach.
func deadSubject(p *program.Program, r *trace.Region) *trace.Suspicion {
	var dead, live []*trace.Call
	for _, c := range r.Subjects() {
		if isDead(p, c.Callee) {
			dead = append(dead, c)
		} else {
			live = append(live, c)
		}
	}
	slices.SortStableFunc(dead, func(a, b *trace.Call) int { return cmp.Compare(b.Cost, a.Cost) })
	for _, c := range dead {
		if len(live) == 0 || outweighs(p, r, c, live) {
			return unreached(p, r, c)
		}
	}
	return nil
}

// outweighs tells a dead call that r is about from a probe or a reset that
// serves the live calls beside it.
func outweighs(p *program.Program, r *trace.Region, dead *trace.Call, live []*trace.Call) bool {
	if slices.ContainsFunc(live, func(c *trace.Call) bool { return isNamedFor(r, c.ID) && c.Cost >= dead.Cost }) || isConstructor(dead) {
		return false
	}
	if isNamedFor(r, dead.ID) || dead.Cost > 0 && !slices.ContainsFunc(live, func(c *trace.Call) bool { return !isConstructor(c) }) {
		return true
	}
	if results := dead.Callee.Signature.Results(); len(results) == 1 && (results[0] == "bool" || results[0] == "error") &&
		slices.ContainsFunc(live, func(c *trace.Call) bool { return feeds(c, dead) }) {
		return false // it checks the answer
	}
	_, gated := p.Reach().Gate(dead.ID)
	isStage := slices.ContainsFunc(live, func(c *trace.Call) bool { return feeds(c, dead) && !isConstructor(c) || feeds(dead, c) })
	return dead.Cost >= summary.CostLoop && (gated || isStage && !slices.ContainsFunc(live, func(c *trace.Call) bool { return isNamedFor(r, c.ID) }))
}

func isConstructor(c *trace.Call) bool { return constructs(c.ID) }

func constructs(id summary.ID) bool { return fault.Words(id.Name() + "_x")[0] == "new" }

// feeds reports whether a result of one call goes into another.
func feeds(from, to *trace.Call) bool {
	return slices.ContainsFunc(to.Args, func(arg *trace.Value) bool { return arg.From(from) })
}

// deadImplementation finds live code that r has made call, through an interface
// or a function value, something that production never gives it.
func deadImplementation(p *program.Program, r *trace.Region) *trace.Suspicion {
	for _, c := range r.Calls {
		if !c.Dynamic || !c.Production() || c.Scope.Unlikely || !p.Reach().Live(c.Func.ID) || c.Func.Test {
			continue
		}
		// A stand-in for a store or a peer is a fixture; one that does most of the work is the subject.
		entry := r.Entry(c.Scope)
		if entry != nil && c.Cost >= summary.CostLoop && 2*c.Cost >= entry.Cost && isDead(p, c.Callee) {
			return unreached(p, r, c)
		}
	}
	return nil
}

var supportWords = []string{"test", "tests", "testing", "bench", "benchmark", "mock", "mocks", "fake", "stub", "dummy", "noop", "nop"}

// isDead reports whether f is production's own code and production has no use for it.
func isDead(p *program.Program, f *summary.Func) bool {
	if p.Reach().Live(f.ID) || f.Body == nil || fault.Says(f.ID.Short(), supportWords...) || fault.Says(filepath.Base(f.File), supportWords...) {
		return false
	}
	if isWrapper(p, f) {
		return false
	}
	pkg := p.Production.Package(f.Package)
	return !pkg.SupportsTests() && (!slices.Contains(pkg.Imports, "testing") || p.Reach().Imported(pkg.Path))
}

// isWrapper reports whether all the work of f is one call of a live function,
// with what it takes to prepare for that and to pass a failure on.
func isWrapper(p *program.Program, f *summary.Func) bool {
	var inner, library []summary.ID
	for n := range f.Body.All() {
		switch {
		case n.Op == summary.Call && constructs(n.ID):
		case n.Op == summary.Call && p.Func(n.ID) != nil && (n.ID.Package() == f.Package || !p.Production.Standard(n.ID.Package())):
			inner = append(inner, n.ID)
		case n.IsCall():
			library = append(library, n.ID)
		case n.Op == summary.For, n.Op == summary.Range, n.Op == summary.If && !n.ArmFails(true), n.Op == summary.Binary && n.Kids[0].Kind != summary.KindError:
			return false
		}
	}
	return len(inner) == 1 && len(library) <= 1 && p.Reach().Live(inner[0])
}

// unreached returns the suspicion that c calls a dead function, or nil if that is a twin.
func unreached(p *program.Program, r *trace.Region, c *trace.Call) *trace.Suspicion {
	f, g, name := c.Callee, p.Reach(), c.ID.Short()
	if isTwin(p, f) {
		return nil
	}
	s := &trace.Suspicion{Call: c}
	gate, gated := g.Gate(f.ID)
	switch {
	case gated:
		outcome, _ := g.Always(gate.Node)
		s.Message = fmt.Sprintf("%s is timed, but production never runs it: in %s, %s; time %s as production calls it",
			name, gate.Func.ID.Short(), always(trace.Site(gate), outcome), gate.Func.ID.Short())
		s.Witnesses = []trace.Witness{trace.Site(gate).Witness("production always goes the other way here")}
	case !g.Imported(f.Package):
		// With tests and no importer, a package is more likely on its way in than out.
		if anyTest(p, func(uses []*summary.Func) bool {
			return slices.ContainsFunc(uses, func(u *summary.Func) bool { return !u.Test && u.Package == f.Package })
		}) {
			return nil
		}
		s.Message = fmt.Sprintf("%s is timed, but production does not import %s; time the code that replaced it, or delete both", name, f.Package)
	default:
		s.Message = fmt.Sprintf("%s is timed, but production never calls it; time the code that replaced it, or delete both", name)
	}
	s.Witnesses = append(s.Witnesses, trace.Declaration(f, "only tests reach %s", name))
	s.ExcusedBy = func(other *trace.Region) bool {
		return slices.ContainsFunc(other.Subjects(), func(twin *trace.Call) bool {
			if !g.Live(twin.Callee.ID) || other.Times(f.ID) || isConstructor(twin) {
				return false
			}
			sibling := other.Trace.Root == r.Trace.Root && !r.Scenario
			alike := twin.Callee.Signature == f.Signature && (sharesWord(other.Name, r.Name) || sharesWord(twin.ID.Name(), f.ID.Name()))
			return sibling && (alike || isAlternative(other, r)) || alike || gated && other.Times(gate.Func.ID) || twin.ID == c.Func.ID
		})
	}
	return s
}

// isAlternative reports whether two sub-benchmarks differ in one part of their names.
func isAlternative(a, b *trace.Region) bool {
	as, bs := strings.Split(a.Name, "/"), strings.Split(b.Name, "/")
	if len(as) != len(bs) {
		return false
	}
	differ := 0
	for i := range as {
		if as[i] != bs[i] {
			differ++
		}
	}
	return differ <= 1
}

// always says that the condition of an If always has the given outcome.
func always(at trace.Site, outcome bool) string {
	return fmt.Sprintf("%s is always %t", at.Func.Format(at.Node.Kids[0]), outcome)
}
