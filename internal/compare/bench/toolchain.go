// Package bench finds, builds and runs Go benchmarks.
package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A Site is where the go command runs.
type Site struct {
	Dir string
	Env []string // added to the process's environment
}

// A Toolchain is the go command that a module asks for, with the user's settings.
type Toolchain struct {
	settings
	tags    string
	command string
	env     []string
	overlay string // the file that puts the corrected timer into package testing, or ""
}

// settings holds values of "go env".
type settings struct{ GOROOT, GOMODCACHE, GOFLAGS, GOWORK string }

// FindToolchain returns the toolchain in force at a site. tags is the value of
// the go command's -tags flag, or "".
func FindToolchain(ctx context.Context, at Site, tags string) (*Toolchain, error) {
	t := &Toolchain{command: "go", tags: tags}
	out, err := t.run(ctx, at, "env", "-json", "GOROOT", "GOMODCACHE", "GOFLAGS", "GOWORK")
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(out, &t.settings); err != nil {
		return nil, fmt.Errorf("reading the output of go env: %w", err)
	}
	return t, nil
}

// Workspace returns the path of the go.work file in force, "off" or "".
func (t *Toolchain) Workspace() string { return t.GOWORK }

// Link builds the test binary of p into the file out, with its functions in
// the order that layout chooses. layout must not be 0.
func (t *Toolchain) Link(ctx context.Context, at Site, p *Package, layout int32, out string) (Binary, error) {
	// Symbols and debug information are half the cost of a link, and profiles do not need them.
	// The build ID would tell apart binaries that are otherwise the same.
	ldflags := strings.TrimSpace(fmt.Sprintf("%s -s -w -buildid= -randlayout=%d", t.flag("ldflags"), layout))
	args := []string{"-c", "-vet=off", "-ldflags=" + ldflags, "-o", out}
	if t.overlay != "" {
		args = append(args, "-overlay="+t.overlay)
	}
	// Given a file that is already there, the go command may skip the link.
	_ = os.Remove(out)
	if _, err := t.run(ctx, at, slices.Concat([]string{"test"}, t.tagsFlag(), args, []string{p.ImportPath})...); err != nil {
		return Binary{}, err
	}
	// go test also puts its own toolchain first.
	path := "PATH=" + filepath.Join(t.GOROOT, "bin") + string(os.PathListSeparator) + os.Getenv("PATH")
	return Binary{Path: out, Site: Site{p.Dir, append(slices.Clip(at.Env), path)}}, nil
}

func (t *Toolchain) tagsFlag() []string {
	if t.tags == "" {
		return nil // leave any in GOFLAGS in force
	}
	return []string{"-tags=" + t.tags}
}

// goflag matches a field of GOFLAGS, which may be quoted as a whole.
var goflag = regexp.MustCompile(`'([^']*)'|"([^"]*)"|(\S+)`)

// flag returns the value that GOFLAGS gives to a flag, or "".
func (t *Toolchain) flag(name string) (value string) {
	for _, field := range goflag.FindAllStringSubmatch(t.GOFLAGS, -1) {
		if v, ok := strings.CutPrefix(strings.TrimLeft(field[1]+field[2]+field[3], "-"), name+"="); ok {
			value = v
		}
	}
	return value
}

func (t *Toolchain) run(ctx context.Context, at Site, args ...string) ([]byte, error) {
	cmd := command(ctx, Site{at.Dir, slices.Concat(at.Env, t.env)}, t.command, args...)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return nil, errors.New(string(bytes.TrimSpace(exit.Stderr)))
	}
	if err != nil {
		return nil, fmt.Errorf("go %s: %w", args[0], err)
	}
	return out, nil
}
