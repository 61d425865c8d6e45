package dataset

import (
	"iter"

	"golang.org/x/perf/benchmath"
)

// A Stat sums up a benchmark's runs in one unit.
type Stat struct {
	Unit      string
	Runs      int
	Median    float64
	Low, High float64 // equal to Median if Interval is None
	Interval  Interval
}

// An Interval says what the bounds of a [Stat] are.
type Interval string

// The kinds of interval.
const (
	None       Interval = ""
	Range      Interval = "range" // of the runs, when they are too few for better
	Confidence Interval = "95%"   // of the median
)

// Stats returns the benchmark's figures, in the order in which their units first appear.
func (b *Benchmark) Stats() iter.Seq[Stat] {
	return func(yield func(Stat) bool) {
		for _, s := range b.stats {
			if !yield(s) {
				return
			}
		}
		if len(b.Runs) == 1 {
			for _, v := range b.Runs[0].Values {
				if !yield(single(v.Unit, v.Value)) {
					return
				}
			}
		}
	}
}

// Stat returns the benchmark's figure in a unit.
func (b *Benchmark) Stat(unit string) (Stat, bool) {
	for s := range b.Stats() {
		if s.Unit == unit {
			return s, true
		}
	}
	return Stat{}, false
}

func single(unit string, x float64) Stat {
	return Stat{Unit: unit, Runs: 1, Median: x, Low: x, High: x}
}

func summarise(runs []Run) []Stat {
	var units []string
	samples := map[string][]float64{}
	for _, r := range runs {
		for _, v := range r.Values {
			if samples[v.Unit] == nil {
				units = append(units, v.Unit)
			}
			samples[v.Unit] = append(samples[v.Unit], v.Value)
		}
	}
	stats := make([]Stat, len(units))
	for i, unit := range units {
		stats[i] = newStat(unit, samples[unit])
	}
	return stats
}

func newStat(unit string, values []float64) Stat {
	n := len(values)
	if n == 1 {
		return single(unit, values[0])
	}
	sample := benchmath.NewSample(values, &benchmath.DefaultThresholds)
	sorted := sample.Values
	// The library's interpolated median is off by a rounding error, which a CSV file would show.
	s := Stat{Unit: unit, Runs: n, Median: sorted[(n-1)/2]/2 + sorted[n/2]/2, Low: sorted[0], High: sorted[n-1], Interval: Range}
	if summary := benchmath.AssumeNothing.Summary(sample, 0.95); len(summary.Warnings) == 0 {
		s.Low, s.High, s.Interval = summary.Lo, summary.Hi, Confidence
	}
	return s
}
