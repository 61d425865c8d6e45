// Package hook adds code to package testing, for one build. Nothing in GOROOT is changed.
package hook

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/perfvet/perfvet/internal/run/gocmd"
)

// A Hook says what to add. Its edits move no line of package testing.
type Hook struct {
	// Source is a file to add to package testing.
	Source []byte

	// Packages holds, by import path, packages to add to the standard library.
	// Each is the files at the top of its FS.
	Packages map[string]fs.FS

	// Prologues holds statements to run on entry to the functions of
	// benchmark.go, by names such as "testing.(*B).Run".
	Prologues map[string]string

	// Replace holds a replacement for every occurrence of some text in benchmark.go.
	Replace map[string]string
}

// An UnknownError says that a release's package testing lacks what a hook edits.
type UnknownError struct{ Release, Missing string }

func (e *UnknownError) Error() string {
	return fmt.Sprintf("package testing of %s has no %s, so this perfvet does not know that release", e.Release, e.Missing)
}

// Overlay returns the files that put h into the toolchain g.
func (h Hook) Overlay(g *gocmd.Go) (gocmd.Overlay, error) {
	src := filepath.Join(g.GOROOT, "src")
	benchmark := filepath.Join(src, "testing", "benchmark.go")
	text, err := g.ReadFile(benchmark)
	if err != nil {
		return nil, err
	}
	if text, err = h.edit(g.GOVERSION, text); err != nil {
		return nil, err
	}
	files := gocmd.Overlay{benchmark: text, filepath.Join(src, "testing", "perfvet.go"): h.Source}
	for path, source := range h.Packages {
		names, err := fs.Glob(source, "*.*")
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if files[filepath.Join(src, path, name)], err = fs.ReadFile(source, name); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

func (h Hook) edit(release string, text []byte) ([]byte, error) {
	for _, old := range slices.Sorted(maps.Keys(h.Replace)) {
		if !bytes.Contains(text, []byte(old)) {
			return nil, &UnknownError{release, old}
		}
		text = bytes.ReplaceAll(text, []byte(old), []byte(h.Replace[old]))
	}
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "benchmark.go", text, parser.SkipObjectResolution)
	if err != nil {
		return nil, fmt.Errorf("package testing of %s: %w; build perfvet with that release", release, err)
	}
	pending := maps.Clone(h.Prologues)
	for _, decl := range slices.Backward(file.Decls) { // so that no insertion moves the next
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || pending[name(fn)] == "" {
			continue
		}
		text = slices.Insert(text, fset.Position(fn.Body.Lbrace).Offset+1, []byte(pending[name(fn)]+";")...)
		delete(pending, name(fn))
	}
	if len(pending) > 0 {
		return nil, &UnknownError{release, slices.Min(slices.Collect(maps.Keys(pending)))}
	}
	return text, nil
}

func name(fn *ast.FuncDecl) string {
	if fn.Recv == nil {
		return "testing." + fn.Name.Name
	}
	return fmt.Sprintf("testing.(%s).%s", types.ExprString(fn.Recv.List[0].Type), fn.Name.Name)
}
