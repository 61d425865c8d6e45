package rehearse

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"
)

// A value is a Go value of the rehearsed program:
//
//	bool, string   themselves
//	int64          any integer; a uint64 keeps its bits
//	float64        any float
//	*value         a pointer
//	[]value        a slice
//	aggregate      an array or a struct
//	*table         a map
//	*function      a function
//	boxed, nil     an interface
//	native         a struct of the standard library
//	unknown        anything
//
// Arrays and structs are shared until they are stored; see [clone].
type value any

type (
	aggregate []value
	tuple     []value // several results
	unknown   struct{}

	// A boxed is an interface that holds a value. If typ is nil, the value came
	// from the standard library and is a native.
	boxed struct {
		typ types.Type
		val value
	}

	// A native holds a pointer to a real Go value.
	native struct{ reflect.Value }
)

// clone returns a copy of v that shares no array or struct with it.
func (m *machine) clone(v value) value {
	switch v := v.(type) {
	case aggregate:
		m.spend(len(v) / bulk)
		copied := make(aggregate, len(v))
		for i, elem := range v {
			copied[i] = m.clone(elem)
		}
		return copied
	case native:
		copied := reflect.New(v.Type().Elem())
		copied.Elem().Set(v.Elem())
		return native{copied}
	}
	return v
}

// store assigns a value that nothing else holds. It writes arrays and structs
// in place, since pointers may lead into them.
func store(dst *value, v value) {
	switch old := (*dst).(type) {
	case aggregate:
		for i, elem := range v.(aggregate) {
			store(&old[i], elem)
		}
	case native:
		old.Elem().Set(v.(native).Elem())
	default:
		*dst = v
	}
}

// keyOf returns a comparable form of v, which is equal for equal values.
func keyOf(v value) value {
	switch v := v.(type) {
	case unknown:
		stop("comparison of an unknown value")
	case *value:
		if v != nil {
			if n, ok := (*v).(native); ok {
				return n.Interface()
			}
		}
	case native:
		return v.Elem().Interface()
	case boxed:
		if v.typ == nil {
			return keyOf(v.val)
		}
		return [2]value{typeName(v.typ), keyOf(v.val)}
	case aggregate:
		var list value
		for _, elem := range v {
			list = [2]value{keyOf(elem), list}
		}
		return list
	}
	return v
}

// typeName spells byte and uint8 alike.
func typeName(t types.Type) string {
	if basic, ok := types.Unalias(t).(*types.Basic); ok {
		return types.Typ[basic.Kind()].Name()
	}
	return types.Unalias(t).String()
}

func isNil(v value) bool {
	switch v := v.(type) {
	case nil:
		return true
	case boxed:
		return false
	case *value:
		return v == nil
	case []value:
		return v == nil
	case *table:
		return v == nil
	case *function:
		return v == nil
	}
	panic(fmt.Sprintf("%T compared with nil", v))
}

// A table is a map that remembers the order of its keys, so that a rehearsal
// goes the same way every time.
type table struct {
	index    map[value]*slot
	slots    []*slot
	provider *Call // the last call by which test code supplied a key
}

type slot struct {
	key, val value
	deleted  bool
}

func newTable() *table { return &table{index: map[value]*slot{}} }

func (t *table) len() int {
	if t == nil {
		return 0
	}
	return len(t.index)
}

func (t *table) find(key value) *slot {
	if t == nil {
		return nil
	}
	return t.index[keyOf(key)]
}

func (t *table) set(key, val value) {
	s := t.find(key)
	if s == nil {
		s = &slot{key: key}
		t.index[keyOf(key)], t.slots = s, append(t.slots, s)
	}
	s.val = val
}

func (t *table) delete(key value) {
	if s := t.find(key); s != nil {
		s.deleted = true
		delete(t.index, keyOf(key))
	}
}

// live returns the entries, oldest first.
func (t *table) live() []*slot {
	if t == nil {
		return nil
	}
	t.slots = slices.DeleteFunc(t.slots, func(s *slot) bool { return s.deleted })
	return slices.Clone(t.slots)
}
