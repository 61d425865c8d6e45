package tree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/perfvet/perfvet/internal/text/shell"
)

// A listing holds the names in a working tree, relative to root.
type listing struct {
	root string
	omit []string

	files   []string // tracked or untracked
	ignored []string // files and folders
}

// add lists the repository at dir, and those nested in it.
func (l *listing) add(ctx context.Context, dir string) error {
	repo := filepath.Join(l.root, dir)
	files, err := gitList(ctx, repo, nil, "ls-files", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	for _, name := range slices.Compact(files) { // a file in conflict is listed once a stage
		name = filepath.Join(dir, name)
		path := filepath.Join(l.root, name)
		info, err := os.Lstat(path)
		switch {
		case err != nil: // deleted, or outside a sparse checkout
		case omitted(l.omit, path):
		case !info.IsDir():
			l.files = append(l.files, name)
		case isRepo(path):
			if err := l.add(ctx, name); err != nil {
				return err
			}
		}
	}
	ignored, err := gitList(ctx, repo, nil, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
	covered := []string{""} // git also lists the files of a folder that has only ignored ones
	for _, name := range ignored {
		name = filepath.Join(dir, name)
		if !omitted(covered, name) {
			l.ignored, covered[0] = append(l.ignored, name), name
		}
	}
	return err
}

// An allowance is how much may be copied of what git does not hold: ignored
// files, and those that links lead to.
type allowance struct{ files, bytes int64 }

// limit takes some seconds to copy.
var limit = allowance{files: 100_000, bytes: 1 << 30}

// A copier writes files into a tree.
type copier struct {
	ctx  context.Context
	tree Tree
	dst  *os.Root // through which no symbolic link can lead a write out of the copy

	used    allowance
	largest string  // what has taken most of the allowance
	share   float64 // and how much
}

func newCopier(ctx context.Context, t Tree) (*copier, error) {
	if err := os.MkdirAll(t.Root(), 0o777); err != nil {
		return nil, err
	}
	dst, err := os.OpenRoot(t.top)
	return &copier{ctx: ctx, tree: t, dst: dst}, err
}

// list returns path and all that is below it, or an error if that is too much
// to copy. owner is the folder or link of the working tree to blame.
func (c *copier) list(owner, path string) (paths []string, err error) {
	before := c.used
	err = filepath.WalkDir(path, func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return nil //nolint:nilerr // a benchmark could not have read it either
		case omitted(c.tree.omit, path) && d.IsDir():
			return fs.SkipDir
		case omitted(c.tree.omit, path):
			return nil
		}
		paths = append(paths, path)
		c.used.files++
		if info, err := d.Info(); err == nil && !d.IsDir() {
			c.used.bytes += info.Size()
		}
		share := max(float64(c.used.files-before.files)/float64(limit.files), float64(c.used.bytes-before.bytes)/float64(limit.bytes))
		if share > c.share {
			c.largest, c.share = owner, share
		}
		if c.used.files > limit.files || c.used.bytes > limit.bytes {
			return fmt.Errorf("%s is too large to copy: what git ignores and what links lead to may come to %d files and %d MiB; %s",
				c.largest, limit.files, limit.bytes>>20, c.remedy(c.largest))
		}
		return c.ctx.Err()
	})
	return paths, err
}

func (c *copier) remedy(path string) string {
	if rel, err := filepath.Rel(filepath.Join(c.tree.repo.Root, c.tree.repo.prefix), path); err == nil {
		path = rel
	}
	return "if no benchmark needs it, add " + shell.Join("-omit", path)
}

// copy writes the file, link or empty folder at path to name, which is relative
// to the tree's top. It replaces nothing.
func (c *copier) copy(path, name string) error {
	info, err := os.Lstat(path)
	if err := errors.Join(err, c.ctx.Err()); err != nil {
		return err
	}
	if err := c.dst.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	switch info.Mode().Type() {
	case fs.ModeDir:
		return c.dst.MkdirAll(name, 0o777)
	case fs.ModeSymlink:
		target, err := os.Readlink(path)
		if err != nil {
			return err
		}
		return c.dst.Symlink(target, name)
	case 0:
		return c.copyFile(path, name, info)
	}
	return nil // a socket, pipe or device
}

func (c *copier) copyFile(path, name string, info fs.FileInfo) error {
	from, err := os.Open(path)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := c.dst.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	// With its old time, make takes an ignored file to be older than the base's sources.
	return errors.Join(err, to.Close(), c.dst.Chtimes(name, info.ModTime(), info.ModTime()))
}
