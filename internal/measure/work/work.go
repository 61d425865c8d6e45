// Package work holds one plain value: what ran, and how often. It may come from
// the iterations of a benchmark, from its setup, or from a run of production.
package work

import (
	"cmp"
	"maps"
	"slices"

	"github.com/perfvet/perfvet/internal/run/block"
)

// Counts say what ran. Those of a benchmark's iterations are means for one
// operation, and all others are totals. The zero value says that nothing ran.
type Counts struct {
	Runs       map[*block.Block]float64 // of each block that ran
	Statements float64
	Allocs     float64
	Bytes      float64 // allocated
	Paths      []Path  // a sample of where the statements ran; nil if not known

	// Seen holds the files that had counters. If it is nil, all did.
	Seen map[*block.File]bool
	// Presence says that Runs shows only whether a block ran, and not how often.
	Presence bool
}

// A Path is a stack, outermost frame first, with the statements that it stands for.
type Path struct {
	Frames     []Frame
	Statements float64
}

// A Frame is a line of a function.
type Frame struct {
	Block *block.Block // nil if the function has no counters
	Func  string       // as the runtime spells it
	Line  int
}

// Heavy is about how many simple statements take as long as an allocation, or as a store in a map.
const Heavy = 50

// Cost returns the work in statements, with allocations and stores in maps
// weighed at what they take.
func (c Counts) Cost() float64 { return c.Statements + Heavy*(c.Allocs+c.Stores()) }

// Stores returns the number of stores in maps, and deletions from them.
func (c Counts) Stores() float64 {
	return c.Sum(func(b *block.Block) float64 { return float64(b.Stores) })
}

// Sum adds up a figure of each block, once for each of its runs.
func (c Counts) Sum(of func(*block.Block) float64) (sum float64) {
	for b, n := range c.Runs {
		sum += n * of(b)
	}
	return sum
}

// Sees reports whether c would show it if b had run.
func (c Counts) Sees(b *block.Block) bool { return c.Seen == nil || c.Seen[b.File()] }

// Ran reports whether b ran.
func (c Counts) Ran(b *block.Block) bool { return c.Runs[b] > 0 }

// Rate returns how often b ran for each run of from, or 0 if that never ran.
func (c Counts) Rate(b, from *block.Block) float64 {
	if c.Runs[from] == 0 {
		return 0
	}
	return c.Runs[b] / c.Runs[from]
}

// Blocks returns the blocks that ran, in order of file and position.
func (c Counts) Blocks() []*block.Block { return slices.SortedFunc(maps.Keys(c.Runs), Compare) }

// Funcs returns the functions that were called, in order of file and position.
func (c Counts) Funcs() (funcs []*block.Func) {
	for _, b := range c.Blocks() {
		if b.Kind == block.Entry {
			funcs = append(funcs, b.Func)
		}
	}
	return funcs
}

// Compare orders blocks by file and position.
func Compare(a, b *block.Block) int {
	return cmp.Or(cmp.Compare(a.File().Path, b.File().Path), a.Line-b.Line, a.Column-b.Column)
}

// Plus returns the sum of c and other.
func (c Counts) Plus(other Counts) Counts {
	runs := make(map[*block.Block]float64, len(c.Runs))
	maps.Copy(runs, c.Runs)
	for b, n := range other.Runs {
		runs[b] += n
	}
	return Counts{
		Runs: runs, Paths: slices.Concat(c.Paths, other.Paths),
		Statements: c.Statements + other.Statements, Allocs: c.Allocs + other.Allocs, Bytes: c.Bytes + other.Bytes,
	}
}

// Per returns c divided by n.
func (c Counts) Per(n float64) Counts {
	each := c
	each.Statements, each.Allocs, each.Bytes = c.Statements/n, c.Allocs/n, c.Bytes/n
	each.Runs, each.Paths = make(map[*block.Block]float64, len(c.Runs)), slices.Clone(c.Paths)
	for b, runs := range c.Runs {
		each.Runs[b] = runs / n
	}
	for i := range each.Paths {
		each.Paths[i].Statements /= n
	}
	return each
}

// Under returns the statements of the paths that have a frame for which in holds.
func (c Counts) Under(in func(Frame) bool) (statements float64) {
	for _, p := range c.Paths {
		if slices.ContainsFunc(p.Frames, in) {
			statements += p.Statements
		}
	}
	return statements
}

// InTest reports whether f is a line of a test file.
func (f Frame) InTest() bool { return f.Block != nil && f.Block.File().Test }

// Subject returns the index of the frame by which frames first leave the test
// files for other counted code, or -1 if they never do.
func Subject(frames []Frame) int {
	return slices.IndexFunc(frames, func(f Frame) bool { return f.Block != nil && !f.InTest() })
}

// A Call is a function that test files call, with the work done under it.
type Call struct {
	Func       *block.Func
	Statements float64
	Frames     []Frame // a path that ends in Func
}

// Calls returns what the test files call, with the most work first.
func (c Counts) Calls() (calls []Call) {
	for _, p := range c.Paths {
		at := Subject(p.Frames)
		if at < 0 {
			continue
		}
		fn := p.Frames[at].Block.Func
		i := slices.IndexFunc(calls, func(c Call) bool { return c.Func == fn })
		if i < 0 {
			i, calls = len(calls), append(calls, Call{Func: fn, Frames: p.Frames[:at+1]})
		}
		calls[i].Statements += p.Statements
	}
	slices.SortStableFunc(calls, func(a, b Call) int { return cmp.Compare(b.Statements, a.Statements) })
	return calls
}
