package episode

import (
	"fmt"
	"path"
	"runtime"
	"strings"

	"github.com/perfvet/perfvet/internal/run/funcname"
	"github.com/perfvet/perfvet/internal/run/symtab"
)

const (
	maxTraces = 2048   // distinct runs of calls; counts stay exact beyond it
	maxStacks = 10_000 // calls whose stack is taken
)

// A tracer notes when and from where watched targets are called.
type tracer struct {
	runs   []run
	stack  [32]uintptr
	stacks int
}

// A run is a number of like calls.
type run struct {
	target     Target
	part, step int
	stack      [32]uintptr
	n          int64
}

func newTracer() tracer { return tracer{runs: make([]run, 0, maxTraces)} }

func (t *tracer) reset() { t.runs, t.stacks = t.runs[:0], 0 }

func (t *tracer) add(target Target, part, step int) {
	clear(t.stack[:])
	if t.stacks++; t.stacks <= maxStacks {
		runtime.Callers(2, t.stack[:])
	}
	// Calls from a few places tend to take turns.
	for i := len(t.runs) - 1; i >= max(0, len(t.runs)-8); i-- {
		if r := &t.runs[i]; r.target == target && r.part == part && r.step == step && r.stack == t.stack {
			r.n++
			return
		}
	}
	if len(t.runs) < maxTraces {
		t.runs = append(t.runs, run{target, part, step, t.stack, 1})
	}
}

func (t *tracer) describe(e *Episode) []Trace {
	var traces []Trace
	for _, r := range t.runs {
		traces = append(traces, Trace{Calls{r.target, r.n}, e.Parts[r.part].Name, r.step, caller(r.stack[:], r.target), places(r.stack[:])})
	}
	return traces
}

// places returns the frames of a stack that are neither the harness's nor the runtime's.
func places(stack []uintptr) (places []symtab.Place) {
	for frames, more := runtime.CallersFrames(stack), stack[0] != 0; more; {
		var f runtime.Frame
		f, more = frames.Next()
		if f.Line != 0 && !funcname.InHarness(f.Function, f.File) && !funcname.InRuntime(f.Function) {
			places = append(places, symtab.Place{Function: f.Function, File: f.File, Line: f.Line})
		}
	}
	return places
}

// caller names the place that hit a mark or called a function, and the nearest
// place beyond it in another package or a test file.
func caller(stack []uintptr, target Target) string {
	var places []string
	var first runtime.Frame
	skip := min(target.Func, 1) // a function's own frame
	for frames, more := runtime.CallersFrames(stack), stack[0] != 0; more && len(places) < 2; {
		var f runtime.Frame
		f, more = frames.Next()
		switch {
		case f.Line == 0 || funcname.InHarness(f.Function, f.File) || funcname.InRuntime(f.Function):
		case skip > 0:
			skip--
		case places == nil || funcname.Package(f.Function) != funcname.Package(first.Function) || strings.HasSuffix(f.File, "_test.go"):
			first = f
			places = append(places, fmt.Sprintf("%s (%s:%d)", funcname.Short(f.Function), path.Base(f.File), f.Line))
			more = more && !strings.HasSuffix(f.File, "_test.go")
		}
	}
	return strings.Join(places, ", under ")
}
