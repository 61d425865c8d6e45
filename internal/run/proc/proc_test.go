package proc_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/run/proc"
)

const role = "PROC_TEST_ROLE"

// TestMain plays a line of processes that share their standard output: an
// owner uses proc to start a child, which starts a grandchild without it.
func TestMain(m *testing.M) {
	switch name := os.Getenv(role); name {
	case "":
		os.Exit(m.Run())
	case "owner":
		cmd := play(context.Background(), "child")
		cmd.Stdout = os.Stdout
		_ = cmd.Run()
	case "child", "leaver":
		cmd := exec.Command(os.Args[0])
		cmd.Env, cmd.Stdout = append(os.Environ(), role+"=grandchild"), os.Stdout
		if cmd.Start() == nil && name == "child" {
			_ = cmd.Wait()
		}
	case "grandchild":
		fmt.Println("running")
		time.Sleep(time.Hour)
	case "complainer":
		fmt.Fprintln(os.Stderr, "no such thing")
		os.Exit(3)
	}
}

func play(ctx context.Context, name string) *proc.Cmd {
	return proc.Command(ctx, "", []string{role + "=" + name}, os.Args[0])
}

// watch starts a command and waits for its grandchild. The function that it
// returns waits until no process is left to hold their output.
func watch(t *testing.T, cmd *exec.Cmd, start func() error) (allEnded func()) {
	r, w, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { r.Close() })
	cmd.Stdout = w
	require.NoError(t, start())
	w.Close()
	line, err := bufio.NewReader(r).ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, "running\n", line)
	return func() {
		_ = r.SetReadDeadline(time.Now().Add(time.Minute)) // where pipes take one
		_, err := io.ReadAll(r)
		require.NoError(t, err)
	}
}

func TestGrandchildEndsWhenTheOwnerIsKilled(t *testing.T) {
	owner := exec.Command(os.Args[0])
	owner.Env = append(os.Environ(), role+"=owner")
	allEnded := watch(t, owner, owner.Start)
	require.NoError(t, owner.Process.Kill())
	require.Error(t, owner.Wait())
	allEnded()
}

func TestGrandchildEndsWithTheContext(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cmd := play(ctx, "child")
	allEnded := watch(t, cmd.Cmd, cmd.Start)
	cause := errors.New("enough")
	cancel(cause)
	require.ErrorIs(t, cmd.Wait(), cause)
	allEnded()
}

func TestGrandchildEndsWithTheChild(t *testing.T) {
	cmd := play(t.Context(), "leaver")
	allEnded := watch(t, cmd.Cmd, cmd.Start)
	require.NoError(t, cmd.Wait())
	allEnded()
}

func TestFailureIsInTheProgramsWords(t *testing.T) {
	_, err := play(t.Context(), "complainer").Output()
	require.EqualError(t, err, "no such thing")
	var exit *exec.ExitError
	require.ErrorAs(t, err, &exit)
	assert.Equal(t, 3, exit.ExitCode())
}
