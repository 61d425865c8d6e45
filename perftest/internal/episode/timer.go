package episode

import (
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/perfvet/perfvet/internal/measure/stats"
	"github.com/perfvet/perfvet/internal/run/clock"
)

// Plain runs an episode and records only its outline.
func (r *Recorder) Plain(ctx context.Context, scenario func()) *Episode {
	r.mode = Plain
	return r.record(ctx, nil, scenario)
}

// Time runs an episode in mode [Time].
func (r *Recorder) Time(ctx context.Context, scenario func()) *Episode {
	r.mode = Time
	return r.record(ctx, r.timer.reset(r), scenario)
}

// Repeat runs an episode in mode [Repeat]. Each call of Steady repeats its
// function at least once, and for no longer than allowance.
func (r *Recorder) Repeat(ctx context.Context, allowance time.Duration, scenario func()) *Episode {
	r.mode, r.allowance = Repeat, allowance
	return r.record(ctx, r.timer.reset(r), scenario)
}

// A timer is the meter of elapsed time.
type timer struct {
	r          *Recorder
	watch      clock.Stopwatch
	parts      [maxPhases + 1]partTimes
	goroutines int  // how many there would be if the measured code had started none
	endless    bool // one of them outlasted a drain, and will again
}

type partTimes struct {
	elapsed, cost [maxPositions]float64
	total, cpu    float64
}

func (t *timer) reset(r *Recorder) *timer {
	t.r = r
	t.watch.IgnoreGoroutines()
	clear(t.parts[:])
	t.goroutines = 0
	return t
}

func (t *timer) move(from, to *part) {
	switch {
	case !from.measured():
		t.goroutines += runtime.NumGoroutine()
		t.watch.Start()
	case to.measured():
		t.credit(from, t.watch.Lap())
	default:
		t.credit(from, t.watch.Stop())
		t.goroutines -= runtime.NumGoroutine()
		if to == nil && t.goroutines < 0 && t.r.mode == Time {
			t.drain(from, runtime.NumGoroutine()+t.goroutines)
		}
	}
}

func (t *timer) credit(p *part, lap clock.Lap) {
	times := &t.parts[p.index]
	times.elapsed[t.r.position] += float64(lap.Elapsed)
	times.cost[t.r.position] += float64(lap.Cost)
	times.total += float64(lap.Elapsed)
	times.cpu += float64(lap.CPU)
}

// drain adds to the cost the CPU time of goroutines that the scenario started
// and did not wait for. Those that neither end soon nor compute are taken for
// idle workers, and one that computes without end has no cost to add.
func (t *timer) drain(p *part, goroutines int) {
	runtime.Gosched()
	var cpu time.Duration
	defer func() { t.credit(p, clock.Lap{Cost: cpu, CPU: cpu}) }()
	start := time.Now()
	for pause := 100 * time.Microsecond; runtime.NumGoroutine() > goroutines; pause *= 4 {
		if pause > 10*time.Millisecond {
			// Where the system tells no CPU time, that of a lap is its elapsed time.
			lap := t.watch.Stop()
			if lap.CPU < time.Millisecond || lap.CPU == lap.Elapsed {
				return
			}
			if t.endless = t.endless || time.Since(start) > patienceBefore; t.endless {
				cpu = 0
				return
			}
			cpu, pause = cpu+lap.CPU, 8*time.Millisecond
		}
		time.Sleep(pause)
	}
	cpu += t.watch.Stop().CPU
}

func (t *timer) finish(e *Episode) {
	for i := range e.Parts {
		times, p := &t.parts[i], &e.Parts[i]
		p.Elapsed = slices.Clone(times.elapsed[:t.r.used+1])
		p.Cost = slices.Clone(times.cost[:t.r.used+1])
		p.CPU = times.cpu
	}
}

// settle repeats f in batches, until three in a row agree or the allowance is
// spent, and returns the time of one call.
func (r *Recorder) settle(p *part, f func()) float64 {
	const batches, agreement = 16, 1.03
	lap := func() float64 {
		r.timer.move(p, p)
		return r.timer.parts[p.index].total
	}
	var last [3]float64
	start, size := time.Now(), 1
	for n := 0; ; {
		began, before := time.Now(), lap()
		for range size {
			f()
		}
		each := (lap() - before) / float64(size)
		if time.Since(began) < r.allowance/batches/2 {
			size *= 2
			n = 0
			continue
		}
		last[n%len(last)] = each
		n++
		recent := last[:min(n, len(last))]
		if time.Since(start) >= r.allowance || n > len(last) && slices.Max(recent) <= agreement*slices.Min(recent) {
			return stats.Median(recent)
		}
	}
}
