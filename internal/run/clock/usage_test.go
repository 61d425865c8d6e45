package clock

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestWaitingIsLeftOutAndBlockingIsNot(t *testing.T) {
	const ms = time.Millisecond
	for name, tc := range map[string]struct {
		after usage
		want  time.Duration
	}{
		"preempted":              {usage{wall: 9 * ms, tid: 1, thread: 2 * ms, process: 2 * ms}, 2 * ms},
		"slept, then waited":     {usage{wall: 9 * ms, tid: 1, thread: ms, process: ms, sleeps: 1, ownWait: 3 * ms}, 6 * ms},
		"slept as others waited": {usage{wall: 9 * ms, tid: 1, thread: ms, process: ms, sleeps: 1, otherWait: 8 * ms}, 9 * ms},
		"blocked on the waiting": {usage{wall: 9 * ms, tid: 1, thread: 2 * ms, process: 3 * ms, sleeps: 1, otherWait: 5 * ms}, 4 * ms},
		"changed thread":         {usage{wall: 9 * ms, tid: 2, thread: 50 * ms, process: ms, ownWait: 4 * ms}, 5 * ms},
		"moved under load":       {usage{wall: 90 * ms, tid: 2, process: 30 * ms, ownWait: 85 * ms}, 30 * ms},
		"no accounts":            {usage{wall: 9 * ms}, 9 * ms},
	} {
		assert.Equal(t, tc.want, tc.after.since(usage{tid: 1, alone: true}), name)
	}
}

func TestLapsArePositive(t *testing.T) {
	var w Stopwatch
	w.Start()
	time.Sleep(time.Millisecond)
	lap := w.Stop()
	assert.Positive(t, lap.Elapsed)
	assert.GreaterOrEqual(t, lap.Cost, lap.Elapsed)
}

func TestWaitsOfParallelThreadsOverlap(t *testing.T) {
	const ms = time.Millisecond
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	twoThreadsHalfWaiting := usage{wall: 20 * ms, tid: 1, process: 20 * ms, otherWait: 20 * ms}
	assert.Equal(t, 10*ms, twoThreadsHalfWaiting.spread(usage{tid: 1}))
	oneAtATime := usage{wall: 20 * ms, tid: 1, process: 10 * ms, otherWait: 5 * ms}
	assert.Equal(t, 15*ms, oneAtATime.spread(usage{tid: 1}))
}

func TestAStartedStopwatchDoesNotAllocate(t *testing.T) {
	var w Stopwatch
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		w.Start()
		w.Stop()
	}))
}
