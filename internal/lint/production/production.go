// Package production says what a module's production code runs: the functions
// that main, init and public APIs reach, who calls them, and which arms of their
// branches can be taken.
//
// It propagates constants, lengths and nilness through parameters, results,
// variables and fields, and follows only the arms that those allow. Each field
// has one set of values for all objects, and each parameter one for all calls.
// Whatever it cannot follow counts as reached, with any value.
package production

import (
	"go/token"
	"slices"
	"sync"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/facts"
)

// A Source supplies the facts about production packages, as late as it likes.
// It must be safe for concurrent use.
type Source interface {
	// Paths returns the import paths of all the packages.
	Paths() []string
	// Summary returns the facts about a package, or nil if it is not among Paths.
	Summary(path string) *facts.Package
	// Naming returns at least the packages whose source holds the identifier.
	Naming(identifier string) []string
}

// Packages is a Source of facts that are already at hand.
type Packages []*facts.Package

// Paths implements [Source].
func (pkgs Packages) Paths() (paths []string) {
	for _, p := range pkgs {
		paths = append(paths, p.Path)
	}
	return paths
}

// Summary implements [Source].
func (pkgs Packages) Summary(path string) *facts.Package {
	if i := slices.IndexFunc(pkgs, func(p *facts.Package) bool { return p.Path == path }); i >= 0 {
		return pkgs[i]
	}
	return nil
}

// Naming implements [Source].
func (pkgs Packages) Naming(string) []string { return pkgs.Paths() }

// Roots says whose exported API counts as production, besides the commands.
type Roots int

// The choices of roots.
const (
	Importable  Roots = iota // the packages that other modules can import
	Commands                 // none: the module is an application
	AllPackages              // every package, since their importers are out of view
)

// Code is the production code in view. It asks its Source only for the packages
// that an answer depends on, and is safe for concurrent use.
type Code struct {
	source  Source
	roots   Roots
	indexes memo[string, *Index]
	graphs  memo[string, *Graph]
	costs   memo[costKey, Cost]
}

// New returns the production code that source supplies.
func New(source Source, roots Roots) *Code { return &Code{source: source, roots: roots} }

// A memo computes the value for each key once.
type memo[K comparable, V any] struct{ values sync.Map }

func (m *memo[K, V]) get(key K, compute func() V) V {
	value, ok := m.values.Load(key)
	if !ok {
		value, _ = m.values.LoadOrStore(key, sync.OnceValue(compute))
	}
	return value.(func() V)()
}

// An Index finds the declarations of one package by their IDs.
type Index struct {
	*facts.Package
	Funcs map[facts.ID]*facts.Func
	Types map[facts.ID]*facts.Type

	Receivers map[string][]facts.ID // the types that declare a method, by its name
}

// NewIndex returns the index of p.
func NewIndex(p *facts.Package) *Index {
	x := &Index{p, make(map[facts.ID]*facts.Func, len(p.Funcs)), make(map[facts.ID]*facts.Type, len(p.Types)), map[string][]facts.ID{}}
	for _, f := range p.Funcs {
		if x.Funcs[f.ID] = f; f.Recv != "" {
			x.Receivers[f.ID.Name()] = append(x.Receivers[f.ID.Name()], f.Recv)
		}
	}
	for _, t := range p.Types {
		x.Types[t.ID] = t
	}
	return x
}

// Package returns the production package at path, or nil.
func (c *Code) Package(path string) *Index {
	return c.indexes.get(path, func() *Index {
		if p := c.source.Summary(path); p != nil {
			return NewIndex(p)
		}
		return nil
	})
}

// Func returns the production function id, or nil.
func (c *Code) Func(id facts.ID) *facts.Func {
	if x := c.Package(id.Package()); x != nil {
		return x.Funcs[id]
	}
	return nil
}

// FuncAt returns the declared function of a package that holds a line of a file, or nil.
func (c *Code) FuncAt(path, file string, line int) (found *facts.Func) {
	x := c.Package(path)
	if x == nil {
		return nil
	}
	for _, f := range x.Package.Funcs {
		if f.File == file && !f.ID.IsLiteral() && f.Pos.Line() <= line && (found == nil || f.Pos > found.Pos) {
			found = f
		}
	}
	return found
}

func (c *Code) isPublic(p *facts.Package) bool {
	named := fault.Package{Path: p.Path, Name: p.Name}
	return c.roots == Importable && named.Importable() || c.roots == AllPackages && !named.IsCommand()
}

// Graph says what production does with the package at path. Anything may be done
// with a public package, so it is analysed alone; any other takes the whole module.
func (c *Code) Graph(path string) *Graph {
	if c.Exposes(path) {
		return c.graphs.get(path, func() *Graph { return solve(c, []string{path}, nil) })
	}
	return c.graphs.get("", func() *Graph { return solve(c, c.source.Paths(), nil) })
}

// Closed says what the whole module would run if no other module, and no
// interface, called these exported functions.
func (c *Code) Closed(ids map[facts.ID]bool) *Graph { return solve(c, c.source.Paths(), ids) }

// Live reports whether production can run the function id.
func (c *Code) Live(id facts.ID) bool { return c.Func(id) != nil && c.Graph(id.Package()).live[id] }

// Public reports whether code that is out of view may call the function id.
func (c *Code) Public(id facts.ID) bool {
	return c.Func(id) != nil && c.Graph(id.Package()).public[id]
}

// Entry reports whether the function id may be called other than by name:
// because it is public, or through an interface or a function value.
func (c *Code) Entry(id facts.ID) bool {
	return c.Func(id) != nil && c.Graph(id.Package()).entries[id]
}

// A Site is an instruction of a function.
type Site struct {
	Func  *facts.Func
	Instr *facts.Instr
}

// Position returns where s is written.
func (s Site) Position() token.Position { return s.Func.Position(s.Instr.Pos) }

// Callers returns the calls of id that production can make, by name or through
// an interface. The function may be a dependency's.
func (c *Code) Callers(id facts.ID) (sites []Site) {
	mayBeInvoked := id.IsMember() && c.Entry(id)
	for _, x := range c.Users(id) {
		g := c.Graph(x.Path)
		sites = append(sites, g.callers[use{x.Path, id}]...)
		if mayBeInvoked {
			sites = append(sites, g.callers[use{x.Path, facts.ID(id.Name())}]...)
		}
	}
	return sites
}

// Users returns the packages that may use the declaration id.
func (c *Code) Users(id facts.ID) []*Index {
	paths := []string{id.Package()}
	// How the standard library uses its own API says little about how programs do.
	if own := c.Package(id.Package()); id.Exported() && (own == nil || !own.Standard || !c.Exposes(own.Path)) {
		paths = append(paths, c.source.Naming(id.Name())...)
		slices.Sort(paths)
	}
	return c.packages(slices.Compact(paths))
}

// Exposes reports whether the exported API of the package at path counts as production.
func (c *Code) Exposes(path string) bool {
	x := c.Package(path)
	return x != nil && c.isPublic(x.Package)
}

// Contains reports whether the struct type outer is inner, or holds one by value.
func (c *Code) Contains(outer, inner facts.ID) bool {
	if outer == inner || outer == "" {
		return outer == inner
	}
	if from := c.Package(inner.Package()); from == nil || from.Standard && outer.Package() != from.Path {
		return false
	}
	x := c.Package(outer.Package())
	return x != nil && x.Types[outer] != nil && slices.ContainsFunc(x.Types[outer].Fields, func(f facts.Field) bool { return c.Contains(f.Struct, inner) })
}
