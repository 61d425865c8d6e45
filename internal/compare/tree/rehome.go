package tree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

// rehome mends the paths that moving the repository has broken, in symbolic
// links, replace directives and workspaces: one into the repository must lead
// into this copy, and one out of it to where it always led. The links named in
// large are to go on leading to the working tree.
func (t *Tree) rehome(gowork string, large []string) error {
	err := filepath.WalkDir(t.Root(), func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name, _ := inside(t.Root(), path)
		home := filepath.Join(t.repo.Root, filepath.Dir(name))
		switch {
		case d.Type() == fs.ModeSymlink && !slices.Contains(large, name):
			return t.rehomeLink(home, path)
		case !d.Type().IsRegular():
		case d.Name() == "go.mod":
			return t.rehomeModule(home, path)
		case d.Name() == "go.work":
			return t.rehomeWorkspace(home, path)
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
			t.work = filepath.Join("src", name)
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
	// Relative, so that the copy can be moved.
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

func (t Tree) rehomeLink(home, link string) error {
	old, err := os.Readlink(link)
	if err != nil {
		return err
	}
	if target := t.redirect(home, filepath.Dir(link), old); target != old {
		return errors.Join(os.Remove(link), os.Symlink(target, link))
	}
	return nil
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
