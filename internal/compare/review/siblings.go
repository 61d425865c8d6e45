package review

import (
	"context"
	"iter"
	"slices"

	"github.com/perfvet/perfvet/internal/audit/collect"
	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/facts"
)

// siblings are the other benchmarks of the head, in whatever shard.
type siblings struct {
	// name is what the benchmark's own name is judged by.
	name fault.Benchmark
	// linking yields those that can run code of the package at path, or the function
	// target. Each is counted only when it is asked for, so the likeliest twin comes first.
	linking func(path string, target facts.ID) iter.Seq[*collect.Trace]
}

// siblings returns those of t, which is a benchmark of home.
func (r *Review) siblings(ctx context.Context, home *Package, t *collect.Trace) siblings {
	name := fault.Benchmark{Name: t.Name}
	for _, fn := range r.head.functions(ctx, home) {
		name.Siblings = append(name.Siblings, fn.Name)
	}
	for _, row := range r.head.traces[t.Benchmark] {
		name.Siblings = append(name.Siblings, row.Name)
	}
	if calls := t.Later.Calls(); len(calls) > 0 {
		name.Timed = calls[0].Func.Name
	}
	linking := func(path string, target facts.ID) iter.Seq[*collect.Trace] {
		// What -bench leaves out may be slow or need a server, so it takes a telling name to be run.
		isWanted := func(fn *collect.Benchmark) bool {
			_, cold := fault.Benchmark{Name: fn.Name, Siblings: name.Siblings}.Declares(fault.Cold)
			related := cold || unshared(t.Benchmark.Name, fn.Name) == 0 || target != "" && unshared(target.Name(), fn.Name) == 0
			return (related || r.Bench.Selects(fn.Name)) && !r.Skip.Skips(fn.Name)
		}
		return func(yield func(*collect.Trace) bool) {
			away := slices.DeleteFunc(slices.Clone(r.packages), func(p *Package) bool { return p == home || !p.links(path) && !p.links(target.Package()) })
			for _, p := range slices.Insert(away, 0, home) {
				for _, fn := range likestFirst(r.head.functions(ctx, p), t.Benchmark.Name) {
					if !isWanted(fn) {
						continue
					}
					for _, other := range r.head.run(ctx, p, fn) {
						isSelf := other.Benchmark == t.Benchmark && other.Name == t.Name
						if other.Status == collect.Counted && !isSelf && !yield(other) {
							return
						}
					}
				}
			}
		}
	}
	return siblings{name, linking}
}

// likestFirst orders functions by how many words their names share with name.
func likestFirst(functions []*collect.Benchmark, name string) []*collect.Benchmark {
	return slices.SortedStableFunc(slices.Values(functions), func(a, b *collect.Benchmark) int { return unshared(name, a.Name) - unshared(name, b.Name) })
}

// unshared returns how many words of name other lacks.
func unshared(name, other string) int {
	return len(slices.DeleteFunc(fault.Words(name), func(word string) bool { return fault.Says(other, word) }))
}
