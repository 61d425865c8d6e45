package shop

import (
	"strconv"
	"testing"
)

func BenchmarkFixHeavy(b *testing.B) {
	x := NewIndex(1_000_000) // want `this setup is heavy`
	for range b.N {
		x.Find("7")
	}
}

func BenchmarkFixHeavyTable(b *testing.B) {
	for _, size := range []int{10, 1_000_000} {
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			x := NewIndex(size) // want `this setup is heavy`
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					x.Find("7")
				}
			})
		})
	}
}

func BenchmarkFixResetEarly(b *testing.B) {
	b.ResetTimer()
	x := NewIndex(1_000_000) // want `this setup is heavy`
	for range b.N {
		x.Find("7")
	}
}

func BenchmarkFixInputs(b *testing.B) {
	words := make([]string, b.N)
	for i := range words { // want `this loop prepares b.N inputs with the timer on`
		words[i] = strconv.Itoa(i)
	}
	for _, w := range words {
		Shout(w)
	}
}

func BenchmarkFixBorrowed(b *testing.B) {
	b.Run("find", func(sub *testing.B) {
		x := NewIndex(100)
		b.ResetTimer() // want `b.ResetTimer works the timer of the enclosing benchmark`
		for range sub.N {
			x.Find("7")
		}
	})
}

func BenchmarkNoFixPair(b *testing.B) {
	b.Run("find", func(sub *testing.B) {
		b.StopTimer() // want `b.StopTimer works the timer of the enclosing benchmark`
		x := NewIndex(100)
		b.StartTimer()
		for range sub.N {
			x.Find("7")
		}
	})
}
