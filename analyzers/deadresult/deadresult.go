package deadresult

import (
	_ "embed"
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/fold"
	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/source"
)

//go:embed doc.go
var doc string

// Analyzer reports benchmarks of work that the compiler removes.
var Analyzer = &analysis.Analyzer{
	Name:     "deadresult",
	Doc:      check.Doc(doc, "deadresult"),
	Requires: check.Requires(),
	Run:      run,
}

// glue is how many operations of its own a loop may keep, to vary an input or
// add up results, and still be about its calls.
const glue = 3

// A compiled is a loop with its fate.
type compiled struct {
	*model.Loop
	fate fold.Result
}

func run(pass *analysis.Pass) (any, error) {
	p := check.New(pass)
	compiler := fold.New(p.Model, p.Source, p.TypesInfo, p.TypesSizes)
	for l := range p.TimedLoops() {
		// Such a benchmark shows that there is nothing to pay.
		if fault.Says(l.Benchmark.Name, "nop", "noop", "no op", "baseline", "overhead", "folded", "eliminated", "optimized away") {
			continue
		}
		check.Flag(p, l.Benchmark, compiled{l, compiler.Loop(l)}, unranged, deadCall, emptyLoop)
	}
	return nil, nil
}

// deadCall matches a call of which nothing is left, if it is the benchmark's
// subject: nothing else is left either, or the benchmark bears its name.
func deadCall(p *check.Pass, l compiled) *check.Fault {
	alone := l.fate.Own.Kept <= glue && !slices.ContainsFunc(l.fate.Calls, func(c fold.Call) bool { return c.Kept > 0 })
	for _, c := range l.fate.Calls {
		if !c.Gone() || !alone && !isSubject(p, l, c) {
			continue
		}
		// Before Go 1.26, nothing is inlined into a b.Loop.
		if l.Kind == model.BLoop && c.Direct {
			continue
		}
		name := p.Name(c.Callee)
		var f *check.Fault
		if c.Unused == 0 {
			f = check.Faultf(c.Expr, "%s is inlined and its input is constant, so the compiler works out the result and the loop times none of it; take the input from a package-level variable", name)
		} else {
			f = check.Faultf(c.Expr, "%s is inlined and nothing uses its result, so the compiler removes its work; %s", name, remedy(l, c))
			offerLoop(p, l, c, f)
		}
		if p.Source.Func(c.Callee) != nil {
			f.Because(c.Callee.Pos(), "%s is small enough to inline, and has no other effect here", name)
		}
		return f
	}
	return nil
}

func isSubject(p *check.Pass, l compiled, c fold.Call) bool {
	timedToo := func(other fold.Call) bool { return other.Kept > 0 && check.NamedFor(l.Benchmark, other.Callee) }
	return p.Production(c.Callee) && check.NamedFor(l.Benchmark, c.Callee) && !slices.ContainsFunc(l.fate.Calls, timedToo)
}

func remedy(l compiled, c fold.Call) string {
	if l.Kind == model.Parallel || !c.Direct && l.Kind == model.BLoop {
		return "keep the result, for example with runtime.KeepAlive"
	}
	return "call it in a b.Loop, or store the result in a package-level variable"
}

// unranged matches a dropped iterator whose function does nothing but return it.
func unranged(p *check.Pass, l compiled) *check.Fault {
	for _, c := range l.Calls {
		if !c.Timed || !check.IsWork(c) || !isLazy(p, c.Callee) {
			continue
		}
		for n := range ast.Preorder(c.Frame.Body) {
			stmt, _ := n.(*ast.ExprStmt)
			assign, _ := n.(*ast.AssignStmt)
			if stmt != nil && stmt.X == c.Expr || assign != nil && assign.Rhs[0] == c.Expr && types.ExprString(assign.Lhs[0]) == "_" {
				return check.Faultf(c.Expr, "%s only returns an iterator, and nothing ranges over it, so none of its work is timed; range over the result", p.Callee(c))
			}
		}
	}
	return nil
}

func isLazy(p *check.Pass, fn *types.Func) bool {
	if fn == nil || fn.Signature().Results().Len() != 1 || !strings.HasPrefix(source.TypeName(fn.Signature().Results().At(0).Type()), "iter.Seq") {
		return false
	}
	src := p.Source.Func(fn)
	if src == nil {
		return slices.Contains([]string{"bytes", "maps", "slices", "strings"}, fn.Pkg().Path())
	}
	ret, ok := src.Decl.Body.List[0].(*ast.ReturnStmt)
	if !ok || len(ret.Results) != 1 {
		return false
	}
	_, literal := ret.Results[0].(*ast.FuncLit)
	return literal
}

// emptyLoop matches a loop that calls nothing, and of whose own work nothing is left.
func emptyLoop(_ *check.Pass, l compiled) *check.Fault {
	computes := slices.ContainsFunc(l.Body.List, func(stmt ast.Stmt) bool {
		_, counts := stmt.(*ast.IncDecStmt)
		return !counts
	})
	switch {
	case !computes || !l.fate.Own.Gone() || len(l.fate.Calls) > 0:
		return nil
	case l.fate.Own.Unused == 0:
		return check.Faultf(l.Stmt, "the loop's operands are constant, so the compiler works out the result and leaves nothing to time; take them from package-level variables")
	}
	return check.Faultf(l.Stmt, "nothing uses what the loop computes, so the compiler leaves nothing to time; store the result in a package-level variable")
}

// offerLoop offers b.Loop for a benchmark that is no more than setup and
//
//	for i := 0; i < b.N; i++ { f(x) }    or    for range b.N { f(x) }
//
// Elsewhere the rewrite could change what is measured, or break the benchmark.
func offerLoop(p *check.Pass, l compiled, c fold.Call, f *check.Fault) {
	b := l.Benchmark
	if l.Frame != b.Frame || len(b.Subs) > 0 || c.Folded > 0 || len(l.Body.List) != 1 || check.Calls(b, "StopTimer") {
		return
	}
	call, ok := l.Body.List[0].(*ast.ExprStmt)
	if !ok || call.X != c.Expr || b.Frame.Body.List[len(b.Frame.Body.List)-1] != l.Stmt || !hasLoop(p, l.Stmt.Pos()) {
		return
	}
	var counts []*ast.SelectorExpr
	for n := range check.Whole(b) {
		if p.IsN(n) {
			counts = append(counts, n.(*ast.SelectorExpr))
		}
	}
	if len(counts) != 1 || l.Borrowed {
		return
	}
	const title = "Use b.Loop"
	loop := types.ExprString(counts[0].X) + ".Loop()"
	switch stmt := l.Stmt.(type) {
	case *ast.RangeStmt:
		if key, ok := stmt.Key.(*ast.Ident); ok && stmt.X == counts[0] && stmt.Tok == token.DEFINE {
			f.Fix(title, key.Pos(), stmt.X.End(), key.Name+" := 0; "+loop+"; "+key.Name+"++")
		} else if stmt.Key == nil && stmt.X == counts[0] {
			f.Fix(title, stmt.Range, stmt.X.End(), loop)
		}
	case *ast.ForStmt:
		cond, _ := stmt.Cond.(*ast.BinaryExpr)
		if _, byOne := stmt.Post.(*ast.IncDecStmt); byOne && cond != nil && cond.Y == counts[0] {
			f.Fix(title, cond.Pos(), cond.End(), loop)
		}
	}
}

// hasLoop reports whether the file at pos may use b.Loop.
func hasLoop(p *check.Pass, pos token.Pos) bool {
	for file, v := range p.TypesInfo.FileVersions {
		if check.Within(pos, file) {
			return version.Compare(v, "go1.24") >= 0
		}
	}
	return false
}
