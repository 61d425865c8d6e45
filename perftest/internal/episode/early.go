package episode

import (
	"time"

	"github.com/perfvet/perfvet/internal/run/valgrind"
)

// A goroutine that starts before the scenario, or in its setup, runs when the
// scheduler finds time. If measured code went ahead, how much of that start it
// was billed for would depend on the machine's load.

// A headStart is the time that such goroutines are given to come to rest.
type headStart struct {
	spent    time.Duration // in this episode
	syscalls int           // how many are known to stay in a system call, as one that waits for signals does
}

// letOthersStart waits until the goroutines that measured code did not start are
// at rest. It does not wait while measured work goes on, which would pass for setup.
func (r *Recorder) letOthersStart(l *lineage) {
	slowdown := time.Duration(1)
	if r.mode == Instructions {
		slowdown = valgrind.Slowdown
	}
	h := &r.headStart
	left := patienceBefore*slowdown - h.spent
	if left <= 0 {
		return
	}
	r.excuse(left)
	start := time.Now()
	active := start
	for pause := 50 * time.Microsecond * slowdown; time.Since(start) < left; pause = min(2*pause, 5*time.Millisecond*slowdown) {
		s := l.survey()
		if s.straggler != nil {
			break
		}
		if s.running {
			active = time.Now()
		} else if s.syscalls <= h.syscalls || time.Since(active) > quiet {
			h.syscalls = s.syscalls
			break
		}
		time.Sleep(pause)
	}
	waited := time.Since(start)
	h.spent += waited
	r.excuse(waited - left)
}
