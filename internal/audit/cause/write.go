package cause

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/run/block"
)

// A change is how a statement writes a place.
type change int

const (
	store change = iota // x[k] = v
	build               // x = make(...), x = append(x, v), x = compute()
	drain               // x++, x = x[1:], x = x.next, x = nil, delete(x, k)
	set                 // x = y
)

// A write is a change to a place.
type write struct {
	place
	how change
}

// region returns the blocks that the longer way runs beyond a fork: the guard,
// what follows in its function, what that calls within a few steps, and what the
// test's own callees do only then.
func (r *Reader) region(f fault.Fork, t *test) []*block.Block {
	var level []*block.Block
	for _, b := range f.Block.Func.Blocks {
		if b.Follows(f.Block) && r.taken.Ran(b) {
			level = append(level, b)
		}
	}
	for _, fn := range t.funcs[1:] {
		for _, b := range fn.Blocks {
			if r.taken.Ran(b) && !r.skipped.Ran(b) {
				level = append(level, b)
			}
		}
	}
	region, seen := slices.Clone(level), map[*block.Func]bool{f.Block.Func: true}
	for range maxDepth / 2 {
		var next []*block.Block
		for _, b := range level {
			for _, callee := range r.takenCalls.Callees(b) {
				if !seen[callee] {
					seen[callee] = true
					next = append(next, slices.DeleteFunc(slices.Clone(callee.Blocks), func(b *block.Block) bool { return !r.taken.Ran(b) })...)
				}
			}
		}
		region, level = append(region, next...), next
	}
	if f.Block.Kind == block.LoopBody || claims(f.From) {
		region = append(region, f.From)
	}
	return region
}

// claims reports whether b tests and fills a place in one step.
func claims(b *block.Block) (found bool) {
	b.Inspect(func(n ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); ok {
			name := block.LastName(call.Fun)
			found = found || name == "LoadOrStore" || strings.HasPrefix(name, "CompareAndSwap") || strings.HasPrefix(name, "Swap")
		}
		return true
	})
	return found
}

// steadyBlocks returns the blocks of the functions of a test that run even when the region does not.
func (r *Reader) steadyBlocks(t *test, region []*block.Block) (blocks []*block.Block) {
	for _, fn := range t.funcs {
		for _, b := range fn.Blocks {
			if r.skipped.Ran(b) && !slices.Contains(region, b) {
				blocks = append(blocks, b)
			}
		}
	}
	return blocks
}

// steadilyWritten reports whether the functions of a test, or those that they call, change s even when the region does not run.
func (r *Reader) steadilyWritten(s state, t *test, region []*block.Block) bool {
	blocks := r.steadyBlocks(t, region)
	for _, b := range slices.Clone(blocks) {
		for _, callee := range r.skippedCalls.Callees(b) {
			blocks = append(blocks, slices.DeleteFunc(slices.Clone(callee.Blocks), func(b *block.Block) bool { return !r.skipped.Ran(b) })...)
		}
	}
	return slices.ContainsFunc(r.writes(blocks), func(w write) bool { return w.place == s.place })
}

// refills reports whether the region moves a number that the test reads one way,
// and every call moves it back. The longer way then comes round again.
//
//	budget -= n; for budget < 0 { budget += period; sample() }
func (r *Reader) refills(f fault.Fork, t *test, region []*block.Block) bool {
	steady := slices.DeleteFunc(slices.Clone(f.From.Func.Blocks), func(b *block.Block) bool { return !r.skipped.Ran(b) || b.Follows(f.Block) })
	rare := slices.DeleteFunc(slices.Clone(region), func(b *block.Block) bool { return slices.Contains(steady, b) })
	return slices.ContainsFunc(t.states, func(s state) bool { return r.direction(steady, s.place)*r.direction(rare, s.place) < 0 })
}

// direction returns 1 if blocks only add to a place, -1 if they only take from it, and otherwise 0.
func (r *Reader) direction(blocks []*block.Block, at place) int {
	signs := map[int]bool{}
	for _, b := range blocks {
		step := func(target ast.Expr, op token.Token) {
			if p, ok := r.scope(b.Func).target(target, false, maxDepth); ok && p == at {
				signs[map[token.Token]int{token.INC: 1, token.ADD_ASSIGN: 1, token.DEC: -1, token.SUB_ASSIGN: -1}[op]] = true
			}
		}
		b.Inspect(func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.IncDecStmt:
				step(n.X, n.Tok)
			case *ast.AssignStmt:
				step(n.Lhs[0], n.Tok)
			}
			return true
		})
	}
	if len(signs) != 1 {
		return 0
	}
	return slices.Collect(maps.Keys(signs))[0]
}

// writes returns what blocks do to places that outlive a call.
func (r *Reader) writes(blocks []*block.Block) (writes []write) {
	for _, b := range blocks {
		s := r.scope(b.Func)
		add := func(target ast.Expr, how change, inside bool) {
			if at, ok := s.target(target, inside, maxDepth); ok && !slices.Contains(writes, write{at, how}) {
				writes = append(writes, write{at, how})
			}
		}
		b.Inspect(func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.IncDecStmt:
				add(n.X, drain, false)
			case *ast.AssignStmt:
				for i, lhs := range n.Lhs {
					add(lhs, s.assignment(lhs, n.Tok, n.Rhs[min(i, len(n.Rhs)-1)]), false)
				}
			case *ast.CallExpr:
				if how, ok := diskChanges[block.LastName(n.Fun)]; ok && s.library(n) == "os" {
					writes = append(writes, write{disk, how})
				} else if target, how := s.callChange(n); target != nil {
					add(target, how, true)
				}
			}
			return true
		})
	}
	return writes
}

// keptArguments returns the parameters from which those blocks that belong to s
// compute a value that outlives the call.
//
//	last.in, last.out = x, compute(x)
func (s *scope) keptArguments(blocks []*block.Block) (o origin) {
	keep := func(target ast.Expr, inside bool, values ...ast.Expr) {
		if at, ok := s.target(target, inside, maxDepth); !ok || !at.kept {
			return
		}
		for _, value := range values {
			// A size is only a hint.
			if call, ok := value.(*ast.CallExpr); !ok || block.LastName(call.Fun) != "make" {
				o = o.or(s.sources(value))
			}
		}
	}
	for _, b := range blocks {
		if b.Func != s.fn {
			continue
		}
		b.Inspect(func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.AssignStmt:
				for i, lhs := range n.Lhs {
					keep(lhs, false, n.Rhs[min(i, len(n.Rhs)-1)])
				}
			case *ast.CallExpr:
				if target, how := s.callChange(n); target != nil && how != drain {
					keep(target, true, n.Args...)
				}
			}
			return true
		})
	}
	for i, name := range s.params {
		if _, shadowed := s.values[name]; shadowed && i < 64 {
			o.params &^= 1 << i
		}
	}
	return o
}

// storesArgument reports whether the entry that blocks add to a state is a value that the caller gives, and not its key.
//
//	scores[member] = score
func (s *scope) storesArgument(to state, blocks []*block.Block) bool {
	for _, b := range blocks {
		for _, stmt := range b.Syntax() {
			assign, ok := stmt.(*ast.AssignStmt)
			if !ok || b.Func != s.fn {
				continue
			}
			entry, ok := assign.Lhs[0].(*ast.IndexExpr)
			if at, _ := s.target(assign.Lhs[0], false, maxDepth); !ok || at != to.place {
				continue
			}
			// An argument that the key is computed from is kept to compare, as by a table of hashes.
			name := types.ExprString(assign.Rhs[0])
			key, given := s.sources(entry.Index).params, s.param(name).params
			if key != 0 && given != 0 && given&key == 0 && s.values[name] == nil {
				return true
			}
		}
	}
	return false
}

// loads reports whether blocks read a file, of the system's or an embedded one.
func (r *Reader) loads(blocks []*block.Block) (found bool) {
	for _, b := range blocks {
		found = found || slices.Contains(fileReads, b.Func.ID())
		b.Inspect(func(n ast.Node) bool {
			// Package time has no counters.
			call, ok := n.(*ast.CallExpr)
			found = found || ok && block.LastName(call.Fun) == "LoadLocation" && r.scope(b.Func).library(call) == "time"
			return true
		})
	}
	return found
}

var fileReads = []string{"os.Open", "os.ReadFile", "embed.FS.Open", "embed.FS.ReadFile"}

var diskChanges = map[string]change{
	"WriteFile": store, "Create": store, "CreateTemp": store, "OpenFile": store, "Rename": store, "Link": store, "CopyFS": store,
	"Remove": drain, "RemoveAll": drain,
}

// callChange returns what a built-in function, or one of package sync or
// sync/atomic, changes. These have no blocks of their own.
func (s *scope) callChange(call *ast.CallExpr) (target ast.Expr, how change) {
	name, args := block.LastName(call.Fun), call.Args
	sel, selected := call.Fun.(*ast.SelectorExpr)
	switch {
	case selected && s.library(call) == "":
		target = sel.X
	case len(args) > 0 && (!selected || s.library(call) == "sync/atomic"):
		target, args = args[0], args[1:]
	default:
		return nil, 0
	}
	has := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return name == p || s.library(call) != "" && strings.HasPrefix(name, p) })
	}
	switch {
	case has("copy", "LoadOrStore"), has("Store", "Swap") && len(args) == 2:
		return target, store
	case has("Store", "Swap", "CompareAndSwap"):
		return target, set
	case has("delete", "clear", "Delete", "LoadAndDelete"), has("Add") && len(args) == 1:
		return target, drain
	}
	return nil, 0
}

// assignment says how lhs is changed by being given rhs.
func (s *scope) assignment(lhs ast.Expr, op token.Token, rhs ast.Expr) change {
	_, element := lhs.(*ast.IndexExpr)
	call, _ := rhs.(*ast.CallExpr)
	mentions := false
	for n := range ast.Preorder(rhs) {
		e, ok := n.(ast.Expr)
		mentions = mentions || ok && types.ExprString(e) == types.ExprString(lhs)
	}
	switch {
	case op == token.OR_ASSIGN && element:
		return store // a set of bits gains an entry
	case op != token.ASSIGN && op != token.DEFINE, types.ExprString(rhs) == "nil":
		return drain
	case element:
		return store
	case call != nil && block.LastName(call.Fun) == "append":
		return build
	case mentions:
		return drain
	case s.builds(rhs, maxDepth):
		return build
	}
	return set
}

// builds reports whether e makes or computes something, rather than naming a constant or a length.
func (s *scope) builds(e ast.Expr, depth int) bool {
	if inner := operand(e); inner != nil {
		return s.builds(inner, depth)
	}
	switch e := e.(type) {
	case *ast.CompositeLit, *ast.FuncLit:
		return true
	case *ast.CallExpr:
		name := block.LastName(e.Fun)
		return name == "make" || name == "new" || name == "append" || types.Universe.Lookup(name) == nil
	case *ast.Ident:
		return depth > 0 && slices.ContainsFunc(s.valuesOf(e), func(value ast.Expr) bool { return s.builds(value, depth/2) })
	}
	return false
}

// target returns the place that is changed by assigning to e or, if inside is
// set, to a part of it.
func (s *scope) target(e ast.Expr, inside bool, depth int) (place, bool) {
	if inner := operand(e); inner != nil {
		return s.target(inner, true, depth)
	}
	switch e := e.(type) {
	case *ast.IndexExpr:
		return s.target(e.X, true, depth)
	case *ast.SelectorExpr:
		return place{e.Sel.Name, s.fn.File.Package, true}, true
	case *ast.Ident:
		at, lasts := s.variable(e.Name)
		if lasts {
			return at, at.kept || inside // to assign a parameter changes only the copy
		}
		//	slot := &db.pages[n]; *slot = page
		if home := s.declarer(e.Name); inside && home != nil && depth > 0 && len(home.valuesOf(e)) > 0 {
			return home.target(home.valuesOf(e)[0], true, depth-1)
		}
	}
	return place{}, false
}
