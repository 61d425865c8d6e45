package plena

import (
	"errors"
	"math"
	"math/bits"
)

// ErrOverflow is wrapped by the error for a count that does not fit an int64.
var ErrOverflow = errors.New("count overflows a 64-bit integer")

// A count is a natural number whose arithmetic sticks at huge instead of
// wrapping, so that a formula is checked once, at its end.
type count uint64

const huge count = math.MaxUint64

func (n count) overflows() bool { return n > math.MaxInt64 }

func sum(terms ...count) count {
	var total, carry uint64
	for _, n := range terms {
		if total, carry = bits.Add64(total, uint64(n), 0); carry != 0 {
			return huge
		}
	}
	return count(total)
}

// product is zero if any factor is, even beside a huge one.
func product(factors ...count) count {
	total := count(1)
	for _, n := range factors {
		hi, lo := bits.Mul64(uint64(total), uint64(n))
		if total = count(lo); hi != 0 {
			total = huge
		}
	}
	return total
}

func floorDiv(a, b count) count {
	if a == huge {
		return huge
	}
	return a / b
}

func ceilDiv(a, b count) count {
	if a == huge || a%b == 0 {
		return floorDiv(a, b)
	}
	return a/b + 1
}

// excess returns max(0, a-b).
func excess(a, b count) count {
	if a == huge {
		return huge
	}
	return a - min(a, b)
}
