package trace

import (
	"reflect"
	"sync"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/internal/lint/program"
	"github.com/perfvet/perfvet/internal/lint/summary"
)

// Analyzer lets the checks of one package share the traces of its benchmarks.
var Analyzer = &analysis.Analyzer{
	Name:       "benchtrace",
	Doc:        "run benchmarks symbolically",
	Requires:   []*analysis.Analyzer{program.Analyzer},
	ResultType: reflect.TypeFor[*cache](),
	Run: func(pass *analysis.Pass) (any, error) {
		return &cache{prog: pass.ResultOf[program.Analyzer].(*program.Program), traces: map[*summary.Func]*Trace{}}, nil
	},
}

// maxCached is how many nodes' worth of traces a package keeps: about 50 MB.
// Any further trace is made each time that it is needed.
const maxCached = 120_000

// A cache holds the traces of a package's benchmarks.
type cache struct {
	prog *program.Program

	mu     sync.Mutex
	traces map[*summary.Func]*Trace
	size   int
}

// benchmark runs a benchmark, or a test that holds a scenario.
func (c *cache) benchmark(f *summary.Func) *Trace {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.traces[f]; known != nil {
		return known
	}
	t := newTracer(c.prog, f, benchmarkFuel)
	t.name, t.label = f.ID.Name(), f.ID.Name()
	if t.run(f, nil); c.size+t.spent <= maxCached {
		c.traces[f], c.size = t.Trace, c.size+t.spent
	}
	return t.Trace
}
