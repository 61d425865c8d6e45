package judge

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
	"github.com/perfvet/perfvet/internal/text/human"
)

// stale finds a benchmark that does most of its work where production does not.
// Counts decide for the code that they see, and samples for the rest.
func (j *judge) stale() *flaw {
	w := j.pkg.Workload
	var f *flaw
	switch {
	case w == nil || len(j.calls) == 0:
	case w.Covered != nil && slices.ContainsFunc(j.calls, func(c work.Call) bool { return w.Covered.Sees(c.Func.Entry()) }):
		f = j.staleByCounts(*w.Covered)
	case w.Sampled != nil:
		f = j.staleBySamples(w.Sampled)
	}
	if f == nil || j.declares(fault.Reference) {
		return nil
	}
	return f
}

// An alternative is what production runs for the same job as a stale fork.
type alternative struct {
	block *block.Block // nil if it only passes the fork by
	how   string
}

// entries returns the blocks by which a benchmark may time the alternative: its own, and those of what an arm calls.
func (a alternative) entries(counts work.Counts) []*block.Block {
	if a.block == nil {
		return nil
	}
	entries := []*block.Block{a.block}
	if a.block.Kind != block.Entry {
		for _, callee := range counts.Graph().Callees(a.block) {
			entries = append(entries, callee.Entry())
		}
	}
	return entries
}

func (j *judge) staleByCounts(counts work.Counts) *flaw {
	timed, all := j.timedOutsideTests()
	for i, p := range timed.Paths {
		timed.Paths[i].Frames = skipWrappers(p.Frames, counts)
	}
	forks, _ := fault.Forks(timed, counts)
	var worst fault.Fork
	var instead alternative
	stale := 0.0
	for _, f := range forks {
		if other, ok := j.alternative(f, counts); ok && j.matters(f, other, counts) {
			if stale += f.Statements - j.sharedWith(f, other, counts); worst.Block == nil {
				worst, instead = f, other
			}
		}
	}
	if 2*stale <= all || j.declares(fault.Cold, fault.Failure) {
		return nil
	}
	fn, often := worst.Block.Func, "never"
	what := "a part of " + fn.String()
	if worst.Block.Kind == block.Entry {
		what = fn.String()
	}
	if counts.Ran(worst.Block) {
		often = "hardly ever"
	}
	fact := fmt.Sprintf("times %s, which the workload %s runs", what, often)
	if j.aboutFeature(worst, instead, counts) {
		j.unused = fact
		return nil
	}
	f := &flaw{check: stalepath, at: j.timedSite(fn), message: fmt.Sprintf("%s\n%s of an iteration is there", fact, human.Percent(min(1, stale/all)))}
	entered := "the workload never enters this"
	if worst.From != nil && !counts.Presence {
		entered = fmt.Sprintf("the workload enters this %s times in %s", number(counts.Runs[worst.Block]), number(counts.Runs[worst.From]))
	}
	f.related = []finding.Related{pointAt(fn.File, worst.Block.Line, entered)}
	if b := instead.block; b != nil {
		times := ""
		if !counts.Presence {
			times = ", " + human.Plural(int(counts.Runs[b]), "time")
		}
		f.related = append(f.related, pointAt(b.File(), b.Line, "it runs "+instead.how+" instead"+times))
	}
	return f
}

// skipWrappers drops the frames before the first that production runs or that
// does work of its own. What a thin wrapper calls decides for it.
func skipWrappers(frames []work.Frame, counts work.Counts) []work.Frame {
	for i := work.Subject(frames); i < len(frames)-1; i++ {
		b := frames[i].Block
		if b != nil && counts.Sees(b) && (counts.Ran(b.Func.Entry()) || !thin(b.Func) || !slices.ContainsFunc(frames[i+1:], inProduction)) {
			return frames[i:]
		}
	}
	return frames[len(frames)-1:]
}

func inProduction(f work.Frame) bool { return f.Block != nil && f.Block.File().Production() }

// thin reports whether fn has no loop, and few statements.
func thin(fn *block.Func) bool {
	statements := 0
	for _, b := range fn.Blocks {
		statements += b.Stmts
	}
	return !hasLoop(fn) && statements <= 6
}

// alternative reports whether production does the job of a fork in another way.
// If not, the workload simply has no such job.
func (j *judge) alternative(f fault.Fork, counts work.Counts) (alternative, bool) {
	w := j.pkg.Workload
	switch {
	case f.Block.Kind == block.LoopBody:
		return alternative{}, false // the size of an input is no path
	case counts.Rate(f.Block, f.From) > seldom:
		return alternative{}, false // rare, but worth a benchmark
	case f.From != nil && w.Blind(f.From, f.Block), w.Sampled != nil && f.Block.Kind == block.Entry && w.Sampled.Under[f.Block.Func] > 0:
		return alternative{}, false // another profile may show it, or does
	case f.Block.Kind != block.Entry:
		return j.otherWay(f, counts)
	}
	if rival := rivalOf(f.Block.Func, counts); rival != nil && habitual(rival.Entry(), counts) {
		return alternative{rival.Entry(), rival.String()}, true
	}
	arm := j.dispatcherArm(f.Block.Func, counts)
	return alternative{arm, "this arm of its caller"}, arm != nil
}

// otherWay is [judge.alternative] for a fork at a guard inside a function.
func (j *judge) otherWay(f fault.Fork, counts work.Counts) (alternative, bool) {
	switch {
	case j.dispatches(f.Block.Parent, counts), f.Block.Func == j.calls[0].Func && turnedAway(f.Block.Func, counts):
		return alternative{}, false
	case remote(f) && !testsSetting(f.Block):
		return alternative{}, false // deep in the code, a test of the data tells one feature from another
	}
	if arm := otherArm(f.Block, counts, j.Later); arm != nil && habitual(arm, counts) {
		// A way that is seldom taken may be dear enough to matter.
		own := counts.Runs[f.Block] * f.Statements / j.Later.Runs[f.Block]
		return alternative{arm, "this arm"}, counts.Presence || 3*own < workFrom(arm, counts)
	}
	// What a setting makes production pass by every time is switched off. What data chooses, or it enters now and then, is another job.
	// The fields that a recursive function tests are those of a node.
	return alternative{}, testsSetting(f.Block) && counts.Runs[f.From] >= manyArrivals && !counts.Ran(f.Block) && !j.recurses(f.Block.Func)
}

// recurses reports whether fn calls itself.
func (j *judge) recurses(fn *block.Func) bool {
	graph := j.Later.Graph()
	return slices.ContainsFunc(fn.Blocks, func(b *block.Block) bool { return slices.Contains(graph.Callees(b), fn) })
}

// otherArm returns the block with the same guard as b that production takes most, and timed does not.
func otherArm(b *block.Block, counts, timed work.Counts) (best *block.Block) {
	for _, arm := range b.Func.Blocks {
		apart := arm != b && arm.Parent == b.Parent && arm.Kind != block.Failure && !skips(arm) && fault.Hardly*timed.Rate(arm, b.Parent) < 1
		if apart && counts.Runs[arm] > counts.Runs[best] {
			best = arm
		}
	}
	return best
}

// seenFuncs returns the functions of the files that counts sees, in order.
func seenFuncs(counts work.Counts, match func(*block.Func) bool) (funcs []*block.Func) {
	for file := range counts.Seen {
		for _, fn := range file.Funcs {
			if match(fn) {
				funcs = append(funcs, fn)
			}
		}
	}
	slices.SortFunc(funcs, func(a, b *block.Func) int { return work.Compare(a.Entry(), b.Entry()) })
	return funcs
}

// dispatcherArm returns the arm that production takes, in a function that would
// call fn in another. The two must call functions for the same job.
//
//	if small { return bySort(x) }; return byHash(x)
func (j *judge) dispatcherArm(fn *block.Func, counts work.Counts) *block.Block {
	graph, self := counts.Graph(), work.Counts{Runs: map[*block.Block]float64{fn.Entry(): 1}}.Graph()
	callers := seenFuncs(counts, func(caller *block.Func) bool {
		return counts.Ran(caller.Entry()) && strings.Contains(string(caller.File.Text), fn.Base())
	})
	for _, caller := range callers {
		for _, site := range caller.Blocks {
			if counts.Ran(site) || len(self.Callees(site)) == 0 {
				continue
			}
			for !counts.Ran(site.Parent) {
				site = site.Parent
			}
			arm := otherArm(site, counts, j.Later)
			if arm == nil || j.dispatches(site.Parent, counts) || !habitual(arm, counts) {
				continue
			}
			if arm.Kind == block.After && !leaves(site) {
				continue // fn is a step that would come before it, and not in its place
			}
			// In a command, the arms may as well be subcommands. A method is known only by its name, which others share.
			library := !fn.Method() && caller.File.Package == fn.File.Package && caller.File.Name != "main" && (counts.Presence || counts.Runs[arm] >= manyArrivals/10)
			if slices.ContainsFunc(graph.Callees(arm), func(other *block.Func) bool { return library || sameSignature(fn, other) }) {
				return arm
			}
		}
	}
	return nil
}

// peersOf returns fn and the functions that could stand where it does: the same
// method of another type behind an interface, or another entry of a table.
func peersOf(fn *block.Func, counts work.Counts) []*block.Func {
	return seenFuncs(counts, func(other *block.Func) bool {
		kin := fn.Method() && other.Method() && other.Base() == fn.Base() || !fn.Method() && !other.Method() && other.File.Package == fn.File.Package
		return kin && sameSignature(fn, other) && interchangeable(fn, other, counts)
	})
}

// rivalOf returns the peer of fn that production runs most.
func rivalOf(fn *block.Func, counts work.Counts) (best *block.Func) {
	rivals := slices.DeleteFunc(peersOf(fn, counts), func(other *block.Func) bool { return !counts.Ran(other.Entry()) })
	// A program that uses many of them gives each a job of its own, as with the nodes of a syntax tree.
	if len(rivals) >= manyInProduction {
		return nil
	}
	for _, other := range rivals {
		if best == nil || counts.Runs[other.Entry()] > counts.Runs[best.Entry()] {
			best = other
		}
	}
	return best
}

func interchangeable(a, b *block.Func, counts work.Counts) bool {
	if a.Lit || b.Lit {
		return a.Lit && b.Lit && a.Outer == b.Outer
	}
	values := map[string]bool{} // the names that are used and not called
	for file := range counts.Seen {
		if text := string(file.Text); !strings.Contains(text, a.Base()) && !strings.Contains(text, b.Base()) {
			continue
		}
		for n := range ast.Preorder(file.Syntax()) {
			var used []ast.Expr
			switch n := n.(type) {
			case *ast.InterfaceType:
				if a.Method() && hasMethod(n, a.Base()) {
					return true
				}
			case *ast.CompositeLit:
				used = n.Elts
			case *ast.KeyValueExpr:
				used = []ast.Expr{n.Value}
			case *ast.CallExpr:
				used = n.Args
			case *ast.AssignStmt:
				used = n.Rhs
			case *ast.ValueSpec:
				used = n.Values
			case *ast.ReturnStmt:
				used = n.Results
			}
			for _, e := range used {
				values[block.LastName(e)] = true
			}
		}
	}
	return !a.Method() && values[a.Base()] && values[b.Base()]
}

// sameSignature reports whether two functions take and return the same types. Those
// with no result but an error, such as handlers and commands, share one whatever their job.
func sameSignature(a, b *block.Func) bool {
	signature := func(fn *block.Func) (list []string) {
		_, params := fn.Params()
		if fn.Method() {
			params = params[1:]
		}
		for _, t := range slices.Concat(params, []ast.Expr{ast.NewIdent("->")}, results(fn)) {
			list = append(list, strings.ReplaceAll(types.ExprString(t), a.File.Name+".", ""))
		}
		return list
	}
	of := signature(a)
	telling := slices.ContainsFunc(of[slices.Index(of, "->")+1:], func(t string) bool { return t != "error" })
	sorts := slices.ContainsFunc(of, func(t string) bool { return strings.HasPrefix(t, "[]") && t != "[]string" })
	return (telling || sorts || a.Method()) && slices.Equal(of, signature(b))
}
