package change

import "path/filepath"

// A Decl is a top-level declaration of any kind that was edited, added or removed.
type Decl struct {
	Func
	IsFunc bool // it is a function or a method, and is neither init nor TestMain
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
		decls = append(decls, Decl{Func{filepath.Base(d.file.pkg), d.key, e.base.span(), e.head.span()}, d.kind == function})
	}
	return decls
}

// Names returns the files and folders that differ, as [tree.Tree.Name] names them.
func (t *Trees) Names() []string { return t.diff.Names() }
