// Package script runs the command's tests in testdata/script.
//
// In a script, $ROOT is this module's directory, $PERFVET is the command's path,
// and go uses the caller's caches but not the network.
package script

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/testutil/slow"
)

var update = flag.Bool("update-scripts", false, "rewrite the golden files in scripts")

// apart has the starts of the names of the slowest scripts. Other packages run
// them, so that none comes near the ten minutes that go test allows it.
var apart = []string{"compare_", "review_", "count_", "perftest_"}

// quick has the scripts that run under -short.
var quick = []string{"demo", "lint_help", "report_errors", "usage_errors"}

// RunApart builds the command, and runs the scripts whose names have one of the prefixes.
func RunApart(t *testing.T, prefixes ...string) {
	slow.Skip(t)
	require.Subset(t, apart, prefixes)
	env := goEnv(t)
	const files = `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`
	for name := range strings.Lines(goCommand(t, env["ROOT"], "list", "-deps", "-f", files, "./cmd/perfvet")) {
		_, err := os.Stat(strings.TrimSpace(name)) // so that go test forgets a pass when the command changes
		require.NoError(t, err)
	}
	bin := t.TempDir()
	goCommand(t, env["ROOT"], "build", "-buildvcs=false", "-o", bin, "./cmd/perfvet")
	env["PATH"] = bin + string(filepath.ListSeparator) + os.Getenv("PATH")
	run(t, env, filepath.Join(bin, "perfvet"), func(name string) bool { return startsWith(name, prefixes) })
}

// RunRest runs the other scripts, with the command that is on PATH.
func RunRest(t *testing.T) {
	perfvet, err := exec.LookPath("perfvet")
	require.NoError(t, err)
	run(t, goEnv(t), perfvet, func(name string) bool {
		return !startsWith(name, apart) && (!testing.Short() || startsWith(name, quick))
	})
}

func startsWith(name string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func goCommand(t *testing.T, dir string, args ...string) string {
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	return string(out)
}

// goEnv returns the variables that lead a script to the caller's toolchain, and to this module.
func goEnv(t *testing.T) (env map[string]string) {
	// A workspace that holds this module needs all its requirements, and not
	// only those that this test was built from.
	goCommand(t, "", "mod", "download")
	text := goCommand(t, "", "env", "-json", "GOCACHE", "GOMODCACHE", "GOPATH", "GOROOT", "GOMOD")
	require.NoError(t, json.Unmarshal([]byte(text), &env))
	env["ROOT"] = filepath.Dir(env["GOMOD"])
	delete(env, "GOMOD")
	return env
}

func run(t *testing.T, vars map[string]string, perfvet string, selects func(name string) bool) {
	scripts, err := filepath.Glob(filepath.Join(vars["ROOT"], "testdata", "script", "*.txtar"))
	require.NoError(t, err)
	scripts = slices.DeleteFunc(scripts, func(name string) bool { return !selects(filepath.Base(name)) })
	require.NotEmpty(t, scripts)
	testscript.Run(t, testscript.Params{
		Files:               scripts,
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"status": status},
		Setup: func(env *testscript.Env) error {
			for name, value := range vars {
				env.Setenv(name, value)
			}
			env.Setenv("PERFVET", perfvet)
			env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
			env.Setenv("GOPROXY", "off")
			env.Setenv("GOSUMDB", "off")
			env.Setenv("GOTOOLCHAIN", "local")
			return nil
		},
	})
}

// status is exec with an exact exit status: status 2 perfvet ./nowhere.
func status(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: status CODE PROGRAM [ARG...]")
	}
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	err = ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("exit status %d, want %d", got, want)
	}
}
