package collect

import (
	"time"

	"github.com/perfvet/perfvet/internal/audit/probe"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
)

// A Status says whether a trace has counts.
type Status int

// The statuses.
const (
	Counted  Status = iota
	Alike           // its first iteration is very long, and began by running what earlier rows repeat; only First is set
	Scenario        // it runs a perftest scenario, which checks itself
	Skipped         // it skipped itself, or has no counters
	Failed          // it failed, panicked or hung
)

// A Trace is what one benchmark without sub-benchmarks ran.
type Trace struct {
	Name      string // in full, as go test prints it
	Benchmark *Benchmark
	Status    Status
	Reason    string // Skipped and Failed: why, on one line

	// Init has the statements and allocations of package initialisers and TestMain, without their blocks.
	Init work.Counts
	// Setup is all that ran, in a cold process, outside the timed loop. That of a
	// sub-benchmark includes the setup of the benchmarks above it.
	Setup work.Counts
	// First is the first timed iteration in that process, and Later the mean of
	// the later half of the longest run. If no loop was seen, First is zero and
	// Later is the timed work divided by b.N.
	First, Later work.Counts
	// Paused is what an iteration runs with the timer stopped.
	Paused work.Counts

	Calls    []Call // of the benchmark's function, with a growing b.N
	Failures []Failure
	Reports  bool // it reports a figure of its own
	Claimed  int  // the bytes that it gave SetBytes

	// Loop is the timed loop as its longest run went, or nil if none was seen.
	Loop *Loop

	parent   bool         // it has sub-benchmarks, and failed outside them
	cut      bool         // it was ended from within
	hidden   *block.Block // a loop over b.N that the probe was not told of
	repeated []probe.ID
	before   work.Counts // the part of Setup that its parents ran
}

// A Call is one call of a benchmark's function. Work is in statements.
type Call struct {
	N, FinalN      int // b.N before and after
	Timed, Untimed int
	Resets         int // of the timer
	LoopResets     int // those inside a loop over b.N
	CutShort       bool
	Stopped        bool  // a loop over b.N ran with the timer stopped throughout
	Loop           *Loop // nil if it did not run the timed loop
	Reruns         int   // further runs of that loop with the timer on, as for the rows of a table
}

// A Loop is one run of a timed loop.
type Loop struct {
	Body    *block.Block // nil if it has no counter
	Trips   int
	Stops   int         // of the timer, inside the loop
	Windows []Window    // consecutive, from the first iteration; there is at least one
	Start   work.Counts // its first iteration, for one operation if that is a batch
	Partial int         // statements of an iteration that was cut short
}

// A Window is a run of iterations. The first few have a window each, and later
// windows double in length. Its figures are totals, with the timer on.
type Window struct {
	First, Len        int
	Statements, Bytes int
	Peak              int // the most statements in one iteration
	Time              time.Duration
}

// A Failure is the first error, false ok or nil that a function returned to a test file.
type Failure struct {
	Block  *block.Block // counts that function's failures
	Caller work.Frame
	Text   string // the error's, on one line
	Miss   bool   // it is no error
	Status int    // if not 0, it is an HTTP response with this status, written anywhere below Caller
}

// Iterations returns how many iterations l's windows hold.
func (l *Loop) Iterations() int {
	last := l.Windows[len(l.Windows)-1]
	return last.First + last.Len
}

// Tail returns the windows that cover at least the later half of l, but never
// its first iteration unless that is all there is.
func (l *Loop) Tail() []Window {
	i := len(l.Windows) - 1
	for i > 1 && l.Windows[i].First > l.Iterations()/2 {
		i--
	}
	return l.Windows[i:]
}

// Typical returns the mean and the greatest statements of an iteration in windows.
func Typical(windows []Window) (mean float64, peak int) {
	n, sum := 0, 0
	for _, w := range windows {
		n, sum, peak = n+w.Len, sum+w.Statements, max(peak, w.Peak)
	}
	return float64(sum) / float64(max(n, 1)), peak
}
