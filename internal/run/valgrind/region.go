package valgrind

import (
	"runtime"
	"unsafe"
)

// This file and those named request* are also built as part of the standard
// library, through [Source], so they import nothing else.

// The client requests of callgrind.h.
const (
	zeroStats            = 'C'<<24 | 'T'<<16 + 1
	toggleCollect        = zeroStats + 1
	dumpStatsAt          = zeroStats + 2
	startInstrumentation = zeroStats + 3
)

// longestLabel is the most bytes of a label that [End] passes on.
const longestLabel = 63

// Begin starts a region: it forgets the instructions of all threads so far.
// Outside Valgrind it does nothing, at the cost of a few instructions.
func Begin() {
	request(startInstrumentation, nil) // until the first, the program runs several times faster
	request(zeroStats, nil)
}

// End ends a region, which becomes a [Dump] with this label, and begins the next.
// It does not allocate. A label is a line of at most 63 bytes.
func End(label string) {
	var text [longestLabel + 1]byte
	copy(text[:longestLabel], label)
	request(dumpStatsAt, unsafe.Pointer(&text))
	runtime.KeepAlive(&text)
}

// Uncounted leaves f out of the current region, in which other goroutines go on counting.
func Uncounted(f func()) {
	runtime.LockOSThread() // Callgrind has a switch for each thread
	defer runtime.UnlockOSThread()
	request(toggleCollect, nil)
	defer request(toggleCollect, nil)
	f()
}
