package compare

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/perfvet/perfvet/internal/compare/bench"
	"github.com/perfvet/perfvet/internal/compare/tree"
	"github.com/perfvet/perfvet/internal/run/valgrind"
)

// copy copies the two trees into folder, and finds their toolchains.
func (c *comparison) copy(ctx context.Context, repo *tree.Repo, folder string) (err error) {
	c.Progress("copying %s and the working tree", c.Ref)
	if c.scratch, err = filepath.EvalSymlinks(folder); err != nil {
		return err
	}
	for _, s := range sides {
		if err := os.Mkdir(c.temp(s), 0o777); err != nil {
			return err
		}
	}
	user, err := bench.FindToolchain(ctx, bench.Site{Dir: c.Dir}, c.Tags)
	if err != nil {
		return err
	}
	// Some CI systems keep Go's caches inside the checkout.
	omit := []string{user.GOMODCACHE, user.GOCACHE}
	for _, path := range c.Omit {
		if !filepath.IsAbs(path) {
			path = filepath.Join(c.Dir, path)
		}
		omit = append(omit, filepath.Clean(path))
	}
	c.trees, err = repo.Copy(ctx, tree.Options{Commit: c.commits[base], Scratch: c.scratch, GoWork: user.GOWORK, Omit: omit})
	if err != nil {
		return err
	}
	if !c.trees.Head.HasModule() {
		return errors.New("no go.mod or go.work in this folder or above it in the repository: name the module's folder with -C")
	}
	return c.findTools(ctx)
}

func (c *comparison) findTools(ctx context.Context) (err error) {
	if c.tools[head], err = c.findToolchain(ctx, head); err != nil {
		return c.original(err)
	}
	tools := []*bench.Toolchain{c.tools[head]}
	if c.trees.Base.HasModule() {
		if c.tools[base], c.baseErr = c.findToolchain(ctx, base); c.baseErr == nil {
			tools = append(tools, c.tools[base])
		}
	}
	if c.timer, err = bench.Hook(tools...); err != nil {
		return err
	}
	c.valgrind, c.valgrindErr = valgrind.Find()
	if c.valgrindErr == nil && !c.timer.Hooked {
		c.valgrind, c.valgrindErr = "", c.timer.Plain
	}
	return nil
}

func (c *comparison) findToolchain(ctx context.Context, s side) (*bench.Toolchain, error) {
	t, err := bench.FindToolchain(ctx, c.site(s), c.Tags)
	if err != nil {
		return nil, err
	}
	paths := []string{t.Modfile}
	for from, to := range t.UserOverlay {
		paths = append(paths, from, to)
	}
	for _, path := range paths {
		if path != "" && c.tree(s).Escapes(path) {
			return nil, fmt.Errorf("GOFLAGS names %s, through -modfile or -overlay, and that is not in the copies: write it as a relative path", path)
		}
	}
	return t, nil
}

func (c *comparison) tree(s side) tree.Tree { return both[tree.Tree]{c.trees.Base, c.trees.Head}[s] }

// temp returns a side's folder for temporary files. With one each, the sides
// cannot meet in a file of fixed name, and a killed process leaves nothing behind.
func (c *comparison) temp(s side) string { return filepath.Join(c.scratch, fmt.Sprint(int(s))) }

// site returns where the go command runs for a side.
func (c *comparison) site(s side) bench.Site {
	return bench.Site{Dir: c.tree(s).Dir(), Env: append(c.tree(s).Env(), "TMPDIR="+c.temp(s), "TMP="+c.temp(s))}
}

// runEnv returns the environment of the user's own programs on a side.
func (c *comparison) runEnv(s side) []string {
	env := slices.Concat(c.tree(s).RunEnv(), c.site(s).Env)
	tool := c.tools[s]
	// GOPATH may have moved into the copy, which has no caches.
	return append(env, tool.PathFor(env), "GOMODCACHE="+tool.GOMODCACHE, "GOCACHE="+tool.GOCACHE)
}

// originalPaths returns text with the paths of the working tree in place of those of its copies.
func (c *comparison) originalPaths(text string) string {
	return c.trees.Base.Original(c.trees.Head.Original(text))
}

func (c *comparison) original(err error) error { return errors.New(c.originalPaths(err.Error())) }
