package production

import (
	"slices"

	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/known"
)

// An evaluator runs once over the blocks of a function that can be reached.
type evaluator struct {
	*solver
	f      *function
	values []known.Set // by Ref
	block  int32
	again  bool // the block has been evaluated before
}

func (s *solver) evaluate(f *function) {
	e := evaluator{solver: s, f: f, values: make([]known.Set, len(f.Code))}
	entered := make([]bool, len(f.Blocks))
	entered[0] = true
	for e.block = range int32(len(f.Blocks)) {
		// A goto may lead back to a block that nothing before it leads to.
		if !entered[e.block] && !slices.ContainsFunc(f.Blocks[e.block].Preds, func(p int32) bool { return p > e.block && f.reached[p] }) {
			continue
		}
		e.again, f.reached[e.block] = f.reached[e.block], true
		for ref, in := range f.Instrs(e.block) {
			e.values[ref] = e.instruction(in)
		}
		for _, succ := range f.Blocks[e.block].Succs {
			if !e.leads(e.block, succ) {
				continue
			}
			if entered[succ] = true; succ < e.block && !f.reached[succ] {
				s.enqueue(f)
			}
		}
	}
}

// leads reports whether control can pass from one block to its successor.
func (e *evaluator) leads(from, to int32) bool {
	branch := e.f.Branch(from)
	if branch == nil || !e.f.reached[from] {
		return e.f.reached[from]
	}
	cond := e.value(branch.Args[0])
	return e.f.Succ(from, true) == to && cond.May(true) || e.f.Succ(from, false) == to && cond.May(false)
}

// value returns the values of an instruction that has been evaluated, or of an operand.
func (e *evaluator) value(ref facts.Ref) known.Set {
	if ref >= e.f.Blocks[0].From {
		return e.values[ref]
	}
	switch in := &e.f.Code[ref]; in.Op {
	case facts.Param:
		return e.load(&e.f.params[in.Int], e.f)
	case facts.Function:
		e.refer(in.Name)
	case facts.Const:
		if in.Kind == facts.Struct {
			e.use(in.Name, zeroed)
		}
	}
	return known.Fold(e.f.Func, &e.f.Code[ref], nil)
}

// refer records that a function is used as a value.
func (e *evaluator) refer(id facts.ID) {
	if e.enter(id); id.IsMember() {
		e.invoke(id.Name()) // it may be an interface's
	}
}

// cell returns the cell that an address stands for, or nil if it is not followed.
func (e *evaluator) cell(address *facts.Instr) *cell {
	if address.Op != facts.Select && address.Op != facts.Global {
		return nil
	}
	return e.cells[address.Name]
}

func (e *evaluator) instruction(in *facts.Instr) known.Set {
	f := e.f
	for i, ref := range in.Args {
		// An address that is passed on may be stored to anywhere.
		isAccess := i == 0 && (in.Op == facts.Load || in.Op == facts.Store || in.Op == facts.Select || in.Op == facts.Index)
		if !isAccess && in.Op != facts.Alloc {
			e.store(e.cell(&f.Code[ref]), known.Anything)
		}
		if ref < f.Blocks[0].From && in.Op != facts.Phi {
			e.value(ref)
		}
	}
	switch in.Op {
	case facts.Load:
		if address := f.Arg(in, 0); address.Kind == in.Kind { // or it is an atomic value
			return e.load(e.cell(address), f)
		}
	case facts.Store:
		e.assign(f.Arg(in, 0), e.value(in.Args[1]))
	case facts.Phi:
		return e.phi(in)
	case facts.Call:
		return e.call(in)
	case facts.Extract:
		if callee := e.callee(f.Arg(in, 0)); callee != nil {
			return e.load(&callee.results[in.Int], f)
		}
	case facts.Return:
		for i, ref := range in.Args {
			e.store(&f.results[i], e.value(ref))
		}
	default:
		e.note(in)
	}
	return known.Fold(f.Func, in, func(i int) known.Set { return e.value(in.Args[i]) })
}

func (e *evaluator) assign(address *facts.Instr, values known.Set) {
	if e.f.Init && address.Op == facts.Global && address.Kind == facts.String {
		values = known.Anything // the linker can set it
	}
	e.store(e.cell(address), values)
}

func (e *evaluator) phi(in *facts.Instr) (values known.Set) {
	for i, pred := range e.f.Blocks[e.block].Preds {
		switch {
		case pred >= e.block:
			e.value(in.Args[i])
			values = known.Anything // a loop changes it
		case e.leads(pred, e.block):
			values = values.Union(e.value(in.Args[i]))
		}
	}
	return values
}

// note records what an instruction says about types, function values and branches.
func (e *evaluator) note(in *facts.Instr) {
	switch in.Op {
	case facts.Alloc:
		e.use(in.Name, used)
		if preset, all := e.f.Preset(in); !all {
			e.zero(facts.Field{Struct: in.Name}, preset)
		}
	case facts.Make:
		e.use(in.Name, zeroed)
	case facts.Convert:
		e.scramble(in.Name)
		if len(in.Args) > 1 {
			e.scramble(e.f.Arg(in, 1).Name)
		}
	case facts.Box:
		if e.use(in.Name, boxed); in.Int == 0 {
			e.reflect(in)
		}
	case facts.Closure:
		e.closure(in)
	case facts.Invoke:
		e.invoke(in.Name.Name())
		e.record(in, facts.ID(in.Name.Name()))
	case facts.If:
		e.decide(in, e.value(in.Args[0]))
	case facts.Index:
		if e.f.IsDispatch(in) {
			e.decide(in, e.value(in.Args[1]))
		}
	}
}

func (e *evaluator) decide(in *facts.Instr, values known.Set) {
	if _, one := values.Decides(); values.IsAnything() || in.Op == facts.If && !one {
		delete(e.decided, in)
		return
	}
	e.decided[in] = values
}

// closure makes a literal or a bound method live. Only in
//
//	for chunk := range slices.Chunk(x, n)
//
// is anything known of its arguments.
func (e *evaluator) closure(in *facts.Instr) {
	for _, call := range e.f.Instrs(e.block) {
		if call.Op != facts.Dynamic || len(call.Args) != 2 || e.f.Arg(call, 1) != in {
			continue
		}
		if seq, body := e.f.Arg(call, 0), e.funcs[in.Name]; seq.Op == facts.Call && seq.Name == "slices.Chunk" && body != nil {
			e.store(&e.activate(body).params[0], e.value(seq.Args[1]).Chunks())
			return
		}
	}
	e.refer(in.Name)
}

// reflect records that a boxed value may reach reflection, which cannot change
// a struct that it is given by value.
func (e *evaluator) reflect(box *facts.Instr) {
	t := e.types[box.Name]
	if operand := e.f.Arg(box, 0); t == nil || operand.Kind != facts.Struct || operand.IsAddress() {
		e.use(box.Name, opened)
		return
	}
	for _, part := range t.Parts {
		e.use(part, opened)
	}
}

// scramble gives up on the fields of a struct type that is converted to or from another, or an unsafe.Pointer.
func (e *evaluator) scramble(id facts.ID) {
	if t := e.types[id]; t != nil {
		for _, f := range t.Fields {
			e.store(e.cells[f.ID], known.Anything)
			e.scramble(f.Struct)
		}
	}
}

// callee returns the state of the function that in calls, if its body is at hand.
func (e *evaluator) callee(in *facts.Instr) *function {
	f := e.funcs[in.Name]
	if in.Op != facts.Call || f == nil {
		return nil
	}
	if state := e.activate(f); len(f.Blocks) > 0 {
		return state
	}
	return nil
}

func (e *evaluator) call(in *facts.Instr) known.Set {
	e.record(in, in.Name)
	callee := e.callee(in)
	if callee == nil {
		e.invoke(in.Name.Name()) // it may be an interface's, as in io.Reader.Read(r, p)
		return known.Fold(e.f.Func, in, func(i int) known.Set { return e.value(in.Args[i]) })
	}
	for i := range min(len(in.Args), len(callee.params)) {
		e.store(&callee.params[i], e.value(in.Args[i]))
	}
	if len(callee.results) != 1 {
		return known.Anything
	}
	return e.load(&callee.results[0], e.f)
}

func (e *evaluator) record(call *facts.Instr, callee facts.ID) {
	if key := (use{e.f.Package, callee}); !e.again {
		e.callers[key] = append(e.callers[key], Site{e.f.Func, call})
	}
}
