// Package usage finds witnesses of how production uses a function: whether it
// keeps the objects that it passes, and whether it misses the caches inside.
//
// It traces each caller of the function, and the callers of those that were only
// handed the object, until it sees where that is made and dropped.
package usage

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/suite"
	"github.com/perfvet/perfvet/internal/lint/trace"
)

// Evidence is a way in which production pays what a benchmark does not.
type Evidence struct {
	Fact, Remedy string
	Witness      trace.Witness
	InLoop       bool     // it pays on each turn of a loop
	Maker        facts.ID // the function that makes the object anew, if that is the evidence

	regardless bool // keeping the object does not help
}

// A Verdict is the outcome of a survey of callers.
type Verdict struct {
	// Kept says that some caller gets many uses from one object, or may.
	Kept bool
	// Keeper is a caller that is seen to, if any.
	Keeper *facts.Func
	// TooMany says that the survey was cut short, and so counts as Kept.
	TooMany bool

	found *Evidence
}

// Evidence returns what was found, if it holds, or nil.
func (v Verdict) Evidence() *Evidence {
	if v.found == nil || v.Kept && !v.found.regardless {
		return nil
	}
	return v.found
}

// A Surveyor answers questions about the production code of a suite, and
// remembers the answers, since the benchmarks of a package tend to ask the same.
type Surveyor struct {
	suite   *suite.Suite
	answers map[question]Verdict
}

// NewSurveyor returns a Surveyor that has been asked nothing.
func NewSurveyor(s *suite.Suite) *Surveyor { return &Surveyor{s, map[question]Verdict{}} }

// A question identifies a survey.
type question struct {
	test           *facts.Instr // of the cache, if any
	subject        facts.ID     // the cache or the constructor
	callee, except facts.ID     // the callers of callee are surveyed, but for one
	operand        int          // the constructed one
}

func (s *Surveyor) ask(q question, how survey) Verdict {
	if _, done := s.answers[q]; !done {
		how.Suite = s.suite
		how.climb([]facts.ID{q.callee}, q.except)
		if how.build != "" && how.Evidence() != nil {
			how.findKeeper()
		}
		s.answers[q] = how.Verdict
	}
	return s.answers[q]
}

// Misses reports whether production misses a cache that a trace has shown.
func (s *Surveyor) Misses(cache *trace.Cache) Verdict {
	var callees []facts.ID
	for _, c := range cache.Stack() {
		callees = append(callees, c.ID)
	}
	return s.misses(cache, callees)
}

// misses surveys the callers of each function on the way to cache, since
// production may come in below the outermost.
func (s *Surveyor) misses(cache *trace.Cache, callees []facts.ID) Verdict {
	how := survey{keyed: cache.Key != nil, subject: func(t *trace.Trace, c *trace.Call) (*trace.Object, *trace.Cache) {
		for _, other := range t.Caches {
			if other.Same(cache) && c.Contains(other.Point) {
				return other.Owner(), other
			}
		}
		return nil, nil
	}}
	var outer facts.ID
	for _, callee := range callees {
		if v := s.ask(question{test: cache.Instr, subject: cache.Name(), callee: callee, except: outer}, how); v.found != nil || v.Kept {
			return v
		}
		outer = callee.Declared()
	}
	return Verdict{}
}

// Rebuilds reports whether production makes an operand of the function use anew
// for each call: by calling build, or if that is "", in any way.
func (s *Surveyor) Rebuilds(build, use facts.ID, operand int) Verdict {
	how := survey{build: build, subject: func(_ *trace.Trace, c *trace.Call) (*trace.Object, *trace.Cache) {
		if operands := c.Operands(); operand < len(operands) {
			return operands[operand].Object().Original(), nil
		}
		return nil, nil
	}}
	return s.ask(question{subject: build, callee: use, operand: operand}, how)
}

// A survey that would pass these bounds concludes nothing.
const (
	maxCallers = 40
	maxLevels  = 4
)

// A survey finds out how long production keeps an object that a function uses.
type survey struct {
	*suite.Suite
	// subject picks out the object for one call, and the cache in it, if any.
	subject func(*trace.Trace, *trace.Call) (*trace.Object, *trace.Cache)
	build   facts.ID // the constructor in question, if any
	keyed   bool     // the cache has a key, so even a kept one may miss

	traced []*facts.Func
	builds []*facts.Instr // the calls of build whose objects were followed to a use
	Verdict
}

// climb surveys the callers of the last function of path, which leads to the first.
func (s *survey) climb(path []facts.ID, except facts.ID) {
	callee := path[0]
	for _, site := range s.Production.Callers(path[len(path)-1].Declared()) {
		caller := s.Production.Func(site.Func.ID.Declared())
		if caller.ID == except || slices.Contains(path, caller.ID) || slices.Contains(s.traced, caller) || s.supportsTests(caller) {
			continue
		}
		if s.Kept && !s.keyed {
			return // nothing more can change the verdict
		}
		if len(s.traced) == maxCallers || len(path) > maxLevels {
			s.Kept, s.TooMany = true, true
			return
		}
		s.traced = append(s.traced, caller)
		t := trace.Production(s.Suite, caller, path, nil)
		calls, handed := 0, false
		for _, c := range t.Calls {
			if c.ID == callee {
				calls, handed = calls+1, s.judge(t, c) || handed
			}
		}
		if callee.IsLiteral() && calls == 0 {
			s.Kept = true // it hands the literal on
		}
		if handed {
			s.climb(append(slices.Clip(path), caller.ID), "")
		}
	}
}

// supportsTests reports whether f is a mock or the like, which says nothing of production.
func (s *survey) supportsTests(f *facts.Func) bool {
	return fault.Package{Path: f.Package, Name: s.Production.Package(f.Package).Name}.SupportsTests()
}

// findKeeper looks for production that builds the object and puts it away, for
// uses that cannot be followed, such as those through an interface in a field.
func (s *survey) findKeeper() {
	for _, site := range s.Production.Callers(s.build) {
		caller := s.Production.Func(site.Func.ID.Declared())
		if slices.Contains(s.builds, site.Instr) || s.supportsTests(caller) {
			continue
		}
		t := trace.Production(s.Suite, caller, nil, nil)
		for _, c := range t.Calls {
			if c.Instr == site.Instr && len(c.Results) > 0 && c.Results[0].Object().Stored(cmp.Or(t.Period, t.Whole)) {
				s.Kept, s.Keeper = true, caller
				return
			}
		}
	}
}

// judge weighs one call. It reports whether the answer lies with the root's callers.
func (s *survey) judge(t *trace.Trace, c *trace.Call) (handed bool) {
	o, cache := s.subject(t, c)
	if o == nil {
		return false
	}
	for _, maker := range o.Makers() {
		s.builds = append(s.builds, maker.Instr)
	}
	for loop := range c.Loops() {
		why := missesIn(t, c, cache, loop)
		switch {
		case o.BornIn(loop) && (why == nil || !o.Outlives(loop)):
			s.judgeNew(t, c, o, loop)
			return false
		case why != nil:
			s.note(why)
			return false
		case cache != nil && isNextElement(c, o, loop):
			// Each object gets one use here, so an outer loop decides.
		case loop != t.Period:
			s.Kept, s.Keeper = true, t.Root
			return false
		}
	}
	if t.Period == nil {
		s.judgeOnce(t, c, o, cache)
		return false
	}
	// Callers that we cannot see may come again, unless they must bring the object.
	brought := slices.ContainsFunc(c.Args, func(arg *trace.Value) bool {
		return arg.Object() != nil && arg.Object().Param() && o.Within(arg.Object())
	})
	if root := t.Root.ID; s.Production.Entry(root) && !brought && (len(s.Production.Callers(root)) == 0 || s.build != "") {
		s.Kept = true
	}
	return true
}

// isNextElement reports whether each turn of loop gives c another o, from a list:
//
//	for _, tx := range txs {
//		tx.Hash()
func isNextElement(c *trace.Call, o *trace.Object, loop *trace.Span) bool {
	return slices.ContainsFunc(c.Operands(), func(arg *trace.Value) bool {
		return arg.Object() != nil && o.Within(arg.Object()) && arg.IsNextElement(loop)
	})
}

func (s *survey) note(why *Evidence) {
	if s.found == nil || why.regardless && !s.found.regardless {
		s.found = why
	}
}

// judgeNew weighs a call on an object that each turn of loop makes anew.
func (s *survey) judgeNew(t *trace.Trace, c *trace.Call, o *trace.Object, loop *trace.Span) {
	isNew := o.Allocated()
	if s.build != "" {
		isNew = slices.ContainsFunc(o.Makers(), func(maker *trace.Call) bool { return maker.ID == s.build }) &&
			!isUsedInLoop(t, o, loop) && !isAside(t, c, o)
	}
	if !isNew || o.Outlives(loop) && !o.Replaces(loop, c.Point) {
		s.Kept = true
		return
	}
	// A library may offer a one-shot function beside an object that its users keep.
	code := s.Production
	isShorthand := loop == t.Period && t.Root.Recv == "" && code.Public(t.Root.ID) && len(code.Callers(t.Root.ID)) == 0
	// Nor does one of a library's commands speak for its other users.
	isSample := s.build != "" && fault.Package{Path: t.Root.Package, Name: code.Package(t.Root.Package).Name}.ServesCommand()
	// A public constructor may return an interface, and hide the type behind it.
	if (isShorthand || isSample) && (code.Public(c.ID) || s.build != "" && code.Public(s.build)) {
		return
	}
	why := dropsIt(t, c)
	why.InLoop = loop != t.Period
	s.note(why)
}

func dropsIt(t *trace.Trace, c *trace.Call) *Evidence {
	return &Evidence{
		Fact:    fmt.Sprintf("%s starts afresh for each use", t.Root.ID.Short()),
		Remedy:  "make the object in the loop, or time " + t.Root.ID.Short(),
		Witness: trace.At(c.Site, "production calls %s on a new object here, and then drops it", c.ID.Short()),
		Maker:   t.Root.ID,
	}
}

// isUsedInLoop reports whether the code that made o calls its methods in a loop inside outer.
func isUsedInLoop(t *trace.Trace, o *trace.Object, outer *trace.Span) bool {
	return slices.ContainsFunc(t.Calls, func(c *trace.Call) bool {
		return c.Func.ID.Declared() == t.Root.ID && len(c.Args) > 0 && c.Args[0].Object().Original() == o && c.Loop != outer
	})
}

// isAside reports whether c takes nothing but o, and its caller asks more of o
// than that. Then o was not built for c.
//
//	if a.Min() != b.Min() || a.Max() != b.Max() {
func isAside(t *trace.Trace, c *trace.Call, o *trace.Object) bool {
	return len(c.Operands()) == 1 && slices.ContainsFunc(t.Calls, func(other *trace.Call) bool {
		return other.Caller == c.Caller && other.ID != c.ID && other.Cost >= c.Cost && len(other.Results) > 0 &&
			len(other.Args) > 0 && other.Args[0].Object().Original() == o
	})
}

// judgeOnce weighs a call that a process makes once.
func (s *survey) judgeOnce(t *trace.Trace, c *trace.Call, o *trace.Object, cache *trace.Cache) {
	switch {
	case s.build != "" || t.Root.Init:
		// Like the benchmark, the process builds once, and may use the result for long.
	case o.Allocated() && !o.Global() && !o.Outlives(t.Whole):
		s.note(dropsIt(t, c))
	case o.Global() && cache != nil && cache.Key != nil && cache.Key.IsData():
		s.note(&Evidence{
			Fact:    "the command makes this call once, so it always misses",
			Remedy:  "empty the cache in the loop",
			Witness: trace.At(c.Site, "production calls %s here, once a process", c.ID.Short()),
		})
	}
}

// missesIn returns the evidence that each turn of loop misses a cache that outlives it, or nil.
func missesIn(t *trace.Trace, c *trace.Call, cache *trace.Cache, loop *trace.Span) *Evidence {
	if cache == nil {
		return nil
	}
	root := t.Root.ID.Short()
	if cache.Key != nil && cache.Key.Changes(loop) {
		return &Evidence{
			Fact:       root + " keeps changing the key",
			Remedy:     "vary the input as production does, or time " + root,
			Witness:    trace.At(c.Site, "production calls %s here with a key that changes from one call to the next", c.ID.Short()),
			InLoop:     true,
			regardless: true,
		}
	}
	if drop := cache.Dropped(loop); drop != nil {
		return &Evidence{
			Fact:    root + " discards the result between uses",
			Remedy:  "do the same in the loop",
			Witness: trace.At(drop.Site, "production discards it here, each time that %s calls %s", root, c.ID.Short()),
			InLoop:  true,
		}
	}
	return nil
}
