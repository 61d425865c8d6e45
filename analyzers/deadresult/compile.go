package deadresult

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/ssa"

	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/note"
)

// A fate is what the compiler does with a call or an operation. Whatever is not
// understood counts as kept, so errors are on the side of silence.
type fate int

const (
	kept    fate = iota // it runs on each iteration, or may
	folded              // it is worked out at compile time
	unused              // it is removed, because nothing needs its result
	free                // it is a call of a function that does no work
	inPlace             // it is a call of a literal, whose operations are the loop's own
)

// A compiled is a loop, with what the compiler leaves of it.
type compiled struct {
	*model.Loop
	fates map[*ast.CallExpr]fate
	own   map[fate]int // how many of the test code's own operations have each
	makes bool         // one of those is new, make or &T{}
}

// compile predicts the fate of l's body, and of the helpers that it calls, each by itself.
func compile(p *check.Pass, l *model.Loop) *compiled {
	result := &compiled{Loop: l, fates: map[*ast.CallExpr]fate{}, own: map[fate]int{}}
	result.add(p, l.Frame, l.Cursor.Child(l.Body))
	done := map[ast.Node]bool{}
	for _, c := range l.Calls {
		if c.Into != nil && result.fates[c.Expr] == kept && !done[c.Into.Node] {
			done[c.Into.Node] = true
			result.add(p, c.Into, c.Into.Cursor)
		}
	}
	return result
}

// add records the fates of the code at region, which is in frame f.
func (l *compiled) add(p *check.Pass, f *model.Frame, region inspector.Cursor) {
	var path []ast.Node
	for c := range f.Cursor.Enclosing() {
		path = append(path, c.Node())
	}
	fn := ssa.EnclosingFunction(p.SSA, path)
	if fn == nil || len(fn.Blocks) == 0 {
		note.GaveUp(p.Pass, l.Benchmark.Name, "some of its loop could not be compiled for analysis")
		l.own[kept]++
		return
	}
	g := newGraph(p, fn, region.Node(), f == l.Frame && l.Kind == model.BLoop, f == l.Frame && l.outlives(p))
	for _, instr := range g.instrs {
		pos := position(instr)
		at, _ := region.FindByPos(pos, pos+1)
		if !g.inRegion(instr) || at.Valid() && isOverhead(p, instr, at, region) {
			continue
		}
		i := slices.IndexFunc(l.Calls, func(c *model.Call) bool { return c.Expr.Lparen == instr.Pos() })
		if call, ok := instr.(*ssa.Call); ok && i >= 0 {
			l.fates[l.Calls[i].Expr] = g.fateOfCall(call)
		} else if effect.IsOperation(instr) {
			l.own[g.fate(instr)]++
			_, allocates := instr.(*ssa.Alloc)
			l.makes = l.makes || allocates
		}
	}
}

// outlives reports whether l assigns a pointer to a variable from outside, which
// sends what it points to to the heap, used or not.
func (l *compiled) outlives(p *check.Pass) bool {
	return slices.ContainsFunc(l.Steps, func(s *model.Step) bool {
		return slices.ContainsFunc(p.Places(s.Node()), func(e ast.Expr) bool {
			return p.Root(e) != nil && !l.Declares(p.Root(e)) && !effect.Is[*types.Basic](p.TypesInfo.TypeOf(e))
		})
	})
}

// position returns where instr is written or, if it is implicit, where it is first used.
func position(instr ssa.Instruction) token.Pos {
	_, phi := instr.(*ssa.Phi)
	if v, ok := instr.(ssa.Value); ok && !phi && !instr.Pos().IsValid() && v.Referrers() != nil && len(*v.Referrers()) > 0 {
		return position((*v.Referrers())[0])
	}
	return instr.Pos()
}

// isOverhead reports whether instr, written at c within region, only counts the
// passes of an inner loop or reports a failure.
func isOverhead(p *check.Pass, instr ssa.Instruction, c, region inspector.Cursor) bool {
	_, pure := effect.Pure(instr)
	_, calls := instr.(*ssa.Call)
	for up := range c.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil), (*ast.CallExpr)(nil)) {
		if !region.Contains(up) {
			break
		}
		switch n := up.Node().(type) {
		case *ast.CallExpr:
			method, _ := n.Fun.(*ast.SelectorExpr)
			if p.Builtin(n) == "panic" || method != nil && effect.HasMethod(p.TypesInfo.TypeOf(method.X), "FailNow") {
				return true
			}
		default:
			if body, _ := up.LastChild(); !body.Contains(c) && (pure || !calls && !effect.IsOperation(instr)) {
				return true
			}
		}
	}
	return false
}
