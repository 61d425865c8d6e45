package compare

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/perfvet/perfvet/internal/text/human"
)

// mostNames is how many benchmarks are named where the same is said of them all.
const mostNames = 12

// WriteText writes the report for a terminal or a log.
func (r *Report) WriteText(w io.Writer) error {
	var b bytes.Buffer
	line := func(depth int, text string) {
		fmt.Fprintf(&b, "%s%s\n", strings.Repeat("    ", depth), printable(text))
	}
	for _, outcomes := range r.packages() {
		line(0, outcomes[0].Package)
		if rows := table(outcomes); rows != nil {
			for _, row := range human.Table(rows) {
				line(1, row)
			}
		}
		for _, it := range r.items(outcomes) {
			line(1, human.List(it.names, mostNames)+": "+it.message)
			for _, detail := range it.details {
				line(2, detail)
			}
		}
	}
	for _, text := range r.findingLines(r.Findings()...) {
		line(0, text)
	}
	if r.Untimed != nil {
		line(0, r.untimed(mostNames))
	}
	for _, warning := range r.Warnings {
		line(0, "warning: "+warning)
	}
	line(0, r.summary())
	_, err := b.WriteTo(w)
	return err
}

// printable keeps what a benchmark printed from driving the terminal.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\t' && unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, s)
}
