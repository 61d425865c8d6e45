package main

import (
	"encoding/json"
	"errors"
	"flag"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the golden files in scripts")

// quick holds the scripts that run under -short.
var quick = []string{"demo.txtar", "lint_help.txtar", "report_errors.txtar", "usage_errors.txtar"}

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"perfvet": main})
}

// TestScript runs testdata/script/*.txtar. In a script, $ROOT is this module's
// directory, $PERFVET is the command's path, and go uses the caller's caches
// but not the network.
func TestScript(t *testing.T) {
	root, err := filepath.Abs(filepath.Join("..", ".."))
	require.NoError(t, err)
	// A workspace that holds this module needs all its requirements, and not
	// only those that this test was built from.
	out, err := exec.Command("go", "mod", "download").CombinedOutput()
	require.NoError(t, err, "%s", out)
	text, err := exec.Command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOPATH", "GOROOT").Output()
	require.NoError(t, err)
	var goEnv map[string]string
	require.NoError(t, json.Unmarshal(text, &goEnv))
	perfvet, err := exec.LookPath("perfvet")
	require.NoError(t, err)

	scripts, err := filepath.Glob(filepath.Join(root, "testdata", "script", "*.txtar"))
	require.NoError(t, err)
	if testing.Short() {
		scripts = slices.DeleteFunc(scripts, func(name string) bool { return !slices.Contains(quick, filepath.Base(name)) })
	}
	testscript.Run(t, testscript.Params{
		Files:               scripts,
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"status": status},
		Setup: func(env *testscript.Env) error {
			for name, value := range goEnv {
				env.Setenv(name, value)
			}
			env.Setenv("ROOT", root)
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
