// Package tree copies a git revision and the working tree side by side, so
// that both can be built and run without touching the original.
package tree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// A Tree is a copy of the repository.
type Tree struct {
	repo *Repo
	top  string // holds src, outside, and a go.work file from outside the repository
	work string // the go.work file in force, relative to top; "" for none
	omit []string
}

// The folders of a tree's top.
const (
	src     = "src"     // the repository
	outside = "outside" // what its links lead to, under the whole original path
)

// Root returns the copy's top folder.
func (t Tree) Root() string { return filepath.Join(t.top, src) }

// Dir returns the copy of the folder that the repository was opened in.
func (t Tree) Dir() string { return filepath.Join(t.Root(), t.repo.prefix) }

// Env returns the settings that the go command needs in the copy.
func (t Tree) Env() []string {
	if t.work == "" {
		return []string{"GOWORK=off"}
	}
	return []string{"GOWORK=" + filepath.Join(t.top, t.work)}
}

// RunEnv returns the settings that keep a program in the copy: each variable
// that names a path of the working tree names the copy's, and git finds no
// repository above it.
func (t Tree) RunEnv() []string {
	var env []string
	for _, setting := range os.Environ() {
		name, value, _ := strings.Cut(setting, "=")
		paths := filepath.SplitList(value)
		moved := false
		for i, path := range paths {
			if !filepath.IsAbs(path) {
				continue
			}
			if rel, ok := inside(t.repo.Root, resolve(path)); ok && !omitted(t.omit, resolve(path)) {
				paths[i], moved = filepath.Join(t.Root(), rel), true
			}
		}
		// The go command finds its caches from HOME, and PWD is set with the folder.
		if moved && name != "HOME" && name != "PWD" {
			env = append(env, name+"="+strings.Join(paths, string(os.PathListSeparator)))
		}
	}
	return append(env, "GIT_CEILING_DIRECTORIES="+t.top)
}

// Name returns the name that a path of the copy has in both sides, such as
// src/go.mod. ok is false if it is not in the copy.
func (t Tree) Name(path string) (name string, ok bool) { return inside(t.top, path) }

// Path is the inverse of [Tree.Name].
func (t Tree) Path(name string) string { return filepath.Join(t.top, name) }

// Escapes reports whether path is in the user's working tree and not in the copy.
func (t Tree) Escapes(path string) bool {
	path = resolve(path)
	_, ok := inside(t.repo.Root, path)
	return ok && !omitted(t.omit, path)
}

// HasModule reports whether Dir exists, in a module or workspace of the copy.
func (t Tree) HasModule() bool { return exists(t.Dir()) && (t.work != "" || t.above("go.mod") != "") }

// Original replaces the copy's paths in text by those of the working tree.
func (t Tree) Original(text string) string {
	return strings.NewReplacer(t.Root(), t.repo.Root, filepath.ToSlash(t.Root()), t.repo.Root).Replace(text)
}

// Pattern returns a package pattern as it must be written in Dir.
func (t Tree) Pattern(pattern string) string {
	if !filepath.IsAbs(pattern) && !strings.HasPrefix(pattern, "..") {
		return pattern
	}
	return t.redirect(filepath.Join(t.repo.Root, t.repo.prefix), t.Dir(), pattern)
}

// above returns the nearest file of this name in Dir or above it, relative to top.
func (t Tree) above(name string) string {
	for dir := filepath.Join(src, t.repo.prefix); dir != "."; dir = filepath.Dir(dir) {
		if file := filepath.Join(dir, name); exists(filepath.Join(t.top, file)) {
			return file
		}
	}
	return ""
}

// A Pair is the two sides of a comparison. Their paths are equally long.
type Pair struct {
	Base, Head Tree

	// Lacks names the base's submodules that this clone does not have.
	Lacks []string

	ignored map[string]bool // relative to a Root
}

// Options says what to copy, and where. Its paths are absolute.
type Options struct {
	Commit  string
	Scratch string   // an empty folder whose path is free of symbolic links
	GoWork  string   // the value of "go env GOWORK" in the working tree
	Omit    []string // files and folders to leave out of both sides
}

// Copy writes a commit and the working tree side by side. Uncommitted changes
// and untracked files are in the head only. What git ignores is in both.
// Nothing in a copy leads back to the user's files.
func (r *Repo) Copy(ctx context.Context, o Options) (*Pair, error) {
	omit := []string{o.Scratch}
	for _, path := range o.Omit {
		omit = append(omit, filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path)))
	}
	p := &Pair{
		Base:    Tree{repo: r, top: filepath.Join(o.Scratch, "base"), omit: omit},
		Head:    Tree{repo: r, top: filepath.Join(o.Scratch, "head"), omit: omit},
		ignored: map[string]bool{},
	}
	files := listing{root: r.Root, omit: omit}
	if err := files.add(ctx, "."); err != nil {
		return nil, err
	}
	e := exporter{omit: omit}
	if err := e.export(ctx, source{home: r.Root}, o.Commit, p.Base.Root()); err != nil {
		return nil, fmt.Errorf("checking out %.12s: %w", o.Commit, err)
	}
	p.Lacks = e.lacks
	if err := p.fill(ctx, &p.Head, files.files, files.ignored, o.GoWork); err != nil {
		return nil, err
	}
	return p, p.fill(ctx, &p.Base, nil, files.ignored, o.GoWork)
}

// fill copies files of the working tree into t, and then what git ignores,
// which may be folders. It replaces nothing that is there.
func (p *Pair) fill(ctx context.Context, t *Tree, files, ignored []string, gowork string) error {
	c, err := newCopier(ctx, *t)
	if err != nil {
		return err
	}
	defer c.dst.Close()
	var shared []string
	for _, name := range ignored {
		path := filepath.Join(t.repo.Root, name)
		below, err := c.list(path, path)
		if err != nil {
			return err
		}
		shared = append(shared, below...)
	}
	for _, name := range files {
		if err := c.copy(filepath.Join(t.repo.Root, name), filepath.Join(src, name)); err != nil {
			return fmt.Errorf("copying the working tree: %w", err)
		}
	}
	for _, path := range shared {
		name, _ := inside(t.repo.Root, path)
		switch err := c.copy(path, filepath.Join(src, name)); {
		case err == nil:
			p.ignored[name] = true
		case ctx.Err() != nil, errors.Is(err, syscall.ENOSPC):
			return fmt.Errorf("copying the working tree: %w", err)
		default:
			// It is unreadable, or the base tracks it. A build that needs it names it.
			delete(p.ignored, name)
		}
	}
	return t.rehome(gowork, c)
}

// Ignored reports whether path, in the head, is a file that git ignores, of
// which the base got the working tree's version too. name is its path in the repository.
func (p *Pair) Ignored(path string) (name string, ok bool) {
	name, ok = inside(p.Head.Root(), resolve(path))
	return name, ok && p.ignored[name] && !isDir(path)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func omitted(omit []string, path string) bool {
	return slices.ContainsFunc(omit, func(dir string) bool {
		rest, ok := strings.CutPrefix(path, dir)
		return ok && (rest == "" || os.IsPathSeparator(rest[0]))
	})
}

// inside returns path relative to dir, if it is dir or lies below it.
func inside(dir, path string) (rel string, ok bool) {
	rel, err := filepath.Rel(dir, path)
	return rel, err == nil && filepath.IsLocal(rel)
}
