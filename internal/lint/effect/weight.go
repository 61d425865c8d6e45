package effect

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// The inliner's figures, from cmd/compile/internal/inline.
const (
	inlineBudget = 80
	callWeight   = 57
	never        = 1 << 20
)

// unwritten allows for nodes that the syntax does not show, such as implicit conversions.
const unwritten = 3

// weight measures a function as the inliner does, in nodes of its syntax, since
// the size of its SSA does not predict that. Where the inliner's tree differs
// from the syntax, it rounds up.
func (b *body) weight() int {
	total := b.ownWeight(b.fn)
	for _, block := range b.fn.Blocks {
		for _, instr := range block.Instrs {
			call, ok := instr.(*ssa.Call)
			if name, _ := Builtin(instr); !ok || name != "" {
				continue
			}
			switch callee, _ := b.index.Callee(&call.Call); {
			case callee.Inline != nil:
				total += callee.Inline.Weight
			case call.Call.StaticCallee() == nil || b.ownWeight(call.Call.StaticCallee()) > inlineBudget:
				total += callWeight
			default:
				total += inlineBudget // it may be inlined too
			}
		}
	}
	return total
}

// ownWeight returns the weight of fn without that of its callees, or 0 if its source is not in view.
func (b *body) ownWeight(fn *ssa.Function) int {
	decl, ok := fn.Syntax().(*ast.FuncDecl)
	switch {
	case !ok || decl.Body == nil:
		return 0
	case decl.Doc != nil && slices.ContainsFunc(decl.Doc.List, forbidsInlining):
		return never
	}
	return b.nodes(decl.Body)
}

func forbidsInlining(comment *ast.Comment) bool {
	d, ok := ast.ParseDirective(comment.Pos(), comment.Text)
	return ok && d.Tool == "go" && d.Name != "nosplit" && d.Name != "linkname" && d.Name != "fix"
}

// nodes returns the weight of root, without that of the functions that it calls.
func (b *body) nodes(root ast.Node) (total int) {
	ast.Inspect(root, func(n ast.Node) bool {
		weight, descend := b.node(n)
		total += weight
		return descend
	})
	return total
}

// node returns the weight of n, and whether that of its children is to be added.
func (b *body) node(n ast.Node) (weight int, descend bool) {
	const temporary = 5 // for each result of a call with several
	info := b.index.info
	if e, ok := n.(ast.Expr); ok {
		switch tv := info.Types[e]; {
		case tv.Value != nil:
			return 1, false
		case tv.IsType(), tv.IsBuiltin():
			return 0, false
		}
	}
	switch n := n.(type) {
	case nil, *ast.BlockStmt, *ast.ExprStmt, *ast.ParenExpr, *ast.DeclStmt, *ast.GenDecl, *ast.CommentGroup, *ast.Comment:
		return 0, true
	case *ast.DeferStmt, *ast.GoStmt, *ast.SelectStmt, *ast.FuncLit, *ast.TypeSwitchStmt:
		return never, false
	case *ast.Ident:
		if info.Defs[n] != nil {
			return 3, false // with its declaration
		}
	case *ast.SelectorExpr:
		if sel := info.Selections[n]; sel != nil {
			return len(sel.Index()) + b.nodes(n.X), false
		}
		return 1, false
	case *ast.IncDecStmt:
		return 2, true
	case *ast.KeyValueExpr:
		return b.nodes(n.Value), false
	case *ast.CompositeLit:
		if Is[*types.Slice](info.TypeOf(n)) {
			return 2 + len(n.Elts), true
		}
		return 1 + len(n.Elts), true
	case *ast.CallExpr:
		if info.Types[n.Fun].IsType() && sameBits(info.TypeOf(n), info.TypeOf(n.Args[0])) {
			return 0, true
		}
	case *ast.AssignStmt:
		if len(n.Lhs) > len(n.Rhs) {
			return 2 + temporary*len(n.Lhs), true
		}
	case *ast.ReturnStmt:
		if len(n.Results) == 1 && Is[*types.Tuple](info.TypeOf(n.Results[0])) {
			return 2 + temporary*info.TypeOf(n.Results[0]).(*types.Tuple).Len(), true
		}
	}
	return 1, true
}

// sameBits reports whether a conversion between two types changes nothing, on a 64-bit machine.
func sameBits(x, y types.Type) bool {
	size := func(t types.Type) int64 { return types.SizesFor("gc", "amd64").Sizeof(types.Default(t)) }
	return types.Identical(x.Underlying(), y.Underlying()) || IsBasic(x, types.IsInteger) && IsBasic(y, types.IsInteger) && size(x) == size(y)
}
