//go:build unix

package audit

import (
	"os/exec"
	"syscall"
)

// killGroup makes cancelling cmd end the processes that it starts as well.
func killGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
