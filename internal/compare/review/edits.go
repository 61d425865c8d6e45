package review

import (
	"cmp"
	"go/ast"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/compare/change"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
)

// edits holds the declarations that differ.
type edits struct{ all []edit }

// An edit is a declaration that was edited, added or removed.
type edit struct {
	change.Decl
	fresh []int // its lines at the head whose text it lacked at the base
}

func readEdits(decls []change.Decl) *edits {
	e, sources := &edits{}, finding.Sources{}
	text := func(s change.Span, line int) string {
		return strings.Join(strings.Fields(sources.Line(finding.Position{File: s.File, Line: line})), " ")
	}
	for _, d := range decls {
		old := map[string]bool{"": true}
		for line := d.Base.Start; line > 0 && line <= d.Base.End; line++ {
			old[text(d.Base, line)] = true
		}
		next := edit{Decl: d}
		for line := d.Head.Start; line > 0 && line <= d.Head.End; line++ {
			if now := text(d.Head, line); !old[now] && !strings.HasPrefix(now, "//") {
				next.fresh = append(next.fresh, line)
			}
		}
		e.all = append(e.all, next)
	}
	return e
}

func (e edit) inTest() bool { return strings.HasSuffix(cmp.Or(e.Head.File, e.Base.File), "_test.go") }

func holds(s change.Span, file string, line int) bool {
	return s.File == file && s.Start <= line && line <= s.End
}

// production returns the edits outside test files.
func (e *edits) production() []edit { return slices.DeleteFunc(slices.Clone(e.all), edit.inTest) }

// at returns the edit that holds a line of either side, or nil.
func (e *edits) at(file string, line int) *edit {
	for i, d := range e.all {
		if holds(d.Head, file, line) || holds(d.Base, file, line) {
			return &e.all[i]
		}
	}
	return nil
}

// changed reports whether fn, of either side, differs.
func (e *edits) changed(fn *block.Func) bool {
	return !fn.File.Std && e.at(fn.File.Path, fn.Line) != nil
}

// ran returns the functions that differ, and of which some block ran, in the tests or outside them.
func (e *edits) ran(c work.Counts, inTests bool) (funcs []*block.Func) {
	seen := map[*block.Func]bool{}
	for b := range c.Runs {
		seen[b.Func.Declared()] = true
	}
	for fn := range seen {
		if fn.File.Test == inTests && e.changed(fn) {
			funcs = append(funcs, fn)
		}
	}
	slices.SortFunc(funcs, func(a, b *block.Func) int { return work.Compare(a.Entry(), b.Entry()) })
	return funcs
}

// changesValues reports whether something other than a function differs, in the tests or outside them.
func (e *edits) changesValues(inTests bool) bool {
	return slices.ContainsFunc(e.all, func(d edit) bool { return !d.IsFunc && d.inTest() == inTests })
}

// feedsFromStart reports whether the production code in c names a variable whose initialiser differs.
func (e *edits) feedsFromStart(c work.Counts) (found bool) {
	names := map[string][]string{} // by folder
	for _, d := range e.production() {
		for _, file := range []string{d.Base.File, d.Head.File} {
			names[filepath.Dir(file)] = append(names[filepath.Dir(file)], d.Initialises...)
		}
	}
	for b := range c.Runs {
		wanted := names[filepath.Dir(b.File().Path)]
		if wanted == nil || b.File().Test {
			continue
		}
		b.Inspect(func(n ast.Node) bool {
			if id, ok := n.(*ast.Ident); ok && slices.Contains(wanted, id.Name) && types.Universe.Lookup(id.Name) == nil {
				found = true
			}
			return !found
		})
	}
	return found
}

// place returns the changed line of production code that best stands for the
// first of some positions that lies in an edit. A reviewer is shown only changed lines.
func (e *edits) place(wanted ...finding.Position) finding.Position {
	for _, p := range wanted {
		if d := e.at(p.File, p.Line); d != nil && !d.inTest() {
			return d.nearest(p.Line)
		}
	}
	// A constant or a variable has decided it: take the nearest that differs.
	distance := func(d edit) (n int) {
		for _, far := range []bool{filepath.Dir(d.Head.File) != filepath.Dir(wanted[0].File), d.IsFunc, d.Base.File == "", d.Head.File != wanted[0].File} {
			if n *= 2; far {
				n++
			}
		}
		return n
	}
	candidates := slices.DeleteFunc(e.production(), func(d edit) bool { return d.Head.File == "" })
	if len(candidates) == 0 {
		return wanted[0] // the change only deletes
	}
	d := slices.MinFunc(candidates, func(a, b edit) int { return distance(a) - distance(b) })
	return d.nearest(d.Head.Start)
}

// nearest returns the fresh line of e that is nearest to line.
func (e edit) nearest(line int) finding.Position {
	if e.fresh != nil {
		line = slices.MinFunc(e.fresh, func(a, b int) int { return max(a-line, line-a) - max(b-line, line-b) })
	}
	return finding.Position{File: e.Head.File, Line: line}
}
