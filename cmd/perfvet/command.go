package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A command is one verb of perfvet.
type command struct {
	name    string
	args    string // the usage line after the name, as in "[flags] PACKAGES"
	summary string // one lower-case line for the list of commands
	doc     string // paragraphs for perfvet help; the flags are listed after them

	// setup declares the command's flags, and returns what to do once they are parsed.
	setup func(*flag.FlagSet) action
}

// An action runs a command on its arguments. It returns errFound for exit
// status 1; any other error is printed, and the status is 2.
type action func(ctx context.Context, out streams, args []string) error

// streams are where a command prints: results on stdout, all else on stderr.
type streams struct{ stdout, stderr io.Writer }

// A usageError is a fault in the command line. It is printed with the usage line.
type usageError struct{ error }

func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// defaultCommand runs when the command line names none.
const defaultCommand = "lint"

var commands = map[string]*command{}

// register adds a command. Each command's file calls it from init.
func register(c *command) { commands[c.name] = c }

// choose returns the command that args name, and args without the name.
// As with go, only -C may come before it.
func choose(args []string) (*command, []string) {
	i := 0
	if len(args) > 0 {
		switch flag, _, joined := strings.Cut(args[0], "="); {
		case flag != "-C" && flag != "--C":
		case joined:
			i = 1
		default:
			i = 2
		}
	}
	if i < len(args) && commands[args[i]] != nil {
		return commands[args[i]], slices.Concat(args[:i], args[i+1:])
	}
	return commands[defaultCommand], args
}

func (c *command) title() string {
	if c.name == defaultCommand {
		return "perfvet"
	}
	return "perfvet " + c.name
}

func (c *command) usage() string { return strings.TrimSpace(c.title() + " " + c.args) }

// flags returns the command's flags, -C among them, and the action that reads them.
func (c *command) flags() (*flag.FlagSet, action) {
	fs := flag.NewFlagSet(c.title(), flag.ContinueOnError)
	fs.SetOutput(io.Discard) // run prints the error, once
	fs.String("C", "", "change to `dir` first; other paths are then relative to it")
	return fs, c.setup(fs)
}

func (c *command) execute(ctx context.Context, out streams, args []string) error {
	fs, act := c.flags()
	args, err := parse(fs, args)
	if errors.Is(err, flag.ErrHelp) {
		return c.help(out.stdout)
	}
	if err != nil {
		return usageError{err}
	}
	if dir := fs.Lookup("C").Value.String(); dir != "" {
		if err := chdir(dir); err != nil {
			return err
		}
	}
	return act(ctx, out, args)
}

// parse is fs.Parse, except that flags may follow arguments, as in go test.
// Everything after "--" is an argument.
func parse(fs *flag.FlagSet, words []string) (args []string, err error) {
	for {
		if err := fs.Parse(words); err != nil {
			return nil, err
		}
		rest := fs.Args()
		if read := len(words) - len(rest); len(rest) == 0 || read > 0 && words[read-1] == "--" {
			return append(args, rest...), nil
		}
		args, words = append(args, rest[0]), rest[1:]
	}
}

// chdir keeps $PWD in step, so that the go command and perfvet spell paths
// alike when dir lies behind a symbolic link.
func chdir(dir string) error {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if err := os.Chdir(dir); err != nil {
		return err
	}
	return os.Setenv("PWD", abs)
}
