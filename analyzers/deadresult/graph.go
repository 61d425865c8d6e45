package deadresult

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/model"
)

// A graph is one function of the test code, with the instructions that its side
// effects need marked as live.
type graph struct {
	effects   *effect.Index
	region    ast.Node // the code that the loop runs
	keepsAll  bool     // the region is the body of a b.Loop, where the compiler keeps every value
	allocates bool     // what the region allocates goes to the heap

	instrs []ssa.Instruction
	bound  map[ssa.Value]ssa.Value        // the inputs of literals that are called in place
	needs  map[ssa.Node][]ssa.Instruction // what a live node needs, besides its operands
	live   map[ssa.Node]bool
}

func newGraph(p *check.Pass, fn *ssa.Function, region ast.Node, keepsAll, allocates bool) *graph {
	g := &graph{
		effects: p.Effects, region: region, keepsAll: keepsAll, allocates: allocates,
		bound: map[ssa.Value]ssa.Value{}, needs: map[ssa.Node][]ssa.Instruction{}, live: map[ssa.Node]bool{},
	}
	g.include(fn)
	var roots []ssa.Node
	for _, instr := range g.instrs {
		checked, _ := effect.Pure(instr)
		for _, v := range checked {
			if v != nil {
				roots = append(roots, v.(ssa.Node))
			}
		}
		if g.stays(instr, fn) || g.keepsAll && g.inRegion(instr) {
			roots = append(roots, instr.(ssa.Node))
		}
	}
	for _, root := range roots {
		g.mark(root)
	}
	return g
}

// include adds the instructions of fn, and of the literals that it calls in place.
func (g *graph) include(fn *ssa.Function) {
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			g.instrs = append(g.instrs, instr)
			if literal := g.inPlace(instr); literal != nil {
				call := instr.(*ssa.Call)
				_, args := g.effects.Callee(&call.Call)
				for i, param := range literal.Params {
					g.bound[param] = args[i]
				}
				for i, variable := range literal.FreeVars {
					g.bound[variable] = args[len(literal.Params)+i]
				}
				g.include(literal)
			}
		}
	}
}

// inPlace returns the literal in func(...) { ... }(...), if instr is such a call and it is inlined.
func (g *graph) inPlace(instr ssa.Instruction) *ssa.Function {
	call, ok := instr.(*ssa.Call)
	if !ok || g.keepsAll || !g.inRegion(instr) {
		return nil
	}
	literal := call.Call.StaticCallee()
	if literal == nil || literal.Parent() == nil || literal.Syntax().End() != call.Pos() || len(literal.Blocks) > 1 || literal.Recover != nil {
		return nil
	}
	return literal
}

func (g *graph) inRegion(instr ssa.Instruction) bool { return model.Within(position(instr), g.region) }

func (g *graph) mark(n ssa.Node) {
	if g.live[n] {
		return
	}
	g.live[n] = true
	for _, instr := range g.needs[n] {
		g.mark(instr.(ssa.Node))
	}
	if instr, ok := n.(ssa.Instruction); ok && g.inPlace(instr) != nil {
		return // it needs only what its body does
	}
	for _, operand := range n.Operands(nil) {
		if *operand != nil {
			g.mark(g.source(*operand).(ssa.Node))
		}
	}
}

// source returns v, or what it stands for if it is an input of a literal that is called in place.
func (g *graph) source(v ssa.Value) ssa.Value {
	for g.bound[v] != nil {
		v = g.bound[v]
	}
	return v
}

// stays reports whether instr, of fn, stays whether it is needed or not. If it
// stays only when something else does, that goes in g.needs.
func (g *graph) stays(instr ssa.Instruction, fn *ssa.Function) bool {
	switch instr := instr.(type) {
	case *ssa.Store:
		return effect.VariablyIndexed(instr.Addr) || !g.storesLocally(instr, instr.Addr)
	case *ssa.If:
		return !g.onlyChooses(instr)
	case *ssa.MakeClosure:
		return false
	case *ssa.Return:
		return instr.Parent() == fn
	case *ssa.Alloc:
		if instr.Heap && g.allocates && g.inRegion(instr) {
			return true
		}
	case *ssa.Call:
		if literal := g.inPlace(instr); literal != nil {
			g.needs[instr] = literal.Blocks[0].Instrs[len(literal.Blocks[0].Instrs)-1:] // its return
			return false
		}
		if in, args := g.inline(instr); in != nil && !g.constant(instr) {
			shared := func(i int) bool { return !g.storesLocally(instr, args[i]) || in.Appended > room(args[i]) }
			return !in.Removable || in.Allocates && g.allocates || len(in.Compares) > 0 || slices.ContainsFunc(in.Stores, shared)
		}
	}
	v, _ := instr.(ssa.Value)
	_, pure := effect.Pure(instr)
	return !pure && !g.constant(v)
}

// storesLocally reports whether addr points into the function's own variables,
// and if so makes store depend on them.
func (g *graph) storesLocally(store ssa.Instruction, addr ssa.Value) bool {
	variables, ok := g.variables(addr, nil)
	for _, variable := range variables {
		g.needs[variable] = append(g.needs[variable], store)
		// The compiler keeps the stores to an array or struct that is also loaded, as in a[0]++.
		ok = ok && !slices.ContainsFunc(g.instrs, func(instr ssa.Instruction) bool { return g.loadsPart(instr, variable) && g.inRegion(store) })
	}
	return ok
}

func (g *graph) loadsPart(instr ssa.Instruction, variable *ssa.Alloc) bool {
	load, ok := instr.(*ssa.UnOp)
	if !ok || load.Op != token.MUL || g.source(load.X) == variable || !g.inRegion(instr) {
		return false
	}
	_, chosen := g.source(load.X).(*ssa.Phi)
	variables, _ := g.variables(load.X, nil)
	return !chosen && slices.Contains(variables, variable)
}

// variables returns the variables that addr may point into, and whether those are all.
func (g *graph) variables(addr ssa.Value, seen []*ssa.Phi) (all []*ssa.Alloc, ok bool) {
	switch addr := g.source(addr).(type) {
	case *ssa.Alloc:
		return []*ssa.Alloc{addr}, true
	case *ssa.FieldAddr:
		return g.variables(addr.X, seen)
	case *ssa.IndexAddr:
		return g.variables(addr.X, seen)
	case *ssa.Slice:
		return g.variables(addr.X, seen)
	case *ssa.Phi: // each iteration has its own copy of a counter that a literal uses
		for _, edge := range addr.Edges {
			if !slices.Contains(seen, addr) {
				some, ok := g.variables(edge, append(seen, addr))
				if !ok {
					return nil, false
				}
				all = append(all, some...)
			}
		}
		return all, true
	}
	return nil, false
}

// onlyChooses reports whether both arms of branch join at once, and if so makes
// it depend on what they do.
func (g *graph) onlyChooses(branch *ssa.If) bool {
	var join *ssa.BasicBlock
	var arms []ssa.Instruction
	for _, next := range branch.Block().Succs {
		if len(next.Preds) == 1 && len(next.Succs) == 1 {
			arms, next = append(arms, next.Instrs...), next.Succs[0]
		}
		if join != nil && join != next {
			return false
		}
		join = next
	}
	for _, instr := range slices.Concat(arms, join.Instrs) {
		if _, phi := instr.(*ssa.Phi); phi || instr.Block() != join {
			g.needs[instr.(ssa.Node)] = append(g.needs[instr.(ssa.Node)], branch)
		}
	}
	return true
}

// inline returns the facts that hold of call once it is inlined, or nil, and its arguments.
func (g *graph) inline(call *ssa.Call) (*effect.Inline, []ssa.Value) {
	// Before Go 1.26 nothing is inlined into a b.Loop, and from then on results are kept.
	if name, _ := effect.Builtin(call); name != "" || call.Call.StaticCallee() == nil || g.keepsAll {
		return nil, nil
	}
	callee, args := g.effects.Callee(&call.Call)
	in := callee.Inline
	if _, bound := call.Call.Value.(*ssa.MakeClosure); in == nil || bound || !in.Fits(&call.Call) {
		return nil, nil
	}
	if in.When != nil {
		// The test may be of the argument made unsigned.
		c, ok := g.source(args[in.When.Input]).(*ssa.Const)
		if !ok || c.Value == nil || check.Number(c.Value) < 0 || !in.When.Holds(check.Number(c.Value)) {
			return nil, nil
		}
	}
	return in, args
}

// constant reports whether the compiler knows the value of v.
func (g *graph) constant(v ssa.Value) bool {
	all := func(values ...ssa.Value) bool {
		return !slices.ContainsFunc(values, func(v ssa.Value) bool { return !g.constant(v) })
	}
	switch v := g.source(v).(type) {
	case *ssa.Const:
		return true
	case *ssa.ChangeType:
		return all(v.X)
	case *ssa.Extract:
		return all(v.Tuple)
	case *ssa.Field:
		return all(v.X)
	case *ssa.Convert:
		return effect.IsBasic(v.Type(), types.IsNumeric) && all(v.X)
	case *ssa.UnOp:
		if v.Op == token.MUL {
			return constantStruct(v.X)
		}
		return v.Op != token.ARROW && all(v.X)
	case *ssa.BinOp:
		_, pure := effect.Pure(v)
		return pure && all(v.X, v.Y) || comparesWithoutBytes(v)
	case *ssa.Call:
		if name, args := effect.Builtin(v); name != "" {
			_, pure := effect.Pure(v)
			return pure && all(args...)
		}
		in, args := g.inline(v)
		if in != nil && len(in.Compares) > 0 {
			return in.Removable && !slices.ContainsFunc(in.Compares, func(i int) bool { return !isEmpty(args[i]) })
		}
		return in != nil && in.Folds && all(args...)
	}
	return false
}

// constantStruct reports whether addr is of a small struct that is only ever
// given constants. A larger one lives in memory, where they are lost.
func constantStruct(addr ssa.Value) bool {
	const mostFields = 4
	variable, ok := addr.(*ssa.Alloc)
	if !ok || variable.Heap {
		return false
	}
	fields, ok := variable.Type().Underlying().(*types.Pointer).Elem().Underlying().(*types.Struct)
	if !ok || fields.NumFields() > mostFields {
		return false
	}
	set := map[int]bool{}
	for _, user := range *variable.Referrers() {
		field, ok := user.(*ssa.FieldAddr)
		if _, loads := user.(*ssa.UnOp); loads {
			continue
		}
		if !ok || set[field.Field] || field.Block() != variable.Block() || len(*field.Referrers()) != 1 {
			return false
		}
		set[field.Field] = true
		store, ok := (*field.Referrers())[0].(*ssa.Store)
		if !ok || !isConst(store.Val) {
			return false
		}
	}
	return true
}

func isConst(v ssa.Value) bool {
	_, ok := v.(*ssa.Const)
	return ok
}

// comparesWithoutBytes matches == and != of constant strings that are the same, or differ in length.
func comparesWithoutBytes(op *ssa.BinOp) bool {
	if op.Op != token.EQL && op.Op != token.NEQ || !isConst(op.X) || !isConst(op.Y) || !effect.IsBasic(op.X.Type(), types.IsString) {
		return false
	}
	x, y := constant.StringVal(op.X.(*ssa.Const).Value), constant.StringVal(op.Y.(*ssa.Const).Value)
	return x == y || len(x) != len(y)
}

// bounds returns the constant bounds of v within the array that it is a slice of.
func bounds(v ssa.Value) (low, high, capacity int, ok bool) {
	slice, ok := v.(*ssa.Slice)
	if !ok || slice.Max != nil {
		return 0, 0, 0, false
	}
	low, high, capacity, ok = bounds(slice.X)
	if !ok {
		high, capacity = effect.Listed(slice), effect.Listed(slice)
	}
	if slice.Low != nil && !isConst(slice.Low) || slice.High != nil && !isConst(slice.High) {
		return 0, 0, 0, false
	}
	if slice.High != nil {
		high = low + int(slice.High.(*ssa.Const).Int64())
	}
	if slice.Low != nil {
		low += int(slice.Low.(*ssa.Const).Int64())
	}
	return low, high, capacity, capacity > 0
}

// room returns how many elements can certainly be appended to v in place.
func room(v ssa.Value) int {
	_, high, capacity, _ := bounds(v)
	return capacity - high
}

func isEmpty(v ssa.Value) bool {
	low, high, _, ok := bounds(v)
	return ok && low == high
}

func (g *graph) fate(instr ssa.Instruction) fate {
	switch v, _ := instr.(ssa.Value); {
	case g.constant(v):
		return folded
	case g.live[instr.(ssa.Node)]:
		return kept
	}
	return unused
}

func (g *graph) fateOfCall(call *ssa.Call) fate {
	switch in, _ := g.inline(call); {
	case g.inPlace(call) != nil:
		return inPlace
	case in == nil:
		return kept
	case in.Ops == 0:
		return free
	}
	return g.fate(call)
}
