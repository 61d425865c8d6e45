// Package svgd is Stein variational gradient descent, accelerated by a k-d tree
// and compiled for each shape of the tree's interaction lists.
//
// SVGD moves N particles toward a density p, using only its score s = ∇ log p:
//
//	k(x, y) = exp(-|x - y|² / 2h²)
//	φᵢ      = 1/N Σⱼ k(xᵢ, xⱼ) (sⱼ + (xᵢ - xⱼ)/h²)
//	xᵢ     += step φᵢ
//
// [ExactUpdate] sums over all pairs. A [Partition] replaces each distant group
// by one term. A [Sampler] builds a partition at every step, and runs its update
// as a WebAssembly module that is emitted and compiled to native code once per
// [Signature]. A [Policy] pads the lists so that signatures repeat.
package svgd

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// maxDim bounds the compiled update, which holds a few locals per axis.
const maxDim = 256

// Particles is a cloud of at least one point with finite coordinates.
// Scores and updates are laid out as X is.
type Particles struct {
	Dim int       // from 1 to 256
	X   []float64 // axis a of particle i is X[i*Dim+a]
}

func (p Particles) len() int { return len(p.X) / p.Dim }

func (p Particles) check() error {
	switch {
	case p.Dim < 1 || p.Dim > maxDim:
		return fmt.Errorf("svgd: dimension is %d, want 1 to %d", p.Dim, maxDim)
	case len(p.X) == 0:
		return errors.New("svgd: there are no particles")
	}
	if len(p.X)%p.Dim != 0 {
		return fmt.Errorf("svgd: %d coordinates do not divide into particles of dimension %d", len(p.X), p.Dim)
	}
	return checkFinite("coordinate", p.X, p.Dim)
}

func (p Particles) checkScores(scores []float64) error {
	if len(scores) != len(p.X) {
		return fmt.Errorf("svgd: got %d score values for %d coordinates", len(scores), len(p.X))
	}
	return checkFinite("score", scores, p.Dim)
}

// Move adds step times phi to the particles. If a coordinate would not be
// finite, it returns an error and moves none.
func (p Particles) Move(step float64, phi []float64) error {
	if err := p.check(); err != nil {
		return err
	}
	if len(phi) != len(p.X) {
		return fmt.Errorf("svgd: got %d update values for %d coordinates", len(phi), len(p.X))
	}
	moved := slices.Clone(p.X)
	for i, v := range phi {
		moved[i] += step * v
	}
	if err := checkFinite("moved coordinate", moved, p.Dim); err != nil {
		return err
	}
	copy(p.X, moved)
	return nil
}

// A Score returns ∇ log p at each particle.
type Score func(Particles) ([]float64, error)

// Gaussian returns the score of a normal density with independent axes.
func Gaussian(mean, std []float64) Score {
	mean, std = slices.Clone(mean), slices.Clone(std)
	return func(p Particles) ([]float64, error) {
		if err := p.check(); err != nil {
			return nil, err
		}
		if len(mean) != p.Dim || len(std) != p.Dim {
			return nil, fmt.Errorf("svgd: Gaussian has %d means and %d deviations, but the dimension is %d", len(mean), len(std), p.Dim)
		}
		if a := slices.IndexFunc(std, func(s float64) bool { return s <= 0 }); a >= 0 {
			return nil, fmt.Errorf("svgd: Gaussian deviation on axis %d is %v, want more than 0", a, std[a])
		}
		scores := make([]float64, len(p.X))
		for i, x := range p.X {
			a := i % p.Dim
			scores[i] = -(x - mean[a]) / (std[a] * std[a])
		}
		return scores, nil
	}
}

// ExactUpdate returns φ for bandwidth h, summed over all N² pairs.
func ExactUpdate(p Particles, scores []float64, h float64) ([]float64, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	if err := errors.Join(p.checkScores(scores), checkBandwidth(h)); err != nil {
		return nil, err
	}
	all := span{0, int32(p.len())}
	sum := newSum(p, scores, h)
	sum.gather(all, all)
	for i := range sum.phi {
		sum.phi[i] /= float64(p.len())
	}
	return sum.phi, nil
}

func checkBandwidth(h float64) error {
	if !finite(h) || h <= 0 {
		return fmt.Errorf("svgd: bandwidth is %v, want a finite number above 0", h)
	}
	if !finite(1 / (h * h)) {
		return fmt.Errorf("svgd: bandwidth %v is so small that 1/h² overflows", h)
	}
	return nil
}

func checkFinite(what string, values []float64, dim int) error {
	for i, v := range values {
		if !finite(v) {
			return fmt.Errorf("svgd: %s %d of particle %d is %v", what, i%dim, i/dim, v)
		}
	}
	return nil
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// row returns the ith group of dim values.
func row[I int | int32](values []float64, i I, dim int) []float64 {
	return values[int(i)*dim:][:dim]
}

func squaredDistance(x, y []float64) float64 {
	var sum float64
	for a, xa := range x {
		d := xa - y[a]
		sum += float64(d * d) // never fused, so every machine builds the same lists
	}
	return sum
}
