package judge

import (
	"fmt"
	"go/ast"
	"maps"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/audit/collect"
	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
	"github.com/perfvet/perfvet/internal/text/human"
)

// unusedSetting finds a row of a table whose rows all time the same work,
// because the timed code never reaches what they vary.
//
//	for _, capacity := range capacities { b.Run(..., func(b *testing.B) { k := NewKeeper(capacity); ... }) }
func (j *judge) unusedSetting() *flaw {
	if j.Loop == nil || j.Loop.Body == nil {
		return nil
	}
	table := tableOf(j.Loop.Body.Func)
	if table == nil {
		return nil
	}
	rows, used := 1, table.used()
	differs := j.sibling(func(t *collect.Trace) bool {
		if !fault.Rows(j.Name, t.Name) || t.Loop == nil || t.Loop.Body != j.Loop.Body {
			return false
		}
		rows++
		// Rows that are given nothing of their own can differ only by chance, or by what the earlier ones leave.
		return !sameWork(j.Trace, t) && (used || len(j.calls) == 0 || !near(j.Later.Statements, t.Later.Statements, 0.1))
	})
	if differs != nil || rows < 2 {
		return nil
	}
	same := fmt.Sprintf("its %s do the same work, %s in an iteration", human.Plural(rows, "row"), statements(j.Later.Statements))
	if !used {
		return &flaw{check: stalepath, at: j.loopSite(),
			message: "the rows of the table differ only in their names, so they all time one thing\n" + same,
			related: []finding.Related{pointAt(table.file, table.file.Position(table.loop.Pos()).Line, "nothing but the name of a row uses this loop's variables")}}
	}
	fields := table.fields(j.Setup)
	if slices.ContainsFunc(fields, j.timedReads) {
		return nil // the setting takes effect, if not on the number of statements
	}
	for _, field := range fields {
		if reader := j.onlyReader(field); reader != nil {
			return &flaw{check: stalepath, at: j.timedSite(reader.Func),
				message: fmt.Sprintf("the rows set %s, which the timed code never gets as far as reading, so they all time one thing\n%s", field, same),
				related: []finding.Related{pointAt(reader.File(), reader.Line, fmt.Sprintf("no row reaches this block of %s, which reads %s", reader.Func, field))}}
		}
	}
	return nil
}

// reads reports whether b selects a field.
func reads(b *block.Block, field string) (found bool) {
	b.Inspect(func(n ast.Node) bool {
		sel, ok := n.(*ast.SelectorExpr)
		found = found || ok && sel.Sel.Name == field
		return !found
	})
	return found
}

// timedReads reports whether later iterations read a field in production code.
func (j *judge) timedReads(field string) bool {
	return slices.ContainsFunc(j.Later.Blocks(), func(b *block.Block) bool { return b.File().Production() && reads(b, field) })
}

// onlyReader returns a block of a timed function that reads a field, if no block
// that reads it is timed and none of those functions' ever runs. Otherwise it returns nil.
func (j *judge) onlyReader(field string) (reader *block.Block) {
	for _, fn := range j.Later.Funcs() {
		if !fn.File.Production() {
			continue
		}
		for _, b := range fn.Blocks {
			switch {
			case !reads(b, field):
			case j.everRan(b):
				return nil
			case reader == nil || b.Line > reader.Line && b.Func == reader.Func:
				reader = b
			}
		}
	}
	return reader
}

// A table is a loop that runs a sub-benchmark for each of its rows.
type table struct {
	file    *block.File
	loop    *ast.RangeStmt
	name    ast.Expr        // the first argument of b.Run
	varying map[string]bool // the loop's variables, and those computed from them
}

// tableOf returns the innermost table that has fn as its sub-benchmark, or nil.
func tableOf(fn *block.Func) (t *table) {
	for ; fn.Outer != nil; fn = fn.Outer {
		_, _, inner := fn.Syntax()
		_, _, outer := fn.Outer.Syntax()
		ast.PreorderStack(outer, nil, func(n ast.Node, stack []ast.Node) bool {
			call, ok := n.(*ast.CallExpr)
			if !ok || block.LastName(call.Fun) != "Run" || len(call.Args) != 2 {
				return true
			}
			if lit, ok := call.Args[1].(*ast.FuncLit); ok && lit.Body == inner {
				for _, above := range stack {
					if loop, ok := above.(*ast.RangeStmt); ok {
						t = &table{file: fn.File, loop: loop, name: call.Args[0]}
					}
				}
			}
			return true
		})
		if t != nil {
			t.findVarying()
			return t
		}
	}
	return nil
}

func (t *table) varies(n ast.Node) bool {
	return mentions(n, func(name string) bool { return t.varying[name] })
}

func (t *table) findVarying() {
	t.varying = map[string]bool{block.LastName(t.loop.Key): true, block.LastName(t.loop.Value): true}
	delete(t.varying, "_")
	for n := range ast.Preorder(t.loop.Body) {
		assign, ok := n.(*ast.AssignStmt)
		if !ok || len(assign.Lhs) != len(assign.Rhs) {
			continue
		}
		for i, lhs := range assign.Lhs {
			if id, ok := lhs.(*ast.Ident); ok && isFormula(assign.Rhs[i]) && t.varies(assign.Rhs[i]) {
				t.varying[id.Name] = true
			}
		}
	}
}

// isFormula reports whether e only computes a value: it calls nothing but what formats a name.
func isFormula(e ast.Expr) bool {
	for n := range ast.Preorder(e) {
		if call, ok := n.(*ast.CallExpr); ok && !slices.Contains([]string{"Sprint", "Sprintf", "Itoa"}, block.LastName(call.Fun)) {
			return false
		}
	}
	return true
}

// used reports whether a row's variables go anywhere but into its name.
func (t *table) used() (found bool) {
	ast.Inspect(t.loop.Body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.AssignStmt:
			if id, ok := n.Lhs[0].(*ast.Ident); ok && len(n.Lhs) == 1 && t.varying[id.Name] && isFormula(n.Rhs[0]) {
				return false
			}
		case *ast.Ident:
			found = found || t.varying[n.Name] && n != t.name
		}
		return n != ast.Node(t.name)
	})
	// A table with no variables repeats a benchmark on purpose.
	return found || !t.varies(t.name)
}

// fields returns the fields in which a row's variables are put, by the table's
// own code or by a function that it calls during setup.
func (t *table) fields(setup work.Counts) []string {
	fields := map[string]bool{}
	collectFields(t.loop.Body, t.varies, fields)
	graph := setup.Graph()
	for n := range ast.Preorder(t.loop.Body) {
		call, ok := n.(*ast.CallExpr)
		if !ok {
			continue
		}
		for _, callee := range graph.Resolve(t.file, call) {
			params, _ := callee.Params()
			params = params[max(0, len(params)-len(call.Args)):]
			isRow := func(name string) bool { i := slices.Index(params, name); return i >= 0 && t.varies(call.Args[i]) }
			_, _, body := callee.Syntax()
			collectFields(body, func(n ast.Node) bool { return mentions(n, isRow) }, fields)
		}
	}
	// A constructor may copy a setting from its configuration.
	given := maps.Clone(fields)
	for _, fn := range setup.Funcs() {
		if fn.File.Production() {
			_, _, body := fn.Syntax()
			collectFields(body, func(n ast.Node) bool { return mentions(n, func(name string) bool { return given[name] }) }, fields)
		}
	}
	return slices.SortedFunc(maps.Keys(fields), strings.Compare)
}

// collectFields notes the fields that body gives a value which varies and is not built by a call.
func collectFields(body ast.Node, varies func(ast.Node) bool, fields map[string]bool) {
	plain := func(e ast.Expr) bool {
		_, literal := e.(*ast.CompositeLit)
		return !literal && isFormula(e) && varies(e)
	}
	for n := range ast.Preorder(body) {
		switch n := n.(type) {
		case *ast.KeyValueExpr:
			if id, ok := n.Key.(*ast.Ident); ok && plain(n.Value) {
				fields[id.Name] = true
			}
		case *ast.AssignStmt:
			if sel, ok := n.Lhs[0].(*ast.SelectorExpr); ok && plain(n.Rhs[0]) {
				fields[sel.Sel.Name] = true
			}
		}
	}
}
