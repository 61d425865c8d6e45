package instrument

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A toolchain is a go command with the folder and settings to run it in.
type toolchain struct {
	command string
	dir     string
	env     []string // added to the process's environment
	flags   []string // build flags

	splits *splits

	goEnv
	ldflags     string            // kept apart from flags, since a build adds to it
	modfile     string            // the file that stands in for go.mod, if any
	overlayFile string            // the overlay that GOFLAGS names, if any
	overlay     map[string]string // its replacements
}

// goEnv holds the values of "go env" that a build depends on.
type goEnv struct {
	GOROOT, GOVERSION, GOCACHE, GOMODCACHE, GOMOD, GOWORK, GOFLAGS string
}

// newToolchain asks command for its settings in dir. If the command switches
// to another toolchain there, the result is that other one.
func newToolchain(ctx context.Context, command, dir string, env, flags []string) (*toolchain, error) {
	t := &toolchain{command: command, dir: dir, env: slices.Clone(env), splits: new(splits)}
	out, err := t.run(ctx, "env", "-json", "GOROOT", "GOVERSION", "GOCACHE", "GOMODCACHE", "GOMOD", "GOWORK", "GOFLAGS")
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(out, &t.goEnv); err != nil {
		return nil, fmt.Errorf("reading the output of go env: %w", err)
	}
	if !filepath.IsAbs(t.GOCACHE) {
		return nil, errors.New("the go command has no build cache: set GOCACHE")
	}
	inherited, err := t.adopt(splitFlags(t.GOFLAGS))
	if err != nil {
		return nil, err
	}
	if t.flags, err = t.adopt(flags); err != nil {
		return nil, err
	}
	// An empty GOFLAGS would let the value in the go env file through.
	t.env = append(t.env, "GOFLAGS= "+joinFlags(inherited))
	t.useRoot(t.GOROOT)
	return t, nil
}

// useRoot pins the toolchain to the one at goroot.
func (t *toolchain) useRoot(goroot string) {
	if command, err := exec.LookPath(filepath.Join(goroot, "bin", "go")); err == nil {
		t.command = command
	}
	t.env = append(slices.Clip(t.env), "GOROOT="+goroot, "GOTOOLCHAIN=local")
}

// adopt returns those of flags that a counting build can pass on unchanged,
// and takes over the ones that it has to merge with its own.
func (t *toolchain) adopt(flags []string) (kept []string, err error) {
	for _, f := range flags {
		name, value, _ := strings.Cut(strings.TrimLeft(f, "-"), "=")
		switch name {
		case "ldflags":
			t.ldflags = value
		case "overlay":
			t.overlayFile = value
			if t.overlay, err = readOverlay(t.dir, value); err != nil {
				return nil, err
			}
		case "modfile":
			t.modfile = absolute(t.dir, value)
			kept = append(kept, f)
		case "mod":
			if value == "mod" {
				f = "-mod=readonly" // go.mod is not ours to update
			}
			kept = append(kept, f)
		case "cover", "covermode", "coverpkg", "coverprofile":
			// Coverage would compile the original files in place of ours.
		case "a", "n", "x", "v", "json", "work":
			// These defeat the cache or change the output.
		default:
			kept = append(kept, f)
		}
	}
	return kept, nil
}

// run runs the go command and returns its standard output.
func (t *toolchain) run(ctx context.Context, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, t.command, args...)
	cmd.Dir = t.dir
	cmd.Env = append(cmd.Environ(), t.env...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	switch {
	case err == nil:
		return out, nil
	case ctx.Err() != nil:
		return nil, fmt.Errorf("go %s: %w", args[0], context.Cause(ctx))
	case stderr.Len() > 0:
		return nil, fmt.Errorf("go %s: %s", args[0], bytes.TrimSpace(stderr.Bytes()))
	}
	return nil, fmt.Errorf("go %s: %w", args[0], err)
}

// readFile returns a source file as the go command sees it.
func (t *toolchain) readFile(path string) ([]byte, error) {
	if actual, ok := t.overlay[path]; ok {
		path = actual
	}
	return os.ReadFile(path)
}

// splitFlags splits GOFLAGS, in which a whole field may be quoted.
func splitFlags(s string) (flags []string) {
	for s = strings.TrimSpace(s); s != ""; s = strings.TrimSpace(s) {
		end := " "
		if s[0] == '"' || s[0] == '\'' {
			end, s = s[:1], s[1:]
		}
		var field string
		field, s, _ = strings.Cut(s, end)
		flags = append(flags, field)
	}
	return flags
}

// joinFlags is the inverse of splitFlags.
func joinFlags(flags []string) string {
	fields := slices.Clone(flags)
	for i, f := range fields {
		switch {
		case !strings.Contains(f, " "):
		case strings.Contains(f, "'"):
			fields[i] = `"` + f + `"`
		default:
			fields[i] = "'" + f + "'"
		}
	}
	return strings.Join(fields, " ")
}

// within reports whether path is dir or lies below it.
func within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, filepath.Clean(dir))
	return ok && dir != "" && (rest == "" || os.IsPathSeparator(rest[0]))
}

// absolute interprets path, unless it is empty, relative to dir.
func absolute(dir, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
