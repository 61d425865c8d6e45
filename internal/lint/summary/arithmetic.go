package summary

import "go/token"

// Arithmetic returns x op y. It declines whenever the answer could depend on
// the width or sign of the operands' type, which a summary does not record;
// types narrower than 32 bits are assumed not to overflow.
func Arithmetic(op token.Token, x, y int64) (result int64, ok bool) {
	const limit = 1 << 31
	if x < 0 || y < 0 || x >= limit || y >= limit {
		return 0, false
	}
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
	default:
		return 0, false
	}
	return result, 0 <= result && result < limit
}
