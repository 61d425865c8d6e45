package cause

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/run/block"
)

// A place is a field or a variable, known by its name and its package.
type place struct {
	name, pkg string
	kept      bool // it is a field or a package's variable, rather than an argument
}

// disk stands for the file system.
var disk = place{pkg: "os", kept: true}

// A form is how a test looks at a value.
type form int

const (
	presence form = iota // against nil, zero or false
	equal                // against another value
	order                // with <, or the like
)

// A state is something that a test reads and that outlives the call.
type state struct {
	place
	origins
	form   form
	length bool // it is the length that is tested, and not inside a call
	text   string
}

// countsUp reports whether a test holds an object's number against a constant of the package.
func countsUp(states []state) bool {
	isLimit := func(s state) bool { return s.form == order && s.owner.global }
	isCount := func(s state) bool { return s.form == order && !s.length && s.owner.params != 0 && s.key.params == 0 }
	return slices.ContainsFunc(states, isLimit) && slices.ContainsFunc(states, isCount)
}

// read returns the states that e reads, the one nearest to the test first.
func (r *Reader) read(t *test, s *scope, e ast.Expr, f form, depth int) []state {
	if depth <= 0 {
		return nil
	}
	if inner := operand(e); inner != nil {
		return r.read(t, s, inner, f, depth)
	}
	switch e := e.(type) {
	case *ast.BinaryExpr:
		return r.readBinary(t, s, e, f, depth)
	case *ast.IndexExpr:
		return keyed(r.read(t, s, e.X, f, depth), s.sources(e.Index), e)
	case *ast.CallExpr:
		return r.readCall(t, s, e, f, depth)
	case *ast.Ident:
		return r.readVariable(t, s, e, f, depth)
	case *ast.SelectorExpr:
		field := state{place: place{e.Sel.Name, s.fn.File.Package, true}, form: f, text: types.ExprString(e)}
		if field.owner = s.base(e.X, maxDepth); s.declarer(block.LastName(e.X)) == nil && s.fn.File.Imports(e.X) != "" {
			field.pkg = s.fn.File.Imports(e.X)
			return []state{field}
		}
		// A field of an entry is kept under that entry's key.
		holders := r.read(t, s, e.X, f, depth-1)
		for _, h := range holders {
			field.key = field.key.or(h.key)
		}
		return append([]state{field}, holders...)
	}
	return nil
}

// keyed notes that states are looked up by key, in the expression whole if that is not nil.
func keyed(states []state, key origin, whole ast.Expr) []state {
	for i := range states {
		states[i].key = states[i].key.or(key)
	}
	if len(states) > 0 && whole != nil {
		states[0].text = types.ExprString(whole)
	}
	return states
}

func isZero(e ast.Expr) bool {
	return slices.Contains([]string{"nil", "0", `""`, "false", "true"}, types.ExprString(e))
}

func (r *Reader) readBinary(t *test, s *scope, e *ast.BinaryExpr, f form, depth int) []state {
	switch {
	case e.Op.Precedence() != token.EQL.Precedence():
		return slices.Concat(r.read(t, s, e.X, f, depth), r.read(t, s, e.Y, f, depth))
	case isZero(e.Y):
		return r.read(t, s, e.X, presence, depth)
	case isZero(e.X):
		return r.read(t, s, e.Y, presence, depth)
	case e.Op == token.EQL || e.Op == token.NEQ:
		f = equal
	default:
		f = order
	}
	// A field that is compared with an argument remembers the last one.
	return slices.Concat(keyed(r.read(t, s, e.X, f, depth), s.sources(e.Y), nil), keyed(r.read(t, s, e.Y, f, depth), s.sources(e.X), nil))
}

func (r *Reader) readVariable(t *test, s *scope, id *ast.Ident, f form, depth int) (states []state) {
	at, lasts := s.variable(id.Name)
	if lasts {
		states = append(states, state{place: at, origins: origins{owner: s.base(id, maxDepth)}, form: f, text: id.Name})
	}
	if home := s.declarer(id.Name); home != nil && !home.outlasts(s) {
		for _, value := range home.valuesOf(id) {
			states = append(states, r.read(t, home, value, f, depth-2)...)
		}
	}
	return states
}

// variable returns the place of a variable, and whether what it holds outlives the call.
func (s *scope) variable(name string) (at place, lasts bool) {
	at = place{name: name, pkg: s.fn.File.Package}
	home := s.declarer(name)
	if home == nil || home.outlasts(s) {
		at.kept = true
		return at, types.Universe.Lookup(name) == nil && name != "_"
	}
	return at, slices.Contains(home.params, name)
}

// library returns the imported package that a call is of a function of, or "".
func (s *scope) library(call *ast.CallExpr) string {
	if sel, ok := call.Fun.(*ast.SelectorExpr); ok && s.declarer(block.LastName(sel.X)) == nil {
		return s.fn.File.Imports(sel.X)
	}
	return ""
}

func (r *Reader) readCall(t *test, s *scope, call *ast.CallExpr, f form, depth int) (states []state) {
	var args origin
	for _, arg := range call.Args {
		args = args.or(s.sources(arg))
	}
	name, library := block.LastName(call.Fun), s.library(call)
	switch {
	case library == "os" && slices.Contains([]string{"Stat", "Lstat", "Open", "ReadFile", "ReadDir"}, name):
		t.disk = &state{place: disk, origins: origins{s.receiver(), args}, text: "a file on disk"}
		return nil
	case library == "time":
		t.clock = true
	case name == "cap":
		t.capacity = true
	case raisesFlag(call):
		t.once = true
	}
	callees := r.skippedCalls.Resolve(s.fn.File, call)
	for _, callee := range callees {
		states = append(states, r.readCallee(t, s, call, callee, depth-1)...)
	}
	if len(callees) > 0 {
		return states
	}
	// The callee has no counters, as with the methods of sync.Map and of atomic values.
	if sel, ok := call.Fun.(*ast.SelectorExpr); ok && library == "" {
		return keyed(r.read(t, s, sel.X, f, depth), args, nil)
	}
	for _, arg := range call.Args {
		states = append(states, r.read(t, s, arg, f, depth)...)
	}
	for i := range states {
		states[i].length = states[i].length || name == "len"
	}
	return states
}

// raisesFlag reports whether call sets a flag if it is not yet set, which only one call does.
//
//	started.CompareAndSwap(false, true)
func raisesFlag(call *ast.CallExpr) bool {
	name, n := strings.ToLower(block.LastName(call.Fun)), len(call.Args)
	return (name == "cas" || strings.HasPrefix(name, "compareandswap")) && n >= 2 &&
		isZero(call.Args[n-2]) && slices.Contains([]string{"true", "1"}, types.ExprString(call.Args[n-1]))
}

// readCallee returns what the result of a call depends on, by the way that the call goes when it skips.
func (r *Reader) readCallee(t *test, s *scope, call *ast.CallExpr, callee *block.Func, depth int) (states []state) {
	if depth <= 0 || slices.Contains(t.funcs, callee) {
		return nil
	}
	t.funcs = append(t.funcs, callee)
	inner, askedDisk := r.scope(callee), t.disk != nil
	for _, b := range callee.Blocks {
		if !r.skipped.Ran(b) {
			continue
		}
		exprs := t.header(b)
		for _, stmt := range b.Syntax() {
			if ret, ok := stmt.(*ast.ReturnStmt); ok {
				exprs = append(exprs, ret.Results...)
			}
		}
		for _, e := range exprs {
			states = append(states, r.read(t, inner, e, presence, depth)...)
		}
	}
	for i := range states {
		states[i].origins, states[i].length = s.through(call, callee, states[i].origins), false
	}
	if t.disk != nil && !askedDisk {
		t.disk.origins = s.through(call, callee, t.disk.origins)
	}
	return states
}
