package load

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

// owesToC reports whether a type error of p may only be for want of cgo's
// output: p imports C, or the error speaks of a package that does.
func (p *Package) owesToC(err error) bool {
	if p.usesC() {
		return true
	}
	typeErr, ok := errors.AsType[types.Error](err)
	if !ok || strings.HasPrefix(typeErr.Msg, "undefined: ") {
		return false
	}
	seen := map[*Package]bool{}
	var isNamed func(*Package) bool
	isNamed = func(q *Package) bool {
		if seen[q] || q.Standard { // the standard library keeps C out of its API
			return false
		}
		seen[q] = true
		for _, imported := range q.Imports {
			if isNamed(imported) {
				return true
			}
		}
		return q.usesC() && strings.Contains(typeErr.Msg, q.Name+".")
	}
	return isNamed(p)
}

func (p *Package) usesC() bool { return len(p.listed.CgoFiles) > 0 }

// markUntyped gives the invalid type to the expressions that depend on C: those
// that the type checker left with none, and those at which it found errs. The
// checks take every expression to have a type, and pass over an invalid one.
func markUntyped(u *Unit, errs []error) {
	faulted := map[token.Pos]bool{}
	for _, err := range errs {
		if typeErr, ok := errors.AsType[types.Error](err); ok {
			faulted[typeErr.Pos] = true
		}
	}
	lacksType := func(e ast.Expr) bool {
		switch e := e.(type) {
		case *ast.KeyValueExpr:
			return false
		case *ast.BasicLit:
			return faulted[e.Pos()]
		case *ast.Ident:
			if _, defined := u.Info.Defs[e]; defined || e.Name == "_" {
				return false
			}
		}
		return faulted[e.Pos()] || u.Info.TypeOf(e) == nil
	}
	for _, file := range u.Syntax {
		for n := range ast.Preorder(file) {
			if e, ok := n.(ast.Expr); ok && lacksType(e) {
				u.Info.Types[e] = types.TypeAndValue{Type: types.Typ[types.Invalid]}
			}
		}
	}
}
