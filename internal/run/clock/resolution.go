package clock

import (
	"sync"
	"time"
)

// Resolution returns the smallest step that the wall clock was seen to take.
var Resolution = sync.OnceValue(func() time.Duration { return smallestStep(now) })

func smallestStep(read func() time.Duration) time.Duration {
	const steps = 8 // any one may hold an interrupt
	least, last := time.Duration(1<<63-1), read()
	for seen := 0; seen < steps; {
		if t := read(); t > last {
			least, last = min(least, t-last), t
			seen++
		}
	}
	return least
}
