// Package host tells about the machine and the running test binary.
package host

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"time"
)

// The state of the process before TestMain or any test could change it.
var (
	Started = time.Now()
	Dir, _  = os.Getwd()
	Env     = os.Environ()
	Args    = append([]string(nil), os.Args[1:]...)
	TempDir = os.TempDir()
)

var build = sync.OnceValue(func() *debug.BuildInfo {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info
	}
	return &debug.BuildInfo{Path: filepath.Base(os.Args[0])}
})

// Package returns the import path of the package under test.
func Package() string { return strings.TrimSuffix(build().Path, ".test") }

// Setting returns one of the binary's build settings, such as -tags, or "".
func Setting(key string) string {
	for _, s := range build().Settings {
		if s.Key == key {
			return s.Value
		}
	}
	return ""
}

// PackagePattern names the package under test for a go command run at the root of its module.
func PackagePattern() string {
	rest, ok := strings.CutPrefix(Package(), build().Main.Path)
	if !ok || build().Main.Path == "" || build().Main.Sum != "" {
		return Package()
	}
	return "." + rest
}

// ModuleRoot returns the nearest folder at or above [Dir] that has a go.mod, or else Dir.
func ModuleRoot() string {
	for dir := Dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	return Dir
}

// Commit returns 12 digits of the git commit checked out in [Dir], or "".
var Commit = sync.OnceValue(func() string {
	out, _ := exec.Command("git", "-C", Dir, "rev-parse", "--verify", "--quiet", "--short=12", "HEAD").Output()
	return strings.TrimSpace(string(out))
})

// Getenv returns a variable of [Env].
func Getenv(key string) string {
	for _, setting := range Env {
		if value, ok := strings.CutPrefix(setting, key+"="); ok {
			return value
		}
	}
	return ""
}

// Build returns 12 hex digits that identify the running binary, or "" if it cannot be read.
var Build = sync.OnceValue(func() string {
	executable, err := os.Executable()
	if err != nil {
		return ""
	}
	data, err := os.ReadFile(executable)
	if err != nil {
		return ""
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:6])
})
