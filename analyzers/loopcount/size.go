package loopcount

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/model"
)

const fixTheSize = "use a fixed size, and sub-benchmarks for several"

// scales reports whether e, written in frame f, is a number or a list that is
// proportional to b.N, or to one of counters.
func scales(p *check.Pass, e ast.Expr, f *model.Frame, counters []*types.Var) bool {
	const maxDepth = 8
	var scales func(e ast.Expr, f *model.Frame, depth int) bool
	scales = func(e ast.Expr, f *model.Frame, depth int) bool {
		if e == nil || depth > maxDepth {
			return false
		}
		if count := appended(p, e, f); count != nil {
			return scales(count, f, depth+1)
		}
		e, f = p.Resolve(e, f)
		switch e := e.(type) {
		case *ast.Ident:
			return slices.Contains(counters, p.Variable(e))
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

// appended returns the count of an earlier loop that appends to the list e on
// each pass, if nothing else changes it, or nil.
func appended(p *check.Pass, e ast.Expr, f *model.Frame) ast.Expr {
	v := p.Variable(e)
	if v == nil || f == nil || !check.Within(v.Pos(), f.Body) {
		return nil
	}
	writes := p.Writes(f.Body, v)
	if len(writes) != 1 {
		return nil
	}
	assign, ok := writes[0].(*ast.AssignStmt)
	if !ok {
		return nil
	}
	call, ok := assign.Rhs[0].(*ast.CallExpr)
	if !ok || typeutil.Callee(p.TypesInfo, call) != types.Universe.Lookup("append") || p.Variable(call.Args[0]) != v {
		return nil
	}
	path := p.Enclosing(assign.Pos())
	if loop := path[slices.Index(path, writes[0])+2]; loop.End() < e.Pos() {
		return bound(p, loop)
	}
	return nil
}

// lengthOf returns the argument of call that sets the size of its result, or nil.
func lengthOf(p *check.Pass, call *ast.CallExpr) ast.Expr {
	if p.TypesInfo.Types[call.Fun].IsType() {
		if from, ok := p.TypesInfo.TypeOf(call.Args[0]).Underlying().(*types.Basic); ok && from.Info()&types.IsInteger != 0 {
			if !isWide(p, p.TypesInfo.TypeOf(call)) {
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

// isWide reports whether t is an integer that counting does not soon wrap round.
func isWide(p *check.Pass, t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsInteger != 0 && p.TypesSizes.Sizeof(basic) >= 4
}

// counters returns the variables that count l's iterations and are never wound back.
func counters(p *check.Pass, l *model.Loop) []*types.Var {
	if !full(p, l) {
		return nil
	}
	var all []*types.Var
	if l.Index != nil && len(p.Writes(l.Body, l.Index)) == 0 {
		all = append(all, l.Index)
	}
	for _, stmt := range l.Body.List {
		if step, ok := stmt.(*ast.IncDecStmt); ok && step.Tok == token.INC {
			if v := p.Variable(step.X); v != nil && !check.Fresh(l, v) && len(p.Writes(l.Frame.Body, v)) == 1 && isWide(p, v.Type()) {
				all = append(all, v)
			}
		}
	}
	return all
}

// sizedWork matches an inner loop or an allocation that the counter sizes.
func sizedWork(p *check.Pass, l *model.Loop) *check.Fault {
	i := counters(p, l)
	for _, stmt := range l.Body.List {
		size := bound(p, stmt)
		if assign, ok := stmt.(*ast.AssignStmt); ok {
			if call, ok := assign.Rhs[0].(*ast.CallExpr); ok && typeutil.Callee(p.TypesInfo, call) == types.Universe.Lookup("make") {
				size = call
			}
		}
		isTimed := slices.ContainsFunc(l.Benchmark.Loops, func(inner *model.Loop) bool { return inner.Stmt == stmt })
		if !isTimed && full(p, l) && scales(p, size, l.Frame, i) {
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
	i := counters(p, l)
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
	// A helper's loop that only makes the input is not the benchmark's loop.
	measures := func(l *model.Loop) bool {
		return l.Timed && (l.Frame.Call == nil || l.Frame == b.Frame || !scales(p, l.Frame.Call, l.Frame.Caller, nil))
	}
	if slices.ContainsFunc(b.Loops, measures) || check.Calls(b, "ReportMetric") {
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

func sizedBy(p *check.Pass, c *model.Call, counters []*types.Var, least effect.Degree) *check.Fault {
	for i, operand := range p.Operands(c) {
		if !scales(p, operand, c.Frame, counters) {
			continue
		}
		if degree, pos := effect.Size(p.Source, c.Callee, i); degree >= least {
			return check.Faultf(c.Expr, "%s is the size of %s's problem, so the cost of an operation grows with b.N; %s", types.ExprString(operand), p.Callee(c), fixTheSize).
				Because(pos, "this work grows with it")
		}
	}
	return nil
}

// filled returns the object to which c gives b.N entries: c adds one in a loop
// of its own, or is a constructor that is given the number.
func filled(p *check.Pass, c *model.Call) (*types.Var, effect.Growth) {
	operands := p.Operands(c)
	if c.Loop != nil {
		if growth, ok := effect.Grows(p.Source, c.Callee, 0); ok && full(p, c.Loop) && len(operands) > 0 {
			return p.Object(operands[0], c.Frame), growth
		}
		return nil, effect.Growth{}
	}
	for i, operand := range operands {
		if !scales(p, operand, c.Frame, nil) {
			continue
		}
		if growth, ok := effect.Fills(p.Source, c.Callee, i); ok && len(p.Results(c)) > 0 {
			return p.Results(c)[0], growth
		}
	}
	return nil, effect.Growth{}
}

// sizedFixture matches a search through a list that the setup filled with b.N entries.
func sizedFixture(p *check.Pass, l *model.Loop) *check.Fault {
	for _, fill := range l.Benchmark.Calls {
		if fill.Loop == l || fill.Conditional || fill.Expr.Pos() > l.Stmt.Pos() {
			continue
		}
		object, growth := filled(p, fill)
		if object == nil || growth.Guarded {
			continue
		}
		for _, c := range l.Calls {
			if !c.Timed || c.Conditional || len(p.Operands(c)) == 0 || p.Object(p.Operands(c)[0], c.Frame) != object {
				continue
			}
			if scan, ok := effect.Scans(p.Source, c.Callee, growth.List); ok && !effect.Shortens(p.Source, c.Callee, growth.List) {
				return check.Faultf(c.Expr, "%s goes through the b.N entries of %s, so the cost of an operation grows with b.N; %s", p.Callee(c), object.Name(), fixTheSize).
					Because(fill.Expr.Pos(), "they are added here").
					Because(scan, "all of %s is read here", growth.List.Name())
			}
		}
	}
	return nil
}
