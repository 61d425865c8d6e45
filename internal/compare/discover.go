package compare

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/compare/bench"
	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/run/testname"
)

// discover runs a function for one iteration on each side, which is the only
// way to learn its sub-benchmarks. It reports those that cannot be compared,
// and returns a trial for each of the rest.
func (s *suite) discover(ctx context.Context, m match) []*trial {
	s.Progress("%s: trying %s", s.path(), m[head].Name)
	once := func(side side, pattern string) *bench.Transcript {
		return s.binaries[side].Run(ctx, bench.Job{Pattern: pattern, Iterations: 1, Patience: s.patience()})
	}
	runs := inTurn(func(side side) *bench.Transcript { return once(side, s.Bench.Pattern(m[head].Name, m[side].Name)) })
	s.cpu = cmp.Or(s.cpu, runs[head].CPU)
	for _, side := range []side{head, base} {
		if err := runs[side].Err; err != nil {
			s.fail(s.outcome(m, ""), side, err)
			return nil
		}
	}

	var subs []string
	for _, side := range []side{head, base} {
		for _, e := range runs[side].Entries {
			if sub := strings.TrimPrefix(e.Name, m[side].Name); !slices.Contains(subs, sub) {
				subs = append(subs, sub)
			}
		}
	}
	var trials []*trial
	for _, sub := range subs {
		names := both[string]{m[base].Name + sub, m[head].Name + sub}
		var entries both[*bench.Entry]
		for _, side := range sides {
			entries[side] = runs[side].Find(names[side])
			if entries[side] == nil && runs[side].Cut { // a sibling may have crashed before its turn
				entries[side] = once(side, testname.Pattern(names[side])).Find(names[side])
			}
		}
		b, h := entries[base], entries[head]
		switch {
		case h != nil && h.Name != names[head] && slices.Contains(subs, strings.TrimPrefix(h.Name, m[head].Name)):
			// The benchmark above it stopped at the head, and is reported instead.
		case h != nil && h.Err != nil:
			s.fail(s.outcome(m, sub), head, h.Err)
		case h != nil && h.Skipped:
			s.outcome(m, sub).end(Skipped, "it skips in the working tree")
		case h == nil && (b == nil || b.Err != nil || b.Skipped) && hasBelow(subs, sub):
			// It stopped only at the base, which each sub-benchmark is told.
		case h == nil:
			s.outcome(m, sub).Status = Removed
		case b == nil:
			s.outcome(m, sub).Status = Added
		case b.Err != nil:
			s.fail(s.outcome(m, sub), base, b.Err)
		case b.Skipped:
			s.outcome(m, sub).end(Skipped, "it skips at the base")
		default:
			t := &trial{suite: s, Outcome: s.outcome(m, sub), names: names, first: both[bench.Result]{b.Result, h.Result}}
			if m[base].Body != m[head].Body {
				t.Notes = append(t.Notes, "the benchmark's own code differs too")
			}
			if _, timed := h.Result.Value(results.Warm); !timed {
				t.Notes = append(t.Notes, "it reports no ns/op, so its time is not judged")
			}
			if !s.sameTestdata {
				t.Notes = append(t.Notes, "testdata differs too, and each side read its own")
			}
			trials = append(trials, t)
		}
	}
	for _, t := range trials {
		t.share = s.share / float64(len(trials))
	}
	return trials
}

func hasBelow(subs []string, sub string) bool {
	return slices.ContainsFunc(subs, func(s string) bool { return strings.HasPrefix(s, sub+"/") })
}

// fail ends a benchmark that failed on one side.
func (s *suite) fail(o *Outcome, side side, err error) {
	cause := s.original(err).Error()
	if errors.Is(err, bench.ErrHung) {
		cause += "\nif it is only slow, raise -budget"
	}
	o.end(both[Status]{BrokenAtBase, Broken}[side], cause)
}
