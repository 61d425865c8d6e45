package carryover

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/model"
)

// drained matches a read from a finite reader that the loop never rewinds:
//
//	r := strings.NewReader(text)
//	for b.Loop() { Parse(r) }
func drained(p *check.Pass, u use) *check.Fault {
	if !reads(p, u.Call, u.index) {
		return nil
	}
	chain := sourceOf(p, u)
	harmless := func(c *model.Call, i int) bool { return reads(p, c, i) }
	switch {
	case len(chain) == 0 || restored(p, u.Loop, harmless, chain...):
		return nil
	case fedElsewhere(p, u.Loop):
		return check.Excusef("%s is never rewound, but b.N may size it or a goroutine feed it", u.name())
	case u.isReceiver() && p.Tested(u.Call):
		return check.Excusef("%s is never rewound, but the benchmark would fail if it ran out", u.name())
	}
	last := chain[len(chain)-1]
	return check.Faultf(u.Expr, "%s reads %s, which is never rewound, so once that is drained the iterations time an empty input; reset it or make a new one in the loop", p.Callee(u.Call), u.name()).
		Because(last.Pos(), "%s is made once, outside the loop", last.Name()).
		Unless(p.Callee(u.Call), fault.Settled)
}

// reads reports whether c consumes its operand i, should that be or hold a reader.
func reads(p *check.Pass, c *model.Call, i int) bool {
	callee, t := p.Effect(c), p.InputType(c, i)
	if effect.Is[*types.Interface](t) && effect.IsReader(t) && !effect.HasMethod(t, "Seek", "ReadAt", "Write") {
		// It cannot rewind such a reader, but may only keep it for its result to read.
		return callee.Anywhere(effect.Drains) != nil || resultGoesTo(p, c, effect.Drains)
	}
	return callee.Always(i, effect.Drains) != nil && callee.Anywhere(effect.Rewinds) == nil && callee.Find(i, effect.Outputs) == nil
}

// resultGoesTo reports whether the loop hands c's result to a call that has an effect of the given kind.
func resultGoesTo(p *check.Pass, c *model.Call, kind effect.Kind) bool {
	results := p.Results(c)
	isResult := func(e ast.Expr) bool { return e == c.Expr || slices.Contains(results, p.Root(e)) }
	return slices.ContainsFunc(c.Loop.Calls, func(user *model.Call) bool {
		return slices.ContainsFunc(user.Operands, isResult) && p.Effect(user).Anywhere(kind) != nil
	})
}

// sourceOf follows u's operand through the wrappers that it was made with. It
// returns the variables on the way if they end in a reader that is finite and not empty.
func sourceOf(p *check.Pass, u use) (chain []*types.Var) {
	const maxWrappers = 8
	isFinite := func(e ast.Expr) bool {
		return slices.Contains([]string{"bytes.Buffer", "bytes.Reader", "strings.Reader"}, effect.TypeName(p.TypesInfo.TypeOf(e)))
	}
	e, f := u.operand(), u.Frame
	for range maxWrappers {
		v := p.Object(e, f)
		if v != nil {
			chain = append(chain, v)
		}
		if slices.ContainsFunc(p.Rows(e, f), isFinite) {
			return chain
		}
		e, f = p.Value(e, f)
		call, _ := e.(*ast.CallExpr)
		switch {
		case isFinite(e) && call != nil && p.Builtin(call) == "" && len(call.Args) > 0:
			if c := p.Constant(call.Args[0], f); p.TypesInfo.Types[call.Args[0]].IsNil() || c != nil && c.ExactString() == `""` {
				return nil
			}
			return chain
		case isFinite(e) && givenTo(p, u.Loop, v, func(*model.Call, int) bool { return true }), opensFile(p, call, f):
			return chain
		}
		if e = wrapped(p, u, e); e == nil {
			break
		}
	}
	return nil
}

// wrapped returns the reader that e, a literal or a call, keeps to read later, or nil.
func wrapped(p *check.Pass, u use, e ast.Expr) ast.Expr {
	if own := effect.Method(p.TypesInfo.TypeOf(e), "Read"); own != nil && p.EffectOf(own).Anywhere(effect.Rewinds) != nil {
		return nil // it may go round and round
	}
	drains := p.Effect(u.Call).Always(u.index, effect.Drains)
	for field, value := range p.Fields(e) {
		if drains != nil && field.Name() == drains.Field {
			return value
		}
	}
	call, ok := e.(*ast.CallExpr)
	if !ok {
		return nil
	}
	fn := typeutil.StaticCallee(p.TypesInfo, call)
	i := slices.IndexFunc(call.Args, func(arg ast.Expr) bool { return effect.HasMethod(p.TypesInfo.TypeOf(arg), "Read") })
	if fn == nil || i < 0 || fn.Signature().Recv() != nil || p.EffectOf(fn).Find(i, effect.Drains, effect.Rewinds) != nil {
		return nil
	}
	return call.Args[i]
}

// opensFile reports whether call opens a file that is not a device.
func opensFile(p *check.Pass, call *ast.CallExpr, f *model.Frame) bool {
	if call == nil {
		return false
	}
	if fn := typeutil.StaticCallee(p.TypesInfo, call); fn == nil || fn.FullName() != "os.Open" {
		return false
	}
	name := p.Constant(call.Args[0], f)
	return name == nil || !strings.HasPrefix(constant.StringVal(name), "/dev/")
}

// closed matches a channel that the setup fills and closes.
func closed(p *check.Pass, u use) *check.Fault {
	if !effect.Is[*types.Chan](u.object.Type()) {
		return nil
	}
	filled := false
	for send, s := range model.Find[*ast.SendStmt](setup(u.Loop)) {
		filled = filled || p.Object(send.Chan, s.Frame) == u.object
	}
	for call, s := range model.Find[*ast.CallExpr](setup(u.Loop)) {
		if filled && p.Builtin(call) == "close" && p.Object(call.Args[0], s.Frame) == u.object && !s.Deferred && u.alone(p) && !fedElsewhere(p, u.Loop) {
			return check.Faultf(u.Expr, "%s receives from %s, which is filled once and closed, so once that is drained the iterations time an empty input; make and fill a new one in the loop", p.Callee(u.Call), u.name()).
				Because(call.Pos(), "it is closed here").
				Unless(p.Callee(u.Call), fault.Settled)
		}
	}
	return nil
}

// emptied matches a call that takes from a list or a map that the setup filled, and never adds to it:
//
//	q := filled(1000)
//	for b.Loop() { q.Pop() }
func emptied(p *check.Pass, u use) *check.Fault {
	callee := p.Effect(u.Call)
	takes := callee.Always(u.index, effect.Shrinks, effect.Deletes)
	if takes == nil || callee.Find(u.index, effect.Appends, effect.Replaces) != nil || !u.alone(p) || fedElsewhere(p, u.Loop) {
		return nil
	}
	if takes.Kind == effect.Deletes && callee.Anywhere(effect.Fills) != nil {
		return nil // it may put one entry in for each that it takes out
	}
	if resultGoesTo(p, u.Call, effect.Appends) {
		return nil // it may be put back, as what a pool lends is
	}
	made, _ := p.Resolve(u.operand(), u.Frame)
	constructor, _ := made.(*ast.CallExpr)
	changes := func(c *model.Call, _ int) bool { return !p.Effect(c).ReadOnly() }
	if (constructor == nil || len(constructor.Args) == 0 || p.Builtin(made) != "") && !givenTo(p, u.Loop, u.object, changes) {
		return nil // it is empty from the start, so every iteration is alike
	}
	if p.Tested(u.Call) {
		return check.Excusef("%s is never refilled, but the benchmark would fail if it ran out", u.name())
	}
	return check.Faultf(u.Expr, "%s uses up %s, which does not grow with b.N, so later iterations time a call that has nothing to do; refill it, and check the result", p.Callee(u.Call), u.name()).
		Because(u.object.Pos(), "%s is made once, outside the loop", u.object.Name()).
		See(takes.At, "it gets shorter here").
		Unless(p.Callee(u.Call), fault.Settled)
}

// exhausted matches an inner loop that runs until its input is spent, and that
// the next iteration finds spent:
//
//	for b.Loop() {
//		for len(rest) > 0 { word, rest = NextWord(rest) }    or    for it.Next() { ... }
//	}
func exhausted(p *check.Pass, l *model.Loop) *check.Fault {
	for inner, s := range model.Find[*ast.ForStmt](l.Steps) {
		if inner.Cond == nil || inner.Init != nil || s.Loop != l || !s.Timed || check.Leaves(s.Cursor) || fedElsewhere(p, l) {
			continue
		}
		inside := func(step *model.Step) bool {
			for step != nil && step != s {
				step = step.Repeat
			}
			return step == s
		}
		v := cursor(p, l, inner.Cond, s.Frame)
		if v == nil || l.Declares(v) {
			continue
		}
		outside := *l
		outside.Steps = slices.DeleteFunc(slices.Clone(l.Steps), inside)
		outside.Calls = slices.DeleteFunc(slices.Clone(l.Calls), func(c *model.Call) bool { return inside(c.Step) })
		if restored(p, &outside, func(*model.Call, int) bool { return false }, v) {
			continue
		}
		return check.Faultf(inner, "the first iteration runs this loop until %s is spent, and nothing restores it, so the others skip it; start each iteration from the same input", v.Name()).
			Because(v.Pos(), "%s is made once, outside the loop", v.Name()).
			Unless("", fault.Settled)
	}
	return nil
}

// cursor returns the one variable on which it depends whether cond, once false, stays so. Else it is nil.
func cursor(p *check.Pass, l *model.Loop, cond ast.Expr, f *model.Frame) *types.Var {
	// rest in len(rest) > 0, and pos in pos < len(text)
	if test, ok := cond.(*ast.BinaryExpr); ok && test.Op != token.LAND && test.Op != token.LOR && l.Invariant(test.Y, f) {
		cond = test.X
		if p.Builtin(cond) == "len" {
			cond = cond.(*ast.CallExpr).Args[0]
		}
		if id, ok := cond.(*ast.Ident); ok && l.Changes(p.Variable(id)) && p.InTest(p.Variable(id).Pos()) {
			return p.Variable(id)
		}
	}
	// it in it.Next(), which is how an iterator advances
	for _, c := range l.Calls {
		if c.Expr == cond && len(c.Operands) == 1 && c.HasReceiver() && c.IsWork() && slices.Contains([]string{"Next", "Scan"}, c.Callee.Name()) && p.Effect(c).Anywhere(effect.Rewinds) == nil {
			return lasting(p, l, c.Operands[0], f)
		}
	}
	return nil
}
