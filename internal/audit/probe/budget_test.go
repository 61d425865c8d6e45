package probe

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// counts returns b.N for each call of a benchmark whose iterations each have the
// given statements and nanoseconds.
func counts(work, time int) (ns []int) {
	var calls []spent
	for n := nextN(calls, 1); n > 0; n = nextN(calls, 1) {
		l := Loop{Trips: n}
		for i := range min(n, singleWindows) {
			l.Windows = append(l.Windows, Window{First: i, Len: 1, Cost: Cost{Work: work, Time: time}})
		}
		ns, calls = append(ns, n), append(calls, spent{&Call{N: n, FinalN: n, Loops: []Loop{l}}, Cost{Work: n * work, Time: n * time}})
	}
	return ns
}

func TestASlowMachineDoesNotShortenCountedWork(t *testing.T) {
	for _, time := range []int{300, 900, 2500} {
		assert.Equal(t, []int{2, 23, 32771}, counts(100, time/2), "100 statements in %d ns", time/2)
	}
	for _, time := range []int{20_000, 150_000} {
		assert.Equal(t, []int{2, 23, 257}, counts(10_000, time), "10,000 statements in %d ns", time)
	}
}

func TestWorkWithoutCountersIsLimitedByTime(t *testing.T) {
	assert.Equal(t, []int{2, 23, 127}, counts(5, 100_000))
	assert.Equal(t, []int{2, 8}, counts(5, 10_000_000))
}

func TestALongBenchmarkGetsTwoIterations(t *testing.T) {
	assert.Equal(t, []int{2}, counts(1e9, 0))
}
