// Package demo screens messages. Both of its benchmarks are fast, stable and wrong.
package demo

import (
	"regexp"
	"strings"
)

type filter struct{ re *regexp.Regexp }

func newFilter(words []string) *filter {
	quoted := make([]string, len(words))
	for i, w := range words {
		quoted[i] = regexp.QuoteMeta(w)
	}
	return &filter{regexp.MustCompile(strings.Join(quoted, "|"))}
}

func (f *filter) match(msg string) bool { return f.re.MatchString(msg) }

// Screen reports whether msg holds a word that its recipient has muted.
func Screen(muted []string, msg string) bool {
	return len(muted) > 0 && newFilter(muted).match(fold(msg, true))
}

func fold(s string, unicode bool) string {
	if unicode {
		return strings.ToLower(s)
	}
	lower := []byte(s)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return string(lower)
}
