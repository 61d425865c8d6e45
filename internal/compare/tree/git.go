package tree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/text/shell"
)

// A Repo is a git working tree. Nothing here writes to it or to its git directory.
type Repo struct {
	Root   string // free of symbolic links
	prefix string // the folder that it was opened in, relative to Root
}

// Open returns the repository that holds dir.
func Open(ctx context.Context, dir string) (*Repo, error) {
	out, err := git(ctx, dir, nil, "rev-parse", "--show-toplevel", "--show-prefix")
	if err != nil {
		return nil, fmt.Errorf("run this in a git working tree: %w", err)
	}
	root, prefix, _ := strings.Cut(out, "\n")
	if root, err = filepath.EvalSymlinks(root); err != nil {
		return nil, err
	}
	return &Repo{Root: root, prefix: filepath.FromSlash(prefix)}, nil
}

// Resolve returns the commit that ref names, or an error that says how to get it.
func (r *Repo) Resolve(ctx context.Context, ref string) (string, error) {
	if commit, ok := r.commit(ctx, ref); ok {
		return commit, nil
	}
	if _, ok := r.commit(ctx, "origin/"+ref); ok {
		return "", fmt.Errorf("unknown revision %q: there is no such local branch; compare with origin/%s", ref, ref)
	}
	if _, ok := r.commit(ctx, "HEAD"); !ok {
		return "", fmt.Errorf("unknown revision %q: the repository has no commits; commit the code to compare with first", ref)
	}
	if strings.HasPrefix(ref, ".") || strings.HasSuffix(ref, "/...") { // a pattern of packages
		return "", fmt.Errorf("unknown revision %q: the revision comes first, as in perfvet compare main %s", ref, ref)
	}
	if strings.Contains(ref, "..") {
		return "", fmt.Errorf("%q is a range: name one revision, which is compared with the working tree", ref)
	}
	fetch := []string{"git", "fetch", "origin"}
	if branch, ok := strings.CutPrefix(ref, "origin/"); ok && !strings.ContainsAny(branch, "~^") {
		// A clone of one branch fetches no other unless told to.
		fetch = append(fetch, branch+":refs/remotes/"+ref)
	}
	if shallow, _ := git(ctx, r.Root, nil, "rev-parse", "--is-shallow-repository"); shallow == "true" {
		return "", fmt.Errorf("unknown revision %q in this shallow clone: run %s, or give actions/checkout fetch-depth: 0",
			ref, shell.Join(slices.Insert(fetch, 2, "--unshallow")...))
	}
	return "", fmt.Errorf("unknown revision %q: name a branch, tag or commit, or run %s if it is not here yet", ref, shell.Join(fetch...))
}

// Head returns the commit that is checked out, or "" if there is none yet.
func (r *Repo) Head(ctx context.Context) string {
	commit, _ := r.commit(ctx, "HEAD")
	return commit
}

func (r *Repo) commit(ctx context.Context, ref string) (hash string, ok bool) {
	// In two steps, since a suffix would be part of the text in ":/text".
	for _, suffix := range []string{"", "^{commit}"} {
		var err error
		if ref, err = git(ctx, r.Root, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+suffix); err != nil {
			return "", false
		}
	}
	return ref, !strings.HasPrefix(ref, "^")
}

// export writes the files of commit to dst as a checkout would, filters and
// submodules included. A submodule that is not checked out stays empty.
func export(ctx context.Context, repo, commit, dst string) error {
	if err := os.MkdirAll(dst, 0o777); err != nil {
		return err
	}
	// An index of its own leaves the user's alone, and unlike a linked
	// worktree leaves nothing behind in the repository after a crash.
	index := dst + ".perfvet-index"
	defer os.Remove(index)
	env := []string{"GIT_INDEX_FILE=" + index}
	if _, err := git(ctx, repo, env, "read-tree", commit); err != nil {
		return err
	}
	if _, err := git(ctx, repo, env, "checkout-index", "--all", "--prefix="+filepath.ToSlash(dst)+"/"); err != nil {
		return err
	}
	entries, err := listFiles(ctx, repo, env, "--stage")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		link, isSubmodule := strings.CutPrefix(entry, "160000 ")
		if !isSubmodule {
			continue
		}
		pinned, _, _ := strings.Cut(link, " ")
		_, name, _ := strings.Cut(link, "\t")
		sub := Repo{Root: filepath.Join(repo, name)}
		if !isRepo(sub.Root) {
			continue
		}
		if _, ok := sub.commit(ctx, pinned); !ok {
			return fmt.Errorf("submodule %s lacks commit %.12s: run %s", name, pinned, shell.Join("git", "-C", sub.Root, "fetch", "origin", pinned))
		}
		if err := export(ctx, sub.Root, pinned, filepath.Join(dst, name)); err != nil {
			return err
		}
	}
	return nil
}

func isRepo(dir string) bool { return exists(filepath.Join(dir, ".git")) }

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

func listFiles(ctx context.Context, repo string, env []string, flags ...string) ([]string, error) {
	out, err := git(ctx, repo, env, append([]string{"ls-files", "-z"}, flags...)...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// git runs a command, with the settings off that would write to the
// repository, run the user's hooks or leave files out.
func git(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	settings := []string{
		"--no-optional-locks", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false",
	}
	if len(env) > 0 {
		settings = append(settings, "-c", "core.sparseCheckout=false")
	}
	cmd := exec.CommandContext(ctx, "git", append(settings, args...)...)
	cmd.Dir = dir
	// Inside a git hook these name the outer repository, even in a submodule.
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return name == "GIT_DIR" || name == "GIT_INDEX_FILE" || name == "GIT_WORK_TREE"
	}), env...)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return "", fmt.Errorf("git %s: %s", args[0], bytes.TrimSpace(exit.Stderr))
	}
	if err != nil {
		return "", fmt.Errorf("git %s: %w", args[0], err)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}
