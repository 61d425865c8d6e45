package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/report/chart"
	"github.com/perfvet/perfvet/internal/text/human"
)

// A placing is where an episode or a phase of one point sits under its roof.
type placing struct {
	at *point
	results.Roofline
}

func (s *section) placings() []placing {
	var all []placing
	for _, p := range s.points {
		for _, r := range p.note().Rooflines {
			all = append(all, placing{p, r})
		}
	}
	return all
}

func (s *section) rooflinesTable() table {
	t := table{Title: "Roofline"}
	t.head(words("point", "phase", "limit")...)
	t.head(numbers("FLOP/byte", "achieved", "ceiling", "share", "peak", "bandwidth")...)
	for _, r := range s.placings() {
		share := cell{Text: percent(r.Achieved, r.Ceiling())}
		if r.Achieved > r.Ceiling() {
			share.Verdict, share.Detail = results.Fail, "above the ceiling"
		}
		row := append([]cell{s.pointCell(r.at)}, words(r.Phase, r.Bound(), digits(r.Intensity), human.SI(r.Achieved, "FLOP/s"), human.SI(r.Ceiling(), "FLOP/s"))...)
		t.add(append(append(row, share), words(human.SI(r.Peak, "FLOP/s"), human.SI(r.Bandwidth, "B/s"))...)...)
	}
	t.Folded = len(t.Rows) > 12
	return t
}

func (s *section) addRoofline() {
	const giga, maxRoofs = 1e9, 12
	placings := thin(slices.DeleteFunc(s.placings(), func(r placing) bool {
		return !onLogAxis(r.Peak) || !onLogAxis(r.Bandwidth) || !onLogAxis(r.Intensity) || !onLogAxis(r.Achieved)
	}), maxLinePoints)
	if len(placings) == 0 {
		return
	}
	type roof struct{ peak, bandwidth float64 }
	var roofs ordered[roof]
	var dots []dot
	byPhase := slices.ContainsFunc(placings, func(r placing) bool { return r.Phase != "" })
	lo, hi := math.Inf(1), 0.0
	for _, r := range placings {
		roofs.add(roof{r.Peak, r.Bandwidth})
		ridge := r.Peak / r.Bandwidth
		lo, hi = min(lo, r.Intensity/2, ridge/4), max(hi, r.Intensity*2, ridge*4)
		series, place := s.lineAndPlace(r.at)
		if byPhase {
			series, place = cmp.Or(printable(r.Phase), "episode"), label(r.at, s.naming)
		}
		dots = append(dots, dot{series, chart.Point{X: r.Intensity, Y: r.Achieved / giga, Label: place}})
	}

	c := chart.XY{
		Title: "roofline", Subtitle: s.subtitle("memory bound left of the bend, compute bound right of it"),
		X:      chart.Axis{Label: "intensity (FLOP/byte, log scale)", Log: true},
		Y:      chart.Axis{Label: "GFLOP/s (log scale)", Log: true},
		Series: scatter(dots), Scatter: true,
	}
	for _, r := range thin(roofs.values, maxRoofs) {
		name := fmt.Sprintf("ceiling: %s, %s", human.SI(r.peak, "FLOP/s"), human.SI(r.bandwidth, "B/s"))
		if len(roofs.values) > 1 {
			name = "ceilings, as given for each point"
		}
		c.Guides = append(c.Guides, chart.Series{Name: name, Points: []chart.Point{
			{X: lo, Y: lo * r.bandwidth / giga}, {X: r.peak / r.bandwidth, Y: r.peak / giga}, {X: hi, Y: r.peak / giga},
		}})
	}
	s.addFigure("roofline", c.Title, c)
}
