package perftest

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/perftest/internal/child"
)

// Run measures a scenario and judges its checks. A failed check fails the test,
// which goes on; misuse, or a scenario that panics, exits or hangs, stops it.
//
// In a benchmark it reports ns/op (warm), cold-ns/op, steady-ns/op, phases,
// rates and counts, sampling warm episodes for -benchtime. Do not put it in a loop.
//
// A test calls Run, [Compare] or [Scale] once, and then has no subtests that do.
func Run(tb testing.TB, scenario Scenario, opts ...Option) *Result {
	tb.Helper()
	m := &measurement{tb: tb, form: single, plan: newPlan(opts)}
	a := m.addArm("", func() Scenario { return scenario })
	m.measure()
	return &Result{m, a}
}

// Compare measures two scenarios in turns, each in processes of its own.
// [Overhead] and [Speedup] judge the pair, and other checks the variant. A
// benchmark gets the sub-benchmarks arm=base and arm=variant.
func Compare(tb testing.TB, base, variant Scenario, opts ...Option) *Comparison {
	tb.Helper()
	m := &measurement{tb: tb, form: comparison, plan: newPlan(opts)}
	m.addArm("arm=base", func() Scenario { return base })
	m.addArm("arm=variant", func() Scenario { return variant })
	m.measure()
	return &Comparison{m}
}

// Scale measures a scenario at several sizes in turns, each in processes of its
// own. Sizes must be positive and distinct. [Growth] and [Predict] judge the
// series, and other checks every size. A benchmark gets a sub-benchmark for
// each size, such as n=256.
func Scale(tb testing.TB, sizes []int, at func(n int) Scenario, opts ...Option) *Series {
	tb.Helper()
	m := &measurement{tb: tb, form: series, plan: newPlan(opts)}
	sorted := slices.Compact(slices.Sorted(slices.Values(sizes)))
	switch {
	case at == nil:
		m.plan.err = errors.New("the function that makes Scale's scenarios is nil")
	case len(sizes) == 0 || sorted[0] < 1 || len(sorted) < len(sizes):
		m.plan.err = fmt.Errorf("the sizes of Scale must be positive and distinct, and are %v", sizes)
	}
	for _, n := range sorted {
		m.addArm(fmt.Sprint("n=", n), func() Scenario { return at(n) }).size = n
	}
	m.measure()
	return &Series{m}
}

// A Result is the measurement of one scenario. Its methods may run further
// episodes, so call them before the test ends, on the test's goroutine.
type Result struct {
	m   *measurement
	arm *arm
}

// Value returns a metric, whether or not a check named it. Times are in
// nanoseconds: the median of cold episodes, or the mean of warm ones. They may
// rest on a single episode, so gate on them with a check, not with Value. A
// metric that does not apply stops the test.
func (r *Result) Value(m Metric) float64 {
	r.m.tb.Helper()
	return r.m.mustValue(single, []*arm{r.arm}, m)
}

// Report adds a figure of the caller's own to the result's benchmark line, as
// [testing.B.ReportMetric] does. The unit must have no spaces. For the results
// of [Compare] and [Scale] it appears only in what PERFTEST_OUT keeps.
func (r *Result) Report(value float64, unit string) {
	r.m.tb.Helper()
	if unit == "" || strings.ContainsFunc(unit, unicode.IsSpace) || math.IsNaN(value) || math.IsInf(value, 0) {
		r.m.tb.Fatalf("perftest: Report(%v, %q) needs a finite value and a unit without spaces", value, unit)
	}
	r.arm.reported = append(r.arm.reported, results.Value{Value: value, Unit: unit})
	if b, ok := r.m.tb.(*testing.B); ok && r.m.form == single {
		b.ReportMetric(value, unit)
	}
}

// A Comparison is the measurement of two scenarios.
type Comparison struct{ m *measurement }

// Base returns the first scenario's result.
func (c *Comparison) Base() *Result { return &Result{c.m, c.m.arms[0]} }

// Variant returns the second scenario's result.
func (c *Comparison) Variant() *Result { return &Result{c.m, c.m.arms[1]} }

// Value returns [Overhead] or [Speedup], or any other metric of the variant.
func (c *Comparison) Value(m Metric) float64 {
	c.m.tb.Helper()
	return c.m.mustValue(comparison, c.m.judged(), m)
}

// A Series is the measurement of a scenario at several sizes.
type Series struct{ m *measurement }

// At returns the result at size n, which must be one of those measured.
func (s *Series) At(n int) *Result {
	s.m.tb.Helper()
	i := slices.IndexFunc(s.m.arms, func(a *arm) bool { return a.size == n })
	if i < 0 {
		s.m.tb.Fatalf("perftest: %d is not one of the sizes measured", n)
	}
	return &Result{s.m, s.m.arms[i]}
}

// Value returns a [Growth], or any other metric at the largest size.
func (s *Series) Value(m Metric) float64 {
	s.m.tb.Helper()
	return s.m.mustValue(series, s.m.arms, m)
}

// InChild reports whether this process is one that perftest started to run
// episodes. Such a process reruns init, TestMain and the test up to its
// measurement, side by side with the test's own, so TestMain can use InChild to
// leave a fixed port or file alone.
func InChild() bool { return child.Self != nil }
