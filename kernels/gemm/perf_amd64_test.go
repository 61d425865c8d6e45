//go:build !purego

package gemm

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sys/cpu"

	"github.com/perfvet/perfvet/internal/testutil/failing"
	"github.com/perfvet/perfvet/internal/testutil/slow"
	"github.com/perfvet/perfvet/perftest"
	"github.com/perfvet/perfvet/perftest/mark"
)

// tunedMark asks the processor, not the dispatcher under test, which kernel should run.
func tunedMark(t *testing.T) *mark.Mark {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		t.Skip("this processor has no tuned kernel")
	}
	if cpu.X86.HasAVX512F {
		return mark.New("gemm.avx512")
	}
	return mark.New("gemm.avx2")
}

// products calls each exported product once, on ragged sizes.
func products(s *perftest.S) {
	const m, n, k = 50, 70, 90
	var c, a, b, bt guarded
	s.Setup(func() {
		c, a, b = product{m: m, n: n, k: k}.operands(reals(1))
		bt = newGuarded(n, k, 0).fill(reals(2))
	})
	s.Steady("Mul", func() { Mul(c.Matrix, a.Matrix, b.Matrix, 1) })
	s.Steady("MulT", func() { MulT(c.Matrix, a.Matrix, bt.Matrix, 1) })
	s.Steady("MulVec", func() { MulVec(c.row(0), bt.Matrix, a.row(0), 1) })
}

func TestTunedKernelRuns(t *testing.T) {
	slow.Skip(t)
	perftest.Run(t, products,
		perftest.Calls(tunedMark(t)).Exactly(3),
		perftest.Never(stripPortable),
		perftest.Never(dotsPortable),
		perftest.Never(spreadPortable),
		perftest.Never(transposePortable))
}

func TestFallingBackIsCaught(t *testing.T) {
	slow.Skip(t)
	tuned := tunedMark(t)
	out := failing.Run(t, func(t *testing.T) {
		best = portable // in a process of its own
		perftest.Run(t, products, perftest.Takes(tuned))
	})
	assert.Contains(t, out, tuned.String())
}
