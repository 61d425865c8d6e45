// Package slug makes the last part of a URL from a title.
package slug

import (
	"strings"
	"unicode"
)

// Make returns the words of title in lower case, joined by hyphens.
func Make(title string) string {
	words := strings.FieldsFunc(title, func(r rune) bool { return !unicode.IsLetter(r) })
	return strings.ToLower(strings.Join(words, "-"))
}
