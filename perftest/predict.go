package perftest

import (
	"errors"
	"fmt"
	"math"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/measure/stats"
	"github.com/perfvet/perfvet/internal/text/human"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

// A Prediction is a model of a metric. Within makes it a check.
type Prediction struct {
	metric metric
	model  func(n int) float64
	fitted bool
}

// Predict holds a model against measurement, at each size n of a [Scale], or
// once with n = 1 for [Run] and [Compare]. The model returns a positive value in
// the metric's own unit, nanoseconds for [Time]. It applies to counts, Time and [Rate].
func Predict(of Metric, model func(n int) float64) Prediction {
	return Prediction{metric: inspect(of), model: model}
}

// Fitted first multiplies the model by the one constant that fits best, the
// geometric mean of measured over predicted, so that only its shape is checked.
// It needs two sizes or more.
func (p Prediction) Fitted() Prediction {
	p.fitted = true
	return p
}

// Within checks that measured and predicted differ by no more than a factor,
// either way, at every size. A factor of 1 asks for equality.
func (p Prediction) Within(factor float64) Option {
	switch of := &p.metric; {
	case of.err != nil:
	case of.kind == 0 || p.model == nil:
		of.err = errors.New("the model is nil")
	case !(factor >= 1) || math.IsInf(factor, 0):
		of.err = errors.New("the factor must be finite and at least 1")
	case of.growth || of.paired() || of.kind > rateKind:
		of.err = errors.New("it does not apply: a prediction is of a count, of Time or of Rate")
	}
	return prediction{p, factor}
}

type prediction struct {
	Prediction
	factor float64
}

func (p prediction) apply(to *plan)  { to.checks = append(to.checks, p) }
func (p prediction) needs() []metric { return []metric{p.metric} }

func (p prediction) String() string {
	fitted := ""
	if p.fitted {
		fitted = ".Fitted()"
	}
	return fmt.Sprintf("Predict(%s, model)%s.Within(%v)", p.metric.text, fitted, p.factor)
}

func (p prediction) judge(m *measurement) ([]outcome, *timedCheck, error) {
	arms := m.judged()
	if p.fitted && len(arms) < 2 {
		return nil, nil, errors.New("it does not apply to one size, which a fitted model always matches: use Scale")
	}
	model := make([]float64, len(arms))
	for i, a := range arms {
		if model[i] = p.model(a.size); !(model[i] > 0) || math.IsInf(model[i], 0) {
			return nil, nil, fmt.Errorf("the model gives %v at n=%d, and must be positive and finite", model[i], a.size)
		}
	}
	if p.metric.timed() {
		return nil, p.timedCheck(m, model), nil
	}
	kept, worst, err := p.hold(m, model)
	if err != nil {
		return nil, nil, err
	}
	point := kept.Points[worst]
	message := fmt.Sprintf("%s: measured %s, predicted %s, %s, want within %s", p.metric.noun(),
		p.metric.format(point.Measured), p.metric.format(point.Predicted), offBy(point), human.Times(p.factor))
	o := newOutcome(p, atMost.holds(missFactor(point), p.factor), arms[worst].about(message), arms[worst])
	o.evidence, o.warmShows, o.count = p.table(kept, worst), true, countOf(p.metric, arms[worst])
	return []outcome{o}, nil, nil
}

// hold fits the model, keeps it with the measured values, and finds the worst point.
func (p prediction) hold(m *measurement, model []float64) (kept results.Prediction, worst int, err error) {
	arms := m.judged()
	measured, err := m.values(arms, p.metric)
	if err != nil {
		return kept, 0, err
	}
	kept = results.Prediction{Metric: p.metric.text, Unit: p.unit(), Factor: p.factor}
	scale := 1.0
	if p.fitted {
		scale = fit(measured, model)
		kept.Fitted = scale
	}
	for i, a := range arms {
		kept.Points = append(kept.Points, results.Point{N: a.size, Predicted: scale * model[i], Measured: measured[i]})
		if missFactor(kept.Points[i]) > missFactor(kept.Points[worst]) {
			worst = i
		}
	}
	last := &arms[len(arms)-1].note
	last.Predictions = append(last.Predictions, kept)
	return kept, worst, nil
}

// fit returns the geometric mean of measured over model, where anything was measured.
func fit(measured, model []float64) float64 {
	var sum, n float64
	for i, x := range measured {
		if x > 0 {
			sum, n = sum+math.Log(x/model[i]), n+1
		}
	}
	return math.Exp(sum / max(n, 1))
}

func missFactor(p results.Point) float64 { return max(p.Measured/p.Predicted, p.Predicted/p.Measured) }

func offBy(p results.Point) string { return "off by " + human.Times(missFactor(p)) }

func (p prediction) unit() string {
	return map[kind]string{
		callsKind: "calls", totalKind: p.metric.unit, allocsKind: "allocs", bytesKind: "B", peakRSSKind: "B",
		statementsKind: "statements", instructionsKind: "instructions",
		timeKind: "ns", rateKind: p.metric.unit + "/s",
	}[p.metric.kind]
}

func (p prediction) table(kept results.Prediction, worst int) []string {
	rows := [][]string{{"size", "predicted", "measured", "ratio", ""}}
	for _, pt := range kept.Points {
		rows = append(rows, []string{fmt.Sprint("n=", pt.N), p.metric.format(pt.Predicted), p.metric.format(pt.Measured), human.Number(pt.Measured / pt.Predicted), ""})
	}
	rows[worst+1][4] = "worst, " + offBy(kept.Points[worst])
	lines := human.Table(rows)
	if p.fitted {
		lines = append(lines, fmt.Sprintf("the model was multiplied by %.3g to fit", kept.Fitted))
	}
	return lines
}

func (p prediction) timedCheck(m *measurement, model []float64) *timedCheck {
	t := &timedCheck{check: p, metric: p.metric}
	measured := p.metric.quotients(m)
	for i, q := range measured {
		q.noun += " over its prediction"
		q.pair = func(turn, steady []*episode.Episode) stats.Pair {
			values := make([]float64, len(measured))
			for j, other := range measured {
				pair := other.pair(turn, steady)
				values[j] = stats.Sum(pair.Num) / stats.Sum(pair.Den)
			}
			predicted := model[i]
			if p.fitted { // afresh in each turn, so that the machine's drift cancels
				predicted *= fit(values, model)
			}
			return stats.Pair{Num: []float64{values[i]}, Den: []float64{predicted}}
		}
		t.gates = append(t.gates, newGate(q, atMost, p.factor, human.Times), newGate(q, atLeast, 1/p.factor, human.Times))
	}
	t.evidence = func() ([]string, error) {
		kept, worst, err := p.hold(m, model)
		if err != nil {
			return nil, err
		}
		return p.table(kept, worst), nil
	}
	return t
}
