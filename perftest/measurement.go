package perftest

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/run/host"
	"github.com/perfvet/perfvet/internal/run/instrument"
	"github.com/perfvet/perfvet/internal/run/scratch"
	"github.com/perfvet/perfvet/internal/run/valgrind"
	"github.com/perfvet/perfvet/perftest/internal/child"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

// A form is which of Run, Compare and Scale was called.
type form int

const (
	single form = iota
	comparison
	series
)

// A measurement is one call of Run, Compare or Scale.
type measurement struct {
	tb       testing.TB
	form     form
	plan     plan
	settings settings
	procs    int
	site     string // where the test called
	name     string // what its results are kept under

	scratch       *scratch.Dir // for the children
	plain         string       // the build that is timed, if not the test binary itself
	coverPackages []string     // the patterns of -coverpkg

	arms       []*arm
	production []*arm // those of SamePath, which are only counted

	build    *instrument.Binary // the latest counting build, if any check needs one
	counted  []string           // the packages that it counts in
	rounds   []*round
	outcomes []outcome
	notes    []string

	estimates []estimate // of the comparisons and growths that checks have judged
}

// An estimate is the value of a metric.
type estimate struct {
	of    metric
	value float64
	base  float64 // of a comparison: the first arm's own figure
}

// An arm is one scenario and what is known of it.
type arm struct {
	index int
	label string // the last element of its benchmark name, if it needs one
	size  int
	make  func() Scenario // called only where it is to run

	counts       counts                     // from the test binary itself
	recounts     []counts                   // the same again, for allocations
	funcCounts   counts                     // from the counting build
	statements   counts                     // from the build that counts statements
	instructions map[scope][]valgrind.Lines // of each process
	samples      samples
	lines        []*samples // of each run of a benchmark

	paths    map[string]string // ACTIVE or STALE, by phase
	kinds    map[string]int    // of the exact profiles kept
	reported []results.Value
	note     results.Note
}

func (m *measurement) addArm(label string, scenario func() Scenario) *arm {
	a := &arm{index: len(m.arms), label: label, size: 1, make: scenario, instructions: map[scope][]valgrind.Lines{}, kinds: map[string]int{}}
	m.arms = append(m.arms, a)
	return a
}

// judged returns the arms that a check on one scenario applies to.
func (m *measurement) judged() []*arm {
	if m.form == comparison {
		return m.arms[1:]
	}
	return m.arms
}

// about starts a sentence on the arm with its label, if there are others.
func (a *arm) about(sentence string) string {
	if a.label == "" {
		return sentence
	}
	return strings.TrimPrefix(a.label, "arm=") + ": " + sentence
}

// measuring holds the names of the running tests that have measured.
var measuring sync.Map

// measure does all the work. In a child process it does not return.
func (m *measurement) measure() {
	tb := m.tb
	tb.Helper()
	if _, ok := tb.(*S); ok {
		tb.Fatal("perftest: a second measurement inside a scenario: a test calls Run, Compare or Scale once")
	}
	for _, c := range m.plan.checks {
		if p, ok := c.(*samePath); ok {
			p.arm = &arm{index: len(m.arms) + len(m.production), label: "production", make: func() Scenario { return p.scenario }}
			m.production = append(m.production, p.arm)
		}
	}
	m.site = callSite()
	if child.Self != nil {
		m.serve()
	}
	m.name = keptName(tb.Name(), m.site)
	m.procs = runtime.GOMAXPROCS(0)
	if b, ok := tb.(*testing.B); ok {
		m.procs = beginBenchmark(b)
	}
	if _, again := measuring.LoadOrStore(tb.Name(), true); again {
		tb.Fatalf("perftest: a second measurement in %s: a test calls Run, Compare or Scale once, "+
			"since child processes rerun it up to that call; give each a subtest, or use Sweep", tb.Name())
	}
	tb.Cleanup(func() { measuring.Delete(tb.Name()) })

	err := m.run()
	if errors.Is(err, child.ErrSkipped) {
		m.rehearse() // skips here too, and says why
	}
	if err != nil {
		tb.Fatalf("perftest: %v\nrerun:   %s", err, m.rerun())
	}
	m.rehearse()
	m.conclude()
}

func (m *measurement) run() (err error) {
	if m.settings, err = readSettings(); err != nil {
		return err
	}
	if err := m.validatePlan(); err != nil {
		return err
	}
	for _, a := range m.arms {
		if a.counts, err = m.count(a, nil, false); err != nil {
			return err
		}
	}
	if err := m.validateName(); err != nil {
		return err
	}
	if err := m.validateScenarios(); err != nil {
		return err
	}
	if err := m.judge(); err != nil {
		return err
	}
	b, benchmark := m.tb.(*testing.B)
	if benchmark || m.settings.out != "" {
		if err := m.prepareFigures(); err != nil {
			return err
		}
	}
	if slowingFlag() != "" && m.plain == "" {
		m.notes = append(m.notes, fmt.Sprintf("the times shown are those of a build with %s", slowingFlag()))
	}
	if benchmark && m.verdict() != results.Fail {
		return m.benchmark(b)
	}
	return m.sampleRounds(1)
}

// rehearse runs each scenario once in this process, so that captured variables
// are filled and go test's cache learns which files and variables they read.
func (m *measurement) rehearse() {
	m.tb.Helper()
	defer func() {
		if v := recover(); v != nil {
			m.tb.Fatalf("perftest: the scenario panicked in the test's own process, though not in a fresh one: %v", v)
		}
	}()
	s := &S{m.tb, &episode.Recorder{Misuse: func(message string) { m.tb.Fatal("perftest: " + message) }}}
	for _, a := range slices.Concat(m.arms, m.production) {
		scenario := a.make()
		s.rec.Plain(m.tb.Context(), func() { scenario(s) })
	}
}

// conclude reports the measurement to the test, and arranges for it to be kept.
func (m *measurement) conclude() {
	tb := m.tb
	tb.Helper()
	verdict := m.verdict()
	failed := slices.ContainsFunc(m.outcomes, m.fails)
	report := m.report(failed)
	_, benchmark := tb.(*testing.B)
	switch {
	case failed:
		tb.Error(report)
	case !benchmark || testing.Verbose() || verdict != results.Pass || m.settings.profile != "":
		tb.Log(report)
	}
	addToSweep(m)
	if verdict == results.Inconclusive && !benchmark { // a skipped benchmark prints no figures
		tb.Cleanup(func() {
			if !tb.Failed() {
				tb.Skip("perftest: " + m.whySkipped())
			}
		})
	}
	if m.settings.out != "" {
		tb.Cleanup(func() {
			if err := results.Append(m.settings.out, host.Package(), host.CPUName(), m.records()); err != nil {
				tb.Errorf("perftest: keeping results in PERFTEST_OUT: %v", err)
			}
		})
	}
}
