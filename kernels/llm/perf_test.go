package llm

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/testutil/failing"
	"github.com/perfvet/perfvet/internal/testutil/slow"
	"github.com/perfvet/perfvet/kernels/internal/ceiling"
	"github.com/perfvet/perfvet/perftest"
)

// checkDecodeIsLinear limits how the work of a token grows with the context.
func checkDecodeIsLinear(t *testing.T, recompute bool, work perftest.Metric) {
	perftest.Scale(t, []int{128, 256, 512}, func(n int) perftest.Scenario {
		w := generating(tiny, n, 3)
		w.recompute = recompute
		return w.scenario
	}, perftest.Growth(work).AtMost(1))
}

// The FLOPs are those that the decoder reports. The statements are those that
// it runs outside assembly, so they also see work that it forgets to report.
var (
	decodeFLOPs      = perftest.Total("flops").In("decode")
	decodeStatements = perftest.Statements().In("decode")
)

func TestDecodeIsLinearInContext(t *testing.T) {
	t.Run("flops", func(t *testing.T) { checkDecodeIsLinear(t, false, decodeFLOPs) })
	t.Run("statements", func(t *testing.T) {
		slow.Skip(t)
		checkDecodeIsLinear(t, false, decodeStatements)
	})
}

func TestQuadraticDecodeFailsGrowth(t *testing.T) {
	slow.Skip(t)
	out := failing.Run(t, func(t *testing.T) { checkDecodeIsLinear(t, true, decodeFLOPs) })
	assert.Regexp(t, `flops in decode: n\^1\.[5-9]\d from n=256 to n=512, want at most n\^1\.00`, out)
}

func TestDecodeDoesNotAllocate(t *testing.T) {
	// The runtime may make a few of its own; one for each token would be 200.
	perftest.Run(t, generating(tiny, 8, 201).scenario, perftest.Allocs().In("decode").AtMost(50))
}

// prefillFLOPs is the textbook cost of a prompt: the weights for each token, and
// attention over the causal triangle.
func prefillFLOPs(c Config) func(pp int) float64 {
	return func(pp int) float64 { return float64(weightFLOPs(c, pp, 1) + 2*c.Layers*c.Hidden*pp*(pp+1)) }
}

func prefilling(c Config) func(pp int) perftest.Scenario {
	return func(pp int) perftest.Scenario { return generating(c, pp, 2).scenario }
}

// Attention that scored the whole square and masked half would be out by nearly 2.
func TestPrefillWorkIsAsPredicted(t *testing.T) {
	perftest.Scale(t, []int{400, 800, 1600}, prefilling(tiny),
		perftest.Predict(perftest.Total("flops").In("prefill"), prefillFLOPs(tiny)).Within(1.2))
}

func small(tb testing.TB) Config {
	c, err := ReadConfig(smallFile)
	require.NoError(tb, err)
	return c
}

// A core's ridge, where its two ceilings meet, lies between about 2 and 20 FLOPs
// a byte. BenchmarkRoofline measures this machine's.
func TestPrefillAndDecodeLieEitherSideOfTheRidge(t *testing.T) {
	work := generate(t, session(t, model(t, small(t)), 129, 1), prompt(128), 2).work
	intensity := func(w Work) float64 { return float64(w.WeightFLOPs+w.AttentionFLOPs) / float64(w.Bytes) }
	assert.Greater(t, intensity(work[0]), 20.0)
	assert.Less(t, intensity(work[1]), 1.0)
}

func BenchmarkPrefillTime(b *testing.B) {
	c := small(b)
	perftest.Scale(b, []int{256, 512, 1024, 2048}, prefilling(c),
		perftest.Predict(perftest.Time().In("prefill").Warm(), prefillFLOPs(c)).Fitted().Within(1.5))
}

// BenchmarkRoofline runs two of TinyLlama's layers, whose weights outsize the caches.
func BenchmarkRoofline(b *testing.B) {
	c := Config{Hidden: 2048, Intermediate: 5632, Layers: 2, Heads: 32, KVHeads: 4, Vocab: 8192}
	peak, bandwidth := ceiling.Measure(weightFLOPs(c, 1, 1) / 2 * floatSize)
	share := perftest.Roofline(peak, bandwidth)
	r := perftest.Run(b, generating(c, 256, 17).scenario, share.In("prefill").AtLeast(0.5), share.In("decode").AtLeast(0.5))

	intensity := func(phase string) float64 {
		return r.Value(perftest.Total("flops").In(phase)) / r.Value(perftest.Total("bytes").In(phase))
	}
	assert.Greater(b, intensity("prefill"), peak/bandwidth, "prefill should be compute bound")
	assert.Less(b, intensity("decode"), peak/bandwidth, "decode should be memory bound")
}
