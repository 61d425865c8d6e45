package report

import (
	"slices"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/report/chart"
)

// addPhases stacks the phases of each point's episode: cold and warm if the
// points are few, and else warm alone.
func (s *section) addPhases() {
	all := slices.DeleteFunc(slices.Clone(s.points), func(p *point) bool {
		return !slices.ContainsFunc(p.phases(), func(phase results.Phase) bool { return !phase.Reference })
	})
	points := first(all, maxBars)
	title, times := "time by phase", episodeTimes[:2]
	if len(points) > 4 {
		title, times = "warm time by phase", episodeTimes[1:2]
	}
	sc := barScale(points, times)
	c := chart.Bars{Title: title, Subtitle: s.subtitle(firstOf(len(points), len(all))), Label: axisLabel(quantity(results.Warm), sc, false)}
	var colours ordered[string]
	stacked := false
	for _, p := range points {
		for _, m := range times {
			bar, ok := stack(p, m.unit, sc, &colours)
			if !ok {
				continue
			}
			stacked = stacked || len(bar.Segments) > 1
			name := label(p, s.naming)
			if len(times) > 1 {
				name = joined(", ", name, m.name)
			}
			c.Rows = append(c.Rows, chart.Row{Name: name, Bars: []chart.Bar{bar}})
		}
	}
	if !stacked && len(colours.values) < 2 {
		return // it would repeat the chart of times
	}
	c.Series = colours.values
	s.addFigure("phases", title, c)
}

// stack returns the phases of p's episode in one of its units, and adds their names to colours.
// The rest is time in no phase, or in one for which the chart has no colour left.
func stack(p *point, unit string, sc scale, colours *ordered[string]) (bar chart.Bar, ok bool) {
	episode, ok := p.Stat(unit)
	rest := episode.Median
	for _, phase := range p.phases() {
		name := printable(phase.Name)
		stat, timed := p.Stat(results.PhaseUnit(phase.Name, unit))
		if ok && timed && !phase.Reference && (colours.has(name) || len(colours.values) < chart.Rest) {
			bar.Segments = append(bar.Segments, chart.Segment{Series: colours.add(name), Length: stat.Median / sc.size})
			rest -= stat.Median
		}
	}
	if len(bar.Segments) == 0 {
		return chart.Bar{}, false
	}
	// Medians need not add up, so a sliver is no evidence of time outside the phases.
	if rest > 0.02*episode.Median {
		bar.Segments = append(bar.Segments, chart.Segment{Series: chart.Rest, Length: rest / sc.size})
	}
	bar.Text = amount(episode.Median, unit)
	return bar, true
}

func (s *section) phasesTable() table {
	t := table{Title: "Phases"}
	t.head(words("point", "phase", "path")...)
	t.head(numbers("cold", "warm", "steady", "share of warm")...)
	for _, what := range s.rates {
		t.head(numbers(quantity(results.RateUnit("", what)))...)
	}
	for _, p := range s.points {
		episode, _ := p.Stat(results.Warm)
		for _, phase := range p.phases() {
			if len(t.Rows) == maxRows {
				t.more++
				continue
			}
			row := []cell{s.pointCell(p), {Text: phase.Name}, {Text: phase.Path}}
			for _, fig := range episodeTimes {
				row = append(row, statCell(p, results.PhaseUnit(phase.Name, fig.unit)))
			}
			var share cell
			if warm, ok := p.Stat(results.PhaseUnit(phase.Name, results.Warm)); phase.Reference {
				row[1].Detail = "reference, outside the total"
			} else if ok {
				share.Text = percent(warm.Median, episode.Median)
			}
			row = append(row, share)
			for _, what := range s.rates {
				row = append(row, statCell(p, results.RateUnit(phase.Name, what)))
			}
			t.add(row...)
		}
	}
	t.Folded = len(t.Rows) > 12
	return t
}
