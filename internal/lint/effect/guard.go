package effect

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A Test compares a place with a constant. A list or string stands for its
// length, true for 1, and false and nil for 0.
type Test struct {
	Place
	Op    token.Token
	Limit float64
}

// Holds reports whether t is true of a place that has the given value.
func (t Test) Holds(value float64) bool {
	return constant.Compare(constant.MakeFloat64(value), t.Op, constant.MakeFloat64(t.Limit))
}

// A Guard is a test of a field on which a function returns, with most of its work undone:
//
//	if p.Size == 0 {
//		return
//	}
//	... p.Text ...
type Guard struct {
	Test
	Unread []string // the other fields of the input, which only the rest of the function reads
	At     token.Position
}

// test returns the test under which block goes to its successor i.
func (b *body) test(block *ssa.BasicBlock, i int) (_ Test, ok bool) {
	x, op, limit := comparison(block, i)
	if limit == nil {
		return Test{}, false
	}
	if name, args := Builtin(x); name == "len" {
		x = args[0]
	} else if conversion, ok := x.(*ssa.Convert); ok {
		x = conversion.X
	}
	t := Test{Place: b.origin(x).Place, Op: op}
	t.Limit, ok = number(limit)
	switch {
	case IsBasic(limit.Type(), types.IsString):
		ok = t.Limit == 0 // only emptiness is a matter of length
	case IsBasic(limit.Type(), types.IsBoolean) && constant.BoolVal(limit.Value):
		t.Limit, ok = 1, true
	case limit.IsNil():
		ok = true
	}
	return t, ok && t.Input != Elsewhere
}

func (b *body) findGuards() {
	b.inheritGuards()
	const mostBlocks = 8 // a guard comes early
	for _, block := range b.fn.Blocks[:min(mostBlocks, len(b.fn.Blocks))] {
		for i, out := range block.Succs {
			t, ok := b.test(block, i)
			if !ok || t.Field == "" || len(b.loops[block.Index]) > 0 || !leaves(out) {
				continue
			}
			rest := block.Succs[1-i]
			if !block.Dominates(rest) {
				continue // there is a way round the test, as in: if a && b { return }
			}
			if unread := b.unread(t.Place, rest); len(unread) > 0 {
				b.Guards = append(b.Guards, Guard{t, unread, b.position(last(block).(*ssa.If).Cond.Pos())})
			}
		}
	}
}

// inheritGuards gives a function that only wraps another the guards of that one.
func (b *body) inheritGuards() {
	if len(b.fn.Blocks) > 1 {
		return
	}
	var calls []*ssa.Call
	for _, instr := range b.fn.Blocks[0].Instrs {
		if store, ok := instr.(*ssa.Store); ok && b.origin(store.Addr).Input != Elsewhere {
			return // it may set what is tested
		}
		if call, ok := instr.(*ssa.Call); ok {
			calls = append(calls, call)
		}
	}
	if len(calls) != 1 {
		return
	}
	callee, args := b.index.Callee(&calls[0].Call)
	for _, guard := range callee.Guards {
		if o := b.origin(args[guard.Input]); o.Input != Elsewhere && o.Field == "" {
			guard.Input = o.Input
			b.Guards = append(b.Guards, guard)
		}
	}
}

// leaves reports whether block returns without an error, and without calling anything.
func leaves(block *ssa.BasicBlock) bool {
	calls := func(instr ssa.Instruction) bool {
		_, ok := instr.(ssa.CallInstruction)
		return ok
	}
	return len(block.Succs) == 0 && !failing(block) && !slices.ContainsFunc(block.Instrs, calls)
}

// unread returns the fields beside tested that are read only from the block rest
// on. It returns none unless rest holds most of the function, or if the function
// itself may set tested, as one that initialises lazily does.
func (b *body) unread(tested Place, rest *ssa.BasicBlock) (fields []string) {
	var before []string
	balance := 0 // of the instructions from rest on over the others
	for _, block := range b.fn.Blocks {
		read, weight := &before, -1
		if rest.Dominates(block) {
			read, weight = &fields, 1
		}
		for _, instr := range block.Instrs {
			balance += weight * b.steps(instr)
			if store, ok := instr.(*ssa.Store); ok && b.origin(store.Addr) == (origin{Place: tested}) {
				return nil
			}
			if load, ok := instr.(*ssa.UnOp); ok && b.origin(load).Input == tested.Input {
				*read = append(*read, b.origin(load).Field)
			}
		}
	}
	if balance <= 0 {
		return nil
	}
	slices.Sort(fields)
	return slices.DeleteFunc(slices.Compact(fields), func(f string) bool { return slices.Contains(before, f) })
}
