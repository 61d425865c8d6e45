package trace

import (
	"cmp"
	"iter"
	"slices"

	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/known"
)

// A Place is a variable, a field, or all the elements of a collection.
type Place struct {
	*Object
	name    facts.ID
	parent  *Place
	parts   []*Place
	writes  []*write
	touches []*Point // when code that the trace did not follow may have changed it
	visited *Point   // the last such time that it, or a copy, was within reach
	unseen  *Value   // what it held before the trace

	reassigned bool     // it is a variable or field that changes after it is initialised
	within     []*write // to the elements of the collections that it has held
}

// elements is the name of the Place that stands for those of a collection.
const elements facts.ID = "[]"

// A write is a change to a Place.
type write struct {
	Point
	place *Place
	key   *Value
	value *Value            // nil if it removes elements
	weak  bool              // it may have gone to another place
	parts map[*Place]*Value // what a struct has been found to put in its fields
	fills *Cache            // the cache whose state it writes in a miss, if any
}

func newPlace(o *Object) *Place {
	o.top = &Place{Object: o}
	return o.top
}

// allocate returns a new object.
func (t *tracer) allocate(zeroed bool) *Place {
	return newPlace(&Object{born: t.tick(), made: new(t.at.Site), zeroed: zeroed})
}

// placeOf returns what v refers to, making that up if need be.
func (t *tracer) placeOf(v *Value) *Place {
	switch {
	case v.place != nil:
	case v.holder != nil:
		v.place = v.holder.before(facts.Other).place
	default:
		v.place = newPlace(&Object{born: v.time})
	}
	return v.place
}

func (p *Place) part(name facts.ID) *Place {
	for _, part := range p.parts {
		if part.name == name {
			return part
		}
	}
	p.parts = append(p.parts, &Place{Object: p.Object, name: name, parent: p})
	return p.parts[len(p.parts)-1]
}

// before returns an unknown value that has been in p all along.
func (p *Place) before(kind facts.Kind) *Value {
	if p.unseen == nil {
		p.unseen = &Value{Known: known.Anything, instr: opaque, kind: kind, time: p.born, place: newPlace(&Object{born: p.born, in: p})}
	}
	return p.unseen
}

// field returns the address of a field of the struct that x is or points to.
func (t *tracer) field(x *Value, name facts.ID) *Value {
	v := t.derive(picking, x)
	v.Known, v.place, v.asOf, v.key, v.blurred = known.NonNil, t.placeOf(x).part(name), x.asOf, x.key, x.blurred
	v.place.reassigned = t.isAssigned(name)
	return v
}

func (t *tracer) isAssigned(id facts.ID) bool {
	assigned, ok := t.assigned[id]
	if !ok {
		assigned = t.suite.Assigned(id)
		t.assigned[id] = assigned
	}
	return assigned
}

// element returns the address of an element of a collection.
func (t *tracer) element(collection, key *Value) *Value {
	v := t.derive(indexing, collection, key)
	v.Known, v.place, v.asOf, v.key, v.blurred = known.NonNil, t.placeOf(collection).part(elements), collection.asOf, key, collection.blurred
	if isShifted := collection.instr.Op == facts.Slice && collection.instr.Args[1] != facts.None; isShifted || collection.key != nil {
		v.key = t.unknown(facts.Int, key)
	}
	return v
}

// contents returns a value that stands for all that v refers to now.
func (t *tracer) contents(v *Value) *Value {
	if v.Object() == nil {
		return v
	}
	return t.load(v, facts.Struct)
}

// load reads an address. A struct is not copied: it refers to its place as of now.
func (t *tracer) load(address *Value, kind facts.Kind) *Value {
	p, at := t.placeOf(address), address.asOf
	if at == nil {
		at = new(t.now())
	}
	v := t.derive(loading, address)
	if kind == facts.Struct || kind == facts.Other && len(p.parts) > 0 {
		v.kind, v.place, v.asOf, v.key, v.blurred = facts.Struct, p, at, address.key, address.blurred
		return v
	}
	stored, since := t.stored(p, address.key, at, kind)
	v.refersLike(stored)
	v.args, v.kind, v.holder, v.blurred = append(v.args, stored), cmp.Or(kind, stored.kind), p, v.blurred || address.blurred
	changes := p.reassigned || address.key != nil
	// Between the initialisers and the trace, anything may have run.
	isStale := since < 0 && changes && (address.key == nil || stored.source == nil)
	if !address.blurred && !isStale && !p.touched(func(touch Point) bool { return since < touch.time && touch.time < at.time }) {
		v.Known, v.source, v.stub = stored.Known, stored.source, stored.stub
		v.soft = stored.soft || changes && t.at.Loop != nil && p.born < t.at.Loop.time
	}
	return v
}

// How many of the writes to a place a load tells apart, and looks at.
const (
	maxOptions = 20
	maxHistory = 100
)

// stored returns what the writes to p have left there, and when the last was made.
func (t *tracer) stored(p *Place, key *Value, at *Point, kind facts.Kind) (v *Value, since int) {
	var options []option
	since = p.born
	history := p.history()
	for i, w := range slices.Backward(history) {
		if w.time > at.time {
			continue
		}
		if w.value == nil || len(options) == maxOptions || len(history)-i > maxHistory {
			return t.choose(append(options, option{Value: p.before(kind)})), since
		}
		sure := w.key == nil || key != nil && w.key.same(key)
		if !sure && key != nil && !w.key.Known.MayEqual(key.Known) {
			continue
		}
		options, since = append(options, option{t.written(w, p, kind), w.arm}), max(since, w.time)
		if sure && !w.weak && w.arm.encloses(at.arm) {
			return t.choose(options), since
		}
	}
	first := p.before(kind)
	if p.zeroed && !p.touched(func(touch Point) bool { return touch.time < at.time }) && (p.born > 0 || p.made.Func.Test) {
		first = &Value{Known: known.Zero(kind), instr: &facts.Instr{Op: facts.Const, Kind: kind}, kind: kind, time: p.born}
		if p.made.Func.Test {
			first.source, first.unset = p.made, p.name
		}
	}
	return t.choose(append(options, option{Value: first})), since
}

// written returns what w, a write to p or to a struct round it, puts in p.
func (t *tracer) written(w *write, p *Place, kind facts.Kind) *Value {
	v := w.value
	if w.place != p {
		v = t.projected(w, p, kind)
	}
	if v.soft && w.Loop != nil && w.Loop.end != open {
		// It is the first turn's value, and the loop has taken more.
		later := t.derive(choosing)
		later.kind, later.options, later.mayAdd = v.kind, []option{{Value: v}}, v.adds()
		later.refersLike(v)
		return later
	}
	return v
}

// projected returns the part of the struct that w writes which lands in p.
func (t *tracer) projected(w *write, p *Place, kind facts.Kind) *Value {
	if w.parts == nil {
		w.parts = map[*Place]*Value{}
	}
	if w.parts[p] == nil && t.copies < maxDepth {
		t.copies++
		w.parts[p] = t.load(t.partOf(w.value, w.place, p), kind)
		t.copies--
	}
	if w.parts[p] == nil {
		w.parts[p] = t.unknown(kind, w.value) // a copy of a copy of a copy
	}
	return w.parts[p]
}

// partOf returns the address of what lies in the struct v as inner does in outer.
func (t *tracer) partOf(v *Value, outer, inner *Place) *Value {
	switch {
	case inner == outer:
		return v
	case inner.name == elements:
		return t.element(t.partOf(v, outer, inner.parent), t.unknown(facts.Int))
	}
	return t.field(t.partOf(v, outer, inner.parent), inner.name)
}

// history returns the writes to p and to the structs round it, in order.
func (p *Place) history() []*write {
	all := p.writes
	for outer := p.parent; outer != nil; outer = outer.parent {
		if len(outer.writes) > 0 {
			all = slices.Concat(all, outer.writes)
			slices.SortFunc(all, func(a, b *write) int { return a.time - b.time })
		}
	}
	return all
}

// overlapping yields the writes to p, to the structs round it, and to its parts.
func (p *Place) overlapping() iter.Seq[*write] {
	all := slices.Clip(p.history())
	for parts := slices.Clone(p.parts); len(parts) > 0; parts = append(parts[1:], parts[0].parts...) {
		all = append(all, parts[0].writes...)
	}
	return slices.Values(all)
}

// store puts v at an address, or if v is nil, removes elements there.
func (t *tracer) store(address, v *Value) *write {
	p := t.placeOf(address)
	w := &write{Point: t.now(), place: p, key: address.key, value: v, weak: address.blurred}
	if p.writes = append(p.writes, w); w.time > 0 {
		t.writes = append(t.writes, w)
	}
	if address.instr == indexing && address.args[0].holder != nil {
		holder := address.args[0].holder
		holder.within = append(holder.within, w)
	}
	if v == nil || v.Object() == nil {
		return w
	}
	if p.hold(v); p.name != "" && p.name != elements {
		v.place.installed = &w.Point
	}
	return w
}

// insert stores the elements of one slice somewhere in another.
func (t *tracer) insert(to, from *Value) {
	key := t.unknown(facts.Int)
	if from.Known.Lengths().IsExact() && len(from.rows()) == 1 {
		key = from.rows()[0].key
	}
	t.store(t.element(to, t.unknown(facts.Int)), t.load(t.element(from, key), facts.Other)).weak = true
}

func (t *tracer) remove(collection *Value) { t.store(t.element(collection, t.unknown(facts.Int)), nil) }

// rows returns the writes that filled the collection v, if it is a literal that has not changed.
func (v *Value) rows() []*write {
	if v.place == nil || v.place.made == nil || len(v.place.touches) > 0 {
		return nil
	}
	for _, p := range v.place.parts {
		isComputed := func(w *write) bool { return w.value == nil || !w.key.Known.IsExact() }
		if p.name == elements && !slices.ContainsFunc(p.writes, isComputed) {
			return p.writes
		}
	}
	return nil
}

// touch records that code which the trace does not follow may change what v refers to.
func touch(v *Value, at *Point, depth int) {
	if v == nil || v.Object() == nil || depth == 0 || v.place.visited == at {
		return
	}
	v.place.visited = at
	if v.asOf == nil {
		v.place.touches = append(v.place.touches, at)
	}
	if v.closure != nil {
		return // it has been called instead
	}
	for w := range v.place.overlapping() {
		touch(w.value, at, depth-1)
	}
}

// touched reports whether code that the trace did not follow may change p at a time that counts.
func (p *Place) touched(counts func(Point) bool) bool {
	for ; p != nil; p = cmp.Or(p.parent, p.in) {
		if slices.ContainsFunc(p.touches, func(at *Point) bool { return counts(*at) }) {
			return true
		}
	}
	return false
}

// maxInitialiser is the size of the largest initialiser that is followed.
const maxInitialiser = 2000

// global returns the place of a package-level variable. On first use it runs
// the initialiser, if nothing else assigns the variable, leaving no events behind.
func (t *tracer) global(id facts.ID) *Place {
	if p := t.globals[id]; p != nil {
		return p
	}
	p := newPlace(&Object{born: longAgo, leaked: true})
	p.name, p.reassigned, t.globals[id] = id, t.isAssigned(id), p
	init := t.suite.Func(id)
	if init == nil || p.reassigned || len(init.Code) > maxInitialiser {
		return p
	}
	trace, at, cost, fuel := t.Trace, t.at, t.cost, t.fuel
	t.Trace, t.at, t.fuel = &Trace{Root: t.Root, Whole: t.Whole}, t.Whole.Point, setupFuel
	if t.at.time = at.time; at.time > 0 {
		t.at.time = t.early
	}
	t.activate(init, nil, nil, nil)
	if t.early = t.at.time; at.time < 0 {
		at.time = t.early
	}
	t.Trace, t.at, t.cost, t.fuel = trace, at, cost, fuel
	return p
}
