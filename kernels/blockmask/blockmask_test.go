package blockmask

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestMasks(t *testing.T) {
	document := maskOf(t, "document", 0, []int{2, 0, 1})
	for name, c := range map[string]struct {
		mask Mask
		want string // a word for each query
	}{
		"causal":          {Causal, "x... xx.. xxx. xxxx "},
		"window of 0":     {maskOf(t, "sliding_window", 0, nil), "x... .x.. ..x. ...x "},
		"window of 1":     {maskOf(t, "sliding_window", 1, nil), "x... xx.. .xx. ..xx "},
		"padded document": {document, "xx.. xx.. ..x. .... "},
		"and":             {And(Causal, document), "x... xx.. ..x. .... "},
		"or":              {Or(Causal, document), "xx.. xx.. xxx. xxxx "},
		"and of none":     {And(), "xxxx xxxx xxxx xxxx "},
		"or of none":      {Or(), ".... .... .... .... "},
	} {
		var got string
		for q := range 4 {
			for k := range 4 {
				got += map[bool]string{true: "x", false: "."}[c.mask(0, 0, q, k)]
			}
			got += " "
		}
		assert.Equal(t, c.want, got, name)
	}
}

// listed returns the kind of each tile that a pair of lists holds.
func listed(t require.TestingT, partials, fulls Lists, at func(row, block int) tileAt) map[tileAt]kind {
	kinds := map[tileAt]kind{}
	for k, lists := range map[kind]Lists{partial: partials, full: fulls} {
		for row := range lists.Counts {
			blocks, _ := lists.live(row)
			require.True(t, slices.IsSorted(blocks))
			for _, block := range blocks {
				tile := at(row, int(block))
				require.Equal(t, empty, kinds[tile], "tile %v is listed twice", tile)
				kinds[tile] = k
			}
		}
	}
	return kinds
}

func TestListsAreDisjointAndTransposed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mask, c := drawMask(t)
		allowed := map[tileAt]int{}
		for head := range c.B * c.H {
			for i := range c.QLen * c.KVLen {
				if q, k := i/c.KVLen, i%c.KVLen; mask(head/c.H, head%c.H, q, k) {
					allowed[tileAt{head, q / c.QBlock, k / c.KVBlock}]++
				}
			}
		}
		want := map[tileAt]kind{}
		for tile, count := range allowed {
			want[tile] = partial
			if count == c.QBlock*c.KVBlock && !c.MergeFull {
				want[tile] = full
			}
		}

		bm, mq, nk := build(t, mask, c), c.qBlocks(), c.kvBlocks()
		require.Equal(t, want, listed(t, bm.KV, bm.FullKV, func(row, n int) tileAt { return tileAt{row / mq, row % mq, n} }))
		require.Equal(t, want, listed(t, bm.Q, bm.FullQ, func(row, m int) tileAt { return tileAt{row / nk, m, row % nk} }))
		require.InDelta(t, 100-100*float64(len(want))/float64(c.B*c.H*mq*nk), bm.Sparsity(), tolerance)
		if c.MergeFull {
			require.Nil(t, slices.Concat(bm.FullKV.Counts, bm.FullKV.Indices, bm.FullQ.Counts, bm.FullQ.Indices, bm.FullWriteOrder))
		}
	})
}

func TestRanksCountContributorsFromEitherEnd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mask, c := drawMask(t)
		c.Ascending = true
		up := liveRanks(build(t, mask, c))
		c.Ascending = false
		down := liveRanks(build(t, mask, c))

		contributors := map[[2]int][]int{}
		for tile := range up {
			block := [2]int{tile.head, tile.m}
			contributors[block] = append(contributors[block], tile.n)
		}
		for block, ns := range contributors {
			slices.Sort(ns)
			for rank, n := range ns {
				tile := tileAt{block[0], block[1], n}
				require.Equal(t, rank, up[tile])
				require.Equal(t, len(ns)-1, up[tile]+down[tile])
			}
		}
	})
}

func TestCausalTileCounts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, size := rapid.IntRange(1, 12).Draw(t, "n"), rapid.IntRange(2, 8).Draw(t, "size")
		bm := build(t, Causal, Config{B: 1, H: 1, QLen: n * size, KVLen: n * size, QBlock: size, KVBlock: size})
		var partials, fulls int
		for m := range n {
			partials += int(bm.KV.Counts[m])
			fulls += int(bm.FullKV.Counts[m])
		}
		require.Equal(t, n, partials)
		require.Equal(t, n*(n-1)/2, fulls)
	})
}

func TestWriteOrderChangesNothingElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mask, c := drawMask(t)
		counted := func(writeOrder bool) *BlockMask {
			var calls, outside int
			c.WriteOrder = writeOrder
			bm := build(t, func(b, h, q, k int) bool {
				calls++
				if b >= c.B || h >= c.H || q >= c.QLen || k >= c.KVLen {
					outside++
				}
				return mask(b, h, q, k)
			}, c)
			require.Equal(t, c.B*c.H*c.QLen*c.KVLen, calls)
			require.Zero(t, outside)
			return bm
		}
		with, without := counted(true), counted(false)
		require.Equal(t, []Lists{without.KV, without.FullKV, without.Q, without.FullQ}, []Lists{with.KV, with.FullKV, with.Q, with.FullQ})
		require.Nil(t, slices.Concat(without.WriteOrder, without.FullWriteOrder))
	})
}

func TestDefaults(t *testing.T) {
	bm := build(t, Causal, Config{B: 1, H: 1, QLen: 256, KVLen: 256, WriteOrder: true})
	assert.Equal(t, Config{B: 1, H: 1, QLen: 256, KVLen: 256, QBlock: 128, KVBlock: 128, WriteOrder: true}, bm.Config())
	assert.Equal(t, map[tileAt]int{{0, 0, 0}: 0, {0, 1, 0}: 1, {0, 1, 1}: 0}, liveRanks(bm), "descending")
}

func errorOf[T any](_ T, err error) error { return err }

func TestBadInputIsNamed(t *testing.T) {
	c := Config{B: 2, H: 2, QLen: 3, KVLen: 5}
	bm := build(t, Causal, c)
	in, dO := randomInputs[float32](1, c, 4)
	a := attend(t, bm, in, 1)
	for want, err := range map[string]error{
		"window is -1":                      errorOf(SlidingWindow(-1)),
		"document 1 has length -2":          errorOf(Document(1, -2)),
		"more than 16777216 positions":      errorOf(Document(maxLength, 1)),
		"mask is nil":                       errorOf(Build(nil, c)),
		"QLen is 0":                         errorOf(Build(Causal, Config{B: 1, H: 1, KVLen: 1})),
		"KVBlock is -1":                     errorOf(Build(Causal, Config{B: 1, H: 1, QLen: 1, KVLen: 1, KVBlock: -1})),
		"1×1×131072×131072 tiles exceed":    errorOf(Build(Causal, Config{B: 1, H: 1, QLen: maxLength, KVLen: maxLength})),
		"HeadDim is 0":                      errorOf(Attend(bm, Inputs[float32]{B: 2, H: 2}, 1)),
		"not apply to inputs with B=2, H=4": errorOf(Attend(bm, Inputs[float32]{2, 4, 2, in.Q, in.K, in.V}, 1)),
		"V has 48 values, want 2×2×5×4":     errorOf(Attend(bm, Inputs[float32]{2, 2, 4, in.Q, in.K, in.Q}, 1)),
		"number of workers is -1":           errorOf(Attend(bm, in, -1)),
		"dO has 47 values":                  errorOf(a.Backward(dO[1:], Schedule{})),
		"with Config.WriteOrder set":        errorOf(a.Backward(dO, Schedule{Deterministic: true})),
	} {
		assert.ErrorContains(t, err, want)
	}
}
