package parallel

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/perfvet/perfvet/internal/check"
	"github.com/perfvet/perfvet/internal/effect"
	"github.com/perfvet/perfvet/internal/model"
)

// A worker is the function that RunParallel is given.
type worker struct {
	loop  *model.Loop
	calls []*model.Call

	// Code is taken to be guarded from the first lock or channel operation on.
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
		case *ast.IfStmt:
			if w.singlesOut(p, n, f) {
				rare[n.Body], rare[n.Else] = true, true
			}
		case *ast.CaseClause:
			return false
		}
		if rare[n] {
			return false
		}
		if open = open && (!effect.Synchronises(p.TypesInfo, n) || isAtomic(p, n)); !open {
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

// singlesOut reports whether a branch may be taken by one worker only, or
// seldom. A test of the operation's result is taken by all.
func (w *worker) singlesOut(p *check.Pass, stmt *ast.IfStmt, f *model.Frame) bool {
	fromResult := false
	for n := range ast.Preorder(stmt.Cond) {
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
			fromResult = fromResult || ok && !v.IsField() && (check.Within(v.Pos(), w.loop.Body) || f != w.loop.Frame && f != w.loop.Worker && check.Within(v.Pos(), f.Body))
		}
	}
	return !fromResult
}

func isAtomic(p *check.Pass, n ast.Node) bool {
	call, ok := n.(*ast.CallExpr)
	if !ok {
		return false
	}
	fn := typeutil.StaticCallee(p.TypesInfo, call)
	return fn != nil && fn.Pkg() != nil && fn.Pkg().Path() == "sync/atomic" && !strings.HasPrefix(fn.Name(), "CompareAndSwap")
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
