package episode

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/perfvet/perfvet/internal/run/host"
	"github.com/perfvet/perfvet/perftest/mark"
)

// A Counter is the meter of calls, allocations and shapes. A process has at most one.
type Counter struct {
	r       atomic.Pointer[Recorder]
	funcs   int
	watched []Target
	order   atomic.Int64

	parts    [maxPhases + 2]partCounts
	mem      runtime.MemStats
	readings rationing

	mu     spinLock
	marks  map[markKey]tally
	traces tracer
}

type partCounts struct {
	allocs, bytes uint64
	funcs         atomic.Pointer[[]funcTally]
}

type markKey struct {
	part int
	name string
}

// A tally is a number of calls, and when the first came.
type tally struct{ n, first int64 }

type funcTally struct{ n, first atomic.Int64 }

// NewCounter starts counting marks. Those hit before the first episode count as its setup.
func NewCounter() *Counter {
	c := &Counter{marks: make(map[markKey]tally, 2048), traces: newTracer()}
	mark.Watch(func(m *mark.Mark) { c.HitMark(m.String()) })
	return c
}

// Watch sets the number of function counters, and the targets whose calls are
// traced. Call it before the first episode.
func (c *Counter) Watch(funcs int, watched []Target) {
	c.mu.lock()
	defer c.mu.unlock()
	c.funcs, c.watched = funcs, watched
}

// Count runs an episode in mode [Count]. Unless everyPart, it may lump the
// allocations of parts that run thousands of times.
func (r *Recorder) Count(ctx context.Context, c *Counter, everyPart bool, scenario func()) *Episode {
	r.mode = Count
	c.readings = newRationing(everyPart, 2048)
	r.owner.claim()
	if c.r.Swap(r) != nil {
		c.reset()
	}
	mark.TallyShapes(c.funcs == 0) // sizes the tally now
	mark.TallyShapes(false)
	mark.TakeShapes()
	return r.record(ctx, c, scenario)
}

func (c *Counter) reset() {
	c.mu.lock()
	defer c.mu.unlock()
	clear(c.marks)
	c.traces.reset()
	for i := range c.parts {
		c.parts[i].allocs, c.parts[i].bytes = 0, 0
		c.parts[i].funcs.Store(nil)
	}
}

// HitMark counts a hit of the named mark.
func (c *Counter) HitMark(name string) {
	key := markKey{maxPhases + 1, name}
	r := c.r.Load()
	if r != nil {
		p := r.billed()
		if p == nil {
			return
		}
		key.part = p.index
	}
	c.mu.lock()
	t := c.marks[key]
	if t.n++; t.n == 1 {
		t.first = c.order.Add(1)
	}
	c.marks[key] = t
	c.mu.unlock()
	if r != nil {
		c.trace(r, Target{Mark: key.name}, key.part)
	}
}

// HitFunc counts a call of the function with this counter.
func (c *Counter) HitFunc(id int) {
	r := c.r.Load()
	if r == nil {
		return
	}
	p := r.billed()
	if p == nil {
		return
	}
	slot := &c.parts[p.index].funcs
	if slot.Load() == nil {
		funcs := make([]funcTally, c.funcs) // allocations are not read from a counting build
		slot.CompareAndSwap(nil, &funcs)
	}
	if t := &(*slot.Load())[id]; t.n.Add(1) == 1 {
		t.first.Store(c.order.Add(1))
	}
	c.trace(r, Target{Func: id + 1}, p.index)
}

func (c *Counter) trace(r *Recorder, t Target, part int) {
	for _, w := range c.watched { // not slices.Contains, which may be counted
		if w == t && part <= maxPhases {
			c.mu.lock()
			c.traces.add(t, part, int(r.step.Load()))
			c.mu.unlock()
			return
		}
	}
}

func (c *Counter) move(from, to *part) {
	r := c.r.Load()
	if to == nil {
		// What the scenario's goroutines allocate from here on goes to its last phase.
		c.read(from)
		r.wait(patienceBefore)
		from = r.lineage.Load().last.Load()
	}
	if c.readings.allow(from, to) {
		r.excuse(reading)
		c.read(from)
	}
	if c.funcs == 0 && from.measured() != to.measured() {
		mark.TallyShapes(to.measured())
	}
}

// read credits to from what was allocated since the last reading, which stops the world.
func (c *Counter) read(from *part) {
	if c.funcs > 0 {
		return // a counting build is good for nothing but calls
	}
	allocs, bytes := c.mem.Mallocs, c.mem.TotalAlloc
	runtime.ReadMemStats(&c.mem)
	if from.measured() {
		c.parts[from.index].allocs += c.mem.Mallocs - allocs
		c.parts[from.index].bytes += c.mem.TotalAlloc - bytes
	}
}

func (c *Counter) finish(e *Episode) {
	e.PeakRSS = host.PeakRSS()
	e.Shapes, e.Origins = mark.TakeShapes(), mark.Origins()
	e.Lumped, e.WithSetup = c.readings.lumped, c.readings.withSetup
	c.mu.lock()
	defer c.mu.unlock()
	for i := range e.Parts {
		p := &e.Parts[i]
		p.Allocs, p.Bytes, p.Calls = c.parts[i].allocs, c.parts[i].bytes, c.calls(i)
	}
	e.Setup.Calls = c.calls(maxPhases + 1)
	e.Traces = c.traces.describe(e)
}

func (c *Counter) calls(part int) []Calls {
	var calls []Calls
	first := map[Target]int64{}
	add := func(t Target, n, order int64) {
		calls, first[t] = append(calls, Calls{t, n}), order
	}
	for key, t := range c.marks {
		if key.part == part {
			add(Target{Mark: key.name}, t.n, t.first)
		}
	}
	if funcs := c.parts[part].funcs.Load(); funcs != nil {
		for id := range *funcs {
			if t := &(*funcs)[id]; t.n.Load() > 0 {
				add(Target{Func: id + 1}, t.n.Load(), t.first.Load())
			}
		}
	}
	slices.SortFunc(calls, func(a, b Calls) int { return cmp.Compare(first[a.Target], first[b.Target]) })
	return calls
}
