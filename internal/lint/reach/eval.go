package reach

import (
	"go/token"
	"slices"

	"github.com/perfvet/perfvet/internal/lint/summary"
)

// An evaluator runs once over the reachable part of a function.
type evaluator struct {
	*solver
	f       *function
	closure bool // results belong to a function literal
}

// A flow says how control may leave a statement, other than by returning.
type flow struct{ falls, breaks bool }

func (e evaluator) stmt(n *summary.Node) flow {
	switch n.Op {
	case summary.Block:
		out := flow{falls: true}
		for _, kid := range n.Kids {
			if out.falls || kid.Op == summary.Label {
				next := e.stmt(kid)
				out = flow{next.falls, out.breaks || next.breaks}
			}
		}
		return out
	case summary.If:
		o, out := e.expr(n.Kids[0]).outcomes(), flow{}
		e.arms[n] = o
		for _, arm := range []bool{true, false} {
			if arm && o.yes || !arm && o.no {
				next := e.stmt(n.Arm(arm))
				out = flow{out.falls || next.falls, out.breaks || next.breaks}
			}
		}
		return out
	case summary.Breakable:
		out := e.stmt(n.Kids[0])
		return flow{falls: out.falls || out.breaks}
	case summary.For:
		e.expr(n.Kids[0])
		e.stmt(n.Kids[1])
		e.stmt(n.Kids[2])
	case summary.Range:
		e.iterate(n)
	case summary.Return:
		e.ret(n)
		return flow{}
	case summary.Jump:
		return flow{breaks: n.Token() != token.CONTINUE}
	case summary.Assign:
		e.assign(n)
	default:
		e.expr(n)
	}
	return flow{falls: true}
}

func (e evaluator) iterate(n *summary.Node) {
	operand, key := n.Kids[0], top
	if !slices.ContainsFunc(e.expr(operand), func(a atom) bool { return a.class != null }) && operand.Kind == summary.KindSlice {
		return // nothing to iterate over, so far
	}
	if operand.Op == summary.Call && operand.ID == "slices.Chunk" {
		key = e.expr(operand.Kids[1]).each(func(a atom) set { return between(1, a.bounds().hi) }).withLength()
	}
	e.store(e.place(n.Kids[2]), key)
	e.store(e.place(n.Kids[3]), top)
	e.stmt(n.Kids[1])
}

func (e evaluator) ret(n *summary.Node) {
	for i, values := range e.exprs(n.Kids, maxResults) {
		if !e.closure && i < maxResults {
			e.store(&e.f.results[i], values)
		}
	}
}

func (e evaluator) assign(n *summary.Node) {
	places := n.Kids[:n.Int]
	for i, values := range e.exprs(n.Kids[n.Int:], len(places))[:len(places)] {
		// The linker can set a string variable.
		linkable := n.Token() == token.DEFINE && places[i].Op == summary.Global && places[i].Kind == summary.KindString
		if linkable || n.Token() != token.DEFINE && n.Token() != token.ASSIGN {
			values = top
		}
		e.store(e.place(places[i]), values)
	}
}

// exprs returns at least want sets for a list of expressions, or for the
// results of a lone call.
func (e evaluator) exprs(list []*summary.Node, want int) []set {
	var values []set
	for _, n := range list {
		values = append(values, e.expr(n))
	}
	if len(list) == 1 && want > 1 {
		if callee := e.callee(list[0]); callee != nil && list[0].Kind == summary.KindOther {
			values = append(values, e.load(&callee.results[1], e.f))
		}
	}
	for len(values) < want {
		values = append(values, top)
	}
	return values
}

// place returns the cell that n denotes, or nil if it is not followed.
func (e evaluator) place(n *summary.Node) *cell {
	switch n.Op {
	case summary.Local:
		return &e.f.locals[n.Int]
	case summary.Global:
		return e.cells[n.ID]
	case summary.Select:
		e.expr(n.Kids[0])
		return e.cells[n.ID]
	}
	e.expr(n)
	return nil
}

func (e evaluator) expr(n *summary.Node) set {
	switch n.Op {
	case summary.Const:
		return constant(n)
	case summary.Zero:
		e.use(n.ID, zeroed)
		return constant(n)
	case summary.Local, summary.Global, summary.Select:
		return e.load(e.place(n), e.f)
	case summary.Addr:
		e.store(e.place(n.Kids[0]), top)
		return something
	case summary.Closure:
		for _, param := range n.Kids[0].Kids {
			e.store(e.place(param), top)
		}
		e.closure = true
		e.stmt(n.Kids[1])
		return something
	case summary.Binary:
		return e.binary(n)
	case summary.Call:
		return e.call(n)
	}
	kids := make([]set, 0, 4)
	for _, kid := range n.Kids {
		kids = append(kids, e.expr(kid))
	}
	return e.operation(n, kids)
}

// operation applies n to the values of its kids.
func (e evaluator) operation(n *summary.Node, kids []set) set {
	switch n.Op {
	case summary.Unary:
		if n.Token() == token.NOT {
			return binary(token.EQL, kids[0], between(0, 0))
		}
	case summary.Convert:
		if len(n.Kids) > 1 {
			e.scramble(n.ID)
			e.scramble(n.Kids[1].ID)
		} else if n.Kind == n.Kids[0].Kind {
			return kids[0]
		}
	case summary.Box:
		if e.use(n.ID, boxed); n.Int == 0 {
			e.reflect(n)
		}
		return something
	case summary.Struct:
		e.literal(n)
	case summary.Pair:
		e.store(e.cells[n.ID], kids[0])
	case summary.List:
		return between(n.Int, n.Int).withLength()
	case summary.MapLit:
		return something
	case summary.Elem:
		if n.IsDispatch() {
			e.keys[n] = kids[1]
		}
	case summary.Slice:
		return sliced(n, kids)
	case summary.FuncRef:
		e.enter(n.ID)
		e.invoked(n.ID.Name())
		return something
	case summary.Invoke:
		if !e.seen[n] {
			e.seen[n], e.invokers[n.ID.Name()] = true, append(e.invokers[n.ID.Name()], Site{e.f.Func, n})
			e.invoked(n.ID.Name())
		}
	case summary.Builtin:
		return builtin(n, kids)
	}
	return top
}

// reflect records that the operand of the Box n may reach reflection, which
// cannot change a struct that it is given by value.
func (e evaluator) reflect(n *summary.Node) {
	if t := e.index.Type(n.ID); t != nil && n.Kids[0].Kind == summary.KindStruct {
		for _, part := range t.Parts {
			e.use(part, opened)
		}
		return
	}
	e.use(n.ID, opened)
}

// scramble gives up on the fields of a struct type that is converted to or from another.
func (e evaluator) scramble(id summary.ID) {
	if t := e.index.Type(id); t != nil {
		for _, f := range t.Fields {
			e.store(e.cells[f.ID], top)
		}
	}
}

func (e evaluator) literal(n *summary.Node) {
	e.use(n.ID, used)
	if t := e.index.Type(n.ID); t != nil {
		for _, f := range t.Fields {
			if !slices.ContainsFunc(n.Kids, func(pair *summary.Node) bool { return pair.ID == f.ID }) {
				e.zeroField(f)
			}
		}
	}
}

func sliced(n *summary.Node, kids []set) set {
	switch {
	case n.Kind != summary.KindSlice || n.Kids[2].Op == summary.None:
		return top
	case n.Kids[1].Op != summary.None:
		kids[2] = binary(token.SUB, kids[2], kids[1])
	}
	if slices.ContainsFunc(kids[2], func(a atom) bool { return a.bounds().lo <= 0 }) {
		return kids[2].withLength().union(set{{class: null}})
	}
	return kids[2].withLength()
}

func builtin(n *summary.Node, kids []set) set {
	switch {
	case n.ID == "len" && (n.Kids[0].Kind == summary.KindSlice || n.Kids[0].Kind == summary.KindString):
		return kids[0].lengths()
	case n.ID == "make" && n.Kind == summary.KindSlice:
		return kids[1].withLength()
	case n.ID == "make", n.ID == "new":
		return something
	case (n.ID == "min" || n.ID == "max") && n.Kind == summary.KindInt && len(kids) == 2:
		return extreme(n.ID, kids[0], kids[1])
	}
	return top
}

func (e evaluator) binary(n *summary.Node) set {
	x := e.expr(n.Kids[0])
	if op := n.Token(); op != token.LAND && op != token.LOR {
		return binary(op, x, e.expr(n.Kids[1]))
	}
	o, out := x.outcomes(), outcomes{}
	goesOn := o.yes
	if out.no = o.no; n.Token() == token.LOR {
		goesOn, out = o.no, outcomes{yes: o.yes}
	}
	if goesOn {
		return out.set().union(e.expr(n.Kids[1]))
	}
	return out.set()
}

// callee returns the state of the function that n calls, if its body is at hand.
func (e evaluator) callee(n *summary.Node) *function {
	if n.Op != summary.Call {
		return nil
	}
	f := e.index.Func(n.ID)
	if f == nil {
		return nil
	}
	if state := e.activate(f); f.Body != nil {
		return state
	}
	return nil
}

func (e evaluator) call(n *summary.Node) set {
	callee := e.callee(n)
	for i, arg := range n.Kids {
		if values := e.expr(arg); callee != nil && i < callee.Params {
			e.store(&callee.locals[i], values)
		}
	}
	if callee == nil {
		return top
	}
	if !e.seen[n] {
		e.seen[n], e.callers[n.ID] = true, append(e.callers[n.ID], Site{e.f.Func, n})
	}
	return e.load(&callee.results[0], e.f)
}
