package stalepath

import (
	_ "embed"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/program"
	"github.com/perfvet/perfvet/internal/lint/summary"
	"github.com/perfvet/perfvet/internal/lint/trace"
)

//go:embed doc.go
var doc string

// Analyzer reports benchmarks of code that production does not run.
var Analyzer = &analysis.Analyzer{
	Name:     "stalepath",
	Doc:      check.Doc(doc, "stalepath"),
	Requires: trace.Requires(),
	Run: func(pass *analysis.Pass) (any, error) {
		trace.Judge(pass, catalogue{}.firstFault)
		return nil, nil
	},
}

// Words with which a name declares that it stands for comparison. A function
// that is merely called old or legacy may be just what a benchmark forgot.
var (
	referenceWords = []string{"reference", "ref", "naive", "baseline", "oracle", "brute", "bruteforce"}
	baselineWords  = append([]string{"stdlib", "std", "comparison", "versus", "vs", "alternative", "alt"}, referenceWords...)
)

func (k catalogue) firstFault(p *program.Program, r *trace.Region) *trace.Suspicion {
	if len(r.Calls) == 0 && r.Scenario || fault.Says(r.Label, baselineWords...) || p.Reach().Empty() {
		return nil
	}
	for _, rule := range []trace.Rule{deadSubject, deadArm, deadEntry, deadImplementation, barredSize, starvedCache, oldPipeline, k.driftedCopy} {
		if s := rule(p, r); s != nil {
			return s
		}
	}
	return nil
}

// isTwin reports whether f is declared a reference, or a test compares it with
// a live function that is like it.
func isTwin(p *program.Program, f *summary.Func) bool {
	if fault.Says(f.ID.Short(), referenceWords...) {
		return true
	}
	return anyTest(p, func(uses []*summary.Func) bool {
		return slices.Contains(uses, f) && slices.ContainsFunc(uses, func(g *summary.Func) bool {
			return g != f && p.Reach().Live(g.ID) && (g.Signature == f.Signature || sharesWord(g.ID.Name(), f.ID.Name()))
		})
	})
}

// anyTest reports whether match holds for the functions that some test uses,
// itself or through helpers and tables.
func anyTest(p *program.Program, match func(uses []*summary.Func) bool) bool {
	for _, tests := range p.Packages {
		for _, f := range tests.Funcs {
			name := f.ID.Name()
			if !model.IsEntryName(name, "Test") && !model.IsEntryName(name, "Fuzz") || slices.Contains(tests.Scenarios, f.ID) {
				continue
			}
			if match(uses(p, f, func(g *summary.Func) bool { return g.Test })) {
				return true
			}
		}
	}
	return false
}

// uses returns f and the functions that it names, and those that they name in
// turn if follow holds for them.
func uses(p *program.Program, f *summary.Func, follow func(*summary.Func) bool) []*summary.Func {
	found, seen := []*summary.Func{f}, map[*summary.Func]bool{f: true}
	for i := 0; i < len(found); i++ {
		if i > 0 && !follow(found[i]) {
			continue
		}
		for n := range found[i].Body.All() {
			var g *summary.Func
			switch n.Op {
			case summary.Call, summary.FuncRef:
				g = p.Func(n.ID)
			case summary.Global:
				g = p.Initialiser(n.ID)
			}
			if g != nil && !seen[g] {
				found, seen[g] = append(found, g), true
			}
		}
	}
	return found
}

// callees returns f and the functions that it names itself.
func callees(p *program.Program, f *summary.Func) []*summary.Func {
	return uses(p, f, func(*summary.Func) bool { return false })
}

func sharesWord(a, b string) bool {
	return slices.ContainsFunc(fault.Words(a), func(w string) bool { return len(w) > 2 && w != "benchmark" && w != "new" && fault.Says(b, w) })
}

// isNamedFor reports whether r's name holds the name of the function id.
func isNamedFor(r *trace.Region, id summary.ID) bool {
	return fault.Says(r.Label, strings.Join(fault.Words(id.Name()), " "))
}
