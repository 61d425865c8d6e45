package effect

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

const (
	// Dear is the units of work in an allocation, a store to a map, or a call of unknown code.
	Dear = 20

	// Few is the most instructions that count as a few dozen nanoseconds.
	Few = 150

	maxTerms = 12
)

// findWork adds up the usual path's work, and the most steps on any path.
func (b *body) findWork() {
	steps, recursions := 0, 0
	for _, block := range b.fn.Blocks {
		if !failing(block) {
			for _, instr := range block.Instrs {
				steps += b.steps(instr)
			}
		}
		if len(b.loops[block.Index]) > 0 {
			steps += Few
		}
		if !b.usual[block.Index] {
			continue
		}
		repeats := b.repeats(block)
		if len(b.loops[block.Index]) > 0 && len(block.Preds) > 1 {
			b.addWork(repeats, token.NoPos) // the loop's own pass
		}
		for _, instr := range block.Instrs {
			for _, t := range b.work(instr, &recursions) {
				b.addWork(times(t, repeats), instr.Pos())
			}
		}
	}
	if steps < Few {
		b.Steps = steps
	}
}

func (b *body) addWork(t Term, pos token.Pos) {
	if !t.At.IsValid() && len(t.Of) > 0 {
		t.At = b.position(pos)
	}
	i := slices.IndexFunc(b.Work, func(old Term) bool { return slices.Equal(old.Of, t.Of) })
	if i >= 0 {
		b.Work[i].Units += t.Units
	} else if len(b.Work) < maxTerms {
		b.Work = append(b.Work, t)
	}
}

func times(s, t Term) Term {
	if !s.At.IsValid() {
		s.At = t.At
	}
	return Term{s.Units * t.Units, slices.Concat(s.Of, t.Of), s.At}
}

// work returns the cost of one instruction. It counts the calls of the function itself in recursions.
func (b *body) work(instr ssa.Instruction, recursions *int) (terms []Term) {
	// Copying and clearing go at some tens of bytes a nanosecond.
	const perElement = 0.02
	sized := func(v ssa.Value) []Term {
		length, _ := b.size(v)
		return []Term{times(length, Term{Units: perElement})}
	}
	switch instr := instr.(type) {
	case *ssa.MapUpdate:
		return []Term{{Units: Dear}}
	case *ssa.MakeSlice:
		return sized(instr.Cap)
	case *ssa.Call:
		if name, args := Builtin(instr); name == "append" {
			return sized(args[1])
		} else if name != "" {
			return nil
		}
		if b.recurses(&instr.Call) {
			return b.recursion(instr, recursions)
		}
		callee, args := b.index.Callee(&instr.Call)
		for _, t := range callee.Work {
			term := Term{Units: t.Units, At: t.At}
			for _, p := range t.Of {
				term = times(term, b.sizeAt(args[p.Input], p))
			}
			terms = append(terms, term)
		}
	}
	return terms
}

// recursion returns the work of f(n-k) in f(n): n calls, or far more if it is not the first such.
func (b *body) recursion(call *ssa.Call, recursions *int) []Term {
	for i, arg := range call.Call.Args {
		size, _ := b.size(arg)
		if arg != b.fn.Params[i] && size.Units == 1 && slices.Equal(size.Of, []Place{{Input: i}}) {
			*recursions++
			return []Term{{Of: slices.Repeat(size.Of, *recursions)}}
		}
	}
	return nil
}

// sizeAt returns the size of the place p of a callee that is given arg.
func (b *body) sizeAt(arg ssa.Value, p Place) Term {
	if p.Field == "" {
		size, _ := b.size(arg)
		return size
	}
	if p = b.origin(arg).under(p); p.Input != Elsewhere {
		return Term{Units: 1, Of: []Place{p}}
	}
	return Term{}
}

// size returns the value of a number or the length of a list, give or take a
// constant. One that is unknown is 0.
func (b *body) size(v ssa.Value) (_ Term, ok bool) {
	if n, ok := number(v); ok {
		return Term{Units: max(n, 0)}, true
	}
	switch v := v.(type) {
	case *ssa.Convert, *ssa.ChangeType, *ssa.MakeInterface, *ssa.MakeSlice:
		return b.size(first(v))
	case *ssa.Alloc:
		if array, ok := v.Type().Underlying().(*types.Pointer).Elem().Underlying().(*types.Array); ok {
			return Term{Units: float64(array.Len())}, true
		}
	case *ssa.Slice:
		if _, fixed := number(v.Low); v.Low != nil && !fixed {
			break // a window
		}
		if v.High != nil {
			return b.size(v.High)
		}
		return b.size(v.X)
	case *ssa.BinOp:
		_, fixed := number(v.Y)
		if v.Op == token.MUL {
			x, xok := b.size(v.X)
			y, yok := b.size(v.Y)
			return times(x, y), xok && yok
		}
		if fixed && (v.Op == token.ADD || v.Op == token.SUB) {
			return b.size(v.X)
		}
	case *ssa.Call:
		if name, args := Builtin(v); name == "len" {
			return b.size(args[0])
		}
	case *ssa.Parameter, *ssa.UnOp, *ssa.Field:
		if o := b.origin(v); o.Input != Elsewhere {
			return Term{Units: 1, Of: []Place{o.Place}}, true
		}
	}
	return Term{}, false
}

// repeats returns how often block runs in one call.
func (b *body) repeats(block *ssa.BasicBlock) Term {
	total := Term{Units: 1}
	for _, l := range b.loops[block.Index] {
		total = times(total, b.trips(l))
	}
	return total
}

// trips returns how often l goes round, which is taken to be once if it is unknown.
func (b *body) trips(l *loop) Term {
	trips, exits := Term{Units: 1}, 0
	for _, block := range l.blocks {
		branch, ok := last(block).(*ssa.If)
		if !ok || !slices.ContainsFunc(block.Succs, func(next *ssa.BasicBlock) bool { return !b.holds(l, next) && !failing(next) }) {
			continue
		}
		exits++
		if size, ok := b.size(bound(branch.Cond, l)); ok {
			trips = size
			trips.At = b.position(l.pos())
		}
	}
	if exits > 1 {
		trips.Units = 0 // it grows with the size, but may end at once
	}
	return trips
}

// pos returns a position in l: SSA gives the statement none.
func (l *loop) pos() token.Pos {
	for _, block := range l.blocks {
		for _, instr := range block.Instrs {
			if _, phi := instr.(*ssa.Phi); !phi && instr.Pos().IsValid() {
				return instr.Pos()
			}
		}
	}
	return token.NoPos
}

// bound returns the n of a loop that cond keeps going over a map or string n,
// or counting by ones from a constant to n or from n to a constant. Else it is nil.
func bound(cond ssa.Value, l *loop) ssa.Value {
	if more, ok := cond.(*ssa.Extract); ok {
		if next, ok := more.Tuple.(*ssa.Next); ok {
			return first(next.Iter)
		}
	}
	test, ok := cond.(*ssa.BinOp)
	if !ok {
		return nil
	}
	counter := test.X
	if step, ok := counter.(*ssa.BinOp); ok && step.Op == token.ADD {
		counter = step.X // a range loop tests i+1
	}
	if load, ok := counter.(*ssa.UnOp); ok && test.Op == token.LSS {
		if variable, ok := load.X.(*ssa.Phi); ok && variable.Block() == l.header {
			return test.Y // a counter that a literal uses lives in memory, afresh on each pass
		}
	}
	phi, ok := counter.(*ssa.Phi)
	if !ok || phi.Block() != l.header {
		return nil
	}
	step, ok := phi.Edges[len(phi.Edges)-1].(*ssa.BinOp)
	if !ok || step.X != phi {
		return nil
	}
	by, _ := number(step.Y)
	_, fromConstant := phi.Edges[0].(*ssa.Const)
	_, toConstant := test.Y.(*ssa.Const)
	switch {
	case by == 1 && step.Op == token.ADD && fromConstant:
		return test.Y
	case by == 1 && step.Op == token.SUB && toConstant:
		return phi.Edges[0]
	}
	return nil
}

// steps returns the most instructions that instr stands for, or Few if there is no small bound.
func (b *body) steps(instr ssa.Instruction) int {
	switch instr := instr.(type) {
	case *ssa.Go, *ssa.Send, *ssa.Select, *ssa.MakeSlice, *ssa.MakeMap, *ssa.MakeChan:
		return Few
	case *ssa.UnOp, *ssa.Alloc, *ssa.Convert, *ssa.BinOp:
		// These may wait, or clear, copy or compare memory of any size.
		if _, pure := Pure(instr); !pure {
			return Few
		}
	case ssa.CallInstruction:
		name, args := Builtin(instr)
		if name == "copy" || name == "clear" || name == "delete" || name == "append" && Listed(args[1]) == 0 {
			return Few
		}
		if name == "" {
			if callee, _ := b.index.Callee(instr.Common()); callee.Steps > 0 {
				return callee.Steps
			}
			return Few
		}
	}
	return 1
}

// Listed returns how many values are written out for the variadic parameter that gets v.
func Listed(v ssa.Value) int {
	if slice, ok := v.(*ssa.Slice); ok {
		if array, ok := slice.X.(*ssa.Alloc); ok {
			return int(array.Type().Underlying().(*types.Pointer).Elem().Underlying().(*types.Array).Len())
		}
	}
	return 0
}
