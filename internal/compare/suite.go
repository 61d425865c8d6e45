package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/perfvet/perfvet/internal/compare/bench"
	"github.com/perfvet/perfvet/internal/compare/change"
	"github.com/perfvet/perfvet/internal/text/human"
)

// A suite is the work on one package. Its benchmarks share each link.
type suite struct {
	*comparison
	packages both[*bench.Package] // nil on a side that lacks it
	builds   both[*bench.Build]
	matches  []match
	share    float64 // of the whole comparison's risk, for each function

	dir      string             // holds its binaries
	layout   int32              // the first
	binaries both[bench.Binary] // of the current layout
	ahead    both[string]       // binaries of the first layout that are linked already, or ""
	spares   []both[string]     // binaries of later layouts that are linked already
	impact   *change.Impact
	cpu      string
	startup  time.Duration // the CPU time of a process that runs no benchmark
	narrow   bool          // its duets may have a GOMAXPROCS of 1

	trials []*trial
	rounds int
}

func (s *suite) path() string { return cmp.Or(s.packages[head], s.packages[base]).ImportPath }

// open returns the trials that have no verdict yet.
func (s *suite) open() []*trial { return slices.DeleteFunc(slices.Clone(s.trials), (*trial).done) }

// begin settles the benchmarks that need no measuring, and makes a trial of each of the rest.
func (s *suite) begin(ctx context.Context) (err error) {
	if s.matches = slices.DeleteFunc(s.matches, s.settleUnpaired); len(s.matches) == 0 {
		return nil
	}
	if s.dir, err = os.MkdirTemp(s.scratch, "bin"); err != nil {
		return err
	}
	s.Progress("building %s", s.path())
	if err := s.link(ctx, head); err != nil {
		s.settleUnbuilt(head, err)
		return ctx.Err()
	}
	sieve := s.newSieve(ctx)
	defer sieve.report()
	if s.matches = slices.DeleteFunc(s.matches, func(m match) bool { return sieve.settleFunc(ctx, m) }); len(s.matches) == 0 {
		return ctx.Err()
	}
	if err := s.linkBase(ctx); err != nil {
		s.settleUnbuilt(base, err)
		return ctx.Err()
	}
	// The user's overlay holds other source than the files that are read for this.
	s.narrow = len(s.tools[head].UserOverlay) == 0 && !slices.ContainsFunc(s.builds[:], func(b *bench.Build) bool { return b == nil || b.AsksProcs() })
	s.startup = s.binaries[head].Run(ctx, bench.Job{Pattern: "^$", Iterations: 1, Patience: s.patience()}).Used
	for _, m := range s.matches {
		trials := s.discover(ctx, m)
		s.trials = append(s.trials, slices.DeleteFunc(trials, func(t *trial) bool { return sieve.settleTrial(ctx, t) })...)
	}
	return ctx.Err()
}

// settleUnpaired settles a function that has no one counterpart, and reports whether it did.
func (s *suite) settleUnpaired(m match) bool {
	switch {
	case m[head] == nil:
		s.settle(s.outcome(m, ""), Removed, "")
	case m[base] == nil:
		s.settle(s.outcome(m, ""), Added, "")
	case hasNamesake(s.packages[head], m[head]):
		s.settle(s.outcome(m, ""), Broken, "the package and its _test package both have a "+m[head].Name+
			", which -bench cannot tell apart: rename one")
	case hasNamesake(s.packages[base], m[base]):
		s.settle(s.outcome(m, ""), BrokenAtBase, "two functions had that name, which -bench cannot tell apart")
	default:
		return false
	}
	return true
}

func hasNamesake(p *bench.Package, f *bench.Func) bool {
	// A base that does not load borrows the head's functions.
	return p != nil && len(slices.DeleteFunc(slices.Clone(p.Funcs), func(g bench.Func) bool { return g.Name != f.Name })) > 1
}

// settleUnbuilt settles every function that is left, since one side does not build.
func (s *suite) settleUnbuilt(side side, err error) {
	cause := "it does not build:\n" + s.original(err).Error()
	lacking := side == base && s.trees.Lacks != nil
	if lacking {
		cause += fmt.Sprintf("\nthis clone lacks the submodule %s: check out %s once, and run git submodule update --init",
			human.List(s.trees.Lacks, 3), s.Ref)
	}
	for _, m := range s.matches {
		o := s.outcome(m, "")
		o.Unchecked = lacking
		s.settle(o, brokenAt[side], cause)
	}
}

// outcome returns a new outcome for a function, or for a sub-benchmark of it
// whose name ends in sub.
func (s *suite) outcome(m match, sub string) *Outcome {
	f := m.latest()
	o := &Outcome{Package: s.path(), Name: f.Name + sub, File: s.originalPaths(f.File), Line: f.Line}
	if m.common() && m[base].Name != f.Name {
		o.Was = m[base].Name + sub
	}
	s.report.Outcomes = append(s.report.Outcomes, o)
	return o
}

// settle gives an outcome its status. cause says why, where the status does not.
func (s *suite) settle(o *Outcome, status Status, cause string) {
	o.Status, o.Cause = status, cause
	if status != Identical { // the sieve tells of those together
		s.Settled(s.report.line(o))
	}
}

var brokenAt = both[Status]{BrokenAtBase, Broken}

// fail settles a benchmark that failed on one side.
func (s *suite) fail(o *Outcome, side side, err error) {
	cause := s.original(err).Error()
	if errors.Is(err, bench.ErrHung) {
		cause += "\nif it is only slow, raise -budget"
	}
	o.Figures, o.Layouts = nil, 0
	if !errors.Is(err, context.Canceled) { // an interrupt is not the benchmark's failure
		s.settle(o, brokenAt[side], cause)
	}
	o.Status = brokenAt[side]
}

// newLayout draws at random, so that running again is a fresh trial. Both
// sides get the same number: the less they differ, the more alike it lays them out.
func newLayout() int32 { return 1 + rand.Int32N(math.MaxInt32) }

func (s *suite) link(ctx context.Context, side side) (err error) {
	ahead := s.ahead[side]
	if s.ahead[side] = ""; ahead != "" && os.Rename(ahead, s.binary(side, side.String()).Path) == nil {
		s.binaries[side] = s.binary(side, side.String())
		return nil
	}
	s.binaries[side], err = s.linkWith(ctx, s.tools[side], side, side.String())
	return err
}

func (s *suite) binary(side side, name string) bench.Binary {
	path := filepath.Join(s.dir, name+".exe") // the suffix that Windows needs does no harm elsewhere
	return bench.Binary{Path: path, Site: bench.Site{Dir: s.packages[side].Dir, Env: s.runEnv(side)}}
}

func (s *suite) linkWith(ctx context.Context, tool *bench.Toolchain, side side, name string) (bench.Binary, error) {
	b := s.binary(side, name)
	if err := tool.Link(ctx, s.site(side), s.packages[side].ImportPath, s.layout, b.Path); err != nil {
		return bench.Binary{}, err
	}
	return b, nil
}

// linkBase links the base's first layout, once. A suite that is identical may never need it.
func (s *suite) linkBase(ctx context.Context) error {
	switch {
	case s.baseErr != nil:
		return s.baseErr
	case s.packages[base].Err == nil && s.binaries[base].Path == "":
		s.packages[base].Err = s.link(ctx, base)
	}
	return s.packages[base].Err
}

// linkSpare links both sides in a new layout, beside the current one.
func (s *suite) linkSpare(ctx context.Context) error {
	layout := newLayout()
	var files both[string]
	errs := together(func(side side) error {
		files[side] = s.binary(side, fmt.Sprint(side, layout)).Path
		return s.tools[side].Relink(ctx, s.site(side), s.packages[side].ImportPath, layout, s.binaries[side].Path, files[side])
	})
	if err := errors.Join(errs[:]...); err != nil {
		return fmt.Errorf("linking %s again: %w", s.path(), s.original(err))
	}
	s.spares = append(s.spares, files)
	return nil
}

// relink gives both sides a new layout.
func (s *suite) relink(ctx context.Context) error {
	if len(s.spares) == 0 {
		if err := s.linkSpare(ctx); err != nil {
			return err
		}
	}
	next := s.spares[0]
	s.spares = s.spares[1:]
	return errors.Join(os.Rename(next[base], s.binaries[base].Path), os.Rename(next[head], s.binaries[head].Path))
}

// shuffled returns the sides in random order, so that neither is always first.
func shuffled() [2]side {
	first := side(rand.IntN(len(sides)))
	return [2]side{first, 1 - first}
}

// together calls f for both sides at once.
func together[T any](f func(side) T) (values both[T]) {
	var wg sync.WaitGroup
	for _, s := range shuffled() {
		wg.Go(func() { values[s] = f(s) })
	}
	wg.Wait()
	return values
}

// inTurn calls f for one side and then for the other.
func inTurn[T any](f func(side) T) (values both[T]) {
	for _, s := range shuffled() {
		values[s] = f(s)
	}
	return values
}
