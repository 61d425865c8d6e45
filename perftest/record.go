package perftest

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/measure/stats"
	"github.com/perfvet/perfvet/internal/run/host"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

// prepareFigures sees that what goes on a benchmark line is fit to keep.
func (m *measurement) prepareFigures() error {
	for _, a := range m.arms {
		if _, err := m.allocations(a, metric{warm: true}); err != nil {
			return err
		}
	}
	// Far from the source, a note says what the times are of.
	if err := m.usePlainBuild(); err != nil && !unavailable(err) {
		return fmt.Errorf("timing a build without %s: %w", slowingFlag(), err)
	}
	return nil
}

// figures returns the values of an arm's benchmark line.
func (m *measurement) figures(a *arm, s *samples) []results.Value {
	var values []results.Value
	add := func(x float64, unit string) {
		values = slices.DeleteFunc(values, func(v results.Value) bool { return v.Unit == unit })
		values = append(values, results.Value{Value: x, Unit: unit})
	}
	measured := func(x float64, unit string) {
		x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 7, 64), 64)
		add(x, unit)
	}
	cold, warm, steady := s.typical(false), s.typical(true), s.typicalSteady()
	times := func(phase string, unit func(figure string) string) {
		parts := warm.In(phase)
		measured(max(parts.Time(), 1), unit(results.Warm))
		measured(cold.In(phase).Time(), unit(results.Cold))
		if steady != nil && steady.In(phase).SteadyRuns() > 0 {
			measured(steady.In(phase).Steady(), unit(results.Steady))
		}
		for _, u := range parts.Units() {
			measured(1e9*parts.Amount(u)/max(parts.Time(), 1), results.RateUnit(phase, u))
		}
	}
	times("", func(figure string) string { return figure })
	for _, p := range a.phases() {
		if p.Reference {
			measured(s.reference(p.Name), results.PhaseUnit(p.Name, results.Warm))
		} else {
			times(p.Name, func(figure string) string { return results.PhaseUnit(p.Name, figure) })
		}
	}

	measured(warm.In("").CPU(), results.CPU)
	add(a.counts.warm.In("").Bytes(), results.Bytes)
	add(a.counts.warm.In("").Allocs(), results.Allocs)
	if rss := a.counts.cold.PeakRSS; rss > 0 {
		add(float64(rss), results.PeakRSS)
	}
	for _, t := range a.counts.cold.In("").Targets() {
		add(float64(a.counts.cold.In("").Calls(t)), results.CallsUnit(t.Mark))
	}
	for _, c := range m.plan.checks {
		if l, ok := c.(limit); ok && l.metric.kind == callsKind {
			// A check has found the target already, and counted it for any arm that it judges.
			if n, err := m.value(a, metric{kind: callsKind, target: l.metric.target}); err == nil {
				add(n, results.CallsUnit(l.metric.target.String()))
			}
		}
	}
	a.addWork(add)
	for _, v := range a.reported {
		add(v.Value, v.Unit)
	}
	return values
}

// addWork adds the statements and instructions that have been counted.
func (a *arm) addWork(add func(x float64, unit string)) {
	unit := func(phase string, warm bool, figure string) string {
		if !warm {
			figure = results.ColdPrefix + figure
		}
		if phase == "" {
			return figure
		}
		return results.PhaseUnit(phase, figure)
	}
	phases := []string{""}
	for _, p := range a.phases() {
		if !p.Reference {
			phases = append(phases, p.Name)
		}
	}
	for _, phase := range phases {
		for _, warm := range []bool{true, false} {
			if c := a.statements; c.build != nil {
				add(c.statements(c.at(warm).In(phase)).Total(), unit(phase, warm, results.Statements))
			}
			if totals := a.totals(metric{phase: phase, warm: warm}.scope()); totals != nil {
				add(math.Round(stats.Sum(totals)/float64(len(totals))), unit(phase, warm, results.Instructions))
			}
		}
	}
}

// phases returns the phases of cold and warm episodes, in the order in which they first ran.
func (a *arm) phases() []episode.Part {
	phases := slices.Clone(a.counts.cold.Phases())
	for _, p := range a.counts.warm.Phases() {
		if len(a.counts.cold.In(p.Name)) == 0 {
			phases = append(phases, p)
		}
	}
	return phases
}

const keptShapes = 30

// records returns what PERFTEST_OUT keeps: a line for each run of a benchmark,
// and otherwise one for each arm.
func (m *measurement) records() []results.Record {
	var records []results.Record
	for _, a := range m.arms {
		lines := a.lines
		if _, benchmark := m.tb.(*testing.B); len(lines) == 0 && (!benchmark || m.verdict() == results.Fail) {
			a.samples.procs = m.procs
			lines = []*samples{&a.samples}
		}
		for _, s := range lines {
			note := m.note(a)
			note.Name = benchmarkName(m.name, a.label, s.procs)
			records = append(records, results.Record{Iterations: s.warm.N, Values: m.figures(a, s), Note: note})
		}
	}
	if len(records) > 0 {
		last := &records[len(records)-1]
		for _, o := range m.outcomes {
			last.Checks = append(last.Checks, o.Check)
		}
	}
	return records
}

func (m *measurement) note(a *arm) results.Note {
	note := a.note
	note.Started, note.Commit, note.Rerun = host.Started.UTC().Truncate(1e9), host.Commit(), m.rerun()
	note.Build = host.Build()
	for _, p := range a.phases() {
		note.Phases = append(note.Phases, results.Phase{Name: p.Name, Reference: p.Reference, Path: a.paths[p.Name]})
	}
	shapes := a.counts.cold.Shapes
	for _, s := range shapes[:min(len(shapes), keptShapes)] {
		note.Shapes = append(note.Shapes, results.Shape{Kind: s.Kind, M: s.M, N: s.N, K: s.K, Calls: s.Calls, FLOPs: s.FLOPs})
	}
	return note
}

func benchmarkName(test, label string, procs int) string {
	name := "Benchmark" + strings.TrimPrefix(test, "Benchmark")
	if label != "" {
		name += "/" + label
	}
	if procs != 1 {
		name += fmt.Sprint("-", procs)
	}
	return name
}
