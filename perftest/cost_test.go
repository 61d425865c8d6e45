package perftest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/perftest/internal/child"
	"github.com/perfvet/perfvet/perftest/internal/episode"
	"github.com/perfvet/perfvet/perftest/mark"
)

// BenchmarkPhase reports what an empty phase adds to the time of an episode.
func BenchmarkPhase(b *testing.B) {
	const phases = 8
	s := &S{b, new(episode.Recorder)}
	reported := func(n int) float64 {
		return s.rec.Time(b.Context(), func() {
			for range n {
				s.Phase("empty", func() {})
			}
		}).In("").Time()
	}
	var added float64
	for b.Loop() {
		added += reported(phases) - reported(0)
	}
	b.ReportMetric(added/float64(b.N*phases), "ns/op")
}

// BenchmarkMarkTest reports what a whole test with a mark check costs, when its
// episodes cost next to nothing.
func BenchmarkMarkTest(b *testing.B) {
	hit := mark.New("hit")
	scenario := func(s *S) { s.Steady("hit", hit.Hit) }
	for b.Loop() {
		m := &measurement{tb: asTest{b}, procs: 2, plan: newPlan([]Option{Takes(hit), Timeout(time.Minute)})}
		m.addArm("", func() Scenario { return scenario })
		if child.Self != nil {
			m.serve()
		}
		require.NoError(b, m.run())
		m.rehearse()
		Keep(m.report(false))
	}
}

// asTest has a benchmark measured as a test would be.
type asTest struct{ testing.TB }
