package rehearse

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

const (
	maxCalls   = 64 // recorded for each iteration
	guardSteps = 60 // the most that a call may take and have done next to nothing
	watched    = 3  // iterations in which operands are compared before and after each call
)

// A recorder fills in the trials.
type recorder struct {
	trials  []*Trial
	bench   *bench
	calling *ast.CallExpr // the latest call by test code
	current *Call         // the call from test code to other code that is under way

	iteration *Iteration // under way in a timed loop
	looping   *frame     // the frame of that loop
	watching  bool
	untimed   int // steps that belong to no iteration
	started   int // timed steps when the iteration began
	stoppedAt int // steps when the timer stopped
}

// timed returns the steps so far that count towards iterations.
func (m *machine) timed() int {
	if m.bench.stopped {
		return m.stoppedAt - m.untimed
	}
	return m.steps - m.untimed
}

func (m *machine) setTimer(b *bench, stopped bool) {
	switch {
	case stopped && !b.stopped:
		m.stoppedAt = m.steps
	case !stopped && b.stopped:
		m.untimed += m.steps - m.stoppedAt
	}
	b.stopped = stopped
}

// enter returns a new trial if loop is a timed loop that is in no other.
func (f *frame) enter(loop ast.Stmt) *Trial {
	if !f.inTest || f.iteration != nil || f.bench == nil || !f.timedLoops[loop] {
		return nil
	}
	t := &Trial{Name: f.bench.name, loop: loop, run: f.bench.run}
	f.trials = append(f.trials, t)
	return t
}

func (m *machine) begin(t *Trial, loop *frame) {
	m.iteration, m.looping, m.started = new(Iteration), loop, m.timed()
	m.watching = len(t.Iterations) < watched
}

func (m *machine) finish(t *Trial) {
	m.iteration.Steps = m.timed() - m.started
	t.Iterations = append(t.Iterations, *m.iteration)
	m.iteration, m.looping, m.watching = nil, nil, false
}

// observe makes a call from test code, and records it if it is timed.
func (f *frame) observe(p pending) value {
	f.calling = p.expr
	src := f.index.Func(p.fn.obj)
	helper := src != nil && f.model.InTest(src.Pos())
	if p.fn.obj == nil || f.current != nil || helper && f != f.looping {
		result, _ := f.invoke(p.fn, p.args)
		return result
	}
	c := &Call{Expr: p.expr, Callee: p.fn.obj.Origin(), inputs: p.args}
	recorded := f.iteration != nil && !f.bench.stopped && len(f.iteration.Calls) < maxCalls
	operands := slices.Concat(p.fn.recv, p.args)
	if recorded {
		f.iteration.Calls = append(f.iteration.Calls, c)
		if f.watching {
			c.before = f.fingerprints(operands)
		}
	}
	if !helper {
		f.current = c
	}
	c.started = f.steps - f.untimed
	result, exit := f.invoke(p.fn, p.args)
	f.current, c.inputs = nil, nil
	if recorded {
		c.Steps, c.Exit = f.steps-f.untimed-c.started, exit
		if c.judge(result); c.Steps > guardSteps {
			c.Guard = token.NoPos
		}
		if f.watching {
			c.after, c.result = f.fingerprints(operands), f.fingerprint(result)
		}
	}
	return result
}

// noteGuard records an if statement at the top level of a function with no
// result but an error, if the way it went skips all the calls that are left.
func (f *frame) noteGuard(s *ast.IfStmt, taken bool) {
	if f.current == nil || !Procedure(f.sig) || s.Else != nil {
		return
	}
	i := slices.Index(f.body.List, ast.Stmt(s))
	if i < 0 || slices.ContainsFunc(f.body.List[:i], assignsOld) {
		return
	}
	skipped := f.body.List[i+1:]
	if !taken && len(skipped) == 0 {
		skipped = s.Body.List
	} else if !taken || len(s.Body.List) != 1 || !isReturn(s.Body.List[0]) {
		return
	}
	for n := range ast.Preorder(&ast.BlockStmt{List: skipped}) {
		if call, ok := n.(*ast.CallExpr); ok {
			if fn, isFunc := typeutil.Callee(f.info, call).(*types.Func); isFunc && fn.FullName() != "errors.New" && fn.FullName() != "fmt.Errorf" {
				f.current.Guard = s.Pos()
			}
		}
	}
}

// assignsOld reports whether s changes a variable, rather than declare one.
func assignsOld(s ast.Stmt) bool {
	assign, ok := s.(*ast.AssignStmt)
	_, steps := s.(*ast.IncDecStmt)
	return steps || ok && assign.Tok != token.DEFINE
}

// isReturn matches return and return nil.
func isReturn(s ast.Stmt) bool {
	ret, ok := s.(*ast.ReturnStmt)
	return ok && (len(ret.Results) == 0 || types.ExprString(ret.Results[0]) == "nil")
}

// Procedure reports whether a function of this type returns nothing, or only an error.
func Procedure(sig *types.Signature) bool {
	return sig.Results().Len() == 0 || sig.Results().Len() == 1 && isError(sig.Results().At(0).Type())
}

func isError(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }

// judge reads the call's last result.
func (c *Call) judge(result value) {
	results := c.Callee.Signature().Results()
	if results.Len() == 0 {
		return
	}
	c.Empty = result == (*value)(nil)
	if all, ok := result.(tuple); ok {
		result = all[len(all)-1]
		place, isNumber := all[0].(int64)
		c.Empty = result == false && (!isNumber || place <= 0)
	}
	isError := isError(results.At(results.Len() - 1).Type())
	switch box, failed := result.(boxed); {
	case result == true, isError && result == nil:
		c.Outcome = Succeeded
	case result == false:
		c.Outcome = Refused
	case isError && failed:
		c.Outcome = Failed
		if err, ok := realValue(box.val).(error); ok {
			c.Error = err.Error()
		}
	}
}

// supplied reports whether test code passed key to the call that is under way.
func (m *machine) supplied(key value) bool {
	if box, ok := key.(boxed); ok {
		key = box.val
	}
	switch key.(type) {
	case string, int64:
		return m.current != nil && slices.ContainsFunc(m.current.inputs, func(v value) bool {
			box, ok := v.(boxed)
			return v == key || ok && box.val == key
		})
	}
	return false
}

// lookup finds key in a map for the code at n.
func (m *machine) lookup(n ast.Node, t *table, key value) *slot {
	s := t.find(key)
	if !m.supplied(key) {
		return s
	}
	if c := m.current; s != nil {
		c.Hit, c.Miss = true, nil
	} else if !c.Hit {
		c.Miss = &Miss{Lookup: n.Pos(), Keys: t.len()}
		if t != nil && t.provider != nil {
			c.Miss.Filled = t.provider.Expr.Pos()
		}
	}
	return s
}

// insert stores in a map. A call that stores what it missed has not missed.
func (m *machine) insert(t *table, key, val value) {
	if t.set(key, val); m.supplied(key) {
		t.provider, m.current.Miss = m.current, nil
	}
}
