package llm

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestCachedDecodingMatchesRecomputing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := model(t, configs.Draw(t, "config"))
		pp, tg := rapid.IntRange(1, 20).Draw(t, "pp"), rapid.IntRange(1, 4).Draw(t, "tg")
		s := session(t, m, pp+tg-1, 1)
		cached := generate(t, s, prompt(pp), tg)
		for i, want := range cached.logits {
			s.Reset()
			assertLogits(t, want, forward(t, s, append(prompt(pp), cached.tokens[:i]...)...))
		}
	})
}

// The reference cases are too short to cross a block of queries, and passes of
// one token need no mask, so they are an independent check of it.
func TestPassesOfAnyLengthAgree(t *testing.T) {
	m, tokens := model(t, tiny), prompt(3*queryBlock+7)
	var want []float32
	for _, length := range []int{1, 5, queryBlock - 1, queryBlock, queryBlock + 1, len(tokens)} {
		s := session(t, m, len(tokens), 1)
		var got []float32
		for pass := range slices.Chunk(tokens, length) {
			got = forward(t, s, pass...)
		}
		if want == nil {
			want = got
		}
		assertLogits(t, want, got)
	}
}

func TestThreadsChangeNoBit(t *testing.T) {
	m := model(t, Config{Hidden: 192, Intermediate: 200, Layers: 2, Heads: 6, KVHeads: 2, Vocab: 3000})
	want := generate(t, session(t, m, 210, 1), prompt(200), 3)
	for _, threads := range []int{2, 4, 100} {
		assert.Equal(t, want, generate(t, session(t, m, 210, threads), prompt(200), 3), "%d threads", threads)
	}
}

func TestResetLeavesNothingBehind(t *testing.T) {
	s := session(t, model(t, tiny), 40, 1)
	want := generate(t, s, prompt(9), 3)
	generate(t, s, []int{7, 7, 7}, 20)
	s.Reset()
	assert.Equal(t, want, generate(t, s, prompt(9), 3))
}

func TestRefusedPassLosesNothing(t *testing.T) {
	m := model(t, tiny)
	s := session(t, m, 4, 1)
	forward(t, s, 1, 2, 3)

	_, err := s.Forward(4, 5)
	require.ErrorIs(t, err, ErrContextFull)
	require.EqualError(t, err, "context is full: 3 of 4 positions are taken, and 2 more were given")
	_, err = s.Forward(101)
	require.EqualError(t, err, "token 101 at position 3 is outside the vocabulary of 101")
	_, err = s.Forward(-1)
	require.EqualError(t, err, "token -1 at position 3 is outside the vocabulary of 101")
	_, err = s.Forward()
	require.EqualError(t, err, "a pass needs at least one token")

	assertLogits(t, forward(t, session(t, m, 4, 1), 1, 2, 3, 4), forward(t, s, 4))
	_, err = s.Forward(5)
	require.ErrorIs(t, err, ErrContextFull)
}

func TestBadSessions(t *testing.T) {
	m := model(t, Config{Hidden: 8, Intermediate: 1, Layers: 300, Heads: 1, Vocab: 1})
	for want, args := range map[string][2]int{
		"context is 0, want 1 to 1048576":                                          {0, 1},
		"context is 1048577, want 1 to 1048576":                                    {maxSize + 1, 1},
		"threads is 0, want at least 1":                                            {8, 0},
		"a cache of 1048576 positions has 5.03e+09 values, over the limit of 2^32": {maxSize, 1},
	} {
		_, err := m.NewSession(args[0], args[1])
		assert.EqualError(t, err, want)
	}
}

func TestCacheBytes(t *testing.T) {
	// TinyLlama's 22 layers and 4 heads of 64 take 22 KiB a position at 2 bytes a value.
	c := Config{Hidden: 2048, Intermediate: 5632, Layers: 22, Heads: 32, KVHeads: 4, Vocab: 32000}
	assert.Equal(t, int64(2*22*1024*10), c.cacheBytes(10))
}

func TestGreedyTakesTheLowestOfATie(t *testing.T) {
	assert.Equal(t, 1, Greedy([]float32{-3, -1, -2, -1}))
	assert.Equal(t, 0, Greedy([]float32{2, 2}))
}
