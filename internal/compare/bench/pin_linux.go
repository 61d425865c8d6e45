package bench

import (
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/perfvet/perfvet/internal/run/proc"
)

// startOn starts a command that may use only one processor.
func startOn(cmd *proc.Cmd, cpu int) error {
	// A process inherits the processors of the thread that starts it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var all, one unix.CPUSet
	one.Set(cpu)
	if err := unix.SchedGetaffinity(0, &all); err != nil {
		return err
	}
	if err := unix.SchedSetaffinity(0, &one); err != nil {
		return err
	}
	defer unix.SchedSetaffinity(0, &all) //nolint:errcheck // it held a moment ago
	return cmd.Start()
}
