package instrument

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
)

// Unordered returns a place at which the named test, or what it uses of its own
// package, may start subtests in another order on each run. It returns "" if
// there is none, or if the test spells suffix itself, as in "issue#12".
func (s *Self) Unordered(test, suffix string) (string, error) {
	for _, p := range []*pkg{s.test.linked[s.test.Package], s.test.linked[s.test.Package+"_test"]} {
		if p == nil {
			continue
		}
		fset := token.NewFileSet()
		var files []*ast.File
		for _, path := range p.sources() {
			text, err := s.test.tool.ReadFile(path)
			if err != nil {
				return "", err
			}
			f, err := parser.ParseFile(fset, path, text, parser.SkipObjectResolution)
			if err != nil {
				return "", err
			}
			files = append(files, f)
		}
		if pos := unordered(fset, files, test, suffix); pos.IsValid() {
			return fmt.Sprintf("%s:%d", filepath.Base(fset.Position(pos).Filename), fset.Position(pos).Line), nil
		}
	}
	return "", nil
}

func unordered(fset *token.FileSet, files []*ast.File, test, suffix string) (found token.Pos) {
	// With no importer, what comes from other packages has no type, and errors abound.
	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
	_, _ = (&types.Config{Error: func(error) {}}).Check("", fset, files, info)

	declared := map[string][]ast.Node{} // in test files
	for _, f := range files {
		if !strings.HasSuffix(fset.Position(f.Pos()).Filename, "_test.go") {
			continue
		}
		ast.Inspect(f, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.FuncDecl:
				declared[n.Name.Name] = append(declared[n.Name.Name], n)
				return false
			case *ast.ValueSpec:
				for _, id := range n.Names {
					declared[id.Name] = append(declared[id.Name], n)
				}
				return false
			}
			return true
		})
	}
	for queue := declared[test]; len(queue) > 0; queue = queue[1:] {
		for n := range ast.Preorder(queue[0]) {
			switch n := n.(type) {
			case *ast.Ident:
				queue = append(queue, declared[n.Name]...)
				delete(declared, n.Name)
			case *ast.BasicLit:
				if strings.Contains(n.Value, suffix) || strings.Contains(n.Value, "#%") {
					return token.NoPos
				}
			}
			if !found.IsValid() && walksAMap(info, n) {
				found = n.Pos()
			}
		}
	}
	return found
}

// walksAMap matches:
//
//	for … range aMap
//	for … range ofUnknownType { t.Run(…) }
//	maps.Keys, maps.Values, maps.All
func walksAMap(info *types.Info, n ast.Node) bool {
	switch n := n.(type) {
	case *ast.SelectorExpr:
		return lastIdent(n.X) == "maps" && slices.Contains([]string{"Keys", "Values", "All"}, n.Sel.Name)
	case *ast.RangeStmt:
		if typ := info.TypeOf(n.X); typ != nil && typ.Underlying() != types.Typ[types.Invalid] {
			_, isMap := typ.Underlying().(*types.Map)
			return isMap
		}
		for inner := range ast.Preorder(n.Body) {
			if call, ok := inner.(*ast.CallExpr); ok && lastIdent(call.Fun) == "Run" {
				return true
			}
		}
	}
	return false
}
