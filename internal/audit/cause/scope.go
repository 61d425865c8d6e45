package cause

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"github.com/perfvet/perfvet/internal/run/block"
)

// maxDepth bounds how far a value is followed through variables and calls.
const maxDepth = 8

// An origin says what a value is made from, as one function sees it.
type origin struct {
	params uint64 // a bit for each, the receiver first
	global bool   // a variable of a package
	typed  bool   // a Go type, or a schema's, of which a program has only so many
}

func (o origin) or(p origin) origin {
	return origin{o.params | p.params, o.global || p.global, o.typed || p.typed}
}

func (o origin) indexes() (list []int) {
	for i := range 64 {
		if o.params&(1<<i) != 0 {
			list = append(list, i)
		}
	}
	return list
}

// A scope answers questions about the variables of one function. It tells apart those
// that share a name, and otherwise pays no regard to the order of statements.
type scope struct {
	fn     *block.Func
	params []string
	types  []ast.Expr
	values map[string][]ast.Expr // all that each local variable is given
	spans  map[ast.Expr]span     // for a value that declares variables, where they can be seen
	outer  *scope
	idle   bool // the run that skips does not call it
}

// A span is a stretch of one file.
type span struct{ from, to token.Pos }

func (r *Reader) scope(fn *block.Func) *scope {
	if s := r.scopes[fn]; s != nil {
		return s
	}
	s := &scope{fn: fn, values: map[string][]ast.Expr{}, spans: map[ast.Expr]span{}, idle: !r.skipped.Ran(fn.Entry())}
	r.scopes[fn] = s
	if fn.Outer != nil {
		s.outer = r.scope(fn.Outer)
	}
	s.params, s.types = fn.Params()
	_, typ, body := fn.Syntax()
	if typ.Results != nil {
		for _, field := range typ.Results.List {
			for _, name := range field.Names {
				s.values[name.Name] = nil
			}
		}
	}
	unrun := r.unrun(fn)
	ast.PreorderStack(body, nil, func(n ast.Node, stack []ast.Node) bool {
		switch n := n.(type) {
		case *ast.AssignStmt:
			if n.Tok != token.DEFINE && unrun[n] {
				break
			}
			for i, lhs := range n.Lhs {
				value := n.Rhs[min(i, len(n.Rhs)-1)]
				s.give(lhs, value, n.Tok == token.DEFINE)
				if n.Tok == token.DEFINE {
					s.spans[value] = span{n.End(), stack[len(stack)-1].End()}
				}
			}
		case *ast.ValueSpec:
			for i, name := range n.Names {
				s.values[name.Name] = append(s.values[name.Name], n.Values[max(0, min(i, len(n.Values)-1)):min(i+1, len(n.Values))]...)
			}
		case *ast.RangeStmt:
			if n.Tok == token.DEFINE {
				s.spans[n.X] = span{n.X.End(), n.End()}
			}
			s.give(n.Key, n.X, n.Tok == token.DEFINE)
			s.give(n.Value, n.X, n.Tok == token.DEFINE)
		case *ast.FuncLit:
			return false
		}
		return true
	})
	return s
}

// unrun returns the statements of fn that neither run came to, if it was called in one.
func (r *Reader) unrun(fn *block.Func) map[ast.Stmt]bool {
	stmts := map[ast.Stmt]bool{}
	for _, b := range fn.Blocks {
		if r.taken.Ran(fn.Entry()) && !r.taken.Ran(b) && !r.skipped.Ran(b) {
			for _, stmt := range b.Syntax() {
				stmts[stmt] = true
			}
		}
	}
	return stmts
}

func (s *scope) give(lhs, value ast.Expr, declares bool) {
	if id, ok := lhs.(*ast.Ident); ok {
		if _, local := s.values[id.Name]; local || declares {
			s.values[id.Name] = append(s.values[id.Name], value)
		}
	}
}

// valuesOf returns what the local variable id may have been given, without what goes to its namesakes.
func (s *scope) valuesOf(id *ast.Ident) []ast.Expr {
	return slices.DeleteFunc(slices.Clone(s.values[id.Name]), func(value ast.Expr) bool {
		seen, declares := s.spans[value]
		return declares && (id.Pos() < seen.from || seen.to < id.Pos())
	})
}

// receiver returns the origin of the function's receiver, if it has one.
func (s *scope) receiver() origin {
	if s.fn.Method() {
		return origin{params: 1}
	}
	return origin{}
}

// declarer returns the scope that declares a name, or nil if it is the package's.
func (s *scope) declarer(name string) *scope {
	for ; s != nil; s = s.outer {
		if _, local := s.values[name]; local || slices.Contains(s.params, name) {
			return s
		}
	}
	return nil
}

// outlasts reports whether the variables of s outlive the calls of user, which
// may be s: it holds the benchmark's loop, or has made the closure user and returned.
func (s *scope) outlasts(user *scope) bool { return s.idle && (s.fn.File.Test || !user.idle) }

// isType reports whether the name of a Go type or method says that it stands for a type.
func isType(name string) bool {
	return typeName.MatchString(name)
}

var typeName = regexp.MustCompile(`(Type|[tT]ype(Of|For)|rtype|Descriptor)$`)

// param returns the origin of a parameter, which is zero if it is none.
func (s *scope) param(name string) origin {
	i := slices.Index(s.params, name)
	if i < 0 || i >= 64 || block.LastName(s.types[i]) == "Context" {
		return origin{}
	}
	return origin{params: 1 << i, typed: isType(block.LastName(s.types[i]))}
}

// sources returns all that e is computed from.
func (s *scope) sources(e ast.Expr) origin { return s.sourcesOf(e, map[string]bool{}) }

func (s *scope) sourcesOf(e ast.Expr, seen map[string]bool) (o origin) {
	ast.Inspect(e, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			o = o.or(s.sourcesOf(n.X, seen))
			return false
		case *ast.KeyValueExpr:
			o = o.or(s.sourcesOf(n.Value, seen))
			return false
		case *ast.CallExpr:
			sel, _ := n.Fun.(*ast.SelectorExpr)
			o.typed = o.typed || isType(block.LastName(n.Fun)) || sel != nil && s.fn.File.Imports(sel.X) == "reflect"
		case *ast.Ident:
			if !seen[n.Name] {
				seen[n.Name], o = true, o.or(s.param(n.Name))
				for _, value := range s.valuesOf(n) {
					o = o.or(s.sourcesOf(value, seen))
				}
			}
		}
		return true
	})
	return o
}

// base returns the object that e is a part of.
func (s *scope) base(e ast.Expr, depth int) (o origin) {
	if inner := operand(e); inner != nil {
		return s.base(inner, depth)
	}
	switch e := e.(type) {
	case *ast.SelectorExpr:
		return s.base(e.X, depth)
	case *ast.IndexExpr:
		return s.base(e.X, depth)
	case *ast.CallExpr:
		if _, method := e.Fun.(*ast.SelectorExpr); (!method || s.library(e) != "") && len(e.Args) > 0 {
			return s.base(e.Args[0], depth) // a conversion, an accessor or a wrapper
		}
		return s.base(e.Fun, depth)
	case *ast.Ident:
		o = s.param(e.Name)
		o.global = s.declarer(e.Name) == nil && types.Universe.Lookup(e.Name) == nil
		for _, value := range s.valuesOf(e) {
			if depth > 0 && o.params == 0 {
				o = o.or(s.base(value, depth/2))
			}
		}
	}
	o.global = o.global && o.params == 0
	return o
}

// operand returns what e leaves the same object, or nil: x for (x), &x, *x, x[i:] and x.(T).
func operand(e ast.Expr) ast.Expr {
	switch e := e.(type) {
	case *ast.ParenExpr:
		return e.X
	case *ast.UnaryExpr:
		return e.X
	case *ast.StarExpr:
		return e.X
	case *ast.SliceExpr:
		return e.X
	case *ast.TypeAssertExpr:
		return e.X
	}
	return nil
}

// origins says whose some state is, and which entry of it is meant.
type origins struct{ owner, key origin }

// through returns o, which is in terms of the parameters of callee, as s sees it at a call.
func (s *scope) through(call *ast.CallExpr, callee *block.Func, o origins) origins {
	args := call.Args
	if sel, ok := call.Fun.(*ast.SelectorExpr); ok && callee.Method() {
		args = slices.Concat([]ast.Expr{sel.X}, args)
	}
	out := origins{origin{global: o.owner.global}, origin{typed: o.key.typed}}
	for i, arg := range args {
		if o.owner.params&(1<<i) != 0 {
			out.owner = out.owner.or(s.base(arg, maxDepth))
		} else if o.key.params&(1<<i) != 0 {
			out.key = out.key.or(s.sources(arg))
		}
	}
	return out
}
