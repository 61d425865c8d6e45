package shop

import (
	"bufio"
	"crypto/sha256"
	"io"
	"slices"
	"strconv"
	"strings"
)

type Index struct{ words map[string]int }

func NewIndex(n int) *Index {
	x := &Index{map[string]int{}}
	for i := range n {
		x.words[strconv.Itoa(i)] = i
	}
	return x
}

func (x *Index) Find(word string) int { return x.words[word] }

func (x *Index) Drop(word string) { delete(x.words, word) }

// Serve builds one index for all its queries.
func Serve(queries []string) (sum int) {
	x := NewIndex(500)
	for _, q := range queries {
		sum += x.Find(q)
	}
	return sum
}

type Draft struct{ lines []string }

func NewDraft(n int) *Draft {
	d := new(Draft)
	for i := range n {
		d.lines = append(d.lines, strconv.Itoa(i))
	}
	return d
}

func (d *Draft) Len() int { return len(d.lines) }

// Quote builds a draft for each use.
func Quote(n int) int { return NewDraft(n).Len() }

func Rank(xs []int) { slices.Sort(xs) }

func Search(xs []int, x int) int {
	i, _ := slices.BinarySearch(xs, x)
	return i
}

func Shout(s string) string { return strings.ToUpper(s) }

type Stack[T any] struct{ items []T }

func (s *Stack[T]) Push(v T) { s.items = append(s.items, v) }

func (s *Stack[T]) Pop() T {
	v := s.items[len(s.items)-1]
	s.items = s.items[:len(s.items)-1]
	return v
}

type Sealer struct {
	dst  io.Writer
	held []byte
}

func NewSealer(dst io.Writer) *Sealer { return &Sealer{dst: dst} }

func (s *Sealer) Write(p []byte) (int, error) { s.held = append(s.held, p...); return len(p), nil }

func (s *Sealer) Add(line string) { s.held = append(s.held, line...) }

func (s *Sealer) Close() error {
	sum := sha256.Sum256(s.held)
	_, err := s.dst.Write(sum[:])
	return err
}

type Tee struct{ dst io.Writer }

func NewTee(dst io.Writer) *Tee { return &Tee{dst} }

func (t *Tee) Write(p []byte) (int, error) { return t.dst.Write(p) }

func (t *Tee) Close() error { return nil }

// A Report writes a whole document in one call.
type Report struct{ w *bufio.Writer }

func NewReport(dst io.Writer) *Report { return &Report{bufio.NewWriter(dst)} }

func (r *Report) Write(lines []string) error {
	for _, line := range lines {
		if _, err := r.w.WriteString(line); err != nil {
			return err
		}
	}
	return r.w.Flush()
}

func (r *Report) Flush() error { return r.w.Flush() }

// A Counter holds nothing back.
type Counter struct {
	dst io.Writer
	n   int
}

func NewCounter(dst io.Writer) *Counter { return &Counter{dst: dst} }

func (c *Counter) Write(p []byte) (int, error) { c.n += len(p); return c.dst.Write(p) }

func (c *Counter) Flush() {
	if f, ok := c.dst.(interface{ Flush() }); ok {
		f.Flush()
	}
}

// A Spool does its work as it is written to, and holds back only the bytes.
type Spool struct{ w *bufio.Writer }

func NewSpool(dst io.Writer) *Spool { return &Spool{bufio.NewWriter(dst)} }

func (s *Spool) Write(p []byte) (int, error) { return s.w.Write(p) }

func (s *Spool) Close() error { return s.w.Flush() }
