package blockmask

import (
	"testing"
	"time"

	"github.com/perfvet/perfvet/internal/testutil/slow"
	"github.com/perfvet/perfvet/perftest"
)

// A size is a point of the grid, with the overhead allowed there.
type size struct {
	B, H, S int
	Limit   float64 `perftest:"-"`
}

type point struct {
	Mask string
	size
}

// grid returns each size under each mask.
func grid(sizes ...size) []point {
	var points []point
	for _, mask := range []string{"causal", "sliding_window", "document_causal"} {
		for _, s := range sizes {
			points = append(points, point{mask, s})
		}
	}
	return points
}

// config has a write order, and tiles of the default size.
func (p point) config() Config {
	return Config{B: p.B, H: p.H, QLen: p.S, KVLen: p.S, WriteOrder: true}
}

func (p point) mask(s *perftest.S) (mask Mask) {
	s.Setup(func() { mask = maskOf(s, p.Mask, p.S/4, []int{p.S / 8, p.S / 2, p.S - p.S/8 - p.S/2}) })
	return mask
}

// build is the whole of building the point's block mask.
func (p point) build(writeOrder bool) perftest.Scenario {
	return func(s *perftest.S) {
		mask, c := p.mask(s), p.config()
		c.WriteOrder = writeOrder
		s.Phase("build", func() { perftest.Keep(build(s, mask, c)) })
	}
}

// compareWriteOrder checks that the write order takes one pass over each head
// and scans no tile again, and that its overhead is within the point's limit.
func (p point) compareWriteOrder(tb testing.TB, overhead perftest.Measure[float64], opts ...perftest.Option) {
	side := (p.S + defaultBlock - 1) / defaultBlock
	perftest.Compare(tb, p.build(false), p.build(true), append(opts,
		perftest.Calls(scanned).Exactly(p.B*p.H*side*side),
		perftest.Calls(ranked).Exactly(p.B*p.H),
		overhead.AtMost(p.Limit))...)
}

// TestPerfWriteOrder holds the write order to a thousandth of the statements of
// a build, on any machine. BenchmarkWriteOrder has the limits on time.
func TestPerfWriteOrder(t *testing.T) {
	slow.Skip(t)
	points := grid(size{1, 2, 256, 0.001}, size{2, 2, 256, 0.001}, size{1, 1, 512, 0.001})
	perftest.Sweep(t, points, func(tb testing.TB, p point) {
		p.compareWriteOrder(tb, perftest.Overhead().Of(perftest.Statements()))
	})
}

// BenchmarkWriteOrder allows more where episodes are long, since the budget
// then buys fewer of them.
func BenchmarkWriteOrder(b *testing.B) {
	points := grid(size{1, 8, 512, 0.05}, size{4, 8, 512, 0.05}, size{1, 8, 2048, 0.1}, size{1, 1, 8192, 0.2})
	perftest.Sweep(b, points, func(tb testing.TB, p point) {
		p.compareWriteOrder(tb, perftest.Overhead().Warm(), perftest.Budget(20*time.Second))
	})
}

// step is a training step: a build, and a forward and a backward pass.
func (p point) step(deterministic bool) perftest.Scenario {
	return func(s *perftest.S) {
		var (
			in Inputs[float32]
			dO []float32
			bm *BlockMask
			a  *Attention[float32]
		)
		mask, c := p.mask(s), p.config()
		c.WriteOrder = deterministic
		s.Setup(func() { in, dO = randomInputs[float32](1, c, 32) })
		s.Phase("build", func() { bm = build(s, mask, c) })
		s.Steady("forward", func() { a = attend(s, bm, in, 0) })
		s.Steady("backward", func() { perftest.Keep(gradients(s, a, dO, Schedule{Deterministic: deterministic})) })
	}
}

// BenchmarkDeterministicStep adds what the write order costs when it is used:
// the time that workers wait for their turns.
func BenchmarkDeterministicStep(b *testing.B) {
	perftest.Sweep(b, grid(size{1, 4, 512, 0.15}), func(tb testing.TB, p point) {
		perftest.Compare(tb, p.step(false), p.step(true), perftest.Overhead().Warm().AtMost(p.Limit))
	})
}
