package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
)

// rehome mends the paths that moving the repository has broken. One into the
// repository must lead into this copy. A replace or use directive that leaves
// it must lead where it always led, and a symbolic link to a copy of that.
func (t *Tree) rehome(gowork string, c *copier) error {
	err := filepath.WalkDir(t.Root(), func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name, _ := inside(t.Root(), path)
		original := filepath.Join(t.repo.Root, name)
		switch {
		case d.Type() == fs.ModeSymlink:
			return t.rehomeLink(original, path, c)
		case !d.Type().IsRegular():
		case d.Name() == "go.mod":
			return t.rehomeModule(filepath.Dir(original), path)
		case d.Name() == "go.work":
			return t.rehomeWorkspace(filepath.Dir(original), path)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return t.chooseWorkspace(gowork)
}

// chooseWorkspace finds the copy's go.work file. One that is the repository's
// own belongs to each revision; one from outside it is given to both.
func (t *Tree) chooseWorkspace(gowork string) error {
	if gowork == "off" {
		return nil
	}
	t.work = t.above("go.work")
	if gowork == "" {
		return nil
	}
	if name, ok := inside(t.repo.Root, resolve(gowork)); ok {
		if exists(filepath.Join(t.Root(), name)) {
			t.work = filepath.Join(src, name)
		}
		return nil
	}
	t.work = "go.work"
	for _, suffix := range []string{"", ".sum"} {
		data, err := os.ReadFile(gowork + suffix)
		if err == nil {
			err = os.WriteFile(filepath.Join(t.top, t.work+suffix), data, 0o666)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return t.rehomeWorkspace(filepath.Dir(gowork), filepath.Join(t.top, t.work))
}

// redirect returns target, a path that was written for the folder home, as it
// must be written in dir.
func (t Tree) redirect(home, dir, target string) string {
	abs := filepath.FromSlash(target)
	if !filepath.IsAbs(abs) {
		abs = filepath.Join(home, abs)
	}
	name, ok := inside(t.repo.Root, abs)
	if !ok {
		name, ok = inside(t.repo.Root, resolve(abs))
	}
	if !ok {
		return abs
	}
	copied := filepath.Join(t.Root(), name)
	if !filepath.IsAbs(target) && filepath.Join(dir, target) == copied {
		return target
	}
	// Relative, so that it reads the same in both copies.
	rel, err := filepath.Rel(dir, copied)
	if err != nil {
		return copied
	}
	return "./" + filepath.ToSlash(rel)
}

// resolve follows the symbolic links in as much of path as exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil && !strings.HasSuffix(path, "...") {
		return resolved
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(resolve(dir), filepath.Base(path))
	}
	return path
}

// rehomeLink mends link, which is the copy of original.
func (t Tree) rehomeLink(original, link string, c *copier) error {
	old, err := os.Readlink(link)
	if err != nil {
		return err
	}
	target := t.redirect(filepath.Dir(original), filepath.Dir(link), old)
	if filepath.IsAbs(target) {
		if target, err = t.borrow(original, link, resolve(target), c); err != nil {
			return err
		}
	}
	if target == old {
		return nil
	}
	return errors.Join(os.Remove(link), os.Symlink(target, link))
}

// borrow copies target, which a link leads to outside the repository, and
// returns the link's new text. A benchmark could otherwise write through it.
func (t Tree) borrow(original, link, target string, c *copier) (string, error) {
	if info, err := os.Stat(target); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return target, nil // a device or a socket holds nothing to lose
	}
	for _, dir := range []string{t.repo.Root, t.top} {
		if _, ok := inside(target, dir); ok {
			return "", fmt.Errorf("the link %s leads to %s, which holds %s, so a benchmark could change your files through it; %s",
				original, target, dir, c.remedy(original))
		}
	}
	names, err := c.list(original, target)
	if err != nil {
		return "", err
	}
	mirror := func(path string) string { return filepath.Join(outside, strings.Replace(path, ":", "", 1)) }
	for _, name := range names {
		// Another link may have led to it, and what cannot be read cannot be harmed.
		if c.copy(name, mirror(name)) != nil || !isLink(name) {
			continue
		}
		if err := t.rehomeLink(name, filepath.Join(t.top, mirror(name)), c); err != nil {
			return "", err
		}
	}
	return filepath.Rel(filepath.Dir(link), filepath.Join(t.top, mirror(target)))
}

func isLink(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.Mode().Type() == fs.ModeSymlink
}

func (t Tree) rehomeModule(home, file string) error {
	return edit(file, func(data []byte) *modfile.FileSyntax {
		f, err := modfile.Parse(file, data, nil)
		if err != nil || !t.redirectAll(home, file, f.Replace) {
			return nil
		}
		return f.Syntax
	})
}

func (t Tree) rehomeWorkspace(home, file string) error {
	return edit(file, func(data []byte) *modfile.FileSyntax {
		f, err := modfile.ParseWork(file, data, nil)
		if err != nil {
			return nil
		}
		changed := t.redirectAll(home, file, f.Replace)
		for _, use := range f.Use {
			dir := t.redirect(home, filepath.Dir(file), use.Path)
			switch {
			case !filepath.IsAbs(dir) && !exists(filepath.Join(filepath.Dir(file), dir, "go.mod")):
				_ = f.DropUse(use.Path) // a module that this revision does not have; dropping cannot fail
			case dir != use.Path:
				setPath(use.Syntax, dir)
			default:
				continue
			}
			changed = true
		}
		if !changed {
			return nil
		}
		f.Cleanup()
		return f.Syntax
	})
}

// edit rewrites a go.mod or go.work file, unless change returns nil. A file
// that does not parse is left for the go command to explain, if it matters.
func edit(file string, change func([]byte) *modfile.FileSyntax) error {
	// A vendor folder stands in for replacements, and must agree with their text.
	if exists(filepath.Join(filepath.Dir(file), "vendor", "modules.txt")) {
		return nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if syntax := change(data); syntax != nil {
		return os.WriteFile(file, modfile.Format(syntax), 0o666)
	}
	return nil
}

func (t Tree) redirectAll(home, file string, replacements []*modfile.Replace) (changed bool) {
	for _, r := range replacements {
		if r.New.Version != "" {
			continue
		}
		if dir := t.redirect(home, filepath.Dir(file), r.New.Path); dir != r.New.Path {
			setPath(r.Syntax, dir)
			changed = true
		}
	}
	return changed
}

// setPath replaces the folder that ends a use or replace directive.
func setPath(line *modfile.Line, dir string) { line.Token[len(line.Token)-1] = modfile.AutoQuote(dir) }
