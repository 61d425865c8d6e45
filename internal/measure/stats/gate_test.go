package stats

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/perfvet/perfvet/internal/measure/results"
)

func TestAPassWaitsForOneLongLivedProcess(t *testing.T) {
	block := func(pairs int, num float64) []Pair {
		return slices.Repeat([]Pair{{Num: []float64{num}, Den: []float64{1000}}}, pairs)
	}
	g := Gate{Limit: 1.05, Alpha: Alpha, Aging: true}
	for i := range 40 {
		g.Add(block(5, 1000+float64(i%3)))
	}
	assert.Empty(t, g.Verdict)
	assert.Equal(t, 33, g.Owed())
	g.Add(block(g.Owed(), 1000))
	assert.Equal(t, results.Pass, g.Verdict)
}
