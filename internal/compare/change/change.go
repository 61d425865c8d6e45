// Package change tells what differs in the Go code of two trees, and which
// functions of a test binary that can affect. It compares tokens, so comments,
// layout and the order of functions do not count. It checks no types: it follows
// names, and errs towards calling a function affected.
package change

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/compare/bench"
	"github.com/perfvet/perfvet/internal/compare/tree"
	"github.com/perfvet/perfvet/internal/measure/results"
)

// Trees holds the difference between the two sides.
type Trees struct {
	pair  *tree.Pair
	diff  *tree.Diff
	files map[string]*file // by path

	edited map[*decl]bool // functions of either side
	funcs  []Func
}

// A Func is a function that was edited, added or removed.
type Func struct {
	Package    string // the package's name
	Name       string // F, T.M, (*T).M, or v.func1 for the first literal in the variable v
	Base, Head Span   // the zero Span on a side that lacks it
}

// A Span is some lines of a file in one of the copies.
type Span struct {
	File       string
	Start, End int
}

// Between compares the sides of pair. Call it before anything runs in them.
func Between(pair *tree.Pair) (*Trees, error) {
	diff, err := pair.Diff()
	if err != nil {
		return nil, err
	}
	t := &Trees{pair: pair, diff: diff, files: map[string]*file{}, edited: map[*decl]bool{}}
	var base, head []*file
	for _, name := range diff.Names() {
		if isGo(name) { // one that is absent or does not parse has no declarations
			base, head = append(base, t.file(pair.Base.Path(name))), append(head, t.file(pair.Head.Path(name)))
		}
	}
	for _, e := range edits(base, head) {
		if d := e.latest(); d.kind == function || d.key == "init" {
			t.edited[e.base], t.edited[e.head] = true, true
			t.funcs = append(t.funcs, Func{filepath.Base(d.file.pkg), d.key, e.base.span(), e.head.span()})
		}
	}
	return t, nil
}

// Funcs returns the functions that differ, whatever their build constraints.
func (t *Trees) Funcs() []Func { return t.funcs }

// None reports whether the sides have the same files.
func (t *Trees) None() bool { return len(t.diff.Names()) == 0 }

// OnlyGo reports whether all the files that differ are Go source.
func (t *Trees) OnlyGo() bool {
	return !slices.ContainsFunc(t.diff.Names(), func(name string) bool { return !isGo(name) })
}

// MayFeedGenerator reports whether a file that differs may be a generator, or
// its input: anything but Markdown and the Go code of libraries.
func (t *Trees) MayFeedGenerator() bool {
	return slices.ContainsFunc(t.diff.Names(), func(name string) bool {
		if isGo(name) {
			return filepath.Base(t.file(t.pair.Head.Path(name)).pkg) == "main"
		}
		return !strings.HasSuffix(name, ".md")
	})
}

// DataAmong returns the names, in the repository, of those of the head's paths that differ.
func (t *Trees) DataAmong(paths []string) (names []string) {
	for _, path := range paths {
		if name, err := filepath.Rel(t.pair.Head.Root(), path); err == nil && t.diff.Has(path) {
			names = append(names, filepath.ToSlash(name))
		}
	}
	return names
}

// Declares reports whether a build's source in the tree has a perftest mark of
// this name, which is written as it is in a unit.
func (t *Trees) Declares(b *bench.Build, mark string) bool {
	return b != nil && slices.ContainsFunc(t.filesOf(b), func(f *file) bool {
		return slices.ContainsFunc(markName.FindAllSubmatch(f.text, -1), func(m [][]byte) bool {
			return results.Word(string(m[1])+string(m[2])) == mark
		})
	})
}

// markName matches mark.New("name"), or a constant for it, and //perftest:mark name.
var markName = regexp.MustCompile(`(?:New\(\s*|= )"([^"\n]*)"|//perftest:mark\s+(\S+)`)

func isGo(name string) bool { return strings.HasSuffix(name, ".go") }

// A Line is a line of Go source in either copy.
type Line struct {
	Func    string // the function that holds it, named as in a [Func]
	Changed bool   // that function differs
	Text    string
}

// LineAt describes a line. ok is false unless it is in a function of either copy.
func (t *Trees) LineAt(path string, line int) (l Line, ok bool) {
	path = filepath.FromSlash(path)
	if _, ok := t.name(path); !ok || !isGo(path) {
		return l, false
	}
	f := t.file(path)
	d := f.enclosing(line)
	if d == nil {
		return l, false
	}
	if f.lines == nil {
		f.lines = strings.Split(string(f.text), "\n")
	}
	return Line{d.key, t.edited[d], strings.TrimSpace(f.lines[line-1])}, true
}

// name returns the name that a path of either copy has in both.
func (t *Trees) name(path string) (string, bool) {
	if name, ok := t.pair.Head.Name(path); ok {
		return name, true
	}
	return t.pair.Base.Name(path)
}

func (t *Trees) file(path string) *file {
	if t.files[path] == nil {
		name, _ := t.name(path)
		t.files[path] = parse(path, filepath.Dir(name))
	}
	return t.files[path]
}

// An edit is a declaration that differs. It is nil on a side that lacks it.
type edit struct{ base, head *decl }

func (e edit) latest() *decl { return cmp.Or(e.head, e.base) }

func (d *decl) span() Span {
	if d == nil {
		return Span{}
	}
	return Span{d.file.path, d.line, d.endLine}
}

// edits pairs the declarations of some files by package and name, and returns
// those that differ. Namesakes, such as init functions, are paired in order.
func edits(base, head []*file) (all []edit) {
	type id struct{ pkg, key string }
	unpaired := map[id][]*decl{}
	for _, d := range declsOf(base) {
		unpaired[id{d.file.pkg, d.key}] = append(unpaired[id{d.file.pkg, d.key}], d)
	}
	for _, d := range declsOf(head) {
		key := id{d.file.pkg, d.key}
		if len(unpaired[key]) == 0 {
			all = append(all, edit{nil, d})
			continue
		}
		old := unpaired[key][0]
		if unpaired[key] = unpaired[key][1:]; old.tokens != d.tokens {
			all = append(all, edit{old, d})
		}
	}
	for _, d := range declsOf(base) {
		if slices.Contains(unpaired[id{d.file.pkg, d.key}], d) {
			all = append(all, edit{d, nil})
		}
	}
	return all
}

func declsOf(files []*file) (decls []*decl) {
	for _, f := range files {
		decls = append(decls, f.decls...)
	}
	return decls
}
