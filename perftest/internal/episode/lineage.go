package episode

import (
	"bytes"
	"context"
	"runtime"
	"runtime/pprof"
	"strconv"
	"sync/atomic"
	"time"
	"unsafe"
)

// A goroutine inherits the profiler labels of the one that starts it. The
// runtime promises to keep these two functions: see go.dev/issue/67401.

//go:linkname currentLabels runtime/pprof.runtime_getProfLabel
func currentLabels() unsafe.Pointer

//go:linkname setLabels runtime/pprof.runtime_setProfLabel
func setLabels(unsafe.Pointer)

// TracebackLabels is the GODEBUG setting that a process needs to count: it
// puts each goroutine's labels in a dump of their stacks.
const TracebackLabels = "tracebacklabels=1"

// A lineage knows which part of one counted episode started each goroutine, so
// that work is not lost when it outlasts that part.
type lineage struct {
	parts   []part
	labels  [maxPhases + 2]unsafe.Pointer // by the part's index
	harness unsafe.Pointer                // also of cleanups
	last    atomic.Pointer[part]          // the latest phase

	measuredTag, setupTag []byte // as a dump shows the labels
	dump                  []byte
}

func newLineage(episode int, parts []part, dump []byte) *lineage {
	label := func(tag string) unsafe.Pointer {
		pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("perftest", tag)))
		return currentLabels()
	}
	n := strconv.Itoa(episode)
	l := &lineage{parts: parts, dump: dump, measuredTag: []byte("measured_" + n + "_"), setupTag: []byte("setup_" + n + "_")}
	l.last.Store(&parts[0])
	for i := range maxPhases + 1 {
		l.labels[i] = label(string(l.measuredTag))
	}
	l.labels[maxPhases+1] = label(string(l.setupTag))
	l.harness = label("harness")
	return l
}

// enter labels the scenario's own goroutine with a part, or nil for none.
func (l *lineage) enter(p *part) {
	if p == nil {
		setLabels(l.harness)
		return
	}
	setLabels(l.labels[p.index])
	if p.name != "" {
		l.last.Store(p)
	}
}

// billed returns the part that the calling goroutine works for while the
// scenario itself is in setup or, for nil, has returned.
func (l *lineage) billed(setup *part) *part {
	labels := currentLabels()
	if labels == l.harness {
		return nil
	}
	if setup != nil && labels == l.labels[setup.index] {
		return setup
	}
	for i := range maxPhases + 1 {
		if labels == l.labels[i] {
			return &l.parts[i]
		}
	}
	if setup != nil {
		return setup
	}
	return l.last.Load() // an older worker, with what the scenario gave it to do
}

// quiet is how long goroutines must have been blocked to be taken for idle
// workers. One that waits on a timer's channel looks no different.
const quiet = 100 * time.Millisecond

// wait lets other goroutines finish their work, for no longer than patience.
// It returns how long they worked and, if one that measured code started is
// then still at work, the function that started it.
//
// slowdown is how many times longer than usual they take to run, though not to sleep.
func (l *lineage) wait(patience, slowdown time.Duration) (worked time.Duration, unfinished string) {
	start := time.Now()
	active := start
	var waited time.Duration
	for pause := 50 * time.Microsecond * slowdown; ; pause = min(2*pause, 5*time.Millisecond*slowdown) {
		s := l.survey()
		if s.working {
			active = time.Now()
		}
		switch {
		case !s.working && !s.blocked:
			return waited, ""
		case !s.working && time.Since(active) > quiet:
			return active.Sub(start), ""
		case time.Since(start) > patience:
			return waited, creator(s.straggler)
		}
		time.Sleep(pause)
		since := time.Since(start) - waited
		if waited += since; s.running {
			patience += since - since/slowdown
		}
	}
}

// yield waits until no other goroutine is running, for no longer than patience.
func (l *lineage) yield(patience time.Duration) {
	for start, pause := time.Now(), time.Millisecond; l.survey().running && time.Since(start) < patience; pause = min(2*pause, time.Second) {
		time.Sleep(pause)
	}
}

// A survey is what the other goroutines are doing.
type survey struct {
	running   bool   // one is running, or could be
	working   bool   // one is running, or one that measured code started is asleep
	blocked   bool   // one that the scenario started may yet wake
	syscalls  int    // how many are in a system call
	straggler []byte // the stack of a working one that measured code started
}

// survey reads a dump of the goroutines, without allocating:
//
//	goroutine 7 [sleep labels:{"perftest": "measured_1_"}]:
func (l *lineage) survey() (s survey) {
	_, others, _ := bytes.Cut(l.dump[:runtime.Stack(l.dump, true)], []byte("\n\n"))
	for len(others) > 0 {
		var stack []byte
		stack, others, _ = bytes.Cut(others, []byte("\n\n"))
		header, _, _ := bytes.Cut(stack, []byte("\n"))
		measured := bytes.Contains(header, l.measuredTag)
		running := bytes.Contains(header, []byte("[runn"))
		s.running = s.running || running
		if bytes.Contains(header, []byte("[syscall")) {
			s.syscalls++
		}
		switch {
		case running, measured && bytes.Contains(header, []byte("[sleep")):
			s.working = true
			if measured {
				s.straggler = stack
			}
		case measured, bytes.Contains(header, l.setupTag) && bytes.Contains(header, []byte("[sleep")):
			s.blocked = true
		}
	}
	return s
}

// creator returns the function that started a goroutine, from a stack that ends:
//
//	created by example.com/m.Start in goroutine 6
//		/m/poll.go:8 +0x2a
func creator(stack []byte) string {
	if stack == nil {
		return ""
	}
	_, rest, found := bytes.Cut(stack, []byte("created by "))
	if !found {
		return "measured code" // the dump was cut short
	}
	function, _, _ := bytes.Cut(rest, []byte(" in goroutine"))
	return string(function)
}
