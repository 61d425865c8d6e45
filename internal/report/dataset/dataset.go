// Package dataset reads benchmark results for a report: what perftest keeps,
// and what go test -bench prints, with or without -json.
package dataset

import (
	"cmp"
	"slices"

	"github.com/perfvet/perfvet/internal/measure/results"
)

// A Set is everything that the inputs held.
type Set struct {
	Benchmarks []*Benchmark // by machine, package and name
	Results    int          // result lines

	Unreadable Problems // lines that look like results but gave none, or not all
	Failed     Problems // lines in which go test reports a failure
	Empty      Problems // text files without a result
}

// A Machine is where results were measured. Any field may be unknown.
type Machine struct{ OS, Arch, CPU string }

// An Env is the configuration lines in force at a result.
type Env struct {
	Machine
	Package  string
	Settings []Setting // the other lines, by key
}

// A Setting is a configuration line, or a parameter in a benchmark's name.
type Setting struct{ Key, Value string }

// A Benchmark is the runs that may be pooled: those of one name, under one
// configuration, at one commit, in one file.
type Benchmark struct {
	*Env
	Name   string // in full: BenchmarkRules/n=8-2
	Commit string // as perftest noted it
	Runs   []Run  // in the order read

	// Note is that of the latest run that has one, or else nil.
	// Dir is the folder of its file, to which its profiles are relative.
	Note *results.Note
	Dir  string

	stats []Stat // nil for a single run: with very many benchmarks, they would double the memory
}

// A Run is one result line.
type Run struct {
	Iterations int
	Values     []results.Value // finite, one a unit
	// Note may be nil. Unless it is also the benchmark's, it keeps only its
	// name, start, commit and checks.
	Note *results.Note
}

// add appends a run that was read from a file in dir.
func (b *Benchmark) add(r Run, dir string) {
	b.Runs = append(b.Runs, r)
	superseded := r.Note
	if r.Note != nil && (b.Note == nil || !r.Note.Started.Before(b.Note.Started)) {
		superseded, b.Note, b.Dir = b.Note, r.Note, dir
	}
	if n := superseded; n != nil {
		*n = results.Note{Version: n.Version, Name: n.Name, Started: n.Started, Commit: n.Commit, Checks: n.Checks}
	}
}

func compareBenchmarks(a, b *Benchmark) int {
	if a.Env != b.Env {
		if c := cmp.Or(cmp.Compare(a.OS, b.OS), cmp.Compare(a.Arch, b.Arch), cmp.Compare(a.CPU, b.CPU), cmp.Compare(a.Package, b.Package)); c != 0 {
			return c
		}
	}
	if c := cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Commit, b.Commit)); c != 0 {
		return c
	}
	return slices.CompareFunc(a.Settings, b.Settings, func(a, b Setting) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Value, b.Value))
	})
}

// maxProblems is how many problems of one kind are named.
const maxProblems = 1000

// Problems counts the faults of one kind, and names the first thousand.
type Problems struct {
	Count int
	Named []Problem
}

// A Problem is a fault in a line of input, or in a whole file.
type Problem struct {
	File   string // as the user would type it
	Short  string // from the input's base name on, so the same wherever the input lies
	Line   int    // from 1, or 0 for a whole file
	Reason string
	Text   string // the start of the line
}

func (ps *Problems) add(p Problem) {
	if ps.Count++; len(ps.Named) < maxProblems {
		ps.Named = append(ps.Named, p)
	}
}
