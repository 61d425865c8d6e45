// Package mark lets production code say which path it took, and which shapes
// of matrix product it ran, at the cost of one branch while nobody watches.
//
// Declare a mark beside the code and hit it on the branch that matters:
//
//	var compiled = mark.New("filter.compile")
//
//	func (e *Engine) compile(rule string) *program {
//		compiled.Hit()
//		...
//	}
//
// A test then gates on it with perftest.Calls, Takes or Never.
// The package links only the standard library.
package mark

import "sync/atomic"

// A Mark names a path through production code. Marks are told apart by name
// alone, so several places may share one; prefix names with the package's.
type Mark struct{ name string }

// New returns a mark with the given name.
func New(name string) *Mark {
	if made != nil {
		note(name)
	}
	return &Mark{name}
}

// String returns the mark's name.
func (m *Mark) String() string { return m.name }

// Hit records that the path was taken. It never allocates, and is safe for
// concurrent use.
func (m *Mark) Hit() {
	if watcher.Load() != nil {
		m.report()
	}
}

// report is apart from Hit so that Hit is small enough to inline.
//
//go:noinline
func (m *Mark) report() {
	if f := watcher.Load(); f != nil {
		(*f)(m)
	}
}

var watcher atomic.Pointer[func(*Mark)]

// Watch makes every hit call f, on the goroutine that hit the mark, in place of
// any earlier watcher; nil stops watching. It is for test harnesses: perftest
// calls it in the processes that count.
func Watch(f func(*Mark)) {
	if f == nil {
		watcher.Store(nil)
		return
	}
	watcher.Store(&f)
}
