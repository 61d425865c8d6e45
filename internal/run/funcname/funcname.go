// Package funcname reads function names as the runtime and pprof print them.
package funcname

import (
	"regexp"
	"slices"
	"strings"
)

// Package returns the import path in a function's name.
func Package(name string) string {
	name, _, _ = strings.Cut(name, "[")
	dir := strings.LastIndex(name, "/") + 1
	last, _, _ := strings.Cut(name[dir:], ".")
	return name[:dir] + last
}

// Short drops type arguments, and the folders from the name of a function
// outside the standard library.
func Short(name string) string {
	if from, to := strings.Index(name, "["), strings.LastIndex(name, "]"); 0 <= from && from < to {
		name = name[:from] + "[...]" + name[to+1:]
	}
	pkg := Package(name)
	if first, _, _ := strings.Cut(pkg, "/"); !strings.Contains(first, ".") {
		return name
	}
	// "v3" alone would name nothing. The linker escapes the dot of yaml.v2.
	start := strings.LastIndex(majorVersion.ReplaceAllString(pkg, ""), "/") + 1
	return strings.ReplaceAll(name[start:], "%2e", ".")
}

var majorVersion = regexp.MustCompile(`/v\d+$`)

// InRuntime reports whether the function is part of the Go runtime.
func InRuntime(name string) bool {
	return Package(name) == "runtime" || strings.HasPrefix(name, "internal/runtime/") || !strings.Contains(name, ".")
}

const module = "github.com/perfvet/perfvet/"

var harness = []string{
	"testing", "testing/internal", "perfvethooks/probe", "benchhooks/clock",
	module + "perftest", module + "perftest/mark",
	module + "perftest/internal/child", module + "internal/run/clock", module + "perftest/internal/episode",
}

// InHarness reports whether the function, declared in file, is part of package
// testing or of perftest.
func InHarness(name, file string) bool {
	return slices.Contains(harness, Package(name)) && !strings.HasSuffix(file, "_test.go")
}
