package episode

import (
	"runtime"
	"sync/atomic"
)

// A spinLock stands in for sync.Mutex, which a test may be counting.
type spinLock struct{ held atomic.Bool }

func (l *spinLock) lock() {
	for !l.held.CompareAndSwap(false, true) {
		runtime.Gosched()
	}
}

func (l *spinLock) unlock() { l.held.Store(false) }

// A goroutine remembers one goroutine by the number in its stack trace.
type goroutine struct {
	mu  spinLock
	id  uint64
	buf [32]byte
}

func (g *goroutine) claim() { g.id = g.current() }

func (g *goroutine) isCurrent() bool { return g.current() == g.id }

func (g *goroutine) current() (id uint64) {
	g.mu.lock()
	defer g.mu.unlock()
	for _, c := range g.buf[len("goroutine "):runtime.Stack(g.buf[:], false)] {
		if c < '0' || c > '9' {
			break
		}
		id = 10*id + uint64(c-'0')
	}
	return id
}
