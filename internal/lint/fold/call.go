package fold

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math/bits"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/perfvet/perfvet/internal/lint/source"
)

// maxDepth bounds calls within calls.
const maxDepth = 8

// call returns the results of a call, at least one.
func (s *scope) call(e *ast.CallExpr) []*node {
	if s.info.Types[e.Fun].IsType() {
		return []*node{s.convert(s.expr(e.Args[0]), s.info.TypeOf(e.Args[0]), s.info.TypeOf(e))}
	}
	if builtin, ok := typeutil.Callee(s.info, e).(*types.Builtin); ok {
		return []*node{s.builtin(builtin.Name(), e)}
	}
	args := s.operands(e)
	s.keepAlive(args...)
	callee := typeutil.StaticCallee(s.info, e)
	if lit, ok := ast.Unparen(e.Fun).(*ast.FuncLit); ok && s.cost(s.info, lit.Body) <= closureBudget {
		return s.inline(e, s.info, s.info.TypeOf(lit).(*types.Signature), lit.Body, args)
	}
	if s.owner == nil {
		if callee != nil && callee.Pkg() != nil && callee.Pkg().Path() == "testing" {
			s.need(args...) // a check or the timer: no part of the work
			return []*node{either()}
		}
		if src := s.index.Func(callee); src == nil || !s.model.InTest(src.Pos()) {
			if helper := s.helper(e); helper != nil {
				return s.outOfLine(helper.Body, args)
			}
			s.owner = &Call{Expr: e, Callee: callee, Direct: s.direct}
			s.calls = append(s.calls, s.owner)
			defer func() { s.owner = nil }()
		}
	}
	switch src := s.index.Func(callee); {
	case isIntrinsic(callee):
		return []*node{s.intrinsic(callee, args)}
	case src != nil && s.inlinable(src) && s.depth < maxDepth:
		return s.inline(e, src.Info, src.Signature(), src.Decl.Body, args)
	case callee == nil:
		args = append(args, s.mentioned(e.Fun)...)
	}
	return []*node{s.kept(args...)}
}

func (s *scope) operands(e *ast.CallExpr) []*node {
	var args []*node
	operands := source.Operands(s.info, e)
	for i, operand := range operands {
		if i == 0 && len(operands) > len(e.Args) {
			args = append(args, s.receiver(ast.Unparen(e.Fun).(*ast.SelectorExpr)))
		} else {
			args = append(args, s.values(operand)...)
		}
	}
	return args
}

func (s *scope) receiver(e *ast.SelectorExpr) *node {
	if takesAddress(s.info, e) {
		return s.address(e.X)
	}
	if len(s.info.Selections[e].Index()) > 1 {
		return either(s.expr(e.X))
	}
	return s.expr(e.X)
}

// inline puts a function's body in place of a call.
func (s *scope) inline(e *ast.CallExpr, info *types.Info, sig *types.Signature, body *ast.BlockStmt, args []*node) []*node {
	inputs := slices.Collect(sig.Params().Variables())
	if sig.Recv() != nil {
		inputs = slices.Insert(inputs, 0, sig.Recv())
	}
	if sig.Variadic() || len(inputs) != len(args) {
		return []*node{s.kept(args...)}
	}
	operands := source.Operands(s.info, e)
	var returned [][]*node
	callee := *s
	callee.info, callee.body, callee.depth, callee.direct, callee.inner = info, body, s.depth+1, false, nil
	callee.results, callee.returned = slices.Collect(sig.Results().Variables()), &returned
	_, closure := ast.Unparen(e.Fun).(*ast.FuncLit)
	if !closure {
		callee.vars = map[*types.Var]*node{}
	} else if returns(body) {
		// What it assigns before an early return would be lost.
		return []*node{s.opaque(e)}
	}
	callee.typeArgs = map[types.Type]types.Type{}
	for i, v := range inputs {
		switch _, generic := types.Unalias(v.Type()).(*types.TypeParam); {
		case len(operands) != len(args):
		case generic:
			callee.typeArgs[v.Type()] = cmp.Or(s.typeArgs[s.info.TypeOf(operands[i])], s.info.TypeOf(operands[i]))
		case types.IsInterface(v.Type()):
			args[i] = callee.convert(args[i], s.info.TypeOf(operands[i]), v.Type())
		}
		callee.vars[v] = args[i]
	}
	for _, v := range callee.results {
		callee.vars[v] = zero(v.Type())
	}
	callee.stmt(body)

	if len(returned) == 1 && len(returned[0]) > 1 {
		return returned[0][:len(returned[0])-1]
	}
	return []*node{either(slices.Concat(returned...)...)}
}

// outOfLine follows a call of a test's function value. The call stays, as do its
// arguments and results, but the body is compiled like any other.
func (s *scope) outOfLine(body *ast.BlockStmt, args []*node) []*node {
	if s.depth >= maxDepth {
		return []*node{s.kept(args...)}
	}
	s.need(args...)
	s.need(s.mentioned(body)...)
	var returned [][]*node
	callee := &scope{graph: s.graph, info: s.info, body: body, vars: map[*types.Var]*node{}, depth: s.depth + 1, returned: &returned}
	for v := range assigned(s.info, body) {
		if !within(v, body) {
			s.addressed[v] = true
		}
	}
	callee.stmt(body)
	s.need(slices.Concat(returned...)...)
	return []*node{either()}
}

func (s *scope) builtin(name string, e *ast.CallExpr) *node {
	t := s.info.TypeOf(e)
	switch name {
	case "new":
		if s.info.Types[e.Args[0]].IsType() {
			return s.allocate(s.info.TypeOf(e.Args[0]), 1)
		}
	case "make":
		if slice, ok := t.Underlying().(*types.Slice); ok {
			return s.makeSlice(slice, e)
		}
	case "append":
		return s.append(e)
	case "panic":
		s.need(s.mentioned(e)...) // a check
		return either()
	case "len", "cap", "min", "max", "real", "imag", "complex":
		var args []*node
		for _, arg := range e.Args {
			args = append(args, s.expr(arg))
		}
		switch _, channel := s.info.TypeOf(e.Args[0]).Underlying().(*types.Chan); {
		case channel || !is(t, types.IsNumeric):
			return s.kept(args...)
		case name == "len" && args[0].length != nil:
			return s.folded(args[0].length)
		}
		return s.op(args...)
	}
	return s.opaque(e)
}

func (s *scope) makeSlice(t *types.Slice, e *ast.CallExpr) *node {
	length, capacity := s.expr(e.Args[1]), s.expr(e.Args[len(e.Args)-1])
	// Escape analysis comes before folding, and needs a constant in the source.
	if length.constant == nil || s.info.Types[e.Args[len(e.Args)-1]].Value == nil {
		return s.kept(length, capacity)
	}
	n, _ := constant.Int64Val(constant.ToInt(capacity.constant))
	slice := s.allocate(t.Elem(), n)
	slice.length, slice.capacity = length.constant, capacity.constant
	return slice
}

// append is only stores if the slice is known to have room.
func (s *scope) append(e *ast.CallExpr) *node {
	var args []*node
	for _, arg := range e.Args {
		args = append(args, s.expr(arg))
	}
	slice := args[0]
	if slice.memory == nil || slice.length == nil || slice.capacity == nil || e.Ellipsis.IsValid() {
		return s.kept(args...)
	}
	length := constant.BinaryOp(slice.length, token.ADD, constant.MakeInt64(int64(len(args)-1)))
	if constant.Compare(length, token.GTR, slice.capacity) {
		return s.kept(args...)
	}
	slice.memory.inputs = append(slice.memory.inputs, s.op(append(args[1:], s.control)...))
	return &node{memory: slice.memory, length: length, capacity: slice.capacity}
}

// intrinsics are the standard functions that compile to a few instructions with
// no side effect, on amd64 and arm64 alike. Package math/bits is nearly all such.
var intrinsics = []string{
	"math.Abs", "math.Copysign", "math.Sqrt", "math.IsNaN", "math.Signbit",
	"math.Float32bits", "math.Float32frombits", "math.Float64bits", "math.Float64frombits",
	"(encoding/binary.bigEndian).Uint16", "(encoding/binary.bigEndian).Uint32", "(encoding/binary.bigEndian).Uint64",
	"(encoding/binary.littleEndian).Uint16", "(encoding/binary.littleEndian).Uint32", "(encoding/binary.littleEndian).Uint64",
}

// intrinsic folds the bit counts of a constant, as the compiler does.
func (s *scope) intrinsic(fn *types.Func, args []*node) *node {
	if len(args) == 1 && args[0].constant != nil && fn.Pkg().Path() == "math/bits" {
		x, _ := constant.Uint64Val(constant.ToInt(args[0].constant))
		switch strings.TrimRight(fn.Name(), "0123456789") {
		case "OnesCount":
			return s.folded(constant.MakeInt64(int64(bits.OnesCount64(x))))
		case "Len":
			return s.folded(constant.MakeInt64(int64(bits.Len64(x))))
		}
	}
	return s.op(args...)
}

func isIntrinsic(fn *types.Func) bool {
	if fn == nil || fn.Pkg() == nil {
		return false
	}
	if fn.Pkg().Path() == "math/bits" {
		return !strings.HasPrefix(fn.Name(), "Div") && !strings.HasPrefix(fn.Name(), "Rem")
	}
	return slices.Contains(intrinsics, fn.FullName())
}
