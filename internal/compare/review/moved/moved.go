// Package moved finds the code that production runs before a change and not after
// it: functions whose callers have left, and arms that they have ceased to take.
// It reads the linter's facts about both sides, and runs nothing.
package moved

import (
	"go/token"
	"maps"
	"slices"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/production"
)

// A Module is the production code of one side.
type Module struct {
	Code  *production.Code
	Paths []string // of all its packages
}

// A Departure is code that is still at the head, and that production has left.
type Departure struct {
	Func *facts.Func
	Arms []Lines // nil if it is the whole function
	// Wraps holds the functions to which it only passes its work, and that production calls without it.
	Wraps []facts.ID

	// Caller is the function that led there at the base, and still runs. It is nil if there is none.
	Caller *facts.Func
	// Instead is what Caller calls in its place, or what the arm that it takes calls. It may be "".
	Instead facts.ID
	Library bool // Instead is not the module's
	// At is where production goes its new way.
	At token.Position
	// Taken is the first line of Func that production has begun to run, or 0.
	Taken int
}

// Lines are a range of lines, both ends included.
type Lines struct{ First, Last int }

// Holds reports whether d covers a line of its function.
func (d *Departure) Holds(line int) bool {
	return d.Arms == nil || slices.ContainsFunc(d.Arms, func(l Lines) bool { return l.First <= line && line <= l.Last })
}

// A side is a module, and what it runs.
type side struct {
	Module
	graph *production.Graph
	funcs map[facts.ID][]*facts.Func // each declaration, and then its literals
}

// Find returns the departures, by function. Changed holds the paths of the packages that differ.
func Find(base, head Module, changed []string) map[facts.ID]*Departure {
	rewired := rewiredIn(base, head, changed)
	if len(rewired) == 0 {
		return nil // which spares the reading of the whole module
	}
	closed := closedBy(base, head, rewired)
	f := &finder{base: newSide(base, closed), head: newSide(head, closed), rewired: rewired, sources: finding.Sources{}}
	found := map[facts.ID]*Departure{}
	for id, funcs := range f.head.funcs {
		fn := funcs[0]
		if !f.base.graph.Live(id) || fn.Init || fn.Generated || fault.SupportsTests(id.Short(), fn.File) {
			continue
		}
		if !f.head.graph.Live(id) {
			// With its caller gone, an exported function is as any other of the API.
			if d := f.wholeFunction(fn); d.Caller != nil || !head.Code.Live(id) {
				found[id] = d
			}
		} else if arms := f.leftArms(id); arms != nil {
			found[id] = f.arm(fn, arms)
		}
	}
	return found
}

func newSide(m Module, closed map[facts.ID]bool) side {
	return side{m, m.Code.Closed(closed), declarations(m, m.Paths)}
}

func declarations(m Module, paths []string) map[facts.ID][]*facts.Func {
	funcs := map[facts.ID][]*facts.Func{}
	for _, path := range paths {
		x := m.Code.Package(path)
		if x == nil {
			continue
		}
		for _, f := range x.Package.Funcs {
			if id := f.ID.Declared(); f.ID.IsLiteral() {
				funcs[id] = append(funcs[id], f)
			} else {
				funcs[id] = slices.Insert(funcs[id], 0, f)
			}
		}
	}
	return funcs
}

// A finder compares what the two sides run.
type finder struct {
	base, head side
	rewired    []facts.ID
	sources    finding.Sources
	users      map[facts.ID][]facts.ID // at the base, by what they name
}

// named returns the functions and the boxed types that production reaches in
// the function id, each with the first place that names it.
func (s side) named(id facts.ID) map[facts.ID]token.Position {
	names := map[facts.ID]token.Position{}
	for _, f := range s.funcs[id] {
		for b := range int32(len(f.Blocks)) {
			if !s.graph.Reaches(f, b) {
				continue
			}
			for _, in := range f.Instrs(b) {
				for _, name := range namesIn(f, in) {
					if _, seen := names[name]; !seen && name.Declared() != id {
						names[name] = f.Position(in.Pos)
					}
				}
			}
		}
	}
	return names
}

func namesIn(f *facts.Func, in *facts.Instr) []facts.ID {
	names := slices.Collect(f.Names(in))
	if in.Op == facts.Box && in.Int == 1 && in.Name != "" {
		names = append(names, in.Name)
	}
	return names
}

// wholeFunction says where the callers of fn went.
func (f *finder) wholeFunction(fn *facts.Func) *Departure {
	d := &Departure{Func: fn, At: fn.Position(0)}
	if f.users == nil {
		f.users = map[facts.ID][]facts.ID{}
		for _, id := range slices.Sorted(maps.Keys(f.base.funcs)) {
			for name := range f.base.named(id) {
				f.users[name] = append(f.users[name], id)
			}
		}
	}
	// Its callers may have died with it, so climb to the nearest that lives.
	for queue, i := []facts.ID{fn.ID}, 0; i < len(queue); i++ {
		id := queue[i]
		if f.head.graph.Live(id) {
			d.Caller = f.head.funcs[id][0]
			d.Instead, d.At = f.replacement(d.Caller, fn, queue)
			d.Library = d.Instead != "" && f.head.Code.Func(d.Instead) == nil
			break
		}
		for _, user := range slices.Concat(f.users[id], f.users[f.base.funcs[id][0].Recv]) {
			if !slices.Contains(queue, user) {
				queue = append(queue, user)
			}
		}
	}
	d.Wraps = f.wrapped(fn)
	if d.Caller != nil {
		// A helper that the old way and the new one share does not make them the same.
		was, is, several := f.base.named(d.Caller.ID), f.head.named(d.Caller.ID), len(d.Wraps) > 1
		d.Wraps = slices.DeleteFunc(d.Wraps, func(id facts.ID) bool { return is[id].Line == 0 || several && was[id].Line > 0 })
	}
	return d
}

// wrapped returns what fn calls in the module, if it has no loop, and makes one
// or two such calls and no more outside it.
func (f *finder) wrapped(fn *facts.Func) (own []facts.ID) {
	library := 0
	for b := range int32(len(fn.Blocks)) {
		for _, id := range fn.Calls([]int32{b}) {
			switch {
			case fn.Blocks[b].Fails:
			case f.head.Code.Func(id) != nil:
				own = append(own, id)
			case production.LibraryCost(id) > 0:
				library++
			}
		}
	}
	if len(fn.Loops) > 0 || slices.Contains(own, fn.ID) || len(own) > 2 || library > len(own) {
		return nil
	}
	return own
}

// replacement returns what caller has begun to call that is most like old, and
// where. Of equals it takes the nearest to where it called one of via, which led to old.
func (f *finder) replacement(caller, old *facts.Func, via []facts.ID) (best facts.ID, at token.Position) {
	const farthest = 100
	was, is := f.base.named(caller.ID), f.head.named(caller.ID)
	at, most := caller.Position(0), 0
	line := at.Line
	if i := slices.IndexFunc(via, func(id facts.ID) bool { return was[id].Line > 0 }); i >= 0 {
		line += was[via[i]].Line - f.base.funcs[caller.ID][0].Position(0).Line
	}
	at.Line = line
	for _, name := range slices.Sorted(maps.Keys(is)) {
		if _, before := was[name]; before {
			continue
		}
		for _, id := range f.behind(name, old) {
			distance := min(max(is[name].Line-line, line-is[name].Line), farthest-1)
			if score := farthest*f.likeness(id, old) - distance; score > most {
				best, at, most = id, is[name], score
			}
		}
	}
	return best, at
}

// behind returns the functions that naming name brings in: itself, and if old is
// a method, its namesake on that type or on one that name builds.
func (f *finder) behind(name facts.ID, old *facts.Func) []facts.ID {
	ids := []facts.ID{name}
	for _, owner := range append(slices.Sorted(maps.Keys(f.head.named(name))), name) {
		if method := owner + "." + facts.ID(old.ID.Name()); old.Recv != "" && f.head.graph.Live(method) {
			ids = append(ids, method)
		}
	}
	return ids
}

// likeness ranks id as a replacement for old. It is 0 for what cannot be one.
func (f *finder) likeness(id facts.ID, old *facts.Func) (score int) {
	isShared := func(word string) bool { return len(word) > 2 && fault.Says(old.ID.Name(), word) }
	if slices.ContainsFunc(fault.Words(id.Name()), isShared) {
		score += 100
	}
	fn := f.head.Code.Func(id)
	switch {
	case fn == nil && slices.Contains(f.head.Paths, id.Package()), fn != nil && fn.Init:
		return 0 // a type or a variable
	case fn == nil:
		return score + int(production.LibraryCost(id))
	case fn.Alike(old):
		score += 200
	}
	return score + 50 + int(f.head.Code.Cost(fn))
}
