// Package cause says why one run of some code skips what another does. It reads
// the test at which they part, and looks for the state that it tests among what
// the longer way writes. Since it reads only blocks that are known to have run,
// names are enough, and it works alike in the module and in its dependencies.
package cause

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
)

// A Kind is a reason for skipping work.
type Kind int

// The kinds.
const (
	Once    Kind = iota // any program does it once: a global table, a cache of types
	Scratch             // a pool or a buffer is filled, and serves until it runs out
	Chosen              // the benchmark's own code does it once
	Insert              // a container takes a new entry, where later calls replace its value
	Stray               // a goroutine of the setup's does it
	Hint                // nothing is seen to be taken, and later calls find an entry that may show them a shorter way
	Lazy                // an object computes it on first use, and keeps it
	Keyed               // a cache keeps it for each key that the caller gives
	Input               // the data has been used up or rewritten
)

// A Cause explains a fork.
type Cause struct {
	Kind  Kind
	Func  *block.Func    // the function that holds the test
	At    token.Position // of the test
	Test  string         // as it is written; "" if there is none
	State string         // Lazy and Keyed: what remembers, as it is written; "" if that is not clear

	// Written says that the longer way is seen to change what the test reads, as a sync.Once does.
	Written bool
	// Drains says that it takes from it.
	Drains bool
	// Plain says that it is a cache beyond doubt: the test looks for the very entry or field that the longer way makes.
	Plain bool
	// Memo says that what is kept depends on an argument that the benchmark gives,
	// so it serves only a caller that repeats it. The test itself may show no key.
	Memo bool

	// Table says that it is a global table, which once extended serves every lesser key.
	Table bool

	// Partial says that on a hit the timed function goes on to work on data that is no part
	// of the key, as one that is given a pattern and a text does. The key is then often a setting.
	Partial bool

	// Steps follows a Lazy or Keyed cause outwards from Func, through the
	// functions on the way from the benchmark.
	Steps []Step

	since int // the first line of the block that leads to the test
}

// A Step says which parameters of a function lead to a cache. The receiver is the first.
type Step struct {
	Func       *block.Func
	Owner, Key []int // the object that holds the cache, and what is looked up in it

	global bool // a package's variable holds it
}

// Cache reports whether c is work that is kept for later calls.
func (c Cause) Cache() bool { return c.Kind == Lazy || c.Kind == Keyed }

// TestsOn reports whether a line of c.Func holds the test, or may hold the lookup that it reads.
func (c Cause) TestsOn(line int) bool { return c.since <= line && line <= c.At.Line }

// Kept names the work that a cache saves.
func (c Cause) Kept() string {
	if c.State == "" {
		return "what " + c.Func.String() + " keeps"
	}
	return "what " + c.Func.String() + " keeps in " + c.State
}

// ByLength reports whether c is a cache whose key is only the length of something.
func (c Cause) ByLength() bool { return strings.Contains(c.State, "[len(") }

// A Reader explains the forks between two runs.
type Reader struct {
	taken, skipped           work.Counts
	takenCalls, skippedCalls *work.Graph
	scopes                   map[*block.Func]*scope
}

// NewReader returns a reader for the forks that one run has taken and another has skipped.
func NewReader(taken, skipped work.Counts) *Reader {
	return &Reader{taken, skipped, taken.Graph(), skipped.Graph(), map[*block.Func]*scope{}}
}

// Explain says why the other run avoids f.
func (r *Reader) Explain(f fault.Fork) Cause {
	if f.From == nil {
		return Cause{Kind: Stray, Func: f.Block.Func, At: position(f.Block)}
	}
	t := r.testOf(f)
	c := Cause{Func: f.From.Func, At: position(f.From), since: f.From.Line}
	if t.expr != nil {
		c.At, c.Test = f.From.File().Position(t.expr.Pos()), types.ExprString(t.expr)
	}
	if token.IsIdentifier(strings.TrimPrefix(c.Test, "!")) && len(t.states) > 0 {
		c.Test = t.states[0].text // "ok" says nothing
	}
	region := r.region(f, t)
	writes := r.writes(region)
	c.Written = t.once || t.disk != nil || slices.ContainsFunc(writes, func(w write) bool {
		return slices.ContainsFunc(t.states, func(s state) bool { return s.place == w.place })
	})
	c.Drains = slices.ContainsFunc(t.states, func(s state) bool { return slices.Contains(writes, write{s.place, drain}) })
	var kept state
	if c.Kind, kept = r.classify(f, t, region, writes); c.Cache() {
		// A call may read much that has no part in the cache.
		if c.Written || len(t.funcs) == 1 {
			c.State = kept.text
		}
		c.Plain = t.once || t.disk != nil ||
			kept.form == presence && (slices.Contains(writes, write{kept.place, store}) || slices.Contains(writes, write{kept.place, build}))
		c.Table = kept.form == order && kept.owner.global
		c.Kind, c.Steps = r.follow(f, kept)
		kept.key = kept.key.or(t.scope.keptArguments(region))
		remembering, _ := r.follow(f, kept)
		c.Memo = c.Kind == Keyed || remembering == Keyed
		c.Partial = r.usesOtherData(c.Steps[len(c.Steps)-1])
		if c.Steps[len(c.Steps)-1].global && t.disk == nil && r.loads(region) {
			c.Kind = Once // it has no more keys than there are files installed
		}
		if c.Kind == Lazy && t.disk == nil && r.outlivesOwner(c.Steps[len(c.Steps)-1]) {
			c.Kind = Once
		}
	}
	if c.Func.File.Test && c.Kind != Input {
		c.Kind = Chosen
	}
	if c.Kind == Input && !c.Written && r.findsEntry() {
		c.Kind = Hint
	}
	return c
}

func position(b *block.Block) token.Position {
	return token.Position{Filename: b.File().Path, Line: b.Line}
}

// classify weighs what a test reads against what the way beyond it writes. If
// that is a cache it returns Lazy, with the state that remembers.
func (r *Reader) classify(f fault.Fork, t *test, region []*block.Block, writes []write) (Kind, state) {
	switch {
	case t.pooled, t.clock:
		return Scratch, state{}
	case t.once && len(t.states) > 0:
		return Lazy, t.states[0]
	case t.once:
		return Once, state{}
	case r.refills(f, t, region):
		return Scratch, state{}
	case f.Block.Kind == block.LoopBody && r.taken.Rate(f.Block, f.From) > 2:
		return classifyLoop(f, t, writes)
	case f.Block.Kind == block.Branch && r.taken.Rate(f.Block, f.From) < rarely && comparesSizes(t):
		return Scratch, state{} // a container grows now and then, whereas input is used up as it comes
	case t.disk != nil:
		return classifyDisk(*t.disk, writes)
	case !f.From.File().Own && countsUp(t.states):
		return Scratch, state{} // a dependency warms up, as a connection does for its first so many bytes
	case t.sense == present && !t.capacity:
		return Input, state{} // what was there has gone, whereas a cache gains entries
	}
	if t.sense == absent {
		// In i < len(pages) && pages[i] != nil, the bound only makes it safe to look for the entry.
		slices.SortStableFunc(t.states, func(a, b state) int { return cmp.Compare(a.form, b.form) })
	}
	// An entry that is stored settles it, since a cache also counts and evicts.
	for _, how := range []change{store, build, drain, set} {
		for _, s := range t.states {
			// A way that finds a field empty fills it, whatever it does to its arguments besides.
			incidental := t.sense == absent && t.states[0].kept && (how == drain || !s.kept)
			if slices.Contains(writes, write{s.place, how}) && !incidental {
				return r.classifyWrite(s, how, t, region), s
			}
		}
	}
	switch {
	case t.capacity:
		return Scratch, state{}
	case f.Block.File().Test || f.Block.Kind == block.Entry:
		return Once, state{}
	case t.sense == absent && len(t.states) > 0 && t.states[0].kept:
		return Lazy, t.states[0] // something else that the first run calls has filled it
	case slices.ContainsFunc(writes, func(w write) bool {
		return w.kept && (w.how == build || w.how == store || w.how == set && t.sense == absent)
	}):
		// It keeps something, by a way that the test does not show.
		return Lazy, state{origins: origins{owner: r.scope(f.From.Func).receiver()}}
	}
	return Input, state{}
}

// rarely is the share of the arrivals at a test under which a way is no part of the usual work.
const rarely = 0.01

// comparesSizes reports whether all that t does is to put an object's own numbers in order.
func comparesSizes(t *test) bool {
	return len(t.states) > 0 && t.states[0].kept && !slices.ContainsFunc(t.states, func(s state) bool { return s.form != order || s.owner.global })
}

// classifyLoop explains a loop that goes round many times, and later not at all.
func classifyLoop(f fault.Fork, t *test, writes []write) (Kind, state) {
	//	for len(table) <= n { table = append(table, ...) }
	for _, s := range t.states {
		if s.form == order && s.length && slices.Contains(writes, write{s.place, build}) && !slices.Contains(writes, write{s.place, drain}) {
			return Lazy, s
		}
	}
	//	for _, f := range pendingInits { ... }
	global := func(s state) bool { return s.owner.global && s.owner.params == 0 }
	if !f.Block.File().Test && len(t.funcs) == 1 && len(t.states) > 0 && !slices.ContainsFunc(t.states, func(s state) bool { return !global(s) }) {
		return Once, state{}
	}
	return Input, state{}
}

// classifyDisk explains a test of whether a file is there.
func classifyDisk(file state, writes []write) (Kind, state) {
	switch {
	case slices.Contains(writes, write{disk, store}):
		return Lazy, file
	case slices.Contains(writes, write{disk, drain}):
		return Input, state{}
	}
	return Once, state{}
}

// classifyWrite explains a test of s, which the way beyond it changes.
func (r *Reader) classifyWrite(s state, how change, t *test, region []*block.Block) Kind {
	inArgument := s.owner.params&^t.scope.receiver().params != 0
	switch {
	case t.capacity:
		return Scratch
	case how == drain:
		return Input
	case how == store && t.scope.storesArgument(s, region):
		return Insert
	case how != store && slices.Contains(r.writes(r.steadyBlocks(t, region)), write{s.place, drain}):
		return Scratch // every call takes from it, and now and then one refills it
	case how != store && s.form == equal && s.key.params == 0 && r.steadilyWritten(s, t, region):
		return Scratch // the current character of a scanner, say
	case s.form == order && s.owner.global:
		return Lazy // how far a table has been extended
	case s.form == order && how == build:
		return Scratch // if len(buf) < n { buf = make(...) }
	case s.form == order:
		return Input // a cursor, or data that is put in order
	case how == store && !s.kept && s.key.params&^s.owner.params == 0:
		return Input // the elements of an argument are rewritten
	case s.form == equal && inArgument && s.key.params&^s.owner.params == 0:
		return Input // if n.op == add { n.op = constant }
	}
	return Lazy
}

// A test is what decides a fork.
type test struct {
	scope  *scope
	expr   ast.Expr // the first of its conditions
	states []state
	funcs  []*block.Func // those that it calls, and its own

	sense    sense
	disk     *state // it asks the file system
	once     bool   // it is a sync.Once, or a flag that serves as one
	pooled   bool   // it is a sync.Pool, or a channel of spare objects
	clock    bool   // it reads the time
	capacity bool   // it reads a capacity
}

// testOf reads the test at a fork.
func (r *Reader) testOf(f fault.Fork) *test {
	t := &test{scope: r.scope(f.From.Func), funcs: []*block.Func{f.From.Func}}
	var conds []ast.Expr
	if f.Block.Kind == block.Entry {
		conds = t.callOf(f)
	} else {
		conds, t.sense = r.conditions(t, f.Block), senseOf(f.Block, r.skipped)
	}
	for _, cond := range conds {
		if t.expr == nil {
			t.expr = cond
		}
		t.states = append(t.states, r.read(t, t.scope, cond, presence, maxDepth)...)
	}
	// One condition may find an entry, and another compare its key: last != nil && last.key == key.
	for i, s := range t.states {
		for _, other := range t.states {
			if other.place == s.place {
				t.states[i].key = t.states[i].key.or(other.key)
			}
		}
	}
	return t
}

// callOf returns what decides whether a line that both runs reach calls a function.
func (t *test) callOf(f fault.Fork) (conds []ast.Expr) {
	line := 0
	for _, frame := range slices.Backward(f.Frames[:len(f.Frames)-1]) {
		if frame.Block != nil {
			line = frame.Line
			break
		}
		t.pooled = t.pooled || frame.Func == "sync.(*Pool).Get"
		t.once = t.once || frame.Func == "sync.(*Once).Do"
	}
	if !t.once {
		//	if ok || compute() { ... }
		return t.header(f.From)
	}
	for _, call := range callsAt(f.From, line) {
		if sel, ok := call.Fun.(*ast.SelectorExpr); ok && sel.Sel.Name == "Do" {
			return []ast.Expr{sel.X}
		}
		if len(call.Args) == 0 { // of what sync.OnceValue returns
			conds = append(conds, call.Fun)
		}
	}
	return conds
}

// conditions returns the expressions that decide whether b runs. For a block that follows its
// guard, they include those of the ways out of it that the run that skips takes. A condition
// that sends both runs into one arm is left out, since it only leads to the test:
//
//	if cfg.useCache { if v, ok := cache[key]; ok { return v } }
func (r *Reader) conditions(t *test, b *block.Block) (conds []ast.Expr) {
	if b.Kind != block.After {
		return t.header(b.Parent)
	}
	var leading []ast.Expr
	for _, guarded := range b.Func.Blocks {
		if !guarded.Follows(b.Parent) || guarded.Follows(b) || guarded != b.Parent && !r.skipped.Ran(guarded) {
			continue
		}
		leadsBoth := slices.ContainsFunc(b.Func.Blocks, func(arm *block.Block) bool {
			return arm.Parent == guarded && arm.Kind == block.Branch && r.taken.Rate(arm, guarded) == 1 && r.skipped.Rate(arm, guarded) == 1
		})
		if leadsBoth {
			leading = append(leading, t.header(guarded)...)
		} else {
			conds = append(conds, t.header(guarded)...)
		}
	}
	if len(conds) == 0 {
		return leading
	}
	return conds
}

// header returns the conditions of the statement that ends b.
func (t *test) header(b *block.Block) (conds []ast.Expr) {
	var tag ast.Expr
	b.Inspect(func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.IfStmt:
			conds = append(conds, n.Cond)
		case *ast.ForStmt:
			conds = append(conds, n.Cond)
		case *ast.RangeStmt:
			conds = append(conds, n.X)
		case *ast.SwitchStmt:
			tag = n.Tag
		case *ast.TypeAssertExpr:
			if n.Type == nil { // of a type switch
				conds = append(conds, &ast.BinaryExpr{X: n.X, Op: token.EQL, Y: ast.NewIdent("type")})
			}
		case *ast.CaseClause:
			for _, e := range n.List {
				if tag != nil {
					e = &ast.BinaryExpr{X: tag, Op: token.EQL, Y: e}
				}
				conds = append(conds, e)
			}
		case *ast.SelectStmt:
			t.pooled = true
		}
		return true
	})
	return slices.DeleteFunc(conds, func(e ast.Expr) bool { return e == nil })
}

// callsAt returns the calls that b makes on a line, or that the header of its loop does.
func callsAt(b *block.Block, line int) (calls []*ast.CallExpr) {
	for _, in := range []*block.Block{b, b.Parent} {
		if in == nil {
			continue
		}
		in.Inspect(func(n ast.Node) bool {
			if call, ok := n.(*ast.CallExpr); ok && in.File().Position(call.Lparen).Line == line {
				calls = append(calls, call)
			}
			return true
		})
	}
	return calls
}
