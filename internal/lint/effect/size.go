package effect

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/perfvet/perfvet/internal/lint/source"
)

// A Degree says how work grows with a number, or with the length of a list.
type Degree int

// The degrees. Work that grows more slowly than linearly counts as constant.
const (
	Constant Degree = iota
	Linear
	Superlinear
)

// linear gives the input that the work of a standard function is proportional to.
var linear = map[string]int{
	"bytes.Repeat": 1, "strings.Repeat": 1, "slices.Repeat": 1, "math/rand.Perm": 0, "math/rand/v2.Perm": 0,
	"bytes.Clone": 0, "bytes.Count": 0, "bytes.Join": 0, "strings.Count": 0, "strings.Join": 0,
	"slices.Clone": 0, "slices.Contains": 0, "slices.ContainsFunc": 0, "slices.Index": 0, "slices.IndexFunc": 0,
	"slices.Max": 0, "slices.Min": 0, "slices.Reverse": 0,
}

// Size returns how fn's work grows with its input i, and where.
func Size(x *source.Index, fn *types.Func, i int) (Degree, token.Pos) {
	return sizeWithin(x, fn, i, maxDepth)
}

func sizeWithin(x *source.Index, fn *types.Func, i, depth int) (Degree, token.Pos) {
	if fn == nil {
		return Constant, token.NoPos
	}
	if j, ok := linear[fn.FullName()]; ok && j == i {
		return Linear, token.NoPos
	}
	if i == 0 && slices.Contains(sorts, fn.FullName()) {
		return Superlinear, token.NoPos
	}
	src, v := input(x, fn, i)
	if src == nil || depth == 0 {
		return Constant, token.NoPos
	}
	return (&sizer{x, src, v, depth}).degree()
}

// A sizer looks for work in src that size sets.
type sizer struct {
	index *source.Index
	src   *source.Func
	size  *types.Var
	depth int
}

func (s *sizer) degree() (worst Degree, where token.Pos) {
	var loops []ast.Node
	recursions := 0
	for n := range ast.Preorder(s.src.Decl.Body) {
		if s.caps(n) {
			return Constant, token.NoPos
		}
		degree := Constant
		if call, ok := n.(*ast.CallExpr); ok {
			if degree = s.call(call); degree > Constant && typeutil.StaticCallee(s.src.Info, call) == s.src.Func {
				recursions++
			}
		} else if s.counts(n) {
			degree = Linear
		}
		if degree == Constant {
			continue
		}
		if recursions > 1 || slices.ContainsFunc(loops, func(l ast.Node) bool { return n.Pos() < l.End() }) {
			degree = Superlinear
		}
		if _, isCall := n.(*ast.CallExpr); !isCall {
			loops = append(loops, n)
		}
		if degree > worst {
			worst, where = degree, n.Pos()
		}
	}
	return worst, where
}

// is reports whether e is the size, or its length, give or take a constant.
func (s *sizer) is(e ast.Expr) bool {
	info := s.src.Info
	switch e := ast.Unparen(e).(type) {
	case *ast.BinaryExpr:
		scales := e.Op == token.ADD || e.Op == token.SUB || e.Op == token.MUL
		return scales && s.is(e.X) && info.Types[e.Y].Value != nil
	case *ast.SliceExpr:
		return e.High == nil && (e.Low == nil || info.Types[e.Low].Value != nil) && s.is(e.X)
	case *ast.CallExpr:
		name, _ := builtin(info, e)
		return (name == "len" || info.Types[e.Fun].IsType()) && s.is(e.Args[0])
	}
	return e != nil && variable(info, e) == s.size
}

// caps reports whether n is a test that a number is too large, which may bound the work.
func (s *sizer) caps(n ast.Node) bool {
	stmt, ok := n.(*ast.IfStmt)
	if basic, isNumber := s.size.Type().Underlying().(*types.Basic); !ok || !isNumber || basic.Info()&types.IsInteger == 0 {
		return false
	}
	for n := range ast.Preorder(stmt.Cond) {
		if cond, ok := n.(*ast.BinaryExpr); ok && (cond.Op == token.GTR || cond.Op == token.GEQ) && s.is(cond.X) {
			return true
		}
	}
	return false
}

// counts reports whether n is a loop that counts to the size, or down from it.
func (s *sizer) counts(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.RangeStmt:
		return s.is(n.X)
	case *ast.ForStmt:
		cond, _ := n.Cond.(*ast.BinaryExpr)
		post, _ := n.Post.(*ast.IncDecStmt)
		if cond == nil || post == nil || variable(s.src.Info, cond.X) != variable(s.src.Info, post.X) {
			return false
		}
		init, _ := n.Init.(*ast.AssignStmt)
		if post.Tok == token.DEC {
			return s.src.Info.Types[cond.Y].Value != nil && (s.is(cond.X) || init != nil && s.is(init.Rhs[0]))
		}
		return init != nil && s.src.Info.Types[init.Rhs[0]].Value != nil && s.is(cond.Y)
	}
	return false
}

func (s *sizer) call(call *ast.CallExpr) Degree {
	info := s.src.Info
	switch name, _ := builtin(info, call); {
	case name == "make" && slices.ContainsFunc(call.Args[1:], s.is):
		if _, channel := info.TypeOf(call).Underlying().(*types.Chan); !channel {
			return Linear
		}
	case name == "append" && call.Ellipsis.IsValid() && s.is(call.Args[1]):
		return Linear
	}
	callee := typeutil.StaticCallee(info, call)
	worst := Constant
	for i, operand := range source.Operands(info, call) {
		if !s.is(operand) {
			continue
		}
		if callee == s.src.Func {
			// Recursion on a size that shrinks by a constant.
			if variable(info, operand) == nil && slices.Index(s.src.Inputs(), s.size) == i {
				return Linear
			}
			continue
		}
		degree, _ := sizeWithin(s.index, callee, i, s.depth-1)
		worst = max(worst, degree)
	}
	return worst
}
