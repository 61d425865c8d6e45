package host

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// CPUName returns the processor's name as package testing prints it, or "".
func CPUName() string { return field("/proc/cpuinfo", "model name") }

// PeakRSS returns the most bytes that this process has had resident, or 0.
func PeakRSS() int64 {
	// getrusage would include the peak of the parent that forked this process.
	kb, _ := strconv.ParseInt(strings.TrimSuffix(field("/proc/self/status", "VmHWM"), " kB"), 10, 64)
	return kb << 10
}

func field(file, key string) string {
	text, _ := os.ReadFile(file)
	for line := range strings.Lines(string(text)) {
		if k, v, _ := strings.Cut(line, ":"); strings.TrimSpace(k) == key {
			return strings.TrimSpace(v)
		}
	}
	return ""
}

// Processor returns the processor that the caller is running on.
func Processor() int {
	var cpu uint32
	_, _, _ = unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&cpu)), 0, 0) // 0 will do if it fails
	return int(cpu)
}

// Processors returns those that the caller may run on, starting from its own.
func Processors() (cpus []int) {
	var allowed unix.CPUSet
	_ = unix.SchedGetaffinity(0, &allowed) // it stays empty if that fails
	const most = 8 * int(unsafe.Sizeof(allowed))
	own := Processor()
	for i := range most {
		if cpu := (own + i) % most; allowed.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}

// MoveTo moves the caller to a processor, if it may, and leaves it free to move on.
func MoveTo(cpu int) {
	if Processor() == cpu {
		return
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var all, one unix.CPUSet
	one.Set(cpu)
	if unix.SchedGetaffinity(0, &all) == nil && all.IsSet(cpu) && unix.SchedSetaffinity(0, &one) == nil {
		_ = unix.SchedSetaffinity(0, &all) // it held a moment ago
	}
}
