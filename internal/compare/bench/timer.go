package bench

import (
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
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
// processor out of the times that they report, and keeps what that takes in
// scratch. The times are to be compared, so it changes all of them or none:
// none if the system does not account for waiting, if a toolchain's timer is
// not one that it knows, or if the user has an overlay already.
func CorrectTimers(scratch string, toolchains ...*Toolchain) (corrected bool, err error) {
	if stat, err := os.ReadFile("/proc/self/schedstat"); err != nil || strings.HasPrefix(string(stat), "0 0 0") {
		return false, nil //nolint:nilerr // the system does not account for waiting
	}
	patched := make([]string, len(toolchains))
	for i, t := range toolchains {
		var ok bool
		if patched[i], ok = t.patchTimer(); !ok || t.flag("overlay") != "" {
			return false, nil
		}
	}
	for i, t := range toolchains {
		if err := t.useTimer(scratch, patched[i]); err != nil {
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

func (t *Toolchain) useTimer(scratch, patched string) error {
	// Named by GOROOT, so that two sides with one toolchain build alike.
	dir := filepath.Join(scratch, fmt.Sprintf("go-%.4x", sha256.Sum256([]byte(t.GOROOT))))
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root := t.GOROOT
	// A downloaded toolchain is in the module cache, whose paths an overlay may not name.
	if rel, err := filepath.Rel(t.GOMODCACHE, root); err == nil && filepath.IsLocal(rel) {
		root = filepath.Join(dir, "root")
		if err := os.Symlink(t.GOROOT, root); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		t.command, t.env = filepath.Join(root, "bin", "go"), []string{"GOROOT=" + root, "GOTOOLCHAIN=local"}
	}
	replace := map[string]string{}
	for name, source := range map[string][]byte{"benchmark.go": []byte(patched), "perfvet_timer.go": timerSource} {
		replace[filepath.Join(root, "src", "testing", name)] = filepath.Join(dir, name)
		if err := os.WriteFile(filepath.Join(dir, name), source, 0o666); err != nil {
			return err
		}
	}
	overlay, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		return err
	}
	t.overlay = filepath.Join(dir, "overlay.json")
	return os.WriteFile(t.overlay, overlay, 0o666)
}
