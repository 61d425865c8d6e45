package instrument

import (
	"fmt"
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/testutil/seeded"
)

const here = "github.com/perfvet/perfvet/internal/run/instrument"

func TestSelf(t *testing.T) {
	var callers []string
	if _, counting := Watch(func(id int) {
		pc, _, _, _ := runtime.Caller(1)
		callers = append(callers, fmt.Sprint(id, " ", runtime.FuncForPC(pc).Name()))
	}); counting {
		_ = lastName("a.b")
		Watch(nil)
		_ = lastName("a.b")
		fmt.Println(callers)
		return
	}

	// The source is not in the given folder, as for a binary that was moved.
	pkgs, err := PackagesOf(t.Context(), t.TempDir(), []string{"instrument.lastName", here + ".TestSelf"})
	require.NoError(t, err)
	require.Equal(t, []string{here}, pkgs)
	b, err := Self(t.Context(), ".", pkgs)
	require.NoError(t, err)
	id, err := b.Resolve("instrument.lastName")
	require.NoError(t, err)
	out, err := exec.CommandContext(t.Context(), b.Path, "-test.run=^TestSelf$").Output()
	require.NoError(t, err)
	assert.Contains(t, string(out), fmt.Sprintf("[%d %s.lastName ", id, here))
	assert.Equal(t, 1, strings.Count(string(out), "lastName"), "counted after Watch(nil)")

	again, err := Self(t.Context(), ".", []string{"."})
	require.NoError(t, err)
	assert.Same(t, b, again)
	_, err = PackagesOf(t.Context(), ".", []string{"rand.Read"})
	assert.ErrorContains(t, err, "rand.Read is ambiguous: write crypto/rand.Read or math/rand.Read")
}

func TestFindTestSaysWhatIsMissing(t *testing.T) {
	find := func(path, version string) error {
		_, err := findTest(t.Context(), &debug.BuildInfo{Path: path, GoVersion: version}, []string{t.TempDir()})
		require.ErrorContains(t, err, "count a mark")
		return err
	}
	require.ErrorContains(t, find("example.com/gone.test", runtime.Version()), "needs the source of example.com/gone")
	require.ErrorContains(t, find("example.com/gone.test", "go1.1"), "not go1.1")
	require.ErrorContains(t, find("command-line-arguments.test", runtime.Version()), "a list of files")

	t.Setenv("PATH", "")
	defer func(root string) { build.Default.GOROOT = root }(build.Default.GOROOT)
	build.Default.GOROOT = ""
	require.ErrorContains(t, find("example.com/gone.test", runtime.Version()), "needs the Go toolchain")
}

func TestSettings(t *testing.T) {
	info, err := debug.ParseBuildInfo("build\t-buildmode=exe\nbuild\t-cover=true\nbuild\t-gcflags=\"all=-N -l\"\n" +
		"build\t-race=true\nbuild\t-tags=a,b\nbuild\tCGO_ENABLED=1\nbuild\tGOAMD64=v3\nbuild\tvcs=git\n")
	require.NoError(t, err)
	env, flags := settings(info)
	assert.Equal(t, []string{"CGO_ENABLED=1", "GOAMD64=v3"}, env)
	assert.Equal(t, []string{"-gcflags=all=-N -l", "-race=true", "-tags=a,b"}, flags[len(flags)-3:])
}

func TestFlagsSurviveJoining(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		flags := rapid.SliceOfN(rapid.StringMatching(`-[a-z]+=([a-z ']*|[a-z "]*)`), 1, 4).Draw(t, "flags")
		assert.Equal(t, flags, splitFlags(joinFlags(flags)))
	})
}

func TestTrim(t *testing.T) {
	c, now := cache(t.TempDir()), time.Now()
	source := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(source, "kept"), nil, 0o666))
	mirror, err := c.mirror(source)
	require.NoError(t, err)
	require.NoError(t, os.Chtimes(filepath.Dir(mirror), now, now.Add(-2*cacheAge)))
	idle := map[string]time.Duration{"busy": 0, "recent": 2 * cacheGrace, "older": 3 * cacheGrace}
	for key, d := range idle {
		dir, err := c.use(key)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(dir, "binary"), make([]byte, 1000), 0o666))
		require.NoError(t, os.Chtimes(dir, now, now.Add(-d)))
	}
	left := func(limit int64) (names []string) {
		require.NoError(t, c.trim(limit, now))
		entries, err := os.ReadDir(string(c))
		require.NoError(t, err)
		for _, e := range entries {
			names = append(names, e.Name())
		}
		return names
	}
	assert.Equal(t, []string{"busy", "lock", "older", "recent"}, left(3000))
	assert.Equal(t, []string{"busy", "lock", "recent"}, left(2000))
	assert.Equal(t, []string{"busy", "lock"}, left(0))
	assert.FileExists(t, filepath.Join(source, "kept"))
}

func TestCopyTreeReplacesAnInterruptedCopy(t *testing.T) {
	dst := filepath.Join(t.TempDir(), "copy")
	require.NoError(t, os.CopyFS(dst+".partial", os.DirFS("testdata")))
	require.NoError(t, copyTree("testdata", dst))
	assert.FileExists(t, filepath.Join(dst, "app.txtar"))
	assert.NoDirExists(t, dst+".partial")
}
