package bench

import (
	"context"
	"errors"
	"go/ast"
	"go/parser"
	"go/printer"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/perfvet/perfvet/internal/run/gocmd"
)

// A Package is a package and its benchmark functions.
type Package struct {
	ImportPath string
	Dir        string // "" if a pattern named no folder
	Funcs      []Func
	Err        error // why it, or one of its test files, cannot be read
	Empty      bool  // it has no Go files, as when it does not exist
}

// A Func is a top-level benchmark function.
type Func struct {
	Name string
	File string
	Line int
	Body string // without comments or spacing
	Doc  string // its comment, with the slashes
}

// List returns the packages that patterns match. It compiles nothing.
func (t *Toolchain) List(ctx context.Context, at Site, patterns []string) ([]*Package, error) {
	type listing struct {
		ImportPath, Dir                                              string
		GoFiles, CgoFiles, InvalidGoFiles, TestGoFiles, XTestGoFiles []string
		Error                                                        *struct{ Err string }
	}
	const fields = "-json=ImportPath,Dir,GoFiles,CgoFiles,InvalidGoFiles,TestGoFiles,XTestGoFiles,Error"
	all, err := gocmd.List[listing](ctx, t.At(at.Dir, at.Env...), []string{fields}, patterns)
	if err != nil {
		return nil, err
	}
	var packages []*Package
	for _, listed := range all {
		tests := slices.Concat(listed.TestGoFiles, listed.XTestGoFiles)
		p := &Package{ImportPath: listed.ImportPath, Dir: listed.Dir}
		p.Empty = len(listed.GoFiles)+len(listed.CgoFiles)+len(listed.InvalidGoFiles)+len(tests) == 0
		if listed.Error != nil {
			p.Err = errors.New(listed.Error.Err)
		}
		for _, name := range tests {
			p.addFuncs(filepath.Join(p.Dir, name))
		}
		packages = append(packages, p)
	}
	return packages, nil
}

func (p *Package) addFuncs(name string) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, name, nil, parser.ParseComments|parser.SkipObjectResolution)
	if p.Err == nil {
		p.Err = err
	}
	if file == nil {
		return
	}
	for _, decl := range file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv == nil && fn.Body != nil && isBenchmark(fn.Name.Name) {
			ast.Inspect(fn.Body, dropDoc)
			var body strings.Builder
			_ = printer.Fprint(&body, fset, fn.Body) // a body with syntax errors is reported above
			line := fset.PositionFor(fn.Pos(), false).Line
			p.Funcs = append(p.Funcs, Func{fn.Name.Name, name, line, strings.Join(strings.Fields(body.String()), ""), rawText(fn.Doc)})
		}
	}
}

// dropDoc takes the comments off a declaration, where the printer would keep them.
func dropDoc(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.GenDecl:
		n.Doc = nil
	case *ast.ValueSpec:
		n.Doc, n.Comment = nil, nil
	case *ast.TypeSpec:
		n.Doc, n.Comment = nil, nil
	case *ast.Field:
		n.Doc, n.Comment = nil, nil
	}
	return true
}

// rawText keeps the directives that [ast.CommentGroup.Text] drops.
func rawText(doc *ast.CommentGroup) string {
	if doc == nil {
		return ""
	}
	var lines []string
	for _, c := range doc.List {
		lines = append(lines, c.Text)
	}
	return strings.Join(lines, "\n")
}

// isBenchmark is go test's rule for names; it rejects a wrong signature itself.
func isBenchmark(name string) bool {
	rest, ok := strings.CutPrefix(name, "Benchmark")
	first, _ := utf8.DecodeRuneInString(rest)
	return ok && !unicode.IsLower(first)
}
