package perftest

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/perfvet/perfvet/internal/text/human"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

var (
	errNoPhaseName = errors.New("the phase's name is empty")
	errNoMetric    = errors.New("the metric is nil or was not made by this package")
	errGrowthOf    = errors.New("it does not apply: Growth is of Time, or of a count")
)

// validatePlan finds the misuse that shows without running anything.
func (m *measurement) validatePlan() error {
	if m.plan.err != nil {
		return m.plan.err
	}
	if m.tb.Name() == "" {
		return errors.New("testing.Benchmark cannot be rerun in a child process: use a test or a benchmark function")
	}
	return m.eachMetric(func(of metric) error { return of.appliesTo(m.form, len(m.arms)) })
}

// validateScenarios finds checks that ask for what a scenario does not have.
func (m *measurement) validateScenarios() error {
	return m.eachMetric(func(of metric) error { return m.measurable(of, m.judged(), false) })
}

func (m *measurement) eachMetric(f func(metric) error) error {
	for _, c := range m.plan.checks {
		for _, of := range c.needs() {
			if err := f(of); err != nil {
				return fmt.Errorf("%s: %w", c, err)
			}
		}
	}
	return nil
}

func (m metric) appliesTo(f form, arms int) error {
	switch {
	case m.err != nil:
		return m.err
	case m.paired() && f != comparison:
		return errors.New("it does not apply to one scenario: use Compare")
	case m.growth && (f != series || arms < 2):
		return errors.New("it does not apply to one size: use Scale with two or more")
	case m.kind == peakRSSKind && m.phase != "":
		return errors.New("it does not apply to a phase: peak memory is a whole process's")
	}
	return nil
}

func (m *measurement) measurable(of metric, arms []*arm, references bool) error {
	if of.paired() {
		arms = m.arms
	}
	for _, a := range arms {
		if err := of.measurableIn(a.counts.at(of.warm), references); err != nil {
			return errors.New(a.about(err.Error()))
		}
	}
	return nil
}

// measurableIn checks the metric against a counted episode. The time of a
// reference can be read but not checked.
func (m metric) measurableIn(e *episode.Episode, references bool) error {
	parts := e.In(m.phase)
	if len(parts) == 0 {
		var names []string
		for _, p := range e.Phases() {
			names = append(names, p.Name)
		}
		return fmt.Errorf("unknown phase %q: it never ran in a %s episode, whose phases are %s", m.phase, temperature(m.warm), quoted(names))
	}
	if parts[0].Reference && (!references || m.kind != timeKind) {
		return fmt.Errorf("it does not apply to %q, a reference, which is outside totals and checks", m.phase)
	}
	units := []string{m.unit}
	switch m.kind {
	case hiddenKind:
		if parts.SteadyRuns() == 0 {
			return errors.New("it does not apply without a Steady phase to compare with")
		}
	case peakRSSKind:
		if e.PeakRSS == 0 {
			return errors.New("this system does not tell peak memory")
		}
	case totalKind:
		if !slices.Contains(e.In("").Units(), m.unit) {
			return missingUnit(m.unit, e.In(""))
		}
	case rooflineKind:
		units = []string{flopsUnit(parts), bytesUnit(parts)}
		fallthrough
	case rateKind:
		for _, unit := range units {
			if parts.Amount(unit) == 0 {
				return missingUnit(unit, parts)
			}
		}
	}
	return nil
}

func missingUnit(unit string, parts episode.Selection) error {
	return fmt.Errorf("S.Add was given no %q there; its units are %s", unit, quoted(parts.Units()))
}

func quoted(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	var list []string
	for _, name := range names {
		list = append(list, strconv.Quote(name))
	}
	return human.List(list, 16)
}
