package rehearse

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A flow says how control leaves a statement.
type flow int

const (
	onward flow = iota
	breaking
	continuing
	falling
	returning
)

func (f *frame) block(list []ast.Stmt) flow {
	for _, s := range list {
		if how := f.exec(s, ""); how != onward {
			return how
		}
	}
	return onward
}

// exec runs s, which may be nil, and may bear a label.
func (f *frame) exec(s ast.Stmt, label string) flow {
	f.spend(1)
	switch s := s.(type) {
	case nil, *ast.EmptyStmt:
	case *ast.BlockStmt:
		return f.block(s.List)
	case *ast.LabeledStmt:
		return f.exec(s.Stmt, s.Label.Name)
	case *ast.ExprStmt:
		f.eval(s.X)
	case *ast.DeclStmt:
		f.declare(s.Decl.(*ast.GenDecl))
	case *ast.AssignStmt:
		if s.Tok == token.ASSIGN || s.Tok == token.DEFINE {
			f.assign(s.Lhs, s.Rhs)
		} else {
			f.update(s.Lhs[0], s.Tok-token.ADD_ASSIGN+token.ADD, f.eval(s.Rhs[0]))
		}
	case *ast.IncDecStmt:
		f.step(s)
	case *ast.DeferStmt:
		f.deferred = append(f.deferred, f.prepare(s.Call).discard)
	case *ast.ReturnStmt:
		for i, v := range f.evalList(s.Results, func(i int) types.Type { return f.sig.Results().At(i).Type() }) {
			*f.results[i] = v
		}
		f.exit = s
		return returning
	case *ast.BranchStmt:
		return f.branch(s)
	case *ast.IfStmt:
		f.exec(s.Init, "")
		taken := f.eval(s.Cond).(bool)
		if f.noteGuard(s, taken); taken {
			return f.block(s.Body.List)
		}
		return f.exec(s.Else, "")
	case *ast.SwitchStmt:
		return f.absorb(f.valueSwitch(s), breaking, label)
	case *ast.TypeSwitchStmt:
		return f.absorb(f.typeSwitch(s), breaking, label)
	case *ast.ForStmt:
		return f.absorb(f.forLoop(s, label), breaking, label)
	case *ast.RangeStmt:
		return f.absorb(f.rangeLoop(s, label), breaking, label)
	default:
		stop("statement")
	}
	return onward
}

func (f *frame) branch(s *ast.BranchStmt) flow {
	if s.Label != nil {
		f.label = s.Label.Name
	}
	switch s.Tok {
	case token.BREAK:
		return breaking
	case token.CONTINUE:
		return continuing
	case token.GOTO:
		stop("goto")
	}
	return falling
}

// absorb ends a flow of the given kind if it is aimed at the statement with this label.
func (f *frame) absorb(how, kind flow, label string) flow {
	if how != kind || f.label != "" && f.label != label {
		return how
	}
	f.label = ""
	return onward
}

func (f *frame) declare(decl *ast.GenDecl) {
	if decl.Tok != token.VAR {
		return
	}
	for _, spec := range decl.Specs {
		spec := spec.(*ast.ValueSpec)
		var names []ast.Expr
		for _, name := range spec.Names {
			if names = append(names, name); len(spec.Values) == 0 {
				f.place(name)(f.zero(f.typeOf(name)))
			}
		}
		if len(spec.Values) > 0 {
			f.assign(names, spec.Values)
		}
	}
}

func (f *frame) assign(lhs, rhs []ast.Expr) {
	places := make([]func(value), len(lhs))
	for i, e := range lhs {
		places[i] = f.place(e)
	}
	for i, v := range f.evalList(rhs, func(i int) types.Type { return f.placeType(lhs[i]) }) {
		places[i](v)
	}
}

func (f *frame) placeType(e ast.Expr) types.Type {
	if t := f.info.TypeOf(e); t != nil {
		return t
	}
	return types.Universe.Lookup("any").Type() // the blank identifier
}

// evalList evaluates expressions, or one with several results, for storing as the given types.
func (f *frame) evalList(list []ast.Expr, typeAt func(int) types.Type) []value {
	var values []value
	for i, e := range list {
		results, ok := f.info.TypeOf(e).(*types.Tuple)
		if !ok {
			values = append(values, f.evalAs(e, typeAt(i)))
			continue
		}
		for i, v := range f.eval(e).(tuple) {
			values = append(values, f.assignable(v, results.At(i).Type(), typeAt(i)))
		}
	}
	return values
}

// place evaluates the left side of an assignment, and returns what stores there.
func (f *frame) place(e ast.Expr) func(value) {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if e.Name == "_" {
			return func(value) {}
		}
		if v, ok := f.info.Defs[e].(*types.Var); ok {
			return func(x value) { f.vars[v] = &x }
		}
	case *ast.IndexExpr:
		if t, ok := f.typeOf(e.X).Underlying().(*types.Map); ok {
			m, key := f.eval(e.X).(*table), f.evalAs(e.Index, t.Key())
			return func(x value) { f.insert(m, key, x) }
		}
	}
	cell := f.address(e)
	return func(x value) { store(cell, x) }
}

func (f *frame) step(s *ast.IncDecStmt) {
	op := token.ADD
	if s.Tok == token.DEC {
		op = token.SUB
	}
	if is(f.typeOf(s.X), types.IsFloat) {
		f.update(s.X, op, 1.0)
	} else {
		f.update(s.X, op, int64(1))
	}
}

// update carries out e op= y.
func (f *frame) update(e ast.Expr, op token.Token, y value) {
	if index, ok := ast.Unparen(e).(*ast.IndexExpr); ok {
		if t, ok := f.typeOf(index.X).Underlying().(*types.Map); ok {
			m, key, x := f.eval(index.X).(*table), f.evalAs(index.Index, t.Key()), f.zero(t.Elem())
			if s := m.find(key); s != nil {
				x = s.val
			}
			f.insert(m, key, f.operate(op, x, y, t.Elem()))
			return
		}
	}
	cell := f.address(e)
	*cell = f.operate(op, *cell, y, f.typeOf(e))
}

func (f *frame) valueSwitch(s *ast.SwitchStmt) flow {
	f.exec(s.Init, "")
	tag, t := value(true), types.Type(types.Typ[types.Bool])
	if s.Tag != nil {
		tag, t = f.eval(s.Tag), f.typeOf(s.Tag)
	}
	for _, clause := range choose(s.Body, func(e ast.Expr) bool { return f.equal(tag, t, e) }) {
		if how := f.block(clause.(*ast.CaseClause).Body); how != falling {
			return how
		}
	}
	return onward
}

func (f *frame) typeSwitch(s *ast.TypeSwitchStmt) flow {
	f.exec(s.Init, "")
	var subject ast.Expr
	switch s := s.Assign.(type) {
	case *ast.AssignStmt:
		subject = s.Rhs[0]
	case *ast.ExprStmt:
		subject = s.X
	}
	x := f.eval(ast.Unparen(subject).(*ast.TypeAssertExpr).X)
	clauses := choose(s.Body, func(e ast.Expr) bool {
		if f.info.Types[e].IsNil() {
			return isNil(x)
		}
		_, ok := f.assert(x, f.typeOf(e))
		return ok
	})
	if len(clauses) == 0 {
		return onward
	}
	if v, ok := f.info.Implicits[clauses[0]].(*types.Var); ok {
		x, _ = f.assert(x, f.concrete(v.Type()))
		f.vars[v] = new(f.clone(x))
	}
	return f.block(clauses[0].(*ast.CaseClause).Body)
}

// choose returns the clauses of a switch, from the one that is taken.
func choose(body *ast.BlockStmt, matches func(ast.Expr) bool) []ast.Stmt {
	var otherwise []ast.Stmt
	for i, clause := range body.List {
		if list := clause.(*ast.CaseClause).List; list == nil {
			otherwise = body.List[i:]
		} else if slices.ContainsFunc(list, matches) {
			return body.List[i:]
		}
	}
	return otherwise
}

func (f *frame) forLoop(s *ast.ForStmt, label string) flow {
	f.exec(s.Init, "")
	trial := f.enter(s)
	pace := f.newPace(trial, s.Body, func() int { return f.remaining(s) })
	for s.Cond == nil || f.eval(s.Cond).(bool) {
		if how := f.iterate(trial, s.Body, label); how != onward {
			return how
		}
		pace.check()
		f.renew(s.Init)
		f.exec(s.Post, "")
	}
	return onward
}

// renew gives the next iteration its own copy of the loop's variables.
func (f *frame) renew(init ast.Stmt) {
	if assign, ok := init.(*ast.AssignStmt); ok && assign.Tok == token.DEFINE {
		for _, name := range assign.Lhs {
			f.place(name)(f.clone(*f.address(name)))
		}
	}
}

func (f *frame) rangeLoop(s *ast.RangeStmt, label string) (how flow) {
	x, trial := f.eval(s.X), f.enter(s)
	done := 0
	pace := f.newPace(trial, s.Body, func() int {
		switch x := x.(type) {
		case int64:
			return int(x) - done
		case []value:
			return len(x) - done
		}
		return 0
	})
	yield := func(values ...value) bool {
		for i, e := range []ast.Expr{s.Key, s.Value} {
			if e != nil {
				f.place(e)(f.clone(values[i]))
			}
		}
		how = f.iterate(trial, s.Body, label)
		done++
		pace.check()
		return how == onward
	}
	switch x := x.(type) {
	case int64:
		for i := int64(0); i < x && yield(i); i++ {
			f.spend(1)
		}
	case string:
		for i, r := range x {
			if !yield(int64(i), int64(r)) {
				break
			}
		}
	case *table:
		f.spend(x.len())
		for _, entry := range x.live() {
			if !entry.deleted && !yield(entry.key, entry.val) {
				break
			}
		}
	case *function:
		f.invoke(x, []value{&function{host: func(args []value) value { return yield(args...) }}})
	default:
		for i, elem := range elements(x) {
			if !yield(int64(i), elem) {
				break
			}
		}
	}
	return how
}

// iterate runs a loop's body once. The trial is nil unless the loop is being timed.
func (f *frame) iterate(trial *Trial, body *ast.BlockStmt, label string) flow {
	if trial != nil {
		f.begin(trial, f)
	}
	how := f.absorb(f.exec(body, ""), continuing, label)
	if trial != nil {
		f.finish(trial)
	}
	return how
}
