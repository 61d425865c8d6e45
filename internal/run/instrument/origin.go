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

	"github.com/perfvet/perfvet/internal/run/gocmd"
)

// An Origin is what a test binary knows of its own build, beyond its build information.
type Origin struct {
	Dir string   // the working directory that it started in
	Env []string // the environment that it started with

	CoverMode     string
	CoverPackages []string // the patterns of -coverpkg
}

// changes returns the settings that undo what tests have done to the environment.
func (o Origin) changes() (env []string) {
	now := os.Environ()
	for _, setting := range now {
		if key, _, _ := strings.Cut(setting, "="); !slices.Contains(o.Env, setting) && key != "PWD" {
			env = append(env, key+"=")
		}
	}
	for _, setting := range o.Env {
		if !slices.Contains(now, setting) && !strings.HasPrefix(setting, "PWD=") {
			env = append(env, setting)
		}
	}
	return env
}

// A MissingError says that a test binary has no toolchain or no source at hand.
type MissingError struct{ need string }

func (e *MissingError) Error() string { return "it needs " + e.need }

func missing(format string, args ...any) error { return &MissingError{fmt.Sprintf(format, args...)} }

// findTest looks in dirs for the source of the binary that info describes.
func findTest(ctx context.Context, info *debug.BuildInfo, dirs, moreEnv []string) (*Test, error) {
	path := strings.TrimSuffix(info.Path, ".test")
	if path == "command-line-arguments" {
		return nil, missing("a package, and go test was given a list of files: name the package")
	}
	env, flags := settings(info)
	var cause error
	for _, dir := range slices.Compact(dirs) {
		if _, err := os.Stat(dir); err != nil {
			cause = cmp.Or(cause, err)
			continue
		}
		tool, err := findToolchain(ctx, info.GoVersion, dir, slices.Concat(moreEnv, env), flags)
		if err != nil {
			return nil, missing("the Go toolchain that built this test (%v): put it on PATH", err)
		}
		tests, err := list(ctx, tool, path)
		switch {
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
	return nil, missing("the source of %s (%v): run the test in its folder", path, cause)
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
