// Package witness logs the files that a test binary looks at, the programs that
// it starts and the probes that it reaches, to the file that PERFVET_WITNESS names.
//
// It is built as part of the standard library. It imports nothing that package
// os does not, and its path sorts earlier, so it is initialised before os and
// sees what other packages read as they are initialised.
package witness

import (
	"internal/testlog"
	"runtime"
	"sync"
	"syscall"
)

type record struct{ kind, name string }

var (
	write func([]byte) // nil if nobody listens

	mu   sync.Mutex
	seen = map[record]bool{}
)

func init() {
	name, _ := syscall.Getenv("PERFVET_WITNESS")
	if name == "" {
		return
	}
	fd, err := syscall.Open(name, syscall.O_WRONLY|syscall.O_APPEND|syscall.O_CLOEXEC, 0)
	if err != nil {
		return // the reader misses the first record, and trusts nothing
	}
	syscall.Unsetenv("PERFVET_WITNESS")
	write = func(data []byte) { syscall.Write(fd, data) }
	log("begin", "")
	testlog.SetLogger(logger{})
}

// log writes a record once, as three fields that each end in a zero byte.
func log(kind, name string) {
	mu.Lock()
	defer mu.Unlock()
	if write == nil || seen[record{kind, name}] {
		return
	}
	seen[record{kind, name}] = true
	dir, _ := syscall.Getwd()
	write([]byte(kind + "\x00" + dir + "\x00" + name + "\x00"))
}

// Ran is called by a probe, whose flag spares it the cost of later calls.
func Ran(flag *bool, name string) {
	*flag = true
	log("ran", name)
}

type logger struct{}

func (logger) Getenv(string)    {}
func (logger) Stat(name string) { log("stat", name) }

func (logger) Chdir(string) {
	mu.Lock()
	defer mu.Unlock()
	clear(seen) // relative names mean other files from here on
}

func (logger) Open(name string) {
	// The callers are this method, testlog.Open and a function of package os.
	if pc, _, _, ok := runtime.Caller(2); ok && runtime.FuncForPC(pc).Name() == "os.StartProcess" {
		log("start", name)
		return
	}
	log("open", name)
}
