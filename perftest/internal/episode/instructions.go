package episode

import (
	"context"
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/perfvet/perfvet/internal/run/valgrind"
)

// Instructions runs an episode in mode [Instructions], with a region for each
// stretch of the phase or, for "", of the measured parts. The goroutines that
// they leave get as long as linger to finish, and longer while any is running.
func (r *Recorder) Instructions(ctx context.Context, phase string, linger time.Duration, scenario func()) *Episode {
	r.mode = Instructions
	return r.record(ctx, &regions{r: r, phase: phase, linger: linger}, scenario)
}

// regions is the meter that tells Valgrind what to count.
type regions struct {
	r          *Recorder
	phase      string
	linger     time.Duration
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
		if to != nil {
			valgrind.End("")
			m.r.excuse(dump)
		}
	}
	if to != nil || !was && m.goroutines <= 0 {
		return
	}
	if !was {
		valgrind.Begin()
	}
	m.wait(runtime.NumGoroutine() - m.goroutines)
	valgrind.End("")
}

// wait is part of a region, so it looks at the other goroutines seldom and cheaply.
func (m *regions) wait(goroutines int) {
	if runtime.NumGoroutine() <= goroutines && m.linger == 0 {
		return
	}
	const patience = time.Minute // Valgrind makes a second of work as long
	m.r.excuse(patience)
	start := time.Now()
	for pause := time.Millisecond; time.Since(start) < patience; pause = min(2*pause, time.Second) {
		time.Sleep(pause)
		samples := []metrics.Sample{{Name: "/sched/goroutines/running:goroutines"}, {Name: "/sched/goroutines/runnable:goroutines"}}
		metrics.Read(samples)
		if time.Since(start) > m.linger && samples[0].Value.Uint64()+samples[1].Value.Uint64() <= 1 {
			return
		}
	}
}

func (*regions) finish(*Episode) {}
