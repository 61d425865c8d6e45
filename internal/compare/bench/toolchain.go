// Package bench finds, builds and runs Go benchmarks.
package bench

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/run/gocmd"
)

// A Site is where the go command runs.
type Site struct {
	Dir string
	Env []string // added to the process's environment
}

// A Toolchain is the go command that a module asks for, with the user's settings.
type Toolchain struct {
	*gocmd.Go
	overlay gocmd.Overlay
}

// FindToolchain returns the toolchain in force at a site. tags is the value of
// the go command's -tags flag, or "".
func FindToolchain(ctx context.Context, at Site, tags string) (*Toolchain, error) {
	g, err := gocmd.Find(ctx, gocmd.Config{Dir: at.Dir, Env: at.Env, Flags: gocmd.Tags(tags)})
	return &Toolchain{Go: g}, err
}

// Link builds the test binary of pkg into the file out, with its functions in
// the order that layout chooses. layout must not be 0.
func (t *Toolchain) Link(ctx context.Context, at Site, pkg string, layout int32, out string) error {
	// Given a file that is already there, the go command may skip the link.
	_ = os.Remove(out)
	return t.At(at.Dir, at.Env...).BuildTest(ctx, gocmd.TestBuild{Package: pkg, Out: out, LDFlags: t.ldflags(layout)})
}

// Relink is like Link for a package that has been linked before, into the file last.
func (t *Toolchain) Relink(ctx context.Context, at Site, pkg string, layout int32, last, out string) error {
	// It compiles nothing, and a quarter of its time is the collector's.
	const modest = 64 << 20
	if info, err := os.Stat(last); err == nil && info.Size() < modest {
		at.Env = append(slices.Clip(at.Env), "GOGC=800")
	}
	return t.Link(ctx, at, pkg, layout, out)
}

// LinkMany is like Link for several packages, but quicker: one go command reads
// what they share once, and uses every processor. It returns the binaries by
// package, in the folder dir. One that it lacks is left for Link to build or explain.
func (t *Toolchain) LinkMany(ctx context.Context, at Site, packages []string, layout int32, dir string) map[string]string {
	files := map[string]string{}
	for _, pkg := range packages {
		file := filepath.Join(dir, path.Base(majorVersion.ReplaceAllString(pkg, ""))+".test")
		if t.GOOS == "windows" {
			file += ".exe"
		}
		// The go command refuses namesakes, and a file system may not tell them by case.
		if !slices.ContainsFunc(slices.Collect(maps.Values(files)), func(f string) bool { return strings.EqualFold(f, file) }) {
			files[pkg] = file
		}
	}
	if len(files) < 2 {
		return nil
	}
	packages = slices.Sorted(maps.Keys(files))
	build := gocmd.TestBuild{Package: packages[0], Others: packages[1:], Out: dir + string(filepath.Separator), LDFlags: t.ldflags(layout)}
	if t.At(at.Dir, at.Env...).BuildTest(ctx, build) != nil {
		return nil
	}
	return files
}

// majorVersion matches what the go command drops from a path before it names the binary.
var majorVersion = regexp.MustCompile(`/v([2-9]|[1-9]\d+)$`)

func (t *Toolchain) ldflags(layout int32) string {
	// Symbols and debug information are half the cost of a link, and profiles do not need them.
	ldflags := fmt.Sprintf("-w -randlayout=%d", layout)
	if t.GOOS != "windows" { // where only a symbol leads to the table of functions
		ldflags += " -s"
	}
	return ldflags
}

// PathFor returns the setting of PATH with which go test would run a test
// binary, if env were added to this process's environment.
func (t *Toolchain) PathFor(env []string) string {
	for _, setting := range slices.Backward(env) {
		if path, ok := strings.CutPrefix(setting, "PATH="); ok {
			return "PATH=" + filepath.Join(t.GOROOT, "bin") + string(os.PathListSeparator) + path
		}
	}
	return t.TestPath()
}
