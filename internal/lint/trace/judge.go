package trace

import (
	"cmp"
	"fmt"
	"go/token"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/note"
	"github.com/perfvet/perfvet/internal/lint/production"
	"github.com/perfvet/perfvet/internal/lint/suite"
)

// A Suspicion is a fault of a Region, unless something excuses it.
type Suspicion struct {
	Call      *Call // the timed call at fault, or nil for the Region as a whole
	Fault     string
	Remedy    string
	Witnesses []Witness

	// Excuse, if set, says why the Region is sound after all.
	Excuse string
	// Intents are those that excuse it, if its name declares one.
	Intents []fault.Intent
	// ExcusedBy, if set, is asked about every Region of the package, this one included.
	ExcusedBy func(*Region) bool
}

// A Witness is a place that bears a Suspicion out.
type Witness struct {
	Func    *facts.Func
	Pos     facts.Pos // or none, for the declaration of Func
	Message string
}

// At returns a site as a witness.
func At(s production.Site, format string, args ...any) Witness {
	return Witness{s.Func, s.Instr.Pos, fmt.Sprintf(format, args...)}
}

// Declaration returns the declaration of f as a witness.
func Declaration(f *facts.Func, format string, args ...any) Witness {
	return Witness{Func: f, Message: fmt.Sprintf(format, args...)}
}

// Position returns where w is written.
func (w Witness) Position() token.Position { return w.Func.Position(w.Pos) }

// A Rule looks for one kind of fault. It returns nil if it finds none.
type Rule func(*suite.Suite, *Region) *Suspicion

// Requires lists the analyzers that [Judge] needs.
func Requires() []*analysis.Analyzer { return []*analysis.Analyzer{suite.Analyzer, analyzer} }

// analyzer lets the checks of one package share the traces of its benchmarks.
var analyzer = &analysis.Analyzer{
	Name:       "benchtrace",
	Doc:        "follow benchmarks into the code that they call",
	Requires:   []*analysis.Analyzer{suite.Analyzer},
	ResultType: reflect.TypeFor[*traces](),
	Run: func(pass *analysis.Pass) (any, error) {
		all := &traces{Suite: pass.ResultOf[suite.Analyzer].(*suite.Suite), kept: map[*facts.Func]*Trace{}}
		for f := range all.Entries("Benchmark", "Test") {
			if strings.HasPrefix(f.ID.Name(), "Benchmark") || all.RunsScenario(f) {
				all.roots = append(all.roots, f)
			}
		}
		return all, nil
	},
}

// traces holds those of a suite's benchmarks and scenarios.
type traces struct {
	*suite.Suite
	roots []*facts.Func

	mu   sync.Mutex
	kept map[*facts.Func]*Trace
	size int
}

// maxKept is how many instructions' worth of traces a package keeps: about 50 MB.
// Any further trace is made each time that it is needed.
const maxKept = 100_000

func (all *traces) of(f *facts.Func) *Trace {
	all.mu.Lock()
	defer all.mu.Unlock()
	t := all.kept[f]
	if t == nil {
		if t = Benchmark(all.Suite, f); all.size+t.spent <= maxKept {
			all.kept[f], all.size = t, all.size+t.spent
		}
	}
	return t
}

// An accusation is a Suspicion of a Region.
type accusation struct {
	*Suspicion
	region *Region
	at     token.Position
}

// Judge applies the rules to every Region of the pass's benchmarks and
// scenarios, and reports what nothing excuses.
func Judge(pass *analysis.Pass, rules ...Rule) {
	all := pass.ResultOf[analyzer].(*traces)
	var accused []accusation
	for _, root := range all.roots {
		if root.Package != pass.Pkg.Path() {
			continue
		}
		if root.Generated {
			note.Excused(pass, root.ID.Name(), "it is generated")
			continue
		}
		t := all.of(root)
		noteGaps(pass, t)
		for _, r := range t.Regions {
			for _, rule := range rules {
				if s := rule(all.Suite, r); s != nil {
					accused = append(accused, accusation{s, r, r.position(s.Call)})
				}
			}
		}
	}
	all.excuse(accused)
	report(pass, slices.DeleteFunc(accused, func(a accusation) bool {
		if a.Excuse != "" {
			note.Excused(pass, a.region.Name, "%s; yet %s", a.Fault, a.Excuse)
		}
		return a.Excuse != ""
	}))
}

func noteGaps(pass *analysis.Pass, t *Trace) {
	for _, name := range slices.Sorted(maps.Keys(t.Gaps)) {
		note.GaveUp(pass, name, "%s", t.Gaps[name])
	}
	switch {
	case len(t.Root.Blocks) == 0:
		note.GaveUp(pass, t.Root.ID.Name(), "it uses cgo")
	case len(t.Regions) == 0 && len(t.Gaps) == 0:
		note.GaveUp(pass, t.Root.ID.Name(), "it has no timed loop that can be followed")
	}
}

// excuse sets the Excuse of each accusation that another benchmark, or a name, explains.
func (all *traces) excuse(accused []accusation) {
	var siblings []string
	for _, root := range all.roots {
		if !slices.ContainsFunc(accused, func(a accusation) bool { return a.Excuse == "" }) {
			return // and spare the cost of the traces that were not kept
		}
		for _, r := range all.of(root).Regions {
			siblings = append(siblings, r.Label)
			for _, a := range accused {
				if a.Excuse == "" && a.ExcusedBy != nil && a.ExcusedBy(r) {
					a.Excuse = r.Name + " times the other side"
				}
			}
		}
	}
	for _, a := range accused {
		name := fault.Benchmark{Name: a.region.Label, Siblings: siblings}
		// The name of a test file's function is its author's word as much as the benchmark's is.
		if a.Call != nil && (a.Call.Callee == nil || !a.Call.Callee.Test) {
			name.Timed = a.Call.ID.Short()
		}
		for _, intent := range a.Intents {
			if phrase, ok := name.Declares(intent); ok {
				a.Excuse = fmt.Sprintf("its name says %q", phrase)
			}
		}
		a.Excuse = cmp.Or(a.Excuse, all.unreadExcuse(a))
	}
}

// unreadExcuse allows for the benchmarks of which only the names that they use are known.
func (all *traces) unreadExcuse(a accusation) string {
	for _, x := range all.Tests {
		if !slices.ContainsFunc(all.roots, func(f *facts.Func) bool { return f.Package == x.Path && len(f.Blocks) == 0 }) {
			continue
		}
		if a.Call != nil && x.Mentioned(a.Call.ID.Name()) || slices.ContainsFunc(a.Witnesses, func(w Witness) bool { return !w.Func.Test && x.Mentioned(w.Func.ID.Name()) }) {
			return "a benchmark that could not be read may time the other side"
		}
	}
	return ""
}

// report gives one finding for the Regions of a benchmark that share the faulty line.
func report(pass *analysis.Pass, accused []accusation) {
	for len(accused) > 0 {
		first := accused[0]
		name := first.region.Name
		accused = slices.DeleteFunc(accused, func(a accusation) bool {
			same := a.at == first.at && a.region.Trace.Root == first.region.Trace.Root
			if same && a.region.Name != name {
				name = first.region.Trace.Root.ID.Name()
			}
			return same
		})
		// The benchmark's name travels as the category, since the line may lie in a shared helper.
		d := analysis.Diagnostic{Pos: suite.Pos(pass, first.at), Category: name, Message: first.Fault + "; " + first.Remedy}
		for _, w := range first.Witnesses {
			d.Related = append(d.Related, analysis.RelatedInformation{Pos: suite.Pos(pass, w.Position()), Message: w.Message})
		}
		pass.Report(d)
	}
}

// position returns that of the call, written in r itself, that leads to c, or if c is nil, that of r.
func (r *Region) position(c *Call) token.Position {
	switch {
	case c == nil && r.Shape != nil:
		return r.Func.Position(r.Shape.Pos)
	case c == nil:
		return r.Position()
	}
	for up := c.Caller; r.Contains(up.Point); up = up.Caller {
		if !up.Callee.Test || !up.ID.IsLiteral() { // a test's literal counts as written where it runs
			c = up
		}
	}
	return c.Position()
}
