package loopcount

import (
	_ "embed"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/source"
)

//go:embed doc.go
var doc string

// Analyzer reports benchmarks whose work is not b.N like operations.
var Analyzer = &analysis.Analyzer{
	Name:     "loopcount",
	Doc:      check.Doc(doc, "loopcount"),
	Requires: check.Requires(),
	Run:      run,
}

func run(pass *analysis.Pass) (any, error) {
	p := check.New(pass)
	for b := range p.All() {
		if b.Frame == nil {
			continue
		}
		check.Flag(p, b, b, assigned, borrowed, borrowedWorkers, ignored, idleWorker, askedOnce, readEarly, oneBigCall)
		for _, l := range b.Loops {
			if l.Timed && !l.Borrowed {
				check.Flag(p, b, l, nested, inWorker, neverEntered, leftEarly, capped, sizedWork, sizedCall, sizedFixture)
			}
		}
	}
	return nil, nil
}

func assigned(p *check.Pass, b *model.Benchmark) *check.Fault {
	for n := range check.Whole(b) {
		if slices.ContainsFunc(effect.Places(p.TypesInfo, n), func(e ast.Expr) bool { return p.IsN(e) }) && !inSub(b, n) {
			return check.Faultf(n, "b.N is assigned, but package testing chooses it and plans its runs by it; use b.Loop, and -benchtime=100x for a fixed count")
		}
	}
	return nil
}

// inSub reports whether n belongs to a sub-benchmark of b.
func inSub(b *model.Benchmark, n ast.Node) bool {
	return slices.ContainsFunc(b.Subs, func(sub *model.Benchmark) bool { return check.Within(n.Pos(), sub.Run) })
}

// counts reports whether b's code asks how many iterations to run, or lets
// its *testing.B go somewhere that might.
func counts(p *check.Pass, b *model.Benchmark) bool {
	known, logged := map[ast.Expr]bool{}, map[ast.Expr]bool{}
	for _, c := range b.Calls {
		for _, arg := range c.Expr.Args {
			logged[arg] = c.Testing() == "Log" || c.Testing() == "Logf"
		}
		for _, operand := range p.Operands(c) {
			known[operand] = true // the model follows these, or calls b opaque
		}
	}
	for n, f := range check.Whole(b) {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			if known[n.X] = true; !logged[n] && (isB(p, n.X) || p.IsN(n)) {
				owner := p.Owner(n.X, f)
				if slices.Contains([]string{"N", "Loop", "RunParallel"}, n.Sel.Name) && (owner == nil || owner == b) {
					return true
				}
			}
		case *ast.Ident:
			if _, isVar := p.TypesInfo.Uses[n].(*types.Var); isVar && isB(p, n) && !known[n] {
				return true
			}
		}
	}
	return b.Opaque || slices.ContainsFunc(b.Loops, func(l *model.Loop) bool { return !l.Borrowed })
}

func isB(p *check.Pass, e ast.Expr) bool {
	return source.TypeName(p.TypesInfo.TypeOf(e)) == "testing.B"
}

func borrowed(p *check.Pass, b *model.Benchmark) *check.Fault {
	i := slices.IndexFunc(b.Loops, func(l *model.Loop) bool { return l.Borrowed && l.Timed })
	if i < 0 || counts(p, b) {
		return nil
	}
	l := b.Loops[i]
	f := check.Faultf(l.Stmt, "the loop takes its count from the enclosing benchmark, which runs once, so the time is divided by iterations that never ran; use the sub-benchmark's own *testing.B").
		Because(b.Run.Pos(), "the sub-benchmark gets its own b.N here")
	var uses []*ast.SelectorExpr
	for n := range ast.Preorder(b.Frame.Body) {
		if sel, ok := n.(*ast.SelectorExpr); ok && isB(p, sel.X) && (sel.Sel.Name == "N" || sel.Sel.Name == "Loop") {
			uses = append(uses, sel)
		}
	}
	// With a second use, such as inputs sized by the same count, one edit is not enough.
	if len(uses) == 1 && l.Stmt.Pos() < uses[0].Pos() && uses[0].End() < l.Body.Pos() && !usesN(p, b.Parent) {
		if own := p.Param(b, uses[0].Pos()); own != "" {
			f.Fix("Use "+own+"."+uses[0].Sel.Name, uses[0].X.Pos(), uses[0].X.End(), own)
		}
	}
	return f
}

// borrowedWorkers matches outer.RunParallel in a sub-benchmark.
func borrowedWorkers(p *check.Pass, b *model.Benchmark) *check.Fault {
	for _, c := range b.Calls {
		if c.Testing() != "RunParallel" || !p.IsReceiver(c, 0) {
			continue
		}
		if owner := p.Owner(p.Operands(c)[0], c.Frame); owner != nil && owner != b {
			return check.Faultf(c.Expr, "the workers take their count from the enclosing benchmark, which runs once, so the time is divided by iterations that never ran; use the sub-benchmark's own *testing.B")
		}
	}
	return nil
}

func usesN(p *check.Pass, b *model.Benchmark) bool {
	for n := range check.Whole(b) {
		if p.IsN(n) && !inSub(b, n) {
			return true
		}
	}
	return false
}

func ignored(p *check.Pass, b *model.Benchmark) *check.Fault {
	skips := func(c *model.Call) bool {
		return !c.Conditional && slices.Contains([]string{"Skip", "Skipf", "SkipNow"}, c.Testing())
	}
	if len(b.Subs)+len(b.Loops) > 0 || counts(p, b) || check.Calls(b, "ReportMetric") || slices.ContainsFunc(b.Calls, skips) {
		return nil
	}
	if !slices.ContainsFunc(b.Calls, func(c *model.Call) bool { return c.Timed && check.IsWork(c) }) && !loopsByItself(b) {
		return nil
	}
	var at ast.Node = b.Decl.Name
	if b.Run != nil {
		at = b.Run
	}
	return check.Faultf(at, "the work is the same whatever b.N is, yet its time is divided by b.N; do one operation in each pass of for b.Loop()")
}

// loopsByItself reports whether b's work is a loop that calls nothing.
func loopsByItself(b *model.Benchmark) bool {
	return !check.Calls(b, "StopTimer", "ResetTimer") && slices.ContainsFunc(b.Frame.Body.List, isLoop)
}

func isLoop(stmt ast.Stmt) bool {
	switch stmt.(type) {
	case *ast.ForStmt, *ast.RangeStmt:
		return true
	}
	return false
}

// askedOnce matches a worker whose only pb.Next is in no loop.
func askedOnce(_ *check.Pass, b *model.Benchmark) *check.Fault {
	asks := slices.DeleteFunc(slices.Clone(b.Calls), func(c *model.Call) bool { return c.Testing() != "Next" })
	if len(asks) != 1 || b.Opaque {
		return nil
	}
	worker := asks[0].Frame
	if !slices.ContainsFunc(b.Calls, func(c *model.Call) bool { return c.Expr == worker.Call && c.Testing() == "RunParallel" }) {
		return nil
	}
	for _, stmt := range worker.Body.List {
		if branch, ok := stmt.(*ast.IfStmt); ok && branch.Cond == asks[0].Expr {
			return check.Faultf(stmt, "Next is asked only once, so each worker does one operation whatever b.N is; write for in place of if")
		}
	}
	return nil
}

// idleWorker matches RunParallel with a function that never calls pb.Next.
func idleWorker(p *check.Pass, b *model.Benchmark) *check.Fault {
	for _, c := range b.Calls {
		if c.Testing() != "RunParallel" || slices.ContainsFunc(b.Loops, func(l *model.Loop) bool { return l.Worker != nil }) {
			continue
		}
		worker, ok := c.Expr.Args[0].(*ast.FuncLit)
		if !ok {
			continue
		}
		usesPB := false
		for n := range ast.Preorder(worker.Body) {
			if id, ok := n.(*ast.Ident); ok && source.TypeName(p.TypesInfo.TypeOf(id)) == "testing.PB" {
				usesPB = true
			}
		}
		if !usesPB {
			return check.Faultf(worker, "the workers never call pb.Next, so they do not do b.N operations between them; wrap the work in for pb.Next()")
		}
	}
	return nil
}

// readEarly matches b.N before or inside a b.Loop.
func readEarly(p *check.Pass, b *model.Benchmark) *check.Fault {
	for _, l := range b.Loops {
		if l.Kind != model.BLoop || l.Borrowed {
			continue
		}
		for _, stmt := range l.Frame.Body.List {
			// A branch may choose between the two kinds of loop.
			if _, branch := stmt.(*ast.IfStmt); branch || stmt.Pos() > l.Stmt.Pos() || stmt != l.Stmt && check.Within(l.Stmt.Pos(), stmt) {
				continue
			}
			var read ast.Node
			ast.Inspect(stmt, func(n ast.Node) bool {
				if read == nil && p.IsN(n) {
					read = n
				}
				_, later := n.(*ast.FuncLit)
				_, deferred := n.(*ast.DeferStmt)
				return !later && !deferred
			})
			if read != nil {
				return check.Faultf(read, "b.N is not the number of iterations until b.Loop has ended; use a fixed size here, or loop over b.N").
					Because(l.Stmt.Pos(), "this loop chooses the count as it goes")
			}
		}
	}
	return nil
}

// bound returns the count of a loop that runs from a constant in steps of one, or nil.
func bound(p *check.Pass, loop ast.Node) ast.Expr {
	switch loop := loop.(type) {
	case *ast.RangeStmt:
		return loop.X
	case *ast.ForStmt:
		init, _ := loop.Init.(*ast.AssignStmt)
		cond, _ := loop.Cond.(*ast.BinaryExpr)
		_, byOne := loop.Post.(*ast.IncDecStmt)
		if init != nil && cond != nil && byOne && (cond.Op == token.LSS || cond.Op == token.LEQ) && p.TypesInfo.Types[init.Rhs[0]].Value != nil {
			return cond.Y
		}
	}
	return nil
}

// full reports whether l certainly runs in proportion to b.N, with no batching or early exit.
func full(p *check.Pass, l *model.Loop) bool {
	if l.Kind != model.BN {
		return true
	}
	for n := range ast.Preorder(l.Body) {
		if branch, ok := n.(*ast.BranchStmt); ok && branch.Tok != token.CONTINUE {
			return false
		}
	}
	return scales(p, bound(p, l.Stmt), l.Frame, nil) && !l.Borrowed
}

func nested(p *check.Pass, l *model.Loop) *check.Fault {
	if l.Outer == nil || l.Kind == model.BLoop || !full(p, l) || !full(p, l.Outer) || l.Outer.Kind == model.BLoop {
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
	if l.Worker == nil || l.Kind == model.Parallel || shared || !full(p, l) {
		return nil
	}
	return check.Faultf(l.Stmt, "every RunParallel worker does all b.N iterations; share them out with for pb.Next()")
}
