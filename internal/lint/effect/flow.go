package effect

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A flow is the shape of a function's control flow. Its slices are indexed by block.
type flow struct {
	loops [][]*loop // those that hold the block
	usual []bool    // the block is on the usual path
}

// A loop is the blocks from which control can get back to header.
type loop struct {
	header *ssa.BasicBlock
	blocks []*ssa.BasicBlock
}

func newFlow(fn *ssa.Function) *flow {
	f := &flow{loops: make([][]*loop, len(fn.Blocks)), usual: make([]bool, len(fn.Blocks))}
	for _, header := range fn.Blocks {
		if slices.ContainsFunc(header.Preds, header.Dominates) {
			f.add(&loop{header: header}, header)
		}
	}
	f.findUsual(fn)
	return f
}

// add puts block in l, with the blocks of l that lead to it.
func (f *flow) add(l *loop, block *ssa.BasicBlock) {
	if f.holds(l, block) || !l.header.Dominates(block) {
		return
	}
	f.loops[block.Index], l.blocks = append(f.loops[block.Index], l), append(l.blocks, block)
	for _, pred := range block.Preds {
		f.add(l, pred)
	}
}

func (f *flow) holds(l *loop, block *ssa.BasicBlock) bool {
	return slices.Contains(f.loops[block.Index], l)
}

// exit returns the block at which the loop that header begins goes on, if header is its test.
func (f *flow) exit(header *ssa.BasicBlock) *ssa.BasicBlock {
	for _, l := range f.loops[header.Index] {
		for _, next := range header.Succs {
			if l.header == header && !f.holds(l, next) {
				return next
			}
		}
	}
	return nil
}

// findUsual marks the blocks that lie on every path to a successful return, if
// each loop runs once and no rare branch is taken.
func (f *flow) findUsual(fn *ssa.Function) {
	// Number the blocks that can succeed in postorder, so that edges run downwards to 0, the return.
	rank, seen := make([]int, len(fn.Blocks)), make([]bool, len(fn.Blocks))
	var order []*ssa.BasicBlock
	var lowest []int // of each one's successors
	var visit func(block *ssa.BasicBlock)
	visit = func(block *ssa.BasicBlock) {
		seen[block.Index] = true
		var ranks []int
		if ret, ok := last(block).(*ssa.Return); ok && !fails(ret) {
			ranks = []int{0}
		}
		for _, next := range f.successors(block) {
			if !seen[next.Index] {
				visit(next)
			}
			if rank[next.Index] > 0 {
				ranks = append(ranks, rank[next.Index])
			}
		}
		if len(ranks) > 0 {
			order, lowest = append(order, block), append(lowest, slices.Min(ranks))
			rank[block.Index] = len(order)
		}
	}
	visit(fn.Blocks[0])

	// A block is on every path if no edge jumps over it.
	reached := len(order)
	for i, block := range slices.Backward(order) {
		f.usual[block.Index] = reached > i
		reached = min(reached, lowest[i])
	}

	// A loop runs no more usually than its list is filled.
	for _, block := range slices.Backward(order) {
		if branch, ok := last(block).(*ssa.If); ok && f.exit(block) != nil {
			l := f.loops[block.Index][slices.IndexFunc(f.loops[block.Index], func(l *loop) bool { return l.header == block })]
			if name, args := Builtin(bound(branch.Cond, l)); name == "len" && f.staysEmpty(args[0], map[*ssa.Phi]bool{}) {
				for _, inner := range l.blocks {
					f.usual[inner.Index] = false
				}
			}
		}
	}
}

// staysEmpty reports whether v is a list that starts empty, and is appended to only off the usual path.
//
//	for _, c := range conns { if c.Send(msg) != nil { failed = append(failed, c) } }
func (f *flow) staysEmpty(v ssa.Value, seen map[*ssa.Phi]bool) bool {
	switch v := v.(type) {
	case *ssa.Const:
		return v.IsNil()
	case *ssa.MakeSlice:
		n, fixed := number(v.Len)
		return fixed && n == 0
	case *ssa.Slice:
		n, fixed := number(v.High)
		return fixed && n == 0
	case *ssa.Phi:
		if seen[v] {
			return true
		}
		seen[v] = true
		return !slices.ContainsFunc(v.Edges, func(e ssa.Value) bool { return !f.staysEmpty(e, seen) })
	case *ssa.Call:
		name, args := Builtin(v)
		return name == "append" && !f.usual[v.Block().Index] && f.staysEmpty(args[0], seen)
	}
	return false
}

// successors returns where control usually goes from block, if each loop runs once.
func (f *flow) successors(block *ssa.BasicBlock) (all []*ssa.BasicBlock) {
	for i, next := range block.Succs {
		switch {
		case next.Dominates(block):
			if exit := f.exit(next); exit != nil {
				all = append(all, exit)
			}
		case next != f.exit(block) && !rare(block, i):
			all = append(all, next)
		}
	}
	return all
}

func last(block *ssa.BasicBlock) ssa.Instruction { return block.Instrs[len(block.Instrs)-1] }

// rare reports whether block goes to its successor i only on an error, or for
// an input that is nil, empty or tiny.
func rare(block *ssa.BasicBlock, i int) bool {
	x, op, limit := comparison(block, i)
	if limit == nil {
		return false
	}
	_, isInput := x.(*ssa.Parameter)
	if limit.IsNil() {
		return IsError(x.Type()) && op == token.NEQ || !IsError(x.Type()) && isInput && op == token.EQL
	}
	name, _ := Builtin(x)
	// "for range n" begins with a test of n.
	counts := slices.ContainsFunc(block.Succs[1-i].Preds, block.Succs[1-i].Dominates)
	n, ok := number(limit)
	return ok && (isInput || counts || name == "len") && (op == token.EQL && n <= 1 || (op == token.LSS || op == token.LEQ) && n <= 2)
}

var (
	negated = map[token.Token]token.Token{
		token.EQL: token.NEQ, token.NEQ: token.EQL, token.LSS: token.GEQ, token.GEQ: token.LSS, token.GTR: token.LEQ, token.LEQ: token.GTR,
	}
	mirrored = map[token.Token]token.Token{
		token.EQL: token.EQL, token.NEQ: token.NEQ, token.LSS: token.GTR, token.GTR: token.LSS, token.LEQ: token.GEQ, token.GEQ: token.LEQ,
	}
)

// comparison returns the condition "x op limit" under which block goes to its
// successor i. The limit is nil if that is no comparison with a constant.
func comparison(block *ssa.BasicBlock, i int) (x ssa.Value, op token.Token, limit *ssa.Const) {
	branch, ok := last(block).(*ssa.If)
	if !ok {
		return nil, token.ILLEGAL, nil
	}
	x, op, limit = branch.Cond, token.EQL, ssa.NewConst(constant.MakeBool(true), types.Typ[types.Bool])
	if cond, ok := x.(*ssa.BinOp); ok {
		x, op = cond.X, cond.Op
		limit, _ = cond.Y.(*ssa.Const)
		if left, ok := cond.X.(*ssa.Const); ok {
			x, op, limit = cond.Y, mirrored[op], left
		}
	}
	if i == 1 {
		op = negated[op]
	}
	return x, op, limit
}

// number returns the value of an integer constant, or the length of a constant string.
func number(v ssa.Value) (float64, bool) {
	c, ok := v.(*ssa.Const)
	switch {
	case !ok || c.Value == nil:
		return 0, false
	case c.Value.Kind() == constant.String:
		return float64(len(constant.StringVal(c.Value))), true
	}
	n, _ := constant.Float64Val(constant.ToFloat(c.Value))
	return n, c.Value.Kind() == constant.Int
}

// fails reports whether ret certainly returns an error.
func fails(ret *ssa.Return) bool {
	if len(ret.Results) == 0 || !IsError(ret.Results[len(ret.Results)-1].Type()) {
		return false
	}
	switch err := ret.Results[len(ret.Results)-1].(type) {
	case *ssa.MakeInterface:
		return true
	case *ssa.UnOp:
		_, sentinel := err.X.(*ssa.Global)
		return sentinel
	case *ssa.Call:
		fn := err.Call.StaticCallee()
		return fn != nil && slices.Contains([]string{"errors.New", "fmt.Errorf"}, fn.String())
	}
	return false
}

// failing reports whether block ends in a panic, or returns an error.
func failing(block *ssa.BasicBlock) bool {
	_, panics := last(block).(*ssa.Panic)
	ret, returns := last(block).(*ssa.Return)
	return panics || returns && fails(ret)
}
