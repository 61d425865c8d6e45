package rehearse

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
)

func (f *frame) unary(e *ast.UnaryExpr) value {
	if e.Op == token.AND {
		return f.address(e.X)
	}
	switch x := f.eval(e.X); e.Op {
	case token.ADD:
		return x
	case token.NOT:
		return !x.(bool)
	case token.XOR:
		return f.wrap(^x.(int64), f.typeOf(e))
	case token.SUB:
		return f.operate(token.SUB, f.zero(f.typeOf(e)), x, f.typeOf(e))
	}
	return stop("channel receive")
}

func (f *frame) binary(e *ast.BinaryExpr) value {
	switch e.Op {
	case token.LAND:
		return f.eval(e.X).(bool) && f.eval(e.Y).(bool)
	case token.LOR:
		return f.eval(e.X).(bool) || f.eval(e.Y).(bool)
	case token.EQL, token.NEQ:
		x, y := e.X, e.Y
		if f.info.Types[x].IsNil() {
			x, y = y, x
		}
		return f.equal(f.eval(x), f.typeOf(x), y) == (e.Op == token.EQL)
	}
	return f.operate(e.Op, f.eval(e.X), f.eval(e.Y), f.typeOf(e.X))
}

// equal compares x, a value of type t, with e.
func (f *frame) equal(x value, t types.Type, e ast.Expr) bool {
	if f.info.Types[e].IsNil() {
		return isNil(x)
	}
	return keyOf(f.assignable(x, t, f.typeOf(e))) == keyOf(f.evalAs(e, t))
}

// operate applies an arithmetic or ordering operator; t is the type of x.
func (f *frame) operate(op token.Token, x, y value, t types.Type) value {
	if x == (unknown{}) || y == (unknown{}) {
		return unknown{}
	}
	switch x := x.(type) {
	case string:
		if op == token.ADD {
			f.spend((len(x) + len(y.(string))) / bulk)
			return x + y.(string)
		}
		return order(op, x, y.(string))
	case float64:
		if z, ok := arithmetic(op, x, y.(float64)); ok {
			return round(z, t)
		}
		return order(op, x, y.(float64))
	}
	if is(t, types.IsUnsigned) {
		return integer(f, op, uint64(x.(int64)), uint64(y.(int64)), t)
	}
	return integer(f, op, x.(int64), y.(int64), t)
}

func integer[T int64 | uint64](f *frame, op token.Token, x, y T, t types.Type) value {
	z, ok := arithmetic(op, x, y)
	if !ok {
		switch op {
		case token.REM:
			z = x % y
		case token.AND:
			z = x & y
		case token.OR:
			z = x | y
		case token.XOR:
			z = x ^ y
		case token.AND_NOT:
			z = x &^ y
		case token.SHL:
			z = x << y
		case token.SHR:
			z = x >> y
		default:
			return order(op, x, y)
		}
	}
	return f.wrap(int64(z), t)
}

func arithmetic[T int64 | uint64 | float64](op token.Token, x, y T) (T, bool) {
	switch op {
	case token.ADD:
		return x + y, true
	case token.SUB:
		return x - y, true
	case token.MUL:
		return x * y, true
	case token.QUO:
		return x / y, true
	}
	return 0, false
}

func order[T cmp.Ordered](op token.Token, x, y T) bool {
	switch op {
	case token.LSS:
		return x < y
	case token.LEQ:
		return x <= y
	case token.GTR:
		return x > y
	}
	return x >= y
}
