package clock

import (
	"math/bits"
	"syscall"
	"time"
	"unsafe"
)

// time.Now moves only at the system's timer interrupt, every 15.6 ms at worst,
// so this reads the performance counter, as package testing does.
var (
	kernel32  = syscall.NewLazyDLL("kernel32.dll")
	counter   = kernel32.NewProc("QueryPerformanceCounter").Addr()
	frequency = query(kernel32.NewProc("QueryPerformanceFrequency").Addr())
	origin    = query(counter)
)

func query(proc uintptr) (n uint64) {
	_, _, _ = syscall.SyscallN(proc, uintptr(unsafe.Pointer(&n))) // neither has failed since Windows XP
	return n
}

// now reads the wall clock.
func now() time.Duration {
	hi, lo := bits.Mul64(query(counter)-origin, uint64(time.Second))
	ns, _ := bits.Div64(hi, lo, frequency)
	return time.Duration(ns)
}
