package probe

import (
	"runtime"
	"sync"
)

// A Host is what a session needs of packages that the probe cannot import.
type Host struct {
	Now  func() int   // in nanoseconds
	Save func([]byte) // appends to RecordFile
	Cut  func()       // called before a benchmark is ended early
}

type role uint8

const (
	plain role = iota
	overN
	foreign
)

// A Session records one top-level benchmark and its sub-benchmarks.
type Session struct {
	plan     Plan
	host     Host
	roles    []role
	repeated []bool          // by block: the later iterations of some benchmark ran it
	done     map[string]bool // by full name

	mu      sync.Mutex
	runs    []int // the counters
	touched []ID  // those that are not zero
	pcs     [4096]uintptr
	memory  runtime.MemStats

	// Each flush moves the counters into one of the tallies.
	into, before, setup, rest, window, paused *tally

	issued, flushed, sampled int // statements: given out as fuel, and run by the last flush and the last sample
	bytes                    int // allocated by the last flush
	overhead                 int // the probe's own time
	since                    int // when the current tally was chosen

	record Record // of the benchmark in progress
	frames frames
	errors []returned
	calls  []spent
	cut    bool // it has been ended early, but has yet to return

	call   *Call // nil outside a call
	n      *int  // its b.N
	began  Cost
	timing bool
	looped bool // it has called b.Loop
	run    *run // the loop in progress, if any
}

// Start begins a session, given the contents of [PlanFile].
func Start(plan []byte, host Host) *Session {
	s := &Session{host: host, done: map[string]bool{}, frames: frames{byPC: map[uintptr]int{}}}
	runtime.ReadMemStats(&s.memory)
	initial.Allocs = int(s.memory.Mallocs)
	(&wire{data: plan, reading: true}).plan(&s.plan)
	n := s.plan.Counters
	s.runs, s.touched, s.roles, s.repeated = make([]int, n), make([]ID, 0, n), make([]role, n), make([]bool, n)
	s.before, s.setup, s.rest, s.window, s.paused = newTally(n), newTally(n), newTally(n), newTally(n), newTally(n)
	for _, b := range s.plan.Bases {
		if base := files[b.Key]; base != nil {
			*base = b.ID
		}
	}
	for _, block := range s.plan.Loops {
		s.roles[block] = overN
	}
	for _, block := range s.plan.Foreign {
		s.roles[block] = foreign
	}
	for _, block := range s.plan.Repeated {
		s.repeated[block] = true
	}
	for _, name := range s.plan.Done {
		s.done[name] = true
	}
	session = s
	s.resume()
	return s
}

// Plan returns what the session is to record.
func (s *Session) Plan() *Plan { return &s.plan }

// Progress returns a number that changes for as long as counted code runs to some purpose.
func (s *Session) Progress() int {
	if s.cut {
		return -len(s.done)
	}
	return s.clock()
}

// Begin starts a call of the named benchmark, whose b.N is at n, and sets that.
// It reports false if the benchmark needs no further call.
func (s *Session) Begin(name string, n *int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.done[name] {
		return false
	}
	s.flush()
	if len(s.calls) == 0 {
		s.save(&Record{Name: name, Outcome: Began})
		s.record = Record{Name: name, Init: initial}
	}
	*n = nextN(s.calls, s.plan.Effort)
	s.call, s.n, s.timing, s.looped = &Call{N: *n}, n, true, false
	s.resume()
	s.began = s.cost()
	return true
}

// Branch turns the call in progress into the setup of sub-benchmarks.
func (s *Session) Branch() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.call == nil {
		return
	}
	s.endLoop()
	s.reset()
	s.before.absorb(s.setup)
	s.save(&Record{Name: s.record.Name, Outcome: Branched})
	s.call, s.calls = nil, nil
	s.resume()
}

// Note records how a benchmark with sub-benchmarks ended.
func (s *Session) Note(name string, outcome Outcome, log string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.save(&Record{Name: name, Outcome: outcome, Log: log})
}

// End ends a call, and saves the benchmark's record if it was the last.
func (s *Session) End(outcome Outcome, log string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.cut {
		s.record.Log = log
		s.end(outcome)
	}
	s.cut = false
}

func (s *Session) end(outcome Outcome) {
	s.endLoop()
	s.flush()
	defer s.resume()
	c, now := s.call, s.cost()
	c.FinalN, c.Setup, c.Rest = *s.n, s.setup.take(&s.frames), s.rest.take(&s.frames)
	if s.looped {
		c.FinalN = c.N
	}
	s.call, s.record.Calls = nil, append(s.record.Calls, *c)
	s.calls = append(s.calls, spent{c, Cost{now.Work - s.began.Work, now.Bytes - s.began.Bytes, now.Time - s.began.Time}})
	if len(s.calls) == 1 {
		s.record.Before = s.before.take(&s.frames)
	}
	if outcome == Finished && !s.looped && nextN(s.calls, s.plan.Effort) > 0 {
		return
	}
	counters = nil // an error's text is not the benchmark's work
	for _, r := range s.errors {
		r.Text = r.text()
		s.record.Errors = append(s.record.Errors, r.Error)
	}
	s.record.Outcome, s.record.Frames = outcome, s.frames.list
	s.save(&s.record)
	for _, block := range s.record.Repeated() {
		s.repeated[block] = true
	}
	s.done[s.record.Name] = true
	s.calls, s.errors, s.frames = nil, nil, frames{byPC: map[uintptr]int{}}
	s.before.take(&frames{byPC: map[uintptr]int{}}) // what ran between its calls is no one's setup
}

// Repeated returns the blocks that the last iterations of r's last call ran.
func (r *Record) Repeated() (blocks []ID) {
	if len(r.Calls) == 0 {
		return nil
	}
	for _, l := range r.Calls[len(r.Calls)-1].Loops {
		if n := len(l.Windows); n > 1 {
			for _, c := range l.Windows[n-1].Counts {
				blocks = append(blocks, c.Block)
			}
		}
	}
	return blocks
}

func (s *Session) save(r *Record) {
	counters = nil // package os has counters
	s.host.Save(r.encode())
	counters = s.runs
}

// stop ends the benchmark from within, and does not return.
func (s *Session) stop(outcome Outcome) {
	s.call.CutShort = true
	s.end(outcome)
	s.cut = true
	s.host.Cut()
	s.kill()
}

// kill ends a goroutine of a benchmark that has been cut short. Another that
// then uses up a grace of statements is taken to be one of its workers.
func (s *Session) kill() {
	const grace = 200_000
	s.refuel(grace)
	runtime.Goexit()
}

// Reported notes that the benchmark reports a figure of its own.
func (s *Session) Reported() { s.record.Reports = true }

// Claim notes how many bytes the benchmark says that an operation processes.
func (s *Session) Claim(bytes int) { s.record.Claimed = bytes }

// Timing reports whether the timer is running.
func (s *Session) Timing() bool { return s.timing || s.cut }

// SetTimer starts or stops the timer.
func (s *Session) SetTimer(on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.call == nil || s.timing == on {
		return
	}
	if s.run != nil && !on {
		s.run.Stops++
	}
	s.flush()
	s.timing = on
	s.direct()
}

// ResetTimer counts all the work so far as setup.
func (s *Session) ResetTimer() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.call != nil {
		s.call.Resets++
		s.reset()
	}
}

func (s *Session) reset() {
	s.flush()
	loops := s.call.Loops
	if s.run != nil {
		loops = append(loops, s.run.Loop)
	}
	for _, l := range loops {
		s.setup.add(l.Paused)
		for _, w := range l.Windows {
			s.setup.add(w.Tally)
		}
	}
	for _, t := range []*tally{s.rest, s.window, s.paused} {
		s.setup.absorb(t)
	}
	s.call.Loops, s.errors = nil, nil
	if r := s.run; r != nil {
		r.Windows = nil
		r.Resets++
		s.openWindow(r, 0)
	}
	s.resume()
}
