package moved

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/lint/facts"
)

// arm says which caller has ceased to lead to some arms of fn.
func (f *finder) arm(fn *facts.Func, arms []Lines) *Departure {
	d := &Departure{Func: fn, Arms: arms, At: fn.Position(0)}
	for _, id := range f.rewired {
		if at, calls := f.head.named(id)[fn.ID]; calls {
			d.Caller, d.At = f.head.funcs[id][0], at
			break
		}
	}
	ran := f.base.ranTexts(fn.ID, f.sources)
	for line, reached := range f.head.reached(fn.ID) {
		if reached && !ran[f.head.text(fn.ID, line, f.sources)] && (d.Taken == 0 || line < d.Taken) {
			d.Taken = line
		}
	}
	was, is := f.base.named(fn.ID), f.head.named(fn.ID)
	for _, id := range slices.Sorted(maps.Keys(is)) {
		if _, before := was[id]; !before && f.head.Code.Func(id) != nil && (d.Instead == "" || is[id].Line < is[d.Instead].Line) {
			d.Instead = id
		}
	}
	return d
}

func (s side) text(id facts.ID, line int, sources finding.Sources) string {
	return strings.TrimSpace(sources.Line(finding.Position{File: s.funcs[id][0].File, Line: line}))
}

// ranTexts says of each line of the function id whether production reaches all that have its text.
func (s side) ranTexts(id facts.ID, sources finding.Sources) map[string]bool {
	ran := map[string]bool{}
	for line, reached := range s.reached(id) {
		text := s.text(id, line, sources)
		earlier, seen := ran[text]
		ran[text] = reached && (earlier || !seen)
	}
	return ran
}

// leftArms returns the runs of lines in a live function that production reached
// at the base and does not now. Lines are matched by their text.
func (f *finder) leftArms(id facts.ID) (arms []Lines) {
	now := f.head.reached(id)
	if !slices.Contains(slices.Collect(maps.Values(now)), false) {
		return nil
	}
	ran := f.base.ranTexts(id, f.sources)
	var run Lines
	var old, fresh int // lines of the run that ran at the base, and that did not
	end := func() {
		if old > fresh {
			arms = append(arms, run)
		}
	}
	for _, line := range slices.Sorted(maps.Keys(now)) {
		switch {
		case now[line]:
			end()
			run.First, old, fresh = line+1, 0, 0
		case ran[f.head.text(id, line, f.sources)]:
			run.Last, old = line, old+1
		default:
			run.Last, fresh = line, fresh+1
		}
	}
	end()
	return arms
}

// reached says of each line with code in the function id whether production reaches it.
func (s side) reached(id facts.ID) map[int]bool {
	lines := map[int]bool{}
	for _, f := range s.funcs[id] {
		for b := range int32(len(f.Blocks)) {
			for _, in := range f.Instrs(b) {
				// A Phi has the position of its variable's declaration.
				if line := in.Pos.Line(); line > 0 && in.Op != facts.Phi {
					lines[line] = cmp.Or(lines[line], s.graph.Reaches(f, b))
				}
			}
		}
	}
	return lines
}
