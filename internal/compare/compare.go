// Package compare tells whether the benchmarks of a working tree have become
// dearer than they were at a git revision.
package compare

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/perfvet/perfvet/internal/compare/bench"
	"github.com/perfvet/perfvet/internal/compare/tree"
	"github.com/perfvet/perfvet/internal/run/scratch"
	"github.com/perfvet/perfvet/internal/run/shard"
	"github.com/perfvet/perfvet/internal/run/testname"
)

// The usual settings.
const (
	DefaultThreshold = 0.05
	DefaultBudget    = time.Minute

	// DefaultBenchtime holds some twenty turns of the scheduler, and several
	// collections if the benchmark allocates much.
	DefaultBenchtime = 75 * time.Millisecond
)

// A Config says what to compare, and how.
type Config struct {
	Dir      string // a folder of the working tree
	Ref      string
	Patterns []string // of packages, relative to Dir
	Tags     string
	Bench    testname.Filter
	Shard    shard.Shard

	Threshold Threshold
	Budget    time.Duration // for each benchmark, its share of linking included
	Benchtime time.Duration // the shortest run
	Serial    bool          // never run the two sides at once, nor on one processor

	Out      string                           // where to keep results; "" for nowhere
	Progress func(format string, args ...any) // is told what is being done
}

// patience returns how long one run may take before it counts as hung.
func (c *Config) patience() time.Duration { return max(c.Budget, 10*c.Benchtime, 30*time.Second) }

// A side is the base or the head.
type side int

const (
	base side = iota
	head
)

var sides = [...]side{base, head}

func (s side) String() string { return [...]string{"base", "head"}[s] }

// both holds something of each side.
type both[T any] [len(sides)]T

// A comparison is the state of one call of [Run].
type comparison struct {
	Config
	report  *Report
	started time.Time
	scratch string
	trees   tree.Pair
	commits both[string]

	tools     both[*bench.Toolchain]
	baseErr   error // why the go command cannot work at the base
	corrected bool  // benchmarks leave out their wait for a processor
	profiles  string
}

// Run makes the comparison. A benchmark that fails is told in the report; an
// error means that there is none, as when there is nothing to compare.
func Run(ctx context.Context, cfg Config) (*Report, error) {
	repo, err := tree.Open(ctx, cfg.Dir)
	if err != nil {
		return nil, err
	}
	commit, err := repo.Resolve(ctx, cfg.Ref)
	if err != nil {
		return nil, err
	}
	c := &comparison{
		Config:  cfg,
		report:  &Report{Ref: cfg.Ref, Commit: commit, Threshold: cfg.Threshold, Budget: cfg.Budget, Shard: cfg.Shard},
		started: time.Now(),
		commits: both[string]{commit, repo.Head(ctx)},
	}
	folder, err := scratch.New("")
	if err != nil {
		return nil, err
	}
	defer folder.Remove()
	if err := c.prepare(ctx, repo, folder.Path); err != nil {
		return nil, err
	}
	suites, err := c.plan(ctx)
	if err != nil {
		return nil, err
	}
	if cfg.Out != "" { // now, rather than after an hour's work
		if err := os.MkdirAll(cfg.Out, 0o777); err != nil {
			return nil, err
		}
	}
	for _, s := range suites {
		if err := errors.Join(s.run(ctx), ctx.Err()); err != nil {
			return nil, err
		}
	}
	c.report.sort()
	return c.report, nil
}

// prepare copies the two trees and finds their toolchains.
func (c *comparison) prepare(ctx context.Context, repo *tree.Repo, folder string) (err error) {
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
	if c.trees, err = repo.Copy(ctx, c.commits[base], user.GOWORK, c.scratch); err != nil {
		return err
	}
	if !c.trees.Head.HasModule() {
		return errors.New("no go.mod or go.work in this folder or above it in the repository: name the module's folder with -C")
	}
	if c.tools[head], err = bench.FindToolchain(ctx, c.site(head, c.trees.Head), c.Tags); err != nil {
		return c.original(err)
	}
	c.tools[base] = c.tools[head]
	if c.trees.Base.HasModule() {
		if tool, err := bench.FindToolchain(ctx, c.site(base, c.trees.Base), c.Tags); err != nil {
			c.baseErr = err
		} else {
			c.tools[base] = tool
		}
	}
	c.corrected, err = bench.CorrectTimers(c.tools[:]...)
	return err
}

func (c *comparison) tree(s side) tree.Tree { return both[tree.Tree]{c.trees.Base, c.trees.Head}[s] }

// temp returns a side's folder for temporary files. With one each, the sides
// cannot meet in a file of fixed name, and a killed process leaves nothing behind.
func (c *comparison) temp(s side) string { return filepath.Join(c.scratch, fmt.Sprint(int(s))) }

func (c *comparison) site(s side, t tree.Tree) bench.Site {
	return bench.Site{Dir: t.Dir(), Env: append(t.Env(), "TMPDIR="+c.temp(s), "TMP="+c.temp(s))}
}

// original returns err with the paths of the working tree in place of those of its copies.
func (c *comparison) original(err error) error {
	return errors.New(c.trees.Base.Original(c.trees.Head.Original(err.Error())))
}
