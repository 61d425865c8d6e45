package usage

import (
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/trace"
)

// MissesIn is [Surveyor.Misses] for the caches that the production function id tests itself,
// on the lines that match.
func (s *Surveyor) MissesIn(id facts.ID, match func(line int) bool) (verdict Verdict) {
	f := s.suite.Production.Func(id.Declared())
	if f == nil {
		return verdict
	}
	for _, cache := range trace.Production(s.suite, f, nil, nil).Caches {
		if cache.Func.ID.Declared() != f.ID || !match(cache.Site.Position().Line) {
			continue
		}
		if verdict = s.misses(cache, []facts.ID{cache.Func.ID}); verdict.Evidence() != nil {
			break
		}
	}
	return verdict
}

// Varies looks for production that gives the function id a different argument
// from call to call, a receiver being the first. This is weaker than a key that
// keeps changing, since the values may repeat. If it finds none, fixed reports
// whether there are callers, and all were seen to pass the same each time.
func (s *Surveyor) Varies(id facts.ID, arg int) (witness *trace.Witness, fixed bool) {
	return s.varies(id, arg, maxLevels)
}

func (s *Surveyor) varies(id facts.ID, arg, levels int) (witness *trace.Witness, fixed bool) {
	code := s.suite.Production
	callers := s.callers(id)
	fixed = len(callers) > 0 && len(callers) <= maxCallers && levels > 0
	for _, caller := range callers[:min(len(callers), maxCallers*min(levels, 1))] {
		t := trace.Production(s.suite, caller, []facts.ID{id}, nil)
		for _, c := range t.Calls {
			if c.ID != id || c.Func.ID.Declared() != caller.ID || arg >= len(c.Args) {
				continue
			}
			witness, same := s.variesAt(t, c, c.Args[arg], levels)
			if witness != nil {
				return witness, false
			}
			fixed = fixed && same
		}
	}
	if code.Public(id) {
		return new(trace.Declaration(code.Func(id), "the callers of %s choose the key", id.Short())), false
	}
	return nil, fixed
}

// variesAt is [Surveyor.Varies] for the argument v of one call.
func (s *Surveyor) variesAt(t *trace.Trace, c *trace.Call, v *trace.Value, levels int) (witness *trace.Witness, fixed bool) {
	root, name := t.Root.ID.Short(), c.ID.Short()
	for loop := range c.Loops() {
		if v.Varies(loop) {
			return new(trace.At(c.Site, "%s calls %s with a key that varies", root, name)), false
		}
		if loop != t.Period {
			return nil, true // production hits as the benchmark does
		}
	}
	if t.Period == nil && v.IsData() {
		return new(trace.At(c.Site, "%s calls %s once, and so always misses", root, name)), false
	}
	fixed = true
	for i, param := range t.Params {
		if v.Uses(param) {
			witness, same := s.varies(t.Root.ID, i, levels-1)
			if witness != nil {
				return witness, false
			}
			fixed = fixed && same
		}
	}
	return nil, fixed
}

// BuildsOnce returns the evidence that production calls a constructor only for
// objects that it keeps: once a process, or ahead of a loop that uses the object.
func (s *Surveyor) BuildsOnce(build facts.ID) (witness *trace.Witness) {
	for _, caller := range s.callers(build) {
		t := trace.Production(s.suite, caller, nil, nil)
		for _, c := range t.Calls {
			if c.ID != build || c.Func.ID.Declared() != caller.ID {
				continue
			}
			if !isKept(t, c) {
				return nil
			}
			if witness == nil {
				witness = new(trace.At(c.Site, "production builds it once, here"))
			}
		}
	}
	if witness == nil {
		return s.sharedOnce(build)
	}
	return witness
}

// sharedOnce returns where a package's initialiser hands build to sync.OnceValue, or nil.
func (s *Surveyor) sharedOnce(build facts.ID) *trace.Witness {
	for _, user := range s.suite.Production.Users(build) {
		for _, f := range user.Package.Funcs {
			for i := range f.Code {
				in := &f.Code[i]
				if f.Init && strings.HasPrefix(string(in.Name), "sync.OnceValue") && slices.Contains(slices.Collect(f.Names(in)), build) {
					return &trace.Witness{Func: f, Pos: in.Pos, Message: "production builds it once, here"}
				}
			}
		}
	}
	return nil
}

// isKept reports whether the call build is made once, or serves many uses.
func isKept(t *trace.Trace, build *trace.Call) bool {
	if build.Loop == nil || slices.ContainsFunc(t.Caches, func(c *trace.Cache) bool { return c.Owner().Global() && c.InMiss(build.Point) }) {
		return true
	}
	return slices.ContainsFunc(t.Calls, func(use *trace.Call) bool {
		takes := func(arg *trace.Value) bool { return arg.From(build) }
		return use.Loop != nil && use.Loop.Loop == build.Loop && use.Func.ID.Declared() == t.Root.ID && slices.ContainsFunc(use.Operands(), takes)
	})
}

// callers returns the declared functions that call id in production.
func (s *Surveyor) callers(id facts.ID) (callers []*facts.Func) {
	for _, site := range s.suite.Production.Callers(id) {
		if f := s.suite.Production.Func(site.Func.ID.Declared()); f.ID != id && !slices.Contains(callers, f) {
			callers = append(callers, f)
		}
	}
	return callers
}
