// Package baseline records the findings that a codebase already has, so that
// only new ones fail.
//
// An entry names a check and a benchmark but no line, so it survives edits to
// the file, and a move to another file of the package.
package baseline

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/finding"
)

// A Baseline is a list of accepted findings.
type Baseline struct{ entries []entry }

// An entry accepts one finding.
type entry struct {
	key
	File string `json:"file,omitempty"` // base name; tells a build tag that is off from a repair
	Code string `json:"code,omitempty"` // the source line; tells findings with one key apart
}

type key struct {
	Tool      finding.Tool `json:"tool"`
	Check     string       `json:"check"`
	Package   string       `json:"package"`
	Benchmark string       `json:"benchmark"`
	Sub       string       `json:"sub,omitempty"`
}

func entriesFor(run finding.Run) []entry {
	src := finding.Sources{}
	entries := make([]entry, len(run.Findings))
	for i, f := range run.Findings {
		entries[i] = entry{
			key:  key{run.Tool, f.Check, f.Package, f.Benchmark, f.Sub},
			File: filepath.Base(f.File),
			Code: src.Excerpt(f.Position),
		}
	}
	return entries
}

// Filter returns the run's findings that b does not hold, and the number of
// entries that are stale: their check was on, and found nothing there.
func (b *Baseline) Filter(run finding.Run, on func(check string) bool) (fresh []finding.Finding, stale int) {
	matched, spare := b.match(entriesFor(run))
	for i, f := range run.Findings {
		if !matched[i] {
			fresh = append(fresh, f)
		}
	}
	looked := scope(run, on)
	for _, e := range spare {
		if looked(e) {
			stale++
		}
	}
	return fresh, stale
}

// A Change counts what an update did.
type Change struct{ Added, Removed, Total int }

// update makes b hold the run's findings wherever the run looked.
func (b *Baseline) update(run finding.Run, on func(check string) bool) Change {
	found := entriesFor(run)
	_, spare := b.match(found)
	matches := len(b.entries) - len(spare)
	kept := slices.DeleteFunc(slices.Clone(spare), scope(run, on))
	b.entries = slices.Concat(kept, found)
	return Change{Added: len(found) - matches, Removed: len(spare) - len(kept), Total: len(b.entries)}
}

// match pairs each of found with at most one entry of the same key, preferring
// one with the same code. It returns which found a partner, and the entries
// that did not.
func (b *Baseline) match(found []entry) (matched []bool, spare []entry) {
	free := map[key][]entry{}
	for _, e := range b.entries {
		free[e.key] = append(free[e.key], e)
	}
	matched = make([]bool, len(found))
	for _, exact := range []bool{true, false} {
		for i, f := range found {
			j := slices.IndexFunc(free[f.key], func(e entry) bool { return !exact || e.Code == f.Code })
			if j >= 0 && !matched[i] {
				matched[i], free[f.key] = true, slices.Delete(free[f.key], j, j+1)
			}
		}
	}
	for _, entries := range free {
		spare = append(spare, entries...)
	}
	return matched, spare
}

// scope returns a function that reports whether the run would have found an
// entry's fault if it were still there.
func scope(run finding.Run, on func(check string) bool) func(entry) bool {
	covers := run.Covers()
	files := map[string][]string{}
	for _, p := range run.Packages {
		files[p.Path] = append(files[p.Path], p.TestFiles...)
	}
	return func(e entry) bool {
		return e.Tool == run.Tool && on(e.Check) && covers(e.Package, e.Benchmark) && !leftOut(e.File, files[e.Package])
	}
}

// leftOut reports whether a package has the named test file, but was built without it.
func leftOut(base string, built []string) bool {
	if len(built) == 0 || !strings.HasSuffix(base, "_test.go") {
		return false
	}
	name := filepath.Join(filepath.Dir(built[0]), base)
	_, err := os.Stat(name)
	return err == nil && !slices.Contains(built, name)
}
