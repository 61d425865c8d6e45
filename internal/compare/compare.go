// Package compare tells whether the benchmarks of a working tree have become
// dearer than they were at a git revision.
//
// [Run] takes these steps, a file each:
//
//	copies.go       copy both sides, and find what differs (packages tree and change)
//	plan.go         pair their packages and benchmark functions, as suites
//	identical.go    set aside the benchmarks that the change cannot touch
//	discover.go     learn the sub-benchmarks of the rest, and make a trial of each
//	schedule.go     give the trials rounds of measurement, the most doubtful first
//	ahead.go        link and time several at once, where that is safe
//	trial.go        time pairs of runs (package bench) until there is a verdict (package judge)
//	instructions.go count instructions, which give most verdicts
//	explain.go      find the culprit of a regression
//	reviewing.go    find the benchmarks that the change has made misleading (package review)
//
// Its result is a [Report], a plain value that text.go, json.go and markdown.go print.
package compare

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/perfvet/perfvet/internal/compare/bench"
	"github.com/perfvet/perfvet/internal/compare/change"
	"github.com/perfvet/perfvet/internal/compare/review"
	"github.com/perfvet/perfvet/internal/compare/tree"
	"github.com/perfvet/perfvet/internal/run/scratch"
	"github.com/perfvet/perfvet/internal/run/shard"
	"github.com/perfvet/perfvet/internal/run/testname"
	"github.com/perfvet/perfvet/internal/run/valgrind"
	"github.com/perfvet/perfvet/internal/text/atomicfile"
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
	Dir         string // a folder of the working tree
	Ref         string
	Patterns    []string // of packages, relative to Dir
	Tags        string
	Bench, Skip testname.Filter
	Shard       shard.Shard

	Omit     []string // paths, relative to Dir, to leave out of the copies
	Generate string   // a shell command that makes the base's ignored files, [ShareIgnored] or ""

	Threshold Threshold
	Budget    time.Duration // for each benchmark, its share of linking included
	Total     time.Duration // for the whole run; 0 to derive it from Budget
	Benchtime time.Duration // the shortest run
	Serial    bool          // never run two benchmark processes at once, nor confine one to a processor

	Review review.Options

	Out      string                           // where to keep results; "" for nowhere
	Progress func(format string, args ...any) // is told what is being done
	Settled  func(line string)                // is told of each benchmark as it gets its verdict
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
	report   *Report
	started  time.Time
	commits  both[string]
	accepted []acceptance

	scratch string
	trees   *tree.Pair
	changes *change.Trees

	tools   both[*bench.Toolchain]
	baseErr error // why the go command cannot work at the base
	timer   bench.Timer

	valgrind    valgrind.Tool // "" if instructions cannot be counted
	valgrindErr error         // why
	profiles    string        // the folder of regressions' profiles, once there is one
}

// Run makes the comparison. A benchmark that fails is told in the report; an
// error means that there is none, as when there is nothing to compare.
func Run(ctx context.Context, cfg Config) (*Report, error) {
	c := &comparison{Config: cfg, started: time.Now()}
	repo, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	folder, err := scratch.Named("", repo.Root)
	if err != nil {
		return nil, err
	}
	defer folder.Remove()
	if err := c.copy(ctx, repo, folder.Path); err != nil {
		return nil, err
	}
	suites, err := c.plan(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.measureAndReview(ctx, suites); err != nil {
		return nil, err
	}
	c.report.sort()
	return c.report, nil
}

// open finds the revision, and refuses at once what would fail after an hour's work.
func (c *comparison) open(ctx context.Context) (*tree.Repo, error) {
	repo, err := tree.Open(ctx, c.Dir)
	if err != nil {
		return nil, err
	}
	commit, err := repo.Resolve(ctx, c.Ref)
	if err != nil {
		return nil, err
	}
	c.commits = both[string]{commit, repo.Head(ctx)}
	c.report = &Report{Ref: c.Ref, Commit: commit, Threshold: c.Threshold, Shard: c.Shard}
	for _, s := range sides {
		if c.Out == "" {
			break
		}
		if err := atomicfile.CheckDir(filepath.Join(c.Out, s.String())); err != nil {
			return nil, fmt.Errorf("-o: %w", err)
		}
	}
	messages, err := repo.Messages(ctx, commit)
	if err != nil {
		return nil, err
	}
	c.accepted, c.report.Warnings = readTrailers(messages)
	return repo, nil
}
