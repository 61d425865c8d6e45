package shop

import (
	"math/rand"
	"strings"
	"testing"
)

func BenchmarkCounterIsSize(b *testing.B) {
	for i := 0; i < b.N; i++ {
		Fib(i) // want `i is the size of Fib's problem`
	}
}

func BenchmarkCounterOfLoop(b *testing.B) {
	for i := 0; b.Loop(); i++ {
		Factorial(i + 1) // want `i \+ 1 is the size of Factorial's problem`
	}
}

func BenchmarkOwnCounter(b *testing.B) {
	n := 0
	for b.Loop() {
		Primes(n) // want `n is the size of Primes's problem`
		n++
	}
}

func BenchmarkWorkerCounter(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		for n := 0; pb.Next(); n++ {
			Pad(n) // want `n is the size of Pad's problem`
		}
	})
}

func BenchmarkCounterIsValue(b *testing.B) {
	for i := range b.N {
		Label(i)
		Fib(i % 20)
		Pad(int(uint8(i)))
		Capped(i)
	}
}

func BenchmarkNIsSize(b *testing.B) {
	for range b.N {
		Primes(b.N) // want `b.N is the size of Primes's problem`
	}
}

func each(b *testing.B, op func(int) int) {
	for i := range b.N {
		op(i) // want `i is the size of Factorial's problem`
	}
}

func BenchmarkFunctionValue(b *testing.B) { each(b, Factorial) }

func BenchmarkInputOfN(b *testing.B) {
	xs := make([]float64, b.N)
	b.ResetTimer()
	for range b.N {
		Sum(xs) // want `xs is the size of Sum's problem`
	}
}

func numbers(n int) []int {
	xs := make([]int, n)
	for i := range xs {
		xs[i] = rand.Int()
	}
	return xs
}

func BenchmarkInputFromHelper(b *testing.B) {
	xs := numbers(b.N)
	b.ResetTimer()
	for range b.N {
		Sum(xs) // want `xs is the size of Sum's problem`
	}
}

func BenchmarkInputAppended(b *testing.B) {
	var xs []int
	for i := range b.N {
		xs = append(xs, i)
	}
	b.ResetTimer()
	for range b.N {
		Sum(xs) // want `xs is the size of Sum's problem`
	}
}

func BenchmarkPrefix(b *testing.B) {
	xs := numbers(b.N)
	for i := range b.N {
		Sum(xs[:i]) // want `xs\[:i\] is the size of Sum's problem`
	}
}

func BenchmarkWindow(b *testing.B) {
	xs := numbers(b.N + 8)
	for i := range b.N {
		Sum(xs[i : i+8])
	}
}

func BenchmarkRepeatedText(b *testing.B) {
	text := strings.Repeat("a", b.N)
	for range b.N {
		strings.Count(text, "b") // want `text is the size of strings.Count's problem`
	}
}

func BenchmarkInnerLoop(b *testing.B) {
	for i := range b.N {
		for j := range i { // want `the size of this work is i`
			Label(j)
		}
	}
}

func BenchmarkOneSort(b *testing.B) {
	xs := rand.Perm(b.N)
	b.ResetTimer()
	Rank(xs) // want `xs is the size of Rank's problem`
}

func BenchmarkOneQuadratic(b *testing.B) {
	Pairs(numbers(b.N)) // want `numbers\(b.N\) is the size of Pairs's problem`
}

func BenchmarkOneRecursion(b *testing.B) {
	Fib(b.N) // want `b.N is the size of Fib's problem`
}

func BenchmarkOneLinear(b *testing.B) {
	xs := numbers(b.N)
	b.ResetTimer()
	Sum(xs)
}

func BenchmarkFilledShelf(b *testing.B) {
	var s Shelf
	for i := range b.N {
		s.Put(i)
	}
	b.ResetTimer()
	for i := range b.N {
		s.Has(i) // want `Shelf.Has goes through the b.N entries of s`
	}
}

func BenchmarkBuiltShelf(b *testing.B) {
	s := NewShelf(b.N)
	b.ResetTimer()
	for i := range b.N {
		s.Has(i) // want `Shelf.Has goes through the b.N entries of s`
	}
}

func BenchmarkShelfOfInputs(b *testing.B) {
	s := NewShelf(b.N)
	b.ResetTimer()
	for range b.N {
		s.At(0)
		s.Take()
	}
}

func BenchmarkFixedShelf(b *testing.B) {
	s := NewShelf(1000)
	for i := 0; b.Loop(); i++ {
		s.Has(i % 1000)
	}
}

func BenchmarkOneOfMany(b *testing.B) {
	for i := range b.N {
		Forget(i) // ok: one key, however large
	}
}
