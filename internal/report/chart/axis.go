package chart

import (
	"math"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/plot"
)

// An Axis says how one coordinate is shown.
type Axis struct {
	Label string
	Log   bool // only positive values are drawn

	// Ticks are the values that matter, in rising order, such as those that a
	// parameter took. If there are any, the axis spans them; otherwise it
	// spans the data at round numbers, and if it is linear, zero too.
	Ticks []Tick
}

// A Tick is a labelled place on an axis.
type Tick struct {
	Value float64
	Label string
}

func (a Axis) holds(x float64) bool { return Plottable(x) && (!a.Log || x > 0) }

// A span is the least and the greatest of some values.
type span struct{ lo, hi float64 }

var noSpan = span{math.Inf(1), math.Inf(-1)}

func (s *span) add(x float64) { s.lo, s.hi = min(s.lo, x), max(s.hi, x) }

// apply sets up to so that it shows data.
func (a Axis) apply(to *plot.Axis, data span) {
	if data == noSpan {
		data = span{1, 1}
	}
	var ticks []plot.Tick
	if a.Log {
		to.Scale = plot.LogScale{}
		spare := max(math.Pow(data.hi/data.lo, 0.05), 1.05)
		to.Min, to.Max = data.lo/spare, data.hi*spare
		if len(a.Ticks) == 0 {
			ticks = logTicks(to)
		}
	} else {
		if len(a.Ticks) == 0 {
			data.add(0)
		}
		spare := (data.hi - data.lo) * 0.05
		if spare == 0 {
			spare = max(1, math.Abs(data.hi))
		}
		to.Min, to.Max = data.lo-spare, data.hi+spare
		if len(a.Ticks) == 0 {
			if data.lo == 0 {
				to.Min = 0
			}
			ticks = linearTicks(to.Min, to.Max)
		}
	}
	to.Tick.Marker = plot.ConstantTicks(append(ticks, a.spaced(to)...))
}

// spaced returns those of a.Ticks whose labels do not touch on a horizontal axis.
func (a Axis) spaced(on *plot.Axis) []plot.Tick {
	const length = float64(width) - 100
	var ticks []plot.Tick
	taken := math.Inf(-1)
	for _, t := range a.Ticks {
		if !a.holds(t.Value) || t.Value < on.Min || t.Value > on.Max {
			continue
		}
		if at := on.Norm(t.Value) * length; at > taken {
			label := fit(t.Label, noteStyle, 80)
			if half := float64(noteStyle.Width(label)) / 2; at-half > taken {
				ticks, taken = append(ticks, plot.Tick{Value: t.Value, Label: label}), at+half+8
			}
		}
	}
	return ticks
}

func linearTicks(lo, hi float64) []plot.Tick {
	const most = 8
	power := math.Pow(10, math.Floor(math.Log10((hi-lo)/most)))
	steps := []float64{power, 2 * power, 5 * power, 10 * power}
	step := steps[max(0, slices.IndexFunc(steps, func(s float64) bool { return (hi-lo)/s <= most*1.001 }))]
	var ticks []plot.Tick
	for i := math.Ceil(lo / step); i*step <= hi; i++ {
		ticks = append(ticks, roundTick(i*step))
	}
	return ticks
}

// logTicks widens a short axis to round numbers, so that it has at least two.
func logTicks(a *plot.Axis) []plot.Tick {
	decades := math.Log10(a.Max / a.Min)
	leads, stride := []float64{1}, max(1, math.Ceil(decades/8))
	if decades < 3.5 {
		leads = []float64{1, 2, 5}
	}
	var round []float64
	for e := math.Floor(math.Log10(a.Min)) - stride; e <= math.Log10(a.Max)+2*stride; e += stride {
		for _, lead := range leads {
			round = append(round, lead*math.Pow(10, e))
		}
	}
	first, _ := slices.BinarySearch(round, a.Min)
	end, _ := slices.BinarySearch(round, a.Max)
	if end-first < 2 {
		first, end = first-1, end+1
		a.Min, a.Max = round[first], round[end-1]
	}
	var ticks []plot.Tick
	for _, x := range round[first:end] {
		ticks = append(ticks, roundTick(x))
	}
	return ticks
}

func roundTick(x float64) plot.Tick {
	label := strconv.FormatFloat(x, 'g', 6, 64)
	switch size := math.Abs(x); {
	case size == 0:
		label = "0" // not -0
	case 1000 <= size && size < 1e7:
		label = humanize.Commaf(math.Round(x))
	}
	return plot.Tick{Value: x, Label: label}
}
