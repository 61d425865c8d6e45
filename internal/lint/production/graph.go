package production

import (
	"slices"

	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/known"
)

// A Graph says what production reaches in some packages.
type Graph struct {
	packages []*Index
	funcs    map[facts.ID]*facts.Func

	imported map[string]bool
	live     map[facts.ID]bool
	public   map[facts.ID]bool
	entries  map[facts.ID]bool
	reached  map[*facts.Func][]bool // by block
	callers  map[use][]Site
	decided  map[*facts.Instr]known.Set // the conditions of branches and the keys of dispatches, unless they may be anything
}

// A use is a package's calls of a function, or of any interface method of one name.
type use struct {
	path   string
	callee facts.ID
}

// Empty reports whether there is no production: no command and no public package.
func (g *Graph) Empty() bool { return len(g.imported) == 0 }

// Imported reports whether a package is a command or public, or one of those depends on it.
func (g *Graph) Imported(path string) bool { return g.imported[path] }

// Live reports whether production can run the function id.
func (g *Graph) Live(id facts.ID) bool { return g.live[id] }

// Reaches reports whether production can run block b of f.
func (g *Graph) Reaches(f *facts.Func, b int32) bool { return g.reached[f] != nil && g.reached[f][b] }

// Always reports whether production reaches an If and always decides it the
// same way, and which way that is.
func (g *Graph) Always(branch *facts.Instr) (outcome, ok bool) { return g.decided[branch].Decides() }

// Avoids reports whether production reaches a dispatch, and never with key.
func (g *Graph) Avoids(dispatch *facts.Instr, key known.Set) bool {
	return len(g.decided[dispatch]) > 0 && !g.decided[dispatch].MayEqual(key)
}

// Gate returns an If of live code whose untaken arm leads to the function f,
// directly or through functions that are dead themselves.
func (g *Graph) Gate(target *facts.Func) (Site, bool) {
	for _, x := range g.packages {
		if x.Path != target.Package && !slices.Contains(x.Imports, target.Package) {
			continue
		}
		for _, f := range x.Package.Funcs {
			for b := range int32(len(f.Blocks)) {
				if g.gates(f, b, target) {
					return Site{f, f.Branch(b)}, true
				}
			}
		}
	}
	return Site{}, false
}

func (g *Graph) gates(f *facts.Func, b int32, target *facts.Func) bool {
	outcome, decided := g.Always(f.Branch(b))
	if !decided {
		return false
	}
	if _, checks := f.Checks(b); checks {
		return false // what reports a failure that cannot happen has not been replaced
	}
	seen := map[facts.ID]bool{}
	return slices.ContainsFunc(f.Arm(b, !outcome), func(block int32) bool {
		return g.leadsTo(f, f.Code[f.Blocks[block].From:f.Blocks[block].To], target, seen)
	})
}

func (g *Graph) leadsTo(f *facts.Func, code []facts.Instr, target *facts.Func, seen map[facts.ID]bool) bool {
	for i := range code {
		in := &code[i]
		if in.Op == facts.Box && in.Name != "" && in.Name == target.Recv {
			return true
		}
		for id := range f.Names(in) {
			next := g.funcs[id]
			if next == nil || g.live[id] || seen[id] {
				continue
			}
			seen[id] = true
			if next == target || g.leadsTo(next, next.Code, target, seen) {
				return true
			}
		}
	}
	return false
}
