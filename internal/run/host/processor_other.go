//go:build !linux

package host

// Processor returns 0: the system does not tell.
func Processor() int { return 0 }

// Processors returns nil: the system does not tell.
func Processors() []int { return nil }

// MoveTo does nothing: the system alone places threads here.
func MoveTo(int) {}
