package svgd

import (
	"errors"
	"fmt"
	"math/bits"
	"strconv"
)

// Config says how to build a partition and sum over it. Start from [NewConfig].
type Config struct {
	// Bandwidth is the kernel's h, above 0.
	Bandwidth float64
	// Theta is the opening angle, at least 0. Zero gives the exact update.
	// The opening test ignores the bandwidth, so wide angles err by a lot.
	Theta float64
	// LeafSize is the number of particles to aim for in a leaf, at least 1.
	LeafSize int
	// Policy pads the lists. Left empty, it is [Exact] for [NewPartition]
	// and [Pow2] for a [Sampler].
	Policy Policy
	// Accumulation says how near pairs are summed.
	Accumulation Accumulation
}

// NewConfig returns the defaults for bandwidth h: an opening angle of 0.4,
// leaves of 32 particles and [Scatter].
func NewConfig(h float64) Config {
	return Config{Bandwidth: h, Theta: 0.4, LeafSize: 32, Accumulation: Scatter}
}

func (c Config) check() error {
	switch {
	case !finite(c.Theta) || c.Theta < 0:
		return fmt.Errorf("svgd: theta is %v, want a finite number of at least 0", c.Theta)
	case c.LeafSize < 1:
		return fmt.Errorf("svgd: leaf size is %d, want at least 1", c.LeafSize)
	case c.Accumulation != Scatter && c.Accumulation != Segment:
		return fmt.Errorf("svgd: unknown accumulation %q, want %q or %q", c.Accumulation, Scatter, Segment)
	}
	_, err := c.Policy.capacity(0)
	return errors.Join(err, checkBandwidth(c.Bandwidth))
}

// An Accumulation is a way to sum the near pairs. Both agree up to rounding.
type Accumulation string

const (
	// Scatter visits each unordered pair of leaves once, and shares each
	// exponential between both directions.
	Scatter Accumulation = "scatter"
	// Segment walks the directed list a target leaf at a time.
	Segment Accumulation = "segment"
)

// A Policy gives the capacity that a list is padded to. It is one of the
// constants below or a decimal integer, as from [Fixed].
type Policy string

// Rounding makes a change of shape rarer, but a count that hovers at a boundary
// still alternates between two capacities.
const (
	Exact  Policy = "exact"  // no padding
	Bucket Policy = "bucket" // eight steps per octave: under 12.5% padding
	Pow2   Policy = "pow2"   // the next power of two: under 100% padding
)

// Fixed returns the policy that gives every list the same capacity, and is the
// only one to guarantee a single shape. A list that outgrows it is an error.
func Fixed(capacity int) Policy { return Policy(strconv.Itoa(capacity)) }

// maxEntries bounds each list, so that a compiled update can address them all.
const maxEntries = 1 << 26

// capacity returns the padded length of a list of n entries.
func (p Policy) capacity(n int) (int, error) {
	pow2 := 1 << bits.Len(uint(max(n, 1)-1))
	switch p {
	case Exact:
		return n, nil
	case Bucket:
		step := max(1, pow2/16)
		return (max(n, 1) + step - 1) / step * step, nil
	case Pow2:
		return pow2, nil
	}
	c, err := strconv.Atoi(string(p))
	if err != nil || c < 0 || c > maxEntries {
		return 0, fmt.Errorf("svgd: unknown policy %q, want %q, %q, %q or an integer from 0 to %d", p, Exact, Bucket, Pow2, maxEntries)
	}
	if c < n {
		return 0, fmt.Errorf("svgd: capacity %d is too small for a list of %d entries", c, n)
	}
	return c, nil
}

// A Signature holds a length for each of a partition's lists.
type Signature struct {
	Near     int // unordered pairs of neighbouring leaves
	Directed int // the same pairs in both directions
	Far      int // pairs of a particle and a distant node
}

// pad returns the capacities for the given counts.
func (p Policy) pad(counts Signature) (Signature, error) {
	// Trying the longest list first makes an overflow name a capacity that would do.
	if _, err := p.capacity(max(counts.Directed, counts.Far)); err != nil {
		return Signature{}, err
	}
	near, err1 := p.capacity(counts.Near)
	directed, err2 := p.capacity(counts.Directed)
	far, err3 := p.capacity(counts.Far)
	return Signature{near, directed, far}, errors.Join(err1, err2, err3)
}
