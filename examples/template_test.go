package examples

import (
	"io"
	"testing"
	"text/template"

	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/perftest"
)

const letter = `Order {{.ID}}:{{range .Items}} {{.}}{{end}}{{if .Paid}} (paid){{else}} (due){{end}}`

type order struct {
	ID    int
	Items []string
	Paid  bool
}

// letters parses its template for every letter, as a handler that calls ParseFiles does.
func letters(s *perftest.S) {
	for i := range s.Steps(8) {
		var tmpl *template.Template
		s.Phase("parse", func() { tmpl = template.Must(template.New("letter").Parse(letter)) })
		s.Steady("execute", func() { require.NoError(s, tmpl.Execute(io.Discard, order{i, []string{"tea", "cups"}, true})) })
		s.Add("letters", 1)
	}
}

func TestTemplate(t *testing.T) {
	perftest.Run(t, letters, perftest.Allocs().In("execute").Warm().AtMost(200))
}

func BenchmarkTemplate(b *testing.B) { perftest.Run(b, letters) }
