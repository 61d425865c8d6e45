package trace

import (
	"cmp"
	"slices"

	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/known"
	"github.com/perfvet/perfvet/internal/lint/production"
)

// A Cache is a test of some state, and a miss that does work and then changes
// the state so that the same test will hit.
type Cache struct {
	Point // the test
	Kind  CacheKind
	Key   *Value          // what the cached work depends on; nil if Lazy
	Cost  production.Cost // of the miss

	// Stub is set if the miss would fill the cache, but for the constant that
	// this function of the test code returns.
	Stub *facts.Func

	trace   *Trace
	state   *Place
	holder  *Place // the field or variable that state is, or is a collection in
	address *Value // of state, or of the collection for a Keyed one
	flag    *bool  // the value that a flag has on a miss
	inMiss  func(Point) bool
}

// A CacheKind is the form of a Cache's test.
type CacheKind uint8

// The kinds of Cache.
const (
	Lazy    CacheKind = iota // if x.f == nil, if !x.done, x.once.Do
	Keyed                    // if _, ok := x.m[key]; !ok
	Stamped                  // if x.last != key
	Grown                    // for len(x.table) <= key
)

// Name returns the name of the field or variable that holds the state, or "".
func (c *Cache) Name() facts.ID {
	for p := c.holder; p != nil; p = p.parent {
		if p.name != elements {
			return p.name
		}
	}
	return ""
}

// Owner returns the object with which the cached work lives and dies.
func (c *Cache) Owner() *Object {
	if c.Kind == Keyed && c.holder != nil && (c.address.Known.IsZero() || c.address.blurred) {
		return c.holder.Object // the collection is made on demand
	}
	return c.state.Object
}

// Same reports whether other is the same test of the same field or variable.
func (c *Cache) Same(other *Cache) bool { return c.Instr == other.Instr && c.Name() == other.Name() }

// InMiss reports whether p lies in the miss of c.
func (c *Cache) InMiss(p Point) bool { return p.time > c.time && c.inMiss(p) }

// writes returns the writes that may change how the test comes out.
func (c *Cache) writes() []*write {
	all := c.state.history()
	switch {
	case c.Kind != Keyed || c.holder == nil:
		return all
	case c.holder.Original() != c.holder.Object:
		return slices.Concat(all, c.holder.within) // a copy of a struct, such as a receiver, shares its collections
	}
	return slices.Concat(all, c.holder.history(), c.holder.within)
}

// Optional reports whether a miss fills c only if some setting says so, and the trace could not tell that it does.
//
//	if x.cache != nil { x.cache[key] = result }
func (c *Cache) Optional() bool {
	for _, w := range c.writes() {
		for a := w.arm; w.fills == c && !a.encloses(c.arm); a = a.parent {
			if a.cond != nil && !a.cond.testsCache && a.cond.isSetting(c.Caller.time) {
				return true
			}
		}
	}
	return false
}

// isSetting reports whether the condition v only tests a field or variable that is older than the given time.
func (v *Value) isSetting(time int) bool {
	if v.holder != nil && v.holder.born < time {
		return v.holder.name != elements
	}
	v = v.bare()
	return (v.instr.Op == facts.Unary || v.literal[1]) && v.args[0].isSetting(time)
}

// evicts reports whether a miss may remove other entries.
func (c *Cache) evicts() bool {
	return c.Kind == Stamped || slices.ContainsFunc(c.writes(), func(w *write) bool { return c.InMiss(w.Point) && c.empties(w) })
}

// MayMiss reports whether loop may go on missing. An owner that cycles through a
// fixture counts as fixed, and so does such a key if there is room for all.
func (c *Cache) MayMiss(loop *Span) bool {
	if c.Owner().BornIn(loop) || newWalk(loop).varies(aspect{Value: c.address}, true) {
		return true
	}
	if c.Key != nil && (c.Key.isNewPointer(loop) || newWalk(loop).varies(aspect{Value: c.Key}, !c.evicts())) {
		return true
	}
	return c.isTouchedOnHit(loop) || slices.ContainsFunc(c.drops(), func(w *write) bool { return loop.Contains(w.Point) })
}

// isTouchedOnHit reports whether code that the trace did not follow may change the state outside the miss.
func (c *Cache) isTouchedOnHit(loop *Span) bool {
	return c.state.touched(func(at Point) bool {
		return loop.Contains(at) && !slices.ContainsFunc(c.trace.Caches, func(other *Cache) bool { return other.Same(c) && other.InMiss(at) })
	})
}

// drops returns the writes, outside any miss, that may make the test miss again.
func (c *Cache) drops() []*write {
	return slices.DeleteFunc(slices.Clone(c.writes()), func(w *write) bool {
		inserts := c.Kind == Keyed && w.place.name == elements && w.value != nil && !w.value.Known.IsZero()
		return w.fills != nil || inserts
	})
}

// Dropped returns a write that empties the cache on every turn of loop that tests it, or nil.
func (c *Cache) Dropped(loop *Span) *Point {
	for _, w := range c.drops() {
		a := w.arm
		for a.turns && !a.encloses(c.arm) {
			a = a.parent // it happens once for each of a batch
		}
		if loop.Contains(w.Point) && c.empties(w) && a.encloses(c.arm) {
			return &w.Point
		}
	}
	return nil
}

func (c *Cache) empties(w *write) bool {
	v := w.value
	switch {
	case v == nil, v.kind == facts.Struct && w.place.name != elements:
		return true
	case c.flag != nil:
		outcome, decided := v.Known.Decides()
		return decided && outcome == *c.flag
	case c.Kind == Keyed && w.place == c.holder && v.bare().instr.Op == facts.Make:
		return true
	}
	n, isNumber := v.Known.Int()
	return v.isZero() || isNumber && n < 0 || v.kind == facts.List && v.Known.Lengths().IsZero()
}

func (v *Value) isZero() bool {
	in := v.bare().instr
	return v.Known.IsZero() || in.Op == facts.Const && in.Kind == facts.Float && in.Int == 0
}

// Work returns the calls that the miss of c makes.
func (c *Cache) Work() []*Call { return inMiss(c, c.trace.Calls) }

// inMiss returns those of some events, which are in order, that lie in the miss of c.
func inMiss[E interface{ point() Point }](c *Cache, events []E) (found []E) {
	from, _ := slices.BinarySearchFunc(events, c.time, func(e E, time int) int { return cmp.Compare(e.point().time, time) })
	for _, e := range events[from:] {
		if e.point().time > c.Caller.end {
			break
		}
		if c.InMiss(e.point()) {
			found = append(found, e)
		}
	}
	return found
}

// findCaches looks at each branch of production code for the test of a cache.
func (t *tracer) findCaches() {
	for _, b := range t.Branches {
		for _, outcome := range []bool{true, false} {
			for _, c := range tests(b.Value, outcome, maxDepth) {
				t.confirm(c, b, outcome)
			}
		}
	}
	slices.SortStableFunc(t.Caches, func(a, b *Cache) int { return cmp.Compare(a.time, b.time) })
	for _, c := range t.Caches {
		c.trace = t.Trace
		for _, w := range inMiss(c, t.writes) {
			if w.place.Object == c.state.Object || c.holder != nil && w.place.Object == c.holder.Object {
				age(w.value, w.place.born, c.time)
			}
		}
	}
}

// confirm adds c to the trace if the given outcome of b leads to a miss that fills it.
func (t *tracer) confirm(c *Cache, b *Choice, outcome bool) {
	if len(t.stubbed) == 0 && !slices.ContainsFunc(c.writes(), func(w *write) bool { return w.time > b.time && b.Caller.holds(w.time) }) {
		return
	}
	miss := b.Func.Arm(b.Block, outcome)
	c.Point, c.inMiss = b.Point, func(p Point) bool {
		for p.Caller != nil && p.Caller != b.Caller {
			p = p.Caller.Point
		}
		_, found := slices.BinarySearch(miss, p.Block)
		return found && p.Caller == b.Caller
	}
	own := slices.DeleteFunc(slices.Clone(c.writes()), func(w *write) bool { return !c.InMiss(w.Point) })
	if !c.isFilledBy(own) || c.flag != nil && !t.hasProduct(c) {
		if c.Stub = t.starver(c); c.Stub == nil {
			return
		}
	}
	for _, w := range own {
		w.fills = c
	}
	b.Value.testsCache = true
	for _, block := range miss {
		c.Cost += b.Caller.costs[block]
	}
	t.Caches = append(t.Caches, c)
}

// isFilledBy reports whether the writes of a miss leave the state such that the test will hit.
func (c *Cache) isFilledBy(writes []*write) bool {
	if c.Kind == Keyed {
		return slices.ContainsFunc(writes, func(w *write) bool {
			return w.place.name == elements && w.value != nil && !w.value.isZero() && !w.value.readsFrom(c.state)
		})
	}
	if len(writes) == 0 {
		return false
	}
	w := writes[len(writes)-1]
	switch v := w.value; {
	case v == nil:
		return false
	case w.place != c.state:
		return v.kind == facts.Struct && v.instr.Op != facts.Const // the whole entry is replaced
	case c.flag != nil:
		outcome, decided := v.Known.Decides()
		return decided && outcome != *c.flag
	case c.Kind == Stamped:
		return v.same(c.Key) || v.kind == facts.List
	case v.kind == facts.List:
		return v.Known.IsAnything() || !v.Known.Lengths().IsZero() || !v.Known.MayEqual(known.Zero(facts.List))
	}
	// A counter that starts from zero is not a cache.
	return !w.value.isZero() && !w.value.readsFrom(c.state)
}

// readsFrom reports whether v is a number that is computed from what lay at p.
func (v *Value) readsFrom(p *Place) bool {
	return v.kind == facts.Int && v.instr.Op == facts.Binary && slices.ContainsFunc(v.args, func(arg *Value) bool { return arg.holder == p })
}

// hasProduct reports whether the miss of c leaves something behind besides its flag.
func (t *tracer) hasProduct(c *Cache) bool {
	isOlder := func(p *Place) bool { return p != c.state && p.born < c.time }
	changes := func(call *Call) bool {
		return call.Callee == nil && call.Cost >= production.CostLoop // it sorts in place
	}
	return slices.ContainsFunc(inMiss(c, t.writes), func(w *write) bool { return isOlder(w.place) }) || slices.ContainsFunc(inMiss(c, t.Calls), changes)
}

// starver returns the stub whose constant result keeps the miss of c from filling it, or nil.
func (t *tracer) starver(c *Cache) *facts.Func {
	// Only a table of entries is sure to be a cache with no write to show it: a lone field may be a flag or a cursor.
	// Nor is state that the miss changes all the same a cache that waits to be filled.
	if c.Kind != Keyed || c.Name() == "" || slices.ContainsFunc(inMiss(c, t.writes), func(w *write) bool { return w.place.name == c.Name() }) {
		return nil
	}
	for _, b := range inMiss(c, t.stubbed) {
		outcome, _ := b.Value.Known.Decides()
		for _, block := range b.Func.Only(b.Block, !outcome) {
			if skipped := b.Func.Blocks[block]; t.storesTo(c.Name(), b.Func, b.Func.Code[skipped.From:skipped.To], 2) {
				return b.Value.stub
			}
		}
	}
	return nil
}

// storesTo reports whether some code of f, or what it calls within depth, puts something in the field or variable id.
func (t *tracer) storesTo(id facts.ID, f *facts.Func, code []facts.Instr, depth int) bool {
	return slices.ContainsFunc(code, func(in facts.Instr) bool {
		if in.Op != facts.Call || depth == 0 {
			return in.Op == facts.Store && f.Holder(f.Arg(&in, 0)) == id && !f.IsZero(in.Args[1])
		}
		callee := t.suite.Func(in.Name)
		return callee != nil && t.storesTo(id, callee, callee.Code, depth-1)
	})
}
