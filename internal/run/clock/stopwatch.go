// Package clock times code as it would run on a machine of its own: where the
// system tells, time spent waiting for a processor is left out, while sleeping
// and blocking stay in.
package clock

import "time"

// A Lap is the measure of one stretch of code.
type Lap struct {
	Elapsed time.Duration // wall time less the wait for a processor
	Cost    time.Duration // Elapsed, or the CPU time of all threads if that is more
	CPU     time.Duration // of all threads; Elapsed where the system does not tell

	// Span is like Elapsed for work that is spread over threads, whose waits overlap.
	Span time.Duration
}

// A stretch shorter than brief cannot hide a turn of another process, so it is
// timed without asking the system, which takes microseconds.
const brief = 25 * time.Microsecond

// A Stopwatch times consecutive stretches of one goroutine. Once started, it does not allocate.
type Stopwatch struct {
	sampler  sampler
	census   census
	last     usage
	lapStart time.Duration
}

// Start begins a stretch, forgetting whatever came since the last one.
func (w *Stopwatch) Start() {
	w.last = w.sampler.resume(w.census.add(w.sampler.read()))
	w.lapStart = now()
}

// Lap ends a stretch and begins the next.
func (w *Stopwatch) Lap() Lap {
	t := now()
	d := t - w.lapStart
	if d >= brief {
		return w.settle(d)
	}
	w.lapStart = t
	return Lap{d, d, d, d}
}

// Stop ends a stretch, with all that other threads did since the system was last asked.
func (w *Stopwatch) Stop() Lap { return w.settle(now() - w.lapStart) }

func (w *Stopwatch) settle(d time.Duration) Lap {
	u := w.census.add(w.sampler.read())
	span := u.wall - w.last.wall // this stretch and the brief ones before it
	ran := u.since(w.last)
	lap := Lap{d, d, d, d}
	if d >= brief {
		d = max(u.wall-w.lapStart-(span-ran), 1)
		lap = Lap{d, d, d, max(u.wall-w.lapStart-(span-u.spread(w.last)), 1)}
	}
	// Below brief, the difference is that between the readings of two clocks.
	if more := u.process - w.last.process - ran; u.process > 0 && more.Abs() >= brief {
		lap.Cost, lap.CPU = d+max(more, 0), max(d+more, 0)
	}
	w.last = w.sampler.resume(u)
	w.lapStart = now()
	return lap
}
