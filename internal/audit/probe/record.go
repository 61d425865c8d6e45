package probe

// The environment variable that names the folder of a run, and its two files.
const (
	Env        = "PERFVET_PROBE"
	PlanFile   = "plan"
	RecordFile = "records"
)

// An ID numbers a counter.
type ID = int

// A Plan tells a process what to record.
type Plan struct {
	Counters int
	Bases    []Base
	Loops    []ID // the bodies of loops over b.N
	Foreign  []ID // blocks that show the benchmark to belong to perftest

	Namesakes int      // how many top-level benchmarks of the same name come first
	Only      string   // if not "", the full name of the one benchmark to record
	Done      []string // benchmarks that an earlier process has recorded
	Repeated  []ID     // the blocks that their later iterations ran
	Effort    int      // multiplies the limits on a run; at least 1
	Collect   bool     // collect garbage before each call, as go test does
}

// A Base is the first counter of a file.
type Base struct {
	Key string
	ID  ID
}

// An Outcome says how a benchmark ended.
type Outcome int

// The outcomes. The first three only mark the progress of a process.
const (
	Began    Outcome = iota // the benchmark's function has been entered
	Branched                // it has sub-benchmarks
	Over                    // the top-level benchmark has returned
	Finished
	Failed
	Skipped
	Foreign // it entered one of Plan.Foreign
	Alike   // its long first iteration was cut short, since it ran what those before it repeat
)

// A Record is what a process saw of one benchmark. Work is counted in
// statements, and times are in nanoseconds.
type Record struct {
	Name    string
	Outcome Outcome
	Log     string // what it logged, if it failed or skipped
	Reports bool   // it called ReportMetric
	Claimed int    // the bytes that it gave SetBytes
	Init    Tally  // the Work and Allocs of the process before its first benchmark
	Before  Tally  // what ran outside any benchmark since the record before, as the setup of its parents
	Calls   []Call
	Errors  []Error
	Frames  []Frame // those that samples refer to
}

// A Call is one call of the benchmark function.
type Call struct {
	N, FinalN int // b.N before and after
	Resets    int
	CutShort  bool // it ran into a limit
	Loops     []Loop
	Setup     Tally // outside the loops: untimed, or before ResetTimer
	Rest      Tally // outside the loops, and timed
}

// A Tally is what ran in some part of a process.
type Tally struct {
	Work, Allocs, Bytes int
	Time                int
	Counts              []Count  // in order of first execution
	Samples             []Sample // spread evenly over Work
}

// A Loop is one run of a benchmark loop.
type Loop struct {
	Body    ID  // -1 if it has no counter
	Trips   int // iterations begun
	Resets  int // of the timer; the windows begin at the last
	Stops   int // of the timer
	Windows []Window
	Later   []Sample // of all the windows but the first, which has its own
	Paused  Tally    // with the timer stopped
	Partial int      // timed work of the iteration that was cut short, if any
}

// A Window is a run of whole iterations. The first few have a window each, and
// later windows double in length.
type Window struct {
	First, Len int // iterations are numbered from 0
	Tally          // with the timer on
	Peak       int // the most timed work in one iteration
	Cost       Cost
}

// A Cost is what some iterations took, timed or not.
type Cost struct{ Work, Bytes, Time int }

// A Count says how often a block ran.
type Count struct {
	Block ID
	N     int
}

// A Sample is a stack that stands for some work.
type Sample struct {
	Block     ID
	Work      int
	Iteration int
	Frames    []int // in Record.Frames, innermost first
}

// A Frame is a line of a function.
type Frame struct {
	Func, File string
	Line       int
}

// An Error is the first failure that a function returned to a test file.
type Error struct {
	Block  ID // the function's failure counter
	Caller Frame
	Text   string
	Miss   bool // a false ok or a nil, rather than an error
	Status int  // of an HTTP response, rather than an error; else 0
}
