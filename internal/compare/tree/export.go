package tree

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/text/shell"
)

// An exporter writes the files of a commit as a checkout of it would leave
// them in this clone: with its filters, its sparse patterns and its submodules.
type exporter struct {
	omit  []string
	lacks []string // submodules of which there is no repository
}

// A source is a repository to export from.
type source struct {
	home   string // its folder in the working tree, or where that was
	gitDir string // set if home does not hold it, as for a submodule that has moved
}

// A checkout is the export of one repository.
type checkout struct {
	dir string // where git runs
	env []string
	dst string
}

func (e *exporter) export(ctx context.Context, from source, commit, dst string) error {
	if err := os.MkdirAll(dst, 0o777); err != nil {
		return err
	}
	// An index of its own leaves the user's alone, and unlike a linked
	// worktree leaves nothing behind in the repository after a crash.
	index := dst + ".perfvet-index"
	defer os.Remove(index)
	c := checkout{dir: from.home, env: []string{"GIT_INDEX_FILE=" + index}, dst: dst}
	if from.gitDir != "" {
		c.dir, c.env = dst, append(c.env, "GIT_DIR="+from.gitDir, "GIT_WORK_TREE="+dst)
	}
	if _, err := git(ctx, c.dir, c.env, "cat-file", "-e", commit); err != nil {
		return fmt.Errorf("submodule %s lacks commit %.12s: run %s", from.home, commit, from.command("fetch", "origin", commit))
	}
	if _, err := git(ctx, c.dir, c.env, "read-tree", commit); err != nil {
		return err
	}
	entries, err := gitList(ctx, c.dir, c.env, "ls-files", "--stage")
	if err != nil {
		return err
	}
	unchecked, err := from.outsideSparseCheckout(ctx)
	if err != nil {
		return err
	}
	var files []string
	for _, entry := range entries {
		info, name, _ := strings.Cut(entry, "\t") // mode, hash and stage
		switch fields := strings.Fields(info); {
		case unchecked(name), omitted(e.omit, filepath.Join(from.home, name)):
		case fields[0] != "160000":
			files = append(files, name)
		default:
			if err := e.exportSubmodule(ctx, from, c, commit, name, fields[1]); err != nil {
				return err
			}
		}
	}
	if err := c.write(ctx, files, "GIT_LFS_SKIP_SMUDGE=1"); err != nil {
		return err
	}
	return c.smudge(ctx, from, commit)
}

// command returns a git command for the user to run on the repository.
func (s source) command(args ...string) string {
	if s.gitDir != "" {
		return shell.Join(append([]string{"git", "--git-dir", s.gitDir, "--work-tree", "."}, args...)...)
	}
	return shell.Join(append([]string{"git", "-C", s.home}, args...)...)
}

func (c checkout) write(ctx context.Context, files []string, env ...string) error {
	if len(files) == 0 {
		return nil
	}
	_, err := gitWithInput(ctx, c.dir, slices.Concat(c.env, env), strings.Join(files, "\x00"),
		"checkout-index", "--force", "-z", "--stdin", "--prefix="+filepath.ToSlash(c.dst)+"/")
	return err
}

// outsideSparseCheckout returns a test for the names that the working tree
// lacks because of its sparse patterns, and not because they were deleted.
func (s source) outsideSparseCheckout(ctx context.Context) (func(name string) bool, error) {
	if s.gitDir != "" {
		return func(string) bool { return false }, nil
	}
	entries, err := gitList(ctx, s.home, nil, "ls-files", "-t")
	absent := map[string]bool{} // files, and folders of them
	for _, entry := range entries {
		name, skipped := strings.CutPrefix(entry, "S ")
		for ; skipped && !absent[name] && !exists(filepath.Join(s.home, name)); name = path.Dir(name) {
			absent[name] = true
		}
	}
	return func(name string) bool {
		for ; name != "."; name = path.Dir(name) {
			if absent[name] {
				return true
			}
		}
		return false
	}, err
}

func (e *exporter) exportSubmodule(ctx context.Context, parent source, c checkout, commit, name, pinned string) error {
	sub, dst := source{home: filepath.Join(parent.home, name)}, filepath.Join(c.dst, name)
	if entries, err := os.ReadDir(sub.home); err == nil && len(entries) == 0 {
		return nil // the working tree has not checked it out either
	}
	kept := c.submoduleDir(ctx, commit, name)
	if _, err := git(ctx, sub.home, nil, "cat-file", "-e", pinned); err == nil && isRepo(sub.home) {
		return e.export(ctx, sub, pinned, dst)
	}
	if kept != "" {
		sub.gitDir = kept
		return e.export(ctx, sub, pinned, dst)
	}
	if isRepo(sub.home) {
		return e.export(ctx, sub, pinned, dst) // which says how to fetch the commit
	}
	e.lacks = append(e.lacks, sub.home)
	return nil
}

// submoduleDir returns where git keeps the submodule that commit has at name,
// or "". It is kept under its first name, even once it is moved or removed.
func (c checkout) submoduleDir(ctx context.Context, commit, name string) string {
	settings, _ := gitList(ctx, c.dir, c.env, "config", "--blob", commit+":.gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "\n")
		id := strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
		if value != name || !filepath.IsLocal(id) {
			continue
		}
		if dir, err := git(ctx, c.dir, c.env, "rev-parse", "--absolute-git-dir"); err == nil && exists(filepath.Join(dir, "modules", id)) {
			return filepath.Join(dir, "modules", id)
		}
	}
	return ""
}

// smudge replaces the pointers of Git LFS by their contents, for the files
// whose contents the working tree has. The others may be gigabytes on a server.
func (c checkout) smudge(ctx context.Context, from source, commit string) error {
	names, err := gitList(ctx, c.dir, c.env, "ls-files", ":(attr:filter=lfs)")
	if err != nil {
		return err
	}
	var wanted, moved []string
	for _, name := range names {
		stored, checkedOut := start(filepath.Join(c.dst, name))
		current, present := start(filepath.Join(from.home, name))
		switch {
		case !checkedOut:
		case !present:
			moved = append(moved, name)
		case !bytes.Equal(current, stored) && !isPointer(current):
			wanted = append(wanted, name)
		}
	}
	if len(moved) > 0 && from.holdsLFSContents(ctx) {
		wanted = append(wanted, moved...)
	}
	if err := c.write(ctx, wanted, "GIT_LFS_SKIP_SMUDGE="); err != nil {
		return fmt.Errorf("%w\nrun %s, or leave the file out with -omit", err, from.command("lfs", "fetch", "origin", commit))
	}
	return nil
}

// holdsLFSContents reports whether the working tree has fetched any file of Git LFS.
func (s source) holdsLFSContents(ctx context.Context) bool {
	names, _ := gitList(ctx, s.home, nil, "ls-files", ":(attr:filter=lfs)") // none, if its folder is gone
	return slices.ContainsFunc(names, func(name string) bool {
		data, _ := start(filepath.Join(s.home, name))
		return len(data) > 0 && !isPointer(data)
	})
}

func isPointer(data []byte) bool {
	return bytes.HasPrefix(data, []byte("version https://git-lfs.github.com/spec/"))
}

// start returns the first kibibyte of a file, which is the most that a pointer has.
func start(name string) (data []byte, ok bool) {
	f, err := os.Open(name)
	if err != nil {
		return nil, false
	}
	defer f.Close()
	data, err = io.ReadAll(io.LimitReader(f, 1024))
	return data, err == nil
}
