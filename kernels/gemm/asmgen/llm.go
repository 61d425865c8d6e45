package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// activations emits the decoder's element-wise loops, for whole registers of
// eight values.
func activations() {
	c := constants{section: build.GLOBL("constants", build.RODATA|build.NOPTR), index: map[float32]int{}}
	largest()
	exps(&c)
	gate(&c)
}

// constants is a table of float32 values in the data section.
type constants struct {
	section operand.Mem
	index   map[float32]int
}

// broadcast fills dst with v.
func (c *constants) broadcast(v float32, dst reg.VecPhysical) {
	i, ok := c.index[v]
	if !ok {
		i = len(c.index)
		c.index[v] = i
		build.DATA(i*floatSize, operand.U32(math.Float32bits(v)))
	}
	build.VBROADCASTSS(c.section.Offset(i*floatSize), dst)
}

// exponential loads registers 7 to 15 with constants, and returns an emitter of
// x = exp(x) for x <= 0 that overwrites registers 4 to 6.
//
// With x = n ln 2 + r and |r| <= ln 2 / 2, exp(x) is 2^n times a Taylor
// polynomial in r. Clamping x keeps the result, and its products with ordinary
// values, clear of the slow subnormal numbers.
func exponential(c *constants) func(x reg.VecPhysical) {
	n, sum, tmp := avx2.regs[4], avx2.regs[5], avx2.regs[6]
	log2e, ln2, terms := avx2.regs[7], avx2.regs[8], avx2.regs[9:]
	c.broadcast(math.Log2E, log2e)
	c.broadcast(math.Ln2, ln2)
	for i, term := range terms {
		c.broadcast(float32(1/math.Gamma(float64(i+1))), term)
	}
	return func(x reg.VecPhysical) {
		c.broadcast(-60, tmp)
		build.VMAXPS(x, tmp, x) // in this order, a NaN stays one
		build.VMULPS(log2e, x, n)
		build.VCVTPS2DQ(n, n)
		build.VCVTDQ2PS(n, tmp)
		build.VFNMADD231PS(ln2, tmp, x)
		build.VMOVAPS(terms[len(terms)-1], sum)
		for i := len(terms) - 2; i >= 0; i-- {
			build.VFMADD213PS(terms[i], x, sum)
		}
		build.VPSLLD(operand.U8(23), n, n)
		build.VPADDD(terms[0], n, n) // the bits of 1, so now of 2^n
		build.VMULPS(n, sum, x)
	}
}

// fold combines the lanes of v with op, and returns the result to Go.
func fold(op func(...operand.Op), v, tmp reg.VecPhysical) {
	build.VEXTRACTF128(operand.U8(1), v, tmp.AsX())
	op(tmp.AsX(), v.AsX(), v.AsX())
	build.VMOVHLPS(v.AsX(), v.AsX(), tmp.AsX())
	op(tmp.AsX(), v.AsX(), v.AsX())
	build.VMOVSHDUP(v.AsX(), tmp.AsX())
	op(tmp.AsX(), v.AsX(), v.AsX())
	build.Store(v.AsX(), build.ReturnIndex(0))
}

func largest() {
	function("largestAVX2", "func(x []float32) float32")
	x, n := base("x"), length("x")
	top := avx2.regs[0]
	build.VMOVUPS(at(x, 0), top)
	countdown("next", n, avx2.lanes, func() {
		build.VMAXPS(at(x, 0), top, top)
		advance(x, avx2.size())
	})
	fold(build.VMAXPS, top, avx2.regs[1])
	leave()
}

func exps(c *constants) {
	function("expsAVX2", "func(x []float32, top float32) float32")
	x, n := base("x"), length("x")
	v, top, sum := avx2.regs[0], avx2.regs[1], avx2.regs[2]
	build.Load(build.Param("top"), top.AsX())
	build.VBROADCASTSS(top.AsX(), top)
	build.VXORPS(sum, sum, sum)
	exp := exponential(c)
	countdown("next", n, avx2.lanes, func() {
		build.VMOVUPS(at(x, 0), v)
		build.VSUBPS(top, v, v)
		exp(v)
		build.VMOVUPS(v, at(x, 0))
		build.VADDPS(v, sum, sum)
		advance(x, avx2.size())
	})
	fold(build.VADDPS, sum, v)
	leave()
}

// gate uses e = exp(-|t|), which cannot overflow: silu(t) is t/(1+e) for
// positive t, and t e/(1+e) for negative t.
func gate(c *constants) {
	function("gateAVX2", "func(t, up []float32)")
	tp, n, up := base("t"), length("t"), base("up")
	t, e, one, v := avx2.regs[0], avx2.regs[1], avx2.regs[2], avx2.regs[3]
	c.broadcast(1, one)
	exp := exponential(c)
	countdown("next", n, avx2.lanes, func() {
		build.VMOVUPS(at(tp, 0), t)
		build.VPSLLD(operand.U8(8), one, e) // leaves the sign bit alone set
		build.VORPS(t, e, e)
		exp(e)
		build.VBLENDVPS(t, e, one, v)
		build.VADDPS(one, e, e)
		build.VDIVPS(e, v, v)
		build.VMULPS(t, v, v)
		build.VMULPS(at(up, 0), v, v)
		build.VMOVUPS(v, at(tp, 0))
		advance(tp, avx2.size())
		advance(up, avx2.size())
	})
	leave()
}
