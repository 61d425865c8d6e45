package clock

import (
	"runtime"
	"runtime/metrics"
)

// A census tells whether the timed goroutine has had others to share its work.
type census struct {
	bystanders int // goroutines from before the timed code, and the timed one
	samples    [2]metrics.Sample
}

// IgnoreGoroutines tells w that the goroutines alive now do none of the work to
// be timed. Only the first call counts, since timed code may leave workers behind.
func (w *Stopwatch) IgnoreGoroutines() {
	if w.census.bystanders == 0 {
		w.census.bystanders = runtime.NumGoroutine()
	}
}

func (c *census) add(u usage) usage {
	c.samples[0].Name, c.samples[1].Name = "/sched/goroutines-created:goroutines", "/sched/goroutines:goroutines"
	metrics.Read(c.samples[:])
	if c.samples[0].Value.Kind() == metrics.KindBad {
		return u // perfvet compare also builds this with releases before Go 1.26
	}
	alive := runtime.NumGoroutine()
	runtimesOwn := c.samples[1].Value.Uint64() - uint64(alive)
	u.started, u.alone = c.samples[0].Value.Uint64()-runtimesOwn, alive <= c.bystanders
	return u
}
