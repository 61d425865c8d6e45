package slug

import "testing"

func BenchmarkMake(b *testing.B) {
	for b.Loop() {
		Make("Performance Tests That Tell the Truth")
	}
}
