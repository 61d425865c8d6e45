// Package reach finds what production runs: the functions that main, init and
// public APIs reach, and the arms of their branches that can be taken.
//
// It propagates constants, lengths and nilness through parameters, results,
// variables and fields, and follows only the arms that those allow. Each field
// has one set of values for all objects, and each parameter one for all calls.
// Whatever it cannot follow counts as reached, with any value.
package reach

import (
	"go/token"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/lint/summary"
)

// A Graph says what production reaches. It is safe for concurrent use.
type Graph struct {
	index    *summary.Index
	live     map[summary.ID]bool
	imported map[string]bool
	public   map[summary.ID]bool
	entries  map[summary.ID]bool
	arms     map[*summary.Node]outcomes
	keys     map[*summary.Node]set // with which a table of implementations is read
	callers  map[summary.ID][]Site
	invokers map[string][]Site
}

// A Site is a node of a function.
type Site struct {
	Func *summary.Func
	Node *summary.Node
}

// outcomes says which ways a condition can come out.
type outcomes struct{ yes, no bool }

// New analyses the production packages of index. The exported API of a package
// counts as production if isPublic says so; main packages always count.
func New(index *summary.Index, isPublic func(*summary.Package) bool) *Graph {
	s := newSolver(index)
	s.seed(isPublic)
	s.solve()
	return s.Graph
}

// Importable reports whether other modules can import p.
func Importable(p *summary.Package) bool {
	return p.Name != "main" && !slices.ContainsFunc(strings.Split(p.Path, "/"), func(elem string) bool {
		return elem == "internal" || elem == "vendor"
	})
}

// Live reports whether production can run the function id.
func (g *Graph) Live(id summary.ID) bool { return g.live[id] }

// Empty reports whether there is no production: no main package and no public one.
func (g *Graph) Empty() bool { return len(g.imported) == 0 }

// Imported reports whether the package is main or public, or one of those depends on it.
func (g *Graph) Imported(path string) bool { return g.imported[path] }

// Public reports whether code that was not analysed may call the function id.
func (g *Graph) Public(id summary.ID) bool { return g.public[id] }

// Entry reports whether the function id may be called other than by name:
// because it is public, or through an interface or a function value.
func (g *Graph) Entry(id summary.ID) bool { return g.entries[id] }

// Callers returns the calls of id that production can make, by name or through
// an interface.
func (g *Graph) Callers(id summary.ID) []Site {
	if f := g.index.Func(id); f != nil && f.Recv != "" && g.entries[id] {
		return slices.Concat(g.callers[id], g.invokers[id.Name()])
	}
	return g.callers[id]
}

// Always reports whether production reaches the If node n and always decides
// it the same way, and which way that is.
func (g *Graph) Always(n *summary.Node) (outcome, ok bool) {
	o := g.arms[n]
	return o.yes, o.yes != o.no
}

// Avoids reports whether production reaches the dispatch n, and never with the constant key.
func (g *Graph) Avoids(n, key *summary.Node) bool {
	return len(g.keys[n]) > 0 && !binary(token.EQL, g.keys[n], constant(key)).outcomes().yes
}

// Gate returns a branch of live code whose untaken arm calls the function id,
// directly or through functions that are dead themselves.
func (g *Graph) Gate(id summary.ID) (Site, bool) {
	target := g.index.Func(id)
	for _, p := range g.index.Packages {
		if target == nil || p.Path != target.Package && !slices.Contains(p.Imports, target.Package) {
			continue
		}
		for _, f := range p.Funcs {
			for n := range f.Body.All() {
				if n.Op != summary.Block || !g.live[f.ID] {
					continue
				}
				if gate := g.gateIn(n, id); gate != nil {
					return Site{f, gate}, true
				}
			}
		}
	}
	return Site{}, false
}

// gateIn returns the decided If of a block that keeps production from calling
// id, whether by an arm or by returning before the rest of the block.
func (g *Graph) gateIn(block *summary.Node, id summary.ID) *summary.Node {
	for i, stmt := range block.Kids {
		for n := range stmt.All() {
			outcome, ok := g.Always(n)
			if !ok || n.ArmFails(true) {
				continue
			}
			skipped := []*summary.Node{n.Arm(!outcome)}
			if n.Arm(outcome).Leaves() {
				skipped = append(skipped, block.Kids[i+1:]...)
			}
			seen := map[summary.ID]bool{}
			if slices.ContainsFunc(skipped, func(arm *summary.Node) bool { return g.leadsTo(arm, id, seen) }) {
				return n
			}
		}
	}
	return nil
}

func (g *Graph) leadsTo(root *summary.Node, id summary.ID, seen map[summary.ID]bool) bool {
	for n := range root.All() {
		switch n.Op {
		case summary.Box:
			if m, ok := g.index.Method(n.ID, id.Name()); ok && m.Func == id {
				return true
			}
		case summary.Call, summary.FuncRef:
			if n.ID == id {
				return true
			}
			if f := g.index.Func(n.ID); f != nil && !g.live[n.ID] && !seen[n.ID] {
				if seen[n.ID] = true; g.leadsTo(f.Body, id, seen) {
					return true
				}
			}
		}
	}
	return false
}
