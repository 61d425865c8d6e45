package effect

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// An Inline describes a function that the compiler inlines, has no loop, and
// does no more than compute its results and store into its inputs.
type Inline struct {
	When   *Test // if set, all this holds only where a constant argument passes this test
	Weight int   // what it adds to the inliner's measure of a caller
	Ops    int   // the operations in it; 0 for a function that only passes values on

	Removable bool // nothing of it stays unless its results or its stores are needed
	Folds     bool // given constants, the compiler works out the results
	Allocates bool
	Generic   bool // all this holds only if its type arguments are numbers

	Stores   []int // the inputs that it stores into, at constant offsets
	Appended int   // how many elements it appends to those
	Compares []int // the inputs that it compares as strings, which takes a call unless they are empty
}

func (b *body) findInline() {
	const mostBlocks = 40 // more cannot fit in the inliner's budget
	decl, ok := b.fn.Syntax().(*ast.FuncDecl)
	if !ok || len(b.fn.Blocks) > mostBlocks || slices.ContainsFunc(b.loops, func(in []*loop) bool { return len(in) > 0 }) {
		return
	}
	b.Lazy = onlyReturnsLiteral(decl)
	in := b.inline(nil)
	// A fast path may be inlined beside the call of a slow one.
	entry := b.fn.Blocks[0]
	for i := 0; in == nil && i < len(entry.Succs); i++ {
		if t, ok := b.test(entry, i); ok && t.Field == "" && len(entry.Succs[1-i].Preds) == 1 {
			if in = b.inline(entry.Succs[1-i]); in != nil {
				in.When = &t
			}
		}
	}
	if in == nil || in.Allocates && b.assignsReference(decl) {
		return
	}
	if in.Weight = b.weight(); in.Weight <= inlineBudget-unwritten {
		b.Inline = in
	}
}

// assignsReference reports whether decl assigns a pointer or a slice to a field or an element. Escape
// analysis sends what that refers to to the heap, as it does not for a part of a composite literal.
func (b *body) assignsReference(decl *ast.FuncDecl) bool {
	isReferencePart := func(e ast.Expr) bool {
		_, isName := e.(*ast.Ident)
		return !isName && !Is[*types.Basic](b.index.info.TypeOf(e))
	}
	for n := range ast.Preorder(decl.Body) {
		if assign, ok := n.(*ast.AssignStmt); ok && slices.ContainsFunc(assign.Lhs, isReferencePart) {
			return true
		}
	}
	return false
}

func onlyReturnsLiteral(decl *ast.FuncDecl) bool {
	if len(decl.Body.List) != 1 {
		return false
	}
	ret, ok := decl.Body.List[0].(*ast.ReturnStmt)
	if !ok || len(ret.Results) != 1 {
		return false
	}
	_, literal := ret.Results[0].(*ast.FuncLit)
	return literal
}

// inline describes the function but for the blocks from skipped on, or returns
// nil if some of it stays whatever the caller does.
func (b *body) inline(skipped *ssa.BasicBlock) *Inline {
	in := &Inline{Removable: true, Folds: true}
	loads, checks := false, 0
	for _, block := range b.fn.Blocks {
		if skipped != nil && skipped.Dominates(block) {
			continue
		}
		if _, panics := last(block).(*ssa.Panic); panics {
			in.Removable = false // the test that leads here stays
			continue
		}
		if slices.ContainsFunc(block.Instrs, indexesSlice) {
			checks++
		}
		for _, instr := range block.Instrs {
			if !b.inlined(instr, in) {
				return nil
			}
			if load, ok := instr.(*ssa.UnOp); ok && load.Op == token.MUL && !b.origin(load.X).local {
				loads = true
			}
			if IsOperation(instr) {
				in.Ops++
			}
		}
	}
	// A store of what was loaded, as in c.n++, stays even in a local variable.
	in.Removable = in.Removable && (!loads || len(in.Stores) == 0)
	// So does a test of one element that decides whether the index of another is checked.
	in.Removable = in.Removable && checks <= 1
	in.Folds = in.Folds && !loads && len(in.Stores) == 0 && !in.Allocates
	if !in.Removable && !in.Folds {
		return nil
	}
	return in
}

func indexesSlice(instr ssa.Instruction) bool {
	element, ok := instr.(*ssa.IndexAddr)
	return ok && Is[*types.Slice](element.X.Type())
}

// inlined adds instr to in, and reports whether the compiler can do without it.
func (b *body) inlined(instr ssa.Instruction, in *Inline) bool {
	stores := func(addr ssa.Value) bool {
		o := b.origin(addr)
		if !o.local {
			in.Stores = append(in.Stores, o.Input)
		}
		return o.local || o.Input != Elsewhere
	}
	switch instr := instr.(type) {
	case *ssa.If, *ssa.Return:
		return true
	case *ssa.Store:
		return !VariablyIndexed(instr.Addr) && stores(instr.Addr)
	case *ssa.Alloc:
		in.Allocates = in.Allocates || instr.Heap
	case *ssa.IndexAddr, *ssa.Index, *ssa.Slice:
		in.Folds = false
	case *ssa.Convert:
		if IsBasic(instr.Type(), types.IsString) && Is[*types.Slice](instr.X.Type()) {
			return OnlyCompared(instr)
		}
	case *ssa.BinOp:
		if _, generic := types.Unalias(instr.X.Type()).(*types.TypeParam); generic {
			in.Generic = true
			return true
		}
		if IsBasic(instr.X.Type(), types.IsString) && (instr.Op == token.EQL || instr.Op == token.NEQ) {
			return b.comparesInput(instr.X, in) && b.comparesInput(instr.Y, in)
		}
	case *ssa.Call:
		switch name, args := Builtin(instr); name {
		case "append":
			in.Appended += Listed(args[1])
			return Listed(args[1]) > 0 && !b.origin(args[0]).local && stores(args[0])
		case "":
			callee, args := b.index.Callee(&instr.Call)
			inner := callee.Inline
			if inner == nil || inner.When != nil || inner.Appended > 0 || len(inner.Compares) > 0 || !inner.Fits(&instr.Call) {
				return false
			}
			in.Ops += inner.Ops
			in.Removable, in.Folds, in.Allocates = in.Removable && inner.Removable, in.Folds && inner.Folds, in.Allocates || inner.Allocates
			return !slices.ContainsFunc(inner.Stores, func(i int) bool { return !stores(args[i]) })
		}
	}
	checked, pure := Pure(instr)
	for _, v := range checked {
		if conversion, ok := v.(*ssa.Convert); ok {
			v = conversion.X
		}
		if _, computed := v.(ssa.Instruction); computed {
			in.Removable = false
		}
	}
	return pure
}

// comparesInput adds to in the parameter that v is, as a string, and reports whether it is one.
func (b *body) comparesInput(v ssa.Value, in *Inline) bool {
	if conversion, ok := v.(*ssa.Convert); ok {
		v = conversion.X
	}
	param, ok := v.(*ssa.Parameter)
	in.Compares = append(in.Compares, slices.Index(b.fn.Params, param))
	return ok
}

// Fits reports whether in holds for the type arguments of call.
func (in *Inline) Fits(call *ssa.CallCommon) bool {
	return !in.Generic || !slices.ContainsFunc(call.StaticCallee().TypeArgs(), func(t types.Type) bool { return !IsBasic(t, types.IsOrdered&^types.IsString) })
}

// OnlyCompared reports whether string(b) is used only in comparisons, for which it copies nothing.
func OnlyCompared(conversion *ssa.Convert) bool {
	return !slices.ContainsFunc(*conversion.Referrers(), func(user ssa.Instruction) bool {
		op, ok := user.(*ssa.BinOp)
		return !ok || op.Op == token.ADD
	})
}

// VariablyIndexed reports whether addr lies in an element whose index is no constant.
func VariablyIndexed(addr ssa.Value) bool {
	switch addr := addr.(type) {
	case *ssa.FieldAddr:
		return VariablyIndexed(addr.X)
	case *ssa.IndexAddr:
		_, fixed := addr.Index.(*ssa.Const)
		return !fixed || VariablyIndexed(addr.X)
	}
	return false
}

// Pure reports whether the compiler drops instr if nothing needs its value. It
// returns the operands that stay all the same, for a check at run time.
func Pure(instr ssa.Instruction) (checked []ssa.Value, ok bool) {
	switch instr := instr.(type) {
	case *ssa.Jump, *ssa.Phi, *ssa.Extract, *ssa.ChangeType, *ssa.Field, *ssa.FieldAddr:
		return nil, true
	case *ssa.UnOp:
		return nil, instr.Op != token.ARROW
	case *ssa.Convert:
		return nil, IsBasic(instr.Type(), types.IsNumeric) && IsBasic(instr.X.Type(), types.IsNumeric)
	case *ssa.IndexAddr:
		return []ssa.Value{instr.Index}, true
	case *ssa.Index:
		return []ssa.Value{instr.Index}, true
	case *ssa.Slice:
		return []ssa.Value{instr.Low, instr.High, instr.Max}, true
	case *ssa.Alloc:
		const mostOnStack = 1024 // elements; the compiler's limit is 64 KiB
		array, ok := instr.Type().Underlying().(*types.Pointer).Elem().Underlying().(*types.Array)
		return nil, !ok || array.Len() <= mostOnStack
	case *ssa.BinOp:
		t := instr.X.Type()
		if instr.Op == token.QUO || instr.Op == token.REM {
			return []ssa.Value{instr.Y}, IsBasic(t, types.IsInteger|types.IsFloat)
		}
		// Other comparisons may call a function.
		other, _ := instr.Y.(*ssa.Const)
		return nil, IsBasic(t, types.IsNumeric|types.IsBoolean) || Is[*types.Pointer](t) || other != nil && other.IsNil()
	case *ssa.Call:
		name, args := Builtin(instr)
		cheap := slices.Contains([]string{"len", "cap", "min", "max", "real", "imag", "complex"}, name)
		return nil, cheap && IsBasic(instr.Type(), types.IsNumeric) && !Is[*types.Chan](args[0].Type())
	}
	return nil, false
}

// IsOperation reports whether instr is work of its own, rather than a way to pass a value or control on.
func IsOperation(instr ssa.Instruction) bool {
	switch instr := instr.(type) {
	case *ssa.Jump, *ssa.If, *ssa.Return, *ssa.RunDefers, *ssa.Phi, *ssa.Extract, *ssa.ChangeType, *ssa.MakeClosure:
		return false
	case *ssa.Convert:
		_, pure := Pure(instr)
		return !pure && !OnlyCompared(instr)
	case *ssa.UnOp:
		return instr.Op != token.MUL
	case *ssa.Alloc:
		return instr.Heap
	case *ssa.Store:
		_, throughPointer := instr.Addr.(*ssa.Parameter)
		return throughPointer // an element's or field's address has been counted
	case *ssa.Call:
		name, _ := Builtin(instr)
		return name != ""
	}
	return true
}
