package collect

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfvet/perfvet/internal/audit/probe"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
)

// trace reads a record. Previous is the trace before it in the same process, if any.
func (r *runner) trace(rec *probe.Record, previous *Trace) *Trace {
	t := &Trace{Name: rec.Name, Benchmark: r.bench, Reports: rec.Reports, Claimed: rec.Claimed, parent: len(rec.Calls) == 0, repeated: rec.Repeated()}
	t.cut = slices.ContainsFunc(rec.Calls, func(c probe.Call) bool { return c.CutShort })
	switch rec.Outcome {
	case probe.Failed:
		t.Status, t.Reason = Failed, failure(rec.Log, "it gave no reason")
		return t
	case probe.Skipped:
		t.Status, t.Reason = Skipped, lastLog(rec.Log, "")
		return t
	case probe.Foreign:
		t.Status = Scenario
		return t
	}
	c := r.newConverter(rec)
	cold := rec.Calls[0]
	if rec.Outcome == probe.Alike {
		t.Status, t.First = Alike, work.Counts{Statements: float64(cold.Loops[len(cold.Loops)-1].Partial)}
		return t
	}
	if timed, untimed := totals(cold); timed+untimed == 0 {
		t.Status, t.Reason = Skipped, "it is part of the runtime, which has no counters"
		return t
	}
	// What a parent builds once, before its first sub-benchmark, serves them all.
	t.before = withoutHarness(c.counts(rec.Before))
	if previous != nil && !slices.ContainsFunc(t.before.Calls(), func(c work.Call) bool { return c.Func.File.Own }) {
		t.before = previous.before
	}
	t.Init, t.Setup = c.counts(rec.Init), t.before.Plus(c.counts(cold.Setup))
	for _, e := range rec.Errors {
		if e.Status != 0 {
			e.Text = strconv.Itoa(e.Status) + " " + http.StatusText(e.Status)
		}
		t.Failures = append(t.Failures, Failure{c.blocks[e.Block], c.locate(e.Caller), clip(e.Text), e.Miss, e.Status})
	}
	c.calls(t, rec.Calls)
	if t.Loop == nil {
		t.hidden = r.hiddenLoop(rec.Calls)
	}
	return t
}

// withoutHarness returns c less the work that package testing does between benchmarks.
func withoutHarness(c work.Counts) work.Counts {
	c.Statements = 0
	c.Paths = slices.DeleteFunc(c.Paths, func(p work.Path) bool {
		i := work.Subject(p.Frames)
		return i >= 0 && (i == 0 || strings.HasPrefix(p.Frames[i-1].Func, "testing."))
	})
	for _, p := range c.Paths {
		c.Statements += p.Statements
	}
	return c
}

// totals returns the statements of a call.
func totals(c probe.Call) (timed, untimed int) {
	timed, untimed = c.Rest.Work, c.Setup.Work
	for _, l := range c.Loops {
		timed, untimed = timed+timedIn(&l), untimed+l.Paused.Work
	}
	return timed, untimed
}

func timedIn(l *probe.Loop) (statements int) {
	for _, w := range l.Windows {
		statements += w.Work
	}
	return statements
}

// timedLoop returns the loop of a call that did most timed work, or nil if none did any.
func timedLoop(c probe.Call) (best *probe.Loop) {
	for i := range c.Loops {
		if l := &c.Loops[i]; timedIn(l) > 0 && (best == nil || timedIn(l) >= timedIn(best)) {
			best = l
		}
	}
	return best
}

// A converter turns the numbers of one record into blocks.
type converter struct {
	*runner
	blocks []*block.Block
	frames []work.Frame
}

func (r *runner) newConverter(rec *probe.Record) *converter {
	c := &converter{runner: r, blocks: r.probed.Blocks}
	for _, f := range rec.Frames {
		c.frames = append(c.frames, c.locate(f))
	}
	return c
}

// calls fills in what the calls of a benchmark show.
func (c *converter) calls(t *Trace, calls []probe.Call) {
	// A loop that makes b.N inputs with the timer on may be the busiest of a short call only.
	var longest *probe.Loop
	for _, call := range slices.Backward(calls) {
		if longest = timedLoop(call); longest != nil {
			break
		}
	}
	for _, call := range calls {
		out := Call{N: call.N, FinalN: call.FinalN, Resets: call.Resets, CutShort: call.CutShort}
		out.Timed, out.Untimed = totals(call)
		out.Stopped = slices.ContainsFunc(call.Loops, func(l probe.Loop) bool { return l.Trips >= call.N && timedIn(&l) == 0 })
		for _, l := range call.Loops {
			out.LoopResets += l.Resets
		}
		others := call
		others.Loops = slices.DeleteFunc(slices.Clone(call.Loops), func(l probe.Loop) bool { return longest == nil || l.Body != longest.Body || timedIn(&l) == 0 })
		if l := timedLoop(others); l != nil {
			out.Loop, out.Reruns = c.loop(l), len(others.Loops)-1
			c.iterations(t, out, l)
		}
		t.Calls = append(t.Calls, out)
	}
	if t.Loop != nil {
		t.Setup = t.Setup.Plus(c.counts(calls[0].Rest))
		for _, l := range calls[0].Loops {
			if l.Body != longest.Body {
				t.Setup = t.Setup.Plus(c.counts(l.Paused))
				for _, w := range l.Windows {
					t.Setup = t.Setup.Plus(c.counts(w.Tally))
				}
			}
		}
		return
	}
	last := calls[len(calls)-1]
	if last.CutShort && len(calls) > 1 {
		last = calls[len(calls)-2]
	}
	t.Later = c.counts(last.Rest).Per(float64(last.N))
}

func (c *converter) loop(l *probe.Loop) *Loop {
	out := &Loop{Trips: l.Trips, Stops: l.Stops, Partial: l.Partial, Start: c.counts(l.Windows[0].Tally)}
	if l.Body >= 0 {
		out.Body = c.blocks[l.Body]
	}
	for _, w := range l.Windows {
		out.Windows = append(out.Windows, Window{w.First, w.Len, w.Work, w.Bytes, w.Peak, time.Duration(w.Time)})
	}
	return out
}

// iterations takes the first iteration from the first call that has one, and
// the later ones from the longest run so far.
func (c *converter) iterations(t *Trace, call Call, l *probe.Loop) {
	// A trip of the loop may be a batch of operations.
	batch := 1.0
	if !call.CutShort && 2*l.Trips <= call.N {
		batch = float64(call.N) / float64(l.Trips)
	}
	call.Loop.Start = call.Loop.Start.Per(batch)
	if t.Loop == nil || t.Loop.Iterations() == 1 && batch > 1 {
		t.First = call.Loop.Start
	}
	if t.Loop != nil && call.Loop.Iterations() < t.Loop.Iterations() {
		return
	}
	t.Loop = call.Loop
	tail := t.Loop.Tail()
	var sum probe.Tally
	for _, w := range l.Windows[len(l.Windows)-len(tail):] {
		sum.Work, sum.Allocs, sum.Bytes = sum.Work+w.Work, sum.Allocs+w.Allocs, sum.Bytes+w.Bytes
		sum.Counts, sum.Samples = append(sum.Counts, w.Counts...), append(sum.Samples, w.Samples...)
	}
	sampled := 0
	for _, s := range l.Later {
		if s.Iteration >= tail[0].First {
			sum.Samples, sampled = append(sum.Samples, s), sampled+s.Work
		}
	}
	t.Later = c.counts(sum)
	if sampled > 0 {
		// A sample may stand for work on both sides of where the tail begins.
		for i := range t.Later.Paths {
			t.Later.Paths[i].Statements *= float64(sum.Work) / float64(sampled)
		}
	}
	t.Later = t.Later.Per(batch * float64(t.Loop.Iterations()-tail[0].First))
	t.Paused = c.counts(l.Paused).Per(batch * float64(l.Trips))
}

func (c *converter) counts(t probe.Tally) work.Counts {
	counts := work.Counts{Runs: map[*block.Block]float64{}, Statements: float64(t.Work), Allocs: float64(t.Allocs), Bytes: float64(t.Bytes)}
	for _, n := range t.Counts {
		counts.Runs[c.blocks[n.Block]] += float64(n.N)
	}
	for _, s := range t.Samples {
		var frames []work.Frame
		for _, i := range slices.Backward(s.Frames) {
			frames = append(frames, c.frames[i])
		}
		for len(frames) > 1 && frames[len(frames)-1].Block == nil {
			frames = frames[:len(frames)-1] // the probe's own
		}
		frames[len(frames)-1].Block = c.blocks[s.Block]
		counts.Paths = append(counts.Paths, work.Path{Frames: frames, Statements: float64(s.Work)})
	}
	return counts
}

var literalName = regexp.MustCompile(`\.func\d+[^/]*$`)

// locate finds the block that a frame is in.
func (c *converter) locate(frame probe.Frame) work.Frame {
	found := work.Frame{Func: frame.Func, Line: frame.Line}
	file := c.probed.File(frame.File)
	if file == nil {
		return found
	}
	literal := literalName.MatchString(frame.Func)
	for _, b := range file.Blocks {
		from := b.Line
		switch {
		case b.Kind == block.Failure, b.Func.Lit && !literal:
			continue // a literal may share a line with the statement that holds it
		case b.Kind == block.LoopBody:
			from = b.GuardLine // a call in the condition is made on each trip
		}
		if from <= frame.Line && frame.Line <= b.EndLine {
			found.Block = b // an inner block comes after those round it
		}
	}
	return found
}
