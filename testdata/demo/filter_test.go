package demo

import "testing"

func BenchmarkMatch(b *testing.B) {
	f := newFilter([]string{"prize", "winner"})
	for b.Loop() {
		f.match("you have won a prize")
	}
}

func BenchmarkFold(b *testing.B) {
	for b.Loop() {
		fold("Grüße aus Köln", false)
	}
}
