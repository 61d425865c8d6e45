package plena

import (
	"math"
	"math/big"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestPublishedFigures(t *testing.T) {
	hw, w := Analytic(), DefaultWorkload()
	hw.BLEN, w.Batch, w.Input = 4, 16, 32
	partial, err := EstimateLLaMA(hw, Models()["llama-3.1-8b"], w)
	require.NoError(t, err)
	w.Rule = WholeTile
	whole, err := EstimateLLaMA(hw, Models()["llama-3.1-8b"], w)
	require.NoError(t, err)

	assert.EqualValues(t, 147_319_004, whole.PrefillLayer.Total)
	assert.EqualValues(t, 13_134_044, partial.PrefillLayer.Total)
	assert.EqualValues(t, 134_956_160, whole.PrefillLayer.Attention)
	assert.EqualValues(t, 771_200, partial.PrefillLayer.Attention)

	for blen, overcharge := range map[int64]int64{4: 4096, 128: 256} {
		hw.BLEN = blen
		assert.Equal(t, overcharge*qkCycles(t, PartialTile, hw, 32, 32), qkCycles(t, WholeTile, hw, 32, 32))
	}
}

func qkCycles(t require.TestingT, rule TileRule, hw Hardware, queries, keys int64) int64 {
	cycles, err := rule.QKCycles(hw, queries, keys)
	require.NoError(t, err)
	return cycles
}

func upTo(t *rapid.T, most int64, label string) int64 {
	return rapid.Int64Range(1, most).Draw(t, label)
}

// drawCase returns a chip, a model whose heads fit it, and a workload.
func drawCase(t *rapid.T) (Hardware, Model, Workload) {
	var hw Hardware
	for _, s := range hw.settings() {
		*s.value = upTo(t, 64, s.key)
	}
	hw.MLEN *= hw.BLEN
	hw.VLEN += hw.BLEN - 1
	hw.HLEN = min(hw.HLEN, hw.MLEN)

	m := Model{Heads: upTo(t, 64, "H"), Intermediate: upTo(t, 1<<14, "I"), Layers: upTo(t, 80, "L"), Vocabulary: upTo(t, 1<<17, "Z")}
	m.KVHeads = upTo(t, m.Heads, "G")
	m.Hidden = m.Heads*upTo(t, min(hw.MLEN, 128), "d") + upTo(t, m.Heads, "remainder") - 1

	w := DefaultWorkload()
	w.Batch, w.Input, w.Output = upTo(t, 64, "batch"), upTo(t, 5000, "input"), upTo(t, 300, "output")
	w.Devices = upTo(t, w.Batch, "devices")
	return hw, m, w
}

func estimate(t *rapid.T, hw Hardware, m Model, w Workload) LLaMA {
	e, err := EstimateLLaMA(hw, m, w)
	require.NoError(t, err)
	return e
}

func TestTileRules(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hw, m, w := drawCase(t)
		s, kv := w.Input, upTo(t, 5000, "kv")
		assert.LessOrEqual(t, qkCycles(t, PartialTile, hw, s, kv), qkCycles(t, WholeTile, hw, s, kv))
		s, kv = s+hw.MLEN-1, kv+hw.MLEN-1
		assert.Equal(t, qkCycles(t, PartialTile, hw, s, kv), qkCycles(t, WholeTile, hw, s, kv))

		partial := estimate(t, hw, m, w)
		w.Rule = WholeTile
		whole := estimate(t, hw, m, w)
		assert.Equal(t, partial.FirstDecodeLayer, whole.FirstDecodeLayer)
		assert.Equal(t, partial.DecodeCycles, whole.DecodeCycles)
	})
}

// The input length is s and kv in prefill, and kv in decode.
func TestCyclesNeverFall(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hw, m, w := drawCase(t)
		longer, wider := w, w
		longer.Input += upTo(t, 3000, "more input")
		wider.Batch += upTo(t, 64, "more batch")
		base := estimate(t, hw, m, w)
		for _, larger := range []LLaMA{estimate(t, hw, m, longer), estimate(t, hw, m, wider)} {
			assert.GreaterOrEqual(t, larger.PrefillLayer.Total, base.PrefillLayer.Total)
			assert.GreaterOrEqual(t, larger.FirstDecodeLayer.Total, base.FirstDecodeLayer.Total)
		}
	})
}

func TestDecodeIsTheSumOfItsTokens(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hw, m, w := drawCase(t)
		x, err := newDevice(hw, m, w)
		require.NoError(t, err)
		var want int64
		for token := range w.Output {
			want += 2 * m.Layers * x.decode(count(w.Input+token)).export().Total
		}
		assert.Equal(t, want, estimate(t, hw, m, w).DecodeCycles)
	})
}

func TestUtilisationIsAShare(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hw, m, w := drawCase(t)
		u, err := EstimateUtilisation(hw, m, w.Batch, w.Input)
		require.NoError(t, err)
		for _, part := range []Usage{u.PrefillAttention, u.PrefillFFN, u.DecodeAttention, u.DecodeFFN, u.Overall()} {
			assert.InDelta(t, 0.5, part.Ratio(), 0.5)
		}
	})
}

func TestCountsAreExactOrOverflow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var n [4]count
		var exact [4]*big.Int
		for i := range n {
			v := rapid.Int64Min(0).Draw(t, "n")
			n[i], exact[i] = count(v), big.NewInt(v)
		}
		got := sum(product(n[0], n[1], n[2]), n[3])
		want := exact[0].Mul(exact[0], exact[1])
		want.Mul(want, exact[2]).Add(want, exact[3])
		require.Equal(t, !want.IsInt64(), got.overflows())
		if want.IsInt64() {
			assert.Equal(t, want.Int64(), int64(got))
		}
	})
}

func TestOverflowIsAnError(t *testing.T) {
	hw, m := Analytic(), Models()["llama-3.1-8b"]
	long, endless := DefaultWorkload(), DefaultWorkload()
	long.Input, endless.Output = 1<<40, math.MaxInt64

	_, err := EstimateLLaMA(hw, m, long)
	require.ErrorIs(t, err, ErrOverflow)
	_, err = EstimateLLaMA(hw, m, endless)
	require.ErrorIs(t, err, ErrOverflow)
	_, err = EstimateLLaDA(hw, m, long)
	require.ErrorIs(t, err, ErrOverflow)
	_, err = CubicGEMM(1, 1<<21, 1<<21, 1<<20)
	require.ErrorIs(t, err, ErrOverflow)
	_, _, err = ArrayGEMM(Hardware{MLEN: 1, BLEN: 1}, math.MaxInt64/2, 1, 1)
	require.ErrorIs(t, err, ErrOverflow, "only the RTL estimate overflows")
	_, err = DecoderRoofline(hw, 1<<31, 1, 1, Simulation{1, 1})
	require.ErrorIs(t, err, ErrOverflow)
	_, err = WholeTile.QKCycles(Hardware{MLEN: 1 << 32, BLEN: 1}, 1, 1)
	require.ErrorIs(t, err, ErrOverflow)

	hw.VectorSRAMSize, hw.VectorPrefetch = math.MaxInt64, math.MaxInt64
	_, err = EstimateLLaMA(hw, m, DefaultWorkload())
	require.NoError(t, err, "a vast SRAM is no cycle count")
}

func TestBadInputs(t *testing.T) {
	for want, spoil := range map[string]func(*Hardware, *Model, *Workload){
		"BLEN is 0, want a positive integer":             func(hw *Hardware, _ *Model, _ *Workload) { hw.BLEN = 0 },
		"SCALAR_FP_EXP_CYCLES is -1":                     func(hw *Hardware, _ *Model, _ *Workload) { hw.ScalarExp = -1 },
		"MLEN (2048) is not a multiple of BLEN (3)":      func(hw *Hardware, _ *Model, _ *Workload) { hw.BLEN = 3 },
		"VLEN (64) is less than BLEN (128)":              func(hw *Hardware, _ *Model, _ *Workload) { hw.VLEN = 64 },
		"HLEN (4096) is greater than MLEN (2048)":        func(hw *Hardware, _ *Model, _ *Workload) { hw.HLEN = 4096 },
		"num_key_value_heads (64) is greater":            func(_ *Hardware, m *Model, _ *Workload) { m.KVHeads = 64 },
		"num_attention_heads (32) is greater":            func(_ *Hardware, m *Model, _ *Workload) { m.Hidden = 8 },
		"devices is 0":                                   func(_ *Hardware, _ *Model, w *Workload) { w.Devices = 0 },
		"a batch of 4 leaves some of 8 devices without ": func(_ *Hardware, _ *Model, w *Workload) { w.Devices = 8 },
		"output is 0":  func(_ *Hardware, _ *Model, w *Workload) { w.Output = 0 },
		"clock is NaN": func(_ *Hardware, _ *Model, w *Workload) { w.Clock = math.NaN() },
	} {
		hw, m, w := Analytic(), Models()["llama-3.1-8b"], DefaultWorkload()
		spoil(&hw, &m, &w)
		_, err := EstimateLLaMA(hw, m, w)
		require.ErrorContains(t, err, want)
	}
	_, err := EstimateUtilisation(Behavior(), Models()["llama-3.1-8b"], 1, 1)
	require.ErrorContains(t, err, "does not fit in MLEN (64)")
}
