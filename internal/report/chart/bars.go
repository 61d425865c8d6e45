package chart

import (
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Bars is a chart of horizontal bars, in rows from the top down.
type Bars struct {
	Title, Subtitle string
	Label           string   // of the axis
	Series          []string // what each colour stands for; at most Rest
	Rows            []Row
}

// A Row is bars that lie side by side under one name.
type Row struct {
	Name string
	Bars []Bar
}

// A Bar is a stack of segments, with an interval round its end unless Low equals High.
type Bar struct {
	Segments  []Segment
	Low, High float64
	Text      string // beyond its end
}

// A Segment is a length in the colour of a series.
type Segment struct {
	Series int
	Length float64
}

// Rest is the grey series, for what a bar's named segments leave over.
const Rest = MaxSeries - 1

// The rows' geometry, in points. The vertical axis counts points down from zero.
const barHeight, barGap, rowGap = 11, 1.5, 8

func (r Row) height() float64 { return float64(len(r.Bars))*(barHeight+barGap) + rowGap }

// PNG implements [Chart].
func (ch Bars) PNG() ([]byte, error) {
	p := newPlot()
	p.Add(&plotter.Grid{Vertical: gridLine}, rows(ch.Rows))
	lengths := span{}
	var names []plot.Tick
	depth, rest := 0.0, false
	for _, r := range ch.Rows {
		names = append(names, plot.Tick{Value: -depth - r.height()/2, Label: fit(r.Name, labelStyle, width*0.52) + " "})
		depth += r.height()
		for _, b := range r.Bars {
			rest = rest || slices.ContainsFunc(b.Segments, func(s Segment) bool { return s.Series == Rest })
			for _, x := range append(b.ends(), b.interval()...) {
				lengths.add(x)
			}
		}
	}
	lengths.hi += (lengths.hi - lengths.lo) * 0.25 // for the texts
	Axis{}.apply(&p.X, lengths)
	p.Y.Min, p.Y.Max = -max(depth, 1), 0
	p.Y.Tick.Marker, p.Y.Tick.Length, p.Y.Tick.Label.Color = plot.ConstantTicks(names), 0, ink

	var keys []key
	for i, name := range ch.Series {
		if name != "" {
			keys = append(keys, key{name, patch{palette[i%MaxSeries]}})
		}
	}
	if rest {
		keys = append(keys, key{"the rest", patch{palette[Rest]}})
	}
	const axisHeight = 20
	return frame{title: ch.Title, subtitle: ch.Subtitle, keys: keys, xLabel: ch.Label}.render(p, vg.Length(depth)+axisHeight)
}

// ends returns where the bar starts, and where each segment ends.
func (b Bar) ends() []float64 {
	ends := []float64{0}
	for i, s := range b.Segments {
		if ends = append(ends, ends[i]); Plottable(s.Length) {
			ends[i+1] += s.Length
		}
	}
	return ends
}

func (b Bar) interval() []float64 {
	if b.Low == b.High || !Plottable(b.Low) || !Plottable(b.High) {
		return nil
	}
	return []float64{b.Low, b.High}
}

type rows []Row

func (rs rows) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	depth := 0.0
	for _, r := range rs {
		for i, b := range r.Bars {
			top := depth + (rowGap+barGap)/2 + float64(i)*(barHeight+barGap)
			y0, y1 := y(-top), y(-top-barHeight)
			middle := (y0 + y1) / 2
			ends := b.ends()
			for j, s := range b.Segments {
				fill(&c, palette[s.Series%MaxSeries], x(ends[j]), y0, x(ends[j+1]), y1)
			}
			reach := max(0, ends[len(ends)-1])
			if bounds := b.interval(); bounds != nil {
				line := draw.LineStyle{Color: ink, Width: 0.8}
				c.StrokeLine2(line, x(b.Low), middle, x(b.High), middle)
				for _, bound := range bounds {
					c.StrokeLine2(line, x(bound), middle-2.5, x(bound), middle+2.5)
				}
				reach = max(reach, b.High)
			}
			c.FillText(aligned(pointStyle, text.XLeft, text.YCenter), vg.Point{X: x(reach) + 4, Y: middle + 1}, b.Text)
		}
		depth += r.height()
	}
}
