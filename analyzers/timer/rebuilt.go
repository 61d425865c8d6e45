package timer

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/program"
	"github.com/perfvet/perfvet/internal/lint/rehearse"
	"github.com/perfvet/perfvet/internal/lint/summary"
)

// rebuilt matches a loop that spends most of its time building the same object
// for one operation that leaves it as it was:
//
//	for b.Loop() {
//		x := build(constants)
//		Op(x)
//	}
func rebuilt(p *check.Pass, l *model.Loop) *check.Fault {
	if fault.Says(l.Benchmark.Name, "new", "build", "cold", "fresh", "setup", "init", "create", "construct", "compile", "first", "e 2 e", "end to end", "per", "each", "with", "and", "uncached", "no cache", "full", "total") {
		return nil
	}
	for _, build := range l.Calls {
		if !build.Timed || build.Conditional || build.Callee == nil || check.NamedFor(l.Benchmark, build.Callee) {
			continue
		}
		op := onlyUser(p, l, build)
		if op == nil || slices.ContainsFunc(p.Operands(build), func(e ast.Expr) bool { return !l.Invariant(e, build.Frame) }) {
			continue
		}
		if !p.Production(build.Callee) && build.Into == nil || !swamps(p, l, build, op) && !outweighs(p, l, build, op) {
			continue
		}
		f := check.Faultf(build.Expr, "%s builds the same thing on each iteration and costs far more than %s, which leaves it unchanged; move it out of the loop", p.Callee(build), p.Callee(op))
		if p.Production(build.Callee) {
			site, once := builtOnce(p, build.Callee)
			if !once {
				continue
			}
			f.Because(site, "production builds it once, here")
		}
		return f
	}
	return nil
}

// onlyUser returns the one call that takes build's result, if that is code under test.
func onlyUser(p *check.Pass, l *model.Loop, build *model.Call) *model.Call {
	results := p.Results(build)
	var users []*model.Call
	for _, c := range l.Calls {
		takes := func(e ast.Expr) bool { return e == build.Expr || len(results) > 0 && p.Root(e) == results[0] }
		if c.Frame == build.Frame && slices.ContainsFunc(p.Operands(c), takes) {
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

// outweighs is [swamps] from the source alone, for a build that is too large or
// too foreign to rehearse.
func outweighs(p *check.Pass, l *model.Loop, build, op *model.Call) bool {
	const leastEffort, leastRatio = 1000, 4
	effort := func(c *model.Call) float64 {
		return effect.Effort(p.Source, p.TypesInfo, c.Expr, largest(p, c.Frame))
	}
	cost := effort(build)
	if cost < leastEffort || !effect.ReadOnly(p.Source, op.Callee) {
		return false
	}
	src := p.Source.Func(op.Callee)
	if effect.Tiny(p.Source, src.Info, src.Decl.Body) {
		return true
	}
	// A loop over the other operands is short if they are constants, or take output.
	constants := !slices.ContainsFunc(op.Expr.Args, func(e ast.Expr) bool {
		def, _ := p.Resolve(e, op.Frame)
		return p.TypesInfo.Types[def].Value == nil && !check.HasMethod(p.TypesInfo.TypeOf(e), "Write")
	})
	own := effort(op)
	if check.Within(build.Expr.Pos(), op.Expr) {
		own -= cost
	}
	return constants && p.Production(build.Callee) && check.NamedFor(l.Benchmark, op.Callee) && cost >= leastRatio*own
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
