package blockmask

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/testutil/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

// maskOf returns a mask by name. It uses the window or the documents' lengths if it has need.
func maskOf(t require.TestingT, name string, window int, lengths []int) Mask {
	sliding, err := SlidingWindow(window)
	require.NoError(t, err)
	document, err := Document(lengths...)
	require.NoError(t, err)
	mask, ok := map[string]Mask{
		"causal":          Causal,
		"sliding_window":  sliding,
		"document":        document,
		"document_causal": And(Causal, document),
		"per_head_window": func(b, h, q, k int) bool { return q >= k && q-k <= window*(h+1)+b },
	}[name]
	require.True(t, ok, "unknown mask %q", name)
	return mask
}

// drawMask returns a mask and a shape for it. Lengths are often ragged, and
// short documents and windows leave query blocks with no contributor.
func drawMask(t *rapid.T) (Mask, Config) {
	one := rapid.Custom(func(t *rapid.T) Mask {
		return maskOf(t,
			rapid.SampledFrom([]string{"causal", "sliding_window", "document", "document_causal", "per_head_window"}).Draw(t, "mask"),
			rapid.IntRange(0, 20).Draw(t, "window"),
			rapid.SliceOfN(rapid.IntRange(0, 20), 0, 4).Draw(t, "documents"))
	})
	return Or(rapid.SliceOfN(one, 1, 2).Draw(t, "masks")...), Config{
		B:          rapid.IntRange(1, 2).Draw(t, "B"),
		H:          rapid.IntRange(1, 3).Draw(t, "H"),
		QLen:       rapid.IntRange(1, 40).Draw(t, "QLen"),
		KVLen:      rapid.IntRange(1, 40).Draw(t, "KVLen"),
		QBlock:     rapid.IntRange(1, 9).Draw(t, "QBlock"),
		KVBlock:    rapid.IntRange(1, 9).Draw(t, "KVBlock"),
		MergeFull:  rapid.Bool().Draw(t, "MergeFull"),
		WriteOrder: true,
		Ascending:  rapid.Bool().Draw(t, "Ascending"),
	}
}

func build(t require.TestingT, mask Mask, c Config) *BlockMask {
	bm, err := Build(mask, c)
	require.NoError(t, err)
	return bm
}

// randomInputs returns normal inputs for c, and a gradient for the output.
func randomInputs[T Float](seed uint64, c Config, headDim int) (in Inputs[T], dO []T) {
	r := rand.New(rand.NewPCG(seed, 0))
	normal := func(positions int) []T {
		values := make([]T, c.B*c.H*positions*headDim)
		for i := range values {
			values[i] = T(r.NormFloat64())
		}
		return values
	}
	return Inputs[T]{c.B, c.H, headDim, normal(c.QLen), normal(c.KVLen), normal(c.KVLen)}, normal(c.QLen)
}

func attend[T Float](t require.TestingT, bm *BlockMask, in Inputs[T], workers int) *Attention[T] {
	a, err := Attend(bm, in, workers)
	require.NoError(t, err)
	return a
}

func gradients[T Float](t require.TestingT, a *Attention[T], dO []T, schedule Schedule) Gradients[T] {
	g, err := a.Backward(dO, schedule)
	require.NoError(t, err)
	return g
}

// A tileAt locates a tile in a block mask.
type tileAt struct{ head, m, n int }

// liveRanks returns the rank of each tile that is not empty.
func liveRanks(bm *BlockMask) map[tileAt]int {
	ranks, nk := map[tileAt]int{}, bm.config.kvBlocks()
	collect := func(lists Lists, order []int32) {
		for row := range lists.Counts {
			blocks, slot := lists.live(row)
			for i, m := range blocks {
				ranks[tileAt{row / nk, int(m), row % nk}] = int(order[slot+i])
			}
		}
	}
	collect(bm.Q, bm.WriteOrder)
	collect(bm.FullQ, bm.FullWriteOrder)
	return ranks
}
