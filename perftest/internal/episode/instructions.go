package episode

import (
	"context"
	"runtime"
	"time"

	"github.com/perfvet/perfvet/internal/run/valgrind"
)

// Instructions runs an episode in mode [Instructions], with a region for each
// stretch of the phase or, for "", of the measured parts. A region takes in what
// its goroutines go on to do. lingers says that they are known to do some.
func (r *Recorder) Instructions(ctx context.Context, phase string, lingers bool, scenario func()) *Episode {
	r.mode = Instructions
	return r.record(ctx, &regions{r: r, phase: phase, lingers: lingers}, scenario)
}

// AgeHeap makes the heap like that of a program that has run for a while, in
// which all memory has been used before and must be cleared. In a new heap only
// some must, and how much depends on which processor a goroutine is given: the
// instructions of code that allocates would vary by 1%.
func AgeHeap() {
	// A collection takes pages too. The first leaves used ones for the second to
	// take, below a fence that keeps the large blocks out of them.
	runtime.KeepAlive(make([]byte, 4<<20))
	fence := make([]byte, 1<<20)
	runtime.GC()
	for range 32 {
		runtime.KeepAlive(make([]byte, 8<<20)) // never touched, so never resident
	}
	runtime.GC()
	runtime.KeepAlive(fence)
}

// Regions returns the most regions that [Recorder.Instructions] would make of the episode.
func (e *Episode) Regions(phase string) int {
	if phase == "" {
		return 1 + e.Setup.Runs
	}
	return int(e.In(phase).Sum(func(p Part) float64 { return float64(p.Runs) })) + e.Setup.Runs
}

// regions is the meter that tells Valgrind what to count.
type regions struct {
	r          *Recorder
	phase      string
	lingers    bool
	goroutines int // how many more there are for what was counted
}

// dump is ample for Valgrind to write one region.
const dump = 50 * time.Millisecond

func (m *regions) move(from, to *part) {
	was, is := from.within(m.phase), to.within(m.phase)
	switch {
	case is && !was:
		m.goroutines -= runtime.NumGoroutine()
		valgrind.Begin()
	case was && !is:
		m.goroutines += runtime.NumGoroutine()
		switch {
		case to == nil && (m.goroutines > 0 || m.lingers || m.r.setupWorkers):
			m.wait(func(l *lineage) { l.wait(patienceBefore, valgrind.Slowdown) })
		case to == &m.r.setup && m.goroutines > 0:
			// Valgrind cannot tell their work from that of setup, so it goes first.
			m.wait(func(l *lineage) { l.yield(patienceBefore * valgrind.Slowdown) })
		}
		valgrind.End("")
		m.r.excuse(dump)
	case to == nil && m.goroutines > 0: // of a phase that has ended
		valgrind.Begin()
		m.wait(func(l *lineage) { l.wait(patienceBefore, valgrind.Slowdown) })
		valgrind.End("")
	}
}

// wait runs f, which watches the other goroutines, outside every count and limit.
func (m *regions) wait(f func(*lineage)) {
	valgrind.Uncounted(func() {
		const most = patienceBefore * valgrind.Slowdown
		m.r.excuse(most)
		start := time.Now()
		f(m.r.lineage.Load())
		m.r.excuse(time.Since(start) - most)
	})
}

func (*regions) finish(*Episode) {}
