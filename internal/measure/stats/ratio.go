package stats

import (
	"math"
	"slices"

	"github.com/perfvet/perfvet/internal/measure/results"
)

// Alpha is the chance that one given interval of a [Ratio] ever misses. There are
// three, and each errs either way with half of it, so the chance of a wrong
// failure is at most 1.5 times Alpha, and so is that of a wrong pass.
const Alpha = 0.002

// A Pair is the cost of two things measured back to back, each step by step.
// The sum of each side must be positive.
type Pair struct{ Num, Den []float64 }

// A Ratio estimates Num over Den from blocks of pairs. Blocks must be
// independent, as those from different processes are; the pairs of one block
// need not be. The zero value holds none.
//
// It keeps three views. The typical ratio takes the median at each step across a
// block and adds the steps up: it shrugs off noise and sees a cost that always
// comes at the same step, but not one that comes at random steps. The floor
// takes each side's least time at each step, which is sharper where the noise is
// interrupts and blunter where the machine's speed drifts. The total ratio sees
// every cost, and all the noise. A verdict needs one view to be certain and the
// pooled totals to agree.
type Ratio struct {
	typical, floor, total Mean // of logarithms, a sample a block

	pairs                int
	num, den, nn, nd, dd float64 // sums and sums of products over pairs
}

// Add adds a block, which must not be empty.
func (r *Ratio) Add(block []Pair) {
	var num, den float64
	for _, p := range block {
		n, d := Sum(p.Num), Sum(p.Den)
		num, den = num+n, den+d
		r.nn, r.nd, r.dd = r.nn+n*n, r.nd+n*d, r.dd+d*d
	}
	r.pairs, r.num, r.den = r.pairs+len(block), r.num+num, r.den+den
	r.total.Add(math.Log(num / den))
	block = align(block)
	r.typical.Add(math.Log(typical(block)))
	r.floor.Add(math.Log(floor(block)))
}

// Blocks returns the number of blocks added.
func (r *Ratio) Blocks() int { return r.total.Len() }

// Pairs returns the number of pairs added.
func (r *Ratio) Pairs() int { return r.pairs }

// typical returns the median ratio at each step, weighted by the step's cost.
func typical(block []Pair) float64 {
	var num, den float64
	ratios, sizes := make([]float64, len(block)), make([]float64, len(block))
	for step := range block[0].Num {
		for i, p := range block {
			ratios[i] = math.Log(p.Num[step] / p.Den[step])
			sizes[i] = math.Log(p.Num[step] * p.Den[step])
		}
		// Both sides are rebuilt alike, so swapping them inverts the result.
		ratio, size := Median(ratios), Median(sizes)
		num += math.Exp((size + ratio) / 2)
		den += math.Exp((size - ratio) / 2)
	}
	return num / den
}

// floor returns the ratio of the sums of each step's least time.
func floor(block []Pair) float64 {
	num, den := slices.Clone(block[0].Num), slices.Clone(block[0].Den)
	for _, p := range block[1:] {
		for step := range num {
			num[step], den[step] = min(num[step], p.Num[step]), min(den[step], p.Den[step])
		}
	}
	return Sum(num) / Sum(den)
}

// align returns the block if it can be paired step by step, and otherwise its
// totals as single steps.
func align(block []Pair) []Pair {
	steps := len(block[0].Num)
	if !slices.ContainsFunc(block, func(p Pair) bool {
		return len(p.Num) != steps || len(p.Den) != steps || slices.Min(p.Num) <= 0 || slices.Min(p.Den) <= 0
	}) {
		return block
	}
	whole := make([]Pair, len(block))
	for i, p := range block {
		whole[i] = Pair{[]float64{Sum(p.Num)}, []float64{Sum(p.Den)}}
	}
	return whole
}

// Pooled returns the ratio of all totals, give or take two standard errors.
func (r *Ratio) Pooled() Interval {
	q := r.num / r.den
	se := math.Sqrt(max(0, r.nn-2*q*r.nd+q*q*r.dd)) / r.den
	return Interval{q, max(0, q-2*se), q + 2*se}
}

// Estimate returns the typical ratio, or the pooled one where they disagree.
func (r *Ratio) Estimate() float64 {
	t, p := math.Exp(r.typical.mean), r.Pooled()
	if t < p.Low || t > p.High {
		return p.Estimate
	}
	return t
}

// Judge says whether the ratio is at most limit, and gives the interval that
// shows it. An inconclusive interval covers the typical and pooled ratios, and the limit.
func (r *Ratio) Judge(limit, alpha float64) (results.Verdict, Interval) {
	interval := func(m Mean) Interval { return m.Interval(alpha).Map(math.Exp) }
	typical, pooled := interval(r.typical), r.Pooled()
	for _, view := range []Interval{typical, interval(r.total), interval(r.floor)} {
		switch {
		case view.Low > limit && pooled.Estimate > limit:
			return results.Fail, view
		case view.High <= limit && pooled.High <= limit:
			return results.Pass, view
		}
	}
	return results.Inconclusive, Interval{r.Estimate(), min(typical.Low, pooled.Low), max(typical.High, pooled.High)}
}

// Exposure returns how many pairs a pass should have seen. No interval covers a
// cost that has not come up yet, so a pass waits for 100 pairs; for fewer when
// the limit is far off, since such a cost would have to be as much larger.
func (r *Ratio) Exposure(limit float64) int {
	const pairs, near = 100, 0.25
	return int(pairs * near / max(near, limit/r.Estimate()-1))
}

// Shortfall returns about how many times the samples so far would settle the
// limit, or 0 if the ratio is too near it to tell.
func (r *Ratio) Shortfall(limit, alpha float64) float64 {
	pooled := r.Pooled()
	view := &r.typical
	if (math.Exp(view.mean) > limit) != (pooled.Estimate > limit) {
		view = &r.total
	}
	times := float64(view.Needed(math.Log(limit), alpha)) / float64(r.Blocks())
	if times > 0 && pooled.Estimate < limit {
		excess := (pooled.High - pooled.Estimate) / (limit - pooled.Estimate)
		times = max(times, excess*excess)
	}
	return times
}

// Look returns the verdict on limit and where the ratio seems to be, for [Weigh].
func (r *Ratio) Look(limit, alpha float64) Look {
	if r.Blocks() == 0 {
		return Look{Verdict: results.Inconclusive, Estimate: 1}
	}
	verdict, _ := r.Judge(limit, alpha)
	n := float64(r.Blocks())
	return Look{verdict, r.Estimate(), math.Sqrt(r.typical.sse) / n, r.Blocks()}
}
