package stalepath

import (
	"cmp"
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/production"
	"github.com/perfvet/perfvet/internal/lint/suite"
	"github.com/perfvet/perfvet/internal/lint/trace"
)

// deadSubject finds a function that r is about and production cannot reach.
func deadSubject(s *suite.Suite, r *trace.Region) *trace.Suspicion {
	var dead, live []*trace.Call
	for _, c := range r.Subjects() {
		switch {
		case !isDead(s, c.Callee):
			live = append(live, c)
		case !rewinds(r, c) && !isTool(s, r, c):
			dead = append(dead, c)
		}
	}
	slices.SortStableFunc(dead, func(a, b *trace.Call) int { return cmp.Compare(b.Cost, a.Cost) })
	for _, c := range dead {
		if len(live) == 0 || outweighs(s, r, c, live) {
			return unreached(s, r, c)
		}
	}
	return nil
}

// isTool reports whether c serves the benchmark, as a client does that drives a server: it is
// of another package, r's name does not speak of it, and r's own package is set going before the loop.
func isTool(s *suite.Suite, r *trace.Region, c *trace.Call) bool {
	starts := func(other *trace.Call) bool {
		return !other.Timed && other.ID.Package() == s.Path && s.Production.Live(other.ID) && !feeds(other, c)
	}
	return c.Callee.Package != s.Path && !sharesWord(c.ID.Short(), r.Label) && slices.ContainsFunc(r.Trace.Calls, starts)
}

// rewinds reports whether c, which costs nothing and gives nothing back, only readies an object for a library.
func rewinds(r *trace.Region, c *trace.Call) bool {
	if c.Cost > 0 || len(c.Callee.Results) > 0 || len(c.Args) == 0 || c.Args[0].Object() == nil || isNamedFor(r, c.ID) {
		return false
	}
	isObject := func(v *trace.Value) bool { return v.Object() == c.Args[0].Object() }
	return slices.ContainsFunc(r.Calls, func(other *trace.Call) bool {
		return other.Callee == nil && !other.InProduction() && slices.ContainsFunc(other.Args, isObject)
	})
}

// outweighs tells a dead call that r is about from a probe or a reset that
// serves the live calls beside it.
func outweighs(s *suite.Suite, r *trace.Region, dead *trace.Call, live []*trace.Call) bool {
	anyLive := func(match func(*trace.Call) bool) bool { return slices.ContainsFunc(live, match) }
	isNamed := func(c *trace.Call) bool { return isNamedFor(r, c.ID) }
	switch {
	case anyLive(func(c *trace.Call) bool { return isNamed(c) && c.Cost >= dead.Cost }):
		return false
	case dead.Constructs() && anyLive(func(c *trace.Call) bool { return feeds(dead, c) }):
		return false // it makes the fixture
	case isNamed(dead):
		return true
	case anyLive(func(c *trace.Call) bool { return c.Loop != dead.Loop && dead.Loop == r.Span && c.Cost > 0 }):
		return false // it runs once for a whole batch of live work
	case dead.Cost > 0 && !anyLive(func(c *trace.Call) bool { return !prepares(r, c, dead) }):
		return true
	case isVerdict(dead) && anyLive(func(c *trace.Call) bool { return feeds(c, dead) }):
		return false // it checks the answer
	}
	_, gated := s.Production.Graph(dead.Callee.Package).Gate(dead.Callee)
	isStage := anyLive(func(c *trace.Call) bool { return feeds(c, dead) && !c.Constructs() || feeds(dead, c) })
	return dead.Cost >= production.CostLoop && (gated || isStage && !anyLive(isNamed))
}

// prepares reports whether c only makes the object that dead works on, or fills
// it for less than dead costs.
func prepares(r *trace.Region, c, dead *trace.Call) bool {
	if c.Constructs() && feeds(c, dead) {
		return true
	}
	sameObject := len(c.Args) > 0 && len(dead.Args) > 0 && c.Args[0].Object() != nil && c.Args[0].Object() == dead.Args[0].Object()
	fills := sameObject && len(c.Results) == 0 && len(dead.Results) > 0 && !isVerdict(dead)
	return fills && c.Cost < dead.Cost && !isNamedFor(r, c.ID) && c.Args[0].Object().BornIn(r.Span)
}

func isVerdict(c *trace.Call) bool {
	return slices.Equal(c.Callee.Results, []string{"bool"}) || slices.Equal(c.Callee.Results, []string{"error"})
}

// deadImplementation finds live code that r has made call, through an interface
// or a function value, something that production never gives it.
func deadImplementation(s *suite.Suite, r *trace.Region) *trace.Suspicion {
	for _, c := range r.Calls {
		if !c.Dynamic || !c.Production() || c.ID.IsLiteral() || c.Unlikely() || c.Func.Test {
			continue
		}
		// A stand-in for a store or a peer is a fixture; one that does most of the work is the subject.
		entry := r.Entry(c.Point)
		if entry != nil && c.Cost >= production.CostLoop && 2*c.Cost >= entry.Cost && isDead(s, c.Callee) && s.Production.Live(c.Func.ID) {
			return unreached(s, r, c)
		}
	}
	return nil
}

// isDead reports whether f is production's own code and production has no use for it.
func isDead(s *suite.Suite, f *facts.Func) bool {
	if len(f.Blocks) == 0 || f.Generated || s.Production.Live(f.ID) && replacement(s, f) == nil {
		return false
	}
	const wrappersDeep = 3
	if fault.SupportsTests(f.ID.Short(), f.File) || relays(s, f, wrappersDeep) {
		return false
	}
	pkg := s.Production.Package(f.Package)
	if (fault.Package{Path: pkg.Path, Name: pkg.Name}).SupportsTests() {
		return false
	}
	return !slices.Contains(pkg.Imports, "testing") || s.Production.Graph(pkg.Path).Imported(pkg.Path)
}

// unreached returns the suspicion that c calls a dead function.
func unreached(s *suite.Suite, r *trace.Region, c *trace.Call) *trace.Suspicion {
	f, g, name := c.Callee, s.Production.Graph(c.Callee.Package), c.ID.Short()
	found := &trace.Suspicion{
		Call:   c,
		Fault:  name + " is timed, but production never calls it",
		Remedy: "time the code that replaced it, or delete both",
		Excuse: twinExcuse(s, f),
	}
	gate, gated := g.Gate(f)
	successor := replacement(s, f)
	switch {
	case successor != nil:
		found.Fault = name + " is timed, but it is deprecated, and production does not call it"
		found.Remedy = "time " + successor.ID.Short()
	case gated:
		outcome, _ := g.Always(gate.Instr)
		found.Fault = fmt.Sprintf("%s is timed, but production never runs it: in %s, %s", name, gate.Func.ID.Short(), says(gate.Instr, "is always", outcome))
		found.Remedy = fmt.Sprintf("time %s as production calls it", gate.Func.ID.Short())
		found.Witnesses = []trace.Witness{trace.At(gate, "production always goes the other way here")}
	case !g.Imported(f.Package):
		found.Fault = fmt.Sprintf("%s is timed, but production does not import %s", name, f.Package)
		isOfPackage := func(u *facts.Func) bool { return !u.Test && u.Package == f.Package }
		if findTest(s, func(uses []*facts.Func) bool { return slices.ContainsFunc(uses, isOfPackage) }) != nil {
			found.Excuse = "with tests and no importer, a package is more likely on its way in than out"
		}
	case isStock(s, f.Package):
		found.Excuse = "production leaves much of " + f.Package + " unused, so this is in stock and has not been left"
	}
	found.Witnesses = append(found.Witnesses, trace.Declaration(f, "only tests reach %s", name))
	inner := wrapped(s, f)
	found.ExcusedBy = func(other *trace.Region) bool {
		if other.Times(f.ID) {
			return other.Trace.Root.Reference // what one benchmark keeps as a baseline, all may
		}
		// One loop that is given each implementation in turn is a comparison, whatever they are called.
		if r.Shape != nil && other.Shape == r.Shape && slices.ContainsFunc(other.Subjects(), func(c *trace.Call) bool { return c.Dynamic && s.Production.Live(c.ID) }) {
			return true
		}
		if successor != nil && other.Times(successor.ID) || inner != nil && other.Times(inner.Name) {
			return true
		}
		isRivalInTests := func(c *trace.Call) bool {
			return c.Callee != nil && c.Callee.Test && !c.ID.IsLiteral() && c.Callee.Alike(f)
		}
		if isVariant(r.Name, other.Name) && slices.ContainsFunc(other.Calls, isRivalInTests) {
			return true
		}
		return slices.ContainsFunc(other.Subjects(), func(twin *trace.Call) bool {
			isCounterpart := isTwin(r, c, other, twin) || gated && other.Times(gate.Func.ID) || twin.ID == c.Func.ID
			return isCounterpart && s.Production.Live(twin.ID)
		})
	}
	return found
}

// isStock reports whether production leaves much of a package's large API unused, as it
// does that of a library which was copied in, or which is being written ahead of its callers.
func isStock(s *suite.Suite, path string) bool {
	const fewestUnused, usedForEach = 8, 4
	used, unused := 0, 0
	for id := range s.Production.Package(path).Funcs {
		switch {
		case id.IsLiteral() || !id.Exported():
		case s.Production.Live(id):
			used++
		default:
			unused++
		}
	}
	return unused >= max(used/usedForEach, fewestUnused)
}

// isTwin reports whether two calls, each in its Region, look like two ways to do one job.
func isTwin(r *trace.Region, c *trace.Call, other *trace.Region, twin *trace.Call) bool {
	if twin.Constructs() && !c.Constructs() {
		return false
	}
	if twin.Callee.Alike(c.Callee) && (sharesWord(other.Name, r.Name) || sharesWord(twin.ID.Name(), c.ID.Name())) {
		return true
	}
	if isVariant(c.ID.Name(), twin.ID.Name()) && differInOneWord(r.Name, other.Name) {
		return true
	}
	if !isNamedFor(r, c.ID) && !isNamedFor(other, twin.ID) && other.Trace.Root.ID.Name() != r.Trace.Root.ID.Name() && job(r) == job(other) {
		return true
	}
	return other.Trace.Root == r.Trace.Root && !r.Scenario && isAlternative(other, r)
}

// job returns the last word of the name of r's benchmark function, as in BenchmarkTreeLookup and BenchmarkHashLookup.
func job(r *trace.Region) string {
	words := fault.Words(r.Trace.Root.ID.Name())
	return strings.Join(words[max(0, len(words)-1):], "")
}

// isVariant reports whether one of two names of several words begins with the other.
func isVariant(a, b string) bool {
	x, y := fault.Words(a), fault.Words(b)
	n := min(len(x), len(y))
	return n > 1 && slices.Equal(x[:n], y[:n])
}

func differInOneWord(a, b string) bool { return differences(fault.Words(a), fault.Words(b)) == 1 }

// isAlternative reports whether two sub-benchmarks differ in one level of their names.
func isAlternative(a, b *trace.Region) bool {
	return differences(strings.Split(a.Name, "/"), strings.Split(b.Name, "/")) <= 1
}

// differences counts the places in which two lists differ. Lists of unlike length differ throughout.
func differences(a, b []string) (n int) {
	if len(a) != len(b) {
		return max(len(a), len(b))
	}
	for i := range a {
		if a[i] != b[i] {
			n++
		}
	}
	return n
}

// says words the outcome of an If, as in "x.fast is true".
func says(branch *facts.Instr, verb string, outcome bool) string {
	return fmt.Sprintf("%s %s %t", cmp.Or(branch.Name, "the condition"), verb, outcome != (branch.Token() == token.NOT))
}
