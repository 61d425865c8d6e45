package rehearse

import (
	"encoding/json"
	"encoding/xml"
	"go/token"
	"go/types"
	"net/url"
	"reflect"
	"slices"
	"sort"
	"strings"
	"time"
)

// emulate stands in for the standard functions that cannot be called for real:
// they are generic, block, or look inside their arguments.
func (f *frame) emulate(name string, fn *function, args []value) (result value, ok bool) {
	switch {
	case (name == "net/url.Parse" || name == "time.Parse") && slices.Contains(args, value(unknown{})):
		return nil, false
	case strings.HasPrefix(name, "(*sync.Mutex)."), strings.HasPrefix(name, "(*sync.RWMutex)."):
		return true, true // there is one goroutine
	case strings.HasPrefix(name, "(*sync.Map)."):
		return f.syncMap(fn.obj.Name(), f.contents(args[0]), args[1:]), true
	case name == "container/list.New":
		list, _ := deref(fn.obj.Signature().Results().At(0).Type())
		return new(f.zero(list)), true
	case strings.HasPrefix(name, "(*container/list."):
		return f.listMethod(fn.obj, args), true
	case strings.HasPrefix(name, "container/heap."):
		return f.heapFunc(fn.obj.Name(), args), true
	case name == "sort.Sort":
		sort.Sort(collection{f, args[0].(boxed)})
		return nil, true
	case strings.HasPrefix(name, "slices."), strings.HasPrefix(name, "sort.") && !strings.HasPrefix(name, "sort.Search"):
		return f.sliceFunc(name, fn, args), true
	}
	switch name {
	case "(*sync.Once).Do":
		if done := f.contents(args[0]); done.len() == 0 {
			done.set(true, true)
			f.invoke(args[1].(*function), nil)
		}
	case "sync.OnceFunc", "sync.OnceValue", "sync.OnceValues":
		var results []value
		result = &function{host: func([]value) value {
			if results == nil {
				results = []value{f.apply(args[0])}
			}
			return results[0]
		}}
	case "(*sync.Pool).Get":
		pool := (*args[0].(*value)).(aggregate)
		if create := pool[len(pool)-1]; !isNil(create) { // the field New
			result = f.apply(create)
		}
	case "(*sync.Pool).Put", "runtime.KeepAlive", "runtime.GC", "runtime.Gosched":
	case "sync/atomic.AddInt32", "sync/atomic.AddInt64", "sync/atomic.AddUint32", "sync/atomic.AddUint64":
		cell := args[0].(*value)
		*cell = f.operate(token.ADD, *cell, args[1], fn.obj.Signature().Results().At(0).Type())
		result = *cell
	case "sync/atomic.LoadInt32", "sync/atomic.LoadInt64", "sync/atomic.LoadUint32", "sync/atomic.LoadUint64":
		result = *args[0].(*value)
	case "cmp.Compare":
		result = int64(f.compare(args[0], args[1], fn.typeArgs[0]))
	case "encoding/json.Unmarshal":
		result = f.undecoded(json.Unmarshal(f.toGo(args[0], reflect.TypeFor[[]byte]()).Bytes(), standIn(args[1])))
	case "(*encoding/json.Decoder).Decode":
		result = f.undecoded(realValue(args[0]).(*json.Decoder).Decode(standIn(args[1])))
	case "encoding/xml.Unmarshal":
		result = f.undecoded(xml.Unmarshal(f.toGo(args[0], reflect.TypeFor[[]byte]()).Bytes(), new(struct{})))
	case "net/url.Parse":
		_, err := url.Parse(args[0].(string))
		return f.parsed(err)
	case "time.Parse":
		_, err := time.ParseInLocation(args[0].(string), args[1].(string), time.UTC)
		return f.parsed(err)
	default:
		return nil, false
	}
	return result, true
}

// standIn returns a real target for JSON that takes any value, or none if target is no pointer.
func standIn(target value) any {
	if _, isPointer := deref(target.(boxed).typ); !isPointer {
		return struct{}{}
	}
	return new(json.RawMessage)
}

// undecoded returns a decoder's error. What it stores on success is not known.
func (m *machine) undecoded(err error) value {
	if err == nil {
		stop("decoding")
	}
	return m.fromGo(reflect.ValueOf(&err).Elem())
}

// parsed returns the results of a parser whose value is not known.
func (m *machine) parsed(err error) (result value, ok bool) {
	if m.iteration != nil {
		m.iteration.Blind = true
	}
	return tuple{unknown{}, m.fromGo(reflect.ValueOf(&err).Elem())}, true
}

func (m *machine) apply(fn value, args ...value) value {
	for i, arg := range args {
		args[i] = m.clone(arg)
	}
	result, _ := m.invoke(fn.(*function), args)
	return result
}

// contents returns the state of the variable that v points to.
func (m *machine) contents(v value) *table {
	cell := v.(*value)
	if m.hidden[cell] == nil {
		m.hidden[cell] = newTable()
	}
	return m.hidden[cell]
}

func (f *frame) syncMap(method string, t *table, args []value) value {
	if method == "Store" {
		f.insert(t, args[0], args[1])
		return nil
	}
	s := f.lookup(f.calling, t, args[0])
	switch {
	case method == "LoadOrStore" && s == nil:
		f.insert(t, args[0], args[1])
		return tuple{args[1], false}
	case method == "Delete", method == "LoadAndDelete":
		t.delete(args[0])
	case method != "Load" && method != "LoadOrStore":
		stop(method)
	}
	if s == nil {
		return tuple{nil, false}
	}
	return tuple{s.val, true}
}

func (f *frame) compare(x, y value, t types.Type) int {
	f.spend(2)
	switch {
	case f.operate(token.LSS, x, y, t).(bool):
		return -1
	case f.operate(token.GTR, x, y, t).(bool):
		return 1
	}
	return 0
}

// sliceFunc carries out a function of package slices or sort. The sorts are the
// real ones, so sorted input saves as many comparisons as it really would.
func (f *frame) sliceFunc(name string, fn *function, args []value) value {
	natural := func(x, y value) int {
		if len(fn.typeArgs) > 1 {
			return f.compare(x, y, fn.typeArgs[1])
		}
		return f.compare(x, y, fn.obj.Signature().Params().At(0).Type().(*types.Slice).Elem())
	}
	custom := func(x, y value) int { return int(f.apply(args[1], x, y).(int64)) }
	first := args[0]
	if box, ok := first.(boxed); ok {
		first = box.val
	}
	s := first.([]value)
	holds := func(x value) bool { return f.apply(args[1], x).(bool) }
	shortened := func(rest []value) value {
		copy(s[len(rest):], f.zeros(fn.typeArgs[1], len(s)-len(rest)))
		return rest
	}
	f.spend(len(s) / bulk)
	switch name {
	case "slices.Sort", "sort.Ints", "sort.Strings", "sort.Float64s":
		slices.SortFunc(s, natural)
	case "slices.SortFunc":
		slices.SortFunc(s, custom)
	case "slices.SortStableFunc":
		slices.SortStableFunc(s, custom)
	case "sort.Slice", "sort.SliceStable":
		less := func(i, j int) bool { return f.apply(args[1], int64(i), int64(j)).(bool) }
		if name == "sort.Slice" {
			sort.Slice(s, less)
		} else {
			sort.SliceStable(s, less)
		}
	case "slices.IsSorted", "sort.IntsAreSorted", "sort.StringsAreSorted":
		return slices.IsSortedFunc(s, natural)
	case "slices.BinarySearch":
		i, found := slices.BinarySearchFunc(s, args[1], natural)
		return tuple{int64(i), found}
	case "slices.Index", "slices.Contains":
		i := slices.IndexFunc(s, func(x value) bool { f.spend(1); return keyOf(x) == keyOf(args[1]) })
		if name == "slices.Index" {
			return int64(i)
		}
		return i >= 0
	case "slices.IndexFunc":
		return int64(slices.IndexFunc(s, holds))
	case "slices.ContainsFunc":
		return slices.ContainsFunc(s, holds)
	case "slices.Max":
		return slices.MaxFunc(s, natural)
	case "slices.Min":
		return slices.MinFunc(s, natural)
	case "slices.DeleteFunc":
		return shortened(slices.DeleteFunc(s, holds))
	case "slices.Delete":
		return shortened(slices.Delete(s, int(args[1].(int64)), int(args[2].(int64))))
	case "slices.Compact":
		return shortened(slices.CompactFunc(s, func(x, y value) bool { f.spend(1); return keyOf(x) == keyOf(y) }))
	case "slices.Insert":
		grown := slices.Insert(s, int(args[1].(int64)), args[2].([]value)...)
		if cap(grown) > cap(s) {
			return f.copyOf(grown, len(grown))
		}
		return grown
	case "slices.Reverse":
		slices.Reverse(s)
	case "slices.Clone":
		if s == nil {
			return s
		}
		return f.copyOf(s, len(s))
	case "slices.Concat":
		var all []value
		for _, part := range s {
			all = append(all, f.copyOf(part, maxSteps*bulk)...)
		}
		return slices.Clip(all)
	default:
		stop(name)
	}
	return nil
}
