package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"

	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/source"
)

// Code yields the nodes of root, written in frame f, and those of the helpers
// that calls lead into, each with its frame. A function literal counts as part
// of the code that it is written in.
func Code(root ast.Node, f *model.Frame, calls []*model.Call) iter.Seq2[ast.Node, *model.Frame] {
	return func(yield func(ast.Node, *model.Frame) bool) {
		visit := func(root ast.Node, f *model.Frame) bool {
			for n := range ast.Preorder(root) {
				if !yield(n, f) {
					return false
				}
			}
			return true
		}
		if !visit(root, f) {
			return
		}
		for _, c := range calls {
			if c.Into != nil && !visit(c.Into.Body, c.Into) {
				return
			}
		}
	}
}

// Iteration yields the test code of one iteration of l.
func Iteration(l *model.Loop) iter.Seq2[ast.Node, *model.Frame] {
	return Code(l.Body, l.Frame, l.Calls)
}

// Whole yields the test code of b, which must have a frame.
func Whole(b *model.Benchmark) iter.Seq2[ast.Node, *model.Frame] {
	calls := slices.Clone(b.Calls)
	for _, l := range b.Loops {
		if l.Worker != nil {
			calls = append(calls, &model.Call{Into: l.Worker})
		}
	}
	return Code(b.Frame.Body, b.Frame, calls)
}

// Object returns the variable whose contents e, written in frame f, refers to:
// buf for &buf, buf[1:] or buf.data, and for a parameter or another variable
// that was given one of those. It returns nil if there is none.
func (p *Pass) Object(e ast.Expr, f *model.Frame) *types.Var {
	const maxHops = 16
	var v *types.Var
	for range maxHops {
		root := p.Root(p.bare(e))
		if root == nil {
			break
		}
		v = root
		next, frame, ok := p.Step(v, f)
		if !ok || !Refers(v.Type()) {
			break
		}
		e, f = next, frame
	}
	return v
}

// bare strips conversions that share memory with their operand.
func (p *Pass) bare(e ast.Expr) ast.Expr {
	for {
		call, ok := ast.Unparen(e).(*ast.CallExpr)
		if !ok || !p.TypesInfo.Types[call.Fun].IsType() || !Refers(p.TypesInfo.TypeOf(call.Args[0])) {
			return e
		}
		e = call.Args[0]
	}
}

// Refers reports whether copies of a value of type t share memory that can change.
func Refers(t types.Type) bool {
	if t == nil {
		return false
	}
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Slice, *types.Map, *types.Interface:
		return true
	}
	return false
}

// Fresh reports whether v is declared by the code of an iteration of l.
func Fresh(l *model.Loop, v *types.Var) bool {
	if Within(v.Pos(), l.Stmt) {
		return true
	}
	for _, c := range l.Calls {
		if c.Into != nil && Within(v.Pos(), c.Into.Node) {
			return true
		}
	}
	return false
}

// Operands returns the receiver of c, if it is written in the call or in the
// method value that is called, and then the arguments.
func (p *Pass) Operands(c *model.Call) []ast.Expr {
	fun, _ := p.Resolve(c.Expr.Fun, c.Frame)
	return source.Operands(p.TypesInfo, &ast.CallExpr{Fun: fun, Args: c.Expr.Args})
}

// IsReceiver reports whether c's operand i is its receiver.
func (p *Pass) IsReceiver(c *model.Call, i int) bool {
	return i == 0 && len(p.Operands(c)) > len(c.Expr.Args)
}

// Concrete returns c's callee or, for an interface method whose receiver is
// only ever given one value, that value's method.
func (p *Pass) Concrete(c *model.Call) *types.Func {
	if c.Callee == nil || !p.IsReceiver(c, 0) || !types.IsInterface(p.TypesInfo.TypeOf(p.Operands(c)[0])) {
		return c.Callee
	}
	def, _ := p.Resolve(p.Operands(c)[0], c.Frame)
	obj, _, _ := types.LookupFieldOrMethod(p.TypesInfo.TypeOf(def), true, c.Callee.Pkg(), c.Callee.Name())
	if method, ok := obj.(*types.Func); ok {
		return method.Origin()
	}
	return c.Callee
}

// Origin returns the call written in frame top that leads to c.
func Origin(c *model.Call, top *model.Frame) *ast.CallExpr {
	call := c.Expr
	for f := c.Frame; f != nil && f != top && f.Call != nil; f = f.Caller {
		call = f.Call
	}
	return call
}

// InputType returns the type that c's callee declares for operand i, or nil.
func (p *Pass) InputType(c *model.Call, i int) types.Type {
	sig, ok := p.TypesInfo.TypeOf(c.Expr.Fun).(*types.Signature)
	if i -= len(p.Operands(c)) - len(c.Expr.Args); !ok || i < 0 || i >= sig.Params().Len() {
		return nil
	}
	return sig.Params().At(i).Type()
}

// Callee returns the name of what c calls.
func (p *Pass) Callee(c *model.Call) string {
	if c.Callee == nil {
		return types.ExprString(c.Expr.Fun)
	}
	return p.Name(c.Callee)
}

// IsN reports whether n is b.N.
func (p *Pass) IsN(n ast.Node) bool {
	sel, ok := n.(*ast.SelectorExpr)
	if !ok {
		return false
	}
	field, ok := p.TypesInfo.Uses[sel.Sel].(*types.Var)
	return ok && field.IsField() && field.Name() == "N" && field.Pkg().Path() == "testing" &&
		source.TypeName(p.TypesInfo.TypeOf(sel.X)) != "testing.BenchmarkResult"
}

// Param returns the name under which the code at pos knows b's own *testing.B, or "".
func (p *Pass) Param(b *model.Benchmark, pos token.Pos) string {
	var params *ast.FieldList
	switch fn := b.Frame.Node.(type) {
	case *ast.FuncLit:
		params = fn.Type.Params
	case *ast.FuncDecl:
		params = fn.Type.Params
	}
	if !Within(pos, b.Frame.Body) || len(params.List[0].Names) != 1 {
		return ""
	}
	id := params.List[0].Names[0]
	if _, obj := p.Pkg.Scope().Innermost(pos).LookupParent(id.Name, pos); obj == nil || obj != p.TypesInfo.Defs[id] {
		return ""
	}
	return id.Name
}
