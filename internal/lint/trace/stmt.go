package trace

import (
	"cmp"
	"go/token"
	"slices"

	"github.com/perfvet/perfvet/internal/lint/summary"
)

// A flow says how control may leave a statement.
type flow struct {
	falls  bool
	breaks bool
	exits  *Value // the condition under which it leaves for good, if it also falls
}

var onward = flow{falls: true}

func (t *tracer) stmt(n *summary.Node) flow {
	switch n.Op {
	case summary.Block:
		return t.block(n)
	case summary.Assign:
		t.assign(n)
	case summary.If:
		return t.branch(n)
	case summary.For:
		t.loop(n)
	case summary.Range:
		t.iterate(n)
	case summary.Breakable:
		out := t.stmt(n.Kids[0])
		return flow{falls: out.falls || out.breaks, exits: out.exits}
	case summary.Return:
		t.frame.returns = append(t.frame.returns, t.values(n.Kids))
		return flow{}
	case summary.Jump:
		return flow{breaks: n.Token() != token.CONTINUE}
	case summary.Defer:
		t.frame.defers = append(t.frame.defers, n.Kids[0])
	case summary.Go:
		t.expr(n.Kids[0])
	case summary.None, summary.Label:
	default:
		t.expr(n)
	}
	return onward
}

func (t *tracer) block(n *summary.Node) flow {
	out := onward
	for _, kid := range n.Kids {
		if !out.falls && kid.Op != summary.Label {
			continue
		}
		next := t.stmt(kid)
		out = flow{next.falls, out.breaks || next.breaks, cmp.Or(next.exits, out.exits)}
	}
	return out
}

func (t *tracer) branch(n *summary.Node) flow {
	cond, outer := t.expr(n.Kids[0]), t.scope
	outcome := cond.num != 0
	if cond.known && !t.frame.fn.Test {
		t.Branches = append(t.Branches, &Branch{Site{t.frame.fn, n}, outcome, cond, t.scope})
	}
	if cond.known && !cond.soft {
		return t.decided(n, cond, outcome)
	}
	// The run follows success, since a benchmark is meant to.
	for _, arm := range []bool{true, false} {
		if n.ArmFails(arm) && !n.ArmFails(!arm) {
			return t.stmt(n.Arm(!arm))
		}
	}

	// An arm that leaves goes first, since what follows the If belongs to the other.
	first := !n.Arm(false).Leaves() || n.Arm(true).Leaves()
	var out flow
	var left bool
	for _, arm := range []bool{first, !first} {
		s := t.pushArm(n, cond)
		s.Unlikely = s.Unlikely || cond.known && arm != outcome
		if left {
			s = t.frame.exit(n.Arm(first))
		}
		t.openTests(n, cond, arm, s)
		next := t.stmt(n.Arm(arm))
		t.popTo(outer)
		left = !next.falls && !next.breaks
		if left || next.exits != nil {
			out.exits = cond
		}
		out.falls, out.breaks = out.falls || next.falls, out.breaks || next.breaks
	}
	if out.exits != nil {
		t.frame.control = append(t.frame.control, cond)
		t.pushArm(n, cond) // until the enclosing scope ends
	}
	return out
}

// decided runs the one arm that the If n can take. That may still be a miss,
// on an object that is new.
func (t *tracer) decided(n *summary.Node, cond *Value, outcome bool) flow {
	skipped := n.Arm(!outcome)
	t.noteStub(cond, skipped)
	outer, until := t.scope, t.push(n)
	if skipped.Leaves() {
		until = t.frame.exit(skipped)
	}
	t.openTests(n, cond, outcome, until)
	out := t.stmt(n.Arm(outcome))
	if t.popTo(outer); out.exits != nil {
		t.pushArm(n, out.exits)
	}
	return out
}

// exit returns the scope that the statement leaves.
func (f *frame) exit(stmt *summary.Node) *Scope {
	for stmt.Op == summary.Block && len(stmt.Kids) > 0 {
		stmt = stmt.Kids[len(stmt.Kids)-1]
	}
	if stmt.Op == summary.Jump && len(f.exits) > 0 {
		return f.exits[len(f.exits)-1]
	}
	return f.scope
}

// body runs the body of a loop.
func (t *tracer) body(n *summary.Node) {
	outer, f := t.scope, t.frame
	f.exits = append(f.exits, t.push(n))
	t.stmt(n)
	f.exits = f.exits[:len(f.exits)-1]
	t.popTo(outer)
}

func (t *tracer) enterLoop(n *summary.Node, cond *Value) *Scope {
	s := t.pushLoop(n, cond)
	if n.Int != 0 || n.Op == summary.Range && n.Kids[0].ID == stepsID {
		t.region("")
	}
	return s
}

func (t *tracer) loop(n *summary.Node) {
	outer := t.scope
	s := t.enterLoop(n, nil)
	s.cond = t.expr(n.Kids[0])
	t.openTests(n, s.cond, true, s)
	t.cost += summary.CostLoop
	t.body(n.Kids[1])
	t.stmt(n.Kids[2])
	t.popTo(outer)
}

func (t *tracer) iterate(n *summary.Node) {
	outer, x := t.scope, t.expr(n.Kids[0])
	x.narrow(n.Kids[0].Kind)
	if x.isZero() && !x.soft || t.unroll(n, x) {
		return
	}
	count := x
	if !x.kind.Scalar() {
		count = t.lengthOf(x)
	}
	s := t.enterLoop(n, count)
	t.cost += summary.CostLoop
	key := t.unknown(n.Kids[2].Kind, count)
	key.step = s
	if indexed := []summary.Kind{summary.KindInt, summary.KindSlice, summary.KindArray}; !slices.Contains(indexed, x.kind) && n.Kids[0].ID != stepsID {
		key.deps, key.origin = []*Value{x, key.deps[0]}, picked
	}
	t.put(n.Kids[2], key, n)
	if n.Kids[3].Op != summary.None {
		elem := t.element(n.Kids[3].Kind, x, key)
		elem.probe = nil
		t.putElement(n, elem)
	}
	t.body(n.Kids[1])
	t.popTo(outer)
}

// putElement gives the value variable of the range loop n its copy of v.
func (t *tracer) putElement(n *summary.Node, v *Value) {
	if n.Kids[3].Kind == summary.KindStruct {
		v = t.clone(v)
	}
	t.put(n.Kids[3], v, n)
}

// unroll runs a range over a short literal element by element, if it is a
// table in test code or a list of options.
func (t *tracer) unroll(n *summary.Node, x *Value) bool {
	if x.obj == nil || n.Int != 0 || t.spent > t.limit/2 {
		return false
	}
	items, stride := x.obj.items, 1
	if x.kind == summary.KindMap {
		stride = 2
	} else if x.length == nil || !x.length.known || x.length.num != int64(len(items)) {
		return false
	}
	if len(items) == 0 || len(items) > maxUnroll*stride || !t.frame.fn.Test && items[0].fn == nil {
		return false
	}
	for i := 0; i < len(items); i += stride {
		key := items[i]
		if stride == 1 {
			key = t.literal(summary.KindInt, int64(i), "", &Site{t.frame.fn, n})
		}
		t.put(n.Kids[2], key, n)
		t.putElement(n, items[i+stride-1])
		t.body(n.Kids[1])
	}
	return true
}

// values evaluates a list of expressions, or a lone one that has several results.
func (t *tracer) values(list []*summary.Node) []*Value {
	if len(list) == 1 && list[0].IsCall() {
		return t.call(list[0])
	}
	values := make([]*Value, len(list))
	for i, n := range list {
		values[i] = t.expr(n)
	}
	return values
}

func (t *tracer) assign(n *summary.Node) {
	places, op := n.Kids[:n.Int], n.Token()
	values := t.values(n.Kids[n.Int:])
	for i, place := range places {
		var v *Value
		if i < len(values) {
			v = values[i]
		} else if v = t.unknown(place.Kind, values...); len(values) == 1 {
			v.probe = values[0].probe // the ok of a lookup
		}
		switch {
		case op == token.DEFINE && place.Op == summary.Local:
			t.define(t.frame.environment, place.Int, v)
			continue
		case op != token.DEFINE && op != token.ASSIGN:
			if v = t.operate(op, place.Kind, t.expr(place), v); op == token.MUL && place.Kind == summary.KindInt {
				v.origin = coarse // a size that doubles
			}
		}
		t.put(place, v, n)
	}
}

// put stores v in a place, for the statement at.
func (t *tracer) put(place *summary.Node, v *Value, at *summary.Node) {
	switch place.Op {
	case summary.None:
	case summary.Elem:
		collection := t.expr(place.Kids[0])
		t.expr(place.Kids[1])
		t.change(collection, v, at)
	case summary.Deref:
		if ptr := t.expr(place.Kids[0]); ptr.ref != nil {
			t.store(ptr.ref, v, at)
		} else if place.Kind == summary.KindStruct {
			t.overwrite(t.objectOf(ptr), v, at)
		} else {
			t.store(t.elements(t.objectOf(ptr)), v, at)
		}
	default:
		if place.Op == summary.Local && place.Token() == token.DEFINE {
			t.define(t.frame.environment, place.Int, v)
		} else if c, _ := t.cellOf(place); c != nil {
			t.store(c, v, at)
		}
	}
}
