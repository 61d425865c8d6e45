package effect

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/perfvet/perfvet/internal/lint/source"
)

// stateful gives, for standard types that are not safe for concurrent use,
// prefixes of the methods that change them.
var stateful = map[string][]string{
	"bufio.Reader":          {"Read", "Reset", "Peek", "Discard"},
	"bufio.Scanner":         {"Scan"},
	"bufio.Writer":          {"Write", "Flush", "Reset"},
	"bytes.Buffer":          {"Write", "Read", "Reset", "Truncate", "Next"},
	"bytes.Reader":          {"Read", "Reset", "Seek", "WriteTo"},
	"container/list.List":   {"Push", "Insert", "Move", "Remove"},
	"encoding/json.Decoder": {"Decode", "Token"},
	"hash.Hash":             {"Write", "Reset"},
	"hash.Hash32":           {"Write", "Reset"},
	"hash.Hash64":           {"Write", "Reset"},
	"math/rand.Rand":        {""},
	"math/rand/v2.Rand":     {""},
	"strings.Builder":       {"Write", "Reset"},
	"strings.Reader":        {"Read", "Reset", "Seek", "WriteTo"},
}

// Mutator reports whether the named method changes a value of the standard
// type t, which is not safe for concurrent use.
func Mutator(t types.Type, method string) bool {
	return method != "ReadAt" &&
		slices.ContainsFunc(stateful[source.TypeName(t)], func(prefix string) bool { return strings.HasPrefix(method, prefix) })
}

// outputs gives the argument that a standard function writes to.
var outputs = map[string]int{
	"crypto/rand.Read": 0, "encoding/binary.PutUvarint": 0, "encoding/binary.PutVarint": 0, "encoding/binary.Read": 2,
	"encoding/hex.Decode": 0, "encoding/hex.Encode": 0, "encoding/json.Unmarshal": 1, "encoding/xml.Unmarshal": 1,
	"io.ReadFull": 1, "math/rand.Read": 0, "slices.Reverse": 0, "unicode/utf8.EncodeRune": 0,
}

func isOutput(fn *types.Func, i int) bool {
	j, ok := outputs[fn.FullName()]
	return ok && i == j
}

// Races returns a place where every successful call of fn writes to what its
// input i reaches, if neither fn nor what it calls synchronises.
func Races(x *source.Index, fn *types.Func, i int) (token.Pos, bool) {
	if isOutput(fn, i) {
		return token.NoPos, true
	}
	pos := writesWithin(x, fn, i, maxDepth)
	if !pos.IsValid() {
		return pos, false
	}
	for src := range reachable(x, fn) {
		for n := range ast.Preorder(src.Decl.Body) {
			if Synchronises(src.Info, n) {
				return pos, false
			}
		}
	}
	return pos, true
}

func writesWithin(x *source.Index, fn *types.Func, i, depth int) token.Pos {
	src, v := input(x, fn, i)
	if src == nil || depth == 0 {
		return token.NoPos
	}
	if pos := storeThrough(src, always(src.Decl.Body), v); pos.IsValid() && !succeedsBefore(src, pos) {
		return pos
	}
	for h := range handovers(src.Info, always(src.Decl.Body), v) {
		if succeedsBefore(src, h.call.Pos()) {
			break
		}
		operands := source.Operands(src.Info, h.call)
		if h.input == 0 && len(operands) > len(h.call.Args) && Mutator(src.Info.TypeOf(operands[0]), h.callee.Name()) || isOutput(h.callee, h.input) {
			return h.call.Pos()
		}
		if pos := writesWithin(x, h.callee, h.input, depth-1); pos.IsValid() {
			return pos
		}
	}
	return token.NoPos
}

// succeedsBefore reports whether src may return before pos, other than with an error.
func succeedsBefore(src *source.Func, pos token.Pos) bool {
	for n := range ast.Preorder(src.Decl.Body) {
		ret, ok := n.(*ast.ReturnStmt)
		if !ok || n.End() > pos {
			continue
		}
		if len(ret.Results) == 0 || !types.Identical(src.Info.TypeOf(ret.Results[len(ret.Results)-1]), types.Universe.Lookup("error").Type()) {
			return true
		}
		// A call may yield nil, unless it is one that makes errors.
		if call, ok := ret.Results[len(ret.Results)-1].(*ast.CallExpr); ok {
			if fn := typeutil.StaticCallee(src.Info, call); fn == nil || fn.FullName() != "errors.New" && fn.FullName() != "fmt.Errorf" {
				return true
			}
		}
	}
	return false
}

// storeThrough returns the first of nodes that writes to memory that v reaches.
func storeThrough(src *source.Func, nodes iter.Seq[ast.Node], v *types.Var) token.Pos {
	for n := range nodes {
		for _, place := range Places(src.Info, n) {
			_, whole := n.(*ast.CallExpr)
			if r, indirect := root(src.Info, place); r == v && (indirect || whole) {
				return n.Pos()
			}
		}
	}
	return token.NoPos
}

// Places returns what n assigns, or else the slice or map whose elements it changes.
func Places(info *types.Info, n ast.Node) []ast.Expr {
	switch n := n.(type) {
	case *ast.AssignStmt:
		return slices.DeleteFunc(slices.Clone(n.Lhs), func(e ast.Expr) bool {
			id, ok := e.(*ast.Ident)
			return ok && info.Uses[id] == nil // blank, or declared here
		})
	case *ast.IncDecStmt:
		return []ast.Expr{n.X}
	}
	if name, call := builtin(info, n); name == "copy" || name == "clear" || name == "delete" {
		return call.Args[:1]
	}
	return nil
}

// Synchronises reports whether n may order goroutines: it uses a channel, a
// lock, an atomic variable or anything else from package sync.
func Synchronises(info *types.Info, n ast.Node) bool {
	switch n := n.(type) {
	case *ast.SendStmt, *ast.SelectStmt:
		return true
	case *ast.UnaryExpr:
		return n.Op == token.ARROW
	case *ast.RangeStmt:
		_, channel := info.TypeOf(n.X).Underlying().(*types.Chan)
		return channel
	case *ast.CallExpr:
		fn, ok := typeutil.Callee(info, n).(*types.Func)
		if !ok || fn.Pkg() == nil {
			return false
		}
		name := strings.ToLower(fn.Name())
		return fn.Pkg().Name() == "sync" || fn.Pkg().Name() == "atomic" ||
			slices.Contains([]string{"lock", "rlock", "trylock", "acquire", "wait"}, name)
	}
	return false
}
