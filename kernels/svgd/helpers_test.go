package svgd

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/testutil/seeded"
	"github.com/perfvet/perfvet/kernels/internal/reference"
)

func TestMain(m *testing.M) { seeded.Main(m) }

var accumulations = []Accumulation{Scatter, Segment}

// normalCloud returns n standard normal points.
func normalCloud(n, dim int, seed uint64) Particles {
	r := rand.New(rand.NewPCG(seed, 0))
	p := Particles{dim, make([]float64, n*dim)}
	for i := range p.X {
		p.X[i] = r.NormFloat64()
	}
	return p
}

// target returns a density that is off a normal cloud's centre, so that the cloud drifts.
func target(dim int) Score {
	return Gaussian(slices.Repeat([]float64{1}, dim), slices.Repeat([]float64{0.8}, dim))
}

// drawCloud returns a cloud that may have ties, and settings for it.
func drawCloud(t *rapid.T) (Particles, Config) {
	p := normalCloud(rapid.IntRange(1, 90).Draw(t, "n"), rapid.IntRange(1, 4).Draw(t, "dim"), rapid.Uint64().Draw(t, "seed"))
	if rapid.Bool().Draw(t, "on a grid") {
		for i, x := range p.X {
			p.X[i] = float64(int(2*x)) / 2
		}
	}
	return p, Config{
		Bandwidth:    rapid.Float64Range(0.5, 2).Draw(t, "h"),
		Theta:        float64(rapid.IntRange(0, 15).Draw(t, "tenths of theta")) / 10,
		LeafSize:     rapid.IntRange(1, 12).Draw(t, "leaf size"),
		Policy:       rapid.SampledFrom([]Policy{Exact, Bucket, Pow2}).Draw(t, "policy"),
		Accumulation: rapid.SampledFrom(accumulations).Draw(t, "accumulation"),
	}
}

func scoresAt(t require.TestingT, p Particles) []float64 {
	scores, err := target(p.Dim)(p)
	require.NoError(t, err)
	return scores
}

func partition(t require.TestingT, p Particles, config Config) *Partition {
	part, err := NewPartition(p, config)
	require.NoError(t, err)
	return part
}

func capacityOf(t require.TestingT, policy Policy, n int) int {
	c, err := policy.capacity(n)
	require.NoError(t, err)
	return c
}

func newSampler(tb testing.TB, score Score, config Config) *Sampler {
	sampler, err := NewSampler(score, config)
	require.NoError(tb, err)
	tb.Cleanup(func() { assert.NoError(tb, sampler.Close()) })
	return sampler
}

// checkUpdates compares both the plain and the compiled update with want.
func checkUpdates(t require.TestingT, sampler *Sampler, part *Partition, scores, want []float64, tolerance float64) {
	phi, err := part.Update(scores)
	require.NoError(t, err)
	reference.Close(t, want, phi, tolerance, "plain update")
	phi, err = sampler.Update(part, scores)
	require.NoError(t, err)
	reference.Close(t, want, phi, tolerance, "compiled update")
}
