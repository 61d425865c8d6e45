package shop

import "testing"

func BenchmarkFixBorrowed(b *testing.B) {
	b.Run("n", func(sub *testing.B) {
		for i := 0; i < b.N; i++ { // want `takes its count from the enclosing benchmark`
			Label(i)
		}
	})
	b.Run("loop", func(sub *testing.B) {
		for b.Loop() { // want `takes its count from the enclosing benchmark`
			Fib(9)
		}
	})
}

// The inputs are sized by the outer count too.
func BenchmarkNoFixBorrowed(b *testing.B) {
	xs := make([]int, b.N)
	b.Run("n", func(sub *testing.B) {
		for i := 0; i < b.N; i++ { // want `takes its count from the enclosing benchmark`
			Label(xs[i])
		}
	})
}
