package rewrite

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// operands returns fn's receiver and parameters that have names.
func (m *module) operands(fn *ast.FuncDecl) []*types.Var {
	sig := m.Defs[fn.Name].(*types.Func).Signature()
	vars := append([]*types.Var{sig.Recv()}, slices.Collect(sig.Params().Variables())...)
	return slices.DeleteFunc(vars, func(v *types.Var) bool { return v == nil || v.Name() == "" || v.Name() == "_" })
}

// absurd returns a test of one of fn's operands that no caller passes, and its opposite, or "".
func (m *module) absurd(fn *ast.FuncDecl) (v *types.Var, is, isNot string) {
	vars := m.operands(fn)
	m.random.Shuffle(len(vars), func(i, j int) { vars[i], vars[j] = vars[j], vars[i] })
	for _, v := range vars {
		_, pointer := v.Type().(*types.Pointer)
		_, slice := v.Type().Underlying().(*types.Slice)
		switch name := v.Name(); {
		case pointer:
			return v, name + " == nil", name + " != nil"
		case slice || v.Type() == types.Typ[types.String]:
			return v, "len(" + name + ") > 1<<30", "len(" + name + ") <= 1<<30"
		case v.Type() == types.Typ[types.Int]:
			return v, name + " < -1<<30", name + " >= -1<<30"
		}
	}
	return nil, "", ""
}

// addGuards starts production's functions with
//
//	if len(text) > 1<<30 {
//		panic("out of range") // or return
//	}
func addGuards(m *module) {
	for f, fn := range m.funcs() {
		_, test, _ := m.absurd(fn)
		if f.test || test == "" {
			continue
		}
		var zeros []string
		if results := fn.Type.Results; results != nil {
			for _, field := range results.List {
				zeros = append(zeros, slices.Repeat([]string{m.zero(field.Type)}, max(1, len(field.Names)))...)
			}
		}
		exit := m.pick(`panic("out of range")`, "return "+strings.Join(zeros, ", "))
		m.insert(fn.Body.Lbrace+1, "\nif %s {\n%s\n};", test, exit)
	}
}

func (m *module) zero(typ ast.Expr) string {
	switch t := m.TypeOf(typ).Underlying().(type) {
	case *types.Struct, *types.Array:
		return m.text(typ) + "{}"
	case *types.Basic:
		return map[types.BasicInfo]string{0: "0", types.IsString: `""`, types.IsBoolean: "false"}[t.Info()&(types.IsString|types.IsBoolean)]
	}
	return "nil"
}

// addConjuncts turns production's if ok into if ok && s != nil.
func addConjuncts(m *module) {
	for f, fn := range m.funcs() {
		v, _, test := m.absurd(fn)
		if f.test || test == "" {
			continue
		}
		for s := range all[*ast.IfStmt](fn.Body) {
			if !m.sees(s.Cond, v) {
				continue
			}
			if or, ok := s.Cond.(*ast.BinaryExpr); ok && or.Op == token.LOR {
				m.insert(s.Cond.Pos(), "(")
				m.insert(s.Cond.End(), ")")
			}
			m.insert(s.Cond.End(), " && %s", test)
		}
	}
}

// switchForIf turns if a { x } else { y } into switch { case a: x; default: y }.
func switchForIf(m *module) {
	for stmt := range m.statements() {
		s, ok := stmt.(*ast.IfStmt)
		if !ok || !fitsSwitch(s) {
			continue
		}
		m.replace(s.If, s.If+token.Pos(len("if")), "switch")
		m.insert(s.Cond.Pos(), "{\ncase ")
		for s != nil {
			m.replace(s.Cond.End(), s.Body.Lbrace+1, ":")
			next, _ := s.Else.(*ast.IfStmt)
			if next != nil {
				m.replace(s.Body.Rbrace, next.Cond.Pos(), ";case ")
			} else if s.Else != nil {
				m.replace(s.Body.Rbrace, s.Else.Pos()+1, ";default:")
			}
			s = next
		}
	}
}

func fitsSwitch(s *ast.IfStmt) bool {
	for branch := range all[*ast.BranchStmt](s) {
		if branch.Tok == token.BREAK {
			return false // it might leave the switch instead of the loop
		}
	}
	next, chained := s.Else.(*ast.IfStmt)
	return !chained || next.Init == nil && fitsSwitch(next)
}

// invertGuards turns
//
//	if p.arc == nil {
//		fill()
//	}
//	return p.arc
//
// into
//
//	if p.arc != nil {
//		return p.arc
//	}
//	fill()
//	return p.arc
//
// and one that returns early into one that has the rest of the function as its body.
func invertGuards(m *module) {
	for _, fn := range m.funcs() {
		list := fn.Body.List
		for i, stmt := range slices.Backward(list) {
			s, ok := stmt.(*ast.IfStmt)
			if !ok || s.Else != nil || len(s.Body.List) == 0 || i == len(list)-1 {
				continue
			}
			last := list[len(list)-1]
			body, rest := m.between(s.Body.Lbrace+1, s.Body.Rbrace), m.between(list[i+1].Pos(), last.End())
			switch returns := is[*ast.ReturnStmt](s.Body.List[len(s.Body.List)-1]); {
			case !is[*ast.ReturnStmt](last) || m.shadows(s):
			case returns:
				m.replace(s.Cond.Pos(), last.End(), "%s {\n%s\n} else {%s}", m.negated(s.Cond), rest, body)
			case s.Init == nil && last == list[i+1]:
				m.replace(s.Cond.Pos(), last.End(), "%s {\n%s\n}%s;%[2]s", m.negated(s.Cond), rest, body)
			}
			break
		}
	}
}

// shadows reports whether s declares a name that is declared around it too.
func (m *module) shadows(s *ast.IfStmt) bool {
	for id := range all[*ast.Ident](s) {
		if obj := m.Defs[id]; obj != nil && obj.Parent() != nil {
			if _, outer := obj.Parent().Parent().LookupParent(id.Name, token.NoPos); outer != nil {
				return true
			}
		}
	}
	return false
}

func (m *module) negated(cond ast.Expr) string {
	switch e := cond.(type) {
	case *ast.Ident:
		return "!" + e.Name
	case *ast.UnaryExpr:
		return m.text(e.X)
	case *ast.BinaryExpr:
		if opposite, ok := map[token.Token]string{token.EQL: " != ", token.NEQ: " == "}[e.Op]; ok {
			return m.text(e.X) + opposite + m.text(e.Y)
		}
	}
	return "!(" + m.text(cond) + ")"
}

// addCounters puts s.calls++ before each if of production's, and in some of their
// bodies. If it cannot give the receiver a field, the counter is a variable.
func addCounters(m *module) {
	if m.taken["RunParallel"] {
		return // the workers would race on the counter
	}
	statements := map[ast.Stmt]bool{}
	for stmt := range m.statements() {
		statements[stmt] = true
	}
	for f, fn := range m.funcs() {
		if f.test {
			continue
		}
		for s := range all[*ast.IfStmt](fn.Body) {
			if !statements[s] {
				continue // an else if
			}
			counter := m.fresh(m.pick("calls", "lookups", "requests"))
			if fields := m.extensible(fn); fields != nil && m.sees(s, m.operands(fn)[0]) {
				m.insert(fields.Opening+1, "\n%s int;", counter)
				counter = m.operands(fn)[0].Name() + "." + counter
			} else {
				m.declare(f, "var %s int", counter)
			}
			m.insert(s.Pos(), "%s++\n", counter)
			if m.random.IntN(2) == 0 && m.sees(s.Body, m.Defs[fn.Name].(*types.Func).Signature().Recv()) {
				m.insert(s.Body.Lbrace+1, "\n%s++;", counter)
			}
		}
	}
}

// sees reports whether v, which may be nil, is not shadowed where n starts.
func (m *module) sees(n ast.Node, v *types.Var) bool {
	if v == nil {
		return true
	}
	_, obj := v.Pkg().Scope().Innermost(n.Pos()).LookupParent(v.Name(), n.Pos())
	return obj == v
}

// extensible returns the fields of the struct that fn's receiver points to, if
// no literal lists them in order.
func (m *module) extensible(fn *ast.FuncDecl) *ast.FieldList {
	if fn.Recv == nil || len(fn.Recv.List[0].Names) == 0 {
		return nil
	}
	pointer, ok := m.TypeOf(fn.Recv.List[0].Type).(*types.Pointer)
	if !ok {
		return nil
	}
	var fields *ast.FieldList
	for _, f := range m.files {
		for lit := range all[*ast.CompositeLit](f.File) {
			if m.TypeOf(lit) == pointer.Elem() && len(lit.Elts) > 0 && !is[*ast.KeyValueExpr](lit.Elts[0]) {
				return nil
			}
		}
		for spec := range all[*ast.TypeSpec](f.File) {
			if s, ok := spec.Type.(*ast.StructType); ok && m.Defs[spec.Name].Type() == pointer.Elem() {
				fields = s.Fields
			}
		}
	}
	return fields
}

func is[T any](x any) bool {
	_, ok := x.(T)
	return ok
}

// respellLoops turns for i := 0; i < b.N; i++ into for i := range b.N, and back.
func respellLoops(m *module) {
	isCount := func(e ast.Expr) bool {
		sel, ok := e.(*ast.SelectorExpr)
		return ok && sel.Sel.Name == "N" && m.TypeOf(sel.X).String() == "*testing.B"
	}
	for stmt := range m.statements() {
		switch loop := stmt.(type) {
		case *ast.RangeStmt:
			if isCount(loop.X) && loop.Key == nil {
				m.replace(loop.For, loop.Body.Lbrace, "for %s := 0; %[1]s < %s; %[1]s++ ", m.fresh("n"), m.text(loop.X))
			}
		case *ast.ForStmt:
			cond, ok := loop.Cond.(*ast.BinaryExpr)
			if !ok || !isCount(cond.Y) {
				continue
			}
			i, n := m.text(cond.X), m.text(cond.Y)
			if m.between(loop.For, loop.Body.Lbrace) != fmt.Sprintf("for %s := 0; %[1]s < %s; %[1]s++ ", i, n) {
				continue
			}
			if slices.ContainsFunc(m.captured(loop.Body), func(v *types.Var) bool { return v.Name() == i }) {
				m.replace(loop.For, loop.Body.Lbrace, "for %s := range %s ", i, n)
			} else {
				m.replace(loop.For, loop.Body.Lbrace, "for range %s ", n)
			}
		}
	}
}
