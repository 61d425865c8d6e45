package effect

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// findUses records what each instruction does, and then what they add up to.
func (b *body) findUses() {
	for _, block := range b.fn.Blocks {
		for _, instr := range block.Instrs {
			b.instruction(instr)
		}
	}
	for i := range b.fn.Params {
		b.concludeSorts(i)
	}
	// What handles a panic prints only when there is one.
	if slices.ContainsFunc(b.fn.Blocks[0].Instrs, func(instr ssa.Instruction) bool { name, _ := Builtin(instr); return name == "recover" }) {
		b.Uses = slices.DeleteFunc(b.Uses, func(u Use) bool { return u.Kind == Outputs })
	}
	// A store that has a limit and deletes does so to keep within it.
	if deletes := b.Anywhere(Deletes); deletes != nil && b.Anywhere(Caps) != nil {
		b.add(Use{Kind: Evicts, Place: elsewhere, At: deletes.At})
	}
}

// use records that instr uses what o points into. The function's own memory is nobody's concern.
func (b *body) use(kind Kind, o origin, instr ssa.Instruction) {
	if !o.local {
		b.add(Use{kind, o.Place, b.usual[instr.Block().Index], b.position(instr.Pos())})
	}
}

// add records u, keeping one use of a kind for each input, or each list that it reaches.
func (b *body) add(u Use) {
	namesList := slices.Contains([]Kind{Drains, Sorts, Appends, Shrinks, Sizes}, u.Kind)
	if u.Input == Elsewhere || !namesList || !u.Always && u.Kind != Shrinks {
		u.Field = ""
	}
	known := b.find(func(old Use) bool { return old.Kind == u.Kind && old.Place == u.Place })
	if known == nil {
		b.Uses = append(b.Uses, u)
	} else if u.Always && !known.Always {
		*known = u
	}
}

func (b *body) instruction(instr ssa.Instruction) {
	nowhere := origin{Place: elsewhere}
	switch instr := instr.(type) {
	case *ssa.Store:
		b.store(instr)
	case *ssa.MapUpdate:
		b.use(Writes, b.origin(instr.Map), instr)
		b.use(Fills, b.origin(instr.Map), instr)
	case *ssa.Send, *ssa.Select, *ssa.Go:
		b.use(Writes, nowhere, instr)
		b.use(Synchronises, nowhere, instr)
	case *ssa.UnOp:
		if instr.Op == token.ARROW {
			b.use(Drains, b.origin(instr.X), instr)
			b.use(Writes, nowhere, instr)
			b.use(Synchronises, nowhere, instr)
		}
	case *ssa.BinOp:
		b.compare(instr)
	case *ssa.MakeClosure:
		// Whoever gets it may call it.
		if fn := instr.Fn.(*ssa.Function); fn.Parent() != nil {
			b.inherit(instr, b.index.Of(fn), append(make([]ssa.Value, len(fn.Params)), instr.Bindings...), false)
		}
	case ssa.CallInstruction:
		b.call(instr)
	case *ssa.Return:
		b.result(instr)
	}
}

func (b *body) store(store *ssa.Store) {
	to, value := b.origin(store.Addr), b.origin(store.Val)
	b.use(Writes, to, store)
	if element, ok := store.Addr.(*ssa.IndexAddr); ok {
		kind := Fills
		if to.Input != Elsewhere && value == to {
			kind = Moves
		}
		b.use(kind, b.origin(element.X), store)
	}
	if inSlot(store.Addr) && b.straight() {
		b.use(Evicts, to, store) // with no branch, it cannot probe or chain
	}
	if Is[*types.Struct](store.Val.Type()) {
		b.use(Replaces, to, store) // and so any list in it
	}
	if !Is[*types.Slice](store.Val.Type()) {
		return
	}
	kind := Replaces
	name, args := Builtin(store.Val)
	cut, isCut := store.Val.(*ssa.Slice)
	switch {
	case value.Place != to.Place:
	case name == "append" && !isSlice(args[0]): // x = append(x, ...)
		kind = Appends
	case isCut && cutsOff(cut):
		kind = Shrinks
	}
	b.use(kind, to, store)
	if kind == Appends {
		b.sizes(b.repeats(store.Block()), to.Field, store)
	} else if length, ok := b.size(store.Val); ok {
		b.sizes(length, to.Field, store)
	}
}

// straight reports whether the function has no loop, and no branch but to fail.
func (b *body) straight() bool {
	return !slices.ContainsFunc(b.fn.Blocks, func(block *ssa.BasicBlock) bool {
		return len(b.loops[block.Index]) > 0 || !b.usual[block.Index] && !failing(block)
	})
}

func isSlice(v ssa.Value) bool {
	_, ok := v.(*ssa.Slice)
	return ok
}

// cutsOff matches x[k:] and x[:n]. If n is a constant or an argument it is a length
// to keep, and a second such cut takes no more.
func cutsOff(s *ssa.Slice) bool {
	switch s.High.(type) {
	case *ssa.Const:
		return false
	case nil, *ssa.Parameter:
		return s.Low != nil
	}
	return true
}

// inSlot matches the address of table[x%n] or table[x&mask], or of a field of that.
func inSlot(addr ssa.Value) bool {
	switch addr := addr.(type) {
	case *ssa.FieldAddr:
		return inSlot(addr.X)
	case *ssa.IndexAddr:
		index, ok := addr.Index.(*ssa.BinOp)
		return ok && (index.Op == token.REM || index.Op == token.AND)
	}
	return false
}

// sizes records that instr gives the list in a field a length, if that is an input.
func (b *body) sizes(length Term, field string, instr ssa.Instruction) {
	if len(length.Of) == 1 && length.Of[0].Field == "" && field != "" && b.usual[instr.Block().Index] {
		b.use(Sizes, origin{Place: Place{length.Of[0].Input, field}}, instr)
	}
}

func (b *body) compare(op *ssa.BinOp) {
	if !slices.Contains([]token.Token{token.LSS, token.LEQ, token.GTR, token.GEQ}, op.Op) {
		return
	}
	b.compares(op, op.X, op.Y)
	// len(c.items) > limit, or the same of a method's result
	_, measured := op.X.(*ssa.Call)
	if limit, _ := op.Y.(*ssa.Const); measured && (op.Op == token.GTR || op.Op == token.GEQ) && (limit == nil || limit.String() != "0:int") {
		b.use(Caps, origin{Place: elsewhere}, op)
	}
}

// compares records that instr orders the values that are elements of an input.
func (b *body) compares(instr ssa.Instruction, values ...ssa.Value) {
	for _, v := range values {
		if field, ok := v.(*ssa.UnOp); ok && Is[*types.Basic](v.Type()) {
			if addr, ok := field.X.(*ssa.FieldAddr); ok {
				v = addr.X // xs[i].key
			}
		}
		if o := b.origin(v); o.Input != Elsewhere && strings.HasSuffix(o.Field, "[]") {
			b.use(Compares, origin{Place: o.Place}, instr)
		}
	}
}

func (b *body) call(call ssa.CallInstruction) {
	switch name, args := Builtin(call); name {
	case "":
	case "clear", "copy":
		b.use(Writes, b.origin(args[0]), call)
		b.use(Fills, b.origin(args[0]), call)
		return
	case "delete":
		b.use(Writes, b.origin(args[0]), call)
		b.use(Deletes, b.origin(args[0]), call)
		return
	default:
		return
	}
	if b.recurses(call.Common()) {
		return // it does what the rest of the body does
	}
	if v := call.Value(); v != nil && call.Common().StaticCallee() == nil && Is[*types.Basic](v.Type()) {
		b.compares(call, call.Common().Args...) // less(xs[i], xs[j])
	}
	callee, args := b.index.Callee(call.Common())
	b.inherit(call, callee, args, b.usual[call.Block().Index])
}

// inherit records the uses of a callee, to which instr gives args, as the function's own.
func (b *body) inherit(instr ssa.Instruction, callee *Func, args []ssa.Value, usual bool) {
	for _, u := range callee.Uses {
		u.Always = u.Always && usual
		if !u.At.IsValid() {
			u.At = b.position(instr.Pos())
		}
		var arg ssa.Value
		if 0 <= u.Input && u.Input < len(args) {
			arg = args[u.Input]
		}
		switch {
		case u.Kind == Extends || u.Kind == Buffers:
			continue // these are about the callee's result
		case arg == nil:
			u.Place = elsewhere
		case u.Kind == Sizes:
			length, _ := b.size(arg)
			b.sizes(length, u.Field, instr)
			continue
		case u.Kind == Drains || u.Kind == Outputs || u.Kind == Rewinds:
			if boxed, ok := arg.(*ssa.MakeInterface); Unshared(arg.Type()) || ok && Unshared(boxed.X.Type()) {
				b.add(Use{Writes, b.origin(arg).under(u.Place), u.Always, u.At})
			}
			u.Place = b.stream(arg).under(u.Place)
		default:
			if u.Kind == Appends && u.Always {
				b.sizes(b.repeats(instr.Block()), u.Field, instr)
			}
			u.Place = b.origin(arg).under(u.Place)
		}
		b.add(u)
	}
}

// concludeSorts decides whether the function sorts its input i as it was given.
func (b *body) concludeSorts(i int) {
	drop := func(kinds ...Kind) {
		b.Uses = slices.DeleteFunc(b.Uses, func(u Use) bool { return u.Input == i && slices.Contains(kinds, u.Kind) })
	}
	if sort := b.Find(i, Sorts); sort != nil {
		// A buffer that the function fills or shuffles as well is scratch space.
		if b.Find(i, Fills, Moves, Replaces, Appends) != nil {
			drop(Sorts)
		}
		return
	}
	// A sort by hand compares the elements and moves them about, in more than one pass.
	moves := b.Find(i, Moves)
	if moves != nil && b.Find(i, Compares) != nil && b.Find(i, Fills) == nil && isList(b.fn.Params[i].Type()) && b.goesOverAgain() {
		b.add(Use{Sorts, Place{Input: i}, true, moves.At})
		drop(Moves, Compares)
	}
}

// isList reports whether t is a slice, or a type parameter that may be one.
func isList(t types.Type) bool {
	_, generic := types.Unalias(t).(*types.TypeParam)
	return generic || Is[*types.Slice](t)
}

// goesOverAgain reports whether the function recurses, nests loops, or calls a comparing function in a loop.
func (b *body) goesOverAgain() bool {
	for _, block := range b.fn.Blocks {
		depth := len(b.loops[block.Index])
		for _, instr := range block.Instrs {
			call, ok := instr.(*ssa.Call)
			if depth > 1 || ok && b.recurses(&call.Call) {
				return true
			}
			if ok && depth > 0 && call.Call.StaticCallee() != nil && b.index.Of(call.Call.StaticCallee()).Anywhere(Compares) != nil {
				return true
			}
		}
	}
	return false
}

// result records what the first result that ret returns says about the function.
func (b *body) result(ret *ssa.Return) {
	if len(ret.Results) == 0 {
		return
	}
	v := ret.Results[0]
	if input, grew := b.extended(v, nil); grew && input != nil {
		b.use(Extends, b.origin(input), ret)
	}
	if boxed, ok := v.(*ssa.MakeInterface); ok {
		v = boxed.X
	}
	if extract, ok := v.(*ssa.Extract); ok {
		v = extract.Tuple
	}
	var work *Use
	if call, ok := v.(*ssa.Call); ok && call.Call.StaticCallee() != nil {
		work = b.index.Of(call.Call.StaticCallee()).Anywhere(Buffers)
	} else if _, made := v.(*ssa.Alloc); made {
		if finish := Method(v.Type(), "Close", "Flush", "Commit", "Finish"); finish != nil {
			work = b.index.Object(b.fn.Prog, finish).Anywhere(Outputs)
		}
	}
	if work != nil {
		b.add(Use{Kind: Buffers, Place: elsewhere, At: work.At})
	}
}

// extended returns the parameter that v is with nothing cut off, if any, and
// whether something may have been appended on the way.
func (b *body) extended(v ssa.Value, path []ssa.Value) (input *ssa.Parameter, grew bool) {
	if len(path) > maxDepth {
		return nil, false
	}
	switch v := v.(type) {
	case *ssa.Parameter:
		return v, false
	case *ssa.Extract:
		return b.extended(v.Tuple, append(path, v))
	case *ssa.Phi:
		input, grew = b.extended(v.Edges[0], append(path, v))
		return input, grew || slices.ContainsFunc(v.Edges, func(e ssa.Value) bool { name, _ := Builtin(e); return name == "append" })
	case *ssa.Call:
		name, args := Builtin(v)
		if name == "" {
			callee, inputs := b.index.Callee(&v.Call)
			if u := callee.Anywhere(Extends); u != nil && u.Input < len(inputs) {
				name, args = "append", inputs[u.Input:]
			}
		}
		if name == "append" {
			input, _ = b.extended(args[0], append(path, v))
			return input, true
		}
	}
	return nil, false
}
