package driver

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"runtime/debug"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/finding/ignore"
	"github.com/perfvet/perfvet/internal/lint/load"
	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/note"
	"github.com/perfvet/perfvet/internal/run/testname"
)

// A runner runs analyzers on one test variant.
type runner struct {
	*load.Unit
	graph    *load.Graph
	model    *model.Model
	path     string // of the package under test
	results  map[*analysis.Analyzer]any
	findings []finding.Finding
	notes    []note.Note
}

func newRunner(g *load.Graph, u *load.Unit, path string) *runner {
	r := &runner{Unit: u, graph: g, model: model.New(u.Fset, u.Syntax, u.Info), path: path}
	r.results = map[*analysis.Analyzer]any{
		model.Analyzer:  r.model,
		ignore.ByDriver: true,
		note.Sink:       func(n note.Note) { r.notes = append(r.notes, n) },
	}
	return r
}

// benchmarks returns the variant's benchmarks, with what the checks noted of each.
func (r *runner) benchmarks() []Benchmark {
	var all []Benchmark
	for _, b := range r.model.Benchmarks {
		seen := Benchmark{Package: r.path, Name: b.Name, Position: finding.At(r.Fset.PositionFor(b.Decl.Pos(), false))}
		for _, n := range r.notes {
			if testname.Top(n.Benchmark) == b.Name && !slices.Contains(seen.Notes, n) {
				seen.Notes = append(seen.Notes, n)
			}
		}
		all = append(all, seen)
	}
	return all
}

// run runs a, after what it requires, unless it has run.
func (r *runner) run(a *analysis.Analyzer) (err error) {
	if _, done := r.results[a]; done {
		return nil
	}
	if len(a.FactTypes) > 0 {
		return fmt.Errorf("%s: this driver does not carry facts", a.Name)
	}
	for _, required := range a.Requires {
		if err := r.run(required); err != nil {
			return err
		}
	}
	pass := &analysis.Pass{
		Analyzer: a, ResultOf: r.results, ReadFile: r.graph.ReadFile,
		Fset: r.Fset, Files: r.Syntax, OtherFiles: r.OtherFiles, IgnoredFiles: r.IgnoredFiles,
		Pkg: r.Types, TypesInfo: r.Info, TypesSizes: r.graph.Sizes,
		Report: func(d analysis.Diagnostic) { r.findings = append(r.findings, r.finding(a, d)) },
	}
	if m := r.Module; m != nil {
		pass.Module = &analysis.Module{Path: m.Path, Version: m.Version, GoVersion: m.GoVersion}
	}
	defer reportBug(&err, "%s: the check %s has a bug, which -%[2]s=false avoids", r.Path, a.Name)
	result, err := a.Run(pass)
	if err != nil {
		return fmt.Errorf("%s: %s: %w", r.Path, a.Name, err)
	}
	r.results[a] = result
	return nil
}

// reportBug, when deferred, turns a panic into an error with its stack. One
// package that trips perfvet must not cost the findings in all the others.
func reportBug(err *error, format string, args ...any) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%s: %v\n%s", fmt.Sprintf(format, args...), cause, debug.Stack())
	}
}

func (r *runner) finding(a *analysis.Analyzer, d analysis.Diagnostic) finding.Finding {
	fset := r.Fset
	f := finding.Finding{
		Check: a.Name, Package: r.path,
		Position: finding.At(fset.PositionFor(d.Pos, false)), Message: d.Message,
	}
	f.Benchmark, f.Sub, _ = strings.Cut(cmp.Or(d.Category, r.enclosing(d.Pos)), "/")
	if strings.Contains(f.Sub, "*") {
		f.Sub = ""
	}
	for _, rel := range d.Related {
		f.Related = append(f.Related, finding.Related{Position: finding.At(fset.Position(rel.Pos)), Message: rel.Message})
	}
	for _, suggested := range d.SuggestedFixes {
		fix := finding.Fix{Message: suggested.Message}
		for _, e := range suggested.TextEdits {
			file := fset.File(e.Pos)
			fix.Edits = append(fix.Edits, finding.Edit{
				File: file.Name(), Start: file.Offset(e.Pos), End: file.Offset(max(e.Pos, e.End)), New: string(e.NewText),
			})
		}
		f.Fixes = append(f.Fixes, fix)
	}
	return f
}

// enclosing returns the name of the top-level function that holds pos.
func (r *runner) enclosing(pos token.Pos) string {
	for _, file := range r.Syntax {
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Pos() <= pos && pos < fn.End() {
				return fn.Name.Name
			}
		}
	}
	return ""
}
