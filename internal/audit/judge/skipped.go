package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/audit/cause"
	"github.com/perfvet/perfvet/internal/audit/collect"
	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
)

// This file sets a benchmark's first iteration beside its later ones.

// A gap is large if it makes an iteration gapFactor times as dear, and is of
// gapFloor statements or more.
const (
	gapFactor = 2.5
	gapFloor  = 30
)

// large reports whether extra work would make a large gap to an iteration of the given cost.
func large(extra, cost float64) bool { return extra >= (gapFactor-1)*cost && extra >= gapFloor }

// A gap is work that one run does beyond a fork, and later iterations skip.
type gap struct {
	fault.Fork
	cause.Cause
	cost float64 // for one operation, as by [work.Counts.Cost]
	each float64 // for one entry to the fork
}

// gaps explains what first does and later iterations skip, the greatest part
// first. Shared is the work of first that stays on their way.
func (j *judge) gaps(first work.Counts) (gaps []gap, shared float64) {
	forks, shared := fault.Forks(first, j.Later)
	// Samples follow statements alone, so allocations and stores are shared out
	// by those. A statement makes only a few.
	const mostPerStatement = 3 * work.Heavy
	forked := 0.0
	for i, f := range forks {
		if f.Statements < first.Statements/20 {
			forks[i].Statements = ownStatements(f.Block, first) - ownStatements(f.Block, j.Later) // it has too few samples to go by
		}
		forked += forks[i].Statements
	}
	heavy := first.Cost() - first.Statements - (j.Later.Cost() - j.Later.Statements)
	weight := 1 + max(0, min(heavy/forked, mostPerStatement))
	reader := cause.NewReader(first, j.Later)
	weighs := func(f fault.Fork) bool { return f.Statements > 0 && weight*f.Statements >= j.Later.Cost()/10 }
	for _, f := range forks {
		if !weighs(f) {
			continue
		}
		if f.Statements -= startUp(f, first, reader); weighs(f) {
			gaps = append(gaps, gap{f, reader.Explain(f), weight * f.Statements, weight * f.Statements / first.Runs[f.Block]})
		}
	}
	for i, g := range gaps {
		if !g.Written && (g.Kind == cause.Lazy || (g.Kind == cause.Input || g.Kind == cause.Hint) && g.Block.Kind != block.LoopBody) {
			if cursor, ok := j.drainedCursor(first, reader); ok {
				gaps[i].Cause = cursor
			}
		}
	}
	return gaps, shared
}

// startUp returns the work beyond f that a process does once, and so is no part of what f saves.
//
//	if t, ok := types[ext]; !ok { types[ext] = mime.TypeByExtension(ext) } // whose first call reads the system's tables
func startUp(f fault.Fork, first work.Counts, reader *cause.Reader) (statements float64) {
	kinds := map[*block.Block]cause.Kind{}
	for _, p := range first.Paths {
		_, beyond, _ := cutAt(p, f.Block)
		once, ok := firstOnce(p.Frames, len(p.Frames)-len(beyond))
		if !ok {
			continue
		}
		if _, known := kinds[once.Block]; !known {
			kinds[once.Block] = reader.Explain(once).Kind
		}
		if kinds[once.Block] == cause.Once {
			statements += p.Statements
		}
	}
	return statements
}

// firstOnce returns the first fork, from the frame at start on, at which a sync.Once calls its function.
func firstOnce(frames []work.Frame, start int) (fault.Fork, bool) {
	var from *block.Block
	guarded := false
	for i, frame := range frames[start:] {
		switch {
		case frame.Block == nil:
			guarded = guarded || frame.Func == "sync.(*Once).Do"
		case guarded && from != nil:
			return fault.Fork{Block: frame.Block.Func.Entry(), From: from, Frames: frames[:start+i+1]}, true
		default:
			from, guarded = frame.Block, false
		}
	}
	return fault.Fork{}, false
}

// drainedCursor looks for a test in the user's code that first passes many
// times, using something up, and that later iterations fail. A parser that gets
// no tokens parts from its first run far from the lexer that is the cause.
func (j *judge) drainedCursor(first work.Counts, reader *cause.Reader) (cause.Cause, bool) {
	const manyTimes = 8
	for _, b := range first.Blocks() {
		if first.Runs[b] < manyTimes || !b.File().Own || b.Kind == block.Failure || j.Later.Ran(b) || !j.Later.Ran(b.Parent) {
			continue
		}
		c := reader.Explain(fault.Fork{Block: b, From: b.Parent, Frames: []work.Frame{{Block: b, Line: b.Line}}})
		if c.Kind == cause.Input && c.Written && first.Runs[b.Parent] >= gapFactor*j.Later.Runs[b.Parent] {
			return c, true
		}
	}
	return cause.Cause{}, false
}

// ownStatements returns the work of the blocks that follow b in its function, without their callees.
func ownStatements(b *block.Block, c work.Counts) (statements float64) {
	for _, inner := range b.Func.Blocks {
		if inner.Follows(b) {
			statements += c.Runs[inner] * float64(inner.Stmts)
		}
	}
	return statements
}

// skippedWork finds a benchmark whose later iterations skip work, for a reason
// that production does not share.
func (j *judge) skippedWork() *flaw {
	if j.Loop == nil {
		return nil
	}
	firsts := []work.Counts{j.First}
	if j.First.Statements >= j.Later.Statements+gapFloor {
		// Work that is done once a process may hide the rest in the first call, but not in the last.
		firsts = append(firsts, j.Loop.Start)
	}
	for _, first := range firsts {
		if j.Loop.Iterations() < 2 || j.Loop.Trips < j.Calls[0].N || !large(first.Cost()-j.Later.Cost(), j.Later.Cost()) {
			continue
		}
		gaps, shared := j.gaps(first)
		if f := j.warmed(gaps); f != nil {
			return f
		}
		if f := j.usedUp(first, gaps, shared); f != nil {
			return f
		}
	}
	if f := j.primed(); f != nil {
		return f
	}
	return j.clearedRarely()
}

// warmed reports the caches among gaps, if they save enough and nothing excuses them.
func (j *judge) warmed(gaps []gap) *flaw {
	caches := slices.DeleteFunc(slices.Clone(gaps), func(g gap) bool { return !g.Cache() || j.Later.Ran(g.Block) })
	if !j.savesMuch(caches) {
		return nil
	}
	var f *flaw
	caches = slices.DeleteFunc(caches, func(g gap) bool {
		witnesses, guilty := j.weighCache(g)
		if guilty && f == nil {
			f = &flaw{check: warmonly, at: j.callSite(g.Frames), related: slices.Concat(parting(g), witnesses),
				message: fmt.Sprintf("only the first iteration pays for %s\n%s", g.Kept(), Contrast(j.Trace))}
		}
		return !guilty
	})
	if !j.savesMuch(caches) {
		return nil
	}
	return f
}

// savesMuch reports whether caches save more than the mere making of a few
// entries, which any registry or table of counters does for a new key.
func (j *judge) savesMuch(caches []gap) bool {
	const manyEntries = 8
	var cost, statements, entries float64
	for _, g := range caches {
		cost, statements, entries = cost+g.cost, statements+g.Statements, entries+g.cost/g.each
	}
	return large(cost, j.Later.Cost()) && (large(statements, j.Later.Statements) || statements >= gapFloor && entries >= manyEntries)
}

// usedUp reports a first iteration that consumes or rewrites its input.
func (j *judge) usedUp(first work.Counts, gaps []gap, shared float64) *flaw {
	var input []gap
	cost, written := 0.0, false
	for _, g := range gaps {
		switch {
		case j.isPeer(g.Block.Func, work.Path{Frames: g.Frames}):
			j.excuse(explanations[cause.Stray], g.Func) // a worker, which takes what the loop sends when it gets its turn
		case j.isTidying(g):
			j.excuse("it empties an object on purpose, which only the first iteration finds full")
		case g.Kind == cause.Input, g.Kind == cause.Chosen && len(j.calls) == 0 && g.Written && len(first.Calls()) > 0:
			input, cost, written = append(input, g), cost+g.cost, written || g.Written
		case !g.Cache() && large(g.cost, j.Later.Cost()):
			j.excuse(explanations[g.Kind], g.Func)
		}
	}
	// A sort does less everywhere, once its input is in order.
	if shared >= first.Statements/4 {
		cost += max(0, shared-j.Later.Statements)
	}
	drains := slices.ContainsFunc(input, func(g gap) bool { return g.Drains })
	if len(input) == 0 || !large(cost, j.Later.Cost()) || !j.collapses(first, drains) || j.recurs(first, written) || j.declares(fault.Settled, fault.Warm) {
		return nil
	}
	return &flaw{check: carryover, at: j.callSite(input[0].Frames), related: parting(input[0]),
		message: "the first iteration uses up or changes its input, and later ones skip the work\n" + Contrast(j.Trace)}
}

// isTidying reports whether g lies in a call that clears an object, and that the benchmark is not named for.
func (j *judge) isTidying(g gap) bool {
	i := work.Subject(g.Frames)
	if i < 0 {
		return false
	}
	fn := g.Frames[i].Block.Func
	return slices.Contains([]string{"clear", "reset"}, strings.ToLower(fn.Base())) && !j.namedFor(fn)
}

// collapses reports whether later iterations run so much less than first that it can have used up their input.
// A buffer that grows saves only allocations, and a structure that takes in new inputs changes its ways as it fills.
// A lesser saving will do if first drains: it is seen to take out what later iterations look for.
func (j *judge) collapses(first work.Counts, drains bool) bool {
	saved := first.Statements - j.Later.Statements
	if j.shape().varies {
		return saved >= fault.Hardly*j.Later.Statements
	}
	return large(saved, j.Later.Statements) || drains && saved >= 3*gapFloor
}

var explanations = map[cause.Kind]string{
	cause.Once:    "%s does some work once a process",
	cause.Scratch: "%s fills a pool or a buffer that serves many calls",
	cause.Chosen:  "its own code in %s does some work once",
	cause.Insert:  "%s adds an entry to a container, which later calls update",
	cause.Hint:    "later iterations find an entry that the first did not, and are not seen to lack anything in %s",
	cause.Stray:   "another goroutine, in %s, ran during the first iteration",
}

// recurs reports whether some later iteration is, or may be, as dear as first.
// Written says that first is seen to change what later iterations test.
func (j *judge) recurs(first work.Counts, written bool) bool {
	mean, peak := collect.Typical(j.Loop.Tail())
	if most := float64(max(peak, j.Loop.Partial)); most > mean+1 && first.Statements < 2*most {
		j.excuse("work like that of the first iteration recurs")
		return true
	}
	// An input that is used up stays so. With a heap that is put in order on first use, each iteration differs.
	if float64(peak) > 1.1*mean && j.unsettled() && !j.shape().varies {
		j.excuse("later iterations still change the object, and share the work of the first")
		return true
	}
	if j.clearsNowAndThen() {
		j.excuse("its loop renews the input now and then")
		return true
	}
	const manyInputs = 1000
	if !written && j.Loop.Iterations() < manyInputs && j.shape().varies {
		j.excuse("its input varies from one iteration to the next")
		return true
	}
	return false
}

// unsettled reports whether the last few iterations that were counted singly mostly differ.
func (j *judge) unsettled() bool {
	const from, to = 8, 16
	counts := map[int]bool{}
	for _, w := range j.Loop.Windows[min(from, len(j.Loop.Windows)):min(to, len(j.Loop.Windows))] {
		counts[w.Statements] = true
	}
	return len(counts) > (to-from)/2
}

// parting points at the test where iterations part. If that is not in the user's
// code, it points at the user's call that leads there.
func parting(g gap) []finding.Related {
	text := "they part in " + g.Func.String()
	if g.Test != "" {
		text += ", at the test of " + g.Test
	}
	if !g.Func.File.Own {
		for _, f := range slices.Backward(g.Frames) {
			if f.Block != nil && f.Block.File().Own {
				return []finding.Related{pointAt(f.Block.File(), f.Line, "under this call, "+text)}
			}
		}
	}
	return []finding.Related{{Position: finding.At(g.At), Message: text}}
}

// addedWork finds a benchmark that gives each iteration the same input, and
// whose later iterations all do far more than the first, which changed it.
func (j *judge) addedWork() *flaw {
	if j.Loop == nil || j.Loop.Iterations() < 8 || j.Loop.Trips < j.Calls[0].N || !large(j.Later.Statements-j.First.Statements, j.First.Statements) {
		return nil
	}
	// A hit may take more statements than a miss, which allocates instead.
	if j.Later.Cost() <= j.First.Cost() {
		return nil
	}
	// What fills up, or is flushed now and then, takes more than one iteration to change.
	second := j.Calls[0].Loop
	if second == nil || len(second.Windows) < 2 || !near(float64(second.Windows[1].Statements), j.Later.Statements, 0.1) || j.shape().varies {
		return nil
	}
	forks, _ := fault.Forks(j.Later, j.First)
	if len(forks) == 0 || !large(forks[0].Statements, j.First.Statements) || forks[0].From == nil || forks[0].Block.File().Test {
		return nil
	}
	if b := forks[0].Block; b.Kind == block.LoopBody && !j.First.Ran(b) {
		j.excuse("the first iteration only gives %s something to go round", b.Func)
		return nil
	}
	if j.declares(fault.Settled, fault.Warm, fault.Growth, fault.Failure) {
		return nil
	}
	g := gap{Fork: forks[0], Cause: cause.NewReader(j.Later, j.First).Explain(forks[0])}
	return &flaw{check: carryover, at: j.callSite(g.Frames), related: parting(g),
		message: "the first iteration leaves something behind that makes every later one do more\n" + Contrast(j.Trace)}
}

// near reports whether x and y differ by no more than the given fraction of the greater.
func near(x, y, fraction float64) bool { return max(x-y, y-x) <= fraction*max(x, y) }

// The methods by which the standard library's finite sources give up their
// bytes. Once the source is empty a read fails, and a write returns early.
var (
	sourceReads  = []string{"bytes.Buffer.Read", "bytes.Reader.Read", "strings.Reader.Read", "os.File.Read"}
	sourceWrites = []string{"bytes.Buffer.WriteTo", "bytes.Reader.WriteTo", "strings.Reader.WriteTo"}
)

// drainedSource finds a benchmark whose first iteration gets bytes from a reader
// and whose later ones get none. Copying or hashing those bytes takes few
// statements however many there are, so [judge.skippedWork] may not see it.
func (j *judge) drainedSource() *flaw {
	if j.Loop == nil || j.Loop.Iterations() < 3 {
		return nil
	}
	if _, peak := collect.Typical(j.Loop.Tail()); j.First.Statements <= float64(peak) {
		return nil
	}
	for _, fn := range j.First.Funcs() {
		read := slices.Contains(sourceReads, fn.ID())
		if !read && !slices.Contains(sourceWrites, fn.ID()) || j.Later.Runs[fn.Entry()] < 1 {
			continue
		}
		empty := blocksRun(fn, j.Later) < blocksRun(fn, j.First)
		if read {
			empty = failureRate(fn, j.First) < 1 && failureRate(fn, j.Later) == 1
		}
		if empty && !j.declares(fault.Settled) {
			return &flaw{check: carryover, at: j.loopSite(), message: fmt.Sprintf(
				"the first iteration drains a reader, and later ones find it empty\nno later call of %s got a byte; %s", fn, Contrast(j.Trace))}
		}
	}
	return nil
}

// blocksRun counts the blocks of fn that have statements and that ran.
func blocksRun(fn *block.Func, c work.Counts) (n int) {
	for _, b := range fn.Blocks {
		if b.Kind != block.Failure && c.Ran(b) {
			n++
		}
	}
	return n
}

// failureRate returns the fraction of the calls of fn that failed.
func failureRate(fn *block.Func, c work.Counts) float64 {
	if last := fn.Blocks[len(fn.Blocks)-1]; last.Kind == block.Failure {
		return c.Rate(last, fn.Entry())
	}
	return 0
}
