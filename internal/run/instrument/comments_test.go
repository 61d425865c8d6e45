package instrument

import (
	"go/parser"
	"go/token"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// In each case, § is the comment and ^ is where its counter belongs, if anywhere.
func TestCommentMarksArePlaced(t *testing.T) {
	for _, text := range []string{
		"§\nfunc f() {^ g() }",
		"func f() {^ §\n}",
		"func f() {\n\tg()\n\t§\n\t^h()\n}",
		"func f() {\n\tg()^\n\t§\n}",
		"func f() {\n\tif x {^ §\n\t\tg()\n\t}\n}",
		"func f() {\n\tif x {\n\t\tg()\n\t} else {^ §\n\t\th()\n\t}\n}",
		"func f() int {\n\tg()\n\t^return 1 §\n}",
		"func f() {\n\t^g(1, §\n\t\t2)\n}",
		"var f = func() {^\n\t§\n\tg()\n}",
		"func f() {\n\tswitch {\n\tcase x:^ §\n\t\tg()\n\t}\n}",
		"func f() {\n\tswitch {\n\tcase x:\n\t\treturn\n\t§\n\tcase y:^\n\t}\n}",
		"func f() {\n\tswitch {\n\tcase x:\n\t\tg()^\n\t\t§\n\tcase y:\n\t}\n}",
		"func f() {\n\tselect {\n\tdefault:^\n\t\t§\n\t}\n}",
		"func f() {\nagain:\n\t§\n\t^g()\n\tgoto again\n}",

		"§\nvar x = 1",
		"func f() int {\n\treturn 1\n\t§\n}",
		"func f() {\n\tif x { return } §\n}",
		"func f() {\n\tswitch x { §\n\t}\n}",
		"func f() {\n\tg(1,\n\t\t§\n\t\t2)\n}",
	} {
		for _, newline := range []string{"\n", "\r\n"} {
			marked := strings.NewReplacer("§", "//perftest:mark m.name and why", "\n", newline).Replace("package p\n\n" + text)
			plain := strings.Replace(marked, "^", "", 1)
			fset := token.NewFileSet()
			syntax, err := parser.ParseFile(fset, "p.go", plain, parser.ParseComments)
			require.NoError(t, err)
			src := &source{&pkg{}, "p.go", []byte(plain), fset.File(syntax.FileStart), syntax}

			marks := src.commentMarks()
			require.Len(t, marks, 1, text)
			assert.Equal(t, "m.name", marks[0].Name)
			if marked == plain {
				assert.Error(t, marks[0].Err, text)
			} else if assert.NoError(t, marks[0].Err, text) {
				assert.Equal(t, marked, string(src.edited([]insertion{{marks[0].pos, "^"}})))
			}
		}
	}
}
