// Asmgen writes the amd64 assembly of kernels/gemm and kernels/llm. It is a
// module of its own so that avo is no dependency of the project's.
// Run it with go generate in those packages.
//
// Each routine is specified by the Go function of the same name that ends in
// Portable.
package main

import (
	"flag"
	"log"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	floatSize = 4
	lineSize  = 64 // of a cache line
)

func main() {
	flag.Parse()
	build.ConstraintExpr("!purego")
	switch pkg := flag.Lookup("pkg").Value.String(); pkg {
	case "gemm":
		for _, set := range []isa{avx2, avx512} {
			strip(set)
			dots(set)
			spread(set)
			spin(set)
		}
		transpose()
	case "llm":
		activations()
	default:
		log.Fatalf("asmgen: -pkg is %q, want gemm or llm", pkg)
	}
	build.Generate()
}

// An isa is a vector instruction set.
type isa struct {
	name  string
	lanes int // float32 values in a register
	mr    int // rows of a tile, which is two registers wide
	regs  []reg.VecPhysical
	xor   func(...operand.Op)
}

var (
	avx2 = isa{"AVX2", 8, 6, registers(reg.S256, 16), build.VXORPS}
	// VXORPS on 512 bits would need AVX512DQ as well as AVX512F.
	avx512 = isa{"AVX512", 16, 12, registers(reg.S512, 32), build.VPXORD}
)

// registers returns the first n vector registers at the given width. They are
// assigned by hand because only the first 16 can be named without AVX-512.
func registers(width reg.Spec, n int) []reg.VecPhysical {
	regs := make([]reg.VecPhysical, n)
	for i := range regs {
		regs[i] = reg.Vector.Lookup(reg.Index(i), width).(reg.VecPhysical)
	}
	return regs
}

// size returns the bytes in a register.
func (s isa) size() int { return s.lanes * floatSize }

func (s isa) zero(regs []reg.VecPhysical) {
	for _, r := range regs {
		s.xor(r, r, r)
	}
}

// function starts a routine with the given Go signature.
func function(name, signature string) {
	build.TEXT(name, build.NOSPLIT, signature)
	build.Pragma("noescape")
}

func leave() {
	build.VZEROUPPER()
	build.RET()
}

func integer(param string) reg.Register { return build.Load(build.Param(param), build.GP64()) }
func base(param string) reg.Register    { return build.Load(build.Param(param).Base(), build.GP64()) }
func length(param string) reg.Register  { return build.Load(build.Param(param).Len(), build.GP64()) }

// stride loads a parameter that counts floats, as bytes.
func stride(param string) reg.Register {
	r := integer(param)
	build.SHLQ(operand.U8(2), r)
	return r
}

func clone(src reg.Register) reg.Register {
	dst := build.GP64()
	build.MOVQ(src, dst)
	return dst
}

func at(p reg.Register, offset int) operand.Mem { return operand.Mem{Base: p, Disp: offset} }

func advance(p reg.Register, bytes int) { build.ADDQ(operand.U32(bytes), p) }

// countdown emits: for ; n >= step; n -= step { body }.
func countdown(label string, n reg.Register, step int, body func()) {
	build.CMPQ(n, operand.U32(step))
	build.JL(operand.LabelRef(label + "_done"))
	build.Label(label)
	body()
	build.SUBQ(operand.U32(step), n)
	build.CMPQ(n, operand.U32(step))
	build.JGE(operand.LabelRef(label))
	build.Label(label + "_done")
}

// fourRows addresses p[i*ld+offset] for i < 4, without a register for each.
func fourRows(ld reg.Register) func(p reg.Register, i, offset int) operand.Mem {
	ld3 := build.GP64()
	build.LEAQ(operand.Mem{Base: ld, Index: ld, Scale: 2}, ld3)
	return func(p reg.Register, i, offset int) operand.Mem {
		return [...]operand.Mem{
			at(p, offset),
			at(p, offset).Idx(ld, 1),
			at(p, offset).Idx(ld, 2),
			at(p, offset).Idx(ld3, 1),
		}[i]
	}
}
