package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/analyzers"
	"github.com/perfvet/perfvet/internal/finding/checkdoc"
	"github.com/perfvet/perfvet/internal/finding/ignore"
)

func init() {
	register(&command{
		name:    "help",
		args:    "[CHECK|COMMAND]",
		summary: "explain a check or a command",
		doc:     "Help explains a check or a command. With no argument, it lists them.",
		setup:   func(*flag.FlagSet) action { return help },
	})
	register(&command{
		name:    "version",
		summary: "print the version",
		doc:     "Version prints the version of perfvet, and of the Go that built it.",
		setup:   func(*flag.FlagSet) action { return printVersion },
	})
}

func help(_ context.Context, out streams, topics []string) error {
	switch {
	case len(topics) == 0:
		return overview(out.stdout)
	case len(topics) > 1:
		return usagef("want one topic, got %d", len(topics))
	}
	topic := strings.ToLower(topics[0])
	if c := commands[topic]; c != nil {
		return c.help(out.stdout)
	}
	checks := withDirectiveCheck()
	for _, check := range checks {
		if check.Name == topic {
			_, err := fmt.Fprintf(out.stdout, "%s: %s\n", check.Name, strings.TrimSpace(check.Doc))
			return err
		}
	}
	known := slices.Concat(ignore.Names(checks), slices.Sorted(maps.Keys(commands)))
	return fmt.Errorf("unknown topic %q; the topics are %s", topics[0], strings.Join(known, ", "))
}

func overview(w io.Writer) error {
	var b strings.Builder
	b.WriteString(`Perfvet finds Go benchmarks that do not measure what they claim to.

Usage:

	perfvet [flags] [PACKAGES]
	perfvet COMMAND [flags] [ARGUMENTS]
	go vet -vettool=$(which perfvet) [PACKAGES]

Commands:

`)
	for _, name := range slices.Sorted(maps.Keys(commands)) {
		fmt.Fprintf(&b, "\t%-10s  %s\n", name, commands[name].summary)
	}
	b.WriteString("\nChecks:\n\n")
	for _, check := range withDirectiveCheck() {
		fmt.Fprintf(&b, "\t%-10s  %s\n", check.Name, checkdoc.Summary(check.Doc))
	}
	b.WriteString(`
The exit status is 0 if all is clean, 1 for findings or a regression, and 2 if
perfvet could not do its job.

Run 'perfvet help NAME' for more about a command or a check.
`)
	_, err := io.WriteString(w, b.String())
	return err
}

func (c *command) help(w io.Writer) error {
	var b strings.Builder
	fmt.Fprintf(&b, "usage: %s\n\n%s\n\nFlags:\n", c.usage(), strings.TrimSpace(c.doc))

	// The switches of the checks are alike, so they share one entry.
	all, _ := c.flags()
	checks := ignore.Names(analyzers.All())
	listed := flag.NewFlagSet(c.name, flag.ContinueOnError)
	all.VisitAll(func(f *flag.Flag) {
		if !slices.Contains(checks, f.Name) {
			listed.Var(f.Value, f.Name, f.Usage)
		}
	})
	listed.SetOutput(&b)
	listed.PrintDefaults()
	if f := all.Lookup(checks[0]); f != nil {
		fmt.Fprintf(&b, "  -%s\n    \t%s\n", strings.Join(checks, " -"), f.Usage)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func printVersion(_ context.Context, out streams, args []string) error {
	if len(args) > 0 {
		return usagef("unexpected argument %q", args[0])
	}
	_, err := fmt.Fprintf(out.stdout, "perfvet %s %s %s/%s\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}

// version returns what the go command recorded: a tag, or one made from the commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
