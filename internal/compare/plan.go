package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/compare/bench"
)

// A match is a benchmark function on one side or on both.
type match both[*bench.Func]

// latest returns the function as it is at the head, or as it last was.
func (m match) latest() *bench.Func { return cmp.Or(m[head], m[base]) }

func (m match) common() bool { return m[base] != nil && m[head] != nil }

// matchFuncs pairs functions by name, and then those left over by their
// bodies, where only one on each side has that body.
func matchFuncs(funcs both[[]bench.Func]) []match {
	var matches []match
	var left both[[]*bench.Func]
	for _, s := range sides {
		for i, f := range funcs[s] {
			others := funcs[1-s]
			switch j := slices.IndexFunc(others, func(g bench.Func) bool { return g.Name == f.Name }); {
			case j < 0:
				left[s] = append(left[s], &funcs[s][i])
			case s == head:
				matches = append(matches, match{&others[j], &funcs[s][i]})
			}
		}
	}
	for _, s := range sides {
		for _, f := range left[s] {
			var alike both[[]*bench.Func]
			for _, t := range sides {
				alike[t] = slices.DeleteFunc(slices.Clone(left[t]), func(g *bench.Func) bool { return g.Body != f.Body })
			}
			if len(alike[base]) != 1 || len(alike[head]) != 1 {
				var m match
				m[s] = f
				matches = append(matches, m)
			} else if s == head {
				matches = append(matches, match{alike[base][0], f})
			}
		}
	}
	return matches
}

// plan reads the source of both sides and returns this shard's work.
func (c *comparison) plan(ctx context.Context) ([]*suite, error) {
	c.Progress("finding benchmarks")
	var packages both[[]*bench.Package]
	var builds both[map[string]*bench.Build]
	var err error
	if packages[head], builds[head], err = c.load(ctx, head); err != nil {
		return nil, c.original(err)
	}
	// The base may not load until its generated files are made.
	if err := c.findChanges(ctx, builds[head]); err != nil {
		return nil, err
	}
	if c.baseErr == nil && c.trees.Base.HasModule() {
		packages[base], builds[base], c.baseErr = c.load(ctx, base)
	}
	suites, err := c.choose(c.pair(packages))
	for _, s := range suites {
		for _, side := range sides {
			if p := s.packages[side]; p != nil {
				s.builds[side] = builds[side][p.ImportPath]
			}
		}
	}
	return suites, err
}

// load returns a side's packages, and the builds of those that have a selected benchmark.
func (c *comparison) load(ctx context.Context, s side) ([]*bench.Package, map[string]*bench.Build, error) {
	packages, err := c.list(ctx, s)
	if err != nil {
		return nil, nil, err
	}
	var paths []string
	for _, p := range packages {
		// At the base, one may have had another name.
		if !slices.ContainsFunc(p.Funcs, func(f bench.Func) bool { return s == base || c.Bench.Selects(f.Name) && !c.Skip.Skips(f.Name) }) {
			continue
		}
		if _, copied := c.tree(s).Name(p.Dir); !copied && !c.tools[s].InModuleCache(p.Dir) {
			return nil, nil, fmt.Errorf("%s is in %s, outside the repository, so it has no other revision: compare it from there", p.ImportPath, p.Dir)
		}
		paths = append(paths, p.ImportPath)
	}
	if paths == nil {
		return packages, nil, nil
	}
	builds, err := c.tools[s].Builds(ctx, c.site(s), paths)
	for _, b := range builds {
		for _, p := range b.Parts {
			if !p.Standard && c.tree(s).Escapes(p.Dir) {
				return nil, nil, fmt.Errorf("%s would be built from the working tree itself, on both sides: "+
					"make the replace or use directive that leads to %s a relative one inside the repository", p.ImportPath, p.Dir)
			}
		}
	}
	return packages, builds, err
}

// choose returns a suite for each package that has a selected benchmark in this shard.
func (c *comparison) choose(packages []both[*bench.Package]) ([]*suite, error) {
	var suites []*suite
	var all []match
	for _, pair := range packages {
		s := &suite{comparison: c, packages: pair}
		var funcs both[[]bench.Func]
		for _, side := range sides {
			if pair[side] != nil {
				funcs[side] = pair[side].Funcs
			}
		}
		matches := matchFuncs(funcs)
		for i, m := range matches {
			// What a base that does not load once held is unknown.
			if p := pair[base]; m[base] == nil && (c.baseErr != nil || p != nil && p.Err != nil) {
				matches[i][base] = m[head]
			}
		}
		for _, m := range matches {
			f := m.latest()
			if !c.Bench.Selects(f.Name) || c.Skip.Skips(f.Name) {
				continue
			}
			if _, _, err := ownThreshold(f.Doc); err != nil && m[head] != nil {
				return nil, fmt.Errorf("%s:%d: %s: %w", c.originalPaths(f.File), f.Line, f.Name, err)
			}
			all = append(all, m)
			if c.Shard.Has(s.path() + "." + f.Name) {
				s.matches = append(s.matches, m)
			}
		}
		if len(s.matches) > 0 {
			suites = append(suites, s)
		}
	}
	// Every shard counts the same functions, so the risk is held over all of them.
	common := len(slices.DeleteFunc(slices.Clone(all), func(m match) bool { return !m.common() }))
	if common == 0 {
		return nil, c.nothingToCompare(all)
	}
	for _, s := range suites {
		s.share = 1 / float64(common)
	}
	return suites, nil
}

// pair pairs the packages of both sides by folder, so that a module may change its path.
func (c *comparison) pair(packages both[[]*bench.Package]) (pairs []both[*bench.Package]) {
	index := map[string]int{}
	for _, s := range []side{head, base} {
		for _, p := range packages[s] {
			key := p.ImportPath
			if rel, err := filepath.Rel(c.tree(s).Root(), p.Dir); err == nil && filepath.IsLocal(rel) {
				key = "./" + rel
			}
			if _, ok := index[key]; !ok {
				index[key], pairs = len(pairs), append(pairs, both[*bench.Package]{})
			}
			pairs[index[key]][s] = p
		}
	}
	return pairs
}

func (c *comparison) list(ctx context.Context, s side) ([]*bench.Package, error) {
	t := c.tree(s)
	var patterns []string
	for _, p := range c.Patterns {
		patterns = append(patterns, t.Pattern(p))
	}
	packages, err := c.tools[s].List(ctx, c.site(s), patterns)
	if s == base {
		return slices.DeleteFunc(packages, func(p *bench.Package) bool { return p.Empty }), err
	}
	for _, p := range packages {
		if p.ImportPath == "command-line-arguments" {
			return nil, errors.New("name packages, not files")
		}
		err = errors.Join(err, p.Err)
	}
	if err == nil && len(packages) == 0 {
		err = fmt.Errorf("nothing to compare: %s matches no packages", strings.Join(c.Patterns, " "))
	}
	return packages, err
}

// nothingToCompare explains a selection with no benchmark on both sides.
func (c *comparison) nothingToCompare(all []match) error {
	where := strings.Join(c.Patterns, " ")
	switch {
	case len(all) > 0:
		var lines strings.Builder
		for _, m := range all {
			status := Added
			if m[head] == nil {
				status = Removed
			}
			fmt.Fprintf(&lines, "\n\t%s: %s", status, m.latest().Name)
		}
		return fmt.Errorf("nothing to compare: no benchmark is both at %s and in the working tree; "+
			"commit the benchmarks first, and compare with that commit%s", c.Ref, &lines)
	case c.Skip.String() != "":
		return fmt.Errorf("nothing to compare: -bench %q and -skip %q leave no benchmark in %s", &c.Bench, &c.Skip, where)
	case c.Bench.String() != "":
		return fmt.Errorf("nothing to compare: -bench %q matches no benchmark in %s; go test -list Benchmark shows their names", &c.Bench, where)
	}
	return fmt.Errorf("nothing to compare: there are no benchmarks in %s; name packages that have some, with -tags if they need it", where)
}
