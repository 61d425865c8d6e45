package judge

import (
	"fmt"
	"slices"

	"github.com/perfvet/perfvet/internal/audit/cause"
	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
	"github.com/perfvet/perfvet/internal/text/human"
)

// This file finds benchmarks that are warmer than the counts of a workload.

// counted returns the workload's exact counts, or nil if there are none.
func (j *judge) counted() *work.Counts {
	if j.pkg.Workload == nil || len(j.calls) == 0 {
		return nil
	}
	return j.pkg.Workload.Counted
}

// missedInProduction finds a cache that the benchmark hits and the workload misses,
// where the benchmark's own runs showed no miss to go by.
func (j *judge) missedInProduction() *flaw {
	counts := j.counted()
	if counts == nil {
		return nil
	}
	gaps := j.missesIn(j.Setup, j.Later.Cost())
	forks, _ := fault.Forks(counts.Graph().Along(j.Later), j.Later)
	reader := cause.NewReader(*counts, j.Later)
	for _, f := range forks {
		// No miss was seen, and its work is only estimated. So the cache must be near, be missed often, and plainly store an entry for a key.
		if f.From == nil || f.Statements < j.Later.Cost() || remote(f) || counts.Runs[f.Block] < manyArrivals {
			continue
		}
		if c := reader.Explain(f); c.Plain && c.Kind == cause.Keyed && !j.dispatches(f.From, *counts) {
			entries := counts.Rate(f.Block, f.From) * j.Later.Runs[f.From]
			gaps = append(gaps, gap{f, c, f.Statements, f.Statements / entries})
		}
	}
	for _, g := range gaps {
		if j.Later.Runs[g.Block] >= 1 {
			continue // each iteration pays for a miss, and the hits that follow are a matter of its input's size
		}
		rate, factor, ok := j.inProduction(g)
		if !ok || factor < gapFactor || j.declares(fault.Warm) || j.hasColdSibling(g.Block) {
			continue
		}
		return &flaw{check: warmonly, at: j.timedSite(g.Func), related: []finding.Related{missWitness(g, rate, factor)}, message: fmt.Sprintf(
			"hits %s, and production does not\na miss takes about %s, and an iteration %s",
			g.Kept(), statements(g.each), number(j.Later.Statements))}
	}
	return nil
}

// rebuiltInProduction finds a benchmark whose setup builds the object that it
// times, where the workload builds one for every few uses.
func (j *judge) rebuiltInProduction() *flaw {
	counts := j.counted()
	if counts == nil {
		return nil
	}
	use := j.calls[0]
	if slices.ContainsFunc(j.Later.Paths, func(p work.Path) bool { return reenters(p, use.Func) }) {
		return nil // its count is then of the parts of objects, and not of their uses
	}
	uses := counts.Runs[use.Func.Entry()]
	for _, build := range j.Setup.Calls() {
		entry := build.Func.Entry()
		if uses == 0 || !counts.Ran(entry) || j.Later.Ran(entry) || j.Paused.Ran(entry) || !makes(build.Func, use.Func) {
			continue
		}
		if build.Func.Method() && build.Func.Receiver() == use.Func.Receiver() {
			continue // a copy costs what its original holds, which the workload does not say
		}
		each := j.sharedWork(build, *counts) * j.Setup.Cost() / j.Setup.Statements
		if counts.Runs[entry] < manyArrivals && (each*counts.Runs[entry] < muchOfWorkload*counts.Statements || isClosed(use.Func, *counts)) {
			continue // it builds only as it starts up
		}
		perBuild := uses / counts.Runs[entry]
		if 2*perBuild < 1 {
			continue // most are built for other jobs
		}
		factor := 1 + each/perBuild*j.Later.Runs[use.Func.Entry()]/j.Later.Cost()
		if factor < gapFactor || build.Statements < gapFloor*j.Setup.Runs[entry] || j.declares(fault.Warm) || slices.ContainsFunc(j.coreOf(build), j.hasColdSibling) {
			continue
		}
		return &flaw{check: warmonly, at: j.callSite(use.Frames),
			message: fmt.Sprintf("times %s on an object that is built once, and production builds one far more often\n%s takes %s, and an iteration %s",
				use.Func, build.Func, statements(build.Statements/j.Setup.Runs[entry]), number(j.Later.Statements)),
			related: []finding.Related{pointAtFunc(build.Func, fmt.Sprintf(
				"production calls %s %s for %s of %s, and does %s times the work for each call",
				build.Func.Name, human.Plural(int(counts.Runs[entry]), "time"), human.Plural(int(uses), "call"), use.Func.Name, roughly(factor)))}}
	}
	return nil
}

// isClosed reports whether the workload closes the objects that the method use works on, as it does a store or a connection.
func isClosed(use *block.Func, counts work.Counts) bool {
	return use.Method() && slices.ContainsFunc(counts.Funcs(), func(fn *block.Func) bool {
		return fn.Base() == "Close" && fn.Receiver() == use.Receiver() && fn.File.Package == use.File.Package
	})
}

// reenters reports whether p passes fn more than once.
func reenters(p work.Path, fn *block.Func) bool {
	i := slices.IndexFunc(p.Frames, func(f work.Frame) bool { return f.Block != nil && f.Block.Func == fn })
	return i >= 0 && passes(work.Path{Frames: p.Frames[i+1:]}, fn)
}

// sharedWork returns the statements of one of setup's calls, less those of the
// blocks that the workload runs less often for each call. A fixture may be built far larger than production's objects.
func (j *judge) sharedWork(call work.Call, counts work.Counts) (statements float64) {
	entry := call.Func.Entry()
	for _, p := range j.Setup.Paths {
		if !passes(p, call.Func) {
			continue
		}
		share := 1.0
		for _, f := range slices.Backward(p.Frames) {
			if f.Block != nil && counts.Sees(f.Block) {
				share = min(1, counts.Runs[f.Block]/counts.Runs[entry]*j.Setup.Runs[entry]/j.Setup.Runs[f.Block])
				break
			}
		}
		statements += share * p.Statements
	}
	return min(statements, call.Statements) / j.Setup.Runs[entry]
}

// coreOf returns the entries of the module's functions under which setup does
// most of a call's work. A sibling may reach them by another constructor.
func (j *judge) coreOf(call work.Call) (entries []*block.Block) {
	for _, fn := range j.Setup.Funcs() {
		under := 0.0
		for _, p := range j.Setup.Paths {
			if passes(p, call.Func) && passes(p, fn) {
				under += p.Statements
			}
		}
		if fn.File.Production() && !j.Later.Ran(fn.Entry()) && 2*under > call.Statements {
			entries = append(entries, fn.Entry())
		}
	}
	return entries
}

// timedOutsideTests returns the later iterations' paths that leave the test files, and their work.
func (j *judge) timedOutsideTests() (timed work.Counts, statements float64) {
	timed = j.Later
	timed.Paths = slices.DeleteFunc(slices.Clone(timed.Paths), func(p work.Path) bool { return work.Subject(p.Frames) < 0 })
	for _, p := range timed.Paths {
		statements += p.Statements
	}
	return timed, statements
}
