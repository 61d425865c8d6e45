package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/perfvet/perfvet/internal/adopt"
	"github.com/perfvet/perfvet/internal/text/progress"
	"github.com/perfvet/perfvet/internal/text/shell"
)

func init() {
	register(&command{
		name:    "init",
		args:    "-from CLONE [flags]",
		summary: "add performance tests to a module, and leave its go.mod alone",
		doc: `Init writes a nested module, perf/, for the performance tests of the module that
the current folder lies in, and a GitHub Actions workflow that covers both. The
module's own go.mod and go.sum stay as they are, so its users gain no
requirement. CLONE is the folder of perfvet's source.

The first test calls one of the module's exported functions on a sample input.
To find one, init runs those that cannot reach a file, the network or another
process. It imports your packages to do so, which runs their initialisation.

It overwrites nothing, and if it fails it leaves nothing.`,
		setup: func(fs *flag.FlagSet) action {
			var c adopt.Config
			fs.StringVar(&c.Clone, "from", "", "the `folder` of a clone of perfvet")
			fs.StringVar(&c.Folder, "dir", "perf", "the `name` of the nested module's folder")
			return func(ctx context.Context, out streams, args []string) error {
				switch {
				case len(args) > 0:
					return usagef("unexpected argument %q", args[0])
				case c.Clone == "":
					return usagef("-from must name the folder of a clone of perfvet")
				}
				status := progress.New(out.stderr)
				c.Progress = func(text string) { status.Set("%s", text) }
				result, err := adopt.Init(ctx, c)
				status.Clear()
				if err != nil {
					return err
				}
				return printNextSteps(out.stdout, result)
			}
		},
	})
}

func printNextSteps(w io.Writer, r *adopt.Result) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return err
	}
	short := func(name string) string {
		if rel, err := filepath.Rel(dir, name); err == nil {
			return rel
		}
		return name
	}
	var b strings.Builder
	for _, name := range r.Files {
		fmt.Fprintf(&b, "wrote %s\n", short(name))
	}
	if r.NoURL {
		b.WriteString("\nThe clone has no remote that the workflow could fetch. Set the repository variable PERFVET_URL to one.\n")
	}
	if r.Subject == "" {
		b.WriteString("\nNo exported function works on a sample input without reaching outside the process, so the test\nskips itself. Fill in its scenario, then run it:\n\n\t")
	} else {
		fmt.Fprintf(&b, "\nThe first test calls %s, and passes. Make its scenario do what your users do, and run it:\n\n\t", r.Subject)
	}
	for _, setting := range r.Env {
		name, value, _ := strings.Cut(setting, "=")
		fmt.Fprintf(&b, "%s=%s ", name, shell.Join(value))
	}
	fmt.Fprintln(&b, shell.Join("go", "-C", short(r.Dir), "test", "-v", "./..."))
	_, err = io.WriteString(w, b.String())
	return err
}
