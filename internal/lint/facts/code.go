package facts

import (
	"go/token"
	"iter"
	"slices"
)

// An Instr is an operand or an instruction of a function's SSA form. Maps, slices,
// arrays, fields and atomic values are all read and written through an address.
type Instr struct {
	Op   Op
	Kind Kind // of its value; for an address, of what lies there
	Tok  uint8
	Pos  Pos
	Args []Ref
	Name ID
	Int  int64
}

// A Ref is an index into a function's Code. None is the Ref of nothing.
type Ref int32

// None refers to a value of which nothing is known.
const None Ref = 0

// An Op says what an Instr does, and what its Args are.
type Op uint8

// Operands, which lie in no block.
const (
	Unknown  Op = iota // a value computed from Args
	Const              // Int, or the text Name; of another Kind, the zero of type Name
	Param              // argument Int, a receiver leading
	Free               // the address of captured variable Int
	Global             // the address of the variable Name
	Function           // the function Name
)

// Instructions.
const (
	Alloc   Op = Function + 1 + iota // the address of a new variable of type Name, or array of length Int; Tok is var if it is reassigned
	Make                             // a new slice of length Args[0], map or channel, with elements of type Name
	Closure                          // the literal or method Name, with what it captures or its receiver
	Select                           // the address of the field Name of Args[0]
	Index                            // the address of element Args[1] of Args[0]
	Load                             // what lies at the address Args[0]
	Store                            // puts Args[1] at the address Args[0]
	Has                              // whether the Load or Next Args[0] found an element
	Next                             // the next key of the map or string Args[0]
	Slice                            // Args[0][Args[1]:Args[2]]; Int is the length of an array, or -1
	Unary                            // Tok Args[0]
	Binary                           // Args[0] Tok Args[1]
	Convert                          // Args[0] as another type; between structs, to Name from the type of Const Args[1]; of an unsafe.Pointer, to or from a *Name
	Box                              // Args[0], of type Name, as an interface; Int is 1 if that has methods
	Assert                           // the value in the interface Args[0]
	Phi                              // one of Args, by the block's Preds
	Call                             // of the function Name; Tok is go or defer, if either
	Invoke                           // of the interface method Name on Args[0]
	Dynamic                          // of the function value Args[0]
	Builtin                          // the built-in function Name, or "send"
	Extract                          // result Int of the call Args[0]
	If                               // picks a successor by Args[0]; Name is its text, and Tok is ! if that says the opposite
	Return                           // of Args
)

// Token returns the operator or keyword of in.
func (in *Instr) Token() token.Token { return token.Token(in.Tok) }

// IsCall reports whether in calls a function other than a built-in. Its Int is
// then the number of results, and its Kind is that of the last.
func (in *Instr) IsCall() bool { return in.Op == Call || in.Op == Invoke || in.Op == Dynamic }

// IsAddress reports whether the value of in is a pointer, whatever its Kind.
func (in *Instr) IsAddress() bool {
	return in.Op == Alloc || in.Op == Global || in.Op == Free || in.Op == Select || in.Op == Index
}

// IsZero reports whether ref is a constant that has its type's zero value.
func (f *Func) IsZero(ref Ref) bool { return f.Code[ref].Op == Const && f.Code[ref].Int == 0 }

// Arg returns the Instr that is argument i of in.
func (f *Func) Arg(in *Instr, i int) *Instr { return &f.Code[in.Args[i]] }

// Preset returns the fields of the variable that alloc makes which are set
// before anything can read them. It returns all if the whole variable is.
func (f *Func) Preset(alloc *Instr) (fields []ID, all bool) {
	for _, ref := range alloc.Args {
		if f.Code[ref].Op != Select {
			return nil, true
		}
		fields = append(fields, f.Code[ref].Name)
	}
	return fields, false
}

// IsDispatch reports whether in picks an implementation from a package-level table.
func (f *Func) IsDispatch(in *Instr) bool {
	if in.Op != Index || in.Kind != Callable && in.Kind != Interface {
		return false
	}
	table := f.Arg(in, 0)
	return table.Op == Global || table.Op == Load && f.Arg(table, 0).Op == Global
}

// A Kind is as much of a type as the checks need.
type Kind uint8

// The kinds of type.
const (
	Other Kind = iota
	Bool
	Int
	Float
	String
	Struct // or an array
	Pointer
	List // a slice
	Map
	Callable
	Interface
	Error
)

// Scalar reports whether a value of kind k refers to nothing that can change.
func (k Kind) Scalar() bool { return Bool <= k && k <= String }

// A Block is a run of instructions with no branch but at its end. A function's
// blocks are in an order that can be run once through: a block follows its
// predecessors unless it heads a loop, and the blocks of a loop lie together.
type Block struct {
	From, To     Ref     // its instructions
	Preds, Succs []int32 // for an If, Succs has the block for true, then for false
	Loop         int32   // the innermost loop that holds it, counted from 1, or 0

	Fails bool  // every way on from here panics, stops the test, or returns an error
	Turns bool  // its If decides whether a loop takes a turn
	Join  int32 // where the ways on from here meet again; past the last block if they never do
}

// A Loop is a natural loop of a function.
type Loop struct {
	Head, End int32 // its blocks
	Exit      int32 // the block that follows its last turn; past the last block if none does
	Bound     Ref   // the number or collection, known before it starts, that it runs up to or over
	Pos       Pos
}

// Instrs yields the instructions of block b.
func (f *Func) Instrs(b int32) iter.Seq2[Ref, *Instr] {
	return func(yield func(Ref, *Instr) bool) {
		for ref := f.Blocks[b].From; ref < f.Blocks[b].To; ref++ {
			if !yield(ref, &f.Code[ref]) {
				return
			}
		}
	}
}

// Branch returns the If that ends block b, or nil.
func (f *Func) Branch(b int32) *Instr {
	if len(f.Blocks[b].Succs) != 2 {
		return nil
	}
	return &f.Code[f.Blocks[b].To-1]
}

// Succ returns the block that follows the If of block b, given its outcome.
func (f *Func) Succ(b int32, outcome bool) int32 {
	if outcome {
		return f.Blocks[b].Succs[0]
	}
	return f.Blocks[b].Succs[1]
}

// Checks reports whether the If of block b only looks for a failure, and if so,
// the outcome with which all is well.
func (f *Func) Checks(b int32) (well, ok bool) {
	if f.Blocks[b].Turns {
		return false, false // a search that fails at its end is still a loop
	}
	ifTrue, ifFalse := f.Blocks[f.Succ(b, true)].Fails, f.Blocks[f.Succ(b, false)].Fails
	return ifFalse, ifTrue != ifFalse
}

// onward returns the blocks that follow b if nothing fails and each loop takes one turn.
func (f *Func) onward(b int32) []int32 {
	succs := f.Blocks[b].Succs
	if len(succs) == 2 {
		if well, ok := f.Checks(b); ok {
			succs = []int32{f.Succ(b, well)}
		}
	}
	next := make([]int32, len(succs))
	for i, s := range succs {
		next[i] = f.forward(b, s)
	}
	return next
}

// forward returns the successor s of b, or if that lies back, what follows its loop.
func (f *Func) forward(b, s int32) int32 {
	for s <= b {
		loop := f.Blocks[s].Loop
		if loop == 0 || f.Loops[loop-1].Head != s {
			return int32(len(f.Blocks)) // a goto that makes no natural loop
		}
		s = f.Loops[loop-1].Exit
	}
	return s
}

// Arm returns, in order, the blocks that may run if the If of block b has the
// given outcome, up to where both outcomes meet again.
func (f *Func) Arm(b int32, outcome bool) []int32 {
	var arm []int32
	join := f.Blocks[b].Join
	reached := make([]bool, len(f.Blocks)+1)
	reached[f.forward(b, f.Succ(b, outcome))] = true
	for next := b + 1; next < join; next++ {
		if reached[next] {
			arm = append(arm, next)
			for _, s := range f.onward(next) {
				reached[s] = true
			}
		}
	}
	return arm
}

// Only is [Func.Arm] without the blocks that the other outcome may lead to as well.
func (f *Func) Only(b int32, outcome bool) []int32 {
	other := f.Arm(b, !outcome)
	return slices.DeleteFunc(f.Arm(b, outcome), func(block int32) bool {
		_, shared := slices.BinarySearch(other, block)
		return shared
	})
}

// Names yields the functions and package-level variables that in calls or uses.
func (f *Func) Names(in *Instr) iter.Seq[ID] {
	return func(yield func(ID) bool) {
		if (in.Op == Call || in.Op == Closure) && !yield(in.Name) {
			return
		}
		for _, ref := range in.Args {
			if arg := &f.Code[ref]; (arg.Op == Function || arg.Op == Global) && !yield(arg.Name) {
				return
			}
		}
	}
}

// Holder returns the field or package-level variable that an address is, or is an element of.
func (f *Func) Holder(address *Instr) ID {
	for address.Op == Index || address.Op == Load {
		address = f.Arg(address, 0)
	}
	if address.Op != Select && address.Op != Global {
		return ""
	}
	return address.Name
}

// Calls returns the functions that some blocks of f call by name.
func (f *Func) Calls(blocks []int32) (callees []ID) {
	for _, b := range blocks {
		for _, in := range f.Instrs(b) {
			if in.Op == Call {
				callees = append(callees, in.Name)
			}
		}
	}
	return callees
}
