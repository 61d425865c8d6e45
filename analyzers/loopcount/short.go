package loopcount

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/model"
)

// neverEntered matches for i := 0; i > b.N; i++.
func neverEntered(p *check.Pass, l *model.Loop) *check.Fault {
	loop, ok := l.Stmt.(*ast.ForStmt)
	if !ok {
		return nil
	}
	init, _ := loop.Init.(*ast.AssignStmt)
	cond, _ := loop.Cond.(*ast.BinaryExpr)
	if init == nil || cond == nil || types.ExprString(init.Rhs[0]) != "0" || p.Variable(cond.X) != p.Variable(init.Lhs[0]) || !p.IsN(cond.Y) {
		return nil
	}
	if cond.Op == token.GTR || cond.Op == token.GEQ || cond.Op == token.EQL {
		return check.Faultf(loop, "the loop's condition is false from the start, so nothing is timed; compare with <")
	}
	return nil
}

func leftEarly(_ *check.Pass, l *model.Loop) *check.Fault {
	for n := range ast.Preorder(l.Body) {
		if branch, ok := n.(*ast.BranchStmt); ok && branch.Tok != token.BREAK {
			return nil
		}
	}
	for _, stmt := range l.Body.List {
		branch, _ := stmt.(*ast.BranchStmt)
		if _, returns := stmt.(*ast.ReturnStmt); returns || branch != nil {
			return check.Faultf(stmt, "the loop ends on its first pass, yet the time is divided by b.N")
		}
	}
	return nil
}

// capped matches i < min(b.N, 1000) and i < b.N && i < 1000, and an if statement
// to the same effect.
func capped(p *check.Pass, l *model.Loop) *check.Fault {
	b := l.Benchmark
	if l.Kind != model.BN || len(b.Loops) > 1 || check.Calls(b, "ReportMetric") || !slices.Contains(l.Frame.Body.List, l.Stmt) {
		return nil
	}
	var limits []ast.Expr
	if count := bound(p, l.Stmt); count != nil {
		limits = slices.Concat(lowered(p, l, p.Variable(count)), breaksAt(p, l))
		count, _ = p.Resolve(count, l.Frame)
		if call, ok := count.(*ast.CallExpr); ok && typeutil.Callee(p.TypesInfo, call) == types.Universe.Lookup("min") {
			limits = call.Args
		}
	} else if loop, ok := l.Stmt.(*ast.ForStmt); ok {
		if and, ok := loop.Cond.(*ast.BinaryExpr); ok && and.Op == token.LAND {
			for _, side := range []ast.Expr{and.X, and.Y} {
				if less, ok := side.(*ast.BinaryExpr); ok && less.Op == token.LSS && p.Root(less.X) == l.Index {
					limits = append(limits, less.Y)
				}
			}
		}
	}
	for _, limit := range limits {
		if _, derived := p.Count(limit, l.Frame); !derived && timesN(p, b) == 1 && l.Invariant(limit, l.Frame) {
			return check.Faultf(l.Stmt, "the loop stops at %s iterations, yet the time is divided by b.N; run all b.N, and reuse the inputs", types.ExprString(limit))
		}
	}
	return nil
}

// lowered returns the limit in a statement before l of the form if n > limit { n = limit }.
func lowered(p *check.Pass, l *model.Loop, n *types.Var) []ast.Expr {
	for _, stmt := range l.Frame.Body.List {
		if limit, then := exceeds(p, stmt, n); limit != nil && stmt.End() < l.Stmt.Pos() {
			if assign, ok := then.(*ast.AssignStmt); ok && p.Variable(assign.Lhs[0]) == n && types.ExprString(assign.Rhs[0]) == types.ExprString(limit) {
				return []ast.Expr{limit}
			}
		}
	}
	return nil
}

// breaksAt returns the limit in a statement of l of the form if i >= limit { break }.
func breaksAt(p *check.Pass, l *model.Loop) []ast.Expr {
	for _, stmt := range l.Body.List {
		limit, then := exceeds(p, stmt, l.Index)
		branch, _ := then.(*ast.BranchStmt)
		if _, returns := then.(*ast.ReturnStmt); returns || branch != nil && branch.Tok == token.BREAK {
			return []ast.Expr{limit}
		}
	}
	return nil
}

// exceeds matches if v >= limit { then }, and the same with > or ==.
func exceeds(p *check.Pass, stmt ast.Stmt, v *types.Var) (limit ast.Expr, then ast.Stmt) {
	branch, ok := stmt.(*ast.IfStmt)
	if !ok || v == nil || len(branch.Body.List) != 1 {
		return nil, nil
	}
	cond, ok := branch.Cond.(*ast.BinaryExpr)
	if !ok || p.Variable(cond.X) != v || cond.Op != token.GTR && cond.Op != token.GEQ && cond.Op != token.EQL {
		return nil, nil
	}
	return cond.Y, branch.Body.List[0]
}

func timesN(p *check.Pass, b *model.Benchmark) int {
	seen := map[ast.Node]bool{}
	for n := range check.Whole(b) {
		if p.IsN(n) {
			seen[n] = true
		}
	}
	return len(seen)
}
