package plena_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/testutil/failing"
	"github.com/perfvet/perfvet/internal/testutil/slow"
	"github.com/perfvet/perfvet/kernels/plena"
	"github.com/perfvet/perfvet/perftest"
	"github.com/perfvet/perfvet/perftest/mark"
)

var blockMultiplied = mark.New("plena.block")

// scores returns the product of each query with each key, computed as the
// matrix unit does it: tile by tile, and within a tile, block by block.
func scores(hw plena.Hardware, queries, keys [][]float32) []float32 {
	tile, block := int(hw.MLEN), int(hw.BLEN)
	out := make([]float32, len(queries)*len(keys))
	multiplyBlock := func(row, column int) {
		blockMultiplied.Hit()
		for i := row; i < min(row+block, len(queries)); i++ {
			for j := column; j < min(column+block, len(keys)); j++ {
				out[i*len(keys)+j] = dot(queries[i], keys[j])
			}
		}
	}
	for top := 0; top < len(queries); top += tile {
		for left := 0; left < len(keys); left += tile {
			for row := top; row < min(top+tile, len(queries)); row += block {
				for column := left; column < min(left+tile, len(keys)); column += block {
					multiplyBlock(row, column)
				}
			}
		}
	}
	return out
}

func dot(a, b []float32) (sum float32) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

// vectors returns n short vectors of small positive integers, whose products are exact.
func vectors(n, seed int) [][]float32 {
	rows := make([][]float32, n)
	for i := range rows {
		for j := range 8 {
			rows[i] = append(rows[i], float32(1+(i*seed+j)%7))
		}
	}
	return rows
}

func TestTiledProduct(t *testing.T) {
	queries, keys := vectors(131, 3), vectors(70, 5)
	var want []float32
	for _, q := range queries {
		for _, k := range keys {
			want = append(want, dot(q, k))
		}
	}
	assert.Equal(t, want, scores(plena.Behavior(), queries, keys))
}

// holdToExecution checks that a rule charges exactly the blocks that the
// product executes, on the chip of the published case.
func holdToExecution(t *testing.T, rule plena.TileRule) {
	hw := plena.Analytic()
	hw.BLEN = 4
	attend := func(n int) perftest.Scenario {
		return func(s *perftest.S) {
			var queries, keys [][]float32
			s.Setup(func() { queries, keys = vectors(n, 3), vectors(n, 5) })
			perftest.Keep(scores(hw, queries, keys))
		}
	}
	blocks := func(n int) float64 {
		cycles, err := rule.QKCycles(hw, int64(n), int64(n))
		require.NoError(t, err)
		return float64(cycles / hw.BLEN)
	}
	perftest.Scale(t, []int{32, 70, 128, 301}, attend, perftest.Predict(perftest.Calls(blockMultiplied), blocks).Within(1))
}

func TestTileRulesAgainstExecution(t *testing.T) {
	t.Run("partial", func(t *testing.T) { holdToExecution(t, plena.PartialTile) })
	t.Run("whole", func(t *testing.T) {
		slow.Skip(t)
		out := failing.Run(t, func(t *testing.T) { holdToExecution(t, plena.WholeTile) })
		assert.Regexp(t, `n=32 +262,144 +64 .*worst, off by 4,096x`, out)
	})
}
