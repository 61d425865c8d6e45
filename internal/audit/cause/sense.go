package cause

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
)

// A sense says what the longer way finds when it looks for something.
type sense int

const (
	absent  sense = -1 // as on a miss of a cache
	unknown sense = 0
	present sense = 1 // as before an input is used up
)

// senseOf returns what a run has found if it enters b, which skipped avoids.
func senseOf(b *block.Block, skipped work.Counts) sense {
	guard, ok := b.Guard().(*ast.IfStmt)
	if !ok || guard.Else != nil || len(guard.Body.List) == 0 {
		return unknown
	}
	if b.Kind == block.Branch {
		return senseIfTrue(guard.Cond)
	}
	// The other run must leave by this guard's own arm, whatever else that tests.
	last := guard.Body.List[len(guard.Body.List)-1]
	_, returns := last.(*ast.ReturnStmt)
	_, nested := last.(*ast.IfStmt)
	for _, arm := range b.Func.Blocks {
		if arm.Parent == b.Parent && arm.Kind == block.Branch && skipped.Ran(arm) && (returns || !nested && len(arm.Syntax()) == len(guard.Body.List)) {
			return -senseIfTrue(guard.Cond)
		}
	}
	return unknown
}

func senseIfTrue(cond ast.Expr) sense {
	switch e := ast.Unparen(cond).(type) {
	case *ast.Ident:
		if slices.Contains([]string{"ok", "found", "exists", "present"}, e.Name) {
			return present
		}
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			return -senseIfTrue(e.X)
		}
	case *ast.BinaryExpr:
		// Where a && b holds, either may show that something is there; where a || b fails, that nothing is missing.
		if want := map[token.Token]sense{token.LAND: present, token.LOR: absent}[e.Op]; want != unknown && senseIfTrue(e.Y) == want {
			return want
		}
		// An error that is nil says that something was found.
		if types.ExprString(e.Y) == "nil" && !fault.Says(block.LastName(e.X), "err", "error") {
			return map[token.Token]sense{token.EQL: absent, token.NEQ: present}[e.Op]
		}
	}
	return unknown
}

// findsEntry reports whether a lookup in production code always hits in the run that skips, and never in the other.
//
//	if layer, ok := o.known[name]; ok { start = layer }
func (r *Reader) findsEntry() bool {
	return slices.ContainsFunc(r.skipped.Blocks(), func(b *block.Block) bool {
		if b.Kind != block.Branch || !b.File().Production() || r.taken.Ran(b) || !r.taken.Ran(b.Parent) || r.skipped.Rate(b, b.Parent) != 1 {
			return false
		}
		guard, ok := b.Guard().(*ast.IfStmt)
		if !ok || guard.Else != nil {
			return false
		}
		lookup, ok := guard.Init.(*ast.AssignStmt)
		return ok && len(lookup.Lhs) == 2 && types.ExprString(lookup.Lhs[1]) == types.ExprString(guard.Cond)
	})
}
