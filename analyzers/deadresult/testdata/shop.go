package shop

import (
	"errors"
	"iter"
	"math"
	"math/bits"
	"strings"
)

func Mix(x uint64) uint64 { x ^= x >> 29; return x * 0xbf58476d1ce4e5b9 }

func Weight(x uint64) int { return bits.OnesCount64(x) }

func IsDigit(c byte) bool { return '0' <= c && c <= '9' }

func Clamp[T int | float64](x, lo, hi T) T {
	if x < lo {
		return lo
	}
	if x > hi {
		return hi
	}
	return x
}

func Split(x int) (int, int) { return x >> 8, x & 0xff }

func Checked(x int) (int, error) {
	if x < 0 {
		return 0, errNegative
	}
	return x * 3, nil
}

var errNegative = errors.New("negative")

type Point struct{ X, Y float64 }

func NewPoint(x, y float64) *Point { return &Point{x, y} }

func (p Point) Add(q Point) Point { return Point{p.X + q.X, p.Y + q.Y} }

func (p Point) Norm() float64 { return math.Sqrt(p.X*p.X + p.Y*p.Y) }

type Cents int64

func (c Cents) Tax() Cents { return c * 19 / 100 }

type Taxed interface{ Tax() Cents }

type Till struct{ total Cents }

func (t *Till) Ring(c Cents) Cents { t.total += c; return t.total }

func (t *Till) Total() Cents { return t.total }

func PutTag(dst []byte, tag uint16) { dst[0], dst[1] = byte(tag), byte(tag>>8) }

func Page() []byte { return make([]byte, 256) }

//go:noinline
func Pinned(x uint64) uint64 { return x * 31 }

func Shout(s string) string { return strings.ToUpper(s) + "!" }

func Sum(xs []int) (sum int) {
	for _, x := range xs {
		sum += x
	}
	return sum
}

func Fib(n int) int {
	if n < 2 {
		return n
	}
	return Fib(n-1) + Fib(n-2)
}

var calls int

func Counted(x int) int { calls++; return x + 1 }

func Words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, w := range strings.Fields(text) {
			if !yield(w) {
				return
			}
		}
	}
}

func SortedWords(text string) iter.Seq[string] {
	words := strings.Fields(text)
	return func(yield func(string) bool) {
		for _, w := range words {
			if !yield(w) {
				return
			}
		}
	}
}

// Within tests one element before it indexes another, so that test stays.
func Within(addr, mask []uint32) bool { return addr[0]&mask[0] == 10 && addr[1]&mask[1] == 0 }

type Flags struct {
	set  []bool
	last bool
}

func (f *Flags) PutBool(v bool) { f.set = append(f.set[:0], v) }

func (f *Flags) Bool() bool { return f.last }

type Row struct{ cells []string }

func (r *Row) Load(line string) { r.cells = strings.Split(line, ",") }

func (r *Row) Cells() []string { return r.cells }

type Ring struct{ next *Ring }

func NewRing() *Ring {
	r := &Ring{}
	r.next = &Ring{r}
	return r
}
