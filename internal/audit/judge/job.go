package judge

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/perfvet/perfvet/internal/audit/collect"
	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
)

// This file tells a guard that chooses a way to do a job from one that chooses
// the job. No workload has every job, so only the first kind can make a path stale.

// So many alternatives in use are different jobs.
const manyInProduction, manyInAll = 3, 5

// dispatches reports whether the guard that ends b chooses among jobs, as one on
// an opcode or a kind of token does, and not among ways to do one. It then has
// many arms in use, in production or there and in the package's benchmarks, or is a switch on many types.
func (j *judge) dispatches(b *block.Block, counts work.Counts) bool {
	inProduction, inAll := 0, 0
	for _, arm := range b.Func.Blocks {
		if kinds, ok := arm.Guard().(*ast.TypeSwitchStmt); ok && arm.Parent == b && len(kinds.Body.List) >= manyInProduction {
			return true
		}
		switch {
		case arm.Parent != b || arm.Kind != block.Branch:
		case counts.Ran(arm):
			inProduction, inAll = inProduction+1, inAll+1
		case slices.ContainsFunc(j.pkg.Traces, func(t *collect.Trace) bool { return t.Later.Ran(arm) }):
			inAll++
		}
	}
	return inProduction >= manyInProduction || inAll >= manyInAll
}

// turnedAway reports whether fn has nothing to do whenever production calls it, but to hand the job on.
func turnedAway(fn *block.Func, counts work.Counts) bool {
	works := func(call *ast.CallExpr) bool { return !slices.Contains(cheapCalls, block.LastName(call.Fun)) }
	return !slices.ContainsFunc(fn.Blocks, func(b *block.Block) bool {
		return counts.Ran(b) && !handsOn(b) && (b.Kind == block.LoopBody || slices.ContainsFunc(callsIn(b), works) || returnsValue(b))
	})
}

// handsOn reports whether b is an arm that only passes its function's arguments down a chain of handlers.
//
//	if !h.enabled { h.next.ServeHTTP(w, r); return }
func handsOn(b *block.Block) bool {
	calls := callsIn(b)
	params, _ := b.Func.Params()
	isOwn := func(arg ast.Expr) bool { return !slices.Contains(params, types.ExprString(arg)) }
	return b.Kind == block.Branch && len(b.Syntax()) <= 2 && len(calls) == 1 && !slices.ContainsFunc(calls[0].Args, isOwn) &&
		mentions(calls[0].Fun, func(name string) bool { return fault.Says(name, "next") })
}

// returnsValue reports whether b returns something other than nothing or no.
func returnsValue(b *block.Block) bool {
	return slices.ContainsFunc(b.Syntax(), func(stmt ast.Stmt) bool {
		ret, ok := stmt.(*ast.ReturnStmt)
		return ok && slices.ContainsFunc(ret.Results, func(e ast.Expr) bool { return !isNothing(e) && types.ExprString(e) != "false" })
	})
}

// skips reports whether b only passes over an element, or returns nothing, which is no way to do a job.
func skips(b *block.Block) bool {
	stmts := b.Syntax()
	if len(stmts) != 1 {
		return false
	}
	if ret, ok := stmts[0].(*ast.ReturnStmt); ok {
		return len(results(b.Func)) == 0 || len(ret.Results) > 0 && !returnsValue(b)
	}
	jump, ok := stmts[0].(*ast.BranchStmt)
	return ok && (jump.Tok == token.CONTINUE || jump.Tok == token.BREAK)
}

// remote reports whether a fork lies beyond the timed function and those that it calls.
func remote(f fault.Fork) bool {
	const near = 2
	return depth(f.Frames) > near
}

// depth counts the frames that are in the module's production code.
func depth(frames []work.Frame) (n int) {
	for _, frame := range frames {
		if inProduction(frame) {
			n++
		}
	}
	return n
}

// testsSetting reports whether the guard of b asks only whether a field or a variable is on, set or some constant.
//
//	if p.tracing { ... }      if p.pool == nil { ... }      switch p.mode { ... }
func testsSetting(b *block.Block) bool {
	var isSetting func(ast.Expr) bool
	isSetting = func(e ast.Expr) bool {
		switch e := ast.Unparen(e).(type) {
		case *ast.Ident:
			params, _ := b.Func.Params()
			return slices.Contains(params, e.Name) || !declares(b.Func, e.Name)
		case *ast.SelectorExpr:
			return isSetting(e.X)
		case *ast.UnaryExpr:
			return isSetting(e.X)
		case *ast.BinaryExpr:
			return isSetting(e.X) && (isNothing(e.Y) || e.Op.Precedence() <= token.EQL.Precedence() && isSetting(e.Y))
		}
		return false
	}
	switch guard := b.Guard().(type) {
	case *ast.IfStmt:
		return guard.Init == nil && isSetting(guard.Cond)
	case *ast.SwitchStmt:
		return guard.Init == nil && guard.Tag != nil && isSetting(guard.Tag)
	}
	return false
}

// declares reports whether fn has a result or a local variable of the given name.
func declares(fn *block.Func, name string) bool {
	_, signature, body := fn.Syntax()
	if signature.Results != nil && mentions(signature.Results, func(id string) bool { return id == name }) {
		return true
	}
	for n := range ast.Preorder(body) {
		var names []ast.Expr
		switch n := n.(type) {
		case *ast.AssignStmt:
			if n.Tok == token.DEFINE {
				names = n.Lhs
			}
		case *ast.ValueSpec:
			for _, id := range n.Names {
				names = append(names, id)
			}
		case *ast.RangeStmt:
			names = []ast.Expr{n.Key, n.Value}
		}
		if slices.ContainsFunc(names, func(e ast.Expr) bool { return e != nil && block.LastName(e) == name }) {
			return true
		}
	}
	return false
}

// leaves reports whether the arm that b begins ends in a jump, and so passes over what follows its guard.
func leaves(b *block.Block) bool {
	if i := slices.IndexFunc(b.Func.Blocks, func(next *block.Block) bool { return next.Parent == b && next.Kind == block.After }); i >= 0 {
		return leaves(b.Func.Blocks[i])
	}
	switch stmts := b.Syntax(); stmts[len(stmts)-1].(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return true
	}
	return false
}
