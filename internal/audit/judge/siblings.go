package judge

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/audit/collect"
	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
)

// This file finds benchmarks that promise different work and time the same.
// Equal counts alone prove nothing: they are the point of constant-time code,
// and a size may be spent in copy or in assembly. So each rule also needs to
// see that what should differ never reaches the timed code.

// sameWork reports whether two benchmarks run the same blocks outside test
// files, as often as each other, and allocate alike.
func sameWork(a, b *collect.Trace) bool {
	outsideTests := func(b *block.Block) bool { return !b.File().Test }
	return near(a.Later.Allocs+1, b.Later.Allocs+1, tolerance) && near(a.Later.Bytes+64, b.Later.Bytes+64, 5*tolerance) &&
		sameRuns(a.Later, b.Later, outsideTests) && len(a.Later.Calls()) > 0
}

// Runs of different lengths end at different points of a cycle.
const tolerance = 0.02

// sameRuns reports whether x and y run each block that matters as often.
func sameRuns(x, y work.Counts, matters func(*block.Block) bool) bool {
	for _, runs := range []map[*block.Block]float64{x.Runs, y.Runs} {
		for b := range runs {
			if matters(b) && !near(x.Runs[b], y.Runs[b], tolerance) && runs[b] > tolerance {
				return false
			}
		}
	}
	return true
}

// twin finds a benchmark whose name sets it apart from a sibling, as cached or
// as cold, and that times the same work.
func (j *judge) twin() *flaw {
	if len(j.calls) == 0 || !j.calls[0].Func.File.Production() {
		return nil
	}
	for _, intent := range []fault.Intent{fault.Warm, fault.Cold} {
		phrase, promised := j.name.Promises(intent)
		if !promised {
			continue
		}
		opposite := j.name.Opposite(intent)
		other := j.sibling(func(t *collect.Trace) bool { return slices.Contains(opposite, t.Name) && sameWork(j.Trace, t) })
		if other == nil || j.opaque() {
			continue
		}
		// If both hit a cache, the warm one is as it should be.
		if intent == fault.Warm && (hitsCache(j.Trace) || hitsCache(other) || len(j.missesIn(j.Setup, j.Later.Cost())) > 0) {
			continue
		}
		// Of a warm and a cold twin, one finding is enough.
		if _, warm := (fault.Benchmark{Name: other.Name}).Promises(fault.Warm); warm && intent == fault.Cold {
			continue
		}
		return j.sameAs(other, fmt.Sprintf("its name says %q", phrase))
	}
	return nil
}

// sameAs reports that the benchmark times the same work as other, in spite of a promise.
func (j *judge) sameAs(other *collect.Trace, promise string) *flaw {
	return &flaw{check: stalepath, at: j.callSite(j.calls[0].Frames),
		message: fmt.Sprintf("%s, but it times the same work as %s\nboth run the same blocks as often, %s in an iteration",
			promise, other.Name, statements(j.Later.Statements)),
		related: []finding.Related{{Position: other.Benchmark.Position, Message: "its twin"}}}
}

// hitsCache reports whether the first iteration of t is much dearer than later ones.
func hitsCache(t *collect.Trace) bool { return large(t.First.Cost()-t.Later.Cost(), t.Later.Cost()) }

// opaque reports whether the timed work may depend on the state of the machine
// or of the system, as it does for a cold and a warm file.
func (j *judge) opaque() bool {
	reachesSystem := func(b *block.Block) bool {
		return slices.Contains([]string{"os", "net", "internal/poll"}, b.File().Package)
	}
	return j.Paused.Statements > 0 || slices.ContainsFunc(j.Later.Blocks(), reachesSystem)
}

// unusedSize finds a benchmark that promises another size of input than an
// earlier sibling, although the timed code goes round its input as often in both.
func (j *judge) unusedSize() *flaw {
	if len(j.calls) == 0 || !j.calls[0].Func.File.Production() {
		return nil
	}
	claims := func(t *collect.Trace) bool {
		return t.Claimed > 0 && j.Claimed > 0 && !near(float64(t.Claimed), float64(j.Claimed), 0.7)
	}
	// The size in a name may be that of a container, whose lookups take the same steps however full it is.
	names := func(t *collect.Trace) bool {
		return fault.SizesApart(j.Name, t.Name) && sameRuns(j.Setup, t.Setup, func(b *block.Block) bool { return b.File().Production() })
	}
	other := j.earlierSibling(func(t *collect.Trace) bool { return (claims(t) || names(t)) && sameWork(j.Trace, t) })
	if other == nil || !j.scansArgument() || j.hidesWork() || j.meantConstantTime() {
		return nil
	}
	if claims(other) {
		return j.sameAs(other, fmt.Sprintf("it gives SetBytes %s rather than %s", number(j.Claimed), number(other.Claimed)))
	}
	return j.sameAs(other, "its name promises another size")
}

// scansArgument reports whether most of an iteration is spent in long loops over what a function is given.
func (j *judge) scansArgument() bool {
	const fewestTrips = 8
	scans := func(b *block.Block) bool {
		return b.Kind == block.LoopBody && b.File().Production() && j.Later.Rate(b, b.Parent) >= fewestTrips && loopsOverInput(b.Guard(), b.Func)
	}
	return 2*j.Later.Under(func(f work.Frame) bool { return f.Block != nil && slices.ContainsFunc(f.Block.Chain(), scans) }) > j.Later.Statements
}

// hidesWork reports whether an iteration calls something whose work the counters would miss.
func (j *judge) hidesWork() bool {
	graph := j.Later.Graph()
	return slices.ContainsFunc(j.Later.Blocks(), func(b *block.Block) bool { return !b.File().Test && callsUncounted(b, graph) })
}

var constantTime = regexp.MustCompile(`(?i)constant.?time|timing.?(attack|safe)|side.channel`)

// meantConstantTime reports whether the benchmark, or a function that it times, speaks of taking constant time.
func (j *judge) meantConstantTime() bool {
	speaks := func(file *block.File, line int) bool {
		decl := declAt(file, line)
		return decl != nil && constantTime.MatchString(decl.Doc.Text()+sourceOf(file, decl))
	}
	return speaks(j.Benchmark.File, j.Benchmark.Position.Line) ||
		slices.ContainsFunc(j.Later.Funcs(), func(fn *block.Func) bool { return speaks(fn.File, fn.Line) })
}

// copied finds a benchmark that was copied from an earlier one of its file, and given a name that
// promises one thing more. A name that differs further describes the same work in other terms.
func (j *judge) copied() *flaw {
	if len(j.calls) == 0 || j.Name != j.Benchmark.Name {
		return nil
	}
	other := j.sibling(func(t *collect.Trace) bool {
		return t.Name == t.Benchmark.Name && t.Benchmark.File == j.Benchmark.File && len(fault.Beyond(j.Name, t.Name)) == 1 &&
			sameWork(j.Trace, t) && bodyOf(t.Benchmark) == bodyOf(j.Benchmark) && isOriginal(t.Benchmark, j.Benchmark)
	})
	if other == nil || j.spellsOutDefault(other) || j.declares(fault.Control) {
		return nil
	}
	f := j.sameAs(other, "its name promises something else")
	f.related[0].Message = "its twin, whose source is the same"
	return f
}

// spellsOutDefault reports whether the benchmark is one of a series of variants of plain, and so the one that plain uses.
//
//	BenchmarkEncode      BenchmarkEncodeGray      BenchmarkEncodeRGBA
func (j *judge) spellsOutDefault(plain *collect.Trace) bool {
	variant := j.sibling(func(t *collect.Trace) bool {
		return t.Name != plain.Name && strings.HasPrefix(t.Name, plain.Name) && t.Later.Ran(j.calls[0].Func.Entry()) && !sameWork(j.Trace, t)
	})
	if variant == nil || !strings.HasPrefix(j.Name, plain.Name) {
		return false
	}
	j.excuse("it names what %s does, beside %s", plain.Name, variant.Name)
	return true
}

// isOriginal reports whether a, of two benchmarks with one body, is the one that
// was copied: fewer words of its name are missing from the body, or else it comes first.
func isOriginal(a, b *collect.Benchmark) bool {
	body := bodyOf(a)
	missing := func(name string) int {
		return len(slices.DeleteFunc(fault.Words(name), func(word string) bool { return fault.Says(body, word) }))
	}
	return cmp.Or(missing(a.Name)-missing(b.Name), a.Position.Line-b.Position.Line) < 0
}

// bodyOf returns the source of a benchmark's body.
func bodyOf(b *collect.Benchmark) string {
	return sourceOf(b.File, declAt(b.File, b.Position.Line).Body)
}
