package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// XY is a line chart or a scatter plot.
type XY struct {
	Title, Subtitle string
	X, Y            Axis
	Series          []Series // at most MaxSeries
	Scatter         bool     // points are not joined
	Alike           int      // if more than 1, so many series in a row share a colour

	// Guides are lines to judge the points by. They look alike, and only the
	// first name among them is in the legend.
	Guides []Series
	// Band is the outline of an area behind the points.
	Band Series
}

// A Series is points that belong together. It is in the legend if it has a name.
type Series struct {
	Name   string
	Points []Point
}

// A Point is a value with an interval round its Y, unless Low equals High.
// Its label is drawn if there is room.
type Point struct {
	X, Y, Low, High float64
	Label           string
}

// PNG implements [Chart].
func (ch XY) PNG() ([]byte, error) {
	p := newPlot()
	p.Add(&plotter.Grid{Vertical: gridLine, Horizontal: gridLine})
	xs, ys := noSpan, noSpan
	drawable := func(s Series) []Point {
		points := slices.DeleteFunc(slices.Clone(s.Points), func(pt Point) bool { return !ch.X.holds(pt.X) || !ch.Y.holds(pt.Y) })
		for i, pt := range points {
			if pt.Low == pt.High || !ch.Y.holds(pt.Low) || !ch.Y.holds(pt.High) {
				points[i].Low, points[i].High = pt.Y, pt.Y
			}
			xs.add(pt.X)
			ys.add(points[i].Low)
			ys.add(points[i].High)
		}
		return points
	}

	var keys, guideKeys []key
	var all labels
	p.Add(band(drawable(ch.Band)))
	for _, g := range ch.Guides {
		t := &trace{points: drawable(g), line: draw.LineStyle{Color: muted, Width: 1.2}}
		p.Add(t)
		all.guides = append(all.guides, t.points)
		if g.Name != "" && guideKeys == nil {
			guideKeys = []key{{g.Name, t}}
		}
	}
	if ch.Band.Name != "" {
		guideKeys = append(guideKeys, key{ch.Band.Name, patch{shade}})
	}
	crowded := slices.ContainsFunc(ch.Series, func(s Series) bool { return len(s.Points) > dense }) // and so without dashes
	for i, s := range ch.Series {
		colour, form := i, i
		if ch.Alike > 1 && !crowded {
			colour, form = i/ch.Alike, i%ch.Alike
		}
		t := newTrace(colour, form, drawable(s), !ch.Scatter)
		p.Add(t)
		all.points = append(all.points, t.points...)
		if s.Name != "" {
			keys = append(keys, key{s.Name, t})
		}
	}
	if ch.Scatter {
		p.Add(all)
	}
	ch.X.apply(&p.X, xs)
	ch.Y.apply(&p.Y, ys)
	return frame{ch.Title, ch.Subtitle, append(keys, guideKeys...), ch.X.Label, ch.Y.Label}.render(p, 215)
}

var gridLine = draw.LineStyle{Color: faint, Width: 0.6}

// A trace draws a series. Neighbours in the palette differ in marker and
// dashes too, so that one which lies on another hides nothing.
type trace struct {
	points []Point
	line   draw.LineStyle  // of no width, for none
	marker draw.GlyphStyle // of no shape, for none
}

// dense is the number of points beyond which markers and dashes would merge into a smear.
const dense = 40

func newTrace(colour, form int, points []Point, joined bool) *trace {
	shapes := []marker{{corners: 24, radius: 3.8}, {corners: 4, radius: 3.4}, {corners: 3, radius: 4}, {corners: 4, radius: 3.8, turn: math.Pi / 4}}
	dashes := [][]vg.Length{nil, {5, 3}, {1.5, 2}}
	t := &trace{points: points, marker: draw.GlyphStyle{Color: palette[colour%MaxSeries], Radius: 1, Shape: shapes[form%len(shapes)]}}
	if joined {
		t.line = draw.LineStyle{Color: t.marker.Color, Width: 1.5, Dashes: dashes[form%len(dashes)]}
		if len(points) > dense {
			t.marker.Radius, t.line.Width, t.line.Dashes = 0.4, 1, nil
		}
	}
	return t
}

func (t *trace) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	path := place(t.points, x, y)
	// Segment by segment: the rasteriser's time is quadratic in a path's zigzags.
	for i := 1; i < len(path) && t.line.Width > 0; i++ {
		c.StrokeLines(t.line, path[i-1:i+1])
	}
	for i, pt := range t.points {
		if at := path[i].X; pt.Low != pt.High {
			lo, hi := y(pt.Low), y(pt.High)
			c.StrokeLines(draw.LineStyle{Color: t.marker.Color, Width: 0.9},
				[]vg.Point{{X: at, Y: lo}, {X: at, Y: hi}},
				[]vg.Point{{X: at - 3, Y: lo}, {X: at + 3, Y: lo}},
				[]vg.Point{{X: at - 3, Y: hi}, {X: at + 3, Y: hi}})
		}
		c.DrawGlyphNoClip(t.marker, path[i])
	}
}

func (t *trace) Thumbnail(c *draw.Canvas) {
	middle := c.Center()
	if t.line.Width > 0 {
		c.StrokeLine2(t.line, c.Min.X, middle.Y, c.Max.X, middle.Y)
	} else {
		middle.X = c.Max.X - 5
	}
	c.DrawGlyphNoClip(t.marker, middle)
}

func place(points []Point, x, y func(float64) vg.Length) []vg.Point {
	path := make([]vg.Point, len(points))
	for i, pt := range points {
		path[i] = vg.Point{X: x(pt.X), Y: y(pt.Y)}
	}
	return path
}

// A marker is a regular polygon, whose radius a style's Radius multiplies.
type marker struct {
	corners      int
	radius, turn float64
}

func (m marker) DrawGlyph(c *draw.Canvas, sty draw.GlyphStyle, at vg.Point) {
	outline := make([]vg.Point, m.corners)
	for i := range outline {
		sin, cos := math.Sincos(m.turn + 2*math.Pi*float64(i)/float64(m.corners))
		outline[i] = at.Add(vg.Point{X: vg.Length(m.radius * sin), Y: vg.Length(m.radius * cos)}.Scale(sty.Radius))
	}
	c.FillPolygon(sty.Color, outline)
}

type band []Point

func (b band) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	c.FillPolygon(shade, place(b, x, y))
}

// labels names each point on the first side where the name covers no marker, guide or other name.
type labels struct {
	points []Point
	guides [][]Point
}

func (l labels) Plot(c draw.Canvas, p *plot.Plot) {
	const most = 40
	if len(l.points) > most {
		return
	}
	x, y := p.Transforms(&c)
	places := place(l.points, x, y)
	var taken []vg.Rectangle
	for _, at := range places {
		taken = append(taken, vg.Rectangle{Min: at.Sub(vg.Point{X: 3, Y: 3}), Max: at.Add(vg.Point{X: 3, Y: 3})})
	}
	for _, guide := range l.guides {
		path := place(guide, x, y)
		for i := 1; i < len(path); i++ {
			const steps = 200 // finer than a letter
			for step := range steps {
				at := path[i-1].Add(path[i].Sub(path[i-1]).Scale(vg.Length(step) / steps))
				taken = append(taken, vg.Rectangle{Min: at, Max: at})
			}
		}
	}
	for i, pt := range l.points {
		// In a crowd, a name could be any point's.
		if slices.ContainsFunc(slices.Concat(places[:i], places[i+1:]), func(other vg.Point) bool {
			return math.Hypot(float64(other.X-places[i].X), float64(other.Y-places[i].Y)) < 12
		}) {
			continue
		}
		name := fit(pt.Label, pointStyle, width/3)
		w, h := pointStyle.Width(name), pointStyle.Font.Size
		for _, offset := range []vg.Point{
			{X: 6, Y: -h * 0.8}, {X: -6 - w, Y: -h * 0.2}, {X: -w / 2, Y: -h - 5}, {X: -w / 2, Y: 5}, {X: 4, Y: -h - 4}, {X: -4 - w, Y: 4},
		} {
			corner := places[i].Add(offset)
			box := vg.Rectangle{Min: corner, Max: corner.Add(vg.Point{X: w, Y: h})}
			if c.Contains(box.Min) && c.Contains(box.Max) && !slices.ContainsFunc(taken, func(r vg.Rectangle) bool { return overlap(r, box) }) {
				c.FillText(aligned(pointStyle, text.XLeft, text.YBottom), corner, name)
				taken = append(taken, box)
				break
			}
		}
	}
}

func overlap(a, b vg.Rectangle) bool {
	return a.Min.X < b.Max.X && b.Min.X < a.Max.X && a.Min.Y < b.Max.Y && b.Min.Y < a.Max.Y
}
