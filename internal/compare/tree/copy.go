package tree

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// An ignored file or folder past these limits is linked to, not copied.
const (
	maxIgnoredBytes = 64 << 20
	maxIgnoredFiles = 2000
)

// A listing holds the names in a working tree, relative to root.
type listing struct {
	root    string
	scratch string // left out, should it lie in the working tree

	files   []string // tracked or untracked
	ignored []string
	large   []string // ignored files and folders
}

// add lists the repository at dir, and those nested in it.
func (l *listing) add(ctx context.Context, dir string) error {
	repo := filepath.Join(l.root, dir)
	files, err := listFiles(ctx, repo, nil, "--cached", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	for _, name := range slices.Compact(files) { // a file in conflict is listed once a stage
		name = filepath.Join(dir, name)
		path := filepath.Join(l.root, name)
		info, err := os.Lstat(path)
		_, own := inside(l.scratch, path)
		switch {
		case err != nil, own: // deleted, or outside a sparse checkout
		case !info.IsDir():
			l.files = append(l.files, name)
		case isRepo(path):
			if err := l.add(ctx, name); err != nil {
				return err
			}
		}
	}
	ignored, err := listFiles(ctx, repo, nil, "--others", "--ignored", "--exclude-standard", "--directory")
	for _, name := range ignored {
		l.addIgnored(filepath.Join(dir, name))
	}
	return err
}

func (l *listing) addIgnored(name string) {
	var files []string
	var size int64
	err := filepath.WalkDir(filepath.Join(l.root, name), func(path string, d fs.DirEntry, err error) error {
		if _, own := inside(l.scratch, path); own && d.IsDir() {
			return fs.SkipDir
		}
		if err != nil || d.IsDir() {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		rel, _ := inside(l.root, path)
		files, size = append(files, rel), size+info.Size()
		if len(files) > maxIgnoredFiles || size > maxIgnoredBytes {
			return errors.New("too large")
		}
		return nil
	})
	if err != nil { // what cannot be read is no easier to copy
		l.large = append(l.large, name)
		return
	}
	l.ignored = append(l.ignored, files...)
}

// copyTo copies what is ignored to dir, and with all set the other files too.
// It replaces nothing that is there.
func (l *listing) copyTo(ctx context.Context, dir string, all bool) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	// Through a Root, no symbolic link in the copy can lead a write out of it.
	dst, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer dst.Close()
	if all {
		for _, name := range l.files {
			if err := errors.Join(ctx.Err(), l.copyFile(dst, name)); err != nil {
				return err
			}
		}
	}
	// Few ignored files matter to a build, and one that does is named when the
	// build fails. So one that is unreadable or in the way is only left out.
	for _, name := range l.ignored {
		if ctx.Err() == nil {
			_ = l.copyFile(dst, name)
		}
	}
	for _, name := range l.large {
		if dst.MkdirAll(filepath.Dir(name), 0o777) == nil {
			_ = dst.Symlink(filepath.Join(l.root, name), name)
		}
	}
	return ctx.Err()
}

func (l *listing) copyFile(dst *os.Root, name string) error {
	path := filepath.Join(l.root, name)
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	if err := dst.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	if info.Mode().Type() == fs.ModeSymlink {
		target, err := os.Readlink(path)
		if err != nil {
			return err
		}
		return dst.Symlink(target, name)
	}
	if !info.Mode().IsRegular() {
		return nil
	}
	from, err := os.Open(path)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := dst.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}
