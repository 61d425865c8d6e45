package bench

import (
	"regexp"
	"slices"
	"strings"
)

// A Filter selects benchmarks as go test's -bench flag does. The zero value
// selects all. A *Filter is a [flag.Value].
type Filter struct {
	text     string
	branches []branch
}

// A branch is one of a pattern's alternatives.
type branch struct {
	top  *regexp.Regexp
	subs []string // a regular expression for each level of sub-benchmarks
}

// Set parses a pattern.
func (f *Filter) Set(pattern string) error {
	*f = Filter{text: pattern}
	for _, alternative := range split(pattern, '|') {
		levels := split(alternative, '/')
		var b branch
		for _, level := range slices.Backward(levels) {
			var err error
			if b.top, err = regexp.Compile(level); err != nil {
				return err
			}
		}
		b.subs = levels[1:]
		f.branches = append(f.branches, b)
	}
	return nil
}

// String returns the pattern.
func (f *Filter) String() string { return f.text }

// Selects reports whether f selects a top-level benchmark, or may select part of it.
func (f *Filter) Selects(function string) bool { return f.Pattern(function, function) != "" }

// Pattern returns the pattern that runs what f selects of function, and nothing
// else, in a binary where it goes by the given name. It is "" if that is nothing.
func (f *Filter) Pattern(function, name string) string {
	top := "^" + regexp.QuoteMeta(name) + "$"
	if f.branches == nil {
		return top
	}
	var alternatives []string
	for _, b := range f.branches {
		if b.top.MatchString(function) {
			alternatives = append(alternatives, strings.Join(append([]string{top}, b.subs...), "/"))
		}
	}
	return strings.Join(alternatives, "|")
}

// split cuts a pattern at each sep that is neither escaped nor in brackets or parentheses.
func split(pattern string, sep byte) (parts []string) {
	start, brackets, parens := 0, 0, 0
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '[':
			brackets++
		case c == ']':
			brackets = max(0, brackets-1)
		case brackets > 0:
		case c == '(':
			parens++
		case c == ')':
			parens--
		case c == sep && parens == 0:
			parts, start = append(parts, pattern[start:i]), i+1
		}
	}
	return append(parts, pattern[start:])
}
