package probe

import "runtime"

// An ID numbers a counter.
type ID = int

// The counters are not synchronised. An audited process has one thread running
// Go code, unless its benchmark asks for more, and then a few counts are lost.
var (
	files   = map[string]*ID{}
	current *Session // nil outside a call of the benchmark
)

// Register is called as each counted file is initialised.
func Register(key string, base *ID) bool {
	files[key] = base
	return true
}

// Tick is called on entry to each block.
//
//go:noinline
func Tick(block ID, statements int) {
	s := current
	if s == nil {
		return
	}
	c := &s.counters[block]
	if c.role != plain {
		s.enter(block, c.role)
	}
	if s.timing {
		s.call.Timed += statements
		if c.n++; c.n == 1 {
			s.touch(block)
		}
	} else {
		s.call.Untimed += statements
	}
	if s.fuel -= statements; s.fuel < 0 {
		s.refuel(block)
	}
}

// Returned is deferred by each function whose last result is an error, or a
// bool that follows a value, with a pointer to that result. It is not generic,
// since its callers may be written for a Go from before type parameters.
//
//go:noinline
func Returned(failure ID, last any) {
	s := current
	if s == nil || !s.timing {
		return
	}
	var err error
	switch last := last.(type) {
	case *error:
		if err = *last; err == nil {
			return
		}
	case *bool:
		if *last {
			return
		}
	default:
		return // the package has a type of its own with that name
	}
	c := &s.counters[failure]
	if c.n++; c.n == 1 {
		began := s.now()
		s.touch(failure)
		s.noteError(failure, err)
		s.discount(began)
	}
}

// A counter holds the executions of a block since they were last taken.
type counter struct {
	n    uint32
	role role
}

type role uint8

const (
	plain role = iota
	loopBody
	foreign
)

// touch notes that a counter is no longer zero.
func (s *Session) touch(block ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.touched = append(s.touched, block)
}

// take returns the counts that are not zero, and clears them.
func (s *Session) take() []Count {
	counts := make([]Count, len(s.touched))
	for i, block := range s.touched {
		counts[i] = Count{block, int(s.counters[block].n)}
		s.counters[block].n = 0
	}
	s.touched = s.touched[:0]
	return counts
}

// A returned is an error that has not been asked for its text, which would run
// counted code.
type returned struct {
	block  ID
	caller Frame
	err    error // nil for a false ok
}

// noteError keeps a failure if it is the first that its function gave to a test file.
func (s *Session) noteError(failure ID, err error) {
	caller := callerFrame(3) // above Returned and the function that failed
	const suffix = "_test.go"
	if len(caller.File) < len(suffix) || caller.File[len(caller.File)-len(suffix):] != suffix {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.errors {
		if r.block == failure {
			return
		}
	}
	s.errors = append(s.errors, returned{failure, caller, err})
}

func (r returned) text() (text string) {
	if r.err == nil {
		return ""
	}
	defer func() { _ = recover() }() // a nil pointer in an error has no text
	return r.err.Error()
}

// callerFrame returns the frame that is skip above its caller.
func callerFrame(skip int) Frame {
	_, file, line, _ := runtime.Caller(skip + 1)
	return Frame{File: file, Line: line}
}

// maxSamples is the most stacks kept of an iteration, and maxDepth the most
// frames read of each.
const (
	maxSamples = 128
	maxDepth   = 512
)

// A sampler keeps a stack for every period statements. When it is full it
// drops every other one and doubles the period.
type sampler struct {
	period int
	stacks []stack
}

type stack struct {
	block ID
	pcs   []uintptr
}

// add records the stack that is skip frames above its caller.
func (s *sampler) add(block ID, skip int) {
	var pcs [maxDepth]uintptr
	n := runtime.Callers(skip+2, pcs[:])
	s.stacks = append(s.stacks, stack{block, append([]uintptr(nil), pcs[:n]...)})
	if len(s.stacks) < maxSamples {
		return
	}
	for i := range maxSamples / 2 {
		s.stacks[i] = s.stacks[2*i+1]
	}
	s.stacks, s.period = s.stacks[:maxSamples/2], 2*s.period
}

func (s *sampler) samples() []Sample {
	samples := make([]Sample, len(s.stacks))
	for i, st := range s.stacks {
		samples[i].Block = st.block
		frames := runtime.CallersFrames(st.pcs)
		for more := true; more; {
			var f runtime.Frame
			f, more = frames.Next()
			samples[i].Frames = append(samples[i].Frames, Frame{f.Function, f.File, f.Line})
		}
	}
	return samples
}
