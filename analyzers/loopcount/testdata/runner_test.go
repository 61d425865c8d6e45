package shop

import (
	"strings"
	"testing"

	"example.com/shop/runner"
)

func BenchmarkWrapped(b *testing.B) {
	r := runner.Wrap(b)
	for range r.N() {
		strings.Fields("a b")
	}
}

func BenchmarkRepeated(b *testing.B) {
	runner.Repeat(b, func() { strings.Fields("a b") })
}

func BenchmarkRunOnce(b *testing.B) { // want `the work is the same whatever b.N is`
	runner.Once(b, func() { strings.Fields("a b") })
}
