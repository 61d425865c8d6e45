// Package fix applies the fixes that findings offer.
package fix

import (
	"bytes"
	"cmp"
	"fmt"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/text/atomicfile"
)

// Apply makes the first fix of each finding, and returns the findings that it
// fixed. It passes over a fix that overlaps an earlier one or reaches outside
// the editable files. No file is written unless all still parse.
func Apply(findings []finding.Finding, editable func(file string) bool) (fixed []finding.Finding, err error) {
	edits := plan{}
	for _, f := range findings {
		if len(f.Fixes) > 0 && edits.add(f.Fixes[0], editable) {
			fixed = append(fixed, f)
		}
	}
	names := slices.Sorted(maps.Keys(edits))
	texts := make([][]byte, len(names))
	for i, name := range names {
		if texts[i], err = edit(name, edits[name]); err != nil {
			return nil, err
		}
	}
	for i, name := range names {
		if err := atomicfile.Write(name, texts[i]); err != nil {
			return nil, err
		}
	}
	return fixed, nil
}

// A plan holds the accepted edits of each file.
type plan map[string][]finding.Edit

// add accepts all of a fix or none of it. Benchmarks that share a helper offer
// the same edit, which is made once.
func (p plan) add(fix finding.Fix, editable func(file string) bool) bool {
	for _, e := range fix.Edits {
		clashes := func(other finding.Edit) bool {
			return other != e && (other.Start == e.Start || other.Start < e.End && e.Start < other.End)
		}
		if !editable(e.File) || slices.ContainsFunc(p[e.File], clashes) {
			return false
		}
	}
	for _, e := range fix.Edits {
		if !slices.Contains(p[e.File], e) {
			p[e.File] = append(p[e.File], e)
		}
	}
	return len(fix.Edits) > 0
}

// edit returns the named file with the edits made, in its own line endings.
func edit(name string, edits []finding.Edit) ([]byte, error) {
	old, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	newline := "\n"
	if bytes.Contains(old, []byte("\r\n")) {
		newline = "\r\n"
	}
	slices.SortFunc(edits, func(a, b finding.Edit) int { return cmp.Compare(a.Start, b.Start) })
	var text []byte
	done := 0
	for _, e := range edits {
		if e.Start < done || e.End < e.Start || e.End > len(old) {
			return nil, fmt.Errorf("%s changed while perfvet ran; no fix was applied", name)
		}
		text = append(text, old[done:e.Start]...)
		text = append(text, strings.ReplaceAll(e.New, "\n", newline)...)
		done = e.End
	}
	text = append(text, old[done:]...)
	if _, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution); err != nil {
		return nil, fmt.Errorf("a fix would break %s, so none was applied: %w", name, err)
	}
	return text, nil
}
