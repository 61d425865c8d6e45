//go:build !unix

package bench

import "os/exec"

// isolate does nothing: without process groups, only the command itself is killed.
func isolate(*exec.Cmd) {}
