// Package failing lets a test show that another test fails, and read why.
package failing

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/run/testname"
)

const inside = "PERFVET_FAILING_TEST"

// Run runs body as the test t in a new process, requires that it fails there,
// and returns what it printed. Call it once in a test. Profiles of the failure
// go to a folder that is removed with t. env is added to the environment.
func Run(t *testing.T, body func(*testing.T), env ...string) string {
	t.Helper()
	if os.Getenv(inside) == t.Name() {
		body(t)
		t.SkipNow() // what follows the call is for the outer process
	}
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), self, "-test.run="+testname.Pattern(t.Name()))
	cmd.Env = append(os.Environ(), inside+"="+t.Name(), "PERFTEST_OUT="+t.TempDir())
	cmd.Env = append(cmd.Env, env...)
	out, err := cmd.CombinedOutput()
	require.Error(t, err, "the test did not fail:\n%s", out)
	require.Contains(t, string(out), "--- FAIL: "+t.Name())
	return string(out)
}
