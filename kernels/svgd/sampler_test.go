package svgd

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// signatures returns how many distinct signatures a run from p meets.
// It uses the plain update, and leaves p alone.
func signatures(t require.TestingT, p Particles, config Config, stepSize float64, steps int) int {
	p.X = slices.Clone(p.X)
	seen := map[Signature]bool{}
	for range steps {
		part := partition(t, p, config)
		seen[part.Signature()] = true
		require.NoError(t, p.Move(stepSize, plainUpdate(t, part, scoresAt(t, p))))
	}
	return len(seen)
}

func TestCoarserPoliciesMeetFewerSignatures(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, config := drawCloud(t)
		var counts []int
		for _, config.Policy = range []Policy{Fixed(p.len() * p.len()), Pow2, Bucket, Exact} {
			counts = append(counts, signatures(t, p, config, 0.5, 8))
		}
		require.Equal(t, 1, counts[0])
		require.IsNonDecreasing(t, counts)
	})
}

func TestDefaultPolicies(t *testing.T) {
	p, config := normalCloud(200, 2, 1), NewConfig(0.7)
	config.LeafSize = 4
	part := partition(t, p, config)
	assert.Equal(t, part.Counts(), part.Signature(), "one partition is exact")

	sampler := newSampler(t, target(2), config)
	config.Policy = Pow2
	rounded := shapeOf(partition(t, p, config))
	require.NoError(t, sampler.Step(p, 0.1))
	assert.Contains(t, sampler.updates, rounded, "a sampler rounds to powers of two")
}

func TestAlternatingSignaturesCompileOnceEach(t *testing.T) {
	p, config := normalCloud(64, 2, 1), NewConfig(1)
	sampler := newSampler(t, target(2), config)
	for _, capacity := range []int{2048, 4096, 2048, 4096} {
		config.Policy = Fixed(capacity)
		_, err := sampler.Update(partition(t, p, config), scoresAt(t, p))
		require.NoError(t, err)
	}
	assert.Equal(t, 2, sampler.Compilations())
}

func TestBadInputIsNamedAndMovesNothing(t *testing.T) {
	type input struct {
		Particles
		Config
		score    Score
		stepSize float64
		steps    int
	}
	run := func(in input) error {
		sampler, err := NewSampler(in.score, in.Config)
		if err != nil {
			return err
		}
		defer sampler.Close()
		return sampler.Run(in.Particles, in.stepSize, in.steps)
	}
	returning := func(scores ...float64) Score {
		return func(Particles) ([]float64, error) { return scores, nil }
	}
	for want, spoil := range map[string]func(*input){
		"there are no particles":              func(in *input) { in.X = nil },
		"dimension is 0":                      func(in *input) { in.Dim = 0 },
		"dimension is 257, want 1 to 256":     func(in *input) { in.Dim = 257 },
		"3 coordinates do not divide":         func(in *input) { in.X = in.X[:3] },
		"coordinate 1 of particle 1 is +Inf":  func(in *input) { in.X[3] = math.Inf(1) },
		"bandwidth is 0":                      func(in *input) { in.Bandwidth = 0 },
		"bandwidth is NaN":                    func(in *input) { in.Bandwidth = math.NaN() },
		"1/h² overflows":                      func(in *input) { in.Bandwidth = 1e-200 },
		"theta is -1":                         func(in *input) { in.Theta = -1 },
		"leaf size is 0":                      func(in *input) { in.LeafSize = 0 },
		`unknown policy "pow3"`:               func(in *input) { in.Policy = "pow3" },
		`unknown policy "-1"`:                 func(in *input) { in.Policy = Fixed(-1) },
		"an integer from 0 to 67108864":       func(in *input) { in.Policy = Fixed(1 << 30) },
		"list of 2 entries (step 1 of 1)":     func(in *input) { in.Policy, in.LeafSize = Fixed(1), 1 },
		`unknown accumulation "sum"`:          func(in *input) { in.Accumulation = "sum" },
		"score function is nil":               func(in *input) { in.score = nil },
		"3 means and 3 deviations":            func(in *input) { in.score = target(3) },
		"deviation on axis 1 is 0":            func(in *input) { in.score = Gaussian([]float64{0, 0}, []float64{1, 0}) },
		"1 score values for 4 coordinates":    func(in *input) { in.score = returning(1) },
		"score 0 of particle 1 is NaN":        func(in *input) { in.score = returning(0, 0, math.NaN(), 0) },
		"moved coordinate 0 of particle 0 is": func(in *input) { in.stepSize = math.Inf(1) },
		"number of steps is -1":               func(in *input) { in.steps = -1 },
	} {
		in := input{normalCloud(2, 2, 1), NewConfig(1), target(2), 0.1, 1}
		spoil(&in)
		before := slices.Clone(in.X)
		require.ErrorContains(t, run(in), want)
		assert.Equal(t, before, in.X, want)
	}
}

func TestPlainFunctionsCheckTheirInput(t *testing.T) {
	p := normalCloud(2, 2, 1)
	_, err := ExactUpdate(Particles{}, nil, 1)
	require.ErrorContains(t, err, "dimension is 0")
	_, err = ExactUpdate(p, p.X, -1)
	require.ErrorContains(t, err, "bandwidth is -1")
	_, err = MedianBandwidth(Particles{1, []float64{0, math.NaN()}})
	require.ErrorContains(t, err, "coordinate 0 of particle 1 is NaN")
	_, err = partition(t, p, NewConfig(1)).Update(nil)
	require.ErrorContains(t, err, "0 score values")
	require.ErrorContains(t, p.Move(1, nil), "0 update values")
}

func TestSamplerRefusesWhatItCannotRun(t *testing.T) {
	sampler := newSampler(t, target(2), NewConfig(1))
	_, err := sampler.reserve(1 << 31)
	require.ErrorContains(t, err, "limit of 2 GiB")
	require.NoError(t, sampler.Close())
	require.ErrorContains(t, sampler.Step(normalCloud(2, 2, 1), 0.1), "sampler is closed")
}
