package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/perfvet/perfvet/internal/compare/bench"
	"github.com/perfvet/perfvet/internal/measure/profile"
	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/run/funcname"
	"github.com/perfvet/perfvet/internal/run/symtab"
	"github.com/perfvet/perfvet/internal/run/valgrind"
)

const (
	// countedTime is how much of a benchmark is counted: some million instructions.
	countedTime = 500 * time.Microsecond

	// A count that is dearer than cheapCount waits until the clock has had
	// patientLayouts, which often settle the benchmark sooner.
	cheapCount     = 3 * time.Second
	patientLayouts = 6
)

// checkCountable returns why instructions cannot stand for the benchmark's time, or nil.
func (t *trial) checkCountable() error {
	switch {
	case t.suite.valgrindErr != nil:
		return t.suite.valgrindErr
	case t.first[base].IsPerftest() != t.first[head].IsPerftest():
		return errors.New("only one side uses perftest")
	case !t.isPerftest() && (t.census[base].Stated || t.census[head].Stated):
		return errors.New("its ns/op is not the timer's")
	case t.countCost() > t.suite.Budget/8: // there are at least four
		return fmt.Errorf("one count would take about %v, which is too much of the budget", t.countCost().Round(time.Second))
	case t.isPerftest():
		return nil
	case t.census[base].Started != nil || t.census[head].Started != nil:
		return errors.New("it starts other programs")
	case t.census[base].Profile == nil || t.census[head].Profile == nil:
		return errors.New("it fails under the CPU profiler, which shows whether it takes the same path under Valgrind")
	}
	return nil
}

// countedIterations returns how many to run under Valgrind: enough to meet
// several inputs, where that is cheap.
func (t *trial) countedIterations() int {
	each := max(t.costs[base].usedEach, t.costs[head].usedEach, 0.1)
	n := max(float64(countedTime)/each, min(10, 6*float64(countedTime)/each), 2)
	return min(int(n), t.iterations)
}

// countCost returns about how long one count of one side takes.
func (t *trial) countCost() time.Duration {
	if t.isPerftest() {
		cold, _ := t.first[head].Value(results.Cold)
		return time.Second + time.Duration(3*valgrind.Slowdown*cold)
	}
	c := t.costs[head]
	// Its function is called up to four times, but much of setup is the kernel's
	// work or a parent's, which is not slowed or not repeated.
	setup := max(0, c.usedFirst-c.usedEach-float64(t.suite.startup))
	return time.Duration(valgrind.Slowdown * (2*setup + float64(3+t.countedIterations())*c.usedEach))
}

// wantsCount reports whether the next round should count the trial's instructions.
// The first does not, so that every benchmark gets its pair before any gets more.
func (t *trial) wantsCount() bool {
	layouts := t.judge.Layouts()
	return t.uncounted == nil && t.judge.WantsInstructions() && layouts > 0 && (t.countCost() <= cheapCount || layouts >= patientLayouts)
}

// count counts the instructions of some trials once more, on both sides.
func (s *suite) count(ctx context.Context, trials []*trial) {
	if len(trials) == 0 {
		return
	}
	s.Progress("%s: counting the instructions of %d of %d", s.path(), len(trials), len(s.trials))
	start := time.Now()
	var all time.Duration
	for _, t := range trials {
		all += t.countCost() + 1
	}
	each, groups := together[map[string]bench.Count], divide(trials)
	if s.Serial || slices.ContainsFunc(trials, func(t *trial) bool { return t.exclusive }) {
		each, groups = inTurn, [][]*trial{trials}
	}
	counts := make([]both[map[string]bench.Count], len(groups))
	s.linkMeanwhile(ctx, func() {
		var wg sync.WaitGroup
		for i, group := range groups {
			wg.Go(func() {
				counts[i] = each(func(side side) map[string]bench.Count { return s.countSide(ctx, side, group) })
			})
		}
		wg.Wait()
	})
	for i, group := range groups {
		for _, t := range group {
			t.Spent += time.Duration(float64(time.Since(start)) * float64(t.countCost()+1) / float64(all))
			t.addCount(both[bench.Count]{counts[i][base][t.names[base]], counts[i][head][t.names[head]]})
		}
	}
}

func (s *suite) countSide(ctx context.Context, side side, trials []*trial) map[string]bench.Count {
	var tasks []bench.Task
	for _, t := range trials {
		if !t.isPerftest() {
			tasks = append(tasks, bench.Task{Name: t.names[side], Iterations: t.countedIterations(), Of: t.iterations})
		}
	}
	counts := s.binaries[side].Count(ctx, s.valgrind, tasks, s.patience()/2)
	for _, t := range trials {
		if t.isPerftest() {
			lines, err := t.countPerftest(ctx, side)
			counts[t.names[side]] = bench.Count{Lines: lines, Err: err}
		}
	}
	return counts
}

// countPerftest has a perftest benchmark count a warm episode, which runs in a process of its own.
func (t *trial) countPerftest(ctx context.Context, s side) (valgrind.Lines, error) {
	file := filepath.Join(t.suite.dir, s.String()+".pprof")
	defer os.Remove(file)
	result, err := t.run(ctx, s, bench.Job{Iterations: 1, Env: []string{"PERFTEST_INSTRUCTIONS=" + file}}).Result(t.names[s])
	if err != nil {
		return nil, err
	}
	total, counted := result.Value(results.Instructions)
	p, err := profile.Read(file)
	if !counted || err != nil {
		return nil, fmt.Errorf("perftest gave no count at the %s", s)
	}
	lines := valgrind.Lines{}
	for _, sample := range p.Sample {
		lines[leaf(sample)] += float64(sample.Value[0])
	}
	scale := total / max(lines.Total(), 1)
	for place := range lines {
		lines[place] *= scale
	}
	return lines, nil
}

func (t *trial) addCount(counts both[bench.Count]) {
	t.uncounted = cmp.Or(counts[head].Err, counts[base].Err)
	for _, s := range sides {
		if t.uncounted == nil && !t.isPerftest() {
			t.uncounted = samePath(t.census[s].Profile, counts[s].Ran)
		}
	}
	if t.uncounted == nil {
		t.counts = append(t.counts, both[valgrind.Lines]{counts[base].Lines, counts[head].Lines})
		t.judge.AddInstructions(counts[base].Lines.Total(), counts[head].Lines.Total())
		if t.judge.Unsteady() {
			t.uncounted = errors.New("they vary by more than 2% from run to run")
		}
	}
	if t.uncounted != nil {
		t.counts = nil
		t.judge.DistrustInstructions()
	}
}

// samePath fails if much of a real run was in lines that never ran under
// Valgrind, whose processor lacks some instructions and whose runs are short.
func samePath(native *profile.Profile, ran valgrind.Lines) error {
	known := map[symtab.Place]bool{}
	for place := range ran {
		known[symtab.Place{File: place.File, Line: place.Line}] = true // the two name inlined code differently
	}
	var all, unknown int64
	var example string
	for _, sample := range native.Sample {
		place := leaf(sample)
		if funcname.InRuntime(place.Function) || funcname.InHarness(place.Function, place.File) || slices.ContainsFunc(profile.Stack(sample), measures) {
			continue
		}
		if all += sample.Value[0]; !known[symtab.Place{File: place.File, Line: place.Line}] {
			unknown, example = unknown+sample.Value[0], place.Function
		}
	}
	if unknown > 0 && (unknown == all || unknown >= 2 && 5*unknown >= all) {
		return fmt.Errorf("it takes another path under Valgrind, which does not run all of %s", funcname.Short(example))
	}
	return nil
}

// measures reports whether a function is the profiler's or the clock's.
func measures(f *pprof.Function) bool {
	pkg := funcname.Package(f.Name)
	return pkg == "runtime/pprof" || pkg == "benchhooks/clock" || pkg == bench.WitnessPath
}

// leaf returns where a sample was taken.
func leaf(sample *pprof.Sample) symtab.Place {
	if len(sample.Location) == 0 || len(sample.Location[0].Line) == 0 {
		return symtab.Place{Function: valgrind.Foreign}
	}
	line := sample.Location[0].Line[0]
	return symtab.Place{Function: line.Function.Name, File: line.Function.Filename, Line: int(line.Line)}
}
