package carryover

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/model"
)

// unreset matches output to a buffer that the loop never empties, directly or
// through an encoder:
//
//	var out bytes.Buffer
//	for b.Loop() { Print(&out, x) }
func unreset(p *check.Pass, u use) *check.Fault {
	isBuffer := func(e ast.Expr, f *model.Frame) bool {
		return slices.Contains([]string{"bytes.Buffer", "strings.Builder"}, effect.TypeName(p.TypeOf(e, f)))
	}
	var buffer *types.Var
	if !u.isReceiver() && isBuffer(u.operand(), u.Frame) {
		buffer = u.object
	}
	made, f := p.Value(u.operand(), u.Frame)
	if call, ok := made.(*ast.CallExpr); ok && u.isReceiver() {
		if i := slices.IndexFunc(call.Args, func(e ast.Expr) bool { return isBuffer(e, f) }); i >= 0 {
			buffer = p.Object(call.Args[i], f)
		}
	}
	harmless := func(c *model.Call, i int) bool { return writes(p, c, i) }
	if buffer == nil || !writes(p, u.Call, u.index) || restored(p, u.Loop, harmless, buffer, u.object) || fedElsewhere(p, u.Loop) {
		return nil
	}
	return check.Faultf(u.Expr, "%s adds to %s, which is never reset, so it grows with b.N and the time includes copying it; reset it in each iteration, or write to io.Discard", p.Callee(u.Call), buffer.Name()).
		Because(buffer.Pos(), "%s is made once, outside the loop", buffer.Name()).
		Unless(p.Callee(u.Call), fault.Growth)
}

// writes reports whether c adds to its operand i, should that be or hold a buffer.
func writes(p *check.Pass, c *model.Call, i int) bool {
	callee, t := p.Effect(c), p.InputType(c, i)
	if effect.Is[*types.Interface](t) && effect.HasMethod(t, "Write") && !effect.HasMethod(t, "Read", "Reset") {
		return callee.Anywhere(effect.Outputs) != nil // it cannot reset such a writer
	}
	return callee.Always(i, effect.Outputs) != nil && callee.Find(i, effect.Rewinds, effect.Drains) == nil
}

// extended matches a list that the loop's own code lengthens:
//
//	buf = AppendID(buf, id)    or    xs = append(xs, x); Sum(xs)
func extended(p *check.Pass, u use) *check.Fault {
	steps := assignments(p, u.Loop, u.object)
	if p.Variable(u.operand()) != u.object || len(steps) != 1 || steps[0].Conditional {
		return nil
	}
	write, ok := steps[0].Node().(*ast.AssignStmt)
	if !ok || p.Variable(write.Lhs[0]) != u.object {
		return nil
	}
	callee := p.Effect(u.Call)
	value, _ := p.Resolve(write.Rhs[0], steps[0].Frame)
	if value == u.Expr && callee.Always(u.index, effect.Extends) != nil {
		return check.Faultf(u.Expr, "%s appends to %s, which is never cut back, so it grows with b.N and the time includes copying it; pass %[2]s[:0]", p.Callee(u.Call), u.name()).
			Unless(p.Callee(u.Call), fault.Growth)
	}
	appends := p.Builtin(value) == "append" && p.Variable(value.(*ast.CallExpr).Args[0]) == u.object
	degree, at := callee.Growth(effect.Place{Input: u.index})
	if degree == effect.Constant || !appends && write.Tok != token.ADD_ASSIGN {
		return nil
	}
	return check.Faultf(u.Expr, "%s is longer on each iteration, so %s has more to do each time; start each iteration from the same input", u.name(), p.Callee(u.Call)).
		Because(write.Pos(), "it grows here").
		See(at, "this work grows with it").
		Unless(p.Callee(u.Call), fault.Growth)
}

// lengthened matches an object with a list that each iteration adds to, and goes through:
//
//	for b.Loop() { cart.Add(x); cart.Total() }
func lengthened(p *check.Pass, u use) *check.Fault {
	grows := p.Effect(u.Call).Always(u.index, effect.Appends)
	keeps := func(c *model.Call, i int) bool {
		return p.Effect(c).Always(i, effect.Appends) != nil && p.Effect(c).Find(i, effect.Shrinks, effect.Replaces) == nil
	}
	if grows == nil || restored(p, u.Loop, keeps, u.object) {
		return nil
	}
	for _, c := range check.Always(u.Loop) {
		for i, operand := range c.Operands {
			degree, at := p.Effect(c).Growth(effect.Place{Input: i, Field: grows.Field})
			if degree > effect.Constant && p.Object(operand, c.Frame) == u.object {
				return check.Faultf(u.Expr, "%s lengthens %s on each iteration, and %s goes through all of it, so each iteration costs more than the last; start each from the same state", p.Callee(u.Call), u.name(), p.Callee(c)).
					See(grows.At, "it grows here").
					See(at, "and is read here").
					Unless(p.Callee(u.Call), fault.Growth)
			}
		}
	}
	return nil
}

// multiplied matches x.Mul(x, y) and x.Lsh(x, n) on a big number that nothing cuts back.
func multiplied(p *check.Pass, u use) *check.Fault {
	if !u.isReceiver() || !slices.Contains([]string{"(*math/big.Int).Mul", "(*math/big.Int).Lsh"}, u.Callee.FullName()) {
		return nil
	}
	if !slices.ContainsFunc(u.Expr.Args, func(arg ast.Expr) bool { return types.ExprString(arg) == types.ExprString(u.operand()) }) || !u.alone(p) {
		return nil
	}
	return check.Faultf(u.Expr, "%s is longer on each iteration, so %s has more to do each time; put the result in another variable", u.name(), p.Callee(u.Call)).
		Unless(p.Callee(u.Call), fault.Growth)
}
