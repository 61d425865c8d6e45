//go:build !unix

package audit

import "os/exec"

// killGroup leaves cmd as it is: there are no process groups here.
func killGroup(*exec.Cmd) {}
