package rehearse

import (
	"context"
	"go/ast"
	"go/types"
	"reflect"
	"strings"
)

const (
	shortN    = 4
	longN     = 8192
	growingN  = 256     // enough to show a cost that grows
	longSteps = 300_000 // what a long run should cost
)

// A bench stands for a testing.B, and for the testing.PB of its one worker.
type bench struct {
	name    string
	run     *ast.CallExpr
	n, done int
	stopped bool // the timer
	parent  bool
}

// benchmark runs fn as package testing would.
func (m *machine) benchmark(name string, run *ast.CallExpr, fn *function) {
	outer, first, start := m.bench, len(m.trials), m.steps
	defer func() { m.bench = outer }()
	m.bench = &bench{name: name, run: run, n: shortN}
	m.invoke(fn, []value{new(value(m.bench))})
	if m.bench.parent {
		return
	}
	if n := longRun(m.trials[first:], min(longSteps, maxSteps/2-m.steps-(m.steps-start))); n > shortN {
		m.bench = &bench{name: name, run: run, n: n}
		m.invoke(fn, []value{new(value(m.bench))})
	}
}

// longRun returns the b.N that takes about the given steps, or 0 if no call in
// the trials can fail, miss or grow, so that more iterations would show nothing new.
func longRun(trials []*Trial, steps int) int {
	cost, most := 1, 0
	for _, t := range trials {
		for i, it := range t.Iterations {
			cost = max(1, it.Steps) // the first may be unlike the rest
			for _, c := range it.Calls {
				if c.Outcome != Silent || c.Hit || c.Miss != nil || c.Empty {
					most = longN
				} else if i > 0 && c.Growth(0) > 0 {
					most = max(most, growingN)
				}
			}
		}
	}
	return min(most, steps/(2*cost)) // setup may cost as much again
}

// testing carries out a method of testing.B or testing.PB.
func (f *frame) testing(b *bench, method string, args []value) value {
	switch method {
	case "Loop", "Next":
		b.done++
		return b.done <= b.n
	case "Run":
		b.parent = true
		f.benchmark(b.name+"/"+strings.ReplaceAll(args[0].(string), " ", "_"), f.calling, args[1].(*function))
		return true
	case "RunParallel":
		f.invoke(args[0].(*function), []value{new(value(b))})
	case "StopTimer", "StartTimer":
		f.setTimer(b, method == "StopTimer")
	case "Name":
		return b.name
	case "Context":
		return f.fromGo(reflect.ValueOf(new(context.Background())).Elem())
	case "Elapsed", "TempDir":
		return unknown{}
	case "ResetTimer", "ReportAllocs", "ReportMetric", "SetBytes", "SetParallelism", "Helper", "Log", "Logf", "Cleanup":
	default:
		stop("the benchmark fails or skips")
	}
	return nil
}

func isTesting(fn *types.Func) bool { return fn.Pkg() != nil && fn.Pkg().Path() == "testing" }
