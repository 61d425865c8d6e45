package facts

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A syntax holds what SSA forgets about a declaration.
type syntax struct {
	calls map[token.Pos]token.Pos // where each call starts, by its parenthesis
	loops []ast.Stmt
	conds []cond

	// computed has the values of the boolean constants that are not written out
	// as true or false. Those may well differ from one platform to the next.
	computed map[bool]bool
	// untyped says that an expression has no type, as one that depends on cgo has not.
	untyped bool
}

// A cond is an expression that a branch tests, without any !, && or || round it.
type cond struct {
	ast.Expr
	tag     ast.Expr // what a switch compares it with
	negated bool
	taken   bool // it has been matched with its If
}

// read gathers the syntax of a declaration.
func (s *summariser) read(decl ast.Node) *syntax {
	x := &syntax{calls: map[token.Pos]token.Pos{}, computed: map[bool]bool{}}
	ast.Inspect(decl, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.IfStmt:
			x.addCond(n.Cond, false)
		case *ast.ForStmt, *ast.RangeStmt:
			x.loops = append(x.loops, n.(ast.Stmt))
		case *ast.SwitchStmt:
			x.addCases(n)
		case *ast.KeyValueExpr, *ast.Ellipsis, *ast.FuncType:
		case *ast.BasicLit: // a field's tag rightly has no type at all
			x.untyped = x.untyped || s.Info.Types[n].Type == types.Typ[types.Invalid]
		case ast.Expr:
			return s.readExpr(x, n)
		}
		return true
	})
	return x
}

// readExpr notes e in x, and reports whether its parts need reading too.
func (s *summariser) readExpr(x *syntax, e ast.Expr) bool {
	tv := s.Info.Types[e]
	t := tv.Type
	switch e := e.(type) {
	case *ast.Ident:
		obj, declares := s.Info.Defs[e]
		switch obj := cmp.Or(obj, s.Info.Uses[e]).(type) {
		case *types.Var:
			t = obj.Type()
		case *types.Const:
			x.untyped = x.untyped || obj.Val().Kind() == constant.Unknown // const size = C.SIZE
			t = obj.Type()
		default:
			if obj != nil || declares || e.Name == "_" {
				t = errorType // any will do
			}
		}
	case *ast.CallExpr:
		x.calls[e.Lparen] = e.Pos()
	case *ast.TypeAssertExpr:
		if e.Type == nil {
			return true // x.(type) has none
		}
	}
	if invalid := types.Typ[types.Invalid]; t == nil || t == invalid || tv.Type == invalid {
		x.untyped = true
	}
	if tv.Value != nil && tv.Value.Kind() == constant.Bool && !s.isSwitch(e) {
		x.computed[constant.BoolVal(tv.Value)] = true
	}
	return tv.Value == nil
}

// isSwitch reports whether the boolean constant e is true, false, or a constant
// of this package that is one of those in every build.
func (s *summariser) isSwitch(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		obj := s.Info.Uses[e]
		return obj != nil && obj.Pkg() == nil || s.switches[obj]
	case *ast.UnaryExpr:
		return s.isSwitch(e.X)
	}
	return false
}

// findSwitches notes the constants of file that are written out as true or false.
func (s *summariser) findSwitches(file *ast.File) {
	for _, decl := range file.Decls {
		decl, ok := decl.(*ast.GenDecl)
		if !ok || decl.Tok != token.CONST {
			continue
		}
		for _, spec := range decl.Specs {
			spec := spec.(*ast.ValueSpec)
			for i, value := range spec.Values[:min(len(spec.Values), len(spec.Names))] {
				id, ok := value.(*ast.Ident)
				if ok && (id.Name == "true" || id.Name == "false") && !s.pkg.Mentioned(spec.Names[i].Name) {
					s.switches[s.Info.Defs[spec.Names[i]]] = true
				}
			}
		}
	}
}

func (x *syntax) addCond(e ast.Expr, negated bool) {
	switch e := ast.Unparen(e).(type) {
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			x.addCond(e.X, !negated)
			return
		}
	case *ast.BinaryExpr:
		if e.Op == token.LAND || e.Op == token.LOR {
			x.addCond(e.X, false)
			x.addCond(e.Y, false)
			return
		}
	}
	x.conds = append(x.conds, cond{Expr: e, negated: negated})
}

func (x *syntax) addCases(stmt *ast.SwitchStmt) {
	for _, clause := range stmt.Body.List {
		for _, e := range clause.(*ast.CaseClause).List {
			if stmt.Tag == nil {
				x.addCond(e, false)
			} else {
				x.conds = append(x.conds, cond{Expr: e, tag: stmt.Tag})
			}
		}
	}
}

// start returns where the call with the given parenthesis starts.
func (x *syntax) start(lparen token.Pos) token.Pos {
	if pos, ok := x.calls[lparen]; ok {
		return pos
	}
	return lparen
}

// branch lowers an If, with the text of its condition if that can be found. SSA
// gives an If no position, so it is known by the value that it tests.
func (l *lowerer) branch(in *ssa.If) Instr {
	out := Instr{Op: If, Args: l.args(in.Cond)}
	l.at = l.spots[out.Args[0]]
	i := slices.IndexFunc(l.syntax.conds, func(c cond) bool { return !c.taken && l.computes(c, in.Cond) })
	if i < 0 {
		return out
	}
	c := &l.syntax.conds[i]
	c.taken, l.at = true, c.Pos()
	text := types.ExprString(c.Expr)
	if c.tag != nil {
		text = types.ExprString(c.tag) + " == " + text
	}
	if c.negated {
		text, out.Tok = "!"+text, uint8(token.NOT)
	}
	out.Name = ID(text)
	return out
}

// computes reports whether c is the source of v.
func (l *lowerer) computes(c cond, v ssa.Value) bool {
	if c.Pos() <= l.at && l.at < c.End() {
		return true
	}
	name, isName := c.Expr.(*ast.Ident)
	switch v := v.(type) {
	case *ssa.Const:
		value := l.Info.Types[c.Expr].Value
		return c.tag == nil && value != nil && value == v.Value
	case *ssa.Parameter:
		return isName && l.Info.Uses[name] == v.Object()
	case *ssa.UnOp:
		global, ok := v.X.(*ssa.Global)
		return ok && isName && l.Info.Uses[name] == global.Object()
	}
	return false
}

// loopPos returns the position of the statement that the given blocks come from:
// the outermost that holds all their code and is not already known as another loop.
func (l *lowerer) loopPos(head, end int32) Pos {
	var from, to token.Pos
	for ref := l.fn.Blocks[head].From; ref < l.fn.Blocks[end-1].To; ref++ {
		// A Phi stands where its variable is declared, and an If where its value is computed.
		if at, op := l.spots[ref], l.fn.Code[ref].Op; at.IsValid() && op != Phi && op != If {
			from, to = min(cmp.Or(from, at), at), max(to, at)
		}
	}
	for i, stmt := range l.syntax.loops {
		if l.pos(stmt.Pos()) > l.fn.Pos && stmt.Pos() <= from && to < stmt.End() {
			l.syntax.loops = slices.Delete(l.syntax.loops, i, i+1)
			return l.pos(stmt.Pos())
		}
	}
	return 0
}
