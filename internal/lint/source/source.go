// Package source finds the declarations of the code that a benchmark calls.
//
// Summaries say what a function does for any caller. Checks that ask what it
// does with one benchmark's arguments need its body, and get it here.
package source

import (
	"go/ast"
	"go/types"
	"iter"
	"reflect"

	"golang.org/x/tools/go/analysis"
)

// Analyzer computes the [*Index] of one package. A driver that holds more
// source may supply a wider index in its place.
var Analyzer = &analysis.Analyzer{
	Name:       "benchsource",
	Doc:        "index the declarations that benchmarks can be followed into",
	ResultType: reflect.TypeFor[*Index](),
	Run: func(pass *analysis.Pass) (any, error) {
		return New(Package{pass.Files, pass.TypesInfo}), nil
	},
}

// A Package is type-checked source.
type Package struct {
	Files []*ast.File
	Info  *types.Info
}

// An Index holds the functions and variables of some packages.
type Index struct {
	decls []Decl
	funcs map[*types.Func]*Func
	vars  map[*types.Var]*Var
}

// A Decl is a top-level declaration.
type Decl struct {
	ast.Decl
	Info *types.Info
}

// A Func is a function or method with a body.
type Func struct {
	*types.Func
	Decl *ast.FuncDecl
	Info *types.Info
}

// A Var is a package-level variable.
type Var struct {
	Spec  *ast.ValueSpec
	Index int // among the names of Spec
	Info  *types.Info
}

// New indexes packages that were type-checked against each other, such as an
// external test package and the package that it tests.
func New(pkgs ...Package) *Index {
	x := &Index{funcs: map[*types.Func]*Func{}, vars: map[*types.Var]*Var{}}
	for _, pkg := range pkgs {
		for _, file := range pkg.Files {
			for _, decl := range file.Decls {
				x.add(decl, pkg.Info)
			}
		}
	}
	return x
}

func (x *Index) add(decl ast.Decl, info *types.Info) {
	x.decls = append(x.decls, Decl{decl, info})
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if fn, ok := info.Defs[decl.Name].(*types.Func); ok && decl.Body != nil {
			x.funcs[fn] = &Func{fn, decl, info}
		}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			if spec, ok := spec.(*ast.ValueSpec); ok {
				for i, name := range spec.Names {
					if v, ok := info.Defs[name].(*types.Var); ok {
						x.vars[v] = &Var{spec, i, info}
					}
				}
			}
		}
	}
}

// Func returns the source of fn, or nil.
func (x *Index) Func(fn *types.Func) *Func {
	if fn == nil {
		return nil
	}
	return x.funcs[fn.Origin()]
}

// Var returns the declaration of a package-level variable, or nil.
func (x *Index) Var(v *types.Var) *Var { return x.vars[v] }

// Decls yields every top-level declaration.
func (x *Index) Decls() iter.Seq[Decl] {
	return func(yield func(Decl) bool) {
		for _, d := range x.decls {
			if !yield(d) {
				return
			}
		}
	}
}

// Inputs returns f's receiver, if it has one, and then its parameters.
func (f *Func) Inputs() []*types.Var {
	var inputs []*types.Var
	if recv := f.Signature().Recv(); recv != nil {
		inputs = append(inputs, recv)
	}
	for p := range f.Signature().Params().Variables() {
		inputs = append(inputs, p)
	}
	return inputs
}

// Operands returns the receiver of a method call, and then its arguments, to
// match [Func.Inputs].
func Operands(info *types.Info, call *ast.CallExpr) []ast.Expr {
	if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
		if s := info.Selections[sel]; s != nil && s.Kind() == types.MethodVal {
			return append([]ast.Expr{sel.X}, call.Args...)
		}
	}
	return call.Args
}

// TypeName returns the import path and name of t, or of what t points to, as in
// "math/rand.Rand". It returns "" for a type with no name.
func TypeName(t types.Type) string {
	if ptr, ok := types.Unalias(t).(*types.Pointer); ok {
		t = ptr.Elem()
	}
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return ""
	}
	return named.Obj().Pkg().Path() + "." + named.Obj().Name()
}
