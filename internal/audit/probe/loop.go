package probe

const (
	singleWindows = 16 // iterations that have a window each
	maxLoops      = 8  // in a call
)

// A run is a loop in progress.
type run struct {
	Loop
	driven bool   // by b.Loop or pb.Next, rather than by its body's counter
	window Window // the open one
	began  Cost   // the session's when the window opened
	timed  int    // the window's timed work before the current iteration
	look   int    // the timed work at which a long first iteration is next looked at
}

// trip is called at the start of each iteration of a loop in a test file.
func (s *Session) trip(body ID) {
	if r := s.run; r != nil && r.driven && r.Body < 0 {
		r.Body = body
	}
	if s.roles[body] != overN {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch r := s.run; {
	case s.cut:
		s.kill()
	case s.call == nil:
	case r == nil:
		s.beginLoop(body, false)
	case !r.driven && r.Body == body: // and not a loop inside it
		s.endIteration(r, false)
		s.beginIteration(r)
	}
}

// exit is called after a loop over b.N.
func (s *Session) exit(body ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.run; r != nil && !r.driven && r.Body == body {
		s.endIteration(r, true)
		s.endLoop()
	}
}

// Next is called for each result of pb.Next.
func (s *Session) Next(more bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.run
	switch {
	case s.call == nil:
	case r != nil && r.driven && more:
		s.endIteration(r, false)
		s.beginIteration(r)
	case r != nil && r.driven:
		s.endIteration(r, true)
		s.endLoop()
	case more:
		s.endLoop()
		s.beginLoop(-1, true)
	}
}

// Loop stands in for b.Loop. It returns 0 for as long as the limits allow
// another iteration, and then the number that there were.
func (s *Session) Loop() (total int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.run
	switch {
	case s.cut:
		s.kill()
	case !s.looped:
		s.looped = true
		s.endLoop()
		s.reset()
		s.beginLoop(-1, true)
	case r == nil:
		return s.call.N // the loop is over
	case s.endIteration(r, false) && r.Trips >= firstN && affordable(each(r.Windows), s.plan.Effort) < r.Trips+r.window.length():
		s.call.N, s.timing = r.Trips, false
		s.endLoop()
		return r.Trips
	default:
		s.beginIteration(r)
	}
	return 0
}

// length returns how many iterations a window is to have.
func (w *Window) length() int {
	if w.First < singleWindows {
		return 1
	}
	return w.First
}

func (s *Session) beginLoop(body ID, driven bool) {
	if len(s.call.Loops) == maxLoops {
		return // the rest count as work outside a loop
	}
	s.flush()
	s.run = &run{Loop: Loop{Body: body, Trips: 1}, driven: driven, look: longWork}
	s.openWindow(s.run, 0)
}

func (s *Session) openWindow(r *run, first int) {
	s.resume()
	r.window, r.began, r.timed = Window{First: first}, s.cost(), 0
}

// timedInWindow returns the timed work of the open window so far.
func (s *Session) timedInWindow() int {
	if s.timing {
		return s.window.work + s.unflushed()
	}
	return s.window.work
}

// endIteration ends an iteration, and reports whether that closed a window.
func (s *Session) endIteration(r *run, last bool) (closed bool) {
	w, timed := &r.window, s.timedInWindow()
	w.Len, w.Peak, r.timed = w.Len+1, max(w.Peak, timed-r.timed), timed
	if w.Len < w.length() && !last && !s.overspent(r) {
		return false
	}
	now := s.cost()
	s.flush()
	w.Cost = Cost{now.Work - r.began.Work, s.bytes - r.began.Bytes, now.Time - r.began.Time}
	w.Tally = s.window.takeCounts()
	if w.First == 0 {
		w.Samples = s.window.takeSamples(&s.frames)
	}
	r.Windows = append(r.Windows, *w)
	s.openWindow(r, w.First+w.Len)
	return true
}

// beginIteration counts another iteration, or ends a loop that costs far more
// than the calls before led us to expect.
func (s *Session) beginIteration(r *run) {
	if r.window.Len == 0 && len(r.Windows) >= fewestN {
		tooMany := !s.looped && r.Trips > 4*affordable(each(r.Windows), s.plan.Effort) && r.Trips > secondN
		if tooMany || s.overspent(r) {
			s.stop(Finished)
		}
	}
	r.Trips++
}

// overspent reports whether the open window, or the one just closed, has taken
// far more work than is allowed for all.
func (s *Session) overspent(r *run) bool {
	if len(r.Windows) < fewestN {
		return false
	}
	return max(s.clock()-r.began.Work, r.Windows[len(r.Windows)-1].Cost.Work) > 2*maxWork*s.plan.Effort
}

// endLoop adds the loop in progress, if any, to the call.
func (s *Session) endLoop() {
	r := s.run
	if r == nil {
		return
	}
	s.flush()
	if s.call.CutShort {
		r.Partial = s.window.work - r.timed
	}
	// What is left is the unfinished window of a loop that was broken out of.
	s.rest.add(s.window.takeCounts())
	r.Later, r.Paused = s.window.takeSamples(&s.frames), s.paused.take(&s.frames)
	s.call.Loops, s.run = append(s.call.Loops, r.Loop), nil
	s.resume()
}

// watch is called now and then. It ends a call that has run for long enough.
func (s *Session) watch() {
	if r := s.run; r != nil && len(s.calls) == 0 && r.Trips == 1 && s.timedInWindow() > r.look {
		r.look *= 2
		if s.alike() {
			s.stop(Alike)
		}
	}
	if n := len(s.calls); n > 0 {
		// Setup, or all the work if there is no loop, has outgrown what the calls before led us to expect.
		if s.clock()-s.began.Work > 8*maxWork*s.plan.Effort+3*s.calls[n-1].Work {
			s.stop(Finished)
		}
	}
}

// alike reports whether nearly all of the open window is in blocks that earlier
// rows of the benchmark repeat in every iteration.
func (s *Session) alike() bool {
	s.flush()
	s.resume()
	all, repeated := 0, 0
	for _, block := range s.window.touched {
		all += s.window.runs[block]
		if s.repeated[block] {
			repeated += s.window.runs[block]
		}
	}
	return s.repeated[max(s.run.Body, 0)] && repeated >= all-all/20
}
