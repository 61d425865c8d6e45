package perftest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/measure/stats"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

// A quotient is a timed metric at one place, put as a ratio of two sums.
type quotient struct {
	noun  string // what it is of, for a sentence
	arms  []*arm // what to profile
	pair  pairing
	value func(ratio float64) float64 // rises with the ratio
	ratio func(value float64) float64

	num, den *span // nil for a side that is no reading of the clock
}

// A span is the time of one arm, in a phase or for "" in the whole episode.
type span struct {
	arm   *arm
	phase string
}

func identity(x float64) float64 { return x }

// quotients returns the metric for a comparison, for each step between sizes, or for each judged arm.
func (m metric) quotients(in *measurement) []quotient {
	between := func(noun string, num, den *arm, times func(episode.Selection) []float64) quotient {
		return quotient{
			noun: noun, arms: in.arms, value: identity, ratio: identity, num: &span{num, m.phase}, den: &span{den, m.phase},
			pair: func(turn, _ []*episode.Episode) stats.Pair {
				return stats.Pair{Num: times(turn[num.index].In(m.phase)), Den: times(turn[den.index].In(m.phase))}
			},
		}
	}
	var qs []quotient
	switch {
	case m.paired():
		num, den := in.arms[1], in.arms[0]
		if m.versus == speedup {
			num, den = den, num
		}
		q := between(m.noun(), num, den, episode.Selection.Elapsed)
		switch m.kind {
		case timeKind:
		case costKind:
			q = between(m.noun(), num, den, episode.Selection.Cost)
		default: // a quotient itself, so there are no steps to pair
			q.pair = func(turn, steady []*episode.Episode) stats.Pair {
				value := func(a *arm) []float64 {
					p := m.pair(turn[a.index], steady[a.index])
					return []float64{stats.Sum(p.Num) / stats.Sum(p.Den)}
				}
				return stats.Pair{Num: value(num), Den: value(den)}
			}
		}
		if m.versus == overhead {
			q.value, q.ratio = func(r float64) float64 { return r - 1 }, func(x float64) float64 { return x + 1 }
		}
		qs = append(qs, q)
	case m.growth:
		for i, a := range in.arms[1:] {
			step := logStep(in.arms[i], a)
			q := between(fmt.Sprintf("%s from %s to %s", m.noun(), in.arms[i].label, a.label), a, in.arms[i], episode.Selection.Elapsed)
			q.value, q.ratio = func(r float64) float64 { return math.Log(r) / step }, func(x float64) float64 { return math.Exp(x * step) }
			q.arms = []*arm{a}
			qs = append(qs, q)
		}
	default:
		for _, a := range in.judged() {
			qs = append(qs, m.quotientOf(a))
		}
	}
	return qs
}

// quotientOf returns the metric of one arm by itself.
func (m metric) quotientOf(a *arm) quotient {
	q := quotient{noun: a.about(m.noun()), arms: []*arm{a}, value: identity, ratio: identity}
	q.pair = func(turn, steady []*episode.Episode) stats.Pair { return m.pair(turn[a.index], steady[a.index]) }
	switch own := (&span{a, m.phase}); m.kind {
	case rateKind, rooflineKind:
		q.den = own
	case shareKind:
		q.num, q.den = own, &span{a, ""}
	default:
		q.num = own
	}
	return q
}

// A timedCheck is a check that passes if all its gates do.
type timedCheck struct {
	check    check
	metric   metric
	gates    []*gate
	anyGate  bool                     // it passes if one does
	evidence func() ([]string, error) // once sampling is over; may be nil
}

func (l limit) timedCheck(m *measurement) *timedCheck {
	of := l.metric
	t := &timedCheck{check: l, metric: of, anyGate: of.growth && l.relation == atLeast}
	for _, q := range of.quotients(m) {
		t.gates = append(t.gates, newGate(q, l.relation, l.bound, of.format))
		if of.kind == rooflineKind && !of.paired() {
			ceiling := newGate(q, atMost, 1, of.format)
			ceiling.meaning = "it is above the ceiling, so the machine's figures or the counts given to S.Add are wrong"
			t.gates = append(t.gates, ceiling)
		}
	}
	switch {
	case of.kind == rooflineKind:
		t.evidence = func() ([]string, error) { return m.placeOnRoofline(of), nil }
	case of.growth:
		t.evidence = func() ([]string, error) {
			// Each time follows from the one before, so that the table has the very slopes that were judged.
			first, err := m.value(m.arms[0], of)
			values := []float64{first}
			for i, g := range t.gates {
				values = append(values, values[i]*math.Exp(g.estimate()*logStep(m.arms[i], m.arms[i+1])))
			}
			return growthTable(m.arms, of, values), err
		}
	}
	return t
}

// decisive returns the gate whose verdict is the check's, or nil if there is none yet.
func (t *timedCheck) decisive() *gate {
	order := []results.Verdict{results.Fail, "", results.Inconclusive, results.Pass}
	if t.anyGate {
		order[0], order[3] = order[3], order[0]
	}
	g := slices.MinFunc(t.gates, func(a, b *gate) int {
		return cmp.Or(cmp.Compare(slices.Index(order, a.Verdict), slices.Index(order, b.Verdict)),
			cmp.Compare(b.Interval.Estimate/b.Limit, a.Interval.Estimate/a.Limit))
	})
	if g.Verdict == "" {
		return nil
	}
	return g
}

// outcome words the verdict of a check whose gates are all closed or beside the point.
func (t *timedCheck) outcome(spent time.Duration) (o outcome, err error) {
	g := t.decisive()
	o = outcome{Check: results.Check{Check: t.check.String(), Verdict: g.Verdict, Message: g.describe()}, arms: g.arms}
	switch {
	case g.grounds != "":
		o.Message += ": " + g.grounds
	case g.Verdict == results.Inconclusive:
		o.Message += ": " + g.advise(spent)
	case g.Verdict == results.Fail && g.meaning != "":
		o.Message += ": " + g.meaning
	}
	if g.counted != nil {
		instructions := metric{kind: instructionsKind, phase: t.metric.phase, warm: t.metric.warm}
		arms := slices.SortedFunc(slices.Values([]*arm{g.num.arm, g.den.arm}), func(a, b *arm) int { return a.index - b.index })
		o.count = &failedCount{instructions, *g.counted, arms}
	}
	// Unless the first episode costs much more, a later one shows the same.
	a := g.arms[len(g.arms)-1]
	o.warmShows = t.metric.warm || a.samples.typical(false).In(t.metric.phase).Time() < 1.5*a.samples.typical(true).In(t.metric.phase).Time()
	if t.evidence != nil {
		o.evidence, err = t.evidence()
	}
	return o, err
}
