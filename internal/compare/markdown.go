package compare

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/text/human"
)

// longestComment leaves room under GitHub's limit of 65,536 characters.
const longestComment = 60_000

// WriteMarkdown writes the report as a pull-request comment. What needs
// attention comes first, so that passes are the first to go if it must be cut short.
func (r *Report) WriteMarkdown(w io.Writer) error {
	var rest []string
	urgent := r.markdownFindings()
	for _, outcomes := range r.packages() {
		urgent = append(urgent, r.markdownBlocks(slices.DeleteFunc(slices.Clone(outcomes), isCalm))...)
		rest = append(rest, r.markdownBlocks(slices.DeleteFunc(slices.Clone(outcomes), func(o *Outcome) bool { return !isCalm(o) }))...)
	}
	var b strings.Builder
	fmt.Fprintf(&b, "### perfvet compare\n\n%s.\n%s", escape(r.summary()), r.opening())
	for _, warning := range r.Warnings[:min(len(r.Warnings), mostNames)] {
		fmt.Fprintf(&b, "\nWarning: %s.\n", escape(fmt.Sprintf("%.500s", warning)))
	}
	var cut bool
	write := func(blocks []string) {
		for _, block := range blocks {
			if cut = cut || b.Len()+len(block) > longestComment; !cut {
				b.WriteString(block)
			}
		}
	}
	if write(urgent); len(rest) > 0 && !cut {
		b.WriteString("\n<details><summary>Passed or unchanged</summary>\n")
		write(rest)
		b.WriteString("\n</details>\n")
	}
	if cut {
		b.WriteString("\nThe rest is left out, to fit in a comment.\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// isCalm reports whether a reviewer can do without seeing o.
func isCalm(o *Outcome) bool {
	return o.Findings == nil && o.Caveat == "" && o.Was == "" && !o.Improved && !o.Accepted && (o.Status == Passed || o.Status == Identical)
}

// markdownBlocks returns a package's outcomes in pieces, after any of which the text may end.
func (r *Report) markdownBlocks(outcomes []*Outcome) []string {
	if len(outcomes) == 0 {
		return nil
	}
	blocks := []string{"\n#### " + code(outcomes[0].Package) + "\n"}
	for i, row := range table(outcomes) {
		if i == 0 {
			blocks = append(blocks, "\n| "+strings.Join(row, " | ")+" |\n|---|---|--:|--:|--:|--:|---|\n")
			continue
		}
		for _, col := range []int{0, 1} { // a table cell ends at a bar, even inside code
			row[col] = strings.ReplaceAll(code(row[col]), "|", `\|`)
		}
		if last := &row[len(row)-1]; *last == string(Regressed) {
			*last = "**" + *last + "**"
		}
		blocks = append(blocks, "| "+strings.Join(row, " | ")+" |\n")
	}
	for _, it := range r.items(outcomes) {
		var names []string
		for _, name := range it.names {
			names = append(names, code(name))
		}
		block := fmt.Sprintf("\n%s: %s\n", human.List(names, mostNames), escape(it.message))
		if it.details != nil {
			text := strings.Join(it.details, "\n")
			fence := ticksFor(text) + "``"
			block += fmt.Sprintf("%s\n%s\n%s\n", fence, text, fence)
		}
		blocks = append(blocks, block)
	}
	return blocks
}

var (
	ticks = regexp.MustCompile("`+")

	// markup matches a word that Markdown, HTML or GitHub might act on.
	markup = regexp.MustCompile("\\S*[][\\\\`*_<>&#@~|!$]\\S*")
)

// ticksFor returns more backquotes than text has in a row.
func ticksFor(text string) string {
	return slices.MaxFunc(append(ticks.FindAllString(text, -1), ""), cmp.Compare) + "`"
}

func code(text string) string {
	switch quote := ticksFor(text); {
	case text == "":
		return ""
	case quote == "`":
		return quote + printable(text) + quote
	default:
		return quote + " " + printable(text) + " " + quote
	}
}

// escape puts words in code spans, since a backslash does not stop a mention.
func escape(text string) string { return markup.ReplaceAllStringFunc(printable(text), code) }
