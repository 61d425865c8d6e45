package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/report/chart"
)

// A forecast is one point of a prediction.
type forecast struct {
	*results.Prediction
	results.Point
	line string // the benchmarks that the prediction is about
	size string // within them, if there are several
}

// held reports whether the measurement is within the allowed factor, either way.
func (f forecast) held() bool {
	return f.Measured <= f.Predicted*f.Factor && f.Predicted <= f.Measured*f.Factor
}

func (s *section) forecasts() []forecast {
	var all []forecast
	for _, p := range s.points {
		for i := range p.note().Predictions {
			pred := &p.Note.Predictions[i]
			for _, at := range pred.Points {
				f := forecast{Prediction: pred, Point: at}
				if len(pred.Points) == 1 {
					f.line, f.size = s.lineAndPlace(p)
				} else { // the note of a series' last size speaks for all of them
					f.line = label(p, s.tests)
					f.size = fmt.Sprintf("n=%d", at.N)
				}
				all = append(all, f)
			}
		}
	}
	return all
}

// lineAndPlace names the line of the longest sweep that p is on, and its place there.
func (s *section) lineAndPlace(p *point) (line, place string) {
	if len(s.sweeps) == 0 {
		return "", label(p, s.naming)
	}
	return label(p, s.sweeps[0].others), label(p, []*param{s.sweeps[0].along})
}

func (s *section) predictionsTable() table {
	t := table{Title: "Predictions"}
	t.head(words("metric", "point")...)
	t.head(numbers("predicted", "measured", "measured ÷ predicted", "allowed", "fitted constant")...)
	for _, f := range s.forecasts() {
		off := cell{Text: ratio(f.Measured, f.Predicted)}
		if !f.held() {
			off.Verdict, off.Detail = results.Fail, "outside"
		}
		var fitted cell
		if f.Fitted != 0 {
			fitted.Text = digits(f.Fitted)
		}
		t.add(cell{Text: f.Metric, Code: true}, cell{Text: joined(" ", f.line, f.size)},
			cell{Text: amount(f.Predicted, f.Unit)}, cell{Text: amount(f.Measured, f.Unit)},
			off, cell{Text: fmt.Sprintf("%g×", f.Factor)}, fitted)
	}
	t.Folded = len(t.Rows) > 12
	return t
}

// addPredictions draws measured against predicted, once for each metric and limit.
func (s *section) addPredictions() {
	type claim struct {
		metric string
		factor float64
	}
	drawable := slices.DeleteFunc(s.forecasts(), func(f forecast) bool { return !onLogAxis(f.Predicted) || !onLogAxis(f.Measured) })
	for _, same := range first(groupBy(drawable, func(f forecast) claim { return claim{f.Metric, f.Factor} }), maxChartUnits) {
		c := predictionChart(thin(same, maxLinePoints))
		c.Subtitle = s.subtitle(printable(same[0].Metric))
		s.addFigure("prediction-"+same[0].Metric, c.Title, c)
	}
}

func onLogAxis(x float64) bool { return x > 0 && chart.Plottable(x) }

func predictionChart(forecasts []forecast) chart.XY {
	lo, hi := math.Inf(1), 0.0
	for _, f := range forecasts {
		lo, hi = min(lo, f.Predicted, f.Measured), max(hi, f.Predicted, f.Measured)
	}
	unit, factor := forecasts[0].Unit, forecasts[0].Factor
	sc := logScale(unit, lo, hi)
	lo, hi = lo/sc.size/1.5, hi/sc.size*1.5
	c := chart.XY{
		Title: "measured against predicted", Scatter: true,
		X:      chart.Axis{Label: axisLabel("predicted "+quantity(unit), sc, true), Log: true},
		Y:      chart.Axis{Label: axisLabel("measured "+quantity(unit), sc, true), Log: true},
		Guides: []chart.Series{{Name: "as predicted", Points: []chart.Point{{X: lo, Y: lo}, {X: hi, Y: hi}}}},
	}
	if factor > 1 {
		c.Band = chart.Series{Name: fmt.Sprintf("within %g×", factor), Points: []chart.Point{
			{X: lo, Y: lo / factor}, {X: hi, Y: hi / factor}, {X: hi, Y: hi * factor}, {X: lo, Y: lo * factor},
		}}
	}
	var dots []dot
	for _, f := range forecasts {
		dots = append(dots, dot{f.line, chart.Point{X: f.Predicted / sc.size, Y: f.Measured / sc.size, Label: f.size}})
	}
	c.Series = scatter(dots)
	return c
}

// A dot is a point of a scatter plot, with the name of its series.
type dot struct {
	series string
	chart.Point
}

// scatter sorts dots into series, or puts them all in one if the colours would run out.
func scatter(dots []dot) []chart.Series {
	groups := groupBy(dots, func(d dot) string { return d.series })
	if len(groups) > chart.MaxSeries {
		for i, d := range dots {
			dots[i].series, dots[i].Label = "", joined(" ", d.series, d.Label)
		}
		groups = [][]dot{dots}
	}
	series := make([]chart.Series, len(groups))
	for i, group := range groups {
		series[i].Name = group[0].series
		for _, d := range group {
			series[i].Points = append(series[i].Points, d.Point)
		}
	}
	return series
}
