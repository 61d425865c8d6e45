package trace

import (
	"go/token"
	"slices"

	"github.com/perfvet/perfvet/internal/lint/facts"
)

// tests returns the caches that would be empty if cond came out as outcome. It
// looks through negations, variables and the functions that wrap a lookup.
func tests(cond *Value, outcome bool, depth int) (found []*Cache) {
	switch in := cond.instr; {
	case depth <= 0:
	case in.Op == facts.Unary && in.Token() == token.NOT:
		return tests(cond.args[0], !outcome, depth)
	case in.Op == facts.Has && cond.args[0].instr.Op == facts.Load:
		if !outcome {
			return empty(cond.args[0], depth)
		}
	case in.Op == facts.Load && cond.asOf == nil:
		if c := stateAt(cond); c.Kind == Lazy {
			c.flag = &outcome
			found = append(found, c)
		} else if !outcome {
			found = append(found, c)
		}
		return append(found, tests(cond.args[1], outcome, depth-1)...)
	case in.Op == facts.Binary && in.Token().Precedence() == token.EQL.Precedence():
		op := in.Token()
		if !outcome {
			op = negated[op]
		}
		return append(compared(op, cond.args[0], cond.args[1], cond.literal[1], depth), compared(mirrored[op], cond.args[1], cond.args[0], cond.literal[0], depth)...)
	case slices.Contains([]facts.ID{"bytes.Equal", "slices.Equal", "maps.Equal"}, in.Name) && !outcome:
		return append(compared(token.NEQ, cond.args[0], cond.args[1], false, depth), compared(token.NEQ, cond.args[1], cond.args[0], false, depth)...)
	}
	for _, o := range cond.fewOptions(depth) {
		if value, decided := o.Known.Decides(); o.instr.Op != facts.Const {
			found = append(found, tests(o.Value, outcome, depth-4)...)
		} else if decided && value == outcome {
			found = append(found, o.tests(depth)...)
		}
	}
	return found
}

// fewOptions returns the options of v, unless they are more than a wrapper round a lookup has.
func (v *Value) fewOptions(depth int) []option {
	if len(v.options) > 4 || depth <= 0 {
		return nil
	}
	return v.options
}

// tests returns the caches whose miss supplies o.
func (o option) tests(depth int) []*Cache {
	if o.arm == nil || o.arm.cond == nil {
		return nil
	}
	return tests(o.arm.cond, o.arm.outcome, depth-4)
}

var (
	negated  = map[token.Token]token.Token{token.EQL: token.NEQ, token.NEQ: token.EQL, token.LSS: token.GEQ, token.GEQ: token.LSS, token.GTR: token.LEQ, token.LEQ: token.GTR}
	mirrored = map[token.Token]token.Token{token.EQL: token.EQL, token.NEQ: token.NEQ, token.LSS: token.GTR, token.GTR: token.LSS, token.GEQ: token.LEQ, token.LEQ: token.GEQ}
)

// compared returns the caches that would be empty if state op other held.
func compared(op token.Token, state, other *Value, isLiteral bool, depth int) []*Cache {
	isLength := state.instr.Op == facts.Builtin && state.instr.Name == "len"
	if isLength {
		state = state.args[0]
	}
	isLess := op == token.LSS || op == token.LEQ
	if isLiteral && other.instr.Kind == facts.Bool {
		return tests(state, (op == token.EQL) == (other.instr.Int != 0), depth-1)
	}
	if isLiteral && (other.instr.Int <= 0 || other.instr.Int == 1 && op == token.LSS) {
		if op == token.EQL || isLess {
			return empty(state, depth)
		}
		return nil
	}
	if state.instr.Op != facts.Load {
		return nil
	}
	c := stateAt(state)
	switch {
	case op == token.NEQ && !isLength:
		return append(searched(state.args[0], other), &Cache{Kind: Stamped, Key: other, state: c.state, holder: c.holder, address: state.args[0]})
	case op == token.NEQ, isLess && isLength:
		return []*Cache{{Kind: Grown, Key: other, state: c.state, holder: c.holder, address: state.args[0]}}
	}
	return nil
}

// empty returns the caches that are empty if v is nil or zero.
func empty(v *Value, depth int) (found []*Cache) {
	switch {
	case depth <= 0, v.kind == facts.Error: // a nil error says that all went well, and not that work is still to do
	case v.instr.Op == facts.Assert:
		return empty(v.args[0], depth)
	case v.instr.Op == facts.Load:
		found = append(found, stateAt(v))
		if len(v.args) > 1 {
			found = append(found, empty(v.args[1], depth-1)...)
		}
	}
	for _, o := range v.fewOptions(depth) {
		if o.instr.Op == facts.Const && o.isZero() {
			found = append(found, o.tests(depth)...)
		} else {
			found = append(found, empty(o.Value, depth-4)...)
		}
	}
	return found
}

// stateAt returns a cache whose state is what the load v reads.
func stateAt(v *Value) *Cache {
	address := v.args[0]
	if address.instr.Op == facts.Index {
		collection := address.args[0]
		return &Cache{Kind: Keyed, Key: address.args[1], state: address.place, holder: collection.container(), address: collection}
	}
	return &Cache{Kind: Lazy, state: address.place, holder: address.place, address: address}
}

// container returns the field or variable that holds, or is, the collection v, or nil.
func (v *Value) container() *Place {
	if v.holder == nil && v.place != nil && v.place.name != "" {
		return v.place // an array, or a library's table
	}
	return v.holder
}

// searched returns the cache, if any, of which address is the stamp in an entry:
//
//	for _, e := range x.recent {
//		if e.size == key {
func searched(address, key *Value) []*Cache {
	for address.instr.Op == facts.Select {
		address = address.args[0]
	}
	if address.instr.Op == facts.Alloc && len(address.place.writes) == 1 {
		address = address.place.writes[0].value // the loop's copy of the entry
	}
	if address.instr.Op == facts.Load {
		address = address.args[0]
	}
	if address.instr.Op != facts.Index || address.args[0].container() == nil {
		return nil
	}
	list := address.args[0]
	return []*Cache{{Kind: Keyed, Key: key, state: address.place, holder: list.container(), address: list}}
}
