package probe

import "runtime"

// A tally adds up a [Tally]. Until it is taken it allocates nothing, so that
// the allocations that it counts are the benchmark's.
type tally struct {
	work, allocs, bytes int
	time                int
	runs                []int // by block
	touched             []ID  // the blocks whose runs are not zero
	sampler
}

func newTally(counters int) *tally {
	return &tally{runs: make([]int, counters), touched: make([]ID, 0, counters), sampler: sampler{stacks: make([]stack, 0, maxStacks)}}
}

func (t *tally) count(block ID, n int) {
	if t.runs[block] == 0 && n > 0 {
		t.touched = append(t.touched, block)
	}
	t.runs[block] += n
}

// add adds the counts of what has been taken from another tally.
func (t *tally) add(other Tally) {
	t.work, t.allocs, t.bytes = t.work+other.Work, t.allocs+other.Allocs, t.bytes+other.Bytes
	for _, c := range other.Counts {
		t.count(c.Block, c.N)
	}
}

// absorb moves all of other into t.
func (t *tally) absorb(other *tally) {
	t.add(other.takeCounts())
	for i := range other.stacks {
		*t.next() = other.stacks[i]
	}
	other.restart()
}

// takeCounts returns the counts without the samples, and clears them.
func (t *tally) takeCounts() Tally {
	taken := Tally{Work: t.work, Allocs: t.allocs, Bytes: t.bytes, Time: t.time, Counts: make([]Count, len(t.touched))}
	for i, block := range t.touched {
		taken.Counts[i] = Count{block, t.runs[block]}
		t.runs[block] = 0
	}
	t.work, t.allocs, t.bytes, t.time, t.touched = 0, 0, 0, 0, t.touched[:0]
	return taken
}

// take returns the counts and the samples, and clears them.
func (t *tally) take(f *frames) Tally {
	taken := t.takeCounts()
	taken.Samples = t.takeSamples(f)
	return taken
}

// A sampler keeps at most maxStacks stacks. Of a deep one it keeps the outer
// frames, where the benchmark's path is decided, and a few inner ones.
const (
	maxStacks   = 128
	outerFrames = 80
	innerFrames = 16
)

// A sampler keeps a stack for every period statements or so. When it is full it
// merges them in pairs and doubles the period.
type sampler struct {
	period  int
	due     int // statements until the next sample
	pending int // statements since the last
	random  uint64
	stacks  []stack
}

type stack struct {
	block           ID
	work, iteration int
	depth           int
	pcs             [outerFrames + innerFrames]uintptr
}

// below returns a number in [0, n), by a sequence that is the same in every run.
func (s *sampler) below(n int) int {
	s.random = s.random*6364136223846793005 + 1442695040888963407
	return int(s.random >> 2 % uint64(max(n, 1)))
}

// next returns room for another stack.
func (s *sampler) next() *stack {
	if len(s.stacks) == maxStacks {
		for i := range maxStacks / 2 {
			kept, work := 2*i, s.stacks[2*i].work+s.stacks[2*i+1].work
			if s.below(work) >= s.stacks[kept].work {
				kept++
			}
			s.stacks[i] = s.stacks[kept]
			s.stacks[i].work = work
		}
		s.stacks, s.period = s.stacks[:maxStacks/2], max(2*s.period, 4)
	}
	s.stacks = s.stacks[:len(s.stacks)+1]
	return &s.stacks[len(s.stacks)-1]
}

// sample keeps a stack, innermost frame first, for the pending work.
func (s *sampler) sample(block ID, iteration int, pcs []uintptr) {
	st := s.next()
	st.block, st.work, st.iteration = block, s.pending, iteration
	st.depth = copy(st.pcs[:], pcs)
	if len(pcs) > st.depth {
		copy(st.pcs[innerFrames:], pcs[len(pcs)-outerFrames:])
	}
	// A fixed period would fall on the same statement of a loop each time.
	s.pending, s.due = 0, s.period/2+s.below(s.period)
}

func (s *sampler) restart() { *s = sampler{stacks: s.stacks[:0]} }

func (s *sampler) takeSamples(f *frames) []Sample {
	samples := make([]Sample, len(s.stacks))
	for i := range s.stacks {
		st := &s.stacks[i]
		samples[i] = Sample{Block: st.block, Work: st.work, Iteration: st.iteration, Frames: make([]int, st.depth)}
		for j, pc := range st.pcs[:st.depth] {
			samples[i].Frames[j] = f.index(pc)
		}
	}
	s.restart()
	return samples
}

// frames numbers the frames that a record refers to.
type frames struct {
	list []Frame
	byPC map[uintptr]int
}

func (f *frames) index(pc uintptr) int {
	i, ok := f.byPC[pc]
	if !ok {
		frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
		i, f.list = len(f.list), append(f.list, Frame{frame.Function, frame.File, frame.Line})
		f.byPC[pc] = i
	}
	return i
}

func (f *frames) of(pc uintptr) Frame {
	i := f.index(pc)
	return f.list[i]
}
