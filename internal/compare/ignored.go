package compare

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/perfvet/perfvet/internal/compare/bench"
	"github.com/perfvet/perfvet/internal/compare/change"
	"github.com/perfvet/perfvet/internal/run/proc"
	"github.com/perfvet/perfvet/internal/text/human"
)

// Git has no old version of a file that it ignores, so the base is given the
// working tree's. That is wrong for one that is generated from what has changed,
// and only the user knows which those are and how to make them.

// ShareIgnored is the [Config.Generate] which says that ignored files suit both sides.
const ShareIgnored = "none"

const generateRemedy = "add -generate with the command that makes such files, as in -generate 'go generate ./...', " +
	"or -generate " + ShareIgnored + " if they are the same at every revision"

// findChanges makes the base's generated files, and compares the two copies.
// builds are the head's.
func (c *comparison) findChanges(ctx context.Context, builds map[string]*bench.Build) (err error) {
	var sources []string
	for _, b := range builds {
		for _, p := range b.Parts {
			if !p.Standard {
				sources = slices.Concat(sources, p.GoFiles, p.OtherFiles)
			}
		}
	}
	sources = c.ignoredAmong(sources)
	if c.Generate != "" && c.Generate != ShareIgnored && c.baseErr == nil && c.trees.Base.HasModule() {
		if err := c.generate(ctx, sources); err != nil {
			return err
		}
	}
	if c.changes, err = change.Between(c.trees); err != nil {
		return err
	}
	if c.Generate == "" && len(sources) > 0 && !c.changes.None() {
		return fmt.Errorf("the benchmarks are built from %s, which git ignores, so there is no version of %s to compare with: %s",
			human.List(sources, 3), c.Ref, generateRemedy)
	}
	return nil
}

// ignoredAmong returns the names in the repository of those paths of the head that git ignores.
func (c *comparison) ignoredAmong(paths []string) (names []string) {
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if name, ok := c.trees.Ignored(path); ok {
			names = append(names, name)
		}
	}
	return names
}

// generate runs the user's command at the base, as it would run in a new clone.
func (c *comparison) generate(ctx context.Context, sources []string) error {
	c.Progress("running %s at %s", c.Generate, c.Ref)
	root, err := os.OpenRoot(c.trees.Base.Root())
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range sources {
		if err := root.Remove(name); err != nil {
			return err
		}
	}
	shell := []string{"sh", "-c", c.Generate}
	if runtime.GOOS == "windows" {
		shell = []string{"cmd", "/c", c.Generate}
	}
	out, err := proc.Command(ctx, c.trees.Base.Dir(), c.runEnv(base), shell[0], shell[1:]...).CombinedOutput()
	if err != nil {
		return c.original(fmt.Errorf("-generate failed at %s: %w\n%s", c.Ref, err, out))
	}
	return nil
}

// sharedFiles returns why a pass would prove nothing, given what the head's run
// touched: both sides used an ignored file that the change may have gone into.
func (c *comparison) sharedFiles(trace bench.Trace) (cause string) {
	if c.Generate != "" {
		return ""
	}
	shared := c.ignoredAmong(trace.Started)
	if c.changes.MayFeedGenerator() {
		shared = append(shared, c.ignoredAmong(trace.Opened)...)
	}
	if shared == nil {
		return ""
	}
	return fmt.Sprintf("both sides used the working tree's %s, which git ignores\n%s", human.List(shared, 3), generateRemedy)
}
