package probe

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// longCall returns b.N for the last call of a benchmark whose iterations each
// have the given statements and nanoseconds.
func longCall(work, time int) int {
	s := &Session{plan: Plan{Effort: 1}}
	for _, n := range []int{coldN, secondN} {
		var l Loop
		for i := range min(n-1, singleWindows) {
			l.Windows = append(l.Windows, Window{First: i, Len: 1, Work: work, Time: time})
		}
		s.record.Calls = append(s.record.Calls, Call{N: n, Timed: n * work, Loops: []Loop{l}})
	}
	return s.Next()
}

func TestASlowMachineDoesNotShortenCountedWork(t *testing.T) {
	for _, time := range []int{300, 900, 2500} {
		assert.Equal(t, 65521, longCall(100, time), "100 statements in %d ns", time)
	}
	for _, time := range []int{20_000, 150_000} {
		assert.Equal(t, 251, longCall(10_000, time), "10,000 statements in %d ns", time)
	}
}

func TestWorkWithoutCountersIsLimitedByTime(t *testing.T) {
	assert.Equal(t, 251, longCall(5, 100_000))
	assert.Zero(t, longCall(5, 10_000_000))
}
