package fault

import (
	"go/ast"
	"regexp"
)

var generatedMark = regexp.MustCompile(`\b[Gg]enerated\b.*DO NOT EDIT|DO NOT EDIT.*\b[Gg]enerated\b`)

// IsGenerated reports whether a file, parsed with its comments, says that a
// program wrote it. Unlike [ast.IsGenerated], it also takes other wordings of the mark, and one between the
// package clause and the first declaration, where some generators put it.
func IsGenerated(file *ast.File) bool {
	for _, group := range file.Comments {
		if len(file.Decls) > 0 && group.Pos() > file.Decls[0].Pos() {
			break
		}
		for _, c := range group.List {
			if generatedMark.MatchString(c.Text) {
				return true
			}
		}
	}
	return false
}
