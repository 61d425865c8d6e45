package episode

import (
	"bytes"
	"context"
	"fmt"
	"runtime"
	"runtime/pprof"
	"time"

	"github.com/perfvet/perfvet/internal/measure/profile"
)

// CPUProfile replays the scenario under the CPU profiler, at least once, until
// its measured parts have used d of CPU time or have taken twice that, or the
// whole has taken eight times d. It returns the last episode, with the mean CPU time of all in its first part.
func (r *Recorder) CPUProfile(ctx context.Context, d time.Duration, scenario func()) (*Episode, error) {
	r.mode = CPUProfile
	l := &labeller{timer: &r.timer, labels: map[string]context.Context{}}
	pprof.SetGoroutineLabels(l.label(nil))
	// The kernel's tick caps the rate, so weights are wrong until rescaled.
	runtime.SetCPUProfileRate(1000)
	var b bytes.Buffer
	if err := pprof.StartCPUProfile(&b); err != nil {
		return nil, fmt.Errorf("CPU profile: %w", err)
	}
	var e *Episode
	var n, cpu, elapsed float64
	for start := time.Now(); e == nil || cpu < float64(d) && elapsed < 2*float64(d) && time.Since(start) < 8*d; n++ {
		r.timer.reset(r)
		e = r.record(ctx, l, scenario)
		cpu += e.In("").CPU()
		elapsed += e.In("").Time()
	}
	pprof.StopCPUProfile()
	e.Parts, e.Profile = []Part{{CPU: cpu / n}}, b.Bytes()
	return e, nil
}

// A labeller is a timer that also labels CPU samples with the part they are in.
type labeller struct {
	*timer
	labels map[string]context.Context
}

func (l *labeller) move(from, to *part) {
	if from.measured() && to.measured() {
		pprof.SetGoroutineLabels(l.label(to))
		return // only the sum is wanted
	}
	pprof.SetGoroutineLabels(l.label(nil))
	l.timer.move(from, to)
	pprof.SetGoroutineLabels(l.label(to))
}

func (l *labeller) label(p *part) context.Context {
	var name string
	switch {
	case p == nil:
		name = profile.Harness
	case !p.measured():
		name = profile.Setup
	case p.name == "":
		name = profile.NoPhase
	default:
		name = p.name
	}
	if l.labels[name] == nil {
		l.labels[name] = pprof.WithLabels(context.Background(), pprof.Labels(profile.PhaseLabel, name))
	}
	return l.labels[name]
}

// AllocProfile runs an episode and profiles every allocation of its measured
// parts, or of one phase. The process must have set [runtime.MemProfileRate] to 0 as it started.
func (r *Recorder) AllocProfile(ctx context.Context, phase string, scenario func()) (*Episode, error) {
	r.mode = AllocProfile
	e := r.record(ctx, allocSwitch{phase}, scenario)
	runtime.GC() // publishes the samples
	var b bytes.Buffer
	if err := pprof.Lookup("allocs").WriteTo(&b, 0); err != nil {
		return nil, fmt.Errorf("allocation profile: %w", err)
	}
	e.Profile = b.Bytes()
	return e, nil
}

// An allocSwitch turns the allocation profiler on for a phase or, for "", the measured parts.
type allocSwitch struct{ phase string }

func (s allocSwitch) move(_, to *part) {
	runtime.MemProfileRate = 0
	if to.within(s.phase) {
		runtime.MemProfileRate = 1
	}
}

func (allocSwitch) finish(*Episode) {}
