package change

import (
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/compare/bench"
	"github.com/perfvet/perfvet/internal/run/funcname"
	"github.com/perfvet/perfvet/internal/run/symtab"
)

// An Impact is what a change can do to one test binary.
type Impact struct {
	// Whole says why it may affect every run of the binary, or is nil.
	Whole error

	trees   *Trees
	files   []*file        // the head's, in the tree
	touched map[*decl]bool // the head's functions that may not do what they did
}

// On returns the impact on the binary that is built from these, of which either may be nil.
func (t *Trees) On(base, head *bench.Build) *Impact {
	i := &Impact{trees: t, touched: map[*decl]bool{}}
	i.Whole = i.find(base, head)
	return i
}

// Touches reports whether any function may be affected.
func (i *Impact) Touches() bool { return len(i.touched) > 0 }

func (i *Impact) find(base, head *bench.Build) error {
	if base == nil || head == nil {
		return errors.New("a side does not load")
	}
	if base.Settings != head.Settings || !maps.Equal(i.trees.inputs(base), i.trees.inputs(head)) {
		return errors.New("the toolchain, the packages that are linked or their other files differ")
	}
	if err := i.checkUnseen(head); err != nil {
		return err
	}
	old := i.trees.filesOf(base)
	i.files = i.trees.filesOf(head)
	for _, f := range slices.Concat(old, i.files) {
		if f.err != nil {
			return f.err
		}
	}
	if !slices.Equal(initialisers(old), initialisers(i.files)) {
		return errors.New("an initialiser differs")
	}
	taint := taint{}
	for _, e := range edits(old, i.files) {
		d := e.latest()
		if e.head != nil && d.kind == function {
			i.touched[d] = true
		}
		if e.affectsMentions() {
			taint.add(e.base)
			taint.add(e.head)
		}
	}
	if err := i.spread(taint); err != nil {
		return err
	}
	for _, p := range head.Parts {
		// Both read Go's types and constants through generated headers.
		if (p.Cgo || p.Assembly) && len(taint) > 0 && i.trees.holds(p) {
			return fmt.Errorf("%s has C or assembly, and a type or constant differs", p.ImportPath)
		}
	}
	return nil
}

// affectsMentions reports whether the edit can change code that names the
// declaration without running it.
func (e edit) affectsMentions() bool {
	d := e.latest()
	switch {
	case d.kind != function:
		return true
	case e.base != nil && e.head != nil:
		return e.base.head != e.head.head || e.base.kind != e.head.kind
	}
	// A new method makes its type satisfy other interfaces, and a new max hides the built-in one.
	return d.isMethod || types.Universe.Lookup(d.key) != nil
}

// inputs returns all that a build is made of but the Go files in the tree.
func (t *Trees) inputs(b *bench.Build) map[string]bool {
	inputs := map[string]bool{}
	for _, p := range b.Parts {
		if !t.holds(p) { // a folder of the module cache names its version
			inputs[p.ImportPath+" "+p.Dir] = true
			continue
		}
		dir, _ := t.name(p.Dir)
		inputs[strings.Join([]string{p.ImportPath, dir, p.GoVersion}, " ")] = true
		for _, path := range p.OtherFiles {
			if name, _ := t.name(path); t.diff.Has(t.pair.Head.Path(name)) {
				inputs[path] = true // which the other side cannot have
			}
		}
	}
	return inputs
}

func (t *Trees) holds(p bench.Source) bool {
	_, ok := t.name(p.Dir)
	return ok
}

// filesOf returns a build's Go files in the tree. For a file that is the same
// on both sides it returns the head's, so that it is parsed once.
func (t *Trees) filesOf(b *bench.Build) (files []*file) {
	for _, p := range b.Parts {
		if !t.holds(p) {
			continue
		}
		for _, path := range p.GoFiles {
			if name, _ := t.name(path); !t.diff.Has(t.pair.Head.Path(name)) {
				path = t.pair.Head.Path(name)
			}
			files = append(files, t.file(path))
		}
	}
	return files
}

// initialisers returns what runs before the first benchmark, in order.
func initialisers(files []*file) (texts []string) {
	for _, d := range declsOf(files) {
		if d.kind == initialiser {
			texts = append(texts, d.file.pkg+" "+d.key+" "+d.tokens)
		}
	}
	return texts
}

// unlogged matches the calls that reach a file without telling package testing.
var unlogged = regexp.MustCompile(`\b(syscall|unix|windows)\.(Open|CreateFile|L?[sS]tat|Fstatat|Readlink|Exec|ForkExec|StartProcess|(Raw)?Syscall)|` +
	`\bos\.(Readlink|Link|Symlink|Rename)\b|\bplugin\.Open\b|\bpurego\.`)

// checkUnseen fails if a file that differs could reach a run in a way that no trace shows.
func (i *Impact) checkUnseen(b *bench.Build) error {
	if i.trees.OnlyGo() {
		return nil
	}
	isProfile := func(name string) bool { return strings.HasSuffix(name, ".pgo") }
	if slices.ContainsFunc(i.trees.diff.Names(), isProfile) || strings.Contains(b.Settings, "-pgo") || strings.Contains(b.Settings, "-toolexec") {
		return errors.New("a file that the compiler reads may differ")
	}
	for _, p := range b.Parts {
		if p.Cgo && !p.Standard || p.Assembly && i.trees.holds(p) {
			return fmt.Errorf("%s has C or assembly, which may include or read a file that differs", p.ImportPath)
		}
	}
	for _, f := range i.trees.filesOf(b) {
		if call := unlogged.Find(f.text); call != nil {
			return fmt.Errorf("%s may read a file that differs", call)
		}
	}
	return nil
}

// A taint holds the names that have changed their meaning.
type taint map[struct{ pkg, name string }]bool

func (t taint) add(d *decl) {
	if d == nil {
		return
	}
	for _, name := range d.declares {
		if name != "_" {
			t[struct{ pkg, name string }{d.file.pkg, name}] = true
		}
	}
}

// reaches reports whether some names in f may refer to a tainted one.
func (t taint) reaches(f *file, names mentions) bool {
	for n := range t {
		own, exported := n.pkg == f.pkg, token.IsExported(n.name)
		if names[n.name] && (own || exported && f.dotted) || exported && !own && names["."+n.name] {
			return true
		}
	}
	return false
}

// spread marks the functions that name what is tainted. A value of a changed
// type can be handled without naming it, but not be made: some function that
// names the type has run by then, or else it sits in a variable that does.
func (i *Impact) spread(t taint) error {
	for known := 0; len(t) > known; {
		known = len(t)
		for _, d := range declsOf(i.files) {
			if !t.reaches(d.file, d.names) {
				continue
			}
			switch d.kind {
			case initialiser:
				return fmt.Errorf("the initialiser %s uses something that differs", d.key)
			case passive:
				t.add(d)
			case function:
				i.touched[d] = true
				if !d.isMethod && t.reaches(d.file, d.headNames) {
					t.add(d)
				}
			}
		}
	}
	return nil
}

// AddRecompiled adds the functions whose machine code has another size. That
// happens with no edit of their own when a callee, which they need never call,
// stops being inlined or lets an argument escape to the heap.
func (i *Impact) AddRecompiled(base, head *symtab.Table) {
	sizes := map[string][]int{}
	for _, fn := range base.Funcs() {
		sizes[fn.Function] = append(sizes[fn.Function], fn.Size)
	}
	names := map[string]bool{}
	for _, fn := range head.Funcs() {
		if old := sizes[fn.Function]; old == nil || slices.Contains(old, fn.Size) {
			continue
		}
		// Its first instruction may be an inlined one, and a literal has another name, so both are tried.
		name := strings.TrimPrefix(fn.Function, funcname.Package(fn.Function)+".")
		names[closureOrTypeArgs.ReplaceAllString(name, "")] = true
		if f := i.trees.files[filepath.FromSlash(fn.File)]; slices.Contains(i.files, f) && f.enclosing(fn.Line) != nil {
			i.touched[f.enclosing(fn.Line)] = true
		}
	}
	for _, d := range declsOf(i.files) {
		if d.kind == function && names[d.key] {
			i.touched[d] = true
		}
	}
}

var closureOrTypeArgs = regexp.MustCompile(`\[.*\]|(\.func\d|\.gowrap\d|\.deferwrap\d|-range\d).*`)

// Reached reports whether a run of the head, built with [Impact.Probes], may
// have gone otherwise at the base.
func (i *Impact) Reached(t bench.Trace) bool {
	return i.Whole != nil || t.Ran != nil || t.Started != nil ||
		slices.ContainsFunc(t.Opened, i.trees.diff.HasOrHolds) || slices.ContainsFunc(t.Statted, i.trees.diff.Has)
}
