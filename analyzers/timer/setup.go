package timer

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/model"
)

// heavy is the effort, at the very least 4 ms and usually several times that, from
// which setup shows in the results of a one-second run.
const heavy = 4e6

// A layout is the function that holds a benchmark's one b.N loop, or its
// RunParallel, with the timed statements on either side.
type layout struct {
	frame         *model.Frame
	before, after []ast.Stmt
	entry         ast.Stmt
}

func layoutOf(b *model.Benchmark) (lay layout, ok bool) {
	if len(b.Loops) != 1 || b.Loops[0].Kind == model.BLoop || !b.Loops[0].Running || !b.Loops[0].Timed {
		return lay, false
	}
	l := b.Loops[0]
	frame, entry := l.Frame, ast.Node(l.Stmt)
	if l.Worker != nil {
		frame, entry = l.Worker.Caller, l.Worker.Call
	}
	body := frame.Body.List
	holding := func(n ast.Node) int {
		return slices.IndexFunc(body, func(s ast.Stmt) bool { return check.Within(n.Pos(), s) })
	}
	i, from, to := holding(entry), 0, len(body)
	for _, c := range b.Calls {
		switch j := holding(check.Origin(c, frame)); {
		case !isTimer(c) || c.Deferred:
		case j == i || j < 0:
			return lay, false
		case j < i:
			from = max(from, j+1)
		default:
			to = min(to, j)
		}
	}
	return layout{frame, body[from:i], body[i+1 : to], body[i]}, true
}

// firstHeavy returns the statement by which the effort of list becomes heavy, or nil.
func firstHeavy(p *check.Pass, list []ast.Stmt, frame *model.Frame) ast.Stmt {
	for i, stmt := range list {
		if effect.Effort(p.Source, p.TypesInfo, &ast.BlockStmt{List: list[:i+1]}, largest(p, frame)) >= heavy {
			return stmt
		}
	}
	return nil
}

// largest returns a function that gives the largest integer constant that an
// expression of frame stands for, or nil.
func largest(p *check.Pass, frame *model.Frame) func(ast.Expr) constant.Value {
	return func(e ast.Expr) (most constant.Value) {
		for _, row := range p.Rows(e, frame) {
			if c := p.TypesInfo.Types[row].Value; c != nil && c.Kind() == constant.Int && (most == nil || constant.Compare(c, token.GTR, most)) {
				most = c
			}
		}
		return most
	}
}

// heavySetup matches costly setup between the last call of the timer and a b.N loop.
func heavySetup(p *check.Pass, b *model.Benchmark) *check.Fault {
	lay, ok := layoutOf(b)
	if !ok {
		return nil
	}
	stmt := firstHeavy(p, lay.before, lay.frame)
	if stmt == nil {
		return nil
	}
	f := check.Faultf(stmt, "this setup is heavy and runs with the timer on, so a share of it is added to each operation; call ResetTimer after it, or use b.Loop").
		Because(b.Loops[0].Stmt.Pos(), "the loop that is meant to be timed")
	return offerReset(p, b, lay.entry, lay.frame, f)
}

func heavyTeardown(p *check.Pass, b *model.Benchmark) *check.Fault {
	lay, ok := layoutOf(b)
	if !ok {
		return nil
	}
	stmt := firstHeavy(p, lay.after, lay.frame)
	if stmt == nil {
		return nil
	}
	return check.Faultf(stmt, "this teardown is heavy and runs with the timer on, so a share of it is added to each operation; call StopTimer before it, or use b.Loop").
		Because(b.Loops[0].Stmt.Pos(), "the loop that is meant to be timed")
}

// offerReset offers to reset the timer before stmt, a statement of frame.
func offerReset(p *check.Pass, b *model.Benchmark, stmt ast.Stmt, frame *model.Frame, f *check.Fault) *check.Fault {
	if frame != b.Frame || !slices.Contains(frame.Body.List, stmt) {
		return f
	}
	if own := p.Param(b, stmt.Pos()); own != "" {
		indent := strings.Repeat("\t", p.Fset.Position(stmt.Pos()).Column-1)
		f.Fix("Call "+own+".ResetTimer before the loop", stmt.Pos(), stmt.Pos(), own+".ResetTimer()\n"+indent)
	}
	return f
}

// timedInputs matches a timed b.N loop that only prepares for the next one.
// That never amortises, since it grows with b.N too.
func timedInputs(p *check.Pass, b *model.Benchmark) *check.Fault {
	if len(b.Loops) != 2 {
		return nil
	}
	fill, l := b.Loops[0], b.Loops[1]
	if !fill.Timed || !l.Timed || l.Outer != nil || fill.Worker != nil || !slices.Contains(fill.Frame.Body.List, fill.Stmt) {
		return nil
	}
	isProduction := func(c *model.Call) bool { return p.Production(c.Callee) }
	isSubject := func(c *model.Call) bool { return isProduction(c) && check.NamedFor(b, c.Callee) }
	makesInputs := slices.ContainsFunc(fill.Calls, check.IsWork) && !slices.ContainsFunc(fill.Calls, isProduction) &&
		slices.ContainsFunc(l.Calls, isProduction) && feeds(p, fill, l)
	fillsFixture := slices.ContainsFunc(fill.Calls, isProduction) && !slices.ContainsFunc(fill.Calls, isSubject) &&
		slices.ContainsFunc(l.Calls, func(c *model.Call) bool { return isSubject(c) && strings.HasSuffix(b.Name, c.Callee.Name()) })
	if !makesInputs && !fillsFixture || slices.ContainsFunc(fill.Calls, func(c *model.Call) bool { return c.Deferred }) {
		return nil
	}
	f := check.Faultf(fill.Stmt, "this loop prepares b.N inputs with the timer on, so each operation is charged for one; call ResetTimer after it").
		Because(l.Stmt.Pos(), "the loop that is meant to be timed")
	if !makesInputs {
		return f // the pair may be meant, under a poor name
	}
	return offerReset(p, b, l.Stmt, l.Frame, f)
}

// feeds reports whether the loop from assigns to a list that the loop to mentions.
func feeds(p *check.Pass, from, to *model.Loop) bool {
	for n := range ast.Preorder(to.Stmt) {
		if id, ok := n.(*ast.Ident); ok {
			if v, ok := p.TypesInfo.Uses[id].(*types.Var); ok && check.Refers(v.Type()) && from.Changes(v) {
				return true
			}
		}
	}
	return false
}
