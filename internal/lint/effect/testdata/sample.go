package sample

import (
	"bufio"
	"errors"
	"io"
	"math/bits"
	"slices"
	"strconv"
)

func sortsAfterGuards(xs []int, check func() error) error {
	if len(xs) < 2 {
		return nil
	}
	if len(xs) > 1<<20 {
		return errors.New("too long")
	}
	if err := check(); err != nil {
		return err
	}
	slices.Sort(xs)
	return nil
}

func sortsIfAsked(xs []int, asked bool) {
	if asked {
		slices.Sort(xs)
	}
}

func sortsArray(xs [8]int) { slices.Sort(xs[:]) }

func sortsScratch(scratch, xs []int) {
	copy(scratch, xs)
	slices.Sort(scratch)
}

func arrange(xs []int) {
	for i := range xs {
		sink(xs, i)
	}
}

func sink(xs []int, j int) {
	for ; j > 0 && xs[j] < xs[j-1]; j-- {
		xs[j], xs[j-1] = xs[j-1], xs[j]
	}
}

func shuffle(xs []int) {
	for i := range xs {
		for j := range i {
			xs[i], xs[j] = xs[j], xs[i]
		}
	}
}

func countLines(r io.Reader) (n int) {
	for s := bufio.NewScanner(r); s.Scan(); {
		n++
	}
	return n
}

func header(f interface{ Read(off, size int) []byte }) []byte { return f.Read(0, 8) }

func row(t interface{ ReadAt(i int) []byte }) []byte { return t.ReadAt(0) }

func keep(r io.Reader) *bufio.Scanner { return bufio.NewScanner(r) }

func zero(xs []int) {
	for i := range len(xs) {
		xs[i] = 0
	}
}

type queue struct {
	items []int
	n     int
}

func lazily(q *queue) {
	if q.items != nil {
		return
	}
	q.items = make([]int, 8)
}

func bumpCopy(q queue) int { q.n++; return q.n }

func bumpThroughCopy(q queue) { q.items[0]++ }

func push(q *queue, x int) { q.items = append(q.items, x) }

func refill(q *queue, x int) { q.items = append(q.items[:0], x) }

func pop(q *queue) {
	if len(q.items) == 0 {
		return
	}
	q.items = q.items[1:]
}

func appendID(dst []byte, id int64) []byte { return strconv.AppendInt(dst, id, 10) }

func sum(xs []int) (total int) {
	for _, x := range xs {
		total += x
	}
	return total
}

func contains(xs []int, x int) bool {
	for i := 0; i < len(xs); i++ {
		if xs[i] == x {
			return true
		}
	}
	return false
}

func pairs(xs []int) (total int) {
	for range xs {
		total += sum(xs)
	}
	return total
}

func fib(n int) int {
	if n < 2 {
		return n
	}
	return fib(n-1) + fib(n-2)
}

func halve(n int) (bits int) {
	for ; n > 0; n /= 2 {
		bits++
	}
	return bits
}

func capped(n int) int {
	if n > 80 {
		return 0
	}
	return fib(n)
}

func mix(x uint64) uint64 { x ^= x >> 29; x *= 0xbf58476d1ce4e5b9; x ^= x >> 32; return x * 31 }

func mixTwice(x uint64) uint64 { return mix(mix(x)) }

func mixOften(x uint64) uint64 { return mix(mix(mix(mix(mix(x))))) }

//go:noinline
func mixPinned(x uint64) uint64 { return x * 31 }

func mixSmall(x uint64) uint64 {
	if x < 256 {
		return x * 31
	}
	return mixPinned(x)
}

type lists struct{ a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t []int }

// A slice literal weighs more than one of a struct, which puts this just over the budget.
func mixLists(to *lists) {
	to.a, to.b, to.c, to.d, to.e, to.f, to.g = []int{}, []int{}, []int{}, []int{}, []int{}, []int{}, []int{}
	to.h, to.i, to.j, to.k, to.l, to.m, to.n = []int{}, []int{}, []int{}, []int{}, []int{}, []int{}, []int{}
	to.o, to.p, to.q, to.r, to.s, to.t = []int{}, []int{}, []int{}, []int{}, []int{}, []int{}
}

func mixBits(x uint64) uint64 { return bits.Reverse64(x) ^ bits.Reverse64(x>>1) }
