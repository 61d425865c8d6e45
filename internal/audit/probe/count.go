package probe

import (
	"runtime"
	"unsafe"
)

// The counters are not synchronised. An audited process has one thread running
// Go code, unless its benchmark asks for more, and then a few counts are lost.
var (
	files    = map[string]*ID{}
	counters []int // runs of each block since the last flush; nil while nothing is counted
	fuel     int   // statements until the next sample
	session  *Session
	initial  Tally // what ran before the session began
)

// Register is called as each counted file is initialised.
func Register(key string, base *ID) bool {
	files[key] = base
	return true
}

// Tick is called on entry to each block. It needs no goroutine until counting
// begins, since a package may run code before the runtime has started.
//
//go:noinline
//go:nosplit
func Tick(block ID, statements int) {
	c := counters
	if uint(block) >= uint(len(c)) {
		if session == nil {
			initial.Work += statements
		}
		return
	}
	c[block]++
	fuel -= statements
	if c[block] == 1 || fuel < 0 {
		session.attend(block)
	}
}

// Trip is Tick for the body of a loop in a test file.
//
//go:noinline
func Trip(body ID, statements int) {
	if counters != nil {
		session.trip(body)
		Tick(body, statements)
	}
}

// Exit is called after a loop in a test file.
func Exit(body ID) {
	if counters != nil && session.roles[body] == overN {
		session.exit(body)
	}
}

// Returned is deferred by each function whose last result is an error, or a
// bool that follows a value, with a pointer to that result. It is not generic,
// since its callers may be written for a Go from before type parameters.
//
//go:noinline
func Returned(failure ID, last any) {
	// If the result is neither, the package has a type of its own with that name.
	switch last := last.(type) {
	case *error:
		if *last != nil {
			fail(failure, *last, 0)
		}
	case *bool:
		if !*last {
			fail(failure, nil, 0)
		}
	}
}

// Yielded is like Returned for a result that is a pointer or a slice.
// The first word of either is zero just if it is nil.
//
//go:noinline
func Yielded(failure ID, last any) {
	type boxed struct{ typ, result *uintptr }
	if *(*boxed)(unsafe.Pointer(&last)).result == 0 {
		fail(failure, nil, 0)
	}
}

// Answered is called as httptest's recorder is given a status.
//
//go:noinline
func Answered(failure ID, status int) {
	const leastError = 400
	if status >= leastError {
		fail(failure, nil, status)
	}
}

// A returned is a failure whose error has not been asked for its text, which
// would run counted code.
type returned struct {
	Error
	err error // nil for a miss
}

// fail counts a failure, and keeps it if it is the first that its function gave
// to a test file with the timer on. An HTTP status reaches one from any depth.
func fail(failure ID, err error, status int) {
	c, s := counters, session
	if c == nil {
		return
	}
	if c[failure]++; c[failure] > 1 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.touch(failure)
	if s.call == nil || !s.timing {
		return
	}
	for _, r := range s.errors {
		if r.Block == failure {
			return
		}
	}
	began := s.host.Now()
	var pcs [64]uintptr
	depth := 1
	if status != 0 {
		depth = len(pcs)
	}
	for _, pc := range pcs[:runtime.Callers(4, pcs[:depth])] { // above fail, its caller and the function that failed
		const suffix = "_test.go"
		caller := s.frames.of(pc)
		if n := len(caller.File) - len(suffix); n >= 0 && caller.File[n:] == suffix {
			s.errors = append(s.errors, returned{Error{Block: failure, Caller: caller, Miss: err == nil && status == 0, Status: status}, err})
			break
		}
	}
	s.overhead += s.host.Now() - began
}

func (r returned) text() (text string) {
	if r.err == nil {
		return ""
	}
	defer func() { _ = recover() }() // the user's error may hold a nil pointer, and then has no text
	return r.err.Error()
}
