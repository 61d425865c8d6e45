package testname

import (
	"regexp"
	"slices"
	"strings"
)

// A Filter selects benchmarks as go test's -bench flag does. The zero value
// selects all. A *Filter is a [flag.Value].
type Filter struct {
	text         string
	alternatives []levels
}

// levels holds a regular expression for each level of a name.
type levels []*regexp.Regexp

// Set parses a pattern.
func (f *Filter) Set(pattern string) error {
	*f = Filter{text: pattern}
	if pattern == "" {
		return nil
	}
	for _, alternative := range split(pattern, '|') {
		var l levels
		for _, level := range split(alternative, '/') {
			// Package testing writes the spaces in a name as underscores.
			re, err := regexp.Compile(strings.ReplaceAll(level, " ", "_"))
			if err != nil {
				return err
			}
			l = append(l, re)
		}
		f.alternatives = append(f.alternatives, l)
	}
	return nil
}

// String returns the pattern.
func (f *Filter) String() string { return f.text }

// Selects reports whether f selects the named benchmark, or may select one below it.
func (f *Filter) Selects(name string) bool {
	return f.text == "" || slices.ContainsFunc(f.alternatives, func(l levels) bool { return l.match(name) })
}

// SelectsWhole reports whether f selects the named benchmark with all below it.
func (f *Filter) SelectsWhole(name string) bool {
	return f.text == "" || f.Skips(name)
}

// Skips reports whether f, as the pattern of go test's -skip flag, leaves out
// the named benchmark. The zero value leaves out none.
func (f *Filter) Skips(name string) bool {
	return slices.ContainsFunc(f.alternatives, func(l levels) bool {
		return len(l) <= 1+strings.Count(name, "/") && l.match(name)
	})
}

// match compares the levels that l and name both have.
func (l levels) match(name string) bool {
	for i, part := range strings.Split(name, "/") {
		if i < len(l) && !l[i].MatchString(part) {
			return false
		}
	}
	return true
}

// Pattern returns the pattern that runs what f selects of function, and nothing
// else, in a binary where it goes by the given name. It is "" if that is nothing.
func (f *Filter) Pattern(function, name string) string {
	if f.text == "" {
		return Pattern(name)
	}
	var patterns []string
	for _, l := range f.alternatives {
		if !l.match(function) {
			continue
		}
		pattern := Pattern(name)
		for _, sub := range l[1:] {
			pattern += "/" + sub.String()
		}
		patterns = append(patterns, pattern)
	}
	return strings.Join(patterns, "|")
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
