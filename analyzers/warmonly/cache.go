package warmonly

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/production"
	"github.com/perfvet/perfvet/internal/lint/suite"
	"github.com/perfvet/perfvet/internal/lint/trace"
	"github.com/perfvet/perfvet/internal/lint/usage"
)

// warmCache finds a cache that only r's first iteration misses:
//
//	for b.Loop() {
//		x.get(key) // if x.cached[key] == nil { x.cached[key] = work(key) }
//	}
func (c checker) warmCache(_ *suite.Suite, r *trace.Region) *trace.Suspicion {
	if !r.Repeats {
		return nil // a phase: the steps round it are the loop
	}
	var tried []*trace.Cache
	for _, cache := range r.Trace.Caches {
		entry := r.Entry(cache.Point)
		if entry == nil || cache.Stub != nil || cache.Unlikely() || !isCostly(cache, entry) || slices.ContainsFunc(tried, cache.Same) {
			continue
		}
		tried = append(tried, cache)
		if cache.MayMiss(r.Span) {
			continue
		}
		if s := c.judgeHit(r, entry, cache); s != nil {
			return s
		}
	}
	return nil
}

// judgeHit returns the suspicion that it matters that entry always hits cache, or nil.
func (c checker) judgeHit(r *trace.Region, entry *trace.Call, cache *trace.Cache) *trace.Suspicion {
	turn := "iteration"
	if r.Scenario {
		turn = "step"
	}
	hits := fmt.Sprintf("%s %s only on the first %s", entry.ID.Short(), describe(cache), turn)
	test := trace.At(cache.Site, "later %ss find the work done here", turn)
	if (fault.Benchmark{Name: r.Label, Timed: entry.ID.Short()}).PromisesCold() && isTheCache(r, entry, cache) && !cache.Optional() {
		// The name is wrong whatever production and the other benchmarks do.
		return &trace.Suspicion{
			Call:      entry,
			Fault:     hits + ", but the benchmark's name says that it runs cold",
			Remedy:    "empty the cache in the loop",
			Witnesses: []trace.Witness{trace.Declaration(r.Trace.Root, "%s promises a miss", r.Name), test},
		}
	}
	verdict := c.production.Misses(cache)
	why := verdict.Evidence()
	isTakenOver := why == nil
	if isTakenOver {
		why = c.takenOver(entry, cache)
	}
	if why == nil {
		c.explain(r, hits, verdict)
		return nil
	}
	work := cache.Work()
	return &trace.Suspicion{
		Call:      entry,
		Fault:     hits + ", but " + why.Fact,
		Remedy:    why.Remedy,
		Witnesses: []trace.Witness{why.Witness, test},
		Intents:   warm,
		ExcusedBy: func(other *trace.Region) bool {
			return misses(other, cache, why) && (!isTakenOver || other.Times(entry.ID)) || does(other, work, cache.Cost)
		},
	}
}

// minShare is the inverse of the least part of a timed call that a miss must be.
const minShare = 16

// isCostly tells a miss that matters from one that makes room, or is lost in the rest of entry.
func isCostly(cache *trace.Cache, entry *trace.Call) bool {
	return cache.Cost >= production.CostCall && minShare*cache.Cost >= entry.Cost
}

func describe(cache *trace.Cache) string {
	name := cmp.Or(cache.Name().Short(), "its cache")
	switch cache.Kind {
	case trace.Keyed:
		return "misses " + name
	case trace.Grown:
		return "grows " + name
	}
	return "does the work that " + name + " guards"
}

// isPerProcess reports whether a process misses cache just once.
func isPerProcess(cache *trace.Cache) bool { return cache.Kind == trace.Lazy && cache.Owner().Global() }

// isTheCache reports whether cache is the one that a name speaks of: its miss is
// most of the work, and r goes on missing no other. What another package works
// out once a process is not for the benchmark to empty, and an argument that varies
// may be how it misses the cache that it means.
func isTheCache(r *trace.Region, entry *trace.Call, cache *trace.Cache) bool {
	if isPerProcess(cache) && entry.Callee != nil && cache.Func.Package != entry.Callee.Package {
		return false
	}
	if slices.ContainsFunc(entry.Args, func(arg *trace.Value) bool { return arg.Varies(r.Span) }) {
		return false
	}
	return 2*cache.Cost >= entry.Cost && !slices.ContainsFunc(r.Trace.Caches, func(other *trace.Cache) bool {
		return other.Cost >= production.CostCall && r.Entry(other.Point) != nil && !cache.InMiss(other.Point) && other.MayMiss(r.Span)
	})
}

// takenOver returns the evidence that entry is a constructor that takes over the
// owner of cache, and so meets each such owner once:
//
//	func NewImage(s *Symbols) *Image { return &Image{s, s.parse()} }
func (c checker) takenOver(entry *trace.Call, cache *trace.Cache) *usage.Evidence {
	if !entry.Constructs() || cache.Kind == trace.Lazy && cache.Cost < production.CostLoop {
		return nil
	}
	built := entry.Results[0].Object().Original()
	for i, arg := range entry.Args {
		o := arg.Object()
		isTaken := o != nil && built.Holds(o) && (cache.Owner().Within(o) || o.Holds(cache.Owner()))
		if isTaken && c.production.Rebuilds("", entry.ID, i).Keeper == nil {
			return &usage.Evidence{
				Fact:    entry.ID.Short() + " is a constructor, which production gives a new argument each time",
				Remedy:  "make the argument in the loop",
				Witness: trace.Declaration(entry.Callee, "%s keeps its argument in what it returns", entry.ID.Short()),
			}
		}
	}
	return nil
}

// misses reports whether r times the miss of cache.
func misses(r *trace.Region, cache *trace.Cache, why *usage.Evidence) bool {
	return slices.ContainsFunc(r.Trace.Caches, func(other *trace.Cache) bool {
		if !other.Same(cache) || r.Entry(other.Point) == nil {
			return false
		}
		if loop := r.Turns(); loop != nil {
			return other.MayMiss(loop)
		}
		// An episode pays for a miss that comes once, unless its Setup has been there first.
		first := slices.IndexFunc(r.Trace.Caches, func(c *trace.Cache) bool { return c.Same(cache) && c.Owner() == other.Owner() })
		return !why.InLoop && r.Trace.Caches[first] == other && other.Owner().BornIn(r.Span)
	})
}

// does reports whether r itself times most of the work of a miss.
func does(r *trace.Region, work []*trace.Call, cost production.Cost) bool {
	return slices.ContainsFunc(r.Subjects(), func(subject *trace.Call) bool {
		return slices.ContainsFunc(work, func(c *trace.Call) bool { return c.ID == subject.ID && 2*c.Cost > cost })
	})
}
