package chart

import (
	"bytes"
	"image"
	"image/png"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/plot"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/testutil/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func TestAxisHoldsItsDataBetweenTicks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := Axis{Log: rapid.Bool().Draw(t, "log")}
		data := noSpan
		for _, x := range rapid.SliceOfN(rapid.Float64().Filter(a.holds), 1, 3).Draw(t, "values") {
			data.add(x)
		}
		var got plot.Axis
		a.apply(&got, data)
		assert.LessOrEqual(t, got.Min, data.lo)
		assert.GreaterOrEqual(t, got.Max, data.hi)
		labels := map[string]bool{}
		for _, tick := range got.Tick.Marker.Ticks(got.Min, got.Max) {
			labels[tick.Label] = true
		}
		assert.InDelta(t, 6, len(labels), 4, "want 2 to 10 ticks")
	})
}

func TestCrowdedTicksAreThinned(t *testing.T) {
	var a Axis
	for i := range 1000 {
		a.Ticks = append(a.Ticks, Tick{float64(i), "1000"})
	}
	got := plot.New().X
	a.apply(&got, span{0, 999})
	assert.InDelta(t, 12, len(got.Tick.Marker.Ticks(0, 999)), 4)
}

func TestFit(t *testing.T) {
	assert.Equal(t, "short", fit("short", labelStyle, 100))
	long := fit("start"+strings.Repeat("é", 10_000)+"end", labelStyle, 100)
	assert.Regexp(t, `^starté*…é*end$`, long)
	assert.LessOrEqual(t, labelStyle.Width(long), labelStyle.Font.Size*10)
}

func TestNoCharacterIsDrawnAsNothing(t *testing.T) {
	assert.Equal(t, `µs é я \u70b9`, fit("µs é я 点", labelStyle, width))
}

// area returns how many pixels have the colour of a series.
func area(t *testing.T, c Chart) (pixels [2]int) {
	data, err := c.PNG()
	require.NoError(t, err)
	decoded, err := png.Decode(bytes.NewReader(data))
	require.NoError(t, err)
	img := decoded.(*image.RGBA)
	for y := range img.Rect.Dy() {
		for x := range img.Rect.Dx() {
			for i := range pixels {
				if img.RGBAAt(x, y) == palette[i] {
					pixels[i]++
				}
			}
		}
	}
	return pixels
}

func TestSegmentsAreToScale(t *testing.T) {
	pixels := area(t, Bars{Rows: []Row{{Bars: []Bar{{Segments: []Segment{{0, 3}, {1, 1}}}}}}})
	assert.InEpsilon(t, 3*pixels[1], pixels[0], 0.02)
}

func TestSeriesThatCoincideBothShow(t *testing.T) {
	line := Series{Points: []Point{{X: 1, Y: 1}, {X: 2, Y: 3}}}
	pixels := area(t, XY{Series: []Series{line, line}})
	assert.Greater(t, min(pixels[0], pixels[1]), 300)
}

func TestAlikeSeriesShareAColourIfDashesTellThemApart(t *testing.T) {
	short := Series{Points: []Point{{X: 1, Y: 1}, {X: 2, Y: 3}}}
	assert.Zero(t, area(t, XY{Series: []Series{short, short}, Alike: 2})[1])
	long := Series{Points: slices.Repeat(short.Points, dense)}
	assert.Positive(t, area(t, XY{Series: []Series{long, short}, Alike: 2})[1])
}

func TestValuesThatNoAxisHolds(t *testing.T) {
	var points []Point
	var bars []Bar
	for _, x := range []float64{0, -1, 1, 5e-324, math.MaxFloat64, math.Inf(1), math.NaN()} {
		points = append(points, Point{X: 1, Y: x, Low: -x, High: x, Label: "点"}, Point{X: x, Y: 1})
		bars = append(bars, Bar{Segments: []Segment{{0, x}}, Low: -x, High: x})
	}
	for _, c := range []Chart{
		XY{Series: []Series{{Points: points}}},
		XY{X: Axis{Log: true}, Y: Axis{Log: true}, Scatter: true, Series: []Series{{Points: points}}},
		Bars{Rows: []Row{{Bars: bars}}},
	} {
		assert.Positive(t, area(t, c)[0], "the other values are drawn")
	}
	assert.Zero(t, area(t, XY{Y: Axis{Log: true}}))
	assert.Zero(t, area(t, Bars{}))
}
