package perftest_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/perftest"
)

// A test is killed in the middle of a timed episode, while it holds the lock.
func TestKilledParentLeavesNothingBehind(t *testing.T) {
	const variable = "PERFVET_KILLED_TEST"
	if dir := os.Getenv(variable); dir != "" {
		perftest.Run(t, func(s *perftest.S) { hangWhenLocked(s, dir) }, perftest.Timeout(time.Hour))
		return
	}
	dir := t.TempDir()
	require.NoError(t, syscall.Mkfifo(filepath.Join(dir, "alive"), 0o600))
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), variable+"="+dir, "TMPDIR="+dir)
	require.NoError(t, cmd.Start())

	alive, err := os.Open(filepath.Join(dir, "alive"))
	require.NoError(t, err)
	defer alive.Close()
	_, err = bufio.NewReader(alive).ReadString('\n')
	require.NoError(t, err)
	require.NoError(t, cmd.Process.Kill())
	require.Error(t, cmd.Wait())

	require.NoError(t, alive.SetReadDeadline(time.Now().Add(time.Minute)))
	_, err = io.ReadAll(alive)
	require.NoError(t, err, "the pipe closes when the child ends")
	require.False(t, locked(t, dir))
}

func hangWhenLocked(s *perftest.S, dir string) {
	if !locked(s, dir) {
		return
	}
	alive, err := os.OpenFile(filepath.Join(dir, "alive"), os.O_WRONLY, 0)
	require.NoError(s, err)
	defer alive.Close()
	fmt.Fprintln(alive, "hanging")
	<-s.Context().Done()
}

func locked(tb testing.TB, dir string) bool {
	names, err := filepath.Glob(filepath.Join(dir, "*.lock"))
	require.NoError(tb, err)
	if len(names) == 0 {
		return false
	}
	f, err := os.Open(names[0])
	require.NoError(tb, err)
	defer f.Close()
	return syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil
}
