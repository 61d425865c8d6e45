package perftest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/measure/stats"
	"github.com/perfvet/perfvet/internal/text/human"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

// A quotient is a timed metric at one place, put as a ratio of two sums.
type quotient struct {
	noun  string // what it is of, for a sentence
	arms  []*arm // what to profile
	pair  pairing
	value func(ratio float64) float64 // rises with the ratio
	ratio func(value float64) float64
}

func identity(x float64) float64 { return x }

// quotients returns the metric for a comparison, for each step between sizes, or for each judged arm.
func (m metric) quotients(in *measurement) []quotient {
	between := func(num, den int, times func(episode.Selection) []float64) pairing {
		return func(turn, _ []*episode.Episode) stats.Pair {
			return stats.Pair{Num: times(turn[num].In(m.phase)), Den: times(turn[den].In(m.phase))}
		}
	}
	var qs []quotient
	switch {
	case m.kind == overheadKind:
		qs = append(qs, quotient{m.noun(), in.arms, between(1, 0, episode.Selection.Cost),
			func(r float64) float64 { return r - 1 }, func(x float64) float64 { return x + 1 }})
	case m.kind == speedupKind:
		qs = append(qs, quotient{m.noun(), in.arms, between(0, 1, episode.Selection.Elapsed), identity, identity})
	case m.growth:
		for i, a := range in.arms[1:] {
			step := logStep(in.arms[i], a)
			qs = append(qs, quotient{fmt.Sprintf("%s from %s to %s", m.noun(), in.arms[i].label, a.label), []*arm{a},
				between(i+1, i, episode.Selection.Elapsed),
				func(r float64) float64 { return math.Log(r) / step }, func(x float64) float64 { return math.Exp(x * step) }})
		}
	default:
		for _, a := range in.judged() {
			qs = append(qs, quotient{a.about(m.noun()), []*arm{a},
				func(turn, steady []*episode.Episode) stats.Pair { return m.pair(turn[a.index], steady[a.index]) }, identity, identity})
		}
	}
	return qs
}

// A gate holds a quotient to a bound.
type gate struct {
	quotient
	stats.Gate
	relation relation
	bound    float64
	format   func(float64) string
	meaning  string       // of a failure, where the limit does not say
	pending  []stats.Pair // cold pairs that do not yet make a block
}

func newGate(q quotient, r relation, bound float64, format func(float64) string) *gate {
	g := &gate{quotient: q, relation: r, bound: bound, format: format}
	g.Limit = q.ratio(bound)
	if r == atLeast { // a stats.Gate is an upper limit, so turn the ratio over
		g.Limit = 1 / g.Limit
		g.pair = func(turn, steady []*episode.Episode) stats.Pair {
			p := q.pair(turn, steady)
			return stats.Pair{Num: p.Den, Den: p.Num}
		}
		g.value = func(r float64) float64 { return q.value(1 / r) }
	}
	return g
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
		if of.kind == rooflineKind {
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
			values, err := m.values(m.arms, of)
			if err != nil {
				return nil, err
			}
			return growthTable(m.arms, of, values), nil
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
	case g.Verdict == results.Inconclusive:
		o.Message += ": " + g.advise(spent)
	case g.Verdict == results.Fail && g.meaning != "":
		o.Message += ": " + g.meaning
	}
	// Unless the first episode costs much more, a later one shows the same.
	a := g.arms[len(g.arms)-1]
	o.warmShows = t.metric.warm || a.samples.typical(false).In(t.metric.phase).Time() < 1.5*a.samples.typical(true).In(t.metric.phase).Time()
	if t.evidence != nil {
		o.evidence, err = t.evidence()
	}
	return o, err
}

func (g *gate) bounded() bool { return !math.IsInf(g.Interval.High, 0) }

func (g *gate) describe() string {
	in := g.Interval.Map(g.value)
	interval := "too few samples for an interval"
	if g.bounded() {
		interval = fmt.Sprintf("interval %s to %s", g.format(in.Low), g.format(in.High))
	}
	return fmt.Sprintf("%s is %s (%s), want %s %s", g.noun, g.format(in.Estimate), interval, g.relation, g.format(g.bound))
}

// advise says what would settle an inconclusive gate.
func (g *gate) advise(spent time.Duration) string {
	advice := fmt.Sprintf("inconclusive after %s; ", human.Time(float64(spent)))
	times := g.Ratio.Shortfall(g.Limit, g.Alpha)
	if !g.bounded() { // too few samples to tell their spread
		times = 8 / float64(g.Ratio.Blocks())
	}
	if times == 0 || times > 1000 {
		advice += "no budget is likely to settle a value so near the limit"
	} else {
		advice += fmt.Sprintf("a Budget of about %v should settle it", (time.Duration(2*times*float64(spent)) + time.Second).Truncate(time.Second))
	}
	if g.bounded() {
		advice += fmt.Sprintf(", and a limit of %s would pass", g.format(g.value(g.Interval.High)))
	}
	return advice
}
