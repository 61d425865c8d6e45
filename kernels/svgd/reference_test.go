package svgd

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/kernels/internal/reference"
)

type floats = reference.Array[float64]

type referenceFile struct {
	ProducedBy  string `json:"produced_by"`
	Conventions string
	Tolerance   float64
	Cases       []referenceCase
	Capacity    []struct {
		Count, Exact, Pow2, Bucket int
		BucketYggdrax              int `json:"bucket_yggdrax"`
	}
}

type referenceCase struct {
	N, D      int
	Particles floats
	Mean      []float64 `json:"target_mean"`
	Std       []float64 `json:"target_std"`
	H         float64   `json:"h_median"`
	Phi       floats    `json:"phi_exact"`
	StepSize  float64   `json:"step_size"`
	Steps     int
	After     floats `json:"particles_after_exact_steps"`
	Tree      struct {
		Theta    float64
		LeafSize int `json:"leaf_size"`
		Order    []int32
		Near     int `json:"near_pairs_unordered"`
		Far      int `json:"far_entries"`
		Phi      floats
	}
}

func TestReference(t *testing.T) {
	file := reference.Load[referenceFile](t)
	require.NotEmpty(t, file.Cases)
	for i, c := range file.Cases {
		t.Run(fmt.Sprintf("case%d", i), func(t *testing.T) {
			for _, array := range []floats{c.Particles, c.Phi, c.After, c.Tree.Phi} {
				require.Equal(t, []int{c.N, c.D}, array.Shape)
			}
			h, err := MedianBandwidth(c.start())
			require.NoError(t, err)
			assert.InDelta(t, c.H, h, file.Tolerance)
			c.checkExact(t, h, file.Tolerance)
			for _, accumulation := range accumulations {
				config := NewConfig(h)
				config.Theta, config.LeafSize, config.Accumulation = c.Tree.Theta, c.Tree.LeafSize, accumulation
				c.checkTree(t, config, file.Tolerance)
			}
		})
	}
	t.Run("capacity", func(t *testing.T) {
		for _, c := range file.Capacity {
			assert.Equal(t, c.Exact, capacityOf(t, Exact, c.Count), "exact of %d", c.Count)
			assert.Equal(t, c.Pow2, capacityOf(t, Pow2, c.Count), "pow2 of %d", c.Count)
			assert.Equal(t, c.Bucket, capacityOf(t, Bucket, c.Count), "bucket of %d", c.Count)
			// yggdrax has every second one of our steps.
			step := max(1, capacityOf(t, Pow2, c.Count)/8)
			assert.Equal(t, c.BucketYggdrax, (capacityOf(t, Bucket, c.Count)+step-1)/step*step, "yggdrax's bucket of %d", c.Count)
		}
	})
}

func (c *referenceCase) start() Particles { return Particles{c.D, slices.Clone(c.Particles.Data)} }

func (c *referenceCase) scores(t *testing.T, p Particles) []float64 {
	scores, err := Gaussian(c.Mean, c.Std)(p)
	require.NoError(t, err)
	return scores
}

func (c *referenceCase) checkExact(t *testing.T, h, tolerance float64) {
	p := c.start()
	update := func() []float64 {
		phi, err := ExactUpdate(p, c.scores(t, p), h)
		require.NoError(t, err)
		return phi
	}
	reference.Close(t, c.Phi.Data, update(), tolerance, "exact phi")
	for range c.Steps {
		require.NoError(t, p.Move(c.StepSize, update()))
	}
	reference.Close(t, c.After.Data, p.X, tolerance, "particles after exact steps")
}

func (c *referenceCase) checkTree(t *testing.T, config Config, tolerance float64) {
	p := c.start()
	part := partition(t, p, config)
	assert.Equal(t, c.Tree.Order, part.order)
	assert.Equal(t, Signature{c.Tree.Near, 2 * c.Tree.Near, c.Tree.Far}, part.Counts())

	config.Theta = 0 // makes the sampler's own steps exact
	sampler := newSampler(t, Gaussian(c.Mean, c.Std), config)
	checkUpdates(t, sampler, part, c.scores(t, p), c.Tree.Phi.Data, tolerance)
	require.NoError(t, sampler.Run(p, c.StepSize, c.Steps))
	reference.Close(t, c.After.Data, p.X, tolerance, "particles after compiled steps")
}
