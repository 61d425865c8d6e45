package warmonly

import (
	"fmt"
	"slices"

	"github.com/perfvet/perfvet/internal/lint/program"
	"github.com/perfvet/perfvet/internal/lint/summary"
	"github.com/perfvet/perfvet/internal/lint/trace"
)

// A survey that would pass these bounds concludes nothing.
const (
	maxCallers = 40
	maxLevels  = 4
)

// A survey finds out how long production keeps an object that a function uses.
// It traces each caller of the function, and the callers of those that were only
// handed the object.
type survey struct {
	*program.Program
	// subject picks out the object for one call, and the cache in it, if any.
	subject func(*trace.Trace, *trace.Call) (*trace.Object, *trace.Memo)
	// build is the constructor in question, if it is not a cache that is.
	build summary.ID
	keyed bool // the cache has a key, so even a kept one may miss

	traced []*summary.Func
	verdict
}

// A verdict is the outcome of a survey.
type verdict struct {
	found *evidence
	kept  bool // some caller gets many uses from one object, or may
}

// A question identifies a survey.
type question struct {
	test           *summary.Node // of the cache, if any
	subject        summary.ID    // the cache or the constructor
	callee, except summary.ID    // the callers of callee are surveyed, but for one
	arg            int           // the constructed argument
}

// verdicts holds the surveys made for one package, whose benchmarks tend to ask the same.
type verdicts map[question]verdict

func (v verdicts) ask(s survey, q question) verdict {
	if _, done := v[q]; !done {
		s.climb([]summary.ID{q.callee}, q.except)
		v[q] = s.verdict
	}
	return v[q]
}

// An evidence is a way in which production pays what the benchmark does not.
type evidence struct {
	fact, remedy string
	witness      trace.Witness
	inLoop       bool // it pays on each turn of a loop
	regardless   bool // keeping the object does not help
}

// evidence returns what was found, if it holds.
func (v verdict) evidence() *evidence {
	if v.found == nil || v.kept && !v.found.regardless {
		return nil
	}
	return v.found
}

// climb surveys the callers of the last function of path, which leads to the first.
func (s *survey) climb(path []summary.ID, except summary.ID) {
	for _, site := range s.Reach().Callers(path[len(path)-1].Declared()) {
		caller := site.Func
		if caller.ID == except || slices.Contains(path, caller.ID) || slices.Contains(s.traced, caller) {
			continue
		}
		if s.kept && !s.keyed || len(s.traced) == maxCallers || len(path) > maxLevels {
			s.kept = true
			return
		}
		s.traced = append(s.traced, caller)
		t, handed := trace.Production(s.Program, caller, path, nil), false
		for _, c := range t.Calls {
			if c.ID == path[0] {
				handed = s.judge(t, c) || handed
			}
		}
		if id := path[0]; id != id.Declared() && !slices.ContainsFunc(t.Calls, func(c *trace.Call) bool { return c.ID == id }) {
			s.kept = true // it hands the function on
		}
		if handed {
			s.climb(append(slices.Clip(path), caller.ID), "")
		}
	}
}

// judge weighs one call. It reports whether the answer lies with the root's callers.
func (s *survey) judge(t *trace.Trace, c *trace.Call) (handed bool) {
	o, m := s.subject(t, c)
	if o == nil {
		return false
	}
	for loop := range c.Scope.Loops() {
		why := missesIn(t, c, m, loop)
		if o.BornIn(loop) && (why == nil || !o.Outlives(loop)) {
			s.judgeNew(t, c, o, loop)
			return false
		}
		if why != nil {
			s.note(why)
			return false
		}
		if loop != t.Period {
			s.kept = true
			return false
		}
	}
	if t.Period == nil {
		s.judgeOnce(t, c, o, m)
		return false
	}
	// Callers that we cannot see may come again, unless they must bring the object.
	brought := slices.ContainsFunc(c.Args, func(arg *trace.Value) bool {
		return arg.Object() != nil && arg.Object().Param() && o.Within(arg.Object())
	})
	if s.Reach().Entry(t.Root.ID) && !brought && (len(s.Reach().Callers(t.Root.ID)) == 0 || s.build != "") {
		s.kept = true
	}
	return true
}

func (s *survey) note(why *evidence) {
	if s.found == nil || why.regardless && !s.found.regardless {
		s.found = why
	}
}

// judgeNew weighs a call on an object that each turn of loop makes anew.
func (s *survey) judgeNew(t *trace.Trace, c *trace.Call, o *trace.Object, loop *trace.Scope) {
	isBuild := func(maker *trace.Call) bool { return maker.ID == s.build }
	isNew := o.Allocated()
	if s.build != "" {
		isNew = slices.ContainsFunc(o.Makers(), isBuild) && !isUsedInLoop(t, o, loop)
	}
	if !isNew || o.Outlives(loop) && !o.Replaces(loop, c.Scope) {
		s.kept = true
		return
	}
	// A library may offer a one-shot function beside an object that its users keep.
	g := s.Reach()
	shorthand := loop == t.Period && t.Root.Recv == "" && g.Public(t.Root.ID) && len(g.Callers(t.Root.ID)) == 0
	// Nor does one of a library's commands speak for its other users.
	sample := s.build != "" && s.Production.Package(t.Root.Package).Name == "main"
	if !shorthand && !sample || !g.Public(c.ID) {
		why := dropsIt(t, c)
		why.inLoop = loop != t.Period
		s.note(why)
	}
}

func dropsIt(t *trace.Trace, c *trace.Call) *evidence {
	return &evidence{
		fact:    fmt.Sprintf("%s starts afresh for each use", t.Root.ID.Short()),
		remedy:  "make the object in the loop, or time " + t.Root.ID.Short(),
		witness: c.Witness("production calls %s on a new object here, and then drops it", c.ID.Short()),
	}
}

// isUsedInLoop reports whether the code that made o calls its methods in a loop inside outer.
func isUsedInLoop(t *trace.Trace, o *trace.Object, outer *trace.Scope) bool {
	return slices.ContainsFunc(t.Calls, func(c *trace.Call) bool {
		return c.Func == t.Root && len(c.Args) > 0 && c.Args[0].Object().Original() == o && c.Scope.Loop != outer
	})
}

// judgeOnce weighs a call that a process makes once.
func (s *survey) judgeOnce(t *trace.Trace, c *trace.Call, o *trace.Object, m *trace.Memo) {
	switch {
	case m == nil || t.Root.ID.Name() != "main":
		// Like the benchmark, the process builds once, and may use the result for long.
	case o.Allocated() && !o.Global() && !o.Outlives(t.Whole):
		s.note(dropsIt(t, c))
	case o.Global() && m.Key() != nil && m.Key().IsData():
		s.note(&evidence{
			fact:    "the command makes this call once, so it always misses",
			remedy:  "empty the cache in the loop",
			witness: c.Witness("production calls %s here, once a process", c.ID.Short()),
		})
	}
}

// missesIn returns the evidence that each turn of loop misses a cache that outlives it, or nil.
func missesIn(t *trace.Trace, c *trace.Call, m *trace.Memo, loop *trace.Scope) *evidence {
	if m == nil {
		return nil
	}
	if key := m.Key(); key != nil && key.Changes(loop) {
		return &evidence{
			fact:       fmt.Sprintf("%s keeps changing the key", t.Root.ID.Short()),
			remedy:     "vary the input as production does, or time " + t.Root.ID.Short(),
			witness:    c.Witness("production calls %s here with a key that changes from one call to the next", c.ID.Short()),
			inLoop:     true,
			regardless: true,
		}
	}
	if drop := m.Dropped(loop); drop != nil {
		return &evidence{
			fact:    fmt.Sprintf("%s discards the result between uses", t.Root.ID.Short()),
			remedy:  "do the same in the loop",
			witness: drop.Witness("production discards it here, each time that %s calls %s", t.Root.ID.Short(), c.ID.Short()),
			inLoop:  true,
		}
	}
	return nil
}
