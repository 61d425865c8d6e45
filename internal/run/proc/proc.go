// Package proc runs child processes that cannot outlive their use.
//
// A child, and whatever it starts in turn, ends when its context does, when it
// has been waited for, and when this process ends, even by SIGKILL.
package proc

import (
	"bytes"
	"context"
	"errors"
	"os/exec"
	"time"
)

// A Cmd is an [exec.Cmd] whose processes end together. Its SysProcAttr and
// Cancel are this package's to set.
type Cmd struct {
	*exec.Cmd
	ctx   context.Context
	group group
}

// Command returns the command that runs the named program in dir, with env
// added to this process's environment.
func Command(ctx context.Context, dir string, env []string, name string, args ...string) *Cmd {
	c := &Cmd{Cmd: exec.CommandContext(ctx, name, args...), ctx: ctx}
	c.Dir = dir
	c.Env = append(c.Environ(), env...)
	c.WaitDelay = time.Second // a process that it left behind may hold its output open
	c.Cancel = func() error {
		c.Kill()
		return nil
	}
	return c
}

// Start starts the command. Unless it fails, [Cmd.Wait] must follow.
func (c *Cmd) Start() error { return c.group.start(c.Cmd) }

// Kill ends a started command and all that it started. It is safe to call at
// any time after Start, from any goroutine.
func (c *Cmd) Kill() {
	c.group.kill()
	_ = c.Process.Kill() // it may have left the group, or be gone already
}

// Wait waits for the command, then ends what it left running. If the command
// was cut off by its context, the error is that context's cause.
func (c *Cmd) Wait() error {
	err := c.Cmd.Wait()
	c.group.kill()
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return nil
	case c.ctx.Err() != nil:
		return context.Cause(c.ctx)
	}
	return err
}

// Run starts the command and waits for it.
func (c *Cmd) Run() error {
	if err := c.Start(); err != nil {
		return err
	}
	return c.Wait()
}

// Output runs the command and returns its standard output. If the command
// fails with something on its standard error, that is the error's text.
func (c *Cmd) Output() ([]byte, error) {
	var stdout, stderr bytes.Buffer
	c.Stdout, c.Stderr = &stdout, &stderr
	err := c.Run()
	if said := bytes.TrimSpace(stderr.Bytes()); err != nil && c.ctx.Err() == nil && len(said) > 0 {
		err = &saidError{string(said), err}
	}
	return stdout.Bytes(), err
}

// CombinedOutput runs the command and returns all that it printed.
func (c *Cmd) CombinedOutput() ([]byte, error) {
	var out bytes.Buffer
	c.Stdout, c.Stderr = &out, &out
	err := c.Run()
	return out.Bytes(), err
}

// A saidError is a failure in the program's own words.
type saidError struct {
	said  string
	cause error
}

func (e *saidError) Error() string { return e.said }
func (e *saidError) Unwrap() error { return e.cause }
