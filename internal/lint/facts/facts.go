// Package facts says what the functions of one package do, as plain data.
//
// The facts come from go/ssa, and keep what the checks ask about: which values
// flow into which calls, loads, stores and branches, and inside which loops.
// They refer to no syntax or types and need no other package's facts, so a
// driver can cache them by content, and go vet can pass them on.
package facts

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/perfvet/perfvet/internal/lint/effect"
)

// A Package holds the facts about a package's production files, or about its test files.
type Package struct {
	Path, Name string
	Standard   bool
	Imports    []string
	Funcs      []*Func // declared functions, their literals, and initialisers
	Vars       []Field // package-level variables that start as zero
	Types      []*Type

	API      []ID     // the types that exported declarations mention
	Assigned []ID     // sorted fields and variables that change after they are initialised
	Linked   []ID     // what directives let the linker, C, a build tool or an embedded file use or set
	Mentions []string // sorted identifiers in code that has no facts: other builds, assembly, cgo

	built *ssa.Package
}

// SSA returns what the facts about test files were made from: the package with
// only their bodies, and only those free of type errors. It is not stored, and is
// nil for production.
func (p *Package) SSA() *ssa.Package { return p.built }

// Mentioned reports whether code of p that has no facts holds the name.
func (p *Package) Mentioned(name string) bool {
	_, found := slices.BinarySearch(p.Mentions, name)
	return found
}

// Assigns reports whether p changes the field or variable id after initialising it.
func (p *Package) Assigns(id ID) bool {
	_, found := slices.BinarySearch(p.Assigned, id)
	return found
}

// A Func is a function, a method, a function literal, or the initialiser of a variable.
type Func struct {
	ID      ID
	Package string
	Recv    ID // the receiver's type, for a method
	File    string
	Pos     Pos

	Test      bool // declared in a test file
	Generated bool // declared in a generated file
	Init      bool // runs when its package is initialised

	Deprecated string // the note in its doc comment that says so, if any
	Reference  bool   // it is test code whose doc comment says that it is there for comparison

	ByValue         bool     // it is a method of a struct, not of a pointer
	Params, Results []string // their types as written, without the receiver
	TypeArgs        []ID     // the named types that it hands to generic code, which may call their methods
	Reflected       []ID     // the named types inside the values of other types that it gives as any

	Effect *effect.Func // what it does with its inputs; nil for a literal, or without a body

	Code   []Instr
	Blocks []Block // none if its body is not at hand
	Loops  []Loop
}

// Arity returns the number of f's arguments, a receiver included.
func (f *Func) Arity() int {
	if f.Recv != "" {
		return len(f.Params) + 1
	}
	return len(f.Params)
}

// Alike reports whether f and g take and return the same types, receivers apart.
func (f *Func) Alike(g *Func) bool {
	return slices.Equal(f.Params, g.Params) && slices.Equal(f.Results, g.Results)
}

// RunsOnce reports whether f is main or initialises a package.
func (f *Func) RunsOnce() bool { return f.Init || f.ID.Short() == "main" }

// A Type is a package-level named type.
type Type struct {
	ID      ID
	Fields  []Field
	Methods []Method // of a pointer to it, promoted ones included
	Parts   []ID     // the types that its exported fields and methods, or its elements, mention
}

// A Field is a field of a struct type, or a package-level variable.
type Field struct {
	ID     ID
	Kind   Kind
	Struct ID   // the struct type that it holds by value, if any
	Tagged bool // so reflection probably sets it
}

// A Method is an entry of a method set.
type Method struct {
	Func ID
	Path []Field // the embedded fields through which it is promoted
}

// A Pos is a line and a column, packed.
type Pos uint32

const columnBits = 10

// PosOf packs p. Columns past the range of a Pos share its last value.
func PosOf(p token.Position) Pos {
	return Pos(p.Line<<columnBits | min(p.Column, 1<<columnBits-1))
}

// Line returns the line of p, or 0 if it has none.
func (p Pos) Line() int { return int(p >> columnBits) }

// Position returns the place in f's file that p stands for, or f's own if p is none.
func (f *Func) Position(p Pos) token.Position {
	if p == 0 {
		p = f.Pos
	}
	return token.Position{Filename: f.File, Line: p.Line(), Column: int(p & (1<<columnBits - 1))}
}
