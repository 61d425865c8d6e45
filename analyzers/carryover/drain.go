package carryover

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/rehearse"
	"github.com/perfvet/perfvet/internal/lint/source"
)

// finite holds the readers that end.
var finite = []string{"bytes.Buffer", "bytes.Reader", "strings.Reader"}

// spent holds the words by which a name says that there is to be nothing left.
var spent = []string{"empty", "eof", "drained", "exhausted", "miss", "missing", "absent", "dup", "duplicate", "existing", "full", "again", "twice", "closed"}

// drained matches a read from a finite reader that the loop never rewinds.
func drained(p *check.Pass, u use) *check.Fault {
	if !reads(p, u.Call, u.index) || fault.Says(u.loop.Benchmark.Name, spent...) {
		return nil
	}
	// A checked read of a little at a time would have failed if the input ran out.
	if u.isReceiver(p) && p.Tested(u.Call) {
		return nil
	}
	chain := sourceOf(p, u.operand, u.Frame)
	if chain == nil || !hasContents(p, u.loop.Benchmark, chain[len(chain)-1], u.loop) {
		return nil
	}
	harmless := func(c *model.Call, i int) bool { return reads(p, c, i) || isOneOf(c, "Len", "Err", "Text", "Bytes") }
	if restored(p, u.loop, holders(p, u.loop, chain...), harmless) || fedElsewhere(p, u.loop) {
		return nil
	}
	last := chain[len(chain)-1]
	return check.Faultf(u.Expr, "%s reads %s, which is never rewound, so once that is drained the iterations time an empty input; reset it or make a new one in the loop", p.Callee(u.Call), u.name()).
		Because(last.Pos(), "%s is made once, outside the loop", last.Name())
}

func isOneOf(c *model.Call, names ...string) bool {
	return c.Callee != nil && slices.Contains(names, c.Callee.Name())
}

// reads reports whether c consumes its operand i, should that be a reader.
func reads(p *check.Pass, c *model.Call, i int) bool {
	if c.Callee == nil {
		return false
	}
	name := c.Callee.Name()
	if p.IsReceiver(c, i) {
		return strings.HasPrefix(name, "Read") && name != "ReadAt" && name != "ReadFrom" || isOneOf(c, "Decode", "Scan", "WriteTo", "Token", "Next")
	}
	// A constructor may only keep the reader, and nothing reads it unless the result is used.
	if fault.Says(name, "new", "reset", "set", "init", "with") && !resultCalled(p, c) {
		return false
	}
	t := p.InputType(c, i)
	if t == nil {
		return false
	}
	if types.IsInterface(t) {
		return check.HasMethod(t, "Read", "ReadByte", "ReadRune") && !check.HasMethod(t, "Seek", "ReadAt", "Write")
	}
	if source.TypeName(t) == "net/http.Request" {
		return source.TypeName(p.InputType(c, i-1)) == "net/http.ResponseWriter" // a handler
	}
	return slices.Contains([]string{"bufio.Reader", "bufio.Scanner", "encoding/json.Decoder"}, source.TypeName(t))
}

func resultCalled(p *check.Pass, c *model.Call) bool {
	results := p.Results(c)
	return slices.ContainsFunc(c.Loop.Calls, func(other *model.Call) bool {
		return check.IsWork(other) && slices.ContainsFunc(p.Operands(other), func(e ast.Expr) bool {
			return e == c.Expr || slices.Contains(results, p.Root(e))
		})
	})
}

// sourceOf follows a reader through the wrappers that it was made with. It
// returns the variables on the way if they end in a finite reader, or else nil.
func sourceOf(p *check.Pass, e ast.Expr, f *model.Frame) []*types.Var {
	const maxWrappers = 8
	var chain []*types.Var
	for range maxWrappers {
		if v := p.Object(e, f); v != nil {
			chain = append(chain, v)
		}
		isFinite := func(e ast.Expr) bool { return slices.Contains(finite, source.TypeName(p.TypesInfo.TypeOf(e))) }
		if def, _ := p.Resolve(e, f); startsEmpty(p, def) {
			return nil
		}
		if isFinite(e) || opensFile(p, e, f) || p.Ranged(p.Root(e)) != nil && slices.ContainsFunc(p.Rows(e, f), isFinite) {
			return chain
		}
		def, frame := p.Definition(e, f)
		if def != ast.Unparen(e) {
			e, f = def, frame
			continue
		}
		call, ok := def.(*ast.CallExpr)
		if !ok || !isConstructor(typeutil.StaticCallee(p.TypesInfo, call)) {
			return nil
		}
		i := slices.IndexFunc(call.Args, func(arg ast.Expr) bool { return check.HasMethod(p.TypesInfo.TypeOf(arg), "Read") })
		if i < 0 {
			return nil
		}
		e = call.Args[i]
	}
	return nil
}

// startsEmpty matches a reader made from nil or "".
func startsEmpty(p *check.Pass, e ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	if !ok || len(call.Args) != 1 {
		return false
	}
	arg := p.TypesInfo.Types[call.Args[0]]
	return arg.IsNil() || arg.Value != nil && arg.Value.ExactString() == `""`
}

// opensFile reports whether e opens a file that is not a device.
func opensFile(p *check.Pass, e ast.Expr, f *model.Frame) bool {
	call, ok := e.(*ast.CallExpr)
	if !ok {
		return false
	}
	if fn := typeutil.StaticCallee(p.TypesInfo, call); fn == nil || fn.FullName() != "os.Open" {
		return false
	}
	name, _ := p.Resolve(call.Args[0], f)
	c := p.TypesInfo.Types[name].Value
	return c == nil || !strings.HasPrefix(constant.StringVal(c), "/dev/")
}

// isConstructor reports whether fn returns a reader that ends when its argument does.
func isConstructor(fn *types.Func) bool {
	return fn != nil && slices.Contains([]string{"NewReader", "NewReaderSize", "NewScanner", "NewDecoder", "NewParser", "NewLexer", "NewTokenizer", "NopCloser", "NewRequest", "NewRequestWithContext"}, fn.Name())
}

// hasContents reports whether the reader v may start with something in it.
func hasContents(p *check.Pass, b *model.Benchmark, v *types.Var, l *model.Loop) bool {
	if p.Ranged(v) != nil || source.TypeName(v.Type()) == "os.File" {
		return true
	}
	if def, _, ok := p.Step(v, l.Frame); ok {
		if call, ok := def.(*ast.CallExpr); ok && len(call.Args) > 0 && !p.TypesInfo.Types[call.Args[0]].IsType() {
			return true
		}
	}
	for ; b != nil; b = b.Parent {
		for _, c := range b.Calls {
			if c.Loop != l && slices.ContainsFunc(p.Operands(c), func(e ast.Expr) bool { return p.Object(e, c.Frame) == v }) {
				return true
			}
		}
	}
	return false
}

// fedElsewhere reports whether the input may last: it is sized by b.N, or another goroutine runs.
func fedElsewhere(p *check.Pass, l *model.Loop) bool {
	for n := range check.Whole(l.Benchmark) {
		if _, concurrent := n.(*ast.GoStmt); concurrent || p.IsN(n) && n.Pos() < l.Stmt.Pos() {
			return true
		}
	}
	return false
}

// closed matches a channel that the setup fills and closes.
func closed(p *check.Pass, u use) *check.Fault {
	if _, ok := u.object.Type().Underlying().(*types.Chan); !ok || fault.Says(u.loop.Benchmark.Name, spent...) {
		return nil
	}
	var filled bool
	var closing ast.Node
	for n, f := range check.Whole(u.loop.Benchmark) {
		if check.Within(n.Pos(), u.loop.Stmt) || f == u.loop.Frame && n.Pos() > u.loop.Stmt.Pos() {
			continue
		}
		switch n := n.(type) {
		case *ast.SendStmt:
			filled = filled || p.Object(n.Chan, f) == u.object
		case *ast.ExprStmt:
			if call, ok := n.X.(*ast.CallExpr); ok && typeutil.Callee(p.TypesInfo, call) == types.Universe.Lookup("close") && p.Object(call.Args[0], f) == u.object &&
				slices.Contains(u.loop.Frame.Body.List, ast.Stmt(n)) {
				closing = n
			}
		}
	}
	if !filled || closing == nil || !u.alone(p) || fedElsewhere(p, u.loop) {
		return nil
	}
	return check.Faultf(u.Expr, "%s receives from %s, which is filled once and closed, so once that is drained the iterations time an empty input; make and fill a new one in the loop", p.Callee(u.Call), u.name()).
		Because(closing.Pos(), "it is closed here")
}

// usedUp matches a call that, in rehearsal, works at first and then never again.
func usedUp(p *check.Pass, u use) *check.Fault {
	if !check.Refers(p.TypesInfo.TypeOf(u.operand)) && !u.isReceiver(p) || p.Tested(u.Call) {
		return nil
	}
	for _, s := range u.series() {
		if !s.UsedUp() || fault.Says(s.Benchmark, spent...) {
			continue
		}
		last := s.Last[len(s.Last)-1]
		f := check.Faultf(u.Expr, "%s uses up %s, so later iterations time a call that %s; restore it in each iteration, and check the result", p.Callee(u.Call), u.name(), outcome(last))
		if last.Miss != nil {
			return f.Because(last.Miss.Lookup, "the key is no longer here")
		}
		return f.Because(last.Exit, "later calls return here")
	}
	return nil
}

// emptied matches a call that, in rehearsal, does its work once and leaves next
// to none for the second. A cache does that too, but it gives the same answer
// again, and gets larger rather than smaller.
func emptied(p *check.Pass, u use) *check.Fault {
	const leastSteps, leastRatio = 60, 1.5
	for _, s := range u.series() {
		if len(s.First) < 3 || fault.Says(s.Benchmark, spent...) || p.Tested(u.Call) && s.First[1].Fruitless() {
			continue
		}
		first, next := s.First[0], s.First[1]
		if first.ChangeTo(u.index) != rehearse.Rewritten || next.Change() != rehearse.Unchanged || !next.Follows(first) || !s.First[2].Follows(next) {
			continue
		}
		// A slice that is rewritten in place is settled's business.
		growth := first.Growth(u.index)
		_, isList := p.TypesInfo.TypeOf(u.operand).Underlying().(*types.Slice)
		if !isList && (growth < 0 || growth == 0 && next.Differs(first)) && float64(first.Steps) >= max(leastSteps, leastRatio*float64(next.Steps)) {
			return check.Faultf(u.Expr, "%s uses up %s, so later iterations time a call that has nothing to do; restore it in each iteration", p.Callee(u.Call), u.name()).
				Because(u.object.Pos(), "%s is made once, outside the loop", u.object.Name())
		}
	}
	return nil
}

// dwindling matches a call that keeps taking from a stock that is too large for
// a rehearsal to exhaust, but that neither b.N sizes nor anything refills.
func dwindling(p *check.Pass, u use) *check.Fault {
	for _, s := range u.series() {
		if s.Keeps(u.index, -1) && s.First[0].Outcome == rehearse.Succeeded && !fault.Says(s.Benchmark, spent...) &&
			!p.Tested(u.Call) && u.alone(p) && !fedElsewhere(p, u.loop) {
			return check.Faultf(u.Expr, "%s uses up %s, which does not grow with b.N, so later iterations time a call that has nothing to do; refill it, and check the result", p.Callee(u.Call), u.name()).
				Because(u.object.Pos(), "%s is made once, outside the loop", u.object.Name())
		}
	}
	return nil
}

func outcome(c *rehearse.Call) string {
	if c.Outcome == rehearse.Failed {
		return "fails"
	}
	return "has nothing to do"
}
