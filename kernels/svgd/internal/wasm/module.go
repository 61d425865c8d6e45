// Package wasm assembles WebAssembly modules from nested expressions.
// It covers what the SVGD update needs: 32-bit indices, counted loops and
// vectors of two float64 lanes, all over one imported memory.
package wasm

import (
	"encoding/binary"
	"slices"
)

const (
	// HeapName is the name under which [Heap] must be instantiated.
	HeapName = "heap"
	// MainName is the name of the function that a [Module] exports.
	MainName = "main"
	// PageSize is the number of bytes by which a memory grows.
	PageSize = 1 << 16

	memoryName = "memory"
	header     = "\x00asm\x01\x00\x00\x00"
)

// Section ids, and the kinds of import and export.
const (
	typeSection     = 1
	importSection   = 2
	functionSection = 3
	memorySection   = 5
	exportSection   = 7
	codeSection     = 10

	funcKind   = 0
	memoryKind = 2
)

// unbounded is the limits of a memory that starts empty and has no maximum.
var unbounded = Code{0, 0}

// A Type is the type of a parameter or local.
type Type byte

// The value types.
const (
	I32  Type = 0x7f
	F64  Type = 0x7c
	V128 Type = 0x7b
)

// A Func is a function with no results. The zero value is an empty one.
type Func struct {
	params, locals []Code
	body           Code
}

// Param adds a parameter. All parameters must be added before any local.
func (f *Func) Param(t Type) Var {
	f.params = append(f.params, Code{byte(t)})
	return Var(len(f.params) - 1)
}

// Local adds a local variable.
func (f *Func) Local(t Type) Var {
	f.locals = append(f.locals, Code{1, byte(t)})
	return Var(len(f.params) + len(f.locals) - 1)
}

// Locals adds n local variables.
func (f *Func) Locals(t Type, n int) []Var {
	vars := make([]Var, n)
	for i := range vars {
		vars[i] = f.Local(t)
	}
	return vars
}

// Do appends statements to the body.
func (f *Func) Do(statements ...Code) {
	for _, s := range statements {
		f.body = append(f.body, s...)
	}
}

// If appends the statements that then adds, to run if cond is not zero.
func (f *Func) If(cond Code, then func()) {
	f.Do(cond, Code{opIf, noResult})
	then()
	f.Do(Code{opEnd})
}

// For appends a loop, for i := from; i < to; i += step, round the statements
// that body adds. It evaluates to on each turn.
func (f *Func) For(from, to Code, step int, body func(i Code)) {
	i := f.Local(I32)
	more := slices.Concat(i.Get(), to, Code{opI32LtU})
	f.Do(i.Set(from))
	f.If(more, func() {
		f.Do(Code{opLoop, noResult})
		body(i.Get())
		f.Do(i.Set(AddInt(i.Get(), Int(step))), more, Code{opBrIf, 0, opEnd})
	})
}

// A Module is a set of functions that share the memory of [Heap].
// The zero value has none.
type Module struct{ types, indices, bodies []Code }

// Add adds a finished function, and returns a way to call it.
func (m *Module) Add(f *Func) (call func(args ...Code) Code) {
	index := unsigned(len(m.bodies))
	m.types = append(m.types, slices.Concat(Code{funcType}, vector(f.params...), vector()))
	m.indices = append(m.indices, index)
	m.bodies = append(m.bodies, sized(slices.Concat(vector(f.locals...), f.body, Code{opEnd})))
	return func(args ...Code) Code {
		return slices.Concat(slices.Concat(args...), Code{opCall}, index)
	}
}

// Encode returns the binary module, which exports the last function added as [MainName].
func (m *Module) Encode() []byte {
	return slices.Concat(Code(header),
		section(typeSection, m.types...),
		section(importSection, slices.Concat(sized(Code(HeapName)), sized(Code(memoryName)), Code{memoryKind}, unbounded)),
		section(functionSection, m.indices...),
		section(exportSection, export(MainName, funcKind, len(m.bodies)-1)),
		section(codeSection, m.bodies...))
}

// Heap returns a binary module that holds only an empty memory.
func Heap() []byte {
	return slices.Concat(Code(header),
		section(memorySection, unbounded),
		section(exportSection, export(memoryName, memoryKind, 0)))
}

func export(name string, kind byte, index int) Code {
	return slices.Concat(sized(Code(name)), Code{kind}, unsigned(index))
}

func section(id byte, items ...Code) Code { return append(Code{id}, sized(vector(items...))...) }
func vector(items ...Code) Code           { return append(unsigned(len(items)), slices.Concat(items...)...) }
func sized(c Code) Code                   { return append(unsigned(len(c)), c...) }
func unsigned(n int) Code                 { return binary.AppendUvarint(nil, uint64(n)) }
