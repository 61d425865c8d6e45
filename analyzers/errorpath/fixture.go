package errorpath

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/model"
)

// hollow matches an input that was made with make([]T, 0, n) and never appended to.
func hollow(p *check.Pass, c *model.Call) *check.Fault {
	for i, operand := range p.Operands(c) {
		v := p.Variable(operand)
		def, _ := p.Resolve(operand, c.Frame)
		made, ok := def.(*ast.CallExpr)
		if !ok || v == nil || typeutil.Callee(p.TypesInfo, made) != types.Universe.Lookup("make") || len(made.Args) != 3 || types.ExprString(made.Args[1]) != "0" {
			continue
		}
		if v.Kind() != types.LocalVar || len(p.Writes(c.Loop.Benchmark.Decl, v)) > 0 {
			continue
		}
		// A function that returns such a slice may have been given room for its output.
		if slices.ContainsFunc(slices.Collect(c.Callee.Signature().Results().Variables()), func(r *types.Var) bool { return types.Identical(r.Type(), v.Type()) }) {
			continue
		}
		if degree, pos := effect.Size(p.Source, c.Callee, i); degree > effect.Constant {
			return check.Faultf(c.Expr, "%s is given %s, which has room for %s elements but holds none, so it has nothing to do; give it that length, or append to it",
				p.Callee(c), v.Name(), types.ExprString(made.Args[2])).
				Because(made.Pos(), "its length is 0").
				Because(pos, "this work depends on the length")
		}
	}
	return nil
}

// evicted matches lookups of b.N different keys in a store that an earlier loop
// was to fill with them, but that has a limit of its own.
func evicted(p *check.Pass, get *model.Call) *check.Fault {
	l := get.Loop
	if !p.Production(get.Callee) || !p.IsReceiver(get, 0) || !canMiss(get.Callee) || !keyedByCounter(p, get) {
		return nil
	}
	store := p.Object(p.Operands(get)[0], get.Frame)
	if store == nil || fault.Says(l.Benchmark.Name, "evict", "evicted", "eviction", "evictions") || sizedByN(p, l.Benchmark, store) {
		return nil
	}
	for _, put := range l.Benchmark.Calls {
		if put.Loop == nil || put.Loop == l || put.Conditional || put.Expr.Pos() > l.Stmt.Pos() || put.Callee == get.Callee {
			continue
		}
		if !p.IsReceiver(put, 0) || p.Object(p.Operands(put)[0], put.Frame) != store || !keyedByCounter(p, put) {
			continue
		}
		if pos, ok := effect.Evicts(p.Source, p.Concrete(put)); ok {
			return check.Faultf(get.Expr, "%s finds nothing on most iterations once b.N is more than %s holds, and the result is not checked, so the miss is what is timed; store a fixed number of keys, and call b.Fatal on a miss", p.Callee(get), store.Name()).
				Because(put.Expr.Pos(), "b.N entries are stored here").
				Because(pos, "older ones are dropped here")
		}
	}
	return nil
}

// canMiss reports whether fn's last result can say that it found nothing.
func canMiss(fn *types.Func) bool {
	results := fn.Signature().Results()
	if results.Len() == 0 {
		return false
	}
	last := results.At(results.Len() - 1).Type()
	return check.Refers(last) || types.Identical(last, types.Typ[types.Bool])
}

// keyedByCounter reports whether c's first argument is made from its loop's
// counter without wrapping round.
func keyedByCounter(p *check.Pass, c *model.Call) bool {
	if len(c.Expr.Args) == 0 || c.Loop.Index == nil || c.Loop.Kind != model.BN {
		return false
	}
	key, _ := p.Resolve(c.Expr.Args[0], c.Frame)
	for n := range ast.Preorder(key) {
		if op, ok := n.(*ast.BinaryExpr); ok && op.Op != token.ADD && op.Op != token.MUL {
			return false
		}
	}
	return p.Mentions(key, c.Loop.Index)
}

// sizedByN reports whether b.N may have a part in making store.
func sizedByN(p *check.Pass, b *model.Benchmark, store *types.Var) bool {
	for n, f := range check.Whole(b) {
		assign, ok := n.(*ast.AssignStmt)
		if !ok || !slices.ContainsFunc(assign.Lhs, func(e ast.Expr) bool { return p.Root(e) == store }) {
			continue
		}
		for n := range ast.Preorder(assign) {
			if e, ok := n.(ast.Expr); ok {
				if _, derived := p.Count(e, f); derived {
					return true
				}
			}
		}
	}
	return false
}
