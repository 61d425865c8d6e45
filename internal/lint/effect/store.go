package effect

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/perfvet/perfvet/internal/lint/source"
)

// ReadOnly reports whether fn has source, and certainly changes nothing that
// outlives the call.
func ReadOnly(x *source.Index, fn *types.Func) bool {
	for src := range reachable(x, fn) {
		for n := range ast.Preorder(src.Decl.Body) {
			_, isCall := n.(*ast.CallExpr)
			for _, place := range Places(src.Info, n) {
				if v, indirect := root(src.Info, place); v == nil || indirect || isCall || v.Kind() == types.PackageVar {
					return false
				}
			}
			if call, ok := n.(*ast.CallExpr); ok && !src.Info.Types[call.Fun].IsType() && !src.Info.Types[call.Fun].IsBuiltin() {
				if callee := typeutil.StaticCallee(src.Info, call); x.Func(callee) == nil && !onlyReads(callee) {
					return false
				}
			}
		}
	}
	return x.Func(fn) != nil
}

func onlyReads(fn *types.Func) bool {
	if fn == nil || fn.Pkg() == nil {
		return false
	}
	switch fn.Pkg().Path() {
	case "errors", "math", "math/bits", "regexp", "unicode":
		return true
	case "bytes", "strconv", "strings":
		return fn.Signature().Recv() == nil
	}
	return slices.Contains([]string{
		"(*html/template.Template).Execute", "(*text/template.Template).Execute",
		"fmt.Errorf", "fmt.Sprintf", "slices.BinarySearch", "slices.Contains", "slices.Index",
	}, fn.FullName())
}

// Fills returns a list to which fn adds as many entries as its input i says.
func Fills(x *source.Index, fn *types.Func, i int) (Growth, bool) {
	src, v := input(x, fn, i)
	if src == nil {
		return Growth{}, false
	}
	for loop := range always(src.Decl.Body) {
		if !(&sizer{x, src, v, maxDepth}).counts(loop) {
			continue
		}
		for n := range always(&ast.BlockStmt{List: []ast.Stmt{loop.(ast.Stmt)}}) {
			switch n := n.(type) {
			case *ast.AssignStmt:
				if isAppend(src.Info, n) && variable(src.Info, n.Lhs[0]).IsField() {
					return Growth{List: variable(src.Info, n.Lhs[0]), Pos: n.Pos()}, true
				}
			case *ast.CallExpr:
				if g, ok := Grows(x, typeutil.StaticCallee(src.Info, n), 0); ok {
					return g, true
				}
			}
		}
	}
	return Growth{}, false
}

// Evicts returns the place where fn, which stores an entry, drops an older one
// to stay within a limit, or picks its slot in a table that cannot grow.
func Evicts(x *source.Index, fn *types.Func) (token.Pos, bool) {
	var drop, slot token.Pos
	limited, grows := false, false
	for src := range reachable(x, fn) {
		isLength := func(e ast.Expr) bool {
			name, _ := builtin(src.Info, e)
			call, isCall := e.(*ast.CallExpr)
			return name == "len" || isCall && typeutil.StaticCallee(src.Info, call) != nil && typeutil.StaticCallee(src.Info, call).Name() == "Len"
		}
		for n := range ast.Preorder(src.Decl.Body) {
			switch n := n.(type) {
			case *ast.ForStmt, *ast.RangeStmt, *ast.IfStmt:
				grows = true // it may probe or chain
			case *ast.BinaryExpr:
				limited = limited || (n.Op == token.GTR || n.Op == token.GEQ) && isLength(n.X) && types.ExprString(n.Y) != "0"
			case *ast.IndexExpr:
				_, isMap := src.Info.TypeOf(n.X).Underlying().(*types.Map)
				if index, ok := n.Index.(*ast.BinaryExpr); ok && (index.Op == token.REM || index.Op == token.AND) {
					slot = n.Pos()
				}
				grows = grows || isMap
			case *ast.CallExpr:
				name, _ := builtin(src.Info, n)
				if name == "delete" {
					drop = n.Pos()
				}
				grows = grows || name == "append" || name == "" && !src.Info.Types[n.Fun].IsType() && !Synchronises(src.Info, n) && x.Func(typeutil.StaticCallee(src.Info, n)) == nil
			}
		}
	}
	if limited && drop.IsValid() {
		return drop, true
	}
	return slot, slot.IsValid() && !grows
}
