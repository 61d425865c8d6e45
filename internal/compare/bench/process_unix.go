//go:build unix

package bench

import (
	"os/exec"
	"syscall"
)

// isolate gives the command a process group of its own, to be killed as one.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
