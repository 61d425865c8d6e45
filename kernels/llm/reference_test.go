package llm

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/perftest/mark"
)

// A referenceCase is a run of Hugging Face transformers on generated weights.
type referenceCase struct {
	Config         Config            `json:"config"`
	StartState     uint64            `json:"start_state"`
	FirstEmbedding []float32         `json:"first_embedding_values"`
	PP             int               `json:"pp"`
	TG             int               `json:"tg"`
	Generated      []int             `json:"generated"`
	SmallestMargin float64           `json:"smallest_top2_margin"`
	FirstLogits    []float32         `json:"first_logits"`
	LastLogits     []float32         `json:"last_logits"`
	Shapes         []mark.ShapeCount `json:"shapes"`
}

const tolerance = 1e-4 // of a logit

func TestReference(t *testing.T) {
	text, err := os.ReadFile("testdata/reference.json")
	require.NoError(t, err)
	var file struct{ Cases []referenceCase }
	require.NoError(t, json.Unmarshal(text, &file))
	require.NotEmpty(t, file.Cases)

	for i, want := range file.Cases {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			m, err := New(want.Config, want.StartState)
			require.NoError(t, err)
			assert.Equal(t, want.FirstEmbedding, m.embedding.Data[:len(want.FirstEmbedding)])

			var got run
			shapes := tally(true, func() { got = generate(t, session(t, m, want.PP+want.TG, 1), prompt(want.PP), want.TG) })
			assert.Equal(t, want.Generated, got.tokens)
			assertLogits(t, want.FirstLogits, got.logits[0])
			assertLogits(t, want.LastLogits, got.logits[want.TG-1])
			assert.InDelta(t, want.SmallestMargin, smallestMargin(got.logits), 2*tolerance)
			assert.Equal(t, want.Shapes, shapes)
		})
	}
}

// smallestMargin returns the least lead that any step's top logit had.
func smallestMargin(steps [][]float32) float64 {
	margin := math.Inf(1)
	for _, logits := range steps {
		sorted := slices.Sorted(slices.Values(logits))
		margin = min(margin, float64(sorted[len(sorted)-1]-sorted[len(sorted)-2]))
	}
	return margin
}
