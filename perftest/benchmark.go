package perftest

import (
	"flag"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/perfvet/perfvet/internal/measure/profile"
	"github.com/perfvet/perfvet/internal/run/host"
	"github.com/perfvet/perfvet/perftest/internal/child"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

// firstRuns holds the first *testing.B of each benchmark, by name.
var firstRuns sync.Map

// beginBenchmark returns the GOMAXPROCS that this run of a benchmark will be
// reported under, and sees that its failure is not lost.
func beginBenchmark(b *testing.B) (procs int) {
	first, _ := firstRuns.LoadOrStore(b.Name(), b)
	if first != b {
		// Later runs under -count and -cpu have no parent, so go test would
		// print their failure and still exit 0.
		b.Cleanup(func() {
			if b.Failed() {
				first.(*testing.B).Fail()
			}
		})
		return runtime.GOMAXPROCS(0)
	}
	// The first run starts before package testing applies -cpu.
	cpus, _, _ := strings.Cut(flag.Lookup("test.cpu").Value.String(), ",")
	if n, err := strconv.Atoi(strings.TrimSpace(cpus)); err == nil {
		return n
	}
	return runtime.GOMAXPROCS(0)
}

// benchmark reports each arm as a benchmark line.
func (m *measurement) benchmark(b *testing.B) error {
	if m.form == single {
		return m.benchmarkArm(b, m.arms[0])
	}
	for _, a := range m.arms {
		b.Run(a.label, func(b *testing.B) {
			m.procs = beginBenchmark(b)
			if err := m.benchmarkArm(b, a); err != nil {
				b.Fatalf("perftest: %v", err)
			}
		})
	}
	return nil
}

// benchmarkArm times warm episodes for -benchtime, and a few cold and steady ones.
func (m *measurement) benchmarkArm(b *testing.B, a *arm) error {
	const mostCold, coldAllowance = 9, 60 * time.Millisecond
	done, err := child.TakeTurn()
	if err != nil {
		return err
	}
	defer done()
	line := &samples{procs: m.procs}
	if _, err := m.repeat(a, line); err != nil {
		return err
	}

	var p *child.Process
	defer func() {
		if p != nil {
			p.Close()
		}
	}()
	next := func() (*episode.Episode, error) {
		return a.run(p, child.Request{Mode: episode.Time, Processor: host.Processor()})
	}
	for start := time.Now(); p == nil || len(line.cold) < mostCold && time.Since(start) < coldAllowance; {
		if p != nil {
			p.Close()
		}
		if p, err = m.start(a, episode.Time); err != nil {
			return err
		}
		e, err := next()
		if err != nil {
			return err
		}
		line.cold = append(line.cold, e)
	}
	for b.Loop() {
		e, err := next()
		if err != nil {
			return err
		}
		line.warm.Add(e)
		a.samples.warm.Add(e)
	}

	if m.settings.instructions != "" {
		if err := m.writeInstructions(a); err != nil {
			return err
		}
	}
	a.lines = append(a.lines, line)
	a.samples.cold, a.samples.steady = append(a.samples.cold, line.cold...), append(a.samples.steady, line.steady...)
	b.ReportAllocs() // of the child: the figures below replace this process's
	for _, v := range m.figures(a, line) {
		b.ReportMetric(v.Value, v.Unit)
	}
	return nil
}

// writeInstructions counts a warm episode for perfvet compare, and gives it the profile.
func (m *measurement) writeInstructions(a *arm) error {
	lines, err := m.instructions(a, scope{warm: 1})
	if err != nil {
		return err
	}
	return profile.Write(m.settings.instructions, lines.Profile(1))
}
