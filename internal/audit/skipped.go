package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/audit/guard"
	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/lint/summary"
	"github.com/perfvet/perfvet/internal/measure/funcname"
	"github.com/perfvet/perfvet/internal/run/instrument"
)

// The first iteration must do skipFactor times the work of a typical later one,
// and skipFloor statements more, for what later ones skip to be a fault.
const (
	skipFactor = 3
	skipFloor  = 30
)

// The words by which a name says what state a benchmark means to time.
var (
	coldWords = []string{"cold", "uncached", "no cache", "nocache", "without cache", "miss", "misses", "fresh", "first"}
	warmWords = []string{"warm", "warmed", "hot", "hit", "hits", "cache", "cached", "caching", "memo", "memoized", "memoised",
		"reuse", "reused", "steady", "primed", "existing", "repeat", "repeated", "same", "duplicate", "already", "noop", "no op"}
	settledWords = []string{"sorted", "presorted", "empty", "drained", "eof", "idempotent", "unchanged"}
)

// A parting is a place where the first iteration went a way that later ones do
// not, with the work that it did beyond.
type parting struct {
	guard.Guard
	stack []place // of a sample, up to the frame that parts
	block int     // the first that later iterations skip
	work  float64
}

// skippedWork finds a benchmark whose later iterations skip most of the work
// of the first, for a reason that production does not share.
func (t *trace) skippedWork(ctx context.Context) (flaw, bool) {
	if t.cold == nil || len(t.long.Windows) < 3 {
		return flaw{}, false
	}
	later, peak := typical(tail(t.long))
	// Work that recurs now and then is amortised, and no fault.
	enough := func(work float64) bool {
		return work >= skipFactor*later && work >= later+skipFloor && work >= 2*float64(max(peak, t.long.Partial))
	}
	cold := fault.Says(t.name, coldWords...)
	if !enough(float64(t.cold.Windows[0].Work)) || !cold && fault.Says(t.name, warmWords...) {
		return flaw{}, false
	}

	partings, shared := t.partings(ctx)
	var cached, consumed []parting
	var witnesses []finding.Related
	cachedWork, consumedWork := later, shared
	for _, p := range partings {
		if p.Kind == guard.Input {
			consumed, consumedWork = append(consumed, p), consumedWork+p.work
		} else if w, ok := t.witness(p); ok {
			cached, cachedWork, witnesses = append(cached, p), cachedWork+p.work, append(witnesses, w)
		}
	}
	switch {
	case len(cached) > 0 && enough(cachedWork) && (cold || !t.hasColdTwin()):
		return t.warmOnly(cached[0], witnesses[0]), true
	case enough(consumedWork) && !fault.Says(t.name, settledWords...):
		return t.carriedOver(ctx, consumed), true
	}
	return flaw{}, false
}

// partings divides the work of the first iteration by where it left the path
// of later ones, the greatest part first. What never left it is shared.
func (t *trace) partings(ctx context.Context) (partings []parting, shared float64) {
	steady := t.steady()
	each := float64(t.cold.Windows[0].Work) / float64(max(1, len(t.cold.Samples)))
	for _, sample := range t.cold.Samples {
		// The frames outside the loop did not run in any iteration. If that is all
		// of them, this is a goroutine of the setup's, starting late.
		stack := t.stack(sample)
		loop := slices.IndexFunc(stack, func(p place) bool { return p.file != nil && steady[p.id()] })
		if loop < 0 {
			continue
		}
		stack = stack[loop:]
		i := slices.IndexFunc(stack, func(p place) bool { return p.file != nil && !steady[p.id()] || isOneTime(p) })
		if i < 0 {
			shared += each
			continue
		}
		block := -1 - lastCounted(stack[:i]).id() // for a frame without counters
		if stack[i].file != nil {
			block = outermostSkipped(stack[i], steady).id()
		}
		j := slices.IndexFunc(partings, func(p parting) bool { return p.block == block })
		if j < 0 {
			j = len(partings)
			partings = append(partings, parting{Guard: t.guardAt(ctx, stack[:i+1], steady), stack: stack[:i+1], block: block})
		}
		partings[j].work += each
	}
	slices.SortStableFunc(partings, func(a, b parting) int { return cmp.Compare(b.work, a.work) })
	return partings, shared
}

// isOneTime reports whether a frame is that of a pool making an object, or of
// a sync.Once running its function.
func isOneTime(p place) bool {
	return p.Func == "sync.(*Pool).Get" || p.Func == onceDo
}

const onceDo = "sync.(*Once).Do"

// lastCounted returns the innermost frame of stack that has counters. The first
// must have them.
func lastCounted(stack []place) place {
	for stack[len(stack)-1].file == nil {
		stack = stack[:len(stack)-1]
	}
	return stack[len(stack)-1]
}

// outermostSkipped returns the first block on the way to p, in its function,
// that later iterations do not enter.
func outermostSkipped(p place, steady map[int]bool) place {
	for p.Block().Kind != instrument.Entry && !steady[p.file.Base+p.Block().Parent] {
		p.block = p.Block().Parent
	}
	return p
}

// guardAt explains why later iterations do not reach the last frame of stack.
func (t *trace) guardAt(ctx context.Context, stack []place, steady map[int]bool) guard.Guard {
	unexplained := guard.Guard{Kind: guard.Once}
	p := stack[len(stack)-1]
	if p.file == nil {
		caller := lastCounted(stack)
		if fn := t.summary(ctx, caller); fn != nil && !caller.file.Test && p.Func == onceDo {
			return guard.OfOnce(fn, caller.Line, t.callees(ctx, caller))
		}
		return unexplained
	}

	p = outermostSkipped(p, steady)
	b := p.Block()
	if b.Kind == instrument.Entry {
		// A function that is no longer called from a line that still runs is a
		// callback, as of a loader or a visitor, or the body of a goroutine.
		return unexplained
	}
	fn := t.summary(ctx, p)
	if fn == nil {
		return unexplained
	}
	g := guard.Of(fn, guard.Skip{Guard: b.Guard, Line: b.Line, After: b.Kind == instrument.After}, t.callees(ctx, p))
	if p.file.Test && (g.Kind != guard.Input || b.Kind == instrument.Branch) {
		return unexplained // the benchmark's author chose to do it once
	}
	return g
}

// summary returns the summary of the function that p is in, or nil.
func (t *trace) summary(ctx context.Context, p place) *summary.Func {
	return t.lookup(ctx, p.file.Package, idOf(p))
}

// callees finds the summaries of what p's function calls, in its own package or
// in the module.
func (t *trace) callees(ctx context.Context, p place) guard.Lookup {
	return func(id summary.ID) *summary.Func {
		if id.Package() != p.file.Package {
			return t.runner.suite.program.Func(id)
		}
		return t.lookup(ctx, p.file.Package, id)
	}
}

func idOf(p place) summary.ID { return summary.ID(instrument.Dotted(p.Block().Func)) }

func (t *trace) lookup(ctx context.Context, pkg string, id summary.ID) *summary.Func {
	if fn := t.runner.suite.program.Func(id); fn != nil && fn.Body != nil {
		return fn
	}
	return t.runner.library.Func(ctx, pkg, id)
}

// witness returns the evidence that production pays for what p skips.
func (t *trace) witness(p parting) (finding.Related, bool) {
	if p.Kind < guard.Lazy {
		return finding.Related{}, false
	}
	// called is the production function that the benchmark calls, and via the
	// function by which the stack last leaves the module.
	var called, via place
	for _, frame := range p.stack {
		switch {
		case frame.file == nil || frame.file.Test:
			continue
		case frame.file.Own:
			via = place{}
		case via.file == nil:
			via = frame
		}
		if called.file == nil {
			called = frame
		}
	}
	var library summary.ID
	if via.file != nil {
		if via.file.Std && p.Kind == guard.Keyed {
			return finding.Related{}, false // the standard library caches what programs have few of
		}
		library = idOf(via)
	}
	if w, ok := p.Witness(t.runner.suite.program.Production, library); ok {
		return w, true
	}
	if fault.Says(t.name, coldWords...) {
		return finding.Related{Position: t.benchmark.position, Message: "the benchmark's name promises a cold start"}, true
	}
	if p.Fixed() && called.file != nil && idOf(called) == p.Func.ID {
		return finding.Related{
			Position: finding.At(p.Func.Position(p.Func.Pos)),
			Message:  p.Func.ID.Short() + " takes nothing but the object, so a later call only returns what the first computed",
		}, true
	}
	return finding.Related{}, false
}

// hasColdTwin reports whether another top-level benchmark has this one's name,
// and a word for a cold start.
func (t *trace) hasColdTwin() bool {
	return slices.ContainsFunc(t.runner.suite.benchmarks, func(b *benchmark) bool {
		rest, ok := strings.CutPrefix(b.name, t.benchmark.name)
		return ok && fault.Says(rest, coldWords...)
	})
}

func (t *trace) warmOnly(p parting, w finding.Related) flaw {
	return flaw{
		check: warmonly, at: t.callSite(p.stack), skipped: p.block,
		message: fmt.Sprintf("only the first iteration pays for what %s keeps in %s\n%s", name(p.Func), p.Text(), t.contrast()),
		related: []finding.Related{part(p.Guard), w},
	}
}

func (t *trace) carriedOver(ctx context.Context, consumed []parting) flaw {
	stack := t.stack(t.cold.Samples[len(t.cold.Samples)/2])
	if len(consumed) > 0 {
		stack = consumed[0].stack
	}
	f := flaw{check: carryover, at: t.callSite(stack),
		message: "the first iteration uses up or changes its input, and later ones skip the work\n" + t.contrast()}
	if g, ok := t.firstInputGuard(ctx); ok {
		f.related = append(f.related, part(g))
	} else if len(consumed) > 0 {
		f.related = append(f.related, part(consumed[0].Guard))
	}
	return f
}

// firstInputGuard returns the earliest test of input at which the first
// iteration parts from later ones. That is where a drained input shows, though
// most of the work may lie further on.
func (t *trace) firstInputGuard(ctx context.Context) (guard.Guard, bool) {
	const maxTries = 8
	steady, tries := t.steady(), 0
	for _, c := range t.cold.Windows[0].Counts {
		f, b := t.runner.binary.Block(c.Block)
		if steady[c.Block] || b.Kind == instrument.Entry || b.Kind == instrument.Failure || !steady[f.Base+b.Parent] {
			continue
		}
		if g := t.guardAt(ctx, []place{{file: f, block: c.Block - f.Base}}, steady); g.Kind == guard.Input {
			return g, true
		}
		if tries++; tries == maxTries {
			break
		}
	}
	return guard.Guard{}, false
}

// part points at the test where iterations part.
func part(g guard.Guard) finding.Related {
	return finding.Related{
		Position: finding.At(g.Func.Position(g.Pos)),
		Message:  fmt.Sprintf("they part in %s, at the test of %s", name(g.Func), g.Text()),
	}
}

// name returns a function's name, with the last element of its package's path.
func name(fn *summary.Func) string { return shortName(string(fn.ID)) }

func shortName(dotted string) string {
	return dotted[strings.LastIndex(funcname.Package(dotted), "/")+1:]
}
