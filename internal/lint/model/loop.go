package model

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// IsN reports whether n is b.N.
func (m *Model) IsN(n ast.Node) bool {
	sel, ok := n.(*ast.SelectorExpr)
	if !ok || sel.Sel.Name != "N" {
		return false
	}
	field := m.Variable(sel)
	return field != nil && field.Pkg().Path() == "testing" && !IsTesting(m.info.TypeOf(sel.X), "BenchmarkResult")
}

// Builtin returns the name of the built-in function that n calls, or "".
func (m *Model) Builtin(n ast.Node) string {
	if call, ok := n.(*ast.CallExpr); ok {
		if builtin, ok := m.object(call.Fun).(*types.Builtin); ok {
			return builtin.Name()
		}
	}
	return ""
}

// Count reports whether e, written in frame f, is computed from a b.N or is a
// slice of such a length. It returns the benchmark that b belongs to, if known.
func (m *Model) Count(e ast.Expr, f *Frame) (owner *Benchmark, ok bool) {
	return m.count(e, f, map[ast.Expr]bool{})
}

func (m *Model) count(e ast.Expr, f *Frame, seen map[ast.Expr]bool) (*Benchmark, bool) {
	if e == nil || seen[e] {
		return nil, false
	}
	seen[e] = true
	var from []operand
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		if m.IsN(e) {
			return m.Owner(e.X, f), true
		}
	case *ast.Ident:
		from = m.sources(m.Variable(e), f)
	case *ast.BinaryExpr:
		if e.Op != token.REM && e.Op != token.AND {
			from = []operand{{e.X, f}, {e.Y, f}}
		}
	case *ast.SliceExpr:
		from = []operand{{e.High, f}}
	case *ast.CallExpr:
		args := e.Args
		if m.Builtin(e) == "make" {
			args = args[1:min(2, len(args))] // the length
		}
		if m.Builtin(e) != "" || m.info.Types[e.Fun].IsType() {
			for _, arg := range args {
				from = append(from, operand{arg, f})
			}
		}
	}
	for _, op := range from {
		if owner, ok := m.count(op.expr, op.frame, seen); ok {
			return owner, true
		}
	}
	return nil, false
}

// Owner returns the benchmark whose *testing.B e is, if known.
func (m *Model) Owner(e ast.Expr, f *Frame) *Benchmark {
	e, f = m.Resolve(e, f)
	for v := m.Variable(e); f != nil; f = f.outer {
		if b := f.bench[v]; b != nil {
			return b
		}
	}
	return nil
}

// asLoop returns the statement s as a Loop of b, or nil if it is an ordinary loop.
func (m *Model) asLoop(s *Step, b *Benchmark) *Loop {
	l := &Loop{Step: s, Kind: BN, Benchmark: b, Stmt: s.Node().(ast.Stmt), Outer: s.Loop, model: m, changed: map[*types.Var]bool{}}
	var bound ast.Expr
	switch stmt := l.Stmt.(type) {
	case *ast.RangeStmt:
		l.Body, l.Index, bound = stmt.Body, m.Variable(stmt.Key), stmt.X
	case *ast.ForStmt:
		l.Body, bound = stmt.Body, stmt.Cond
		if places := m.Places(stmt.Post); len(places) > 0 {
			l.Index = m.Variable(places[0])
		}
	}
	if bound == nil {
		return nil
	}
	owner, ok := m.Count(bound, s.Frame)
	for c := range s.Cursor.Child(bound).Preorder((*ast.SelectorExpr)(nil)) {
		sel := c.Node().(*ast.SelectorExpr)
		switch fn, _ := m.object(sel).(*types.Func); {
		case fn == nil:
		case fn.FullName() == "(*testing.B).Loop":
			l.Kind, owner, ok = BLoop, m.Owner(sel.X, s.Frame), true
		case fn.FullName() == "(*testing.PB).Next":
			l.Kind, owner, ok = Parallel, nil, true
		}
	}
	if !ok {
		return nil
	}
	l.Borrowed = owner != nil && owner != b
	return l
}

// Places returns what n assigns, or else the slice or map whose elements it changes.
func (m *Model) Places(n ast.Node) []ast.Expr {
	switch n := n.(type) {
	case *ast.AssignStmt:
		return slices.DeleteFunc(slices.Clone(n.Lhs), func(e ast.Expr) bool {
			id, ok := e.(*ast.Ident)
			return ok && m.info.Uses[id] == nil // blank, or declared here
		})
	case *ast.IncDecStmt:
		return []ast.Expr{n.X}
	}
	switch m.Builtin(n) {
	case "clear", "copy", "delete":
		return n.(*ast.CallExpr).Args[:1]
	}
	return nil
}

// Changes reports whether the test code of an iteration assigns v or a part of
// it, or takes its address. What production code does to v is not considered.
func (l *Loop) Changes(v *types.Var) bool { return l.changed[v] }

// Declares reports whether each iteration has its own v.
func (l *Loop) Declares(v *types.Var) bool {
	return Within(v.Pos(), l.Stmt) || slices.ContainsFunc(l.Calls, func(c *Call) bool { return c.Into != nil && Within(v.Pos(), c.Into.Node) })
}

// Within reports whether pos lies in n.
func Within(pos token.Pos, n ast.Node) bool { return n.Pos() <= pos && pos < n.End() }

// Invariant reports whether e, written in frame f, has the same value on every
// iteration. What a call returns does not, nor what production can change.
func (l *Loop) Invariant(e ast.Expr, f *Frame) bool { return l.invariant(e, f, maxHops) }

func (l *Loop) invariant(e ast.Expr, f *Frame, hops int) bool {
	m := l.model
	same := func(e ast.Expr) bool { return l.invariant(e, f, hops) }
	if tv := m.info.Types[e]; tv.Value != nil || tv.IsNil() {
		return true
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.BinaryExpr:
		return same(e.X) && same(e.Y)
	case *ast.UnaryExpr:
		return e.Op != token.ARROW && same(e.X)
	case *ast.SelectorExpr:
		return m.Ranged(m.Variable(e.X)) != nil && same(e.X) // a table's row
	case *ast.CallExpr:
		if m.Builtin(e) != "len" {
			return m.info.Types[e.Fun].IsType() && same(e.Args[0])
		}
		switch m.info.TypeOf(e.Args[0]).Underlying().(type) {
		case *types.Slice, *types.Basic:
			return same(e.Args[0])
		}
	case *ast.Ident:
		v := m.Variable(e)
		if v == nil || l.changed[v] || !m.InTest(v.Pos()) {
			return false
		}
		def, frame := m.Given(v, f)
		return !l.Declares(v) || def != nil && hops > 0 && l.invariant(def, frame, hops-1)
	}
	return false
}
