// Package tree copies a git revision and the working tree side by side, so
// that both can be built and run without touching the original.
package tree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A Tree is a copy of the repository.
type Tree struct {
	repo *Repo
	top  string // holds Root, and a go.work file from outside the repository
	work string // the go.work file in force, relative to top; "" for none
}

// Root returns the copy's top folder.
func (t Tree) Root() string { return filepath.Join(t.top, "src") }

// Dir returns the copy of the folder that the repository was opened in.
func (t Tree) Dir() string { return filepath.Join(t.Root(), t.repo.prefix) }

// Env returns the settings that the go command needs in the copy.
func (t Tree) Env() []string {
	if t.work == "" {
		return []string{"GOWORK=off"}
	}
	return []string{"GOWORK=" + filepath.Join(t.top, t.work)}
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
	for dir := filepath.Join("src", t.repo.prefix); dir != "."; dir = filepath.Dir(dir) {
		if file := filepath.Join(dir, name); exists(filepath.Join(t.top, file)) {
			return file
		}
	}
	return ""
}

// A Pair is the two sides of a comparison. Their paths are equally long.
type Pair struct{ Base, Head Tree }

// Copy writes commit and the working tree into scratch, an empty folder whose
// path is free of symbolic links. Uncommitted changes and untracked files are
// in the head only. What git ignores, such as generated code, is in both.
// gowork is the value of "go env GOWORK" in the working tree.
func (r *Repo) Copy(ctx context.Context, commit, gowork, scratch string) (Pair, error) {
	p := Pair{
		Base: Tree{repo: r, top: filepath.Join(scratch, "base")},
		Head: Tree{repo: r, top: filepath.Join(scratch, "head")},
	}
	if err := export(ctx, r.Root, commit, p.Base.Root()); err != nil {
		return Pair{}, fmt.Errorf("checking out %.12s: %w", commit, err)
	}
	files := listing{root: r.Root, scratch: scratch}
	if err := files.add(ctx, "."); err != nil {
		return Pair{}, err
	}
	if err := errors.Join(files.copyTo(ctx, p.Head.Root(), true), files.copyTo(ctx, p.Base.Root(), false)); err != nil {
		return Pair{}, fmt.Errorf("copying the working tree: %w", err)
	}
	err := errors.Join(p.Base.rehome(gowork, files.large), p.Head.rehome(gowork, files.large))
	return p, err
}

// BaseAsHead calls f with the base moved to where the head is. A binary holds
// the paths of its source, so only then can the two be built identically.
// (-trimpath would do that too, but it recompiles every dependency and breaks
// tests that find their files through runtime.Caller.)
func (p Pair) BaseAsHead(f func(base Tree)) error {
	if err := p.swap(); err != nil {
		return err
	}
	moved := p.Base
	moved.top = p.Head.top
	f(moved)
	return p.swap()
}

func (p Pair) swap() error {
	aside := p.Head.top + ".aside"
	for _, move := range [][2]string{{p.Head.top, aside}, {p.Base.top, p.Head.top}, {aside, p.Base.top}} {
		if err := os.Rename(move[0], move[1]); err != nil {
			return err
		}
	}
	return nil
}

// inside returns path relative to dir, if it is dir or lies below it.
func inside(dir, path string) (rel string, ok bool) {
	rel, err := filepath.Rel(dir, path)
	return rel, err == nil && filepath.IsLocal(rel)
}
