package warmonly

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/program"
	"github.com/perfvet/perfvet/internal/lint/summary"
	"github.com/perfvet/perfvet/internal/lint/trace"
)

//go:embed doc.go
var doc string

// Analyzer reports benchmarks that skip a build or cache miss that production pays.
var Analyzer = &analysis.Analyzer{
	Name:     "warmonly",
	Doc:      check.Doc(doc, "warmonly"),
	Requires: trace.Requires(),
	Run: func(pass *analysis.Pass) (any, error) {
		known := verdicts{}
		trace.Judge(pass, known.warmCache, known.hoistedBuild)
		return nil, nil
	},
}

// A claim is what a benchmark's name says about the state that it runs in.
type claim int

const (
	silent claim = iota
	warm
	cold
)

var (
	coldWords = []string{"cold", "uncached", "nocache", "no cache", "not cached", "without cache", "cache miss", "miss", "misses"}
	warmWords = []string{
		"warm", "warmed", "hot", "hit", "hits", "cached", "with cache", "memoized", "memoised", "reuse", "reused", "reusing",
		"steady", "primed", "compiled", "precompiled", "prebuilt", "precomputed", "prepared", "amortized", "amortised", "repeated",
	}
)

// claimOf reads r's name, innermost part first. A word that only names the timed
// function claims nothing.
func claimOf(r *trace.Region, timed *trace.Call) claim {
	says := func(part string, words []string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return fault.Says(part, w) && !fault.Says(timed.ID.Short(), w) })
	}
	for _, part := range slices.Backward(strings.Split(r.Label, "/")) {
		switch {
		case says(part, coldWords):
			return cold
		case says(part, warmWords):
			return warm
		}
	}
	return silent
}

// warmCache finds a cache that only r's first iteration misses.
func (v verdicts) warmCache(p *program.Program, r *trace.Region) *trace.Suspicion {
	if r.Loop != r.Scope {
		return nil // a phase: the steps round it are the loop
	}
	var tried []*trace.Memo
	for _, m := range r.Trace.Memos {
		entry := r.Entry(m.Scope)
		if entry == nil || m.Stub != nil || m.Scope.Unlikely || !isCostly(m, entry) || slices.ContainsFunc(tried, m.Same) {
			continue
		}
		if tried = append(tried, m); claimOf(r, entry) == warm || m.MayMiss(r.Scope) {
			continue
		}
		if why := v.whoMisses(p, r, entry, m); why != nil {
			return &trace.Suspicion{
				Call: entry,
				Message: fmt.Sprintf("%s %s only on the first %s, but %s; %s",
					entry.ID.Short(), describe(m), iteration(r), why.fact, why.remedy),
				Witnesses: []trace.Witness{why.witness, m.Witness("later %ss find the work done here", iteration(r))},
				ExcusedBy: func(other *trace.Region) bool { return paysFor(other, m, why) },
			}
		}
	}
	return nil
}

// minShare is the inverse of the least part of a timed call that a miss must be.
const minShare = 16

// isCostly tells a miss that matters from one that makes room, or is lost in the rest of entry.
func isCostly(m *trace.Memo, entry *trace.Call) bool {
	return m.Cost >= summary.CostCall && minShare*m.Cost >= entry.Cost
}

func describe(m *trace.Memo) string {
	name := m.Name().Short()
	if name == "" {
		name = cmp.Or(string(m.Name()), "its cache")
	}
	switch m.Kind {
	case trace.Keyed:
		return "misses " + name
	case trace.Grown:
		return "grows " + name
	}
	return "does the work that " + name + " guards"
}

func iteration(r *trace.Region) string {
	if r.Scenario {
		return "step"
	}
	return "iteration"
}

// whoMisses returns the evidence that the miss of m matters, or nil.
func (v verdicts) whoMisses(p *program.Program, r *trace.Region, entry *trace.Call, m *trace.Memo) *evidence {
	if claimOf(r, entry) == cold && isTheCache(r, entry, m) {
		return &evidence{
			fact:    "the benchmark's name says that it runs cold",
			remedy:  "empty the cache in the loop",
			witness: trace.Declaration(r.Trace.Root, "%s promises a miss", r.Name),
		}
	}
	s := survey{Program: p, keyed: m.Key() != nil, subject: func(t *trace.Trace, c *trace.Call) (*trace.Object, *trace.Memo) {
		for _, other := range t.Memos {
			if other.Same(m) && c.Contains(other.Scope) {
				return other.Owner(), other
			}
		}
		return nil, nil
	}}
	// Production may come in below the function that the benchmark calls.
	var outer summary.ID
	for _, c := range m.Scope.Stack() {
		if answer := v.ask(s, question{test: m.Node, subject: m.Name(), callee: c.ID, except: outer}); answer.found != nil || answer.kept {
			return cmp.Or(answer.evidence(), keeper(entry, m))
		}
		outer = c.ID
	}
	return keeper(entry, m)
}

// isTheCache reports whether m is the cache that a name speaks of: its miss is
// most of the work, and r goes on missing no other.
func isTheCache(r *trace.Region, entry *trace.Call, m *trace.Memo) bool {
	return 2*m.Cost >= entry.Cost && !slices.ContainsFunc(r.Trace.Memos, func(other *trace.Memo) bool {
		return other.Cost >= summary.CostCall && r.Entry(other.Scope) != nil && !m.Holds(other) && other.MayMiss(r.Scope)
	})
}

// keeper returns the evidence that entry is a constructor that takes over the
// owner of m, and so meets each such owner once.
func keeper(entry *trace.Call, m *trace.Memo) *evidence {
	if !strings.HasPrefix(entry.ID.Short(), "New") || len(entry.Results) == 0 || m.Kind == trace.Lazy && m.Cost < summary.CostLoop {
		return nil
	}
	built := entry.Results[0].Object()
	for _, arg := range entry.Args {
		if o := arg.Object(); built != nil && o != nil && built.Holds(o) && (m.Owner().Within(o) || o.Holds(m.Owner())) {
			return &evidence{
				fact:    entry.ID.Short() + " is a constructor, which production gives a new argument each time",
				remedy:  "make the argument in the loop",
				witness: trace.Declaration(entry.Callee, "%s keeps its argument in what it returns", entry.ID.Short()),
			}
		}
	}
	return nil
}

// paysFor reports whether r times the miss of m, by missing or by doing the work itself.
func paysFor(r *trace.Region, m *trace.Memo, why *evidence) bool {
	misses := func(other *trace.Memo) bool {
		if !other.Same(m) || r.Entry(other.Scope) == nil {
			return false
		}
		if r.Loop != nil {
			return other.MayMiss(r.Loop)
		}
		// An episode pays for a miss that comes once, unless its Setup has been there first.
		first := r.Trace.Memos[slices.IndexFunc(r.Trace.Memos, func(o *trace.Memo) bool { return o.Same(m) && o.Owner() == other.Owner() || o == other })]
		return !why.inLoop && first == other && other.Owner().BornIn(r.Scope)
	}
	does := func(c *trace.Call) bool {
		return slices.ContainsFunc(m.Work, func(work *trace.Call) bool { return work.ID == c.ID && 2*work.Cost > m.Cost })
	}
	return slices.ContainsFunc(r.Trace.Memos, misses) || slices.ContainsFunc(r.Subjects(), does)
}
