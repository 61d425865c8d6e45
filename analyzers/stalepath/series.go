package stalepath

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strconv"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/model"
)

// A series is benchmarks that are written side by side, and that nothing but
// their names and their own code tells apart: the benchmarks of a file, a run of
// b.Run statements, or the rows of a table.
type series []member

// A member is one benchmark of a series.
type member struct {
	*model.Benchmark
	at    ast.Node   // where it is written
	label string     // its name, as far as that is its own
	code  []ast.Node // its function, or the values in its row; nil for a field that the row leaves out
}

// allSeries returns the series of a package.
func allSeries(p *check.Pass) (all []series) {
	files := map[*token.File]int{}
	for _, b := range p.Benchmarks {
		file := p.Fset.File(b.Decl.Pos())
		if _, ok := files[file]; !ok {
			files[file], all = len(all), append(all, nil)
		}
		all[files[file]] = append(all[files[file]], member{b, b.Decl.Name, b.Name, []ast.Node{b.Decl.Body}})
	}
	for b := range p.All() {
		all = append(all, subSeries(p, b)...)
	}
	return slices.DeleteFunc(all, func(s series) bool { return len(s) < 2 || s[0].Generated || s[0].Rerun })
}

// subSeries returns the series among the sub-benchmarks of b.
func subSeries(p *check.Pass, b *model.Benchmark) (all []series) {
	var run series
	var last ast.Node
	for _, c := range b.Testing("Run") {
		i := slices.IndexFunc(b.Subs, func(sub *model.Benchmark) bool { return sub.Run == c.Expr })
		if i < 0 || len(c.Expr.Args) != 2 || b.Subs[i].Frame == nil || len(b.Subs[i].Testing("Name")) > 0 {
			continue // its code is out of sight, or goes by its name
		}
		if before, ok := c.Cursor.Parent().PrevSibling(); !ok || before.Node() != last {
			all, run = append(all, run), nil // what lies between may change their state
		}
		last = c.Cursor.Parent().Node()
		run = append(run, member{b.Subs[i], c.Expr, labelOf(p, c.Expr.Args[0]), []ast.Node{c.Expr.Args[1]}})
		all = append(all, rowsOf(p, b.Subs[i], c))
	}
	return append(all, run)
}

// rowsOf returns the rows of the table for which run runs sub. It returns nil
// unless the table is the function's own, and one string of each row serves only to name it.
func rowsOf(p *check.Pass, sub *model.Benchmark, run *model.Call) (rows series) {
	for c := range run.Cursor.Enclosing((*ast.RangeStmt)(nil)) {
		loop := c.Node().(*ast.RangeStmt)
		written, _ := p.Resolve(loop.X, run.Frame)
		table := model.Literal(written)
		if table == nil || !model.Within(table.Pos(), sub.Decl) || isAltered(p, sub.Decl, p.Variable(loop.X), loop) {
			continue
		}
		name := onlyNames(p, c, sub.Parent)
		if name == nil {
			continue
		}
		fields := slices.DeleteFunc(fieldsOf(p, table), func(field *types.Var) bool { return field == name })
		for _, row := range table.Elts {
			m := member{Benchmark: sub, at: row}
			if entry, keyed := row.(*ast.KeyValueExpr); keyed && name == p.Variable(loop.Key) {
				m.label, m.code = labelOf(p, entry.Key), []ast.Node{entry.Value}
			} else if values := p.Fields(row); values[name] != nil {
				m.label = labelOf(p, values[name])
				for _, field := range fields {
					m.code = append(m.code, values[field])
				}
			}
			if m.code != nil {
				rows = append(rows, m)
			}
		}
		return rows
	}
	return nil
}

// fieldsOf returns the fields that any row of a table sets, in the order of their declaration.
func fieldsOf(p *check.Pass, table *ast.CompositeLit) []*types.Var {
	set := map[*types.Var]ast.Expr{}
	for _, row := range table.Elts {
		maps.Copy(set, p.Fields(row))
	}
	return slices.SortedFunc(maps.Keys(set), func(a, b *types.Var) int { return int(a.Pos() - b.Pos()) })
}

// isAltered reports whether fn does anything with a table but to range over it.
func isAltered(p *check.Pass, fn *ast.FuncDecl, table *types.Var, loop *ast.RangeStmt) bool {
	for n := range ast.Preorder(fn) {
		if id, ok := n.(*ast.Ident); ok && table != nil && p.TypesInfo.Uses[id] == table && n != loop.X {
			return true
		}
	}
	return false
}

// onlyNames returns the key of a range loop, or the field of its value, that is a
// string and goes into the names of b's sub-benchmarks and nowhere else.
func onlyNames(p *check.Pass, loop inspector.Cursor, b *model.Benchmark) *types.Var {
	stmt := loop.Node().(*ast.RangeStmt)
	key, value := p.Variable(stmt.Key), p.Variable(stmt.Value)
	var names, used []*types.Var
	for c := range loop.Preorder((*ast.Ident)(nil)) {
		id := c.Node().(*ast.Ident)
		v, _ := p.TypesInfo.Uses[id].(*types.Var)
		if v == nil || v != key && v != value {
			continue
		}
		if sel, ok := c.Parent().Node().(*ast.SelectorExpr); ok && p.Variable(sel) != nil {
			v = p.Variable(sel)
		}
		if slices.ContainsFunc(b.Subs, func(sub *model.Benchmark) bool { return model.Within(id.Pos(), sub.Run.Args[0]) }) {
			names = append(names, v)
		} else {
			used = append(used, v)
		}
	}
	isName := func(v *types.Var) bool { return v.Type() == types.Typ[types.String] && !slices.Contains(used, v) }
	i := slices.IndexFunc(names, isName)
	if i < 0 || slices.Contains(used, key) || names[i] != key && slices.Contains(used, value) {
		return nil // the row is handed on whole, or its place in the table matters
	}
	return names[i]
}

// labelOf returns the name that e gives, in quotes, or else its source.
func labelOf(p *check.Pass, e ast.Expr) string {
	if c := p.TypesInfo.Types[e].Value; c != nil && c.Kind() == constant.String {
		return strconv.Quote(constant.StringVal(c))
	}
	return types.ExprString(e)
}
