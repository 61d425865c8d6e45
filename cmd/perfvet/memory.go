package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// paceCollector lets the heap gather about the same amount of garbage whatever
// its size, until ctx ends. By default it would double: that wastes time on a
// small module, and memory on a large one. A GOGC of the user's stays in force.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for tick, last := time.Tick(20*time.Millisecond), 0; ; {
		metrics.Read(live)
		if percent := gcPercent(live[0].Value.Uint64()); percent != last {
			debug.SetGCPercent(percent) // this stops the world
			last = percent
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}

// gcPercent returns the GOGC for a heap that holds so many live bytes.
func gcPercent(live uint64) int {
	const (
		garbage = 160 << 20
		least   = 30 // below this, collecting takes most of the time
		most    = 800
	)
	return int(min(max(100*garbage/max(live, 1), least), most))
}
