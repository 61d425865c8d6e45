package rehearse

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

// A function is a declared function, a literal, or one that the machine provides.
type function struct {
	obj      *types.Func
	typeArgs []types.Type
	recv     []value // the receiver, if obj is a method

	lit   *ast.FuncLit
	outer *frame

	host func(args []value) value
}

// method returns the method with want's name, bound to a variable of type t.
func (f *frame) method(cell *value, t types.Type, want *types.Func) *function {
	for {
		if *cell == (unknown{}) {
			return &function{obj: want, recv: []value{unknown{}}}
		}
		if types.IsInterface(t) {
			box := (*cell).(boxed)
			if box.typ == nil {
				return &function{obj: want, recv: []value{box.val}}
			}
			cell, t = &box.val, box.typ
		}
		if _, ok := (*cell).(*value); ok && isTesting(want) {
			if b, ok := (*(*cell).(*value)).(*bench); ok {
				return &function{host: func(args []value) value { return f.testing(b, want.Name(), args) }}
			}
		}
		obj, path, _ := types.LookupFieldOrMethod(t, true, want.Pkg(), want.Name())
		if len(path) == 1 {
			return f.bind(obj.(*types.Func), cell, t)
		}
		cell, t = f.field(cell, t, path[:1])
	}
}

// bind binds a method of t itself, or of what t points to.
func (f *frame) bind(method *types.Func, cell *value, t types.Type) *function {
	elem, isPointer := deref(t)
	if isPointer {
		cell = (*cell).(*value)
	}
	fn := &function{obj: method, recv: []value{cell}}
	if _, byPointer := deref(method.Signature().Recv().Type()); !byPointer {
		fn.recv[0] = f.clone(*cell)
	}
	if named, ok := types.Unalias(elem).(*types.Named); ok {
		fn.typeArgs = slices.Collect(named.TypeArgs().Types())
	}
	return fn
}

func (f *frame) call(e *ast.CallExpr) value {
	if f.info.Types[e.Fun].IsType() {
		return f.convert(e.Args[0], f.typeOf(e.Fun))
	}
	if builtin, ok := typeutil.Callee(f.info, e).(*types.Builtin); ok {
		return f.builtin(builtin.Name(), e)
	}
	return f.prepare(e).make()
}

// A pending is a call whose operands have been evaluated.
type pending struct {
	caller *frame
	expr   *ast.CallExpr
	fn     *function
	args   []value
}

func (f *frame) prepare(e *ast.CallExpr) pending {
	fn := f.eval(e.Fun).(*function)
	sig := f.typeOf(e.Fun).Underlying().(*types.Signature)
	last := sig.Params().Len() - 1
	spread := sig.Variadic() && !e.Ellipsis.IsValid()
	args := f.evalList(e.Args, func(i int) types.Type {
		if spread && i >= last {
			return sig.Params().At(last).Type().(*types.Slice).Elem()
		}
		return sig.Params().At(i).Type()
	})
	if spread {
		args = append(args[:last:last], append([]value(nil), args[last:]...))
	}
	return pending{f, e, fn, args}
}

func (p pending) make() value {
	if p.caller.inTest {
		return p.caller.observe(p)
	}
	result, _ := p.caller.invoke(p.fn, p.args)
	return result
}

func (p pending) discard() { p.make() }

// invoke calls fn. If fn has source, it also says which return statement ended it.
func (m *machine) invoke(fn *function, args []value) (result value, exit token.Pos) {
	if m.depth++; m.depth > maxDepth {
		stop("recursion")
	}
	defer func() { m.depth-- }()
	if fn.host != nil {
		return fn.host(args), token.NoPos
	}
	f := &frame{machine: m}
	if fn.lit != nil {
		m.spend(len(fn.outer.vars) / bulk)
		f.info, f.typeArgs, f.vars = fn.outer.info, fn.outer.typeArgs, maps.Clone(fn.outer.vars)
		return f.run(f.info.TypeOf(fn.lit).(*types.Signature), fn.lit.Body, args)
	}
	args = slices.Concat(fn.recv, args)
	src := m.index.Func(fn.obj)
	if src == nil {
		return f.foreign(fn, args), token.NoPos
	}
	if m.current != nil {
		m.current.Guard = token.NoPos // work goes on after it
	}
	sig := src.Signature()
	f.info, f.vars = src.Info, map[*types.Var]*value{}
	if len(fn.typeArgs) > 0 {
		f.typeArgs = map[*types.TypeParam]types.Type{}
		for i, p := range slices.Concat(slices.Collect(sig.TypeParams().TypeParams()), slices.Collect(sig.RecvTypeParams().TypeParams())) {
			f.typeArgs[p] = fn.typeArgs[i]
		}
	}
	if sig.Recv() != nil {
		f.vars[sig.Recv()], args = new(args[0]), args[1:]
	}
	return f.run(sig, src.Decl.Body, args)
}

func (f *frame) run(sig *types.Signature, body *ast.BlockStmt, args []value) (result value, exit token.Pos) {
	f.sig, f.body, f.inTest = sig, body, f.model.InTest(body.Pos())
	for i, arg := range args {
		f.vars[sig.Params().At(i)] = &arg
	}
	for v := range sig.Results().Variables() {
		f.vars[v] = new(f.zero(v.Type()))
		f.results = append(f.results, f.vars[v])
	}
	f.block(body.List)
	for _, call := range slices.Backward(f.deferred) {
		call()
	}
	if f.exit != nil {
		exit = f.exit.Pos()
	}
	results := make([]value, len(f.results))
	for i, cell := range f.results {
		results[i] = *cell
	}
	return pack(results), exit
}

// pack returns a function's results as one value.
func pack(results []value) value {
	if len(results) == 1 {
		return results[0]
	}
	return tuple(results)
}
