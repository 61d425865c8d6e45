// Package runner runs one body as a test or as a benchmark.
package runner

import "testing"

type Runner struct{ testing.TB }

func Wrap(tb testing.TB) Runner { return Runner{tb} }

func (r Runner) N() int { return count(r.TB) }

func Repeat(tb testing.TB, body func()) {
	for range count(tb) {
		body()
	}
}

func count(tb testing.TB) int {
	if b, ok := tb.(*testing.B); ok {
		return b.N
	}
	return 1
}

func Once(tb testing.TB, body func()) {
	tb.Helper()
	body()
}
