// Package gocmd runs the go command: it lists packages, and builds test
// binaries through an overlay, with the user's settings in force.
package gocmd

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/perfvet/perfvet/internal/run/cache"
	"github.com/perfvet/perfvet/internal/run/proc"
)

// A Config says which go command to run, and how.
type Config struct {
	Command string   // "" is the one on PATH
	Dir     string   // "" is the current folder
	Env     []string // added to the process's environment
	Flags   []string // build flags, each as -name=value, which override those of GOFLAGS
}

// A Go is one toolchain, with the folder and settings to run it in.
type Go struct {
	Settings
	Config

	// These flags are kept out of Flags, since a build adds to them.
	LDFlags     string
	Modfile     string            // the file that stands in for go.mod, if any
	UserOverlay map[string]string // the replacements of the user's own -overlay, as absolute paths

	userOverlayFile string
	overlay         Overlay // ours
}

// Settings holds values of "go env".
type Settings struct {
	GOROOT, GOVERSION, GOOS, GOARCH, GOCACHE, GOMODCACHE, GOTMPDIR, GOMOD, GOWORK, GOFLAGS string
}

// Find asks the go command for its settings. If it switches to another
// toolchain in c.Dir, the result is that other one.
func Find(ctx context.Context, c Config) (*Go, error) {
	dir, err := filepath.Abs(c.Dir)
	if err != nil {
		return nil, err
	}
	g := &Go{Config: Config{Command: cmp.Or(c.Command, "go"), Dir: dir, Env: slices.Clone(c.Env)}}
	out, err := g.Run(ctx, "env", "-json", "GOROOT", "GOVERSION", "GOOS", "GOARCH", "GOCACHE", "GOMODCACHE", "GOTMPDIR", "GOMOD", "GOWORK", "GOFLAGS")
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(out, &g.Settings); err != nil {
		return nil, fmt.Errorf("reading the output of go env: %w", err)
	}
	if !filepath.IsAbs(g.GOCACHE) {
		return nil, errors.New("the go command has no build cache: set GOCACHE")
	}
	inherited, err := g.adopt(splitFlags(g.GOFLAGS))
	if err != nil {
		return nil, err
	}
	if g.Flags, err = g.adopt(c.Flags); err != nil {
		return nil, err
	}
	// An empty GOFLAGS would let the value in the go env file through.
	g.Env = append(g.Env, "GOFLAGS= "+joinFlags(inherited))
	g.pin(g.GOROOT)
	return g, nil
}

// pin ties g to the toolchain at goroot.
func (g *Go) pin(goroot string) {
	if command, err := exec.LookPath(filepath.Join(goroot, "bin", "go")); err == nil {
		g.Command = command
	}
	g.Env = append(slices.Clip(g.Env), "GOROOT="+goroot, "GOTOOLCHAIN=local")
}

// At returns the same toolchain and flags, to run in another folder with more
// in its environment.
func (g *Go) At(dir string, env ...string) *Go {
	moved := *g
	moved.Dir, moved.Env = dir, slices.Concat(g.Env, env)
	return &moved
}

// Cache returns perfvet's folder in the build cache.
func (g *Go) Cache() cache.Cache { return cache.Cache(filepath.Join(g.GOCACHE, "perfvet", "v1")) }

// Run runs the go command with just these arguments, and returns its standard
// output. An error is in the go command's own words.
func (g *Go) Run(ctx context.Context, args ...string) ([]byte, error) {
	return proc.Command(ctx, g.Dir, g.Env, g.Command, args...).Output()
}

// List runs "go list -e" with the given flags, one of which must be -json, and
// decodes each package into a P. It sees the user's overlay, but not ours.
func List[P any](ctx context.Context, g *Go, flags, patterns []string) ([]*P, error) {
	args := slices.Concat([]string{"list", "-e"}, g.Flags, flags)
	if g.userOverlayFile != "" {
		args = append(args, "-overlay="+g.userOverlayFile)
	}
	out, err := g.Run(ctx, slices.Concat(args, []string{"--"}, patterns)...)
	if err != nil {
		return nil, err
	}
	var packages []*P
	for dec := json.NewDecoder(bytes.NewReader(out)); dec.More(); {
		p := new(P)
		if err := dec.Decode(p); err != nil {
			return nil, fmt.Errorf("reading the output of go list: %w", err)
		}
		packages = append(packages, p)
	}
	return packages, nil
}

// ReadFile returns a source file as the user's own builds see it.
func (g *Go) ReadFile(path string) ([]byte, error) {
	return os.ReadFile(cmp.Or(g.UserOverlay[path], path))
}

// InModuleCache reports whether path lies in the module cache, where files never change.
func (g *Go) InModuleCache(path string) bool { return within(g.GOMODCACHE, path) }
