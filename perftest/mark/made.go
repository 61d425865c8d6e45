package mark

import (
	"os"
	"runtime"
	"sync"
)

// An Origin is a place that made a mark.
type Origin struct {
	Name string
	File string
}

// OriginsSetting is the environment variable that has [New] note its callers.
// It is for test harnesses: perftest sets it in the processes that count.
const OriginsSetting = "PERFTEST_MARK_ORIGINS"

// made is nil unless New is to note its callers.
var made = newRegistry()

// A registry has a fixed size, so that it adds nothing to an allocation count.
type registry struct {
	sync.Mutex
	calls map[call]bool
}

type call struct {
	name string
	pc   [1]uintptr
}

const maxOrigins = 4096

func newRegistry() *registry {
	if os.Getenv(OriginsSetting) == "" {
		return nil
	}
	return &registry{calls: make(map[call]bool, 2*maxOrigins)}
}

// note is apart from New so that New is small enough to inline.
//
//go:noinline
func note(name string) {
	c := call{name: name}
	runtime.Callers(3, c.pc[:])
	made.Lock()
	defer made.Unlock()
	if len(made.calls) < maxOrigins {
		made.calls[c] = true
	}
}

// Origins returns the first 4,096 distinct calls of [New], in no order, if the
// process started with [OriginsSetting] set.
func Origins() (origins []Origin) {
	if made == nil {
		return nil
	}
	made.Lock()
	defer made.Unlock()
	for c := range made.calls {
		frame, _ := runtime.CallersFrames(c.pc[:]).Next()
		origins = append(origins, Origin{c.name, frame.File})
	}
	return origins
}
