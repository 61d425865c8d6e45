package trace

import (
	"cmp"
	"go/token"
	"slices"

	"github.com/perfvet/perfvet/internal/lint/summary"
)

// A Memo is a test of some state, and a miss that does work and then changes
// the state so that the same test will hit.
type Memo struct {
	Site  // the test
	Kind  MemoKind
	Scope *Scope // where the test is made
	Cost  summary.Cost
	Work  []*Call // the calls that the miss makes

	// Stub is set if the miss would fill the cache, but for the constant that
	// this function of the test code returns.
	Stub *summary.Func

	probe
	elems   *cell // of the collection, for a Keyed or Grown one
	flag    *bool // the value that a flag has on a miss
	until   *Scope
	start   int // of the miss
	calls   int // the length of Trace.Calls at the test
	filled  bool
	product bool // the miss stores something besides the state that is tested
}

// A MemoKind is the form of a Memo's test.
type MemoKind uint8

// The kinds of Memo.
const (
	Lazy    MemoKind = iota // if x.f == nil, if !x.done, x.once.Do
	Keyed                   // if _, ok := x.m[key]; !ok
	Stamped                 // if x.last != key
	Grown                   // for len(x.table) <= key
)

// Key returns what the cached work depends on, or nil for a Lazy Memo.
func (m *Memo) Key() *Value { return m.key }

// Name returns the name of the field or variable that holds the state, or "".
func (m *Memo) Name() summary.ID {
	if m.name == "" && m.cell != nil {
		return m.cell.name
	}
	return m.name
}

// Owner returns the object with which the cached work lives and dies.
func (m *Memo) Owner() *Object {
	switch {
	case m.Kind == Keyed && m.owner.obj != nil:
		return m.owner.obj
	case m.cell == nil:
		return m.elems.owner
	case m.cell.owner == nil:
		return &Object{born: m.cell.born, made: &m.Site} // a captured variable
	}
	return m.cell.owner
}

// Same reports whether other is the same test of the same field or variable.
func (m *Memo) Same(other *Memo) bool { return m.Node == other.Node && m.Name() == other.Name() }

// Holds reports whether the test of other is made within the miss of m.
func (m *Memo) Holds(other *Memo) bool { return m.inMiss(other.start) }

func (m *Memo) inMiss(time int) bool { return m.start <= time && time <= m.until.end }

// evicts reports whether a miss may remove other entries.
func (m *Memo) evicts() bool {
	return m.Kind == Stamped || slices.ContainsFunc(m.writes(), func(w *write) bool { return w.kind == removes || m.Kind == Keyed && w.kind == assigns && !w.fills })
}

// MayMiss reports whether loop may go on missing. An owner that cycles through a
// short table counts as fixed, and so does such a key if there is room for all.
func (m *Memo) MayMiss(loop *Scope) bool {
	onHit := func(time int) bool { return loop.holds(time) && !m.inMiss(time) }
	o := m.Owner()
	if o.BornIn(loop) || o.touched(onHit) || m.owner != nil && !m.owner.known && newSearch(loop, true).varies(m.owner, false) {
		return true
	}
	if k := m.key; k != nil && (k.isNewPointer(loop) || newSearch(loop, !m.evicts()).varies(k, false)) {
		return true
	}
	return slices.ContainsFunc(m.drops(), func(w *write) bool { return loop.holds(w.at) })
}

// Dropped returns a write that empties the cache on every iteration of loop
// that tests it, or nil.
func (m *Memo) Dropped(loop *Scope) *Site {
	for _, w := range m.drops() {
		if s := w.scope.uncertain; loop.holds(w.at) && m.empties(w) {
			for s != nil && s.Loop == s && !s.Contains(m.Scope) {
				s = s.Parent.uncertain // it happens once for each of a batch
			}
			if s != nil && s.Contains(m.Scope) {
				return &w.Site
			}
		}
	}
	return nil
}

func (m *Memo) empties(w *write) bool {
	switch {
	case w.kind == removes:
		return true
	case m.flag != nil:
		return w.value.known && (w.value.num != 0) == *m.flag
	}
	v := w.value
	return v.known && v.num <= 0 || v.length != nil && v.length.isZero() || v.obj != nil && v.obj.made != nil && m.Kind == Keyed ||
		v.kind == summary.KindStruct
}

func (m *Memo) writes() []*write {
	var all []*write
	for _, c := range []*cell{m.cell, m.elems} {
		if c != nil {
			all = append(all, c.writes...)
		}
	}
	if m.owner != nil && m.owner.probe != nil && m.owner.probe.cell != nil && m.owner.probe.cell != m.cell {
		all = append(all, slices.DeleteFunc(slices.Clone(m.owner.probe.cell.writes), func(w *write) bool { return w.fills })...)
	}
	return all
}

// drops returns the writes, outside the miss, that may make the test miss again.
func (m *Memo) drops() []*write {
	return slices.DeleteFunc(m.writes(), func(w *write) bool {
		return w.kind == inserts || slices.Contains(w.within, m.Node) || w.fills && m.Kind == Keyed
	})
}

// openTests starts to watch, until a scope ends, the state that would be empty
// if cond came out as outcome.
func (t *tracer) openTests(n *summary.Node, cond *Value, outcome bool, until *Scope) {
	switch op := cond.op; {
	case op == token.NOT:
		t.openTests(n, cond.deps[0], !outcome, until)
	case op == token.LAND, op == token.LOR:
		t.openTests(n, cond.deps[0], outcome, until)
		t.openTests(n, cond.deps[1], outcome, until)
	case cond.probe != nil && cond.probe.key != nil:
		if !outcome {
			t.openEmpty(n, cond, until)
		}
	case cond.probe != nil:
		t.openTest(n, &Memo{Kind: Lazy, probe: *cond.probe, flag: &outcome}, until)
	case op.Precedence() == token.EQL.Precedence():
		if !outcome {
			op = negated[op]
		}
		t.openComparison(n, op, cond.deps[0], cond.deps[1], until)
		t.openComparison(n, mirrored[op], cond.deps[1], cond.deps[0], until)
	}
}

var (
	negated  = map[token.Token]token.Token{token.EQL: token.NEQ, token.NEQ: token.EQL, token.LSS: token.GEQ, token.GEQ: token.LSS, token.GTR: token.LEQ, token.LEQ: token.GTR}
	mirrored = map[token.Token]token.Token{token.EQL: token.EQL, token.NEQ: token.NEQ, token.LSS: token.GTR, token.GTR: token.LSS, token.GEQ: token.LEQ, token.LEQ: token.GEQ}
)

// openComparison watches state, given that state op other holds.
func (t *tracer) openComparison(n *summary.Node, op token.Token, state, other *Value, until *Scope) {
	length := state.origin == measured && state.probe == nil
	if length {
		state = state.deps[0]
	}
	if state.probe == nil {
		return
	}
	sentinel := other.known && other.probe == nil && other.num <= 0 && other.text == "" && other.source == nil
	switch {
	case sentinel && (op == token.EQL || op == token.LSS || op == token.LEQ):
		t.openEmpty(n, state, until)
	case sentinel, state.probe.key != nil:
	case op == token.NEQ && state.probe.owner.list() != nil:
		list := state.probe.owner.list() // a cache that is searched entry by entry
		t.openTest(n, &Memo{Kind: Keyed, probe: probe{cell: list.probe.cell, owner: list, key: other}, elems: t.elements(t.objectOf(list))}, until)
		fallthrough
	case op == token.NEQ:
		t.openTest(n, &Memo{Kind: Stamped, probe: probe{cell: state.probe.cell, owner: state.probe.owner, key: other}}, until)
	case length && (op == token.LSS || op == token.LEQ):
		t.openTest(n, &Memo{Kind: Grown, probe: probe{cell: state.probe.cell, owner: state.probe.owner, key: other}}, until)
	}
}

// list returns the slice, held in a field or variable, of which v is an element. v may be nil.
func (v *Value) list() *Value {
	if v != nil && v.obj != nil && v.obj.proto != nil && len(v.deps) > 0 {
		v = v.deps[0] // what it is a copy of
	}
	if v == nil || v.origin != picked || len(v.deps) < 3 {
		return nil
	}
	if list := v.deps[0]; list.kind == summary.KindSlice && list.probe != nil && list.probe.key == nil {
		return list
	}
	return nil
}

func (t *tracer) openEmpty(n *summary.Node, state *Value, until *Scope) {
	m := &Memo{Kind: Lazy, probe: *state.probe}
	if m.key != nil {
		m.Kind, m.elems = Keyed, t.elements(t.objectOf(m.owner))
		t.frame.lookup = cmp.Or(t.frame.lookup, state)
	}
	t.openTest(n, m, until)
}

func (t *tracer) openTest(n *summary.Node, m *Memo, until *Scope) {
	m.Site, m.Scope, m.Cost, m.until, m.calls = Site{t.frame.fn, n}, t.scope.Parent, t.cost, until, len(t.Calls)
	m.start, t.tests = t.clock, append(t.tests, m)
}

// noteWrite tells the open tests about a write to c.
func (t *tracer) noteWrite(c *cell, w *write) {
	for _, m := range t.tests {
		if c != m.cell && c != m.elems {
			m.product = m.product || c.owner != nil && c.born < m.Scope.start+1 || c.owner != nil && m.cell != nil && c.owner == m.cell.owner
			continue
		}
		if w.within = append(w.within, m.Node); m.isFill(w) {
			m.filled, w.fills = true, true
		} else if m.Kind != Keyed && w.kind != inserts {
			m.filled = false
		}
	}
}

func (m *Memo) isFill(w *write) bool {
	v := w.value
	switch {
	case m.Kind == Keyed:
		return w.kind == inserts && !v.isZero() || w.kind == assigns && v.length != nil && v.length.op == token.ADD
	case w.kind != assigns:
		return m.Kind == Lazy && m.flag == nil && w.kind == inserts && m.cell.value.kind == summary.KindMap
	case m.flag != nil:
		return v.known && (v.num != 0) != *m.flag
	case m.Kind == Stamped:
		return v.same(m.key) || v.kind == summary.KindSlice
	}
	// A counter that starts from zero is not a cache.
	return !v.isZero() && (v.length == nil || !v.length.isZero() || v.nonNull) && (v.kind != summary.KindInt || !v.reads(m.cell))
}

// noteStub records that a constant from a stub keeps the skipped arm of a branch
// from filling a cache.
func (t *tracer) noteStub(cond *Value, skipped *summary.Node) {
	if cond.stub == nil {
		return
	}
	for n := range skipped.All() {
		if n.Op != summary.Assign {
			continue
		}
		place := n.Kids[0]
		if place.Op == summary.Elem {
			place = place.Kids[0]
		}
		for _, m := range t.tests {
			if place.ID != "" && place.ID == m.Name() {
				m.Stub = cond.stub
			}
		}
	}
}

// closeTests ends the tests whose miss ends with s.
func (t *tracer) closeTests(s *Scope) {
	t.tests = slices.DeleteFunc(t.tests, func(m *Memo) bool {
		if m.until != s {
			return false
		}
		if m.filled {
			m.Stub = nil
		}
		if (m.filled && (m.flag == nil || m.product) || m.Stub != nil) && !m.Func.Test {
			m.Cost, m.Work = t.cost-m.Cost, slices.Clip(t.Calls[m.calls:])
			t.Memos = append(t.Memos, m)
		}
		return true
	})
}
