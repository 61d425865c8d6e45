package instrument

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/run/block"
	"github.com/perfvet/perfvet/internal/run/gocmd"
)

// A Binary is a test binary with a counter in each function of some packages,
// or in each block of all.
// It is shared between callers, who must not modify it.
type Binary struct {
	Path    string
	Package string // import path of the package under test
	Funcs   []Func // indexed by counter

	test   *Test
	ids    map[*funcDecl]int
	blocks []*block.Block // indexed by counter, in place of Funcs
}

// A Func is a counted function or method.
type Func struct {
	Name    string // as pprof prints it, but without "[...]"
	Package string // import path; that of external tests ends in "_test"
	File    string
	Line    int
	Test    bool // declared in a _test.go file
}

// Resolve returns the counter of the declaration that a call of name enters.
// The name may be that of a bound, promoted or generic method, and may give a
// package by the end of its path if that is unambiguous.
func (b *Binary) Resolve(name string) (id int, err error) {
	fn, err := b.test.resolve(name)
	if err != nil {
		return 0, err
	}
	id, ok := b.ids[fn]
	if !ok {
		return 0, fmt.Errorf("%s is declared in %s, which this build does not count in", name, fn.src.pkg.ImportPath)
	}
	return id, nil
}

// selectPackages returns the linked packages that paths name, sorted.
func (t *Test) selectPackages(paths []string) ([]*pkg, error) {
	var pkgs []*pkg
	for _, name := range paths {
		if name == "." || strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../") {
			name = path.Join(t.Package, name)
		}
		switch p := t.linked[name]; {
		case p == nil:
			return nil, fmt.Errorf("no package %s is linked into the test binary%s",
				name, offer(nearest(name, t.paths(), path.Base)))
		case t.inRuntime(p):
			return nil, fmt.Errorf("package %s is part of the runtime, which cannot be counted: %s", name, useMark)
		case t.underTest(p):
			pkgs = append(pkgs, t.linked[t.Package])
			if external := t.linked[t.Package+"_test"]; external != nil {
				pkgs = append(pkgs, external)
			}
		default:
			pkgs = append(pkgs, p)
		}
	}
	slices.SortFunc(pkgs, func(a, b *pkg) int { return strings.Compare(a.ImportPath, b.ImportPath) })
	return slices.Compact(pkgs), nil
}

// countFuncs builds t with a counter in each function of pkgs, and at each of their comment marks.
func (t *Test) countFuncs(ctx context.Context, pkgs []*pkg) (*Binary, error) {
	b := &Binary{Package: t.Package, test: t, ids: map[*funcDecl]int{}}
	files := gocmd.Overlay{}
	var bases strings.Builder
	for _, p := range pkgs {
		d, err := t.declsOf(p)
		if err != nil {
			return nil, err
		}
		edits := map[*source][]insertion{}
		for _, fn := range d.funcs {
			src := fn.src
			if src.obstacle(fn.syntax) != "" {
				continue
			}
			if len(edits[src]) == 0 {
				fmt.Fprintf(&bases, "%q: %d,\n", src.key(), len(b.Funcs))
			}
			call := fmt.Sprintf("if _hit, _on := _perfvet.Hook(); _on { _hit(%s + %d) };", src.base(), len(edits[src]))
			edits[src] = append(edits[src], insertion{fn.syntax.Body.Lbrace + 1, call})
			b.ids[fn] = len(b.Funcs)
			b.Funcs = append(b.Funcs, Func{fn.name, p.ImportPath, src.path, src.line(fn.syntax.Pos()), src.isTest()})
		}
		for _, src := range d.sources {
			if !inHarness(p, src.path) {
				edits[src] = append(edits[src], src.countMarks()...)
			}
			if len(edits[src]) > 0 {
				files[src.path] = src.rewrite(funcHooks, edits[src])
			}
		}
	}
	t.addHooks(files, bases.String(), len(b.Funcs))

	var err error
	if b.Path, _, err = t.build(ctx, files); err != nil {
		return nil, fmt.Errorf("building %s with counters: %w", t.Package, err)
	}
	return b, nil
}
