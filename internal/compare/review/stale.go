package review

import (
	"fmt"
	"path"
	"slices"

	"github.com/perfvet/perfvet/internal/audit/collect"
	"github.com/perfvet/perfvet/internal/compare/review/moved"
	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
	"github.com/perfvet/perfvet/internal/text/human"
)

// A staleness is all that says whether a benchmark times what production has left.
type staleness struct {
	*collect.Trace
	departures map[facts.ID]*moved.Departure
	edits      *edits
	siblings   siblings
}

// A stay is the work that a benchmark does in one departure.
type stay struct {
	*moved.Departure
	frames []work.Frame
}

// stay returns where most of t's work is done, if production has left that.
func (s staleness) stay(t *collect.Trace) (worst stay, ok bool) {
	var all, left float64
	each := map[*moved.Departure]float64{}
	for _, p := range t.Later.Paths {
		if work.Subject(p.Frames) < 0 {
			continue
		}
		all += p.Statements
		if d := s.departureOn(p.Frames); d != nil {
			left, each[d] = left+p.Statements, each[d]+p.Statements
			if each[d] >= each[worst.Departure] {
				worst = stay{Departure: d, frames: p.Frames}
			}
		}
	}
	return worst, left > all/2
}

// departureOn returns the outermost departure on a path, or nil. A thin wrapper
// of live code is none, and what it calls decides for it.
func (s staleness) departureOn(frames []work.Frame) *moved.Departure {
	for i, f := range frames {
		if f.Block == nil || !f.Block.File().Production() {
			continue
		}
		d := s.departures[idOf(f.Block.Func)]
		isWrapped := func(inner work.Frame) bool {
			return inner.Block != nil && slices.Contains(d.Wraps, idOf(inner.Block.Func))
		}
		if d != nil && d.Holds(f.Block.Line) && !slices.ContainsFunc(frames[i+1:], isWrapped) {
			return d
		}
	}
	return nil
}

// judge adds a stalepath finding to r, or says what excuses one.
func (s staleness) judge(r *Reading) {
	at, ok := s.stay(s.Trace)
	if !ok {
		return
	}
	name := at.Func.ID.Short()
	claim, remedy, target := describe(at.Departure)
	f := finding.Finding{
		Check: Stalepath, Position: s.edits.place(finding.At(at.At)), Message: claim,
		Related: append(witnesses(at.Departure), timedCall(s.Trace, at.frames)),
	}
	timers, twin := s.timersOf(target, at)
	phrase, declared := s.siblings.name.Declares(fault.Reference)
	switch {
	case declared:
		r.Notes = append(r.Notes, excused(f, fmt.Sprintf("its name says %q", phrase)))
	case fault.IsReference(name):
		r.Notes = append(r.Notes, excused(f, name+" is named as a reference"))
	case twin != "":
		r.Notes = append(r.Notes, excused(f, twin+" times the new way beside it"))
	default:
		timed := "no benchmark times the new way"
		if timers != nil {
			timed = "the new way is timed as a part of " + human.List(timers, 3)
		}
		if timers != nil && at.Arms == nil && target != at.Instead {
			remedy = "delete this benchmark, and " + name + " too if nothing else needs it"
		}
		if target != "" {
			f.Message += "\n" + timed
		}
		f.Message += "\n" + remedy
		r.Findings = append(r.Findings, f)
	}
}

// describe words a departure. Target is the function that a benchmark should time now, or "".
func describe(d *moved.Departure) (claim, remedy string, target facts.ID) {
	name := d.Func.ID.Short()
	if d.Arms != nil {
		claim = "it still times an arm of " + name + " that production ceases to take"
		if d.Caller != nil {
			claim += ": " + d.Caller.ID.Short() + " takes another"
		}
		if d.Instead != "" {
			claim += ", and comes to " + spell(d.Instead, d.Func)
		}
		return claim, "add a benchmark that calls " + name + " as production does", d.Func.ID
	}
	claim = "it still times " + name + ", which this change leaves with no caller"
	switch {
	case d.Caller == nil:
		return claim, "delete both", ""
	case d.Instead == "":
		claim += fmt.Sprintf(": %s does without it", d.Caller.ID.Short())
	default:
		claim += fmt.Sprintf(": %s calls %s instead", d.Caller.ID.Short(), spell(d.Instead, d.Func))
	}
	switch {
	case d.Instead != "" && !d.Library:
		return claim, "add a benchmark of " + spell(d.Instead, d.Func) + ", or point this one at it", d.Instead
	case d.Caller.Init, d.Caller.ID.Short() == "main":
		return claim, "delete both", "" // no benchmark can call it
	}
	return claim, "add a benchmark of " + spell(d.Caller.ID, d.Func) + ", and delete this one", d.Caller.ID
}

// witnesses points at the code that production has left, and at the arm that it has gone to.
func witnesses(d *moved.Departure) []finding.Related {
	if d.Arms == nil {
		return []finding.Related{{Position: finding.At(d.Func.Position(0)), Message: "only tests now reach " + d.Func.ID.Short()}}
	}
	list := []finding.Related{{Position: finding.Position{File: d.Func.File, Line: d.Arms[0].First}, Message: "production no longer comes here"}}
	if d.Taken > 0 {
		list = append(list, finding.Related{Position: finding.Position{File: d.Func.File, Line: d.Taken}, Message: "production now comes here"})
	}
	return list
}

// timersOf returns the benchmarks that time target and do not stay where
// production has left. Twin is one that calls it as directly as s calls the old code.
func (s staleness) timersOf(target facts.ID, at stay) (timers []string, twin string) {
	if target == "" {
		return nil, ""
	}
	subject := at.frames[work.Subject(at.frames)].Block.Func
	isTarget := func(fn *block.Func) bool { return idOf(fn) == target }
	for other := range s.siblings.linking(at.Func.Package, target) {
		if _, stale := s.stay(other); stale || !slices.ContainsFunc(other.Later.Funcs(), isTarget) || slices.Contains(timers, other.Name) {
			continue
		}
		timers = append(timers, other.Name)
		isDirect := func(c work.Call) bool {
			return isTarget(c.Func) && (at.Arms != nil || target == at.Instead) || c.Func.ID() == subject.ID()
		}
		if slices.ContainsFunc(other.Later.Calls(), isDirect) {
			return timers, other.Name
		}
	}
	return timers, ""
}

// spell names a function as code beside another would.
func spell(id facts.ID, beside *facts.Func) string {
	if id.Package() == beside.Package {
		return id.Short()
	}
	return path.Base(id.Package()) + "." + id.Short()
}
