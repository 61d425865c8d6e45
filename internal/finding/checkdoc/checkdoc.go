// Package checkdoc renders a check's help text, which is a Go doc comment whose
// first paragraph is a summary.
package checkdoc

import (
	"fmt"
	"go/doc/comment"
	"strings"
)

// Summary returns the first paragraph, on one line.
func Summary(doc string) string {
	summary, _, _ := strings.Cut(doc, "\n\n")
	return strings.Join(strings.Fields(summary), " ")
}

// Markdown returns what follows the summary, as Markdown.
func Markdown(doc string) string {
	_, body, _ := strings.Cut(doc, "\n\n")
	printer := comment.Printer{HeadingLevel: 2, HeadingID: func(*comment.Heading) string { return "" }}
	var blocks []string
	for _, block := range new(comment.Parser).Parse(body).Content {
		if code, ok := block.(*comment.Code); ok {
			blocks = append(blocks, fmt.Sprintf("```go\n%s```\n", code.Text)) // fenced, to be highlighted
		} else {
			blocks = append(blocks, string(printer.Markdown(&comment.Doc{Content: []comment.Block{block}})))
		}
	}
	return strings.Join(blocks, "\n")
}
