package model

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/tools/go/types/typeutil"
)

// Perftest is the import path of the package that runs scenarios.
const Perftest = "github.com/perfvet/perfvet/perftest"

// IsEntryName reports whether go test takes a function of this name for a test
// of the kind that prefix names, such as "Benchmark".
func IsEntryName(name, prefix string) bool {
	rest, ok := strings.CutPrefix(name, prefix)
	first, _ := utf8.DecodeRuneInString(rest)
	return ok && !unicode.IsLower(first)
}

func (m *Model) isEntry(decl *ast.FuncDecl, prefix, param string) bool {
	fn, ok := m.info.Defs[decl.Name].(*types.Func)
	if !ok || !IsEntryName(fn.Name(), prefix) {
		return false
	}
	params := fn.Signature().Params()
	return params.Len() == 1 && isTesting(params.At(0).Type(), param)
}

// isTesting reports whether t is the named type of package testing, or points to it.
func isTesting(t types.Type, name string) bool {
	if ptr, ok := types.Unalias(t).(*types.Pointer); ok {
		t = ptr.Elem()
	}
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Name() == name && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == "testing"
}

// runsScenario reports whether decl, or a helper of it, starts a perftest measurement.
func (m *Model) runsScenario(decl *ast.FuncDecl, seen map[*ast.FuncDecl]bool) bool {
	if decl == nil || seen[decl] || !m.InTest(decl.Pos()) {
		return false
	}
	seen[decl] = true
	for n := range ast.Preorder(decl.Body) {
		call, ok := n.(*ast.CallExpr)
		if !ok {
			continue
		}
		fn := typeutil.StaticCallee(m.info, call)
		if fn == nil || fn.Pkg() == nil {
			continue
		}
		measures := fn.Pkg().Path() == Perftest && slices.Contains([]string{"Run", "Compare", "Scale"}, fn.Name())
		if measures || m.runsScenario(m.Decl(fn), seen) {
			return true
		}
	}
	return false
}
