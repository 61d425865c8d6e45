package model

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// maxCalls bounds the calls followed from one top-level benchmark, because
// helpers that call helpers multiply.
const maxCalls = 20000

// A walker follows one benchmark in order of execution.
type walker struct {
	*Model
	bench  *Benchmark
	budget *int
	timing *bool // whether the timer is on

	frame       *Frame
	loop        *Loop
	worker      *Frame
	conditional bool
	deferred    bool
}

func (m *Model) walkBenchmark(decl *ast.FuncDecl) *Benchmark {
	b := &Benchmark{Name: decl.Name.Name, Decl: decl, Frame: &Frame{Node: decl, Body: decl.Body}}
	m.walk(b, new(maxCalls))
	return b
}

func (m *Model) walk(b *Benchmark, budget *int) {
	if b.Frame == nil {
		b.Opaque = true
		return
	}
	b.Frame.bench = map[*types.Var]*Benchmark{benchParam(m.signature(b.Frame)): b}
	walker{Model: m, bench: b, budget: budget, timing: new(true), frame: b.Frame}.node(b.Frame.Body)
}

func (w walker) node(root ast.Node) {
	if root == nil {
		return
	}
	ast.Inspect(root, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			// Walked where it is called.
		case *ast.CallExpr:
			w.call(n)
		case *ast.DeferStmt:
			w.later(n.Call)
		case *ast.GoStmt:
			w.later(n.Call)
		case *ast.IfStmt:
			w.node(n.Init)
			w.node(n.Cond)
			w.branch(n.Body)
			w.branch(n.Else)
		case *ast.CaseClause:
			for _, e := range n.List {
				w.node(e)
			}
			w.branch(&ast.BlockStmt{List: n.Body})
		case *ast.CommClause:
			w.node(n.Comm)
			w.branch(&ast.BlockStmt{List: n.Body})
		case *ast.ForStmt:
			w.node(n.Init)
			w.repeat(n, nil, n.Cond, n.Body, n.Post)
		case *ast.RangeStmt:
			w.node(n.X)
			w.repeat(n, []ast.Expr{n.Key, n.Value}, n.Body)
		default:
			w.noteChanges(n)
			return true
		}
		return false
	})
}

func (w walker) branch(n ast.Node) {
	w.conditional = true
	w.node(n)
}

// later walks a deferred call, which leaves the timer as it is for now.
func (w walker) later(call *ast.CallExpr) {
	w.deferred, w.timing = true, new(*w.timing)
	w.call(call)
}

func (w walker) repeat(stmt ast.Stmt, vars []ast.Expr, parts ...ast.Node) {
	l := w.asLoop(stmt, w.bench, w.frame)
	if l != nil {
		l.Outer, l.Worker, l.Running = w.loop, w.worker, *w.timing
		if l.Kind == BLoop {
			w.reset()
			parts = parts[1:]
		}
		l.Timed = *w.timing
		w.bench.Loops = append(w.bench.Loops, l)
		w.loop, w.conditional = l, false
	}
	w.change(vars...)
	for _, part := range parts {
		w.node(part)
	}
	if l != nil && l.Kind == BLoop {
		*w.timing = false
	}
}

func (w walker) noteChanges(n ast.Node) {
	switch n := n.(type) {
	case *ast.AssignStmt:
		for _, lhs := range n.Lhs {
			if id, ok := lhs.(*ast.Ident); !ok || w.info.Defs[id] == nil {
				w.change(lhs)
			}
		}
	case *ast.IncDecStmt:
		w.change(n.X)
	case *ast.UnaryExpr:
		if n.Op == token.AND {
			w.change(n.X)
		}
	}
}

func (w walker) change(places ...ast.Expr) {
	for _, e := range places {
		if v := w.Root(e); v != nil {
			for l := w.loop; l != nil; l = l.Outer {
				l.changed[v] = true
			}
		}
	}
}

// reset discards what has been timed so far.
func (w walker) reset() {
	if w.loop != nil || w.deferred {
		return
	}
	for _, c := range w.bench.Calls {
		c.Timed = false
	}
	for _, l := range w.bench.Loops {
		l.Timed = false
	}
}

func (w walker) call(e *ast.CallExpr) {
	w.node(e.Fun)
	for _, arg := range e.Args {
		w.node(arg)
	}
	if tv := w.info.Types[e.Fun]; tv.IsType() || tv.IsBuiltin() {
		if builtin, ok := w.object(e.Fun).(*types.Builtin); ok && slices.Contains([]string{"clear", "copy", "delete"}, builtin.Name()) {
			w.change(e.Args[0])
		}
		return
	}
	if *w.budget--; *w.budget < 0 {
		w.bench.Opaque = true
		return
	}
	fns := w.functions(e.Fun, w.frame, map[ast.Expr]bool{})
	if len(fns) == 0 {
		fns = []function{{}}
	}
	for _, fn := range fns {
		c := &Call{
			Expr: e, Frame: w.frame, Loop: w.loop, Callee: fn.obj, Into: w.enter(fn, e, e.Args, w.frame),
			Timed: *w.timing, Conditional: w.conditional, Deferred: w.deferred,
		}
		w.bench.Calls = append(w.bench.Calls, c)
		for l := w.loop; l != nil; l = l.Outer {
			l.Calls = append(l.Calls, c)
		}
		switch {
		case c.Into != nil:
			w.into(c.Into)
		case c.Testing() != "":
			w.testing(c)
		default:
			w.foreign(e)
		}
	}
}

func (w walker) into(f *Frame) {
	first := len(w.bench.Calls)
	w.frame = f
	w.node(f.Body)
	if w.deferred {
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
func (w walker) foreign(e *ast.CallExpr) {
	fn := typeutil.StaticCallee(w.info, e)
	measures := fn != nil && fn.Pkg() != nil && fn.Pkg().Path() == Perftest
	for _, arg := range e.Args {
		t := w.info.TypeOf(arg)
		if isTesting(t, "B") && (measures || !w.takesInterface(e, arg)) || isTesting(t, "TB") && measures || isTesting(t, "PB") {
			w.bench.Opaque = true
		}
		def, frame := w.Resolve(arg, w.frame)
		if lit, ok := def.(*ast.FuncLit); ok {
			if f := w.enter(function{lit: lit, frame: frame}, e, nil, w.frame); f != nil {
				w.into(f)
			}
		}
	}
}

// takesInterface reports whether call receives arg as an interface with no
// timer, such as testing.TB.
func (w walker) takesInterface(call *ast.CallExpr, arg ast.Expr) bool {
	sig, ok := w.info.TypeOf(call.Fun).(*types.Signature)
	i := slices.Index(call.Args, arg)
	if !ok || i >= sig.Params().Len() {
		return false
	}
	t := sig.Params().At(i).Type()
	timer, _, _ := types.LookupFieldOrMethod(t, false, nil, "ResetTimer")
	return types.IsInterface(t) && timer == nil
}

func (w walker) testing(c *Call) {
	switch c.Testing() {
	case "StopTimer":
		*w.timing = false
	case "StartTimer":
		*w.timing = true
		for l := w.loop; l != nil; l = l.Outer {
			l.Timed = true
		}
	case "ResetTimer":
		w.reset()
	case "Run":
		if len(c.Expr.Args) == 2 {
			w.run(c.Expr)
		}
	case "RunParallel":
		frames := w.callbacks(c.Expr)
		w.bench.Opaque = w.bench.Opaque || slices.Contains(frames, nil)
		for _, f := range frames {
			if w.worker = f; f != nil {
				w.into(f)
			}
		}
	}
}

// callbacks returns a frame for each function that the last argument of call
// may be, and nil for one that cannot be followed.
func (w walker) callbacks(call *ast.CallExpr) []*Frame {
	var frames []*Frame
	for _, fn := range w.functions(call.Args[len(call.Args)-1], w.frame, map[ast.Expr]bool{}) {
		frames = append(frames, w.enter(fn, call, nil, w.frame))
	}
	if frames == nil {
		return []*Frame{nil}
	}
	return frames
}

func (w walker) run(call *ast.CallExpr) {
	name := w.bench.Name + "/" + strings.ReplaceAll(w.text(call.Args[0], w.frame, maxHops), " ", "_")
	for _, f := range w.callbacks(call) {
		sub := &Benchmark{Name: name, Decl: w.bench.Decl, Run: call, Frame: f, Parent: w.bench}
		w.bench.Subs = append(w.bench.Subs, sub)
		w.walk(sub, w.budget)
	}
}

// text returns the string e, with * for each part that is not constant.
func (m *Model) text(e ast.Expr, f *Frame, hops int) string {
	e, f = m.Resolve(e, f)
	if v := m.info.Types[e].Value; v != nil && v.Kind() == constant.String {
		return constant.StringVal(v)
	}
	if hops == 0 {
		return "*"
	}
	switch e := e.(type) {
	case *ast.BinaryExpr:
		return m.text(e.X, f, hops-1) + m.text(e.Y, f, hops-1)
	case *ast.CallExpr:
		if fn, ok := m.object(e.Fun).(*types.Func); ok && fn.FullName() == "fmt.Sprintf" {
			return formatVerb.ReplaceAllString(m.text(e.Args[0], f, hops-1), "*")
		}
	}
	return "*"
}

var formatVerb = regexp.MustCompile(`%[^a-zA-Z%]*[a-zA-Z]`)
