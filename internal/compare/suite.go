package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/perfvet/perfvet/internal/compare/bench"
	"github.com/perfvet/perfvet/internal/compare/tree"
)

// A suite is the work on one package. Its benchmarks share each link.
type suite struct {
	*comparison
	packages both[*bench.Package] // nil on a side that lacks it
	matches  []match
	share    float64 // of the whole comparison's risk, for each function

	binaries     both[bench.Binary] // of the current layout
	sameTestdata bool
	cpu          string
}

func (s *suite) path() string { return cmp.Or(s.packages[head], s.packages[base]).ImportPath }

// run adds the suite's benchmarks to the report.
func (s *suite) run(ctx context.Context) error {
	for _, m := range s.matches {
		switch {
		case m[head] == nil:
			s.outcome(m, "").Status = Removed
		case m[base] == nil:
			s.outcome(m, "").Status = Added
		}
	}
	if s.matches = slices.DeleteFunc(s.matches, func(m match) bool { return !m.common() }); len(s.matches) == 0 {
		return nil
	}
	status, cause, err := s.build(ctx)
	if err != nil {
		return err
	}
	if status != "" {
		for _, m := range s.matches {
			s.outcome(m, "").end(status, cause)
		}
		return nil
	}
	var trials []*trial
	for _, m := range s.matches {
		trials = append(trials, s.discover(ctx, m)...)
	}
	if err := s.measure(ctx, trials); err != nil {
		return err
	}
	return s.keep(trials)
}

// outcome adds an entry to the report for a function, or for a sub-benchmark
// of it whose name ends in sub.
func (s *suite) outcome(m match, sub string) *Outcome {
	f := m.latest()
	o := &Outcome{Package: s.path(), Name: f.Name + sub, File: s.trees.Base.Original(s.trees.Head.Original(f.File)), Line: f.Line}
	if m.common() && m[base].Name != f.Name {
		o.Was = m[base].Name + sub
	}
	s.report.Outcomes = append(s.report.Outcomes, o)
	return o
}

// build links the first layout. If there is nothing to measure, status says
// so for the whole package, and cause tells why.
func (s *suite) build(ctx context.Context) (status Status, cause string, err error) {
	s.Progress("building %s", s.path())
	layout := newLayout()
	if err := s.link(ctx, head, layout); err != nil {
		return Broken, s.unbuilt(err), nil
	}
	errBase := s.baseErr
	if errBase == nil {
		errBase = s.packages[base].Err
	}
	if s.sameTestdata = s.trees.SameTestdata(s.packages[head].Dir); s.sameTestdata && errBase == nil {
		twin := filepath.Join(s.scratch, "twin.exe")
		err := s.trees.BaseAsHead(func(moved tree.Tree) {
			_, errBase = s.tools[base].Link(ctx, s.site(base, moved), s.packages[base], layout, twin)
		})
		if err != nil || errBase == nil && tree.SameFile(twin, s.binaries[head].Path) {
			return Identical, "", err
		}
	}
	if errBase == nil {
		errBase = s.link(ctx, base, layout)
	}
	if errBase != nil {
		return BrokenAtBase, s.unbuilt(errBase), nil //nolint:nilerr // it is an outcome, and the other packages go on
	}
	return "", "", nil
}

func (s *suite) unbuilt(err error) string { return "it does not build:\n" + s.original(err).Error() }

// newLayout draws at random, so that running again is a fresh trial. Both
// sides get the same number: the less they differ, the more alike it lays them out.
func newLayout() int32 { return 1 + rand.Int32N(math.MaxInt32) }

func (s *suite) link(ctx context.Context, side side, layout int32) (err error) {
	out := filepath.Join(s.scratch, side.String()+".exe") // the suffix that Windows needs does no harm elsewhere
	s.binaries[side], err = s.tools[side].Link(ctx, s.site(side, s.tree(side)), s.packages[side], layout, out)
	return err
}

// measure gives each trial one layout after another, until it is settled or
// has spent its budget.
func (s *suite) measure(ctx context.Context, trials []*trial) error {
	for i, t := range trials {
		s.Progress("%s: sizing %s (%d of %d)", s.path(), t.Name, i+1, len(trials))
		t.begin(ctx)
	}
	open := slices.DeleteFunc(slices.Clone(trials), (*trial).done)
	for round := 1; len(open) > 0; round++ {
		start := time.Now()
		if round > 1 {
			s.Progress("%s: %d of %d done; linking layout %d", s.path(), len(trials)-len(open), len(trials), round)
			layout := newLayout()
			errs := together(func(side side) error { return s.link(ctx, side, layout) })
			if err := errors.Join(errs[:]...); err != nil {
				return fmt.Errorf("linking %s again: %w", s.path(), s.original(err))
			}
		}
		linking := time.Since(start) / time.Duration(len(open))
		for _, t := range open {
			s.Progress("%s: %d of %d done; layout %d of %s", s.path(), len(trials)-len(open), len(trials), round, t.Name)
			if t.sample(ctx, linking); ctx.Err() != nil {
				return ctx.Err()
			}
			if t.Status == Regressed {
				s.Progress("%s: profiling %s", s.path(), t.Name)
				t.explain(ctx)
			}
		}
		open = slices.DeleteFunc(open, (*trial).done)
	}
	return ctx.Err()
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
