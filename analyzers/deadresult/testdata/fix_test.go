package shop

import "testing"

func BenchmarkFixRange(b *testing.B) {
	for range b.N {
		Mix(input) // want `nothing uses its result`
	}
}

func BenchmarkFixRangeKey(b *testing.B) {
	for i := range b.N {
		Mix(uint64(i)) // want `nothing uses its result`
	}
}

func BenchmarkFixFor(bench *testing.B) {
	bench.ReportAllocs()
	for i := 0; i < bench.N; i++ {
		Mix(uint64(i)) // want `nothing uses its result`
	}
}

// b.N is not yet the count when a b.Loop starts.
func BenchmarkNoFixSized(b *testing.B) {
	b.SetBytes(int64(b.N))
	for range b.N {
		Mix(input) // want `nothing uses its result`
	}
}

// The timer would be off for what follows a b.Loop.
func BenchmarkNoFixSequel(b *testing.B) {
	for range b.N {
		Mix(input) // want `nothing uses its result`
	}
	Shout("done")
}

func BenchmarkLocalBuffer(b *testing.B) {
	buf := make([]byte, 2)
	for i := range b.N {
		PutTag(buf, uint16(i)) // want `PutTag is inlined and nothing uses its result`
	}
}
