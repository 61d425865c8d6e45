package perftest

import (
	"fmt"
	"math"
	"slices"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/measure/stats"
	"github.com/perfvet/perfvet/internal/text/human"
)

// A countRatio is a limit on instructions, put as: num/den is at most limit.
// A side that is nil stands for 1.
type countRatio struct {
	num, den *arm
	limit    float64
}

// judge returns the verdict of the processes that have counted so far, and their ratio.
func (r countRatio) judge(s scope) (results.Verdict, stats.Interval) {
	var num, den []float64
	switch {
	case r.num == nil:
		den = r.den.totals(s)
		num = slices.Repeat([]float64{1}, len(den))
	case r.den == nil:
		num = r.num.totals(s)
		den = slices.Repeat([]float64{1}, len(num))
	default:
		num, den = r.num.totals(s), r.den.totals(s)
	}
	return judgeTotals(num, den, r.limit)
}

// judgeTotals says whether num/den is at most limit, from the count of each process.
func judgeTotals(num, den []float64, limit float64) (results.Verdict, stats.Interval) {
	if slices.Min(num) == 0 || slices.Min(den) == 0 { // an empty phase, which no repeat will change
		ratio := speedup.of(stats.Sum(num), stats.Sum(den))
		exact := stats.Interval{Estimate: ratio, Low: ratio, High: ratio}
		return exact.Judge(limit), exact
	}
	ratio, steady := stats.CountRatio(num, den)
	if !steady {
		// Too few to tell their spread, or too spread out: only a wide margin will do.
		ratio.Low, ratio.High = slices.Min(num)/slices.Max(den)/stats.Far, slices.Max(num)/slices.Min(den)*stats.Far
	}
	return ratio.Judge(limit), ratio
}

// mostProcesses is how many may count for a limit on instructions. It has no clock
// to fall back on, and one process that a busy machine disturbs takes this many to outweigh.
const mostProcesses = 2 * stats.MostCounts

// repeatCounts counts in more processes, from first up to most, until every
// ratio has a verdict. It returns those that have none.
func (m *measurement) repeatCounts(ratios []countRatio, s scope, first, most int) ([]countRatio, error) {
	open := slices.Clone(ratios)
	for processes := first; len(open) > 0 && processes <= most; processes++ {
		arms := slices.DeleteFunc(slices.Clone(m.arms), func(a *arm) bool {
			return !slices.ContainsFunc(open, func(r countRatio) bool { return r.num == a || r.den == a })
		})
		if err := m.countInstructions(arms, s, processes); err != nil {
			return nil, err
		}
		open = slices.DeleteFunc(open, func(r countRatio) bool {
			verdict, _ := r.judge(s)
			return verdict != results.Inconclusive
		})
	}
	return open, nil
}

// countRatios returns the ratios of instructions that the limit rests on.
func (l limit) countRatios(m *measurement) (ratios []countRatio) {
	switch of := l.metric; {
	case of.versus == overhead:
		ratios = []countRatio{{m.arms[1], m.arms[0], 1 + l.bound}}
	case of.versus == speedup:
		ratios = []countRatio{{m.arms[0], m.arms[1], l.bound}}
	case of.growth:
		for i, a := range m.arms[1:] {
			ratios = append(ratios, countRatio{a, m.arms[i], math.Exp(l.bound * logStep(m.arms[i], a))})
		}
	default:
		for _, a := range m.judged() {
			ratios = append(ratios, countRatio{a, nil, l.bound})
		}
	}
	if l.relation == atLeast {
		for i, r := range ratios {
			ratios[i] = countRatio{r.den, r.num, 1 / r.limit}
		}
	}
	return ratios
}

// judgeInstructions is judgeCounts for a count that varies a little from one
// process to the next.
func (l limit) judgeInstructions(m *measurement) ([]outcome, error) {
	first := 1
	if l.metric.paired() {
		first = stats.FewestCounts // the limit is likely to be near
	}
	s, ratios := l.metric.scope(), l.countRatios(m)
	open, err := m.repeatCounts(ratios, s, first, mostProcesses)
	if err != nil {
		return nil, err
	}
	outcomes, err := l.judgeCounts(m)
	if err != nil {
		return nil, err
	}
	doubt := func(o *outcome, r countRatio) {
		_, ratio := r.judge(s)
		o.Verdict = results.Inconclusive
		o.Message += fmt.Sprintf(": inconclusive, since %s processes tell the count only to within %s",
			human.Number(mostProcesses), human.Percent(ratio.High/ratio.Estimate-1))
	}
	if !l.metric.growth {
		for i, r := range ratios { // one for each outcome
			if slices.Contains(open, r) {
				doubt(&outcomes[i], r)
			}
		}
		return outcomes, nil
	}
	// One step between sizes is enough to break an upper limit, or to reach a lower one.
	enough := results.Fail
	if l.relation == atLeast {
		enough = results.Pass
	}
	if len(open) > 0 && !slices.ContainsFunc(ratios, func(r countRatio) bool {
		verdict, _ := r.judge(s)
		return verdict == enough
	}) {
		doubt(&outcomes[0], open[0])
	}
	return outcomes, nil
}
