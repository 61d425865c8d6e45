package parallel

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/model"
)

// A worker is the function that RunParallel is given.
type worker struct {
	loop  *model.Loop
	calls []*model.Call

	// Code is taken to be guarded between a Lock and the Unlock in the same block,
	// and from any other lock or channel operation on.
	unguarded map[ast.Node]*model.Frame
	order     []ast.Node
}

func newWorker(p *check.Pass, l *model.Loop) *worker {
	w := &worker{loop: l, unguarded: map[ast.Node]*model.Frame{}}
	for _, c := range l.Benchmark.Calls {
		for f := c.Frame; f != nil; f = f.Caller {
			if f == l.Worker {
				w.calls = append(w.calls, c)
			}
		}
	}
	w.walk(p, l.Worker)
	return w
}

// walk collects the unguarded code of f, and reports whether it ends unguarded.
func (w *worker) walk(p *check.Pass, f *model.Frame) bool {
	open, rare := true, map[ast.Node]bool{}
	ast.Inspect(f.Body, func(n ast.Node) bool {
		switch n := n.(type) {
		case nil, *ast.FuncLit: // one that other code calls back may run under its lock
			return false
		case *ast.BlockStmt:
			for _, stmt := range locked(p, n.List) {
				rare[stmt] = true
			}
		case *ast.IfStmt:
			if w.singlesOut(p, n.Cond, f) {
				rare[n.Body], rare[n.Else] = true, true
			}
		case *ast.SwitchStmt:
			rare[n.Body] = n.Tag == nil || w.singlesOut(p, n.Tag, f)
		case *ast.TypeSwitchStmt:
			rare[n.Body] = true
		}
		if rare[n] {
			return false
		}
		if open = open && (!effect.Synchronises(p.TypesInfo, n) || guardsNothing(p, n)); !open {
			return false
		}
		w.unguarded[n], w.order = f, append(w.order, n)
		for _, c := range w.calls {
			if c.Expr == n && c.Frame == f && c.Into != nil {
				open = w.walk(p, c.Into) && open
			}
		}
		return open
	})
	return open
}

// locked returns the statements of a block from a Lock to its Unlock.
func locked(p *check.Pass, list []ast.Stmt) []ast.Stmt {
	var all []ast.Stmt
	for i, stmt := range list {
		mutex, method := syncCall(p, stmt)
		if method != "Lock" && method != "RLock" {
			continue
		}
		n := slices.IndexFunc(list[i:], func(s ast.Stmt) bool {
			other, method := syncCall(p, s)
			return other == mutex && strings.HasSuffix(method, "Unlock")
		})
		all = append(all, list[i:i+n+1]...)
	}
	return all
}

// syncCall splits a statement that calls a method of package sync.
func syncCall(p *check.Pass, stmt ast.Stmt) (receiver, method string) {
	if expr, ok := stmt.(*ast.ExprStmt); ok && effect.Synchronises(p.TypesInfo, expr.X) {
		if call, ok := expr.X.(*ast.CallExpr); ok {
			if sel, ok := call.Fun.(*ast.SelectorExpr); ok {
				return types.ExprString(sel.X), sel.Sel.Name
			}
		}
	}
	return "", ""
}

// singlesOut reports whether a branch may be taken by one worker only, or
// seldom. A test of the operation's result, or of a worker's own counter, is taken by all.
func (w *worker) singlesOut(p *check.Pass, cond ast.Expr, f *model.Frame) bool {
	if and, ok := cond.(*ast.BinaryExpr); ok && and.Op == token.LAND {
		return w.singlesOut(p, and.X, f) || w.singlesOut(p, and.Y, f)
	}
	fromResult := false
	for n := range ast.Preorder(cond) {
		switch n := n.(type) {
		case *ast.CallExpr:
			if fromResult = true; effect.Synchronises(p.TypesInfo, n) {
				return true
			}
		case *ast.Ident:
			v, ok := p.TypesInfo.Uses[n].(*types.Var)
			if ok && types.Identical(v.Type(), types.Universe.Lookup("error").Type()) {
				return true
			}
			counts := ok && w.own(v) && w.loop.Changes(v)
			fromResult = fromResult || counts || ok && !v.IsField() && (check.Within(v.Pos(), w.loop.Body) || f != w.loop.Frame && f != w.loop.Worker && check.Within(v.Pos(), f.Body))
		}
	}
	return !fromResult
}

// guardsNothing reports whether n uses an atomic variable or a pool, neither of
// which keeps other workers out of the code that follows.
func guardsNothing(p *check.Pass, n ast.Node) bool {
	call, ok := n.(*ast.CallExpr)
	if !ok {
		return false
	}
	fn := typeutil.StaticCallee(p.TypesInfo, call)
	if fn == nil || fn.Pkg() == nil {
		return false
	}
	return fn.Pkg().Path() == "sync/atomic" && !strings.HasPrefix(fn.Name(), "CompareAndSwap") || strings.HasPrefix(fn.FullName(), "(*sync.Pool).")
}

// own reports whether each worker has its own v.
func (w *worker) own(v *types.Var) bool {
	return check.Within(v.Pos(), w.loop.Worker.Node) ||
		slices.ContainsFunc(w.calls, func(c *model.Call) bool { return c.Into != nil && check.Within(v.Pos(), c.Into.Node) })
}

// shared returns the variable of which all workers see the same part in e, or nil.
func (w *worker) shared(p *check.Pass, e ast.Expr, f *model.Frame) *types.Var {
	const maxHops = 16
	for range maxHops {
		v := p.Root(e)
		if v == nil || picksElement(p, e) {
			return nil
		}
		if !w.own(v) {
			return v
		}
		var ok bool
		if e, f, ok = p.Step(v, f); !ok || !check.Refers(v.Type()) {
			return nil
		}
	}
	return nil
}

// picksElement reports whether e chooses part of a slice or array by a
// variable, which may differ from worker to worker. All of a map is shared.
func picksElement(p *check.Pass, e ast.Expr) bool {
	varies := func(e ast.Expr) bool { return e != nil && p.TypesInfo.Types[e].Value == nil }
	for n := range ast.Preorder(e) {
		switch n := n.(type) {
		case *ast.IndexExpr:
			if (!isMap(p, n.X) || n != e) && varies(n.Index) {
				return true
			}
		case *ast.SliceExpr:
			if varies(n.Low) {
				return true
			}
		}
	}
	return false
}

func isMap(p *check.Pass, e ast.Expr) bool {
	_, ok := p.TypesInfo.TypeOf(e).Underlying().(*types.Map)
	return ok
}

// inLoop reports whether n runs on each iteration rather than once for each worker.
func (w *worker) inLoop(n ast.Node) bool {
	return check.Within(n.Pos(), w.loop.Stmt) ||
		slices.ContainsFunc(w.loop.Calls, func(c *model.Call) bool { return c.Into == w.unguarded[n] })
}
