package rehearse

import (
	"container/heap"
	"go/types"
	"slices"
)

// The fields of a list.Element. The root of a list holds, as its Value, the
// slice of the other elements.
const (
	elementList  = 2
	elementValue = 3
)

// listMethod carries out a method of list.List or list.Element.
func (f *frame) listMethod(method *types.Func, args []value) value {
	name, owner := method.Name(), args[0].(*value)
	if name == "Next" || name == "Prev" {
		args, owner = []value{nil, owner}, (*owner).(aggregate)[elementList].(*value)
	}
	root := &(*owner).(aggregate)[0].(aggregate)[elementValue]
	elems, _ := (*root).([]value)
	f.spend(len(elems) / (bulk * bulk * bulk))
	at := func(i int) value {
		if i < 0 || i >= len(elems) {
			return (*value)(nil)
		}
		return elems[i]
	}
	var elem value
	switch name {
	case "Len":
		return int64(len(elems))
	case "Front":
		return at(0)
	case "Back":
		return at(len(elems) - 1)
	case "Next":
		return at(slices.Index(elems, args[1]) + 1)
	case "Prev":
		return at(slices.Index(elems, args[1]) - 1)
	case "PushFront", "PushBack":
		elem = new(value(aggregate{(*value)(nil), (*value)(nil), owner, args[1]}))
	case "MoveToFront", "MoveToBack", "Remove":
		i := slices.Index(elems, args[1])
		elem, elems = args[1], slices.Delete(elems, i, i+1)
	default:
		stop(name)
	}
	switch name {
	case "PushFront", "MoveToFront":
		*root = slices.Insert(elems, 0, elem)
	case "PushBack", "MoveToBack":
		*root = slices.Insert(elems, len(elems), elem)
	default:
		*root = elems
		return (*elem.(*value)).(aggregate)[elementValue]
	}
	return elem
}

// A collection lets the real packages heap and sort work on a value of the rehearsal.
type collection struct {
	*frame
	box boxed
}

func (c collection) do(name string, args ...value) value {
	want, _, _ := types.LookupFieldOrMethod(c.box.typ, true, nil, name)
	return c.apply(c.method(&c.box.val, c.box.typ, want.(*types.Func)), args...)
}

func (c collection) Len() int           { return int(c.do("Len").(int64)) }
func (c collection) Less(i, j int) bool { return c.do("Less", int64(i), int64(j)).(bool) }
func (c collection) Swap(i, j int)      { c.do("Swap", int64(i), int64(j)) }
func (c collection) Push(x any)         { c.do("Push", x) }
func (c collection) Pop() any           { return c.do("Pop") }

func (f *frame) heapFunc(name string, args []value) value {
	h := collection{f, args[0].(boxed)}
	switch name {
	case "Init":
		heap.Init(h)
	case "Push":
		heap.Push(h, args[1])
	case "Pop":
		return heap.Pop(h)
	default:
		stop(name)
	}
	return nil
}
