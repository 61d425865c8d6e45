package report

import (
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/report/dataset"
)

// unitsPerTable is how many columns of figures fit a screen.
const unitsPerTable = 9

// A section is a family as the page shows it.
type section struct {
	Title, Subtitle string
	Anchor          string
	Verdict         results.Verdict
	Checks          []table // none or one
	Figures         []*figure
	Tables          []table
	Data            []string // its CSV files

	*family
	design
	stem  string // of its files
	names namer  // of its figures

	overall    []string // units that are not of one phase
	rates      []string // what those of overall that are per second count: tokens
	phaseRates []string // the units of the same rates within phases
}

// newSection lays out f. machine is its machine's name, if the page has several.
func newSection(f *family, machine string, files namer) *section {
	s := &section{family: f, design: f.design(), Verdict: tallyOf(f).verdict(), names: namer{}}
	s.Title = printable(joined(", ", f.title, machine))
	s.stem = files.name(s.Title)
	s.Anchor = strings.ToLower(s.stem)
	s.Data = []string{"data/" + s.stem + ".csv", "data/" + s.stem + ".summary.csv"}
	s.Subtitle = printable(joined(" · ", f.pkg, label(f.points[0], s.fixed)))
	if machine != "" {
		s.Subtitle = joined(" · ", s.Subtitle, printable(describeMachines([]dataset.Machine{f.Machine})[0]))
	}

	s.sortUnits()
	s.Checks = finished(s.checksTable())
	s.Tables = finished(append(s.resultTables(),
		s.phasesTable(), s.predictionsTable(), s.rooflinesTable(), s.shapesTable(), s.profilesTable())...)
	s.addFigures()
	return s
}

// sortUnits tells the units of phases, which have a table of their own, from the rest.
func (s *section) sortUnits() {
	var phases ordered[string]
	for _, p := range s.points {
		for _, phase := range p.phases() {
			phases.add(phase.Name)
		}
	}
	ofPhase := map[string]bool{}
	for _, phase := range phases.values {
		for _, m := range episodeTimes {
			ofPhase[results.PhaseUnit(phase, m.unit)] = true
		}
	}
	for _, unit := range s.units() { // an episode's rate precedes those of its phases
		what, isRate := strings.CutSuffix(unit, "/s")
		switch {
		case ofPhase[unit] && isRate:
			s.phaseRates = append(s.phaseRates, unit)
		case !ofPhase[unit]:
			s.overall = append(s.overall, unit)
			if isRate && len(s.rates) < unitsPerTable {
				s.rates = append(s.rates, what)
				for _, phase := range phases.values {
					ofPhase[results.RateUnit(phase, what)] = true
				}
			}
		}
	}
}

// pointCell names a point. It is empty in a family of one, and then its column is dropped.
func (s *section) pointCell(p *point) cell { return cell{Text: label(p, s.naming)} }

func statCell(p *point, unit string) cell {
	stat, ok := p.Stat(unit)
	if !ok {
		return cell{}
	}
	return cell{Text: amount(stat.Median, unit), Detail: spread(stat), Spread: stat.Low != stat.High}
}

func isCount(unit string) bool { return strings.HasSuffix(unit, results.CallsSuffix) }

// resultTables has a column for each unit, in as many tables as it takes to fit a screen.
func (s *section) resultTables() []table {
	const maxTables = 6
	kind := func(unit string) [2]bool {
		return [2]bool{isCount(unit), len(s.overall) > unitsPerTable && reported(unit)}
	}
	var parts [][]string
	for _, alike := range groupBy(s.overall, kind) {
		width := unitsPerTable
		if isCount(alike[0]) {
			width /= 2 // functions have long names
		}
		parts = slices.AppendSeq(parts, slices.Chunk(alike, width))
	}
	var tables []table
	for i, units := range first(parts, maxTables) {
		t := table{Title: "Results"}
		params := s.varying
		if i > 0 {
			t.Title, params = "Results, continued", s.naming
		}
		if isCount(units[0]) {
			t.Title, t.Caption = "Calls", "In a cold episode."
		}
		if i == maxTables-1 && len(parts) > maxTables {
			t.Caption = joined(" ", t.Caption, "Further units are in the CSV files.")
		}
		s.fillResults(&t, params, units, i == 0)
		tables = append(tables, t)
	}
	return tables
}

func (s *section) fillResults(t *table, params []*param, units []string, withRuns bool) {
	type column struct {
		head cell
		of   func(*point) cell
	}
	var columns []column
	for _, par := range params {
		columns = append(columns, column{
			cell{Text: par.key, Number: par.numbers != nil},
			func(p *point) cell { return cell{Text: p.values[par.column]} },
		})
	}
	number := func(head string, of func(*point) cell) {
		columns = append(columns, column{cell{Text: head, Number: true}, of})
	}
	if withRuns {
		number("runs", func(p *point) cell { return cell{Text: whole(len(p.Runs))} })
	}
	for _, unit := range units {
		number(s.heading(unit), func(p *point) cell { return statCell(p, unit) })
		if unit == results.Steady {
			number("cold ÷ steady", func(p *point) cell {
				cold, ok := p.Stat(results.Cold)
				if steady, _ := p.Stat(results.Steady); ok {
					return cell{Text: ratio(cold.Median, steady.Median)}
				}
				return cell{}
			})
		}
	}

	for _, c := range columns {
		t.head(c.head)
	}
	for _, p := range first(s.points, maxRows) {
		row := make([]cell, len(columns))
		for i, c := range columns {
			row[i] = c.of(p)
		}
		t.add(row...)
	}
	t.more = len(s.points) - len(t.Rows)
}

// heading returns the name of a unit's column, whose cells carry their own multiple.
func (s *section) heading(unit string) string {
	if i := slices.IndexFunc(episodeTimes, func(f measure) bool { return f.unit == unit }); i >= 0 && s.episodic() {
		return episodeTimes[i].name
	}
	return strings.TrimSuffix(quantity(unit), results.CallsSuffix)
}

// episodic reports whether the family has times other than a plain benchmark's.
func (s *section) episodic() bool {
	return slices.Contains(s.overall, results.Cold) || slices.Contains(s.overall, results.Steady)
}
