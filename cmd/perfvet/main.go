// Perfvet finds Go benchmarks that do not measure what they claim to.
//
// Usage:
//
//	perfvet [flags] [PACKAGES]        lint, seeing the whole module
//	go vet -vettool=$(which perfvet)  the same checks, one package at a time
//	perfvet audit PACKAGES            run benchmarks under counters and prove faults
//	perfvet compare REF PACKAGES      is this tree slower than a git revision?
//	perfvet report -o OUT INPUT...    tables, plots and a snapshot from kept results
//	perfvet init -from CLONE          a nested module for performance tests, and a workflow
//	perfvet help [CHECK|COMMAND]
//
// The exit status is 0 if all is clean, 1 for findings or a regression, and 2
// if perfvet could not do its job.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/tools/go/analysis/unitchecker"
)

const (
	exitClean  = 0
	exitFound  = 1
	exitFailed = 2
)

// errFound ends a command that has printed findings or a regression.
var errFound = errors.New("found")

func main() {
	if fromVet(os.Args[1:]) {
		unitchecker.Main(forVet()...) // exits
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second interrupt does not wait for cleanup
	os.Exit(run(ctx, streams{os.Stdout, os.Stderr}, os.Args[1:]))
}

// run carries out a command line and returns the exit status.
func run(ctx context.Context, out streams, args []string) int {
	cmd, args := choose(args)
	err := cmd.execute(ctx, out, args)
	var usage usageError
	switch {
	case err == nil:
		return exitClean
	case ctx.Err() != nil:
		fmt.Fprintf(out.stderr, "%s: interrupted\n", cmd.title())
	case errors.Is(err, errFound):
		return exitFound
	case errors.As(err, &usage):
		fmt.Fprintf(out.stderr, "%s: %v\nusage: %s\nRun 'perfvet help %s' for details.\n", cmd.title(), err, cmd.usage(), cmd.name)
	default:
		fmt.Fprintf(out.stderr, "%s: %v\n", cmd.title(), err)
	}
	return exitFailed
}
