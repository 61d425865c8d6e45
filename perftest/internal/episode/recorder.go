package episode

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync/atomic"
	"time"
)

// Between the start and the end of a counted episode this package allocates
// nothing, and calls only the runtime and sync/atomic, which cannot be targets.
// That is what keeps the harness's own work out of every count.

const (
	maxPhases    = 64
	maxPositions = 33 // outside steps, and two loops' worth of groups
	stepGroups   = 16 // the steps of one loop are timed in at most this many groups
)

// A meter measures the parts of an episode.
type meter interface {
	// move ends a stretch of from and begins one of to. Each is nil outside the episode.
	move(from, to *part)
	// finish adds the measures to e, whose Parts match the recorder's.
	finish(e *Episode)
}

// A part is the running record of a phase, of setup, or of what is outside both.
type part struct {
	name       string
	index      int // in Recorder.parts, or maxPhases+1 for setup
	reference  bool
	runs       int
	steadyRuns int
	steady     float64
}

func (p *part) measured() bool { return p != nil && p.index <= maxPhases }

// within reports whether p is the named phase or, for "", any measured part.
func (p *part) within(phase string) bool { return p.measured() && (phase == "" || p.name == phase) }

type amount struct {
	part int
	unit string
	n    float64
}

// A Recorder runs the episodes of one process, one at a time.
type Recorder struct {
	// Misuse is told of a broken rule, and must not return.
	Misuse func(message string)

	mode      Mode
	meter     meter
	timer     timer
	allowance time.Duration // for the repeats of one call of Steady
	owner     goroutine
	entries   int // calls of the scenario's methods
	episodes  int
	excused   atomic.Int64
	lineage   atomic.Pointer[lineage] // during a counted episode
	dump      []byte                  // room for the stacks of all goroutines
	headStart headStart

	parts    []part
	setup    part
	current  atomic.Pointer[part]
	phase    *part // the open phase, even while Setup runs inside it
	step     atomic.Int64
	steps    int
	stepping bool
	position int
	used     int // the highest position so far

	setupWorkers        bool
	lingered, setupTime time.Duration

	mu       spinLock // for what any goroutine may add to
	amounts  []amount
	cleanups []func()
	ctx      context.Context
}

// record runs one episode under m, which may be nil, and then its cleanups.
func (r *Recorder) record(ctx context.Context, m meter, scenario func()) *Episode {
	if r.parts == nil {
		r.parts, r.amounts, r.cleanups = make([]part, 0, maxPhases+1), make([]amount, 0, 256), make([]func(), 0, 256)
	}
	r.meter, r.parts, r.amounts = m, append(r.parts[:0], part{}), r.amounts[:0]
	r.setup = part{index: maxPhases + 1}
	r.steps, r.position, r.used, r.entries = 0, 0, 0, 0
	r.step.Store(-1)
	r.excused.Store(0)
	r.episodes++
	r.lingered, r.setupTime = 0, 0
	if r.mode == Count || r.mode == Instructions {
		defer r.follow()()
	}
	r.play(ctx, scenario)
	var unfinished string
	if r.mode == Count {
		unfinished = r.wait(patienceAfter)
	}

	e := &Episode{Steps: r.steps, Unfinished: unfinished, Lingered: r.lingered, SetupTime: r.setupTime, SetupWorkers: r.setupWorkers}
	e.Setup.Runs = r.setup.runs
	for _, p := range r.parts {
		e.Parts = append(e.Parts, Part{Name: p.name, Reference: p.reference, Runs: p.runs, SteadyRuns: p.steadyRuns, Steady: p.steady})
	}
	r.mu.lock()
	for _, a := range r.amounts {
		if e.Parts[a.part].Amounts == nil {
			e.Parts[a.part].Amounts = map[string]float64{}
		}
		e.Parts[a.part].Amounts[a.unit] = a.n
	}
	r.mu.unlock()
	if m != nil {
		m.finish(e)
	}
	return e
}

func (r *Recorder) play(ctx context.Context, scenario func()) {
	ctx, cancel := context.WithCancel(ctx)
	r.ctx = ctx
	defer r.cleanUp()
	defer cancel()
	defer r.current.Store(nil)

	r.move(&r.parts[0])
	scenario()
	r.move(nil)
}

func (r *Recorder) cleanUp() {
	r.mu.lock()
	if len(r.cleanups) == 0 {
		r.mu.unlock()
		return
	}
	f := r.cleanups[len(r.cleanups)-1]
	r.cleanups = slices.Delete(r.cleanups, len(r.cleanups)-1, len(r.cleanups))
	r.mu.unlock()
	defer r.cleanUp()
	f()
}

func (r *Recorder) move(to *part) {
	if l := r.lineage.Load(); l != nil {
		l.enter(to)
	}
	if from := r.current.Swap(to); r.meter != nil {
		r.meter.move(from, to)
	}
}

// enter checks that a method of the scenario is called where it may be.
func (r *Recorder) enter(method string) *part {
	// Asking takes microseconds, and a wrong call that comes late comes often.
	const every, thenEvery = 2048, 61
	if r.mode == Count && r.nextEntry(every, thenEvery) && !r.owner.isCurrent() {
		r.Misuse(method + " called on another goroutine: phases, steps and setup belong to the scenario's own")
	}
	p := r.current.Load()
	if p == nil {
		r.Misuse(method + " called after the scenario returned")
	}
	return p
}

// nextEntry reports whether this call is among the first n, or is one in so many after them.
func (r *Recorder) nextEntry(n, oneIn int) bool {
	r.mu.lock()
	defer r.mu.unlock()
	r.entries++
	return r.entries <= n || r.entries%oneIn == 0
}

// Setup runs f unmeasured.
func (r *Recorder) Setup(f func()) {
	outer := r.enter("Setup")
	if outer == &r.setup {
		f()
		return
	}
	r.setup.runs++
	r.move(&r.setup)
	defer r.move(outer)
	r.excuse(2 * reading)
	before := runtime.NumGoroutine()
	if r.mode == Time {
		start := time.Now()
		defer func() { r.setupTime += time.Since(start) }()
	}
	f()
	if runtime.NumGoroutine() <= before {
		return
	}
	r.setupWorkers = true
	if l := r.lineage.Load(); l != nil {
		l.enter(nil)
		r.letOthersStart(l)
	}
}

// Steps yields 0 to n-1. Only the outermost measured loop numbers the episode's steps.
func (r *Recorder) Steps(n int, yield func(int) bool) {
	p := r.enter("Steps")
	if n < 1 {
		r.Misuse(fmt.Sprintf("Steps is %d, so there is nothing to time", n))
	}
	outermost := !r.stepping && p.measured() && !p.reference
	if outermost {
		r.stepping = true
		defer func() {
			r.stepping = false
			r.step.Store(-1)
			r.advance(0)
		}()
	}
	group, left := (n-1)/stepGroups+1, 0
	for i := range n {
		if outermost {
			if left == 0 {
				r.advance(min(r.used+1, maxPositions-1))
				left = group
			}
			left--
			if r.mode == Count {
				r.step.Store(int64(r.steps))
			}
			r.steps++
		}
		if !yield(i) {
			return
		}
	}
}

func (r *Recorder) advance(position int) {
	if r.meter == &r.timer {
		p := r.current.Load()
		r.timer.move(p, p)
	}
	r.position, r.used = position, max(r.used, position)
}

// Phase runs f as the named phase.
func (r *Recorder) Phase(name string, f func()) {
	r.open(r.find("Phase", name, false))
	defer r.close()
	f()
}

// Steady is like Phase, and in mode [Repeat] also repeats f until it settles.
func (r *Recorder) Steady(name string, f func()) {
	p := r.find("Steady", name, false)
	p.steadyRuns++
	r.open(p)
	defer r.close()
	f()
	if r.mode == Repeat {
		p.steady += r.settle(p, f)
	}
}

// Reference is like Phase, but runs f only in modes [Plain] and [Repeat].
func (r *Recorder) Reference(name string, f func()) {
	p := r.find("Reference", name, true)
	if r.mode == Plain || r.mode == Repeat {
		r.open(p)
		defer r.close()
		f()
	}
}

func (r *Recorder) find(method, name string, reference bool) *part {
	switch current := r.enter(method); {
	case name == "":
		r.Misuse(method + " needs a name")
	case r.phase != nil:
		r.Misuse(fmt.Sprintf("phase %q is nested inside phase %q: phases do not nest", name, r.phase.name))
	case current == &r.setup:
		r.Misuse(fmt.Sprintf("phase %q is nested inside Setup, where nothing is measured", name))
	}
	for i := range r.parts {
		if p := &r.parts[i]; p.name == name {
			if p.reference != reference {
				r.Misuse(fmt.Sprintf("%q names both a reference and a measured phase", name))
			}
			return p
		}
	}
	if len(r.parts) > maxPhases {
		r.Misuse(fmt.Sprintf("phase %q is one too many: a scenario may have %d, so reuse names across steps", name, maxPhases))
	}
	r.parts = append(r.parts, part{name: name, index: len(r.parts), reference: reference})
	return &r.parts[len(r.parts)-1]
}

func (r *Recorder) open(p *part) {
	p.runs++
	r.phase = p
	r.move(p)
}

func (r *Recorder) close() {
	r.move(&r.parts[0])
	r.phase = nil
}

// Add credits n of unit to the current part, unless that is setup.
func (r *Recorder) Add(unit string, n float64) {
	if unit == "" || !(n >= 0 && n <= math.MaxFloat64) {
		r.Misuse(fmt.Sprintf("Add(%q, %v) needs a unit and a finite amount that is not negative", unit, n))
	}
	p := r.billed()
	if !p.measured() {
		return
	}
	r.mu.lock()
	defer r.mu.unlock()
	for i := range r.amounts {
		if a := &r.amounts[i]; a.part == p.index && a.unit == unit {
			a.n += n
			return
		}
	}
	r.amounts = append(r.amounts, amount{p.index, unit, n})
}

// Cleanup has f run after the episode, before those added earlier.
func (r *Recorder) Cleanup(f func()) {
	r.mu.lock()
	defer r.mu.unlock()
	r.cleanups = append(r.cleanups, f)
}

// Context returns a context that is cancelled before the episode's cleanups run.
func (r *Recorder) Context() context.Context { return r.ctx }
