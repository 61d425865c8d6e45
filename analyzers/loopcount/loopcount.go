package loopcount

import (
	_ "embed"
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"regexp"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/model"
)

//go:embed doc.go
var doc string

// Analyzer reports benchmarks whose work is not b.N like operations.
var Analyzer = check.Analyzer("loopcount", doc, judge)

func judge(p *check.Pass, b *model.Benchmark) {
	check.Flag(p, b, b, assigned, borrowed, borrowedWorkers, ignored, idleWorker, askedOnce, readEarly, oneBigCall)
	for _, l := range b.Loops {
		if l.Timed && !l.Borrowed {
			check.Flag(p, b, l, nested, inWorker, neverEntered, leftEarly, capped, divided, sizedWork, sizedCall, sizedFixture)
		}
	}
}

func assigned(p *check.Pass, b *model.Benchmark) *check.Fault {
	for _, s := range b.Steps {
		if slices.ContainsFunc(p.Places(s.Node()), func(e ast.Expr) bool { return p.IsN(e) }) {
			return check.Faultf(s.Node(), "b.N is assigned, but package testing chooses it and plans its runs by it; use b.Loop, and -benchtime=100x for a fixed count")
		}
	}
	return nil
}

// mentions yields the uses of variables of a type of package testing, in b and
// its helpers, whether the model reaches them or not.
func mentions(p *check.Pass, b *model.Benchmark, typeName string) iter.Seq2[inspector.Cursor, *model.Frame] {
	return func(yield func(inspector.Cursor, *model.Frame) bool) {
		seen := map[*model.Frame]bool{}
		for _, s := range b.Steps {
			if seen[s.Frame] {
				continue
			}
			seen[s.Frame] = true
			for c := range s.Frame.Cursor.Preorder((*ast.Ident)(nil)) {
				v, ok := p.TypesInfo.Uses[c.Node().(*ast.Ident)].(*types.Var)
				if ok && model.IsTesting(v.Type(), typeName) && !yield(c, s.Frame) {
					return
				}
			}
		}
	}
}

// counts reports whether b's code asks how many iterations to run, or lets
// its *testing.B go somewhere that might.
func counts(p *check.Pass, b *model.Benchmark) bool {
	logs := b.Testing("Log", "Logf")
	for c, f := range mentions(p, b, "B") {
		switch c.ParentEdgeKind() {
		case edge.CallExpr_Args: // the model follows it, or calls b opaque
		case edge.SelectorExpr_X:
			sel := c.Parent().Node().(*ast.SelectorExpr)
			owner := p.Owner(sel.X, f)
			logged := slices.ContainsFunc(logs, func(log *model.Call) bool { return model.Within(sel.Pos(), log.Expr) })
			if slices.Contains([]string{"N", "Loop", "RunParallel"}, sel.Sel.Name) && (owner == nil || owner == b) && !logged {
				return true
			}
		default:
			if !p.Renames(c) {
				return true
			}
		}
	}
	return b.Opaque || slices.ContainsFunc(b.Loops, func(l *model.Loop) bool { return !l.Borrowed }) ||
		slices.ContainsFunc(b.Calls, func(c *model.Call) bool { return recoversCount(p, c) })
}

// recoversCount reports whether c hands a *testing.B, as an interface, to a
// helper outside the test files that gets at its count all the same:
//
//	if b, ok := tb.(*testing.B); ok { n = b.N }
func recoversCount(p *check.Pass, c *model.Call) bool {
	isB := func(e ast.Expr) bool { return model.IsTesting(p.TypesInfo.TypeOf(e), "B") }
	if !c.IsWork() || c.Callee == nil || !slices.ContainsFunc(c.Operands, isB) {
		return false
	}
	helper := p.Suite.Func(facts.FuncID(c.Callee))
	if helper == nil {
		return false
	}
	asks := func(in facts.Instr) bool { return in.Name == "testing.B.N" || in.Name == "testing.B.Loop" }
	used := p.Suite.Uses(helper, func(f *facts.Func) bool { return f.Package == helper.Package })
	return slices.ContainsFunc(used, func(f *facts.Func) bool { return slices.ContainsFunc(f.Code, asks) })
}

// usesOfN returns the steps of b that read b.N.
func usesOfN(p *check.Pass, b *model.Benchmark) []*model.Step {
	return slices.DeleteFunc(slices.Clone(b.Steps), func(s *model.Step) bool { return !p.IsN(s.Node()) })
}

// borrowed matches a sub-benchmark that counts to outer.N.
func borrowed(p *check.Pass, b *model.Benchmark) *check.Fault {
	i := slices.IndexFunc(b.Loops, func(l *model.Loop) bool { return l.Borrowed && l.Timed })
	if i < 0 || counts(p, b) {
		return nil
	}
	l := b.Loops[i]
	f := check.Faultf(l.Stmt, "the loop takes its count from the enclosing benchmark, which runs once, so the time is divided by iterations that never ran; use the sub-benchmark's own *testing.B").
		Because(b.Run.Pos(), "the sub-benchmark gets its own b.N here")
	var uses []*ast.SelectorExpr
	for c := range mentions(p, b, "B") {
		if sel, ok := c.Parent().Node().(*ast.SelectorExpr); ok && (sel.Sel.Name == "N" || sel.Sel.Name == "Loop") {
			uses = append(uses, sel)
		}
	}
	// With a second use, such as inputs sized by the same count, one edit is not enough.
	if len(uses) == 1 && l.Stmt.Pos() < uses[0].Pos() && uses[0].End() < l.Body.Pos() && len(usesOfN(p, b.Parent)) == 0 {
		if own := p.Own(b, uses[0].Pos()); own != "" {
			f.Fix("Use "+own+"."+uses[0].Sel.Name, uses[0].X.Pos(), uses[0].X.End(), own)
		}
	}
	return f
}

// borrowedWorkers matches outer.RunParallel in a sub-benchmark.
func borrowedWorkers(p *check.Pass, b *model.Benchmark) *check.Fault {
	for _, c := range b.Testing("RunParallel") {
		if p.Borrows(b, c) {
			return check.Faultf(c.Expr, "the workers take their count from the enclosing benchmark, which runs once, so the time is divided by iterations that never ran; use the sub-benchmark's own *testing.B")
		}
	}
	return nil
}

// keepsOwnTime reports whether b is an experiment that gives figures of its own: it reports a
// metric, or prints something with a fraction, as one does a rate, or prints after it reads the clock, the heap's size
// or another program's output.
func keepsOwnTime(b *model.Benchmark) bool {
	measured := false
	for _, c := range b.Calls {
		if c.Callee == nil {
			continue
		}
		name := c.Callee.FullName()
		measured = measured || slices.Contains(gauges, name)
		if c.Conditional || !printer.MatchString(name) || len(c.Expr.Args) == 0 {
			continue
		}
		if format, ok := c.Expr.Args[0].(*ast.BasicLit); measured || ok && floatVerb.MatchString(format.Value) {
			return true
		}
	}
	return len(b.Testing("ReportMetric")) > 0
}

var (
	gauges    = []string{"time.Since", "(time.Time).Sub", "runtime.ReadMemStats", "(*os/exec.Cmd).Output", "(*os/exec.Cmd).CombinedOutput"}
	printer   = regexp.MustCompile(`^(fmt|log)\.Print|testing\..*\.Logf?$`)
	floatVerb = regexp.MustCompile(`%[-+ #\d.]*[efg]`)
)

// ignored matches a benchmark that works, and never asks how much to do.
func ignored(p *check.Pass, b *model.Benchmark) *check.Fault {
	// Effort is a lower bound that real work exceeds several times over, so this takes a second or more.
	const wholeRun = 2e8
	skips := slices.ContainsFunc(b.Calls, func(c *model.Call) bool { return c.Ends() && !c.Conditional })
	if len(b.Subs)+len(b.Loops) > 0 || skips || counts(p, b) {
		return nil
	}
	works := slices.ContainsFunc(b.Calls, func(c *model.Call) bool { return c.Timed && c.IsWork() })
	effort := 0.0
	for _, s := range b.Steps {
		if s.Timed {
			works, effort = works || s.Repeat != nil, effort+p.Effort(b, s)
		}
	}
	var at ast.Node = b.Decl.Name
	if b.Run != nil {
		at = b.Run
	}
	switch {
	case !works:
		return nil
	case keepsOwnTime(b):
		return check.Excusef("it ignores b.N, but reports figures of its own")
	case effort >= wholeRun:
		return check.Excusef("it ignores b.N, but one pass outlasts the default -benchtime, so b.N stays 1")
	}
	return check.Faultf(at, "the work is the same whatever b.N is, yet its time is divided by b.N; do one operation in each pass of for b.Loop()")
}

// askedOnce matches if pb.Next() in a worker that has no loop.
func askedOnce(_ *check.Pass, b *model.Benchmark) *check.Fault {
	asks := b.Testing("Next")
	if len(asks) != 1 || b.Opaque || asks[0].Frame != asks[0].Worker || asks[0].Repeat != nil || asks[0].Cursor.ParentEdgeKind() != edge.IfStmt_Cond {
		return nil
	}
	return check.Faultf(asks[0].Cursor.Parent().Node(), "Next is asked only once, so each worker does one operation whatever b.N is; write for in place of if")
}

// idleWorker matches RunParallel with a function that never calls pb.Next.
func idleWorker(p *check.Pass, b *model.Benchmark) *check.Fault {
	for range mentions(p, b, "PB") {
		return nil
	}
	// A worker that counts to b.N is inWorker's.
	if slices.ContainsFunc(b.Loops, func(l *model.Loop) bool { return l.Worker != nil }) {
		return nil
	}
	for _, s := range b.Steps {
		if s.Worker != nil {
			return check.Faultf(s.Worker.Call.Args[0], "the workers never call pb.Next, so they do not do b.N operations between them; wrap the work in for pb.Next()")
		}
	}
	return nil
}

// readEarly matches b.N before or inside a b.Loop.
func readEarly(p *check.Pass, b *model.Benchmark) *check.Fault {
	for _, l := range b.Loops {
		// A branch may choose between the two kinds of loop.
		if l.Kind != model.BLoop || l.Borrowed || l.Conditional {
			continue
		}
		for _, s := range usesOfN(p, b) {
			if (s.Order < l.Order && !s.Conditional && !isFormatted(p, s) || s.Loop == l) && !s.Deferred && !s.Frame.Callback {
				return check.Faultf(s.Node(), "b.N is not the number of iterations until b.Loop has ended; use a fixed size here, or loop over b.N").
					Because(l.Stmt.Pos(), "this loop chooses the count as it goes")
			}
		}
	}
	return nil
}

// isFormatted reports whether s only goes into a text, as one does that makes up a name.
func isFormatted(p *check.Pass, s *model.Step) bool {
	call, ok := s.Cursor.Parent().Node().(*ast.CallExpr)
	if !ok {
		return false
	}
	fn := typeutil.StaticCallee(p.TypesInfo, call)
	return fn != nil && fn.FullName() == "fmt.Sprintf"
}

// full reports whether l certainly runs in proportion to b.N, with no batching or early exit.
func full(p *check.Pass, l *model.Loop) bool {
	for branch := range model.Find[*ast.BranchStmt](l.Steps) {
		if l.Kind == model.BN && model.Within(branch.Pos(), l.Body) && branch.Tok != token.CONTINUE {
			return false
		}
	}
	return l.Kind != model.BN || !l.Borrowed && p.Size(p.Bound(l.Stmt), l.Frame).Scales
}

func nested(p *check.Pass, l *model.Loop) *check.Fault {
	if l.Outer == nil || l.Kind == model.BLoop || l.Outer.Kind == model.BLoop || !full(p, l) || !full(p, l.Outer) {
		return nil
	}
	if l.Kind == model.Parallel && l.Outer.Worker != nil {
		return nil // one worker's pb.Next inside another shares the count
	}
	return check.Faultf(l.Stmt, "this loop does b.N iterations for each one of the loop around it, so the cost of an operation grows with b.N; keep only one of them").
		Because(l.Outer.Stmt.Pos(), "the outer loop")
}

func inWorker(p *check.Pass, l *model.Loop) *check.Fault {
	shared := slices.ContainsFunc(l.Benchmark.Loops, func(other *model.Loop) bool { return other.Kind == model.Parallel })
	if l.Worker == nil || shared || !full(p, l) {
		return nil
	}
	return check.Faultf(l.Stmt, "every RunParallel worker does all b.N iterations; share them out with for pb.Next()")
}
