package model

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ast/inspector"
)

// A function is one thing that an expression of function type may denote.
type function struct {
	obj   *types.Func
	lit   *ast.FuncLit
	recv  ast.Expr // of a method value
	frame *Frame   // where lit or recv was written
}

// functions returns the functions that e may denote, as far as they are known.
func (m *Model) functions(e ast.Expr, f *Frame, seen map[ast.Expr]bool) []function {
	e = ast.Unparen(e)
	if seen[e] {
		return nil
	}
	seen[e] = true
	var from []operand
	switch e := e.(type) {
	case *ast.FuncLit:
		return []function{{lit: e, frame: f}}
	case *ast.IndexListExpr: // f[K, V]
		from = []operand{{e.X, f}}
	case *ast.IndexExpr: // f[T] or table[i]
		from = m.elements(e.X, f)
		if m.info.Types[e.Index].IsType() {
			from = []operand{{e.X, f}}
		}
	case *ast.CallExpr:
		from = m.results(e, f, seen)
		if m.info.Types[e.Fun].IsType() {
			from = []operand{{e.Args[0], f}}
		}
	default:
		switch obj := m.object(e).(type) {
		case *types.Func:
			fn := function{obj: obj.Origin(), frame: f}
			if sel, ok := e.(*ast.SelectorExpr); ok && obj.Signature().Recv() != nil && !m.info.Types[sel.X].IsType() {
				fn.recv = sel.X
			}
			return []function{fn}
		case *types.Var:
			from = m.sources(obj.Origin(), f)
		}
	}
	var fns []function
	for _, op := range from {
		fns = append(fns, m.functions(op.expr, op.frame, seen)...)
	}
	return fns
}

// results returns what a call of test code may yield as its first result.
func (m *Model) results(call *ast.CallExpr, f *Frame, seen map[ast.Expr]bool) []operand {
	var results []operand
	for _, fn := range m.functions(call.Fun, f, seen) {
		callee := m.enter(fn, call, call.Args, f)
		if callee == nil {
			continue
		}
		callee.Cursor.Inspect([]ast.Node{(*ast.ReturnStmt)(nil), (*ast.FuncLit)(nil)}, func(c inspector.Cursor) bool {
			if ret, ok := c.Node().(*ast.ReturnStmt); ok && len(ret.Results) > 0 {
				results = append(results, operand{ret.Results[0], callee})
			}
			return false
		})
	}
	return results
}

// frame returns a new frame for a function's declaration or literal.
func (m *Model) frame(fn ast.Node) *Frame {
	body, _ := m.funcs[fn].LastChild()
	return &Frame{Node: fn, Body: body.Node().(*ast.BlockStmt), Cursor: body, args: map[*types.Var]operand{}}
}

// enter returns the frame for a call of fn. It returns nil if fn is already
// running, or is neither test code nor a helper that takes a *testing.B.
func (m *Model) enter(fn function, call *ast.CallExpr, args []ast.Expr, caller *Frame) *Frame {
	var f *Frame
	switch {
	case fn.lit != nil:
		f = m.frame(fn.lit)
		f.outer = fn.frame
	case m.decls[fn.obj] != nil:
		f = m.frame(m.decls[fn.obj])
	default:
		return nil
	}
	f.Call, f.Caller = call, caller
	sig := m.signature(f)
	if sig == nil || !m.InTest(f.Node.Pos()) && m.Param(f) == nil {
		return nil
	}
	for up, depth := caller, 0; up != nil; up, depth = up.Caller, depth+1 {
		if up.Node == f.Node || depth == maxHops {
			return nil
		}
	}
	if recv := sig.Recv(); recv != nil && fn.recv != nil {
		f.args[recv] = operand{fn.recv, fn.frame}
	} else if recv != nil && len(args) > 0 { // T.Method(recv, ...)
		f.args[recv], args = operand{args[0], caller}, args[1:]
	}
	fixed := sig.Params().Len()
	if sig.Variadic() && !call.Ellipsis.IsValid() {
		fixed--
	}
	for i := range min(fixed, len(args)) {
		f.args[sig.Params().At(i)] = operand{args[i], caller}
	}
	return f
}

func (m *Model) signature(f *Frame) *types.Signature {
	var t types.Type
	switch n := f.Node.(type) {
	case *ast.FuncLit:
		t = m.info.TypeOf(n)
	case *ast.FuncDecl:
		t = m.info.TypeOf(n.Name)
	}
	sig, _ := t.(*types.Signature)
	return sig
}

// Param returns the *testing.B parameter of f's function, or nil.
func (m *Model) Param(f *Frame) *types.Var {
	for p := range m.signature(f).Params().Variables() {
		if IsTesting(p.Type(), "B") {
			return p
		}
	}
	return nil
}
