package clock

import (
	"bytes"
	"runtime"
	"slices"
	"syscall"
	"time"
	"unsafe"
)

// The calls here are raw: telling the scheduler about a system call wakes its
// monitor thread, which then interrupts the code being timed.

const rusageThread = 1 // RUSAGE_THREAD

// maxThreads bounds the cost of a reading. The waits of further threads stay in the time.
const maxThreads = 32

// A sampler reads the accounts of this process. Its files stay open until exit.
type sampler struct {
	pid     int
	threads [maxThreads]thread // in the order in which they started
	known   int                // how many of them there are
	last    usage
	buf     [96]byte
	entries [256]uint64 // for reading a folder, aligned as the kernel writes it
}

type thread struct {
	tid         int
	schedstat   uintptr
	waited, ran time.Duration
}

func (s *sampler) read() usage {
	var u usage
	var own time.Duration
	s.findThreads() // at every reading, so that all of a new thread's waits belong to this stretch
	// System calls are where the kernel preempts, so a slow reading mixes the
	// accounts from before a wait with those from after it.
	for range 3 {
		u = usage{wall: now(), tid: syscall.Gettid()}
		u.thread = cpuTime(threadClock)
		u.process = cpuTime(processClock)
		var ru syscall.Rusage
		_ = syscall.Getrusage(rusageThread, &ru) // fails only for a bad argument
		u.sleeps = int64(ru.Nvcsw)               //nolint:unconvert // int32 on 32-bit systems
		own += s.waits(0, func(tid int) bool { return tid == u.tid })
		if now()-u.wall < brief {
			break
		}
	}
	if u.tid != s.last.tid || u.sleeps != s.last.sleeps {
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
		began, thread := now(), cpuTime(threadClock)
		if syscall.Gettid() != u.tid {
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
	if s.known < 2 || s.threads[0].tid != s.pid {
		return nil
	}
	return &s.threads[1]
}

// waits returns how long the chosen threads spent in the run queue since each
// was last read, leaving out those that ran for less than least.
func (s *sampler) waits(least time.Duration, chosen func(tid int) bool) (sum time.Duration) {
	for i := range s.known {
		t := &s.threads[i]
		if !chosen(t.tid) {
			continue
		}
		n, _, errno := syscall.RawSyscall6(syscall.SYS_PREAD64, t.schedstat, uintptr(unsafe.Pointer(&s.buf)), uintptr(len(s.buf)), 0, 0, 0)
		if errno != 0 {
			continue // the thread has ended
		}
		first, rest := number(s.buf[:n])
		second, _ := number(rest)
		ran, waited := time.Duration(first), time.Duration(second)
		if ran-t.ran >= least {
			sum += waited - t.waited
		}
		t.ran, t.waited = ran, waited
	}
	return sum
}

// number reads the first of some fields that are parted by spaces.
func number(fields []byte) (n int64, rest []byte) {
	field, rest, _ := bytes.Cut(fields, []byte(" "))
	for _, digit := range field {
		if digit < '0' || digit > '9' {
			return 0, rest
		}
		n = 10*n + int64(digit-'0')
	}
	return n, rest
}

// findThreads opens the accounts of threads that have started since it last
// looked. Without /proc, waits after blocking stay in the time.
func (s *sampler) findThreads() {
	if n, _ := runtime.ThreadCreateProfile(nil); s.known >= min(n, maxThreads) {
		return
	}
	dir, ok := open(workingDir, []byte("/proc/self/task"), "")
	if !ok {
		return
	}
	defer syscall.RawSyscall(syscall.SYS_CLOSE, dir, 0, 0) //nolint:errcheck // it was only read
	s.pid = syscall.Getpid()
	for {
		// The entries come in the order in which the threads started.
		n, _, errno := syscall.RawSyscall(syscall.SYS_GETDENTS64, dir, uintptr(unsafe.Pointer(&s.entries)), unsafe.Sizeof(s.entries))
		if errno != 0 || n == 0 {
			return
		}
		for rest := unsafe.Slice((*byte)(unsafe.Pointer(&s.entries)), n); len(rest) > 0; {
			var entry syscall.Dirent
			length := *(*uint16)(unsafe.Pointer(&rest[unsafe.Offsetof(entry.Reclen)]))
			name, _, _ := bytes.Cut(rest[unsafe.Offsetof(entry.Name):length], []byte{0})
			s.addThread(dir, name)
			rest = rest[length:]
		}
	}
}

func (s *sampler) addThread(dir uintptr, name []byte) {
	tid, _ := number(name)
	isKnown := slices.ContainsFunc(s.threads[:s.known], func(t thread) bool { return t.tid == int(tid) })
	if tid == 0 || isKnown || s.known == maxThreads {
		return
	}
	if fd, ok := open(dir, name, "/schedstat"); ok {
		s.threads[s.known] = thread{tid: int(tid), schedstat: fd}
		s.known++
	}
}

const workingDir = ^uintptr(99) // AT_FDCWD

// open is openat, for reading, without the allocation of syscall.Openat.
func open(dir uintptr, name []byte, suffix string) (fd uintptr, ok bool) {
	var path [64]byte
	copy(path[copy(path[:], name):], suffix)
	fd, _, errno := syscall.RawSyscall(syscall.SYS_OPENAT, dir, uintptr(unsafe.Pointer(&path)), syscall.O_RDONLY|syscall.O_CLOEXEC)
	return fd, errno == 0
}

// The clocks CLOCK_PROCESS_CPUTIME_ID and CLOCK_THREAD_CPUTIME_ID.
const processClock, threadClock = 2, 3

// ThreadTime returns the CPU time of the calling thread, and of the whole process.
func ThreadTime() (own, all time.Duration) { return cpuTime(threadClock), cpuTime(processClock) }

func cpuTime(id uintptr) time.Duration {
	var ts syscall.Timespec
	_, _, _ = syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, id, uintptr(unsafe.Pointer(&ts)), 0) // fails only for a bad argument
	return time.Duration(ts.Nano())
}
