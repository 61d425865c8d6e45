package model

import (
	"go/ast"
	"go/token"
	"go/types"
)

// maxHops bounds a chain of definitions, which may be circular.
const maxHops = 16

// An operand is an expression with the frame that gives its variables meaning.
type operand struct {
	expr  ast.Expr
	frame *Frame
}

// A definition lists what test code stores in a variable or a struct field.
type definition struct {
	values []ast.Expr
	ranged ast.Expr // the collection whose elements the variable takes
	opaque bool     // it also changes in a way that values does not show
}

func (m *Model) indexDefinitions(file *ast.File) {
	for n := range ast.Preorder(file) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			plain := len(n.Lhs) == len(n.Rhs) && (n.Tok == token.ASSIGN || n.Tok == token.DEFINE)
			for i, lhs := range n.Lhs {
				if d := m.definitionOf(lhs); plain {
					d.values = append(d.values, n.Rhs[i])
				} else {
					d.opaque = true
				}
			}
		case *ast.ValueSpec:
			for i, name := range n.Names {
				if d := m.definitionOf(name); len(n.Names) == len(n.Values) {
					d.values = append(d.values, n.Values[i])
				} else if len(n.Values) > 0 {
					d.opaque = true
				}
			}
		case *ast.IncDecStmt:
			m.definitionOf(n.X).opaque = true
		case *ast.RangeStmt:
			m.definitionOf(n.Key).opaque = true
			m.definitionOf(n.Value).ranged = n.X
		case *ast.CompositeLit:
			m.indexFields(n)
		}
	}
}

func (m *Model) indexFields(lit *ast.CompositeLit) {
	t := m.info.TypeOf(lit)
	if t == nil {
		return
	}
	if ptr, ok := t.Underlying().(*types.Pointer); ok {
		t = ptr.Elem()
	}
	st, ok := t.Underlying().(*types.Struct)
	if !ok {
		return
	}
	for i, elt := range lit.Elts {
		var d *definition
		if kv, ok := elt.(*ast.KeyValueExpr); ok {
			d, elt = m.definitionOf(kv.Key), kv.Value
		} else {
			d = m.definition(st.Field(i).Origin())
		}
		d.values = append(d.values, elt)
	}
}

func (m *Model) definitionOf(e ast.Expr) *definition {
	if v := m.variable(e); v != nil {
		return m.definition(v)
	}
	return new(definition)
}

func (m *Model) definition(v *types.Var) *definition {
	if m.defs[v] == nil {
		m.defs[v] = new(definition)
	}
	return m.defs[v]
}

// object returns what an identifier or a selector names.
func (m *Model) object(e ast.Expr) types.Object {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return m.info.ObjectOf(e)
	case *ast.SelectorExpr:
		return m.info.ObjectOf(e.Sel)
	}
	return nil
}

func (m *Model) variable(e ast.Expr) *types.Var {
	if v, ok := m.object(e).(*types.Var); ok {
		return v.Origin()
	}
	return nil
}

// argument returns what the caller passed for v, a parameter in scope in f.
func (f *Frame) argument(v *types.Var) (operand, bool) {
	for ; f != nil; f = f.outer {
		if arg, ok := f.args[v]; ok {
			return arg, true
		}
	}
	return operand{}, false
}

// Resolve follows e, written in frame f, through parameters and through the
// variables of test code that are assigned once. It returns the expression
// where the trail ends, and that expression's frame.
func (m *Model) Resolve(e ast.Expr, f *Frame) (ast.Expr, *Frame) {
	for range maxHops {
		e = ast.Unparen(e)
		v := m.variable(e)
		if v == nil || v.IsField() {
			break
		}
		next, frame, ok := m.Step(v, f)
		if !ok {
			break
		}
		e, f = next, frame
	}
	return e, f
}

// Step takes one step of [Model.Resolve]: it returns the only expression that
// v, a variable in scope in frame f, is ever given.
func (m *Model) Step(v *types.Var, f *Frame) (_ ast.Expr, _ *Frame, ok bool) {
	d := m.defs[v]
	if arg, ok := f.argument(v); ok && d == nil {
		return arg.expr, arg.frame, true
	}
	if d != nil && v.Kind() != types.ParamVar && m.InTest(v.Pos()) && len(d.values) == 1 && !d.opaque && d.ranged == nil {
		return d.values[0], f, true
	}
	return nil, nil, false
}

// sources returns every expression that may have been stored in v.
func (m *Model) sources(v *types.Var, f *Frame) []operand {
	var from []operand
	if arg, ok := f.argument(v); ok {
		from = append(from, arg)
	}
	d := m.defs[v]
	if d == nil {
		return from
	}
	for _, e := range d.values {
		from = append(from, operand{e, f})
	}
	if d.ranged != nil {
		from = append(from, m.elements(d.ranged, f)...)
	}
	return from
}

// elements returns the elements of a slice, array or map that is written as a literal.
func (m *Model) elements(e ast.Expr, f *Frame) []operand {
	e, f = m.Resolve(e, f)
	lit, ok := e.(*ast.CompositeLit)
	if !ok {
		return nil
	}
	elems := make([]operand, len(lit.Elts))
	for i, elt := range lit.Elts {
		if kv, ok := elt.(*ast.KeyValueExpr); ok {
			elt = kv.Value
		}
		elems[i] = operand{elt, f}
	}
	return elems
}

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
	case *ast.IndexListExpr:
		from = []operand{{e.X, f}}
	case *ast.IndexExpr:
		if from = m.elements(e.X, f); m.info.Types[e.Index].IsType() {
			from = []operand{{e.X, f}}
		}
	case *ast.CallExpr:
		from = m.results(e, f, seen)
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

// results returns what a conversion, or a call of test code with one result, may yield.
func (m *Model) results(call *ast.CallExpr, f *Frame, seen map[ast.Expr]bool) []operand {
	if m.info.Types[call.Fun].IsType() {
		return []operand{{call.Args[0], f}}
	}
	var results []operand
	for _, fn := range m.functions(call.Fun, f, seen) {
		callee := m.enter(fn, call, call.Args, f)
		if callee == nil {
			continue
		}
		ast.Inspect(callee.Body, func(n ast.Node) bool {
			if ret, ok := n.(*ast.ReturnStmt); ok && len(ret.Results) == 1 {
				results = append(results, operand{ret.Results[0], callee})
			}
			_, nested := n.(*ast.FuncLit)
			return !nested
		})
	}
	return results
}

// enter returns the frame for a call of fn. It returns nil if fn is already
// running, or is neither test code nor a helper that takes a *testing.B.
func (m *Model) enter(fn function, call *ast.CallExpr, args []ast.Expr, caller *Frame) *Frame {
	f := &Frame{Call: call, Caller: caller, args: map[*types.Var]operand{}}
	if fn.lit != nil {
		f.Node, f.Body, f.outer = fn.lit, fn.lit.Body, fn.frame
	} else if decl := m.Decl(fn.obj); decl != nil {
		f.Node, f.Body = decl, decl.Body
	} else {
		return nil
	}
	sig := m.signature(f)
	if sig == nil || !m.InTest(f.Node.Pos()) && benchParam(sig) == nil {
		return nil
	}
	depth := 0
	for up := caller; up != nil; up = up.Caller {
		if depth++; up.Node == f.Node || depth > maxHops {
			return nil
		}
	}
	if recv := sig.Recv(); recv != nil && fn.recv != nil {
		f.args[recv] = operand{fn.recv, fn.frame}
	} else if recv != nil && len(args) > 0 {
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

func benchParam(sig *types.Signature) *types.Var {
	for p := range sig.Params().Variables() {
		if isTesting(p.Type(), "B") {
			return p
		}
	}
	return nil
}
