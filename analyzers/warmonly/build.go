package warmonly

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/program"
	"github.com/perfvet/perfvet/internal/lint/summary"
	"github.com/perfvet/perfvet/internal/lint/trace"
)

// hoistedBuild finds an object that r uses without building it, while
// production builds one for each use.
func (v verdicts) hoistedBuild(p *program.Program, r *trace.Region) *trace.Suspicion {
	for _, use := range r.Subjects() {
		for i, arg := range use.Args {
			o := arg.Object().Original()
			build := builder(o)
			if build == nil || build.Timed || claimOf(r, use) == warm || !isEngine(r, build, use, i) {
				continue
			}
			// Stopping the timer in the loop says that the build is not the subject.
			if !r.Scenario && (o.BornIn(r.Scope) || arg.Varies(r.Scope)) {
				continue
			}
			s := survey{Program: p, build: build.ID, subject: func(_ *trace.Trace, c *trace.Call) (*trace.Object, *trace.Memo) {
				if i < len(c.Args) {
					return c.Args[i].Object().Original(), nil
				}
				return nil, nil
			}}
			why := v.ask(s, question{subject: build.ID, callee: use.ID, arg: i}).evidence()
			if why == nil || !why.inLoop && !isBuiltToUse(r, build, use, i) {
				continue
			}
			where, remedy := "outside the timer", "call it in the loop"
			if r.Scenario {
				where, remedy = "in Setup", "move it to a Phase of each step"
			}
			return &trace.Suspicion{
				Call: use,
				Message: fmt.Sprintf("%s is timed with %s %s, but %s calls %s for each use; %s",
					use.ID.Short(), build.ID.Short(), where, why.witness.Func.ID.Short(), build.ID.Short(), remedy),
				Witnesses: []trace.Witness{why.witness, build.Witness("%s is not timed", build.ID.Short())},
				ExcusedBy: func(other *trace.Region) bool { return other.Times(build.ID) },
			}
		}
	}
	return nil
}

// builder returns the call, made by test code, of the function outside test
// code that made o, or nil.
func builder(o *trace.Object) *trace.Call {
	if o == nil {
		return nil
	}
	for _, c := range o.Makers() {
		if c.Func.Test && (c.Callee == nil || !c.Callee.Test) {
			return c
		}
	}
	return nil
}

// isEngine reports whether argument i of use is worth following into
// production. A scenario promises to time all that a step does, so there any
// costly argument is.
func isEngine(r *trace.Region, build, use *trace.Call, i int) bool {
	return isBuiltToUse(r, build, use, i) || r.Scenario && build.Cost >= summary.CostLoop
}

// isBuiltToUse tells an object that does the work from data that an earlier
// stage has prepared, which a benchmark of a later stage rightly leaves untimed.
func isBuiltToUse(r *trace.Region, build, use *trace.Call, i int) bool {
	compiles := func(c *trace.Call) bool {
		return summary.LibraryCost(c.ID) == summary.CostCompile && (c == build || build.Contains(c.Scope))
	}
	if slices.ContainsFunc(r.Trace.Calls, compiles) {
		return true
	}
	if build.Cost < summary.CostLoop {
		return false
	}
	takesInput, verb := len(use.Args) > 1, build.ID.Name()
	switch {
	case fault.Says(verb, "compile", "plan", "prepare"):
		return takesInput
	case i > 0 || !hasReceiver(use):
		return false
	case fault.Says(verb, "parse"):
		return takesInput && fault.Says(use.ID.Name(), "eval", "evaluate", "match", "matches", "exec", "execute", "run", "apply")
	}
	return fault.Says(verb, "new", "build", "make", "create", "load") && (takesInput || build.Cost > use.Cost)
}

// hasReceiver reports whether the first argument of c is the object that does the work.
func hasReceiver(c *trace.Call) bool {
	return c.Callee.Recv != "" || c.ID != c.ID.Declared() || strings.HasPrefix(c.Callee.Signature.Params()[0], "*")
}
