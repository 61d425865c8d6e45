package warmonly

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/lint/production"
	"github.com/perfvet/perfvet/internal/lint/suite"
	"github.com/perfvet/perfvet/internal/lint/trace"
)

// hoistedBuild finds an object that r uses without building it, while
// production builds one for each use:
//
//	x := build(rules)
//	for b.Loop() {
//		x.use(input)
//	}
func (c checker) hoistedBuild(_ *suite.Suite, r *trace.Region) *trace.Suspicion {
	for _, use := range r.Subjects() {
		for i, operand := range use.Operands() {
			o := operand.Object().Original()
			build := builder(o)
			if build == nil || build.Timed {
				continue
			}
			// Stopping the timer in the loop says that the build is not the subject.
			if !r.Scenario && (o.BornIn(r.Span) || operand.Varies(r.Span)) {
				continue
			}
			if s := c.judgeBuild(r, build, use, i); s != nil {
				return s
			}
		}
	}
	return nil
}

// judgeBuild returns the suspicion that it matters that operand i of use is built untimed, or nil.
func (c checker) judgeBuild(r *trace.Region, build, use *trace.Call, i int) *trace.Suspicion {
	// A scenario promises to time all that a step does, so there any costly operand counts.
	engine := isEngine(r, build, use, i)
	if !engine && (!r.Scenario || eachTime(r, build) < production.CostLoop) {
		return nil
	}
	where, remedy := "outside the timer", "call it in the loop"
	if r.Scenario {
		where, remedy = "in Setup", "move it to a Phase of each step"
	}
	hoisted := fmt.Sprintf("%s is timed with %s %s", use.ID.Short(), build.ID.Short(), where)
	verdict := c.production.Rebuilds(build.ID, use.ID, i)
	why := verdict.Evidence()
	if why == nil || !engine && !why.InLoop {
		c.explain(r, hoisted, verdict)
		return nil
	}
	return &trace.Suspicion{
		Call:      use,
		Fault:     fmt.Sprintf("%s, but %s calls %s for each use", hoisted, why.Maker.Short(), build.ID.Short()),
		Remedy:    remedy,
		Witnesses: []trace.Witness{why.Witness, trace.At(build.Site, "%s is not timed", build.ID.Short())},
		Intents:   warm,
		ExcusedBy: func(other *trace.Region) bool { return other.Times(build.ID) },
	}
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

// isEngine tells an object that does the work from data that an earlier stage
// has prepared, which a benchmark of a later stage rightly leaves untimed. An
// engine holds something compiled, or is costly to build and then answers
// questions. A later stage turns all of its data into something else.
func isEngine(r *trace.Region, build, use *trace.Call, i int) bool {
	const mostUseForBuild = 4 // beyond this, the build is lost in the use
	cost := eachTime(r, build)
	if use.Cost > mostUseForBuild*cost || callsInto(r, use, isSystem) {
		return false
	}
	compiles := func(c *trace.Call) bool {
		return production.LibraryCost(c.ID) == production.CostCompile && (c == build || build.Contains(c.Point)) && !isOnce(r, c.Point)
	}
	if slices.ContainsFunc(r.Trace.Calls, compiles) {
		return true
	}
	isOwn := use.Callee.Recv != "" || use.Closure != nil || use.ID.Package() == build.ID.Package() && !use.Constructs()
	if i > 0 || !isOwn || cost-libraryCalls(r, build) < production.CostLoop || !use.Operands()[0].IsObject() {
		return false
	}
	if slices.ContainsFunc(use.Callee.Params, isOutput) || callsInto(r, use, isForeign) {
		return false
	}
	takesInput := len(use.Operands()) > 1
	return takesInput || cost > use.Cost && len(use.Results) > 0 && use.Results[0].IsNumber()
}

// libraryCalls returns the part of build's cost that is in plain calls of a library. A few of those prepare nothing.
func libraryCalls(r *trace.Region, build *trace.Call) (cost production.Cost) {
	for _, c := range r.Trace.Calls {
		if c.Callee == nil && c.Cost == production.CostCall && build.Contains(c.Point) && !isOnce(r, c.Point) {
			cost += c.Cost
		}
	}
	return cost
}

// callsInto reports whether use calls a library whose import path begins with an element that matches.
func callsInto(r *trace.Region, use *trace.Call, match func(root string) bool) bool {
	return slices.ContainsFunc(r.Calls, func(c *trace.Call) bool {
		root, _, _ := strings.Cut(c.ID.Package(), "/")
		return c.Callee == nil && !c.Dynamic && match(root) && use.Contains(c.Point) && !c.Unlikely() && production.LibraryCost(c.ID) > 0
	})
}

// isSystem matches ciphers, files and the network, whose work may dwarf that of any build.
func isSystem(root string) bool { return root == "crypto" || root == "os" || root == "net" }

// isForeign matches other modules, whose work is unknown.
func isForeign(root string) bool { return strings.Contains(root, ".") }

// isOnce reports whether p lies in work that a process does only once.
func isOnce(r *trace.Region, p trace.Point) bool {
	return slices.ContainsFunc(r.Trace.Caches, func(c *trace.Cache) bool { return isPerProcess(c) && c.InMiss(p) })
}

// eachTime returns the cost of build without what only a process's first one does.
func eachTime(r *trace.Region, build *trace.Call) production.Cost {
	cost := build.Cost
	for _, c := range r.Trace.Caches {
		if isPerProcess(c) && build.Contains(c.Point) && !isOnce(r, c.Point) {
			cost -= c.Cost
		}
	}
	return cost
}

func isOutput(typ string) bool {
	return slices.Contains([]string{"io.Writer", "*bufio.Writer", "*bytes.Buffer", "*strings.Builder"}, typ)
}
