package effect

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/lint/source"
)

var sorts = []string{
	"slices.Sort", "slices.SortFunc", "slices.SortStableFunc",
	"sort.Float64s", "sort.Ints", "sort.Slice", "sort.SliceStable", "sort.Sort", "sort.Stable", "sort.Strings",
}

// Sorts reports whether every call of fn sorts its input i in place. The
// position is that of the sort, if it is in fn.
func Sorts(x *source.Index, fn *types.Func, i int) (token.Pos, bool) {
	return sortsWithin(x, fn, i, maxDepth)
}

func sortsWithin(x *source.Index, fn *types.Func, i, depth int) (token.Pos, bool) {
	if fn != nil && slices.Contains(sorts, fn.FullName()) {
		return token.NoPos, i == 0
	}
	src, v := input(x, fn, i)
	if src == nil || depth == 0 {
		return token.NoPos, false
	}
	// An array that is passed by value is a copy.
	if _, array := v.Type().Underlying().(*types.Array); array {
		return token.NoPos, false
	}
	if pos := sortsByHand(x, src, v, depth); pos.IsValid() {
		return pos, true
	}
	for h := range handovers(src.Info, always(src.Decl.Body), v) {
		if _, ok := sortsWithin(x, h.callee, h.input, depth-1); ok {
			// A buffer that the function fills first is scratch space.
			store := storeThrough(src, ast.Preorder(src.Decl.Body), v)
			return h.call.Pos(), !store.IsValid() || store > h.call.Pos()
		}
	}
	return token.NoPos, false
}

// sortsByHand returns a store to the slice v, if src only swaps its elements
// and compares them in a loop within a loop, or is named as a sort of v alone.
func sortsByHand(x *source.Index, src *source.Func, v *types.Var, depth int) token.Pos {
	isSlice := func(v *types.Var) bool {
		_, ok := v.Type().Underlying().(*types.Slice)
		return ok
	}
	if !isSlice(v) {
		return token.NoPos
	}
	alone := !slices.ContainsFunc(src.Inputs(), func(other *types.Var) bool { return other != v && isSlice(other) })
	if alone && strings.HasSuffix(strings.ToLower(src.Name()), "sort") {
		return reorders(x, src, v, depth)
	}
	isElement := func(e ast.Expr) bool {
		index, ok := e.(*ast.IndexExpr)
		return ok && variable(src.Info, index.X) == v
	}
	var swap token.Pos
	var loops []ast.Node
	compares := false
	for n := range ast.Preorder(src.Decl.Body) {
		switch n := n.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			loops = append(slices.DeleteFunc(loops, func(l ast.Node) bool { return l.End() < n.Pos() }), n)
		case *ast.BinaryExpr:
			compares = compares || (n.Op == token.LSS || n.Op == token.GTR) && isElement(n.X) && isElement(n.Y) && len(loops) > 1
		case *ast.AssignStmt:
			if len(n.Rhs) == 2 && isElement(n.Lhs[0]) && isElement(n.Lhs[1]) && isElement(n.Rhs[0]) && isElement(n.Rhs[1]) {
				swap = n.Pos()
			} else if slices.ContainsFunc(n.Lhs, isElement) {
				return token.NoPos
			}
		}
	}
	if !compares {
		return token.NoPos
	}
	return swap
}

// reorders returns a store to an element of v, in src or in what it calls.
func reorders(x *source.Index, src *source.Func, v *types.Var, depth int) token.Pos {
	pos := storeThrough(src, ast.Preorder(src.Decl.Body), v)
	for h := range handovers(src.Info, ast.Preorder(src.Decl.Body), v) {
		if callee, w := input(x, h.callee, h.input); !pos.IsValid() && callee != nil && depth > 0 {
			pos = reorders(x, callee, w, depth-1)
		}
	}
	return pos
}

// Extends reports whether fn returns its input i with more appended.
func Extends(x *source.Index, fn *types.Func, i int) bool {
	src := x.Func(fn)
	if src == nil {
		return fn != nil && strings.HasPrefix(fn.Name(), "Append")
	}
	if i >= len(src.Inputs()) {
		return false
	}
	v, appends := src.Inputs()[i], false
	for n := range ast.Preorder(src.Decl.Body) {
		if name, call := builtin(src.Info, n); name == "append" && variable(src.Info, call.Args[0]) == v {
			appends = true
		}
		if slice, ok := n.(*ast.SliceExpr); ok && slice.High != nil && variable(src.Info, slice.X) == v {
			return false // may start afresh
		}
	}
	for h := range handovers(src.Info, ast.Preorder(src.Decl.Body), v) {
		appends = appends || strings.HasPrefix(h.callee.Name(), "Append")
	}
	return appends
}

// A Growth is a field or variable that a function appends to and never shortens.
type Growth struct {
	List    *types.Var
	Pos     token.Pos
	Guarded bool // a return comes before the append, perhaps for duplicates
}

// Grows returns a list that fn appends to, outside any branch, through its
// input i or a package-level variable.
func Grows(x *source.Index, fn *types.Func, i int) (Growth, bool) {
	g, ok := growsWithin(x, fn, i, maxDepth)
	return g, ok && !Shortens(x, fn, g.List)
}

func growsWithin(x *source.Index, fn *types.Func, i, depth int) (Growth, bool) {
	src, v := input(x, fn, i)
	if src == nil || depth == 0 {
		return Growth{}, false
	}
	for n := range always(src.Decl.Body) {
		if assign, ok := n.(*ast.AssignStmt); ok && isAppend(src.Info, assign) {
			list := variable(src.Info, assign.Lhs[0])
			if r, indirect := root(src.Info, assign.Lhs[0]); r == v && indirect || list.Kind() == types.PackageVar {
				return Growth{list, n.Pos(), returnsBefore(src, n.Pos())}, true
			}
		}
	}
	for h := range handovers(src.Info, always(src.Decl.Body), v) {
		if g, ok := growsWithin(x, h.callee, h.input, depth-1); ok {
			g.Guarded = g.Guarded || returnsBefore(src, h.call.Pos())
			return g, true
		}
	}
	return Growth{}, false
}

// isAppend matches x = append(x, ...).
func isAppend(info *types.Info, assign *ast.AssignStmt) bool {
	name, call := builtin(info, assign.Rhs[0])
	return name == "append" && variable(info, assign.Lhs[0]) != nil && types.ExprString(call.Args[0]) == types.ExprString(assign.Lhs[0])
}

func returnsBefore(src *source.Func, pos token.Pos) bool {
	for n := range ast.Preorder(src.Decl.Body) {
		if _, ok := n.(*ast.ReturnStmt); ok && n.Pos() < pos {
			return true
		}
	}
	return false
}

// Shortens reports whether fn may assign to list other than by appending.
func Shortens(x *source.Index, fn *types.Func, list *types.Var) bool {
	for src := range reachable(x, fn) {
		for n := range ast.Preorder(src.Decl.Body) {
			switch n := n.(type) {
			case *ast.AssignStmt:
				for _, lhs := range n.Lhs {
					_, whole := lhs.(*ast.StarExpr)
					if whole && list.IsField() || variable(src.Info, lhs) == list && !isAppend(src.Info, n) {
						return true
					}
				}
			case *ast.UnaryExpr:
				if n.Op == token.AND && variable(src.Info, n.X) == list {
					return true
				}
			}
		}
	}
	return false
}

// Scans returns a place where fn goes through all of list.
func Scans(x *source.Index, fn *types.Func, list *types.Var) (token.Pos, bool) {
	for src := range reachable(x, fn) {
		if degree, pos := (&sizer{x, src, list, maxDepth}).degree(); degree > Constant {
			return pos, true
		}
	}
	return token.NoPos, false
}
