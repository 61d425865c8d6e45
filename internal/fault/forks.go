package fault

import (
	"cmp"
	"slices"

	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
)

// Hardly is how many times less often than one run another must enter a block,
// for each arrival at its guard, for the two to part there.
const Hardly = 10

// A Fork is a place where one run goes a way that another never or hardly does.
type Fork struct {
	Block *block.Block // the first that the other run avoids
	From  *block.Block // the last that both reach; nil if they share none of the way

	Frames     []work.Frame // a path to Block, outermost first
	Statements float64      // what the run does from there on, beyond what the other does
}

// Forks is the one rule by which work is compared, whether the two sides are a
// benchmark's first and later iterations, its setup, a sibling or production.
// It follows each path of a down to the first block that b never or hardly
// enters, and returns those places with the most work first. Shared is the work
// of the paths that have none.
func Forks(a, b work.Counts) (forks []Fork, shared float64) {
	for _, path := range a.Paths {
		f, ok := firstFork(a, b, path.Frames)
		if !ok {
			shared += path.Statements
			continue
		}
		i := slices.IndexFunc(forks, func(g Fork) bool { return g.Block == f.Block })
		if i < 0 {
			f.Statements = -b.Under(func(frame work.Frame) bool { return frame.Block.Follows(f.Block) })
			i, forks = len(forks), append(forks, f)
		}
		forks[i].Statements += path.Statements
	}
	forks = slices.DeleteFunc(forks, func(f Fork) bool { return f.Statements <= 0 })
	slices.SortStableFunc(forks, func(x, y Fork) int { return cmp.Compare(y.Statements, x.Statements) })
	return forks, shared
}

func firstFork(a, b work.Counts, frames []work.Frame) (Fork, bool) {
	var from *block.Block
	for i, frame := range frames {
		if frame.Block == nil || !b.Sees(frame.Block) {
			continue
		}
		for _, next := range frame.Block.Chain() {
			if !a.Ran(next) {
				continue // it ran before the counting began, as what leads to a benchmark's loop does
			}
			if parts(a, b, from, next) {
				return Fork{Block: next, From: from, Frames: frames[:i+1]}, true
			}
			from = next
		}
	}
	return Fork{}, false
}

// parts reports whether a and b part on the step from one block to the next.
func parts(a, b work.Counts, from, next *block.Block) bool {
	switch {
	case !b.Ran(next):
		return true
	case b.Presence, from == nil:
		return false
	case next.Kind == block.Entry:
		return false // a function's count is that of all its callers
	case next.Kind == block.LoopBody && b.Rate(next, from) > 1:
		return false // both go round, for inputs of different sizes
	}
	return a.Rate(next, from) >= Hardly*b.Rate(next, from)
}
