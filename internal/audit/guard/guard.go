// Package guard explains why later iterations of a benchmark skip a block that
// the first one ran, by reading the test that stands before it.
package guard

import (
	"go/token"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/summary"
)

// A Kind is a reason for skipping work.
type Kind int

// The kinds, each taking precedence over those before it.
const (
	// Input is a test of data that the first iteration used up or changed.
	Input Kind = iota
	// Once is work that any program does once: a global table, a cache of types,
	// an empty pool, a buffer that is too small. So is whatever cannot be read.
	Once
	// Lazy is a field that is computed on first use.
	Lazy
	// Keyed is a cache that is looked up by an argument.
	Keyed
)

// A Guard is the test at which the first and later iterations part.
type Guard struct {
	Kind Kind
	Func *summary.Func
	Pos  summary.Pos   // of the test, in Func
	Test *summary.Node // what is tested; nil if it was not found

	state *summary.Node // Lazy and Keyed: the field or variable that remembers
	key   *summary.Node // Keyed
	stamp *summary.Node // Lazy: the field whose change makes state out of date, if any
}

// Text returns the test as it was written, or "".
func (g Guard) Text() string {
	if g.Test == nil {
		return ""
	}
	return g.Func.Format(g.Test)
}

// Fixed reports whether the guard keeps a result in the only operand of its
// function, so that no later call on that object has anything new to compute.
func (g Guard) Fixed() bool {
	b := body{g.Func}
	return g.Kind == Lazy && g.Func.Params == 1 && b.isParam(b.root(g.state))
}

// A Skip is a block of a function that later iterations do not enter.
type Skip struct {
	Guard, Line int  // lines of the deciding statement, and of the block
	After       bool // the block follows that statement, rather than lying in it
}

// A Lookup returns the summary of a function, or nil.
type Lookup func(summary.ID) *summary.Func

// Of returns the guard of a skipped block of fn.
func Of(fn *summary.Func, skip Skip, lookup Lookup) Guard {
	best := Guard{Kind: Once, Func: fn}
	for n := range fn.Body.All() {
		outcome, ok := decides(fn, n, skip)
		if !ok {
			continue
		}
		r := reader{body{fn}, lookup, n.Op != summary.If}
		g := r.classify(n.Kids[0], outcome, maxDepth)
		if skip.After && n.Op == summary.If {
			g = stronger(g, r.search(n))
		}
		if best.Test == nil || g.Kind > best.Kind {
			best = g
			best.Func, best.Pos = fn, n.Pos
			if g.Kind != Keyed || g.Test == nil {
				best.Test = n.Kids[0]
			}
		}
	}
	return best
}

// OfOnce returns the guard for a line of fn that calls a sync.Once, or what
// sync.OnceFunc and its like return.
func OfOnce(fn *summary.Func, line int, lookup Lookup) Guard {
	for n := range fn.Body.All() {
		if (n.Op == summary.Dynamic || n.Op == summary.Call && n.ID == "sync.Once.Do") && fn.Position(n.Pos).Line == line {
			once := strip(n.Kids[0])
			g := reader{body{fn}, lookup, false}.field(once, false, maxDepth)
			g.Func, g.Pos, g.Test = fn, n.Pos, once
			return g
		}
	}
	return Guard{Kind: Once, Func: fn}
}

// decides reports whether n is a branch or loop on the way to the skipped
// block, and with which outcome it leads there.
func decides(fn *summary.Func, n *summary.Node, skip Skip) (outcome, ok bool) {
	if n.Op != summary.If && n.Op != summary.For && n.Op != summary.Range {
		return false, false
	}
	if line := fn.Position(n.Pos).Line; line < skip.Guard || line > skip.Line {
		return false, false
	}
	leads := func(arm *summary.Node) bool {
		return contains(arm, func(k *summary.Node) bool {
			if skip.After {
				return k.Op == summary.Return || k.Op == summary.Jump
			}
			return fn.Position(k.Pos).Line == skip.Line
		})
	}
	switch {
	case n.Op != summary.If:
		return true, !skip.After && fn.Position(n.Pos).Line == skip.Guard
	case skip.After && fn.Position(n.Pos).Line == skip.Line:
		return false, false // it is the block's own first statement
	case leads(n.Kids[1]):
		return !skip.After, true
	}
	return skip.After, leads(n.Kids[2])
}

// maxDepth bounds how far a test is followed through variables and calls.
const maxDepth = 6

// A reader classifies the tests of one function.
type reader struct {
	body
	lookup Lookup
	loop   bool // the test is that of a loop
}

// classify explains a test that leads to the skipped block when it is true,
// not nil or not zero, or when it is the opposite if set is false.
func (r reader) classify(e *summary.Node, set bool, depth int) Guard {
	e = strip(e)
	if depth == 0 {
		return Guard{Kind: Input}
	}
	switch e.Op {
	case summary.Unary:
		if e.Token() == token.ARROW {
			return Guard{Kind: Input}
		}
		return r.classify(e.Kids[0], set != (e.Token() == token.NOT), depth)
	case summary.Binary:
		return r.binary(e, set, depth)
	case summary.Local:
		g := Guard{Kind: Input}
		for _, value := range r.values(e) {
			g = stronger(g, r.classify(value, set, depth-1))
		}
		return g
	case summary.Assert:
		return r.classify(e.Kids[0], set, depth)
	case summary.Builtin:
		if e.ID == "len" {
			return r.classify(e.Kids[0], set, depth)
		}
	case summary.Elem:
		// An entry that was absent and is now there has been stored by something.
		holder := r.resolve(e.Kids[0])
		state, isMap := isState(holder), holder.Kind == summary.KindMap
		if (state || isMap) && r.stores(holder) || state && isMap && !set {
			return r.keyed(e, holder, e.Kids[1])
		}
	case summary.Select, summary.Global:
		return r.field(e, set, depth)
	case summary.Call, summary.Invoke:
		return r.call(e, set, depth)
	case summary.Unknown:
		if len(e.Kids) == 0 {
			return Guard{Kind: Once} // a select, as on a channel of spare objects
		}
		return r.classify(e.Kids[0], set, depth-1)
	}
	return Guard{Kind: Input}
}

// search explains a test that leaves a loop over a list which the function adds
// to when the loop finds nothing.
func (r reader) search(test *summary.Node) Guard {
	cond := strip(test.Kids[0])
	if loop := r.repeater(test); loop != nil && loop.Op == summary.Range && contains(cond, func(n *summary.Node) bool {
		return n.Op == summary.Binary && n.Token() == token.EQL
	}) {
		if list := r.resolve(loop.Kids[0]); isState(list) && r.assigns(list) {
			return r.keyed(cond, list, cond)
		}
	}
	return Guard{Kind: Input}
}

func stronger(a, b Guard) Guard {
	if b.Kind > a.Kind {
		return b
	}
	return a
}

func (r reader) binary(e *summary.Node, set bool, depth int) Guard {
	x, y, op := strip(e.Kids[0]), strip(e.Kids[1]), e.Token()
	if op == token.LAND || op == token.LOR {
		return stronger(r.classify(x, set, depth), r.classify(y, set, depth))
	}
	if isZero(x) || op == token.GTR && !isZero(y) || op == token.GEQ && !isZero(y) {
		x, y, op = y, x, mirrored[op]
	}
	switch {
	case r.mentions(e, func(n *summary.Node) bool { return n.Op == summary.Builtin && n.ID == "cap" }):
		return Guard{Kind: Once}
	case isZero(y) && x.Kind == summary.KindError && isState(x):
		return Guard{Kind: Input}
	case isZero(y):
		return r.classify(x, set == (op == token.NEQ || op == token.GTR || op == token.GEQ), depth)
	case op == token.EQL || op == token.NEQ:
		return stronger(r.equality(e, x, y, depth), r.equality(e, y, x, depth))
	case op == token.LSS || op == token.LEQ:
		if !set {
			x, y = y, x
		}
		return r.shortfall(e, r.resolve(x), y)
	}
	return r.data(e)
}

// mirrored gives the operator that holds with the operands swapped.
var mirrored = map[token.Token]token.Token{
	token.EQL: token.EQL, token.NEQ: token.NEQ,
	token.LSS: token.GTR, token.GTR: token.LSS, token.LEQ: token.GEQ, token.GEQ: token.LEQ,
}

// equality explains a comparison of x with y, if x is what is remembered.
func (r reader) equality(e, x, y *summary.Node, depth int) Guard {
	if g := r.classify(x, false, depth-1); g.Kind == Keyed {
		return g
	}
	switch x = r.resolve(x); {
	case !isState(x) || x.Kind == summary.KindError:
		return r.data(x)
	case r.assigns(x) && len(r.params(y)) > 0 && !isState(r.resolve(y)):
		return r.keyed(e, x, y) // it remembers the last argument
	case y.Op == summary.Const || r.assigns(x):
		g := r.lazy(x)
		if y = r.resolve(y); isState(y) {
			g.stamp = y
		}
		return g
	}
	return r.data(x)
}

// shortfall explains a block that runs while have is less than want.
func (r reader) shortfall(e, have, want *summary.Node) Guard {
	if have.Op == summary.Global && !r.fn.Test {
		return r.keyed(e, have, want) // how far a table has been extended
	}
	if have.Op != summary.Builtin || have.ID != "len" {
		return r.data(e)
	}
	table := r.resolve(have.Kids[0])
	switch {
	case !isState(table) || !r.assigns(table):
		return r.data(e)
	case r.loop || table.Op == summary.Global:
		return r.keyed(e, table, want) // a table that is extended on demand
	}
	return Guard{Kind: Once} // scratch space
}

// data explains a test of plain data, which is input unless it is global.
func (r reader) data(e *summary.Node) Guard {
	if !r.fn.Test && r.mentions(e, func(n *summary.Node) bool {
		return n.Op == summary.Global && n.Kind != summary.KindError && r.assigns(n)
	}) {
		return Guard{Kind: Once}
	}
	return Guard{Kind: Input}
}

// field explains a test of a field or variable.
func (r reader) field(e *summary.Node, set bool, depth int) Guard {
	if e.Op == summary.Select {
		if g := r.classify(e.Kids[0], set, depth-1); g.Kind == Keyed {
			return g // a field of an entry
		}
	}
	if set && e.Kind != summary.KindBool {
		return Guard{Kind: Input} // there was something to use up
	}
	return r.lazy(e)
}

var (
	lookupWords = []string{"get", "load", "lookup", "find", "fetch", "peek", "cached", "has", "contains", "search", "recall"}
	storeWords  = []string{"store", "set", "put", "add", "save", "insert", "remember", "cache", "memoize", "swap"}
)

// call explains a test of what a call returns.
func (r reader) call(e *summary.Node, set bool, depth int) Guard {
	method := strings.Contains(e.ID.Short(), ".")
	if e.ID.Package() == "sync/atomic" && len(e.Kids) > 0 {
		return r.lazy(r.resolve(e.Kids[0]))
	}
	operands := e.Kids
	if method && len(operands) > 0 {
		operands = operands[1:]
	}
	storing := func(n *summary.Node) bool {
		return (n.Op == summary.Call || n.Op == summary.Invoke) && fault.Says(n.ID.Name(), storeWords...)
	}
	if len(operands) > 0 && fault.Says(e.ID.Name(), lookupWords...) && contains(r.fn.Body, storing) {
		return r.keyed(e, r.resolve(e.Kids[0]), &summary.Node{Op: summary.Unknown, Kids: operands})
	}
	if callee := r.lookup(e.ID); callee != nil && callee.Body != nil && len(operands) == 0 {
		// A predicate stands for the test that it returns.
		if kids := callee.Body.Kids; len(kids) == 1 && kids[0].Op == summary.Return && len(kids[0].Kids) == 1 {
			g := reader{body{callee}, r.lookup, r.loop}.classify(kids[0].Kids[0], set, depth-1)
			if g.Kind != Lazy || !method {
				return Guard{Kind: min(g.Kind, Once)}
			}
			return r.lazy(&summary.Node{Op: summary.Select, ID: g.state.ID, Kids: e.Kids[:1]})
		}
	}
	if !set && len(operands) == 0 && e.Kind != summary.KindError && !r.returnsError(e) {
		return Guard{Kind: Once} // nothing was to hand yet, as in an empty pool
	}
	return Guard{Kind: Input}
}

// returnsError reports whether one of the results of call goes to an error.
func (b body) returnsError(call *summary.Node) bool {
	return contains(b.fn.Body, func(n *summary.Node) bool {
		return n.Op == summary.Assign && slices.Contains(n.Kids[n.Int:], call) && n.Kids[n.Int-1].Kind == summary.KindError
	})
}

// lazy explains a test of whether state has been computed.
func (b body) lazy(state *summary.Node) Guard {
	if state.Op != summary.Select || b.root(state).Op == summary.Global {
		return Guard{Kind: Once}
	}
	return Guard{Kind: Lazy, state: state}
}

// keyed explains the lookup test of key in state.
func (r reader) keyed(test, state, key *summary.Node) Guard {
	if len(r.params(key)) == 0 || r.isType(key) {
		return r.lazy(state)
	}
	return Guard{Kind: Keyed, Test: test, state: state, key: key}
}

// isType reports whether key stands for a Go type, or a schema's. A program has
// only so many of those.
func (r reader) isType(key *summary.Node) bool {
	typeWords := []string{"type", "typ", "rtype", "descriptor"}
	params := r.fn.Signature.Params()
	return r.mentions(key, func(n *summary.Node) bool {
		switch n.Op {
		case summary.Call, summary.Invoke:
			return n.ID.Package() == "reflect" || fault.Says(n.ID.Name(), typeWords...)
		case summary.Local:
			i := int(n.Int) - (r.fn.Params - len(params)) // the signature leaves out the receiver
			if i < 0 {
				return fault.Says(r.fn.Recv.Name(), typeWords...)
			}
			return i < len(params) && !n.Kind.Scalar() && fault.Says(params[i], typeWords...)
		}
		return false
	})
}
