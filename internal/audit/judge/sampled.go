package judge

import (
	"fmt"
	"maps"
	"slices"

	"github.com/perfvet/perfvet/internal/audit/workload"
	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
	"github.com/perfvet/perfvet/internal/text/human"
)

// A package is hot if it has this share of a profile, and enough samples that
// having none of them means something: under a tenth of its time.
const (
	hotPackage = 0.05
	minSamples = 30
)

// staleBySamples finds a benchmark that does most of its work under functions
// that have no samples in a CPU profile, although their package is hot.
func (j *judge) staleBySamples(s *workload.Samples) *flaw {
	timed, all := j.timedOutsideTests()
	forks, _ := fault.Forks(timed, j.present(s))
	stale := 0.0
	for _, f := range forks {
		stale += f.Statements
	}
	if 2*stale <= all {
		return nil
	}
	fn := forks[0].Block.Func.Declared()
	if s.Cut || j.beneath(fn, s.Roots) {
		j.excuse("%s has no samples, but the profile's stacks are cut short", fn)
		return nil
	}
	n := s.Packages[fn.File.Package]
	f := &flaw{check: stalepath, at: j.callSite(forks[0].Frames), message: fmt.Sprintf(
		"times %s, in which production spends no time although its package is hot\n"+
			"%s of an iteration is under functions with no samples; the package has %s of %s\n"+
			"%s evidence: they take under %s of the package's time in this profile (95%% confidence)",
		fn, human.Percent(min(1, stale/all)), number(n), number(s.All), strength(n), human.Percent(3/n))}
	if hot := hottestBeside(fn, s); hot != nil {
		f.related = []finding.Related{pointAtFunc(hot, fmt.Sprintf("production spends %s of its time in %s", human.Percent(s.Own[hot]/s.All), hot))}
	}
	return f
}

// present returns the timed blocks that the samples do not show production to avoid.
func (j *judge) present(s *workload.Samples) work.Counts {
	present := work.Counts{Runs: map[*block.Block]float64{}, Seen: map[*block.File]bool{}, Presence: true}
	graph := j.Later.Graph()
	delegates := func(b *block.Block) bool {
		return slices.ContainsFunc(graph.Callees(b), func(callee *block.Func) bool { return callee.File.Production() })
	}
	for b := range j.Later.Runs {
		n := s.Packages[b.File().Package]
		if !b.File().Production() || n < minSamples || n < hotPackage*s.All {
			continue
		}
		present.Seen[b.File()] = true
		// What a wrapper calls decides for it.
		if fn := b.Func.Declared(); s.Under[fn] > 0 || !b.Func.Lit && !hasLoop(fn) && slices.ContainsFunc(fn.Blocks, delegates) {
			present.Runs[b] = 1
		}
	}
	return present
}

// beneath reports whether the benchmark reaches one of the named functions by way of fn.
func (j *judge) beneath(fn *block.Func, names map[string]bool) bool {
	return slices.ContainsFunc(j.Later.Paths, func(p work.Path) bool {
		i := slices.IndexFunc(p.Frames, func(f work.Frame) bool { return f.Block != nil && f.Block.Func.Declared() == fn })
		return i >= 0 && slices.ContainsFunc(p.Frames[i+1:], func(f work.Frame) bool {
			inMain := f.Block != nil && f.Block.File().Name == "main" && names["main."+f.Block.Func.Name]
			return inMain || names[workload.Name(f.Func)]
		})
	})
}

// hottestBeside returns the function of fn's package with most samples of its own.
func hottestBeside(fn *block.Func, s *workload.Samples) (hottest *block.Func) {
	byPosition := func(a, b *block.Func) int { return work.Compare(a.Entry(), b.Entry()) }
	for _, other := range slices.SortedFunc(maps.Keys(s.Own), byPosition) {
		if other.File.Package == fn.File.Package && s.Own[other] > s.Own[hottest] {
			hottest = other
		}
	}
	return hottest
}

// strength grades the absence of a function from n samples. By the rule of
// three, its true share is below 3/n.
func strength(n float64) string {
	switch {
	case n >= 3000:
		return "strong"
	case n >= 300:
		return "fair"
	}
	return "weak"
}
