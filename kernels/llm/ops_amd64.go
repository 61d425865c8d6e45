//go:build !purego

package llm

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// vectorized returns how many of n values the assembly takes: whole registers.
func vectorized(n int) int {
	if !hasAVX2 {
		return 0
	}
	return n - n%8
}

func largest(x []float32) float32 {
	n := vectorized(len(x))
	if n == 0 {
		return largestPortable(x)
	}
	return max(largestAVX2(x[:n]), largestPortable(x[n-1:]))
}

func exps(x []float32, top float32) (sum float32) {
	n := vectorized(len(x))
	if n > 0 {
		sum = expsAVX2(x[:n], top)
	}
	return sum + expsPortable(x[n:], top)
}

func gate(t, up []float32) {
	n := vectorized(len(t))
	if n > 0 {
		gateAVX2(t[:n], up[:n])
	}
	gatePortable(t[n:], up[n:])
}
