package work

import (
	"go/ast"
	"slices"

	"github.com/perfvet/perfvet/internal/run/block"
)

// A Graph says which of the functions that ran a block may have called. It goes
// by their names, since few that ran share one.
type Graph struct {
	counts Counts
	byName map[string][]*block.Func
	each   map[*block.Func]float64 // statements for each call, those of callees included
}

// Graph returns the call graph of c.
func (c Counts) Graph() *Graph {
	g := &Graph{counts: c, byName: map[string][]*block.Func{}, each: map[*block.Func]float64{}}
	for _, fn := range c.Funcs() {
		if !fn.Lit {
			g.byName[fn.Base()] = append(g.byName[fn.Base()], fn)
		}
	}
	return g
}

// Resolve returns the functions that ran, and that a call in file may be of.
func (g *Graph) Resolve(file *block.File, call *ast.CallExpr) []*block.Func {
	name := block.LastName(call.Fun)
	sel, selected := uninstantiated(call.Fun).(*ast.SelectorExpr)
	fits := func(fn *block.Func) bool {
		switch {
		case !selected:
			return fn.Receiver() == "" && fn.File.Package == file.Package
		case file.Imports(sel.X) != "":
			return fn.Receiver() == "" && fn.File.Package == file.Imports(sel.X)
		}
		return fn.Receiver() != ""
	}
	return slices.DeleteFunc(slices.Clone(g.byName[name]), func(fn *block.Func) bool { return !fits(fn) })
}

func uninstantiated(fun ast.Expr) ast.Expr {
	switch fun := ast.Unparen(fun).(type) {
	case *ast.IndexExpr:
		return fun.X
	case *ast.IndexListExpr:
		return fun.X
	default:
		return fun
	}
}

// Callees returns the functions that ran, and that b calls or holds as literals.
func (g *Graph) Callees(b *block.Block) (funcs []*block.Func) {
	b.Inspect(func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.CallExpr:
			funcs = append(funcs, g.Resolve(b.File(), n)...)
		case *ast.FuncLit:
			if fn := b.File().Literal(n); fn != nil && g.counts.Ran(fn.Entry()) {
				funcs = append(funcs, fn)
			}
		}
		return true
	})
	return funcs
}

// Statements estimates the work of all the runs of b, with that of the functions
// that it calls and that follow admits. Each call of a function is taken to cost its mean.
func (g *Graph) Statements(b *block.Block, follow func(*block.Func) bool) float64 {
	runs := g.counts.Runs[b]
	if runs == 0 {
		return 0
	}
	sum := runs * float64(b.Stmts+Heavy*b.Stores)
	for _, fn := range g.Callees(b) {
		if follow(fn) {
			sum += min(runs, g.counts.Runs[fn.Entry()]) * g.eachCall(fn)
		}
	}
	return sum
}

func (g *Graph) eachCall(fn *block.Func) float64 {
	if each, ok := g.each[fn]; ok {
		return each
	}
	g.each[fn] = 0 // for a call that recurs
	sum := 0.0
	for _, b := range fn.Blocks {
		sum += g.Statements(b, func(*block.Func) bool { return true })
	}
	g.each[fn] = sum / g.counts.Runs[fn.Entry()]
	return g.each[fn]
}

// Along returns the counts of g's functions that other runs too, scaled to as
// many calls as other makes. Each block has a path, which stands for it and for
// the callees that other never runs.
func (g *Graph) Along(other Counts) Counts {
	along := Counts{Runs: map[*block.Block]float64{}, Seen: g.counts.Seen}
	apart := func(fn *block.Func) bool { return !other.Ran(fn.Entry()) }
	for _, fn := range other.Funcs() {
		if !g.counts.Ran(fn.Entry()) {
			continue
		}
		scale := other.Runs[fn.Entry()] / g.counts.Runs[fn.Entry()]
		for _, b := range fn.Blocks {
			if g.counts.Ran(b) {
				statements := scale * g.Statements(b, apart)
				along.Runs[b], along.Statements = scale*g.counts.Runs[b], along.Statements+statements
				along.Paths = append(along.Paths, Path{[]Frame{{Block: b, Line: b.Line}}, statements})
			}
		}
	}
	return along
}
