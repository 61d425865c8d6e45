package trace

import (
	"go/token"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/model"
)

const stepsID = model.Perftest + ".S.Steps"

// timeLoop makes a loop of test code a Region, if the testing package decides
// how long it runs, through a bound or a condition v.
func (t *tracer) timeLoop(loop *Span, v *Value) {
	isTimed := t.at.Region != nil && t.at.Region.Span == loop
	if t.frame.Test && !isTimed && !t.at.InProduction() && v.counts(map[*Value]bool{}) {
		t.startRegion(loop, "").Repeats = true
	}
}

// counts reports whether v is b.Loop(), pb.Next() or b.N, is computed from one,
// or is a slice of such a length.
func (v *Value) counts(seen map[*Value]bool) bool {
	if seen[v] {
		return false
	}
	seen[v] = true
	from := v.args
	switch in := v.instr; {
	case in.Token() == token.REM, in.Token() == token.AND:
		return false
	case in.Op == facts.Call:
		return in.Name == "testing.B.Loop" || in.Name == "testing.PB.Next"
	case v.isN():
		return true
	case in.Op == facts.Has, in.Op == facts.Unknown:
		return false
	case in.Op == facts.Load:
		from = from[1:]
	case in.Op == facts.Slice:
		from = from[2:]
	case v.options != nil:
		return slices.ContainsFunc(v.options, func(o option) bool { return o.counts(seen) })
	case v.loop != nil && v.loop.end != open:
		from = v.loop.tests // a slice that such a loop has filled
	case v.loop != nil:
		from = from[:1]
	}
	return slices.ContainsFunc(from, func(arg *Value) bool { return arg.counts(seen) })
}

func (v *Value) isN() bool {
	return v.instr.Op == facts.Load && v.holder != nil && v.holder.name == "testing.B.N"
}

func (t *tracer) startRegion(span *Span, phase string) *Region {
	r := &Region{Span: span, Name: t.name, Label: t.label, Scenario: t.scenario, Trace: t.Trace}
	if phase != "" {
		r.Label += "/" + phase
	}
	t.Regions, t.at.Region = append(t.Regions, r), r
	return r
}

// resetTimer drops the Regions that the running benchmark has finished.
func (t *tracer) resetTimer() {
	t.Regions = slices.DeleteFunc(t.Regions, func(r *Region) bool {
		if r.end == open || r.Name != t.name || r.time < t.started {
			return false
		}
		for _, c := range r.Calls {
			c.Timed = false
		}
		return true
	})
}

// tester returns a value for the b of a benchmark.
func (t *tracer) tester() *Value {
	b := t.unknown(facts.Pointer)
	b.tester = true
	return b
}

// testing stands in for a call into package testing.
func (t *tracer) testing(c *Call) []*Value {
	switch name := c.ID.Short(); {
	case name == "B.StopTimer":
		t.timing = false
	case name == "B.StartTimer":
		t.timing = true
	case name == "B.ResetTimer":
		t.resetTimer()
	case name == "B.Loop":
		t.resetTimer()
		t.timing = true
	case name == "B.RunParallel" && len(c.Args) == 2:
		t.apply(c.Args[1])
	case strings.HasSuffix(name, ".Run") && len(c.Args) == 3:
		t.sub(c.Args[1], c.Args[2])
	}
	results := t.results(c)
	results[0].volatile = true
	return results
}

// sub runs a sub-benchmark or a subtest.
func (t *tracer) sub(title, fn *Value) {
	if c := fn.closure; c != nil && !c.id.IsLiteral() && !c.id.IsMember() && model.IsEntryName(c.id.Name(), "Benchmark") {
		if f := t.suite.Func(c.id); f != nil && f.Test {
			return // it is traced under its own name
		}
	}
	name, label, timing, started := t.name, t.label, t.timing, t.started
	level, words := "*", title.words()
	if text, ok := title.Known.Text(); ok {
		level, words = strings.ReplaceAll(text, " ", "_"), text
	}
	t.name, t.label, t.timing, t.started = name+"/"+level, label+"/"+words, true, t.tick()
	t.apply(fn, t.tester())
	t.name, t.label, t.timing, t.started = name, label, timing, started
}

// perftest stands in for a call into package perftest.
func (t *tracer) perftest(c *Call) []*Value {
	from, timing, scenario, name := t.at, t.timing, t.scenario, t.name
	arg := func(i int) *Value { return t.nth(c.Args, i, facts.Other) }
	switch c.ID.Short() {
	case "Run":
		t.episode(arg(1))
	case "Compare":
		t.episode(arg(2)) // the base is a declared baseline
	case "Scale":
		t.episode(t.nth(t.apply(arg(2)), 0, facts.Callable))
	case "Sweep":
		t.name += "/*"
		t.apply(arg(2))
	case "S.Setup":
		t.timing = false
		t.apply(arg(1))
	case "S.Phase", "S.Steady":
		t.timed(&Span{Point: t.now(), end: open}, arg(1).words(), arg(2))
	}
	t.resume(from)
	t.timing, t.scenario, t.name = timing, scenario, name
	return t.results(c)
}

func (t *tracer) episode(scenario *Value) {
	t.scenario, t.timing = true, true
	t.timed(&Span{Point: t.now(), end: open}, "", scenario)
}

// steps runs the body of a loop over S.Steps.
func (t *tracer) steps(body *Value) {
	from := t.at
	loop := t.startLoop(nil)
	step := t.carry(t.unknown(facts.Int), facts.Int, loop)
	step.becomes(t.derive(&facts.Instr{Op: facts.Binary, Kind: facts.Int, Tok: uint8(token.ADD)}, step, t.unknown(facts.Int)))
	t.timed(loop, "", body, step).Repeats = true
	t.resume(from)
}

// timed makes span a Region in which fn runs.
func (t *tracer) timed(span *Span, phase string, fn *Value, args ...*Value) *Region {
	r := t.startRegion(span, phase)
	t.apply(fn, args...)
	span.end = t.tick()
	return r
}
