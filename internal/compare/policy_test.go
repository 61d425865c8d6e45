package compare

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/compare/tree"
	"github.com/perfvet/perfvet/internal/testutil/seeded"
)

func TestThreshold(t *testing.T) {
	for text, want := range map[string]float64{"5%": 0.05, "2.5 %": 0.025, "0.05": 0.05, "5": 0.05, "0": 0, "0.5%": 0.005, "200%": 2} {
		var got Threshold
		require.NoError(t, got.Set(text), text)
		assert.InDelta(t, want, float64(got), 1e-12, text)
	}
	for _, text := range []string{"", "%", "-5%", "NaN", "Inf%", "2,5%", "5%%"} {
		require.ErrorContains(t, new(Threshold).Set(text), "want a percentage", text)
	}
	require.EqualError(t, new(Threshold).Set("1"), "write 1% or 100%, whichever is meant")
	require.EqualError(t, new(Threshold).Set("0.5"), "write 0.5% or 50%, whichever is meant")
}

func TestThresholdReadsWhatItWrites(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		want := rapid.Float64Range(0, 100).Draw(t, "threshold")
		var got Threshold
		require.NoError(t, got.Set(Threshold(want).String()))
		assert.InDelta(t, want, float64(got), 1e-7)
	})
}

func TestOwnThreshold(t *testing.T) {
	for _, doc := range []string{"//perfvet:threshold 15% it waits", "// Docs.\n//\n// Perfvet:Threshold\t15 %  it waits\r", "//perfvet:threshold 0.15 it waits"} {
		threshold, reason, err := ownThreshold(doc)
		require.NoError(t, err, doc)
		assert.InDelta(t, 0.15, float64(threshold), 1e-12, doc)
		assert.Equal(t, "it waits", reason, doc)
	}
	for doc, want := range map[string]string{
		"//perfvet:threshold 15%":                            "needs a reason",
		"//perfvet:threshold it waits":                       "want a percentage",
		"//perfvet:threshold 5% a\n//perfvet:threshold 9% b": "twice",
	} {
		_, _, err := ownThreshold(doc)
		require.ErrorContains(t, err, want, doc)
	}
}

func TestTrailers(t *testing.T) {
	accepted, warnings := readTrailers([]tree.Message{{Commit: "c", Text: "Subject\r\n\r\n" +
		"* squashed\r\n  perfvet-accept:  BenchmarkA +20 %, 2 allocs/op 64B/op it checks 3% more\r\n\r\n" +
		"Perfvet-Accept: shop.BenchmarkB/big 7.5%\nPerfvet-Accept: BenchmarkC\nPerfvet-Accept: 20%\nUse Perfvet-Accept: to accept.\n"}})
	require.Len(t, accepted, 2)
	assert.Len(t, warnings, 2)
	assert.InDelta(t, 0.2, float64(accepted[0].rise), 1e-12)
	assert.Equal(t, map[string]float64{"allocs/op": 2, "B/op": 64}, accepted[0].allowances)

	assert.True(t, accepted[0].covers("example.com/shop", "BenchmarkA/sub"))
	assert.False(t, accepted[0].covers("example.com/shop", "BenchmarkAB"))
	assert.True(t, accepted[1].covers("example.com/shop", "BenchmarkB/big"))
	assert.False(t, accepted[1].covers("example.com/shop", "BenchmarkB/small"))
	assert.False(t, accepted[1].covers("example.com/workshop", "BenchmarkB/big"))
}
