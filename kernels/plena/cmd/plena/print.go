package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/perfvet/perfvet/kernels/plena"
)

// A table is printed with its first column to the left and the rest to the right.
type table [][]string

func (t *table) add(cells ...string) { *t = append(*t, cells) }

func (t table) String() string {
	var widths []int
	for _, row := range t {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], len(cell))
		}
	}
	var b strings.Builder
	for _, row := range t {
		line := fmt.Sprintf("%-*s", widths[0], row[0])
		for i, cell := range row[1:] {
			line += fmt.Sprintf("   %*s", widths[i+1], cell)
		}
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return b.String()
}

// show writes the parts with a blank line between each two.
func show(w io.Writer, parts ...fmt.Stringer) error {
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = part.String()
	}
	_, err := io.WriteString(w, strings.Join(texts, "\n"))
	return err
}

func (s *subject) String() string {
	return fmt.Sprintf("%s on MLEN %d, BLEN %d, VLEN %d: batch %d, input %d\n",
		s.modelName, s.hw.MLEN, s.hw.BLEN, s.hw.VLEN, s.work.Batch, s.work.Input)
}

// layerTable has a column for each layer, under the given headings.
func layerTable(headings []string, layers ...plena.Layer) table {
	t := table{append([]string{"cycles per layer"}, headings...),
		{"rms norm (twice)"}, {"projection"}, {"attention"}, {"residual"}, {"ffn"}, {"layer"}}
	for _, l := range layers {
		for i, cycles := range []int64{l.RMS, l.Projection, l.Attention, l.Residual, l.FFN, l.Total} {
			t[i+1] = append(t[i+1], whole(cycles))
		}
	}
	return t
}

func whole(n int64) string { return humanize.Comma(n) }

func figure(x float64) string { return fmt.Sprintf("%.6g", x) }

func percent(ratio float64) string { return fmt.Sprintf("%.1f%%", 100*ratio) }
