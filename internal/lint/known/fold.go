package known

import (
	"go/token"
	"slices"

	"github.com/perfvet/perfvet/internal/lint/facts"
)

// Fold returns the values of an instruction of f, given those of its argument i.
// It knows nothing of loads and calls.
func Fold(f *facts.Func, in *facts.Instr, arg func(i int) Set) Set {
	switch in.Op {
	case facts.Const:
		return constant(in)
	case facts.Alloc, facts.Closure, facts.Function, facts.Global, facts.Select, facts.Index, facts.Box:
		return NonNil
	case facts.Make:
		if in.Kind == facts.List {
			return arg(0).Slices()
		}
		return NonNil
	case facts.Unary:
		if in.Token() == token.NOT {
			return binary(token.EQL, arg(0), Bool(false))
		}
	case facts.Binary:
		return binary(in.Token(), arg(0), arg(1))
	case facts.Convert:
		if from := f.Arg(in, 0).Kind; from == facts.Int && in.Kind == facts.Int {
			return arg(0)
		} else if from == facts.String && in.Kind == facts.List {
			return arg(0).Lengths().Slices() // near enough, for runes
		}
	case facts.Slice:
		return sliced(in, arg)
	case facts.Builtin:
		return builtin(f, in, arg)
	case facts.Call:
		return library(in, arg)
	}
	return Anything
}

func sliced(in *facts.Instr, arg func(int) Set) Set {
	var length Set
	switch {
	case in.Kind != facts.List:
		return Anything
	case in.Args[2] != facts.None:
		length = arg(2)
	case in.Int >= 0:
		length = Between(in.Int, in.Int)
	default:
		length = arg(0).Lengths()
	}
	if in.Args[1] != facts.None {
		length = binary(token.SUB, length, arg(1))
	}
	if in.Int < 0 && slices.ContainsFunc(length, func(a atom) bool { return a.bounds().lo <= 0 }) {
		return length.Slices().Union(Zero(facts.List)) // no part of a nil slice is nil too
	}
	return length.Slices()
}

func builtin(f *facts.Func, in *facts.Instr, arg func(int) Set) Set {
	switch {
	case in.Name == "len" && (f.Arg(in, 0).Kind == facts.List || f.Arg(in, 0).Kind == facts.String):
		return arg(0).Lengths()
	case (in.Name == "min" || in.Name == "max") && in.Kind == facts.Int && len(in.Args) == 2:
		return combine(arg(0), arg(1), func(a, b atom) Set {
			a, b = a.bounds(), b.bounds()
			if in.Name == "min" {
				return Between(min(a.lo, b.lo), min(a.hi, b.hi))
			}
			return Between(max(a.lo, b.lo), max(a.hi, b.hi))
		})
	}
	return Anything
}

// library knows the lengths of what the usual makers of fixtures return.
func library(in *facts.Instr, arg func(int) Set) Set {
	switch in.Name {
	case "bytes.Clone", "slices.Clone":
		return arg(0)
	case "bytes.Repeat", "slices.Repeat", "strings.Repeat":
		if length := binary(token.MUL, arg(0).Lengths(), arg(1)); !length.IsAnything() {
			return length.Slices()
		}
	}
	return Anything
}

func combine(x, y Set, f func(a, b atom) Set) Set {
	return x.each(func(a atom) Set { return y.each(func(b atom) Set { return f(a, b) }) })
}

func binary(op token.Token, x, y Set) Set {
	return combine(x, y, func(a, b atom) Set {
		switch {
		case op == token.EQL:
			return either(equal(a, b))
		case op == token.NEQ:
			same, differ := equal(a, b)
			return either(differ, same)
		case op == token.ADD && a.class == text && b.class == text:
			return Set{{class: text, lo: a.lo + b.lo, hi: a.lo + b.lo, text: a.text + b.text}}
		case a.class != number || b.class != number:
			return Anything
		case op == token.LSS:
			return either(a.lo < b.hi, a.hi >= b.lo)
		case op == token.GEQ:
			return either(a.hi >= b.lo, a.lo < b.hi)
		case op == token.GTR:
			return either(a.hi > b.lo, a.lo <= b.hi)
		case op == token.LEQ:
			return either(a.lo <= b.hi, a.hi > b.lo)
		case a.lo != a.hi || b.lo != b.hi:
			return Anything
		}
		return arithmetic(op, a.lo, b.lo)
	})
}

// equal reports whether values of a and b may be the same, and whether they may differ.
func equal(a, b atom) (same, differ bool) {
	switch {
	case a.class == number && b.class == number:
		return a.lo <= b.hi && b.lo <= a.hi, a.lo != a.hi || a != b
	case a.class == text && b.class == text:
		return a == b, a != b || int64(len(a.text)) < a.lo // only the start of a long text is kept
	case a.class == null && b.class >= null, b.class == null && a.class >= null:
		return a == b, a != b
	}
	return true, true
}

// arithmetic returns x op y. It declines whenever the answer could depend on the
// width or sign of the operands' type, which facts do not record; types narrower
// than 32 bits are taken not to overflow.
func arithmetic(op token.Token, x, y int64) Set {
	const limit = 1 << 31
	if x < -1 || y < 0 || x >= limit || y >= limit || x < 0 && op != token.ADD { // a range loop counts from -1
		return Anything
	}
	result := int64(-1)
	switch {
	case op == token.ADD:
		result = x + y
	case op == token.SUB:
		result = x - y
	case op == token.MUL:
		result = x * y
	case op == token.QUO && y != 0:
		result = x / y
	case op == token.REM && y != 0:
		result = x % y
	case op == token.AND:
		result = x & y
	case op == token.OR:
		result = x | y
	case op == token.SHL && y < 32:
		result = x << y
	case op == token.SHR:
		result = x >> y
	}
	if result < 0 || result >= limit {
		return Anything
	}
	return Between(result, result)
}
