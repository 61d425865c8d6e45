//go:build !linux && !darwin

package host

// CPUName returns "": the processor's name is not known here.
func CPUName() string { return "" }

// PeakRSS returns 0: peak memory is not known here.
func PeakRSS() int64 { return 0 }
