// Package finding holds what the linter and the audit have to say about a
// benchmark, and prints it as text, JSON lines or SARIF.
package finding

import (
	"cmp"
	"fmt"
	"go/token"
	"slices"
	"strings"
)

// A Finding is one fault of one benchmark. Its JSON form is the -json output.
type Finding struct {
	Check     string `json:"check"`
	Package   string `json:"package"`       // import path, without a _test suffix
	Benchmark string `json:"benchmark"`     // the top-level function's name
	Sub       string `json:"sub,omitempty"` // the sub-benchmark, as in "small/json"; empty if none or unknown
	Position
	Message string    `json:"message"`
	Related []Related `json:"related,omitempty"`
	Fixes   []Fix     `json:"fixes,omitempty"` // alternatives; -fix applies the first
}

// A Position is a place in a source file.
type Position struct {
	File   string `json:"file"`             // absolute
	Line   int    `json:"line"`             // from 1
	Column int    `json:"column,omitempty"` // in bytes, from 1; 0 if unknown
}

// At converts a position from go/token.
func At(p token.Position) Position {
	return Position{File: p.Filename, Line: p.Line, Column: p.Column}
}

// String returns file:line:column, or file:line if the column is unknown.
func (p Position) String() string {
	if p.Column == 0 {
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Related is a witness: other code that bears the finding out.
type Related struct {
	Position
	Message string `json:"message"`
}

// A Fix is a set of edits that are made together or not at all.
type Fix struct {
	Message string `json:"message"` // imperative
	Edits   []Edit `json:"edits"`
}

// An Edit replaces the bytes of File from offset Start up to End with New.
type Edit struct {
	File  string `json:"file"` // absolute
	Start int    `json:"start"`
	End   int    `json:"end"`
	New   string `json:"new"`
}

// Name returns the benchmark's full name, with control characters spelt out.
func (f Finding) Name() string { return strings.ReplaceAll(printable(f.rawName()), "\t", `\t`) }

func (f Finding) rawName() string {
	if f.Sub == "" {
		return f.Benchmark
	}
	return f.Benchmark + "/" + f.Sub
}

// Sentence returns the message, led by the benchmark's name if it does not give it.
func (f Finding) Sentence() string {
	if rest, ok := strings.CutPrefix(f.Message, f.rawName()); ok {
		return f.Name() + rest
	}
	return f.Name() + ": " + f.Message
}

// Sort orders findings by package and position, and returns them without repeats.
func Sort(findings []Finding) []Finding {
	slices.SortStableFunc(findings, compare)
	return slices.CompactFunc(findings, func(a, b Finding) bool { return compare(a, b) == 0 })
}

// WithoutMoot drops each finding about a call that stalepath reports too, for the same benchmark
// or one that holds it. How code is timed does not matter until it is code that production runs.
func WithoutMoot(findings []Finding) []Finding {
	const stalepath = "stalepath"
	stale := map[Position][]string{}
	for _, f := range findings {
		if f.Check == stalepath && f.Column > 0 {
			stale[f.Position] = append(stale[f.Position], f.rawName())
		}
	}
	return slices.DeleteFunc(findings, func(f Finding) bool {
		holds := func(name string) bool { return strings.HasPrefix(f.rawName()+"/", name+"/") }
		return f.Check != stalepath && slices.ContainsFunc(stale[f.Position], holds)
	})
}

func compare(a, b Finding) int {
	return cmp.Or(
		cmp.Compare(a.Package, b.Package),
		cmp.Compare(a.File, b.File),
		cmp.Compare(a.Line, b.Line),
		cmp.Compare(a.Column, b.Column),
		cmp.Compare(a.Check, b.Check),
		cmp.Compare(a.rawName(), b.rawName()),
		cmp.Compare(a.Message, b.Message),
	)
}
