package perftest

import (
	"errors"
	"math"
	"slices"

	"github.com/perfvet/perfvet/internal/measure/stats"
	"github.com/perfvet/perfvet/internal/run/valgrind"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

// mustValue returns a metric of the last of arms, of the series that they are,
// or of the comparison.
func (m *measurement) mustValue(f form, arms []*arm, of Metric) float64 {
	m.tb.Helper()
	metric := inspect(of)
	x, err := m.validValue(f, arms, metric)
	if err != nil {
		m.tb.Fatalf("perftest: Value(%s): %v", metric.text, err)
	}
	return x
}

func (m *measurement) validValue(f form, arms []*arm, of metric) (float64, error) {
	if of.paired() {
		arms = m.arms
	}
	if err := of.appliesTo(f, len(arms)); err != nil {
		return 0, err
	}
	if of.kind == instructionsKind {
		if _, err := valgrind.Find(); errors.Is(err, valgrind.ErrUnsupported) {
			m.tb.Skipf("perftest: Value(%s): %v", of.text, err)
		}
	}
	if !of.growth && !of.paired() {
		arms = arms[len(arms)-1:]
	}
	if err := m.measurable(of, arms, !of.growth && !of.paired()); err != nil {
		return 0, err
	}
	if of.timed() {
		// Far from the source, the times of this build are the only ones to be had.
		if err := m.usePlainBuild(); err != nil && !unavailable(err) {
			return 0, err
		}
	}
	if of.timed() && (of.paired() || of.growth) {
		return m.timedRatio(of)
	}
	values, err := m.values(arms, of)
	switch {
	case err != nil:
		return 0, err
	case of.growth:
		return slices.Max(slopes(arms, values)), nil
	case of.paired():
		return of.versus.of(values[0], values[1]), nil
	}
	return values[0], nil
}

// timedRatio returns a comparison or a growth of times: as a check found it, if one did.
func (m *measurement) timedRatio(of metric) (float64, error) {
	if i := slices.IndexFunc(m.estimates, func(e estimate) bool { return e.of == of }); i >= 0 {
		return m.estimates[i].value, nil
	}
	const enough = 6
	if err := m.sampleRounds(enough); err != nil {
		return 0, err
	}
	return m.pairedValue(of), nil
}

// pairedValue returns the greatest of a metric's quotients, over the rounds so far.
func (m *measurement) pairedValue(of metric) float64 {
	var values []float64
	for _, q := range of.quotients(m) {
		var ratio stats.Ratio
		for _, r := range m.rounds {
			if of.kind == hiddenKind && r.steady[0] == nil {
				continue
			}
			if pairs := r.pairs(q.pair, of.warm); len(pairs) > 0 { // cold checks take no warm turns
				ratio.Add(pairs)
			}
		}
		values = append(values, q.value(ratio.Estimate()))
	}
	return slices.Max(values)
}

// values returns a metric of each arm by itself.
func (m *measurement) values(arms []*arm, of metric) ([]float64, error) {
	values := make([]float64, len(arms))
	for i, a := range arms {
		var err error
		if values[i], err = m.value(a, of); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (m *measurement) value(a *arm, of metric) (float64, error) {
	e := a.counts.at(of.warm)
	parts := e.In(of.phase)
	switch of.kind {
	case callsKind:
		c, key, err := m.locate(a, of.target)
		if err != nil {
			return 0, err
		}
		return float64(c.at(of.warm).In(of.phase).Calls(key)), nil
	case totalKind:
		return parts.Amount(of.unit), nil
	case allocsKind, bytesKind:
		return m.allocated(a, of)
	case peakRSSKind:
		return float64(e.PeakRSS), nil
	case statementsKind:
		c, err := m.statementCounts(a)
		if err != nil {
			return 0, err
		}
		return c.statements(c.at(of.warm).In(of.phase)).Total(), nil
	case instructionsKind:
		lines, err := m.instructions(a, of.scope())
		return math.Round(lines.Total()), err
	}
	if len(a.samples.cold) == 0 { // as in a benchmark whose -bench pattern left this arm out
		if err := m.sampleRounds(1); err != nil {
			return 0, err
		}
	}
	if parts[0].Reference {
		return a.samples.reference(of.phase), nil
	}
	p := of.pair(a.samples.typical(of.warm), a.samples.typicalSteady())
	return stats.Sum(p.Num) / stats.Sum(p.Den), nil
}

// slopes returns the slope on log-log axes from each size to the next.
func slopes(arms []*arm, values []float64) []float64 {
	slopes := make([]float64, len(arms)-1)
	for i := range slopes {
		if values[i] != values[i+1] { // which may both be zero
			slopes[i] = math.Log(values[i+1]/values[i]) / logStep(arms[i], arms[i+1])
		}
	}
	return slopes
}

func logStep(a, b *arm) float64 { return math.Log(float64(b.size) / float64(a.size)) }

// pair returns a timed metric of one episode as a quotient, step by step.
func (m metric) pair(e, steady *episode.Episode) stats.Pair {
	parts := e.In(m.phase)
	times := parts.Elapsed()
	spread := func(x float64) []float64 { return slices.Repeat([]float64{x / float64(len(times))}, len(times)) }
	switch m.kind {
	case rateKind:
		return stats.Pair{Num: spread(1e9 * parts.Amount(m.unit)), Den: times}
	case rooflineKind:
		return stats.Pair{Num: spread(1e9 * parts.Amount(flopsUnit(parts)) / m.roofline(parts).Ceiling()), Den: times}
	case hiddenKind:
		return stats.Pair{Num: times, Den: spread(max(steady.In(m.phase).Steady(), 0.1))}
	case shareKind:
		return stats.Pair{Num: []float64{stats.Sum(times)}, Den: []float64{stats.Sum(e.In("").Elapsed())}}
	}
	return stats.Pair{Num: times, Den: spread(1)}
}
