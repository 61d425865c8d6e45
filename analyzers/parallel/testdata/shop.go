package shop

import (
	"fmt"
	"io"
	"sync"
	"sync/atomic"
)

func Price(id int) int { return id * 3 }

func Parse(s string) (int, error) { return len(s), nil }

func Print(w io.Writer, id int) { fmt.Fprint(w, id) }

func Fill(dst []byte, c byte) {
	for i := range dst {
		dst[i] = c
	}
}

type Item struct{ ID int }

func Decode(s string, into *Item) { into.ID = len(s) }

type Tally[K comparable] struct{ counts map[K]int }

func NewTally[K comparable]() *Tally[K] { return &Tally[K]{map[K]int{}} }

func (t *Tally[K]) Add(k K) { t.counts[k]++ }

func (t *Tally[K]) Get(k K) int { return t.counts[k] }

type Adder interface{ Add(string) }

type Locked struct {
	mu sync.Mutex
	n  int
}

func (l *Locked) Add(string) { l.mu.Lock(); l.n++; l.mu.Unlock() }

type Counter struct{ n atomic.Int64 }

func (c *Counter) Add(string) { c.n.Add(1) }

type Encoder struct{ scratch []byte }

func (e *Encoder) Encode(s string) ([]byte, error) {
	if s == "" {
		return nil, io.EOF
	}
	e.scratch = append(e.scratch[:0], s...)
	return e.scratch, nil
}

type Lazy struct{ table []int }

func (l *Lazy) Get(i int) int {
	if l.table != nil {
		return l.table[i]
	}
	l.table = make([]int, 8)
	return 0
}

// A leaseLock is held on a server, so its own mutex is free again when Lock returns.
type leaseLock struct {
	mu    sync.Mutex
	owner string
}

func (l *leaseLock) Lock(owner string) {
	l.mu.Lock()
	l.owner = owner
	l.mu.Unlock()
}

func (l *leaseLock) Unlock() { l.Lock("") }
