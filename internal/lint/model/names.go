package model

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"regexp"
	"slices"
	"strconv"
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
	if !ok || decl.Recv != nil || decl.Body == nil || !m.InTest(decl.Pos()) || !IsEntryName(fn.Name(), prefix) {
		return false
	}
	params := fn.Signature().Params()
	return params.Len() == 1 && IsTesting(params.At(0).Type(), param)
}

// IsTesting reports whether t is the named type of package testing, or points to it.
func IsTesting(t types.Type, name string) bool {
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
	for c := range m.funcs[decl].Preorder((*ast.CallExpr)(nil)) {
		fn := typeutil.StaticCallee(m.info, c.Node().(*ast.CallExpr))
		measures := inPerftest(fn) && slices.Contains([]string{"Run", "Compare", "Scale"}, fn.Name())
		if measures || m.runsScenario(m.decls[fn], seen) {
			return true
		}
	}
	return false
}

func inPerftest(fn *types.Func) bool {
	return fn != nil && fn.Pkg() != nil && fn.Pkg().Path() == Perftest
}

// subName returns the name that package testing gives the next sub-benchmark
// of b: it rewrites what cannot be printed, and numbers namesakes.
func (b *Benchmark) subName(given string) string {
	base := b.Name + "/"
	for _, r := range given {
		switch {
		case unicode.IsSpace(r):
			base += "_"
		case !strconv.IsPrint(r):
			base += strings.Trim(strconv.QuoteRune(r), "'")
		default:
			base += string(r)
		}
	}
	name := base
	if given == "" {
		name += "#00"
	}
	// Names that are not constant may well differ.
	for n := 1; !strings.Contains(given, "*") && slices.ContainsFunc(b.Subs, func(s *Benchmark) bool { return s.Name == name }); n++ {
		name = fmt.Sprintf("%s#%02d", base, n)
	}
	return name
}

// text returns the string e, with * for each part that is not constant.
func (m *Model) text(e ast.Expr, f *Frame, hops int) string {
	if v := m.Constant(e, f); v != nil && v.Kind() == constant.String {
		return constant.StringVal(v)
	}
	if hops == 0 {
		return "*"
	}
	e, f = m.Resolve(e, f)
	switch e := e.(type) {
	case *ast.BinaryExpr:
		return m.text(e.X, f, hops-1) + m.text(e.Y, f, hops-1)
	case *ast.CallExpr:
		if fn := typeutil.StaticCallee(m.info, e); fn != nil && fn.FullName() == "fmt.Sprintf" {
			return formatVerb.ReplaceAllString(m.text(e.Args[0], f, hops-1), "*")
		}
	}
	return "*"
}

var formatVerb = regexp.MustCompile(`%[^a-zA-Z%]*[a-zA-Z]`)
