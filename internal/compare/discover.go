package compare

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/compare/bench"
	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/run/testname"
)

// tryOnce returns the job that runs what is selected of a function, for one iteration.
func (s *suite) tryOnce(m match, side side) bench.Job {
	return bench.Job{
		Pattern: s.Bench.Pattern(m[head].Name, m[side].Name), Iterations: 1, Patience: s.patience(),
		Flags: []string{"-test.skip=" + s.Skip.String()},
	}
}

// discover runs a function for one iteration on each side, which is the only
// way to learn its sub-benchmarks. It settles those that cannot be compared,
// and returns a trial for each of the rest.
func (s *suite) discover(ctx context.Context, m match) (trials []*trial) {
	s.Progress("%s: trying %s", s.path(), m[head].Name)
	runs := inTurn(func(side side) *bench.Transcript { return s.binaries[side].Run(ctx, s.tryOnce(m, side)) })
	s.cpu = cmp.Or(s.cpu, runs[head].CPU)
	var own both[[]string] // the rest of each name, after the function's
	for _, side := range []side{head, base} {
		if err := runs[side].Err; err != nil {
			s.fail(s.outcome(m, ""), side, err)
			return nil
		}
		for _, e := range runs[side].Entries {
			own[side] = append(own[side], strings.TrimPrefix(e.Name, m[side].Name))
		}
	}
	var subs []string
	for _, sub := range slices.Concat(own[head], own[base]) {
		if !slices.Contains(subs, sub) && !s.Skip.Skips(m[head].Name+sub) {
			subs = append(subs, sub)
		}
	}
	for _, sub := range subs {
		entries := s.entries(ctx, m, sub, runs)
		if s.settleUncomparable(m, sub, entries, subs) {
			continue
		}
		if was, is := namesakes(own[base], sub), namesakes(own[head], sub); was != is && !runs[base].Cut && !runs[head].Cut {
			s.settle(s.outcome(m, sub), Broken, fmt.Sprintf("its name is shared by %d sub-benchmarks, and was by %d, "+
				"so their order cannot pair them: give each a name of its own", is, was))
			continue
		}
		trials = append(trials, s.newTrial(m, sub, both[bench.Result]{entries[base].Result, entries[head].Result}))
	}
	for _, t := range trials {
		t.terms.Share = s.share / float64(len(trials))
		if len(own[base]) == 1 && len(own[head]) == 1 {
			t.tried = runs
		}
	}
	return trials
}

// entries returns what became of a sub-benchmark on each side: nil where there is none.
func (s *suite) entries(ctx context.Context, m match, sub string, runs both[*bench.Transcript]) (entries both[*bench.Entry]) {
	for _, side := range sides {
		name := m[side].Name + sub
		if entries[side] = runs[side].Find(name); entries[side] == nil && runs[side].Cut { // a sibling may have crashed before its turn
			entries[side] = s.binaries[side].Run(ctx, bench.Job{Pattern: testname.Pattern(name), Iterations: 1, Patience: s.patience()}).Find(name)
		}
	}
	return entries
}

// settleUncomparable settles a sub-benchmark that does not work on both sides,
// and reports whether it did. subs are all of the function's.
func (s *suite) settleUncomparable(m match, sub string, entries both[*bench.Entry], subs []string) bool {
	b, h := entries[base], entries[head]
	ranAtBase := b != nil && b.Lines > 0 && b.Err == nil
	hasBelow := slices.ContainsFunc(subs, func(s string) bool { return strings.HasPrefix(s, sub+"/") })
	switch {
	case h != nil && h.Name != m[head].Name+sub && slices.Contains(subs, strings.TrimPrefix(h.Name, m[head].Name)):
		// The benchmark above it stopped at the head, and is reported instead.
	case h != nil && h.Err != nil:
		s.fail(s.outcome(m, sub), head, h.Err)
	case h != nil && h.Skipped && (ranAtBase || b == nil && hasBelow):
		o := s.outcome(m, sub)
		o.Unchecked = true
		s.settle(o, Skipped, "it ran at "+s.Ref+", and skips in the working tree\nif that is meant, leave it out with -skip")
	case h != nil && h.Skipped:
		s.settle(s.outcome(m, sub), Skipped, "it skips in the working tree, and gave no result at "+s.Ref)
	case h == nil && !ranAtBase && hasBelow:
		// It stopped only at the base, which each sub-benchmark is told.
	case h == nil:
		s.settle(s.outcome(m, sub), Removed, "")
	case b == nil:
		s.settle(s.outcome(m, sub), Added, "")
	case b.Err != nil:
		s.fail(s.outcome(m, sub), base, b.Err)
	case b.Skipped:
		s.settle(s.outcome(m, sub), Skipped, "it skips at the base")
	default:
		return false
	}
	return true
}

// serial matches what package testing adds to a name that is empty or taken.
var serial = regexp.MustCompile(`#\d\d+(/|$)`)

// namesakes returns how many of subs were given the same name as sub.
func namesakes(subs []string, sub string) (n int) {
	for _, other := range subs {
		if serial.ReplaceAllString(other, "$1") == serial.ReplaceAllString(sub, "$1") {
			n++
		}
	}
	return n
}

func (s *suite) newTrial(m match, sub string, first both[bench.Result]) *trial {
	t := &trial{suite: s, Outcome: s.outcome(m, sub), names: both[string]{m[base].Name + sub, m[head].Name + sub}, first: first, exclusive: s.Serial}
	t.terms.Allowances = s.applyPolicy(t.Outcome, m[head])
	t.terms.Threshold = float64(t.Threshold)
	edited := m[base].Body != m[head].Body
	if edited {
		t.Notes = append(t.Notes, "the benchmark's own code differs too")
	}
	if _, timed := first[head].Value(results.Warm); !timed {
		t.Notes = append(t.Notes, "it reports no ns/op, so its time is not judged")
	}
	// Calls that the base does not report were none, unless it had no way to count them.
	t.first[head].Values = slices.DeleteFunc(slices.Clone(first[head].Values), func(v results.Value) bool {
		mark, isCalls := strings.CutSuffix(v.Unit, results.CallsSuffix)
		if _, reported := first[base].Value(v.Unit); !isCalls || reported || s.changes.Declares(s.builds[base], mark) {
			return false
		}
		return edited || s.changes.Declares(s.builds[head], mark)
	})
	return t
}
