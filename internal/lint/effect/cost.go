package effect

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/perfvet/perfvet/internal/lint/source"
)

// Tiny reports whether code takes a few dozen nanoseconds at most: it has no
// loop, waits for nothing, and calls only a little code of the same kind.
func Tiny(x *source.Index, info *types.Info, code ast.Node) bool {
	const maxNodes = 300
	left := maxNodes
	var tiny func(info *types.Info, code ast.Node) bool
	tiny = func(info *types.Info, code ast.Node) bool {
		ok := true
		ast.Inspect(code, func(n ast.Node) bool {
			switch n := n.(type) {
			case nil:
				return false
			case *ast.ForStmt, *ast.RangeStmt, *ast.GoStmt, *ast.SelectStmt, *ast.SendStmt, *ast.BranchStmt:
				ok = false
			case *ast.UnaryExpr:
				ok = ok && n.Op != token.ARROW
			case *ast.CallExpr:
				switch callee := typeutil.Callee(info, n).(type) {
				case *types.Builtin:
					sized := slices.Contains([]string{"make", "copy", "clear"}, callee.Name()) || n.Ellipsis.IsValid()
					ok = ok && !sized
				case *types.Func:
					src := x.Func(callee)
					ok = ok && (isQuick(callee) || src != nil && tiny(src.Info, src.Decl.Body))
				default:
					_, basic := info.TypeOf(n).Underlying().(*types.Basic)
					ok = ok && info.Types[n.Fun].IsType() && basic
				}
			}
			left--
			ok = ok && left > 0
			return ok
		})
		return ok
	}
	return tiny(info, code)
}

// isQuick reports whether fn is a standard function that is tiny, or only reports failure.
func isQuick(fn *types.Func) bool {
	if fn.Pkg() == nil {
		return false
	}
	switch fn.Pkg().Path() {
	case "errors", "math", "math/bits", "sync/atomic", "testing":
		return true
	case "sync":
		return slices.Contains([]string{"Lock", "Unlock", "RLock", "RUnlock"}, fn.Name())
	case "bytes", "strings":
		return slices.Contains([]string{"Len", "ReadByte", "WriteByte", "Reset"}, fn.Name())
	}
	return fn.FullName() == "fmt.Errorf"
}

// Effort returns a lower bound on the work of code, from the loops in it whose
// counts are constants. A unit is one pass of a loop, or about a nanosecond.
// known gives the constant value of an expression of code, or nil.
func Effort(x *source.Index, info *types.Info, code ast.Node, known func(ast.Expr) constant.Value) float64 {
	return (&estimator{x, info, map[*types.Var]float64{}, known, maxDepth}).effort(code)
}

// dear is the effort of a call into other code, an allocation or a map store.
const dear = 20

// dearer gives the least effort of the standard functions that take microseconds.
var dearer = map[string]float64{
	"(*html/template.Template).Parse": 2000, "(*text/template.Template).Parse": 2000,
	"compress/flate.NewWriter": 50_000, "crypto/rsa.GenerateKey": 1e7, "math/rand.NewSource": 5000,
	"os.Open": 2000, "os.ReadFile": 2000, "os.WriteFile": 2000,
	"regexp.Compile": 1000, "regexp.MatchString": 1000, "regexp.MustCompile": 1000,
}

type estimator struct {
	index *source.Index
	info  *types.Info
	sizes map[*types.Var]float64 // numbers, and the lengths of lists
	known func(ast.Expr) constant.Value
	depth int
}

func (e *estimator) effort(code ast.Node) (total float64) {
	ast.Inspect(code, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit, *ast.IfStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt, *ast.GoStmt, *ast.DeferStmt:
			return false
		case *ast.ForStmt:
			total += e.trips(n) * (1 + e.effort(n.Body))
			return false
		case *ast.RangeStmt:
			total += e.size(n.X) * (1 + e.effort(n.Body))
			return false
		case *ast.AssignStmt:
			if v := variable(e.info, n.Lhs[0]); v != nil && len(n.Lhs) == len(n.Rhs) {
				e.sizes[v] = e.size(n.Rhs[0])
			} else if index, ok := n.Lhs[0].(*ast.IndexExpr); ok {
				if _, isMap := e.info.TypeOf(index.X).Underlying().(*types.Map); isMap {
					total += dear
				}
			}
		case *ast.CallExpr:
			total += e.call(n)
		}
		return true
	})
	return total
}

func (e *estimator) trips(loop *ast.ForStmt) float64 {
	cond, _ := loop.Cond.(*ast.BinaryExpr)
	post, _ := loop.Post.(*ast.IncDecStmt)
	init, _ := loop.Init.(*ast.AssignStmt)
	if cond == nil || post == nil || init == nil || post.Tok != token.INC || e.info.Types[init.Rhs[0]].Value == nil {
		return 0
	}
	return max(0, e.size(cond.Y)-e.size(init.Rhs[0]))
}

// size returns the value of a number or the length of a list, or 0 if it is unknown.
func (e *estimator) size(x ast.Expr) float64 {
	c := e.info.Types[x].Value
	if c == nil && e.known != nil {
		c = e.known(x)
	}
	if c != nil {
		n, _ := constant.Float64Val(constant.ToFloat(c))
		return n
	}
	if lit, ok := x.(*ast.CompositeLit); ok {
		return float64(len(lit.Elts))
	}
	if call, ok := x.(*ast.CallExpr); ok {
		switch name, _ := builtin(e.info, call); {
		case name == "make" && len(call.Args) > 1:
			if _, isSlice := e.info.TypeOf(call).Underlying().(*types.Slice); isSlice {
				return e.size(call.Args[1])
			}
		case name == "len", e.info.Types[call.Fun].IsType():
			return e.size(call.Args[0])
		}
	}
	return e.sizes[variable(e.info, x)]
}

func (e *estimator) call(call *ast.CallExpr) float64 {
	callee, ok := typeutil.Callee(e.info, call).(*types.Func)
	if !ok {
		return 0
	}
	operands := source.Operands(e.info, call)
	switch name := callee.FullName(); {
	case dearer[name] > 0:
		return dearer[name]
	case name == "time.Sleep":
		return e.size(call.Args[0])
	case slices.Contains(sorts, name), name == "math/rand.Perm":
		return dear * e.size(call.Args[0])
	}
	src := e.index.Func(callee)
	if src == nil || e.depth == 0 {
		return dear
	}
	inner := &estimator{e.index, src.Info, map[*types.Var]float64{}, nil, e.depth - 1}
	for i, v := range src.Inputs() {
		if i == len(src.Inputs())-1 && src.Signature().Variadic() && !call.Ellipsis.IsValid() {
			inner.sizes[v] = float64(len(operands) - i)
		} else if i < len(operands) {
			inner.sizes[v] = e.size(operands[i])
		}
	}
	return inner.effort(src.Decl.Body)
}
