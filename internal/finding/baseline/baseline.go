// Package baseline records the findings that a codebase already has, so that
// only new ones fail.
//
// An entry names a benchmark and its fault but no line number, so it survives
// edits to the file, and a move to another file of the package.
package baseline

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/finding/outline"
)

// A Baseline is a list of accepted findings.
type Baseline struct{ entries []entry }

// An entry accepts one finding.
type entry struct {
	key
	File     string `json:"file,omitempty"`     // base name; tells a build tag that is off from a repair
	External bool   `json:"external,omitempty"` // the file is in the package m_test
	Code     string `json:"code,omitempty"`     // the source line
	Message  string `json:"message,omitempty"`  // its first line; an entry need not have one
}

type key struct {
	Tool      finding.Tool `json:"tool"`
	Check     string       `json:"check"`
	Package   string       `json:"package"`
	Benchmark string       `json:"benchmark"`
	Sub       string       `json:"sub,omitempty"`
}

// function returns k without its sub-benchmark.
func (k key) function() key {
	k.Sub = ""
	return k
}

// Filter returns the run's findings that b does not hold, and the number of
// entries that are stale: their check was on, and found nothing there.
func (b *Baseline) Filter(run finding.Run, on func(check string) bool) (fresh []finding.Finding, stale int, err error) {
	c, err := b.compare(run, on)
	if err != nil {
		return nil, 0, err
	}
	for i, f := range run.Findings {
		if !c.accepted[i] {
			fresh = append(fresh, f)
		}
	}
	return fresh, c.stale, nil
}

// A Change counts what an update did.
type Change struct{ Added, Removed, Total int }

// update makes b hold the run's findings wherever the run looked.
func (b *Baseline) update(run finding.Run, on func(check string) bool) (Change, error) {
	c, err := b.compare(run, on)
	if err != nil {
		return Change{}, err
	}
	before := len(b.entries)
	b.entries = slices.Concat(c.kept, c.found)
	return Change{Added: max(0, len(b.entries)-before+c.stale), Removed: c.stale, Total: len(b.entries)}, nil
}

// A comparison is a run set against a baseline.
type comparison struct {
	run    finding.Run
	on     func(check string) bool
	covers func(pkg, benchmark string) bool
	files  map[string][]string // the test files, by package
	index  *outline.Index
	src    finding.Sources

	found    []entry // one for each of the run's findings
	accepted []bool  // likewise
	kept     []entry // of the baseline: the run has nothing to say of them
	stale    int     // the baseline's entries that are neither found nor kept
}

func (b *Baseline) compare(run finding.Run, on func(check string) bool) (*comparison, error) {
	c := &comparison{
		run: run, on: on, covers: run.Covers(),
		files: map[string][]string{}, index: outline.New(run.Packages), src: finding.Sources{},
	}
	for _, p := range run.Packages {
		c.files[p.Path] = append(c.files[p.Path], p.TestFiles...)
	}
	c.found = c.entriesFor(run.Tool, run.Findings)
	var spare []entry
	c.accepted, spare = c.pair(b.entries, c.found)
	if run.Tool == finding.Audit {
		var err error
		if spare, err = c.takeOver(spare); err != nil {
			return nil, err
		}
	}
	for _, e := range spare {
		leftToAudit := run.Tool == finding.Lint && len(c.passedAt(e)) > 0
		if e.Tool == run.Tool && on(e.Check) && c.examined(e) && !leftToAudit {
			c.stale++
		} else {
			c.kept = append(c.kept, e)
		}
	}
	return c, nil
}

func (c *comparison) entriesFor(tool finding.Tool, findings []finding.Finding) []entry {
	entries := make([]entry, len(findings))
	for i, f := range findings {
		message, _, _ := strings.Cut(f.Message, "\n")
		entries[i] = entry{
			key:      key{tool, f.Check, f.Package, f.Benchmark, f.Sub},
			File:     filepath.Base(f.File),
			External: c.index.External(f.Package, f.File),
			Code:     c.src.Excerpt(f.Position),
			Message:  message,
		}
	}
	return entries
}

// pair gives each of found at most one entry for the same fault, the closest
// first. It returns which found a partner, and the entries that did not.
func (c *comparison) pair(entries, found []entry) (paired []bool, spare []entry) {
	free := map[key][]entry{}
	for _, e := range entries {
		free[e.function()] = append(free[e.function()], e)
	}
	paired = make([]bool, len(found))
	for _, same := range []func(e, f entry) bool{identical, sameFault} {
		for i, f := range found {
			j := slices.IndexFunc(free[f.function()], func(e entry) bool { return same(e, f) && !c.ofNamesake(e, f) })
			if j >= 0 && !paired[i] {
				paired[i], free[f.function()] = true, slices.Delete(free[f.function()], j, j+1)
			}
		}
	}
	for _, entries := range free {
		spare = append(spare, entries...)
	}
	return paired, spare
}

// ofNamesake reports whether e is for the other of two benchmarks that have f's name.
func (c *comparison) ofNamesake(e, f entry) bool {
	if e.File == "" || !c.index.HasNamesake(f.Package, f.Benchmark) {
		return false
	}
	// An entry without a message does not record its package clause either.
	external := e.External || e.Message == "" && c.index.External(e.Package, c.path(e))
	return external != f.External
}

// path returns the name of e's file, or "" if the run has none of its package's.
func (c *comparison) path(e entry) string {
	if built := c.files[e.Package]; len(built) > 0 {
		return filepath.Join(filepath.Dir(built[0]), e.File)
	}
	return ""
}

// examined reports whether the run looked at all of e's benchmark.
func (c *comparison) examined(e entry) bool {
	if !c.covers(e.Package, e.Benchmark) {
		return false
	}
	// A test file that is there, but was not built, has a build tag that is off.
	_, err := os.Stat(c.path(e))
	return err != nil || !strings.HasSuffix(e.File, "_test.go") || slices.Contains(c.files[e.Package], c.path(e))
}
