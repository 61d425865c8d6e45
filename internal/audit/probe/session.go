package probe

import (
	"runtime"
	"sync"
)

// A benchmark is called up to three times: cold with a few iterations, again
// with a few more to learn what one costs, and then with as many as the limits
// allow. The counts are primes, which a loop is unlikely to hit on by chance.
const (
	coldN   = 11
	secondN = 23
)

var longNs = []int{61, 251, 1021, 4093, 16381, 65521, 262139, 1048573}

// The limits on a call, each multiplied by Plan.Effort.
const (
	maxN     = 1 << 16
	maxWork  = 8e6      // statements
	maxBytes = 64 << 20 // allocated
	maxTime  = 50e6     // nanoseconds of work that has no counters
)

// Generous costs in nanoseconds, of reading the clock round a window and of a
// counted statement. Time within them is not held against maxTime, so that the
// machine's load does not decide how long counted work is run for.
const (
	clockCost     = 1000
	statementCost = 10
)

// uncountedTime returns the time of an iteration of w that its statements do not explain.
func uncountedTime(w Window) int {
	return max(0, w.Time-clockCost-statementCost*w.Work) / w.Len
}

const (
	singleWindows = 16   // iterations that have a window each
	maxLoops      = 8    // in a call
	tank          = 4096 // statements between looks at the limits
	// A later iteration that does 1/enough of the work of the first has shown
	// that it does not skip most of it.
	enough = 4
)

// harness stands for the body of a loop over b.Loop or pb.Next.
const harness ID = -1

// A Session records one benchmark.
type Session struct {
	plan     Plan
	now      func() int
	save     func(record []byte)
	cutShort func()

	counters []counter
	timing   bool
	fuel     int

	mu      sync.Mutex
	touched []ID
	errors  []returned
	record  Record
	done    bool
	call    Call
	n       *int // the benchmark's b.N
	bytes   int  // allocated before the call
	run     *run // the loop that is running, if any
}

// A run is a loop in progress.
type run struct {
	Loop
	body    ID
	trips   int
	start   int // Call.Timed when the loop began
	last    int // Call.Timed when the current iteration began
	window  Window
	sampler sampler
}

// Start begins a session. It reads the time in nanoseconds from now, hands the
// finished record to save, and calls cutShort before it ends the benchmark early.
func Start(plan []byte, now func() int, save func(record []byte), cutShort func()) *Session {
	s := &Session{now: now, save: save, cutShort: cutShort}
	(&wire{data: plan, reading: true}).plan(&s.plan)
	s.counters = make([]counter, s.plan.Counters)
	for _, b := range s.plan.Bases {
		if base := files[b.Key]; base != nil {
			*base = b.ID
		}
	}
	for _, block := range s.plan.Loops {
		s.counters[block].role = loopBody
	}
	for _, block := range s.plan.Foreign {
		s.counters[block].role = foreign
	}
	return s
}

// Target returns the full name of the benchmark to record.
func (s *Session) Target() string { return s.plan.Target }

// Over reports whether the process has nothing left to do but clean up.
func (s *Session) Over() bool { return s.done && s.plan.Leave }

// Sub notes a sub-benchmark of the target.
func (s *Session) Sub(name string) { s.record.Subs = append(s.record.Subs, name) }

// Next returns b.N for the next call, or 0 if there is to be none.
func (s *Session) Next() int {
	switch calls := s.record.Calls; {
	case s.done || len(calls) > 2:
		return 0
	case len(calls) == 0:
		return coldN
	case len(calls) == 1:
		if s.affordable(&calls[0], 0, 0) < secondN {
			return 0
		}
		return secondN
	default:
		// Setup may grow with b.N too.
		a, b := &calls[0], &calls[1]
		limit := s.affordable(b, (b.Timed+b.Untimed-a.Timed-a.Untimed)/(b.N-a.N), (b.Bytes-a.Bytes)/(b.N-a.N))
		n := 0
		for _, long := range longNs {
			if long <= limit {
				n = long
			}
		}
		return n
	}
}

// affordable returns how many iterations fit the limits, if each costs as much
// as the cheapest of c, and at least the given work and bytes.
func (s *Session) affordable(c *Call, work, bytes int) int {
	time := 0
	for _, l := range c.Loops {
		if len(l.Windows) == 0 {
			continue
		}
		least, quickest := l.Windows[0], uncountedTime(l.Windows[0])
		for _, w := range l.Windows {
			least.Work, least.Bytes, quickest = min(least.Work, w.Work), min(least.Bytes, w.Bytes), min(quickest, uncountedTime(w))
		}
		work, bytes, time = max(work, least.Work), max(bytes, least.Bytes), time+quickest
	}
	return s.plan.Effort * min(maxN, maxWork/max(work, 1), maxBytes/max(bytes, 1), maxTime/max(time, 1))
}

// Begin starts a call of the benchmark, whose b.N is at n.
func (s *Session) Begin(count int, n *int) {
	s.call, s.n, s.bytes, s.run, s.timing, s.fuel = Call{N: count}, n, allocated(), nil, true, tank
	current = s
}

// End ends a call, and saves the record if it was the last.
func (s *Session) End(outcome Outcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.end(outcome)
}

func (s *Session) end(outcome Outcome) {
	current = nil
	if s.done {
		return
	}
	s.endLoop()
	s.call.FinalN, s.call.Bytes = *s.n, allocated()-s.bytes
	s.call.Rest = append(s.call.Rest, s.take()...)
	s.record.Calls = append(s.record.Calls, s.call)
	s.record.Outcome = outcome
	if outcome == Finished && !s.call.CutShort && s.call.FinalN == s.call.N && len(s.record.Subs) == 0 && s.Next() > 0 {
		return
	}
	s.done = true
	for _, r := range s.errors {
		s.record.Errors = append(s.record.Errors, Error{r.block, r.caller, r.text(), r.err == nil})
	}
	s.save(s.record.encode())
}

// stop ends the session from within the benchmark, and does not return.
func (s *Session) stop(outcome Outcome) {
	s.call.CutShort = true
	s.end(outcome)
	s.cutShort()
	runtime.Goexit()
}

// Timing reports whether the timer is running.
func (s *Session) Timing() bool { return s.timing }

// SetTimer starts or stops the timer, and returns true.
func (s *Session) SetTimer(on bool) bool {
	if r := s.run; r != nil && r.trips < s.call.N {
		s.call.Toggled = true
	}
	s.timing = on
	return true
}

// ResetTimer counts all the work so far as setup, and returns true.
func (s *Session) ResetTimer() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.take()
	s.call = Call{N: s.call.N, Untimed: s.call.Untimed + s.call.Timed, Resets: s.call.Resets + 1}
	s.run, s.errors = nil, nil
	return true
}

// Iterate starts an iteration of a loop over b.Loop or pb.Next.
func (s *Session) Iterate() { s.iterate(harness) }

// enter is called as a block with a role is entered.
func (s *Session) enter(block ID, role role) {
	if role == loopBody {
		s.iterate(block)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stop(Foreign)
}

// iterate starts an iteration of the loop with the given body.
func (s *Session) iterate(body ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.run
	switch {
	case s.done:
	case r != nil && r.trips < s.call.N:
		if r.body == body { // and not a loop inside it
			s.nextIteration(r)
		}
	case len(s.call.Loops) < maxLoops:
		s.endLoop()
		s.call.Rest = append(s.call.Rest, s.take()...)
		s.run = &run{body: body, trips: 1, start: s.call.Timed, last: s.call.Timed, sampler: sampler{period: 1}}
		if body == harness {
			s.run.At = callerFrame(4) // above Iterate, its caller and the method of B or PB
		} else {
			s.run.At = callerFrame(3) // above enter and Tick
		}
		s.fuel = 0
		s.openWindow(s.run, 0)
	}
}

func (s *Session) nextIteration(r *run) {
	work := s.call.Timed - r.last
	w := &r.window
	w.Len, w.Work, w.Peak = w.Len+1, w.Work+work, max(w.Peak, work)
	r.last = s.call.Timed
	r.trips++
	next := w.First + w.Len
	if next > singleWindows && w.Len < w.First && r.trips < s.call.N && !s.spent(r) {
		return
	}
	w.Time, w.Bytes, w.Counts = s.now()-w.Time, allocated()-w.Bytes, s.take()
	r.Windows = append(r.Windows, *w)
	if len(r.Windows) > 2 && r.trips < s.call.N && (s.spent(r) || s.slow(r)) {
		s.stop(Finished)
	}
	s.openWindow(r, next)
}

func (s *Session) openWindow(r *run, first int) {
	r.window = Window{First: first, Bytes: allocated(), Time: s.now()}
}

// discount leaves the time since began, which was the probe's own, out of the open window.
func (s *Session) discount(began int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.run != nil {
		s.run.window.Time += s.now() - began
	}
}

// spent reports whether the later iterations have used up the work allowed.
// It leaves room for the error in the estimate that chose b.N.
func (s *Session) spent(r *run) bool {
	return len(r.Windows) > 0 && s.call.Timed-r.start-r.Windows[0].Work > 2*maxWork*s.plan.Effort
}

// slow reports whether the later iterations have allocated far more than is
// allowed, or whether even the quickest of them is too slow to go on with.
func (s *Session) slow(r *run) bool {
	bytes, quickest := 0, uncountedTime(r.Windows[1])
	for _, w := range r.Windows[1:] {
		bytes, quickest = bytes+w.Bytes, min(quickest, uncountedTime(w))
	}
	return bytes/4 > maxBytes*s.plan.Effort || quickest*r.trips/2 > maxTime*s.plan.Effort
}

func (s *Session) endLoop() {
	r := s.run
	if r == nil {
		return
	}
	if s.call.CutShort {
		r.Partial = s.call.Timed - r.last
	}
	if len(r.Windows) > 0 || r.Partial > 0 {
		r.Samples = r.sampler.samples()
		s.call.Loops = append(s.call.Loops, r.Loop)
	}
	s.run = nil
}

// refuel samples the first iteration, and ends an iteration or a call that has
// run for long enough.
func (s *Session) refuel(block ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fuel = tank
	r, limit := s.run, maxWork*s.plan.Effort
	if s.done {
		return
	}
	if r != nil && r.trips == 1 {
		if s.timing {
			r.sampler.add(block, 2) // above refuel and Tick
		}
		s.fuel = r.sampler.period - 1
		if most := s.plan.MaxFirst; most > 0 && len(s.record.Calls) == 0 && s.call.Timed-r.last > most {
			s.stop(TooLong)
		}
	}
	if r != nil && r.trips > 1 && r.trips < s.call.N && s.call.Timed-r.last > max(limit, r.Windows[0].Work/enough) {
		s.stop(Finished)
	}
	if calls := s.record.Calls; len(calls) > 0 {
		// The cost of setup, or of all the work if there is no loop, has
		// outgrown what the calls before led us to expect.
		previous := calls[len(calls)-1]
		if s.call.Timed+s.call.Untimed > 4*limit+3*(previous.Timed+previous.Untimed) {
			s.stop(Finished)
		}
	}
}

func allocated() int {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.TotalAlloc)
}
