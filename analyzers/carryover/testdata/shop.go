package shop

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"
	"strconv"
	"strings"
)

func Lines(r io.Reader) (n int) {
	for s := bufio.NewScanner(r); s.Scan(); {
		n++
	}
	return n
}

func Header(r io.ReadSeeker) ([]byte, error) {
	if _, err := r.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

func Fields(buf *bytes.Buffer) (n int) {
	for {
		if _, err := buf.ReadString(','); err != nil {
			return n
		}
		n++
	}
}

type Request struct{ Body io.Reader }

func Handle(r *Request) int {
	body, _ := io.ReadAll(r.Body)
	return len(body)
}

type Lexer struct {
	text string
	pos  int
}

func NewLexer(text string) *Lexer { return &Lexer{text: text} }

func (l *Lexer) Rewind() { l.pos = 0 }

func (l *Lexer) Next() (byte, bool) {
	if l.pos == len(l.text) {
		return 0, false
	}
	l.pos++
	return l.text[l.pos-1], true
}

func (l *Lexer) Count() (n int) {
	for ; l.pos < len(l.text); l.pos++ {
		if l.text[l.pos] == ' ' {
			n++
		}
	}
	return n
}

type Queue[T any] struct{ items []T }

func (q *Queue[T]) Push(v T) { q.items = append(q.items, v) }

func (q *Queue[T]) Limit(n int) { q.truncate(min(n, len(q.items))) }

func (q *Queue[T]) truncate(n int) { q.items = q.items[:n] }

func (q *Queue[T]) Pop() (v T, ok bool) {
	if len(q.items) == 0 {
		return v, false
	}
	v, q.items = q.items[0], q.items[1:]
	return v, true
}

type Stock struct{ counts map[int]int }

func NewStock(n int) *Stock {
	s := &Stock{map[int]int{}}
	for i := range n {
		s.counts[i] = i
	}
	return s
}

func (s *Stock) Register(id int) error {
	if _, ok := s.counts[id]; ok {
		return errors.New("taken")
	}
	s.counts[id] = 0
	return nil
}

func Rank[T cmp.Ordered](xs []T) { slices.Sort(xs) }

func Median(xs []float64) float64 {
	sort.Float64s(xs)
	return xs[len(xs)/2]
}

func Ranked(xs []int) []int {
	xs = slices.Clone(xs)
	slices.Sort(xs)
	return xs
}

func Insertion(xs []int) {
	for i := range xs {
		for j := i; j > 0 && xs[j] < xs[j-1]; j-- {
			xs[j], xs[j-1] = xs[j-1], xs[j]
		}
	}
}

func QuickSort(xs []int) {
	if len(xs) < 2 {
		return
	}
	pivot, left := xs[len(xs)/2], 0
	xs[len(xs)/2], xs[len(xs)-1] = xs[len(xs)-1], xs[len(xs)/2]
	for i := range xs {
		if xs[i] < pivot {
			xs[i], xs[left] = xs[left], xs[i]
			left++
		}
	}
	xs[left], xs[len(xs)-1] = xs[len(xs)-1], xs[left]
	QuickSort(xs[:left])
	QuickSort(xs[left+1:])
}

func Reverse(xs []int) {
	for i, j := 0, len(xs)-1; i < j; i, j = i+1, j-1 {
		xs[i], xs[j] = xs[j], xs[i]
	}
}

type ByLen []string

func (s ByLen) Len() int           { return len(s) }
func (s ByLen) Less(i, j int) bool { return len(s[i]) < len(s[j]) }
func (s ByLen) Swap(i, j int)      { s[i], s[j] = s[j], s[i] }

func Print(w io.Writer, n int) { fmt.Fprintln(w, n) }

func Render(buf *bytes.Buffer, n int) { buf.WriteString(strconv.Itoa(n)) }

func RenderAfresh(buf *bytes.Buffer, n int) { buf.Reset(); Render(buf, n) }

type Printer struct{ w io.Writer }

func NewPrinter(w io.Writer) *Printer { return &Printer{w} }

func (p *Printer) Info(msg string) { io.WriteString(p.w, msg) }

func (p *Printer) Enabled() bool { return p.w != nil }

func AppendID(dst []byte, id int) []byte { return strconv.AppendInt(dst, int64(id), 10) }

func Sum(xs []int) (sum int) {
	for _, x := range xs {
		sum += x
	}
	return sum
}

type Cart struct{ prices []int }

func (c *Cart) Add(price int) { c.prices = append(c.prices, price) }

func (c *Cart) Total() int { return Sum(c.prices) }

func (c *Cart) Clear() { c.prices = c.prices[:0] }

type Tree struct {
	left, right *Tree
	key         int
}

func (t *Tree) Insert(key int) *Tree {
	switch {
	case t == nil:
		return &Tree{key: key}
	case key < t.key:
		t.left = t.left.Insert(key)
	default:
		t.right = t.right.Insert(key)
	}
	return t
}

func Collect(prices <-chan int) (sum int) {
	for price := range prices {
		sum += price
	}
	return sum
}

func NextWord(text []byte) (word, rest []byte) {
	word, rest, _ = bytes.Cut(text, []byte(" "))
	return word, rest
}

type Cursor struct{ left int }

func (c *Cursor) Next() bool { c.left--; return c.left > 0 }

func (c *Cursor) Restart() { c.left = 100 }

// A Parser only keeps its reader until it is asked to parse.
type Parser struct{ in io.Reader }

func OpenParser(r io.Reader) *Parser { return &Parser{r} }

func (p *Parser) Parse() int { return Lines(p.in) }

// NewSummary reads at once, whatever its name suggests.
func NewSummary(r io.Reader) int { return Lines(r) }

type Tape struct{ r *bytes.Reader }

func NewTape(r *bytes.Reader) *Tape { return &Tape{r} }

func (t *Tape) Read(p []byte) (int, error) {
	if t.r.Len() == 0 {
		t.r.Seek(0, io.SeekStart)
	}
	return t.r.Read(p)
}

func Arrange(xs []int) {
	if len(xs) == 0 {
		return
	}
	switch {
	case xs == nil:
		panic("nil")
	default:
		arrange(xs)
	}
}

func arrange(xs []int) { sort.Slice(xs, func(i, j int) bool { return xs[i] < xs[j] }) }

func RankIf(xs []int, wanted bool) {
	if wanted {
		slices.Sort(xs)
	}
}

func RankInto(scratch, xs []int) {
	copy(scratch, xs)
	slices.Sort(scratch)
}

func (s *Stock) Remove(id int) { delete(s.counts, id) }

func (s *Stock) Renumber(id int) { delete(s.counts, id); s.counts[id+1] = 0 }

type Lender struct{ free []*Loan }

type Loan struct{ from *Lender }

func NewLender(n int) *Lender {
	l := new(Lender)
	for range n {
		l.free = append(l.free, &Loan{l})
	}
	return l
}

func (l *Lender) Lend() (loan *Loan) {
	if len(l.free) == 0 {
		return nil
	}
	loan, l.free = l.free[0], l.free[1:]
	return loan
}

func (l *Loan) Close() { l.from.free = append(l.from.free, l) }

func Guard(log io.Writer, f func()) {
	defer func() {
		if recover() != nil {
			log.Write([]byte("panic"))
		}
	}()
	f()
}

func canonical(query map[string][]string) (text string) {
	for _, values := range query {
		sort.Strings(values)
		text += strings.Join(values, ",")
	}
	return text
}
