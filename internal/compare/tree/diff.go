package tree

import (
	"bytes"
	"crypto/sha256"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// A Diff holds what differed between the two sides when it was made. Its names
// are those of [Tree.Name].
type Diff struct {
	pair    *Pair
	entries map[string]bool // files, links and folders that differ, or that one side lacks
	folders map[string]bool // that hold one of those
}

// An entry is what a folder says of a name.
type entry struct {
	mode fs.FileMode // the type, and whether it can be run
	size int64
	link string
}

// Diff compares the two sides. Call it before anything runs in them.
func (p *Pair) Diff() (*Diff, error) {
	base, err := p.Base.entries()
	if err != nil {
		return nil, err
	}
	head, err := p.Head.entries()
	if err != nil {
		return nil, err
	}
	d := &Diff{pair: p, entries: map[string]bool{}, folders: map[string]bool{}}
	all := maps.Clone(base)
	maps.Copy(all, head)
	for name := range all {
		b, inBase := base[name]
		h, inHead := head[name]
		same := inBase && inHead && b == h
		if same && h.mode.IsRegular() {
			same = sameFile(filepath.Join(p.Base.top, name), filepath.Join(p.Head.top, name))
		}
		if !same {
			d.entries[name], d.folders[filepath.Dir(name)] = true, true
		}
	}
	return d, nil
}

func (t Tree) entries() (map[string]entry, error) {
	entries := map[string]entry{}
	err := filepath.WalkDir(t.top, func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		e := entry{mode: info.Mode().Type()}
		switch e.mode {
		case 0:
			e.mode, e.size = info.Mode()&0o100, info.Size()
		case fs.ModeSymlink:
			e.link, err = os.Readlink(path)
		}
		name, _ := t.Name(path)
		entries[name] = e
		return err
	})
	return entries, err
}

// Names returns what differs, in order.
func (d *Diff) Names() []string { return slices.Sorted(maps.Keys(d.entries)) }

// Has reports whether a program of the head that looks at path would find
// something else at the base. A folder differs only if one side lacks it.
func (d *Diff) Has(path string) bool { return d.has(path, nil) }

// HasOrHolds is like Has for a program that opens path, and so may list it.
func (d *Diff) HasOrHolds(path string) bool { return d.has(path, d.folders) }

func (d *Diff) has(path string, folders map[string]bool) bool {
	base, head := d.pair.Base, d.pair.Head
	if head.Escapes(path) { // named outright, in the user's own tree
		rel, _ := inside(head.repo.Root, resolve(path))
		path = filepath.Join(head.Root(), rel)
	}
	name, ok := head.Name(path)
	if !ok {
		return false // the sides share it
	}
	behindBase, _ := base.Name(resolve(filepath.Join(base.top, name)))
	behind, _ := head.Name(resolve(path))
	return d.entries[name] || behind != behindBase || d.entries[behind] || folders[behind]
}

// sameFile reports whether two files can be read and hold the same bytes.
func sameFile(a, b string) bool {
	x, errA := digest(a)
	y, errB := digest(b)
	return errA == nil && errB == nil && bytes.Equal(x, y)
}

func digest(name string) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	h := sha256.New()
	_, err = io.Copy(h, f)
	return h.Sum(nil), err
}
