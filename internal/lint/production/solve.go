package production

import (
	"maps"
	"slices"
	"sync"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/known"
)

// A solver grows a Graph until nothing changes.
type solver struct {
	*Graph
	byPath  map[string]*Index
	types   map[facts.ID]*facts.Type
	usages  map[facts.ID]usage
	states  map[*facts.Func]*function
	queue   []*function
	cells   map[facts.ID]*cell // fields and package-level variables
	unread  []*cell            // those that were empty when read
	linked  map[string]bool
	dotted  map[string]bool       // the names that code without facts selects
	invoked map[string]bool       // the names of the interface methods that live code calls
	waiting map[string][]facts.ID // unexported methods of boxed types, until one of that name is invoked
	closed  map[facts.ID]bool     // exported functions that only the packages in view call
}

// A cell holds the values of a parameter, a result, a variable or a field.
type cell struct {
	values  known.Set
	readers []*function
}

// A function is the state of one live function.
type function struct {
	*facts.Func
	params, results []cell
	reached         []bool // by block
	queued          bool
}

// A usage says what production does with a type.
type usage uint8

const (
	used    usage = 1 << iota // has values of it
	zeroed                    // makes zero values of it
	boxed                     // may call any method
	opened                    // hands it to reflection
	exposed                   // hands it to other modules
)

// solve analyses some packages of c. Whatever lies outside them may do anything.
func solve(c *Code, paths []string, closed map[facts.ID]bool) *Graph {
	s := &solver{
		Graph: &Graph{
			funcs: map[facts.ID]*facts.Func{}, imported: map[string]bool{}, live: map[facts.ID]bool{}, public: map[facts.ID]bool{},
			entries: map[facts.ID]bool{}, reached: map[*facts.Func][]bool{},
			callers: map[use][]Site{}, decided: map[*facts.Instr]known.Set{},
		},
		byPath: map[string]*Index{}, types: map[facts.ID]*facts.Type{}, usages: map[facts.ID]usage{},
		states: map[*facts.Func]*function{}, cells: map[facts.ID]*cell{}, linked: map[string]bool{},
		dotted: map[string]bool{}, invoked: map[string]bool{}, waiting: map[string][]facts.ID{}, closed: closed,
	}
	for _, x := range c.packages(paths) {
		s.add(x)
	}
	for _, x := range s.packages {
		s.seed(x.Package, c.isPublic(x.Package))
	}
	for len(s.queue) > 0 {
		for len(s.queue) > 0 {
			f := s.queue[0]
			s.queue, f.queued = s.queue[1:], false
			s.evaluate(f)
		}
		// What is read but never written gets its value in a way that we cannot see.
		unread := slices.DeleteFunc(s.unread, func(c *cell) bool { return len(c.values) > 0 })
		s.unread = nil
		for _, c := range unread {
			s.store(c, known.Anything)
		}
	}
	return s.Graph
}

// packages asks for the packages at paths all at once, since a Source may have to compute them.
func (c *Code) packages(paths []string) []*Index {
	found := make([]*Index, len(paths))
	var group sync.WaitGroup
	for i, path := range paths {
		group.Go(func() { found[i] = c.Package(path) })
	}
	group.Wait()
	return slices.DeleteFunc(found, func(x *Index) bool { return x == nil })
}

func (s *solver) add(x *Index) {
	s.packages, s.byPath[x.Path] = append(s.packages, x), x
	maps.Copy(s.funcs, x.Funcs)
	maps.Copy(s.types, x.Types)
	for _, name := range x.Mentions {
		if name[0] == '.' {
			s.dotted[name[1:]] = true
		}
	}
	for _, t := range x.Types {
		for _, field := range t.Fields {
			s.cells[field.ID] = new(cell)
		}
	}
	for _, v := range x.Vars {
		s.cells[v.ID] = new(cell)
	}
	for _, f := range x.Funcs {
		if f.Init {
			s.cells[f.ID] = new(cell)
		}
	}
}

// mentioned reports whether code without facts may use the declaration id.
func (s *solver) mentioned(id facts.ID) bool {
	x := s.byPath[id.Package()]
	return x != nil && x.Mentioned(id.Name()) || id.Exported() && s.dotted[id.Name()]
}

// seed marks what can be reached in p from outside the packages in view.
func (s *solver) seed(p *facts.Package, public bool) {
	named := fault.Package{Path: p.Path, Name: p.Name}
	if public || named.IsCommand() {
		s.markImported(p.Path)
		s.link(p.Path)
	}
	// What a package offers to other packages' tests is meant for no other use.
	public = public || !named.IsCommand() && named.SupportsTests()
	isOpen := func(id facts.ID) bool { return public && id.Exported() && !s.closed[id] || s.mentioned(id) }
	for _, f := range p.Funcs {
		switch {
		case f.Recv != "", f.ID.IsLiteral():
		case f.Init && isOpen(f.ID):
			s.store(s.cells[f.ID], known.Anything)
		case f.Init:
		case named.IsCommand() && f.RunsOnce():
			s.activate(f)
		case isOpen(f.ID), p.Path == "runtime": // the compiler calls the runtime
			s.publish(f.ID)
		}
	}
	for _, v := range p.Vars {
		s.zero(v, nil)
		if isOpen(v.ID) || v.Kind == facts.String { // the linker can set a string
			s.store(s.cells[v.ID], known.Anything)
		}
	}
	for _, id := range p.Linked {
		s.publish(id)
		s.store(s.cells[id], known.Anything)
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

func (s *solver) seedType(t *facts.Type) {
	if s.mentioned(t.ID) {
		s.use(t.ID, boxed|zeroed)
	}
	for _, f := range t.Fields {
		if f.Tagged || s.mentioned(f.ID) {
			s.store(s.cells[f.ID], known.Anything)
		}
	}
}

func (s *solver) markImported(path string) {
	if x := s.byPath[path]; x != nil && !s.imported[path] {
		s.imported[path] = true
		for _, dep := range x.Imports {
			s.markImported(dep)
		}
	}
}

// link runs the initialisers of a package and of its imports.
func (s *solver) link(path string) {
	x := s.byPath[path]
	if x == nil || s.linked[path] {
		return
	}
	s.linked[path] = true
	for _, dep := range x.Imports {
		s.link(dep)
	}
	for _, f := range x.Package.Funcs {
		if f.Init {
			s.activate(f)
		}
	}
}

// activate makes f live, and returns its state.
func (s *solver) activate(f *facts.Func) *function {
	if state := s.states[f]; state != nil {
		return state
	}
	state := &function{Func: f, params: make([]cell, f.Arity()), results: make([]cell, len(f.Results)), reached: make([]bool, len(f.Blocks))}
	s.states[f], s.live[f.ID], s.reached[f] = state, true, state.reached
	s.enqueue(state)
	s.link(f.Package)
	s.use(f.Recv, used)
	for _, t := range f.TypeArgs {
		s.use(t, boxed|zeroed)
	}
	for _, t := range f.Reflected {
		s.use(t, opened)
	}
	return state
}

// enter makes the function id live, with any arguments.
func (s *solver) enter(id facts.ID) {
	f := s.funcs[id]
	if f == nil || s.entries[id] {
		return
	}
	s.entries[id] = true
	params := s.activate(f).params
	for i := range params {
		s.store(&params[i], known.Anything)
	}
}

func (s *solver) publish(id facts.ID) {
	s.public[id] = true
	s.enter(id)
}

// use records what production does with the type id.
func (s *solver) use(id facts.ID, how usage) {
	if how&exposed != 0 {
		how |= opened
	}
	if how&opened != 0 {
		how |= boxed | zeroed
	}
	t := s.types[id]
	how = (how | used) &^ s.usages[id]
	if t == nil || how == 0 {
		return
	}
	s.usages[id] |= how
	for _, m := range t.Methods {
		switch name := m.Func.Name(); {
		case s.closed[m.Func] && !s.mentioned(m.Func):
		case how&exposed != 0 && m.Func.Exported(), how&used != 0 && s.mentioned(m.Func):
			s.publish(m.Func)
		case how&boxed != 0 && (m.Func.Exported() || s.invoked[name]):
			s.enter(m.Func)
		case how&boxed != 0:
			s.waiting[name] = append(s.waiting[name], m.Func)
		}
	}
	for _, f := range t.Fields {
		if how&opened != 0 && f.ID.Exported() {
			s.store(s.cells[f.ID], known.Anything)
		}
		if how&zeroed != 0 {
			s.zero(f, nil)
		}
	}
	if how &= opened | exposed; how != 0 {
		for _, part := range t.Parts {
			s.use(part, how)
		}
	}
}

// invoke makes live the unexported methods that an interface call may reach.
func (s *solver) invoke(name string) {
	s.invoked[name] = true
	for _, id := range s.waiting[name] {
		s.enter(id)
	}
	delete(s.waiting, name)
}

// zero records that a field or variable holds its zero value, but for the preset fields in it.
func (s *solver) zero(f facts.Field, preset []facts.ID) {
	if slices.Contains(preset, f.ID) {
		return
	}
	s.store(s.cells[f.ID], known.Zero(f.Kind))
	if t := s.types[f.Struct]; t != nil {
		s.use(t.ID, used)
		for _, inner := range t.Fields {
			s.zero(inner, preset)
		}
	}
}

func (s *solver) enqueue(f *function) {
	if !f.queued && len(f.Blocks) > 0 {
		f.queued, s.queue = true, append(s.queue, f)
	}
}

// store adds values to c. A nil cell stands for something that holds anything.
func (s *solver) store(c *cell, values known.Set) {
	if c == nil {
		return
	}
	grown := c.values.Union(values)
	if len(grown) == len(c.values) && grown.IsAnything() == c.values.IsAnything() {
		return
	}
	c.values = grown
	for _, f := range c.readers {
		s.enqueue(f)
	}
	c.readers = nil // each will read it again
}

func (s *solver) load(c *cell, reader *function) known.Set {
	if c == nil {
		return known.Anything
	}
	if len(c.values) == 0 {
		s.unread = append(s.unread, c)
	}
	if last := len(c.readers) - 1; !c.values.IsAnything() && (last < 0 || c.readers[last] != reader) {
		c.readers = append(c.readers, reader)
	}
	return c.values
}
