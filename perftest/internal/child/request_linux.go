package child

import (
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A requestReader waits without telling the scheduler. Waking from an ordinary
// read restarts the runtime's monitor thread, which then interrupts the first
// milliseconds of every episode some fifty times.
type requestReader struct{ stdin *os.File }

func (r requestReader) next() (Request, bool) {
	fd := r.stdin.Fd()
	for {
		poll := unix.PollFd{Fd: int32(fd), Events: unix.POLLIN}
		timeout := unix.NsecToTimespec(int64(50 * time.Millisecond)) // lets a collection stop this goroutine
		ready, _, errno := unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&poll)), 1, uintptr(unsafe.Pointer(&timeout)), 0, 0, 0)
		if errno == unix.EINTR || errno == 0 && ready == 0 {
			continue
		}
		var b [requestSize]byte
		n, _, errno := unix.RawSyscall(unix.SYS_READ, fd, uintptr(unsafe.Pointer(&b)), requestSize)
		if errno != unix.EINTR {
			return decodeRequest(b), errno == 0 && n == requestSize
		}
	}
}
