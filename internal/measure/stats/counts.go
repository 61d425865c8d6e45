package stats

import (
	"math"
	"slices"
)

// The repeats that [CountRatio] needs of each side, and the most worth making.
const (
	FewestCounts = 2
	MostCounts   = 5
)

const (
	// unsteady is the relative deviation past which counts are no better than a clock.
	unsteady = 0.02

	// blur allows for a few repeats that agree by chance.
	blur = 0.001
)

// student holds the 99.5th percentile of Student's t, by degrees of freedom from 2.
var student = []float64{9.925, 5.841, 4.604, 4.032, 3.707, 3.499, 3.355}

// CountRatio returns a 99% interval for the ratio of two instruction counts,
// from repeats of each in separate processes. Map seeds and the order of
// goroutines make them vary a little. steady is false, and the interval is
// unbounded, if they vary too much to decide anything or are too few to tell.
func CountRatio(num, den []float64) (ratio Interval, steady bool) {
	unbounded := Interval{1, 0, math.Inf(1)}
	if len(num) == 0 || len(den) == 0 || slices.Min(num) <= 0 || slices.Min(den) <= 0 {
		return unbounded, false
	}
	n, d := logs(num), logs(den)
	centre := n.mean - d.mean
	unbounded.Estimate = math.Exp(centre)
	if n.n < FewestCounts || d.n < FewestCounts {
		return unbounded, false
	}
	freedom := n.n + d.n - 2
	deviation := math.Sqrt((n.sse + d.sse) / float64(freedom))
	if deviation > unsteady {
		return unbounded, false
	}
	radius := student[min(freedom-2, len(student)-1)]*deviation*math.Sqrt(1/float64(n.n)+1/float64(d.n)) + blur
	return Interval{centre, centre - radius, centre + radius}.Map(math.Exp), true
}

// CountRatioOnce returns a 99% interval for the ratio of two instruction counts,
// from one process each. Each is the other's repeat: if they agree closely then
// they are alike and steady, or else noise has cancelled a difference by chance.
// The interval holds 1, so it can show no change, and it is wide unless they agree.
func CountRatioOnce(num, den float64) Interval {
	if num <= 0 || den <= 0 {
		return Interval{1, 0, math.Inf(1)}
	}
	// Whatever its variance, a normal sample lies within w of 0 with chance at
	// most 0.484 w/mean, since x·φ(x) is at most 0.242.
	const reach = 49
	centre := math.Log(num / den)
	radius := reach*math.Abs(centre) + blur
	return Interval{centre, centre - radius, centre + radius}.Map(math.Exp)
}

func logs(xs []float64) (m Mean) {
	for _, x := range xs {
		m.Add(math.Log(x))
	}
	return m
}
