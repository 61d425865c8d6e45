package clock

import (
	"bytes"
	"os"
	"runtime"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The calls here are raw: telling the scheduler about a system call wakes its
// monitor thread, which then interrupts the code being timed.

// maxThreads bounds the cost of a reading. The waits of further threads stay in the time.
const maxThreads = 32

// A sampler reads the accounts of this process. Its files stay open until exit.
type sampler struct {
	pid     int
	threads []thread // in the order in which they started
	last    usage
	buf     [96]byte
}

type thread struct {
	tid, schedstat int
	waited, ran    time.Duration
}

func (s *sampler) read() usage {
	var u usage
	var own time.Duration
	// System calls are where the kernel preempts, so a slow reading mixes the
	// accounts from before a wait with those from after it.
	for range 3 {
		u = usage{wall: now(), tid: unix.Gettid()}
		u.thread = cpuTime(unix.CLOCK_THREAD_CPUTIME_ID)
		u.process = cpuTime(unix.CLOCK_PROCESS_CPUTIME_ID)
		var ru unix.Rusage
		_ = unix.Getrusage(unix.RUSAGE_THREAD, &ru) // fails only for a bad argument
		u.sleeps = int64(ru.Nvcsw)                  //nolint:unconvert // int32 on 32-bit systems
		own += s.waits(0, func(tid int) bool { return tid == u.tid })
		if now()-u.wall < brief {
			break
		}
	}
	if u.tid != s.last.tid || u.sleeps != s.last.sleeps {
		s.findThreads()
		own += s.waits(0, func(tid int) bool { return tid == s.last.tid && tid != u.tid })
	}
	u.ownWait = own
	if monitor := s.monitor(); monitor != nil {
		s.waits(0, func(tid int) bool { return tid == monitor.tid })
		u.process -= monitor.ran
	}
	u.otherWait = s.waits(busy, func(tid int) bool { return tid != u.tid })
	s.last = u
	return u
}

// resume moves the latest reading up to now. A wait during the reading itself
// would otherwise be taken off the next stretch, which it was no part of.
func (s *sampler) resume(u usage) usage {
	for range 3 {
		if now()-u.wall >= brief {
			s.waits(0, func(int) bool { return true })
		}
		began, thread := now(), cpuTime(unix.CLOCK_THREAD_CPUTIME_ID)
		if unix.Gettid() != u.tid {
			break
		}
		u.process += thread - u.thread
		u.thread, u.wall = thread, now()
		if u.wall-began < brief {
			break
		}
		u.wall = began
	}
	return u
}

// monitor returns the scheduler's monitor, the first thread that the runtime
// starts. It runs no goroutine, and wakes by the clock whatever the program does.
func (s *sampler) monitor() *thread {
	if len(s.threads) < 2 || s.threads[0].tid != s.pid {
		return nil
	}
	return &s.threads[1]
}

// waits returns how long the chosen threads spent in the run queue since each
// was last read, leaving out those that ran for less than least.
func (s *sampler) waits(least time.Duration, chosen func(tid int) bool) (sum time.Duration) {
	for i := range s.threads {
		t := &s.threads[i]
		if !chosen(t.tid) {
			continue
		}
		n, _, errno := unix.RawSyscall6(unix.SYS_PREAD64, uintptr(t.schedstat), uintptr(unsafe.Pointer(&s.buf)), uintptr(len(s.buf)), 0, 0, 0)
		if errno != 0 {
			continue // the thread has ended
		}
		ran, rest := nanoseconds(s.buf[:n])
		waited, _ := nanoseconds(rest)
		if ran-t.ran >= least {
			sum += waited - t.waited
		}
		t.ran, t.waited = ran, waited
	}
	return sum
}

func nanoseconds(fields []byte) (d time.Duration, rest []byte) {
	field, rest, _ := bytes.Cut(fields, []byte(" "))
	ns, _ := strconv.ParseInt(string(field), 10, 64)
	return time.Duration(ns), rest
}

// findThreads opens the accounts of threads that have started since it last
// looked. Without /proc, waits after blocking stay in the time.
func (s *sampler) findThreads() {
	if n, _ := runtime.ThreadCreateProfile(nil); len(s.threads) >= min(n, maxThreads) {
		return
	}
	dir, err := os.Open("/proc/self/task")
	if err != nil {
		return
	}
	defer dir.Close()
	tasks, _ := dir.Readdirnames(0) // unsorted, since thread numbers wrap
	s.pid = os.Getpid()
next:
	for _, task := range tasks {
		tid, _ := strconv.Atoi(task)
		for _, t := range s.threads {
			if t.tid == tid {
				continue next
			}
		}
		if len(s.threads) == maxThreads {
			return
		}
		if fd, err := unix.Open("/proc/self/task/"+task+"/schedstat", unix.O_RDONLY|unix.O_CLOEXEC, 0); err == nil {
			s.threads = append(s.threads, thread{tid: tid, schedstat: fd})
			s.waits(0, func(t int) bool { return t == tid }) // its past is not this stretch's
		}
	}
}

func cpuTime(id uintptr) time.Duration {
	var ts unix.Timespec
	_, _, _ = unix.RawSyscall(unix.SYS_CLOCK_GETTIME, id, uintptr(unsafe.Pointer(&ts)), 0) // fails only for a bad argument
	return time.Duration(ts.Nano())
}
