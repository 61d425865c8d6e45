package finding

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"
)

// WriteJSON writes one JSON object a line.
func WriteJSON(w io.Writer, findings []Finding) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	for _, f := range findings {
		if err := enc.Encode(f); err != nil {
			return err
		}
	}
	return nil
}

// WriteText writes findings as a compiler would, each with its source line and
// its witnesses. Files under dir are named relative to it.
func WriteText(w io.Writer, findings []Finding, dir string) error {
	var buf bytes.Buffer
	src := Sources{}
	for _, f := range findings {
		first, rest, _ := strings.Cut(f.Sentence(), "\n")
		fmt.Fprintf(&buf, "%s: %s (%s)\n", f.relativeTo(dir), printable(first), f.Check)
		if line := src.Excerpt(f.Position); line != "" {
			fmt.Fprintf(&buf, "\t%d | %s\n", f.Line, printable(line))
		}
		for line := range strings.Lines(rest) {
			fmt.Fprintf(&buf, "\t%s\n", printable(strings.TrimSuffix(line, "\n")))
		}
		for _, r := range f.Related {
			fmt.Fprintf(&buf, "\t%s: %s\n", r.relativeTo(dir), printable(r.Message))
		}
		if len(f.Fixes) > 0 {
			fmt.Fprintf(&buf, "\tfix: %s\n", printable(f.Fixes[0].Message))
		}
	}
	_, err := buf.WriteTo(w)
	return err
}

func (p Position) relativeTo(dir string) Position {
	if rel, err := filepath.Rel(dir, p.File); err == nil && filepath.IsLocal(rel) {
		p.File = rel
	}
	p.File = printable(p.File)
	return p
}

// printable escapes what a terminal would obey: control characters, line
// separators and marks that turn the direction of text.
func printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		if r != '\t' && unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
