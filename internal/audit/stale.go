package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/lint/summary"
)

// A package is hot if it has this share of a profile, and enough samples that
// having none of them means something: under a tenth of its time.
const (
	hotPackage = 0.05
	minSamples = 30
)

// baselineWords are those by which a name says that it is there for comparison.
var baselineWords = []string{"reference", "ref", "baseline", "naive", "old", "legacy", "slow", "generic", "fallback", "stdlib"}

// stale finds a benchmark that does most of its work under functions that have
// no samples in the profile, although their package is hot.
func (p *production) stale(t *trace) (flaw, bool) {
	if p == nil || t.long == nil || fault.Says(t.name, baselineWords...) {
		return flaw{}, false
	}
	absent := map[*summary.Func]int{}
	stacks := map[*summary.Func][]place{}
	stale, all := 0, 0
	for _, sample := range t.long.Samples {
		if f, _ := t.runner.binary.Block(sample.Block); f.Test {
			continue
		}
		all++
		stack := t.stack(sample)
		for _, frame := range stack {
			if frame.file == nil || frame.file.Test {
				continue
			}
			if fn := p.index.Func(idOf(frame)); fn != nil && p.avoids(fn) {
				absent[fn]++
				stacks[fn] = stack
				stale++
				break
			}
		}
	}
	if 2*stale <= all {
		return flaw{}, false
	}
	fn := slices.MaxFunc(slices.SortedFunc(maps.Keys(absent), byID), func(a, b *summary.Func) int { return absent[a] - absent[b] })
	n := p.packages[fn.Package]
	f := flaw{check: stalepath, at: t.callSite(stacks[fn]), message: fmt.Sprintf(
		"times %s, in which production spends no time although its package is hot\n"+
			"%s of an iteration is under functions with no samples; the package has %s of %s\n"+
			"%s evidence: they take under %s of the package's time in this profile (95%% confidence)",
		name(fn), percent(stale, all), number(n), number(p.samples), strength(n), percent(3, n))}
	if hot := p.hottestBeside(fn); hot != nil {
		f.related = []finding.Related{{
			Position: finding.At(hot.Position(hot.Pos)),
			Message:  fmt.Sprintf("production spends %s of its time in %s", percent(p.own[string(hot.ID)], p.samples), name(hot)),
		}}
	}
	return f, true
}

func byID(a, b *summary.Func) int { return cmp.Compare(a.ID, b.ID) }

// avoids reports whether fn has no samples though its package is hot. A thin
// wrapper does not count: what it calls decides.
func (p *production) avoids(fn *summary.Func) bool {
	n := p.packages[fn.Package]
	return p.under[string(fn.ID)] == 0 && n >= minSamples && float64(n) >= hotPackage*float64(p.samples) && !p.thin(fn)
}

// thin reports whether fn has no loop, and calls another function of the module.
func (p *production) thin(fn *summary.Func) (delegates bool) {
	for n := range fn.Body.All() {
		switch n.Op {
		case summary.For, summary.Range:
			return false
		case summary.Call:
			delegates = delegates || p.index.Func(n.ID) != nil
		case summary.Invoke, summary.Dynamic:
			delegates = true
		}
	}
	return delegates
}

// hottestBeside returns the function of fn's package with most samples of its own.
func (p *production) hottestBeside(fn *summary.Func) (hottest *summary.Func) {
	for _, id := range slices.Sorted(maps.Keys(p.own)) {
		other := p.index.Func(summary.ID(id))
		if other.Package == fn.Package && (hottest == nil || p.own[id] > p.own[string(hottest.ID)]) {
			hottest = other
		}
	}
	return hottest
}

// strength grades the absence of a function from n samples. By the rule of
// three, its true share is below 3/n.
func strength(n int) string {
	switch {
	case n >= 3000:
		return "strong"
	case n >= 300:
		return "fair"
	}
	return "weak"
}
