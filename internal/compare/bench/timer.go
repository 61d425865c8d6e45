package bench

import (
	_ "embed"
	"os"
	"path/filepath"
	"strings"

	"github.com/perfvet/perfvet/internal/run/gocmd"
)

//go:embed _timer.go
var timerSource []byte

// timerCalls pairs each statement of package testing that starts or stops a
// benchmark's timer with what replaces it.
var timerCalls = []string{
	"b.start = highPrecisionTimeNow()", "b.start = b.perfvetStart()",
	"b.duration += highPrecisionTimeSince(b.start)", "b.duration += b.perfvetStop()",
}

// CorrectTimers makes the binaries of these toolchains leave the wait for a
// processor out of the times that they report.
// The times are to be compared, so it changes all of them or none:
// none if the system does not account for waiting, if a toolchain's timer is
// not one that it knows, or if the user has an overlay already.
func CorrectTimers(toolchains ...*Toolchain) (corrected bool, err error) {
	if stat, err := os.ReadFile("/proc/self/schedstat"); err != nil || strings.HasPrefix(string(stat), "0 0 0") {
		return false, nil //nolint:nilerr // the system does not account for waiting
	}
	patched := make([]string, len(toolchains))
	for i, t := range toolchains {
		var ok bool
		if patched[i], ok = t.patchTimer(); !ok || t.UserOverlay != nil {
			return false, nil
		}
	}
	for i, t := range toolchains {
		dir := filepath.Join(t.GOROOT, "src", "testing")
		files := gocmd.Overlay{filepath.Join(dir, "benchmark.go"): []byte(patched[i]), filepath.Join(dir, "perfvet_timer.go"): timerSource}
		if t.Go, _, err = t.WithOverlay(files, nil); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (t *Toolchain) patchTimer() (source string, ok bool) {
	data, err := os.ReadFile(filepath.Join(t.GOROOT, "src", "testing", "benchmark.go"))
	if err != nil {
		return "", false
	}
	source = strings.NewReplacer(timerCalls...).Replace(string(data))
	return source, strings.Count(source, "b.start = ") == strings.Count(source, timerCalls[1]) &&
		strings.Contains(source, timerCalls[1]) && strings.Contains(source, timerCalls[3])
}
