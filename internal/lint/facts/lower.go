package facts

import (
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// A lowerer turns the SSA form of one function into a Func.
type lowerer struct {
	*summariser
	fn     *Func
	syntax *syntax
	refs   map[ssa.Value]Ref
	order  map[ssa.Instruction]int // within its block
	consts map[constKey]Ref
	spots  []token.Pos // where each Instr is written
	at     token.Pos   // of the instruction being lowered
}

type constKey struct {
	kind Kind
	name ID
	n    int64
}

// lower gives the function the instructions of blocks.
func (l *lowerer) lower(blocks ...[]ssa.Instruction) {
	size := 0
	for _, instrs := range blocks {
		size += len(instrs)
	}
	l.refs, l.order, l.consts = make(map[ssa.Value]Ref, size), make(map[ssa.Instruction]int, size), map[constKey]Ref{}
	l.fn.Code, l.spots = make([]Instr, 0, 2*size), make([]token.Pos, 0, 2*size)
	l.emit(Instr{}) // None
	var operands []*ssa.Value
	for _, instrs := range blocks {
		for _, in := range instrs {
			operands = in.Operands(operands[:0])
			if isStatic(in) {
				l.noteTypeArgs((*operands[0]).(*ssa.Function))
				operands = operands[1:] // the Instr names it
			}
			for _, v := range operands {
				l.operand(*v)
			}
		}
	}
	for _, instrs := range blocks {
		from := Ref(len(l.fn.Code))
		for i, in := range instrs {
			l.at, l.order[in] = in.Pos(), i
			ref := l.instruction(in)
			if v, ok := in.(ssa.Value); ok {
				l.refs[v] = ref
			}
		}
		l.fn.Blocks = append(l.fn.Blocks, Block{From: from, To: Ref(len(l.fn.Code))})
	}
	// These refer to instructions that may come later.
	for _, instrs := range blocks {
		for _, in := range instrs {
			switch in := in.(type) {
			case *ssa.Phi:
				l.fn.Code[l.refs[in]].Args = l.args(in.Edges...)
			case *ssa.Alloc:
				l.fn.Code[l.refs[in]].Args = l.args(l.presets(in)...)
			}
		}
	}
	l.fn.Code = slices.Clone(l.fn.Code) // without spare capacity
}

// isStatic reports whether the first operand of in is the function that it calls or makes a closure of.
func isStatic(in ssa.Instruction) bool {
	if call, ok := in.(ssa.CallInstruction); ok {
		_, named := call.Common().Value.(*ssa.Function)
		return named
	}
	_, ok := in.(*ssa.MakeClosure)
	return ok
}

func (l *lowerer) emit(in Instr) Ref {
	in.Pos = l.pos(l.at)
	l.fn.Code, l.spots = append(l.fn.Code, in), append(l.spots, l.at)
	return Ref(len(l.fn.Code) - 1)
}

func (l *lowerer) args(values ...ssa.Value) []Ref {
	refs := make([]Ref, len(values))
	for i, v := range values {
		refs[i] = l.refs[v]
	}
	return refs
}

// operand lowers v if it is no instruction.
func (l *lowerer) operand(v ssa.Value) {
	if l.refs[v] != None {
		return
	}
	switch v := v.(type) {
	case *ssa.Const:
		l.refs[v] = l.constant(v)
	case *ssa.Parameter:
		l.refs[v] = l.emit(Instr{Op: Param, Kind: kindOf(v.Type()), Int: int64(slices.Index(v.Parent().Params, v))})
	case *ssa.FreeVar:
		l.refs[v] = l.emit(Instr{Op: Free, Int: int64(slices.Index(v.Parent().FreeVars, v))})
	case *ssa.Global:
		l.refs[v] = l.emit(Instr{Op: Global, Kind: kindOf(deref(v.Type())), Name: l.id(v.Object())})
	case *ssa.Function:
		l.noteTypeArgs(v)
		l.refs[v] = l.emit(Instr{Op: Function, Kind: Callable, Name: l.funcID(v)})
	}
}

func (l *lowerer) constant(c *ssa.Const) Ref {
	key, exact := constKey{kind: kindOf(c.Type())}, true
	switch {
	case c.Value == nil:
		key.name = heldStruct(c.Type())
	case key.kind == Bool:
		exact = !l.syntax.computed[constant.BoolVal(c.Value)]
		if constant.BoolVal(c.Value) {
			key.n = 1
		}
	case key.kind == Int:
		key.n, exact = constant.Int64Val(constant.ToInt(c.Value))
	case key.kind == String:
		text := constant.StringVal(c.Value)
		key.name, key.n = ID(text[:min(len(text), maxText)]), int64(len(text))
	case key.kind == Float:
		key.n = int64(constant.Sign(constant.Real(c.Value)))
	default:
		exact = false // it has a type parameter's type
	}
	if !exact {
		return None
	}
	if l.consts[key] == None {
		l.consts[key] = l.emit(Instr{Op: Const, Kind: key.kind, Name: key.name, Int: key.n})
	}
	return l.consts[key]
}

// maxText is how much of a constant string is kept. Its length always is.
const maxText = 100

func (l *lowerer) noteTypeArgs(fn *ssa.Function) {
	for _, t := range fn.TypeArgs() {
		if id := typeID(t); id != "" && !slices.Contains(l.fn.TypeArgs, id) {
			l.fn.TypeArgs = append(l.fn.TypeArgs, id)
		}
	}
}

// noteReflected records what reflection can find in a value whose own type has no
// [Type]: a slice, a map, or a struct that is unnamed or declared in a function.
func (l *lowerer) noteReflected(t types.Type) {
	inside := map[ID]bool{}
	if named, ok := types.Unalias(deref(t)).(*types.Named); ok {
		for arg := range named.TypeArgs().Types() {
			mentionedTypes(arg, inside)
		}
		if obj := named.Obj(); obj.Pkg() != nil && obj.Parent() != obj.Pkg().Scope() {
			mentionedTypes(named.Underlying(), inside)
		}
	} else {
		mentionedTypes(t, inside)
	}
	l.fn.Reflected = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(l.fn.Reflected, maps.Keys(inside)))))
}

func (l *lowerer) value(op Op, v ssa.Value, args ...ssa.Value) Instr {
	return Instr{Op: op, Kind: kindOf(v.Type()), Args: l.args(args...)}
}

func (l *lowerer) instruction(in ssa.Instruction) Ref {
	switch in := in.(type) {
	case *ssa.Jump, *ssa.RunDefers, *ssa.DebugRef:
		return None
	case *ssa.ChangeInterface:
		return l.refs[in.X]
	case *ssa.Range:
		return l.refs[in.X]
	case *ssa.ChangeType:
		return l.changeType(in)
	case *ssa.Extract:
		return l.extract(in)
	case ssa.CallInstruction:
		return l.call(in)
	case *ssa.Field:
		return l.load(l.field(in.X, in.Field))
	case *ssa.FieldAddr:
		return l.field(in.X, in.Field)
	case *ssa.Index:
		return l.load(l.index(in.X, l.refs[in.Index], in.Type()))
	case *ssa.IndexAddr:
		return l.index(in.X, l.refs[in.Index], deref(in.Type()))
	case *ssa.Lookup:
		return l.load(l.index(in.X, l.refs[in.Index], first(in.Type())))
	case *ssa.MapUpdate:
		return l.emit(Instr{Op: Store, Args: []Ref{l.index(in.Map, l.refs[in.Key], in.Value.Type()), l.refs[in.Value]}})
	}
	return l.emit(l.single(in))
}

// single returns the one Instr that stands for in.
func (l *lowerer) single(in ssa.Instruction) (out Instr) {
	switch in := in.(type) {
	case *ssa.Alloc:
		out = Instr{Op: Alloc, Kind: kindOf(deref(in.Type())), Name: heldStruct(deref(in.Type())), Int: arrayLength(in.Type())}
		if stores(in) > 1 {
			out.Tok = uint8(token.VAR)
		}
	case *ssa.MakeSlice:
		out = l.value(Make, in, in.Len)
		out.Name = heldElement(in.Type())
	case *ssa.MakeMap, *ssa.MakeChan:
		out = l.value(Make, in.(ssa.Value))
		out.Name = heldElement(in.(ssa.Value).Type())
	case *ssa.MakeClosure:
		out = l.value(Closure, in, in.Bindings...)
		out.Name = l.funcID(in.Fn.(*ssa.Function))
	case *ssa.MakeInterface:
		out = l.value(Box, in, in.X)
		out.Name = typeID(in.X.Type())
		if iface, ok := in.Type().Underlying().(*types.Interface); ok && iface.NumMethods() > 0 {
			out.Int = 1
		} else {
			l.noteReflected(in.X.Type())
		}
	case *ssa.TypeAssert:
		out = Instr{Op: Assert, Kind: kindOf(in.AssertedType), Args: l.args(in.X)}
	case *ssa.Convert:
		out = l.value(Convert, in, in.X)
		for _, t := range []types.Type{in.Type(), in.X.Type()} {
			if structOf(t) != nil { // the other is an unsafe.Pointer
				out.Name = typeID(t)
			}
		}
	case *ssa.Slice:
		out = l.value(Slice, in, in.X, in.Low, in.High)
		out.Int = arrayLength(in.X.Type())
	case *ssa.BinOp:
		out = l.value(Binary, in, in.X, in.Y)
		out.Tok = uint8(in.Op)
	case *ssa.UnOp:
		out = Instr{Op: Unary, Kind: kindOf(first(in.Type())), Tok: uint8(in.Op), Args: l.args(in.X)}
		if in.Op == token.MUL {
			out.Op, out.Tok = Load, 0
		}
	case *ssa.Next:
		out = Instr{Op: Next, Kind: kindOf(in.Type().(*types.Tuple).At(1).Type()), Args: l.args(in.Iter)}
	case *ssa.Phi:
		out = l.value(Phi, in)
	case *ssa.Store:
		l.noteStore(in.Addr)
		out = Instr{Op: Store, Args: l.args(in.Addr, in.Val)}
	case *ssa.Send:
		out = Instr{Op: Builtin, Name: "send", Args: l.args(in.X)}
	case *ssa.Select:
		out = Instr{Op: Builtin, Name: "send"}
		for _, state := range in.States {
			out.Args = append(out.Args, l.refs[state.Send])
		}
	case *ssa.Panic:
		out = Instr{Op: Builtin, Name: "panic"}
	case *ssa.If:
		out = l.branch(in)
	case *ssa.Return:
		out = Instr{Op: Return, Args: l.args(in.Results...)}
	case ssa.Value:
		out = l.value(Unknown, in, *in.(ssa.Instruction).Operands(nil)[0])
	}
	return out
}

// first returns t, or the first type of a tuple.
func first(t types.Type) types.Type {
	if tuple, ok := t.(*types.Tuple); ok {
		return tuple.At(0).Type()
	}
	return t
}

func (l *lowerer) load(address Ref) Ref {
	return l.emit(Instr{Op: Load, Kind: l.fn.Code[address].Kind, Args: []Ref{address}})
}

func (l *lowerer) index(collection ssa.Value, key Ref, element types.Type) Ref {
	return l.emit(Instr{Op: Index, Kind: kindOf(element), Args: []Ref{l.refs[collection], key}})
}

func (l *lowerer) field(x ssa.Value, i int) Ref {
	field := l.fieldOf(x.Type(), i)
	return l.emit(Instr{Op: Select, Kind: field.Kind, Name: field.ID, Args: l.args(x)})
}

// changeType drops a conversion, unless it gives a struct's fields other IDs.
func (l *lowerer) changeType(in *ssa.ChangeType) Ref {
	from, to := typeID(in.X.Type()), typeID(in.Type())
	if structOf(in.Type()) == nil || from == to {
		return l.refs[in.X]
	}
	source := l.emit(Instr{Op: Const, Kind: Struct, Name: from})
	return l.emit(Instr{Op: Convert, Kind: kindOf(in.Type()), Name: to, Args: []Ref{l.refs[in.X], source}})
}

// extract takes apart the tuples of SSA, so that only calls have several results.
func (l *lowerer) extract(in *ssa.Extract) Ref {
	tuple, kind := l.refs[in.Tuple], kindOf(in.Type())
	l.at = l.spots[tuple]
	switch from := in.Tuple.(type) {
	case *ssa.Call:
		return l.emit(Instr{Op: Extract, Kind: kind, Int: int64(in.Index), Args: []Ref{tuple}})
	case *ssa.Next:
		switch in.Index {
		case 0:
			return l.emit(Instr{Op: Has, Kind: Bool, Args: []Ref{tuple}})
		case 1:
			return tuple
		}
		return l.load(l.index(from.Iter, tuple, in.Type()))
	case *ssa.Lookup:
		if in.Index == 1 {
			return l.emit(Instr{Op: Has, Kind: Bool, Args: []Ref{tuple}})
		}
		return tuple
	case *ssa.TypeAssert, *ssa.UnOp:
		if in.Index == 0 {
			return tuple
		}
	}
	return l.emit(Instr{Kind: kind, Args: []Ref{tuple}})
}

func (l *lowerer) call(in ssa.CallInstruction) Ref {
	c := in.Common()
	results := c.Signature().Results()
	out := Instr{Op: Dynamic, Int: int64(results.Len()), Args: l.args(append([]ssa.Value{c.Value}, c.Args...)...)}
	if results.Len() > 0 {
		out.Kind = kindOf(results.At(results.Len() - 1).Type())
	}
	l.at = l.syntax.start(c.Pos())
	switch callee := c.Value.(type) {
	case *ssa.Builtin:
		out.Op, out.Name, out.Args = Builtin, ID(callee.Name()), out.Args[1:]
	case *ssa.Function:
		out.Op, out.Name, out.Args = Call, l.funcID(callee), out.Args[1:]
	}
	if c.IsInvoke() {
		out.Op, out.Name = Invoke, l.id(c.Method)
	}
	switch in.(type) {
	case *ssa.Go:
		out.Tok = uint8(token.GO)
	case *ssa.Defer:
		out.Tok = uint8(token.DEFER)
	}
	for _, arg := range c.Args {
		if kindOf(deref(arg.Type())) != Struct || strings.HasPrefix(string(out.Name), atomic) {
			l.noteStore(arg) // the callee may store there
		}
	}
	if out.Op == Call && strings.HasPrefix(string(out.Name), atomic) && out.Tok == 0 {
		return l.atomically(out)
	}
	return l.emit(out)
}

const atomic = "sync/atomic."

// atomically lowers a call into package sync/atomic as the load or store that it is.
func (l *lowerer) atomically(call Instr) Ref {
	switch name := call.Name.Name(); {
	case strings.HasPrefix(name, "Load"):
		return l.emit(Instr{Op: Load, Kind: call.Kind, Args: call.Args[:1]})
	case strings.HasPrefix(name, "Store"), strings.HasPrefix(name, "CompareAndSwap"):
		l.emit(Instr{Op: Store, Args: []Ref{call.Args[0], call.Args[len(call.Args)-1]}})
		return None
	}
	return l.emit(call)
}
