package wasm

import (
	"encoding/binary"
	"math"
	"slices"
)

// Code is a sequence of instructions: an expression, which leaves one value on
// the stack, or a statement, which leaves none.
type Code []byte

const (
	noResult = 0x40
	funcType = 0x60

	opLoop          = 0x03
	opIf            = 0x04
	opEnd           = 0x0b
	opBrIf          = 0x0d
	opCall          = 0x10
	opLocalGet      = 0x20
	opLocalSet      = 0x21
	opI32Load       = 0x28
	opI32Load8U     = 0x2d
	opF64Store      = 0x39
	opI32Const      = 0x41
	opI32LtU        = 0x49
	opI32Add        = 0x6a
	opI32Sub        = 0x6b
	opI32Mul        = 0x6c
	opF64Add        = 0xa0
	opF64ConvertI32 = 0xb7
	opVector        = 0xfd // the prefix of those below

	opV128Load        = 0x00
	opV128Load64Splat = 0x0a
	opV128Store       = 0x0b
	opV128Const       = 0x0c
	opI32x4Splat      = 0x11
	opF64x2Splat      = 0x14
	opF64x2Extract    = 0x21
	opI32x4GtS        = 0x3b
	opF64x2Ge         = 0x4c
	opV128And         = 0x4e
	opV128Load64Zero  = 0x5d
	opI64x2Shl        = 0xcb
	opF64x2Add        = 0xf0
	opF64x2Sub        = 0xf1
	opF64x2Mul        = 0xf2
	opF64x2Div        = 0xf3
)

// A Var is a parameter or local of a [Func].
type Var int

// Get is the value of v.
func (v Var) Get() Code { return append(Code{opLocalGet}, unsigned(int(v))...) }

// Set assigns x to v.
func (v Var) Set(x Code) Code { return slices.Concat(x, Code{opLocalSet}, unsigned(int(v))) }

// Int is the integer n, which must be from 0 to [math.MaxInt32].
func Int(n int) Code {
	c := append(Code{opI32Const}, unsigned(n)...)
	if last := len(c) - 1; c[last]&0x40 != 0 { // would read as a sign
		c[last] |= 0x80
		c = append(c, 0)
	}
	return c
}

// AddInt is the integer a + b.
func AddInt(a, b Code) Code { return slices.Concat(a, b, Code{opI32Add}) }

// SubInt is the integer a - b.
func SubInt(a, b Code) Code { return slices.Concat(a, b, Code{opI32Sub}) }

// MulInt is the integer a * b.
func MulInt(a, b Code) Code { return slices.Concat(a, b, Code{opI32Mul}) }

// Float is the integer n as a float64.
func Float(n Code) Code { return slices.Concat(n, Code{opF64ConvertI32}) }

// LoadInt is the integer at address base + offset.
func LoadInt(base int, offset Code) Code { return slices.Concat(offset, Code{opI32Load}, at(base)) }

// LoadByte is the byte at address base + offset, as an integer.
func LoadByte(base int, offset Code) Code { return slices.Concat(offset, Code{opI32Load8U}, at(base)) }

// Load is the vector at address base + offset.
func Load(base int, offset Code) Code { return append(simd(opV128Load, offset), at(base)...) }

// LoadSplat is the float64 at address base + offset, in both lanes.
func LoadSplat(base int, offset Code) Code {
	return append(simd(opV128Load64Splat, offset), at(base)...)
}

// LoadFirst is the float64 at address base + offset, with zero in the second lane.
func LoadFirst(base int, offset Code) Code {
	return append(simd(opV128Load64Zero, offset), at(base)...)
}

// Store writes the vector v at address base + offset.
func Store(base int, offset, v Code) Code { return append(simd(opV128Store, offset, v), at(base)...) }

// StoreFloat writes the float64 x at address base + offset.
func StoreFloat(base int, offset, x Code) Code {
	return slices.Concat(offset, x, Code{opF64Store}, at(base))
}

// Const is the vector with x in both lanes.
func Const(x float64) Code { return constant(math.Float64bits(x), math.Float64bits(x)) }

// Splat is the vector with the float64 x in both lanes.
func Splat(x Code) Code { return simd(opF64x2Splat, x) }

// First is the first lane of v.
func First(v Code) Code { return append(simd(opF64x2Extract, v), 0) }

// Total is the sum of the lanes of v.
func Total(v Var) Code {
	return slices.Concat(First(v.Get()), simd(opF64x2Extract, v.Get()), Code{1, opF64Add})
}

// Add is a + b in each lane.
func Add(a, b Code) Code { return simd(opF64x2Add, a, b) }

// Sub is a - b in each lane.
func Sub(a, b Code) Code { return simd(opF64x2Sub, a, b) }

// Mul is a * b in each lane.
func Mul(a, b Code) Code { return simd(opF64x2Mul, a, b) }

// Div is a / b in each lane.
func Div(a, b Code) Code { return simd(opF64x2Div, a, b) }

// ShiftLeft is the bits of each lane of v, shifted left by n.
func ShiftLeft(v Code, n int) Code { return simd(opI64x2Shl, v, Int(n)) }

// Where is v in the lanes that mask selects, and zero in the others.
func Where(mask, v Code) Code { return simd(opV128And, mask, v) }

// AtLeast is the mask of the lanes in which a >= b.
func AtLeast(a, b Code) Code { return simd(opF64x2Ge, a, b) }

// Within is the mask of the lanes that start in a vector's first size bytes.
func Within(size Code) Code {
	return simd(opI32x4GtS, simd(opI32x4Splat, size), constant(0, 8<<32|8))
}

func constant(first, second uint64) Code {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(simd(opV128Const), first), second)
}

func simd(op int, operands ...Code) Code {
	return slices.Concat(slices.Concat(operands...), Code{opVector}, unsigned(op))
}

// at encodes a memory operand's constant offset, with no promise of alignment.
func at(base int) Code { return append(Code{0}, unsigned(base)...) }
