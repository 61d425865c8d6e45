package perftest

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/measure/stats"
	"github.com/perfvet/perfvet/internal/testutil/slow"
	"github.com/perfvet/perfvet/internal/text/human"
	"github.com/perfvet/perfvet/perftest/internal/child"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

// simulate judges a check on made-up episodes with 2% of noise, without a clock.
// Arm i takes ms[i] milliseconds, a quarter of it in the phase "build", for 1e6
// FLOPs on 1e6 bytes. The steady figure is 0.1 ms.
func simulate(t *testing.T, f form, ms []float64, rounds int, opt Option) outcome {
	return simulateClock(t, time.Nanosecond, f, ms, rounds, opt)
}

// simulateClock is simulate with a clock that moves by tick.
func simulateClock(t *testing.T, tick time.Duration, f form, ms []float64, rounds int, opt Option) outcome {
	_, check := simulateRounds(t, tick, f, ms, rounds, opt)
	o, err := check.outcome(time.Second)
	require.NoError(t, err)
	return o
}

func simulateRounds(t *testing.T, tick time.Duration, f form, ms []float64, rounds int, opt Option) (*measurement, *timedCheck) {
	rng := rand.New(rand.NewPCG(1, 2))
	made := func(ms float64) *episode.Episode {
		part := func(name string, share float64) episode.Part {
			start := time.Duration(rng.Int64N(int64(tick)))
			end := start + time.Duration(share*ms*1e6*(1+0.02*rng.NormFloat64()))
			ns := []float64{float64(end.Truncate(tick))}
			return episode.Part{Name: name, Elapsed: ns, Cost: ns, CPU: ns[0]}
		}
		e := &episode.Episode{Parts: []episode.Part{part("", 0.75), part("build", 0.25)}}
		e.Parts[0].Amounts, e.Parts[0].Steady = map[string]float64{"FLOPs": 1e6, "bytes": 1e6}, 1e5
		return e
	}
	m := &measurement{tb: t, form: f, plan: newPlan([]Option{opt})}
	for i := range ms {
		a := m.addArm("", nil)
		a.size, a.counts.cold, a.counts.warm = 1<<i, made(1), made(1)
	}
	_, check, err := m.plan.checks[0].judge(m)
	require.NoError(t, err)
	for _, g := range check.gates {
		g.Alpha = stats.Alpha
	}
	for range rounds {
		r := &round{turns: make([][]*episode.Episode, 4)}
		for i, a := range m.arms {
			for n := range r.turns {
				r.turns[n] = append(r.turns[n], made(ms[i]))
			}
			r.steady = append(r.steady, made(ms[i]))
			a.samples.cold = append(a.samples.cold, r.turns[0][i])
			a.samples.warm.Add(r.turns[1][i])
		}
		m.rounds = append(m.rounds, r)
		check.add(r, 1)
	}
	check.close(false, tick)
	return m, check
}

func TestTimingVerdicts(t *testing.T) {
	linear := func(n int) float64 { return float64(n) }
	for _, tc := range []struct {
		form       form
		ms         []float64
		pass, fail Option
		want       string // in the failure
	}{
		{single, []float64{2}, Time().AtMost(3 * time.Millisecond), Time().AtMost(time.Millisecond), `cold time is [12][.\d]* ms \(interval .* to .*\), want at most 1 ms`},
		{single, []float64{2}, Time().In("build").Warm().AtLeast(400 * time.Microsecond), Time().In("build").Warm().AtLeast(time.Millisecond), `warm time in build is \d+ µs`},
		{single, []float64{2}, Rate("bytes").AtLeast(4e8), Rate("bytes").AtLeast(6e8), `want at least 600 M bytes/s`},
		{single, []float64{2}, Hidden().AtMost(25), Hidden().AtMost(15), `want at most 15x`},
		{single, []float64{2}, Share("build").AtMost(0.3), Share("build").AtMost(0.2), `is 25%`},
		{single, []float64{2}, Roofline(1e10, 1e9).AtLeast(0.4), Roofline(1e10, 1e9).AtLeast(0.6), `intensity 1 FLOP/B, memory bound`},
		{single, []float64{2}, Roofline(1e9, 1e10).AtLeast(0), Roofline(1e8, 1e10).AtLeast(0), `(?s)above the ceiling.*compute bound`},
		{comparison, []float64{2, 2.4}, Overhead().AtMost(0.3), Overhead().Warm().AtMost(0.1), `warm overhead is \+(19|20|21)%.* want at most \+10%`},
		{comparison, []float64{3, 1}, Speedup().AtLeast(2), Speedup().AtLeast(4), `cold speedup is [23]`},
		{comparison, []float64{9, 1}, Time().AtMost(2 * time.Millisecond), Time().AtMost(time.Microsecond), `want at most 1 µs`},
		{comparison, []float64{3, 1}, Speedup().Of(Time().In("build")).AtLeast(2), Overhead().Of(Rate("bytes")).AtMost(1), `overhead of rate is \+(19|20)\d%`},
		{series, []float64{1, 2, 8}, Growth(Time()).AtMost(2.2), Growth(Time()).AtMost(1.5), `is n\^(1\.9|2\.0)`},
		{series, []float64{1, 2, 8}, Growth(Time()).AtLeast(1.5), Growth(Time()).AtLeast(2.5), `want at least n\^2.50`},
		{series, []float64{1, 2, 4}, Predict(Time(), linear).Fitted().Within(1.2), Predict(Time(), linear).Within(2), `worst`},
		{series, []float64{1, 2, 16}, Predict(Time(), linear).Fitted().Within(3), Predict(Time(), linear).Fitted().Within(2), `n=4 .* worst`},
	} {
		o := simulate(t, tc.form, tc.ms, 30, tc.pass)
		assert.Equal(t, results.Pass, o.Verdict, "%s: %s", o.Check.Check, o.Message)
		o = simulate(t, tc.form, tc.ms, 30, tc.fail)
		assert.Equal(t, results.Fail, o.Verdict, "%s: %s", o.Check.Check, o.Message)
		text := o.Message
		for _, line := range o.evidence {
			text += "\n" + line
		}
		assert.Regexp(t, tc.want, text)
	}
}

func TestInconclusiveSaysWhatWouldSettleIt(t *testing.T) {
	o := simulate(t, comparison, []float64{2, 2}, 10, Overhead().Warm().AtMost(0.01))
	assert.Equal(t, results.Inconclusive, o.Verdict)
	assert.Regexp(t, `inconclusive after 1 s; a Budget of about \d+s should settle it, and a limit of \+[\d.]+% would pass`, o.Message)

	o = simulate(t, comparison, []float64{2, 20}, 2, Overhead().AtMost(0.01))
	assert.Equal(t, results.Inconclusive, o.Verdict)
	assert.Regexp(t, `too few samples.*a Budget of about 9s`, o.Message)
}

func TestTimesNearTheClocksResolutionAreNotJudged(t *testing.T) {
	const tick = 15625 * time.Microsecond
	for _, opt := range []Option{Overhead().Warm().AtMost(0.05), Overhead().AtMost(0.05), Time().Warm().AtMost(time.Millisecond)} {
		o := simulateClock(t, tick, comparison, []float64{0.001, 0.003}, 200, opt)
		assert.Equal(t, results.Inconclusive, o.Verdict, o.Message)
		assert.Contains(t, o.Message, "too near the clock's resolution of 15.6 ms")
	}
	// A tick either way turns neither of these.
	assert.Equal(t, results.Pass, simulateClock(t, tick, single, []float64{0.001}, 200, Time().AtMost(time.Second)).Verdict)
	assert.Equal(t, results.Fail, simulateClock(t, tick, comparison, []float64{500, 1500}, 30, Overhead().AtMost(0.05)).Verdict)
}

func TestRoundsThatAreAllPastTheLimitFail(t *testing.T) {
	closed := func(cutShort bool, ratios ...float64) *gate {
		g := newGate(quotient{value: identity, ratio: identity}, atMost, 1.05, human.Times)
		g.Alpha = stats.Alpha
		for _, r := range ratios {
			g.add([]stats.Pair{{Num: []float64{r}, Den: []float64{1}}}, 1)
		}
		g.close(cutShort)
		return g
	}
	assert.Equal(t, results.Fail, closed(true, 3, 3).Verdict, "go test's -timeout is no excuse")
	assert.Equal(t, results.Inconclusive, closed(false, 3, 3).Verdict, "the user's own budget is")
	assert.Equal(t, results.Inconclusive, closed(true, 3, 1.06).Verdict)
	wild := append(slices.Repeat([]float64{1.1}, enoughRounds-1), 1000)
	assert.Equal(t, results.Fail, closed(false, wild...).Verdict)
}

func TestDefaultBudgetOutlastsAPlainFailure(t *testing.T) {
	slow.Skip(t)
	nap := func(*S) { time.Sleep(5 * time.Millisecond) }
	m := &measurement{tb: t, procs: 1, plan: newPlan([]Option{Time().AtMost(time.Microsecond)})}
	m.plan.budget = time.Nanosecond
	m.addArm("", func() Scenario { return nap })
	if child.Self != nil {
		m.serve()
	}
	require.NoError(t, m.run())
	assert.Equal(t, results.Fail, m.verdict())
}
