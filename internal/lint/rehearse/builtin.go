package rehearse

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
)

func (f *frame) builtin(name string, e *ast.CallExpr) value {
	args := e.Args
	switch name {
	case "len":
		switch x := f.eval(args[0]).(type) {
		case string:
			return int64(len(x))
		case *table:
			return int64(x.len())
		default:
			return int64(len(elements(x)))
		}
	case "cap":
		return int64(cap(elements(f.eval(args[0]))))
	case "new":
		if f.info.Types[args[0]].IsType() {
			return new(f.zero(f.typeOf(args[0])))
		}
		return new(f.clone(f.eval(args[0])))
	case "make":
		return f.make(f.typeOf(args[0]), args[1:])
	case "append":
		return f.append(e)
	case "copy":
		dst := elements(f.eval(args[0]))
		src := f.copyOf(f.eval(args[1]), len(dst))
		for i, v := range src {
			store(&dst[i], v)
		}
		return int64(len(src))
	case "delete":
		t := f.eval(args[0]).(*table)
		key := f.evalAs(args[1], f.typeOf(args[0]).Underlying().(*types.Map).Key())
		f.lookup(e, t, key)
		t.delete(key)
		return nil
	case "clear":
		f.clear(f.eval(args[0]), f.typeOf(args[0]))
		return nil
	case "min", "max":
		best, t := f.eval(args[0]), f.typeOf(e)
		for _, arg := range args[1:] {
			if x := f.eval(arg); f.operate(token.LSS, x, best, t).(bool) == (name == "min") {
				best = x
			}
		}
		return best
	case "recover":
		return nil // a panic would have ended the rehearsal
	}
	return stop(name)
}

func (f *frame) make(t types.Type, sizes []ast.Expr) value {
	switch t := t.Underlying().(type) {
	case *types.Map:
		for _, hint := range sizes {
			f.spend(f.int(hint) / bulk)
		}
		return newTable()
	case *types.Slice:
		length := f.int(sizes[0])
		capacity := length
		if len(sizes) > 1 {
			capacity = f.int(sizes[1])
		}
		return f.zeros(t.Elem(), capacity)[:length]
	}
	return unknown{}
}

func (f *frame) append(e *ast.CallExpr) value {
	t := f.typeOf(e)
	elem := t.Underlying().(*types.Slice).Elem()
	s := f.evalAs(e.Args[0], t).([]value)
	var more []value
	if e.Ellipsis.IsValid() {
		more = f.copyOf(f.evalAs(e.Args[1], t), maxSteps*bulk)
	} else {
		for _, arg := range e.Args[1:] {
			more = append(more, f.evalAs(arg, elem))
		}
	}
	if n := len(s) + len(more); n > cap(s) {
		grown := f.zeros(elem, max(n, 2*cap(s)))
		s = grown[:copy(grown, f.copyOf(s, n))]
	}
	return append(s, more...)
}

// copyOf returns copies of the first elements of a slice or a string, up to limit.
func (f *frame) copyOf(v value, limit int) []value {
	if s, ok := v.(string); ok {
		return f.fromGo(reflect.ValueOf([]byte(s[:min(limit, len(s))]))).([]value)
	}
	s := v.([]value)
	return f.clone(aggregate(s[:min(limit, len(s))])).(aggregate)
}

func (f *frame) clear(v value, t types.Type) {
	if m, ok := v.(*table); ok {
		f.spend(m.len())
		for _, s := range m.live() {
			m.delete(s.key)
		}
		return
	}
	s := v.([]value)
	for i, zero := range f.zeros(t.Underlying().(*types.Slice).Elem(), len(s)) {
		store(&s[i], zero)
	}
}
