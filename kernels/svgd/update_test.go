package svgd

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func plainUpdate(t require.TestingT, part *Partition, scores []float64) []float64 {
	phi, err := part.Update(scores)
	require.NoError(t, err)
	return phi
}

func checkExact(t require.TestingT, sampler *Sampler, p Particles, config Config) {
	scores := scoresAt(t, p)
	want, err := ExactUpdate(p, scores, config.Bandwidth)
	require.NoError(t, err)
	part := partition(t, p, config)
	require.Zero(t, part.Counts().Far)
	checkUpdates(t, sampler, part, scores, want, 1e-12)
}

func TestThetaZeroIsExact(t *testing.T) {
	sampler := newSampler(t, target(1), NewConfig(1))
	rapid.Check(t, func(t *rapid.T) {
		p, config := drawCloud(t)
		config.Theta = 0
		checkExact(t, sampler, p, config)
	})
}

func TestDegenerateClouds(t *testing.T) {
	sampler := newSampler(t, target(1), NewConfig(1))
	for name, p := range map[string]Particles{
		"one particle":    {3, []float64{1, 2, 3}},
		"one leaf":        normalCloud(32, 2, 1),
		"coincident":      {2, slices.Repeat([]float64{0.5, -1}, 100)},
		"most dimensions": normalCloud(3, maxDim, 1),
	} {
		t.Run(name, func(t *testing.T) { checkExact(t, sampler, p, NewConfig(10)) })
	}
}

func TestPoliciesAndAccumulationsAgree(t *testing.T) {
	sampler := newSampler(t, target(1), NewConfig(1))
	p := normalCloud(301, 3, 1)
	config := Config{Bandwidth: 0.8, Theta: 0.7, LeafSize: 5, Accumulation: Scatter}
	scores := scoresAt(t, p)
	want := plainUpdate(t, partition(t, p, config), scores)
	for _, config.Policy = range []Policy{Exact, Bucket, Pow2, Fixed(50_000)} {
		for _, config.Accumulation = range accumulations {
			t.Run(fmt.Sprint(config.Policy, "/", config.Accumulation), func(t *testing.T) {
				checkUpdates(t, sampler, partition(t, p, config), scores, want, 1e-14)
			})
		}
	}
}

func TestCompiledUpdateMatchesTwinWhateverThePadding(t *testing.T) {
	sampler := newSampler(t, target(1), NewConfig(1))
	rapid.Check(t, func(t *rapid.T) {
		p, config := drawCloud(t)
		part, scores := partition(t, p, config), scoresAt(t, p)
		plain := plainUpdate(t, part, scores)
		checkUpdates(t, sampler, part, scores, plain, 1e-14)
		before, err := sampler.Update(part, scores)
		require.NoError(t, err)

		leaf, slot := rapid.Int32Range(0, int32(len(part.leaves)-1)), rapid.Int32Range(0, int32(p.len()-1))
		leaves := pair{leaf.Draw(t, "a"), leaf.Draw(t, "b")}
		far := farEntry{slot.Draw(t, "target"), part.leaves[leaves.a]}
		part.near = padded(part.near.entries[:part.counts.Near], len(part.near.live), leaves)
		part.directed = padded(part.directed.entries[:part.counts.Directed], len(part.directed.live), leaves)
		part.far = padded(part.far.entries[:part.counts.Far], len(part.far.live), far)

		require.Equal(t, plain, plainUpdate(t, part, scores))
		after, err := sampler.Update(part, scores)
		require.NoError(t, err)
		require.Equal(t, before, after)
	})
}

func TestCompiledExponential(t *testing.T) {
	// With only a score on the second particle's second axis, the first
	// particle's φ there is exp(-distance²/2).
	sampler := newSampler(t, target(2), NewConfig(1))
	compiledExp := func(t require.TestingT, distance float64) float64 {
		part := partition(t, Particles{2, []float64{0, 0, distance, 0}}, NewConfig(1))
		phi, err := sampler.Update(part, []float64{0, 0, 0, 2})
		require.NoError(t, err)
		return phi[1]
	}
	for d := 0.0; d < 37.5; d += 0.013 {
		require.InEpsilon(t, math.Exp(-d*d/2), compiledExp(t, d), 1e-15, "distance %v", d)
	}
	for _, d := range []float64{38, 1e3, 1e10, 1e200} {
		assert.Zero(t, compiledExp(t, d), "distance %v", d)
	}
}

func TestMedianBandwidthMatchesSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, _ := drawCloud(t)
		var all []float64
		for x := range slices.Chunk(p.X, p.Dim) {
			for y := range slices.Chunk(p.X, p.Dim) {
				all = append(all, squaredDistance(x, y))
			}
		}
		slices.Sort(all)
		median := (all[(len(all)-1)/2] + all[len(all)/2]) / 2

		h, err := MedianBandwidth(p)
		if median == 0 {
			require.ErrorContains(t, err, "median distance between particles is 0")
			return
		}
		require.NoError(t, err)
		require.InEpsilon(t, math.Sqrt(median/(2*math.Log(float64(p.len()+1)))), h, 1e-15)
	})
}
