// Package stats turns samples into verdicts that stay valid however often they
// are looked at. It reads no clock.
package stats

import (
	"math"
	"slices"
)

// An Interval is an estimate and the range that holds the true value. The
// range is unbounded until there are enough samples.
type Interval struct{ Estimate, Low, High float64 }

// Map returns the image of i under the monotonic function f.
func (i Interval) Map(f func(float64) float64) Interval {
	a, b := f(i.Low), f(i.High)
	return Interval{f(i.Estimate), min(a, b), max(a, b)}
}

// A Mean accumulates independent samples. The zero value holds none.
type Mean struct {
	n         int
	mean, sse float64
}

// Add adds a sample.
func (m *Mean) Add(x float64) {
	m.n++
	d := x - m.mean
	m.mean += d / float64(m.n)
	m.sse += d * (x - m.mean)
}

// Len returns the number of samples.
func (m *Mean) Len() int { return m.n }

// Interval returns a confidence sequence for the mean of normal samples of
// unknown variance: the chance that it ever misses, over any number of looks,
// is at most alpha, half of it on each side.
func (m *Mean) Interval(alpha float64) Interval {
	r := m.radiusAt(m.n, alpha)
	return Interval{m.mean, m.mean - r, m.mean + r}
}

// Needed returns about how many samples like those so far would put x outside
// the interval, or 0 if a million would not.
func (m *Mean) Needed(x, alpha float64) int {
	for n := m.n + 1; n < 1e6; n += 1 + n/8 {
		if m.radiusAt(n, alpha) < math.Abs(m.mean-x) {
			return n
		}
	}
	return 0
}

// precision is that of the normal prior on the effect size, in standard
// deviations. Any value is valid. This one decides large effects in six samples
// and costs little at fifty.
const precision = 0.2

// radiusAt inverts the scale-invariant mixture martingale of the t-test,
//
//	sqrt(c/(n+c)) · (1 - (Σx)²/((n+c)·Σx²))^(-n/2),   c = precision,
//
// which by Ville's inequality ever reaches 1/alpha with chance at most alpha.
func (m *Mean) radiusAt(samples int, alpha float64) float64 {
	if m.n == 0 {
		return math.Inf(1)
	}
	n := float64(samples)
	g := math.Pow(alpha*alpha*precision/(n+precision), 1/n)
	room := g*(n+precision) - precision
	if room <= 0 {
		return math.Inf(1)
	}
	return math.Sqrt((1 - g) * (n + precision) / room * m.sse / float64(m.n))
}

// Median returns the median of xs, which must not be empty.
func Median(xs []float64) float64 {
	s := slices.Sorted(slices.Values(xs))
	return (s[(len(s)-1)/2] + s[len(s)/2]) / 2
}

// Sum returns the sum of xs.
func Sum(xs []float64) (sum float64) {
	for _, x := range xs {
		sum += x
	}
	return sum
}
