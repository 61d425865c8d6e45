package trace

import (
	"slices"

	"github.com/perfvet/perfvet/internal/lint/summary"
)

// An Object is a struct, a collection, or whatever else has an identity. A
// pointer and the struct that it points to are the same Object.
type Object struct {
	born   int
	made   *Site   // its allocation, if the run saw it
	parent *Object // the object in which the run found it
	param  bool    // it is an argument of the root
	proto  *Object // the struct that it is a copy of
	makers []*Call // the calls that made it and returned it, innermost first

	fields []*cell
	elems  *cell    // stands for all its elements, or for a library object's state
	items  []*Value // the elements of a literal; for a map, keys and values in turn

	holders   []*Object // the objects in which it was stored
	installed *Scope    // where it was last assigned to a field or a package-level variable
	leaked    bool      // code that the run did not follow may keep it
	touches   []int     // when such code may have changed it
	resets    []*write  // assignments of the whole struct
}

// A cell is a variable, a field, or the elements of a collection.
type cell struct {
	name    summary.ID
	owner   *Object // nil for a local
	born    int
	value   *Value
	set     int       // when value was stored
	pending []pending // innermost last
	writes  []*write
}

// A pending value is what a cell holds if a scope that wrote it did not run.
type pending struct {
	scope *Scope
	old   *Value
}

// A write is a change to a cell.
type write struct {
	Site
	kind   writeKind
	at     int
	scope  *Scope
	value  *Value
	fills  bool            // it follows a test that found the cell empty
	within []*summary.Node // the tests of the cell whose miss it lies in
}

type writeKind uint8

const (
	assigns writeKind = iota
	inserts           // stores an element of the collection that the cell holds
	removes           // removes some
)

func (t *tracer) newObject() *Object { return &Object{born: t.tick()} }

// Makers returns the calls that made o and returned it, innermost first.
func (o *Object) Makers() []*Call { return o.makers }

// BornIn reports whether o came to be within s.
func (o *Object) BornIn(s *Scope) bool { return s.holds(o.born) }

// Allocated reports whether the run saw o being made, as opposed to getting it
// from a call that it did not follow.
func (o *Object) Allocated() bool { return o.made != nil }

// Original returns the struct that o is a copy of, or else o, which may be nil.
func (o *Object) Original() *Object {
	for o != nil && o.proto != nil && len(o.resets) == 0 {
		o = o.proto
	}
	return o
}

// Replaces reports whether o took the place of an earlier one in a field, on
// every way through loop to use.
func (o *Object) Replaces(loop, use *Scope) bool {
	return !o.leaked && o.installed != nil && loop.Contains(o.installed) && o.installed.uncertain.Contains(use)
}

// Param reports whether o is itself an argument of the root.
func (o *Object) Param() bool { return o.param }

// Within reports whether o is outer or was found in it.
func (o *Object) Within(outer *Object) bool {
	return o != nil && (o == outer || o.parent.Within(outer))
}

// Global reports whether o was found in a package-level variable.
func (o *Object) Global() bool { return o.born <= globalsBorn }

// globalsBorn is the time of the first object of a run, which holds the globals.
const globalsBorn = 1

// Outlives reports whether o may still be in use when s has ended.
func (o *Object) Outlives(s *Scope) bool { return o.outlives(s, map[*Object]bool{}) }

func (o *Object) outlives(s *Scope, seen map[*Object]bool) bool {
	if seen[o] {
		return false
	}
	seen[o] = true
	return o.leaked || !o.BornIn(s) || o.made == nil && len(o.makers) == 0 && o.parent == nil ||
		o.parent != nil && o.parent.outlives(s, seen) ||
		slices.ContainsFunc(o.holders, func(h *Object) bool { return h.outlives(s, seen) })
}

// Holds reports whether inner was stored in o.
func (o *Object) Holds(inner *Object) bool { return slices.Contains(inner.holders, o) }

func (t *tracer) objectOf(v *Value) *Object {
	if v.obj == nil {
		return t.newObject()
	}
	return v.obj
}

// field returns the cell of a field of o, giving it a first value if it has none.
func (t *tracer) field(o *Object, id summary.ID, kind summary.Kind) *cell {
	for _, c := range o.fields {
		if c.name == id {
			return c
		}
	}
	c := &cell{name: id, owner: o, born: o.born, set: o.born, writes: slices.Clone(o.resets)}
	// Two structs may be copies of each other, so c must be whole before the original is asked.
	c.value, o.fields = t.initial(o, kind), append(o.fields, c)
	if o.proto != nil {
		c.value = t.settle(t.field(o.proto, id, kind))
	}
	return c
}

// elements returns the cell that stands for the elements of o.
func (t *tracer) elements(o *Object) *cell {
	if o.elems == nil {
		o.elems = &cell{owner: o, born: o.born, value: t.found(o, summary.KindOther)}
	}
	return o.elems
}

// initial returns what a field of o holds before the run stores anything in it.
func (t *tracer) initial(o *Object, kind summary.Kind) *Value {
	if o.made == nil || len(o.touches) > 0 || kind == summary.KindFloat || kind == summary.KindOther {
		return t.found(o, kind)
	}
	if kind != summary.KindStruct && kind != summary.KindArray {
		v := t.literal(kind, 0, "", o.made)
		v.at = o.born
		return v
	}
	v := t.found(o, kind)
	v.obj.made = o.made
	return v
}

// found returns an unknown value that has been in o all along.
func (t *tracer) found(o *Object, kind summary.Kind) *Value {
	v := t.unknown(kind)
	if v.at = o.born; v.obj != nil {
		v.obj.born, v.obj.parent = o.born, o
	}
	return v
}

func (t *tracer) define(env *environment, slot int64, v *Value) {
	env.cells[slot] = &cell{name: summary.ID(env.fn.Locals[slot]), born: t.tick(), value: v}
}

// settle returns the value of c, allowing for writes in scopes that have ended
// and might not have run.
func (t *tracer) settle(c *cell) *Value {
	for len(c.pending) > 0 {
		p := c.pending[len(c.pending)-1]
		if p.scope.end == open {
			break
		}
		c.pending = c.pending[:len(c.pending)-1]
		var control []*Value
		s := p.scope
		for ; s != nil && s.end != open; s = s.Parent.uncertain {
			if s.cond != nil {
				control = append(control, s.cond)
			}
		}
		c.value = t.join(p.old, c.value, control)
		c.postpone(s, p.old)
	}
	return c.value
}

// postpone notes that c holds old unless s runs.
func (c *cell) postpone(s *Scope, old *Value) {
	if s != nil && s.start > c.born && (len(c.pending) == 0 || c.pending[len(c.pending)-1].scope.start < s.start) {
		c.pending = append(c.pending, pending{s, old})
	}
}

// carries reports whether the current loop may have written c on an earlier iteration.
func (t *tracer) carries(c *cell) bool { return t.scope.Loop != nil && c.born < t.scope.Loop.start }

// load reads c, which lies in base if that is not nil.
func (t *tracer) load(c *cell, base *Value) *Value {
	stored := t.settle(c)
	v := *stored
	v.at, v.loaded = t.tick(), &load{c, stored, base}
	if c.owner == nil {
		return &v
	}
	v.probe = &probe{cell: c, owner: base}
	if c != c.owner.elems && !t.prog.Assigned(c.name) && (!c.name.Exported() || c.owner == t.globals || !c.owner.leaked) {
		return &v
	}
	if touches := c.owner.touches; len(touches) > 0 && touches[len(touches)-1] > c.set {
		v.constant, v.length = constant{}, nil
	}
	v.soft = v.soft || t.carries(c)
	return &v
}

func (t *tracer) store(c *cell, v *Value, at *summary.Node) {
	old := t.settle(c)
	if w := t.record(c, assigns, v, at); w.fills {
		// What is built on demand is as old as its owner, from the second use on.
		if old = t.derive(v.kind, old); v.obj != nil && v.obj.born > c.born {
			v.age(c.born)
		}
	}
	c.postpone(t.scope.uncertain, old)
	c.value, c.set = v, t.clock
	if t.hold(c.owner, v); v.obj != nil && c.owner != nil && c != c.owner.elems {
		v.obj.installed = t.scope
	}
}

// age makes what v refers to, or has captured, as old as born.
func (v *Value) age(born int) {
	if v.obj.age(born); v.fn == nil || v.fn.env == nil || born != globalsBorn {
		return
	}
	for _, c := range v.fn.env.cells {
		if c != nil && c.born > born {
			c.born = born
			c.value.age(born)
		}
	}
}

// age makes o, and what it holds, as old as born.
func (o *Object) age(born int) {
	if o == nil || o.born <= born {
		return
	}
	o.born = born
	for _, c := range o.fields {
		c.born = born
		c.value.age(born)
	}
	if o.elems != nil {
		o.elems.born = born
	}
}

func (t *tracer) hold(holder *Object, v *Value) {
	if holder != nil && v.obj != nil && v.obj != holder && !holder.Holds(v.obj) {
		v.obj.holders = append(v.obj.holders, holder)
	}
}

func (t *tracer) record(c *cell, kind writeKind, v *Value, at *summary.Node) *write {
	w := &write{Site: Site{t.frame.fn, at}, kind: kind, at: t.tick(), scope: t.scope, value: v}
	c.writes = append(c.writes, w)
	t.noteWrite(c, w)
	return w
}

// change stores v as an element of a collection, or removes elements if v is nil.
func (t *tracer) change(collection, v *Value, at *summary.Node) {
	kind, elems := inserts, t.elements(t.objectOf(collection))
	if v == nil {
		kind = removes
	}
	w := t.record(elems, kind, v, at)
	if p := collection.probe; p != nil && p.key == nil {
		t.record(p.cell, kind, v, at)
	}
	elems.owner.items = nil
	if v == nil {
		return
	}
	if t.hold(elems.owner, v); w.fills {
		v.obj.age(elems.born)
	}
	old := elems.value
	elems.value = t.derive(old.kind, old, v).like(old)
}

// contents returns a value that depends on what v holds now, or nil if v is a scalar.
func (t *tracer) contents(v *Value) *Value {
	if v.obj == nil {
		return nil
	}
	return t.load(t.elements(v.obj), nil)
}

// touch records that code which the run does not follow may change v.
func (t *tracer) touch(v *Value, depth int) {
	o := v.obj
	if o == nil || depth == 0 || len(o.touches) > 0 && o.touches[len(o.touches)-1] == t.clock {
		return
	}
	o.touches = append(o.touches, t.clock)
	for _, c := range o.fields {
		t.touch(c.value, depth-1)
	}
}

// touched reports whether code that the run did not follow may change o at a time that counts.
func (o *Object) touched(counts func(time int) bool) bool {
	return o != nil && (slices.ContainsFunc(o.touches, counts) || o.parent.touched(counts))
}

// clone returns a copy of the struct v.
func (t *tracer) clone(v *Value) *Value {
	src := t.objectOf(v)
	dup := t.derive(summary.KindStruct, v)
	dup.obj, dup.maker = t.newObject(), v.maker
	dup.obj.proto, dup.obj.made, dup.obj.makers = src, src.made, src.makers
	t.hold(dup.obj, v)
	for _, c := range src.fields {
		value := t.load(c, v)
		dup.deps = append(dup.deps, value)
		dup.obj.fields = append(dup.obj.fields, &cell{name: c.name, owner: dup.obj, born: dup.obj.born, value: value})
	}
	return dup
}

// overwrite assigns the struct v to the one that dst points to.
func (t *tracer) overwrite(dst *Object, v *Value, at *summary.Node) {
	src := t.objectOf(v)
	for _, c := range dst.fields {
		t.store(c, t.settle(t.field(src, c.name, c.value.kind)), at)
	}
	dst.proto = src
	dst.resets = append(dst.resets, &write{Site: Site{t.frame.fn, at}, at: t.tick(), scope: t.scope, value: v})
}
