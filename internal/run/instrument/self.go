package instrument

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
)

// A Self is the running test binary, with its toolchain and its source. It
// builds the binary again in other forms, each proved to be of the same code.
// It is safe for concurrent use.
type Self struct {
	origin Origin
	info   *debug.BuildInfo
	test   *Test

	commentMarks func() ([]CommentMark, error)
	marks        func() (Marks, error)

	mu       sync.Mutex
	plain    *Test              // test, without the race detector and its kin
	proved   []string           // the stamps of the source that was proved to be the binary's
	binaries map[string]*Binary // by what they count
}

// found remembers the result of FindSelf, which cannot change while the binary runs.
var found struct {
	sync.Mutex
	self *Self
	err  error
}

// FindSelf looks for the source of the running test binary in origin.Dir, and
// then where the calling test was compiled. It may return a [MissingError].
func FindSelf(ctx context.Context, origin Origin) (*Self, error) {
	found.Lock()
	defer found.Unlock()
	if found.self != nil || found.err != nil {
		return found.self, found.err
	}
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Path == "" {
		return nil, missing("a test binary that the go command built in a module")
	}
	t, err := findTest(ctx, info, append([]string{origin.Dir}, callerDirs()...), origin.changes())
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx) // the next test may have more time
	case err != nil:
		found.err = err
	default:
		found.self = &Self{origin: origin, info: info, test: t, binaries: map[string]*Binary{}}
		found.self.commentMarks, found.self.marks = sync.OnceValues(t.findCommentMarks), sync.OnceValues(t.findMarks)
	}
	return found.self, found.err
}

// CountFuncs builds the binary again, with the same toolchain and settings, and
// with a counter in each function of pkgs and at each of their comment marks.
//
// Each of pkgs is an import path, which may be relative to the package under
// test. That package, ".", includes its test files and external tests.
func (s *Self) CountFuncs(ctx context.Context, pkgs []string) (*Binary, error) {
	selected, err := s.test.selectPackages(pkgs)
	if err != nil {
		return nil, err
	}
	key := "functions of"
	for _, p := range selected {
		key += " " + p.ImportPath
	}
	return s.rebuild(ctx, key, func() (*Binary, error) { return s.test.countFuncs(ctx, selected) })
}

// Plain builds the binary again without coverage, the race detector or a
// sanitizer, and returns its path.
func (s *Self) Plain(ctx context.Context) (string, error) {
	b, err := s.rebuild(ctx, "nothing", func() (*Binary, error) {
		t, err := s.plainTest(ctx)
		if err != nil {
			return nil, err
		}
		path, _, err := t.buildWith(ctx, nil)
		return &Binary{Path: path}, err
	})
	if err != nil {
		return "", err
	}
	return b.Path, nil
}

// plainTest describes the binary as built without the race detector or a
// sanitizer, whose build tags select other files. The caller holds s.mu.
func (s *Self) plainTest(ctx context.Context) (*Test, error) {
	if s.plain != nil {
		return s.plain, nil
	}
	tool := s.test.tool.At(s.test.tool.Dir)
	tool.Flags = slices.Clone(tool.Flags)
	for i, f := range tool.Flags {
		if f == "-race=true" || f == "-msan=true" || f == "-asan=true" {
			tool.Flags[i] = strings.TrimSuffix(f, "true") + "false"
		}
	}
	if slices.Equal(tool.Flags, s.test.tool.Flags) {
		return s.test, nil
	}
	tests, err := list(ctx, tool, s.test.Package)
	if err != nil {
		return nil, err
	}
	if len(tests) != 1 {
		return nil, missing("tests that build without -race, -msan and -asan, and %s has none", s.test.Package)
	}
	s.plain = tests[0]
	return s.plain, nil
}

// rebuild returns the binary that key names, which build makes if need be.
func (s *Self) rebuild(ctx context.Context, key string, build func() (*Binary, error)) (*Binary, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b := s.binaries[key]; b != nil && s.test.keep(b.Path) {
		return b, nil
	}
	if err := s.prove(ctx); err != nil {
		return nil, err
	}
	b, err := build()
	if err != nil {
		return nil, err
	}
	// The source may have been edited during the build.
	if err := s.prove(ctx); err != nil {
		return nil, err
	}
	s.binaries[key] = b
	return b, nil
}

// keep marks a binary as still in use, and reports whether it still exists.
func (t *Test) keep(binary string) bool {
	_, err := t.tool.Cache().Use(filepath.Base(filepath.Dir(binary)))
	if err == nil {
		_, err = os.Stat(binary)
	}
	return err == nil
}

// UnderTest returns the import paths of the code that the test is about: its own
// package and, if that is there only to test others, all that it uses of the
// modules whose folders hold it, as a library's holds a nested module.
func (s *Self) UnderTest() []string {
	t := s.test
	own := t.linked[t.Package]
	d, err := t.declsOf(own)
	onlyTests := err == nil && !slices.ContainsFunc(d.funcs, func(fn *funcDecl) bool { return !fn.src.isTest() })
	paths, used := []string{t.Package}, t.usedByTests()
	for _, path := range t.paths() {
		p := t.linked[path]
		if p.Module == nil || inHarness(p, "") || !used[p] || t.underTest(p) || !encloses(p.Module.Dir, own.Dir) {
			continue
		}
		// Nobody can import a module that requires its parent at no real version.
		if onlyTests || placeholder.MatchString(p.Module.Version) {
			paths = append(paths, path)
		}
	}
	return paths
}

// placeholder matches the versions that perfvet init and go mod tidy give to a module that is replaced.
var placeholder = regexp.MustCompile(`^v(0|[2-9]|\d\d+)\.0\.0(-0001\d+-0+)?$`)

func encloses(dir, inner string) bool {
	rel, err := filepath.Rel(dir, inner)
	return err == nil && filepath.IsLocal(rel)
}

// PackagesOf returns the sorted import paths of the packages that
// [Self.CountFuncs] must count in for names to resolve. It fails as
// [Binary.Resolve] would, but without a build.
func (s *Self) PackagesOf(names []string) ([]string, error) {
	var paths []string
	for _, name := range names {
		fn, err := s.test.resolve(name)
		if err != nil {
			return nil, err
		}
		paths = append(paths, fn.src.pkg.ImportPath)
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}
