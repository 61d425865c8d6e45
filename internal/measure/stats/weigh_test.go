package stats

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/measure/results"
)

func TestWeigh(t *testing.T) {
	const pass, fail, open = results.Pass, results.Fail, results.Inconclusive
	for _, tt := range []struct {
		why          string
		instructions results.Verdict
		clock        Look
		last         bool
		want         results.Verdict
		by           Basis
	}{
		{"more instructions", fail, Look{open, 1.1, 0.05, 5}, false, fail, ByInstructions},
		{"but only after a look", fail, Look{open, 1.1, 0.05, 4}, false, open, ""},
		{"the clock may yet clear them", fail, Look{open, 1, 0.02, 9}, false, open, ""},
		{"and does", fail, Look{pass, 1, 0.01, 12}, false, pass, ByTime},
		{"or runs out of time", fail, Look{open, 1, 0.02, 9}, true, fail, ByInstructions},
		{"equal instructions", pass, Look{open, 1.02, 0.05, 3}, false, pass, ByInstructions},
		{"but only after a look", pass, Look{open, 1, 0, 2}, false, open, ""},
		{"the clock leans past", pass, Look{open, 1.06, 0.03, 3}, false, open, ""},
		{"by less than its error, for long", pass, Look{open, 1.06, 0.03, 8}, false, pass, ByInstructions},
		{"or by less than an error that swamps the limit", pass, Look{open, 1.1, 0.08, 5}, false, pass, ByInstructions},
		{"a longer sleep", pass, Look{fail, 3, 0.01, 6}, false, fail, ByTime},
		{"a lean that never settles", pass, Look{open, 1.08, 0.02, 30}, true, pass, ByInstructions},
		{"a longer sleep, cut short", pass, Look{open, 3, 0.01, 2}, true, open, ""},
		{"a worse stride, cut short", pass, Look{open, 1.15, 0.01, 5}, true, open, ""},
		{"no look at all", pass, Look{open, 1, 0, 0}, true, open, ""},
		{"no counts", open, Look{open, 1, 0.001, 5}, true, open, ""},
		{"no counts, and the clock shows it", open, Look{pass, 1, 0.001, 6}, false, pass, ByTime},
	} {
		got, by := Weigh(1.05, tt.instructions, tt.clock, tt.last)
		assert.Equal(t, tt.want, got, tt.why)
		assert.Equal(t, tt.by, by, tt.why)
	}
}

func TestCountRatio(t *testing.T) {
	ratio, steady := CountRatio([]float64{1025_000, 1025_200}, []float64{1000_000, 1000_100})
	assert.True(t, steady)
	assert.Equal(t, results.Fail, ratio.Judge(1.01))
	assert.Equal(t, results.Pass, ratio.Judge(1.05))
	for _, num := range [][]float64{nil, {2000}, {2000, 2200}, {0, 0}} {
		ratio, steady := CountRatio(num, []float64{1000, 1000})
		assert.False(t, steady, num)
		assert.Equal(t, results.Inconclusive, ratio.Judge(1.05), num)
	}
}

func TestOneCountPassesOnlyWhatIsAlike(t *testing.T) {
	assert.Equal(t, results.Pass, CountRatioOnce(1000_500, 1000_000).Judge(1.05))
	for _, num := range []float64{0, 900, 1010, 2000} {
		assert.Equal(t, results.Inconclusive, CountRatioOnce(num, 1000).Judge(1.05), num)
	}
	const trials = 20_000
	rng := rand.New(rand.NewPCG(6, 6))
	for _, noise := range []float64{0.01, 0.03, 0.05, 0.1, 0.3} {
		passed := 0
		for range trials {
			if CountRatioOnce(1.05*math.Exp(noise*rng.NormFloat64()), 1).Judge(1.05) == results.Pass {
				passed++
			}
		}
		assert.LessOrEqual(t, passed, trials*11/1000, noise)
	}
}

func TestCountsAtTheLimitSeldomDecide(t *testing.T) {
	const trials = 2000
	rng := rand.New(rand.NewPCG(7, 7))
	failed := 0
	for range trials {
		var num, den []float64
		verdict := results.Inconclusive
		for len(num) < MostCounts && verdict == results.Inconclusive {
			num, den = append(num, 1.05*math.Exp(0.003*rng.NormFloat64())), append(den, math.Exp(0.003*rng.NormFloat64()))
			ratio, _ := CountRatio(num, den)
			verdict = ratio.Judge(1.05)
		}
		if verdict == results.Fail {
			failed++
		}
	}
	assert.LessOrEqual(t, failed, trials/100)
}

func TestPairedSeesPastWildSamples(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 8))
	for _, tt := range []struct {
		ratio, wild float64
		want        results.Verdict
	}{{1.14, 4, results.Fail}, {1.14, 0.3, results.Fail}, {0.97, 4, results.Pass}, {0.97, 0.3, results.Pass}} {
		var p Paired
		var plain Mean
		for i := range 25 {
			x := tt.ratio * math.Exp(0.03*rng.NormFloat64())
			if i == 2 || i == 7 {
				x *= tt.wild
			}
			p.Add(x)
			plain.Add(math.Log(x))
		}
		assert.Equal(t, tt.want, p.Judge(1.05, 0.005, 0.01), "%+v", tt)
		assert.Equal(t, tt.want, p.Interval(0.005, 0.01).Judge(1.05), "%+v", tt)
		assert.Equal(t, results.Inconclusive, plain.Interval(0.01).Map(math.Exp).Judge(1.05), "the t-test alone is blind")
	}
}

func TestACostInAThirdOfTheRunsDoesNotPass(t *testing.T) {
	var p Paired
	for i := range 200 {
		p.Add([]float64{0.99, 1.01, 2}[i%3])
		require.NotEqual(t, results.Pass, p.Judge(1.05, 0.01, 0.01))
	}
}

func TestPairedIntervalInverts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var p, inverse Paired
		for _, x := range rapid.SliceOfN(rapid.Float64Range(0.2, 5), 14, 30).Draw(t, "ratios") {
			p.Add(x)
			inverse.Add(1 / x)
		}
		a, b := p.Interval(0.01, 0.02), inverse.Interval(0.02, 0.01)
		require.InEpsilon(t, 1, a.Low*b.High, 1e-5)
		require.InEpsilon(t, 1, a.High*b.Low, 1e-5)
		require.True(t, a.Low <= a.Estimate && a.Estimate <= a.High)
	})
}
