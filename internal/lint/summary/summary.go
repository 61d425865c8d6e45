// Package summary reduces a type-checked package to plain data: each function
// becomes a small tree with every name resolved. A summary refers to no syntax
// or types, so a driver can drop those and still hold a whole module, and go vet
// can store it as a fact.
package summary

import (
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"regexp"
	"slices"
	"strings"
)

// An ID names a package-level function, variable or type ("path.Name"), or a
// method or field ("path.Type.Name"). Instances share the ID of their generic.
type ID string

// A Package is the summary of a package's production files, or of its test files.
type Package struct {
	Path, Name string
	Standard   bool
	Imports    []string
	Funcs      []*Func
	Inits      []*Func // init functions, and the initialisers of variables
	Types      []*Type

	API      []ID     // the types that exported declarations mention
	Assigned []ID     // fields and variables that change after they are initialised
	Linked   []ID     // what go:linkname and cgo export directives name
	Mentions []string // sorted identifiers of the files that this build leaves out, and of assembly

	Benchmarks []ID
	Scenarios  []ID // tests and benchmarks that run a perftest scenario
}

// A Func is a function, a method, or the initialiser of a variable.
type Func struct {
	ID      ID
	Package string
	Recv    ID // the receiver's type, for a method
	Var     ID // for an initialiser of one variable, that variable
	File    string
	Pos     Pos
	Test    bool // declared in a test file

	Signature Signature
	Params    int      // they are the first locals, the receiver leading
	Locals    []string // by slot; function literals share the slots of their function
	TypeArgs  []ID     // the named types that it hands to generic code, which may call their methods
	Body      *Node    // nil if it is not written in Go
}

// A Signature spells the parameter and result types of a function, without its
// receiver. It is one string so that it can be compared.
type Signature string

func signatureOf(sig *types.Signature) Signature {
	var text strings.Builder
	for _, tuple := range []*types.Tuple{sig.Params(), sig.Results()} {
		for v := range tuple.Variables() {
			text.WriteString(types.TypeString(v.Type(), (*types.Package).Name) + "\t")
		}
		text.WriteString("\n")
	}
	return Signature(text.String())
}

// Params returns the types of the parameters.
func (s Signature) Params() []string { return s.line(0) }

// Results returns the types of the results.
func (s Signature) Results() []string { return s.line(1) }

func (s Signature) line(i int) []string {
	return strings.FieldsFunc(strings.Split(string(s)+"\n", "\n")[i], func(r rune) bool { return r == '\t' })
}

// A Type is a package-level named type.
type Type struct {
	ID      ID
	Fields  []Field
	Methods []Method // of a pointer to it, promoted ones included
	Parts   []ID     // the types that its exported fields and methods, or its elements, mention
}

// A Field is a field of a struct type.
type Field struct {
	ID     ID
	Kind   Kind
	Struct ID   // the struct type that it holds by value, if any
	Tagged bool // so reflection probably sets it
}

// A Method is an entry of a method set.
type Method struct {
	Func ID
	Path []ID // the embedded fields through which it is promoted
}

// A Pos is a line and column, packed.
type Pos uint32

const columnBits = 10

// PosOf packs p. Columns past the range of a Pos share its last value.
func PosOf(p token.Position) Pos {
	return Pos(p.Line<<columnBits | min(p.Column, 1<<columnBits-1))
}

// Position returns the place in f's file that p stands for.
func (f *Func) Position(p Pos) token.Position {
	return token.Position{Filename: f.File, Line: int(p >> columnBits), Column: int(p & (1<<columnBits - 1))}
}

// Name returns the last part of id.
func (id ID) Name() string { return string(id[strings.LastIndexByte(string(id), '.')+1:]) }

// Literal returns the ID that stands for the function literals of the function id.
func (id ID) Literal() ID { return id + ".func" }

// Declared returns id, or if that stands for a literal, the function that holds it.
func (id ID) Declared() ID { return ID(strings.TrimSuffix(string(id), ".func")) }

// Exported reports whether the last part of id is an exported name.
func (id ID) Exported() bool { return token.IsExported(id.Name()) }

// Package returns the import path in id.
func (id ID) Package() string {
	pkg, _ := id.split()
	return strings.ReplaceAll(pkg, "%2e", ".")
}

// Short returns id without its package: "Name" or "Type.Name".
func (id ID) Short() string {
	_, short := id.split()
	return short
}

func (id ID) split() (pkg, short string) {
	dir, base := path.Split(string(id))
	name, short, _ := strings.Cut(base, ".")
	return dir + name, short
}

// Qualify returns the ID of a name in a package. As in the linker's symbols,
// dots in the last element of the path are escaped.
func Qualify(pkg, name string) ID {
	dir, base := path.Split(pkg)
	return ID(dir + strings.ReplaceAll(base, ".", "%2e") + "." + name)
}

func objectID(obj types.Object) ID {
	if obj.Pkg() == nil {
		return Qualify("", obj.Name())
	}
	return Qualify(obj.Pkg().Path(), obj.Name())
}

// FuncID returns the ID of a function or method.
func FuncID(fn *types.Func) ID {
	fn = fn.Origin()
	if recv := fn.Signature().Recv(); recv != nil {
		return memberID(recv.Type(), fn.Name())
	}
	return objectID(fn)
}

// typeID returns the ID of the named type that t is or points to, or "".
func typeID(t types.Type) ID {
	if named, ok := types.Unalias(deref(t)).(*types.Named); ok {
		return objectID(named.Obj())
	}
	return ""
}

// memberID returns the ID of a field or method of t. Those of unnamed types
// belong to no package.
func memberID(t types.Type, name string) ID {
	if owner := typeID(t); owner != "" {
		return owner + "." + ID(name)
	}
	return Qualify("", name)
}

func deref(t types.Type) types.Type {
	if ptr, ok := types.Unalias(t).(*types.Pointer); ok {
		return ptr.Elem()
	}
	return t
}

// Source is a type-checked package to summarise.
type Source struct {
	Fset  *token.FileSet
	Files []*ast.File
	Types *types.Package
	Info  *types.Info

	Standard bool // it is in the standard library
	// Mentions are the identifiers of the package's other files, from [Mentions].
	Mentions []string
}

// SupportsTests reports whether p's name says that it is there for tests and benchmarks.
func (p *Package) SupportsTests() bool { return supportName.MatchString(p.Name) }

var supportName = regexp.MustCompile(`^(test|mock|fake)|bench|test(s|ing|utils?)?$`)

// Mentioned reports whether a file that this build leaves out holds the name.
func (p *Package) Mentioned(name string) bool {
	_, found := slices.BinarySearch(p.Mentions, name)
	return found
}
