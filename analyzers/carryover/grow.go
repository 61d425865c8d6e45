package carryover

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/rehearse"
	"github.com/perfvet/perfvet/internal/lint/source"
)

// growing holds the words by which a name says that growth is the subject.
var growing = []string{"grow", "growth", "growing", "no reset", "amortized", "amortised"}

// unreset matches output to a buffer that the loop never empties, directly or
// through an encoder.
func unreset(p *check.Pass, u use) *check.Fault {
	buffer := u.object
	grows := func(s *rehearse.Series) bool { return s.Keeps(u.index, 1) && s.First[1].Buffers(u.index) }
	if u.isReceiver(p) {
		def, f := p.Resolve(u.operand, u.Frame)
		call, ok := def.(*ast.CallExpr)
		if !ok {
			return nil
		}
		i := slices.IndexFunc(call.Args, func(arg ast.Expr) bool { return isBuffer(p.TypesInfo.TypeOf(arg)) })
		if i < 0 {
			return nil
		}
		if name := u.Callee.Name(); !strings.HasPrefix(name, "Encode") && !strings.HasPrefix(name, "Write") && !slices.ContainsFunc(u.series(), grows) {
			return nil
		}
		buffer = p.Object(call.Args[i], f)
	} else {
		takesWriter := isWriter(p.InputType(u.Call, u.index)) && !fault.Says(u.Callee.Name(), "new", "reset", "set", "init")
		if !isBuffer(p.TypesInfo.TypeOf(u.operand)) || !takesWriter && !slices.ContainsFunc(u.series(), grows) {
			return nil
		}
	}
	writes := func(c *model.Call, i int) bool {
		return c == u.Call || isWriter(p.InputType(c, i)) && p.Object(p.Operands(c)[i], c.Frame) == buffer
	}
	if buffer == nil || fault.Says(u.loop.Benchmark.Name, growing...) || restored(p, u.loop, holders(p, u.loop, buffer, u.object), writes) || fedElsewhere(p, u.loop) {
		return nil
	}
	return check.Faultf(u.Expr, "%s adds to %s, which is never reset, so it grows with b.N and the time includes copying it; reset it in each iteration, or write to io.Discard", p.Callee(u.Call), buffer.Name()).
		Because(buffer.Pos(), "%s is made once, outside the loop", buffer.Name())
}

func isBuffer(t types.Type) bool {
	name := source.TypeName(t)
	return name == "bytes.Buffer" || name == "strings.Builder"
}

func isWriter(t types.Type) bool {
	return t != nil && types.IsInterface(t) && check.HasMethod(t, "Write") && !check.HasMethod(t, "Read", "Reset")
}

// extended matches a list that the loop's own code lengthens: buf = f(buf, x)
// where f appends, and list = append(list, x) where f goes through list.
func extended(p *check.Pass, u use) *check.Fault {
	id, ok := ast.Unparen(u.operand).(*ast.Ident)
	if !ok || p.Root(id) != u.object || fault.Says(u.loop.Benchmark.Name, growing...) {
		return nil
	}
	var writes []*ast.AssignStmt
	for n := range check.Iteration(u.loop) {
		if assign, ok := n.(*ast.AssignStmt); ok && slices.ContainsFunc(assign.Lhs, func(e ast.Expr) bool { return p.Root(e) == u.object }) {
			writes = append(writes, assign)
		}
	}
	if len(writes) != 1 || !slices.Contains(u.loop.Body.List, ast.Stmt(writes[0])) {
		return nil
	}
	write := writes[0]
	if write.Rhs[0] == u.Expr && types.Identical(p.TypesInfo.TypeOf(write.Lhs[0]), u.object.Type()) && effect.Extends(p.Source, u.Callee, u.index) {
		return check.Faultf(u.Expr, "%s appends to %s, which is never cut back, so it grows with b.N and the time includes copying it; pass %[2]s[:0]", p.Callee(u.Call), id.Name)
	}
	call, _ := write.Rhs[0].(*ast.CallExpr)
	appends := call != nil && typeutil.Callee(p.TypesInfo, call) == types.Universe.Lookup("append") && types.ExprString(call.Args[0]) == id.Name
	if degree, pos := effect.Size(p.Source, u.Callee, u.index); degree > effect.Constant && (appends || write.Tok == token.ADD_ASSIGN) {
		return check.Faultf(u.Expr, "%s is longer on each iteration, so %s has more to do each time; start each iteration from the same input", id.Name, p.Callee(u.Call)).
			Because(write.Pos(), "it grows here").
			Because(pos, "this work grows with it")
	}
	return nil
}

// lengthened matches an object with a list that each iteration adds to, and goes through.
func lengthened(p *check.Pass, u use) *check.Fault {
	growth, ok := effect.Grows(p.Source, u.Callee, u.index)
	if !ok || fault.Says(u.loop.Benchmark.Name, growing...) || assigned(p, u.loop, u.object) {
		return nil
	}
	// A guard may turn duplicates away, so the entries must be new.
	isCounter := func(e ast.Expr) bool { return u.loop.Index != nil && types.ExprString(e) == u.loop.Index.Name() }
	if growth.Guarded && !slices.ContainsFunc(u.Expr.Args, isCounter) {
		return nil
	}
	shortens := func(c *model.Call) bool {
		return c.Into == nil && c.Callee == nil || effect.Shortens(p.Source, c.Callee, growth.List)
	}
	if slices.ContainsFunc(u.loop.Calls, shortens) {
		return nil
	}
	for _, c := range u.loop.Calls {
		if scan, ok := effect.Scans(p.Source, c.Callee, growth.List); ok && c.Timed && !c.Conditional {
			return check.Faultf(u.Expr, "%s lengthens %s on each iteration, and %s goes through all of it, so each iteration costs more than the last; start each from the same state",
				p.Callee(u.Call), u.name(), p.Callee(c)).
				Because(growth.Pos, "%s grows here", growth.List.Name()).
				Because(scan, "and is read here")
		}
	}
	return nil
}

// multiplied matches x.Mul(x, y) and x.Lsh(x, n) on a big number that nothing cuts back.
func multiplied(p *check.Pass, u use) *check.Fault {
	if !u.isReceiver(p) || !slices.Contains([]string{"(*math/big.Int).Mul", "(*math/big.Int).Lsh"}, u.Callee.FullName()) {
		return nil
	}
	if !slices.ContainsFunc(u.Expr.Args, func(arg ast.Expr) bool { return types.ExprString(arg) == types.ExprString(u.operand) }) || !u.alone(p) {
		return nil
	}
	return check.Faultf(u.Expr, "%s is longer on each iteration, so %s has more to do each time; put the result in another variable", u.name(), p.Callee(u.Call))
}

// swelling matches a call whose work, in rehearsal, rises in step with the
// iterations, because each leaves the object larger.
func swelling(p *check.Pass, u use) *check.Fault {
	const leastCalls, leastRatio = 64, 1.7
	for _, s := range u.series() {
		if len(s.Last) < leastCalls || !s.Keeps(u.index, 1) || fault.Says(s.Benchmark, growing...) {
			continue
		}
		// The median of each quarter leaves out work that is amortised.
		var cost []float64
		for quarter := range slices.Chunk(s.Last, len(s.Last)/4) {
			byCost := slices.SortedFunc(slices.Values(quarter), func(a, b *rehearse.Call) int { return a.Steps - b.Steps })
			cost = append(cost, float64(byCost[len(byCost)/2].Steps))
		}
		if cost[0] < cost[1] && cost[1] < cost[2] && cost[2] < cost[3] && cost[3] >= leastRatio*cost[1] && u.alone(p) {
			return check.Faultf(u.Expr, "%s leaves %s larger on each iteration, and has more to do each time, so its cost grows with b.N; start each iteration from the same state", p.Callee(u.Call), u.name()).
				Because(u.object.Pos(), "%s is made once, outside the loop", u.object.Name())
		}
	}
	return nil
}
