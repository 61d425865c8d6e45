package perftest

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/run/funcname"
	"github.com/perfvet/perfvet/internal/run/symtab"
	"github.com/perfvet/perfvet/internal/run/valgrind"
	"github.com/perfvet/perfvet/internal/text/human"
)

const shownFunctions, shownLines = 5, 2

// mostOf lists the functions with most of a count, and the lines with most of theirs.
func mostOf(noun string, lines valgrind.Lines) []string {
	rows := [][]string{{"most " + noun, "", ""}}
	for _, f := range rankLines(nil, lines) {
		rows = append(rows, []string{f.name, human.Number(f.after), human.Percent(f.after / lines.Total())})
	}
	if len(rows) == 1 {
		return nil
	}
	return human.Table(rows)
}

// grownLines lists the functions that grew most from one arm to the other, and the lines of theirs that did.
func grownLines(noun string, arms []*arm, before, after valgrind.Lines) []string {
	rows := [][]string{{noun + " that grew", strings.TrimPrefix(arms[0].label, "arm="), strings.TrimPrefix(arms[1].label, "arm="), ""}}
	for _, f := range rankLines(renamed(before, after), after) {
		factor := "new"
		if f.before > 0 {
			factor = human.Times(f.after / f.before)
		}
		rows = append(rows, []string{f.name, human.Number(f.before), human.Number(f.after), factor})
	}
	if len(rows) == 1 {
		return []string{"no function's " + noun + " grew"}
	}
	return human.Table(rows)
}

// renamed returns before with the names that its functions have in after. A
// closure has another name in each place that the function round it is inlined.
func renamed(before, after valgrind.Lines) valgrind.Lines {
	present, holder := map[string]bool{}, map[symtab.Place]string{}
	for place := range after {
		present[place.Function] = true
		holder[symtab.Place{File: place.File, Line: place.Line}] = place.Function
	}
	own := map[string]bool{}
	for place := range before {
		own[place.Function] = true
	}
	lines := valgrind.Lines{}
	for place, n := range before {
		if name := holder[symtab.Place{File: place.File, Line: place.Line}]; name != "" && !own[name] && !present[place.Function] {
			place.Function = name
		}
		lines[place] += n
	}
	return lines
}

// A change is a count of one function or line, in two arms.
type change struct {
	name          string
	before, after float64
}

func byGrowth(a, b change) int {
	return cmp.Or(cmp.Compare(b.after-b.before, a.after-a.before), cmp.Compare(a.name, b.name))
}

// rankLines returns the functions that grew most, each followed by its lines that did.
func rankLines(before, after valgrind.Lines) (ranked []change) {
	functions, lines := map[string]change{}, map[string][]change{}
	places := maps.Clone(after)
	maps.Copy(places, before)
	for place := range places {
		f := functions[place.Function]
		functions[place.Function] = change{place.Function, f.before + before[place], f.after + after[place]}
		if place.Line > 0 && after[place] > before[place] {
			line := change{fmt.Sprintf("  %s:%d", path.Base(place.File), place.Line), before[place], after[place]}
			lines[place.Function] = append(lines[place.Function], line)
		}
	}
	sorted := slices.SortedFunc(maps.Values(functions), byGrowth)
	for _, f := range sorted[:min(len(sorted), shownFunctions)] {
		// What is a hundredth of the first is beside the point.
		if f.after <= f.before || f.after-f.before < (sorted[0].after-sorted[0].before)/100 {
			break
		}
		own := slices.SortedFunc(slices.Values(lines[f.name]), byGrowth)
		f.name = funcname.Short(f.name)
		ranked = append(append(ranked, f), own[:min(len(own), shownLines)]...)
	}
	return ranked
}
