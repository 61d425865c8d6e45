package effect

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// An Index computes the facts of one package's functions, each on first use.
// It is not safe for concurrent use.
type Index struct {
	info     *types.Info
	imported func(*types.Func) *Func
	done     map[*ssa.Function]*Func
}

// NewIndex returns an index of the functions that info describes. imported
// gives the facts of a function whose body was not built, or nil; it may be nil.
func NewIndex(info *types.Info, imported func(*types.Func) *Func) *Index {
	return &Index{info, imported, map[*ssa.Function]*Func{}}
}

// Of returns the facts of fn, which are never nil.
func (x *Index) Of(fn *ssa.Function) *Func {
	if origin := fn.Origin(); origin != nil {
		fn = origin
	}
	if f := x.done[fn]; f != nil {
		return f
	}
	obj, _ := fn.Object().(*types.Func)
	if len(fn.Blocks) == 0 || fn.Syntax() == nil || standard(obj) != nil {
		x.done[fn] = x.unbuilt(obj)
		return x.done[fn]
	}
	x.done[fn] = x.unbuilt(nil) // stands in for a function that its callees call back
	b := &body{index: x, fn: fn, flow: newFlow(fn), Func: new(Func), variables: map[*ssa.Alloc]Place{}}
	b.findUses()
	b.findWork()
	b.findGuards()
	b.findInline()
	x.done[fn] = b.Func
	return b.Func
}

// Object is [Index.Of] for a function or method of prog, or of an interface.
// fn is nil for an unknown function.
func (x *Index) Object(prog *ssa.Program, fn *types.Func) *Func {
	if fn != nil && prog != nil && prog.FuncValue(fn.Origin()) != nil {
		return x.Of(prog.FuncValue(fn.Origin()))
	}
	return x.unbuilt(fn)
}

// unbuilt returns the facts of a function whose body was not built, which are
// never nil. fn is nil for an unknown function.
func (x *Index) unbuilt(fn *types.Func) *Func {
	if fn == nil {
		return &Func{Uses: []Use{{Kind: Writes, Place: elsewhere}}}
	}
	fn = fn.Origin()
	f := standard(fn)
	if f == nil && x.imported != nil {
		f = x.imported(fn)
	}
	if f == nil {
		f = guess(fn)
	}
	return f
}

// Callee returns the facts of what call calls, other than a built-in, and the
// values that become its inputs.
func (x *Index) Callee(call *ssa.CallCommon) (*Func, []ssa.Value) {
	if call.IsInvoke() {
		return x.unbuilt(call.Method), append([]ssa.Value{call.Value}, call.Args...)
	}
	fn := call.StaticCallee()
	closure, isClosure := call.Value.(*ssa.MakeClosure)
	switch {
	case fn == nil:
		return x.unbuilt(nil), call.Args
	case isClosure && fn.Parent() == nil: // a method value
		return x.Of(fn), slices.Concat(closure.Bindings, call.Args)
	case isClosure:
		return x.Of(fn), slices.Concat(call.Args, closure.Bindings)
	}
	return x.Of(fn), call.Args
}

// A body is a function whose facts are being found.
type body struct {
	*Func
	*flow
	index *Index
	fn    *ssa.Function

	variables map[*ssa.Alloc]Place // what each holds a copy of
}

func (b *body) position(pos token.Pos) token.Position {
	at := b.fn.Prog.Fset.Position(pos)
	at.Offset = 0 // lines and columns are all that is shown
	return at
}

// recurses reports whether call is of the function itself.
func (b *body) recurses(call *ssa.CallCommon) bool {
	callee := call.StaticCallee()
	return callee != nil && (callee == b.fn || callee.Origin() == b.fn)
}

// Builtin returns the name of the built-in function that v calls and its arguments, if it calls one.
func Builtin(v any) (name string, args []ssa.Value) {
	if call, ok := v.(ssa.CallInstruction); ok {
		if builtin, ok := call.Common().Value.(*ssa.Builtin); ok {
			return builtin.Name(), call.Common().Args
		}
	}
	return "", nil
}
