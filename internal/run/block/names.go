package block

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

// This file holds what the splitter learns from names alone. It has no types,
// since it reads every file that a binary links.

// fragilePragmas mark a function that runs where no ordinary call may be made:
// without a goroutine, on a stack that cannot grow, or with pointers held as integers.
var fragilePragmas = []string{
	"nosplit", "norace", "systemstack", "nowritebarrier", "nowritebarrierrec", "yeswritebarrierrec",
	"cgo_unsafe_args", "uintptrkeepalive",
}

// fragileFuncs returns the functions that have such a pragma, and those of the
// file that they call, which may be safe only for as long as they are inlined.
func fragileFuncs(file *ast.File) map[*ast.FuncDecl]bool {
	var pragmas []token.Pos
	for _, group := range file.Comments {
		for _, c := range group.List {
			if rest, ok := strings.CutPrefix(c.Text, "//go:"); ok && slices.Contains(fragilePragmas, strings.Fields(rest + " .")[0]) {
				pragmas = append(pragmas, c.Pos())
			}
		}
	}
	fragile := map[*ast.FuncDecl]bool{}
	var mark func(*ast.FuncDecl)
	mark = func(fn *ast.FuncDecl) {
		if fragile[fn] {
			return
		}
		fragile[fn] = true
		for n := range ast.Preorder(fn) {
			if call, ok := n.(*ast.CallExpr); ok {
				for _, callee := range declaredAs(file, LastName(call.Fun)) {
					mark(callee)
				}
			}
		}
	}
	for _, pos := range pragmas {
		// A pragma applies to the next declaration, even across a blank line.
		if i := slices.IndexFunc(file.Decls, func(d ast.Decl) bool { return d.End() > pos }); i >= 0 {
			if fn, ok := file.Decls[i].(*ast.FuncDecl); ok {
				mark(fn)
			}
		}
	}
	return fragile
}

func declaredAs(file *ast.File, name string) (funcs []*ast.FuncDecl) {
	for _, decl := range file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Name.Name == name {
			funcs = append(funcs, fn)
		}
	}
	return funcs
}

// mapNames returns the names of the fields and variables that file shows to be maps:
//
//	m map[K]V      m := make(map[K]V)      m = map[K]V{}      v, ok := m[k]
func mapNames(file *ast.File) map[string]bool {
	names := map[string]bool{}
	for n := range ast.Preorder(file) {
		switch n := n.(type) {
		case *ast.Field:
			for _, name := range n.Names {
				names[name.Name] = names[name.Name] || makesMap(n.Type)
			}
		case *ast.ValueSpec:
			if makesMap(n.Type) || len(n.Values) > 0 && makesMap(n.Values[0]) {
				names[n.Names[0].Name] = true
			}
		case *ast.AssignStmt:
			if index, ok := n.Rhs[0].(*ast.IndexExpr); ok && len(n.Lhs) == 2 && len(n.Rhs) == 1 {
				names[LastName(index.X)] = true
			} else if makesMap(n.Rhs[0]) {
				names[LastName(n.Lhs[0])] = true
			}
		}
	}
	return names
}

func makesMap(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.MapType:
		return true
	case *ast.CompositeLit:
		return makesMap(e.Type)
	case *ast.CallExpr:
		return LastName(e.Fun) == "make" && len(e.Args) > 0 && makesMap(e.Args[0])
	}
	return false
}

// mapStores counts the assignments among stmts to an element of one of maps, and the deletions.
func mapStores(stmts []ast.Stmt, maps map[string]bool) (n int) {
	for _, stmt := range stmts {
		switch stmt := stmt.(type) {
		case *ast.AssignStmt:
			for _, lhs := range stmt.Lhs {
				if index, ok := lhs.(*ast.IndexExpr); ok && maps[LastName(index.X)] {
					n++
				}
			}
		case *ast.ExprStmt:
			if call, ok := stmt.X.(*ast.CallExpr); ok && LastName(call.Fun) == "delete" {
				n++
			}
		}
	}
	return n
}

// countNames returns the variables of decl that are computed from b.N:
//
//	n := b.N      inputs := make([]T, b.N)      for left := b.N; ...
func countNames(decl ast.Decl) map[string]bool {
	names := map[string]bool{}
	for n := range ast.Preorder(decl) {
		if assign, ok := n.(*ast.AssignStmt); ok && len(assign.Lhs) == len(assign.Rhs) {
			for i, lhs := range assign.Lhs {
				if id, ok := lhs.(*ast.Ident); ok && fromCount(assign.Rhs[i], names) {
					names[id.Name] = true
				}
			}
		}
	}
	return names
}

// fromCount reports whether e is b.N, one of names, or arithmetic or a length on them.
func fromCount(e ast.Expr, names map[string]bool) bool {
	from := func(e ast.Expr) bool { return fromCount(e, names) }
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return names[e.Name]
	case *ast.SelectorExpr:
		_, plain := e.X.(*ast.Ident)
		return plain && e.Sel.Name == "N"
	case *ast.BinaryExpr:
		return e.Op != token.REM && e.Op != token.AND && (from(e.X) || from(e.Y))
	case *ast.SliceExpr:
		return from(e.High)
	case *ast.CallExpr:
		keepsCount := []string{"make", "len", "min", "max", "int", "int32", "int64", "uint", "uint32", "uint64"}
		return slices.Contains(keepsCount, LastName(e.Fun)) && slices.ContainsFunc(e.Args, from)
	}
	return false
}
