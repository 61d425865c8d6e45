package instrument

import (
	"fmt"
	"go/build"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const here = "github.com/perfvet/perfvet/internal/run/instrument"

func TestSelf(t *testing.T) {
	var callers []string
	if _, counting := Watch(func(id int) {
		pc, _, _, _ := runtime.Caller(1)
		callers = append(callers, fmt.Sprint(id, " ", runtime.FuncForPC(pc).Name()))
	}, nil); counting {
		_ = lastName("a.b")
		Watch(nil, nil)
		_ = lastName("a.b")
		fmt.Println(callers)
		return
	}
	if testing.Short() || testing.CoverMode() != "" {
		t.Skip("it builds a binary, and knows nothing of -coverpkg")
	}

	// The source is not in the given folder, as for a binary that was moved.
	self, err := FindSelf(t.Context(), Origin{Dir: t.TempDir(), Env: os.Environ()})
	require.NoError(t, err)
	pkgs, err := self.PackagesOf([]string{"instrument.lastName", here + ".TestSelf"})
	require.NoError(t, err)
	require.Equal(t, []string{here}, pkgs)
	b, err := self.CountFuncs(t.Context(), pkgs)
	require.NoError(t, err)
	id, err := b.Resolve("instrument.lastName")
	require.NoError(t, err)
	out, err := exec.CommandContext(t.Context(), b.Path, "-test.run=^TestSelf$").Output()
	require.NoError(t, err)
	assert.Contains(t, string(out), fmt.Sprintf("[%d %s.lastName ", id, here))
	assert.Equal(t, 1, strings.Count(string(out), "lastName"), "counted after Watch(nil)")

	again, err := self.CountFuncs(t.Context(), []string{"."})
	require.NoError(t, err)
	assert.Same(t, b, again)
	_, err = self.PackagesOf([]string{"rand.Read"})
	assert.ErrorContains(t, err, "rand.Read is ambiguous: write crypto/rand.Read or math/rand.Read")
}

func TestFindTestSaysWhatIsMissing(t *testing.T) {
	find := func(path, version string) error {
		_, err := findTest(t.Context(), &debug.BuildInfo{Path: path, GoVersion: version}, []string{t.TempDir()}, nil)
		require.ErrorAs(t, err, new(*MissingError))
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
