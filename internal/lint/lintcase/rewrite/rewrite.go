// Package rewrite edits a small module in ways that keep its meaning, as its
// author might. A check whose verdict changes with such an edit knows the
// spelling of a fault, and not the fault.
package rewrite

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/format"
	"go/token"
	"math/rand/v2"
	"slices"

	"golang.org/x/tools/txtar"
)

// A Rewrite is one kind of edit. It is made wherever it is safe.
type Rewrite struct {
	Name  string
	Grows bool // it adds to the cost of functions, so the compiler may stop inlining them

	edit func(*module)
}

// All lists the rewrites.
var All = []Rewrite{
	{Name: "prefix", edit: prefixBenchmarks},
	{Name: "suffix", edit: suffixBenchmarks},
	{Name: "everyday", edit: addEverydayWords},
	{Name: "functions", edit: renameFunctions},
	{Name: "nouns", edit: renameNouns},
	{Name: "index", edit: holdIndexes, Grows: true},
	{Name: "argument", edit: holdArguments},
	{Name: "condition", edit: holdConditions, Grows: true},
	{Name: "guard", edit: addGuards, Grows: true},
	{Name: "conjunct", edit: addConjuncts, Grows: true},
	{Name: "switch", edit: switchForIf},
	{Name: "invert", edit: invertGuards, Grows: true},
	{Name: "counter", edit: addCounters, Grows: true},
	{Name: "loop", edit: respellLoops},
	{Name: "block", edit: extractBlocks, Grows: true},
	{Name: "predicate", edit: extractPredicates, Grows: true},
	{Name: "wrapper", edit: wrapFunctions, Grows: true},
	{Name: "size", edit: enlargeSizes},
	{Name: "fixture", edit: moveFixturesToFiles},
}

// Apply returns the files of the module at path after the rewrite, which draws
// its choices from random. It is an error if they do not type-check, before or
// after. If the rewrite finds nothing to edit, changed is false.
func (r Rewrite) Apply(std *Std, path string, files []txtar.File, random *rand.Rand) (_ []txtar.File, changed bool, _ error) {
	m, err := load(std, path, files)
	if err != nil {
		return nil, false, err
	}
	m.random = random
	r.edit(m)
	if len(m.edits) == 0 {
		return files, false, nil
	}
	if files, err = m.edited(); err == nil {
		_, err = load(std, path, files)
	}
	if err != nil {
		return nil, false, fmt.Errorf("after %s: %w", r.Name, err)
	}
	return files, true, nil
}

// An edit replaces the source from pos up to end.
type edit struct {
	pos, end token.Pos
	text     string
}

func (m *module) replace(pos, end token.Pos, format string, args ...any) {
	m.edits = append(m.edits, edit{pos, end, fmt.Sprintf(format, args...)})
}

func (m *module) insert(pos token.Pos, format string, args ...any) {
	m.replace(pos, pos, format, args...)
}

// declare adds a declaration to the end of f.
func (m *module) declare(f *file, format string, args ...any) {
	m.insert(f.FileEnd, "\n\n"+format+"\n", args...)
}

// text returns n as it is written.
func (m *module) text(n ast.Node) string { return m.between(n.Pos(), n.End()) }

func (m *module) between(pos, end token.Pos) string {
	f := m.fset.File(pos)
	return string(m.source[f.Name()][f.Offset(pos):f.Offset(end)])
}

// edited returns the files with the edits made, and those that were added.
func (m *module) edited() ([]txtar.File, error) {
	// From the end backwards, so that offsets hold. Insertions at one place keep their order.
	slices.SortStableFunc(m.edits, func(a, b edit) int { return cmp.Or(cmp.Compare(a.pos, b.pos), cmp.Compare(a.end, b.end)) })
	edited := map[string][]byte{}
	for _, e := range slices.Backward(m.edits) {
		f := m.fset.File(e.pos)
		text, ok := edited[f.Name()]
		if !ok {
			text = m.source[f.Name()]
		}
		edited[f.Name()] = slices.Concat(text[:f.Offset(e.pos)], []byte(e.text), text[f.Offset(e.end):])
	}
	files := slices.Clone(m.archive)
	for i, f := range files {
		if text, ok := edited[f.Name]; ok {
			var err error
			if files[i].Data, err = format.Source(text); err != nil {
				return nil, fmt.Errorf("%s:%w\n%s", f.Name, err, text)
			}
		}
	}
	return files, nil
}

// pick returns one of choices at random.
func (m *module) pick(choices ...string) string { return choices[m.random.IntN(len(choices))] }
