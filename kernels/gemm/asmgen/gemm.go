package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// stripStride must equal the constant of that name in kernels/gemm.
const stripStride = 256 + 16

// strip emits the matrix-product micro-kernel. A tile of C stays in registers
// while each step of k adds an outer product to it.
func strip(s isa) {
	const unroll = 4
	function("strip"+s.name, "func(k, panels int, a, b, c []float32, ldc int, add bool, next []float32, ldn int)")
	k, panels, a, b, c, ldc := integer("k"), integer("panels"), base("a"), base("b"), base("c"), stride("ldc")
	next, ldn := base("next"), stride("ldn")
	add := build.Load(build.Param("add"), build.GP8())
	tile, bRow, aCell := s.regs[:2*s.mr], s.regs[2*s.mr:][:2], s.regs[2*s.mr+2:][:2]
	rowSize := 2 * s.size()

	eachRow := func(f func(row reg.Register, left, right reg.VecPhysical)) {
		row := clone(c)
		for i := range s.mr {
			if i > 0 {
				build.ADDQ(ldc, row)
			}
			f(row, tile[2*i], tile[2*i+1])
		}
	}
	steps := func(column reg.Register, n int) {
		for p := range n {
			for line := 0; line < rowSize; line += lineSize {
				build.PREFETCHT0(at(b, (p+8)*rowSize+line))
			}
			build.VMOVUPS(at(b, p*rowSize), bRow[0])
			build.VMOVUPS(at(b, p*rowSize+s.size()), bRow[1])
			for i := range s.mr {
				build.VBROADCASTSS(at(column, (i*stripStride+p)*floatSize), aCell[i%2])
				build.VFMADD231PS(bRow[0], aCell[i%2], tile[2*i])
				build.VFMADD231PS(bRow[1], aCell[i%2], tile[2*i+1])
			}
		}
		advance(column, n*floatSize)
		advance(b, n*rowSize)
	}

	countdown("panel", panels, 1, func() {
		build.Comment("Fetch the tile of C while its sums are formed.")
		eachRow(func(row reg.Register, _, _ reg.VecPhysical) {
			for line := 0; line <= rowSize; line += lineSize {
				build.PREFETCHT0(at(row, min(line, rowSize-1)))
			}
		})
		s.zero(tile)
		column, left, ahead := clone(a), clone(k), clone(next)
		build.ADDQ(ldn, next)
		countdown("unrolled", left, unroll, func() {
			build.PREFETCHT1(at(ahead, 0))
			advance(ahead, unroll*floatSize)
			steps(column, unroll)
		})
		countdown("single", left, 1, func() { steps(column, 1) })

		build.TESTB(add, add)
		build.JZ(operand.LabelRef("store"))
		eachRow(func(row reg.Register, left, right reg.VecPhysical) {
			build.VADDPS(at(row, 0), left, left)
			build.VADDPS(at(row, s.size()), right, right)
		})
		build.Label("store")
		eachRow(func(row reg.Register, left, right reg.VecPhysical) {
			build.VMOVUPS(left, at(row, 0))
			build.VMOVUPS(right, at(row, s.size()))
		})
		advance(c, rowSize)
	})
	leave()
}

// dots emits the matrix-vector micro-kernel. It takes a row from each quarter of
// the matrix at once, since memory serves four long streams faster than it does
// four neighbouring rows. The rows left over go singly, summed in the same order.
func dots(s isa) {
	function("dots"+s.name, "func(y, a []float32, lda int, x []float32)")
	y, rows, a, lda, x, k := base("y"), length("y"), base("a"), stride("lda"), base("x"), length("x")
	even, odd, xs := s.regs[0:4], s.regs[4:8], s.regs[8:10]

	build.Comment("The sizes of a quarter of a and of y.")
	aQuarter, yQuarter := clone(rows), clone(rows)
	build.SHRQ(operand.U8(2), aQuarter)
	build.IMULQ(lda, aQuarter)
	build.ANDQ(operand.I8(-4), yQuarter)
	cell, result := fourRows(aQuarter), fourRows(yQuarter)

	group := func(n int) {
		s.zero(even[:n])
		s.zero(odd[:n])
		ap, xp, left := clone(a), clone(x), clone(k)
		countdown(fmt.Sprint("pairs", n), left, 2*s.lanes, func() {
			build.VMOVUPS(at(xp, 0), xs[0])
			build.VMOVUPS(at(xp, s.size()), xs[1])
			for i := range n {
				for line := 0; line < 2*s.size(); line += lineSize {
					build.PREFETCHT0(cell(ap, i, 8*lineSize+line))
				}
				build.VFMADD231PS(cell(ap, i, 0), xs[0], even[i])
				build.VFMADD231PS(cell(ap, i, s.size()), xs[1], odd[i])
			}
			advance(ap, 2*s.size())
			advance(xp, 2*s.size())
		})
		countdown(fmt.Sprint("last", n), left, s.lanes, func() {
			build.VMOVUPS(at(xp, 0), xs[0])
			for i := range n {
				build.VFMADD231PS(cell(ap, i, 0), xs[0], even[i])
			}
		})

		build.Comment("Leave the sum of row i in lane i.")
		for i := range n {
			build.VADDPS(odd[i], even[i], even[i])
			if s.lanes == 16 {
				build.VEXTRACTF64X4(operand.U8(1), even[i], odd[i].AsY())
				build.VADDPS(odd[i].AsY(), even[i].AsY(), even[i].AsY())
			}
		}
		sums, other := xs[0], xs[1]
		build.VHADDPS(even[1%n].AsY(), even[0].AsY(), sums.AsY())
		build.VHADDPS(even[3%n].AsY(), even[2%n].AsY(), other.AsY())
		build.VHADDPS(other.AsY(), sums.AsY(), sums.AsY())
		build.VEXTRACTF128(operand.U8(1), sums.AsY(), other.AsX())
		build.VADDPS(other.AsX(), sums.AsX(), sums.AsX())
		for i := range n {
			build.VEXTRACTPS(operand.U8(i), sums.AsX(), result(y, i, 0))
		}
		build.ADDQ(lda, a)
		advance(y, floatSize)
	}
	countdown("rows4", rows, 4, func() { group(4) })
	build.LEAQ(cell(a, 3, 0), a)
	build.LEAQ(result(y, 3, 0), y)
	countdown("rows1", rows, 1, func() { group(1) })
	leave()
}

// spread emits the routine that packs eight rows of b into panels.
func spread(s isa) {
	function("spread"+s.name, "func(dst []float32, ldd int, src []float32, lds, panels int)")
	dst, ldd, src, lds, panels := base("dst"), stride("ldd"), base("src"), stride("lds"), integer("panels")
	rowSize, v := 2*s.size(), s.regs[:2]
	countdown("panel", panels, 1, func() {
		row := clone(src)
		for p := range 8 {
			for line := 0; line < rowSize; line += lineSize {
				build.PREFETCHT0(at(row, line).Idx(lds, 8))
			}
			for i := range v {
				build.VMOVUPS(at(row, i*s.size()), v[i])
				build.VMOVUPS(v[i], at(dst, p*rowSize+i*s.size()))
			}
			build.ADDQ(lds, row)
		}
		advance(src, rowSize)
		build.ADDQ(ldd, dst)
	})
	leave()
}

// transpose emits the routine that packs bᵀ, in 8 x 8 blocks. Loading each
// register as two halves from rows four apart saves a round of shuffles.
func transpose() {
	function("transposeAVX2", "func(dst []float32, ldd int, src []float32, lds, k int)")
	dst, ldd, top, lds, k := base("dst"), stride("ldd"), base("src"), stride("lds"), integer("k")
	from, to := fourRows(lds), fourRows(ldd)
	bottom, ahead := build.GP64(), build.GP64()
	build.LEAQ(at(top, 0).Idx(lds, 4), bottom)
	r, t := avx2.regs[0:4], avx2.regs[4:8]
	countdown("block", k, 8, func() {
		build.Comment("Fetch the next eight rows.")
		build.MOVQ(bottom, ahead)
		for range 2 {
			build.LEAQ(at(ahead, 0).Idx(lds, 4), ahead)
			for i := range 4 {
				build.PREFETCHT0(from(ahead, i, 0))
			}
		}
		for _, half := range []int{0, 4 * floatSize} {
			for i := range r {
				build.VMOVUPS(from(top, i, half), r[i].AsX())
				build.VINSERTF128(operand.U8(1), from(bottom, i, half), r[i], r[i])
			}
			build.VUNPCKLPS(r[1], r[0], t[0])
			build.VUNPCKHPS(r[1], r[0], t[1])
			build.VUNPCKLPS(r[3], r[2], t[2])
			build.VUNPCKHPS(r[3], r[2], t[3])
			build.VUNPCKLPD(t[2], t[0], r[0])
			build.VUNPCKHPD(t[2], t[0], r[1])
			build.VUNPCKLPD(t[3], t[1], r[2])
			build.VUNPCKHPD(t[3], t[1], r[3])
			for i := range r {
				build.VMOVUPS(r[i], to(dst, i, 0))
			}
			build.LEAQ(at(dst, 0).Idx(ldd, 4), dst)
		}
		advance(top, avx2.size())
		advance(bottom, avx2.size())
	})
	leave()
}

// spin emits multiply-adds that wait for nothing: twelve chains cover a
// latency of up to six cycles on two ports.
func spin(s isa) {
	const chains = 12
	function("spin"+s.name, "func(rounds int, x float32) float32")
	rounds := integer("rounds")
	sums, x := s.regs[:chains], s.regs[chains]
	build.Load(build.Param("x"), x.AsX())
	build.VBROADCASTSS(x.AsX(), x)
	s.zero(sums)
	countdown("round", rounds, 1, func() {
		for _, sum := range sums {
			build.VFMADD231PS(x, x, sum)
		}
	})
	for _, sum := range sums[1:] {
		build.VADDPS(sum, sums[0], sums[0])
	}
	build.Store(sums[0].AsX(), build.ReturnIndex(0))
	leave()
}
