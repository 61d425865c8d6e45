// Package testname selects tests and benchmarks by name.
package testname

import (
	"regexp"
	"strings"
)

// Pattern returns the -run or -bench pattern for the test with this full name.
// It also selects the test's subtests, and a sibling "p" of a subtest "p/q", so
// a caller that needs exactly one test must compare names as well.
func Pattern(name string) string {
	parts := strings.Split(name, "/")
	for i, p := range parts {
		parts[i] = "^" + regexp.QuoteMeta(p) + "$"
	}
	return strings.Join(parts, "/")
}

// Top returns the name of the function that a test or benchmark belongs to.
func Top(name string) string {
	top, _, _ := strings.Cut(name, "/")
	return top
}
