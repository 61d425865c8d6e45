package check

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/model"
)

// A Size is what is known of a number, or of the length of a list. The zero Size is unknown.
type Size struct {
	Fixed  float64 // its constant value; of a table's rows, the largest
	Scales bool    // it is proportional to b.N, or to a counter
}

// Size returns the size of e, written in frame f. Each of counters scales.
func (p *Pass) Size(e ast.Expr, f *model.Frame, counters ...*types.Var) Size {
	const maxDepth = 10
	return p.size(e, f, counters, maxDepth)
}

func (p *Pass) size(e ast.Expr, f *model.Frame, counters []*types.Var, depth int) (size Size) {
	if e == nil || depth == 0 {
		return Size{}
	}
	if count := p.appended(e); count != nil {
		e = count
	}
	e, f = p.Resolve(e, f)
	of := func(e ast.Expr) Size { return p.size(e, f, counters, depth-1) }
	if c := p.TypesInfo.Types[e].Value; c != nil {
		return Size{Fixed: Number(c)}
	}
	switch e := e.(type) {
	case *ast.BinaryExpr:
		return combine(of(e.X), e.Op, of(e.Y))
	case *ast.SliceExpr:
		if e.Low == nil || p.Constant(e.Low, f) != nil {
			return of(e.High)
		}
	case *ast.CompositeLit:
		return Size{Fixed: float64(len(e.Elts))}
	case *ast.CallExpr:
		return of(p.length(e))
	}
	for _, row := range p.Rows(e, f) {
		size.Fixed = max(size.Fixed, of(row).Fixed)
	}
	size.Scales = p.IsN(e) || slices.Contains(counters, p.Variable(e))
	return size
}

// Number returns c as an [effect.Test] compares it.
func Number(c constant.Value) float64 {
	switch {
	case c.Kind() == constant.String:
		return float64(len(constant.StringVal(c)))
	case c.Kind() == constant.Bool && constant.BoolVal(c):
		return 1
	}
	n, _ := constant.Float64Val(constant.ToFloat(c))
	return n
}

func combine(x Size, op token.Token, y Size) Size {
	switch {
	case x.Scales && y.Fixed > 0 && (op == token.ADD || op == token.SUB || op == token.MUL):
		return x
	case y.Scales && x.Fixed > 0 && (op == token.ADD || op == token.MUL):
		return y
	case x.Fixed == 0 || y.Fixed == 0:
		return Size{}
	case op == token.MUL:
		return Size{Fixed: x.Fixed * y.Fixed}
	case op == token.ADD:
		return Size{Fixed: x.Fixed + y.Fixed}
	}
	return Size{}
}

// appended returns n, if e is a list that nothing changes but an earlier
//
//	for range n { e = append(e, ...) }
func (p *Pass) appended(e ast.Expr) ast.Expr {
	v := p.Variable(e)
	if len(p.Writes(v)) != 1 {
		return nil
	}
	write := p.Writes(v)[0]
	assign, ok := write.Node().(*ast.AssignStmt)
	if !ok || p.Builtin(assign.Rhs[0]) != "append" || p.Variable(assign.Rhs[0].(*ast.CallExpr).Args[0]) != v {
		return nil
	}
	if loop := write.Parent().Parent().Node(); loop.End() < e.Pos() {
		return p.Bound(loop)
	}
	return nil
}

// length returns the argument of call that sets the size of its result, or nil.
func (p *Pass) length(call *ast.CallExpr) ast.Expr {
	t := p.TypesInfo.TypeOf(call)
	switch {
	case p.TypesInfo.Types[call.Fun].IsType():
		if effect.IsBasic(p.TypesInfo.TypeOf(call.Args[0]), types.IsInteger) && !p.IsWide(t) {
			return nil
		}
		return call.Args[0]
	case p.Builtin(call) == "len":
		return call.Args[0]
	case !effect.Is[*types.Slice](t) && !effect.IsBasic(t, types.IsString):
		return nil
	case p.Builtin(call) == "make":
		return call.Args[1]
	}
	// A function that makes a list in linear time is taken to make one that long.
	if fn := typeutil.StaticCallee(p.TypesInfo, call); fn != nil && fn.Signature().Recv() == nil {
		for i, arg := range call.Args {
			if degree, _ := p.EffectOf(fn).Growth(effect.Place{Input: i}); degree == effect.Linear {
				return arg
			}
		}
	}
	return nil
}

// IsWide reports whether t is an integer that counting does not soon wrap round.
func (p *Pass) IsWide(t types.Type) bool {
	return effect.IsBasic(t, types.IsInteger) && p.TypesSizes.Sizeof(t) >= 4
}

// Bound returns the count of a range loop, or of one that runs from a constant in steps of one. Else it is nil.
func (p *Pass) Bound(loop ast.Node) ast.Expr {
	switch loop := loop.(type) {
	case *ast.RangeStmt:
		return loop.X
	case *ast.ForStmt:
		init, _ := loop.Init.(*ast.AssignStmt)
		cond, _ := loop.Cond.(*ast.BinaryExpr)
		_, byOne := loop.Post.(*ast.IncDecStmt)
		if init != nil && cond != nil && byOne && (cond.Op == token.LSS || cond.Op == token.LEQ) && p.TypesInfo.Types[init.Rhs[0]].Value != nil {
			return cond.Y
		}
	}
	return nil
}

// Effort returns a lower bound on the work of b's step s, in all the passes of
// the loops round it, from the sizes that are constants. A unit is about a nanosecond.
func (p *Pass) Effort(b *model.Benchmark, s *model.Step) (units float64) {
	if s.Conditional || s.Deferred {
		return 0
	}
	switch n := s.Node().(type) {
	case *ast.ForStmt, *ast.RangeStmt:
		units = p.trips(s)
	case *ast.AssignStmt:
		if index, ok := n.Lhs[0].(*ast.IndexExpr); ok && effect.Is[*types.Map](p.TypesInfo.TypeOf(index.X)) {
			units = effect.Dear
		}
	case *ast.CallExpr:
		if c := b.CallAt(s); c != nil && c.IsWork() {
			units = p.CallEffort(c)
		}
	}
	for loop := s.Repeat; loop != nil && units > 0; loop = loop.Repeat {
		units *= p.trips(loop)
	}
	return units
}

func (p *Pass) trips(loop *model.Step) float64 {
	if Leaves(loop.Cursor) {
		return 0
	}
	return p.Size(cmp.Or(p.Bound(loop.Node()), p.countdown(loop.Node())), loop.Frame).Fixed
}

// countdown returns the start of a loop that runs down to 0 or 1 in steps of one, or nil.
func (p *Pass) countdown(node ast.Node) ast.Expr {
	loop, ok := node.(*ast.ForStmt)
	if !ok {
		return nil
	}
	init, _ := loop.Init.(*ast.AssignStmt)
	cond, _ := loop.Cond.(*ast.BinaryExpr)
	step, _ := loop.Post.(*ast.IncDecStmt)
	if init == nil || cond == nil || step == nil || step.Tok != token.DEC || !slices.Contains([]string{"0", "1"}, types.ExprString(cond.Y)) {
		return nil
	}
	return init.Rhs[0]
}

// CallEffort returns a lower bound on the work of making c once.
func (p *Pass) CallEffort(c *model.Call) float64 {
	return p.Effect(c).Effort(func(input int) float64 {
		if input >= len(p.Inputs(c)) {
			return 0
		}
		return p.Size(c.Operands[input], c.Frame).Fixed
	})
}
