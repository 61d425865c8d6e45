// Package chart draws the report's plots as PNG images. It knows nothing of
// benchmarks, and the same chart always gives the same bytes.
package chart

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// A Chart is an [XY] or a [Bars].
type Chart interface {
	// PNG draws the chart. It may be called on several charts at once.
	PNG() ([]byte, error)
}

// MaxSeries is how many series one chart can tell apart.
const MaxSeries = len(palette)

// Plottable reports whether x is a value that an axis can hold.
// Charts leave out any other.
func Plottable(x float64) bool { return x == 0 || 1e-100 < math.Abs(x) && math.Abs(x) < 1e100 }

const (
	width  vg.Length = 480
	margin vg.Length = 12
	dpi              = 168
)

var (
	// The first seven are Okabe and Ito's, which colour-blind readers can tell apart.
	palette = [...]color.Color{
		rgb(0x0072b2), rgb(0xd55e00), rgb(0x009e73), rgb(0xe69f00), rgb(0xcc79a7),
		rgb(0x56b4e9), rgb(0x222222), rgb(0x7b52ab), rgb(0x8c6d31), rgb(0x8a939e),
	}
	ink, muted, faint = rgb(0x1f2328), rgb(0x59636e), rgb(0xe4e8ec)

	shade = color.NRGBA{G: 0x80, B: 0x40, A: 0x1c} // translucent, so that the grid shows through

	titleStyle = style(13, ink)
	labelStyle = style(10, ink)
	noteStyle  = style(9.5, muted)
	pointStyle = style(8.5, muted)
)

func rgb(hex uint32) color.Color {
	return color.RGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 0xff}
}

func style(size vg.Length, c color.Color) text.Style {
	return text.Style{
		Color:   c,
		Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		Handler: plot.DefaultTextHandler,
	}
}

func aligned(s text.Style, x text.XAlignment, y text.YAlignment) text.Style {
	s.XAlign, s.YAlign = x, y
	return s
}

// legible spells out, as Go would, the characters that the font lacks and would draw as nothing.
func legible(s string, sty text.Style) string {
	face := sty.Handler.Cache().Lookup(sty.Font, sty.Font.Size).Face
	var b strings.Builder
	for _, r := range s {
		if glyph, err := face.GlyphIndex(nil, r); err == nil && glyph != 0 {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}

// fit makes s legible, and it in the middle, where names tend to be
// alike, until it is at most room wide.
func fit(s string, sty text.Style, room vg.Length) string {
	const longest = 200 // more than fits any chart
	s = legible(s, sty)
	runes := []rune(s)
	if len(runes) <= longest && sty.Width(s) <= room {
		return s
	}
	for keep := min(len(runes), longest) / 2; ; keep = keep * 9 / 10 {
		short := string(runes[:keep]) + "…" + string(runes[len(runes)-keep:])
		if keep == 0 || sty.Width(short) <= room {
			return short
		}
	}
}

// A key is one entry of a legend.
type key struct {
	name   string
	swatch plot.Thumbnailer
}

func newPlot() *plot.Plot {
	p := plot.New()
	for _, a := range []*plot.Axis{&p.X, &p.Y} {
		a.Tick.Label.Font, a.Tick.Label.Color = noteStyle.Font, muted
		a.Color, a.Tick.Color = muted, muted
		a.Tick.Length, a.Padding = 4, 0
	}
	return p
}

// A frame is the text round a plot. The plot package's own is not used: its
// legend hides data, and its label on a logarithmic axis squeezes the plot.
type frame struct {
	title, subtitle string
	keys            []key
	xLabel, yLabel  string
}

// render draws p at the given height inside the frame.
func (f frame) render(p *plot.Plot, height vg.Length) ([]byte, error) {
	keys := f.keys
	const row, swatch, gap, room vg.Length = 15, 22, 14, width - 2*margin
	top := margin + 20
	if f.subtitle != "" {
		top += row
	}
	places := make([]vg.Point, len(keys)) // from the top left corner
	x := room
	for i := range keys {
		keys[i].name = fit(keys[i].name, labelStyle, room-swatch-gap)
		w := swatch + 4 + labelStyle.Width(keys[i].name)
		if x+w > room {
			x, top = 0, top+row
		}
		places[i] = vg.Point{X: margin + x, Y: top - row/2}
		x += w + gap
	}
	top += 8

	total := top + height + row + margin
	img := vgimg.NewWith(vgimg.UseWH(width, total), vgimg.UseDPI(dpi))
	c := draw.New(img)
	c.FillText(aligned(titleStyle, text.XLeft, text.YTop), vg.Point{X: margin, Y: total - margin}, fit(f.title, titleStyle, room))
	c.FillText(aligned(noteStyle, text.XLeft, text.YTop), vg.Point{X: margin, Y: total - margin - 18}, fit(f.subtitle, noteStyle, room))
	for i, k := range keys {
		at := vg.Point{X: places[i].X, Y: total - places[i].Y}
		k.swatch.Thumbnail(&draw.Canvas{Canvas: img, Rectangle: vg.Rectangle{
			Min: at.Add(vg.Point{Y: -4}), Max: at.Add(vg.Point{X: swatch, Y: 4}),
		}})
		c.FillText(aligned(labelStyle, text.XLeft, text.YCenter), at.Add(vg.Point{X: swatch + 4, Y: 1}), k.name)
	}
	left := margin
	if f.yLabel != "" {
		left += row + 4
	}
	inner := draw.Crop(c, left, -margin-6, margin+row+2, -top)
	p.Draw(inner)
	data := p.DataCanvas(inner)
	upright := aligned(labelStyle, text.XCenter, text.YTop)
	upright.Rotation = math.Pi / 2
	c.FillText(upright, vg.Point{X: margin, Y: data.Center().Y}, fit(f.yLabel, upright, height))
	c.FillText(aligned(labelStyle, text.XCenter, text.YBottom), vg.Point{X: data.Center().X, Y: margin}, fit(f.xLabel, labelStyle, width/2))
	return encode(img.Image())
}

func encode(img image.Image) ([]byte, error) {
	var b bytes.Buffer
	err := png.Encode(&b, img)
	return b.Bytes(), err
}

// A patch is a legend's swatch for a filled area.
type patch struct{ color.Color }

func (p patch) Thumbnail(c *draw.Canvas) { fill(c, p.Color, c.Min.X+8, c.Min.Y, c.Max.X, c.Max.Y) }

func fill(c *draw.Canvas, with color.Color, x0, y0, x1, y1 vg.Length) {
	c.FillPolygon(with, []vg.Point{{X: x0, Y: y0}, {X: x1, Y: y0}, {X: x1, Y: y1}, {X: x0, Y: y1}})
}
