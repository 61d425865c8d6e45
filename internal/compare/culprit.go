package compare

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/perfvet/perfvet/internal/measure/profile"
	"github.com/perfvet/perfvet/internal/run/symtab"
	"github.com/perfvet/perfvet/internal/run/valgrind"
)

// mostCulprits is how many functions, and how many lines, an explanation lists.
const mostCulprits = 5

// A source is a place as a reader knows it.
type source struct {
	function string // that of the line, even where it is inlined
	changed  bool
	text     string // of the line, if it is in the repository
}

// describe looks a place up in the copy of a side.
func (s *suite) describe(side side, place symtab.Place) source {
	line, ok := s.changes.LineAt(place.File, place.Line)
	if !ok || s.builds[side] == nil {
		return source{function: place.Function}
	}
	for _, p := range s.builds[side].Parts {
		if slices.Contains(p.GoFiles, filepath.FromSlash(place.File)) {
			return source{p.ImportPath + "." + line.Func, line.Changed, line.Text}
		}
	}
	return source{function: place.Function}
}

// meanLines returns a side's instructions over all repeats, with inlined code
// charged to its own function, and what is known of each place.
func (t *trial) meanLines(side side) (valgrind.Lines, map[symtab.Place]source) {
	raw, lines, sources := valgrind.Lines{}, valgrind.Lines{}, map[symtab.Place]source{}
	for _, count := range t.counts {
		for place, n := range count[side] {
			raw[place] += n / float64(len(t.counts))
		}
	}
	for place, n := range raw {
		src := t.suite.describe(side, place)
		place.Function, place.File = src.function, t.suite.originalPaths(place.File)
		lines[place] += n
		sources[place] = src
	}
	return lines, sources
}

// grownInstructions returns the functions, and the lines of the repository,
// whose own instructions rose most. A line is matched by its text, since an
// edit moves the lines below it.
func grownInstructions(lines both[valgrind.Lines], sources both[map[symtab.Place]source]) (functions, grownLines []Growth) {
	byFunction, byLine := map[string]*Growth{}, map[string]*Growth{}
	add := func(to map[string]*Growth, key string, side side, place symtab.Place, src source) *Growth {
		if to[key] == nil {
			to[key] = &Growth{Function: src.function}
		}
		g := to[key]
		g.Changed = g.Changed || src.changed
		*both[*float64]{&g.Base, &g.Head}[side] += lines[side][place]
		return g
	}
	for _, side := range sides {
		// Of lines with the same text, the dearest comes last and is the one named.
		dearer := func(a, b symtab.Place) int { return cmp.Compare(lines[side][a], lines[side][b]) }
		for _, place := range slices.SortedFunc(maps.Keys(lines[side]), dearer) {
			src := sources[side][place]
			add(byFunction, src.function, side, place, src)
			if src.text != "" {
				g := add(byLine, src.function+" "+src.text, side, place, src)
				g.File, g.Line, g.Text = place.File, place.Line, src.text
			}
		}
	}
	least := (lines[head].Total() - lines[base].Total()) / 50
	return ranked(byFunction, least), ranked(byLine, least)
}

// ranked returns the few that grew most, and by more than least, with the changed ones first.
func ranked(all map[string]*Growth, least float64) (list []Growth) {
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if g := all[key]; g.Head-g.Base > max(least, 0) {
			list = append(list, *g)
		}
	}
	slices.SortStableFunc(list, func(a, b Growth) int { return cmp.Compare(b.Head-b.Base, a.Head-a.Base) })
	changed := slices.DeleteFunc(slices.Clone(list), func(g Growth) bool { return !g.Changed })
	// The changed ones leave room for the greatest of the rest.
	list = slices.Concat(changed[:min(len(changed), mostCulprits-1)], slices.DeleteFunc(list, func(g Growth) bool { return g.Changed }))
	return list[:min(len(list), mostCulprits)]
}

// hotChanged returns the changed functions that the head's profile has on its
// stacks, with their share of it, the hottest first.
func (s *suite) hotChanged(p *profile.Profile) (hot []profile.Share) {
	weights, total := map[string]float64{}, 0.0
	for _, sample := range p.Sample {
		names := map[string]bool{}
		for _, location := range sample.Location {
			for _, line := range location.Line {
				if at, ok := s.changes.LineAt(line.Function.Filename, int(line.Line)); ok && at.Changed {
					names[line.Function.Name] = true
				}
			}
		}
		total += float64(sample.Value[1])
		for name := range names {
			weights[name] += float64(sample.Value[1])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		if weights[name] > 0 {
			hot = append(hot, profile.Share{Function: name, Share: weights[name] / total})
		}
	}
	slices.SortStableFunc(hot, func(a, b profile.Share) int { return cmp.Compare(b.Share, a.Share) })
	return hot[:min(len(hot), mostCulprits)]
}
