package probe

// The environment variable that names the folder of a run, and its two files.
const (
	Env        = "PERFVET_PROBE"
	PlanFile   = "plan"
	RecordFile = "record"
)

// A Plan tells a process what to record.
type Plan struct {
	Target   string // the benchmark's full name
	Counters int
	Bases    []Base
	Loops    []int // the bodies of loops over b.N
	Foreign  []int // blocks that show the benchmark to belong to perftest
	Effort   int   // multiplies the limits on a run; at least 1
	MaxFirst int   // the most work in a first iteration; 0 means no limit
	Leave    bool  // the benchmarks above the target may be ended once it has run
}

// A Base is the first counter of a file.
type Base struct {
	Key string
	ID  int
}

// An Outcome says how a benchmark ended.
type Outcome int

// The outcomes.
const (
	Finished Outcome = iota
	Failed
	Skipped
	Foreign // it entered one of Plan.Foreign
	TooLong // its first iteration ran into Plan.MaxFirst
)

// A Record is what a process saw. Work is counted in statements, and times
// are in nanoseconds.
type Record struct {
	Outcome Outcome
	Subs    []string // full names of the sub-benchmarks, which were not run
	Calls   []Call
	Errors  []Error
}

// A Call is one call of the benchmark function.
type Call struct {
	N, FinalN      int // b.N before and after
	Timed, Untimed int
	Bytes          int // allocated
	Resets         int
	CutShort       bool // it ran into a limit
	Toggled        bool // the timer was stopped during an iteration
	Loops          []Loop
	Rest           []Count // timed blocks outside the loops' windows
}

// A Loop is one run of a benchmark loop.
type Loop struct {
	At      Frame    // where it is
	Windows []Window // consecutive, from the first iteration; the last iteration is in none
	Partial int      // work of the iteration that was cut short, if any
	Samples []Sample // evenly spaced over the timed blocks of the first iteration
}

// A Window is a run of iterations. The first few have a window each, and later
// windows double in length.
type Window struct {
	First, Len int // iterations are numbered from 0
	Work       int // timed
	Peak       int // the most work in one iteration
	Bytes      int // allocated, timed or not
	Time       int
	Counts     []Count // timed, in order of first execution
}

// A Count says how often a block ran.
type Count struct{ Block, N int }

// A Sample is a stack, innermost frame first.
type Sample struct {
	Block  int
	Frames []Frame
}

// A Frame is a line of a function.
type Frame struct {
	Func, File string
	Line       int
}

// An Error is the first failure that a function returned to a test file.
type Error struct {
	Block  int // the function's failure counter
	Caller Frame
	Text   string
	Miss   bool // a false ok, rather than an error
}
