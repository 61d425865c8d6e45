package bench

import (
	"embed"
	"errors"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"strings"

	"github.com/perfvet/perfvet/internal/run/clock"
	"github.com/perfvet/perfvet/internal/run/gocmd"
	"github.com/perfvet/perfvet/internal/run/hook"
	"github.com/perfvet/perfvet/internal/run/valgrind"
)

var (
	//go:embed _hooks/timer.go
	timerSource []byte
	//go:embed _hooks/plain.go
	plainSource []byte
	//go:embed _hooks/witness/witness.go
	witnessSource embed.FS
)

// WitnessPath is the import path of the package that probes report to.
const WitnessPath = "benchhooks/witness"

func plainHook() hook.Hook {
	witness, _ := fs.Sub(witnessSource, "_hooks/witness") // the name is valid
	return hook.Hook{Source: plainSource, Packages: map[string]fs.FS{WitnessPath: witness}}
}

func timerHook() hook.Hook {
	h := plainHook()
	h.Source = timerSource
	h.Packages["benchhooks/clock"] = clock.Source
	h.Packages["testing/internal"] = valgrind.Source // the assembler needs a folder that exists
	h.Prologues = map[string]string{"testing.(*B).runN": "defer runtime.GOMAXPROCS(perfvetNarrow())"}
	h.Replace = map[string]string{
		"b.start = highPrecisionTimeNow()":              "b.start = b.perfvetStart()",
		"b.duration += highPrecisionTimeSince(b.start)": "b.duration += b.perfvetStop()",
	}
	return h
}

// A Timer says how the binaries of some toolchains time their benchmarks.
type Timer struct {
	// Hooked says that they can count instructions.
	Hooked bool

	// Plain says why they cannot leave out the wait for a processor, nor run as
	// duets. It is nil if they can.
	Plain error
}

// Hook adds perfvet's code to package testing in these toolchains. Their times
// are to be compared, so it changes the timer of all of them or of none.
func Hook(toolchains ...*Toolchain) (Timer, error) {
	if runtime.GOOS != "linux" {
		return Timer{Plain: errors.New("only Linux tells how long a thread waited for a processor")}, install(plainHook(), toolchains)
	}
	err := install(timerHook(), toolchains)
	if unknown, ok := errors.AsType[*hook.UnknownError](err); ok {
		return Timer{Plain: unknown}, install(plainHook(), toolchains)
	}
	timer := Timer{Hooked: true}
	if stat, err := os.ReadFile("/proc/self/schedstat"); err != nil || strings.HasPrefix(string(stat), "0 0 0") {
		timer.Plain = errors.New("this kernel does not fill in /proc/self/schedstat")
	}
	return timer, err
}

func install(h hook.Hook, toolchains []*Toolchain) error {
	for _, t := range toolchains {
		files, err := h.Overlay(t.Go)
		if err != nil {
			return err
		}
		t.overlay = nil
		with, err := t.With(files)
		if err != nil {
			return err
		}
		*t = *with
	}
	return nil
}

// With returns a toolchain that also builds with files in place of the real ones.
func (t *Toolchain) With(files gocmd.Overlay) (*Toolchain, error) {
	all := gocmd.Overlay{}
	maps.Copy(all, t.overlay)
	maps.Copy(all, files)
	g, _, err := t.WithOverlay(all, nil)
	return &Toolchain{g, all}, err
}
