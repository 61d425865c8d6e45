package probe

// A benchmark that loops over b.N is called up to three times: cold with two
// iterations, with a few more to learn what one costs, and with as many as the
// limits allow. The later counts are primes, which a loop is unlikely to hit on
// by chance. One that uses b.Loop is called once, as it is by go test.
const (
	MaxCalls = 3
	firstN   = 2
	fewestN  = 5
	secondN  = 23
)

var longNs = []int{61, 127, 257, 521, 1031, 2053, 4099, 8209, 16411, 32771, 65537, 262147, 1048583}

// The limits on a call, each multiplied by Plan.Effort.
const (
	maxN     = 65537
	maxWork  = 4_000_000  // statements
	maxBytes = 32 << 20   // allocated
	maxTime  = 20_000_000 // nanoseconds of work that has no counters
)

const (
	// A first iteration may be cut short after longWork statements. See [Alike].
	longWork = 4 * maxWork
	// A call of over oneShot statements outlasts go test's second, and so is never repeated there.
	oneShot = 100 * maxWork
)

// Generous costs in nanoseconds, of reading the clock round a window and of a
// counted statement. Time within them is not held against maxTime, so that the
// machine's load does not decide how long counted work is run for.
const (
	clockCost     = 1000
	statementCost = 10
)

// each returns the cost of one more iteration after windows: the mean work and
// bytes of the later half, and the least time that statements do not explain.
func each(windows []Window) (c Cost) {
	n := 0
	for i, w := range windows {
		uncounted := max(0, w.Cost.Time-clockCost-statementCost*w.Cost.Work) / w.Len
		if i == 0 || uncounted < c.Time {
			c.Time = uncounted
		}
		if i >= len(windows)/2 {
			n, c.Work, c.Bytes = n+w.Len, c.Work+w.Cost.Work, c.Bytes+w.Cost.Bytes
		}
	}
	c.Work, c.Bytes = c.Work/max(n, 1), c.Bytes/max(n, 1)
	return c
}

// affordable returns how many iterations of the given cost fit the limits.
func affordable(c Cost, effort int) int {
	return min(effort*maxN, effort*maxWork/max(c.Work, 1), effort*maxBytes/max(c.Bytes, 1), effort*maxTime/max(c.Time, 1))
}

// A spent is a finished call, with all that it took.
type spent struct {
	*Call
	Cost
}

// perOperation returns what each unit of b.N cost in the loops of a call.
func (c spent) perOperation() (sum Cost) {
	for _, l := range c.Loops {
		one := each(l.Windows)
		sum.Work += one.Work * l.Trips / c.N
		sum.Bytes += one.Bytes * l.Trips / c.N
		sum.Time += one.Time * l.Trips / c.N
	}
	return sum
}

// nextN returns b.N for the call after the given ones, or 0 if there is to be none.
func nextN(calls []spent, effort int) int {
	if len(calls) == 0 {
		return firstN
	}
	last := calls[len(calls)-1]
	cost := last.perOperation()
	switch {
	case len(calls) == MaxCalls, last.CutShort, last.FinalN != last.N:
		return 0
	case len(calls) == 1 && len(last.Loops) == 0:
		// Only a second count can show whether its work depends on b.N at all.
		if last.Work > oneShot {
			return 0
		}
		return max(fewestN, min(secondN, affordable(Cost{Work: last.Work / last.N}, effort)))
	case len(calls) == 1:
		// Two iterations are too few to trust the clock on a busy machine.
		cost.Time /= 4
		if n := affordable(cost, effort); n >= fewestN {
			return min(n, secondN)
		}
		return 0
	case last.Resets >= last.N:
		return 0 // it resets the timer in each iteration, which more of them would not change
	}
	// Setup may grow with b.N too.
	first, more := calls[0], last.N-calls[0].N
	cost.Work = max(cost.Work, (last.Work-first.Work)/more)
	cost.Bytes = max(cost.Bytes, (last.Bytes-first.Bytes)/more)
	if len(last.Loops) == 0 {
		cost.Time = max(0, last.Time-first.Time-maxTime) / more
	}
	limit, n := affordable(cost, effort), 0
	for _, long := range longNs {
		if long <= limit {
			n = long
		}
	}
	return n
}
