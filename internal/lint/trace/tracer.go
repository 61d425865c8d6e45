package trace

import (
	"slices"

	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/production"
	"github.com/perfvet/perfvet/internal/lint/suite"
)

// The bounds of a trace. Fuel is counted in instructions.
const (
	benchmarkFuel = 60_000  // for the production code in the trace of a benchmark
	callerFuel    = 15_000  // for the trace of a production function, calls in focus apart
	lastFuel      = 150_000 // for anything at all
	timedFuel     = 5_000   // for each call that timed test code makes, or that is in focus
	setupFuel     = 1_200   // for any other call that the root or test code makes
	maxDepth      = 10      // calls of production code
	maxRows       = 16      // of a table that is followed row by row
)

// A tracer is the state of a trace that is being made.
type tracer struct {
	*Trace
	suite *suite.Suite
	focus []facts.ID

	at       Point // its time is the clock
	frame    *frame
	assigned map[facts.ID]bool
	globals  map[facts.ID]*Place
	closures []*closure // those that the root has made
	writes   []*write
	stubbed  []*Choice // the branches decided by what test code has returned to production code
	early    int       // the clock for initialisers, which ran before all else

	cost production.Cost
	fuel int

	copies int // of a struct that a load is looking through
	limit  int // of spent, past which only test code and calls in focus are entered

	name, label string // of the running benchmark
	started     int
	timing      bool
	scenario    bool
}

// A frame is one activation of a function.
type frame struct {
	*facts.Func
	caller     *frame
	args, free []*Value
	values     []*Value // by Ref
	edges      [][]edge // by block: the ways into it that have been taken
	costs      []production.Cost
	returns    []exit
	deferred   []func()
	rows       map[facts.Ref]int // the next row of each map that is followed row by row
}

// An edge is a way into a block.
type edge struct {
	from int32
	arm  *arm
}

// An exit is a return.
type exit struct {
	results []*Value
	arm     *arm
}

// longAgo is when the initialisers ran.
const longAgo = -1 << 30

func newTracer(s *suite.Suite, root *facts.Func, limit int) *tracer {
	t := &tracer{Trace: &Trace{Root: root}, suite: s, limit: limit, timing: true, early: longAgo}
	t.globals, t.assigned = map[facts.ID]*Place{}, map[facts.ID]bool{}
	t.at = Point{Site: production.Site{Func: root, Instr: new(facts.Instr)}, arm: new(arm)}
	t.Whole = &Span{Point: t.now(), end: open}
	return t
}

func (t *tracer) run(args []*Value) *Trace {
	t.Params = args
	for _, result := range t.activate(t.Root, nil, args, nil) {
		if o := result.Object(); o != nil {
			o.leaked = true
		}
	}
	// A literal that production keeps or returns is called later, and often.
	for i := 0; i < len(t.closures) && !t.Root.Test; i++ {
		if c := t.closures[i]; !c.called {
			t.callBack(&Value{closure: c})
		}
	}
	t.findCaches()
	return t.Trace
}

func (t *tracer) tick() int {
	t.at.time++
	return t.at.time
}

func (t *tracer) now() Point {
	t.tick()
	return t.at
}

// resume goes back to the place of p, but not to its time.
func (t *tracer) resume(p Point) {
	p.time = t.at.time
	t.at = p
}

// activate runs f, and returns its results.
func (t *tracer) activate(f *facts.Func, call *Call, args, free []*Value) []*Value {
	from := t.at
	fr := &frame{
		Func: f, caller: t.frame, args: args, free: free,
		values: make([]*Value, len(f.Code)), edges: make([][]edge, len(f.Blocks)), costs: make([]production.Cost, len(f.Blocks)),
	}
	if call != nil {
		t.at.Caller, call.costs = call, fr.costs
	} else {
		t.at.Caller = &Call{Callee: f, costs: fr.costs, Span: Span{Point: from, end: open}, root: true}
	}
	t.frame, t.at.Func = fr, f
	if len(f.Blocks) > 0 {
		fr.edges[0] = []edge{{arm: from.arm}}
		t.blocks(0, int32(len(f.Blocks)))
	}
	for _, deferred := range slices.Backward(fr.deferred) {
		deferred()
	}
	t.frame = fr.caller
	t.resume(from)

	results := make([]*Value, len(f.Results))
	for i := range results {
		var options []option
		for _, exit := range fr.returns {
			options = append(options, option{exit.results[i], exit.arm})
		}
		results[i] = t.choose(options)
	}
	return results
}

// blocks runs those of the given blocks that have been reached.
func (t *tracer) blocks(from, to int32) {
	f := t.frame
	for b := from; b < to; b++ {
		if n := f.Blocks[b].Loop; n != 0 && f.Loops[n-1].Head == b {
			t.loop(&f.Loops[n-1])
			b = f.Loops[n-1].End - 1
		} else {
			t.block(b, nil)
		}
	}
}

// block runs block b. If that heads the loop of carrier, its Phis stand for every turn.
func (t *tracer) block(b int32, carrier *Span) {
	f := t.frame
	edges := f.edges[b]
	if len(edges) == 0 {
		return
	}
	f.edges[b], t.at.Block, t.at.arm = nil, b, t.meet(b, edges)
	before := t.cost
	if carrier != nil {
		t.cost += production.CostLoop
	}
	// The Phis of a block are all assigned at once.
	var phis []*Value
	for _, in := range f.Instrs(b) {
		if in.Op == facts.Phi {
			t.at.Instr = in
			phis = append(phis, t.phi(in, b, edges, carrier))
		}
	}
	copy(f.values[f.Blocks[b].From:], phis)
	for ref, in := range f.Instrs(b) {
		if in.Op != facts.Phi {
			t.at.Instr = in
			t.fuel, t.spent = t.fuel-1, t.spent+1
			f.values[ref] = t.instruction(in)
		}
	}
	f.costs[b] += t.cost - before
	if succs := f.Blocks[b].Succs; len(succs) == 1 {
		f.edges[succs[0]] = append(f.edges[succs[0]], edge{b, t.at.arm})
	}
}

// meet returns the arm in which block b runs, given the ways into it.
func (t *tracer) meet(b int32, edges []edge) *arm {
	a := edges[0].arm
	for _, e := range edges[1:] {
		a = a.common(e.arm)
	}
	for _, e := range edges {
		if e.arm == a {
			continue
		}
		// Some of the ways from a branch have met, and perhaps not all.
		split := e.arm
		for split.parent != a {
			split = split.parent
		}
		likeliest := slices.MinFunc(edges, func(x, y edge) int { return len(x.arm.doubts) - len(y.arm.doubts) })
		a = &arm{parent: a, depth: a.depth + 1, doubts: likeliest.arm.doubts, frame: split.frame, join: split.join}
		break
	}
	for a.frame == t.frame && a.join <= b {
		a = a.parent
	}
	return a
}

func (t *tracer) phi(in *facts.Instr, b int32, edges []edge, carrier *Span) *Value {
	var options []option
	for _, e := range edges {
		options = append(options, option{t.value(in.Args[slices.Index(t.frame.Blocks[b].Preds, e.from)]), e.arm})
	}
	if carrier != nil {
		return t.carry(t.choose(options), in.Kind, carrier)
	}
	return t.choose(options)
}

// branch goes on from an If: one way if that is certain, and otherwise both.
func (t *tracer) branch(cond *Value) {
	f, b, outer := t.frame, t.at.Block, t.at.arm
	follow := func(outcome bool, a *arm) {
		f.edges[f.Succ(b, outcome)] = append(f.edges[f.Succ(b, outcome)], edge{b, a})
	}
	if loop := t.at.Loop; loop != nil && loop.Caller == t.at.Caller && loop.isLeftBy(f.Blocks[b]) {
		loop.tests = append(loop.tests, cond)
		t.timeLoop(loop, cond)
	}
	outcome, decided := cond.Known.Decides()
	if !f.Test {
		choice := &Choice{t.now(), cond}
		t.Branches = append(t.Branches, choice)
		if decided && cond.stub != nil && choice.time > 0 {
			t.stubbed = append(t.stubbed, choice)
		}
	}
	if decided && !cond.soft {
		follow(outcome, outer)
		return
	}
	if well, ok := f.Checks(b); ok {
		follow(well, outer) // a benchmark is meant to succeed
		return
	}
	for _, way := range []bool{true, false} {
		a := &arm{parent: outer, depth: outer.depth + 1, cond: cond, outcome: way, doubts: outer.doubts, frame: f}
		a.turns, a.join = f.Blocks[b].Turns, f.Blocks[b].Join
		if (decided && way != outcome || cond.findsError(way)) && !a.turns {
			a.doubts = append(slices.Clip(a.doubts), cond)
		}
		follow(way, a)
	}
}

// perhaps enters an arm that a library may run or not.
func (t *tracer) perhaps() {
	outer := t.at.arm
	t.at.arm = &arm{parent: outer, depth: outer.depth + 1, doubts: outer.doubts}
}

func (s *Span) isLeftBy(block facts.Block) bool {
	return s.Shape != nil && slices.ContainsFunc(block.Succs, func(succ int32) bool { return succ < s.Shape.Head || succ >= s.Shape.End })
}

func (t *tracer) startLoop(shape *facts.Loop) *Span {
	t.at.Loop = &Span{Point: t.now(), Shape: shape, end: open}
	return t.at.Loop
}

// loop runs a table row by row, and any other loop for one turn that stands for all.
func (t *tracer) loop(l *facts.Loop) {
	f := t.frame
	if len(f.edges[l.Head]) == 0 {
		return
	}
	bound := t.value(l.Bound)
	if rows, ok := t.table(bound); ok {
		if f.rows == nil {
			f.rows = map[facts.Ref]int{}
		}
		f.rows[l.Bound] = 0
		for range rows + 1 {
			t.block(l.Head, nil)
			t.blocks(l.Head+1, l.End)
		}
		delete(f.rows, l.Bound)
		if len(f.edges[l.Head]) == 0 {
			return
		}
	}
	t.at.Block, t.at.arm = l.Head, t.meet(l.Head, f.edges[l.Head])
	span := t.startLoop(l)
	t.timeLoop(span, bound)
	t.block(l.Head, span)
	t.blocks(l.Head+1, l.End)
	if again := f.edges[l.Head]; len(again) > 0 {
		for ref, in := range f.Instrs(l.Head) {
			if in.Op == facts.Phi {
				f.values[ref].becomes(t.phi(in, l.Head, again, nil))
			}
		}
	}
	f.edges[l.Head], span.end = nil, t.tick()
	t.at.Loop, t.at.Region = span.Loop, span.Region
}

// table returns the number of rows of a collection, if it is empty, a short
// literal in test code, or a list of options.
func (t *tracer) table(collection *Value) (rows int, ok bool) {
	if collection.soft || collection.blurred || collection.kind != facts.List && collection.kind != facts.Map && collection.kind != facts.Struct {
		return 0, false
	}
	if collection.Known.IsZero() {
		return 0, true
	}
	written := collection.rows()
	if len(written) == 0 || len(written) > maxRows || t.spent > t.limit/2 {
		return 0, false
	}
	if length, ok := collection.Known.Lengths().Int(); collection.kind == facts.List && (!ok || length != int64(len(written))) {
		return 0, false
	}
	return len(written), t.frame.Test || written[0].value.closure != nil
}
