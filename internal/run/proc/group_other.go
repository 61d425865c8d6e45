//go:build !unix && !windows

package proc

import "os/exec"

// A group is just its one process here.
type group struct{}

func (*group) start(cmd *exec.Cmd) error { return cmd.Start() }
func (*group) kill()                     {}
