package bench

import (
	"context"
	"os/exec"
	"time"
)

// command returns a command that ends when ctx does, with all that it started.
func command(ctx context.Context, at Site, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = at.Dir
	cmd.Env = append(cmd.Environ(), at.Env...)
	cmd.WaitDelay = time.Second // a process that it left behind may hold its output open
	isolate(cmd)
	return cmd
}
