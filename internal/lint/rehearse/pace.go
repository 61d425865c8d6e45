package rehearse

import (
	"go/ast"
	"go/token"
)

// sample is how many steps of a loop it takes to foresee the cost of the rest.
const sample = 2000

// A pace ends a rehearsal as soon as a loop is plainly too long for it, which
// spares spending all the steps to find that out.
type pace struct {
	m         *machine
	body      *ast.BlockStmt
	remaining func() int // passes, or 0 if that is not known

	start, trials, passes int
	judged                bool
}

// newPace follows a loop that is about to begin. A timed loop is worth running
// as far as it goes.
func (m *machine) newPace(trial *Trial, body *ast.BlockStmt, remaining func() int) pace {
	return pace{m: m, body: body, remaining: remaining, start: m.steps, trials: len(m.trials), judged: trial != nil}
}

// check is called after each pass.
func (p *pace) check() {
	spent := p.m.steps - p.start
	if p.passes++; p.judged || spent < sample || p.passes < 2 {
		return
	}
	p.judged = true
	// A table of sub-benchmarks is worth running too.
	if len(p.m.trials) == p.trials && p.remaining() > (maxSteps-p.m.steps)/(spent/p.passes+1) && !mayLeave(p.body) {
		stop("out of steps")
	}
}

func mayLeave(body *ast.BlockStmt) bool {
	for n := range ast.Preorder(body) {
		branch, _ := n.(*ast.BranchStmt)
		if _, returns := n.(*ast.ReturnStmt); returns || branch != nil && branch.Tok != token.CONTINUE {
			return true
		}
	}
	return false
}

// remaining returns the passes left to a loop of the form i < n; i++, or 0.
func (f *frame) remaining(loop *ast.ForStmt) int {
	cond, _ := loop.Cond.(*ast.BinaryExpr)
	post, _ := loop.Post.(*ast.IncDecStmt)
	if cond == nil || post == nil || cond.Op != token.LSS || post.Tok != token.INC {
		return 0
	}
	for n := range ast.Preorder(cond) {
		if call, ok := n.(*ast.CallExpr); ok && !f.info.Types[call.Fun].IsBuiltin() {
			return 0 // it may have an effect
		}
	}
	i, _ := f.eval(cond.X).(int64)
	n, _ := f.eval(cond.Y).(int64)
	return int(n - i)
}
