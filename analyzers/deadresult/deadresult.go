package deadresult

import (
	_ "embed"
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/model"
)

//go:embed doc.go
var doc string

// Analyzer reports benchmarks of work that the compiler removes.
var Analyzer = check.Analyzer("deadresult", doc, judge)

func judge(p *check.Pass, b *model.Benchmark) {
	for _, l := range b.Loops {
		if l.Timed {
			check.Flag(p, b, compile(p, l), unranged, deadCall, emptyLoop)
		}
	}
}

// deadCall matches a call of which nothing is left, if it is the benchmark's
// subject: nothing else is left either, or the benchmark bears its name.
func deadCall(p *check.Pass, l *compiled) *check.Fault {
	// A loop may keep this many operations, to vary an input or add up results, and still be about its calls.
	const glue = 3
	stay := slices.DeleteFunc(slices.Clone(l.Calls), func(c *model.Call) bool { return !c.IsWork() || l.fates[c.Expr] != kept })
	alone := len(stay) == 0 && l.own[kept] <= glue
	named := func(c *model.Call) bool { return check.NamedFor(l.Benchmark, c) }
	for _, c := range slices.Concat(check.Always(l.Loop), l.Calls) {
		// A benchmark that says Bool may as well be named for PutBool.
		rival := func(kept *model.Call) bool {
			return named(kept) || handsOut(p, c, kept) || kept.Callee != nil && fault.Says(kept.Callee.Name(), strings.Join(fault.Words(c.Callee.Name()), " "))
		}
		isSubject := alone || p.Production(c.Callee) && named(c) && !slices.ContainsFunc(stay, rival)
		// A call that only makes an argument goes with the one that takes it.
		takes := func(outer *model.Call) bool {
			fate := l.fates[outer.Expr]
			return outer != c && outer.Timed && model.Within(c.Expr.Pos(), outer.Expr) && c.Expr.Pos() > outer.Expr.Lparen && (fate == folded || fate == unused)
		}
		if !c.Timed || !isSubject || alone && !named(c) && slices.ContainsFunc(l.Calls, takes) {
			continue
		}
		var f *check.Fault
		switch name := p.Callee(c); l.fates[c.Expr] {
		case folded:
			f = check.Faultf(c.Expr, "%s is inlined and its input is constant, so the compiler works out the result and the loop times none of it; take the input from a package-level variable", name)
		case unused:
			f = check.Faultf(c.Expr, "%s is inlined and nothing uses its result, so the compiler removes its work; %s", name, remedy(l.Loop))
			offerLoop(p, c, f)
		default:
			continue
		}
		if c.Into != nil || p.Production(c.Callee) {
			f.Because(c.Callee.Pos(), "%s is small enough to inline, and has no other effect here", p.Callee(c))
		}
		return f.Unless(p.Callee(c), fault.Overhead)
	}
	return nil
}

// handsOut reports whether c only reads a field of the object that work has worked on.
func handsOut(p *check.Pass, c, work *model.Call) bool {
	if in := p.Effect(c).Inline; in == nil || in.Ops > 1 || len(c.Operands) != 1 || len(work.Operands) == 0 {
		return false
	}
	object := p.Object(c.Operands[0], c.Frame)
	return object != nil && object == p.Object(work.Operands[0], work.Frame)
}

func remedy(l *model.Loop) string {
	if l.Kind == model.BN {
		return "call it in a b.Loop, or store the result in a package-level variable"
	}
	return "keep the result, for example with runtime.KeepAlive"
}

// unranged matches a dropped iterator whose function does nothing but return it.
func unranged(p *check.Pass, l *compiled) *check.Fault {
	for _, c := range check.Always(l.Loop) {
		use := c.Cursor.ParentEdgeKind()
		dropped := use == edge.ExprStmt_X || use == edge.AssignStmt_Rhs && len(p.Results(c)) == 0
		if dropped && isIterator(p.TypesInfo.TypeOf(c.Expr)) && p.Effect(c).Lazy {
			return check.Faultf(c.Expr, "%s only returns an iterator, and nothing ranges over it, so none of its work is timed; range over the result", p.Callee(c)).
				Unless(p.Callee(c), fault.Overhead)
		}
	}
	return nil
}

func isIterator(t types.Type) bool {
	return effect.TypeName(t) == "iter.Seq" || effect.TypeName(t) == "iter.Seq2"
}

// emptyLoop matches a loop that calls nothing, and of whose own work nothing is left.
func emptyLoop(_ *check.Pass, l *compiled) *check.Fault {
	calls := slices.ContainsFunc(l.Calls, func(c *model.Call) bool { return c.Testing() == "" && l.fates[c.Expr] != inPlace })
	switch {
	case calls || !slices.ContainsFunc(l.Body.List, computes) || l.own[kept] > 0:
		return nil
	case l.makes: // the compiler may still clear the memory
		return check.Faultf(l.Stmt, "nothing uses what the loop allocates, so it stays on the stack and no allocation is timed; store the result in a package-level variable").
			Unless("", fault.Overhead)
	case l.own[unused] > 0:
		return check.Faultf(l.Stmt, "nothing uses what the loop computes, so the compiler leaves nothing to time; store the result in a package-level variable").
			Unless("", fault.Overhead)
	case l.own[folded] > 0:
		return check.Faultf(l.Stmt, "the loop's operands are constant, so the compiler works out the result and leaves nothing to time; take them from package-level variables").
			Unless("", fault.Overhead)
	}
	return nil
}

// computes reports whether stmt does more than count, read a length, or name a value and drop it.
// A loop of nothing else is there to show what a loop costs.
func computes(stmt ast.Stmt) bool {
	assign, ok := stmt.(*ast.AssignStmt)
	if !ok {
		_, counts := stmt.(*ast.IncDecStmt)
		return !counts
	}
	e := assign.Rhs[0]
	call, _ := e.(*ast.CallExpr)
	isLength := call != nil && types.ExprString(call.Fun) == "len"
	if isLength {
		e = call.Args[0]
	}
	for sel, ok := e.(*ast.SelectorExpr); ok; sel, ok = e.(*ast.SelectorExpr) {
		e = sel.X
	}
	_, isName := e.(*ast.Ident)
	return !isName || len(assign.Lhs) > 1 || !isLength && types.ExprString(assign.Lhs[0]) != "_"
}

// offerLoop offers b.Loop for a benchmark that is no more than setup and
//
//	for i := 0; i < b.N; i++ { f(x) }    or    for range b.N { f(x) }
//
// Elsewhere the rewrite could change what is measured, or break the benchmark.
func offerLoop(p *check.Pass, c *model.Call, f *check.Fault) {
	l, b := c.Loop, c.Loop.Benchmark
	top := b.Frame.Body.List
	if top[len(top)-1] != l.Stmt || len(l.Body.List) != 1 || c.Cursor.Parent().Node() != l.Body.List[0] || c.Cursor.ParentEdgeKind() != edge.ExprStmt_X {
		return
	}
	uses := 0
	for range model.Find[*ast.SelectorExpr](b.Steps) {
		uses++
	}
	count, _ := p.Bound(l.Stmt).(*ast.SelectorExpr)
	if count == nil || !p.IsN(count) || uses > 1 || l.Borrowed || len(b.Subs)+len(b.Testing("StopTimer")) > 0 || !hasLoop(p, l) {
		return
	}
	const title = "Use b.Loop"
	loop := types.ExprString(count.X) + ".Loop()"
	switch stmt := l.Stmt.(type) {
	case *ast.ForStmt:
		f.Fix(title, stmt.Cond.Pos(), stmt.Cond.End(), loop)
	case *ast.RangeStmt:
		if stmt.Key == nil {
			f.Fix(title, stmt.Range, stmt.X.End(), loop)
		} else if key, ok := stmt.Key.(*ast.Ident); ok && stmt.Tok == token.DEFINE {
			f.Fix(title, key.Pos(), stmt.X.End(), key.Name+" := 0; "+loop+"; "+key.Name+"++")
		}
	}
}

// hasLoop reports whether l's file may use b.Loop.
func hasLoop(p *check.Pass, l *model.Loop) bool {
	for file := range l.Cursor.Enclosing((*ast.File)(nil)) {
		return version.Compare(p.TypesInfo.FileVersions[file.Node().(*ast.File)], "go1.24") >= 0
	}
	return false
}
