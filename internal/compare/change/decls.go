package change

import (
	"maps"
	"path/filepath"
	"slices"
)

// A Decl is a top-level declaration of any kind that was edited, added or removed.
type Decl struct {
	Func
	IsFunc bool // it is a function or a method, and is neither init nor TestMain

	// Initialises holds the variables that it gives a value as the process starts.
	// For init, which may set any, it holds the names that it mentions.
	Initialises []string
}

// Decls returns the declarations that differ, whatever their build constraints.
func (t *Trees) Decls() (decls []Decl) {
	var base, head []*file
	for _, name := range t.diff.Names() {
		if isGo(name) {
			base, head = append(base, t.file(t.pair.Base.Path(name))), append(head, t.file(t.pair.Head.Path(name)))
		}
	}
	for _, e := range edits(base, head) {
		d := e.latest()
		next := Decl{Func: Func{filepath.Base(d.file.pkg), d.key, e.base.span(), e.head.span()}, IsFunc: d.kind == function}
		switch {
		case d.key == "init":
			next.Initialises = slices.Sorted(maps.Keys(d.names))
		case d.kind == initialiser:
			next.Initialises = d.declares
		}
		decls = append(decls, next)
	}
	return decls
}

// Names returns the files and folders that differ, as [tree.Tree.Name] names them.
func (t *Trees) Names() []string { return t.diff.Names() }
