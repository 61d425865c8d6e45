package blockmask

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/kernels/internal/reference"
)

// dense is attention and its gradients with no tiles, straight from the definition.
func dense(mask Mask, c Config, in Inputs[float64], dO []float64) ([]float64, Gradients[float64]) {
	o := make([]float64, len(in.Q))
	g := Gradients[float64]{make([]float64, len(in.Q)), make([]float64, len(in.K)), make([]float64, len(in.V))}
	row := func(values []float64, i int) []float64 { return values[i*in.HeadDim:][:in.HeadDim] }
	factor := 1 / math.Sqrt(float64(in.HeadDim))
	for i := range in.B * in.H * c.QLen {
		head := i / c.QLen
		var keys []int
		var p []float64
		for k := range c.KVLen {
			if j := head*c.KVLen + k; mask(head/in.H%c.B, head%in.H%c.H, i%c.QLen, k) {
				keys, p = append(keys, j), append(p, factor*floats.Dot(row(in.Q, i), row(in.K, j)))
			}
		}
		if len(keys) == 0 {
			continue
		}
		lse := floats.LogSumExp(p)
		for x, j := range keys {
			p[x] = math.Exp(p[x] - lse)
			floats.AddScaled(row(o, i), p[x], row(in.V, j))
		}
		for x, j := range keys {
			dS := p[x] * (floats.Dot(row(dO, i), row(in.V, j)) - floats.Dot(row(dO, i), row(o, i)))
			floats.AddScaled(row(g.DV, j), p[x], row(dO, i))
			floats.AddScaled(row(g.DK, j), factor*dS, row(in.Q, i))
			floats.AddScaled(row(g.DQ, i), factor*dS, row(in.K, j))
		}
	}
	return o, g
}

func checkAttention(t require.TestingT, a *Attention[float64], dO, o []float64, want Gradients[float64], workers int) {
	reference.Close(t, o, a.O, tolerance, "O")
	for _, deterministic := range []bool{true, false} {
		got := gradients(t, a, dO, Schedule{workers, deterministic})
		reference.Close(t, want.DQ, got.DQ, tolerance, "dQ")
		reference.Close(t, want.DK, got.DK, tolerance, "dK")
		reference.Close(t, want.DV, got.DV, tolerance, "dV")
	}
}

func TestMatchesDenseAttention(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mask, c := drawMask(t)
		shape := c // of the inputs, over which a B or H of 1 is broadcast
		shape.B, shape.H = max(c.B, rapid.IntRange(1, 2).Draw(t, "batches")), c.H
		if c.H == 1 {
			shape.H = rapid.IntRange(1, 3).Draw(t, "heads")
		}
		in, dO := randomInputs[float64](rapid.Uint64().Draw(t, "seed"), shape, rapid.IntRange(1, 9).Draw(t, "HeadDim"))
		workers := rapid.IntRange(0, 5).Draw(t, "workers")
		o, g := dense(mask, c, in, dO)
		checkAttention(t, attend(t, build(t, mask, c), in, workers), dO, o, g, workers)
	})
}

func TestQueriesThatSeeNothingGiveZeros(t *testing.T) {
	// Query 5 shares a tile with one that sees a key. Blocks 3 and 4 have no contributor.
	c := Config{B: 1, H: 1, QLen: 9, KVLen: 5, QBlock: 2, KVBlock: 3, WriteOrder: true}
	in, dO := randomInputs[float64](1, c, 2)
	a := attend(t, build(t, maskOf(t, "sliding_window", 0, nil), c), in, 2)
	zeros := make([]float64, 4*2)
	assert.Equal(t, slices.Concat(in.V, zeros), a.O)
	assert.Equal(t, zeros, gradients(t, a, dO, Schedule{Deterministic: true}).DQ[5*2:])
}

func TestLargeScoresDoNotOverflow(t *testing.T) {
	c := Config{B: 1, H: 1, QLen: 1, KVLen: 3, QBlock: 1, KVBlock: 1}
	in := Inputs[float32]{1, 1, 1, []float32{100}, []float32{-100, 100, 50}, []float32{1, 2, 3}}
	assert.Equal(t, []float32{2}, attend(t, build(t, And(), c), in, 1).O)
}

func TestMaskIsCalledOnlyInPartialTiles(t *testing.T) {
	var calls atomic.Int64
	c := Config{B: 1, H: 1, QLen: 16, KVLen: 16, QBlock: 4, KVBlock: 4}
	bm := build(t, func(b, h, q, k int) bool {
		calls.Add(1)
		return Causal(b, h, q, k)
	}, c)
	in, dO := randomInputs[float32](1, c, 2)
	const diagonal = 4 * 4 * 4

	calls.Store(0)
	a := attend(t, bm, in, 2)
	assert.EqualValues(t, diagonal, calls.Swap(0), "forward")
	gradients(t, a, dO, Schedule{})
	assert.EqualValues(t, diagonal, calls.Load(), "backward")
}

// serialDQ adds up the tiles' parts of DQ on one goroutine, in the order of their ranks.
func serialDQ(a *Attention[float32], dO []float32) []float32 {
	p, c, ranks := a.newBackward(dO, false), &a.bm.config, liveRanks(a.bm)
	scratch := p.newScratch()
	for _, at := range slices.SortedFunc(maps.Keys(ranks), func(x, y tileAt) int { return cmp.Compare(ranks[x], ranks[y]) }) {
		hd, queries := a.head(at.head), c.queries(at.m)
		for i, v := range p.tile(hd, queries, c.keys(at.n), partial, scratch) {
			p.DQ[(hd.query+queries.lo)*a.in.HeadDim+i] += v
		}
	}
	return p.DQ
}

func bits(values ...[]float32) []uint32 {
	var out []uint32
	for _, v := range slices.Concat(values...) {
		out = append(out, math.Float32bits(v))
	}
	return out
}

func TestDeterministicBackwardRepeatsBitForBit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mask, c := drawMask(t)
		bm := build(t, mask, c)
		in, dO := randomInputs[float32](rapid.Uint64().Draw(t, "seed"), c, 4)
		first := attend(t, bm, in, 1)
		dQ, serial := serialDQ(first, dO), gradients(t, first, dO, Schedule{Workers: 1})
		for _, workers := range []int{1, 2, 2, 3, 64} {
			a := attend(t, bm, in, workers)
			g := gradients(t, a, dO, Schedule{workers, true})
			require.Equal(t, bits(first.O, dQ, serial.DK, serial.DV), bits(a.O, g.DQ, g.DK, g.DV), "%d workers", workers)
		}
	})
}

func TestOrderOfAdditionsShowsInTheBits(t *testing.T) {
	c := Config{B: 1, H: 1, QLen: 64, KVLen: 64, QBlock: 4, KVBlock: 4, WriteOrder: true}
	in, dO := randomInputs[float32](1, c, 4)
	down := gradients(t, attend(t, build(t, Causal, c), in, 1), dO, Schedule{Deterministic: true})
	c.Ascending = true
	up := gradients(t, attend(t, build(t, Causal, c), in, 1), dO, Schedule{Deterministic: true})
	assert.NotEqual(t, bits(down.DQ), bits(up.DQ))
	assert.InDeltaSlice(t, down.DQ, up.DQ, 1e-5)
}

func TestEarlyTasksWaitForTheirRank(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// Only the second tile is partial, so only its task calls the mask and is held there.
		c := Config{B: 1, H: 1, QLen: 1, KVLen: 3, QBlock: 1, KVBlock: 2, WriteOrder: true}
		bm := build(t, And(), c)
		in, dO := randomInputs[float32](1, c, 1)
		a := attend(t, bm, in, 1)
		release := make(chan struct{})
		bm.mask = func(_, _, _, _ int) bool {
			<-release
			return true
		}

		p := a.newBackward(dO, true)
		for n := range 2 {
			go p.keyBlock(a.head(0), n, p.newScratch())
		}
		synctest.Wait()
		assert.Zero(t, p.turns[0].count, "rank 1 is ready, but rank 0 is not")
		close(release)
		synctest.Wait()
		assert.EqualValues(t, 2, p.turns[0].count)
	})
}
