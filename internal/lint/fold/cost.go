package fold

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/perfvet/perfvet/internal/lint/source"
)

// The inliner's figures, from cmd/compile/internal/inline.
const (
	budget        = 80
	closureBudget = 800 // for a literal that is called where it is written
	callCost      = 57
	mathCost      = 16 // of the dearest intrinsic in package math
	never         = 1 << 20
)

func (c *Compiler) inlinable(fn *source.Func) bool { return c.funcCost(fn) <= budget }

func (c *Compiler) funcCost(fn *source.Func) int {
	cost, ok := c.costs[fn]
	if !ok {
		c.costs[fn] = never // for recursion
		if cost = never; fn.Decl.Doc == nil || !slices.ContainsFunc(fn.Decl.Doc.List, forbidsInlining) {
			cost = c.cost(fn.Info, fn.Decl.Body)
		}
		c.costs[fn] = cost
	}
	return cost
}

func forbidsInlining(comment *ast.Comment) bool {
	d, ok := ast.ParseDirective(comment.Pos(), comment.Text)
	return ok && d.Tool == "go" && d.Name != "nosplit" && d.Name != "linkname" && d.Name != "fix"
}

// cost counts a body's nodes as the inliner does. Where the inliner's tree
// differs from the syntax, it rounds up.
func (c *Compiler) cost(info *types.Info, root ast.Node) int {
	cost := 0
	ast.Inspect(root, func(n ast.Node) bool {
		if e, ok := n.(ast.Expr); ok {
			switch tv := info.Types[e]; {
			case tv.Value != nil:
				cost++
				return false
			case tv.IsType(), tv.IsBuiltin():
				return false
			}
		}
		switch n := n.(type) {
		case nil, *ast.BlockStmt, *ast.ExprStmt, *ast.ParenExpr, *ast.DeclStmt, *ast.GenDecl:
		case *ast.CommentGroup:
			return false
		case *ast.DeferStmt, *ast.GoStmt, *ast.SelectStmt, *ast.FuncLit, *ast.TypeSwitchStmt:
			cost += never
			return false
		case *ast.Ident:
			if cost++; info.Defs[n] != nil {
				cost += 2 // the declaration
			}
		case *ast.SelectorExpr:
			if sel := info.Selections[n]; sel != nil {
				cost += len(sel.Index()) + c.cost(info, n.X)
			} else {
				cost++
			}
			return false
		case *ast.IncDecStmt:
			cost += 2
		case *ast.CompositeLit:
			cost++
			if _, ok := info.TypeOf(n).Underlying().(*types.Struct); ok {
				cost += c.fieldsCost(info, n)
				return false
			}
			cost++
		case *ast.CallExpr:
			cost += c.callCost(info, n)
		case *ast.AssignStmt:
			if cost++; len(n.Lhs) > len(n.Rhs) {
				cost += 1 + 5*len(n.Lhs) // through temporaries
			}
		case *ast.ReturnStmt:
			if cost++; len(n.Results) == 1 {
				if results, ok := info.TypeOf(n.Results[0]).(*types.Tuple); ok {
					cost += 1 + 5*results.Len()
				}
			}
		case *ast.UnaryExpr:
			if cost++; n.Op == token.ARROW {
				cost += never
			}
		default:
			cost++
		}
		return true
	})
	return cost
}

func (c *Compiler) fieldsCost(info *types.Info, lit *ast.CompositeLit) int {
	cost := 0
	for _, elt := range lit.Elts {
		if kv, ok := elt.(*ast.KeyValueExpr); ok {
			elt = kv.Value
		}
		cost += 1 + c.cost(info, elt)
	}
	return cost
}

// callCost is what a call adds to its function expression and its arguments.
func (c *Compiler) callCost(info *types.Info, call *ast.CallExpr) int {
	if info.TypeOf(call) == types.Typ[types.Invalid] {
		return never // it uses C
	}
	if info.Types[call.Fun].IsType() {
		if types.Identical(info.TypeOf(call).Underlying(), info.TypeOf(call.Args[0]).Underlying()) || sameBits(info.TypeOf(call), info.TypeOf(call.Args[0]), c.sizes) {
			return 0
		}
		return 1
	}
	if builtin, ok := typeutil.Callee(info, call).(*types.Builtin); ok {
		switch builtin.Name() {
		case "recover":
			return never
		case "panic":
			return 2
		}
		return 1
	}
	callee := typeutil.StaticCallee(info, call)
	if isIntrinsic(callee) && callee.Pkg().Path() == "math/bits" {
		return 1
	}
	if fn := c.index.Func(callee); fn != nil && c.inlinable(fn) {
		return 1 + c.funcCost(fn)
	}
	if isIntrinsic(callee) && callee.Pkg().Path() == "math" {
		return 1 + mathCost
	}
	return 1 + callCost
}

// sameBits reports whether two types are integers of one size.
func sameBits(x, y types.Type, sizes types.Sizes) bool {
	return is(x, types.IsInteger) && is(y, types.IsInteger) && sizes.Sizeof(types.Default(x)) == sizes.Sizeof(types.Default(y))
}
