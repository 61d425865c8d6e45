package audit

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A filter selects benchmarks as go test's -bench does. It is a list of
// alternatives, each with a pattern for each level of a name.
type filter [][]*regexp.Regexp

func newFilter(expr string) (filter, error) {
	f := filter{nil}
	start, brackets, parens := 0, 0, 0
	for i := 0; i <= len(expr); i++ {
		if i < len(expr) {
			switch c := expr[i]; {
			case c == '\\' && i+1 < len(expr):
				i++
				continue
			case c == '[':
				brackets++
			case c == ']':
				brackets = max(0, brackets-1)
			case c == '(' && brackets == 0:
				parens++
			case c == ')' && brackets == 0:
				parens--
			}
			if brackets > 0 || parens != 0 || expr[i] != '/' && expr[i] != '|' {
				continue
			}
		}
		// Package testing writes the spaces in a name as underscores.
		re, err := regexp.Compile(strings.ReplaceAll(expr[start:i], " ", "_"))
		if err != nil {
			return nil, fmt.Errorf("-bench: %w", err)
		}
		f[len(f)-1], start = append(f[len(f)-1], re), i+1
		if i < len(expr) && expr[i] == '|' {
			f = append(f, nil)
		}
	}
	return f, nil
}

// admits reports whether the named benchmark, or any below it, may be selected.
func (f filter) admits(name string) bool {
	return slices.ContainsFunc(f, func(levels []*regexp.Regexp) bool { return matches(levels, name) })
}

// whole reports whether the named benchmark is selected with all below it.
func (f filter) whole(name string) bool {
	return slices.ContainsFunc(f, func(levels []*regexp.Regexp) bool {
		return len(levels) <= 1+strings.Count(name, "/") && matches(levels, name)
	})
}

func matches(levels []*regexp.Regexp, name string) bool {
	for i, part := range strings.Split(name, "/") {
		if i < len(levels) && !levels[i].MatchString(part) {
			return false
		}
	}
	return true
}

// topLevel returns the name of the function that a benchmark belongs to.
func topLevel(name string) string {
	top, _, _ := strings.Cut(name, "/")
	return top
}
