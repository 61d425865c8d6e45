package loopcount

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/model"
	"golang.org/x/tools/go/ast/edge"
)

// neverEntered matches for i := 0; i > b.N; i++.
func neverEntered(p *check.Pass, l *model.Loop) *check.Fault {
	loop, ok := l.Stmt.(*ast.ForStmt)
	if !ok {
		return nil
	}
	init, _ := loop.Init.(*ast.AssignStmt)
	limit := exceeds(p, loop.Cond, l.Index)
	if init == nil || p.Variable(init.Lhs[0]) != l.Index || types.ExprString(init.Rhs[0]) != "0" || !p.Size(limit, l.Frame).Scales {
		return nil
	}
	return check.Faultf(loop, "the loop's condition is false from the start, so nothing is timed; compare with <")
}

// exceeds returns the limit in v > limit, and in the same with >= or ==. Else it is nil.
func exceeds(p *check.Pass, cond ast.Expr, v *types.Var) ast.Expr {
	test, ok := cond.(*ast.BinaryExpr)
	if !ok || v == nil || p.Variable(test.X) != v || test.Op != token.GTR && test.Op != token.GEQ && test.Op != token.EQL {
		return nil
	}
	return test.Y
}

// exits returns the statements of l's own body that leave it.
func exits(l *model.Loop) (all []*model.Step) {
	for _, s := range l.Steps {
		leaves := false
		switch n := s.Node().(type) {
		case *ast.ReturnStmt:
			leaves = true
		case *ast.BranchStmt:
			// A break in a switch or select leaves only that.
			for target := range s.Cursor.Enclosing((*ast.SwitchStmt)(nil), (*ast.TypeSwitchStmt)(nil), (*ast.SelectStmt)(nil), l.Stmt) {
				leaves = n.Tok == token.BREAK && n.Label == nil && target == l.Cursor
				break
			}
		}
		if leaves && s.Frame == l.Frame && s.Repeat == l.Step {
			all = append(all, s)
		}
	}
	return all
}

func leftEarly(_ *check.Pass, l *model.Loop) *check.Fault {
	for branch := range model.Find[*ast.BranchStmt](l.Steps) {
		if branch.Tok != token.BREAK {
			return nil // it may go round before it gets to the exit
		}
	}
	for _, exit := range exits(l) {
		if len(exit.Tests) == 0 {
			return check.Faultf(exit.Node(), "the loop ends on its first pass, yet the time is divided by b.N")
		}
	}
	return nil
}

// capped matches a loop that stops at a limit of its own.
func capped(p *check.Pass, l *model.Loop) *check.Fault {
	b := l.Benchmark
	// With an outer loop, or another use of b.N, the rest may be made up elsewhere.
	if l.Kind != model.BN || len(b.Loops) > 1 || l.Repeat != nil || len(usesOfN(p, b)) != 1 {
		return nil
	}
	for _, limit := range limits(p, l) {
		if _, derived := p.Count(limit, l.Frame); limit == nil || derived || !l.Invariant(limit, l.Frame) {
			continue
		}
		if keepsOwnTime(b) {
			return check.Excusef("its loop is capped, but it reports figures of its own")
		}
		return check.Faultf(l.Stmt, "the loop stops at %s iterations, yet the time is divided by b.N; run all b.N, and reuse the inputs", types.ExprString(limit))
	}
	return nil
}

// divided matches a loop that does one call for each so many of b.N, with nothing to show that the call is a batch.
//
//	for i := 0; i < b.N/10; i++ { Parse(text) }
func divided(p *check.Pass, l *model.Loop) *check.Fault {
	b := l.Benchmark
	count, frame := p.Resolve(p.Bound(l.Stmt), l.Frame)
	share, ok := count.(*ast.BinaryExpr)
	// With an outer loop, or another use of b.N, the rest may be made up elsewhere.
	if !ok || share.Op != token.QUO || !p.IsN(share.X) || l.Repeat != nil || len(usesOfN(p, b)) != 1 {
		return nil
	}
	// A divisor that has a name says that it is the size of something.
	by := p.Size(share.Y, frame).Fixed
	if _, literal := share.Y.(*ast.BasicLit); !literal || by < 2 || keepsOwnTime(b) || mayBatch(p, l, by) {
		return nil
	}
	return check.Faultf(l.Stmt, "the loop does one operation for each %s of b.N, so the reported time is %[1]s times too small; run all b.N", types.ExprString(share.Y))
}

// mayBatch reports whether a pass of l may do n operations: it loops, or makes
// that many calls, or the benchmark has that number or a list to hand to one.
func mayBatch(p *check.Pass, l *model.Loop, n float64) bool {
	calls := 0.0
	for _, c := range l.Calls {
		if c.Repeat != l.Step {
			return true
		}
		if !c.IsWork() {
			continue
		}
		calls++
		for _, operand := range c.Operands {
			e, _ := p.Resolve(operand, c.Frame)
			if t := p.TypesInfo.TypeOf(operand); p.Size(operand, c.Frame).Fixed == n || t != nil && isList(t) && p.TypesInfo.Types[e].Value == nil {
				return true
			}
		}
	}
	return calls == 0 || calls >= n
}

func isList(t types.Type) bool {
	return effect.Is[*types.Slice](t) || effect.Is[*types.Array](t) || effect.Is[*types.Map](t)
}

// limits returns what may bound the count of l, in any of these ways. Some are nil.
//
//	if n > limit { n = limit }
//	for i := range min(b.N, limit)
//	for i := 0; i < b.N && i < limit; i++
//	if i >= limit { break }
func limits(p *check.Pass, l *model.Loop) (all []ast.Expr) {
	under := func(s *model.Step, v *types.Var) ast.Expr {
		if len(s.Tests) != 1 || len(s.Tests[0].On) != 1 || s.Cursor.Parent().ParentEdgeKind() == edge.IfStmt_Else {
			return nil
		}
		return exceeds(p, s.Tests[0].On[0], v)
	}
	count := p.Bound(l.Stmt)
	for assign, s := range model.Find[*ast.AssignStmt](l.Benchmark.Steps[:l.Order]) {
		if limit := under(s, p.Variable(count)); limit != nil && types.ExprString(assign.Rhs[0]) == types.ExprString(limit) {
			all = append(all, limit)
		}
	}
	if least, _ := p.Resolve(count, l.Frame); p.Builtin(least) == "min" {
		all = append(all, least.(*ast.CallExpr).Args...)
	}
	if loop, ok := l.Stmt.(*ast.ForStmt); ok {
		if and, ok := loop.Cond.(*ast.BinaryExpr); ok && and.Op == token.LAND {
			for _, side := range []ast.Expr{and.X, and.Y} {
				if less, ok := side.(*ast.BinaryExpr); ok && less.Op == token.LSS && p.Variable(less.X) == l.Index {
					all = append(all, less.Y)
				}
			}
		}
	}
	for _, exit := range exits(l) {
		all = append(all, under(exit, l.Index))
	}
	return all
}
