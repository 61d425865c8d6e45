//go:build !linux

package bench

import (
	"errors"
	"os/exec"
)

func startOn(*exec.Cmd, int) error { return errors.ErrUnsupported }
