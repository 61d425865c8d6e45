package fold

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"

	"github.com/perfvet/perfvet/internal/lint/model"
)

func (s *scope) stmt(stmt ast.Stmt) {
	if s.ended {
		return
	}
	switch stmt := stmt.(type) {
	case nil, *ast.EmptyStmt:
	case *ast.BlockStmt:
		for _, inner := range stmt.List {
			s.stmt(inner)
		}
	case *ast.ExprStmt:
		s.keepAlive(s.values(stmt.X)...)
	case *ast.DeclStmt:
		s.declare(stmt.Decl.(*ast.GenDecl))
	case *ast.AssignStmt:
		if stmt.Tok == token.ASSIGN || stmt.Tok == token.DEFINE {
			s.assignAll(stmt.Lhs, stmt.Rhs)
		} else {
			s.update(stmt.Lhs[0], stmt.Tok-token.ADD_ASSIGN+token.ADD, s.expr(stmt.Rhs[0]))
		}
	case *ast.IncDecStmt:
		s.update(stmt.X, stmt.Tok-token.INC+token.ADD, literal(constant.MakeInt64(1)))
	case *ast.IfStmt:
		s.stmt(stmt.Init)
		s.branch(s.expr(stmt.Cond), stmt.Body, func(s *scope) { s.stmt(stmt.Else) }, stmt.Else)
	case *ast.SwitchStmt:
		s.switchStmt(stmt)
	case *ast.ForStmt:
		s.forStmt(stmt)
	case *ast.RangeStmt:
		s.rangeStmt(stmt)
	case *ast.ReturnStmt:
		s.returnStmt(stmt)
	default:
		s.opaque(stmt)
	}
}

// opaque stands for code that is not modelled: it stays, needs every variable
// that it mentions, and may change any that it assigns.
func (s *scope) opaque(n ast.Node) *node {
	result := s.kept(s.mentioned(n)...)
	for v := range assigned(s.info, n) {
		s.vars[v] = either()
	}
	if _, isStmt := n.(ast.Stmt); isStmt {
		// It may jump, so nothing that is known here can be trusted to be all.
		s.need(s.all()...)
		if s.returned != nil {
			*s.returned = append(*s.returned, nil)
		}
	}
	return result
}

func (s *scope) all() []*node {
	var values []*node
	for _, value := range s.vars {
		values = append(values, value)
	}
	return values
}

func (s *scope) mentioned(root ast.Node) []*node {
	var values []*node
	for n := range ast.Preorder(root) {
		if id, ok := n.(*ast.Ident); ok {
			if v, ok := s.info.Uses[id].(*types.Var); ok && s.vars[v] != nil {
				values = append(values, s.vars[v])
			}
		}
	}
	return values
}

// keepAlive does what the compiler does to values in the body of a b.Loop.
func (s *scope) keepAlive(values ...*node) {
	if s.direct && s.loop.Kind == model.BLoop {
		s.need(values...)
	}
}

func (s *scope) declare(decl *ast.GenDecl) {
	if decl.Tok != token.VAR {
		return
	}
	for _, spec := range decl.Specs {
		spec := spec.(*ast.ValueSpec)
		var names []ast.Expr
		for _, name := range spec.Names {
			if names = append(names, name); len(spec.Values) == 0 {
				s.assign(name, zero(s.info.TypeOf(name)))
			}
		}
		if len(spec.Values) > 0 {
			s.assignAll(names, spec.Values)
		}
	}
}

func (s *scope) assignAll(lhs, rhs []ast.Expr) {
	var values []*node
	for _, e := range rhs {
		values = append(values, s.values(e)...)
	}
	s.keepAlive(values...)
	for i, e := range lhs {
		value := values[min(i, len(values)-1)]
		if len(lhs) == len(rhs) && !isBlank(e) {
			value = s.convert(value, s.info.TypeOf(rhs[i]), s.info.TypeOf(e))
		}
		s.assign(e, value)
	}
}

func (s *scope) update(e ast.Expr, op token.Token, y *node) {
	value := s.operate(op, s.expr(e), y, s.info.TypeOf(e), s.info.TypeOf(e))
	s.keepAlive(value)
	s.assign(e, value)
}

func (s *scope) assign(e ast.Expr, value *node) {
	if isBlank(e) {
		return
	}
	e = ast.Unparen(e)
	if id := holder(s.info, e); id != nil {
		v, _ := s.info.ObjectOf(id).(*types.Var)
		_, element := e.(*ast.IndexExpr)
		switch {
		case v == nil, element:
		case s.addressed[v]:
			s.kept(value)
			return
		case v.Kind() == types.PackageVar && id == e && s.owner == nil:
			s.need(value) // a sink: the store is not what is measured
			return
		case v.Kind() != types.PackageVar:
			if id != e {
				value = either(s.expr(id), value)
			}
			// What outlives an iteration is allocated on the heap.
			if s.inner != nil && !within(v, s.inner) && hasPointers(v.Type()) {
				s.need(value)
			}
			s.vars[v] = value
			return
		}
	}
	s.store(e, value)
}

// store assigns to memory.
func (s *scope) store(e ast.Expr, value *node) {
	var base *node
	switch e := e.(type) {
	case *ast.IndexExpr:
		base = s.expr(e.X)
		if index := s.expr(e.Index); !inRange(index.constant, base.length) {
			s.kept(base, index, value)
			return
		}
	case *ast.SelectorExpr:
		if s.info.Selections[e] != nil {
			base = s.expr(e.X)
		}
	case *ast.StarExpr:
		base = s.expr(e.X)
	}
	if base == nil || base.memory == nil {
		s.kept(base, value)
		return
	}
	base.memory.inputs = append(base.memory.inputs, s.op(value, s.control))
}

// branch runs then if cond holds, and otherwise the other arm, whose source is rest.
func (s *scope) branch(cond *node, then ast.Stmt, otherwise func(*scope), rest ast.Node) {
	if cond.constant != nil {
		if constant.BoolVal(cond.constant) {
			s.skip(rest)
			s.stmt(then)
		} else {
			s.skip(then)
			otherwise(s)
		}
		return
	}
	before := s.control
	s.control = either(before, cond)
	other := *s
	other.vars = maps.Clone(s.vars)
	s.stmt(then)
	otherwise(&other)
	switch {
	case s.ended:
		s.control, s.ended = other.control, other.ended
		clear(s.vars)
		maps.Copy(s.vars, other.vars)
	case !other.ended:
		for v := range s.vars {
			if s.vars[v] != other.vars[v] {
				s.vars[v] = either(s.vars[v], other.vars[v], cond)
			}
		}
		for v, value := range other.vars {
			if s.vars[v] == nil {
				s.vars[v] = either(value, cond)
			}
		}
		if s.control = either(s.control, other.control); !returns(then) && !returns(rest) {
			s.control = before
		}
	}
}

func returns(root ast.Node) bool {
	if root == nil {
		return false
	}
	for n := range ast.Preorder(root) {
		if _, ok := n.(*ast.ReturnStmt); ok {
			return true
		}
	}
	return false
}

// skip passes over code that cannot run. Escape analysis still sees it, so an
// allocation of the iteration that it mentions may be on the heap.
func (s *scope) skip(dead ast.Node) {
	if dead == nil {
		return
	}
	for _, value := range s.mentioned(dead) {
		for _, op := range s.ops {
			if op.node == value.memory {
				s.need(value)
			}
		}
	}
}

func (s *scope) switchStmt(stmt *ast.SwitchStmt) {
	s.stmt(stmt.Init)
	tag, t := literal(constant.MakeBool(true)), types.Type(types.Typ[types.Bool])
	if stmt.Tag != nil {
		tag, t = s.expr(stmt.Tag), s.info.TypeOf(stmt.Tag)
	}
	var fallback []ast.Stmt
	var try func(s *scope, clauses []ast.Stmt)
	try = func(s *scope, clauses []ast.Stmt) {
		if len(clauses) == 0 {
			s.stmt(&ast.BlockStmt{List: fallback})
			return
		}
		clause := clauses[0].(*ast.CaseClause)
		if clause.List == nil {
			fallback = clause.Body
			try(s, clauses[1:])
			return
		}
		matches := literal(constant.MakeBool(false))
		for _, e := range clause.List {
			matches = s.logical(token.LOR, matches, func() *node { return s.operate(token.EQL, tag, s.expr(e), t, types.Typ[types.Bool]) })
		}
		s.branch(matches, &ast.BlockStmt{List: clause.Body}, func(s *scope) { try(s, clauses[1:]) }, stmt.Body)
	}
	try(s, stmt.Body.List)
}

// repeat runs the body of a loop once, with what it assigns standing for any iteration.
func (s *scope) repeat(loop ast.Node, body func()) {
	carried := map[*types.Var]*node{}
	for v := range assigned(s.info, loop) {
		if v.Kind() != types.PackageVar {
			carried[v] = either(s.vars[v])
			s.vars[v] = carried[v]
		}
	}
	if s.owner != nil {
		s.kept() // a callee's loop still runs, even if it is emptied
	}
	outer := s.inner
	s.inner = loop
	body()
	s.inner, s.ended = outer, false
	for v, value := range carried {
		value.inputs = append(value.inputs, s.vars[v])
		s.vars[v] = value
	}
}

// forStmt keeps the loop itself, as the compiler does, but plain counting is no operation.
func (s *scope) forStmt(stmt *ast.ForStmt) {
	_, counts := stmt.Post.(*ast.IncDecStmt)
	s.stmt(stmt.Init)
	s.repeat(stmt, func() {
		free := s.free
		if s.free = free || counts; stmt.Cond != nil {
			s.need(s.expr(stmt.Cond))
		}
		s.free = free
		s.stmt(stmt.Body)
		s.free = free || counts
		s.stmt(stmt.Post)
		s.free = free
	})
}

func (s *scope) rangeStmt(stmt *ast.RangeStmt) {
	switch t := s.info.TypeOf(stmt.X).Underlying().(type) {
	case *types.Slice, *types.Array:
	default:
		if !is(t, types.IsInteger) {
			s.opaque(stmt)
			return
		}
	}
	free := s.free
	s.free = true
	over := s.expr(stmt.X)
	s.free = free
	s.need(over)
	s.repeat(stmt, func() {
		if stmt.Key != nil {
			s.assign(stmt.Key, either())
		}
		if stmt.Value != nil {
			s.assign(stmt.Value, s.op(over))
		}
		s.stmt(stmt.Body)
	})
}

func (s *scope) returnStmt(stmt *ast.ReturnStmt) {
	var values []*node
	for i, e := range stmt.Results {
		values = append(values, s.values(e)...)
		if len(stmt.Results) == len(s.results) {
			values[i] = s.convert(values[i], s.info.TypeOf(e), s.results[i].Type())
		}
	}
	if stmt.Results == nil {
		for _, v := range s.results {
			values = append(values, s.vars[v])
		}
	}
	if s.inner != nil {
		s.need() // it decides when a loop ends
	}
	if s.returned != nil {
		*s.returned = append(*s.returned, append(values, s.control))
	}
	s.ended = true
}
