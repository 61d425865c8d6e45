package clock

import (
	"time"

	"golang.org/x/sys/unix"
)

// A sampler reads the CPU time of this process. macOS does not tell how long it waited.
type sampler struct{}

func (sampler) read() usage {
	u := usage{wall: now()}
	var ts unix.Timespec
	if unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &ts) == nil {
		u.process = time.Duration(ts.Nano())
	}
	return u
}

func (*sampler) resume(u usage) usage { return u }
