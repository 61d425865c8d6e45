package facts

import (
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// A layout is the order of a function's blocks, and its loops.
type layout struct {
	order   []*ssa.BasicBlock
	number  map[*ssa.BasicBlock]int32
	members map[*ssa.BasicBlock][]*ssa.BasicBlock // of each loop, by its head
}

// layOut orders the blocks of fn as [Block] promises: in reverse postorder, with
// the ways out of a loop visited before its body.
func layOut(fn *ssa.Function) *layout {
	l := &layout{number: map[*ssa.BasicBlock]int32{}, members: map[*ssa.BasicBlock][]*ssa.BasicBlock{}}
	seen := make([]bool, len(fn.Blocks))
	var visit func(*ssa.BasicBlock)
	visit = func(b *ssa.BasicBlock) {
		if seen[b.Index] {
			return
		}
		seen[b.Index] = true
		members, exits := naturalLoop(b)
		if members != nil {
			l.members[b] = members
		}
		for _, s := range slices.Concat(exits, reversed(b.Succs)) {
			visit(s)
		}
		l.order = append(l.order, b)
	}
	visit(fn.Blocks[0])
	slices.Reverse(l.order)
	for i, b := range l.order {
		l.number[b] = int32(i)
	}
	return l
}

func reversed(blocks []*ssa.BasicBlock) []*ssa.BasicBlock {
	blocks = slices.Clone(blocks)
	slices.Reverse(blocks)
	return blocks
}

// naturalLoop returns the blocks of the loop that head starts, if any, and those that it can leave for.
func naturalLoop(head *ssa.BasicBlock) (members, exits []*ssa.BasicBlock) {
	if !slices.ContainsFunc(head.Preds, head.Dominates) {
		return nil, nil
	}
	members, inside := []*ssa.BasicBlock{head}, map[*ssa.BasicBlock]bool{head: true}
	for i := 0; i < len(members); i++ {
		for _, pred := range members[i].Preds {
			if !inside[pred] && head.Dominates(pred) {
				members, inside[pred] = append(members, pred), true
			}
		}
	}
	for _, b := range members {
		for _, s := range b.Succs {
			if !inside[s] {
				exits = append(exits, s)
			}
		}
	}
	return members, exits
}

// describeFlow fills in the loops of the function, and the rest of each block.
func (l *lowerer) describeFlow(shape *layout) {
	f := l.fn
	for i, b := range shape.order {
		for _, pred := range b.Preds {
			f.Blocks[i].Preds = append(f.Blocks[i].Preds, shape.number[pred])
		}
		for _, succ := range b.Succs {
			f.Blocks[i].Succs = append(f.Blocks[i].Succs, shape.number[succ])
		}
	}
	for i, b := range shape.order {
		if members := shape.members[b]; members != nil {
			l.describeLoop(int32(i), int32(i+len(members)))
		}
	}
	for b := int32(len(f.Blocks)) - 1; b >= 0; b-- {
		f.Blocks[b].Fails = f.fails(b)
	}
	for b := int32(len(f.Blocks)) - 1; b >= 0; b-- {
		f.Blocks[b].Join = f.join(b)
	}
}

// describeLoop adds the loop of the given blocks. Its test is at the bottom,
// after a guard, if it ranges over an integer, and otherwise at the top.
func (l *lowerer) describeLoop(head, end int32) {
	f := l.fn
	loop := Loop{Head: head, End: end, Exit: int32(len(f.Blocks)), Pos: l.loopPos(head, end)}
	for b := head; b < end; b++ {
		f.Blocks[b].Loop = int32(len(f.Loops) + 1)
	}
	isOutside := func(b int32) bool { return b < head || b >= end }
	for _, test := range append(slices.Clone(f.Blocks[head].Preds), head) {
		succs := f.Blocks[test].Succs
		if len(succs) != 2 || isOutside(test) || isOutside(succs[0]) || !isOutside(succs[1]) {
			continue
		}
		loop.Exit, loop.Bound = succs[1], f.bound(f.Arg(f.Branch(test), 0), f.Blocks[head].From)
		f.Blocks[test].Turns = true
		break
	}
	for _, guard := range f.Blocks[head].Preds {
		if slices.Equal(f.Blocks[guard].Succs, []int32{head, loop.Exit}) {
			f.Blocks[guard].Turns = true
		}
	}
	f.Loops = append(f.Loops, loop)
}

// bound returns x, if it is defined before start, from a loop's test of the form
//
//	i < x
//	i < len(x)
//	range x
func (f *Func) bound(test *Instr, start Ref) Ref {
	var x Ref
	switch {
	case test.Op == Has && f.Arg(test, 0).Op == Next:
		x = f.Arg(test, 0).Args[0]
	case test.Op == Binary && test.Token() == token.LSS:
		x = test.Args[1]
	}
	if limit := &f.Code[x]; limit.Op == Builtin && limit.Name == "len" {
		x = limit.Args[0]
	}
	if x >= start {
		return None
	}
	return x
}

// join returns the nearest block that every way on from b leads to.
func (f *Func) join(b int32) int32 {
	next := f.onward(b)
	if len(next) == 0 {
		return int32(len(f.Blocks))
	}
	x, y := next[0], next[len(next)-1]
	for x != y {
		x, y = f.Blocks[min(x, y)].Join, max(x, y)
	}
	return x
}

// fails reports whether every way on from block b is a failure. It has been
// worked out for the blocks that follow.
func (f *Func) fails(b int32) bool {
	block := f.Blocks[b]
	for _, in := range f.Instrs(b) {
		if stops(in) || in.Op == Return && len(in.Args) > 0 && f.isFailure(in.Args[len(in.Args)-1]) {
			return true
		}
	}
	if len(block.Succs) == 0 && len(block.Preds) == 1 && f.foundError(block.Preds[0], b) {
		return true
	}
	return len(block.Succs) > 0 && !slices.ContainsFunc(block.Succs, func(s int32) bool { return s <= b || !f.Blocks[s].Fails })
}

// foundError reports whether the way from one block to the next is that of err != nil.
func (f *Func) foundError(from, to int32) bool {
	branch := f.Branch(from)
	if branch == nil {
		return false
	}
	cond := f.Arg(branch, 0)
	isTest := cond.Op == Binary && f.Arg(cond, 0).Kind == Error && f.Arg(cond, 1).Op == Const
	return isTest && f.Succ(from, cond.Token() == token.NEQ) == to
}

// isFailure reports whether a result is a new error, or a sentinel.
func (f *Func) isFailure(result Ref) bool {
	in := &f.Code[result]
	if in.Op == Load && f.Arg(in, 0).Op == Alloc {
		// A function that defers keeps its results in variables.
		for ref := result - 1; ref > max(None, result-8); ref-- {
			if store := &f.Code[ref]; store.Op == Store && store.Args[0] == in.Args[0] {
				in = f.Arg(store, 1)
				break
			}
		}
	}
	isNew := in.Op == Box || in.Op == Call && (in.Name == "errors.New" || in.Name == "fmt.Errorf")
	return in.Kind == Error && (isNew || in.Op == Load && f.Arg(in, 0).Op == Global)
}

// stops reports whether in panics, or ends the test or the program.
func stops(in *Instr) bool {
	if in.Op != Builtin && !in.IsCall() || in.Token() == token.DEFER {
		return false
	}
	if name := in.Name.Name(); strings.HasPrefix(name, "Fatal") || strings.HasPrefix(name, "Skip") && name != "Skipped" {
		return in.Name.Package() == "log" || in.Name.Package() == "testing"
	}
	return in.Name == "panic" || in.Name == "runtime.throw"
}
