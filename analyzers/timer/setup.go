package timer

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"iter"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/check"
	"github.com/perfvet/perfvet/internal/effect"
	"github.com/perfvet/perfvet/internal/model"
	"github.com/perfvet/perfvet/internal/program"
	"github.com/perfvet/perfvet/internal/rehearse"
	"github.com/perfvet/perfvet/internal/summary"
)

// heavy is the effort, about a millisecond at the very least, from which setup
// shows in the results of a short run.
const heavy = 1e6

// heavySetup matches costly setup before a b.N loop, with no call of the timer.
func heavySetup(p *check.Pass, b *model.Benchmark) *check.Fault {
	if len(b.Loops) != 1 || b.Loops[0].Kind == model.BLoop || slices.ContainsFunc(b.Calls, isTimer) {
		return nil
	}
	l := b.Loops[0]
	frame, entry := l.Frame, ast.Node(l.Stmt)
	if l.Worker != nil {
		frame, entry = l.Worker.Caller, l.Worker.Call
	}
	body := frame.Body.List
	i := slices.IndexFunc(body, func(s ast.Stmt) bool { return check.Within(entry.Pos(), s) })
	known := func(e ast.Expr) constant.Value {
		def, _ := p.Resolve(e, frame)
		return p.TypesInfo.Types[def].Value
	}
	for j := range i {
		if effect.Effort(p.Source, p.TypesInfo, &ast.BlockStmt{List: body[:j+1]}, known) >= heavy {
			f := check.Faultf(body[j], "this setup is heavy and runs with the timer on, so a share of it is added to each operation; call ResetTimer after it, or use b.Loop").
				Because(l.Stmt.Pos(), "the loop that is meant to be timed")
			return offerReset(p, b, body[i], frame, f)
		}
	}
	return nil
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

// rebuilt matches a loop that spends most of its time building the same object
// for one operation that leaves it as it was:
//
//	for b.Loop() {
//		x := build(constants)
//		Op(x)
//	}
func rebuilt(p *check.Pass, l *model.Loop) *check.Fault {
	if model.Says(l.Benchmark.Name, "new", "build", "cold", "fresh", "setup", "init", "create", "construct", "compile", "first", "e 2 e", "end to end", "per", "each", "with", "and", "uncached", "no cache", "full", "total") {
		return nil
	}
	for _, build := range l.Calls {
		if build.Frame != l.Frame || !build.Timed || build.Conditional || build.Callee == nil || check.NamedFor(l.Benchmark, build.Callee) {
			continue
		}
		op := onlyUser(p, l, build)
		if op == nil || slices.ContainsFunc(p.Operands(build), func(e ast.Expr) bool { return !l.Invariant(e, l.Frame) }) {
			continue
		}
		f := check.Faultf(build.Expr, "%s builds the same thing on each iteration and costs far more than %s, which leaves it unchanged; move it out of the loop", p.Callee(build), p.Callee(op))
		if p.Production(build.Callee) {
			site, once := builtOnce(p, build.Callee)
			if !once {
				continue
			}
			f.Because(site, "production builds it once, here")
		} else if build.Into == nil {
			continue
		}
		if swamps(p, l, build, op) {
			return f
		}
	}
	return nil
}

// onlyUser returns the one call that takes build's result, if that is code under test.
func onlyUser(p *check.Pass, l *model.Loop, build *model.Call) *model.Call {
	results := p.Results(build)
	var users []*model.Call
	for _, c := range l.Calls {
		takes := func(e ast.Expr) bool { return e == build.Expr || len(results) > 0 && p.Root(e) == results[0] }
		if c.Frame == l.Frame && slices.ContainsFunc(p.Operands(c), takes) {
			users = append(users, c)
		}
	}
	if len(users) != 1 || !p.Production(users[0].Callee) {
		return nil
	}
	return users[0]
}

// swamps reports whether, in every rehearsal, build cost several times what its
// one use did, and that use changed nothing.
func swamps(p *check.Pass, l *model.Loop, build, op *model.Call) bool {
	const leastSteps, leastRatio = 200, 2
	trials := p.ResultOf[rehearse.Analyzer].(*rehearse.Stage).Trials(l)
	for _, t := range trials {
		second := t.Iterations[1]
		of := func(c *model.Call) []*rehearse.Call {
			return slices.DeleteFunc(slices.Clone(second.Calls), func(r *rehearse.Call) bool { return r.Expr != c.Expr })
		}
		builds, ops := of(build), of(op)
		if second.Blind || len(builds) != 1 || len(ops) != 1 || ops[0].Change() != rehearse.Unchanged ||
			builds[0].Steps < max(leastSteps, leastRatio*ops[0].Steps) {
			return false
		}
	}
	return len(trials) > 0
}

// builtOnce reports whether production uses the constructor fn, and only ever
// for an object that it keeps: in an initialiser, under a sync.Once, or ahead of
// a loop or a handler that uses it.
func builtOnce(p *check.Pass, fn *types.Func) (token.Pos, bool) {
	id, witness := summary.FuncID(fn), token.NoPos
	for _, pkg := range p.ResultOf[program.Analyzer].(*program.Program).Production.Packages {
		for i, f := range slices.Concat(pkg.Inits, pkg.Funcs) {
			for use, kept := range uses(f.Body, id) {
				if !kept && i >= len(pkg.Inits) {
					return token.NoPos, false
				}
				if !witness.IsValid() {
					witness = program.Pos(p.Pass, f, use.Pos)
				}
			}
		}
	}
	return witness, witness.IsValid()
}

// uses yields the mentions of the function id in body, each with whether its result is kept.
func uses(body *summary.Node, id summary.ID) iter.Seq2[*summary.Node, bool] {
	kept := map[*summary.Node]bool{}
	for n := range body.All() {
		switch {
		case n.Op == summary.Call && n.ID.Package() == "sync":
			for inner := range n.All() {
				kept[inner] = true
			}
		case n.Op == summary.Assign && n.Kids[0].Op == summary.Local:
			if made := n.Kids[len(n.Kids)-1].Bare(); made.ID == id && reusedAfter(body, n) {
				kept[made] = true
			}
		}
	}
	return func(yield func(*summary.Node, bool) bool) {
		for n := range body.All() {
			if (n.Op == summary.Call || n.Op == summary.FuncRef) && n.ID == id && !yield(n, kept[n]) {
				return
			}
		}
	}
}

// reusedAfter reports whether the local that assign sets is used in a loop or a
// function literal that does not hold assign itself.
func reusedAfter(body, assign *summary.Node) bool {
	for n := range body.All() {
		if n.Op != summary.For && n.Op != summary.Range && n.Op != summary.Closure {
			continue
		}
		inside := slices.Collect(n.Kids[1].All())
		isLocal := func(n *summary.Node) bool { return n.Op == summary.Local && n.Int == assign.Kids[0].Int }
		if !slices.Contains(inside, assign) && slices.ContainsFunc(inside, isLocal) {
			return true
		}
	}
	return false
}
