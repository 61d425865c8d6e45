package blockmask

import (
	"fmt"
	"slices"
)

// A Mask reports whether query q may attend to key k, in batch b and head h.
// All count from 0. It must be pure, and so safe for concurrent use.
type Mask func(b, h, q, k int) bool

// Causal lets a query see the keys up to its own position.
func Causal(_, _, q, k int) bool { return q >= k }

// SlidingWindow lets a query see the key at its own position, and up to window before it.
func SlidingWindow(window int) (Mask, error) {
	if window < 0 {
		return nil, fmt.Errorf("blockmask: window is %d, want at least 0", window)
	}
	return func(_, _, q, k int) bool { return q >= k && q-k <= window }, nil
}

// Document lets a query see the keys of its own document, the documents being
// consecutive runs of the given lengths. Positions past the last are padding,
// which neither sees nor is seen.
func Document(lengths ...int) (Mask, error) {
	var total int
	for i, n := range lengths {
		if n < 0 {
			return nil, fmt.Errorf("blockmask: document %d has length %d", i, n)
		}
		if n > maxLength-total {
			return nil, fmt.Errorf("blockmask: the documents have more than %d positions", maxLength)
		}
		total += n
	}
	starts := make([]int32, 0, total) // of each position's document
	for _, n := range lengths {
		start := int32(len(starts))
		for range n {
			starts = append(starts, start)
		}
	}
	return func(_, _, q, k int) bool {
		return q < len(starts) && k < len(starts) && starts[q] == starts[k]
	}, nil
}

// And allows what all the masks allow.
func And(masks ...Mask) Mask { return firstThatGives(false, masks) }

// Or allows what any of the masks allows.
func Or(masks ...Mask) Mask { return firstThatGives(true, masks) }

// firstThatGives returns a mask that gives the answer if any of masks does,
// and otherwise its opposite.
func firstThatGives(answer bool, masks []Mask) Mask {
	masks = slices.Clone(masks)
	return func(b, h, q, k int) bool {
		for _, mask := range masks {
			if mask(b, h, q, k) == answer {
				return answer
			}
		}
		return !answer
	}
}
