package fault

import (
	"slices"
	"strings"
	"unicode"
)

// Words splits a name into its words, in lower case:
// "BenchmarkHTTPGet_noCache/n=10" has benchmark, http, get, no, cache, n and 10.
func Words(name string) []string {
	var words []string
	for field := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		runes, start := []rune(field), 0
		for i := 1; i <= len(runes); i++ {
			if i == len(runes) || startsWord(runes, i) {
				words = append(words, strings.ToLower(string(runes[start:i])))
				start = i
			}
		}
	}
	return words
}

func startsWord(runes []rune, i int) bool {
	prev, r := runes[i-1], runes[i]
	if unicode.IsDigit(prev) != unicode.IsDigit(r) {
		return true
	}
	return unicode.IsUpper(r) && (!unicode.IsUpper(prev) || i+1 < len(runes) && unicode.IsLower(runes[i+1]))
}

// Says reports whether name holds one of the phrases as whole words. A phrase
// is in lower case, with a space between its words.
func Says(name string, phrases ...string) bool {
	text := " " + strings.Join(Words(name), " ") + " "
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(text, " "+p+" ") })
}
