package parallel

import (
	_ "embed"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/model"
)

//go:embed doc.go
var doc string

// Analyzer reports unsynchronised state that RunParallel workers share.
var Analyzer = check.Analyzer("parallel", doc, judge)

func judge(p *check.Pass, b *model.Benchmark) {
	for _, l := range b.Loops {
		if l.Timed && l.Kind == model.Parallel && l.Worker != nil {
			check.Flag(p, b, newWorker(p, l), sharedWrite, sharedOperand)
		}
	}
}

// sharedWrite matches an assignment to a variable from outside the worker.
func sharedWrite(p *check.Pass, w *worker) *check.Fault {
	for _, s := range w.unguarded {
		for _, place := range p.Places(s.Node()) {
			if id, ok := place.(*ast.Ident); ok && p.Builtin(s.Node()) == "" && w.owns(p.Variable(id)) {
				continue // the worker's own variable, whatever it points to
			}
			v := w.shared(p, place, s.Frame)
			// Each worker's last result may go to a sink, where a lost one does no harm.
			if v == nil || s.Loop == nil && (v.Kind() == types.PackageVar || !accumulates(p, s.Node(), v)) {
				continue
			}
			return check.Faultf(s.Node(), "every RunParallel worker writes %s with no lock, which is a data race and makes them contend; give each worker its own", types.ExprString(place)).
				Because(v.Pos(), "%s is shared by the workers", v.Name())
		}
	}
	return nil
}

// accumulates reports whether the assignment n to v builds on v's old value.
func accumulates(p *check.Pass, n ast.Node, v *types.Var) bool {
	assign, ok := n.(*ast.AssignStmt)
	return !ok || assign.Tok != token.ASSIGN || p.Mentions(assign.Rhs[0], v)
}

// sharedOperand matches a call that changes something from outside the worker.
func sharedOperand(p *check.Pass, w *worker) *check.Fault {
	for _, c := range w.Benchmark.Calls {
		if !c.IsWork() || !slices.Contains(w.unguarded, c.Step) {
			continue
		}
		for i, operand := range c.Operands {
			v := w.shared(p, operand, c.Frame)
			if v == nil {
				continue
			}
			if write := p.Races(c, i); write != nil {
				return check.Faultf(c.Expr, "every RunParallel worker changes %s through %s with no lock, which is a data race; give each worker its own", types.ExprString(operand), p.Callee(c)).
					Because(v.Pos(), "%s is shared by the workers", v.Name()).
					See(write.At, "it is written here")
			}
		}
	}
	return nil
}

// A worker is the function that RunParallel is given, with its loop.
type worker struct {
	*model.Loop
	frames    []*model.Frame // its own, and those of its helpers
	unguarded []*model.Step  // what all workers may do at once
}

// newWorker takes code to be guarded from a lock to its unlock, and from any
// other way of waiting to the end.
func newWorker(p *check.Pass, l *model.Loop) *worker {
	w := &worker{Loop: l, frames: []*model.Frame{l.Worker}}
	for _, c := range l.Benchmark.Calls {
		if c.Worker == l.Worker && c.Into != nil {
			w.frames = append(w.frames, c.Into)
		}
	}
	var held []*model.Step
	barred := map[*model.Frame]bool{} // the rest of these lies behind a guard that may turn workers away
	for _, s := range l.Benchmark.Steps {
		// A function that other code calls back may run under that code's lock.
		if s.Worker != l.Worker || !slices.Contains(w.frames, s.Frame) || calledBack(s.Frame, l.Worker) {
			continue
		}
		locks, unlocks := p.Waits(s), false
		if c := l.Benchmark.CallAt(s); c != nil && c.IsWork() {
			takes, gives := p.Effect(c).Always(effect.Elsewhere, effect.Locks) != nil, p.Effect(c).Anywhere(effect.Unlocks) != nil
			// A lock of the user's own may be built of anything, and is taken at its word.
			named := func(verb string) bool { return c.Callee != nil && strings.HasPrefix(c.Callee.Name(), verb) }
			locks, unlocks = takes && !gives || named("Lock"), gives && !takes || named("Unlock")
		}
		switch last := len(held) - 1; {
		case locks:
			held = append(held, s)
		case unlocks && last >= 0 && !s.Deferred && len(s.Tests) <= len(held[last].Tests):
			held = held[:last]
		case last >= 0, isBarred(s.Frame, barred):
		case !w.singledOut(p, s):
			w.unguarded = append(w.unguarded, s)
		case skipsRest(s) && !onlyChecks(p, s.Tests):
			barred[s.Frame] = true
		}
	}
	return w
}

func isBarred(f *model.Frame, barred map[*model.Frame]bool) bool {
	return f != nil && (barred[f] || isBarred(f.Caller, barred))
}

// skipsRest reports whether s leaves its function, or goes on to the next iteration.
func skipsRest(s *model.Step) bool {
	_, returns := s.Node().(*ast.ReturnStmt)
	branch, _ := s.Node().(*ast.BranchStmt)
	return returns || branch != nil && branch.Tok == token.CONTINUE && s.Loop != nil && s.Repeat == s.Loop.Step
}

// onlyChecks reports whether the innermost of tests looks for a failure, which workers are not meant to meet.
func onlyChecks(p *check.Pass, tests []model.Test) bool {
	if len(tests) == 0 {
		return true
	}
	test := tests[len(tests)-1]
	return p.Fails(test.Branch) || slices.ContainsFunc(test.On, func(cond ast.Expr) bool {
		compared, ok := cond.(*ast.BinaryExpr)
		return ok && effect.IsError(p.TypesInfo.TypeOf(compared.X))
	})
}

func calledBack(f, worker *model.Frame) bool {
	return f != worker && (f.Callback || calledBack(f.Caller, worker))
}

// singledOut reports whether s may be reached by one worker only, or seldom.
func (w *worker) singledOut(p *check.Pass, s *model.Step) bool {
	tests := s.Tests
	if s.Loop != nil {
		tests = slices.Concat(s.Loop.Tests, tests)
	}
	return slices.ContainsFunc(tests, func(t model.Test) bool {
		return slices.Contains(w.frames, t.Frame) && !slices.ContainsFunc(t.On, func(e ast.Expr) bool { return w.passedByAll(p, e, t.Frame) })
	})
}

// passedByAll reports whether every worker goes the same ways at cond: it tests
// the operation's result, a worker's own counter, or what is the same for all.
func (w *worker) passedByAll(p *check.Pass, cond ast.Expr, f *model.Frame) bool {
	if and, ok := cond.(*ast.BinaryExpr); ok && and.Op == token.LAND {
		return w.passedByAll(p, and.X, f) && w.passedByAll(p, and.Y, f)
	}
	common := w.Invariant(cond, f) && p.Constant(cond, f) == nil
	varies := false
	for _, c := range w.Benchmark.Calls {
		if model.Within(c.Expr.Pos(), cond) && c.Callee != nil && c.Callee.Pkg() != nil && c.Callee.Pkg().Path() == "sync/atomic" {
			return false // it may elect one of them
		}
		varies = varies || model.Within(c.Expr.Pos(), cond)
	}
	for n := range ast.Preorder(cond) {
		e, _ := n.(ast.Expr)
		v := p.Variable(e)
		switch {
		case v == nil:
		case effect.IsError(v.Type()):
			return false
		case w.owns(v):
			common, varies = false, varies || w.Changes(v) || w.Declares(v)
		}
	}
	return common || varies
}

// owns reports whether each worker has its own v.
func (w *worker) owns(v *types.Var) bool {
	return slices.ContainsFunc(w.frames, func(f *model.Frame) bool { return model.Within(v.Pos(), f.Node) })
}

// shared returns the variable of which all workers see the same part in e, or nil.
func (w *worker) shared(p *check.Pass, e ast.Expr, f *model.Frame) *types.Var {
	for seen := map[ast.Expr]bool{nil: true}; !seen[e]; {
		seen[e] = true
		v := p.Root(e)
		switch {
		case v == nil || picksElement(p, e):
			return nil
		case !w.owns(v):
			return v
		case check.Refers(v.Type()):
			e, f = p.Given(v, f)
		}
	}
	return nil
}

// picksElement reports whether e chooses part of a slice or array by a
// variable, which may differ from worker to worker. All of a map is shared.
func picksElement(p *check.Pass, e ast.Expr) bool {
	varies := func(e ast.Expr) bool { return e != nil && p.TypesInfo.Types[e].Value == nil }
	for n := range ast.Preorder(e) {
		index, _ := n.(*ast.IndexExpr)
		slice, _ := n.(*ast.SliceExpr)
		wholeMap := n == e && index != nil && effect.Is[*types.Map](p.TypesInfo.TypeOf(index.X))
		if index != nil && !wholeMap && varies(index.Index) || slice != nil && varies(slice.Low) {
			return true
		}
	}
	return false
}
