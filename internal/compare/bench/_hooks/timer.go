// This file is added to package testing on Linux. It times benchmarks by
// perfvet's clock, which leaves out the wait for a processor. The settings that
// it reads from the environment are written by package bench.

package testing

import (
	"benchhooks/clock"
	_ "benchhooks/witness"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	valgrind "testing/internal"
	"time"
	"unsafe"
)

// Only one benchmark's timer runs at a time.
var perfvetWatch clock.Stopwatch

func init() {
	perfvetJoinDuet()
	perfvetReadPlan()
	if perfvetCensus.on = perfvetSetting("PERFVET_CENSUS") != ""; perfvetCensus.on {
		runtime.SetCPUProfileRate(1000) // the run is short; this outlasts -test.cpuprofile's own request
	}
	perfvetWatch.Start() // the first start allocates, and later ones run while allocations are counted
}

// perfvetSetting takes a variable out of the environment, so that no child sees it.
func perfvetSetting(name string) string {
	defer os.Unsetenv(name)
	return os.Getenv(name)
}

func (b *B) perfvetStart() highPrecisionTime {
	if perfvetPlan != nil {
		b.perfvetBeginCount()
		return highPrecisionTimeNow()
	}
	perfvetMeet()
	if perfvetCensus.on {
		runtime.LockOSThread()
		perfvetCensus.own, perfvetCensus.all = clock.ThreadTime()
	}
	perfvetWatch.Start()
	return highPrecisionTimeNow()
}

func (b *B) perfvetStop() time.Duration {
	if perfvetPlan != nil {
		return b.perfvetEndCount()
	}
	lap := perfvetWatch.Stop()
	if perfvetCensus.on && b.extra != nil {
		own, all := clock.ThreadTime()
		b.extra["perfvet-timer"] = float64(b.duration + lap.Span)
		b.extra["perfvet-own"] += float64(own - perfvetCensus.own)
		b.extra["perfvet-all"] += float64(all - perfvetCensus.all)
	}
	if perfvetDuet.pinned {
		return max(lap.Span, lap.CPU) // on one processor, threads take turns
	}
	return lap.Span
}

// A census tells how much of the processor time goes to the benchmark's own
// goroutine. Tying that to a thread may slow it, so it is a run of its own.
var perfvetCensus struct {
	on       bool
	own, all time.Duration
}

// In a duet two processes share a processor, and start their timers together.
var perfvetDuet struct {
	pinned   bool
	narrow   bool // nothing in the program asks for GOMAXPROCS
	meetings int  // the first few starts are enough to include the one that is reported
}

const perfvetHear, perfvetTell = 3, 4 // pipes from and to the other side

func perfvetJoinDuet() {
	if perfvetSetting("PERFVET_DUET") != "" {
		perfvetDuet.meetings = 16
		syscall.CloseOnExec(perfvetHear)
		syscall.CloseOnExec(perfvetTell)
	}
	perfvetDuet.narrow = perfvetSetting("PERFVET_NARROW") != ""
	if processor, err := strconv.Atoi(os.Getenv("PERFVET_PROCESSOR")); err == nil {
		perfvetPin(processor)
	}
	// A child of a pinned process would see one processor only.
	if processor := perfvetSetting("PERFVET_CHILD_PROCESSOR"); processor != "" {
		os.Setenv("PERFVET_PROCESSOR", processor)
	}
}

// perfvetPin confines every thread to one processor. The runtime has counted
// the processors by now, so NumCPU and GOMAXPROCS stay as go test has them.
func perfvetPin(processor int) {
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0)) // or it would follow the affinity
	const bits = 8 * int(unsafe.Sizeof(uintptr(0)))
	mask := make([]uintptr, processor/bits+1)
	mask[processor/bits] = 1 << (processor % bits)
	for range 2 { // a thread may start during the first pass
		tasks, _ := os.ReadDir("/proc/self/task")
		for _, task := range tasks {
			tid, _ := strconv.Atoi(task.Name())
			syscall.RawSyscall(syscall.SYS_SCHED_SETAFFINITY, uintptr(tid), uintptr(len(mask)*bits/8), uintptr(unsafe.Pointer(&mask[0])))
		}
	}
	perfvetDuet.pinned = true
}

// perfvetNarrow tells the scheduler that it has one processor, for one call of a
// benchmark's function, and returns the setting to put back or 0. Otherwise the
// collector starts a thread that must wait for the benchmark's turn to end, and
// meanwhile the heap grows by chance: times double, and vary by a third.
func perfvetNarrow() int {
	if !perfvetDuet.narrow {
		return 0
	}
	return runtime.GOMAXPROCS(1)
}

// perfvetMeet waits for the other side, unless that has exited.
func perfvetMeet() {
	if perfvetDuet.meetings == 0 {
		return
	}
	perfvetDuet.meetings--
	var token byte
	for _, call := range [...][2]uintptr{{syscall.SYS_WRITE, perfvetTell}, {syscall.SYS_READ, perfvetHear}} {
		syscall.RawSyscall(call[0], call[1], uintptr(unsafe.Pointer(&token)), 1)
	}
}

// Under Valgrind each benchmark is run three times, through -test.count: once to
// warm it, once for one iteration, and once for as many as the plan says.
type perfvetEntry struct {
	index, iterations int

	b           *B // of the current run
	runs        int
	first, more string // the labels of its regions: since the timer was reset, and later
}

var (
	perfvetPlan    map[string]*perfvetEntry
	perfvetUsed    []byte
	perfvetCounted *perfvetEntry // whose timer is running, or nil
)

func perfvetReadPlan() {
	words := strings.Fields(perfvetSetting("PERFVET_PLAN")) // a name and a number each
	if len(words) > 0 {
		perfvetPlan = map[string]*perfvetEntry{}
		// The allocator clears only memory that has been used before, which in a
		// long run is all of it. These blocks are never touched. The first
		// collection reserves fresh pages, which the second lot of blocks then surrounds.
		for _, blocks := range []int{8, 256} {
			for range blocks {
				perfvetUsed = make([]byte, 256<<10) // small enough to take the pages that a benchmark would
			}
			perfvetUsed = nil
			runtime.GC()
		}
	}
	for i := 0; i < len(words); i += 2 {
		iterations, _ := strconv.Atoi(words[i+1])
		perfvetPlan[words[i]] = &perfvetEntry{index: i / 2, iterations: iterations}
	}
}

func (b *B) perfvetBeginCount() {
	e := perfvetPlan[b.name]
	if e != nil && e.b != b {
		e.b = b
		if e.runs++; e.runs == 3 {
			b.benchTime = durationOrCountFlag{n: e.iterations}
		} else {
			b.benchTime = durationOrCountFlag{n: 1}
		}
		label := strconv.Itoa(e.index) + " " + strconv.Itoa(e.runs)
		e.first, e.more = label+" first", label+" more"
	}
	perfvetCounted = e
	if e == nil || e.runs == 1 {
		valgrind.End("") // what setup runs is wanted once, to tell it from code that Valgrind never ran
	}
	valgrind.Begin()
}

func (b *B) perfvetEndCount() time.Duration {
	switch e := perfvetCounted; {
	case e == nil || e.b != b:
		valgrind.End("")
	case b.duration == 0:
		valgrind.End(e.first)
	default:
		valgrind.End(e.more)
	}
	// RunParallel sizes its batches by the last run's time, which must not vary.
	return time.Microsecond
}
