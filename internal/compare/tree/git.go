package tree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/run/proc"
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

func isRepo(dir string) bool { return exists(filepath.Join(dir, ".git")) }

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// A Message is the text of a commit.
type Message struct{ Commit, Text string }

// Messages returns those of the commits that HEAD has and commit lacks.
func (r *Repo) Messages(ctx context.Context, commit string) ([]Message, error) {
	if r.Head(ctx) == "" {
		return nil, nil // a new branch with no history
	}
	entries, err := gitList(ctx, r.Root, nil, "log", "--no-show-signature", "--format=%H %B", commit+"..HEAD", "--")
	var messages []Message
	for _, entry := range entries {
		hash, text, _ := strings.Cut(entry, " ")
		messages = append(messages, Message{hash, text})
	}
	return messages, err
}

// gitList runs a command with -z, and returns its entries.
func gitList(ctx context.Context, dir string, env []string, command string, args ...string) ([]string, error) {
	out, err := git(ctx, dir, env, append([]string{command, "-z"}, args...)...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

func git(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	return gitWithInput(ctx, dir, env, "", args...)
}

// gitWithInput runs a command, with the settings off that would write to the
// repository, run the user's hooks or leave files out.
func gitWithInput(ctx context.Context, dir string, env []string, input string, args ...string) (string, error) {
	settings := []string{
		"--no-optional-locks", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false",
	}
	if len(env) > 0 { // the index is one of our own
		settings = append(settings, "-c", "core.sparseCheckout=false")
	}
	cmd := proc.Command(ctx, dir, nil, "git", append(settings, args...)...)
	// Inside a git hook these name the outer repository, even in a submodule.
	cmd.Env = slices.DeleteFunc(cmd.Env, func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return name == "GIT_DIR" || name == "GIT_INDEX_FILE" || name == "GIT_WORK_TREE"
	})
	cmd.Env = append(cmd.Env, env...)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w", args[0], err)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}
