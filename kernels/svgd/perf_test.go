package svgd

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/testutil/failing"
	"github.com/perfvet/perfvet/internal/testutil/slow"
	"github.com/perfvet/perfvet/perftest"
)

const (
	perfSteps    = 8
	perfStepSize = 0.1
)

// A drift is a run of a two-dimensional cloud toward its target.
type drift struct {
	N      int
	Leaf   int
	Policy Policy
}

// drifts returns a run for each policy. The capacity must hold every list.
func drifts(n, leaf, capacity int) []drift {
	return []drift{{n, leaf, Exact}, {n, leaf, Bucket}, {n, leaf, Pow2}, {n, leaf, Fixed(capacity)}}
}

func (d drift) cloud() Particles { return normalCloud(d.N, 2, 1) }

func (d drift) config() Config {
	config := NewConfig(0.5)
	config.LeafSize, config.Policy = d.Leaf, d.Policy
	return config
}

func (d drift) start(s *perftest.S) (p Particles, sampler *Sampler) {
	s.Setup(func() { p = d.cloud() })
	s.Phase("start", func() { sampler = newSampler(s, target(2), d.config()) })
	return p, sampler
}

// production is how a program uses the package.
func (d drift) production(s *perftest.S) {
	p, sampler := d.start(s)
	require.NoError(s, sampler.Run(p, perfStepSize, perfSteps))
}

// plain is production with the Go twin in place of the compiled update.
func (d drift) plain(s *perftest.S) {
	var p Particles
	s.Setup(func() { p = d.cloud() })
	for range perfSteps {
		require.NoError(s, p.Move(perfStepSize, plainUpdate(s, partition(s, p, d.config()), scoresAt(s, p))))
	}
}

// phases is production taken apart. A usual benchmark would time only a
// repeated update, which never compiles.
func (d drift) phases(s *perftest.S) {
	p, sampler := d.start(s)
	for range s.Steps(perfSteps) {
		var (
			part *Partition
			phi  []float64
		)
		s.Phase("build", func() { part = partition(s, p, sampler.config) })
		s.Steady("update", func() {
			var err error
			phi, err = sampler.Update(part, scoresAt(s, p))
			require.NoError(s, err)
		})
		s.Phase("move", func() { require.NoError(s, p.Move(perfStepSize, phi)) })
	}
}

// TestPerfPolicies gates on one compilation for each signature that the plain
// update meets, and prints what each policy costs in a fresh process.
func TestPerfPolicies(t *testing.T) {
	table := fmt.Sprintf("%-8s %12s %10s %10s %10s\n", "policy", "compilations", "total", "build", "update")
	perftest.Sweep(t, drifts(256, 4, 10_000), func(tb testing.TB, d drift) {
		shapes := signatures(tb, d.cloud(), d.config(), perfStepSize, perfSteps)
		switch d.Policy {
		case Exact:
			assert.Equal(tb, perfSteps, shapes, "the lists change length at every step")
		case Bucket, Pow2:
			assert.Less(tb, shapes, perfSteps, "rounding compiles less, but promises no number")
		default:
			assert.Equal(tb, 1, shapes, "an integer has one shape")
		}
		r := perftest.Run(tb, d.phases,
			perftest.Calls(compiled).Exactly(shapes),
			perftest.Calls(compiled).In("update").Warm().Exactly(shapes))

		took := func(m perftest.Metric) time.Duration { return time.Duration(r.Value(m)).Round(10 * time.Microsecond) }
		table += fmt.Sprintf("%-8s %12.0f %10v %10v %10v\n", d.Policy, r.Value(perftest.Calls(compiled)),
			took(perftest.Time()), took(perftest.Time().In("build")), took(perftest.Time().In("update")))
	})
	fmt.Fprint(t.Output(), table)
}

func TestPerfPhasesAreProduction(t *testing.T) {
	slow.Skip(t)
	d := drift{N: 64, Leaf: 4}
	perftest.Run(t, d.phases, perftest.SamePath(d.production).Ignoring((*Sampler).Run, (*Sampler).Step))
}

func TestPerfExactFailsACompilationLimit(t *testing.T) {
	slow.Skip(t)
	out := failing.Run(t, func(t *testing.T) {
		perftest.Run(t, drift{256, 4, Exact}.phases, perftest.Calls(compiled).AtMost(2))
	})
	assert.Contains(t, out, "svgd.compile ran 8 times in 8 steps, want at most 2")
}

// BenchmarkPolicies shows compilation shrinking beside the pair sums as N grows.
func BenchmarkPolicies(b *testing.B) {
	points := slices.Concat(drifts(256, 4, 10_000), drifts(1024, 16, 16_000), drifts(4096, 16, 500_000))
	perftest.Sweep(b, points, func(tb testing.TB, d drift) {
		perftest.Run(tb, d.phases, perftest.Calls(compiled).AtMost(perfSteps))
	})
}

// BenchmarkCompiledAgainstPlain asks whether compiling pays for itself in 8 steps.
func BenchmarkCompiledAgainstPlain(b *testing.B) {
	d := drift{1024, 16, Pow2}
	perftest.Compare(b, d.plain, d.production, perftest.Speedup().AtLeast(1.5))
}
