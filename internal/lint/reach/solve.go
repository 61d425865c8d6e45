package reach

import (
	"slices"

	"github.com/perfvet/perfvet/internal/lint/summary"
)

// A solver grows a Graph until nothing changes.
type solver struct {
	*Graph
	funcs   map[*summary.Func]*function
	queue   []*function
	cells   map[summary.ID]*cell // fields and package-level variables
	unread  []*cell              // those that were empty when read
	types   map[summary.ID]usage
	linked  map[string]bool
	dotted  map[string]bool         // the names that files of other builds select
	seen    map[*summary.Node]bool  // the calls already recorded
	waiting map[string][]summary.ID // unexported methods of boxed types, until an interface call names them
}

// A cell holds the values of a variable, a field or a result.
type cell struct {
	values  set
	readers []*function
	owner   *function // of a local, which has no other reader
}

// A function is the state of one live function.
type function struct {
	*summary.Func
	locals  []cell
	results [maxResults]cell
	queued  bool
}

// maxResults is how many of a function's results are followed.
const maxResults = 2

// A usage says what production does with a type.
type usage uint8

const (
	used    usage = 1 << iota // has values of it
	zeroed                    // makes zero values of it
	boxed                     // may call any method
	opened                    // hands it to reflection
	exposed                   // hands it to other modules
)

func newSolver(index *summary.Index) *solver {
	s := &solver{
		Graph: &Graph{
			index: index, live: map[summary.ID]bool{}, imported: map[string]bool{},
			public: map[summary.ID]bool{}, entries: map[summary.ID]bool{}, arms: map[*summary.Node]outcomes{},
			keys: map[*summary.Node]set{}, callers: map[summary.ID][]Site{}, invokers: map[string][]Site{},
		},
		funcs: map[*summary.Func]*function{}, cells: map[summary.ID]*cell{},
		types: map[summary.ID]usage{}, dotted: map[string]bool{}, seen: map[*summary.Node]bool{},
		waiting: map[string][]summary.ID{}, linked: map[string]bool{},
	}
	for _, p := range index.Packages {
		for _, name := range p.Mentions {
			if name[0] == '.' {
				s.dotted[name[1:]] = true
			}
		}
		for _, t := range p.Types {
			for _, f := range t.Fields {
				s.cells[f.ID] = new(cell)
			}
		}
		for _, f := range p.Inits {
			s.cells[f.Var] = new(cell)
		}
	}
	return s
}

// mentioned reports whether a file of another build may use the declaration id.
func (s *solver) mentioned(id summary.ID) bool {
	p := s.index.Package(id.Package())
	return p != nil && p.Mentioned(id.Name()) || id.Exported() && s.dotted[id.Name()]
}

func (s *solver) seed(isPublic func(*summary.Package) bool) {
	for _, p := range s.index.Packages {
		public := p.Name != "main" && isPublic(p)
		if public || p.Name == "main" {
			s.markImported(p.Path)
			s.link(p.Path)
		}
		// What a package offers to other packages' tests is meant for no other use.
		public = public || p.Name != "main" && p.SupportsTests()
		for _, f := range p.Funcs {
			switch {
			case f.Recv != "":
			case p.Name == "main" && f.ID.Name() == "main":
				s.activate(f)
			case public && f.ID.Exported(), s.mentioned(f.ID), p.Path == "runtime": // the compiler calls the runtime
				s.publish(f.ID)
			}
		}
		for _, f := range p.Inits {
			if f.Var != "" && (public && f.Var.Exported() || s.mentioned(f.Var)) {
				s.store(s.cells[f.Var], top)
			}
		}
		for _, id := range p.Linked {
			s.publish(id)
			s.store(s.cells[id], top)
		}
		for _, t := range p.Types {
			s.seedType(t)
		}
		if public {
			for _, id := range p.API {
				s.use(id, exposed)
			}
		}
	}
}

func (s *solver) seedType(t *summary.Type) {
	if s.mentioned(t.ID) {
		s.use(t.ID, boxed|zeroed)
	}
	for _, f := range t.Fields {
		if f.Tagged || s.mentioned(f.ID) {
			s.store(s.cells[f.ID], top)
		}
	}
}

func (s *solver) solve() {
	for len(s.queue) > 0 {
		for len(s.queue) > 0 {
			f := s.queue[0]
			s.queue, f.queued = s.queue[1:], false
			evaluator{solver: s, f: f}.stmt(f.Body)
		}
		// What is read but never written gets its value in a way that we cannot see.
		unread := slices.DeleteFunc(s.unread, func(c *cell) bool { return len(c.values) > 0 })
		s.unread = nil
		for _, c := range unread {
			s.store(c, top)
		}
	}
}

func (s *solver) markImported(path string) {
	if p := s.index.Package(path); p != nil && !s.imported[path] {
		s.imported[path] = true
		for _, dep := range p.Imports {
			s.markImported(dep)
		}
	}
}

// link runs the initialisers of a package and of its imports.
func (s *solver) link(path string) {
	p := s.index.Package(path)
	if p == nil || s.linked[path] {
		return
	}
	s.linked[path] = true
	for _, dep := range p.Imports {
		s.link(dep)
	}
	for _, f := range p.Inits {
		s.activate(f)
	}
}

// activate makes f live, and returns its state.
func (s *solver) activate(f *summary.Func) *function {
	if state := s.funcs[f]; state != nil {
		return state
	}
	state := &function{Func: f, locals: make([]cell, len(f.Locals))}
	for i := range state.locals {
		state.locals[i].owner = state
	}
	s.funcs[f], s.live[f.ID] = state, true
	s.enqueue(state)
	s.link(f.Package)
	s.use(f.Recv, used)
	for _, t := range f.TypeArgs {
		s.use(t, boxed|zeroed)
	}
	return state
}

// enter makes the function id live, with any arguments.
func (s *solver) enter(id summary.ID) {
	f := s.index.Func(id)
	if f == nil || s.entries[id] {
		return
	}
	s.entries[id] = true
	state := s.activate(f)
	for i := range f.Params {
		s.store(&state.locals[i], top)
	}
}

func (s *solver) publish(id summary.ID) {
	s.public[id] = true
	s.enter(id)
}

// use records what production does with the type id.
func (s *solver) use(id summary.ID, how usage) {
	t := s.index.Type(id)
	if how&exposed != 0 {
		how |= opened
	}
	if how&opened != 0 {
		how |= boxed | zeroed
	}
	if how = (how | used) &^ s.types[id]; t == nil || how == 0 {
		return
	}
	s.types[id] |= how
	for _, m := range t.Methods {
		switch {
		case how&exposed != 0 && m.Func.Exported(), how&used != 0 && s.mentioned(m.Func):
			s.publish(m.Func)
		case how&boxed != 0 && (m.Func.Exported() || len(s.invokers[m.Func.Name()]) > 0):
			s.enter(m.Func)
		case how&boxed != 0:
			s.waiting[m.Func.Name()] = append(s.waiting[m.Func.Name()], m.Func)
		}
	}
	for _, f := range t.Fields {
		if how&opened != 0 && f.ID.Exported() {
			s.store(s.cells[f.ID], top)
		}
		if how&zeroed != 0 {
			s.zeroField(f)
		}
	}
	if how &= opened | exposed; how != 0 {
		for _, part := range t.Parts {
			s.use(part, how)
		}
	}
}

// invoked makes live the unexported methods that an interface call may reach.
func (s *solver) invoked(name string) {
	for _, id := range s.waiting[name] {
		s.enter(id)
	}
	delete(s.waiting, name)
}

func (s *solver) zeroField(f summary.Field) {
	s.store(s.cells[f.ID], constant(&summary.Node{Kind: f.Kind}))
	s.use(f.Struct, zeroed)
}

func (s *solver) enqueue(f *function) {
	if f != nil && !f.queued && f.Body != nil {
		f.queued, s.queue = true, append(s.queue, f)
	}
}

// store adds values to c. A nil cell stands for something that holds anything.
func (s *solver) store(c *cell, values set) {
	if c == nil {
		return
	}
	grown := c.values.union(values)
	if len(grown) == len(c.values) && grown.isTop() == c.values.isTop() {
		return
	}
	c.values = grown
	s.enqueue(c.owner)
	for _, f := range c.readers {
		s.enqueue(f)
	}
	c.readers = nil // each will read it again
}

func (s *solver) load(c *cell, reader *function) set {
	if c == nil {
		return top
	}
	if len(c.values) == 0 {
		s.unread = append(s.unread, c)
	}
	if last := len(c.readers) - 1; c.owner == nil && !c.values.isTop() && (last < 0 || c.readers[last] != reader) {
		c.readers = append(c.readers, reader)
	}
	return c.values
}
