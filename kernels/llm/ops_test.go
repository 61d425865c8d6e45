package llm

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// values reach well past where a float32 exponential overflows.
var values = rapid.SliceOfN(rapid.OneOf(rapid.Float32Range(-8, 8), rapid.Float32Range(-200, 200)), 1, 70)

// guard returns a copy of x between cells that check wants unchanged.
func guard(t require.TestingT, x []float32) (inner []float32, check func()) {
	cells := slices.Repeat([]float32{1e30}, 8)
	all := slices.Concat(cells, x, cells)
	return all[8 : 8+len(x)], func() {
		require.Equal(t, cells, all[:8])
		require.Equal(t, cells, all[8+len(x):])
	}
}

func assertClose(t assert.TestingT, want, got []float32) {
	for i := range want {
		assert.InDelta(t, want[i], got[i], 1e-20+1e-6*math.Abs(float64(want[i])), "value %d", i)
	}
}

func TestSoftmaxMatchesItsTwin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := values.Draw(t, "x")
		got, check := guard(t, want)
		top := slices.Max(want)
		assert.InDelta(t, top, largest(got), 0)
		assert.InEpsilon(t, expsPortable(want, top), exps(got, top), 1e-5)
		assertClose(t, want, got)
		check()
	})
}

func TestGateMatchesItsTwin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := values.Draw(t, "t")
		up := rapid.SliceOfN(rapid.Float32Range(-4, 4), len(want), len(want)).Draw(t, "up")
		got, check := guard(t, want)
		gatePortable(want, up)
		gate(got, up)
		assertClose(t, want, got)
		check()
	})
}
