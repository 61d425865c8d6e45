package loopcount

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/perfvet/perfvet/internal/check"
	"github.com/perfvet/perfvet/internal/effect"
	"github.com/perfvet/perfvet/internal/model"
)

const fixTheSize = "use a fixed size, and sub-benchmarks for several"

// scales reports whether e, written in frame f, is a number or a list that is
// proportional to b.N, or to counter if that is not nil.
func scales(p *check.Pass, e ast.Expr, f *model.Frame, counter *types.Var) bool {
	const maxDepth = 8
	var scales func(e ast.Expr, f *model.Frame, depth int) bool
	scales = func(e ast.Expr, f *model.Frame, depth int) bool {
		if e == nil || depth > maxDepth {
			return false
		}
		e, f = p.Resolve(e, f)
		switch e := e.(type) {
		case *ast.Ident:
			return counter != nil && p.TypesInfo.Uses[e] == counter
		case *ast.BinaryExpr:
			if p.TypesInfo.Types[e.X].Value != nil && e.Op != token.SUB {
				return (e.Op == token.ADD || e.Op == token.MUL) && scales(e.Y, f, depth+1)
			}
			return slices.Contains([]token.Token{token.ADD, token.SUB, token.MUL}, e.Op) && p.TypesInfo.Types[e.Y].Value != nil && scales(e.X, f, depth+1)
		case *ast.SliceExpr:
			return (e.Low == nil || p.TypesInfo.Types[e.Low].Value != nil) && scales(e.High, f, depth+1)
		case *ast.CallExpr:
			return scales(lengthOf(p, e), f, depth+1)
		}
		return p.IsN(e)
	}
	return scales(e, f, 0)
}

// lengthOf returns the argument of call that sets the size of its result, or nil.
func lengthOf(p *check.Pass, call *ast.CallExpr) ast.Expr {
	if p.TypesInfo.Types[call.Fun].IsType() {
		if from, ok := p.TypesInfo.TypeOf(call.Args[0]).Underlying().(*types.Basic); ok && from.Info()&types.IsInteger != 0 {
			// A narrow integer wraps round.
			if to, ok := p.TypesInfo.TypeOf(call).Underlying().(*types.Basic); !ok || to.Info()&types.IsInteger == 0 || p.TypesSizes.Sizeof(to) < 4 {
				return nil
			}
		}
		return call.Args[0]
	}
	_, isSlice := p.TypesInfo.TypeOf(call).Underlying().(*types.Slice)
	switch callee := typeutil.Callee(p.TypesInfo, call).(type) {
	case *types.Builtin:
		if callee.Name() == "len" {
			return call.Args[0]
		}
		if callee.Name() == "make" && isSlice {
			return call.Args[1]
		}
	case *types.Func:
		for i, arg := range call.Args {
			degree, _ := effect.Size(p.Source, callee, i)
			if degree == effect.Linear && (isSlice || callee.Name() == "Repeat") && callee.Signature().Recv() == nil {
				return arg
			}
		}
	}
	return nil
}

// counter returns the variable that counts l's iterations, if it is never wound back.
func counter(p *check.Pass, l *model.Loop) *types.Var {
	for n := range ast.Preorder(l.Body) {
		if slices.ContainsFunc(effect.Places(p.TypesInfo, n), func(e ast.Expr) bool { return p.Root(e) == l.Index }) {
			return nil
		}
	}
	if !full(p, l) {
		return nil
	}
	return l.Index
}

// sizedWork matches an inner loop or an allocation that the counter sizes.
func sizedWork(p *check.Pass, l *model.Loop) *check.Fault {
	i := counter(p, l)
	for _, stmt := range l.Body.List {
		size := bound(p, stmt)
		if assign, ok := stmt.(*ast.AssignStmt); ok {
			if call, ok := assign.Rhs[0].(*ast.CallExpr); ok && typeutil.Callee(p.TypesInfo, call) == types.Universe.Lookup("make") {
				size = call
			}
		}
		isLoop := slices.ContainsFunc(l.Benchmark.Loops, func(inner *model.Loop) bool { return inner.Stmt == stmt })
		if !isLoop && full(p, l) && scales(p, size, l.Frame, i) {
			return check.Faultf(stmt, "the size of this work is %s, so the cost of an operation grows with b.N; %s", types.ExprString(size), fixTheSize)
		}
	}
	return nil
}

// sizedCall matches f(b.N) and f(i) in the loop, where f's work grows with its argument.
func sizedCall(p *check.Pass, l *model.Loop) *check.Fault {
	if !full(p, l) {
		return nil
	}
	i := counter(p, l)
	for _, c := range l.Calls {
		if c.Timed && !c.Conditional {
			if f := sizedBy(p, c, i, effect.Linear); f != nil {
				return f
			}
		}
	}
	return nil
}

// oneBigCall matches f(b.N) in place of a loop, where f takes more than linear time.
func oneBigCall(p *check.Pass, b *model.Benchmark) *check.Fault {
	if slices.ContainsFunc(b.Loops, func(l *model.Loop) bool { return l.Timed }) || check.Calls(b, "ReportMetric") {
		return nil
	}
	for _, c := range b.Calls {
		if c.Timed && !c.Deferred {
			if f := sizedBy(p, c, nil, effect.Superlinear); f != nil {
				return f
			}
		}
	}
	return nil
}

func sizedBy(p *check.Pass, c *model.Call, counter *types.Var, least effect.Degree) *check.Fault {
	for i, operand := range p.Operands(c) {
		if !scales(p, operand, c.Frame, counter) {
			continue
		}
		if degree, pos := effect.Size(p.Source, c.Callee, i); degree >= least {
			return check.Faultf(c.Expr, "%s is the size of %s's problem, so the cost of an operation grows with b.N; %s", types.ExprString(operand), p.Callee(c), fixTheSize).
				Because(pos, "this work grows with it")
		}
	}
	return nil
}

// sizedFixture matches a search through a list that an earlier loop filled with b.N entries.
func sizedFixture(p *check.Pass, l *model.Loop) *check.Fault {
	for _, fill := range l.Benchmark.Calls {
		if fill.Loop == nil || fill.Loop == l || fill.Conditional || !full(p, fill.Loop) || fill.Expr.Pos() > l.Stmt.Pos() {
			continue
		}
		growth, ok := effect.Grows(p.Source, fill.Callee, 0)
		if !ok || growth.Guarded || len(p.Operands(fill)) == 0 {
			continue
		}
		object := p.Object(p.Operands(fill)[0], fill.Frame)
		for _, c := range l.Calls {
			if !c.Timed || c.Conditional || len(p.Operands(c)) == 0 || object == nil || p.Object(p.Operands(c)[0], c.Frame) != object {
				continue
			}
			if scan, ok := effect.Scans(p.Source, c.Callee, growth.List); ok && !effect.Shortens(p.Source, c.Callee, growth.List) {
				return check.Faultf(c.Expr, "%s goes through the b.N entries of %s, so the cost of an operation grows with b.N; %s", p.Callee(c), object.Name(), fixTheSize).
					Because(fill.Expr.Pos(), "one is added for each iteration").
					Because(scan, "all of %s is read here", growth.List.Name())
			}
		}
	}
	return nil
}
