package perftest

import (
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/measure/stats"
	"github.com/perfvet/perfvet/internal/run/valgrind"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

// In each case the clock has had too few rounds for a verdict on a limit of 5%.
func TestInstructionsSettleWhatTheClockCannot(t *testing.T) {
	for name, tc := range map[string]struct {
		time       float64 // the variant's over the base's
		one, long  float64 // the same in instructions, for one episode and for many
		asleep     float64 // the share of the variant's time
		want       results.Verdict
		wantReason string
	}{
		"alike":                        {1.04, 1, 1, 0, results.Pass, "settled by instructions, which give +0%"},
		"more work":                    {1.06, 1.08, 1.08, 0, results.Fail, "settled by instructions, which give +8%"},
		"a cost that the clock missed": {1, 1, 1.2, 0, results.Fail, "only now and then"},
		"at the limit":                 {1.05, 1.05, 1.05, 0, results.Inconclusive, "they give +5%, and vary too much"},
		"a short sleep":                {1.05, 1, 1, 0.08, results.Inconclusive, "blocks for long enough to be past the limit"},
		"mostly asleep":                {1.05, 2, 2, 0.9, results.Inconclusive, "blocks for 90% of its time"},
		"cache misses":                 {1.12, 1, 1, 0, results.Inconclusive, "they give +0%, but the clock leans the other way"},
		"instructions that are free":   {1, 1.2, 1.2, 0, results.Inconclusive, "they give +20%, but the clock leans the other way"},
	} {
		t.Run(name, func(t *testing.T) {
			m, check := simulateRounds(t, time.Nanosecond, comparison, []float64{1, tc.time}, 3, Overhead().Warm().AtMost(0.05))
			require.Equal(t, results.Inconclusive, check.gates[0].Verdict)
			setCounts(m, tc.one, tc.long)
			setAsleep(m, 1, func(int) float64 { return tc.asleep })

			unsettled := m.settleGate(check.gates[0], check.metric, func() (bool, error) { return false, nil })
			o, err := check.outcome(time.Second)
			require.NoError(t, err)
			assert.Equal(t, tc.want, o.Verdict)
			if tc.want == results.Inconclusive {
				assert.ErrorContains(t, unsettled, tc.wantReason)
				return
			}
			require.NoError(t, unsettled)
			assert.Contains(t, o.Message, tc.wantReason)
		})
	}
}

// setCounts gives the variant's instructions over the base's, for one episode and for many.
func setCounts(m *measurement, one, long float64) {
	counted := func(n float64) []valgrind.Lines {
		return slices.Repeat([]valgrind.Lines{{{}: 1e6 * n}}, stats.MostCounts)
	}
	base, variant := m.arms[0], m.arms[1]
	for warm := range longCount + 1 {
		base.instructions[scope{"", warm}], variant.instructions[scope{"", warm}] = counted(1), counted(long)
	}
	variant.instructions[scope{"", 1}] = counted(one)
}

// setAsleep has an arm sleep for a share of each warm episode, by its number.
func setAsleep(m *measurement, arm int, share func(n int) float64) {
	warm := &m.arms[arm].samples.warm
	*warm = episode.Average{}
	for _, r := range m.rounds {
		for _, turn := range r.turnsOf(true) {
			for i, p := range turn[arm].Parts {
				turn[arm].Parts[i].CPU = stats.Sum(p.Elapsed) * (1 - share(warm.N))
			}
			warm.Add(turn[arm])
		}
	}
}

// The instructions are equal, and the limit is 5%.
func TestTheClockGoesOnWhileItLeansAgainstAPass(t *testing.T) {
	once := func(n int) float64 { return map[int]float64{0: 0.8}[n] }
	never, always := func(int) float64 { return 0 }, func(int) float64 { return 0.08 }
	for name, tc := range map[string]struct {
		base, variant func(int) float64 // the share of each episode that is spent asleep
		later         float64           // the same for the variant's further episodes
		wantRounds    int
		wantReason    string
	}{
		"one stall":                      {never, once, 0, 8, ""},
		"a sleep that comes again":       {never, once, 0.1, 50, "sleeps or blocks now and then"},
		"a stall hides no steady sleep":  {once, always, 0, 0, "blocks for long enough"},
		"a stall of the base is no harm": {once, never, 0, 0, ""},
	} {
		t.Run(name, func(t *testing.T) {
			m, check := simulateRounds(t, time.Nanosecond, comparison, []float64{1, 1.04}, 3, Overhead().Warm().AtMost(0.05))
			setCounts(m, 1, 1)
			setAsleep(m, 0, tc.base)
			setAsleep(m, 1, tc.variant)
			rounds := 0
			err := m.settleGate(check.gates[0], check.metric, func() (bool, error) {
				if rounds == 50 {
					return false, nil
				}
				rounds++
				m.arms[1].samples.warm.Add(&episode.Episode{Parts: []episode.Part{{Elapsed: []float64{1e6}, Cost: []float64{1e6}, CPU: 1e6 * (1 - tc.later)}}})
				return true, nil
			})
			assert.InDelta(t, tc.wantRounds, rounds, 1)
			if tc.wantReason != "" {
				require.ErrorContains(t, err, tc.wantReason)
				assert.Equal(t, results.Inconclusive, check.gates[0].Verdict)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, results.Pass, check.gates[0].Verdict)
		})
	}
}

func TestGrowthOfTimeHasOneSlope(t *testing.T) {
	o := simulate(t, series, []float64{1, 2, 6}, 30, Growth(Time()).AtMost(1.2))
	slope := regexp.MustCompile(`n\^[\d.]+`).FindString(o.Message)
	assert.Regexp(t, regexp.QuoteMeta(slope)+"$", o.evidence[len(o.evidence)-1])
}

func TestOwedEpisodesAreSharedAmongProcesses(t *testing.T) {
	for _, c := range []struct{ owed, most, each, processes int }{{32, 32, 16, 2}, {100, 32, 25, 4}, {100, 20, 20, 5}, {100, 3, 3, 5}} {
		each, processes := share(c.owed, c.most)
		assert.Equal(t, [2]int{c.each, c.processes}, [2]int{each, processes}, c)
	}
}

func TestEnoughProcessesOutweighADisturbedOne(t *testing.T) {
	verdict := func(processes int) results.Verdict {
		steady := slices.Repeat([]float64{1e6}, processes)
		v, _ := judgeTotals(append([]float64{1.015e6}, steady[1:]...), steady, 1.01)
		return v
	}
	assert.Equal(t, results.Inconclusive, verdict(stats.MostCounts))
	assert.Equal(t, results.Pass, verdict(mostProcesses))
}
