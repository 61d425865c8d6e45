// Package valgrind counts the instructions that regions of a Go program run.
//
// The program marks its regions with [Begin] and [End], and runs under the
// command line of [Tool.Args] with [Env] in its environment. [Read] gives the
// count at each address, and [Attribute] turns addresses into lines.
//
// Valgrind runs one thread at a time, about 10^8 instructions a second, after
// half a second's start. Its processor lacks AVX-512 and the SHA instructions.
// The kernel's work is not counted, nor is that of other processes.
package valgrind

import (
	"embed"
	"errors"
	"os"
	"os/exec"
	"strings"
)

// Source holds a package with [Begin] and [End] that imports only the runtime.
//
//go:embed region.go request*
var Source embed.FS

// The reasons why [Find] fails.
var (
	ErrUnsupported  = errors.New("instructions are counted by Valgrind, on linux/amd64 and linux/arm64 only")
	ErrNotInstalled = errors.New("valgrind is not on PATH; install it, as with apt-get install valgrind")
)

// Slowdown is about how many times longer code takes under Valgrind.
const Slowdown = 60

// A Tool is the path of the valgrind command.
type Tool string

// Find returns the valgrind command on PATH.
func Find() (Tool, error) {
	if !supported {
		return "", ErrUnsupported
	}
	path, err := exec.LookPath("valgrind")
	if err != nil {
		return "", ErrNotInstalled
	}
	return Tool(path), nil
}

// Args returns the command line, up to the program's name, that appends each
// region to the file out as it ends.
func (t Tool) Args(out string) []string {
	return []string{
		string(t), "--tool=callgrind", "--quiet",
		"--command-line-only=yes", // a .valgrindrc is likely to be meant for Memcheck
		"--vgdb=no",               // its pipes would outlast a killed run
		"--fair-sched=yes",        // a spinning thread could otherwise keep the others out for seconds
		"--instr-atstart=no",
		// Callgrind's call graph is wrong for Go, whose stacks move. Costs by address are exact.
		"--dump-instr=yes", "--dump-line=no", "--compress-pos=no", "--separate-recs=1", "--combine-dumps=yes",
		"--callgrind-out-file=" + strings.ReplaceAll(out, "%", "%%"),
	}
}

// Env returns the settings that make a Go program's counts repeatable. The
// collector stays off until the heap nears 1 GiB, which bounds the memory used.
// more are further settings of GODEBUG.
func Env(more ...string) []string {
	// Preemption's signals upset Callgrind, and the heap profiler samples at random. A
	// page that the scavenger has had time to give back would need no clearing.
	godebug := strings.TrimPrefix(os.Getenv("GODEBUG")+",asyncpreemptoff=1,memprofilerate=0,madvdontneed=0", ",")
	return []string{"GOGC=off", "GOMEMLIMIT=1GiB", "GODEBUG=" + strings.Join(append([]string{godebug}, more...), ",")}
}
