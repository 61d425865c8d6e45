package fault

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A Package is what decides whether a package's code counts as production.
type Package struct{ Path, Name string }

// IsCommand reports whether p builds a program.
func (p Package) IsCommand() bool { return p.Name == "main" }

// ServesCommand reports whether p builds a program, or lies where the parts of one or of an example do.
func (p Package) ServesCommand() bool {
	holdsCommands := func(element string) bool { return element == "cmd" || element == "example" || element == "examples" }
	return p.IsCommand() || slices.ContainsFunc(strings.Split(p.Path, "/"), holdsCommands)
}

// Importable reports whether other modules can import p. Unless the module is
// an application, all that such a package exports counts as production.
func (p Package) Importable() bool {
	isHidden := func(element string) bool { return element == "internal" || element == "vendor" }
	return !p.IsCommand() && !slices.ContainsFunc(strings.Split(p.Path, "/"), isHidden)
}

// SupportsTests reports whether p's name or folder says that it is there for tests and
// benchmarks. Such a package is no production, yet nothing in it is stale.
func (p Package) SupportsTests() bool {
	const repository = 3 // the elements of a path that may be the module's, as in example.com/owner/test
	folders := strings.Split(p.Path, "/")
	folders = folders[min(repository, len(folders)):]
	return supportName.MatchString(p.Name) || slices.Contains(folders, "test") || slices.Contains(folders, "tests")
}

var supportName = regexp.MustCompile(`^(test|mock|fake)|bench|test(s|ing|utils?)?$`)

// SupportsTests reports whether a function outside test files, such as
// "Store.resetForTest", says by its name or its file's that it is there for tests.
func SupportsTests(function, file string) bool {
	words := []string{"for test", "for tests", "testing", "bench", "benchmark", "mock", "mocks", "fake", "stub", "dummy", "noop", "nop"}
	startsWithTest := strings.HasPrefix(strings.Join(Words(function), " ")+" ", "test ")
	return startsWithTest || Says(function, words...) || Says(filepath.Base(file), append(words, "test", "tests")...)
}
