package episode

import "time"

// How long goroutines have to finish their work, before the cleanups and after them.
const patienceBefore, patienceAfter = time.Second, 2 * time.Second

// follow notes which part of the coming episode starts each goroutine, until stop is called.
func (r *Recorder) follow() (stop func()) {
	if r.dump == nil {
		r.dump = make([]byte, 4<<20)
	}
	l := newLineage(r.episodes, r.parts[:cap(r.parts)], r.dump)
	r.headStart.spent = 0
	r.letOthersStart(l)
	r.lineage.Store(l)
	return func() { r.lineage.Store(nil) }
}

// wait lets the scenario's goroutines finish. It returns the function that started one that did not.
func (r *Recorder) wait(patience time.Duration) (unfinished string) {
	r.excuse(patience)
	worked, unfinished := r.lineage.Load().wait(patience, 1)
	r.lingered += worked
	return unfinished
}

// reading is ample for what a meter asks of the system at the edge of a part.
const reading = 500 * time.Microsecond

func (r *Recorder) excuse(d time.Duration) { r.excused.Add(int64(d)) }

// Excused returns the most that the harness itself should have added to the
// running episode. It may be called from any goroutine.
func (r *Recorder) Excused() time.Duration { return time.Duration(r.excused.Load()) }

// billed returns the part that the calling goroutine is working for, if any.
func (r *Recorder) billed() *part {
	p := r.current.Load()
	if p.measured() {
		return p
	}
	if l := r.lineage.Load(); l != nil {
		return l.billed(p)
	}
	return p
}
