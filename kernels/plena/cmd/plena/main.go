// Plena estimates the performance of the PLENA accelerator.
//
// Usage:
//
//	plena COMMAND [flags] [arguments]
//
// Run "plena help" for the commands, and "plena COMMAND -h" for their flags.
// The exit status is 0, or 2 if the estimate could not be made.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

// A command declares its flags, and returns what to do once they are parsed.
type command struct {
	name, operands, summary string
	declare                 func(*flag.FlagSet) action
}

type action func(w io.Writer, operands []string) error

var commands = []command{
	{"llama", "", "cycles of prefill and decode, time to first token and throughput", llama},
	{"llada", "", "cycles and throughput of a diffusion model", llada},
	{"utilisation", "", "how much of the matrix unit a model uses", utilisation},
	{"gemm", "M K N", "cycles of an M by K times K by N product", gemm},
	{"rtl", "", "published RTL measurements beside the model", rtl},
	{"profile", "FILE", "instructions and cycles of an assembly file, by section", profile},
	{"roofline", "", "where a simulated decoder layer sits under the roofline", roofline},
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "plena:", err)
		os.Exit(2)
	}
}

func run(args []string) error {
	if len(args) == 0 {
		usage(os.Stderr)
		return errors.New("no command given")
	}
	if slices.Contains([]string{"help", "-h", "-help", "--help"}, args[0]) {
		usage(os.Stdout)
		return nil
	}
	i := slices.IndexFunc(commands, func(c command) bool { return c.name == args[0] })
	if i < 0 {
		return fmt.Errorf("unknown command %q; run 'plena help'", args[0])
	}
	return commands[i].run(args[1:])
}

func (c command) run(args []string) error {
	synopsis := strings.TrimSpace("plena " + c.name + " [flags] " + c.operands)
	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	act := c.declare(flags)
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		fmt.Printf("usage: %s\n\nPrints %s.\n\n", synopsis, c.summary)
		flags.SetOutput(os.Stdout)
		flags.PrintDefaults()
		return nil
	case err != nil:
		return fmt.Errorf("%w; run 'plena %s -h'", err, c.name)
	case flags.NArg() != len(strings.Fields(c.operands)):
		return fmt.Errorf("usage: %s", synopsis)
	}
	return act(os.Stdout, flags.Args())
}

func usage(w io.Writer) {
	fmt.Fprint(w, "usage: plena COMMAND [flags] [arguments]\n\n")
	for _, c := range commands {
		fmt.Fprintf(w, "  %-14s %s\n", c.name+" "+c.operands, c.summary)
	}
	fmt.Fprintln(w, "\nRun 'plena COMMAND -h' for a command's flags.")
}

func warn(message string) { fmt.Fprintln(os.Stderr, "plena: warning:", message) }
