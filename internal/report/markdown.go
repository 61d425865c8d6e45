package report

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/perfvet/perfvet/internal/measure/results"
)

// markup matches what Markdown, as GitHub renders it, could take for anything
// but text. An underscore inside a word is safe, and common in units.
var markup = regexp.MustCompile("[\\\\`*\\[\\]<>&|~$#@]|\\b_+|_+\\b|://|www\\.")

// escape returns Markdown that shows s, which must be printable, as it is.
func escape(s string) string {
	return markup.ReplaceAllStringFunc(s, func(m string) string {
		switch m {
		case "<":
			return "&lt;"
		case ">":
			return "&gt;"
		case "&":
			return "&amp;"
		case "://":
			return `\://`
		case "www.":
			return `www\.`
		}
		return strings.Repeat(`\`+m[:1], len(m))
	})
}

// A document is Markdown under way.
type document struct{ bytes.Buffer }

// block adds a paragraph, a heading or the like.
func (d *document) block(format string, args ...any) {
	if d.Len() > 0 {
		d.WriteByte('\n')
	}
	fmt.Fprintf(d, format+"\n", args...)
}

// code adds an indented block, which no text inside it can end.
func (d *document) code(lines ...string) {
	d.WriteByte('\n')
	for _, line := range lines {
		fmt.Fprintf(d, "    %s\n", printable(line))
	}
}

func (d *document) tables(heading string, tables []table) {
	for _, t := range tables {
		d.block("%s %s", heading, t.Title)
		if t.Caption != "" {
			d.block("%s", escape(t.Caption))
		}
		d.table(t)
	}
}

func (d *document) table(t table) {
	d.WriteByte('\n')
	d.row(t.Head)
	for _, c := range t.Head {
		if c.Number {
			d.WriteString("|--:")
		} else {
			d.WriteString("|---")
		}
	}
	d.WriteString("|\n")
	for _, row := range t.Rows {
		d.row(row)
	}
}

func (d *document) row(cells []cell) {
	for _, c := range cells {
		text := escape(c.Text)
		if c.Link != "" {
			text = fmt.Sprintf("[%s](%s)", text, c.Link)
		} else if c.Verdict != "" && c.Verdict != results.Pass && text != "" {
			text = "**" + text + "**"
		}
		fmt.Fprintf(d, "| %s ", joined(" ", text, escape(c.Detail)))
	}
	d.WriteString("|\n")
}

func (p *page) markdown() []byte {
	var d document
	d.block("# %s", escape(p.Title))
	d.block("%s.", escape(p.Summary))
	for _, w := range p.Warnings {
		d.block("> **Note:** %s.", escape(w))
	}
	d.tables("##", p.Tables)
	for _, s := range p.Sections {
		d.block(`## <a id="%s"></a>%s`, s.Anchor, escape(s.Title))
		// The links come first: at the start of a line, a subtitle could read as a list.
		d.block("%s", joined(" · ", fmt.Sprintf("CSV: [each run](%s), [medians](%s)", s.Data[0], s.Data[1]), escape(s.Subtitle)))
		d.tables("###", s.Checks)
		if len(s.Figures) > 0 {
			d.block("### Charts")
		}
		gallery := s.Gallery()
		for _, f := range gallery.Shown {
			d.block("![%s](%s)", escape(f.Alt), f.File)
		}
		var more []string
		for _, f := range gallery.Folded {
			more = append(more, fmt.Sprintf("[%s](%s)", escape(strings.TrimPrefix(f.Alt, s.Title+": ")), f.File))
		}
		if len(more) > 0 {
			d.block("More charts: %s.", strings.Join(more, ", "))
		}
		d.tables("###", s.Tables)
	}
	d.block("## How to read this")
	d.block("%s", p.Method)
	return d.Bytes()
}
