package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/model"
)

// Effect returns the facts of what c calls.
func (p *Pass) Effect(c *model.Call) *effect.Func { return p.EffectOf(p.Concrete(c)) }

// EffectOf returns the facts of fn, which may be nil.
func (p *Pass) EffectOf(fn *types.Func) *effect.Func { return p.Effects.Object(p.SSA.Prog, fn) }

// Concrete returns c's callee or, for an interface method whose receiver is
// only ever given one value, that value's method.
func (p *Pass) Concrete(c *model.Call) *types.Func {
	if !c.HasReceiver() || !types.IsInterface(p.TypesInfo.TypeOf(c.Operands[0])) {
		return c.Callee
	}
	obj, _, _ := types.LookupFieldOrMethod(p.TypeOf(c.Operands[0], c.Frame), true, c.Callee.Pkg(), c.Callee.Name())
	if method, ok := obj.(*types.Func); ok {
		return method.Origin()
	}
	return c.Callee
}

// TypeOf returns the type of e, written in frame f. For an interface that is
// only ever given one value, it is the type of that value, or of what it points to.
func (p *Pass) TypeOf(e ast.Expr, f *model.Frame) types.Type {
	t := p.TypesInfo.TypeOf(e)
	if types.IsInterface(t) {
		def, _ := p.Value(e, f)
		t = p.TypesInfo.TypeOf(def)
	}
	if results, ok := t.(*types.Tuple); ok {
		return results.At(0).Type()
	}
	return t
}

// InputType returns the type that c's callee declares for its operand i, or nil for a receiver.
func (p *Pass) InputType(c *model.Call, i int) types.Type {
	sig, ok := p.TypesInfo.TypeOf(c.Expr.Fun).(*types.Signature)
	i -= len(c.Operands) - len(c.Expr.Args)
	if !ok || i < 0 || i >= sig.Params().Len() {
		return nil
	}
	return sig.Params().At(i).Type()
}

// Inputs returns those of c's operands that are whole inputs of its callee, and
// not elements of a variadic one.
func (p *Pass) Inputs(c *model.Call) []ast.Expr {
	sig, ok := p.TypesInfo.TypeOf(c.Expr.Fun).(*types.Signature)
	if !ok || !sig.Variadic() || c.Expr.Ellipsis.IsValid() {
		return c.Operands
	}
	elements := max(len(c.Expr.Args)-(sig.Params().Len()-1), 0)
	return c.Operands[:len(c.Operands)-elements]
}

// Always returns the calls of other code that every iteration of l times.
func Always(l *model.Loop) []*model.Call {
	return slices.DeleteFunc(slices.Clone(l.Calls), func(c *model.Call) bool {
		return !c.Timed || c.Conditional || c.Loop != l || !c.IsWork() || c.Callee == nil
	})
}

// Object returns the variable whose contents e, written in frame f, refers to:
// buf for &buf, buf[1:] or buf.data, and for a parameter or another variable
// that was given one of those. It returns nil if there is none.
func (p *Pass) Object(e ast.Expr, f *model.Frame) (v *types.Var) {
	for seen := map[ast.Expr]bool{nil: true}; !seen[e]; {
		seen[e] = true
		if call, ok := ast.Unparen(e).(*ast.CallExpr); ok && p.TypesInfo.Types[call.Fun].IsType() && Refers(p.TypesInfo.TypeOf(call.Args[0])) {
			e = call.Args[0] // the conversion shares its memory
		} else if root := p.Root(e); root != nil {
			v = root
			if Refers(v.Type()) {
				e, f = p.Given(v, f)
			}
		}
	}
	return v
}

// Renames reports whether c is the value of a variable that the model follows, as x is in y := x.
func (p *Pass) Renames(c inspector.Cursor) bool {
	assign, ok := c.Parent().Node().(*ast.AssignStmt)
	if !ok || c.ParentEdgeKind() != edge.AssignStmt_Rhs {
		return false
	}
	given, _ := p.Given(p.Variable(assign.Lhs[c.ParentEdgeIndex()]), nil)
	return given == c.Node()
}

// Refers reports whether copies of a value of type t share memory that can change.
func Refers(t types.Type) bool {
	return effect.Is[*types.Pointer](t) || effect.Is[*types.Slice](t) || effect.Is[*types.Map](t) || effect.Is[*types.Interface](t) || effect.Is[*types.Chan](t)
}

// Races returns the use by which c changes its operand i with no lock, or nil.
func (p *Pass) Races(c *model.Call, i int) *effect.Use {
	callee := p.Effect(c)
	if callee.Anywhere(effect.Synchronises) != nil {
		return nil
	}
	if !effect.Unshared(p.TypeOf(c.Operands[i], c.Frame)) {
		return callee.Always(i, effect.Writes)
	}
	use := callee.Always(i, effect.Writes, effect.Drains, effect.Outputs, effect.Rewinds)
	// A function that asks for a reader or a writer uses it, or returns something that will.
	if t := p.InputType(c, i); use == nil && !c.HasReceiver() && effect.Is[*types.Interface](t) && effect.HasMethod(t, "Read", "Write") {
		return new(effect.Use)
	}
	return use
}

// Waits reports whether the step s sends, receives or selects.
func (p *Pass) Waits(s *model.Step) bool {
	switch n := s.Node().(type) {
	case *ast.SendStmt, *ast.SelectStmt, *ast.UnaryExpr:
		return true
	case *ast.RangeStmt:
		return effect.Is[*types.Chan](p.TypesInfo.TypeOf(n.X))
	}
	return false
}

// Results returns the variables that receive c's results.
func (p *Pass) Results(c *model.Call) (vars []*types.Var) {
	switch parent := c.Cursor.Parent().Node().(type) {
	case *ast.AssignStmt:
		for _, lhs := range parent.Lhs {
			vars = append(vars, p.Root(lhs))
		}
		if len(parent.Rhs) > 1 {
			vars = vars[c.Cursor.ParentEdgeIndex():][:1]
		}
	case *ast.ValueSpec:
		for _, name := range parent.Names {
			vars = append(vars, p.Variable(name))
		}
	}
	return slices.DeleteFunc(vars, func(v *types.Var) bool { return v == nil || v.Name() == "_" })
}

// Mentions reports whether the code at root uses any of vars.
func (p *Pass) Mentions(root ast.Node, vars ...*types.Var) bool {
	for n := range ast.Preorder(root) {
		if id, ok := n.(*ast.Ident); ok && p.Variable(id) != nil && slices.Contains(vars, p.Variable(id)) {
			return true
		}
	}
	return false
}

// Tested reports whether the benchmark may fail over a result of c: the result
// decides a branch that fails, is returned, or is handed to code that may fail.
func (p *Pass) Tested(c *model.Call) bool {
	results := p.Results(c)
	uses := func(n ast.Node) bool {
		// A test that comes earlier was of another call's result.
		stale := n.End() < c.Expr.Pos() && (c.Loop == nil || !model.Within(n.Pos(), c.Loop.Stmt))
		return model.Within(c.Expr.Pos(), n) || !stale && p.Mentions(n, results...)
	}
	for cursor := range c.Frame.Cursor.Preorder() {
		tests := false
		switch n := cursor.Node().(type) {
		case *ast.IfStmt:
			tests = uses(n.Cond) && p.Fails(cursor)
		case *ast.SwitchStmt:
			tests = uses(n) && p.Fails(cursor)
		case *ast.ReturnStmt:
			tests = uses(n)
		case *ast.CallExpr:
			tests = slices.ContainsFunc(n.Args, p.isTB) && uses(n)
		}
		if tests {
			return true
		}
	}
	return false
}

func (p *Pass) isTB(e ast.Expr) bool { return effect.HasMethod(p.TypesInfo.TypeOf(e), "FailNow") }

// Fails reports whether the code at root holds a call that can fail a benchmark.
func (p *Pass) Fails(root inspector.Cursor) bool {
	for c := range root.Preorder((*ast.CallExpr)(nil)) {
		call := c.Node().(*ast.CallExpr)
		fn, _ := typeutil.Callee(p.TypesInfo, call).(*types.Func)
		reports := fn != nil && fn.Pkg() != nil && slices.Contains([]string{"log", "testing"}, fn.Pkg().Path()) &&
			slices.Contains([]string{"Error", "Errorf", "Fail", "FailNow", "Fatal", "Fatalf", "Fatalln", "Panic", "Panicf"}, fn.Name())
		if reports || p.Builtin(call) == "panic" || slices.ContainsFunc(call.Args, p.isTB) {
			return true
		}
	}
	return false
}

// Leaves reports whether the code at root may jump out of a loop round it, or return.
func Leaves(root inspector.Cursor) (leaves bool) {
	root.Inspect(nil, func(c inspector.Cursor) bool {
		switch n := c.Node().(type) {
		case *ast.FuncLit:
			return false
		case *ast.ReturnStmt:
			leaves = true
		case *ast.BranchStmt:
			leaves = leaves || n.Tok == token.BREAK || n.Tok == token.GOTO
		}
		return true
	})
	return leaves
}

// Borrows reports whether c, a call of package testing in b, is made on an enclosing benchmark's *testing.B.
func (p *Pass) Borrows(b *model.Benchmark, c *model.Call) bool {
	owner := p.Owner(c.Operands[0], c.Frame)
	return owner != nil && owner != b
}
