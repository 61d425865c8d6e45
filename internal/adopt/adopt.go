// Package adopt gives a module performance tests without touching the module.
//
// They go in a module of their own inside it, so that its go line and its
// requirements, and so those of its users, stay as they are. Package starter
// writes the first test.
package adopt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/perfvet/perfvet/internal/adopt/starter"
	"github.com/perfvet/perfvet/internal/run/gocmd"
)

// A Config says what to write for the module that the current folder lies in.
type Config struct {
	Clone  string // the folder of perfvet's source
	Folder string // the name of the nested module's folder

	Progress func(status string)
}

// A Result says what was written.
type Result struct {
	Dir   string   // of the nested module, absolute
	Files []string // absolute
	Env   []string // what the go command needs in Dir to undo the user's settings, as NAME=value

	Subject string // the function that the first test calls, or "" if none would do
	NoURL   bool   // the workflow does not know where to fetch perfvet
}

// Init writes the nested module and a workflow, and runs the first test. It
// replaces no file, and if it fails it leaves none.
func Init(ctx context.Context, c Config) (_ *Result, err error) {
	if strings.ContainsAny(c.Folder, `/\`) || module.CheckImportPath(c.Folder) != nil {
		return nil, fmt.Errorf("-dir takes the name of one folder, such as perf, not %q", c.Folder)
	}
	g, err := gocmd.Find(ctx, gocmd.Config{})
	if err != nil {
		return nil, err
	}
	p, err := readProject(ctx, g, c)
	if err != nil {
		return nil, err
	}
	if entries, err := os.ReadDir(p.dir); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s exists already, and nothing is overwritten; name another folder with -dir", p.dir)
	}
	c.Progress("reading " + p.path)
	calls, err := starter.Candidates(ctx, p.root, g.GOFLAGS)
	if err != nil {
		return nil, err
	}

	var out output
	defer func() {
		if err != nil {
			err = errors.Join(err, out.undo())
		}
	}()
	result := &Result{Dir: p.dir, Env: overrides(g)}
	if err := p.writeModule(&out, g.GOWORK); err != nil {
		return nil, err
	}
	if result.NoURL, err = p.writeWorkflow(ctx, &out); err != nil {
		return nil, err
	}
	if result.Subject, err = p.writeTest(ctx, &out, result.Env, calls, c.Progress); err != nil {
		return nil, err
	}
	result.Files = slices.Sorted(slices.Values(out.files))
	return result, nil
}

// overrides returns the settings that undo those which tie the go command to the parent module.
func overrides(g *gocmd.Go) []string {
	var env []string
	if os.Getenv("GOWORK") == g.GOWORK && inWorkspace(g.GOWORK) {
		env = append(env, "GOWORK=off")
	}
	if flags := strings.Replace(g.GOFLAGS, "-mod=vendor", "-mod=readonly", 1); flags != g.GOFLAGS {
		env = append(env, "GOFLAGS="+flags)
	}
	return env
}

// writeTest writes a test of the first of calls that works, and runs it.
func (p *project) writeTest(ctx context.Context, out *output, env []string, calls []starter.Call, progress func(string)) (subject string, _ error) {
	// The nested module may need a later toolchain than its parent.
	g, err := gocmd.Find(ctx, gocmd.Config{Dir: p.dir, Env: env})
	if err != nil {
		return "", err
	}
	progress("trying the module's functions")
	call, err := starter.Choose(ctx, g, calls)
	if err != nil {
		return "", err
	}
	source, err := starter.Test(call)
	if err != nil {
		return "", err
	}
	if err := out.create(filepath.Join(p.dir, "perf_test.go"), source); err != nil {
		return "", err
	}
	progress("running the first test")
	// With -e, since the tests of a dependency need not load for ours to.
	if _, err := g.Run(ctx, "mod", "tidy", "-e"); err != nil {
		return "", err
	}
	if log, err := g.Run(ctx, "test", "-count=1", "."); err != nil {
		return "", fmt.Errorf("the first test does not pass: %w\n%s", err, log)
	}
	return call.Name, nil
}

// An output is the files and folders that have been created.
type output struct{ files, folders []string }

// create writes a file that must not exist, and the folders above it.
func (o *output) create(name string, data []byte) error {
	if err := o.mkdir(filepath.Dir(name)); err != nil {
		return err
	}
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	o.files = append(o.files, name)
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
}

func (o *output) mkdir(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := o.mkdir(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	}
	o.folders = append(o.folders, dir)
	return nil
}

// undo removes them again.
func (o *output) undo() error {
	var errs []error
	for _, name := range slices.Backward(slices.Concat(o.folders, o.files)) {
		if err := os.Remove(name); !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}
