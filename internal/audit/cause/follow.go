package cause

import (
	"go/ast"
	"slices"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
)

// follow traces a cache's owner and key outwards, along the calls that led to a
// fork. It is Keyed only if the key comes all the way from the benchmark.
func (r *Reader) follow(f fault.Fork, kept state) (Kind, []Step) {
	callee, o := f.From.Func, kept.origins
	steps := []Step{step(callee, o)}
	at := len(f.Frames) - 1
	if f.Block.Kind == block.Entry {
		at = caller(f.Frames, at)
	}
	for at = caller(f.Frames, at); at >= 0 && !f.Frames[at].InTest(); at = caller(f.Frames, at) {
		frame := f.Frames[at]
		call := callOf(frame, callee)
		if call == nil {
			break // as when the callee is passed to a function without counters
		}
		from := frame.Block.Func
		if params, _ := from.Params(); from.Outer != nil && len(params) == 0 && caller(f.Frames, at) < 0 {
			from = from.Outer // go func() { c.Get(key) }(), whose stack ends here
		}
		o, callee = r.scope(from).through(call, callee, o), from
		steps = append(steps, step(callee, o))
	}
	file := f.From.File()
	params, _ := callee.Params()
	switch {
	case o.owner.global && o.key.params == 1 && callee.Method() && len(params) > 1:
		return Once, steps // the key is a part of the object's configuration, and not of a call's input
	case o.key.typed, file.Std && !file.Own && o.owner.global:
		return Once, steps // the standard library caches what programs have few of
	case o.key.params&^o.owner.params != 0:
		return Keyed, steps
	case o.owner.global:
		return Once, steps
	}
	return Lazy, steps
}

func step(fn *block.Func, o origins) Step {
	o.key.params &^= o.owner.params
	return Step{fn, o.owner.indexes(), o.key.indexes()}
}

// caller returns the index of the nearest frame outside frames[at] that has counters, or -1.
func caller(frames []work.Frame, at int) int {
	for at--; at >= 0 && frames[at].Block == nil; {
		at--
	}
	return max(at, -1)
}

// callOf returns the call that a frame is making of callee, or nil.
func callOf(frame work.Frame, callee *block.Func) *ast.CallExpr {
	calls := callsAt(frame.Block, frame.Line)
	i := slices.IndexFunc(calls, func(call *ast.CallExpr) bool { return !callee.Lit && block.LastName(call.Fun) == callee.Base() })
	if params, _ := callee.Params(); i < 0 && !callee.Method() {
		// It is called through a variable.
		i = slices.IndexFunc(calls, func(call *ast.CallExpr) bool { return len(call.Args) == len(params) })
	}
	if i < 0 {
		return nil
	}
	return calls[i]
}
