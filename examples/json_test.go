package examples

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/testutil/slow"
	"github.com/perfvet/perfvet/perftest"
)

// encode has no build step of its own: its cost hides in a cache of the whole process.
func encode(s *perftest.S) {
	s.Steady("marshal", func() {
		_, err := json.Marshal(order{1042, []string{"tea", "cups"}, true})
		require.NoError(s, err)
	})
}

func TestJSON(t *testing.T) {
	slow.Skip(t)
	fields := perftest.Calls(readsFields)
	perftest.Run(t, encode, fields.Exactly(1), fields.Warm().Exactly(0))
}

func BenchmarkJSON(b *testing.B) { perftest.Run(b, encode) }
