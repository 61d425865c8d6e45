package rewrite

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"iter"
	"math/rand/v2"
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/txtar"
)

// Std holds the standard packages that modules import.
type Std struct {
	packages map[string]*types.Package
	methods  map[string]bool // of their interfaces
}

// LoadStd loads what files import from the standard library, and what a rewrite may add.
func LoadStd(files []txtar.File) (*Std, error) {
	paths := []string{"io", "os", "fmt", "encoding/json"}
	for _, f := range files {
		if path.Ext(f.Name) != ".go" {
			continue
		}
		syntax, err := parser.ParseFile(token.NewFileSet(), f.Name, f.Data, parser.ImportsOnly)
		if err != nil {
			return nil, err
		}
		for _, spec := range syntax.Imports {
			if path := strings.Trim(spec.Path.Value, `"`); !strings.HasPrefix(path, "cases/") {
				paths = append(paths, path)
			}
		}
	}
	slices.Sort(paths)
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, slices.Compact(paths)...)
	std := &Std{packages: map[string]*types.Package{}, methods: map[string]bool{"Error": true}}
	for _, p := range loaded {
		std.packages[p.PkgPath] = p.Types
		for _, name := range p.Types.Scope().Names() {
			if iface, ok := p.Types.Scope().Lookup(name).Type().Underlying().(*types.Interface); ok {
				for method := range iface.Methods() {
					std.methods[method.Name()] = true
				}
			}
		}
	}
	return std, err
}

// A module is type-checked source, with the edits that are to be made to it.
type module struct {
	std     *Std
	archive []txtar.File
	source  map[string][]byte
	fset    *token.FileSet
	*types.Info

	files    []*file
	excluded []*ast.File // by build constraints
	packages map[string]*types.Package
	taken    map[string]bool // every identifier

	random *rand.Rand
	edits  []edit
}

// A file is one that is built.
type file struct {
	*ast.File
	name, path string // path is that of its package
	test       bool
}

func load(std *Std, modulePath string, archive []txtar.File) (*module, error) {
	m := &module{
		std: std, archive: slices.Clone(archive), source: map[string][]byte{}, fset: token.NewFileSet(),
		packages: map[string]*types.Package{}, taken: map[string]bool{},
		Info: &types.Info{
			Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		},
	}
	for _, f := range archive {
		if path.Ext(f.Name) != ".go" {
			continue
		}
		if err := m.parse(modulePath, f); err != nil {
			return nil, err
		}
	}
	for _, f := range m.files {
		if _, err := m.Import(f.path); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (m *module) parse(modulePath string, f txtar.File) error {
	m.source[f.Name] = f.Data
	syntax, err := parser.ParseFile(m.fset, f.Name, f.Data, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	for id := range all[*ast.Ident](syntax) {
		m.taken[id.Name] = true
	}
	context := build.Default
	context.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(f.Data)), nil }
	if built, err := context.MatchFile(".", path.Base(f.Name)); !built {
		m.excluded = append(m.excluded, syntax)
		return err
	}
	pkg := path.Join(modulePath, path.Dir(f.Name))
	if strings.HasSuffix(syntax.Name.Name, "_test") {
		pkg += "_test"
	}
	m.files = append(m.files, &file{File: syntax, name: f.Name, path: pkg, test: strings.HasSuffix(f.Name, "_test.go")})
	return nil
}

// Import type-checks a package of the module together with its in-package tests.
func (m *module) Import(path string) (*types.Package, error) {
	if pkg := m.std.packages[path]; pkg != nil {
		return pkg, nil
	}
	if pkg := m.packages[path]; pkg != nil {
		return pkg, nil
	}
	var files []*ast.File
	for _, f := range m.files {
		if f.path == path {
			files = append(files, f.File)
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("no package %s", path)
	}
	pkg, err := (&types.Config{Importer: m}).Check(path, m.fset, files, m.Info)
	m.packages[path] = pkg
	return pkg, err
}

// owns reports whether the module declares obj.
func (m *module) owns(obj types.Object) bool {
	return obj != nil && obj.Pkg() != nil && m.packages[obj.Pkg().Path()] == obj.Pkg()
}

// all yields the nodes of type N in root.
func all[N ast.Node](root ast.Node) iter.Seq[N] {
	return func(yield func(N) bool) {
		for n := range ast.Preorder(root) {
			if n, ok := n.(N); ok && !yield(n) {
				return
			}
		}
	}
}

// has reports whether root holds a node of type N.
func has[N ast.Node](root ast.Node) bool {
	for range all[N](root) {
		return true
	}
	return false
}

// funcs yields the functions and methods that have a body.
func (m *module) funcs() iter.Seq2[*file, *ast.FuncDecl] {
	return func(yield func(*file, *ast.FuncDecl) bool) {
		for _, f := range m.files {
			for fn := range all[*ast.FuncDecl](f.File) {
				if fn.Body != nil && !yield(f, fn) {
					return
				}
			}
		}
	}
}

// statements yields those that stand in a block or a case, so that another can go before them.
func (m *module) statements() iter.Seq[ast.Stmt] {
	return func(yield func(ast.Stmt) bool) {
		for _, f := range m.files {
			for n := range ast.Preorder(f.File) {
				var list []ast.Stmt
				switch n := n.(type) {
				case *ast.BlockStmt:
					list = n.List
				case *ast.CaseClause:
					list = n.Body
				}
				for _, stmt := range list {
					if !yield(stmt) {
						return
					}
				}
			}
		}
	}
}
