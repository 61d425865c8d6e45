package llm

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/testutil/seeded"
	"github.com/perfvet/perfvet/perftest/mark"
)

func TestMain(m *testing.M) { seeded.Main(m) }

// tiny is a model whose cost is nearly all attention past a few hundred tokens.
var tiny = Config{Hidden: 16, Intermediate: 24, Layers: 2, Heads: 2, KVHeads: 1, Vocab: 101}

// configs draws small models of ragged sizes.
var configs = rapid.Custom(func(t *rapid.T) Config {
	size := func(name string, most int) int { return rapid.IntRange(1, most).Draw(t, name) }
	kvHeads := size("kvHeads", 3)
	heads := kvHeads * size("group", 3)
	return Config{
		Hidden: heads * 2 * size("pairs", 9), Intermediate: size("intermediate", 50), Layers: size("layers", 3),
		Heads: heads, KVHeads: kvHeads, Vocab: 100 + size("vocab", 40),
		NormEps:   rapid.Float64Range(1e-6, 1e-2).Draw(t, "eps"),
		RopeTheta: rapid.Float64Range(10, 1e6).Draw(t, "theta"),
	}
})

func model(t require.TestingT, c Config) *Model {
	m, err := New(c, 1)
	require.NoError(t, err)
	return m
}

func session(t require.TestingT, m *Model, context, threads int) *Session {
	s, err := m.NewSession(context, threads)
	require.NoError(t, err)
	return s
}

func forward(t require.TestingT, s *Session, tokens ...int) []float32 {
	logits, err := s.Forward(tokens...)
	require.NoError(t, err)
	return logits
}

// prompt returns n tokens, for a vocabulary of more than 100.
func prompt(n int) []int {
	tokens := make([]int, n)
	for i := range tokens {
		tokens[i] = 1 + i%100
	}
	return tokens
}

// A run is what greedy decoding gave, an entry for each pass.
type run struct {
	tokens []int
	logits [][]float32
	work   []Work
}

func generate(t require.TestingT, s *Session, input []int, n int) (r run) {
	for i := range n {
		logits := forward(t, s, input...)
		r.tokens = append(r.tokens, Greedy(logits))
		r.logits = append(r.logits, slices.Clone(logits))
		r.work = append(r.work, s.Work())
		input = r.tokens[i:]
	}
	return r
}

// tally returns the shapes that f logs with the tally on or off.
func tally(on bool, f func()) []mark.ShapeCount {
	defer mark.TallyShapes(mark.TallyShapes(on))
	mark.TakeShapes()
	f()
	return mark.TakeShapes()
}

func assertLogits(t require.TestingT, want, got []float32) {
	require.Len(t, got, len(want))
	assert.InDeltaSlice(t, want, got, tolerance)
}
