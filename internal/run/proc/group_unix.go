//go:build unix

package proc

import (
	"os/exec"
	"sync"
	"syscall"
)

// A group is a process group whose leader is a guard: a shell that waits on a
// pipe from this process, and kills the group when the pipe closes. The kernel
// closes it however this process ends. Linux's parent-death signal would reach
// no grandchild, and macOS has none.
type group struct {
	id    int
	guard *exec.Cmd // nil on a system with no shell
	once  sync.Once
}

func (g *group) start(cmd *exec.Cmd) error {
	guard := exec.Command("/bin/sh", "-c", "read _; kill -KILL 0")
	guard.Dir, guard.Env, guard.SysProcAttr = "/", []string{}, &syscall.SysProcAttr{Setpgid: true}
	if _, err := guard.StdinPipe(); err != nil {
		return err
	}
	// A test binary may run in an image that holds nothing else. The child then
	// leads its own group, and ends with the image's first process.
	if guard.Start() == nil {
		g.guard, g.id = guard, guard.Process.Pid
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.id}
	err := cmd.Start()
	if err != nil {
		g.kill()
	}
	return err
}

func (g *group) kill() {
	g.once.Do(func() {
		if g.guard != nil {
			// The guard has not been waited for, so no other group can have its number.
			_ = syscall.Kill(-g.id, syscall.SIGKILL)
			_ = g.guard.Wait()
		}
	})
}
