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
	otherWait time.Duration // of all the rest
}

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
	// It may have blocked on threads that were themselves waiting, such as the
	// collector's. Idle threads wait too, and must not cancel a real sleep.
	if others := all - own; u.tid == prev.tid && others > 200*time.Microsecond && others > own/4 {
		ran -= u.otherWait
	}
	return min(max(ran, own, all/time.Duration(runtime.GOMAXPROCS(0))), wall)
}
