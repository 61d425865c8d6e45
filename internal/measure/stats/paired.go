package stats

import (
	"math"
	"slices"

	"github.com/perfvet/perfvet/internal/measure/results"
)

// Paired estimates a ratio from independent measurements of it, a few of which
// may be wild. The zero value holds none.
//
// Two tests share the risk. The t-test of [Mean] is the quicker while the
// samples agree, but one wild sample inflates its variance for good. The other
// is a bet, in which no sample can cost more than its stake. It assumes only
// that the error in the logarithm of a sample is as likely to be x as -x, which
// holds when the two sides of a pair are treated alike.
type Paired struct {
	logs []float64
	mean Mean
}

// wild is how far, as a logarithm, a sample may pull an estimate from the median.
const wild = 0.35

// Add adds a ratio, which must be positive.
func (p *Paired) Add(ratio float64) {
	p.logs = append(p.logs, math.Log(ratio))
	p.mean.Add(math.Log(ratio))
}

// Len returns the number of samples.
func (p *Paired) Len() int { return len(p.logs) }

// Over returns how many samples are above limit.
func (p *Paired) Over(limit float64) (n int) {
	for _, x := range p.logs {
		if x > math.Log(limit) {
			n++
		}
	}
	return n
}

// Range returns the estimate, and the least and greatest samples. There must be one.
func (p *Paired) Range() Interval {
	return Interval{p.centre(), slices.Min(p.logs), slices.Max(p.logs)}.Map(math.Exp)
}

// centre returns the Hodges-Lehmann estimate: the median of the means of every two samples.
func (p *Paired) centre() float64 {
	recent := p.logs[max(0, len(p.logs)-200):] // bounds the quadratic cost
	var means []float64
	for i, x := range recent {
		for _, y := range recent[i:] {
			means = append(means, (x+y)/2)
		}
	}
	return Median(means)
}

// tamed returns the mean of the samples, each held to within reach of their median.
func (p *Paired) tamed(reach float64) (m Mean) {
	median := Median(p.logs)
	for _, x := range p.logs {
		m.Add(max(median-reach, min(x, median+reach)))
	}
	return m
}

// Look returns where the ratio seems to be, with no verdict. There must be a sample.
func (p *Paired) Look() Look {
	deviations := make([]float64, len(p.logs))
	centre := p.centre()
	for i, x := range p.logs {
		deviations[i] = math.Abs(x - centre)
	}
	const toDeviation = 1.4826 // of normal samples, from their median absolute one
	return Look{
		Verdict:  results.Inconclusive,
		Estimate: math.Exp(centre),
		Error:    toDeviation * Median(deviations) / math.Sqrt(float64(p.Len())),
		Samples:  p.Len(),
	}
}

// Interval returns a confidence sequence for the ratio. The chance that the
// ratio is ever below Low is at most below, and above High at most above.
func (p *Paired) Interval(below, above float64) Interval {
	if p.Len() == 0 {
		return Interval{1, 0, math.Inf(1)}
	}
	// A Mean spends half of its alpha on each side, which leaves half for the bet.
	centre := p.centre()
	low := max(p.mean.Interval(below).Low, p.bound(below/2, +1))
	high := min(p.mean.Interval(above).High, p.bound(above/2, -1))
	return Interval{centre, min(low, centre), max(high, centre)}.Map(math.Exp)
}

// Judge says whether the ratio is at most limit, which it does only once
// [Paired.Interval] lies to one side of that. A wrong failure has a chance of at
// most wrongFail, and a wrong pass of at most wrongPass.
func (p *Paired) Judge(limit, wrongFail, wrongPass float64) results.Verdict {
	if p.Len() == 0 {
		return results.Inconclusive
	}
	// A cost that comes in a third of the runs is not noise, though the median
	// ignores it. So the mean must agree, with wild samples tamed but not dropped.
	x := math.Log(limit)
	switch over := p.tamed(wild+math.Abs(x)).mean > x; {
	case over && (p.mean.Interval(wrongFail).Low > x || p.wealth(x, +1) >= 2/wrongFail):
		return results.Fail
	case !over && (p.mean.Interval(wrongPass).High <= x || p.wealth(x, -1) >= 2/wrongPass):
		return results.Pass
	}
	return results.Inconclusive
}

// bound returns the furthest logarithm that the bet rules out, from below if
// direction is +1 and from above if it is -1, or an infinity if there is none.
func (p *Paired) bound(alpha, direction float64) float64 {
	out, in := slices.Min(p.logs)-1, slices.Max(p.logs)+1
	if direction < 0 {
		out, in = in, out
	}
	if p.wealth(out, direction) < 1/alpha {
		return math.Inf(-int(direction))
	}
	for range 24 {
		if mid := (out + in) / 2; p.wealth(mid, direction) >= 1/alpha {
			out = mid
		} else {
			in = mid
		}
	}
	return out
}

// A bet stakes a part of its wealth on each sample: all of the stake on one that
// is scale or more from the value on trial, and less on a nearer one.
type bet struct{ stake, scale float64 }

// bets suit noise of 1% to 30%, and samples of which up to a quarter are wild.
var bets = []bet{{1, 0.002}, {0.8, 0.01}, {0.8, 0.04}, {0.8, 0.12}, {0.5, 0.02}, {0.5, 0.06}, {0.5, 0.2}, {0.25, 0.05}}

// wealth returns what one unit has become, spread over the bets that samples
// lie in the given direction from x. If they are symmetric about x the game is
// fair, and by Ville's inequality it ever reaches 1/alpha with chance at most alpha.
func (p *Paired) wealth(x, direction float64) (sum float64) {
	for _, b := range bets {
		wealth := 1.0
		for _, sample := range p.logs {
			won := max(-1, min(direction*(sample-x)/b.scale, 1))
			wealth = min(wealth*(1+b.stake*won), 1e300) // an infinity could not be lost again
		}
		sum += wealth
	}
	return sum / float64(len(bets))
}
