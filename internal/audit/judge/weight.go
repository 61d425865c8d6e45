package judge

import (
	"cmp"
	"slices"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
)

// This file weighs a job in a workload. A recorded run is a witness for what
// it spends its work on, and says little of the jobs that it only touches.

// These are shares of a workload's statements.
const muchOfWorkload, someOfWorkload = 0.1, 0.01

// Fewer arrivals at a guard than this say little about which way production goes there.
const manyArrivals = 100

// A way that production goes at this rate or less is one that it hardly takes.
const seldom = 0.01

// habitual reports whether production enters b often, or does much of its work from there.
func habitual(b *block.Block, counts work.Counts) bool {
	return counts.Presence || counts.Runs[b] >= manyArrivals || workFrom(b, counts) >= muchOfWorkload*counts.Statements
}

// workFrom estimates the statements that production runs from b to the end of its function.
func workFrom(b *block.Block, counts work.Counts) (under float64) {
	graph := counts.Graph()
	for _, inner := range b.Func.Blocks {
		if inner.Follows(b) {
			under += graph.Statements(inner, func(*block.Func) bool { return true })
		}
	}
	return under
}

// matters reports whether the job of a fork weighs enough in the workload, done either way. Where
// data choose the way it must weigh more, since the next input may choose the other.
func (j *judge) matters(f fault.Fork, other alternative, counts work.Counts) bool {
	if counts.Presence {
		return true
	}
	share := someOfWorkload
	if f.Block.Kind != block.Entry && !testsSetting(f.Block) {
		share = muchOfWorkload
	}
	// The benchmark's counts take in the dependencies, which the workload's do not.
	way := cmp.Or(other.block, f.From)
	asTimed := counts.Runs[way] * f.Statements / j.Later.Runs[f.Block]
	return max(asTimed, workFrom(way, counts)) >= share*counts.Statements
}

// sharedWith returns the timed work beyond a fork that is in a dependency's function which production's way calls too.
// The workload cannot see into it, and so is no witness against it.
func (j *judge) sharedWith(f fault.Fork, other alternative, counts work.Counts) (statements float64) {
	if other.block == nil {
		return 0
	}
	shared := slices.DeleteFunc(j.Later.Graph().Callees(other.block), func(fn *block.Func) bool {
		return fn.Method() || counts.Sees(fn.Entry()) // a method is known only by its name
	})
	for _, p := range j.Later.Paths {
		at := slices.IndexFunc(p.Frames, func(frame work.Frame) bool { return frame.Block == f.Block })
		if at >= 0 && at+1 < len(p.Frames) && p.Frames[at+1].Block != nil && slices.Contains(shared, p.Frames[at+1].Block.Func) {
			statements += p.Statements
		}
	}
	return statements
}
