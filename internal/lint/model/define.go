package model

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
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
	calls  []ast.Expr         // with several results, of which it takes the first
	ranged ast.Expr           // the collection whose elements it takes
	opaque bool               // it also changes in a way that these do not show
	writes []inspector.Cursor // what assigns it or takes its address, after its declaration
}

// index records the functions and the definitions under root.
func (m *Model) index(root inspector.Cursor) {
	for c := range root.Preorder() {
		switch n := c.Node().(type) {
		case *ast.FuncLit:
			m.funcs[n] = c
		case *ast.FuncDecl:
			if fn, ok := m.info.Defs[n.Name].(*types.Func); ok && n.Body != nil {
				m.funcs[n], m.decls[fn] = c, n
			}
		case *ast.Ident, *ast.SelectorExpr:
			if v := m.Variable(n.(ast.Expr)); v != nil {
				m.define(v, c.UnparenEnclosing())
			}
		case *ast.CompositeLit:
			for field, value := range m.Fields(n) {
				d := m.defs[field]
				d.values = append(d.values, value)
				m.defs[field] = d
			}
		}
	}
}

// define records what the mention of v at c stores in it, if anything.
func (m *Model) define(v *types.Var, c inspector.Cursor) {
	d := m.defs[v]
	give := func(values []ast.Expr, names int) {
		switch i := c.ParentEdgeIndex(); {
		case len(values) == names:
			d.values = append(d.values, values[i])
		case len(values) == 1 && i == 0:
			d.calls = append(d.calls, values[0])
		default:
			// A zero number or string is a value that counts; nil only holds a place.
			_, basic := v.Type().Underlying().(*types.Basic)
			d.opaque = d.opaque || basic || len(values) > 0
		}
	}
	switch parent := c.Parent().Node(); c.ParentEdgeKind() {
	case edge.AssignStmt_Lhs:
		assign := parent.(*ast.AssignStmt)
		if assign.Tok == token.ASSIGN || assign.Tok == token.DEFINE {
			give(assign.Rhs, len(assign.Lhs))
		} else {
			d.opaque = true
		}
	case edge.ValueSpec_Names:
		spec := parent.(*ast.ValueSpec)
		give(spec.Values, len(spec.Names))
	case edge.RangeStmt_Value:
		d.ranged = parent.(*ast.RangeStmt).X
	case edge.IncDecStmt_X, edge.RangeStmt_Key:
		d.opaque = true
	case edge.UnaryExpr_X:
		if parent.(*ast.UnaryExpr).Op != token.AND {
			return
		}
		_, basic := v.Type().Underlying().(*types.Basic)
		d.opaque = d.opaque || basic
	default:
		return
	}
	if c.Node().Pos() != v.Pos() {
		d.writes = append(d.writes, c.Parent())
	}
	m.defs[v] = d
}

// Fields returns the value that a struct literal gives each field that it sets,
// with the fields of what it embeds.
func (m *Model) Fields(e ast.Expr) map[*types.Var]ast.Expr {
	lit := Literal(e)
	if lit == nil || m.info.TypeOf(lit) == nil {
		return nil
	}
	t := m.info.TypeOf(lit).Underlying()
	if ptr, ok := t.(*types.Pointer); ok {
		t = ptr.Elem().Underlying() // the & is left out in an outer literal
	}
	st, ok := t.(*types.Struct)
	if !ok {
		return nil
	}
	fields := map[*types.Var]ast.Expr{}
	for i, value := range lit.Elts {
		var field *types.Var
		if kv, keyed := value.(*ast.KeyValueExpr); keyed {
			field, value = m.Variable(kv.Key), kv.Value
		} else {
			field = st.Field(i).Origin()
		}
		if field == nil {
			continue // a field of a C struct
		}
		fields[field] = value
		if field.Embedded() {
			maps.Copy(fields, m.Fields(value))
		}
	}
	return fields
}

// Literal returns the literal in T{...} or &T{...}, or nil.
func Literal(e ast.Expr) *ast.CompositeLit {
	if address, ok := e.(*ast.UnaryExpr); ok && address.Op == token.AND {
		e = address.X
	}
	lit, _ := e.(*ast.CompositeLit)
	return lit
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

// Variable returns the variable or field that e names, or nil.
func (m *Model) Variable(e ast.Expr) *types.Var {
	if v, ok := m.object(e).(*types.Var); ok {
		return v.Origin()
	}
	return nil
}

// Root returns the variable that e is a part of, such as x in &x.f[i], or nil.
func (m *Model) Root(e ast.Expr) *types.Var {
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		if m.info.Selections[e] != nil {
			return m.Root(e.X)
		}
	case *ast.IndexExpr:
		return m.Root(e.X)
	case *ast.SliceExpr:
		return m.Root(e.X)
	case *ast.StarExpr:
		return m.Root(e.X)
	case *ast.UnaryExpr:
		return m.Root(e.X)
	}
	return m.Variable(e)
}

// Writes returns the statements that assign v after its declaration, and the
// expressions that take its address.
func (m *Model) Writes(v *types.Var) []inspector.Cursor { return m.defs[v].writes }

// Ranged returns the collection whose elements v takes in turn, or nil.
func (m *Model) Ranged(v *types.Var) ast.Expr { return m.defs[v].ranged }

// argument returns what the caller passed for v, a parameter in scope in f.
func (f *Frame) argument(v *types.Var) (operand, bool) {
	for ; f != nil; f = f.outer {
		if arg, ok := f.args[v]; ok {
			return arg, true
		}
	}
	return operand{}, false
}

// Given returns the only expression that v, a variable in scope in frame f, is
// ever given, or nil. For x in x, err := call, that is the call.
func (m *Model) Given(v *types.Var, f *Frame) (ast.Expr, *Frame) {
	d := m.defs[v]
	values := slices.Concat(d.values, d.calls)
	if v == nil || v.IsField() || d.opaque || d.ranged != nil {
		return nil, nil
	}
	if arg, ok := f.argument(v); ok && len(values) == 0 {
		return arg.expr, arg.frame
	}
	// Production may assign its own variables.
	if len(values) == 1 && (v.Kind() == types.LocalVar || v.Kind() == types.PackageVar && m.InTest(v.Pos())) {
		return values[0], f
	}
	return nil, nil
}

// Resolve follows e, written in frame f, through parameters and through the
// variables that are assigned once. It returns the expression where the trail
// ends, and that expression's frame.
func (m *Model) Resolve(e ast.Expr, f *Frame) (ast.Expr, *Frame) {
	for range maxHops {
		next, frame := m.Given(m.Variable(e), f)
		if next == nil {
			break
		}
		e, f = next, frame
	}
	return ast.Unparen(e), f
}

// Value is [Model.Resolve], and also follows &x to x, and the call of a helper
// to the one thing other than nil that the helper returns.
func (m *Model) Value(e ast.Expr, f *Frame) (ast.Expr, *Frame) {
	for range maxHops {
		e, f = m.Resolve(e, f)
		if address, ok := e.(*ast.UnaryExpr); ok && address.Op == token.AND && m.Variable(address.X) != nil {
			e = address.X
			continue
		}
		call, ok := e.(*ast.CallExpr)
		if !ok {
			break
		}
		results := m.results(call, f, map[ast.Expr]bool{})
		results = slices.DeleteFunc(results, func(r operand) bool { return m.info.Types[r.expr].IsNil() })
		if len(results) != 1 {
			break
		}
		e, f = results[0].expr, results[0].frame
	}
	return e, f
}

// Constant returns the constant that e resolves to, or nil.
func (m *Model) Constant(e ast.Expr, f *Frame) constant.Value {
	e, _ = m.Resolve(e, f)
	return m.info.Types[e].Value
}

// Rows returns what e stands for in each row of a table, if it is the value of
// a range over a literal, or a field of that. Otherwise it returns nil.
func (m *Model) Rows(e ast.Expr, f *Frame) []ast.Expr {
	e, f = m.Resolve(e, f)
	var rows []ast.Expr
	if sel, ok := e.(*ast.SelectorExpr); ok {
		for _, row := range m.Rows(sel.X, f) {
			if value := m.Fields(row)[m.Variable(sel)]; value != nil {
				rows = append(rows, value)
			}
		}
		return rows
	}
	for _, element := range m.elements(m.Ranged(m.Variable(e)), f) {
		rows = append(rows, element.expr)
	}
	return rows
}

// sources returns every expression that may have been stored in v.
func (m *Model) sources(v *types.Var, f *Frame) []operand {
	var from []operand
	if arg, ok := f.argument(v); ok {
		from = append(from, arg)
	}
	for _, e := range m.defs[v].values {
		from = append(from, operand{e, f})
	}
	return append(from, m.elements(m.Ranged(v), f)...)
}

// elements returns the elements of a slice, array or map that is written as a literal.
func (m *Model) elements(e ast.Expr, f *Frame) []operand {
	e, f = m.Resolve(e, f)
	lit, ok := e.(*ast.CompositeLit)
	if !ok {
		return nil
	}
	elements := make([]operand, len(lit.Elts))
	for i, element := range lit.Elts {
		if kv, ok := element.(*ast.KeyValueExpr); ok {
			element = kv.Value
		}
		elements[i] = operand{element, f}
	}
	return elements
}
