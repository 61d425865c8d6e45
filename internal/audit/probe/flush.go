package probe

import "runtime"

// clock returns the statements that the process has run.
func (s *Session) clock() int { return s.issued - fuel }

func (s *Session) unflushed() int { return s.clock() - s.flushed }

func (s *Session) cost() Cost { return Cost{s.clock(), s.bytes, s.host.Now() - s.overhead} }

func (s *Session) refuel(statements int) { s.issued, fuel = s.clock()+statements, statements }

// flush moves what has been counted into the current tally.
func (s *Session) flush() {
	t := s.into
	t.time += s.cost().Time - s.since
	for _, block := range s.touched {
		t.count(block, s.runs[block])
		s.runs[block] = 0
	}
	s.touched = s.touched[:0]
	allocs, bytes := s.memory.Mallocs, s.memory.TotalAlloc
	runtime.ReadMemStats(&s.memory)
	t.allocs += int(s.memory.Mallocs - allocs)
	t.bytes += int(s.memory.TotalAlloc - bytes)
	s.bytes += int(s.memory.TotalAlloc - bytes)
	t.work += s.unflushed()
	t.pending, t.due = t.pending+s.clock()-s.sampled, max(fuel, 0)
	s.flushed, s.sampled = s.clock(), s.clock()
}

// resume follows a flush after which the probe may have allocated.
func (s *Session) resume() {
	runtime.ReadMemStats(&s.memory)
	s.direct()
}

// direct chooses the tally for what runs next.
func (s *Session) direct() {
	switch {
	case s.call == nil:
		s.into = s.before
	case s.run != nil && s.timing:
		s.into = s.window
	case s.run != nil:
		s.into = s.paused
	case s.timing:
		s.into = s.rest
	default:
		s.into = s.setup
	}
	s.refuel(s.into.due)
	counters, s.since = s.runs, s.cost().Time
}

// touch notes that a counter is no longer zero.
func (s *Session) touch(block ID) {
	if len(s.touched) < cap(s.touched) { // goroutines that race may each note it
		s.touched = append(s.touched, block)
	}
}

// attend is called when a block first runs after a flush, and when a sample is due.
func (s *Session) attend(block ID) {
	first := s.runs[block] == 1
	s.mu.Lock()
	defer s.mu.Unlock()
	if first {
		s.touch(block)
	}
	if s.roles[block] == foreign && s.call != nil {
		s.stop(Foreign)
	}
	if fuel >= 0 {
		return
	}
	if s.cut {
		s.kill()
	}
	began, t, iteration := s.host.Now(), s.into, 0
	if s.run != nil {
		iteration = s.run.window.First + s.run.window.Len
	}
	t.pending, s.sampled = t.pending+s.clock()-s.sampled, s.clock()
	t.sample(block, iteration, s.pcs[:runtime.Callers(3, s.pcs[:])]) // above attend and Tick
	s.refuel(t.due)
	s.overhead += s.host.Now() - began
	if s.call != nil {
		s.watch()
	}
}
