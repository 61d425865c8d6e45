package stats

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/testutil/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func TestIntervalHoldsUnderRepeatedLooks(t *testing.T) {
	const trials, alpha = 2000, 0.05
	rng := rand.New(rand.NewPCG(1, 1))
	misses := 0
	for range trials {
		var m Mean
		for range 200 {
			m.Add(3 + 7*rng.NormFloat64())
			if in := m.Interval(alpha); in.Low > 3 || in.High < 3 {
				misses++
				break
			}
		}
	}
	assert.LessOrEqual(t, misses, int(trials*alpha))
	assert.Positive(t, misses, "an interval that never misses is too wide")
}

func TestIntervalFollowsShiftAndScale(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		xs := rapid.SliceOfN(rapid.Float64Range(-100, 100), 8, 50).Draw(t, "xs")
		scale, shift := rapid.Float64Range(0.1, 10).Draw(t, "scale"), rapid.Float64Range(-10, 10).Draw(t, "shift")
		f := func(x float64) float64 { return scale*x + shift }
		var a, b Mean
		for _, x := range xs {
			a.Add(x)
			b.Add(f(x))
		}
		want, got := a.Interval(Alpha).Map(f), b.Interval(Alpha)
		require.InDelta(t, want.Low, got.Low, 1e-6)
		require.InDelta(t, want.High, got.High, 1e-6)
		require.LessOrEqual(t, got.High, b.Interval(Alpha/10).High)
	})
}

func TestSwappingSidesInvertsTheRatio(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		steps := rapid.SliceOfN(rapid.Float64Range(1, 1e9), 1, 3)
		var block, swapped []Pair
		for range rapid.IntRange(1, 6).Draw(t, "pairs") {
			p := Pair{steps.Draw(t, "num"), steps.Draw(t, "den")}
			block, swapped = append(block, p), append(swapped, Pair{p.Den, p.Num})
		}
		require.InEpsilon(t, 1, typical(align(block))*typical(align(swapped)), 1e-9)
		require.InEpsilon(t, 1, floor(align(block))*floor(align(swapped)), 1e-9)
	})
}

// trial runs a gate on eight-step episodes of a noisy machine: processes differ
// by 0.7%, steps by 1%, and one step in 200 is interrupted.
func trial(rng *rand.Rand, limit float64, base, variant func(step int) float64) results.Verdict {
	g := Gate{Limit: 1 + limit, Alpha: Alpha}
	for g.Verdict == "" && g.Ratio.Pairs() < 200 {
		episode := func(cost func(int) float64, process float64) []float64 {
			steps := make([]float64, 8)
			for i := range steps {
				steps[i] = cost(i) * process * (1 + 0.01*rng.NormFloat64())
				if rng.IntN(200) == 0 {
					steps[i] += 0.5
				}
			}
			return steps
		}
		a, b := 1+0.007*rng.NormFloat64(), 1+0.007*rng.NormFloat64()
		block := make([]Pair, max(3, g.Owed()))
		for i := range block {
			block[i] = Pair{episode(variant, a), episode(base, b)}
		}
		g.Add(block)
	}
	g.Close()
	return g.Verdict
}

func TestGateOnSimulatedEpisodes(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	even := func(x float64) func(int) float64 { return func(int) float64 { return x } }
	oneIn := func(n int, extra float64) func(int) float64 {
		return func(int) float64 {
			if rng.IntN(n) == 0 {
				return 1 + extra
			}
			return 1
		}
	}
	const trials = 200
	for _, tc := range []struct {
		name            string
		limit           float64
		base, variant   func(int) float64
		right, wrong    results.Verdict
		least, mistaken int
	}{
		{"identical", 0.02, even(1), even(1), results.Pass, results.Fail, 195, 0},
		{"at the limit", 0, even(1), even(1), results.Inconclusive, results.Fail, 195, 1},
		{"+5% evenly", 0.02, even(1), even(1.05), results.Fail, results.Pass, 200, 0},
		{"+5% in one step", 0.02, even(1), func(i int) float64 { return 1 + 0.4*math.Floor(float64(i)/7) }, results.Fail, results.Pass, 200, 0},
		{"+1%", 0, even(1), even(1.01), results.Fail, results.Pass, 190, 0},
		{"+20% in random steps", 0.05, even(1), oneIn(10, 2), results.Fail, results.Pass, 190, 0},
		{"+20% in rare steps", 0.05, even(1), oneIn(100, 20), results.Fail, results.Pass, 0, 0},
		{"a spiky base made even", 0.05, oneIn(8, 4), even(1.2), results.Pass, results.Fail, 190, 0},
	} {
		verdicts := map[results.Verdict]int{}
		for range trials {
			verdicts[trial(rng, tc.limit, tc.base, tc.variant)]++
		}
		assert.GreaterOrEqual(t, verdicts[tc.right], tc.least, "%s: %v", tc.name, verdicts)
		assert.LessOrEqual(t, verdicts[tc.wrong], tc.mistaken, "%s: %v", tc.name, verdicts)
	}
}

func TestNeededSettles(t *testing.T) {
	var m Mean
	for i := range 10 {
		m.Add(1 + float64(i%2*4-2))
	}
	require.Negative(t, m.Interval(Alpha).Low)
	for n := m.Needed(0, Alpha); m.Len() <= n; {
		m.Add(3)
		m.Add(-1)
	}
	assert.Positive(t, m.Interval(Alpha).Low)
	assert.Zero(t, m.Needed(1, Alpha))
}
