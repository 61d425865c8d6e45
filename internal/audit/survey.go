package audit

import (
	"cmp"
	"context"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"sync"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/lint/driver"
	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/program"
)

// A suite is what the source says about the benchmarks of one package.
type suite struct {
	path       string
	program    *program.Program
	benchmarks []*benchmark
}

// A benchmark is what the source says about a top-level benchmark and its
// sub-benchmarks.
type benchmark struct {
	name     string
	position finding.Position
	scenario bool // it calls perftest

	loops   map[line]loop // the timed ones
	careful map[line]bool // the timed calls whose error or ok is looked at

	// ownCount says that b.N goes where the counters may not follow it, or that
	// the benchmark reports figures of its own.
	ownCount bool
	// tearsDown says that something other than another b.Run may follow a b.Run.
	tearsDown bool
}

type line struct {
	file string
	n    int
}

// A loop is what the source says about a timed loop.
type loop struct {
	overN     bool // it is not driven by b.Loop or pb.Next
	usesIndex bool
	wraps     bool // the body takes a remainder, so that its input may cycle
}

// survey reads the packages that c names, as the linter does.
func survey(ctx context.Context, c Config) (finding.Run, []*suite, error) {
	var mu sync.Mutex
	suites := map[string]*suite{}
	surveyor := &analysis.Analyzer{
		Name:     "survey",
		Doc:      "describe benchmarks for the audit",
		Requires: []*analysis.Analyzer{model.Analyzer, program.Analyzer},
		Run: func(pass *analysis.Pass) (any, error) {
			m, prog := pass.ResultOf[model.Analyzer].(*model.Model), pass.ResultOf[program.Analyzer].(*program.Program)
			mu.Lock()
			defer mu.Unlock()
			s := cmp.Or(suites[prog.Path], &suite{path: prog.Path, program: prog})
			suites[s.path] = s
			for _, b := range m.Benchmarks {
				s.benchmarks = append(s.benchmarks, describe(pass, m, b))
			}
			return nil, nil
		},
	}
	run, err := driver.Run(ctx, driver.Config{
		Dir: c.Dir, Patterns: c.Patterns, Tags: c.Tags, App: c.App, Analyzers: []*analysis.Analyzer{surveyor}, Fresh: true,
	})
	if err != nil {
		return finding.Run{}, nil, err
	}
	return run.Run, slices.SortedFunc(maps.Values(suites), func(a, b *suite) int { return cmp.Compare(a.path, b.path) }), run.Err()
}

func describe(pass *analysis.Pass, m *model.Model, top *model.Benchmark) *benchmark {
	lineOf := func(pos token.Pos) line {
		p := pass.Fset.PositionFor(pos, false)
		return line{p.Filename, p.Line}
	}
	b := &benchmark{
		name:     top.Name,
		position: finding.At(pass.Fset.PositionFor(top.Pos(), false)),
		scenario: slices.ContainsFunc(m.Scenarios, func(s *model.Benchmark) bool { return s.Decl == top.Decl }),
		loops:    map[line]loop{},
		careful:  map[line]bool{},
	}
	runs := map[ast.Node]*model.Frame{} // the calls that lead to a b.Run
	for sub := range m.All() {
		if sub.Decl != top.Decl {
			continue
		}
		b.tearsDown = b.tearsDown || sub.Opaque && (len(sub.Subs) > 0 || len(sub.Loops) == 0)
		b.ownCount = b.ownCount || sub.Opaque
		for _, l := range sub.Loops {
			if l.Timed && !l.Borrowed {
				b.loops[lineOf(l.Stmt.Pos())] = describeLoop(pass.TypesInfo, l)
			}
		}
		for _, call := range sub.Calls {
			handsOver := call.Timed && call.Into == nil && call.Testing() == "" &&
				slices.ContainsFunc(call.Expr.Args, func(arg ast.Expr) bool {
					owner, ok := m.Count(arg, call.Frame)
					return ok && (owner == nil || owner == sub)
				})
			b.ownCount = b.ownCount || handsOver || call.Testing() == "ReportMetric"
			if call.Timed && heeds(pass.TypesInfo, call) {
				b.careful[lineOf(call.Expr.Lparen)] = true
			}
			if call.Testing() == "Run" {
				for expr, frame := call.Expr, call.Frame; expr != nil && frame != nil; expr, frame = frame.Call, frame.Caller {
					runs[expr] = frame
				}
			}
		}
	}
	b.tearsDown = b.tearsDown || !endsWith(runs)
	return b
}

// endsWith reports whether each statement that follows one of calls, in its
// frame, holds another of them.
func endsWith(calls map[ast.Node]*model.Frame) bool {
	holds := func(stmt ast.Stmt) bool {
		for call := range calls {
			if stmt.Pos() <= call.Pos() && call.End() <= stmt.End() {
				return true
			}
		}
		return false
	}
	for _, frame := range calls {
		for n := range ast.Preorder(frame.Body) {
			var list []ast.Stmt
			switch n := n.(type) {
			case *ast.BlockStmt:
				list = n.List
			case *ast.CaseClause:
				list = n.Body
			}
			for i := 1; i < len(list); i++ {
				if holds(list[i-1]) && !holds(list[i]) {
					return false
				}
			}
		}
	}
	return true
}

func describeLoop(info *types.Info, l *model.Loop) loop {
	d := loop{overN: l.Kind == model.BN}
	for n := range ast.Preorder(l.Body) {
		switch n := n.(type) {
		case *ast.Ident:
			d.usesIndex = d.usesIndex || l.Index != nil && info.Uses[n] == l.Index
		case *ast.BinaryExpr:
			d.wraps = d.wraps || n.Op == token.REM || n.Op == token.AND
		}
	}
	return d
}

// heeds reports whether call returns an error or an ok that its caller makes use
// of. A benchmark that does so, and passes, knows that the call fails.
func heeds(info *types.Info, call *model.Call) bool {
	result := info.TypeOf(call.Expr)
	if tuple, ok := result.(*types.Tuple); ok && tuple.Len() > 0 {
		result = tuple.At(tuple.Len() - 1).Type()
	}
	if !types.Identical(result, types.Universe.Lookup("error").Type()) && !types.Identical(result, types.Typ[types.Bool]) {
		return false
	}
	for n := range ast.Preorder(call.Frame.Body) {
		switch n := n.(type) {
		case *ast.ExprStmt:
			if n.X == call.Expr {
				return false
			}
		case *ast.AssignStmt:
			if len(n.Rhs) == 1 && n.Rhs[0] == call.Expr {
				id, _ := n.Lhs[len(n.Lhs)-1].(*ast.Ident)
				return id != nil && id.Name != "_" && examined(info, call.Frame.Body, info.ObjectOf(id), n.End())
			}
		}
	}
	return true
}

// examined reports whether body does more with the variable err after pos than
// to assign it, or to pass over the rest of an iteration when it is set.
func examined(info *types.Info, body *ast.BlockStmt, err types.Object, pos token.Pos) (found bool) {
	ast.Inspect(body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			found = found || info.Uses[n] == err && n.Pos() > pos
		case *ast.AssignStmt:
			return slices.ContainsFunc(n.Rhs, func(e ast.Expr) bool { _, plain := e.(*ast.Ident); return !plain })
		case *ast.IfStmt:
			test, _ := n.Cond.(*ast.BinaryExpr)
			if test != nil && test.Op == token.NEQ && info.Types[test.Y].IsNil() && len(n.Body.List) == 1 && n.Else == nil {
				_, passesOver := n.Body.List[0].(*ast.BranchStmt)
				return !passesOver
			}
		}
		return !found
	})
	return found
}
