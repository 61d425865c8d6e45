package judge

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"github.com/perfvet/perfvet/internal/audit/collect"
	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
)

// A call that is turned away at once runs no more than this many statements.
const idleStatements = 12

// idleCall finds a benchmark whose one timed call always leaves at its first
// guard, with no result and no error.
//
//	func Tally(p *Page) { if p.Size == 0 { return }; ... }
func (j *judge) idleCall() *flaw {
	if len(j.calls) != 1 || !j.calls[0].Func.File.Production() {
		return nil
	}
	timed := j.calls[0].Func
	if j.outsideTests() > idleStatements*j.Later.Runs[timed.Entry()] || j.polls() {
		return nil
	}
	// If this benchmark ever gets past the guard, it is a cache or a used-up input.
	body := unreached(timed, j.Later)
	if body == nil || j.everRan(body) {
		return nil
	}
	sized := j.name.Sized()
	if !sized && j.declares(fault.Idle, fault.Settled, fault.Warm) || j.declares(fault.Failure) && !sized {
		return nil
	}
	twin := j.sibling(func(t *collect.Trace) bool { return sameWork(j.Trace, t) })
	// If another gets past, its author knows of both ways, unless sizes that should differ all leave.
	past := j.sibling(func(t *collect.Trace) bool {
		return t.Later.Ran(body) && (!sized || twin == nil || t.Benchmark == j.Benchmark)
	})
	if past != nil {
		j.excuse("%s gets past the guard at which it leaves", past.Name)
		return nil
	}
	if sized && twin == nil && j.declares(fault.Idle) {
		return nil
	}
	fn := body.Func
	f := &flaw{check: errorpath, at: j.callSite(j.calls[0].Frames),
		message: fmt.Sprintf("every call of %s leaves at its first guard, with no error\nan iteration has %s", fn, statements(j.Later.Statements)),
		related: []finding.Related{pointAt(fn.File, body.GuardLine, "no iteration gets past this guard")}}
	if twin != nil {
		f.message += ", the same as one of " + twin.Name
	}
	return f
}

// polls reports whether the timed code asks a channel or the clock. A guard
// that does so waits for its time to come, and is the work.
func (j *judge) polls() (found bool) {
	for _, b := range j.Later.Blocks() {
		b.Inspect(func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.SelectStmt:
				found = found || !b.File().Test
			case *ast.SelectorExpr:
				found = found || !b.File().Test && b.File().Imports(n.X) == "time"
			}
			return !found
		})
	}
	return found
}

// unreached returns the block that holds the job of fn, if in c every call leaves
// before it with nothing to show. It looks through a function that only calls another.
func unreached(fn *block.Func, c work.Counts) *block.Block {
	graph := c.Graph()
	for depth := 0; len(fn.Entry().Syntax()) == 1 && fn.Entry().Guard() == nil && depth < 4; depth++ {
		var e ast.Expr
		switch stmt := fn.Entry().Syntax()[0].(type) {
		case *ast.ExprStmt:
			e = stmt.X
		case *ast.ReturnStmt:
			if len(stmt.Results) == 1 {
				e = stmt.Results[0]
			}
		}
		call, ok := e.(*ast.CallExpr)
		if !ok {
			break
		}
		callees := slices.DeleteFunc(graph.Resolve(fn.File, call), func(callee *block.Func) bool { return callee == fn })
		if len(callees) != 1 || !callees[0].File.Production() {
			return nil
		}
		fn = callees[0]
	}
	var skipped []*block.Block
	for _, b := range fn.Blocks {
		switch {
		case b.Kind == block.Failure:
			if c.Ran(b) {
				return nil // the call says that it failed
			}
		case !c.Ran(b):
			skipped = append(skipped, b)
		case b.Kind == block.LoopBody, !idles(b, graph):
			return nil
		}
	}
	for _, b := range slices.Backward(skipped) {
		if c.Ran(b.Parent) && holdsJob(b, c) {
			return b
		}
	}
	return nil
}

// idles reports whether b returns no result, and calls nothing whose work the counters would miss.
func idles(b *block.Block, graph *work.Graph) bool {
	if callsUncounted(b, graph) {
		return false
	}
	for _, stmt := range b.Syntax() {
		ret, ok := stmt.(*ast.ReturnStmt)
		if ok && slices.ContainsFunc(ret.Results, func(e ast.Expr) bool { return !isNothing(e) && !passedThrough(e, b) }) {
			return b.Kind == block.After && loopsOverInput(b.Guard(), b.Func) // the sum of nothing
		}
	}
	return b.Kind != block.Branch || len(callsIn(b)) == 0 // a call there is another way to do the job
}

// isNothing reports whether e is nil, zero or empty.
func isNothing(e ast.Expr) bool {
	if lit, ok := e.(*ast.CompositeLit); ok {
		return len(lit.Elts) == 0
	}
	return slices.Contains([]string{"nil", "0", `""`}, types.ExprString(e))
}

// passedThrough reports whether b returns the argument e, for a reason that has nothing to do with it.
//
//	if !f.enabled { return text }
func passedThrough(e ast.Expr, b *block.Block) bool {
	params, _ := b.Func.Params()
	name := types.ExprString(e)
	guard, ok := b.Guard().(*ast.IfStmt)
	return ok && b.Kind == block.Branch && b.Parent.Kind == block.Entry && len(b.Parent.Syntax()) == 1 && guard.Init == nil &&
		slices.Index(params, name) > 0 && b.Func.Method() && !mentions(guard.Cond, func(id string) bool { return slices.Index(params, id) > 0 })
}

// cheapCalls have no counters, and take the same short time whatever they are given.
var cheapCalls = []string{
	"len", "cap", "min", "max", "byte", "rune", "int", "int8", "int16", "int32", "int64", "uint", "uint8", "uint16", "uint32", "uint64",
	"float32", "float64", "Load", "LoadInt32", "LoadUint32", "Lock", "Unlock", "RLock", "RUnlock",
}

// callsUncounted reports whether b calls something whose work the counters would miss.
func callsUncounted(b *block.Block, graph *work.Graph) bool {
	return slices.ContainsFunc(callsIn(b), func(call *ast.CallExpr) bool { return isUncounted(b, call, graph) })
}

// isUncounted is [callsUncounted] for one call that b makes.
func isUncounted(b *block.Block, call *ast.CallExpr, graph *work.Graph) bool {
	return len(graph.Resolve(b.File(), call)) == 0 && !slices.Contains(cheapCalls, block.LastName(call.Fun))
}

// holdsJob reports whether b, which never ran, is where its function would do its job.
func holdsJob(b *block.Block, c work.Counts) bool {
	if b.Kind == block.LoopBody {
		return loopsOverInput(b.Guard(), b.Func)
	}
	// The job follows the guard, or is the whole of a function's last if statement.
	last := !slices.ContainsFunc(b.Func.Blocks, func(other *block.Block) bool { return other != b && other.Parent == b.Parent && c.Ran(other) })
	// In "if err := do(); err != nil", the job is done before the test.
	if guard, plain := b.Guard().(*ast.IfStmt); !plain || b.Kind == block.Branch && (!last || guard.Init != nil || len(results(b.Func)) > 0) {
		return false
	}
	return slices.ContainsFunc(b.Func.Blocks, func(inner *block.Block) bool {
		return inner.Follows(b) && (inner.Kind == block.LoopBody || slices.ContainsFunc(callsIn(inner), func(call *ast.CallExpr) bool {
			return !isErrorValue(call) && block.LastName(call.Fun) != "panic"
		}))
	})
}

// loopsOverInput reports whether stmt is a loop whose bound comes from a
// parameter of fn, other than its receiver and one that is variadic.
func loopsOverInput(stmt ast.Stmt, fn *block.Func) bool {
	var bounds []ast.Node
	switch loop := stmt.(type) {
	case *ast.RangeStmt:
		bounds = []ast.Node{loop.X}
	case *ast.ForStmt:
		bounds = []ast.Node{loop.Init, loop.Cond}
	}
	names, paramTypes := fn.Params()
	isInput := func(name string) bool {
		i := slices.Index(names, name)
		if i < 0 || i == 0 && fn.Method() {
			return false
		}
		_, variadic := paramTypes[i].(*ast.Ellipsis)
		return !variadic
	}
	return slices.ContainsFunc(bounds, func(n ast.Node) bool { return mentions(n, isInput) })
}
