//go:build !windows

package clock

import "time"

var origin = time.Now()

// now reads the wall clock.
func now() time.Duration { return time.Since(origin) }
