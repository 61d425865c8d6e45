package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize/english"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/report/chart"
)

// These bound what a section draws. A chart's subtitle says when it shows only a part.
const (
	maxChartUnits = 24  // that get charts
	maxSweeps     = 4   // parameters that get charts
	maxParts      = 3   // charts among which the lines of one sweep are shared
	maxLinePoints = 100 // on one line
	maxBars       = 36  // in one chart
)

// A figure is a chart on the page.
type figure struct {
	File, Alt string
	chart     chart.Chart
	png       func() ([]byte, error) // draws it once
	minor     bool                   // of a unit that comes with every result
}

func (f *figure) write(w io.Writer) error {
	png, err := f.png()
	if err == nil {
		_, err = w.Write(png)
	}
	return err
}

func (s *section) addFigure(name, title string, c chart.Chart) {
	s.Figures = append(s.Figures, &figure{
		File:  "plots/" + s.stem + "." + s.names.name(name) + ".png",
		Alt:   s.Title + ": " + title,
		chart: c,
		png:   sync.OnceValues(c.PNG),
	})
}

// addFigures adds the section's figures, the most telling first, since the page may not have room for all.
func (s *section) addFigures() {
	var chosen, usual []string
	for _, unit := range slices.Concat(s.overall, s.phaseRates) {
		switch {
		case reported(unit):
			chosen = append(chosen, unit)
		case unit != results.Cold && unit != results.Warm && unit != results.Steady && s.varies(unit):
			usual = append(usual, unit)
		}
	}
	chosen = first(chosen, maxChartUnits)
	for _, unit := range chosen {
		s.addUnit(unit)
	}
	s.addPredictions()
	s.addRoofline()
	s.addTimes()
	s.addPhases()
	major := len(s.Figures)
	for _, unit := range first(usual, maxChartUnits-len(chosen)) {
		s.addUnit(unit)
	}
	for _, f := range s.Figures[major:] {
		f.minor = true
	}
}

// Gallery returns the figures to show at once, and those to show on request.
func (s *section) Gallery() (g struct{ Shown, Folded []*figure }) {
	g.Shown = s.Figures
	if i := slices.IndexFunc(s.Figures, func(f *figure) bool { return f.minor }); i > 0 && len(s.Figures)-i > 3 {
		g.Shown, g.Folded = s.Figures[:i], s.Figures[i:]
	}
	return g
}

// varies reports whether a unit has more than one value for a chart to show.
func (s *section) varies(unit string) bool {
	var seen ordered[float64]
	return slices.ContainsFunc(s.points, func(p *point) bool {
		stat, ok := p.Stat(unit)
		return ok && seen.add(stat.Median) > 0
	})
}

// measured returns what an axis that holds all of the measures is of.
func measured(measures []measure) string {
	if measures[0].name != "" { // only an episode's times have names
		return quantity(results.Warm)
	}
	return quantity(measures[0].unit)
}

// addUnit draws a unit against each swept parameter, or else as a bar a point.
func (s *section) addUnit(unit string) {
	what := quantity(unit)
	if unit == results.Warm && s.episodic() {
		what = "warm " + what
	}
	for _, sw := range first(s.sweeps, maxSweeps) {
		s.addLines(unit, what, sw, measure{unit: unit})
	}
	if len(s.sweeps) == 0 && (len(s.points) > 1 || len(s.Figures) == 0 && !s.episodic()) {
		s.addBars(unit, what, measure{unit: unit})
	}
}

// addTimes draws the time of an operation, with cold beside warm beside steady where there are such.
func (s *section) addTimes() {
	times := slices.DeleteFunc(slices.Clone(episodeTimes), func(m measure) bool { return !slices.Contains(s.overall, m.unit) })
	var names []string
	for _, m := range times {
		names = append(names, m.name)
	}
	name, what := strings.Join(names, "-"), english.WordSeries(names, "and")+" time"
	switch {
	case len(times) == 0:
	case !s.episodic():
		s.addUnit(results.Warm)
	case len(s.sweeps) > 0 && len(s.sweeps[0].lines)*len(times) <= 6:
		for _, sw := range first(s.sweeps, maxSweeps) {
			s.addLines(name, what, sw, times...)
		}
	default:
		if len(s.sweeps) > 0 {
			s.addUnit(results.Warm)
		}
		s.addBars(name, what, times...)
	}
}

// extent returns the least of the measures' values at points, and the largest in size.
func extent(points []*point, measures []measure) (lo, hi float64) {
	lo = math.Inf(1)
	for _, p := range points {
		for _, m := range measures {
			if stat, ok := p.Stat(m.unit); ok && chart.Plottable(stat.Median) {
				lo, hi = min(lo, stat.Median), max(hi, math.Abs(stat.Median))
			}
		}
	}
	return lo, hi
}

// barScale returns the scale of a linear axis for the measures' values at points.
func barScale(points []*point, measures []measure) scale {
	_, hi := extent(points, measures)
	return scaleFor(measures[0].unit, hi)
}

// addLines draws a line for each measure on each line of the sweep.
func (s *section) addLines(name, what string, sw sweep, measures ...measure) {
	lines := slices.DeleteFunc(slices.Clone(sw.lines), func(line []*point) bool { return len(having(line, measures)) == 0 })
	if sw.along != s.sweeps[0].along {
		name += "-by-" + sw.along.key
	}
	title := what + " against " + printable(sw.along.key)
	perChart := chart.MaxSeries / len(measures)
	if charts := (len(lines) + perChart - 1) / perChart; 1 < charts && charts <= maxParts {
		perChart = (len(lines) + charts - 1) / charts // six and six, not ten and two
	}
	var moving string
	if len(sw.moving) > 0 {
		moving = printable(sw.along.key) + " also sets " + english.WordSeries(keysOf(sw.moving), "and")
	}
	done := 0
	for part := range slices.Chunk(first(lines, maxParts*perChart), perChart) {
		lo, hi := extent(slices.Concat(part...), measures)
		sc, wide := scaleFor(measures[0].unit, hi), lo > 0 && hi > 100*lo
		if wide { // a linear axis would flatten the small values
			sc = logScale(measures[0].unit, lo, hi)
		}
		c := chart.XY{Title: title, X: sw.along.axis(), Y: chart.Axis{Label: axisLabel(measured(measures), sc, wide), Log: wide}}
		if len(part) > 1 {
			c.Alike = len(measures)
		}
		var shown, thinned string
		if len(part) < len(lines) {
			shown = fmt.Sprintf("lines %d to %d of %s", done+1, done+len(part), whole(len(lines)))
		}
		for _, line := range part {
			if len(line) > maxLinePoints {
				line, thinned = thin(line, maxLinePoints), fmt.Sprintf("%d evenly chosen points a line", maxLinePoints)
			}
			for _, m := range measures {
				series := chart.Series{Name: joined(", ", label(line[0], sw.others), m.name)}
				for _, p := range line {
					if stat, ok := p.Stat(m.unit); ok {
						series.Points = append(series.Points, chart.Point{
							X: sw.along.number(p), Y: stat.Median / sc.size, Low: stat.Low / sc.size, High: stat.High / sc.size,
						})
					}
				}
				c.Series = append(c.Series, series)
			}
		}
		c.Subtitle = s.subtitle(moving, shown, thinned)
		s.addFigure(name, title, c)
		done += len(part)
	}
}

// having returns the points that have any of the measures.
func having(points []*point, measures []measure) []*point {
	return slices.DeleteFunc(slices.Clone(points), func(p *point) bool {
		return !slices.ContainsFunc(measures, func(m measure) bool {
			_, ok := p.Stat(m.unit)
			return ok
		})
	})
}

// subtitle says what a chart is of, so that it can stand alone.
func (s *section) subtitle(notes ...string) string {
	return joined(" · ", append([]string{s.Title, label(s.points[0], s.fixed)}, notes...)...)
}

// firstOf says that only the first shown of all points are drawn, if that is so.
func firstOf(shown, all int) string {
	if shown == all {
		return ""
	}
	return fmt.Sprintf("first %d of %s points", shown, whole(all))
}

// addBars draws a row for each point, with a bar for each measure.
func (s *section) addBars(name, title string, measures ...measure) {
	all := having(s.points, measures)
	points := first(all, maxBars/len(measures))
	sc := barScale(points, measures)
	c := chart.Bars{Title: title, Subtitle: s.subtitle(firstOf(len(points), len(all))), Label: axisLabel(measured(measures), sc, false)}
	for _, m := range measures {
		c.Series = append(c.Series, m.name)
	}
	for _, p := range points {
		row := chart.Row{Name: label(p, s.naming)}
		for i, m := range measures {
			if stat, ok := p.Stat(m.unit); ok {
				row.Bars = append(row.Bars, chart.Bar{
					Segments: []chart.Segment{{Series: i, Length: stat.Median / sc.size}},
					Low:      stat.Low / sc.size, High: stat.High / sc.size, Text: amount(stat.Median, m.unit),
				})
			}
		}
		c.Rows = append(c.Rows, row)
	}
	s.addFigure(name, title, c)
}
