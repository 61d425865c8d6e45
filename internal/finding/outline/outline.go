// Package outline reads where a package's benchmarks and their helpers lie.
//
// It tells which benchmark a finding, a directive or a baseline entry belongs
// to. It reads syntax alone, so it is the same for the linter and for the audit.
package outline

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/run/block"
)

// A Span is some lines of a file.
type Span struct {
	File        string
	First, Last int
}

// Line returns the span of p's line.
func Line(p finding.Position) Span { return Span{p.File, p.Line, p.Line} }

func (s Span) overlaps(t Span) bool {
	return s.File == t.File && s.First <= t.Last && t.First <= s.Last
}

// An Index outlines the test files of a run's packages, each when it is first asked about.
type Index struct {
	files    map[string][]string // by import path
	packages map[string]*outline
}

// New returns the index of some packages.
func New(packages []finding.Package) *Index {
	x := &Index{files: map[string][]string{}, packages: map[string]*outline{}}
	for _, p := range packages {
		x.files[p.Path] = append(x.files[p.Path], p.TestFiles...)
	}
	return x
}

// An outline is the test files of one package, its external test included.
type outline struct {
	decls    map[string][]*decl // by name
	external map[string]bool    // by file: it is in the package m_test
	subs     []Span             // the function literals that take a *testing.B
}

// A decl is a top-level function, method or variable.
type decl struct {
	Span
	uses  []string // every identifier in it
	calls []string // the last word of each callee
}

func (x *Index) of(pkg string) *outline {
	if o := x.packages[pkg]; o != nil {
		return o
	}
	o := &outline{decls: map[string][]*decl{}, external: map[string]bool{}}
	fset := token.NewFileSet()
	for _, name := range x.files[pkg] {
		file, err := parser.ParseFile(fset, name, nil, parser.SkipObjectResolution)
		if err != nil {
			continue // whoever loads the package reports that
		}
		o.add(fset, name, file)
	}
	x.packages[pkg] = o
	return o
}

func (o *outline) add(fset *token.FileSet, name string, file *ast.File) {
	o.external[name] = strings.HasSuffix(file.Name.Name, "_test")
	span := func(n ast.Node) Span {
		return Span{name, fset.PositionFor(n.Pos(), false).Line, fset.PositionFor(n.End(), false).Line}
	}
	declare := func(node ast.Node, names ...*ast.Ident) {
		d := &decl{Span: span(node)}
		for n := range ast.Preorder(node) {
			switch n := n.(type) {
			case *ast.Ident:
				d.uses = append(d.uses, n.Name)
			case *ast.CallExpr:
				d.calls = append(d.calls, block.LastName(n.Fun))
			case *ast.FuncLit:
				if params := n.Type.Params.List; len(params) == 1 && block.LastName(params[0].Type) == "B" {
					o.subs = append(o.subs, span(n))
				}
			}
		}
		for _, id := range names {
			o.decls[id.Name] = append(o.decls[id.Name], d)
		}
	}
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			declare(n, n.Name)
			return false
		case *ast.ValueSpec:
			declare(n, n.Names...)
			return false
		}
		return true
	})
}

// HasNamesake reports whether the packages m and m_test both declare the name.
func (x *Index) HasNamesake(pkg, name string) bool {
	o := x.of(pkg)
	external := func(d *decl) bool { return o.external[d.File] }
	internal := func(d *decl) bool { return !o.external[d.File] }
	return slices.ContainsFunc(o.decls[name], external) && slices.ContainsFunc(o.decls[name], internal)
}

// External reports whether file is in the package m_test.
func (x *Index) External(pkg, file string) bool { return x.of(pkg).external[file] }

// benchmark returns the named function. Of two, it takes the one in file's package.
func (o *outline) benchmark(name, file string) *decl {
	var found *decl
	for _, d := range o.decls[name] {
		if found == nil || o.external[d.File] == o.external[file] {
			found = d
		}
	}
	return found
}

// Code returns the lines of a benchmark, and of whatever in the test files it
// names, directly or not. File tells it from a namesake.
func (x *Index) Code(pkg, benchmark, file string) []Span {
	o := x.of(pkg)
	root := o.benchmark(benchmark, file)
	if root == nil {
		return nil
	}
	var spans []Span
	seen := map[string]bool{benchmark: true}
	for queue := []*decl{root}; len(queue) > 0; queue = queue[1:] {
		spans = append(spans, queue[0].Span)
		for _, name := range queue[0].uses {
			if !seen[name] {
				seen[name] = true
				queue = append(queue, o.decls[name]...)
			}
		}
	}
	return spans
}

// Near reports whether s is part of the code of f's benchmark, and not of
// another of its sub-benchmarks than the one that f lies in.
func (x *Index) Near(s Span, f finding.Finding) bool {
	if !slices.ContainsFunc(x.Code(f.Package, f.Benchmark, f.File), s.overlaps) {
		return false
	}
	var onlyS, onlyF bool
	for _, sub := range x.of(f.Package).subs {
		hasS, hasF := sub.overlaps(s), sub.overlaps(Line(f.Position))
		onlyS = onlyS || hasS && !hasF
		onlyF = onlyF || hasF && !hasS
	}
	return !onlyS || !onlyF
}

// OneCall reports whether the named function makes one call at most, to no
// helper, beside those that run a benchmark's loop.
func (x *Index) OneCall(pkg, function, file string) bool {
	o := x.of(pkg)
	d := o.benchmark(function, file)
	if d == nil {
		return false
	}
	work := slices.DeleteFunc(slices.Clone(d.calls), func(name string) bool {
		return name == "Loop" || name == "ReportAllocs" || name == "ResetTimer"
	})
	return len(work) == 0 || len(work) == 1 && o.decls[work[0]] == nil
}
