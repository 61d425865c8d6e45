package instrument

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/perfvet/perfvet/internal/run/gocmd"
)

// self remembers what has been learnt of the running test binary, which
// cannot change while it runs.
var self struct {
	sync.Mutex
	test     *Test
	binaries map[string]*Binary // by the packages that they count in
}

// Self builds the running test binary again, with the same toolchain and
// settings, and with a counter in each function of pkgs.
//
// Each of pkgs is an import path, which may be relative to the package under
// test. That package, ".", includes its test files and external tests.
// The source is looked for in dir, the working directory that the binary
// started in, and then where the calling test was compiled.
func Self(ctx context.Context, dir string, pkgs []string) (*Binary, error) {
	self.Lock()
	defer self.Unlock()
	t, err := selfTest(ctx, dir)
	if err != nil {
		return nil, err
	}
	selected, err := t.selectPackages(pkgs)
	if err != nil {
		return nil, err
	}
	var key string
	for _, p := range selected {
		key += p.ImportPath + " "
	}
	if b := self.binaries[key]; b != nil && t.keep(b.Path) {
		return b, nil
	}
	b, err := t.countFuncs(ctx, selected)
	if err != nil {
		return nil, err
	}
	self.binaries[key] = b
	return b, nil
}

// keep marks a binary as still in use, and reports whether it still exists.
func (t *Test) keep(binary string) bool {
	_, err := t.tool.Cache().Use(filepath.Base(filepath.Dir(binary)))
	if err == nil {
		_, err = os.Stat(binary)
	}
	return err == nil
}

// PackagesOf returns the sorted import paths of the packages that [Self] must
// count in for names to resolve. It fails as [Binary.Resolve] would, but
// without a build.
func PackagesOf(ctx context.Context, dir string, names []string) ([]string, error) {
	self.Lock()
	defer self.Unlock()
	t, err := selfTest(ctx, dir)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, name := range names {
		fn, err := t.resolve(name)
		if err != nil {
			return nil, err
		}
		paths = append(paths, fn.src.pkg.ImportPath)
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// selfTest describes the running test binary. The caller holds self's lock.
func selfTest(ctx context.Context, dir string) (*Test, error) {
	if self.test != nil {
		return self.test, nil
	}
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Path == "" {
		return nil, fmt.Errorf("counting calls needs a test binary that the go command built in a module: %s", useMark)
	}
	t, err := findTest(ctx, info, append([]string{dir}, callerDirs()...))
	if err != nil {
		return nil, err
	}
	self.test, self.binaries = t, map[string]*Binary{}
	return t, nil
}

// findTest looks in dirs for the source of the binary that info describes.
func findTest(ctx context.Context, info *debug.BuildInfo, dirs []string) (*Test, error) {
	path := strings.TrimSuffix(info.Path, ".test")
	if path == "command-line-arguments" {
		return nil, fmt.Errorf("counting calls needs a package, and go test was given a list of files: name the package, or %s", useMark)
	}
	env, flags := settings(info)
	var cause error
	for _, dir := range slices.Compact(dirs) {
		if _, err := os.Stat(dir); err != nil {
			cause = cmp.Or(cause, err)
			continue
		}
		tool, err := findToolchain(ctx, info.GoVersion, dir, env, flags)
		if err != nil {
			return nil, fmt.Errorf("counting calls needs the Go toolchain that built this test (%w): put it on PATH, or %s", err, useMark)
		}
		tests, err := list(ctx, tool, path)
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err != nil:
		case len(tests) != 1:
			err = errors.New("it has no test files")
		case tests[0].Err != nil:
			err = tests[0].Err
		default:
			return tests[0], nil
		}
		cause = cmp.Or(cause, err)
	}
	return nil, fmt.Errorf("counting calls needs the source of %s (%w): run the test in its folder, or %s", path, cause, useMark)
}

// findToolchain returns the go command of the given version: the one on PATH,
// where go test puts its own, or else the one that compiled this program.
func findToolchain(ctx context.Context, version, dir string, env, flags []string) (*gocmd.Go, error) {
	commands := []string{"go"}
	if root := build.Default.GOROOT; root != "" {
		commands = append(commands, filepath.Join(root, "bin", "go"))
	}
	var cause error
	for _, command := range commands {
		command, err := exec.LookPath(command)
		if err != nil {
			cause = cmp.Or(cause, err)
			continue
		}
		tool, err := gocmd.Find(ctx, gocmd.Config{Command: command, Dir: dir, Env: env, Flags: flags})
		if err == nil && release(tool.GOVERSION) != release(version) {
			err = fmt.Errorf("%s is %s, not %s", command, tool.GOVERSION, version)
		}
		if err == nil {
			return tool, nil
		}
		cause = cmp.Or(cause, err)
	}
	return nil, cause
}

// release drops the list of experiments from a Go version.
func release(version string) string {
	version, _, _ = strings.Cut(version, "X:")
	return strings.TrimRight(version, " -")
}

// settings returns the environment and flags that a binary was built with.
func settings(info *debug.BuildInfo) (env, flags []string) {
	// A binary records these only if they are set, so their absence overrides
	// whatever the environment says now.
	flags = []string{"-race=false", "-trimpath=false", "-tags="}
	for _, s := range info.Settings {
		switch s.Key {
		case "-asan", "-msan", "-race", "-trimpath", "-tags", "-asmflags", "-gcflags", "-ldflags":
			flags = append(flags, s.Key+"="+s.Value)
		case "-buildmode":
			if s.Value == "pie" {
				flags = append(flags, "-buildmode=pie")
			}
		default:
			if strings.HasPrefix(s.Key, "GO") || strings.HasPrefix(s.Key, "CGO_") {
				env = append(env, s.Key+"="+s.Value)
			}
		}
	}
	return env, flags
}

// callerDirs returns the folders in which the test files on the stack were
// compiled. A binary built with -trimpath does not know them.
func callerDirs() (dirs []string) {
	pcs := make([]uintptr, 256)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(1, pcs)])
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		if strings.HasSuffix(f.File, "_test.go") && filepath.IsAbs(f.File) {
			dirs = append(dirs, filepath.Dir(f.File))
		}
	}
	return dirs
}
