package audit

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/audit/probe"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/run/instrument"
	"github.com/perfvet/perfvet/internal/text/human"
)

// The checks that an audit reports under.
const (
	warmonly  = "warmonly"
	carryover = "carryover"
	loopcount = "loopcount"
	errorpath = "errorpath"
	stalepath = "stalepath"
	timer     = "timer"
)

// A flaw is a finding that does not yet know its benchmark.
type flaw struct {
	check   string
	at      finding.Position
	message string
	related []finding.Related
	skipped int // warmonly: the block that later iterations do not enter
}

func (f flaw) finding(pkg, name string) finding.Finding {
	top, sub, _ := strings.Cut(name, "/")
	return finding.Finding{
		Check: f.check, Package: pkg, Benchmark: top, Sub: sub, Position: f.at, Message: f.message, Related: f.related,
	}
}

// A trace is the record of one process, with what is needed to read it.
type trace struct {
	*probe.Record
	runner    *runner
	benchmark *benchmark
	name      string

	// The timed loop as the first call ran it, in a cold process, and as the last
	// one did, for longest. Both are nil if no loop was seen.
	cold, long *probe.Loop
}

func newTrace(r *runner, b *benchmark, name string, rec *probe.Record) *trace {
	t := &trace{Record: rec, runner: r, benchmark: b, name: name}
	t.cold = busiest(rec.Calls[0].Loops)
	for _, call := range rec.Calls {
		if l := t.loopOf(call); l != nil && (t.long == nil || iterations(l) > iterations(t.long)) {
			t.long = l
		}
	}
	return t
}

// busiest returns the loop that did most timed work, or nil if none did any in
// a whole iteration.
func busiest(loops []probe.Loop) (best *probe.Loop) {
	for i := range loops {
		if l := &loops[i]; total(l.Windows) > 0 && (best == nil || total(l.Windows) > total(best.Windows)) {
			best = l
		}
	}
	return best
}

// loopOf returns the run of the timed loop in call, or nil.
func (t *trace) loopOf(call probe.Call) *probe.Loop {
	if t.cold == nil {
		return nil
	}
	return busiest(slices.DeleteFunc(slices.Clone(call.Loops), func(l probe.Loop) bool { return l.At != t.cold.At }))
}

func total(windows []probe.Window) (work int) {
	for _, w := range windows {
		work += w.Work
	}
	return work
}

func iterations(l *probe.Loop) int {
	last := l.Windows[len(l.Windows)-1]
	return last.First + last.Len
}

// tail returns the windows that cover at least the later half of l, but never
// its first iteration.
func tail(l *probe.Loop) []probe.Window {
	i := len(l.Windows) - 1
	for i > 1 && l.Windows[i].First > iterations(l)/2 {
		i--
	}
	return l.Windows[max(i, 1):]
}

// typical returns the mean and the greatest work of an iteration in windows.
func typical(windows []probe.Window) (mean float64, peak int) {
	n := 0
	for _, w := range windows {
		n, peak = n+w.Len, max(peak, w.Peak)
	}
	return float64(total(windows)) / float64(max(n, 1)), peak
}

// steady returns the blocks that later iterations run.
func (t *trace) steady() map[int]bool {
	blocks := map[int]bool{}
	if t.long != nil {
		for _, w := range tail(t.long) {
			for _, c := range w.Counts {
				blocks[c.Block] = true
			}
		}
	}
	return blocks
}

// timed returns how often each block ran with the timer on in call.
func timed(call probe.Call) map[int]int {
	counts := map[int]int{}
	lists := [][]probe.Count{call.Rest}
	for _, l := range call.Loops {
		for _, w := range l.Windows {
			lists = append(lists, w.Counts)
		}
	}
	for _, c := range slices.Concat(lists...) {
		counts[c.Block] += c.N
	}
	return counts
}

// timedFuncs returns the functions that the benchmark keeps running with the
// timer on, spelt as by [instrument.Dotted].
func (t *trace) timedFuncs() map[string]bool {
	blocks := t.steady()
	if len(blocks) == 0 {
		for id := range timed(t.Calls[len(t.Calls)-1]) {
			blocks[id] = true
		}
	}
	funcs := map[string]bool{}
	for id := range blocks {
		_, b := t.runner.binary.Block(id)
		funcs[b.Func] = true
	}
	dotted := map[string]bool{}
	for name := range funcs {
		dotted[instrument.Dotted(name)] = true
	}
	return dotted
}

// unseenLoop returns the body of a loop in test code that ran b.N times in every
// call, if the model showed the probe none.
func (t *trace) unseenLoop() (body int, ok bool) {
	if t.cold != nil {
		return 0, false
	}
	var counts []map[int]int
	for _, call := range t.Calls {
		if counts = append(counts, timed(call)); call.CutShort && len(counts) > 1 {
			counts = counts[:len(counts)-1]
		}
	}
	for _, c := range t.Calls[0].Rest {
		f, b := t.runner.binary.Block(c.Block)
		ok = f.Test && b.Kind == instrument.LoopBody
		for i := range counts {
			ok = ok && counts[i][c.Block] == t.Calls[i].N
		}
		if ok {
			return c.Block, true
		}
	}
	return 0, false
}

// faults applies the rules that need no more than one trace.
func (t *trace) faults(ctx context.Context) []flaw {
	// Each of these would explain what those after it see.
	for _, rule := range []func() (flaw, bool){
		t.assignedCount, t.ignoredCount, t.sizedByCount,
		func() (flaw, bool) { return t.skippedWork(ctx) },
		t.errorPath, t.drainedSource,
	} {
		if f, ok := rule(); ok {
			return []flaw{f}
		}
	}
	return nil
}

// counts describes the work of the benchmark.
func (t *trace) counts() string {
	call := t.Calls[0]
	if t.cold == nil {
		return fmt.Sprintf("no loop seen; %s timed at b.N = %d", human.Plural(call.Timed, "statement"), call.N)
	}
	setup := call.Untimed + call.Timed - total(t.cold.Windows) - t.cold.Partial
	later := t.cold.Windows[len(t.cold.Windows)-1].Work
	if !call.CutShort {
		setup -= later // the last iteration is in no window
	}
	return fmt.Sprintf("setup %s, %s", number(max(setup, 0)), t.contrast())
}

// contrast gives the work of the first iteration and of later ones.
func (t *trace) contrast() string {
	later, _ := typical(tail(t.long))
	text := number(later)
	if len(t.long.Windows) == 1 {
		text = "at least " + number(t.long.Partial)
	}
	return fmt.Sprintf("first iteration %s, later ones %s", human.Plural(t.cold.Windows[0].Work, "statement"), text)
}

// A place is a frame of a stack, with the block that it is in.
type place struct {
	probe.Frame
	file  *instrument.File // nil if the frame has no counters
	block int              // index in file.Blocks
}

func (p place) Block() *instrument.Block { return &p.file.Blocks[p.block] }
func (p place) id() int                  { return p.file.Base + p.block }
func (p place) position() finding.Position {
	return finding.Position{File: p.file.Path, Line: p.Line}
}

var literalName = regexp.MustCompile(`\.func\d+[^/]*$`)

// locate finds the block that a frame is in.
func (t *trace) locate(frame probe.Frame) place {
	p := place{Frame: frame}
	f := t.runner.binary.File(frame.File)
	if f == nil {
		return p
	}
	// A literal may share a line with the statement that holds it.
	literal := frame.Func == "" || literalName.MatchString(frame.Func)
	for i, b := range f.Blocks {
		if b.Line <= frame.Line && frame.Line <= b.EndLine && b.Kind != instrument.Failure && (literal || !b.Literal) {
			p.file, p.block = f, i // an inner block comes after those round it
		}
	}
	return p
}

// stack returns the frames of a sample, outermost first.
func (t *trace) stack(s probe.Sample) []place {
	stack := make([]place, len(s.Frames))
	for i, frame := range s.Frames {
		stack[len(stack)-1-i] = t.locate(frame)
	}
	if len(stack) > 0 {
		top := &stack[len(stack)-1]
		top.file, _ = t.runner.binary.Block(s.Block)
		top.block = s.Block - top.file.Base
	}
	return stack
}

// callSite returns the innermost line of a test file that the first production
// frame of stack was reached from, or else the position of the loop.
func (t *trace) callSite(stack []place) finding.Position {
	at := t.loopSite()
	for _, p := range stack {
		switch {
		case p.file == nil:
		case !p.file.Test:
			return at
		case strings.HasSuffix(p.file.Path, "_test.go"):
			at = p.position()
		}
	}
	return at
}

// loopSite returns the position of the timed loop if that is in a test file,
// and otherwise that of the benchmark.
func (t *trace) loopSite() finding.Position {
	if at, _, ok := t.sourceLoop(); ok {
		return finding.Position{File: at.file, Line: at.n}
	}
	return t.benchmark.position
}

// sourceLoop returns the model's description of the timed loop.
func (t *trace) sourceLoop() (line, loop, bool) {
	if t.cold == nil {
		return line{}, loop{}, false
	}
	p := t.locate(t.cold.At)
	if p.file == nil {
		return line{}, loop{}, false
	}
	// The probe saw either the loop's header or its body.
	for _, n := range []int{p.Line, p.Block().Guard} {
		if l, ok := t.benchmark.loops[line{p.file.Path, n}]; ok {
			return line{p.file.Path, n}, l, true
		}
	}
	return line{}, loop{}, false
}
