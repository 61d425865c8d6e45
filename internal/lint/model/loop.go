package model

import (
	"go/ast"
	"go/token"
	"go/types"
)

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
		if v := m.variable(e); v != nil && v.IsField() && v.Name() == "N" && v.Pkg().Path() == "testing" {
			return m.Owner(e.X, f), !isTesting(m.info.TypeOf(e.X), "BenchmarkResult")
		}
	case *ast.Ident:
		if v := m.variable(e); v != nil {
			from = m.sources(v, f)
		}
	case *ast.BinaryExpr:
		if e.Op != token.REM && e.Op != token.AND {
			from = []operand{{e.X, f}, {e.Y, f}}
		}
	case *ast.SliceExpr:
		from = []operand{{e.High, f}}
	case *ast.CallExpr:
		_, builtin := m.object(e.Fun).(*types.Builtin)
		args := e.Args
		if builtin && m.object(e.Fun).Name() == "make" {
			args = args[1:min(2, len(args))]
		}
		if builtin || m.info.Types[e.Fun].IsType() {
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
	for v := m.variable(e); f != nil; f = f.outer {
		if b := f.bench[v]; b != nil {
			return b
		}
	}
	return nil
}

// asLoop returns stmt as a Loop of b, or nil if it is an ordinary loop.
func (m *Model) asLoop(stmt ast.Stmt, b *Benchmark, f *Frame) *Loop {
	l := &Loop{Kind: BN, Benchmark: b, Stmt: stmt, Frame: f, model: m, changed: map[*types.Var]bool{}}
	var bound ast.Expr
	switch stmt := stmt.(type) {
	case *ast.RangeStmt:
		l.Body, l.Index, bound = stmt.Body, m.variable(stmt.Key), stmt.X
	case *ast.ForStmt:
		l.Body, bound = stmt.Body, stmt.Cond
		switch post := stmt.Post.(type) {
		case *ast.IncDecStmt:
			l.Index = m.variable(post.X)
		case *ast.AssignStmt:
			l.Index = m.variable(post.Lhs[0])
		}
		if bound == nil {
			return nil
		}
		for n := range ast.Preorder(bound) {
			sel, ok := n.(*ast.SelectorExpr)
			if !ok {
				continue
			}
			if fn, ok := m.object(sel).(*types.Func); ok {
				switch fn.FullName() {
				case "(*testing.B).Loop":
					owner := m.Owner(sel.X, f)
					l.Kind, l.Borrowed = BLoop, owner != nil && owner != b
					return l
				case "(*testing.PB).Next":
					l.Kind = Parallel
					return l
				}
			}
		}
	}
	owner, ok := m.Count(bound, f)
	if !ok {
		return nil
	}
	l.Borrowed = owner != nil && owner != b
	return l
}

// Changes reports whether the test code of an iteration assigns v or a part of
// it, or takes its address. What production code does to v is not considered.
func (l *Loop) Changes(v *types.Var) bool { return l.changed[v] }

// Invariant reports whether e, written in frame f, is the same expression of
// the same values on every iteration, in the sense of [Loop.Changes]. A call
// is never invariant.
func (l *Loop) Invariant(e ast.Expr, f *Frame) bool { return l.invariant(e, f, maxHops) }

func (l *Loop) invariant(e ast.Expr, f *Frame, hops int) bool {
	m := l.model
	for n := range ast.Preorder(e) {
		switch n := n.(type) {
		case *ast.CallExpr:
			builtin, _ := m.object(n.Fun).(*types.Builtin)
			pure := builtin != nil && builtin.Name() != "make" && builtin.Name() != "new" && builtin.Name() != "append"
			if !pure && !m.info.Types[n.Fun].IsType() {
				return false
			}
		case *ast.UnaryExpr:
			if n.Op == token.ARROW {
				return false
			}
		case *ast.Ident:
			v := m.variable(n)
			if v == nil || v.IsField() {
				continue
			}
			if l.changed[v] {
				return false
			}
			if !l.declares(v, f) {
				continue
			}
			def, frame := m.Resolve(n, f)
			if def == ast.Expr(n) || hops == 0 || !l.invariant(def, frame, hops-1) {
				return false
			}
		}
	}
	return true
}

// declares reports whether each iteration has its own v, as seen from frame f.
func (l *Loop) declares(v *types.Var, f *Frame) bool {
	within := func(n ast.Node) bool { return n.Pos() <= v.Pos() && v.Pos() < n.End() }
	found := false
	for ; f != nil && f != l.Frame; f = f.Caller {
		found = found || within(f.Node)
	}
	return f != nil && found || within(l.Body)
}

// Root returns the variable that e is a part of, such as x in &x.f[i], or nil.
func (m *Model) Root(e ast.Expr) *types.Var {
	for {
		switch x := ast.Unparen(e).(type) {
		case *ast.SelectorExpr:
			if v := m.variable(x); v != nil && !v.IsField() {
				return v
			}
			e = x.X
		case *ast.IndexExpr:
			e = x.X
		case *ast.SliceExpr:
			e = x.X
		case *ast.StarExpr:
			e = x.X
		case *ast.UnaryExpr:
			e = x.X
		default:
			return m.variable(x)
		}
	}
}
