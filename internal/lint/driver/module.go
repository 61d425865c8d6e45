package driver

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/load"
	"github.com/perfvet/perfvet/internal/lint/production"
	"github.com/perfvet/perfvet/internal/run/cache"
	"github.com/perfvet/perfvet/internal/run/gocmd"
)

// A Module is the production code round the packages to lint. It summarises a
// package when it is first asked for, and is safe for concurrent use.
type Module struct {
	Code *production.Code // what it runs, as far as that has been asked

	graph *load.Graph
	store *store
	app   bool

	members   map[string]*member // by import path
	outsiders []string           // files that are not analysed, but may call production
	problems  sync.Map           // the text of each error in loading
}

// A member is a production package.
type member struct {
	*load.Package
	importers []string
	summary   func() *facts.Package
}

// Load lists the production code that c describes. Its summaries are made under ctx.
func Load(ctx context.Context, c Config) (*Module, error) {
	tool, err := gocmd.Find(ctx, gocmd.Config{Dir: c.Dir, Env: c.Env, Flags: gocmd.Tags(c.Tags)})
	if err != nil {
		return nil, err
	}
	m := &Module{app: c.App, members: map[string]*member{}}
	if m.graph, err = load.List(ctx, tool, c.Patterns); err != nil {
		return nil, err
	}
	if c.App && !slices.ContainsFunc(m.graph.Production, func(p *load.Package) bool { return p.Name == "main" }) {
		return nil, errors.New("-app: there is no main package, so nothing would count as production")
	}
	if m.store, err = openStore(m.graph); err != nil {
		return nil, err
	}
	for _, p := range m.graph.Production {
		m.members[p.Path] = &member{Package: p, summary: sync.OnceValue(func() *facts.Package { return m.summarise(ctx, p) })}
	}
	for _, p := range m.graph.All() {
		m.addImporter(p)
	}
	for _, module := range m.graph.Modules {
		if err := m.addNested(module); err != nil {
			return nil, err
		}
	}
	slices.Sort(m.outsiders)
	m.outsiders = slices.Compact(m.outsiders)
	roots := production.Importable
	if c.App {
		roots = production.Commands
	}
	m.Code = production.New(withOutsiders{m}, roots)
	return m, nil
}

// withOutsiders adds to a Module one package that holds the names which its outsiders mention.
type withOutsiders struct{ *Module }

const outsidersPath = "internal/_outsiders"

func (m withOutsiders) Paths() []string { return append(m.Module.Paths(), outsidersPath) }

func (m withOutsiders) Summary(path string) *facts.Package {
	if path != outsidersPath {
		return m.Module.Summary(path)
	}
	mentions, err := facts.Mentions(m.outsiders)
	if err != nil {
		m.problem(err)
	}
	return &facts.Package{Path: path, Mentions: mentions}
}

func (m *Module) addImporter(p *load.Package) {
	for _, imported := range p.Imports {
		switch to := m.members[imported.Path]; {
		case to == nil:
		case m.members[p.Path] != nil:
			to.importers = append(to.importers, p.Path)
		case !to.Standard:
			m.outsiders = append(m.outsiders, p.GoFiles...) // a dependency that imports the module back
		}
	}
}

// addNested adds the files of the modules that lie inside a module's folder and
// require it, since they may use its internal packages.
func (m *Module) addNested(module *gocmd.Module) error {
	nested := map[string]bool{} // by folder
	return filepath.WalkDir(module.Dir, func(name string, entry fs.DirEntry, err error) error {
		base := filepath.Base(name)
		switch {
		case name == module.Dir:
			return err
		case err != nil, entry.IsDir() && (base == "testdata" || base == "vendor" || base[0] == '.' || base[0] == '_'):
			return fs.SkipDir // as the go command does
		case entry.IsDir():
			nested[name] = nested[filepath.Dir(name)]
			if text, err := os.ReadFile(filepath.Join(name, "go.mod")); err == nil {
				loaded := slices.ContainsFunc(m.graph.Modules, func(other *gocmd.Module) bool { return other.Dir == name })
				nested[name] = !loaded && bytes.Contains(text, []byte(module.Path))
			}
		case nested[filepath.Dir(name)] && entry.Type().IsRegular() && strings.HasSuffix(name, ".go"):
			m.outsiders = append(m.outsiders, name)
		}
		return nil
	})
}

// Paths returns the sorted import paths of the production packages.
func (m *Module) Paths() []string { return slices.Sorted(maps.Keys(m.members)) }

// Importers returns the sorted production packages that import the one at path directly.
func (m *Module) Importers(path string) []string {
	if m.members[path] == nil {
		return nil
	}
	return slices.Sorted(slices.Values(m.members[path].importers))
}

// Naming returns the sorted production packages whose files may hold an identifier.
func (m *Module) Naming(ident string) []string {
	return slices.DeleteFunc(m.Paths(), func(path string) bool {
		return !slices.ContainsFunc(m.members[path].Files(), func(name string) bool {
			text, err := m.graph.ReadFile(name)
			return err != nil || bytes.Contains(text, []byte(ident))
		})
	})
}

// Summary returns the summary of a package, or nil if it is not production.
// That of a package which does not load holds only the names that it mentions.
func (m *Module) Summary(path string) *facts.Package {
	if m.members[path] == nil {
		return nil
	}
	return m.members[path].summary()
}

func (m *Module) summarise(ctx context.Context, p *load.Package) *facts.Package {
	s, err := remember(m.store, []string{p.Key()}, func() (_ *facts.Package, err error) {
		defer reportBug(&err, "%s: perfvet has a bug in reading it", p.Path)
		u, err := m.graph.Check(ctx, p)
		if err != nil {
			return nil, err
		}
		src, err := sourceOf(u)
		if err != nil {
			return nil, err
		}
		return facts.Production(src), nil
	})
	if err == nil {
		return s
	}
	m.problem(err)
	mentions, _ := facts.Mentions(p.Files()) // one error is enough
	return &facts.Package{Path: p.Path, Mentions: mentions}
}

func sourceOf(u *load.Unit) (facts.Source, error) {
	mentions, err := facts.Mentions(slices.Concat(u.IgnoredFiles, u.OtherFiles))
	return facts.Source{Fset: u.Fset, Files: u.Syntax, Types: u.Types, Info: u.Info, Standard: u.Standard, Mentions: mentions}, err
}

func (m *Module) problem(err error) { m.problems.Store(err.Error(), true) }

// Problems returns why some of the packages that were asked for did not load.
func (m *Module) Problems() []string {
	var texts []string
	for text := range m.problems.Range {
		texts = append(texts, text.(string))
	}
	slices.Sort(texts)
	return texts
}

// key identifies all of production.
func (m *Module) key() string {
	parts := []string{strconv.FormatBool(m.app), m.graph.FilesKey(m.outsiders)}
	for _, p := range m.graph.Production {
		parts = append(parts, p.Key())
	}
	return cache.Digest(parts...)
}
