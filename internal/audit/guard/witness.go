package guard

import (
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/lint/program"
	"github.com/perfvet/perfvet/internal/lint/reach"
	"github.com/perfvet/perfvet/internal/lint/summary"
)

// Witness returns production's evidence that it does not skip what g guards.
// If g is in a dependency, via is the dependency's function that was called.
func (g Guard) Witness(p *program.Production, via summary.ID) (finding.Related, bool) {
	s := &search{Production: p, graph: p.Reach(), seen: map[visit]bool{}}
	b, own := body{g.Func}, p.Func(g.Func.ID) != nil
	if g.Kind < Lazy {
		return finding.Related{}, false
	}
	if owner := b.root(g.state); b.isParam(owner) {
		id, slot := g.Func.ID, int(owner.Int)
		if !own {
			id, slot = via, 0
		}
		if w, ok := s.rebuilt(id, slot, b.indirect(g.state)); ok {
			return w, true
		}
	}
	if s.oneShot.Message != "" && !s.reused {
		return s.oneShot, true
	}
	if w, ok := s.cleared(g); ok || g.Kind == Lazy {
		return w, ok
	}
	if !own {
		return s.variesAny(via)
	}
	byLength := !b.mentions(withoutLengths(b.resolve(g.key)), b.isParam)
	for _, slot := range b.params(g.key) {
		if w, ok := s.varies(g.Func, slot, byLength); ok {
			return w, true
		}
	}
	return finding.Related{}, false
}

// withoutLengths returns n, less each call of len in it.
func withoutLengths(n *summary.Node) *summary.Node {
	if n.Op == summary.Builtin && n.ID == "len" {
		return new(summary.Node)
	}
	pruned := *n
	pruned.Kids = nil
	for _, k := range n.Kids {
		pruned.Kids = append(pruned.Kids, withoutLengths(k))
	}
	return &pruned
}

// A search looks through the callers of a function.
type search struct {
	*program.Production
	graph *reach.Graph
	seen  map[visit]bool

	// A program that uses an object once pays for it on every use, unless the
	// object is used again elsewhere.
	oneShot finding.Related
	reused  bool
}

type visit struct {
	question string
	id       summary.ID
	slot     int
}

// callers returns the calls of id that production can make.
func (s *search) callers(id summary.ID) (sites []reach.Site) {
	if s.Func(id) != nil {
		return slices.Clone(s.graph.Callers(id))
	}
	// The graph has no edges into dependencies.
	for _, p := range s.Packages {
		for _, fn := range p.Funcs {
			for n := range fn.Body.All() {
				if n.Op == summary.Call && n.ID == id && s.graph.Live(fn.ID) {
					sites = append(sites, reach.Site{Func: fn, Node: n})
				}
			}
		}
	}
	return sites
}

// arguments returns each production call of id that has an argument for slot,
// unless the same question has been asked of it before.
func (s *search) arguments(question string, id summary.ID, slot int) []reach.Site {
	v := visit{question, id, slot}
	if s.seen[v] {
		return nil
	}
	s.seen[v] = true
	return slices.DeleteFunc(s.callers(id), func(site reach.Site) bool { return slot >= len(site.Node.Kids) })
}

func witness(site reach.Site, format string, args ...any) (finding.Related, bool) {
	return finding.Related{Position: finding.At(site.Func.Position(site.Node.Pos)), Message: fmt.Sprintf(format, args...)}, true
}

// runsOnce reports whether fn runs once in a process.
func runsOnce(fn *summary.Func) bool {
	return fn.Var != "" || slices.Contains([]string{"main", "init"}, fn.ID.Short())
}

// indirect reports whether the way from n's root to its last field leads
// through a pointer or interface field, so that n may outlive the root.
func (b body) indirect(n *summary.Node) bool {
	for i := 0; i < maxDepth && n.Op == summary.Select; i++ {
		if shared(n) && i > 0 || n.Kind == summary.KindInterface || n.Kind == summary.KindMap {
			return true
		}
		n = b.resolve(n.Kids[0])
	}
	return false
}

func shared(n *summary.Node) bool {
	return n.Kind == summary.KindPointer || n.Kind == summary.KindInterface || n.Kind == summary.KindMap
}

// rebuilt looks for a function that makes the object that id gets in slot,
// uses it once and drops it.
func (s *search) rebuilt(id summary.ID, slot int, indirect bool) (finding.Related, bool) {
	for _, site := range s.arguments("rebuilt", id, slot) {
		b := body{site.Func}
		arg := b.resolve(site.Node.Kids[slot])
		owner, indirect := b.root(arg), indirect || arg.Op == summary.Select && shared(arg)
		loop := b.repeater(site.Node)
		if b.isParam(owner) {
			if loop != nil {
				s.reused = true
				continue
			}
			if w, ok := s.rebuilt(site.Func.ID, int(owner.Int), indirect); ok {
				return w, true
			}
			continue
		}
		made := owner
		if owner.Op == summary.Local {
			values := b.values(owner)
			if len(values) != 1 || !b.confined(owner, loop) {
				s.reused = true
				continue
			}
			made = values[0]
		}
		switch {
		case !s.fresh(b, made, indirect, maxDepth):
			s.reused = true
		case loop == nil && runsOnce(site.Func):
			s.oneShot, _ = witness(site, "%s makes an object for its one call of %s", site.Func.ID.Short(), id.Short())
		default:
			return witness(site, "%s makes a new object for each call of %s", site.Func.ID.Short(), id.Short())
		}
	}
	return finding.Related{}, false
}

// confined reports whether every use of a local variable is directly in loop,
// or outside all loops if that is nil, and none lets it outlive the function.
func (b body) confined(local, loop *summary.Node) bool {
	is := func(n *summary.Node) bool { return same(strip(n), local) }
	return !contains(b.fn.Body, func(n *summary.Node) bool {
		switch n.Op {
		case summary.Return, summary.Pair, summary.List, summary.FuncRef:
			return slices.ContainsFunc(n.Kids, is)
		case summary.Assign:
			if slices.ContainsFunc(n.Kids[n.Int:], is) {
				return true
			}
			fallthrough
		case summary.Call, summary.Invoke:
			return slices.ContainsFunc(n.Kids, is) && b.repeater(n) != loop
		}
		return false
	})
}

// fresh reports whether e makes a new object. If deep, it must also share
// nothing with an older one.
func (s *search) fresh(b body, e *summary.Node, deep bool, depth int) bool {
	e = strip(e)
	if deep && e.Op != summary.Local && slices.ContainsFunc(e.Kids, func(k *summary.Node) bool {
		if k.Op == summary.Pair {
			k = k.Kids[0]
		}
		return shared(k) && !s.fresh(b, k, deep, depth-1)
	}) {
		return false
	}
	switch {
	case depth <= 0:
		return false
	case e.Op == summary.Struct, e.Op == summary.Zero, e.Op == summary.MapLit:
		return true
	case e.Op == summary.Builtin:
		return e.ID == "new" || e.ID == "make"
	case e.Op == summary.Local:
		values := b.values(e)
		return len(values) > 0 && !b.isParam(e) &&
			!slices.ContainsFunc(values, func(v *summary.Node) bool { return !s.fresh(b, v, deep, depth-1) })
	case e.Op != summary.Call:
		return false
	}
	callee := s.Func(e.ID)
	if callee == nil || callee.Body == nil {
		return strings.HasPrefix(e.ID.Name(), "New")
	}
	return !contains(callee.Body, func(n *summary.Node) bool {
		return n.Op == summary.Return && len(n.Kids) > 0 && (body{callee}).repeater(n) == nil &&
			!s.fresh(body{callee}, n.Kids[0], false, depth-1)
	})
}

// cleared looks for a function that empties what g remembers each time that it
// uses it.
func (s *search) cleared(g Guard) (finding.Related, bool) {
	if !isState(g.state) {
		return finding.Related{}, false
	}
	users := s.above(g.Func.ID)
	for _, p := range s.Packages {
		for _, fn := range p.Funcs {
			outdates := g.stamp != nil && body{fn}.assigns(g.stamp)
			if fn == g.Func || !s.graph.Live(fn.ID) || !outdates && !empties(fn, g.state) {
				continue
			}
			for _, clears := range s.above(fn.ID) {
				b := body{clears.Func}
				loop := b.repeater(clears.Node)
				together := func(uses reach.Site) bool {
					return uses.Func == clears.Func && uses.Node != clears.Node && b.repeater(uses.Node) == loop
				}
				if (loop != nil || !runsOnce(clears.Func)) && slices.ContainsFunc(users, together) {
					return witness(clears, "%s invalidates %s each time, in %s", clears.Func.ID.Short(), g.state.ID.Short(), fn.ID.Short())
				}
			}
		}
	}
	return finding.Related{}, false
}

// above returns the calls that lead to id within a few steps, each step but the
// outermost running once.
func (s *search) above(id summary.ID) (sites []reach.Site) {
	level := []summary.ID{id}
	for range 3 {
		var next []summary.ID
		for _, id := range level {
			for _, site := range s.callers(id) {
				sites = append(sites, site)
				if (body{site.Func}).repeater(site.Node) == nil && !slices.Contains(next, site.Func.ID) {
					next = append(next, site.Func.ID)
				}
			}
		}
		level = next
	}
	return sites
}

// empties reports whether fn resets state in an object that it did not make.
func empties(fn *summary.Func, state *summary.Node) bool {
	b := body{fn}
	old := func(n *summary.Node) bool {
		root := b.root(n)
		return same(strip(n), state) && (root.Op == summary.Global || b.isParam(root))
	}
	return contains(fn.Body, func(n *summary.Node) bool {
		switch {
		case len(n.Kids) == 0:
			return false
		case n.Op == summary.Builtin && n.ID == "clear":
			return old(n.Kids[0])
		case n.Op == summary.Call || n.Op == summary.Invoke:
			return old(n.Kids[0]) && fault.Says(n.ID.Name(), "clear", "reset", "purge", "flush", "invalidate")
		case n.Op == summary.Assign && slices.ContainsFunc(n.Kids[:n.Int], old):
			v := strip(assigned(n, state))
			return isZero(v) || v.Kind == summary.KindBool && v.Op == summary.Const || v.Op == summary.Struct && len(v.Kids) == 0
		}
		return false
	})
}

// varies looks for a caller that gives fn a new value in slot from call to
// call, or a value of a new length if byLength is set.
func (s *search) varies(fn *summary.Func, slot int, byLength bool) (finding.Related, bool) {
	start := reach.Site{Func: fn, Node: fn.Body}
	if slot >= fn.Params {
		return witness(start, "the key is an argument of a function that %s makes", fn.ID.Short())
	}
	if w, ok := s.variesAtCalls(fn.ID, slot, byLength); ok {
		return w, true
	}
	if s.graph.Public(fn.ID) {
		return witness(start, "the callers of %s choose the key, by %s", fn.ID.Short(), fn.Locals[slot])
	}
	return finding.Related{}, false
}

// variesAny is like varies for any argument of a method or function of a dependency.
func (s *search) variesAny(id summary.ID) (finding.Related, bool) {
	for slot := strings.Count(id.Short(), "."); slot < maxDepth; slot++ {
		if w, ok := s.variesAtCalls(id, slot, false); ok {
			return w, true
		}
	}
	return finding.Related{}, false
}

func (s *search) variesAtCalls(id summary.ID, slot int, byLength bool) (finding.Related, bool) {
	for _, site := range s.arguments("varies", id, slot) {
		b, arg := body{site.Func}, site.Node.Kids[slot]
		loop := b.repeater(site.Node)
		switch {
		case s.constant(b, arg, byLength):
			continue
		case loop != nil && !b.changes(arg, loop):
			continue // production hits as the benchmark does
		case loop == nil && len(b.params(arg)) > 0:
			for _, slot := range b.params(arg) {
				if w, ok := s.varies(site.Func, slot, byLength); ok {
					return w, true
				}
			}
			continue
		case loop == nil && runsOnce(site.Func):
			return witness(site, "%s calls %s once, and so always misses", site.Func.ID.Short(), id.Short())
		}
		return witness(site, "%s calls %s with a changing %s", site.Func.ID.Short(), id.Short(), site.Func.Format(arg))
	}
	return finding.Related{}, false
}

// constant reports whether e takes only values, or lengths, that the source fixes.
func (s *search) constant(b body, e *summary.Node, byLength bool) bool {
	if e = strip(e); byLength {
		switch {
		case e.Op == summary.Slice:
			low, high := e.Kids[1], e.Kids[2]
			window := high.Token() == token.ADD && slices.ContainsFunc(high.Kids, func(k *summary.Node) bool { return same(k, low) })
			return window || high.Op == summary.Const
		case e.Op == summary.Range && e.Kids[0].ID == "slices.Chunk":
			return true
		case e.Op == summary.Local && !b.isParam(e):
			values := b.values(e)
			if len(values) == 1 && strip(values[0]).Op != summary.Local {
				return s.constant(b, values[0], true)
			}
		}
	}
	return !b.mentions(e, func(n *summary.Node) bool {
		switch n.Op {
		case summary.Local:
			return b.isParam(n) || !b.assigns(n)
		case summary.Global:
			return s.Initialiser(n.ID) == nil || s.Assigned(n.ID)
		case summary.Builtin:
			return n.ID == "append"
		}
		return n.Op == summary.Call || n.Op == summary.Invoke || n.Op == summary.Dynamic || n.Token() == token.ARROW
	}) && !b.counts(e)
}

// counts reports whether e is computed from a counter, or a variable that a
// call fills in.
func (b body) counts(e *summary.Node) bool {
	return b.mentions(e, func(local *summary.Node) bool {
		return local.Op == summary.Local && contains(b.fn.Body, func(n *summary.Node) bool {
			switch n.Op {
			case summary.Addr:
				return same(n.Kids[0], local)
			case summary.Assign:
				return n.Token() != token.DEFINE && n.Token() != token.ASSIGN && assigned(n, local) != nil
			}
			return n.Op == summary.Range && n.Kids[0].Kind == summary.KindInt && assigned(n, local) != nil
		})
	})
}

// changes reports whether e can differ from one run of loop to the next.
func (b body) changes(e, loop *summary.Node) bool {
	return contains(e, func(n *summary.Node) bool {
		switch n.Op {
		case summary.Call, summary.Invoke, summary.Dynamic:
			return true
		case summary.Local:
			return contains(loop, func(k *summary.Node) bool { return assigned(k, n) != nil }) ||
				loop.Op == summary.Closure && contains(loop.Kids[0], func(k *summary.Node) bool { return same(k, n) })
		}
		return false
	})
}
