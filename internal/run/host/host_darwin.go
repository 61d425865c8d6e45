package host

import "golang.org/x/sys/unix"

// CPUName returns the processor's name as package testing prints it, or "".
func CPUName() string {
	name, _ := unix.Sysctl("machdep.cpu.brand_string")
	return name
}

// PeakRSS returns the most bytes that this process has had resident, or 0.
func PeakRSS() int64 {
	var ru unix.Rusage
	if unix.Getrusage(unix.RUSAGE_SELF, &ru) != nil {
		return 0
	}
	return ru.Maxrss
}
