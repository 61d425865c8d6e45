package judge

import (
	"fmt"
	"maps"
	"slices"

	"github.com/perfvet/perfvet/internal/audit/cause"
	"github.com/perfvet/perfvet/internal/audit/collect"
	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
	"github.com/perfvet/perfvet/internal/text/human"
)

// weighCache decides whether it is a fault that later iterations hit the cache
// of g, and returns the witnesses if so.
func (j *judge) weighCache(g gap) (witnesses []finding.Related, guilty bool) {
	// A name speaks of the module's own caches, and not of those in what it builds on.
	// Above a loop that varies its input, it speaks of one that has keys.
	borrowed := !g.Func.File.Own && slices.ContainsFunc(g.Frames, inProduction)
	if phrase, ok := j.name.Promises(fault.Cold); ok && !borrowed && (g.Kind == cause.Keyed || !j.shape().varies) {
		return []finding.Related{{Position: j.Benchmark.Position, Message: fmt.Sprintf("the benchmark's name promises a cold start: %q", phrase)}}, true
	}
	if j.declares(fault.Warm) || j.hasColdSibling(g.Block) || j.missIsTimed(g) {
		return nil, false
	}
	if fault.Says(j.name.Timed, "once") {
		j.excuse("the name of %s says that it skips what it has done", j.name.Timed)
		return nil, false
	}
	if rate, factor, ok := j.inProduction(g); ok {
		if factor < gapFactor {
			j.excuse("the workload hits what %s keeps, as the benchmark does", g.Func)
			return nil, false
		}
		return []finding.Related{missWitness(g, rate, factor)}, true
	}
	if j.name.KnowsOfCache() {
		j.excuse("its name speaks of a cache, and that of %s does not", j.name.Timed)
		return nil, false
	}
	if fault.ExpectsHits(j.comments()) {
		j.excuse("its comments say that it means to hit a cache")
		return nil, false
	}
	if g.Kind == cause.Lazy && servesOneRequest(g.Func) {
		return []finding.Related{{Position: j.loopSite(), Message: "this loop reuses one request, where a server gets a new one each time"}}, true
	}
	if g.Kind == cause.Keyed && j.updatesEntry(g) {
		j.excuse("it updates the entry that %s finds, as the users of a registry do", g.Func)
		return nil, false
	}
	if j.liesDeep(g.Func) {
		j.excuse("%s lies far below the timed function, where only a workload can tell whose cache it is", g.Func)
		return nil, false
	}
	if g.Kind == cause.Keyed && j.drawsAtRandom() {
		j.excuse("it draws its keys at random, and so has chosen how often %s hits", g.Func)
		return nil, false
	}
	if g.Table && j.outsideTests() > idleStatements*j.Later.Runs[g.Steps[len(g.Steps)-1].Func.Entry()] {
		j.excuse("%s extends a table once a process, and later iterations do more than to read it", g.Func)
		return nil, false
	}
	g.Partial = g.Partial || j.worksOnAfter(g)
	if lookup, _ := j.ownCounters(g); lookup != g.From {
		g.Steps = g.Steps[max(0, slices.IndexFunc(g.Steps, func(s cause.Step) bool { return s.Func == lookup.Func })):]
	}
	witness, hits := j.pkg.Source.Misses(g.Cause)
	switch {
	case witness != nil:
		return []finding.Related{*witness}, true
	case g.Kind == cause.Keyed && hits:
		j.excuse("production gives %s the same few keys", g.Func)
		return nil, false
	case g.Kind == cause.Keyed && g.Partial:
		j.excuse("what %s keeps serves any input, and production is not seen to keep changing its key", g.Func)
		return nil, false
	case g.Kind == cause.Keyed && !g.Func.File.Own:
		j.excuse("%s is a dependency's cache, and production is not seen to keep changing its key", g.Func)
		return nil, false
	case g.Kind == cause.Keyed:
		return nil, true
	case j.wholeJob(g):
		return []finding.Related{pointAtFunc(g.Func,
			g.Func.Name+" takes nothing but the object, so a later call only finds that the first has done the work")}, true
	}
	j.excuse("%s does some work once for an object, and production is not seen to make one for each use", g.Func)
	return nil, false
}

// worksOnAfter reports whether later iterations do most of their work once the
// lookup of g is behind them. What is kept is then a means, such as a plan, and not the result.
func (j *judge) worksOnAfter(g gap) bool {
	callers := g.Frames[:1+slices.IndexFunc(g.Frames, func(f work.Frame) bool { return f.Block != nil && f.Block.Func == g.Func })]
	after := j.Later.Under(func(f work.Frame) bool {
		return inProduction(f) && slices.ContainsFunc(callers, func(c work.Frame) bool {
			return c.Block != nil && c.Block.Func == f.Block.Func && c.Line < f.Line
		})
	})
	return after >= gapFloor && 2*after > j.Later.Statements
}

// wholeJob reports whether the work that an object does once is all that the timed function is for.
func (j *judge) wholeJob(g gap) bool {
	takesMore := func(s cause.Step) bool { params, _ := s.Func.Params(); return len(params) != 1 }
	isTimed := func(s cause.Step) bool { return slices.Contains(j.calledByTests(j.Later), s.Func) }
	if slices.ContainsFunc(g.Steps, takesMore) || !slices.ContainsFunc(g.Steps, isTimed) || !g.Func.File.Own || g.Test == "" {
		return false
	}
	// A generator that seeds itself on first use goes on to do its job.
	return j.outsideTests() <= idleStatements*j.Later.Runs[g.Func.Entry()] && !changesReceiver(g.Func, j.Later)
}

// outsideTests returns the statements of a later iteration that are not in test files.
func (j *judge) outsideTests() float64 {
	return j.Later.Sum(func(b *block.Block) float64 {
		if b.File().Test {
			return 0
		}
		return float64(b.Stmts)
	})
}

// hasColdSibling reports whether another benchmark pays for a block in each
// iteration. A warm benchmark beside a cold one is half of a comparison.
func (j *judge) hasColdSibling(paid *block.Block) bool {
	if other := j.sibling(func(t *collect.Trace) bool { return t.Later.Runs[paid] >= 0.5 }); other != nil {
		j.excuse("%s pays for the same work in each iteration", other.Name)
		return true
	}
	// One that was not run is taken at its word.
	for _, name := range j.pkg.Names {
		ran := slices.ContainsFunc(j.pkg.Traces, func(t *collect.Trace) bool { return t.Benchmark.Name == name })
		if cold := (fault.Benchmark{Name: name, Siblings: j.pkg.Names}); !ran && slices.Contains(cold.Opposite(fault.Cold), j.Benchmark.Name) {
			j.excuse("%s is its cold sibling", name)
			return true
		}
	}
	return false
}

// missIsTimed reports whether a sibling goes round the cache of g, to time the
// function in which a miss does most of its work.
func (j *judge) missIsTimed(g gap) bool {
	var miss work.Counts
	for _, p := range slices.Concat(j.First.Paths, j.Setup.Paths) {
		if _, beyond, found := cutAt(p, g.Block); found {
			miss.Paths, miss.Statements = append(miss.Paths, work.Path{Frames: beyond, Statements: p.Statements}), miss.Statements+p.Statements
		}
	}
	mostlyIn := func(c work.Counts, fn *block.Func) bool {
		return 2*c.Under(func(f work.Frame) bool { return f.Block != nil && f.Block.Func == fn }) > c.Statements
	}
	other := j.sibling(func(t *collect.Trace) bool {
		calls := t.Later.Calls()
		if len(calls) == 0 || j.Later.Ran(calls[0].Func.Entry()) {
			return false
		}
		if !near(calls[0].Statements/t.Later.Runs[calls[0].Func.Entry()], g.Statements*g.each/g.cost, 0.5) {
			return false // it gives the function another job
		}
		// A dependency may offer it in two forms, as MustCompile and Compile.
		timed := []*block.Func{calls[0].Func}
		if !calls[0].Func.File.Own && thin(calls[0].Func) {
			timed = append(timed, t.Later.Graph().Callees(calls[0].Func.Entry())...)
		}
		return slices.ContainsFunc(timed, func(fn *block.Func) bool { return mostlyIn(t.Later, fn) && mostlyIn(miss, fn) })
	})
	if other != nil {
		j.excuse("%s times what a miss calls", other.Name)
	}
	return other != nil
}

// ownCounters returns the blocks that count the lookups and the misses of g. A cache
// type that is handed the function for a miss serves others too, so its own blocks count theirs as well.
//
//	cache.GetOrCreate(key, func() int { return compute(key) })
func (j *judge) ownCounters(g gap) (lookup, miss *block.Block) {
	for _, p := range slices.Concat(j.First.Paths, j.Setup.Paths) {
		before, beyond, _ := cutAt(p, g.Block)
		for _, inner := range beyond {
			if !inProduction(inner) || inner.Block.Func.Outer == nil || inner.Block.Func.Outer == g.Func {
				continue
			}
			for _, outer := range before {
				if outer.Block != nil && outer.Block.Func == inner.Block.Func.Outer {
					return outer.Block, inner.Block.Func.Entry()
				}
			}
		}
	}
	return g.From, g.Block
}

// inProduction returns how often the workload misses the cache of g, and how many
// times the benchmark's work that makes each call. It reports false if the workload does not say.
func (j *judge) inProduction(g gap) (rate, factor float64, ok bool) {
	w := j.pkg.Workload
	lookup, miss := j.ownCounters(g)
	if w == nil || w.Counted == nil || !w.Counted.Ran(lookup) || !w.Counted.Sees(miss) {
		return 0, 0, false
	}
	rate = w.Counted.Rate(miss, lookup)
	switch misses := w.Counted.Runs[miss]; {
	case misses >= manyArrivals:
	case rate <= seldom:
		return rate, 1, true // it misses only as it starts up
	case misses*g.each < muchOfWorkload*w.Counted.Statements:
		return 0, 0, false // it may have got no further than that, which is little of its work
	}
	missed := (rate - j.Later.Rate(miss, lookup)) * j.Later.Runs[lookup]
	return min(rate, 1), 1 + missed*g.each/j.Later.Cost(), true
}

func missWitness(g gap, rate, factor float64) finding.Related {
	return finding.Related{Position: finding.At(g.At), Message: fmt.Sprintf(
		"production misses %s of the time and does %s times the work for each call", human.Percent(rate), roughly(factor))}
}

// primed finds a benchmark that hits a cache which its setup, or a sibling before it, has filled.
func (j *judge) primed() *flaw {
	fillers := []work.Counts{j.Setup}
	for _, other := range j.pkg.Traces {
		if other.Name == j.Name {
			break
		}
		if other.Benchmark == j.Benchmark && large(other.First.Statements-other.Later.Statements, other.Later.Statements) && j.inSequence() {
			fillers = append(fillers, other.First)
		}
	}
	// Setup also fills containers, whose inserts cost only a few times their updates.
	least := 10 * j.Later.Cost()
	if _, cold := j.name.Promises(fault.Cold); cold {
		least = (gapFactor - 1) * j.Later.Cost()
	}
	var gaps []gap
	for _, filler := range fillers {
		gaps = append(gaps, j.missesIn(filler, least)...)
	}
	for _, g := range append(gaps, j.neverMissed(least)...) {
		witnesses, guilty := j.weighCache(g)
		if !guilty {
			continue
		}
		counts := "nothing ever misses, and an iteration takes " + statements(j.Later.Statements)
		if g.each > 0 {
			counts = fmt.Sprintf("a miss takes %s, and an iteration %s", statements(g.each), number(j.Later.Statements))
		}
		return &flaw{check: warmonly, at: j.timedSite(g.Func), related: slices.Concat(parting(g), witnesses),
			message: fmt.Sprintf("no iteration pays for %s, which is filled before the loop\n%s", g.Kept(), counts)}
	}
	return nil
}

// neverMissed returns the caches that setup fills by a way of its own, as a
// preload or a write does, so that no run shows the way of a miss. Either setup
// has shown what that would call to take the given cost, or the name says cold.
func (j *judge) neverMissed(least float64) (gaps []gap) {
	if j.Later.Statements > fewStatements || j.Later.Stores() > 0 {
		return nil // the iterations do more than to look something up
	}
	_, cold := j.name.Promises(fault.Cold)
	for _, fn := range j.Later.Funcs() {
		for _, b := range fn.Blocks {
			if !fn.File.Production() || b.Kind == block.Failure || b.Kind == block.LoopBody || !j.Later.Ran(b.Parent) || j.everRan(b) {
				continue
			}
			miss, each, calls := j.imagine(b)
			frames := j.framesTo(b)
			if frames == nil || !calls || !cold && each < max(least, gapFloor) {
				continue
			}
			f := fault.Fork{Block: b, From: b.Parent, Frames: frames}
			if c := cause.NewReader(miss, j.Later).Explain(f); c.Kind == cause.Keyed && c.Written {
				gaps = append(gaps, gap{f, c, each * j.Later.Runs[f.From], each})
			}
		}
	}
	return gaps
}

// everRan reports whether the benchmark ran b, timed or not.
func (j *judge) everRan(b *block.Block) bool {
	return j.Later.Ran(b) || j.First.Ran(b) || j.Setup.Ran(b) || j.Paused.Ran(b)
}

// imagine returns the counts of a run that goes on to b, and what the dearest
// call from there on took in setup. It also says whether there is any call.
func (j *judge) imagine(b *block.Block) (c work.Counts, each float64, calls bool) {
	c = j.Later.Plus(j.Setup)
	graph := j.Setup.Graph()
	for _, inner := range b.Func.Blocks {
		if !inner.Follows(b) {
			continue
		}
		c.Runs[inner], calls = 1, calls || len(callsIn(inner)) > 0
		for _, callee := range graph.Callees(inner) {
			under := j.Setup.Under(func(f work.Frame) bool { return f.Block != nil && f.Block.Func == callee })
			each = max(each, under/j.Setup.Runs[callee.Entry()])
		}
	}
	return c, each, calls
}

// framesTo returns the way by which later iterations would reach b, or nil if no sample shows it.
func (j *judge) framesTo(b *block.Block) []work.Frame {
	for _, p := range j.Later.Paths {
		if i := slices.IndexFunc(p.Frames, func(f work.Frame) bool { return f.Block != nil && f.Block.Func == b.Func }); i >= 0 {
			return append(slices.Clone(p.Frames[:i]), work.Frame{Block: b, Line: b.Line})
		}
	}
	return nil
}

// liesDeep reports whether the benchmark reaches fn only through many of the module's functions.
// Reading cannot tell there one user of a type of container from another.
func (j *judge) liesDeep(fn *block.Func) bool {
	const shallow = 4
	for _, p := range slices.Concat(j.First.Paths, j.Later.Paths) {
		i := slices.IndexFunc(p.Frames, func(f work.Frame) bool { return f.Block != nil && f.Block.Func == fn })
		if i >= 0 && depth(p.Frames[:i+1]) <= shallow {
			return false
		}
	}
	// A lookup may be too cheap to have a sample.
	graph, reached := j.Later.Graph(), map[*block.Func]bool{}
	for _, timed := range j.calledByTests(j.Later) {
		reached[timed] = true
	}
	for range shallow - 1 {
		for caller := range maps.Clone(reached) {
			for _, b := range caller.Blocks {
				for _, callee := range graph.Callees(b) {
					reached[callee] = reached[callee] || j.Later.Ran(b)
				}
			}
		}
		maps.DeleteFunc(reached, func(_ *block.Func, ran bool) bool { return !ran })
	}
	return !reached[fn]
}

// inSequence reports whether the benchmark ran after its siblings, in their process.
func (j *judge) inSequence() bool { return slices.Contains(j.pkg.Traces, j.Trace) }

// missesIn returns the caches that filler misses and the timed iterations hit,
// whose misses would add at least the given cost to an iteration.
func (j *judge) missesIn(filler work.Counts, least float64) (gaps []gap) {
	// The two come by different ways to the functions that they share.
	shared := filler
	shared.Paths = nil
	for _, p := range filler.Paths {
		i := slices.IndexFunc(p.Frames, func(f work.Frame) bool { return f.Block != nil && !f.InTest() && j.Later.Ran(f.Block.Func.Entry()) })
		if i >= 0 && p.Frames[i].Block.File().Own {
			shared.Paths = append(shared.Paths, work.Path{Frames: p.Frames[i:], Statements: p.Statements})
		}
	}
	forks, _ := fault.Forks(shared, j.Later)
	var reader *cause.Reader
	for _, f := range forks {
		each := f.Statements / filler.Runs[f.Block]
		if f.From == nil || j.Later.Ran(f.Block) || each < gapFloor || each*j.Later.Runs[f.From] < least || f.Statements < filler.Statements/50 {
			continue
		}
		if reader == nil {
			reader = cause.NewReader(filler, j.Later)
		}
		// The two may have had other inputs, so it is not enough that they part.
		if c := reader.Explain(f); c.Cache() && (c.Plain || c.Memo && c.Written) {
			gaps = append(gaps, gap{f, c, each * j.Later.Runs[f.From], each})
		}
	}
	return gaps
}

// clearedRarely finds a benchmark that empties a cache once for a batch of
// iterations, or that calls itself cold and misses only now and then.
func (j *judge) clearedRarely() *flaw {
	const rarely = 0.25
	later, unit := j.Later, "iteration"
	_, cold := j.name.Promises(fault.Cold)
	if cold && len(j.calls) > 0 && later.Runs[j.calls[0].Func.Entry()] > 1/rarely {
		later, unit = later.Per(later.Runs[j.calls[0].Func.Entry()]), "call"
	}
	hits := work.Counts{Runs: maps.Clone(later.Runs)}
	maps.DeleteFunc(hits.Runs, func(_ *block.Block, runs float64) bool { return runs <= rarely })
	// A loop may take a batch of operations on each trip.
	rare := func(b *block.Block) bool { return b.File().Test && !hits.Ran(b) }
	inner := later
	inner.Runs = maps.Clone(later.Runs)
	maps.DeleteFunc(inner.Runs, func(b *block.Block, _ float64) bool { return rare(b) })
	forks, _ := fault.Forks(inner, hits)
	if len(forks) == 0 || forks[0].From == nil || hits.Ran(forks[0].Block) {
		return nil
	}
	f := forks[0]
	if j.Later.Runs[f.Block] > 1 {
		return nil // a cold pass over many keys, some of which recur
	}
	each := f.Statements / later.Runs[f.Block]
	if !large(each-f.Statements, later.Statements) || !cold && !j.clearsNowAndThen() {
		return nil
	}
	g := gap{f, cause.NewReader(later, hits).Explain(f), each, each}
	if !g.Cache() {
		return nil
	}
	witnesses, guilty := j.weighCache(g)
	if !guilty {
		return nil
	}
	return &flaw{check: warmonly, at: j.callSite(g.Frames), related: slices.Concat(parting(g), witnesses), message: fmt.Sprintf(
		"only one %s in %s pays for %s\na miss takes %s, and the mean %[1]s %[5]s",
		unit, number(1/later.Runs[f.Block]), g.Kept(), statements(each), number(later.Statements))}
}

// clearsNowAndThen reports whether the loop's own code makes a call in only a few of its iterations.
func (j *judge) clearsNowAndThen() bool {
	all := j.Later.Plus(j.Paused)
	for b, runs := range all.Runs {
		if b.File().Test && runs <= 0.25 && len(callsIn(b)) > 0 && (b.Kind == block.Branch || j.Paused.Ran(b)) {
			return true
		}
	}
	return false
}

// stillFilling reports whether the benchmark may cycle through more keys than it
// has had iterations, so that only a longer run would see it hit.
func (j *judge) stillFilling() bool {
	const manyKeys = 8192
	if j.Loop == nil || j.Loop.Iterations() >= manyKeys {
		return false
	}
	for b, runs := range j.Later.Runs {
		if b.Stores > 0 && runs == 1 && b.Kind != block.Entry && b.File().Production() {
			return j.shape().wraps
		}
	}
	return false
}
