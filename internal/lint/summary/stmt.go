package summary

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A lowerer turns the syntax of one function into Nodes.
type lowerer struct {
	*builder
	file  *token.File
	fn    *Func
	slots map[*types.Var]int64

	results *types.Tuple // of the innermost function
	defers  bool         // it has deferred a call, which may change named results
}

var none = new(Node)

func (l *lowerer) node(op Op, at ast.Node, kids ...*Node) *Node {
	return &Node{Op: op, Pos: l.pos(at), Kids: kids}
}

func (l *lowerer) pos(at ast.Node) Pos { return PosOf(l.file.PositionFor(at.Pos(), false)) }

func (l *lowerer) local(v *types.Var) *Node {
	slot, ok := l.slots[v]
	if !ok {
		slot = l.temporary(v.Name(), KindOther).Int
		l.slots[v] = slot
	}
	return &Node{Op: Local, Kind: kindOf(v.Type()), Int: slot}
}

func (l *lowerer) temporary(name string, kind Kind) *Node {
	l.fn.Locals = append(l.fn.Locals, name)
	return &Node{Op: Local, Kind: kind, Int: int64(len(l.fn.Locals) - 1)}
}

func (l *lowerer) assign(at ast.Node, tok token.Token, lhs, rhs []*Node) *Node {
	for _, place := range lhs {
		if tok != token.DEFINE {
			l.noteAssigned(place)
		}
	}
	n := l.node(Assign, at, slices.Concat(lhs, rhs)...)
	n.Tok, n.Int = uint8(tok), int64(len(lhs))
	return n
}

func (l *lowerer) noteAssigned(place *Node) {
	if place.Op == Select || place.Op == Global {
		l.assigned[place.ID] = true
	}
}

func (l *lowerer) body(sig *types.Signature, body *ast.BlockStmt) *Node {
	inner := *l
	inner.results, inner.defers = sig.Results(), false
	n := l.node(Block, body)
	for v := range sig.Results().Variables() {
		if v.Name() != "" {
			n.Kids = append(n.Kids, l.assign(body, token.DEFINE, []*Node{l.local(v)}, []*Node{zero(v.Type())}))
		}
	}
	n.Kids = append(n.Kids, inner.block(body, body.List).Kids...)
	return n
}

func (l *lowerer) block(at ast.Node, list []ast.Stmt) *Node {
	n := l.node(Block, at)
	n.Kids = make([]*Node, 0, len(list))
	for _, s := range list {
		for labeled, ok := s.(*ast.LabeledStmt); ok; labeled, ok = s.(*ast.LabeledStmt) {
			n.Kids, s = append(n.Kids, l.node(Label, s)), labeled.Stmt
		}
		n.Kids = append(n.Kids, l.stmt(s))
	}
	return n
}

// after returns n, preceded by the statement init if there is one.
func (l *lowerer) after(init ast.Stmt, n *Node) *Node {
	if init == nil {
		return n
	}
	return l.node(Block, init, l.stmt(init), n)
}

func (l *lowerer) stmt(s ast.Stmt) *Node {
	switch s := s.(type) {
	case *ast.BlockStmt:
		return l.block(s, s.List)
	case *ast.ExprStmt:
		return l.expr(s.X)
	case *ast.DeclStmt:
		n := l.node(Block, s)
		if decl := s.Decl.(*ast.GenDecl); decl.Tok == token.VAR {
			for _, spec := range decl.Specs {
				spec := spec.(*ast.ValueSpec)
				n.Kids = append(n.Kids, l.declare(spec, spec.Names, spec.Values))
			}
		}
		return n
	case *ast.AssignStmt:
		return l.assignment(s, s.Tok, s.Lhs, s.Rhs)
	case *ast.IncDecStmt:
		op := map[token.Token]token.Token{token.INC: token.ADD, token.DEC: token.SUB}[s.Tok]
		return l.assign(s, op, []*Node{l.expr(s.X)}, []*Node{intNode(1)})
	case *ast.SendStmt:
		var elem types.Type
		if ch, ok := l.underlying(s.Chan).(*types.Chan); ok {
			elem = ch.Elem()
		}
		n := l.node(Builtin, s, l.expr(s.Chan), l.to(elem, s.Value))
		n.ID = "send"
		return n
	case *ast.GoStmt:
		return l.node(Go, s, l.expr(s.Call))
	case *ast.DeferStmt:
		l.defers = true
		return l.node(Defer, s, l.expr(s.Call))
	case *ast.ReturnStmt:
		return l.ret(s)
	case *ast.BranchStmt:
		n := l.node(Jump, s)
		if n.Tok = uint8(s.Tok); s.Label != nil {
			n.Tok = uint8(token.GOTO)
		}
		return n
	case *ast.IfStmt:
		return l.after(s.Init, l.node(If, s.Cond, l.expr(s.Cond), l.stmt(s.Body), l.stmt(s.Else)))
	case *ast.ForStmt:
		return l.after(s.Init, l.loop(For, s, l.expr(s.Cond), l.stmt(s.Body), l.stmt(s.Post)))
	case *ast.RangeStmt:
		return l.loop(Range, s, l.expr(s.X), l.stmt(s.Body), l.expr(s.Key), l.expr(s.Value))
	case *ast.SwitchStmt:
		return l.after(s.Init, l.valueSwitch(s))
	case *ast.TypeSwitchStmt:
		return l.after(s.Init, l.typeSwitch(s))
	case *ast.SelectStmt:
		chain := none
		for _, clause := range slices.Backward(s.Body.List) {
			clause := clause.(*ast.CommClause)
			chain = l.node(If, clause, l.node(Unknown, clause), l.after(clause.Comm, l.block(clause, clause.Body)), chain)
		}
		return l.node(Breakable, s, chain)
	}
	return none
}

func (l *lowerer) loop(op Op, s ast.Stmt, kids ...*Node) *Node {
	n := l.node(op, s, kids...)
	if l.timed[s] {
		n.Int = 1
	}
	return n
}

func (l *lowerer) declare(at ast.Node, names []*ast.Ident, values []ast.Expr) *Node {
	var lhs []ast.Expr
	for _, name := range names {
		lhs = append(lhs, name)
	}
	return l.assignment(at, token.DEFINE, lhs, values)
}

func (l *lowerer) assignment(at ast.Node, tok token.Token, lhs, rhs []ast.Expr) *Node {
	var places, values []*Node
	var targets []types.Type
	for _, e := range lhs {
		places, targets = append(places, l.expr(e)), append(targets, l.Info.TypeOf(e))
		if id, ok := e.(*ast.Ident); tok == token.DEFINE && ok && l.Info.Uses[id] != nil {
			tok = token.ASSIGN // := that also assigns to an older variable
		}
		if len(rhs) == 0 {
			values = append(values, l.located(zero(l.Info.TypeOf(e)), e))
		}
	}
	if token.ADD_ASSIGN <= tok && tok <= token.AND_NOT_ASSIGN {
		tok += token.ADD - token.ADD_ASSIGN
	}
	return l.assign(at, tok, places, append(values, l.values(targets, rhs)...))
}

// values lowers expressions that go to places of the target types. One
// expression may supply them all.
func (l *lowerer) values(targets []types.Type, list []ast.Expr) []*Node {
	values := make([]*Node, len(list))
	for i, e := range list {
		if len(list) == len(targets) {
			values[i] = l.to(targets[i], e)
			continue
		}
		values[i] = l.expr(e)
		tuple, _ := l.Info.TypeOf(e).(*types.Tuple)
		for j := range min(tuple.Len(), len(targets)) {
			if boxed := box(targets[j], tuple.At(j).Type(), none); boxed != none {
				values[i] = l.node(Unknown, e, values[i], boxed)
			}
		}
	}
	return values
}

func (l *lowerer) ret(s *ast.ReturnStmt) *Node {
	var targets []types.Type
	var named []*Node
	for v := range l.results.Variables() {
		if targets = append(targets, v.Type()); v.Name() != "" {
			named = append(named, l.local(v))
		}
	}
	values := l.values(targets, s.Results)
	n := l.node(Return, s, values...)
	switch {
	case len(values) == 0:
		n.Kids = named
	case l.defers && named != nil && !n.Fails():
		n.Kids = named
		return l.node(Block, s, l.assign(s, token.ASSIGN, named, values), n)
	}
	return n
}

func (l *lowerer) valueSwitch(s *ast.SwitchStmt) *Node {
	n := l.node(Block, s)
	var tag *Node
	if s.Tag != nil {
		tag = l.temporary(types.ExprString(s.Tag), kindOf(l.Info.TypeOf(s.Tag)))
		n.Kids = append(n.Kids, l.assign(s, token.DEFINE, []*Node{tag}, []*Node{l.expr(s.Tag)}))
	}
	var arms []*Node
	next, otherwise := none, none
	for _, clause := range slices.Backward(s.Body.List) {
		clause := clause.(*ast.CaseClause)
		body := l.block(clause, clause.Body)
		if last := len(body.Kids) - 1; last >= 0 && body.Kids[last].Token() == token.FALLTHROUGH {
			body.Kids[last] = next
		}
		if next = body; clause.List == nil {
			otherwise = body
			continue
		}
		var cond *Node
		for _, e := range clause.List {
			test := l.expr(e)
			if tag != nil {
				test = l.binary(e, token.EQL, KindBool, tag, test)
			}
			if cond != nil {
				test = l.binary(e, token.LOR, KindBool, cond, test)
			}
			cond = test
		}
		arms = append(arms, l.node(If, clause, cond, body))
	}
	n.Kids = append(n.Kids, l.chain(s, arms, otherwise))
	return n
}

// chain joins the arms of a switch, given last first.
func (l *lowerer) chain(s ast.Stmt, arms []*Node, otherwise *Node) *Node {
	for _, arm := range arms {
		arm.Kids = append(arm.Kids, otherwise)
		otherwise = arm
	}
	return l.node(Breakable, s, otherwise)
}

func (l *lowerer) typeSwitch(s *ast.TypeSwitchStmt) *Node {
	var operand ast.Expr
	for n := range ast.Preorder(s.Assign) {
		if assert, ok := n.(*ast.TypeAssertExpr); ok && assert.Type == nil {
			operand = assert.X
		}
	}
	tag := l.temporary(types.ExprString(operand), KindInterface)
	var arms []*Node
	otherwise := none
	for _, clause := range slices.Backward(s.Body.List) {
		clause := clause.(*ast.CaseClause)
		body := l.block(clause, clause.Body)
		if v, ok := l.Info.Implicits[clause].(*types.Var); ok {
			value := l.node(Assert, clause, tag)
			value.Kind = kindOf(v.Type())
			body.Kids = slices.Insert(body.Kids, 0, l.assign(clause, token.DEFINE, []*Node{l.local(v)}, []*Node{value}))
		}
		if clause.List == nil {
			otherwise = body
		} else {
			arms = append(arms, l.node(If, clause, l.node(Unknown, clause, tag), body))
		}
	}
	return l.node(Block, s, l.assign(s, token.DEFINE, []*Node{tag}, []*Node{l.expr(operand)}), l.chain(s, arms, otherwise))
}
