package shop

import (
	"slices"
	"strconv"
	"strings"
)

func Label(n int) string { return "item " + strconv.Itoa(n) }

func Fib(n int) int {
	if n < 2 {
		return n
	}
	return Fib(n-1) + Fib(n-2)
}

func Factorial(n int) int {
	product := 1
	for ; n > 1; n-- {
		product *= n
	}
	return product
}

func Primes(limit int) (primes []int) {
	for n := 2; n < limit; n++ {
		if !slices.ContainsFunc(primes, func(p int) bool { return n%p == 0 }) {
			primes = append(primes, n)
		}
	}
	return primes
}

func Pad(n int) string { return strings.Repeat(" ", n) }

func Sum[T int | float64](xs []T) (sum T) {
	for _, x := range xs {
		sum += x
	}
	return sum
}

func Rank(xs []int) { slices.Sort(xs) }

func Pairs(xs []int) (n int) {
	for i := range xs {
		for j := range xs {
			if xs[i] < xs[j] {
				n++
			}
		}
	}
	return n
}

func Capped(n int) string {
	if n > 80 {
		return ""
	}
	return Pad(n)
}

type Shelf struct{ items []int }

func NewShelf(n int) *Shelf {
	s := new(Shelf)
	for i := range n {
		s.Put(i)
	}
	return s
}

func (s *Shelf) Put(item int) { s.items = append(s.items, item) }

func (s *Shelf) Has(item int) bool { return slices.Contains(s.items, item) }

func (s *Shelf) At(i int) int { return s.items[i] }

func (s *Shelf) Take() int {
	item := s.items[len(s.items)-1]
	s.items = s.items[:len(s.items)-1]
	return item
}

var remembered = map[int]bool{}

func Forget(keys ...int) {
	for _, key := range keys {
		delete(remembered, key)
	}
}
