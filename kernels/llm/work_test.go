package llm

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/perftest/mark"
)

// weightFLOPs is the closed form for pp prompt and tg generated tokens.
func weightFLOPs(c Config, pp, tg int) int {
	h := c.Hidden
	return 2*(pp+tg-1)*c.Layers*h*(2*h+2*c.kvSize()+3*c.Intermediate) + 2*tg*h*c.Vocab
}

func TestLoggedFLOPsMatchTheFormula(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := configs.Draw(t, "config")
		pp, tg := rapid.IntRange(1, 20).Draw(t, "pp"), rapid.IntRange(1, 5).Draw(t, "tg")
		var r run
		var logged, counted int
		for _, shape := range tally(true, func() { r = generate(t, session(t, model(t, c), pp+tg, 2), prompt(pp), tg) }) {
			logged += int(shape.FLOPs)
		}
		for _, work := range r.work {
			counted += int(work.WeightFLOPs)
		}
		assert.Equal(t, weightFLOPs(c, pp, tg), logged)
		assert.Equal(t, logged, counted)
	})
}

func TestLoggingChangesNoBit(t *testing.T) {
	m := model(t, tiny)
	var quiet, logged run
	assert.Empty(t, tally(false, func() { quiet = generate(t, session(t, m, 30, 1), prompt(20), 6) }))
	assert.NotEmpty(t, tally(true, func() { logged = generate(t, session(t, m, 30, 1), prompt(20), 6) }))
	assert.Equal(t, quiet, logged)
}

func TestShapesOfAPass(t *testing.T) {
	c := tiny
	s := session(t, model(t, c), 400, 1)
	for _, tokens := range []int{2*queryBlock + 1, 1} { // prefill, then decode
		calls := map[mark.Shape]int{}
		for _, shape := range tally(true, func() { forward(t, s, prompt(tokens)...) }) {
			calls[shape.Shape] = int(shape.Calls)
		}
		assert.Equal(t, map[mark.Shape]int{
			{Kind: "sgemm", M: tokens, N: c.Hidden, K: c.Hidden}:       2 * c.Layers,
			{Kind: "sgemm", M: tokens, N: c.kvSize(), K: c.Hidden}:     2 * c.Layers,
			{Kind: "sgemm", M: tokens, N: c.Intermediate, K: c.Hidden}: 2 * c.Layers,
			{Kind: "sgemm", M: tokens, N: c.Hidden, K: c.Intermediate}: c.Layers,
			{Kind: "sgemm", M: 1, N: c.Vocab, K: c.Hidden}:             1,
		}, calls)
	}
}

func TestPrefillAttentionIsQuadratic(t *testing.T) {
	m := model(t, tiny)
	for _, pp := range []int{queryBlock, 2 * queryBlock, 4 * queryBlock, 8 * queryBlock} {
		// The causal triangle, with the blocks on its diagonal computed whole.
		scores := pp * (pp + queryBlock) / 2
		work := generate(t, session(t, m, pp, 2), prompt(pp), 1).work[0]
		assert.Equal(t, int64(4*tiny.Layers*tiny.Hidden*scores), work.AttentionFLOPs, "pp = %d", pp)
	}
}

func TestDecodeAttentionIsLinearInPosition(t *testing.T) {
	r := generate(t, session(t, model(t, tiny), 200, 1), prompt(1), 200)
	for position, work := range r.work {
		assert.Equal(t, int64(4*tiny.Layers*tiny.Hidden*(position+1)), work.AttentionFLOPs)
		assert.Equal(t, int64(2*floatSize*tiny.Layers*tiny.kvSize()*position), work.Bytes-r.work[0].Bytes)
		assert.Equal(t, r.work[0].WeightFLOPs, work.WeightFLOPs)
	}
}
