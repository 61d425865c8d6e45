package perftest

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/run/funcname"
	"github.com/perfvet/perfvet/internal/run/valgrind"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

// judge gives every check its outcomes: counts first, and then times.
func (m *measurement) judge() error {
	if err := m.prepareCounting(); err != nil {
		return err
	}
	var timed []*timedCheck
	for _, c := range m.plan.checks {
		outcomes, t, err := c.judge(m)
		if errors.Is(err, valgrind.ErrUnsupported) {
			o := leftOut(c, valgrind.ErrUnsupported.Error())
			o.excused = true
			outcomes, err = []outcome{o}, nil
		}
		if err != nil {
			return fmt.Errorf("%s: %w", c, err)
		}
		if t != nil {
			timed = append(timed, t)
		}
		for _, o := range outcomes {
			m.outcomes = append(m.outcomes, m.doubtUnfinished(c, o))
		}
	}
	if len(timed) == 0 {
		return nil
	}
	if _, benchmark := m.tb.(*testing.B); testing.Short() && !benchmark {
		for _, t := range timed {
			o := leftOut(t.check, "-short leaves timing checks out")
			o.excused = true
			m.outcomes = append(m.outcomes, o)
		}
		return nil
	}
	switch err := m.usePlainBuild(); {
	case unavailable(err):
		for _, t := range timed {
			m.outcomes = append(m.outcomes, leftOut(t.check, fmt.Sprintf("to time a build without %s %v", slowingFlag(), err)))
		}
		return nil
	case err != nil:
		return fmt.Errorf("timing a build without %s: %w", slowingFlag(), err)
	}
	return m.decide(timed)
}

// leftOut is the outcome of a check that was not made.
func leftOut(c check, why string) outcome {
	return outcome{Check: results.Check{Check: c.String(), Verdict: results.Inconclusive, Message: fmt.Sprintf("%s was not checked: %s", c, why)}}
}

// doubtUnfinished withdraws a pass on counts that a goroutine was still adding to.
func (m *measurement) doubtUnfinished(c check, o outcome) outcome {
	l, isLimit := c.(limit)
	if o.Verdict != results.Pass || isLimit && l.relation == atLeast && !l.metric.growth && !l.metric.paired() {
		return o // more work would not change it
	}
	for _, a := range m.arms {
		for _, e := range []*episode.Episode{a.counts.cold, a.counts.warm} {
			if e.Unfinished == "" {
				continue
			}
			o.Verdict = results.Inconclusive
			o.Message += fmt.Sprintf(": inconclusive, since a goroutine that %s started was still at work seconds after the episode. "+
				"Wait for it or stop it in S.Cleanup, or start it in S.Setup if it never ends", funcname.Short(e.Unfinished))
			return o
		}
	}
	return o
}

// fails reports whether an outcome fails the test.
func (m *measurement) fails(o outcome) bool {
	return o.Verdict == results.Fail || o.Verdict == results.Inconclusive && m.settings.strict && !o.excused
}

// verdict returns the worst of the outcomes.
func (m *measurement) verdict() results.Verdict {
	for _, v := range []results.Verdict{results.Fail, results.Inconclusive} {
		if slices.ContainsFunc(m.outcomes, func(o outcome) bool { return o.Verdict == v }) {
			return v
		}
	}
	return results.Pass
}

// whySkipped words the end of a test that has neither failed nor passed.
func (m *measurement) whySkipped() string {
	if slices.ContainsFunc(m.outcomes, func(o outcome) bool { return o.Verdict == results.Inconclusive && !o.excused }) {
		return "a check was inconclusive; PERFTEST_STRICT=1 makes that a failure"
	}
	return "a check was left out, and the others passed"
}
