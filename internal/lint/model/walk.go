package model

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/perfvet/perfvet/internal/lint/effect"
)

// maxCalls bounds the calls followed from one top-level benchmark, because
// helpers that call helpers multiply.
const maxCalls = 20000

// A walker follows one benchmark in order of execution. It is passed by value,
// so what a method sets holds only for the code under it.
type walker struct {
	*Model
	bench  *Benchmark
	budget *int
	timing *bool // whether the timer is on
	at     Step  // what the steps at this point have in common
}

func (m *Model) walk(b *Benchmark, budget *int) {
	if b.Frame == nil {
		b.Opaque = true
		return
	}
	b.Frame.bench = map[*types.Var]*Benchmark{m.Param(b.Frame): b}
	walker{m, b, budget, new(true), Step{Frame: b.Frame}}.visit(b.Frame.Cursor)
}

func (w walker) visit(c inspector.Cursor) {
	switch c.ParentEdgeKind() {
	case edge.IfStmt_Body, edge.IfStmt_Else, edge.CaseClause_Body, edge.CommClause_Body:
		w.branch(c)
	default:
		w.node(c)
	}
}

func (w walker) children(c inspector.Cursor) {
	for child := range c.Children() {
		w.visit(child)
	}
}

func (w walker) node(c inspector.Cursor) {
	switch n := c.Node().(type) {
	case *ast.FuncLit:
		return // walked where it is called
	case *ast.CallExpr:
		w.children(c)
		w.call(c, n)
		return
	case *ast.ForStmt, *ast.RangeStmt:
		w.repeat(w.step(c))
		return
	case *ast.DeferStmt, *ast.GoStmt:
		w.step(c)
		w.at.Deferred, w.timing = true, new(*w.timing) // it leaves the timer as it is for now
	case *ast.UnaryExpr:
		switch n.Op {
		case token.AND:
			w.change(n.X)
		case token.ARROW:
			w.step(c)
		}
	case *ast.SelectorExpr:
		if w.IsN(n) {
			w.step(c)
		}
	case ast.Stmt:
		w.step(c)
	}
	w.children(c)
}

// step records the node at c.
func (w walker) step(c inspector.Cursor) *Step {
	s := new(w.at)
	s.Cursor, s.Order, s.Timed, s.Conditional = c, len(w.bench.Steps), *w.timing, len(s.Tests) > 0
	w.bench.Steps = append(w.bench.Steps, s)
	for l := s.Loop; l != nil; l = l.Outer {
		l.Steps = append(l.Steps, s)
	}
	w.change(w.Places(c.Node())...)
	return s
}

func (w walker) change(places ...ast.Expr) {
	for _, e := range places {
		for l := w.at.Loop; l != nil; l = l.Outer {
			l.changed[w.Root(e)] = true
		}
	}
}

// branch walks c, which runs only if the statement above it so decides.
func (w walker) branch(c inspector.Cursor) {
	test := Test{Branch: c, Frame: w.at.Frame}
	switch parent := c.Parent().Node().(type) {
	case *ast.IfStmt:
		if cond := w.Constant(parent.Cond, w.at.Frame); cond != nil {
			if constant.BoolVal(cond) == (c.Node() == parent.Body) {
				w.node(c)
			}
			return
		}
		test.On = []ast.Expr{parent.Cond}
	case *ast.CommClause:
		test.Branch = c.Parent()
	case *ast.CaseClause:
		test.Branch = c.Parent()
		if stmt, ok := c.Parent().Parent().Parent().Node().(*ast.SwitchStmt); ok {
			test.On = deciders(stmt)
		}
	}
	w.at.Tests = append(slices.Clip(w.at.Tests), test)
	before, first := *w.timing, len(w.bench.Calls)
	w.node(c)
	// What a branch does to the timer on its way out does not hold for the code after it.
	if slices.ContainsFunc(w.bench.Calls[first:], func(c *Call) bool { return c.Ends() && len(c.Tests) == len(w.at.Tests) }) {
		*w.timing = before
	}
}

// Ends reports whether c ends the benchmark, as Fatal and Skip do.
func (c *Call) Ends() bool {
	return slices.Contains([]string{"FailNow", "Fatal", "Fatalf", "Skip", "Skipf", "SkipNow"}, c.Testing())
}

// deciders returns the tag and the cases of a switch.
func deciders(stmt *ast.SwitchStmt) (all []ast.Expr) {
	if stmt.Tag != nil {
		all = append(all, stmt.Tag)
	}
	for _, clause := range stmt.Body.List {
		all = append(all, clause.(*ast.CaseClause).List...)
	}
	return all
}

// repeat walks the loop statement s.
func (w walker) repeat(s *Step) {
	l, inside := w.asLoop(s, w.bench), w
	inside.at.Repeat = s
	if l != nil {
		inside.at.Loop, inside.at.Tests = l, nil
		l.Running, l.Timed = *w.timing, *w.timing
		if l.Kind == BLoop {
			w.reset()
		}
		w.bench.Loops = append(w.bench.Loops, l)
	}
	for child := range s.Cursor.Children() {
		switch kind := child.ParentEdgeKind(); {
		case kind == edge.ForStmt_Init, kind == edge.RangeStmt_X:
			w.visit(child)
		case kind == edge.RangeStmt_Key, kind == edge.RangeStmt_Value:
			inside.change(child.Node().(ast.Expr))
		case kind != edge.ForStmt_Cond || l == nil || l.Kind != BLoop:
			inside.visit(child)
		}
	}
	if l == nil {
		return
	}
	l.settle(*w.timing)
	if l.Kind == BLoop {
		*w.timing = false
	}
}

// settle mends what was recorded of l's steps before the whole iteration had
// been seen. It ends with the timer on or off.
func (l *Loop) settle(timing bool) {
	varies := func(t Test) bool {
		return t.On == nil || slices.ContainsFunc(t.On, func(e ast.Expr) bool { return !l.Invariant(e, t.Frame) })
	}
	for _, s := range l.Steps {
		if s.Loop == l {
			s.Conditional = slices.ContainsFunc(s.Tests, varies)
		}
	}
	// All iterations but the first begin as the one before ended.
	first := slices.IndexFunc(l.Calls, func(c *Call) bool { return strings.HasSuffix(c.Testing(), "Timer") })
	if first >= 0 && !l.Calls[first].Conditional {
		for _, s := range l.Steps[:slices.Index(l.Steps, l.Calls[first].Step)] {
			s.Timed = timing
		}
	}
}

// reset discards what has been timed so far.
func (w walker) reset() {
	if w.at.Loop != nil || w.at.Deferred {
		return
	}
	for _, s := range w.bench.Steps {
		s.Timed = false
	}
	for _, l := range w.bench.Loops {
		l.Timed = false
	}
}

func (w walker) call(cursor inspector.Cursor, e *ast.CallExpr) {
	if tv := w.info.Types[e.Fun]; tv.IsType() || tv.IsBuiltin() {
		w.step(cursor)
		return
	}
	if *w.budget--; *w.budget < 0 {
		w.bench.Opaque = true
		return
	}
	for _, fn := range w.candidates(e.Fun) {
		c := &Call{Step: w.step(cursor), Expr: e, Callee: fn.obj, Operands: e.Args, Into: w.enter(fn, e, e.Args, w.at.Frame)}
		if fn.recv != nil {
			c.Operands = append([]ast.Expr{fn.recv}, e.Args...)
		}
		w.bench.Calls = append(w.bench.Calls, c)
		for l := c.Loop; l != nil; l = l.Outer {
			l.Calls = append(l.Calls, c)
		}
		switch {
		case c.Into != nil:
			w.into(c.Into)
		case c.Testing() != "":
			w.testing(c)
		default:
			w.foreign(c)
		}
	}
}

// candidates returns the functions that e may denote, or else one that is unknown.
func (w walker) candidates(e ast.Expr) []function {
	if fns := w.functions(e, w.at.Frame, map[ast.Expr]bool{}); len(fns) > 0 {
		return fns
	}
	return []function{{}}
}

func (w walker) into(f *Frame) {
	first := len(w.bench.Calls)
	w.at.Frame = f
	w.visit(f.Cursor)
	if w.at.Deferred {
		return
	}
	// What a helper has put off doing to the timer happens now.
	for _, c := range slices.Backward(w.bench.Calls[first:]) {
		if c.Deferred && strings.HasSuffix(c.Testing(), "Timer") {
			c.Deferred = false
			w.testing(c)
		}
	}
}

// foreign handles a call that the model does not follow, which is taken to call
// the function literals that it is given.
func (w walker) foreign(c *Call) {
	for i, arg := range c.Expr.Args {
		t := w.info.TypeOf(arg)
		getsTimer := IsTesting(t, "B") && !w.hidesTimer(c.Expr, i)
		measures := inPerftest(c.Callee) && (IsTesting(t, "B") || IsTesting(t, "TB"))
		if getsTimer || measures || IsTesting(t, "PB") {
			w.bench.Opaque = true
		}
		def, frame := w.Resolve(arg, w.at.Frame)
		lit, _ := def.(*ast.FuncLit)
		if f := w.enter(function{lit: lit, frame: frame}, c.Expr, nil, w.at.Frame); f != nil {
			f.Callback = true
			w.into(f)
		}
	}
}

// hidesTimer reports whether call receives its argument i as an interface that
// only reports failures, such as testing.TB, and returns no wrapper that does more.
func (w walker) hidesTimer(call *ast.CallExpr, i int) bool {
	sig, ok := w.info.TypeOf(call.Fun).(*types.Signature)
	if !ok || i >= sig.Params().Len() {
		return false
	}
	drives := func(t types.Type) bool { return effect.HasMethod(t, "ResetTimer", "Loop", "N") }
	for result := range sig.Results().Variables() {
		if drives(result.Type()) {
			return false
		}
	}
	t := sig.Params().At(i).Type()
	iface, ok := t.Underlying().(*types.Interface)
	return ok && !iface.Empty() && !drives(t)
}

func (w walker) testing(c *Call) {
	switch args := c.Expr.Args; c.Testing() {
	case "StopTimer":
		*w.timing = false
	case "StartTimer":
		*w.timing = true
		for l := w.at.Loop; l != nil; l = l.Outer {
			l.Timed = true
		}
	case "ResetTimer":
		w.reset()
	case "Run":
		b, name := w.bench, w.text(args[0], w.at.Frame, maxHops)
		for _, fn := range w.candidates(args[len(args)-1]) {
			sub := &Benchmark{Name: b.subName(name), Decl: b.Decl, Run: c.Expr, Parent: b, Generated: b.Generated}
			sub.Rerun = b.Rerun || fn.obj != nil && fn.recv == nil && w.InTest(fn.obj.Pos()) && IsEntryName(fn.obj.Name(), "Benchmark")
			sub.Frame = w.enter(fn, c.Expr, nil, w.at.Frame)
			b.Subs = append(b.Subs, sub)
			w.walk(sub, w.budget)
		}
	case "RunParallel":
		for _, fn := range w.candidates(args[len(args)-1]) {
			w.at.Worker = w.enter(fn, c.Expr, nil, w.at.Frame)
			if w.at.Worker == nil {
				w.bench.Opaque = true
				continue
			}
			w.into(w.at.Worker)
		}
	}
}
