package clock

import (
	"runtime"
	"time"
)

// A usage is one reading of the system's accounts. Only wall is known everywhere.
type usage struct {
	wall    time.Duration
	process time.Duration // CPU time of all threads

	tid    int           // the thread that took the reading
	thread time.Duration // its CPU time
	sleeps int64         // how often it gave up its processor

	// Time in the run queue since the previous reading.
	ownWait   time.Duration // of this thread and the one that took that reading
	otherWait time.Duration // of the busy ones among the rest

	started uint64 // goroutines so far, less the runtime's own
	alone   bool   // the timed code has no other goroutine
}

const (
	// slice is how long the scheduler lets a goroutine run before it may move it to another thread.
	slice = 10 * time.Millisecond

	// A thread that runs for less than busy only looked for work. Its waits must not cancel a real sleep.
	busy = 200 * time.Microsecond
)

// since returns the wall time from prev to u, less the wait for a processor.
func (u usage) since(prev usage) time.Duration {
	wall := u.wall - prev.wall
	if u.tid == 0 {
		return wall
	}
	var own time.Duration
	if u.tid == prev.tid {
		own = u.thread - prev.thread
		if u.sleeps == prev.sleeps {
			// It never blocked, and CPU time also leaves out a hypervisor's turns.
			return min(own, wall)
		}
	}
	all := u.process - prev.process
	ran := wall - u.ownWait
	width := runtime.GOMAXPROCS(0)
	others := all - own
	switch {
	case wall >= slice && prev.alone && u.started == prev.started && others > busy:
		// The threads that one goroutine moves between wait side by side, so their
		// waits add up to too much, but they do not work side by side.
		ran, width = ran-u.otherWait, 1
	case u.tid == prev.tid && others > busy && others > own/4:
		// It blocked on threads that were themselves waiting, such as the collector's.
		ran -= u.otherWait
	}
	return min(max(ran, own, all/time.Duration(width)), wall)
}

// spread is like since for work that any number of threads may share.
func (u usage) spread(prev usage) time.Duration {
	wall := u.wall - prev.wall
	if u.tid == 0 {
		return wall
	}
	// Threads that work side by side also wait side by side.
	running, waiting := u.process-prev.process, u.ownWait+u.otherWait
	width := max(1, float64(running+waiting)/float64(wall))
	delay := time.Duration(float64(waiting) / width)
	return min(max(wall-delay, running/time.Duration(runtime.GOMAXPROCS(0))), wall)
}
