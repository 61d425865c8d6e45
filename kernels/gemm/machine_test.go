package gemm

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSpinDoesTheWorkThatPeakCounts(t *testing.T) {
	eachKernel(t, func(t *testing.T, kn *kernel) {
		assert.InDelta(t, 1000*spinChains, kn.spin(1000, 1), 0)
	})
}

func TestTouchReadsEveryLineOnce(t *testing.T) {
	const lines = 3 * streams
	words := make([]uint64, lines*lineWords)
	for i, line := range slices.Collect(slices.Chunk(words, lineWords)) {
		line[0] = 1 << i
	}
	assert.Equal(t, uint64(1<<lines-1), touch(words))
}

func TestCeilingsAreFinite(t *testing.T) {
	for _, rate := range []float64{PeakFLOPS(2), Bandwidth(1<<20+1, 2)} {
		assert.Positive(t, rate)
		assert.Less(t, rate, 1e15)
	}
}
