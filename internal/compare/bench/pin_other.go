//go:build !linux

package bench

import (
	"errors"

	"github.com/perfvet/perfvet/internal/run/proc"
)

func startOn(*proc.Cmd, int) error { return errors.ErrUnsupported }
