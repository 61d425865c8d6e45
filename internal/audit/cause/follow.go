package cause

import (
	"go/ast"
	"go/types"
	"regexp"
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
	// An interpreter mixes the object with the input. Where they are told apart again, the input is what the key leaves over.
	configured := o.key.params == 1 || o.key.params&1 != 0 && slices.ContainsFunc(steps, r.usesOtherData)
	switch {
	case o.owner.global && configured && callee.Method() && len(params) > 1:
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

// outlivesOwner reports whether the run that skips gives the function of s nothing that could have kept the work:
// it takes no arguments, or each object that leads to the cache is new, and made from nothing.
// Only the process can then have kept it.
func (r *Reader) outlivesOwner(s Step) bool {
	_, paramTypes := s.Func.Params()
	if s.Func.Lit || len(paramTypes) > 0 && len(s.Owner) == 0 {
		return false
	}
	made := map[string]bool{}
	for _, b := range r.skipped.Blocks() {
		b.Inspect(func(n ast.Node) bool {
			if lit, ok := n.(*ast.CompositeLit); ok && b.File().Production() && isParameterless(b.Func) {
				made[block.LastName(lit.Type)] = true
			}
			return true
		})
	}
	return !slices.ContainsFunc(s.Owner, func(i int) bool { return i >= len(paramTypes) || !made[block.LastName(paramTypes[i])] })
}

func isParameterless(fn *block.Func) bool {
	params, _ := fn.Params()
	return len(params) == 0 && !fn.Lit
}

// usesOtherData reports whether the run that skips hands on, or loops over, a text, a
// collection or a record of the package's that is given to the function of s and does not lead to the cache.
func (r *Reader) usesOtherData(s Step) (found bool) {
	names, paramTypes := s.Func.Params()
	isOtherData := func(e ast.Expr) bool {
		i := slices.Index(names, types.ExprString(e))
		return (i > 0 || i == 0 && !s.Func.Method()) && dataType.MatchString(types.ExprString(paramTypes[i])) && !slices.Contains(s.Key, i) && !slices.Contains(s.Owner, i)
	}
	for _, b := range s.Func.Blocks {
		if !r.skipped.Ran(b) {
			continue
		}
		b.Inspect(func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.CallExpr:
				// A function on the way to the cache may use its arguments only on a miss.
				found = found || block.LastName(n.Fun) != "len" && slices.ContainsFunc(n.Args, isOtherData) && !r.forks(s.Func.File, n)
			case *ast.RangeStmt:
				found = found || isOtherData(n.X)
			}
			return true
		})
	}
	return found
}

var dataType = regexp.MustCompile(`^(string$|any$|interface\{\}$|\[\]|map\[|\*\w+$)`)

// forks reports whether a call is of a function that the run that skips leaves early.
func (r *Reader) forks(file *block.File, call *ast.CallExpr) bool {
	return slices.ContainsFunc(r.skippedCalls.Resolve(file, call), func(callee *block.Func) bool {
		last := callee.Blocks[len(callee.Blocks)-1]
		if last.Kind == block.Failure {
			last = callee.Blocks[len(callee.Blocks)-2]
		}
		return r.taken.Ran(last) && !r.skipped.Ran(last)
	})
}

func step(fn *block.Func, o origins) Step {
	o.key.params &^= o.owner.params
	return Step{fn, o.owner.indexes(), o.key.indexes(), o.owner.global}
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
