package instrument

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	modpath "golang.org/x/mod/module"
	"golang.org/x/mod/zip"
	"golang.org/x/sync/errgroup"
	"golang.org/x/tools/txtar"

	"github.com/perfvet/perfvet/internal/run/gocmd"
	"github.com/perfvet/perfvet/internal/run/proc"
	"github.com/perfvet/perfvet/internal/testutil/slow"
)

// A fixture is testdata/app.txtar, with its dependency in a module cache of its own.
type fixture struct {
	t         *testing.T
	root, app string
	env       []string
}

func newFixture(t *testing.T) *fixture {
	archive, err := txtar.ParseFile("testdata/app.txtar")
	require.NoError(t, err)
	files, err := txtar.FS(archive)
	require.NoError(t, err)
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(root, files))

	proxy := "file:///" + strings.TrimPrefix(filepath.ToSlash(root), "/") + "/proxy"
	f := &fixture{t, root, filepath.Join(root, "app"), []string{
		"GOMODCACHE=" + filepath.Join(root, "modcache"), "GOFLAGS=-modcacherw", "GOPROXY=" + proxy, "GOSUMDB=off", "GOWORK=",
	}}
	var zipped bytes.Buffer
	require.NoError(t, zip.CreateFromDir(&zipped, modpath.Version{Path: "example.com/dep.v2", Version: "v1.0.0"}, filepath.Join(root, "dep")))
	f.write("proxy/example.com/dep.v2/@v/v1.0.0.zip", zipped.String())
	f.write("proxy/example.com/dep.v2/@v/v1.0.0.mod", "module example.com/dep.v2\n")
	f.write("proxy/example.com/dep.v2/@v/v1.0.0.info", `{"Version":"v1.0.0"}`)
	f.goCommand("mod", "tidy")
	return f
}

func (f *fixture) write(name, text string) {
	path := filepath.Join(f.root, name)
	require.NoError(f.t, os.MkdirAll(filepath.Dir(path), 0o777))
	require.NoError(f.t, os.WriteFile(path, []byte(text), 0o666))
}

func (f *fixture) goCommand(args ...string) string {
	out, err := proc.Command(f.t.Context(), f.app, f.env, "go", args...).Output()
	require.NoError(f.t, err)
	return strings.TrimSpace(string(out))
}

func (f *fixture) test(flags ...string) *Test {
	tool, err := gocmd.Find(f.t.Context(), gocmd.Config{Dir: f.app, Env: f.env, Flags: flags})
	require.NoError(f.t, err)
	tests, err := list(f.t.Context(), tool, ".")
	require.NoError(f.t, err)
	require.Len(f.t, tests, 1)
	require.NoError(f.t, tests[0].Err)
	return tests[0]
}

func (f *fixture) build(test *Test, paths ...string) *Binary {
	pkgs, err := test.selectPackages(paths)
	require.NoError(f.t, err)
	b, err := test.countFuncs(f.t.Context(), pkgs)
	require.NoError(f.t, err)
	return b
}

// counts runs b and returns the calls of each function that was called.
func (f *fixture) counts(b *Binary) map[string]int {
	out, err := exec.CommandContext(f.t.Context(), b.Path).Output()
	require.NoError(f.t, err)
	counts := map[string]int{}
	for line := range strings.Lines(string(out)) {
		var id, n int
		if _, err := fmt.Sscan(line, &id, &n); err == nil && n > 0 {
			counts[b.Funcs[id].Name] = n
		}
	}
	return counts
}

// snapshot returns the contents of the user's files.
func (f *fixture) snapshot() map[string]string {
	files := map[string]string{}
	require.NoError(f.t, filepath.WalkDir(f.app, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		files[path] = string(text)
		return err
	}))
	return files
}

func TestBuildCountsEveryKindOfFunction(t *testing.T) {
	slow.Skip(t)
	f := newFixture(t)
	before := f.snapshot()
	b := f.build(f.test("-tags=fast"), ".", "./store", "example.com/dep.v2")
	assert.Equal(t, map[string]int{
		"example.com/app_test.external":        1,
		"example.com/app.helper":               1,
		"example.com/app.run":                  1,
		"example.com/app.inlined":              2,
		"example.com/app.(*list).push":         2,
		"example.com/app.middle.turn":          1,
		"example.com/app/store.Open":           1,
		"example.com/app/store.open":           1,
		"example.com/app/store.mapped":         1,
		"example.com/dep%2ev2.(*Engine).Start": 1,
		"example.com/dep%2ev2.Open":            1,
	}, f.counts(b))
	assert.Equal(t, before, f.snapshot())

	id, err := b.Resolve("main.helper")
	require.NoError(t, err)
	assert.Equal(t, Func{"example.com/app.helper", "example.com/app", filepath.Join(f.app, "main_test.go"), 3, true}, b.Funcs[id])
	_, err = b.Resolve("strings.Repeat")
	assert.ErrorContains(t, err, "declared in strings, which this build does not count in")
}

func TestBuildFindsDependency(t *testing.T) {
	slow.Skip(t)
	for name, arrange := range map[string]func(*fixture){
		"vendor": func(f *fixture) { f.goCommand("mod", "vendor") },
		"replace": func(f *fixture) {
			f.write("dep/go.mod", "module example.com/dep.v2\n")
			f.goCommand("mod", "edit", "-replace=example.com/dep.v2=../dep")
		},
		"workspace and toolchain in the module cache": func(f *fixture) {
			f.goCommand("work", "init", ".")
			goroot := filepath.Join(f.root, "modcache", "toolchain")
			if err := os.Symlink(f.goCommand("env", "GOROOT"), goroot); err != nil {
				f.t.Skip(err)
			}
			f.env = append(f.env, "GOROOT="+goroot)
		},
		"GOFLAGS": func(f *fixture) {
			f.write("other.mod", f.snapshot()[filepath.Join(f.app, "go.mod")])
			f.write("other.sum", f.snapshot()[filepath.Join(f.app, "go.sum")])
			f.write("app/store/store.go", "broken, but overlaid")
			f.write("store.go", "package store\nfunc Open() {}\n")
			f.write("overlay.json", `{"Replace": {"store/store.go": "../store.go"}}`)
			f.env = append(f.env, "GOFLAGS=-mod=mod -cover -modfile=../other.mod -overlay=../overlay.json '-ldflags=-X main.v=1'")
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			arrange(f)
			before := f.snapshot()
			counts := f.counts(f.build(f.test(), "example.com/dep.v2", "./store"))
			assert.Equal(t, 1, counts["example.com/dep%2ev2.Open"])
			assert.Equal(t, 1, counts["example.com/app/store.Open"])
			assert.Equal(t, before, f.snapshot())
		})
	}
}

func TestBuildIsCachedUntilAnEdit(t *testing.T) {
	slow.Skip(t)
	f := newFixture(t)
	test := f.test()
	pkgs, err := test.selectPackages([]string{"example.com/dep.v2"})
	require.NoError(t, err)
	var group errgroup.Group
	var built [2]os.FileInfo
	for i := range built {
		group.Go(func() error {
			b, err := test.countFuncs(t.Context(), pkgs)
			if err == nil {
				built[i], err = os.Stat(b.Path)
			}
			return err
		})
	}
	require.NoError(t, group.Wait())
	assert.True(t, os.SameFile(built[0], built[1]), "the second build linked again")

	// The edit is to a package without counters.
	f.write("app/store/store.go", "package store\nimport \"example.com/dep.v2\"\nfunc Open() { dep.Open() }\n")
	assert.Equal(t, 2, f.counts(f.build(f.test(), "example.com/dep.v2"))["example.com/dep%2ev2.Open"])
}
