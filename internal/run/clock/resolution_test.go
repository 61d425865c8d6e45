package clock

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestSmallestStepOfACoarseClock(t *testing.T) {
	const tick = 15625 * time.Microsecond
	var elapsed time.Duration
	assert.Equal(t, tick, smallestStep(func() time.Duration {
		if elapsed += time.Millisecond; elapsed == 20*time.Millisecond {
			elapsed += time.Second // another process's turn
		}
		return elapsed.Truncate(tick)
	}))
	assert.Positive(t, Resolution())
}
