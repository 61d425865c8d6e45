// This file is added to package testing when benchmarks are built on Linux.
// It takes the time spent waiting for a processor out of a benchmark's timer,
// and leaves in the time spent asleep or blocked. It must not allocate, since
// it runs while allocations are counted.

package testing

import (
	"runtime"
	"syscall"
	"time"
	"unsafe"
)

// A perfvetThread holds a thread's totals from /proc/self/task/ID/schedstat.
type perfvetThread struct{ id, running, waiting int64 }

type perfvetSnapshot struct {
	taken   time.Time
	cpu     time.Duration // of the whole process
	n       int
	threads [1024]perfvetThread
}

// Only one benchmark's timer runs at a time.
var (
	perfvetBefore, perfvetAfter perfvetSnapshot
	perfvetLead                 time.Duration // from perfvetBefore to the timer's start
)

// perfvetBrief is too short to hide a wait that matters. It spares a benchmark
// that toggles its timer on every iteration from reading /proc as often.
const perfvetBrief = 250 * time.Microsecond

// A census tells how much of the processor time goes to the benchmark's own
// goroutine. Tying that to a thread may slow it, so it is a run of its own.
var (
	_, perfvetCensus       = syscall.Getenv("PERFVET_CENSUS")
	perfvetOwn, perfvetAll time.Duration
)

// In a duet each side waits for the other before it starts its timer, so that
// their timed work overlaps. The first few starts are enough to include the
// one that is reported.
var perfvetMeetings = func() int {
	if _, ok := syscall.Getenv("PERFVET_DUET"); !ok {
		return 0
	}
	// A process that the benchmark starts has no part in it.
	syscall.Unsetenv("PERFVET_DUET")
	syscall.CloseOnExec(perfvetHear)
	syscall.CloseOnExec(perfvetTell)
	return 16
}()

const perfvetHear, perfvetTell = 3, 4 // pipes from and to the other side

// perfvetMeet returns at once if the other side has exited.
func perfvetMeet() {
	var token byte
	for _, call := range [...][2]uintptr{{syscall.SYS_WRITE, perfvetTell}, {syscall.SYS_READ, perfvetHear}} {
		syscall.RawSyscall(call[0], call[1], uintptr(unsafe.Pointer(&token)), 1)
	}
}

func (b *B) perfvetStart() highPrecisionTime {
	if perfvetMeetings > 0 {
		perfvetMeetings--
		perfvetMeet()
	}
	if perfvetCensus {
		runtime.LockOSThread()
		perfvetOwn, perfvetAll = perfvetCPU(perfvetThreadClock), perfvetCPU(perfvetProcessClock)
	}
	if perfvetLead = time.Since(perfvetBefore.taken); perfvetLead > perfvetBrief {
		perfvetBefore.take()
		perfvetLead = 0
	}
	return highPrecisionTimeNow()
}

func (b *B) perfvetStop() time.Duration {
	elapsed := highPrecisionTimeSince(b.start)
	if perfvetCensus && b.extra != nil {
		b.extra["perfvet-own"] += float64(perfvetCPU(perfvetThreadClock) - perfvetOwn)
		b.extra["perfvet-all"] += float64(perfvetCPU(perfvetProcessClock) - perfvetAll)
	}
	if elapsed < perfvetBrief {
		return elapsed
	}
	before, after := &perfvetBefore, &perfvetAfter
	after.take()
	window, cpu := after.taken.Sub(before.taken), after.cpu-before.cpu

	var running, waiting int64
	for i, t := range after.threads[:after.n] {
		for _, old := range before.threads[:before.n] {
			if old.id == t.id {
				t.running, t.waiting = t.running-old.running, t.waiting-old.waiting
			}
		}
		// Nobody is held up by the runtime's monitor, which is the second
		// thread, nor by a thread that only looked for work on a spare processor.
		if i != 1 && (runtime.NumCPU() == 1 || t.running*20 >= int64(cpu)) {
			running, waiting = running+t.running, waiting+t.waiting
		}
	}

	// Threads that work side by side also wait side by side.
	width := max(1, float64(running+waiting)/float64(window))
	delay := time.Duration(float64(waiting) / width)
	least := cpu / time.Duration(runtime.NumCPU())
	return max(1, min(elapsed, max(window-delay, least)-perfvetLead))
}

// take leaves s without threads if /proc cannot be read, and then nothing is corrected.
func (s *perfvetSnapshot) take() {
	// A wait in the middle of reading would show in the clock and not in the totals.
	for range 3 {
		// Reading the process's clock brings this thread's totals up to date.
		cpu, start := perfvetCPU(perfvetProcessClock), time.Now()
		s.read()
		s.cpu, s.taken = perfvetCPU(perfvetProcessClock), time.Now()
		if s.taken.Sub(start) < s.cpu-cpu+perfvetBrief {
			break
		}
	}
}

func (s *perfvetSnapshot) read() {
	s.n = 0
	if dir, ok := perfvetOpen(perfvetCwd, "/proc/self/task", ""); ok {
		var entries [4096]byte
		for {
			n, _, errno := syscall.RawSyscall(syscall.SYS_GETDENTS64, dir, uintptr(unsafe.Pointer(&entries)), uintptr(len(entries)))
			if errno != 0 || n == 0 {
				break
			}
			for rest := entries[:n]; len(rest) > 0; {
				entry := (*syscall.Dirent)(unsafe.Pointer(&rest[0]))
				s.add(dir, rest[unsafe.Offsetof(entry.Name):entry.Reclen])
				rest = rest[entry.Reclen:]
			}
		}
		syscall.RawSyscall(syscall.SYS_CLOSE, dir, 0, 0)
	}
}

// add reads the totals of the thread whose number starts name.
func (s *perfvetSnapshot) add(dir uintptr, name []byte) {
	id, digits := perfvetNumber(name)
	if digits == 0 || s.n == len(s.threads) {
		return
	}
	file, ok := perfvetOpen(dir, unsafe.String(&name[0], digits), "/schedstat")
	if !ok {
		return
	}
	var text [64]byte
	syscall.RawSyscall(syscall.SYS_READ, file, uintptr(unsafe.Pointer(&text)), uintptr(len(text)))
	syscall.RawSyscall(syscall.SYS_CLOSE, file, 0, 0)
	running, digits := perfvetNumber(text[:])
	waiting, _ := perfvetNumber(text[digits+1:])
	s.threads[s.n] = perfvetThread{id, running, waiting}
	s.n++
}

const perfvetCwd = ^uintptr(99) // AT_FDCWD

func perfvetOpen(dir uintptr, name, suffix string) (file uintptr, ok bool) {
	var path [64]byte
	copy(path[copy(path[:], name):], suffix)
	file, _, errno := syscall.RawSyscall(syscall.SYS_OPENAT, dir, uintptr(unsafe.Pointer(&path)), syscall.O_RDONLY|syscall.O_CLOEXEC)
	return file, errno == 0
}

const perfvetProcessClock, perfvetThreadClock = 2, 3 // CLOCK_PROCESS_CPUTIME_ID and CLOCK_THREAD_CPUTIME_ID

func perfvetCPU(clock uintptr) time.Duration {
	var t syscall.Timespec
	syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, clock, uintptr(unsafe.Pointer(&t)), 0)
	return time.Duration(t.Nano())
}

func perfvetNumber(text []byte) (n int64, digits int) {
	for ; digits < len(text) && '0' <= text[digits] && text[digits] <= '9'; digits++ {
		n = 10*n + int64(text[digits]-'0')
	}
	return n, digits
}
