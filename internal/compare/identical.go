package compare

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/compare/bench"
	"github.com/perfvet/perfvet/internal/run/symtab"
	"github.com/perfvet/perfvet/internal/run/testname"
	"github.com/perfvet/perfvet/internal/text/human"
)

// A sieve finds the benchmarks that the change cannot touch. It runs the head
// with a probe in each function that may be affected, and watches for those and
// for the files that differ. Whatever goes wrong leaves a benchmark to be measured.
type sieve struct {
	*suite
	probed    *bench.Binary   // nil if every benchmark is to be measured
	untouched map[string]bool // by the name of each benchmark that has been watched
	found     int
}

func (s *suite) newSieve(ctx context.Context) *sieve {
	v := &sieve{suite: s, untouched: map[string]bool{}}
	switch {
	case s.impact.Whole != nil, len(s.tools[head].UserOverlay) > 0: // whose files are not the ones that were compared
	case !s.impact.Touches():
		v.probed = new(s.binaries[head])
	default:
		if probed, err := s.linkProbed(ctx); err == nil {
			v.probed = &probed
		}
	}
	return v
}

func (s *suite) linkProbed(ctx context.Context) (bench.Binary, error) {
	if err := s.linkBase(ctx); err != nil {
		return bench.Binary{}, err
	}
	old, errOld := symtab.Read(s.binaries[base].Path)
	now, errNow := symtab.Read(s.binaries[head].Path)
	if err := errors.Join(errOld, errNow); err != nil {
		return bench.Binary{}, err
	}
	s.impact.AddRecompiled(old, now)
	tool, err := s.tools[head].With(s.impact.Probes())
	if err != nil {
		return bench.Binary{}, err
	}
	return s.linkWith(ctx, tool, head, "probed")
}

// report tells how many benchmarks were identical.
func (v *sieve) report() {
	if v.found > 0 {
		v.Settled(fmt.Sprintf("%-*s%s: %s", statusWidth, Identical, v.path(), human.Plural(v.found, "benchmark")))
	}
}

// watch runs a job, and returns its transcript if it stayed clear of the change, or else nil.
func (v *sieve) watch(ctx context.Context, job bench.Job) *bench.Transcript {
	job.Patience = v.patience()
	run, trace, err := v.probed.Witness(ctx, job)
	if err != nil || run.Killed || v.impact.Reached(trace) || v.sharedFiles(trace) != "" {
		return nil
	}
	return run
}

// settleFunc settles a function if none of its benchmarks is touched, and
// reports whether it did. The base need not be built for that.
func (v *sieve) settleFunc(ctx context.Context, m match) bool {
	name := m[head].Name
	if v.changes.None() && v.impact.Whole == nil {
		v.found++
		v.settle(v.outcome(m, ""), Identical, "")
		return true
	}
	if v.probed == nil {
		return false
	}
	v.Progress("%s: watching %s", v.path(), name)
	run := v.watch(ctx, v.tryOnce(m, head))
	if run == nil || run.Err != nil {
		v.untouched[name] = false
		return false
	}
	// If only comments differ, one iteration is enough to see whether source is read as data.
	brief := v.changes.OnlyGo() && !v.impact.Touches()
	if !brief && slices.ContainsFunc(run.Entries, func(e *bench.Entry) bool { return e.Lines > 0 && !v.isUntouched(ctx, e.Name) }) {
		return false
	}
	for _, e := range run.Entries {
		o := v.outcome(m, strings.TrimPrefix(e.Name, name))
		if e.Skipped {
			v.settle(o, Skipped, "it skips on both sides")
			continue
		}
		if e.Err != nil {
			o.Notes = append(o.Notes, "it fails, on both sides alike: "+v.original(e.Err).Error())
		}
		v.found++
		v.settle(o, Identical, "")
	}
	return true
}

// settleTrial settles a trial whose siblings are touched and which is not, and reports whether it did.
func (v *sieve) settleTrial(ctx context.Context, t *trial) bool {
	if v.probed == nil || !v.isUntouched(ctx, t.Name) {
		return false
	}
	v.found++
	t.Notes, t.Accepted = nil, false
	v.settle(t.Outcome, Identical, "")
	return true
}

// isUntouched watches one benchmark for longer than a measured run lasts, since
// code such as a cache's eviction is reached only after many iterations.
func (v *sieve) isUntouched(ctx context.Context, name string) bool {
	if untouched, known := v.untouched[name]; known {
		return untouched
	}
	errTouched := errors.New("touched")
	try := func(iterations int) (probe, error) {
		run := v.watch(ctx, bench.Job{Pattern: testname.Pattern(name), Iterations: iterations})
		if run == nil {
			return probe{}, errTouched
		}
		result, err := run.Result(name)
		return newProbe(run, result), err
	}
	v.untouched[name] = outlast(try, v.Benchtime) == nil
	return v.untouched[name]
}
