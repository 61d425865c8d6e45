package review

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/perfvet/perfvet/internal/audit/collect"
	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/lint/usage"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
	"github.com/perfvet/perfvet/internal/text/human"
)

const (
	// least is the fewest statements worth a word. Package testing's own work varies by nearly so many.
	least = 30
	// much is the factor by which a cost must differ to be worth one.
	much = 1.5
	// cheaper is the ratio under which a gain that has no verdict is looked into.
	cheaper = 0.9
	// harness is how many allocations package testing may make between sub-benchmarks, more on one run than another.
	harness = 100
)

// evidence is all that one benchmark is read from.
type evidence struct {
	*Benchmark
	edits      *edits
	base, head *collect.Trace // base is nil if the benchmark is new

	edited  []string       // the parts of the benchmark itself that differ
	crossed *collect.Trace // the base's benchmark on the head's code; nil if not run

	siblings siblings
	surveyor func(path string) *usage.Surveyor // which may return nil
}

// read says what became of the benchmark's work.
func (e *evidence) read() (r Reading) {
	if e.base == nil {
		e.judgeCache(&r)
		return r
	}
	if !e.gained() {
		e.noteCold(&r)
		return r
	}
	if e.edited != nil {
		e.noteEdit(&r)
	}
	switch {
	case e.codeChanged() && e.judgeCache(&r):
	case e.judgeHoist(&r):
	case e.edited == nil:
		e.noteGain(&r)
	}
	return r
}

// gained reports whether later iterations have become cheaper. Counts may show
// that where the clock was left undecided, but not against it.
func (e *evidence) gained() bool {
	return e.Faster || e.Ratio < cheaper && e.head.Later.Cost() < cheaper*e.base.Later.Cost()
}

// cold returns the cost of t's first iteration and all that comes before it.
func (e *evidence) cold(t *collect.Trace) float64 { return e.before(t) + first(t) }

// before returns the cost of what t does outside the timer, up to the end of its first iteration.
func (e *evidence) before(t *collect.Trace) float64 {
	setup := t.Setup
	if t.Name != t.Benchmark.Name {
		// Package testing works between sub-benchmarks. Its statements are taken out by
		// a sample, which is too rough for a difference, and its allocations not at all.
		setup.Statements = max(0, e.base.Setup.Statements+exactly(setup)-exactly(e.base.Setup))
		if fewest := min(e.base.Setup.Allocs, e.head.Setup.Allocs); setup.Allocs <= fewest+harness {
			setup.Allocs = fewest
		}
	}
	return setup.Cost() + t.Paused.Cost() + e.start(t)
}

func exactly(c work.Counts) (statements float64) {
	return c.Sum(func(b *block.Block) float64 { return float64(b.Stmts) })
}

// start returns by how much t's process is dearer to start than the other side's.
// It is 0 unless the benchmark uses a variable whose initialiser differs.
func (e *evidence) start(t *collect.Trace) float64 {
	if !e.edits.feedsFromStart(whole(e.head)) && !e.edits.feedsFromStart(whole(e.base)) {
		return 0
	}
	return t.Init.Cost() - min(e.base.Init.Cost(), e.head.Init.Cost())
}

// first returns the cost of t's first iteration.
func first(t *collect.Trace) float64 {
	if t.Loop == nil {
		return t.Later.Cost()
	}
	return t.First.Cost()
}

// outside returns the changed functions that the head runs outside the timer.
func (e *evidence) outside() []*block.Func {
	return e.edits.ran(e.head.Setup.Plus(e.head.Paused), false)
}

// hasGap reports whether the head's later iterations skip much of what came before.
func (e *evidence) hasGap() bool { return first(e.head) >= much*e.head.Later.Cost()+least }

// mayBeCold reports whether the head's counts alone leave room for a dearer start.
func (e *evidence) mayBeCold() bool {
	values := e.edits.changesValues(false)
	dearSetup := e.head.Setup.Cost()+e.head.Paused.Cost() >= max(10*least, e.head.Later.Cost())
	return dearSetup && (values || e.outside() != nil) ||
		e.hasGap() && (values || e.edits.ran(e.head.First, false) != nil) ||
		e.edits.feedsFromStart(whole(e.head))
}

// mayCycle reports whether the clock shows a gain that the counts lack, as when
// the benchmark goes round more inputs than were counted.
func (e *evidence) mayCycle() bool {
	return e.Faster && e.Ratio < 1/much && much*e.head.Later.Cost() > e.base.Later.Cost()
}

func whole(t *collect.Trace) work.Counts { return t.Setup.Plus(t.Paused).Plus(t.First).Plus(t.Later) }

// codeChanged reports whether the code under test may differ where the benchmark runs it.
func (e *evidence) codeChanged() bool {
	return e.edits.ran(whole(e.head), false) != nil || e.edits.ran(whole(e.base), false) != nil || e.edits.changesValues(false)
}

// editedParts names what differs in the benchmark itself, given the data files that do.
func (e *evidence) editedParts(data []string) (parts []string) {
	var files []string
	for _, t := range []*collect.Trace{e.head, e.base} {
		for _, fn := range e.edits.ran(whole(t), true) {
			parts = append(parts, fn.Name)
		}
		for b := range whole(t).Runs {
			if b.File().Test && !slices.Contains(files, b.File().Path) {
				files = append(files, b.File().Path)
			}
		}
	}
	for _, d := range e.edits.all {
		if d.inTest() && !d.IsFunc && d.Base.File != "" && d.Head.File != "" && sameFolder(files, d.Head.File) {
			parts = append(parts, d.Name)
		}
	}
	parts = append(parts, data...)
	slices.Sort(parts)
	return slices.Compact(parts)
}

func sameFolder(files []string, file string) bool {
	return slices.ContainsFunc(files, func(f string) bool { return filepath.Dir(f) == filepath.Dir(file) })
}

// noteEdit says how much of the gain comes from an edit to the benchmark.
func (e *evidence) noteEdit(r *Reading) {
	what := human.List(e.edited, 3)
	was, is := e.base.Later.Cost(), e.head.Later.Cost()
	switch {
	case !e.codeChanged():
		r.Hollow, r.Caveat = true, "the gain is the benchmark's, not the code's"
		r.Notes = append(r.Notes, fmt.Sprintf("%s: the change edits %s, and nothing that the old benchmark runs", r.Caveat, what))
	case e.crossed == nil:
		r.Caveat = "the gain may be the benchmark's"
		r.Notes = append(r.Notes, fmt.Sprintf("%s: the change edits %s, and the old benchmark does not build or run on the new code", r.Caveat, what))
	case e.crossed.Later.Cost()-is <= max((was-is)/10, is/50):
		e.edited = nil // the edit does not matter
	default:
		old := e.crossed.Later.Cost()
		r.Caveat = "part of the gain is the benchmark's, not the code's"
		if r.Hollow = old > 0.95*was; r.Hollow {
			r.Caveat = "the gain is the benchmark's, not the code's"
		}
		r.Notes = append(r.Notes, fmt.Sprintf("%s: the change edits %s\nthe old benchmark takes %s on the new code, and took %s (%s); the new one takes %s",
			r.Caveat, what, statements(old), number(was), human.Signed(old/was-1, human.Percent), number(is)))
	}
}

// noteGain says that a gain is real, if the counts show it.
func (e *evidence) noteGain(r *Reading) {
	if e.head.Loop != nil && e.head.Later.Cost() < e.base.Later.Cost() && first(e.head) < first(e.base) {
		r.Notes = append(r.Notes, "improved on first and later calls alike: "+e.figures())
	}
}

// noteCold gives the cold figure, if that has grown much and the steady one has not.
func (e *evidence) noteCold(r *Reading) {
	was, is := e.cold(e.base), e.cold(e.head)
	grown := is - was - max(0, e.head.Later.Cost()-e.base.Later.Cost())
	doubled := is >= 2*was || first(e.head)-e.head.Later.Cost() >= 2*first(e.base)-e.base.Later.Cost() || e.before(e.head) >= 2*e.before(e.base)+10*least
	if e.edited != nil || !doubled || grown < max(10*least, e.head.Later.Cost()) {
		return
	}
	r.Caveat = "its cold start is dearer"
	r.Notes = append(r.Notes, fmt.Sprintf("%s: setup went from %s to %s, %s", r.Caveat, statements(e.before(e.base)), number(e.before(e.head)), e.figures()))
}

// figures gives the cost of first and later calls on both sides.
func (e *evidence) figures() string {
	return fmt.Sprintf("the first call went from %s to %s, and later ones from %s to %s",
		statements(first(e.base)), number(first(e.head)), number(e.base.Later.Cost()), number(e.head.Later.Cost()))
}

// report adds a warmonly finding to r, unless the benchmark's name or a sibling
// that pays for the block in each iteration excuses it.
func (e *evidence) report(r *Reading, f finding.Finding, paid *block.Block, pkg string) {
	f.Check, f.Related = Warmonly, append(f.Related, timedCall(e.head, nil))
	if phrase, ok := e.siblings.name.Declares(fault.Warm); ok {
		r.Notes = append(r.Notes, excused(f, fmt.Sprintf("its name says %q", phrase)))
		return
	}
	for other := range e.siblings.linking(pkg, "") {
		if runs(other.Later, paid) >= 0.5 {
			r.Notes = append(r.Notes, excused(f, other.Name+" pays for that work in each iteration"))
			return
		}
	}
	r.Findings = append(r.Findings, f)
}

// runs returns how often c ran b, which may be a block of another binary.
func runs(c work.Counts, b *block.Block) float64 {
	for other, n := range c.Runs {
		if other.Kind == b.Kind && work.Compare(other, b) == 0 {
			return n
		}
	}
	return 0
}

// timedCall points at the line of a test file by which frames reach other code.
// If frames is nil, it takes those of the heaviest call.
func timedCall(t *collect.Trace, frames []work.Frame) finding.Related {
	if calls := t.Later.Calls(); frames == nil && len(calls) > 0 {
		frames = calls[0].Frames
	}
	at := t.Benchmark.Position
	for _, f := range frames[:max(0, work.Subject(frames))] {
		if f.InTest() {
			at = finding.Position{File: f.Block.File().Path, Line: f.Line}
		}
	}
	return finding.Related{Position: at, Message: "the timed call"}
}

// positions returns the places of frames that have counters, innermost first.
func positions(frames []work.Frame) (list []finding.Position) {
	for _, f := range slices.Backward(frames) {
		if f.Block != nil {
			list = append(list, finding.Position{File: f.Block.File().Path, Line: f.Line})
		}
	}
	return list
}

func number(x float64) string     { return human.Number(math.Round(x)) }
func statements(x float64) string { return human.Plural(int(math.Round(x)), "statement") }
