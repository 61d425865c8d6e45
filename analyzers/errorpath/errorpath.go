package errorpath

import (
	_ "embed"
	"go/ast"
	"go/types"
	"slices"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/model"
)

//go:embed doc.go
var doc string

// Analyzer reports benchmarks that time a failure or a miss by accident.
var Analyzer = check.Analyzer("errorpath", doc, judge)

func judge(p *check.Pass, b *model.Benchmark) {
	for _, l := range b.Loops {
		for _, c := range check.Always(l) {
			check.Flag(p, b, c, hollow, turnedAway, evicted)
		}
	}
}

// hollow matches an input that has a capacity where a length was meant:
//
//	prices := make([]int, 0, 1000)
//	for b.Loop() { Total(prices) }
func hollow(p *check.Pass, c *model.Call) *check.Fault {
	for i, operand := range c.Operands {
		def, f := p.Value(operand, c.Frame)
		if p.Builtin(def) != "make" || p.Variable(operand) == nil || len(p.Writes(p.Object(operand, c.Frame))) > 0 {
			continue
		}
		made := def.(*ast.CallExpr)
		if len(made.Args) < 3 || p.Constant(made.Args[1], f) == nil || p.Size(made, f).Fixed != 0 {
			continue
		}
		// A function that returns such a slice may have been given room for its output.
		isOutput := func(r *types.Var) bool { return types.Identical(r.Type(), p.TypesInfo.TypeOf(made)) }
		degree, at := p.Effect(c).Growth(effect.Place{Input: i})
		if degree == effect.Constant || slices.ContainsFunc(slices.Collect(c.Callee.Signature().Results().Variables()), isOutput) {
			continue
		}
		return check.Faultf(c.Expr, "%s is given %s, which has room for %s elements but holds none, so it has nothing to do; give it that length, or append to it",
			p.Callee(c), types.ExprString(operand), types.ExprString(made.Args[2])).
			Because(made.Pos(), "its length is 0").
			See(at, "this work depends on the length").
			Unless(p.Callee(c), fault.Failure)
	}
	return nil
}

// turnedAway matches a fixture with data that is never read, because another of
// its fields sends the call back at a guard:
//
//	page := Page{Text: text} // Size is 0
//	for b.Loop() { Tally(&page) }
func turnedAway(p *check.Pass, c *model.Call) *check.Fault {
	for _, guard := range p.Effect(c).Guards {
		if guard.Input >= len(c.Operands) {
			continue
		}
		// The guard may test a field of one of the operand's fields.
		if own, _, _ := types.LookupFieldOrMethod(p.TypesInfo.TypeOf(c.Operands[guard.Input]), true, c.Callee.Pkg(), guard.Field); own == nil {
			continue
		}
		fields, f := untouched(p, c, c.Operands[guard.Input])
		value, unread := 0.0, ""
		for field, e := range fields {
			switch fixed := p.Constant(e, f); {
			case field.Name() == guard.Field && fixed == nil, field.Embedded() && model.Literal(e) == nil:
				return nil // what the guard tests is not known
			case field.Name() == guard.Field:
				value = check.Number(fixed)
			case slices.Contains(guard.Unread, field.Name()) && isData(p, e, f):
				unread = max(unread, field.Name())
			}
		}
		if unread != "" && guard.Holds(value) {
			return check.Faultf(c.Expr, "%s is turned away by its test of %s on every iteration, and never reads the %s that it is given; set %[2]s to pass, or name the benchmark for this case", p.Callee(c), guard.Field, unread).
				See(guard.At, "this guard stops it").
				Unless(p.Callee(c), fault.Failure)
		}
	}
	return nil
}

// untouched returns the fields of the struct literal that an operand of c is, if
// nothing but c can have changed them.
func untouched(p *check.Pass, c *model.Call, operand ast.Expr) (map[*types.Var]ast.Expr, *model.Frame) {
	def, f := p.Value(operand, c.Frame)
	isIt := func(e ast.Expr, f *model.Frame) bool {
		v := p.Object(e, f)
		given, frame := p.Given(v, f)
		made, _ := p.Value(given, frame)
		return made == def
	}
	if v := p.Object(operand, c.Frame); v != nil && v.Kind() == types.PackageVar {
		return nil, nil
	}
	for b := c.Loop.Benchmark; b != nil; b = b.Parent {
		for _, s := range b.Steps {
			if slices.ContainsFunc(p.Places(s.Node()), func(e ast.Expr) bool { return isIt(e, s.Frame) }) {
				return nil, nil
			}
		}
		for _, other := range b.Calls {
			takes := slices.ContainsFunc(other.Operands, func(e ast.Expr) bool { return isIt(e, other.Frame) })
			if takes && other.IsWork() && other.Callee != c.Callee && !p.Effect(other).ReadOnly() {
				return nil, nil
			}
		}
	}
	return p.Fields(def), f
}

// isData reports whether e is a list, a string or a stream, and is not plainly empty.
func isData(p *check.Pass, e ast.Expr, f *model.Frame) bool {
	t := p.TypesInfo.TypeOf(e)
	if !effect.Is[*types.Slice](t) && !effect.IsBasic(t, types.IsString) && !effect.HasMethod(t, "Read", "Write") {
		return false
	}
	e, f = p.Resolve(e, f)
	if conversion, ok := e.(*ast.CallExpr); ok && p.TypesInfo.Types[conversion.Fun].IsType() {
		e = conversion.Args[0]
	}
	known := p.Constant(e, f) != nil || model.Literal(e) != nil || p.TypesInfo.Types[e].IsNil()
	return !known || p.Size(e, f).Fixed > 0
}

// evicted matches lookups of b.N keys in a store that an earlier loop was to
// fill with them, but that has a limit of its own:
//
//	for i := range b.N { cache.Put(i, x) }
//	for i := range b.N { cache.Get(i) }
func evicted(p *check.Pass, get *model.Call) *check.Fault {
	if !keyedByCounter(p, get) || !canMiss(get.Callee) {
		return nil
	}
	l, store := get.Loop, p.Object(get.Operands[0], get.Frame)
	for _, put := range l.Benchmark.Calls {
		if store == nil || put.Order > l.Order || put.Conditional || !keyedByCounter(p, put) || p.Object(put.Operands[0], put.Frame) != store {
			continue
		}
		evicts := p.Effect(put).Anywhere(effect.Evicts)
		handlesMiss := slices.ContainsFunc(l.Calls, func(c *model.Call) bool { return c.Conditional && p.Production(c.Callee) })
		switch {
		case evicts == nil || put.Callee == get.Callee || sizedByN(p, l.Benchmark, put.Loop):
			continue
		case p.Tested(get) || handlesMiss || len(l.Benchmark.Testing("ReportMetric")) > 0:
			return check.Excusef("%s may drop what %s asks for, but the benchmark checks, handles or counts a miss", store.Name(), p.Callee(get))
		}
		return check.Faultf(get.Expr, "%s finds nothing on most iterations once b.N is more than %s holds, and the result is not checked, so the miss is what is timed; store a fixed number of keys, and call b.Fatal on a miss", p.Callee(get), store.Name()).
			Because(put.Expr.Pos(), "b.N entries are stored here").
			See(evicts.At, "older ones are dropped here").
			Unless(p.Callee(get), fault.Failure)
	}
	return nil
}

// canMiss reports whether fn's last result can say that it found nothing.
func canMiss(fn *types.Func) bool {
	results := fn.Signature().Results()
	if results.Len() == 0 {
		return false
	}
	last := results.At(results.Len() - 1).Type()
	return check.Refers(last) || effect.IsBasic(last, types.IsBoolean)
}

// keyedByCounter reports whether c is a method whose first argument is made from
// the counter of a b.N loop, without wrapping round.
func keyedByCounter(p *check.Pass, c *model.Call) bool {
	if !c.HasReceiver() || len(c.Expr.Args) == 0 || c.Loop == nil || c.Loop.Index == nil || c.Loop.Kind != model.BN {
		return false
	}
	key, f := p.Resolve(c.Expr.Args[0], c.Frame)
	for n := range ast.Preorder(key) {
		e, ok := n.(ast.Expr)
		if ok && p.Size(e, f, c.Loop.Index).Scales {
			return true
		}
		if op, ok := n.(*ast.BinaryExpr); ok && effect.IsBasic(p.TypesInfo.TypeOf(op), types.IsInteger) {
			break // arithmetic that does not scale, as i % n
		}
	}
	return false
}

// sizedByN reports whether b.N is used before the loop fill, and so may size the store.
func sizedByN(p *check.Pass, b *model.Benchmark, fill *model.Loop) bool {
	return slices.ContainsFunc(b.Steps[:fill.Order], func(s *model.Step) bool { return p.IsN(s.Node()) })
}
